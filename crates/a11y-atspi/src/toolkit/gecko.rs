//! Firefox, and the apps that are built on it.

use std::collections::BTreeMap;
use std::time::Duration;

use a11y_core::{Fields, Result, Role, States, Traits, Unread};
use atspi::{Role as Native, State};

use super::web;
use crate::call::{ACCESSIBLE, ACTION, Arguments, Call, Key, SCREEN, TEXT, address};
use crate::fields::{Request, attribute, attributes, get_text};
use crate::hypertext::parse_run;
use crate::link::Session;
use crate::node::Node;
use crate::quirks::Quirks;
use crate::toolkit::Standard;
use crate::visibility;
use crate::walk::Walk;

const TO_WARM_UP: Duration = Duration::from_secs(1);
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

    fn counts_units(&self) -> bool {
        true
    }

    fn judge(&self, walk: &mut Walk, level: &[usize]) -> Result<()> {
        visibility::by_states(walk, level.iter().copied());
        judge(walk, level)
    }

    fn refine(&self, walk: &mut Walk) -> Result<()> {
        refine(walk);
        mark_missing_pages(walk);
        web::refine(walk, web::Engine::Gecko)
    }

    fn request_field(&self, request: &mut Request, field: Fields) {
        match parse_run(address(request.element)) {
            // Firefox also includes the character at the end offset of a range.
            Some((object, run)) if field == Fields::BOUNDS && run.len() > 1 => {
                request.run_bounds(&object, run.start..run.end - 1);
            }
            _ => request.standard(field),
        }
    }
}

/// Makes Firefox load the details of a page, and returns whether the page had any child to query.
///
/// Firefox fetches each kind of information, such as names or bounds, only after it has first been
/// asked for that kind. Until then it reports that there is none.
fn warm_up(session: &mut Session, page: &Key) -> Result<bool> {
    let Some(first) =
        session.ask_one(Call::on(page, ACCESSIBLE, "GetChildren"))?.keys().into_iter().next()
    else {
        return Ok(false);
    };
    let until = session.deadline.within(TO_WARM_UP);
    loop {
        let [.., bounds, all] = session.ask([
            Call::get(&first, ACCESSIBLE, "Name"),
            Call::get(&first, ACCESSIBLE, "Description"),
            Call::on(page, TEXT, "GetRangeExtents").with(Arguments::Point(0, 1, SCREEN)),
            Call::on(&first, ACCESSIBLE, "GetRelationSet"),
            Call::get(page, ACTION, "NActions"),
            get_text(page, 0, 1),
            Call::get(page, TEXT, "CaretOffset"),
            session.quirks.extents(&first),
            attributes(&first),
        ])?;
        let has_bounds = bounds.get().is_some_and(|own: (i32, i32, i32, i32)| own.2 > 0);
        if (has_bounds && !attribute(&all, &["tag"]).is_empty()) || until.is_expired() {
            return Ok(true);
        }
        until.sleep(POLL_INTERVAL);
    }
}

/// Hides background tabs and the lists of `<select>` elements. A background tab is merely "not
/// showing", which would otherwise read as scrolled out of view.
fn judge(walk: &mut Walk, level: &[usize]) -> Result<()> {
    let is_page = |&&at: &&usize| {
        walk.nodes[at].native() == Native::DocumentWeb && walk.nodes[at].has(State::Showing)
    };
    if let Some(&page) = level.iter().find(is_page)
        && !walk.session.link.caches.get::<Cache>().is_warm
    {
        let key = walk.nodes[page].key().clone();
        walk.session.link.caches.get::<Cache>().is_warm = warm_up(walk.session, &key)?;
    }
    for &at in level {
        let in_combo = walk.parent(at).is_some_and(|parent| parent.element.role == Role::Combobox);
        let node = &mut walk.nodes[at];
        // The list of a `<select>` always claims to be showing. The list that really opens is a
        // copy, outside the page.
        if in_combo && node.native() == Native::Menu && node.element.has(Traits::WEB) {
            node.element.states |= States::HIDDEN;
        }
        let holds_a_page = matches!(node.native(), Native::ScrollPane | Native::InternalFrame);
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
        node.native() == Native::ScrollPane
            && !node.element.has(Traits::WEB)
            && node.element.is(States::HIDDEN)
    };
    let is_page =
        |node: &Node| matches!(node.native(), Native::DocumentWeb | Native::InternalFrame);
    let holders = (0..walk.nodes.len()).filter(|&at| is_hidden_holder(&walk.nodes[at]));
    let mut windows: BTreeMap<_, _> =
        holders.filter_map(|at| Some((walk.root_of(at), walk.nodes[at].parent?))).collect();
    windows.retain(|&window, _| {
        walk.nodes[window].element.role == Role::Window && walk.first(window, &is_page).is_none()
    });
    for panel in windows.into_values() {
        walk.nodes[panel].element.unread = Some(Unread::NotBuilt);
    }
}

fn refine(walk: &mut Walk) {
    for node in &mut walk.nodes {
        // Buttons such as Back and New Tab open their menu only when they are held down.
        if node.element.role == Role::Button
            && !node.element.has(Traits::WEB)
            && !node.has(State::Expandable)
        {
            node.element.traits -= Traits::OPENS_MENU;
        }
        let is_leaf = node.children.is_empty() && !node.element.is(States::HIDDEN);
        let is_coming = node.native() == Native::InternalFrame
            || (node.element.role == Role::Document && node.has(State::Busy));
        if is_leaf && is_coming && node.has(State::Showing) {
            node.element.unread = Some(Unread::NotBuilt);
        }
    }
}
