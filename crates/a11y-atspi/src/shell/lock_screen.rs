//! Detects a locked screen. X11 has no such notion, so this asks the session's screen saver and
//! logind.

use std::time::Duration;

use a11y_core::Deadline;
use a11y_core::backend::Environment;
use parking_lot::Mutex;

use crate::protocol::call::{Arguments, Call};
use crate::protocol::key::Key;
use crate::protocol::reply::Reply;
use crate::transport::bus::{self, query_all};
use crate::transport::wire::Wire;

/// Each name is both a bus name and an interface, and the object path is derived from it.
const SCREEN_SAVERS: [&str; 5] = [
    "org.freedesktop.ScreenSaver",
    "org.gnome.ScreenSaver",
    "org.cinnamon.ScreenSaver",
    "org.mate.ScreenSaver",
    "org.xfce.ScreenSaver",
];
const OWN_SESSION: &str = "org.freedesktop.login1/org/freedesktop/login1/session/auto";
const REPLY_TIMEOUT: Duration = Duration::from_millis(300);

pub struct LockScreen {
    environment: Environment,
    session: Mutex<Option<Wire>>,
    system: Mutex<Option<Wire>>,
}

/// Makes `calls` on the connection in `slot`, connecting first if necessary. Returns no replies if
/// the bus is unreachable.
fn query_bus(
    slot: &Mutex<Option<Wire>>,
    join: impl FnOnce() -> Option<Wire>,
    calls: &[Call],
    deadline: &Deadline,
) -> Vec<Reply> {
    let mut slot = slot.lock();
    let Some(mut wire) = slot.take().or_else(join) else { return Vec::new() };
    query_all(&mut wire, calls, REPLY_TIMEOUT, deadline)
        .inspect(|_| *slot = Some(wire))
        .unwrap_or_default()
}

impl LockScreen {
    pub fn new(environment: Environment) -> Self {
        Self { environment, session: Mutex::default(), system: Mutex::default() }
    }

    pub fn is_locked(&self, deadline: &Deadline) -> bool {
        self.screen_saver_is_active(deadline) || self.logind_reports_locked(deadline)
    }

    fn screen_saver_is_active(&self, deadline: &Deadline) -> bool {
        let ask = |calls: &[Call]| {
            query_bus(
                &self.session,
                || bus::connect_session(&self.environment, deadline).ok(),
                calls,
                deadline,
            )
        };
        // Check which ones are running first, because a call to any other would start it.
        let owned =
            ask(&SCREEN_SAVERS
                .map(|name| Call::bus("NameHasOwner").with(Arguments::Text(name.into()))));
        let running =
            SCREEN_SAVERS.into_iter().zip(owned).filter(|(_, reply)| reply.get() == Some(true));
        let calls: Vec<_> = running
            .map(|(name, _)| {
                Call::new(format!("{name}/{}", name.replace('.', "/")), name, "GetActive")
            })
            .collect();
        ask(&calls).iter().any(|reply| reply.get() == Some(true))
    }

    /// logind reports on the login session that started this process, so its answer does not apply
    /// to a private desktop.
    fn logind_reports_locked(&self, deadline: &Deadline) -> bool {
        if self.environment.is_private() {
            return false;
        }
        let join = || {
            let address = self.environment.text("DBUS_SYSTEM_BUS_ADDRESS");
            bus::connect(
                address.as_deref().unwrap_or("unix:path=/run/dbus/system_bus_socket"),
                &deadline.within(REPLY_TIMEOUT),
            )
            .ok()
        };
        let calls = ["LockedHint", "Display"]
            .map(|name| Call::get(&Key::from(OWN_SESSION), "org.freedesktop.login1.Session", name));
        let [locked, display] = &query_bus(&self.system, join, &calls, deadline)[..] else {
            return false;
        };
        let session_display = display.property::<String>().unwrap_or_default();
        let our_display = self.environment.text("DISPLAY").unwrap_or_default();
        locked.property() == Some(true)
            && (session_display.is_empty()
                || session_display.split('.').next() == our_display.split('.').next())
    }
}
