//! Measures how long the keyboard and pointer have been idle.
//!
//! Mutter reports the idle time directly. Other compositors only notify us when an idle period
//! begins and ends, so a thread listens for those events.

use std::sync::Arc;
use std::time::{Duration, Instant};

use a11y_core::backend::Environment;
use a11y_core::{Code, Deadline, Error, Result};
use parking_lot::Mutex;
use wayland_client::Proxy;
use wayland_client::protocol::wl_seat::WlSeat;
use wayland_protocols::ext::idle_notify::v1::client::ext_idle_notification_v1::{
    self, ExtIdleNotificationV1,
};
use wayland_protocols::ext::idle_notify::v1::client::ext_idle_notifier_v1::ExtIdleNotifierV1;
use wayland_protocols_plasma::idle::client::org_kde_kwin_idle::OrgKdeKwinIdle;
use wayland_protocols_plasma::idle::client::org_kde_kwin_idle_timeout::{
    self, OrgKdeKwinIdleTimeout,
};
use zbus::Connection;

use crate::bus::{self, Object};
use crate::connection::WaylandConnection;

const MUTTER: Object = Object::new(
    "org.gnome.Mutter.IdleMonitor",
    "/org/gnome/Mutter/IdleMonitor/Core",
    "org.gnome.Mutter.IdleMonitor",
);
/// How long input must pause before the compositor reports it as idle.
const IDLE_THRESHOLD: Duration = Duration::from_millis(20);
/// Input from before we subscribed is unknown, so the first query observes for this long.
const FIRST_QUERY_DELAY: Duration = Duration::from_millis(1050);
/// Real input never lasts longer than this without a pause. If no pause is reported, an app such as
/// a video player is inhibiting idle notifications.
const MAX_CONTINUOUS_INPUT: Duration = Duration::from_millis(1500);

pub struct Idle {
    environment: Environment,
    source: Mutex<Option<Source>>,
}

enum Source {
    Mutter(Connection),
    /// The state that the listening thread updates. That thread holds the only other reference.
    Notifications(Arc<Mutex<IdleState>>),
}

#[derive(Clone, Copy)]
enum IdleState {
    IdleSince(Instant),
    ActiveSince(Instant),
}

fn is_offered(conn: &WaylandConnection) -> bool {
    conn.offers::<ExtIdleNotifierV1>() || conn.offers::<OrgKdeKwinIdle>()
}

fn unsupported_error() -> Error {
    Error::new(Code::Unsupported, "the compositor does not say when the person is at work")
        .with_hint("use --background-only beside a person")
        .with_program_hint("beside a person, turn on the setting background_only")
}

pub(crate) fn mechanism(
    environment: &Environment,
    conn: &WaylandConnection,
    deadline: &Deadline,
) -> Result<String> {
    if bus::is_running(environment, MUTTER, deadline) {
        Ok("Mutter's idle monitor".into())
    } else if is_offered(conn) {
        Ok("idle notifications".into())
    } else {
        Err(unsupported_error())
    }
}

fn subscribe(mut conn: WaylandConnection, deadline: &Deadline) -> Result<Source> {
    let seat = conn.bind::<WlSeat>(1)?;
    let threshold_ms = IDLE_THRESHOLD.as_millis() as u32;
    match conn.bind::<ExtIdleNotifierV1>(2) {
        Ok(notifier) if notifier.version() > 1 => {
            _ = notifier.get_input_idle_notification(threshold_ms, &seat, &conn.handle, ())
        }
        Ok(notifier) => _ = notifier.get_idle_notification(threshold_ms, &seat, &conn.handle, ()),
        Err(_) => {
            _ = conn.bind::<OrgKdeKwinIdle>(1).map_err(|_| unsupported_error())?.get_idle_timeout(
                &seat,
                threshold_ms,
                &conn.handle,
                (),
            )
        }
    }
    let state = Arc::new(Mutex::new(IdleState::ActiveSince(Instant::now())));
    let shared_state = state.clone();
    std::thread::spawn(move || {
        while conn.dispatch(None).is_ok() && Arc::strong_count(&shared_state) > 1 {
            let standard = conn
                .take_events::<ExtIdleNotificationV1>()
                .into_iter()
                .map(|(_, event)| matches!(event, ext_idle_notification_v1::Event::Idled));
            let kde = conn
                .take_events::<OrgKdeKwinIdleTimeout>()
                .into_iter()
                .map(|(_, event)| matches!(event, org_kde_kwin_idle_timeout::Event::Idle));
            for is_idle in standard.chain(kde) {
                let now = Instant::now();
                *shared_state.lock() =
                    if is_idle { IdleState::IdleSince(now) } else { IdleState::ActiveSince(now) };
            }
            conn.discard_events();
        }
    });
    deadline.sleep(FIRST_QUERY_DELAY);
    Ok(Source::Notifications(state))
}

impl Idle {
    pub fn new(environment: Environment) -> Self {
        Self { environment, source: Mutex::default() }
    }

    pub fn time(&self, deadline: &Deadline) -> Result<Duration> {
        let (environment, mut slot) = (&self.environment, self.source.lock());
        let source = match slot.take() {
            Some(Source::Notifications(state)) if Arc::strong_count(&state) == 1 => {
                subscribe(WaylandConnection::connect(environment, deadline)?, deadline)?
            }
            Some(source) => source,
            None if bus::is_running(environment, MUTTER, deadline) => {
                let environment = environment.clone();
                Source::Mutter(bus::run(deadline, async move { bus::connect(&environment).await })?)
            }
            None => subscribe(WaylandConnection::connect(environment, deadline)?, deadline)?,
        };
        match slot.insert(source) {
            Source::Mutter(bus) => {
                let bus = bus.clone();
                bus::run(deadline, async move { MUTTER.call(&bus, "GetIdletime", ()).await })
                    .map(Duration::from_millis)
            }
            Source::Notifications(state) => match *state.lock() {
                IdleState::IdleSince(since) => Ok(since.elapsed() + IDLE_THRESHOLD),
                IdleState::ActiveSince(since) if since.elapsed() < MAX_CONTINUOUS_INPUT => {
                    Ok(Duration::ZERO)
                }
                IdleState::ActiveSince(_) => Err(unsupported_error()),
            },
        }
    }
}
