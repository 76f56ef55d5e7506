//! Measures how long the keyboard and pointer have been idle.
//!
//! Mutter reports the idle time directly. Other compositors only notify us when an idle period
//! begins and ends, so a thread listens for those events.

use std::sync::Arc;
use std::time::{Duration, Instant};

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
use crate::link::Link;

const MUTTER: Object = Object(
    "org.gnome.Mutter.IdleMonitor",
    "/org/gnome/Mutter/IdleMonitor/Core",
    "org.gnome.Mutter.IdleMonitor",
);
/// How long input must pause before the compositor reports it as idle.
const PAUSE: Duration = Duration::from_millis(20);
/// Input from before we subscribed is unknown, so the first query observes for this long.
const FIRST_WATCH: Duration = Duration::from_millis(1050);
/// Real input never lasts longer than this without a pause. If no pause is reported, an app such as
/// a video player is inhibiting idle notifications.
const LONGEST_MOVEMENT: Duration = Duration::from_millis(1500);

#[derive(Default)]
pub struct Idle(Mutex<Option<Source>>);

enum Source {
    Mutter(Connection),
    /// The state that the listening thread updates. That thread holds the only other reference.
    Heard(Arc<Mutex<IdleState>>),
}

#[derive(Clone, Copy)]
enum IdleState {
    IdleSince(Instant),
    ActiveSince(Instant),
}

fn is_offered(link: &Link) -> bool {
    link.offers::<ExtIdleNotifierV1>() || link.offers::<OrgKdeKwinIdle>()
}

fn unknown() -> Error {
    Error::new(Code::Unsupported, "the compositor does not say when the person is at work")
        .with_hint("use --background-only beside a person")
}

pub(crate) fn mechanism(link: &Link, deadline: &Deadline) -> Result<String> {
    if bus::is_running(MUTTER, deadline) {
        Ok("Mutter's idle monitor".into())
    } else if is_offered(link) {
        Ok("idle notifications".into())
    } else {
        Err(unknown())
    }
}

fn listen(mut link: Link, deadline: &Deadline) -> Result<Source> {
    let seat = link.bind::<WlSeat>(1)?;
    let pause = PAUSE.as_millis() as u32;
    match link.bind::<ExtIdleNotifierV1>(2) {
        Ok(notifier) if notifier.version() > 1 => {
            _ = notifier.get_input_idle_notification(pause, &seat, &link.handle, ())
        }
        Ok(notifier) => _ = notifier.get_idle_notification(pause, &seat, &link.handle, ()),
        Err(_) => {
            _ = link.bind::<OrgKdeKwinIdle>(1).map_err(|_| unknown())?.get_idle_timeout(
                &seat,
                pause,
                &link.handle,
                (),
            )
        }
    }
    let state = Arc::new(Mutex::new(IdleState::ActiveSince(Instant::now())));
    let heard = state.clone();
    std::thread::spawn(move || {
        while link.pump(None).is_ok() && Arc::strong_count(&heard) > 1 {
            let standard = link
                .take::<ExtIdleNotificationV1>()
                .into_iter()
                .map(|(_, event)| matches!(event, ext_idle_notification_v1::Event::Idled));
            let older = link
                .take::<OrgKdeKwinIdleTimeout>()
                .into_iter()
                .map(|(_, event)| matches!(event, org_kde_kwin_idle_timeout::Event::Idle));
            for is_idle in standard.chain(older) {
                let now = Instant::now();
                *heard.lock() =
                    if is_idle { IdleState::IdleSince(now) } else { IdleState::ActiveSince(now) };
            }
            link.discard_events();
        }
    });
    deadline.sleep(FIRST_WATCH);
    Ok(Source::Heard(state))
}

impl Idle {
    pub fn time(&self, deadline: &Deadline) -> Result<Duration> {
        let mut slot = self.0.lock();
        let source = match slot.take() {
            Some(Source::Heard(state)) if Arc::strong_count(&state) == 1 => {
                listen(Link::connect(deadline)?, deadline)?
            }
            Some(source) => source,
            None if bus::is_running(MUTTER, deadline) => {
                Source::Mutter(bus::run(deadline, bus::connect())?)
            }
            None => listen(Link::connect(deadline)?, deadline)?,
        };
        match slot.insert(source) {
            Source::Mutter(bus) => {
                let bus = bus.clone();
                bus::run(deadline, async move { MUTTER.call(&bus, "GetIdletime", ()).await })
                    .map(Duration::from_millis)
            }
            Source::Heard(state) => match *state.lock() {
                IdleState::IdleSince(since) => Ok(since.elapsed() + PAUSE),
                IdleState::ActiveSince(since) if since.elapsed() < LONGEST_MOVEMENT => {
                    Ok(Duration::ZERO)
                }
                IdleState::ActiveSince(_) => Err(unknown()),
            },
        }
    }
}
