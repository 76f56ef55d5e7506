//! An app's windows, sheets and open menus, each joined to its window of the window server.
//!
//! No public call gives that link, so it goes by frame and title, and then by what was found before.

use std::time::{Duration, Instant};

use a11y_core::backend::{Chooser, NativeId, NativeWindow};
use a11y_core::{Deadline, Rect};
use foldhash::HashMap;

use crate::apps::{Census, Running};
use crate::ffi::{Answer, Ax, Fault};
use crate::host::{Density, InPoints, Screen, Surface};
use crate::layers;
use crate::node::Node;
use crate::translate::{ATTRIBUTES, is_file_panel};

/// How long an app that was silent is not asked again merely to list the desktop.
const LEFT_ALONE: Duration = Duration::from_secs(3);
const MAX_SHEETS: usize = 8;
/// In points. The menu bar or the Dock may keep a window a little short of the work area.
const SLACK: i32 = 6;
const LARGEST_BUBBLE: i32 = 100;

#[derive(Clone)]
pub(crate) struct Pane {
    pub(crate) node: Node,
    /// The window that it is a sheet of.
    pub(crate) owner: Option<Ax>,
    pub(crate) surface: Option<u32>,
    /// Whether the app gives it the keys that it gets.
    pub(crate) is_key: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Panes {
    pub(crate) all: Vec<Pane>,
    /// None if the app has no accessibility at all.
    pub(crate) is_in_front: Option<bool>,
}

#[derive(Default)]
pub(crate) struct Memory {
    last: Panes,
    silent_since: Option<Instant>,
    /// Where each window was before we maximized it.
    pub(crate) restored: HashMap<u32, Rect<InPoints>>,
}

fn read_pane(ax: &Ax, owner: Option<Ax>, deadline: &Deadline) -> Answer<Option<Pane>> {
    match ax.read(&[ATTRIBUTES, &["AXChildren", "AXFullScreen"]].concat(), deadline) {
        Err(Fault::Gone) => Ok(None),
        node => Ok(Some(Pane { node: node?, owner, surface: None, is_key: false })),
    }
}

/// The system puts its signs for Caps Lock and for screen sharing among an app's windows.
fn is_bubble(window: &Node) -> bool {
    let is_small = |frame: Rect<InPoints>| frame.width.max(frame.height) < LARGEST_BUBBLE;
    window.subrole() == "AXDialog"
        && !(window.is("AXModal") || window.is("AXMinimized"))
        && window.frame().is_some_and(is_small)
}

/// Those of `among` that have this role.
fn with_role(role: &str, among: Vec<Ax>, deadline: &Deadline) -> Answer<Vec<Ax>> {
    let mut found = Vec::new();
    for ax in among {
        match ax.read(&["AXPosition", "AXSize"], deadline) {
            Err(Fault::Gone) => {}
            node => found.extend(
                Some(node?)
                    .filter(|node| node.role() == role && !node.is_closed_menu())
                    .map(|node| node.ax),
            ),
        }
    }
    Ok(found)
}

impl Running {
    fn surfaces<'a>(&self, census: &'a Census) -> impl Iterator<Item = &'a Surface> + Clone {
        census
            .surfaces
            .iter()
            .filter(|surface| surface.pid == self.pid || census.services.contains(&surface.pid))
    }

    pub(crate) fn has_paired(&self, window: NativeId) -> bool {
        self.panes.lock().last.all.iter().any(|pane| pane.surface.map(u64::from) == Some(window.0))
    }

    pub(crate) fn read_panes(&self, census: &Census, deadline: &Deadline) -> Answer<Panes> {
        let read = self.ask_for_panes(census, deadline);
        let mut memory = self.panes.lock();
        memory.silent_since = matches!(read, Err(Fault::Silent)).then(Instant::now);
        let mut panes = read?;
        pair(&mut panes.all, &memory.last.all, self.surfaces(census).collect(), self.pid);
        memory.restored.retain(|id, _| census.surfaces.iter().any(|surface| surface.id == *id));
        memory.last = panes.clone();
        Ok(panes)
    }

    /// As they are, or as they last were if the app does not answer.
    pub(crate) fn panes_in_passing(&self, census: &Census, deadline: &Deadline) -> Panes {
        let is_left_alone =
            self.panes.lock().silent_since.is_some_and(|since| since.elapsed() < LEFT_ALONE);
        let fresh = (!is_left_alone).then(|| self.read_panes(census, deadline).ok()).flatten();
        fresh.unwrap_or_else(|| Panes { is_in_front: None, ..self.panes.lock().last.clone() })
    }

    fn ask_for_panes(&self, census: &Census, deadline: &Deadline) -> Answer<Panes> {
        let app = Ax::application(self.pid)?
            .read(&["AXWindows", "AXChildren", "AXFrontmost", "AXFocusedWindow"], deadline)?;
        let (windows, mut all) = (app.elements("AXWindows"), Vec::new());
        for window in &windows {
            // The Finder lists its desktop, which is a scroll area.
            let is_one = |pane: &Pane| pane.node.role() == "AXWindow" && !is_bubble(&pane.node);
            all.extend(read_pane(window, None, deadline)?.filter(is_one));
        }
        // Finding a sheet takes a trip for each child of a window, so it is done only when a surface is left over.
        let shown = self
            .surfaces(census)
            .filter(|surface| surface.is_shown && layers::may_be_window(surface));
        let (menus, others): (Vec<_>, Vec<_>) = shown.partition(|surface| layers::is_menu(surface));
        let mut next = 0;
        while next < all.len().min(windows.len() + MAX_SHEETS)
            && others
                .iter()
                .any(|surface| !all.iter().any(|pane| pane.node.frame() == Some(surface.bounds)))
        {
            let owner = all[next].node.clone();
            for sheet in with_role("AXSheet", owner.elements("AXChildren"), deadline)? {
                all.extend(read_pane(&sheet, Some(owner.ax.clone()), deadline)?);
            }
            next += 1;
        }
        let mut key = app.element("AXFocusedWindow");
        for pane in &all {
            key = if pane.owner.is_some() && pane.owner == key {
                Some(pane.node.ax.clone())
            } else {
                key
            };
        }
        if !menus.is_empty() {
            let rest =
                app.elements("AXChildren").into_iter().filter(|child| !windows.contains(child));
            for menu in with_role("AXMenu", rest.collect(), deadline)? {
                all.extend(read_pane(&menu, None, deadline)?);
            }
        }
        all.iter_mut().for_each(|pane| pane.is_key = Some(&pane.node.ax) == key.as_ref());
        Ok(Panes { all, is_in_front: app.flag("AXFrontmost") })
    }

    /// Its windows as the engine knows them, in no order.
    pub(crate) fn natives(
        &self,
        panes: &Panes,
        census: &Census,
        screens: &[Screen],
        density: Density,
    ) -> Vec<NativeWindow> {
        let front = census
            .surfaces
            .iter()
            .find(|surface| surface.is_shown && surface.layer == 0)
            .map(|surface| surface.id);
        let id_of = |ax: &Ax| panes.all.iter().find(|pane| pane.node.ax == *ax)?.surface;
        let describe = |surface: &Surface| {
            let pane = panes.all.iter().find(|pane| pane.surface == Some(surface.id));
            if pane.is_none()
                && !(surface.pid == self.pid && surface.is_shown && layers::may_be_window(surface))
            {
                return None;
            }
            let is = |name| pane.is_some_and(|pane| pane.node.is(name));
            let (bounds, owner) =
                (density.pixels(surface.bounds), pane.and_then(|pane| pane.owner.as_ref()));
            let fills = |screen: &Screen| surface.bounds.grown(SLACK).encloses(screen.work_area);
            Some(NativeWindow {
                id: NativeId(surface.id.into()),
                pid: Some(self.pid),
                app_name: self.process.name.clone(),
                title: pane.map_or(&*surface.title, |pane| pane.node.text("AXTitle")).to_owned(),
                frame: bounds,
                client: bounds,
                content: bounds,
                owner: owner.and_then(id_of).map(|id| NativeId(id.into())),
                modal: is("AXModal") || owner.is_some(),
                minimized: !surface.is_shown,
                on_other_workspace: false,
                maximized: is("AXFullScreen") || screens.iter().any(fills),
                shell: None,
                chooser: pane.filter(|pane| is_file_panel(&pane.node)).map(|_| Chooser::Cocoa),
                launch_token: String::new(),
                // What an app that describes its windows does not list is a popover, or the like.
                popup: layers::is_menu(surface)
                    || layers::is_tooltip(surface)
                    || (pane.is_none() && !panes.all.is_empty()),
                tooltip: layers::is_tooltip(surface),
                focused: panes.is_in_front.map_or(front == Some(surface.id), |is_in_front| {
                    is_in_front && pane.is_some_and(|pane| pane.is_key)
                }),
            })
        };
        self.surfaces(census).filter_map(describe).collect()
    }
}

fn pair(panes: &mut [Pane], earlier: &[Pane], mut free: Vec<&Surface>, pid: u32) {
    // A panel may have a surface of its app and one of the service. A tab's siblings have its frame, and do not show.
    free.sort_by_key(|surface| (!surface.is_shown, surface.pid != pid));
    let fits = |pane: &Pane, surface: &Surface| pane.node.frame() == Some(surface.bounds);
    let is_as_shown =
        |pane: &Pane, surface: &Surface| surface.is_shown != pane.node.is("AXMinimized");
    let is_titled = |pane: &Pane, surface: &Surface| {
        !surface.title.is_empty() && pane.node.text("AXTitle") == surface.title
    };
    let was = |pane: &Pane, surface: &Surface| {
        earlier.iter().any(|old| old.node.ax == pane.node.ax && old.surface == Some(surface.id))
    };
    type Clue<'a> = &'a dyn Fn(&Pane, &Surface) -> bool;
    // The two lists are both from the front to the back, which decides among equals.
    let rounds: [&[Clue]; 5] = [
        &[&was, &fits, &is_as_shown],
        &[&fits, &is_titled, &is_as_shown],
        &[&fits, &is_as_shown],
        &[&was],
        &[&fits],
    ];
    for clues in rounds {
        for pane in panes.iter_mut().filter(|pane| pane.surface.is_none()) {
            let found =
                free.iter().position(|surface| clues.iter().all(|clue| clue(pane, surface)));
            pane.surface = found.map(|at| free.remove(at).id);
        }
    }
}
