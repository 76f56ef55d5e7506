//! The points at which a toolkit may depart from the AT-SPI specification.

use std::ops::Range;

use a11y_core::backend::{Action, Delivery, Details, FetchOptions};
use a11y_core::{Branch, Element, Fields, Handle, InWindow, Point, Result};

use crate::bulk::Described;
use crate::call::{Arguments, COMPONENT, Call, Key, SCREEN, address};
use crate::fields::Request;
use crate::link::Session;
use crate::node::{Interfaces, Node};
use crate::toolkit::{Caches, web};
use crate::walk::Walk;
use crate::{act, details, fields, grid, visibility, walk, windows};

/// Takes the objects that hold the next part of a text, and returns whether more is wanted.
pub(crate) type TextReader<'a> = dyn FnMut(&mut Session, Vec<Key>) -> Result<bool> + 'a;

/// Each default follows the specification. A toolkit overrides what it does otherwise, and calls the
/// default's function for the rest. Code outside `toolkit` never asks which toolkit it has.
pub(crate) trait Quirks: Sync {
    /// Runs once for each app, before anything is read.
    fn connect(&self, _: &mut Session) -> Result<()> {
        Ok(())
    }

    /// Whether a handler that shows a dialog blocks the connection that its command came on.
    fn blocks_in_handlers(&self) -> bool {
        false
    }

    /// The kind of coordinates to ask in. Window coordinates are often wrong in pop-ups.
    fn coordinates(&self) -> u32 {
        SCREEN
    }

    /// Whether text offsets are UTF-16 units, so that an emoji counts twice.
    fn counts_units(&self) -> bool {
        false
    }

    /// The offset that stands for the end of a text.
    fn end_of_text(&self) -> i32 {
        -1
    }

    /// The windows that the app does not list among its children.
    fn unlisted_windows(&self, _: &mut Session) -> Result<Vec<Key>> {
        Ok(Vec::new())
    }

    /// Finds the bounds and the origin of the windows, which are all the nodes of the walk.
    fn measure_windows(&self, walk: &mut Walk) -> Result<()> {
        windows::measure(walk)
    }

    /// Reads the trees under `roots`.
    fn fetch(
        &self,
        session: &mut Session,
        roots: &[&Element],
        extra: &FetchOptions,
    ) -> Result<Vec<Branch>> {
        walk::fetch(session, roots, extra)
    }

    /// Whether elements that came from an earlier read are still as they were.
    fn confirm(&self, _: &mut Session, _: &[&Element]) -> Result<bool> {
        Ok(false)
    }

    /// Whether listing an object's children makes the app describe them in `AddAccessible` signals.
    fn announces_children(&self) -> bool {
        false
    }

    /// An object's role, if there is no need to ask.
    fn known_role(&self, _: &Caches, _: &Key) -> Option<u32> {
        None
    }

    /// An object's interfaces, if there is no need to ask.
    fn known_interfaces(&self, _: &Caches, _: &Key) -> Option<Interfaces> {
        None
    }

    /// Sees the answers about an object that was described by asking.
    fn note_answers(&self, _: &mut Caches, _: &Key, _: &Described) {}

    /// Corrects a node as the app described it, before it is translated.
    fn correct(&self, _: &mut Caches, _: &mut Node) {}

    /// Marks the nodes of one level as hidden or off screen.
    fn judge(&self, walk: &mut Walk, level: &[usize]) -> Result<()> {
        visibility::by_states(walk, level.iter().copied());
        Ok(())
    }

    /// Whether what is inside a hidden node is needed all the same.
    fn reads_hidden(&self, walk: &Walk, at: usize) -> bool {
        web::is_list_of_select(walk, at)
    }

    /// Adds the children of a node that cannot be asked for them in the usual way. Returns those
    /// that are still to be described, or `None` to leave the node to the walk.
    fn open(&self, _: &mut Walk, _at: usize) -> Result<Option<Vec<usize>>> {
        Ok(None)
    }

    /// The children of an object in order, if the bulk read has them all.
    fn bulk_children(&self, walk: &Walk, key: &Key) -> Option<Vec<Key>> {
        walk.bulk.children(key)
    }

    fn column_headers(
        &self,
        session: &mut Session,
        table: &Element,
        columns: Range<i32>,
    ) -> Result<Vec<Option<Key>>> {
        grid::column_headers(session, table, columns)
    }

    /// Corrects a whole tree once it is read.
    fn refine(&self, walk: &mut Walk) -> Result<()> {
        web::refine(walk, web::Engine::Other)
    }

    /// Adds the calls that read one field of an element.
    fn request_field(&self, request: &mut Request, field: Fields) {
        request.standard(field);
    }

    fn details(&self, session: &mut Session, element: &Element) -> Result<Details> {
        details::read(session, element)
    }

    /// Hands `reader` the objects that hold a document's text, and returns whether that was all of it.
    fn read_document(
        &self,
        session: &mut Session,
        document: &Element,
        reader: &mut TextReader,
    ) -> Result<bool> {
        reader(session, vec![address(document).clone()]).map(|_| true)
    }

    /// The objects at a point, outermost first. Empty if the app cannot tell.
    fn at_point(
        &self,
        session: &mut Session,
        window: &Element,
        point: Point<InWindow>,
    ) -> Result<Vec<Handle>> {
        fields::at_point(session, window, point)
    }

    fn perform(
        &self,
        session: &mut Session,
        element: &Element,
        action: &Action,
    ) -> Result<Delivery> {
        act::standard(session, element, action)
    }
}

impl dyn Quirks {
    pub(crate) fn extents(&self, key: &Key) -> Call {
        Call::on(key, COMPONENT, "GetExtents").with(Arguments::Unsigned(self.coordinates()))
    }

    /// A point of the window that `element` is in.
    pub(crate) fn point(&self, element: &Element, x: i32, y: i32) -> Arguments {
        let (left, top) = element.origin.map_or((0, 0), |origin| (origin.x, origin.y));
        Arguments::Point(x + left, y + top, self.coordinates())
    }
}
