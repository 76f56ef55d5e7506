//! The identity of an app on the accessibility bus.

use std::sync::Arc;

use a11y_core::AppId;
use parking_lot::Mutex;

use crate::model::event_history::EventHistory;

/// An app's identity on the bus. Its session and its event listeners each hold a clone.
#[derive(Clone)]
pub(crate) struct Peer {
    pub(crate) id: AppId,
    pub(crate) bus_name: Arc<str>,
    pub(crate) bus_address: Arc<str>,
    /// Whether the desktop runs Wayland.
    pub(crate) is_wayland: bool,
    pub(crate) history: Arc<Mutex<EventHistory>>,
}
