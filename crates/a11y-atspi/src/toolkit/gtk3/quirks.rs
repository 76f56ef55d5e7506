//! The hooks that GTK 3 overrides.

use std::ops::Range;

use a11y_core::backend::{Action, Delivery, Details, TextRange};
use a11y_core::{Element, Result};
use atspi::Role as Native;

use crate::model::bulk::ObjectInfo;
use crate::model::caches::Caches;
use crate::protocol::flags::Interfaces;
use crate::protocol::key::{Key, address};
use crate::read::unlisted::classify_sources;
use crate::read::windows;
use crate::session::context::{Quirks, Session, Walk};
use crate::toolkit::gtk::wheel::details_with_notch;
use crate::toolkit::gtk3::actions::perform_action;
use crate::toolkit::gtk3::pages;
use crate::toolkit::gtk3::refine::refine_widgets;
use crate::toolkit::gtk3::shadow::trim_shadows;
use crate::toolkit::gtk3::shown::{hide_unshown_widgets, is_closed_menu, mark_by_widget_states};
use crate::toolkit::gtk3::socket::{add_plug, is_socket};
use crate::toolkit::interface_cache::InterfaceCache;
use crate::toolkit::standard::Standard;
use crate::toolkit::web::engine::Engine;
use crate::toolkit::web::refine::refine_pages;

pub(crate) struct Gtk3;

impl Quirks for Gtk3 {
    fn base(&self) -> &'static dyn Quirks {
        &Standard
    }

    fn blocks_in_handlers(&self) -> bool {
        true
    }

    /// A button's menu is not listed as the child of any object.
    fn unlisted_windows(&self, session: &mut Session) -> Result<Vec<Key>> {
        let sources = session.app.peer.history.lock().take_recent_sources();
        classify_sources(session, sources, &[Native::Menu], |parent| {
            matches!(parent, Native::Button | Native::ToggleButton)
        })?;
        Ok(session.app.peer.history.lock().unlisted_with_role(Native::Menu))
    }

    fn measure_windows(&self, walk: &mut Walk) -> Result<()> {
        windows::measure(walk)?;
        if walk.session.app.peer.is_wayland { trim_shadows(walk) } else { Ok(()) }
    }

    fn known_interfaces(&self, caches: &mut Caches, key: &Key) -> Option<Interfaces> {
        caches.get::<InterfaceCache>().get(key)
    }

    fn cache_object_info(&self, caches: &mut Caches, key: &Key, info: &ObjectInfo) {
        caches.get::<InterfaceCache>().insert(key, info.interfaces);
    }

    fn mark_visibility(&self, walk: &mut Walk, level: &[usize]) -> Result<()> {
        mark_by_widget_states(walk, level);
        hide_unshown_widgets(walk, level)
    }

    fn add_children(&self, walk: &mut Walk, index: usize) -> Result<Option<Vec<usize>>> {
        if pages::is_page_out_of_view(walk, index) || is_closed_menu(walk, index) {
            return Ok(Some(Vec::new()));
        }
        if !is_socket(walk, index) {
            return Ok(None);
        }
        Ok(Some(add_plug(walk, index)?.into_iter().collect()))
    }

    fn refine(&self, walk: &mut Walk) -> Result<()> {
        refine_widgets(walk)?;
        pages::refine_documents(walk)?;
        refine_pages(walk, Engine::Other)
    }

    fn details(&self, session: &mut Session, element: &Element) -> Result<Details> {
        details_with_notch(session, element)
    }

    fn read_text(
        &self,
        session: &mut Session,
        element: &Element,
        range: Range<usize>,
    ) -> Result<TextRange> {
        if pages::is_paged(session, address(element)) {
            return pages::read_text(session, address(element), range);
        }
        Standard.read_text(session, element, range)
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
