//! Apps that are shaped as their vendors' sources, or recordings of them, say. Each test names its
//! source. "AeroSpace" is `axDumps/` in nikitabobko/AeroSpace, and "Chromium" is chromium/chromium,
//! whose expectation files are in `content/test/data/accessibility/`.

pub(crate) mod chrome;
mod fields;
pub(crate) mod finder;
mod native;
mod text_edit;
mod windows;
