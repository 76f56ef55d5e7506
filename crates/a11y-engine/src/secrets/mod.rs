pub(crate) mod mask;
pub(crate) mod store;
