//! The hooks that Java overrides.

use std::ops::Range;

use a11y_core::backend::{Action, Delivery, FetchOptions};
use a11y_core::{Branch, Element, Handle, InWindow, Point, Result, Role};

use crate::model::bulk::Bulk;
use crate::model::caches::Caches;
use crate::model::node::Node;
use crate::protocol::call::Call;
use crate::protocol::key::Key;
use crate::protocol::reply::{Reply, parse_bounds};
use crate::session::context::{Quirks, Session, Walk};
use crate::toolkit::item_editor;
use crate::toolkit::java::actions::perform_action;
use crate::toolkit::java::transient::{self, Place};
use crate::toolkit::java::{header, items, popups, refine, scrolling, text};
use crate::toolkit::standard::Standard;

pub(crate) struct Java;

impl Quirks for Java {
    fn base(&self) -> &'static dyn Quirks {
        &Standard
    }

    fn query(&self, session: &mut Session, calls: &[Call]) -> Result<Vec<Reply>> {
        let mut replies = transient::query(session, calls)?;
        for (call, reply) in calls.iter().zip(&mut replies) {
            popups::correct_extents(session, call, reply)?;
            text::repair(session, call, reply)?;
        }
        Ok(replies)
    }

    fn uses_utf16_offsets(&self) -> bool {
        true
    }

    /// The wrapper adds a window's position to its owner's, and gives none if there is no owner. The
    /// root pane is placed correctly, and fills the window.
    fn measure_windows(&self, walk: &mut Walk) -> Result<()> {
        let quirks = walk.session.quirks;
        let extents = |window: &Node| quirks.extents(&Place::Child(0).key_in(window.key()));
        let replies = walk.session.query_each(&walk.nodes, extents)?;
        for (Node { element, .. }, reply) in walk.nodes.iter_mut().zip(replies) {
            element.origin = parse_bounds(element, &reply).map(|pane| Point::new(pane.x, pane.y));
            element.bounds = parse_bounds(element, &reply);
        }
        Ok(())
    }

    /// Skips the bulk read, which would include every entry of every menu.
    fn fetch(
        &self,
        session: &mut Session,
        roots: &[&Element],
        options: &FetchOptions,
    ) -> Result<Vec<Branch>> {
        transient::forget_items(session);
        let mut walk = Walk::read(session, roots, options, Bulk::default())?;
        popups::read_remaining(&mut walk)?;
        item_editor::add(&mut walk)?;
        walk.finish()
    }

    fn correct_node(&self, caches: &mut Caches, node: &mut Node) {
        refine::correct_node(caches, node);
    }

    fn mark_visibility(&self, walk: &mut Walk, level: &[usize]) -> Result<()> {
        for &index in level {
            refine::correct_component(walk, index);
            items::correct_role(walk, index);
            popups::note_entry(walk, index);
        }
        Ok(())
    }

    fn add_children(&self, walk: &mut Walk, index: usize) -> Result<Option<Vec<usize>>> {
        let node = &walk.nodes[index];
        let is_closed_menu = node.element.role == Role::MenuItem
            && !node.has(atspi::State::Selected)
            && !walk.options.hidden;
        if is_closed_menu || header::is_header(walk, index) || node.element.role == Role::Scrollbar
        {
            return Ok(Some(Vec::new()));
        }
        match items::add_children(walk, index)? {
            None => popups::add_children(walk, index),
            children => Ok(children),
        }
    }

    fn column_headers(
        &self,
        session: &mut Session,
        table: &Element,
        columns: Range<i32>,
    ) -> Result<Vec<Option<Key>>> {
        header::titles(session, table, columns)
    }

    fn refine(&self, walk: &mut Walk) -> Result<()> {
        refine::refine(walk)?;
        scrolling::refine(walk)
    }

    /// A hit test ends on a new object for a cell or an item, and on the glass pane elsewhere.
    fn at_point(&self, _: &mut Session, _: &Element, _: Point<InWindow>) -> Result<Vec<Handle>> {
        Ok(Vec::new())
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
