//! The person's slow keys and bounce keys, which filter XTEST's keys too. They stay on, and keys are
//! paced to pass them.

use std::time::Duration;

use x11rb::protocol::xkb::{BoolCtrl, ConnectionExt, ID};

use crate::server::{Fault, Server};

/// For the server's timer to fire before the next event.
const MARGIN: Duration = Duration::from_millis(25);

/// Both are zero unless the filter is on.
pub(crate) struct Filters {
    /// How long a key must be down before it counts.
    pub(crate) hold: Duration,
    /// How long a key must be up before it counts again.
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
