//! The hooks that Qt overrides.

use std::ops::Range;

use a11y_core::backend::{Action, Delivery, Details, FetchOptions};
use a11y_core::{Branch, Element, Fields, Result, Role, Traits};
use atspi::{Role as Native, State};

use crate::model::bulk::Bulk;
use crate::model::caches::Caches;
use crate::model::node::Node;
use crate::protocol::call::Call;
use crate::protocol::constants::{ACCESSIBLE, SCREEN};
use crate::protocol::flags::Interfaces;
use crate::protocol::key::{Key, address};
use crate::read::details;
use crate::read::visibility;
use crate::read::walk;
use crate::read::windows;
use crate::session::context::{FieldRequest, Quirks, Session, Walk};
use crate::toolkit::item_editor;
use crate::toolkit::qt::actions::perform_action;
use crate::toolkit::qt::cache::{Cache, infer_interfaces, may_have_children};
use crate::toolkit::qt::cell_widgets;
use crate::toolkit::qt::controls::{self, without_markup};
use crate::toolkit::qt::menu;
use crate::toolkit::qt::prefetch;
use crate::toolkit::qt::quick;
use crate::toolkit::qt::table::{
    cached_headers, finish_with_placed_cells, has_shifted_cells, headers_of_empty_table,
};
use crate::toolkit::qt::unlisted::unlisted_with_role;
use crate::toolkit::qt::unshown::{hide_columns, hide_parked_widgets, hide_sizeless_views};
use crate::toolkit::standard::Standard;
use crate::toolkit::web::engine::Engine;
use crate::toolkit::web::refine::refine_pages;

pub(crate) struct Qt;

impl Quirks for Qt {
    fn base(&self) -> &'static dyn Quirks {
        &Standard
    }

    fn uses_utf16_offsets(&self) -> bool {
        true
    }

    fn unlisted_windows(&self, session: &mut Session) -> Result<Vec<Key>> {
        let mut menus = unlisted_with_role(session, Native::PopupMenu)?;
        menus.extend(menu::detached_submenu(session, &menus)?);
        Ok(menus)
    }

    /// Qt returns screen coordinates for most windows, whichever type is requested.
    fn measure_windows(&self, walk: &mut Walk) -> Result<()> {
        for window in &mut walk.nodes {
            window.element.traits.set(Traits::INSIDE_OWN_BORDER, walk.session.app.peer.is_wayland);
        }
        windows::measure_in(walk, &[SCREEN])
    }

    fn fetch(
        &self,
        session: &mut Session,
        roots: &[&Element],
        options: &FetchOptions,
    ) -> Result<Vec<Branch>> {
        if !walk::has_window(roots) {
            let mut walk = Walk::read(session, roots, options, Bulk::default())?;
            cell_widgets::add(&mut walk)?;
            return finish_with_placed_cells(walk);
        }
        let bulk = prefetch::read(session, roots, options)?;
        let mut walk = Walk::read(session, roots, options, bulk)?;
        walk.session.app.caches.get::<Cache>().record_read(&walk.nodes);
        prefetch::record(&mut walk);
        cell_widgets::add(&mut walk)?;
        item_editor::add(&mut walk)?;
        finish_with_placed_cells(walk)
    }

    fn known_role(&self, caches: &mut Caches, key: &Key) -> Option<u32> {
        caches.get::<Cache>().role(key)
    }

    /// Interfaces are never queried, because `correct_node` derives them from the role.
    fn known_interfaces(&self, _: &mut Caches, _: &Key) -> Option<Interfaces> {
        Some(Interfaces::empty())
    }

    fn correct_node(&self, caches: &mut Caches, node: &mut Node) {
        infer_interfaces(node, caches.get::<Cache>());
    }

    fn mark_visibility(&self, walk: &mut Walk, level: &[usize]) -> Result<()> {
        visibility::mark_by_states(walk, level.iter().copied());
        quick::mark_scrolled_away(walk, level)?;
        menu::place_shared_entries(walk, level)?;
        hide_parked_widgets(walk, level)?;
        hide_sizeless_views(walk, level)
    }

    fn add_children(&self, walk: &mut Walk, index: usize) -> Result<Option<Vec<usize>>> {
        if walk.nodes[index].native_role() == Native::PopupMenu
            && !walk.is_child_of(index, Role::MenuItem)
        {
            menu::claim_actions_for_menu_bars(walk.session)?;
        }
        // A page's table claims to make its cells on request, and then has no rows.
        if walk.nodes[index].element.has(Traits::WEB) {
            walk.nodes[index].states.remove(State::ManagesDescendants);
            if walk.nodes[index].element.role.is_cell() {
                return Ok(None);
            }
        }
        // In Qt Quick, any item can have children. A Qt Quick page has the role of a tab, even when
        // it is embedded among widgets.
        let is_page =
            walk.nodes[index].element.role == Role::Tab && !walk.is_child_of(index, Role::Tablist);
        let is_leaf = !may_have_children(&walk.nodes[index])
            && !is_page
            && !walk.session.app.caches.get::<Cache>().may_be_group_box(&walk.nodes[index])
            && !quick::is_in_quick_window(walk, index)?;
        Ok(is_leaf.then(Vec::new))
    }

    fn column_headers(
        &self,
        session: &mut Session,
        table: &Element,
        columns: Range<i32>,
    ) -> Result<Vec<Option<Key>>> {
        if table.size.is_some_and(|size| size.rows > 0) {
            cached_headers(session, &table.handle.key, columns)
        } else {
            headers_of_empty_table(session, &table.handle.key, columns)
        }
    }

    fn misplaces_cells(&self, session: &mut Session, table: &Node) -> Result<bool> {
        has_shifted_cells(session, table)
    }

    fn refine(&self, walk: &mut Walk) -> Result<()> {
        hide_columns(walk)?;
        controls::refine(walk)?;
        refine_pages(walk, Engine::Other)
    }

    fn request_field(&self, request: &mut FieldRequest, field: Fields) {
        match field {
            // Qt already names a field after its label, unless it is a combo box.
            Fields::LABELLED_BY if request.element.role != Role::Combobox => {}
            Fields::DESCRIPTION => {
                let call = Call::get(address(request.element), ACCESSIBLE, "Description");
                request.add(call, |element, reply| {
                    element.description = without_markup(reply.property().unwrap_or_default());
                });
            }
            _ => request.add_standard(field),
        }
    }

    fn details(&self, session: &mut Session, element: &Element) -> Result<Details> {
        let mut details = details::read(session, element)?;
        // An item view scrolls by three rows.
        if element.size.is_some() && !element.has(Traits::WEB) {
            details.notch = Some(90);
        }
        Ok(details)
    }

    fn perform(
        &self,
        session: &mut Session,
        element: &Element,
        action: &Action,
    ) -> Result<Delivery> {
        perform_action(session, element, action)
    }

    /// Qt offers each key to the registry, and goes on with other work. Only when the registry has
    /// answered does it queue the key, for whichever widget has the focus by then.
    ///
    /// The bus keeps messages in order, so each ping proves one step: Qt has made the offer, the
    /// registry has answered it, Qt has queued the key, and Qt has handled it.
    fn flush_keys(&self, session: &mut Session) -> Result<()> {
        for ping in [Call::ping(), Call::ping_key_controller(), Call::ping(), Call::ping()] {
            session.ping_briefly(ping)?;
        }
        Ok(())
    }
}
