//! Flow files. `docs/flows.md` gives their format.

mod file;
mod history;
mod parameters;
mod save;
mod secrets;
mod yaml;

pub(crate) use file::{Flow, Written};
pub(crate) use history::History;
pub(crate) use parameters::Parameters;
pub(crate) use save::SaveFlow;

const VERSION: &str = "1";
pub(crate) const MAX_STEPS: usize = 1000;
/// How long a step waits for its target, and then for what it expects.
pub(crate) const STEP_TIMEOUT_MS: u64 = 10_000;

/// The keys that a step has besides its tool's arguments.
pub(crate) mod key {
    pub(crate) const TOOL: &str = "tool";
    pub(crate) const EXPECT_GONE: &str = "expect_gone";
    pub(crate) const EXPECT_CHANGE: &str = "expect_change";
    pub(crate) const MAY_EXIT: &str = "may_exit";
    pub(crate) const OCR_TEXT: &str = "ocr_text";
    pub(crate) const UNSAVED: &str = "unsaved";
}
