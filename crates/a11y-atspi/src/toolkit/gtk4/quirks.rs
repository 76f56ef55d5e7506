//! The hooks that GTK 4 overrides.

use a11y_core::backend::{Action, Delivery, Details, FetchOptions};
use a11y_core::{Branch, Element, Handle, InWindow, Point, Result};
use atspi::State;

use crate::model::version::Version;
use crate::protocol::constants::WINDOW;
use crate::protocol::key::Key;
use crate::read::describe::fetch_bulk;
use crate::read::hit_test;
use crate::read::visibility;
use crate::read::walk;
use crate::read::windows;
use crate::session::context::{Quirks, Session, Walk};
use crate::toolkit::gtk::order;
use crate::toolkit::gtk::wheel::details_with_notch;
use crate::toolkit::gtk4::actions::perform_action;
use crate::toolkit::gtk4::before_4_12;
use crate::toolkit::gtk4::before_4_15;
use crate::toolkit::gtk4::controls;
use crate::toolkit::gtk4::geometry;
use crate::toolkit::gtk4::list;
use crate::toolkit::gtk4::paging;
use crate::toolkit::gtk4::password;
use crate::toolkit::gtk4::structure;
use crate::toolkit::standard::Standard;
use crate::toolkit::web::engine::Engine;
use crate::toolkit::web::refine::refine_pages;

/// From this version on, GTK lists only the widgets that are mapped, and no longer names a widget
/// after its class.
const MAPPED_ONLY: Version = Version(4, 12);

pub(crate) struct Gtk4;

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
        branches.iter_mut().try_for_each(|branch| paging::complete(session, branch, options))?;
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
        password::mark(walk)?;
        let containers = order::containers(walk);
        order::sort(walk, &containers);
        refine_pages(walk, Engine::Other)
    }

    fn details(&self, session: &mut Session, element: &Element) -> Result<Details> {
        details_with_notch(session, element)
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
            return hit_test::at_point(session, window, point);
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
        perform_action(session, element, action)
    }
}

fn measure_widgets(walk: &mut Walk) -> Result<()> {
    if walk.session.version < Version(4, 15) {
        before_4_15::remove_markup(walk)?;
        before_4_15::modernise(walk);
    }
    geometry::measure(walk)
}
