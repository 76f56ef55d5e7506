//! The [`Quirks`] trait, and the context types that its hooks receive.
//!
//! These types refer to each other, so they are defined together. Their methods are in the files
//! that use this one: a [`Session`]'s in `query`, `command` and `open`, and a [`Walk`]'s and a
//! [`FieldRequest`]'s in the `read` layer.

use std::ops::Range;
use std::time::Duration;

use a11y_core::backend::{Action, Delivery, Details, FetchOptions, Probe, TextRange};
use a11y_core::{Branch, Deadline, Element, Fields, Handle, InWindow, Point, Result};
use foldhash::HashSet;

use crate::model::bulk::{Bulk, ObjectInfo};
use crate::model::caches::Caches;
use crate::model::node::Node;
use crate::model::version::Version;
use crate::protocol::batch::Batch;
use crate::protocol::call::{Arguments, Call, MessageCache};
use crate::protocol::constants::COMPONENT;
use crate::protocol::flags::Interfaces;
use crate::protocol::key::Key;
use crate::protocol::reply::Reply;
use crate::session::peer::Peer;
use crate::session::tape::Tape;
use crate::transport::command_connection::CommandConnection;
use crate::transport::wire::Wire;

/// The connections and caches of one app, which last from one request to the next.
pub(crate) struct AppState {
    pub(crate) peer: Peer,
    /// The name that the app reports.
    pub(crate) name: String,
    pub(super) bus: Option<Wire>,
    /// The address of the app's peer-to-peer socket and the connection to it, if it has one.
    pub(super) direct: Option<(String, Wire)>,
    pub(super) command_connection: Option<CommandConnection>,
    /// `None` until the handshake has succeeded.
    pub(super) toolkit: Option<(&'static dyn Quirks, Version)>,
    /// Whether the last query timed out.
    pub(super) is_unresponsive: bool,
    pub(super) message_cache: MessageCache,
    pub(crate) caches: Caches,
}

impl AppState {
    pub(crate) fn new(peer: Peer) -> Self {
        Self {
            peer,
            name: String::new(),
            bus: None,
            direct: None,
            command_connection: None,
            toolkit: None,
            is_unresponsive: false,
            message_cache: MessageCache::default(),
            caches: Caches::default(),
        }
    }
}

/// One request's exclusive use of an [`AppState`].
pub(crate) struct Session<'a> {
    pub(crate) app: &'a mut AppState,
    pub(crate) quirks: &'static dyn Quirks,
    pub(super) select_quirks: QuirksSelector,
    /// The version of the app's toolkit.
    pub(crate) version: Version,
    pub(crate) deadline: &'a Deadline,
    /// The timeout of the next query.
    pub(super) timeout: Duration,
    /// Whether the app has accepted a command during this request.
    pub(crate) command_accepted: bool,
    /// What answers in the app's place, while a dump is recorded or replayed.
    pub(crate) tape: Option<&'a mut dyn Tape>,
}

/// Receives the objects that hold the next part of a text, and returns whether to continue.
pub(crate) type TextReader<'a> = dyn FnMut(&mut Session, Vec<Key>) -> Result<bool> + 'a;

/// Chooses the quirks for an app from its name, its toolkit's name and its toolkit's version.
pub(crate) type QuirksSelector = fn(&str, &str, Version) -> &'static dyn Quirks;

/// The points at which a toolkit may depart from the AT-SPI specification.
///
/// Code outside `toolkit` never asks which toolkit an app uses. It calls these hooks instead. A
/// toolkit overrides the hooks that it needs, and inherits the others from its
/// [`base`](Self::base).
pub(crate) trait Quirks: Sync {
    /// The quirks that supply every hook that is not overridden. Each chain of bases ends at
    /// `Standard`, which implements all hooks as the specification describes.
    fn base(&self) -> &'static dyn Quirks;

    /// Runs once for each app, before anything is read.
    fn on_connect(&self, session: &mut Session) -> Result<()> {
        self.base().on_connect(session)
    }

    /// Makes calls that only read, and returns their replies in order.
    fn query(&self, session: &mut Session, calls: &[Call]) -> Result<Vec<Reply>> {
        self.base().query(session, calls)
    }

    /// Whether a handler that shows a dialog blocks the connection that its command arrived on.
    fn blocks_in_handlers(&self) -> bool {
        self.base().blocks_in_handlers()
    }

    /// The coordinate type to use in calls.
    fn coordinate_type(&self) -> u32 {
        self.base().coordinate_type()
    }

    /// Whether text offsets count UTF-16 units, so that an emoji counts twice.
    fn uses_utf16_offsets(&self) -> bool {
        self.base().uses_utf16_offsets()
    }

    /// The offset that stands for the end of a text.
    fn end_of_text(&self) -> i32 {
        self.base().end_of_text()
    }

    /// The windows that the app does not list among its children.
    fn unlisted_windows(&self, session: &mut Session) -> Result<Vec<Key>> {
        self.base().unlisted_windows(session)
    }

    /// Reads the bounds and the origin of the windows, which are the only nodes of `walk`.
    fn measure_windows(&self, walk: &mut Walk) -> Result<()> {
        self.base().measure_windows(walk)
    }

    /// Reads the trees under `roots`.
    fn fetch(
        &self,
        session: &mut Session,
        roots: &[&Element],
        options: &FetchOptions,
    ) -> Result<Vec<Branch>> {
        self.base().fetch(session, roots, options)
    }

    /// Whether elements that came from an earlier read are unchanged.
    fn revalidate(&self, session: &mut Session, elements: &[&Element]) -> Result<bool> {
        self.base().revalidate(session, elements)
    }

    /// Whether listing an object's children makes the app describe them in `AddAccessible` signals.
    fn announces_children(&self) -> bool {
        self.base().announces_children()
    }

    /// An object's role, if it is known without a query.
    fn known_role(&self, caches: &mut Caches, key: &Key) -> Option<u32> {
        self.base().known_role(caches, key)
    }

    /// An object's interfaces, if they are known without a query.
    fn known_interfaces(&self, caches: &mut Caches, key: &Key) -> Option<Interfaces> {
        self.base().known_interfaces(caches, key)
    }

    /// Lets the toolkit cache what was learned about an object whose interfaces had to be queried.
    fn cache_object_info(&self, caches: &mut Caches, key: &Key, info: &ObjectInfo) {
        self.base().cache_object_info(caches, key, info);
    }

    /// Corrects a node after the app has described it and before it is translated.
    fn correct_node(&self, caches: &mut Caches, node: &mut Node) {
        self.base().correct_node(caches, node);
    }

    /// Marks the nodes of one level as hidden or off screen.
    fn mark_visibility(&self, walk: &mut Walk, level: &[usize]) -> Result<()> {
        self.base().mark_visibility(walk, level)
    }

    /// Whether the children of a node must be read even though it is hidden.
    fn reads_hidden_children(&self, walk: &Walk, index: usize) -> bool {
        self.base().reads_hidden_children(walk, index)
    }

    /// Adds the children of a node that cannot be listed in the usual way. Returns those that have
    /// yet to be described, or `None` to leave the node to the walk.
    fn add_children(&self, walk: &mut Walk, index: usize) -> Result<Option<Vec<usize>>> {
        self.base().add_children(walk, index)
    }

    /// The children of an object in order, if the bulk read has them all.
    fn bulk_children(&self, walk: &Walk, key: &Key) -> Option<Vec<Key>> {
        self.base().bulk_children(walk, key)
    }

    /// The header object of each of a table's `columns`.
    fn column_headers(
        &self,
        session: &mut Session,
        table: &Element,
        columns: Range<i32>,
    ) -> Result<Vec<Option<Key>>> {
        self.base().column_headers(session, table, columns)
    }

    /// Whether a table's cells must be found among its children, after one row of headers, because
    /// asking for them by row and column gives other cells.
    fn misplaces_cells(&self, session: &mut Session, table: &Node) -> Result<bool> {
        self.base().misplaces_cells(session, table)
    }

    /// Corrects a whole tree once it has been read.
    fn refine(&self, walk: &mut Walk) -> Result<()> {
        self.base().refine(walk)
    }

    /// Adds the calls that read one field of an element.
    fn request_field(&self, request: &mut FieldRequest, field: Fields) {
        self.base().request_field(request, field);
    }

    /// Corrects the value of an element in a web page after its fields have been loaded.
    fn correct_web_value(&self, session: &mut Session, element: &mut Element) -> Result<()> {
        self.base().correct_web_value(session, element)
    }

    /// Reads what the app tells only while its view is changed.
    fn probe(
        &self,
        session: &mut Session,
        elements: &mut [&mut Element],
        probe: Probe,
    ) -> Result<()> {
        self.base().probe(session, elements, probe)
    }

    /// Reads an element's actions, limits and other details.
    fn details(&self, session: &mut Session, element: &Element) -> Result<Details> {
        self.base().details(session, element)
    }

    /// Reads a range of an element's text.
    fn read_text(
        &self,
        session: &mut Session,
        element: &Element,
        range: Range<usize>,
    ) -> Result<TextRange> {
        self.base().read_text(session, element, range)
    }

    /// Passes `reader` the objects that hold a document's text, and returns whether that was all
    /// of the text.
    fn read_document(
        &self,
        session: &mut Session,
        document: &Element,
        reader: &mut TextReader,
    ) -> Result<bool> {
        self.base().read_document(session, document, reader)
    }

    /// The objects at a point, outermost first. Empty if the app cannot tell.
    fn at_point(
        &self,
        session: &mut Session,
        window: &Element,
        point: Point<InWindow>,
    ) -> Result<Vec<Handle>> {
        self.base().at_point(session, window, point)
    }

    /// Performs an action on an element.
    fn perform(
        &self,
        session: &mut Session,
        element: &Element,
        action: &Action,
    ) -> Result<Delivery> {
        self.base().perform(session, element, action)
    }

    /// Waits until the app has handled the keys that it has received.
    fn flush_keys(&self, session: &mut Session) -> Result<()> {
        self.base().flush_keys(session)
    }
}

impl dyn Quirks {
    /// The call that reads the bounds of an object.
    pub(crate) fn extents(&self, key: &Key) -> Call {
        Call::on(key, COMPONENT, "GetExtents").with(Arguments::Unsigned(self.coordinate_type()))
    }

    /// The arguments for a point in the window that contains `element`.
    pub(crate) fn point(&self, element: &Element, x: i32, y: i32) -> Arguments {
        let (left, top) = element.origin.map_or((0, 0), |origin| (origin.x, origin.y));
        Arguments::Point(x + left, y + top, self.coordinate_type())
    }
}

/// Collects the calls that will read the fields of one element.
pub(crate) struct FieldRequest<'a, 'e> {
    pub(crate) element: &'a Element,
    pub(crate) quirks: &'static dyn Quirks,
    pub(crate) batch: &'a mut Batch<&'e mut Element>,
    pub(crate) index: usize,
}

/// The state of one read of a tree. A parent always comes before its children in `nodes`.
pub(crate) struct Walk<'a, 's> {
    pub(crate) session: &'a mut Session<'s>,
    pub(crate) nodes: Vec<Node>,
    pub(crate) bulk: Bulk,
    pub(crate) options: &'a FetchOptions,
    /// The keys of all nodes, because an app may list an object twice or inside itself.
    pub(crate) seen: HashSet<Key>,
    /// How many nodes had to be queried individually because the bulk read lacked them.
    pub(crate) queried_count: usize,
    /// Whether the walk has subscribed to `AddAccessible` signals.
    pub(crate) is_subscribed: bool,
}
