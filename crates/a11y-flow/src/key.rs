//! The keys that a step has besides its tool's arguments.

pub(crate) const TOOL: &str = "tool";
pub(crate) const EXPECT_GONE: &str = "expect_gone";
pub(crate) const EXPECT_CHANGE: &str = "expect_change";
pub(crate) const MAY_EXIT: &str = "may_exit";
pub(crate) const OCR_TEXT: &str = "ocr_text";
pub(crate) const UNSAVED: &str = "unsaved";
pub(crate) const IF: &str = "if";
pub(crate) const INTO: &str = "into";
pub(crate) const SUBMITS: &str = "submits";
pub(crate) const REJECTED: &str = "rejected";

// The steps that are no tool of their own, and their keys.
pub(crate) const ASSERT: &str = "assert";
pub(crate) const OUTLINE: &str = "outline";
pub(crate) const PAUSE: &str = "pause";
pub(crate) const MS: &str = "ms";
pub(crate) const RUN: &str = "run";
pub(crate) const PATH: &str = "path";
pub(crate) const PARAMS: &str = "params";
