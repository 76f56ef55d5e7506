//! The base implementation of every hook in [`Quirks`].

use std::ops::Range;

use a11y_core::backend::{Action, Delivery, Details, FetchOptions, Probe, TextRange};
use a11y_core::{Branch, Element, Fields, Handle, InWindow, Point, Result};

use crate::action::perform::perform_standard;
use crate::model::bulk::ObjectInfo;
use crate::model::caches::Caches;
use crate::model::node::Node;
use crate::protocol::call::Call;
use crate::protocol::constants::SCREEN;
use crate::protocol::flags::Interfaces;
use crate::protocol::key::{Key, address};
use crate::protocol::reply::Reply;
use crate::read::details;
use crate::read::grid;
use crate::read::hit_test;
use crate::read::text;
use crate::read::visibility;
use crate::read::walk;
use crate::read::windows;
use crate::session::context::{FieldRequest, Quirks, Session, TextReader, Walk};
use crate::toolkit::web::engine::Engine;
use crate::toolkit::web::forms::{is_list_of_select, trim_trailing_newline};
use crate::toolkit::web::refine::refine_pages;

/// The behaviour that the AT-SPI specification describes. It is the base of the other toolkits, and
/// is used as it is for a toolkit that we do not know.
pub(crate) struct Standard;

// A hook that was missing here would call itself through `base` forever.
#[deny(clippy::missing_trait_methods)]
impl Quirks for Standard {
    fn base(&self) -> &'static dyn Quirks {
        &Self
    }

    fn on_connect(&self, _: &mut Session) -> Result<()> {
        Ok(())
    }

    fn query(&self, session: &mut Session, calls: &[Call]) -> Result<Vec<Reply>> {
        session.exchange(calls)
    }

    fn blocks_in_handlers(&self) -> bool {
        false
    }

    /// Window coordinates are often wrong in pop-ups.
    fn coordinate_type(&self) -> u32 {
        SCREEN
    }

    fn uses_utf16_offsets(&self) -> bool {
        false
    }

    fn end_of_text(&self) -> i32 {
        -1
    }

    fn unlisted_windows(&self, _: &mut Session) -> Result<Vec<Key>> {
        Ok(Vec::new())
    }

    fn measure_windows(&self, walk: &mut Walk) -> Result<()> {
        windows::measure(walk)
    }

    fn fetch(
        &self,
        session: &mut Session,
        roots: &[&Element],
        options: &FetchOptions,
    ) -> Result<Vec<Branch>> {
        walk::fetch(session, roots, options)
    }

    fn revalidate(&self, _: &mut Session, _: &[&Element]) -> Result<bool> {
        Ok(false)
    }

    fn announces_children(&self) -> bool {
        false
    }

    fn known_role(&self, _: &mut Caches, _: &Key) -> Option<u32> {
        None
    }

    fn known_interfaces(&self, _: &mut Caches, _: &Key) -> Option<Interfaces> {
        None
    }

    fn cache_object_info(&self, _: &mut Caches, _: &Key, _: &ObjectInfo) {}

    fn correct_node(&self, _: &mut Caches, _: &mut Node) {}

    fn mark_visibility(&self, walk: &mut Walk, level: &[usize]) -> Result<()> {
        visibility::mark_by_states(walk, level.iter().copied());
        Ok(())
    }

    fn reads_hidden_children(&self, walk: &Walk, index: usize) -> bool {
        is_list_of_select(walk, index)
    }

    fn add_children(&self, _: &mut Walk, _: usize) -> Result<Option<Vec<usize>>> {
        Ok(None)
    }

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

    fn misplaces_cells(&self, _: &mut Session, _: &Node) -> Result<bool> {
        Ok(false)
    }

    fn refine(&self, walk: &mut Walk) -> Result<()> {
        refine_pages(walk, Engine::Other)
    }

    fn request_field(&self, request: &mut FieldRequest, field: Fields) {
        request.add_standard(field);
    }

    fn correct_web_value(&self, session: &mut Session, element: &mut Element) -> Result<()> {
        trim_trailing_newline(session, element)
    }

    fn probe(&self, _: &mut Session, _: &mut [&mut Element], _: Probe) -> Result<()> {
        Ok(())
    }

    fn details(&self, session: &mut Session, element: &Element) -> Result<Details> {
        details::read(session, element)
    }

    fn read_text(
        &self,
        session: &mut Session,
        element: &Element,
        range: Range<usize>,
    ) -> Result<TextRange> {
        text::read(session, element, range)
    }

    fn read_document(
        &self,
        session: &mut Session,
        document: &Element,
        reader: &mut TextReader,
    ) -> Result<bool> {
        reader(session, vec![address(document).clone()]).map(|_| true)
    }

    fn at_point(
        &self,
        session: &mut Session,
        window: &Element,
        point: Point<InWindow>,
    ) -> Result<Vec<Handle>> {
        hit_test::at_point(session, window, point)
    }

    fn perform(
        &self,
        session: &mut Session,
        element: &Element,
        action: &Action,
    ) -> Result<Delivery> {
        perform_standard(session, element, action)
    }

    fn flush_keys(&self, _: &mut Session) -> Result<()> {
        Ok(())
    }
}
