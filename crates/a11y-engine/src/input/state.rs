//! What sending input keeps between commands.

use std::time::Instant;

use a11y_core::Handle;

use crate::input::double_click::RecentClicks;
use crate::input::moving_lists::MovingLists;
use crate::runtime::leases::Leases;
use crate::runtime::per_app::PerApp;

/// It is shared by all of an engine's callers.
#[derive(Default)]
pub(crate) struct InputState {
    pub(crate) leases: Leases,
    pub(crate) recent_clicks: RecentClicks,
    pub(crate) apps: PerApp<AppInputState>,
}

#[derive(Default)]
pub(crate) struct AppInputState {
    pub(crate) moving_lists: MovingLists,
    pub(crate) pending_paste: Option<PendingPaste>,
    /// The field that was last written to, unless the focus was then taken out of it.
    pub(crate) uncommitted_field: Option<Handle>,
    /// When an item that an action has added or renamed will have reached its sorted place.
    pub(crate) sorted_at: Option<Instant>,
    /// When the pop-up that a page has last closed will have faded.
    pub(crate) fade_end: Option<Instant>,
    /// Until then, the app would take a press for the one that closed its menu.
    pub(crate) menu_cooldown_end: Option<Instant>,
    /// The last posted click did not do its job, so the next one would only cost time.
    pub(crate) ignores_posted_clicks: bool,
}

/// An app may ask a question before it pastes, and fetch the clipboard only once that is answered.
/// By then the person's own clipboard would be back, so the text is offered again for the next actions.
pub(crate) struct PendingPaste {
    pub(crate) text: String,
    /// The dialogs that the paste opened. With none, the question may be in a bar of the window.
    pub(crate) dialogs: Vec<Handle>,
    pub(crate) actions_left: usize,
}
