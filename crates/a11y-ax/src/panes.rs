//! An app's windows, sheets and open menus, each matched to its window in the window server.
//!
//! No public call provides that link, so they are matched by frame, by title and by earlier
//! matches.

use std::time::{Duration, Instant};

use a11y_core::backend::{NativeId, NativeWindow, PathEntry};
use a11y_core::keys::{Chord, Key, Modifier};
use a11y_core::{Deadline, Rect};
use foldhash::HashMap;

use crate::apps::{DesktopSnapshot, RunningApp};
use crate::ffi::{AxElement, AxError, AxResult};
use crate::host::{InPoints, ScaleFactor, Screen, Surface};
use crate::layers;
use crate::node::Node;
use crate::translate::{ATTRIBUTES, is_file_panel};

/// How long window listings skip an app after it fails to respond.
const UNRESPONSIVE_BACKOFF: Duration = Duration::from_secs(3);
const MAX_SHEETS: usize = 8;
/// In points. The menu bar or the Dock may keep a maximized window slightly smaller than the work
/// area.
const MAXIMIZED_TOLERANCE: i32 = 6;
const MAX_INDICATOR_SIZE: i32 = 100;

/// A window, a sheet or an open menu.
#[derive(Clone)]
pub(crate) struct Pane {
    pub(crate) node: Node,
    /// For a sheet, the window that it is attached to.
    pub(crate) owner: Option<AxElement>,
    /// The id of the matching window in the window server.
    pub(crate) surface: Option<u32>,
    /// Whether this is the app's key window, which receives its keyboard input.
    pub(crate) is_key: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Panes {
    pub(crate) all: Vec<Pane>,
    /// `None` if the app has no accessibility support.
    pub(crate) is_frontmost: Option<bool>,
}

#[derive(Default)]
pub(crate) struct PaneCache {
    last: Panes,
    unresponsive_since: Option<Instant>,
    /// Each window's frame before we maximized it.
    pub(crate) restored: HashMap<u32, Rect<InPoints>>,
}

fn read_pane(
    ax: &AxElement,
    owner: Option<AxElement>,
    deadline: &Deadline,
) -> AxResult<Option<Pane>> {
    match ax.read(&[ATTRIBUTES, &["AXChildren", "AXFullScreen"]].concat(), deadline) {
        Err(AxError::InvalidElement) => Ok(None),
        node => Ok(Some(Pane { node: node?, owner, surface: None, is_key: false })),
    }
}

/// Whether this is the indicator for Caps Lock or screen sharing, which the system lists among an
/// app's windows.
fn is_system_indicator(window: &Node) -> bool {
    let is_small = |frame: Rect<InPoints>| frame.width.max(frame.height) < MAX_INDICATOR_SIZE;
    window.subrole() == "AXDialog"
        && !(window.is("AXModal") || window.is("AXMinimized"))
        && window.frame().is_some_and(is_small)
}

fn with_role(
    role: &str,
    candidates: Vec<AxElement>,
    deadline: &Deadline,
) -> AxResult<Vec<AxElement>> {
    let mut found = Vec::new();
    for ax in candidates {
        match ax.read(&["AXPosition", "AXSize"], deadline) {
            Err(AxError::InvalidElement) => {}
            node => found.extend(
                Some(node?)
                    .filter(|node| node.role() == role && !node.is_closed_menu())
                    .map(|node| node.ax),
            ),
        }
    }
    Ok(found)
}

impl RunningApp {
    fn surfaces<'a>(
        &self,
        desktop: &'a DesktopSnapshot,
    ) -> impl Iterator<Item = &'a Surface> + Clone {
        desktop
            .surfaces
            .iter()
            .filter(|surface| surface.pid == self.pid || desktop.services.contains(&surface.pid))
    }

    pub(crate) fn has_paired(&self, window: NativeId) -> bool {
        self.panes.lock().last.all.iter().any(|pane| pane.surface.map(u64::from) == Some(window.0))
    }

    pub(crate) fn refresh_panes(
        &self,
        desktop: &DesktopSnapshot,
        deadline: &Deadline,
    ) -> AxResult<Panes> {
        let read = self.query_panes(desktop, deadline);
        let mut cache = self.panes.lock();
        cache.unresponsive_since = matches!(read, Err(AxError::NoResponse)).then(Instant::now);
        let mut panes = read?;
        pair_with_surfaces(
            &mut panes.all,
            &cache.last.all,
            self.surfaces(desktop).collect(),
            self.pid,
        );
        cache.restored.retain(|id, _| desktop.surfaces.iter().any(|surface| surface.id == *id));
        cache.last = panes.clone();
        Ok(panes)
    }

    /// The app's current panes, or the last known ones if it does not respond.
    pub(crate) fn panes_or_cached(&self, desktop: &DesktopSnapshot, deadline: &Deadline) -> Panes {
        let is_backing_off = self
            .panes
            .lock()
            .unresponsive_since
            .is_some_and(|since| since.elapsed() < UNRESPONSIVE_BACKOFF);
        let fresh = (!is_backing_off).then(|| self.refresh_panes(desktop, deadline).ok()).flatten();
        fresh.unwrap_or_else(|| Panes { is_frontmost: None, ..self.panes.lock().last.clone() })
    }

    fn query_panes(&self, desktop: &DesktopSnapshot, deadline: &Deadline) -> AxResult<Panes> {
        let app = AxElement::application(self.pid)?
            .read(&["AXWindows", "AXChildren", "AXFrontmost", "AXFocusedWindow"], deadline)?;
        let windows = app.elements("AXWindows");
        let mut all = Vec::new();
        for window in &windows {
            // The Finder also lists its desktop, which is a scroll area.
            let is_window =
                |pane: &Pane| pane.node.role() == "AXWindow" && !is_system_indicator(&pane.node);
            all.extend(read_pane(window, None, deadline)?.filter(is_window));
        }
        // Finding a sheet takes a round trip for each child of a window, so it is done only while a
        // surface is unaccounted for.
        let shown = self
            .surfaces(desktop)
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
            if pane.owner.is_some() && pane.owner == key {
                key = Some(pane.node.ax.clone());
            }
        }
        if !menus.is_empty() {
            let rest =
                app.elements("AXChildren").into_iter().filter(|child| !windows.contains(child));
            for menu in with_role("AXMenu", rest.collect(), deadline)? {
                all.extend(read_pane(&menu, None, deadline)?);
            }
        }
        all.iter_mut().for_each(|pane| pane.is_key = Some(&pane.node.ax) == key.as_ref());
        Ok(Panes { all, is_frontmost: app.flag("AXFrontmost") })
    }

    /// The app's windows as the engine sees them, in no particular order.
    pub(crate) fn native_windows(
        &self,
        panes: &Panes,
        desktop: &DesktopSnapshot,
        screens: &[Screen],
        scale: ScaleFactor,
    ) -> Vec<NativeWindow> {
        let front = desktop
            .surfaces
            .iter()
            .find(|surface| surface.is_shown && surface.layer == 0)
            .map(|surface| surface.id);
        let id_of = |ax: &AxElement| panes.all.iter().find(|pane| pane.node.ax == *ax)?.surface;
        let describe = |surface: &Surface| {
            let pane = panes.all.iter().find(|pane| pane.surface == Some(surface.id));
            if pane.is_none()
                && !(surface.pid == self.pid && surface.is_shown && layers::may_be_window(surface))
            {
                return None;
            }
            let is = |name| pane.is_some_and(|pane| pane.node.is(name));
            let bounds = scale.rect_to_pixels(surface.bounds);
            let owner = pane.and_then(|pane| pane.owner.as_ref());
            let fills = |screen: &Screen| {
                surface.bounds.inflate(MAXIMIZED_TOLERANCE).encloses(screen.work_area)
            };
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
                file_dialog: pane
                    .filter(|pane| is_file_panel(&pane.node))
                    .map(|_| go_to_folder_sheet()),
                launch_token: String::new(),
                // If an app lists its windows but not this one, this one is a popover or something
                // similar.
                popup: layers::is_menu(surface)
                    || layers::is_tooltip(surface)
                    || (pane.is_none() && !panes.all.is_empty()),
                tooltip: layers::is_tooltip(surface),
                focused: panes.is_frontmost.map_or(front == Some(surface.id), |is_frontmost| {
                    is_frontmost && pane.is_some_and(|pane| pane.is_key)
                }),
            })
        };
        self.surfaces(desktop).filter_map(describe).collect()
    }
}

fn pair_with_surfaces(panes: &mut [Pane], earlier: &[Pane], mut unpaired: Vec<&Surface>, pid: u32) {
    // Visible surfaces and the app's own are preferred. A file panel may have one surface from its
    // app and one from the service, and a window's hidden tabs have the same frame as the window.
    unpaired.sort_by_key(|surface| (!surface.is_shown, surface.pid != pid));
    let same_frame = |pane: &Pane, surface: &Surface| pane.node.frame() == Some(surface.bounds);
    let same_visibility =
        |pane: &Pane, surface: &Surface| surface.is_shown != pane.node.is("AXMinimized");
    let same_title = |pane: &Pane, surface: &Surface| {
        !surface.title.is_empty() && pane.node.text("AXTitle") == surface.title
    };
    let was_paired = |pane: &Pane, surface: &Surface| {
        earlier.iter().any(|old| old.node.ax == pane.node.ax && old.surface == Some(surface.id))
    };
    type Criterion<'a> = &'a dyn Fn(&Pane, &Surface) -> bool;
    // Both lists are ordered from front to back, which breaks ties.
    let rounds: [&[Criterion]; 5] = [
        &[&was_paired, &same_frame, &same_visibility],
        &[&same_frame, &same_title, &same_visibility],
        &[&same_frame, &same_visibility],
        &[&was_paired],
        &[&same_frame],
    ];
    for criteria in rounds {
        for pane in panes.iter_mut().filter(|pane| pane.surface.is_none()) {
            let found = unpaired
                .iter()
                .position(|surface| criteria.iter().all(|criterion| criterion(pane, surface)));
            pane.surface = found.map(|index| unpaired.remove(index).id);
        }
    }
}

/// A file panel takes a path in its Go to Folder sheet.
fn go_to_folder_sheet() -> PathEntry {
    PathEntry::Sheet {
        shortcut: Chord { modifiers: vec![Modifier::Cmd, Modifier::Shift], key: Key::Char('g') },
        lookup_time: std::time::Duration::from_millis(400),
    }
}
