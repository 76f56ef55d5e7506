//! The keys that a step has besides its tool's arguments.

pub(crate) const TOOL: &str = "tool";
pub(crate) const EXPECT_GONE: &str = "expect_gone";
pub(crate) const EXPECT_CHANGE: &str = "expect_change";
pub(crate) const MAY_EXIT: &str = "may_exit";
pub(crate) const OCR_TEXT: &str = "ocr_text";
pub(crate) const UNSAVED: &str = "unsaved";
