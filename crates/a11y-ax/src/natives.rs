//! An app's windows as the engine sees them.

use a11y_core::backend::{NativeId, NativeWindow, PathEntry};
use a11y_core::keys::{Chord, Key, Modifier};

use crate::host::{ScaleFactor, Screen, Surface};
use crate::layers;
use crate::panes::{Pane, Panes};
use crate::translate::is_file_panel;

/// In points. The menu bar or the Dock may keep a maximized window slightly smaller than the work
/// area.
const MAXIMIZED_TOLERANCE: i32 = 6;

pub(crate) struct AppWindows<'a> {
    pub(crate) pid: u32,
    pub(crate) name: &'a str,
    pub(crate) panes: &'a Panes,
    /// The app's surfaces and those of services, from front to back.
    pub(crate) surfaces: &'a [&'a Surface],
    /// The frontmost surface of any app.
    pub(crate) front: Option<u32>,
    pub(crate) screens: &'a [Screen],
    pub(crate) scale: ScaleFactor,
}

impl AppWindows<'_> {
    pub(crate) fn natives(&self) -> Vec<NativeWindow> {
        self.surfaces.iter().filter_map(|surface| self.describe(surface)).collect()
    }

    fn pane_on(&self, surface: &Surface) -> Option<&Pane> {
        self.panes.all.iter().find(|pane| pane.surface == Some(surface.id))
    }

    fn describe(&self, surface: &Surface) -> Option<NativeWindow> {
        let pane = self.pane_on(surface);
        if pane.is_none()
            && !(surface.pid == self.pid && surface.is_shown && layers::may_be_window(surface))
        {
            return None;
        }
        let is = |name| pane.is_some_and(|pane| pane.node.is(name));
        let is_away =
            pane.is_some_and(|pane| pane.is_on_other_space || is_off_stage(pane, surface));
        let frame =
            pane.filter(|_| is_away).and_then(|pane| pane.node.frame()).unwrap_or(surface.bounds);
        let bounds = self.scale.rect_to_pixels(frame);
        let fills = |screen: &Screen| frame.inflate(MAXIMIZED_TOLERANCE).encloses(screen.work_area);
        let is_window = pane.is_some_and(|pane| is_window_in_any_layer(pane, surface));
        let tooltip = layers::is_tooltip(surface) && !is_window;
        // If an app lists its windows but not this one, this one is a popover or something similar.
        let popup = (layers::is_menu(surface) && !is_window)
            || tooltip
            || (pane.is_none() && !self.panes.all.is_empty());
        let owner = pane.filter(|_| !popup).and_then(|pane| self.owner_of(pane, surface));
        Some(NativeWindow {
            id: NativeId(surface.id.into()),
            pid: Some(self.pid),
            app_name: self.name.to_owned(),
            title: pane.map_or(&*surface.title, |pane| pane.node.text("AXTitle")).to_owned(),
            frame: bounds,
            client: bounds,
            content: bounds,
            owner: owner.map(|id| NativeId(id.into())),
            modal: is("AXModal") || pane.is_some_and(|pane| pane.owner.is_some()),
            minimized: !surface.is_shown && !is_away,
            on_other_workspace: is_away,
            maximized: is("AXFullScreen") || self.screens.iter().any(fills),
            file_dialog: pane
                .filter(|pane| is_file_panel(&pane.node))
                .map(|_| go_to_folder_sheet()),
            popup,
            tooltip,
            focused: self
                .panes
                .is_frontmost
                .map_or(self.front == Some(surface.id), |is_frontmost| {
                    is_frontmost && pane.is_some_and(|pane| pane.is_key)
                }),
            ..NativeWindow::default()
        })
    }

    /// The surface of the window that a sheet, a bubble or a panel belongs to.
    fn owner_of(&self, pane: &Pane, surface: &Surface) -> Option<u32> {
        if let Some(owner) = &pane.owner {
            return self.panes.all.iter().find(|pane| pane.node.ax == *owner)?.surface;
        }
        if !(surface.is_shown && is_auxiliary(pane)) {
            return None;
        }
        // No attribute names the owner. It is the larger window that lies right behind, or else the
        // main one.
        let own = surface.bounds;
        let is_larger =
            |other: &Surface| other.bounds.width > own.width || other.bounds.height > own.height;
        let mut candidates = self.surfaces.iter().filter(|other| {
            other.is_shown
                && is_larger(other)
                && self
                    .pane_on(other)
                    .is_some_and(|pane| pane.node.role() == "AXWindow" && !is_auxiliary(pane))
        });
        let behind = candidates.clone().find(|other| other.bounds.contains(own.centre()));
        let is_main =
            |other: &Surface| self.pane_on(other).is_some_and(|pane| pane.node.is("AXMain"));
        behind.or_else(|| candidates.find(|other| is_main(other))).map(|owner| owner.id)
    }
}

/// Whether this is something like a browser's find bar or an inspector. A video in full screen has
/// the subrole of a find bar, but is the main window.
fn is_auxiliary(pane: &Pane) -> bool {
    let node = &pane.node;
    node.role() == "AXWindow"
        && !matches!(node.subrole(), "AXStandardWindow" | "")
        && !(node.is("AXMain") || node.is("AXModal") || is_file_panel(node))
}

/// Whether this is a window even if it is in the layer of menus or tooltips, where apps put those
/// that must stay on top.
fn is_window_in_any_layer(pane: &Pane, surface: &Surface) -> bool {
    let node = &pane.node;
    node.role() == "AXWindow"
        && (node.is("AXMain")
            || node.is("AXModal")
            || (pane.is_key && node.subrole() != "AXUnknown")
            || (node.subrole() == "AXStandardWindow" && layers::is_menu(surface)))
}

/// Whether Stage Manager shows only a thumbnail of the window, at the side of the screen.
fn is_off_stage(pane: &Pane, surface: &Surface) -> bool {
    let shown = surface.bounds;
    let is_shrunk = pane
        .node
        .frame()
        .is_some_and(|own| 2 * shown.width < own.width && 2 * shown.height < own.height);
    is_shrunk && !pane.node.is("AXMinimized")
}

/// A file panel takes a path in its Go to Folder sheet.
fn go_to_folder_sheet() -> PathEntry {
    PathEntry::Sheet {
        shortcut: Chord { modifiers: vec![Modifier::Cmd, Modifier::Shift], key: Key::Char('g') },
        lookup_time: std::time::Duration::from_millis(400),
    }
}
