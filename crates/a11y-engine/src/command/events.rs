//! The commands for subscriptions.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use a11y_core::text::quote_short;
use a11y_core::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::command::ids::SubscriptionId;
use crate::command::target::TargetSpec;

#[derive(Clone, Debug)]
pub enum EventsCommand {
    /// Empty `kinds` mean all. With no window, and only kinds that need none, it covers the desktop.
    Start {
        target: TargetSpec,
        kinds: Vec<EventKind>,
        timeout: Option<Duration>,
    },
    /// With no `id`, it means the subscription that this caller started last.
    Poll {
        id: Option<SubscriptionId>,
        timeout: Option<Duration>,
    },
    Stop {
        id: Option<SubscriptionId>,
    },
}

/// What an event is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum EventKind {
    /// An element took the keyboard focus.
    Focus,
    /// A control or a row holds another value.
    Value,
    /// An element has another name.
    Name,
    /// An element was checked, selected, disabled or the like.
    State,
    /// An element came, went or moved, or a table has another size.
    Structure,
    /// The text of a field or a label changed, or the selection in it.
    Text,
    /// A window opened, closed, or got another title or state.
    Window,
    /// The app showed an alert, or the desktop a notification.
    Notification,
}

impl EventKind {
    #[doc(hidden)]
    pub const ALL: [Self; 8] = [
        Self::Focus,
        Self::Value,
        Self::Name,
        Self::State,
        Self::Structure,
        Self::Text,
        Self::Window,
        Self::Notification,
    ];

    pub(crate) fn list(kinds: &[Self]) -> String {
        kinds.iter().map(Self::to_string).collect::<Vec<_>>().join(", ")
    }
}

impl fmt::Display for EventKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl FromStr for EventKind {
    type Err = Error;

    fn from_str(word: &str) -> Result<Self> {
        let given = word.trim().to_lowercase();
        let matches = |kind: &Self| [kind.to_string(), format!("{kind}s")].contains(&given);
        Self::ALL.into_iter().find(matches).ok_or_else(|| {
            Error::invalid(format!("{} is no kind of event", quote_short(word)))
                .with_hint(format!("use any of: {}", Self::list(&Self::ALL)))
        })
    }
}
