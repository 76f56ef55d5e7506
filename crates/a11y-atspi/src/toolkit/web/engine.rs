//! The browser engines that the shared corrections distinguish.

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Engine {
    Chromium,
    Gecko,
    /// WebKit, or one that is not known.
    Other,
}
