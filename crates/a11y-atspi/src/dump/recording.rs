//! The data of a dump.

use std::collections::BTreeMap;
use std::sync::Arc;

use a11y_core::{AppId, Error, Result};
use atspi::Role as Native;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::dump::answer::Answer;
use crate::dump::names::{question, role_name, role_number};
use crate::model::event_history::EventHistory;
use crate::protocol::call::Call;
use crate::protocol::key::Key;
use crate::protocol::reply::Reply;
use crate::session::context::AppState;
use crate::session::peer::Peer;

/// The bus name of a recorded app. No bus gives it out.
const BUS_NAME: &str = ":0.0";

#[derive(Serialize, Deserialize)]
pub(super) struct Recording {
    pub(super) wayland: bool,
    #[serde(default)]
    pub(super) events: Events,
    /// For the key of each object, what it was asked and what it answered.
    pub(super) objects: BTreeMap<String, BTreeMap<String, Answer>>,
}

/// The parts of an [`EventHistory`] that a read goes by.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Events {
    /// With their roles.
    unlisted: Vec<(String, String)>,
    open_submenus: Vec<String>,
    focused: Vec<String>,
    embedded: Vec<String>,
    tables_with_row_events: Vec<String>,
}

impl Events {
    pub(super) fn of(history: &EventHistory, mut rename: impl FnMut(&str) -> String) -> Self {
        let with_role = |(key, role): &(Key, Native)| (rename(key), role_name(*role as u32));
        Self {
            unlisted: history.unlisted.iter().map(with_role).collect(),
            open_submenus: history.open_submenus.iter().map(|key| rename(key)).collect(),
            focused: history.focused.iter().map(|key| rename(key)).collect(),
            embedded: history.embedded.iter().map(|key| rename(key)).collect(),
            tables_with_row_events: (history.tables_with_row_events.iter())
                .map(|key| rename(key))
                .collect(),
        }
    }

    fn to_history(&self) -> EventHistory {
        fn keys<T: FromIterator<Key>>(keys: &[String]) -> T {
            keys.iter().map(|key| Key::from(&**key)).collect()
        }
        let with_role = |(key, role): &(String, String)| {
            Some((Key::from(&**key), Native::try_from(role_number(role)?).ok()?))
        };
        let mut history = EventHistory::default();
        history.unlisted = self.unlisted.iter().filter_map(with_role).collect();
        history.open_submenus = keys(&self.open_submenus);
        history.focused = keys(&self.focused);
        history.embedded = keys(&self.embedded);
        history.tables_with_row_events = keys(&self.tables_with_row_events);
        history
    }
}

impl Recording {
    /// The state of an app of which nothing has been read yet, and that has no bus to connect to.
    pub(super) fn new_state(&self, id: AppId) -> AppState {
        AppState::new(Peer {
            id,
            bus_name: BUS_NAME.into(),
            bus_address: Arc::default(),
            is_wayland: self.wayland,
            history: Arc::new(Mutex::new(self.events.to_history())),
        })
    }

    pub(super) fn answer(&self, call: &Call) -> Option<&Answer> {
        self.objects.get(&**call.key())?.get(&question(call))
    }

    pub(super) fn insert(&mut self, call: &Call, answer: Answer) {
        self.objects.entry(call.key().to_string()).or_default().insert(question(call), answer);
    }

    /// Whether a live session would send `call`. It does not if the key is no object's address.
    pub(super) fn can_send(call: &Call) -> bool {
        call.message(BUS_NAME).is_some()
    }

    /// The reply has no message if the call was not recorded.
    pub(super) fn reply(&self, call: &Call) -> Result<Reply> {
        let app = Arc::from(BUS_NAME);
        let Some(answer) = self.answer(call) else { return Ok(Reply { message: None, app }) };
        answer.to_reply(call, &app).ok_or_else(|| {
            let (object, question) = (call.key(), question(call));
            Error::invalid(format!("the dump's answer to {question} of {object} is not valid"))
        })
    }
}
