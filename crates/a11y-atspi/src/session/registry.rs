//! The list of apps on the accessibility bus.

use std::sync::Arc;
use std::time::Duration;

use a11y_core::backend::{App, Environment};
use a11y_core::{AppId, Deadline, Result};
use foldhash::HashMap;
use parking_lot::Mutex;

use crate::protocol::call::{Arguments, Call};
use crate::protocol::constants::{ACCESSIBLE, APPLICATION, REGISTRY, ROOT};
use crate::protocol::event::registration_calls;
use crate::protocol::key::Key;
use crate::session::context::AppState;
use crate::session::peer::Peer;
use crate::transport::bus::{self, query, query_all};
use crate::transport::errors::{app_exited_error, unreachable_error};
use crate::transport::wire::Wire;

/// How long a listing waits for a new app to identify itself.
const IDENTIFY_TIMEOUT: Duration = Duration::from_millis(250);
/// How long a listing waits for an app that has failed to identify itself before.
const IDENTIFY_RETRY_TIMEOUT: Duration = Duration::from_millis(10);

#[derive(Default)]
pub(crate) struct Registry {
    bus: Option<Bus>,
    apps: HashMap<Key, Entry>,
    last_id: u64,
}

struct Bus {
    address: Arc<str>,
    wire: Wire,
    events_registered: bool,
    is_wayland: bool,
}

struct Entry {
    app: App,
    /// Whether the app has identified itself. `None` until it has been asked to.
    identified: Option<bool>,
    peer: Peer,
    state: Arc<Mutex<AppState>>,
}

impl Registry {
    pub(crate) fn apps(
        &mut self,
        environment: &Environment,
        deadline: &Deadline,
    ) -> Result<Vec<App>> {
        let mut bus = match self.bus.take() {
            Some(bus) => bus,
            None => {
                // The known bus names would be meaningless on a new bus.
                self.apps.clear();
                let address = bus::address(environment, deadline)?;
                let wire = bus::connect(&address, deadline).map_err(unreachable_error)?;
                let is_wayland = environment.get("WAYLAND_DISPLAY").is_some();
                Bus { address: address.into(), wire, events_registered: false, is_wayland }
            }
        };
        let listed = self.list(&mut bus, deadline);
        if listed.is_ok() || deadline.is_expired() {
            self.bus = Some(bus);
        }
        deadline.check()?;
        listed.map_err(unreachable_error)
    }

    fn list(&mut self, bus: &mut Bus, deadline: &Deadline) -> std::io::Result<Vec<App>> {
        let children = Call::new(format!("{REGISTRY}{ROOT}"), ACCESSIBLE, "GetChildren");
        let mut roots = query(&mut bus.wire, &children, deadline)?.keys();
        roots.dedup();
        self.apps.retain(|root, _| roots.contains(root));
        for root in &roots {
            self.apps.entry(root.clone()).or_insert_with(|| {
                self.last_id += 1;
                let id = AppId(self.last_id);
                let name = root.split('/').next().unwrap_or_default();
                let peer = Peer {
                    id,
                    bus_name: name.into(),
                    bus_address: bus.address.clone(),
                    is_wayland: bus.is_wayland,
                    history: Arc::default(),
                };
                let app = App {
                    id,
                    name: String::new(),
                    aliases: Vec::new(),
                    pid: 0,
                    toolkit: String::new(),
                    shell: None,
                };
                let state = Arc::new(Mutex::new(AppState::new(peer.clone())));
                Entry { app, identified: None, peer, state }
            });
        }
        self.identify_apps(bus, deadline)?;
        let apps = roots.iter().filter_map(|root| self.apps.get(root));
        Ok(apps.map(|entry| entry.app.clone()).filter(|app| app.pid != 0).collect())
    }

    /// Reads the process id, name and toolkit of each app that has not reported them yet.
    fn identify_apps(&mut self, bus: &mut Bus, deadline: &Deadline) -> std::io::Result<()> {
        let mut unidentified: Vec<_> =
            self.apps.iter_mut().filter(|(_, entry)| entry.identified != Some(true)).collect();
        let queries = |(root, entry): &(&Key, &mut Entry)| {
            let name = Arguments::Text(entry.peer.bus_name.to_string());
            [
                // `Application.Id` is not a process id, so the bus is asked instead.
                Call::bus("GetConnectionUnixProcessID").with(name),
                Call::get(root, ACCESSIBLE, "Name"),
                Call::get(root, APPLICATION, "ToolkitName"),
                Call::get(root, APPLICATION, "Version"),
            ]
        };
        let calls: Vec<_> = unidentified.iter().flat_map(queries).collect();
        let any_new = unidentified.iter().any(|(_, entry)| entry.identified.is_none());
        let timeout = if any_new { IDENTIFY_TIMEOUT } else { IDENTIFY_RETRY_TIMEOUT };
        let replies = query_all(&mut bus.wire, &calls, timeout, deadline)?;
        for ((_, entry), replies) in unidentified.iter_mut().zip(replies.chunks(4)) {
            let text = |index: usize| replies[index].name();
            let has_answered = replies.iter().all(|reply| reply.message.is_some());
            // AccessKit's name is empty until the app's first frame.
            let is_early = replies[2].property::<String>().is_some_and(|name| name.is_empty());
            entry.identified = Some(has_answered && !is_early);
            entry.app.pid = replies[0].get().unwrap_or(entry.app.pid);
            if replies[1].message.is_some() {
                entry.app.name = text(1);
            }
            entry.app.toolkit = format!("{} {}", text(2), text(3)).trim().to_owned();
        }
        Ok(())
    }

    fn entry(&self, app: AppId) -> Result<&Entry> {
        self.apps.values().find(|entry| entry.app.id == app).ok_or_else(app_exited_error)
    }

    pub(crate) fn app_state(&self, app: AppId) -> Result<Arc<Mutex<AppState>>> {
        Ok(self.entry(app)?.state.clone())
    }

    /// Registers for events and returns the app's identity. A registration lasts as long as the
    /// connection, so it is made only once.
    pub(crate) fn register_for_events(&mut self, app: AppId, deadline: &Deadline) -> Result<Peer> {
        if let Some(bus) = self.bus.as_mut().filter(|bus| !bus.events_registered) {
            query_all(&mut bus.wire, &registration_calls(), IDENTIFY_TIMEOUT, deadline)
                .map_err(unreachable_error)?;
            bus.events_registered = true;
        }
        Ok(self.entry(app)?.peer.clone())
    }
}
