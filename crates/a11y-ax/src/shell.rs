//! The Dock, the menu bar, menu bar extras and notifications. None of them is a window that its app
//! lists.

use std::time::Duration;

use a11y_core::backend::Shell;
use a11y_core::{Branch, Deadline, Element, Fields, Handle, Rect, Result, Role, Unread};

use crate::apps::RunningApp;
use crate::context::Context;
use crate::element::{AxElement, AxError, AxResult};
use crate::host::{Host, Process};
use crate::parallel::parallel_map;
use crate::walk::{PendingNode, Walk};

const DOCK: &str = "com.apple.dock";
const NOTIFICATIONS: &str = "com.apple.notificationcenterui";
pub(crate) const BUNDLES: [&str; 2] = [DOCK, NOTIFICATIONS];
pub(crate) const PARTS: [Shell; 4] =
    [Shell::Dock, Shell::Menubar, Shell::Tray, Shell::Notification];
/// Every app is asked for its menu bar extras, and some helper processes never respond.
const PER_APP_TIMEOUT: Duration = Duration::from_millis(250);
const THREADS: usize = 16;

pub(crate) fn root(part: &RunningApp) -> Element {
    let mut root =
        Element::new(Handle { app: part.id, key: "root".into() }, Role::Window, &part.process.name);
    root.loaded = Fields::all();
    root
}

/// The elements that one app contributes to a part of the shell.
fn app_elements(
    kind: Shell,
    pid: u32,
    bundle: &str,
    deadline: &Deadline,
) -> AxResult<Vec<AxElement>> {
    let app = AxElement::application(pid)?;
    Ok(match (kind, bundle) {
        (Shell::Dock, DOCK) => app.get("AXChildren", deadline)?.elements(),
        (Shell::Notification, NOTIFICATIONS) => app.get("AXWindows", deadline)?.elements(),
        (Shell::Menubar | Shell::Tray, _) => {
            let app = app.read(
                &["AXFrontmost", "AXMenuBar", "AXExtrasMenuBar"],
                &deadline.within(PER_APP_TIMEOUT),
            )?;
            let menu_bar = app
                .element("AXMenuBar")
                .filter(|_| kind == Shell::Menubar && app.is("AXFrontmost"));
            menu_bar.into_iter().chain(app.element("AXExtrasMenuBar")).collect()
        }
        _ => Vec::new(),
    })
}

/// Stands for what a denied app has put in the shell.
fn denied_bar(part: &Branch, pid: u32, process: &Process) -> Branch {
    let handle = Handle { app: part.element.handle.app, key: format!("denied:{pid}").into() };
    let mut bar = Element::new(handle, Role::Menubar, &process.name);
    bar.loaded = Fields::all();
    bar.unread = Some(Unread::Denied);
    bar.into()
}

pub(crate) fn read(walk: &Walk, part: &RunningApp, kind: Shell, host: &dyn Host) -> Result<Branch> {
    // Our own process is skipped, because AppKit would handle the call on the calling thread, which
    // is not the main thread.
    let others = host.pids().into_iter().filter(|&pid| pid != std::process::id());
    let apps: Vec<_> = others.filter_map(|pid| Some((pid, host.process(pid)?))).collect();
    let results = parallel_map(&apps, THREADS, |(pid, process)| {
        app_elements(kind, *pid, &process.bundle, walk.deadline)
    });
    let context = Context {
        parent: Some(Role::Window),
        ..Context::root(Rect::new(0, 0, 0, 0), host.scale_factor())
    };
    let mut tree = Branch::from(root(part));
    for ((pid, process), elements) in apps.iter().zip(results) {
        // A helper process that does not respond most likely has nothing to show here.
        if elements == Err(AxError::NoResponse)
            && (process.is_regular || BUNDLES.contains(&&*process.bundle))
        {
            tree.element.unread = Some(Unread::Incomplete);
        }
        let elements = elements.unwrap_or_default();
        // A password manager's menus have items such as Copy Password.
        if walk.options.denied_pids.contains(pid) {
            let bar = (!elements.is_empty()).then(|| denied_bar(&tree, *pid, process));
            tree.children.extend(bar);
            continue;
        }
        for ax in elements {
            let Some(mut branch) = walk.read(PendingNode::new(ax, context.clone()))? else {
                continue;
            };
            // Most extras are only an icon, so they are named after their app.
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
            tree.children.push(branch);
        }
    }
    walk.deadline.check().map(|()| tree)
}
