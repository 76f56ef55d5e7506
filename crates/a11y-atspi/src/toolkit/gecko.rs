//! Firefox, and the apps that are built on it.

use std::collections::BTreeMap;
use std::time::Duration;

use a11y_core::{Fields, Result, Role, States, Traits, Unread};
use atspi::{Role as Native, State};

use crate::model::node::Node;
use crate::protocol::call::{Arguments, Call, get_attributes, get_text};
use crate::protocol::constants::{ACCESSIBLE, ACTION, SCREEN, TEXT};
use crate::protocol::key::{Key, address, parse_text_run};
use crate::protocol::reply::find_attribute;
use crate::read::describe::fetch_bulk;
use crate::read::visibility;
use crate::session::context::{FieldRequest, Quirks, Session, Walk};
use crate::toolkit::standard::Standard;
use crate::toolkit::web::engine::Engine;
use crate::toolkit::web::refine::refine_pages;

const WARM_UP_TIMEOUT: Duration = Duration::from_secs(1);
const POLL_INTERVAL: Duration = Duration::from_millis(30);

pub(super) struct Gecko;

#[derive(Default)]
struct Cache {
    /// Whether Firefox has been made to describe its pages in full.
    is_warm: bool,
}

impl Quirks for Gecko {
    fn base(&self) -> &'static dyn Quirks {
        &Standard
    }

    fn uses_utf16_offsets(&self) -> bool {
        true
    }

    fn mark_visibility(&self, walk: &mut Walk, level: &[usize]) -> Result<()> {
        visibility::mark_by_states(walk, level.iter().copied());
        hide_background_content(walk, level)
    }

    fn refine(&self, walk: &mut Walk) -> Result<()> {
        refine_nodes(walk);
        mark_missing_pages(walk);
        refine_pages(walk, Engine::Gecko)?;
        mark_menu_buttons(walk);
        Ok(())
    }

    fn request_field(&self, request: &mut FieldRequest, field: Fields) {
        match parse_text_run(address(request.element)) {
            // Firefox also includes the character at the end offset of a range.
            Some((object, run)) if field == Fields::BOUNDS && run.len() > 1 => {
                request.add_text_run_bounds(&object, run.start..run.end - 1);
            }
            _ => request.add_standard(field),
        }
    }
}

/// Makes Firefox load the details of a page, and returns whether the page had any child to query.
///
/// Firefox fetches each kind of information, such as names or bounds, only after it has first been
/// asked for that kind. Until then it reports that there is none.
fn warm_up(session: &mut Session, page: &Key) -> Result<bool> {
    let Some(first) =
        session.query_one(Call::on(page, ACCESSIBLE, "GetChildren"))?.keys().into_iter().next()
    else {
        return Ok(false);
    };
    let until = session.deadline.within(WARM_UP_TIMEOUT);
    loop {
        let [.., bounds, all] = session.query([
            Call::get(&first, ACCESSIBLE, "Name"),
            Call::get(&first, ACCESSIBLE, "Description"),
            Call::on(page, TEXT, "GetRangeExtents").with(Arguments::Point(0, 1, SCREEN)),
            Call::on(&first, ACCESSIBLE, "GetRelationSet"),
            Call::get(page, ACTION, "NActions"),
            get_text(page, 0, 1),
            Call::get(page, TEXT, "CaretOffset"),
            session.quirks.extents(&first),
            get_attributes(&first),
        ])?;
        let has_bounds = bounds.get().is_some_and(|rect: (i32, i32, i32, i32)| rect.2 > 0);
        if (has_bounds && !find_attribute(&all, &["tag"]).is_empty()) || until.is_expired() {
            return Ok(true);
        }
        until.sleep(POLL_INTERVAL);
    }
}

/// Hides background tabs and the lists of `<select>` elements. A background tab is merely "not
/// showing", which would otherwise read as scrolled out of view.
fn hide_background_content(walk: &mut Walk, level: &[usize]) -> Result<()> {
    let is_page = |&&index: &&usize| {
        walk.nodes[index].native_role() == Native::DocumentWeb
            && walk.nodes[index].has(State::Showing)
    };
    if let Some(&page) = level.iter().find(is_page)
        && !walk.session.app.caches.get::<Cache>().is_warm
    {
        let key = walk.nodes[page].key().clone();
        walk.session.app.caches.get::<Cache>().is_warm = warm_up(walk.session, &key)?;
        // What was read in bulk before that lacks the names that come from labels.
        if walk.bulk.len() > 0 {
            walk.bulk = fetch_bulk(walk.session)?;
        }
    }
    for &index in level {
        // The list of a combo box that is a text field is the page's own.
        let in_combo = walk.parent(index).is_some_and(|parent| {
            parent.element.role == Role::Combobox && !parent.has(State::SingleLine)
        });
        let node = &mut walk.nodes[index];
        // The list of a `<select>` always claims to be showing. The list that really opens is a
        // copy, outside the page.
        if in_combo && node.native_role() == Native::Menu && node.element.has(Traits::WEB) {
            node.element.states |= States::HIDDEN;
        }
        let holds_a_page = matches!(node.native_role(), Native::ScrollPane | Native::InternalFrame);
        if holds_a_page && !node.element.has(Traits::WEB) && node.element.is(States::OFFSCREEN) {
            node.element.states ^= States::OFFSCREEN | States::HIDDEN;
        }
    }
    Ok(())
}

/// Marks windows that show no page as not fully read. In a minimized or fully covered window, the
/// current page looks like a background tab.
fn mark_missing_pages(walk: &mut Walk) {
    let is_hidden_holder = |node: &Node| {
        node.native_role() == Native::ScrollPane
            && !node.element.has(Traits::WEB)
            && node.element.is(States::HIDDEN)
    };
    let is_page =
        |node: &Node| matches!(node.native_role(), Native::DocumentWeb | Native::InternalFrame);
    let holders = (0..walk.nodes.len()).filter(|&index| is_hidden_holder(&walk.nodes[index]));
    let mut windows: BTreeMap<_, _> = holders
        .filter_map(|index| Some((walk.root_of(index), walk.nodes[index].parent?)))
        .collect();
    windows.retain(|&window, _| {
        walk.nodes[window].element.role == Role::Window
            && walk.find_shown(window, &is_page).is_none()
    });
    for panel in windows.into_values() {
        walk.nodes[panel].element.unread = Some(Unread::NotBuilt);
    }
}

/// Firefox's actions send mouse events but no pointer events, and many pages open their menus on those.
fn mark_menu_buttons(walk: &mut Walk) {
    for index in 0..walk.nodes.len() {
        let is_in_bar = walk.is_child_of(index, Role::Menubar);
        let element = &mut walk.nodes[index].element;
        if element.has(Traits::WEB | Traits::OPENS_MENU)
            && (element.role == Role::Button || is_in_bar)
        {
            element.traits |= Traits::SILENT_ACTION;
        }
    }
}

fn refine_nodes(walk: &mut Walk) {
    for node in &mut walk.nodes {
        // Buttons such as Back and New Tab open their menu only when they are held down.
        if node.element.role == Role::Button
            && !node.element.has(Traits::WEB)
            && !node.has(State::Expandable)
        {
            node.element.traits -= Traits::OPENS_MENU;
        }
        // A combo box that is a read-only text field only lacks the editable state.
        if node.element.role == Role::Combobox
            && node.has(State::SingleLine)
            && !node.has(State::Editable)
        {
            node.element.states |= States::READONLY;
        }
        let is_leaf = node.children.is_empty() && !node.element.is(States::HIDDEN);
        let is_coming = node.native_role() == Native::InternalFrame
            || (node.element.role == Role::Document && node.has(State::Busy));
        if is_leaf && is_coming && node.has(State::Showing) {
            node.element.unread = Some(Unread::NotBuilt);
        }
    }
}
