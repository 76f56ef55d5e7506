//! The hooks that Chromium overrides.

use a11y_core::backend::{Action, Delivery, FetchOptions};
use a11y_core::{Branch, Element, Fields, Result, Role, States};

use crate::action::perform::{click, is_option, perform_standard};
use crate::model::bulk::ObjectInfo;
use crate::model::caches::Caches;
use crate::protocol::call::{Call, get_attributes};
use crate::protocol::constants::{ACCESSIBLE, ROOT};
use crate::protocol::flags::Interfaces;
use crate::protocol::key::{Key, address};
use crate::protocol::reply::find_attribute;
use crate::read::walk;
use crate::read::windows;
use crate::session::context::{FieldRequest, Quirks, Session, Walk};
use crate::toolkit::chromium::cache::page::{self, PageCache};
use crate::toolkit::chromium::refine::{read_choices_by_position, refine_nodes, rename_by_legends};
use crate::toolkit::chromium::shadow::trim_shadows;
use crate::toolkit::interface_cache::InterfaceCache;
use crate::toolkit::standard::Standard;
use crate::toolkit::web::engine::Engine;
use crate::toolkit::web::refine::refine_pages;

pub(crate) struct Chromium;

impl Quirks for Chromium {
    fn base(&self) -> &'static dyn Quirks {
        &Standard
    }

    /// Chromium builds its tree only after a query that only an assistive tool would make.
    fn on_connect(&self, session: &mut Session) -> Result<()> {
        let root = Key::from(ROOT);
        session
            .query([get_attributes(&root), Call::on(&root, ACCESSIBLE, "GetRelationSet")])
            .map(drop)
    }

    fn measure_windows(&self, walk: &mut Walk) -> Result<()> {
        windows::measure(walk)?;
        if walk.session.app.peer.is_wayland { trim_shadows(walk) } else { Ok(()) }
    }

    fn fetch(
        &self,
        session: &mut Session,
        roots: &[&Element],
        options: &FetchOptions,
    ) -> Result<Vec<Branch>> {
        if !walk::has_window(roots) || options.hidden || session.tape.is_some() {
            return walk::fetch(session, roots, options);
        }
        if options.bypass_cache {
            session.app.caches.get::<PageCache>().discard();
        }
        let bulk = page::load(session)?;
        let walk = Walk::read(session, roots, options, bulk)?;
        if page::store(walk.session, &walk.nodes, walk.queried_count)? {
            return walk.finish();
        }
        self.fetch(session, roots, options)
    }

    fn revalidate(&self, session: &mut Session, elements: &[&Element]) -> Result<bool> {
        page::revalidate(session, elements)
    }

    fn known_interfaces(&self, caches: &mut Caches, key: &Key) -> Option<Interfaces> {
        caches.get::<InterfaceCache>().get(key)
    }

    fn cache_object_info(&self, caches: &mut Caches, key: &Key, info: &ObjectInfo) {
        caches.get::<InterfaceCache>().insert(key, info.interfaces);
    }

    /// The browser's own drop-downs behave like a page's `<select>`.
    fn reads_hidden_children(&self, walk: &Walk, index: usize) -> bool {
        walk.is_child_of(index, Role::Combobox)
    }

    fn refine(&self, walk: &mut Walk) -> Result<()> {
        rename_by_legends(walk)?;
        refine_nodes(walk);
        refine_pages(walk, Engine::Chromium)?;
        read_choices_by_position(walk)
    }

    fn request_field(&self, request: &mut FieldRequest, field: Fields) {
        let element = request.element;
        if field == Fields::ID {
            return request.add_id_from_attributes();
        }
        request.add_standard(field);
        // The text of a number field can lag one key press behind.
        if field == Fields::VALUE
            && element.role == Role::Spinbutton
            && element.is(States::EDITABLE)
        {
            request.add(get_attributes(address(element)), |element, reply| {
                element.value = Some(find_attribute(reply, &["valuetext"]))
                    .filter(|text| !text.is_empty())
                    .or(element.value.take());
            });
        }
    }

    fn perform(
        &self,
        session: &mut Session,
        element: &Element,
        action: &Action,
    ) -> Result<Delivery> {
        match action {
            Action::Select if is_option(element) => Ok(Delivery::Refused),
            // Chromium also accepts the choice of an option that is not showing.
            Action::Choose => click(session, element),
            _ => perform_standard(session, element, action),
        }
    }
}
