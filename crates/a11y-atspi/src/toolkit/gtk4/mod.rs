//! GTK 4 and libadwaita. GTK exposes every widget as it is, so much of it must be folded into controls.

mod act;
mod before_4_12;
mod before_4_15;
mod controls;
mod geometry;
mod list;
mod masked;
mod padding;
mod structure;

use a11y_core::backend::{Action, Delivery, Details, FetchOptions};
use a11y_core::{Branch, Element, Handle, InWindow, Point, Result, Traits};
use atspi::{Role as Native, State};

use crate::call::{Key, WINDOW};
use crate::fields;
use crate::link::Session;
use crate::node::{Interfaces, Node};
use crate::order;
use crate::questions::fetch_bulk;
use crate::quirks::Quirks;
use crate::toolkit::gtk3;
use crate::toolkit::web::{self, Engine};
use crate::toolkit::{Standard, Version};
use crate::visibility;
use crate::walk::{self, Walk};
use crate::windows;

/// From this version on, GTK lists only the widgets that are mapped, and no longer names a widget
/// after its class.
const MAPPED_ONLY: Version = Version(4, 12);

pub(super) struct Gtk4;

impl Quirks for Gtk4 {
    fn base(&self) -> &'static dyn Quirks {
        &Standard
    }

    /// GTK 4 has no screen coordinates.
    fn coordinate_type(&self) -> u32 {
        WINDOW
    }

    /// GTK 4.8 treats -1 as 0.
    fn end_of_text(&self) -> i32 {
        i32::MAX
    }

    fn measure_windows(&self, walk: &mut Walk) -> Result<()> {
        if walk.session.version < MAPPED_ONLY {
            walk.nodes
                .iter_mut()
                .for_each(|window| before_4_12::clear_class_title(&mut window.element));
        }
        windows::measure_in(walk, &[WINDOW])
    }

    fn fetch(
        &self,
        session: &mut Session,
        roots: &[&Element],
        options: &FetchOptions,
    ) -> Result<Vec<Branch>> {
        let mut branches = walk::fetch(session, roots, options)?;
        branches.iter_mut().try_for_each(|branch| list::complete(session, branch, options))?;
        Ok(branches)
    }

    /// An object is in the bulk read only after it has been requested once. GTK describes it in a
    /// signal at that moment, which saves four calls for each object in a first read.
    fn announces_children(&self) -> bool {
        true
    }

    fn mark_visibility(&self, walk: &mut Walk, level: &[usize]) -> Result<()> {
        // `Showing` is ignored, because some versions always set it and others never do.
        let is_invisible = |&index: &usize| !walk.nodes[index].has(State::Visible);
        let invisible: Vec<_> = level.iter().copied().filter(is_invisible).collect();
        visibility::mark_by_states(walk, invisible);
        if walk.session.version < MAPPED_ONLY {
            before_4_12::mark_unmapped(walk, level)
        } else {
            Ok(())
        }
    }

    fn bulk_children(&self, walk: &Walk, key: &Key) -> Option<Vec<Key>> {
        if walk.session.version < Version(4, 10) {
            before_4_12::bulk_children(&walk.bulk, key)
        } else {
            walk.bulk.children(key)
        }
    }

    fn refine(&self, walk: &mut Walk) -> Result<()> {
        if walk.session.version < MAPPED_ONLY {
            before_4_12::recognise(walk)?;
        } else {
            measure_widgets(walk)?;
            structure::recognise(walk)?;
            list::number_mapped_rows(walk)?;
        }
        controls::fold(walk)?;
        masked::mark(walk)?;
        let containers = order::containers(walk);
        order::sort(walk, &containers);
        web::refine(walk, Engine::Other)
    }

    fn details(&self, session: &mut Session, element: &Element) -> Result<Details> {
        gtk3::details_with_notch(session, element)
    }

    /// From 4.12 on, GTK's own hit test subtracts each widget's position twice, and may return an
    /// unmapped widget.
    fn at_point(
        &self,
        session: &mut Session,
        window: &Element,
        point: Point<InWindow>,
    ) -> Result<Vec<Handle>> {
        if session.version < MAPPED_ONLY {
            return fields::at_point(session, window, point);
        }
        let options = FetchOptions::default();
        let bulk = fetch_bulk(session)?;
        let mut walk = Walk::read(session, &[window], &options, bulk)?;
        measure_widgets(&mut walk)?;
        Ok(geometry::at_point(&walk, point))
    }

    fn perform(
        &self,
        session: &mut Session,
        element: &Element,
        action: &Action,
    ) -> Result<Delivery> {
        act::perform(session, element, action)
    }
}

fn measure_widgets(walk: &mut Walk) -> Result<()> {
    if walk.session.version < Version(4, 15) {
        before_4_15::remove_markup(walk)?;
        before_4_15::modernise(walk);
    }
    geometry::measure(walk)
}

/// Whether a node is a GTK widget, as opposed to part of a web page.
fn is_widget(node: &Node) -> bool {
    !node.is_foreign() && node.interfaces.contains(Interfaces::ACTION)
}

/// Whether a node is the object that GTK puts between a stack and each of its pages. That object is
/// not a widget.
fn is_stack_page(node: &Node) -> bool {
    !node.is_foreign() && node.native_role() == Native::Panel && !is_widget(node)
}

fn is_popover(node: &Node) -> bool {
    node.element.has(Traits::SURFACE)
}
