//! From commands and their reports to a flow file.

pub(crate) mod codegen;
pub(crate) mod execute;
pub(crate) mod history;
pub(crate) mod pytest;
pub(crate) mod save;
pub(crate) mod secrets;
pub(crate) mod stable;
pub(crate) mod writer;
