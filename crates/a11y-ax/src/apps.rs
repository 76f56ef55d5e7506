//! Which apps there are, and what is remembered of each.

use std::sync::Arc;
use std::time::{Duration, Instant};

use a11y_core::backend::{App, Shell};
use a11y_core::{AppId, Code, Deadline, Error, Handle, Result};
use parking_lot::Mutex;

use crate::cache::Known;
use crate::ffi::{Ax, Fault, Value};
use crate::host::{Host, Process, Surface};
use crate::panes::Memory;
use crate::translate::Setting;
use crate::{layers, shell};

/// Open and Save panels are drawn by this, and are in the tree of the app that shows them.
const PANEL_SERVICE: &str = "com.apple.appkit.xpc.openAndSavePanelService";
/// They describe their pages only for a screen reader.
const BROWSERS: [&str; 8] = [
    "com.google.Chrome",
    "org.chromium.",
    "com.microsoft.edgemac",
    "com.brave.",
    "com.vivaldi.",
    "com.operasoftware.",
    "company.thebrowser.",
    "org.mozilla.",
];
/// Chrome waits two seconds before it begins.
const TO_WAKE: Duration = Duration::from_secs(4);
pub(crate) const ENHANCED: &str = "AXEnhancedUserInterface";

pub(crate) struct Running {
    pub(crate) id: AppId,
    /// 0 for a part of the shell.
    pub(crate) pid: u32,
    pub(crate) process: Process,
    pub(crate) shell: Option<Shell>,
    pub(crate) known: Mutex<Known>,
    pub(crate) panes: Mutex<Memory>,
    /// Some once it has been looked at, with the time at which it was told to describe its pages.
    woken: Mutex<Option<Option<Instant>>>,
}

impl Running {
    fn new(id: u64, pid: u32, process: Process, shell: Option<Shell>) -> Arc<Self> {
        let (known, panes, woken) = Default::default();
        Arc::new(Self { id: AppId(id), pid, process, shell, known, panes, woken })
    }

    pub(crate) fn app(&self) -> App {
        App {
            id: self.id,
            name: self.process.name.clone(),
            pid: self.pid,
            toolkit: String::new(),
            shell: self.shell,
        }
    }

    pub(crate) fn note(&self, ax: &Ax, setting: &Setting) -> Handle {
        Handle { app: self.id, key: self.known.lock().note(ax, setting) }
    }

    /// Once only, as each request starts Chrome's wait anew. Returns whether its pages may be still to come.
    pub(crate) fn wake(&self, deadline: &Deadline) -> Result<bool> {
        let mut woken = self.woken.lock();
        if woken.is_none() {
            let (app, yes) = (Ax::application(self.pid)?, Value::Flag(true));
            let node = app.read(&["AXManualAccessibility", ENHANCED], deadline)?;
            let is_browser = BROWSERS.iter().any(|start| self.process.bundle.starts_with(start));
            let is_woken = match node.is("AXManualAccessibility") || node.is(ENHANCED) {
                true => false,
                // It takes effect though it reports an error.
                false if is_browser => app.set(ENHANCED, yes, deadline) != Err(Fault::Late),
                // Only Electron knows this one.
                false => app.set("AXManualAccessibility", yes, deadline).is_ok(),
            };
            *woken = Some(is_woken.then(Instant::now));
        }
        Ok(woken.flatten().is_some_and(|since| since.elapsed() < TO_WAKE))
    }
}

/// The window server's windows, and the apps that they belong to.
pub(crate) struct Census {
    /// From the front to the back.
    pub(crate) surfaces: Vec<Surface>,
    pub(crate) apps: Vec<Arc<Running>>,
    /// Processes that draw for another.
    pub(crate) services: Vec<u32>,
}

pub(crate) struct Apps {
    /// With the last id that was given out.
    running: Mutex<(Vec<Arc<Running>>, u64)>,
    pub(crate) shell: Vec<Arc<Running>>,
}

impl Default for Apps {
    fn default() -> Self {
        let part = |(id, kind): (u64, Shell)| {
            Running::new(
                id,
                0,
                Process { name: kind.as_str().into(), ..Process::default() },
                Some(kind),
            )
        };
        let shell: Vec<_> = (1..).zip(shell::PARTS).map(part).collect();
        Self { running: Mutex::new((Vec::new(), shell.len() as u64)), shell }
    }
}

pub(crate) fn exited() -> Error {
    Error::new(Code::Stale, "the app has exited")
}

impl Apps {
    /// It asks no app. The workspace's own list stands still in a program with no main run loop.
    pub(crate) fn census(&self, host: &dyn Host) -> Result<Census> {
        let surfaces = host.surfaces()?;
        let mut pids: Vec<_> = surfaces.iter().map(|surface| surface.pid).collect();
        pids.sort_unstable();
        pids.dedup();
        let (mut apps, mut services) = (Vec::new(), Vec::new());
        let (running, last_id) = &mut *self.running.lock();
        for pid in pids {
            let shown = || surfaces.iter().filter(|surface| surface.pid == pid && surface.is_shown);
            let unbundled = || {
                let window = shown().find(|surface| surface.layer == 0)?;
                Some(Process { name: window.owner.clone(), ..Process::default() })
            };
            let Some(process) = host.process(pid).or_else(unbundled) else { continue };
            let known = running.iter().find(|known| known.pid == pid);
            if process.bundle == PANEL_SERVICE {
                services.push(pid);
            } else if let Some(known) = known {
                apps.push(known.clone());
            } else if !shell::BUNDLES.contains(&&*process.bundle)
                && (process.is_regular || shown().any(layers::may_be_window))
            {
                *last_id += 1;
                apps.push(Running::new(*last_id, pid, process, None));
            }
        }
        running.clone_from(&apps);
        Ok(Census { surfaces, apps, services })
    }

    pub(crate) fn find(&self, id: AppId) -> Result<Arc<Running>> {
        self.running
            .lock()
            .0
            .iter()
            .chain(&self.shell)
            .find(|running| running.id == id)
            .cloned()
            .ok_or_else(exited)
    }
}
