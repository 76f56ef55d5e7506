//! The user's SlowKeys and BounceKeys settings, which also filter keys sent through XTEST. We leave
//! them on, and pace our keys so that they pass.

use std::time::Duration;

use x11rb::protocol::xkb::{BoolCtrl, ConnectionExt, ID};

use crate::server::{RequestError, Server};

/// Extra time for the server's timer to fire before the next event.
const TIMER_MARGIN: Duration = Duration::from_millis(25);

/// The delays that the filters require. Each is zero if its filter is off.
pub(crate) struct KeyFilters {
    /// How long a key must be held before it registers.
    pub(crate) slow_keys_delay: Duration,
    /// How long a key must be released before it registers again.
    pub(crate) bounce_keys_delay: Duration,
}

impl KeyFilters {
    pub(crate) fn read(server: &Server) -> Result<Self, RequestError> {
        let controls = server.conn.xkb_get_controls(ID::USE_CORE_KBD.into())?.reply()?;
        let delay = |filter, ms: u16| match controls.enabled_controls.contains(filter) {
            true => Duration::from_millis(ms.into()) + TIMER_MARGIN,
            false => Duration::ZERO,
        };
        Ok(Self {
            slow_keys_delay: delay(BoolCtrl::SLOW_KEYS, controls.slow_keys_delay),
            bounce_keys_delay: delay(BoolCtrl::BOUNCE_KEYS, controls.debounce_delay),
        })
    }
}
