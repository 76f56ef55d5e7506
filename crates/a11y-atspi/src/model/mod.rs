//! What we know about an app and its objects. This layer does no I/O.

pub(crate) mod bulk;
pub(crate) mod caches;
pub(crate) mod event_history;
pub(crate) mod hypertext;
pub(crate) mod node;
pub(crate) mod page_layout;
pub(crate) mod version;
