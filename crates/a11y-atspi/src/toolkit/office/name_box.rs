//! Calc's name box, which shows the current cell or the selected range, and goes to one that is entered.

use a11y_core::Result;
use a11y_core::backend::Delivery;
use atspi::{Role as Native, State};

use crate::action::perform::{do_action, set_text};
use crate::protocol::call::{Call, get_text};
use crate::protocol::constants::ACCESSIBLE;
use crate::protocol::key::Key;
use crate::session::context::Session;
use crate::toolkit::office::parts::{has_state, window_of};

#[derive(Clone)]
pub(super) struct NameBox(pub(super) Key);

/// A sheet, and the name box that events have revealed for it.
#[derive(Default)]
struct Unlisted(Option<(Key, NameBox)>);

impl NameBox {
    /// Finds the name box of LibreOffice 25.2, which no object lists, among the fields that were seen
    /// to change. `range` is what it must be showing.
    pub(super) fn unlisted(
        session: &mut Session,
        sheet: &Key,
        range: &str,
    ) -> Result<Option<Self>> {
        if let Unlisted(Some((known_sheet, known))) = session.app.caches.get()
            && known_sheet == sheet
            && let known = known.clone()
            && has_state(session, &known.0, State::Showing)?
        {
            return Ok(Some(known));
        }
        let edited = session.app.peer.history.lock().edited.clone();
        let roles = session.query_each(&edited, |key| Call::on(key, ACCESSIBLE, "GetRole"))?;
        for (key, _) in
            edited.into_iter().zip(roles).filter(|(_, role)| role.role() == Native::Text)
        {
            let field = Self(key);
            if field.text(session)? == range
                && window_of(session, &field.0)? == window_of(session, sheet)?
            {
                *session.app.caches.get() = Unlisted(Some((sheet.clone(), field.clone())));
                return Ok(Some(field));
            }
        }
        Ok(None)
    }

    pub(super) fn go_to(&self, session: &mut Session, range: &str) -> Result<Delivery> {
        _ = set_text(session, &self.0, range)?;
        do_action(session, &self.0, &["activate"])
    }

    pub(super) fn get_text(&self) -> Call {
        get_text(&self.0, 0, -1)
    }

    /// The current cell, the selected range, or a name that either has been given.
    pub(super) fn text(&self, session: &mut Session) -> Result<String> {
        Ok(session.query_one(self.get_text())?.get().unwrap_or_default())
    }
}
