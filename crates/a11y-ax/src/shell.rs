//! The Dock, the menu bar, its extras and notifications. None has a window that its app lists.

use std::time::Duration;

use a11y_core::backend::Shell;
use a11y_core::{Branch, Deadline, Element, Fields, Handle, Rect, Result, Role, Unread};

use crate::apps::Running;
use crate::ffi::{Answer, Ax, Fault};
use crate::host::Host;
use crate::node::spread;
use crate::translate::Setting;
use crate::walk::{Lead, Walk};

const DOCK: &str = "com.apple.dock";
const NOTIFICATIONS: &str = "com.apple.notificationcenterui";
pub(crate) const BUNDLES: [&str; 2] = [DOCK, NOTIFICATIONS];
pub(crate) const PARTS: [Shell; 4] =
    [Shell::Dock, Shell::Menubar, Shell::Tray, Shell::Notification];
/// Every app is asked for its extras, and some helpers never answer.
const FOR_EACH_APP: Duration = Duration::from_millis(250);
const THREADS: usize = 16;

pub(crate) fn root(part: &Running) -> Element {
    let mut root =
        Element::new(Handle { app: part.id, key: "root".into() }, Role::Window, &part.process.name);
    root.known = Fields::all();
    root
}

/// What an app has in this part of the shell.
fn share(kind: Shell, pid: u32, bundle: &str, deadline: &Deadline) -> Answer<Vec<Ax>> {
    let app = Ax::application(pid)?;
    Ok(match (kind, bundle) {
        (Shell::Dock, DOCK) => app.get("AXChildren", deadline)?.elements(),
        (Shell::Notification, NOTIFICATIONS) => app.get("AXWindows", deadline)?.elements(),
        (Shell::Menubar | Shell::Tray, _) => {
            let app = app.read(
                &["AXFrontmost", "AXMenuBar", "AXExtrasMenuBar"],
                &deadline.within(FOR_EACH_APP),
            )?;
            let own = app
                .element("AXMenuBar")
                .filter(|_| kind == Shell::Menubar && app.is("AXFrontmost"));
            own.into_iter().chain(app.element("AXExtrasMenuBar")).collect()
        }
        _ => Vec::new(),
    })
}

pub(crate) fn read(walk: &Walk, kind: Shell, host: &dyn Host) -> Result<Branch> {
    // AppKit would answer a call on our own process on the calling thread, which is not the main one.
    let others = host.pids().into_iter().filter(|&pid| pid != std::process::id());
    let apps: Vec<_> = others.filter_map(|pid| Some((pid, host.process(pid)?))).collect();
    let shares =
        spread(&apps, THREADS, |(pid, process)| share(kind, *pid, &process.bundle, walk.deadline));
    let setting = Setting {
        parent: Some(Role::Window),
        ..Setting::root(Rect::new(0, 0, 0, 0), host.density())
    };
    let mut whole = Branch::from(root(walk.app));
    for ((_, process), share) in apps.iter().zip(shares) {
        // A helper that is silent most likely has nothing here.
        if share == Err(Fault::Silent)
            && (process.is_regular || BUNDLES.contains(&&*process.bundle))
        {
            whole.element.unread = Some(Unread::Incomplete);
        }
        for ax in share.unwrap_or_default() {
            let Some(mut branch) = walk.read(Lead::new(ax, setting.clone()))? else { continue };
            // Most extras are only an icon.
            for item in branch
                .children
                .iter_mut()
                .filter(|item| item.element.role.is_menu_item() && item.element.name.is_empty())
            {
                item.element.name.clone_from(&process.name);
            }
            branch.element.role = match branch.element.role {
                Role::Window | Role::Dialog => Role::Alert,
                Role::Listbox => Role::Toolbar,
                role => role,
            };
            whole.children.push(branch);
        }
    }
    walk.deadline.check().map(|()| whole)
}
