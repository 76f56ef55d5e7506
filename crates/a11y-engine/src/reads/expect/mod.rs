//! Assertions that retry, for programs.

pub(crate) mod check;
mod observation;
mod outline;
mod text;
