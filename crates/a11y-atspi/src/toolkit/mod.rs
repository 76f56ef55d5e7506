//! The toolkits that need workarounds, and the choice of one for an app. Each workaround is in the
//! module of its toolkit, with its reason and the versions that need it.

mod chromium;
mod gecko;
mod gtk3;
mod gtk4;
mod office;
mod qt;
mod thunar;
mod web;
mod web_items;

use std::any::Any;
use std::ops::Range;

use a11y_core::backend::{Action, Delivery, Details, FetchOptions};
use a11y_core::{Branch, Element, Fields, Handle, InWindow, Point, Result};

use crate::act;
use crate::bulk::ObjectInfo;
use crate::call::{Key, SCREEN, address};
use crate::details;
use crate::fields::{self, FieldRequest};
use crate::grid;
use crate::link::Session;
use crate::node::{Interfaces, Node};
use crate::quirks::{Quirks, TextReader};
use crate::toolkit::chromium::Chromium;
use crate::toolkit::gecko::Gecko;
use crate::toolkit::gtk3::Gtk3;
use crate::toolkit::gtk4::Gtk4;
use crate::toolkit::office::Office;
use crate::toolkit::qt::Qt;
use crate::toolkit::thunar::Thunar;
use crate::toolkit::web::Engine;
use crate::visibility;
use crate::walk::{self, Walk};
use crate::windows;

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
        web::is_list_of_select(walk, index)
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

    fn refine(&self, walk: &mut Walk) -> Result<()> {
        web::refine(walk, Engine::Other)
    }

    fn request_field(&self, request: &mut FieldRequest, field: Fields) {
        request.add_standard(field);
    }

    fn correct_web_value(&self, session: &mut Session, element: &mut Element) -> Result<()> {
        web::trim_trailing_newline(session, element)
    }

    fn details(&self, session: &mut Session, element: &Element) -> Result<Details> {
        details::read(session, element)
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

/// The major and minor version of a toolkit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Version(pub(crate) u32, pub(crate) u32);

impl Version {
    /// The version of an app that does not state one. It compares as the newest, so that no
    /// workaround for an old version applies.
    pub(crate) const UNKNOWN: Self = Self(u32::MAX, 0);

    pub(crate) fn parse(text: &str) -> Self {
        let mut numbers = text.trim().split('.').map(|number| number.parse().ok());
        match (numbers.next().flatten(), numbers.next().flatten()) {
            (Some(major), minor) => Self(major, minor.unwrap_or(0)),
            (None, _) => Self::UNKNOWN,
        }
    }
}

/// What higher layers remember about an app between requests. It holds at most one value of each
/// type, so a toolkit can define its own cache without the session depending on it.
#[derive(Default)]
pub(crate) struct Caches(Vec<Box<dyn Any + Send>>);

impl Caches {
    /// The cache of type `T`, which is created on first use.
    pub(crate) fn get<T: Any + Send + Default>(&mut self) -> &mut T {
        if !self.0.iter().any(|cache| cache.is::<T>()) {
            self.0.push(Box::new(T::default()));
        }
        self.0.iter_mut().find_map(|cache| cache.downcast_mut()).expect("the cache was just added")
    }
}

/// Chooses the quirks for an app. An unknown toolkit or major version gets no workarounds.
pub(crate) fn quirks_for(app: &str, toolkit: &str, version: Version) -> &'static dyn Quirks {
    match (&*toolkit.to_lowercase(), version.0) {
        ("gtk", 4) => &Gtk4,
        ("gtk", 2 | 3) | ("vcl", _) if app == "soffice" => &Office,
        ("gtk", 3) if app.eq_ignore_ascii_case("thunar") => &Thunar,
        ("gtk", 2 | 3) | ("gail" | "vcl", _) => &Gtk3,
        ("qt", 5 | 6) => &Qt,
        ("gecko", _) => &Gecko,
        ("chromium", _) => &Chromium,
        _ => &Standard,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_compare_by_number() {
        assert!(Version::parse("4.8.3") < Version::parse("4.12"));
        assert_eq!(Version::parse("6"), Version(6, 0));
        assert_eq!(Version::parse(""), Version::UNKNOWN);
    }

    #[test]
    fn an_unknown_toolkit_or_major_version_gets_no_workaround() {
        let differs = |toolkit, version| {
            let quirks = quirks_for("app", toolkit, Version::parse(version));
            quirks.coordinate_type() != Standard.coordinate_type() || quirks.uses_utf16_offsets()
        };
        assert!(differs("GTK", "4.18.6") && differs("Qt", "6.8.2"));
        assert!(!differs("GTK", "5.0.0") && !differs("Qt", "7.0") && !differs("Slint", "1.9"));
    }
}
