pub(crate) mod aftermath;
pub(crate) mod assertions;
pub(crate) mod log;
