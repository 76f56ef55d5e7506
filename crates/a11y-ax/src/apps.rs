//! The running apps, and the state cached for each.

use std::sync::Arc;
use std::time::{Duration, Instant};

use a11y_core::backend::{App, NativeId, Shell};
use a11y_core::{AppId, Code, Deadline, Error, Result};
use parking_lot::Mutex;

use crate::bundles::aliases_of_process;
use crate::cache::ElementCache;
use crate::element::{AxElement, AxError};
use crate::host::{Host, Process, Surface};
use crate::input::KeyFocus;
use crate::panes::PaneCache;
use crate::value::Value;
use crate::{layers, shell};

/// This service draws Open and Save panels, which appear in the tree of the app that shows them.
const PANEL_SERVICE: &str = "com.apple.appkit.xpc.openAndSavePanelService";
/// Browsers that build an accessibility tree for their pages only when a screen reader is running.
const BROWSER_BUNDLE_PREFIXES: [&str; 8] = [
    "com.google.Chrome",
    "org.chromium.",
    "com.microsoft.edgemac",
    "com.brave.",
    "com.vivaldi.",
    "com.operasoftware.",
    "company.thebrowser.",
    "org.mozilla.",
];
/// How long a page's tree may take to appear. Chrome waits two seconds before it starts building
/// one.
const WEB_TREE_TIMEOUT: Duration = Duration::from_secs(4);
pub(crate) const ENHANCED_UI: &str = "AXEnhancedUserInterface";

/// Whether we have asked an app to build the accessibility trees of its web pages.
#[derive(Clone, Copy, Default)]
enum WebAccessibility {
    #[default]
    Unchecked,
    /// The app has it turned on already, or has no such setting.
    NotRequested,
    RequestedAt(Instant),
}

pub(crate) struct RunningApp {
    pub(crate) id: AppId,
    /// 0 for a part of the shell.
    pub(crate) pid: u32,
    pub(crate) process: Process,
    aliases: Vec<String>,
    pub(crate) shell: Option<Shell>,
    pub(crate) cache: Mutex<ElementCache>,
    pub(crate) panes: Mutex<PaneCache>,
    web_accessibility: Mutex<WebAccessibility>,
}

impl RunningApp {
    fn new(
        id: u64,
        pid: u32,
        process: Process,
        aliases: Vec<String>,
        shell: Option<Shell>,
    ) -> Arc<Self> {
        Arc::new(Self {
            id: AppId(id),
            pid,
            process,
            aliases,
            shell,
            cache: Mutex::default(),
            panes: Mutex::default(),
            web_accessibility: Mutex::default(),
        })
    }

    pub(crate) fn app(&self) -> App {
        App {
            id: self.id,
            name: self.process.name.clone(),
            aliases: self.aliases.clone(),
            pid: self.pid,
            toolkit: String::new(),
            shell: self.shell,
        }
    }

    /// Asks a browser or an Electron app to build the trees of its pages, and returns whether they
    /// may still be pending. It asks only once, because each request restarts Chrome's delay.
    pub(crate) fn enable_web_accessibility(&self, deadline: &Deadline) -> Result<bool> {
        let mut state = self.web_accessibility.lock();
        if matches!(*state, WebAccessibility::Unchecked) {
            let app = AxElement::application(self.pid)?;
            let node = app.read(&["AXManualAccessibility", ENHANCED_UI], deadline)?;
            let is_browser = BROWSER_BUNDLE_PREFIXES
                .iter()
                .any(|prefix| self.process.bundle.starts_with(prefix));
            let is_requested = if node.is("AXManualAccessibility") || node.is(ENHANCED_UI) {
                false
            } else if is_browser {
                // Setting this attribute takes effect even though it reports an error.
                app.set(ENHANCED_UI, Value::Flag(true), deadline) != Err(AxError::DeadlineExpired)
            } else {
                // Only Electron supports this attribute.
                app.set("AXManualAccessibility", Value::Flag(true), deadline).is_ok()
            };
            *state = if is_requested {
                WebAccessibility::RequestedAt(Instant::now())
            } else {
                WebAccessibility::NotRequested
            };
        }
        Ok(
            matches!(*state, WebAccessibility::RequestedAt(time) if time.elapsed() < WEB_TREE_TIMEOUT),
        )
    }
}

/// The window server's windows and the apps that own them, at one moment.
pub(crate) struct DesktopSnapshot {
    /// Ordered from front to back.
    pub(crate) surfaces: Vec<Surface>,
    pub(crate) apps: Vec<Arc<RunningApp>>,
    /// The pids of services that draw windows for other apps.
    pub(crate) services: Vec<u32>,
}

struct AppRegistry {
    apps: Vec<Arc<RunningApp>>,
    last_id: u64,
}

pub(crate) struct Apps {
    registry: Mutex<AppRegistry>,
    pub(crate) shell: Vec<Arc<RunningApp>>,
    /// Where the last key was found to go.
    pub(crate) checked_focus: Mutex<Option<KeyFocus>>,
}

impl Default for Apps {
    fn default() -> Self {
        let part = |(id, kind): (u64, Shell)| {
            RunningApp::new(
                id,
                0,
                Process { name: kind.as_str().into(), ..Process::default() },
                Vec::new(),
                Some(kind),
            )
        };
        let shell: Vec<_> = (1..).zip(shell::PARTS).map(part).collect();
        let registry = AppRegistry { apps: Vec::new(), last_id: shell.len() as u64 };
        Self { registry: Mutex::new(registry), shell, checked_focus: Mutex::default() }
    }
}

pub(crate) fn exited_error() -> Error {
    Error::new(Code::Stale, "the app has exited")
}

impl Apps {
    /// Lists windows and apps without sending a message to any app. `NSWorkspace`'s list of apps is
    /// not used, because it never updates in a program without a main run loop.
    pub(crate) fn snapshot(&self, host: &dyn Host) -> Result<DesktopSnapshot> {
        let surfaces = host.surfaces()?;
        let mut pids: Vec<_> = surfaces.iter().map(|surface| surface.pid).collect();
        pids.sort_unstable();
        pids.dedup();
        let (mut apps, mut services) = (Vec::new(), Vec::new());
        let AppRegistry { apps: running, last_id } = &mut *self.registry.lock();
        for pid in pids {
            let shown = || surfaces.iter().filter(|surface| surface.pid == pid && surface.is_shown);
            let unbundled = || {
                let window = shown().find(|surface| surface.layer == 0)?;
                Some(Process { name: window.owner.clone(), ..Process::default() })
            };
            let Some(process) = host.process(pid).or_else(unbundled) else { continue };
            let existing = running.iter().find(|existing| existing.pid == pid);
            if process.bundle == PANEL_SERVICE {
                services.push(pid);
            } else if let Some(existing) = existing {
                apps.push(existing.clone());
            } else if !shell::BUNDLES.contains(&&*process.bundle)
                && (process.is_regular || shown().any(layers::may_be_window))
            {
                *last_id += 1;
                let aliases = aliases_of_process(host, pid, &process);
                apps.push(RunningApp::new(*last_id, pid, process, aliases, None));
            }
        }
        running.clone_from(&apps);
        Ok(DesktopSnapshot { surfaces, apps, services })
    }

    /// The app that had this window when it was last asked.
    pub(crate) fn owner_of(&self, window: NativeId) -> Option<Arc<RunningApp>> {
        self.registry.lock().apps.iter().find(|app| app.has_paired(window)).cloned()
    }

    pub(crate) fn find(&self, id: AppId) -> Result<Arc<RunningApp>> {
        self.registry
            .lock()
            .apps
            .iter()
            .chain(&self.shell)
            .find(|running| running.id == id)
            .cloned()
            .ok_or_else(exited_error)
    }
}
