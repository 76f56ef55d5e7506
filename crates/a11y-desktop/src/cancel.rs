//! Stopping calls from another thread.

use a11y_core::Cancel;

/// Stops the calls of the desktops that [were given it](crate::Desktop::cancelled_by). Its clones are
/// the same token.
#[derive(Clone, Debug, Default)]
pub struct CancelToken(pub(crate) Cancel);

impl CancelToken {
    /// A token that is not cancelled.
    pub fn new() -> Self {
        Self::default()
    }

    /// A call that is under way releases its keys and fails with [`Code::Timeout`](crate::Code::Timeout).
    /// So does every later one. The error [says](crate::Error::was_sent) whether anything was sent.
    pub fn cancel(&self) {
        self.0.cancel();
    }

    /// Whether [`cancel`](Self::cancel) has been called.
    pub fn is_cancelled(&self) -> bool {
        self.0.is_cancelled()
    }
}
