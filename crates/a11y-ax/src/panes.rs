//! Finds an app's windows, sheets and open menus.

use std::time::Instant;

use a11y_core::{Deadline, Rect};
use foldhash::HashMap;

use crate::element::{AxElement, AxResult};
use crate::host::{InPoints, Surface};
use crate::layers;
use crate::node::Node;
use crate::pairing::pair_with_surfaces;
use crate::translate::ATTRIBUTES;

pub(crate) const MAX_WINDOWS: usize = 500;
const MAX_SHEETS: usize = 8;
const MAX_INDICATOR_SIZE: i32 = 100;

/// A window, a sheet or an open menu.
#[derive(Clone)]
pub(crate) struct Pane {
    pub(crate) node: Node,
    /// For a sheet, the window that it is attached to.
    pub(crate) owner: Option<AxElement>,
    /// The window server's id for it, if the system tells.
    pub(crate) window_id: Option<u32>,
    /// The id of the matching window in the window server.
    pub(crate) surface: Option<u32>,
    /// Whether this is the app's key window, which receives its keyboard input.
    pub(crate) is_key: bool,
    /// Whether its app does not list it, although it is open.
    pub(crate) is_on_other_space: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Panes {
    pub(crate) all: Vec<Pane>,
    /// `None` if the app has no accessibility support.
    pub(crate) is_frontmost: Option<bool>,
}

#[derive(Default)]
pub(crate) struct PaneCache {
    pub(crate) last: Panes,
    pub(crate) unresponsive_since: Option<Instant>,
    /// Each window's frame before we maximized it.
    pub(crate) restored: HashMap<u32, Rect<InPoints>>,
}

pub(crate) fn read_pane(
    ax: &AxElement,
    owner: Option<AxElement>,
    deadline: &Deadline,
) -> AxResult<Option<Pane>> {
    let more = ["AXChildren", "AXFullScreen", "AXMain"];
    match ax.read(&[ATTRIBUTES, &more].concat(), deadline) {
        Ok(node) => Ok(Some(Pane {
            node,
            owner,
            window_id: None,
            surface: None,
            is_key: false,
            is_on_other_space: false,
        })),
        Err(error) => error.unless_gone(None),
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
            Err(error) => error.unless_gone(())?,
            Ok(node) => found.extend(
                Some(node)
                    .filter(|node| node.role() == role && !node.is_closed_menu())
                    .map(|node| node.ax),
            ),
        }
    }
    Ok(found)
}

/// An app's windows as the window server has them, and what an earlier listing found.
pub(crate) struct PaneQuery<'a> {
    pub(crate) pid: u32,
    /// The app's surfaces and those of services, from front to back.
    pub(crate) surfaces: &'a [&'a Surface],
    pub(crate) earlier: &'a [Pane],
    pub(crate) deadline: &'a Deadline,
}

impl PaneQuery<'_> {
    pub(crate) fn run(&self, application: &AxElement) -> AxResult<Panes> {
        let names = ["AXWindows", "AXChildren", "AXFrontmost", "AXFocusedWindow", "AXMainWindow"];
        let app = application.read(&names, self.deadline)?;
        let mut windows = app.elements("AXWindows");
        windows.truncate(MAX_WINDOWS);
        let mut all = Vec::new();
        for window in &windows {
            all.extend(self.read_window(window)?);
        }
        self.add_sheets(&mut all)?;
        if self.shown().any(layers::is_menu) {
            let rest =
                app.elements("AXChildren").into_iter().filter(|child| !windows.contains(child));
            for menu in with_role("AXMenu", rest.take(MAX_WINDOWS).collect(), self.deadline)? {
                all.extend(read_pane(&menu, None, self.deadline)?);
            }
        }
        self.add_from_other_spaces(&mut all, &app)?;
        let mut key = app.element("AXFocusedWindow");
        for pane in &all {
            if pane.owner.is_some() && pane.owner == key {
                key = Some(pane.node.ax.clone());
            }
        }
        all.iter_mut().for_each(|pane| pane.is_key = Some(&pane.node.ax) == key.as_ref());
        pair_with_surfaces(&mut all, self.earlier, self.surfaces.to_vec(), self.pid);
        all.retain(|pane| !pane.is_on_other_space || pane.surface.is_some());
        Ok(Panes { all, is_frontmost: app.flag("AXFrontmost") })
    }

    fn shown(&self) -> impl Iterator<Item = &Surface> {
        let all = self.surfaces.iter().copied();
        all.filter(|surface| surface.is_shown && layers::may_be_window(surface))
    }

    fn read_window(&self, ax: &AxElement) -> AxResult<Option<Pane>> {
        // The Finder also lists its desktop, which is a scroll area.
        let is_window =
            |pane: &Pane| pane.node.role() == "AXWindow" && !is_system_indicator(&pane.node);
        let Some(mut pane) = read_pane(ax, None, self.deadline)?.filter(is_window) else {
            return Ok(None);
        };
        let known =
            self.earlier.iter().find(|old| old.node.ax == *ax).and_then(|old| old.window_id);
        pane.window_id = match known {
            Some(id) => Some(id),
            None => ax.window_id(self.deadline).or_else(|error| error.unless_gone(None))?,
        };
        Ok(Some(pane))
    }

    /// Finding a sheet takes a round trip for each child of a window, so it is done only while a
    /// surface is unaccounted for.
    fn add_sheets(&self, all: &mut Vec<Pane>) -> AxResult<()> {
        let is_unknown = |surface: &Surface, all: &[Pane]| {
            !layers::is_menu(surface)
                && !all.iter().any(|pane| pane.node.frame() == Some(surface.bounds))
        };
        let (limit, mut next) = (all.len() + MAX_SHEETS, 0);
        while next < all.len()
            && all.len() < limit
            && self.shown().any(|surface| is_unknown(surface, all))
        {
            let owner = all[next].node.clone();
            let sheets = with_role("AXSheet", owner.elements("AXChildren"), self.deadline)?;
            for sheet in sheets.iter().take(MAX_SHEETS) {
                all.extend(read_pane(sheet, Some(owner.ax.clone()), self.deadline)?);
            }
            next += 1;
        }
        Ok(())
    }

    /// An app lists only the windows on the current Space. The others go on answering, so those that
    /// were seen earlier are added, and so is the one that the app calls its main window.
    fn add_from_other_spaces(&self, all: &mut Vec<Pane>, app: &Node) -> AxResult<()> {
        let earlier = self.earlier.iter().map(|old| old.node.ax.clone());
        let listed = all.len();
        for ax in app.element("AXMainWindow").into_iter().chain(earlier) {
            if all.iter().any(|pane| pane.node.ax == ax) {
                continue;
            }
            let Some(pane) = self.read_window(&ax)? else { continue };
            // A window's hidden tabs answer too, and have its frame.
            let is_tab = all[..listed].iter().any(|shown| shown.node.frame() == pane.node.frame());
            if pane.node.subrole() == "AXStandardWindow" && !is_tab {
                all.push(Pane { is_on_other_space: true, ..pane });
            }
        }
        Ok(())
    }
}
