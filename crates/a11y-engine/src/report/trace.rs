//! What a trace shows of a command besides its reply.

use std::sync::Arc;

use a11y_core::{InPicture, Rect};
use a11y_vision::ImageFormat;

#[derive(Clone, Debug, Default)]
pub struct TraceFacts {
    /// The window just before an action was sent.
    pub before: Option<Photo>,
    /// The window afterwards. An action that has worked has none.
    pub after: Option<Photo>,
    /// The changes, if the reply leaves them out.
    pub changes: Vec<String>,
    /// What the apps that `open` started have written since the last command.
    pub output: String,
    /// Texts that a trace must not show, although a reply may.
    pub secrets: Vec<String>,
}

/// A picture, or why there is none.
pub type Photo = Result<TracePicture, String>;

#[derive(Clone, Debug)]
pub struct TracePicture {
    pub format: ImageFormat,
    pub bytes: Arc<[u8]>,
    pub size: (usize, usize),
    pub target: Option<Rect<InPicture>>,
    /// The texts of the app at that moment. If one turns out to be a secret, the picture must go.
    pub texts: Arc<str>,
    /// Whether the picture may show texts that the tree does not have.
    pub has_unread_text: bool,
}
