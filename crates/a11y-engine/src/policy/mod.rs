//! Decides what is allowed, what needs confirmation, and what is audited.

pub(crate) mod admission;
pub(crate) mod audit;
pub(crate) mod check;
pub(crate) mod consent;
pub(crate) mod destructive;
pub(crate) mod guard;
pub(crate) mod intent;
pub(crate) mod keystrokes;
pub(crate) mod launch;
pub(crate) mod named_secret;
pub(crate) mod place;
pub(crate) mod quit;
pub(crate) mod record;
