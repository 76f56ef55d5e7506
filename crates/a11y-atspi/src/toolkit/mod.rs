//! Where toolkits differ. Each quirk is in the file of its toolkit, with its reason.

pub(crate) mod chromium;
pub(crate) mod gecko;
pub(crate) mod gtk3;
pub(crate) mod gtk4;
pub(crate) mod office;
pub(crate) mod qt;
pub(crate) mod web;

use a11y_core::{Element, Result, Role, States, Traits};
use atspi::State;

use crate::call::{Arguments, COMPONENT, Call, Key};
use crate::walk::Walk;
use crate::{canvas, grid, hypertext};

/// AT-SPI's kinds of coordinates.
pub(crate) const SCREEN: u32 = 0;
pub(crate) const WINDOW: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Toolkit {
    Gtk3,
    Gtk4,
    Qt,
    Chromium,
    Gecko,
    Office,
    Other,
}

impl Toolkit {
    pub(crate) fn new(app: &str, name: &str, version: &str) -> Self {
        match &*name.to_lowercase() {
            "gtk" if !version.starts_with(['2', '3']) => Self::Gtk4,
            "gtk" | "vcl" if app == "soffice" => Self::Office,
            "gecko" => Self::Gecko,
            "gtk" | "gail" | "vcl" => Self::Gtk3,
            "qt" => Self::Qt,
            "chromium" => Self::Chromium,
            _ => Self::Other,
        }
    }

    pub(crate) fn is_gtk3(self) -> bool {
        matches!(self, Self::Gtk3 | Self::Office)
    }

    /// GTK 4 has no screen coordinates. The others' window coordinates are wrong in pop-ups.
    fn coordinates(self) -> u32 {
        if self == Self::Gtk4 { WINDOW } else { SCREEN }
    }

    pub(crate) fn extents(self, key: &Key) -> Call {
        Call::on(key, COMPONENT, "GetExtents").with(Arguments::Unsigned(self.coordinates()))
    }

    /// A point of the window that `element` is in.
    pub(crate) fn point(self, element: &Element, x: i32, y: i32) -> Arguments {
        let (left, top) = element.origin.map_or((0, 0), |origin| (origin.x, origin.y));
        Arguments::Point(x + left, y + top, self.coordinates())
    }

    /// Whether its offsets are UTF-16 units, so that an emoji counts twice.
    pub(crate) fn counts_units(self) -> bool {
        matches!(self, Self::Qt | Self::Office | Self::Gecko)
    }

    /// GTK 4.8 reads -1 as 0.
    pub(crate) fn end_of_text(self) -> i32 {
        if self == Self::Gtk4 { i32::MAX } else { -1 }
    }

    /// Marks the nodes of one level as hidden or off screen.
    pub(crate) fn judge(self, walk: &mut Walk, level: &[usize]) -> Result<()> {
        for &at in level {
            let node = &walk.nodes[at];
            // The rows of a table are never hidden, only out of view.
            let in_grid = node.element.position.is_some()
                || walk.parent(at).is_some_and(|parent| parent.element.position.is_some());
            let state = match (node.has(State::Visible), node.has(State::Showing)) {
                (true, true) => continue,
                _ if node.parent.is_none() || (self.is_gtk3() && gtk3::holds_a_page(node)) => {
                    continue;
                }
                (true, false) if self == Self::Gtk4 => continue,
                (false, _) if !in_grid => States::HIDDEN,
                _ => States::OFFSCREEN,
            };
            walk.nodes[at].element.states |= state;
        }
        match self {
            Self::Gtk3 => gtk3::judge(walk, level),
            Self::Gtk4 => gtk4::judge(walk, level),
            Self::Qt => qt::judge(walk, level),
            Self::Gecko => gecko::judge(walk, level),
            Self::Office => office::judge(walk, level),
            _ => Ok(()),
        }
    }

    /// Whether what is inside a hidden node is needed all the same.
    pub(crate) fn reads_hidden(self, walk: &Walk, at: usize) -> bool {
        let in_combo = walk.parent(at).is_some_and(|parent| parent.element.role == Role::Combobox);
        in_combo && (self == Self::Chromium || walk.nodes[at].element.has(Traits::WEB))
    }

    /// Corrects a whole tree once it is read.
    pub(crate) fn refine(self, walk: &mut Walk) -> Result<()> {
        canvas::mark(walk)?;
        match self {
            Self::Gtk3 => gtk3::refine(walk)?,
            Self::Gtk4 => gtk4::refine(walk),
            Self::Qt => qt::refine(walk)?,
            Self::Chromium | Self::Other => chromium::refine(walk),
            Self::Gecko => gecko::refine(walk),
            Self::Office => office::refine(walk)?,
        }
        if self == Self::Gecko || walk.nodes.iter().any(|node| node.element.has(Traits::WEB)) {
            web::refine(walk)?;
            let lacks_runs = |&at: &usize| match self {
                Self::Chromium => false,
                _ => {
                    walk.nodes[at].element.has(Traits::WEB)
                        || walk.nodes[at].element.role == Role::Text
                }
            };
            let nodes: Vec<_> = (0..walk.nodes.len()).filter(lacks_runs).collect();
            hypertext::add_runs(walk, nodes.into_iter())?;
            web::finish(walk);
        }
        grid::finish_rows(walk);
        Ok(())
    }
}
