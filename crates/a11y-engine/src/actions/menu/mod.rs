pub(crate) mod entries;
pub(crate) mod navigate;
pub(crate) mod trail;
