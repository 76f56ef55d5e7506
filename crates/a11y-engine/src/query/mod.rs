pub(crate) mod absence;
pub(crate) mod aim;
pub(crate) mod geometry;
pub(crate) mod locate;
pub(crate) mod retry;
pub(crate) mod scope;
