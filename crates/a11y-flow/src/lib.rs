//! Flows: a caller's commands recorded as steps, and steps replayed as commands.
//!
//! It works on the engine's commands and reports, and leaves the tools' arguments to a [`Toolbox`].
//! `docs/flows.md` gives the file format. Programs depend on `a11y-desktop`, not on this crate.

mod format;
mod key;
mod record;
mod replay;
mod request;
mod rows;
mod run;
mod shard;
mod toolbox;
mod trace;

pub use crate::format::file::MAX_STEPS;
pub use crate::record::codegen::{CodegenRequest, CodegenSource, codegen};
pub use crate::record::execute::{execute_and_record, execute_call};
pub use crate::record::history::History;
pub use crate::record::save::save_flow;
pub use crate::replay::context::RunContext;
pub use crate::replay::forms::{StepForm, StepKey, step_forms};
pub use crate::request::{
    Arguments, CallOptions, CommandCall, Request, RowsRequest, RunRequest, SaveRequest, StepSource,
};
pub use crate::run::{check_flow, run_steps};
pub use crate::shard::Shard;
pub use crate::toolbox::{Scalar, Syntax, Toolbox, suggest_name};
pub use crate::trace::recorder::{Heading, Trace, TracedResult, traced};
