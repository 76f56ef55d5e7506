//! The list of apps on the accessibility bus.

use std::sync::Arc;
use std::time::Duration;

use a11y_core::backend::App;
use a11y_core::{AppId, Deadline, Result};
use foldhash::HashMap;
use parking_lot::Mutex;

use crate::bus::{self, ask, ask_all};
use crate::call::{ACCESSIBLE, APPLICATION, Arguments, Call, Key, ROOT};
use crate::link::{Link, Peer, gone};
use crate::wire::Wire;

const REGISTRY: &str = "org.a11y.atspi.Registry";
/// How long a listing waits for a new app to identify itself.
const FIRST_ASKING: Duration = Duration::from_millis(250);
/// How long a listing waits for an app that has failed to identify itself before.
const ASKING_AGAIN: Duration = Duration::from_millis(10);

/// Toolkits send a kind of event only after a client has registered for it.
const EVENTS: [&str; 9] = [
    "object:state-changed",
    "object:property-change",
    // Qt does not treat this as covered by `object:property-change`.
    "object:property-change:accessible-value",
    "object:children-changed",
    "object:text-changed",
    "object:selection-changed",
    "object:visible-data-changed",
    "window:",
    "document:",
];

pub(crate) fn registrations() -> [Call; EVENTS.len()] {
    let register =
        Call::new(format!("{REGISTRY}/org/a11y/atspi/registry"), REGISTRY, "RegisterEvent");
    EVENTS.map(|event| register.clone().with(Arguments::Text(event.into())))
}

#[derive(Default)]
pub(crate) struct Registry {
    bus: Option<Bus>,
    apps: HashMap<Key, Entry>,
    last_id: u64,
}

struct Bus {
    address: Arc<str>,
    wire: Wire,
    asked_for_events: bool,
}

struct Entry {
    app: App,
    /// Whether the app has identified itself. `None` until it has been asked to.
    answered: Option<bool>,
    peer: Peer,
    link: Arc<Mutex<Link>>,
}

impl Registry {
    pub(crate) fn apps(&mut self, deadline: &Deadline) -> Result<Vec<App>> {
        let mut bus = match self.bus.take() {
            Some(bus) => bus,
            None => {
                // The known bus names would be meaningless on a new bus.
                self.apps.clear();
                let address = bus::address(deadline)?;
                let wire = bus::join(&address, deadline).map_err(bus::lost)?;
                Bus { address: address.into(), wire, asked_for_events: false }
            }
        };
        let listed = self.list(&mut bus, deadline);
        if listed.is_ok() || deadline.is_expired() {
            self.bus = Some(bus);
        }
        deadline.check()?;
        listed.map_err(bus::lost)
    }

    fn list(&mut self, bus: &mut Bus, deadline: &Deadline) -> std::io::Result<Vec<App>> {
        let children = Call::new(format!("{REGISTRY}{ROOT}"), ACCESSIBLE, "GetChildren");
        let mut roots = ask(&mut bus.wire, &children, deadline)?.keys();
        roots.dedup();
        self.apps.retain(|root, _| roots.contains(root));
        for root in &roots {
            self.apps.entry(root.clone()).or_insert_with(|| {
                self.last_id += 1;
                let (id, name) = (AppId(self.last_id), root.split('/').next().unwrap_or_default());
                let peer =
                    Peer { id, name: name.into(), bus: bus.address.clone(), loose: Arc::default() };
                let app =
                    App { id, name: String::new(), pid: 0, toolkit: String::new(), shell: None };
                let link = Arc::new(Mutex::new(Link::new(peer.clone())));
                Entry { app, answered: None, peer, link }
            });
        }
        self.introduce(bus, deadline)?;
        let apps = roots.iter().filter_map(|root| self.apps.get(root));
        Ok(apps.map(|entry| entry.app.clone()).filter(|app| app.pid != 0).collect())
    }

    /// Reads the process id, name and toolkit of each app that has not reported them yet.
    fn introduce(&mut self, bus: &mut Bus, deadline: &Deadline) -> std::io::Result<()> {
        let mut strangers: Vec<_> =
            self.apps.iter_mut().filter(|(_, entry)| entry.answered != Some(true)).collect();
        let questions = |(root, entry): &(&Key, &mut Entry)| {
            let name = Arguments::Text(entry.peer.name.to_string());
            [
                // `Application.Id` is not a process id, so the bus is asked instead.
                Call::bus("GetConnectionUnixProcessID").with(name),
                Call::get(root, ACCESSIBLE, "Name"),
                Call::get(root, APPLICATION, "ToolkitName"),
                Call::get(root, APPLICATION, "Version"),
            ]
        };
        let calls: Vec<_> = strangers.iter().flat_map(questions).collect();
        let any_new = strangers.iter().any(|(_, entry)| entry.answered.is_none());
        let patience = if any_new { FIRST_ASKING } else { ASKING_AGAIN };
        let replies = ask_all(&mut bus.wire, &calls, patience, deadline)?;
        for ((_, entry), replies) in strangers.iter_mut().zip(replies.chunks(4)) {
            let text = |at: usize| replies[at].name();
            entry.answered = Some(replies.iter().all(|reply| reply.message.is_some()));
            entry.app.pid = replies[0].get().unwrap_or(entry.app.pid);
            entry.app.name = text(1);
            entry.app.toolkit = format!("{} {}", text(2), text(3)).trim().to_owned();
        }
        Ok(())
    }

    fn entry(&self, app: AppId) -> Result<&Entry> {
        self.apps.values().find(|entry| entry.app.id == app).ok_or_else(gone)
    }

    pub(crate) fn link(&self, app: AppId) -> Result<Arc<Mutex<Link>>> {
        Ok(self.entry(app)?.link.clone())
    }

    /// Registers for events and returns the app's identity. A registration lasts as long as the
    /// connection, so it is made only once.
    pub(crate) fn ask_for_events(&mut self, app: AppId, deadline: &Deadline) -> Result<Peer> {
        if let Some(bus) = self.bus.as_mut().filter(|bus| !bus.asked_for_events) {
            ask_all(&mut bus.wire, &registrations(), FIRST_ASKING, deadline).map_err(bus::lost)?;
            bus.asked_for_events = true;
        }
        Ok(self.entry(app)?.peer.clone())
    }
}
