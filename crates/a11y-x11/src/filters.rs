//! The user's SlowKeys and BounceKeys settings, which also filter keys sent through XTEST. We leave
//! them on, and pace our keys so that they pass.

use std::time::Duration;

use x11rb::protocol::xkb::{BoolCtrl, ConnectionExt, ID};

use crate::server::{Fault, Server};

/// Extra time for the server's timer to fire before the next event.
const MARGIN: Duration = Duration::from_millis(25);

/// The delays that the filters require. Each is zero if its filter is off.
pub(crate) struct Filters {
    /// How long a key must be held before it registers.
    pub(crate) hold: Duration,
    /// How long a key must be released before it registers again.
    pub(crate) rest: Duration,
}

impl Filters {
    pub(crate) fn read(server: &Server) -> Result<Self, Fault> {
        let controls = server.x.xkb_get_controls(ID::USE_CORE_KBD.into())?.reply()?;
        let delay = |filter, ms: u16| match controls.enabled_controls.contains(filter) {
            true => Duration::from_millis(ms.into()) + MARGIN,
            false => Duration::ZERO,
        };
        Ok(Self {
            hold: delay(BoolCtrl::SLOW_KEYS, controls.slow_keys_delay),
            rest: delay(BoolCtrl::BOUNCE_KEYS, controls.debounce_delay),
        })
    }
}
