//! Qt's substitute for a bulk read. Every object of the last read is queried again in one pipelined
//! exchange, where a walk would wait at each level.

use a11y_core::backend::FetchOptions;
use a11y_core::{Element, Result, Role, States, Traits};
use atspi::{Role as Native, State};

use crate::model::bulk::{Bulk, ObjectInfo};
use crate::model::node::Node;
use crate::protocol::call::{Call, get_child};
use crate::protocol::constants::ACCESSIBLE;
use crate::protocol::key::Key;
use crate::protocol::reply::Reply;
use crate::read::describe::{Properties, describe};
use crate::session::context::{Session, Walk};
use crate::toolkit::qt::cache::{Cache, may_have_children, object_number};

/// Qt takes quadratic time to list a widget's children. From this many on, that is noticeable.
const MIN_CROWDED: usize = 300;
/// How many children at each end of a crowded widget are compared.
const COMPARED_AT_EACH_END: usize = 4;

#[derive(Default)]
struct LastRead {
    windows: Vec<Key>,
    objects: Vec<KnownObject>,
}

struct KnownObject {
    key: Key,
    children: KnownChildren,
    /// How it was described, if it is a field or a label that a read may skip.
    skippable: Option<ObjectInfo>,
}

enum KnownChildren {
    Impossible,
    Possible,
    /// The children of a plain widget that has very many.
    Crowded(Vec<Key>),
}

/// Whether it is a field or a label in an ordinary container. Elsewhere its name may be a part of
/// its parent's. The one with the focus is read, as it decides whether a button seems focused.
fn is_skippable(node: &Node, parent: Option<&Node>) -> bool {
    use Role::*;
    matches!(node.element.role, Text | Textbox | Spinbutton | Checkbox | Radio | Slider)
        && parent.is_some_and(|parent| matches!(parent.element.role, Generic | Window | Dialog))
        && !node.element.has(Traits::WEB)
        && !node.has(State::Focused)
}

/// Call this before any quirk has corrected the nodes.
pub(super) fn record(walk: &mut Walk) {
    let (nodes, cache) = (&walk.nodes, walk.session.app.caches.get::<Cache>());
    // In Qt Quick, any item can have children, and they are in no fixed order.
    let has_only_widgets = !cache.is_quick.values().any(|&is_quick| is_quick);
    let children_of = |node: &Node| {
        let is_plain_widget = has_only_widgets
            && !node.element.has(Traits::WEB)
            && matches!(
                node.native_role(),
                Native::Filler | Native::Panel | Native::Frame | Native::Dialog
            );
        if node.element.is(States::HIDDEN) || node.has(State::ManagesDescendants) {
            KnownChildren::Impossible
        } else if is_plain_widget && node.children.len() >= MIN_CROWDED {
            KnownChildren::Crowded(
                node.children.iter().map(|&child| nodes[child].key().clone()).collect(),
            )
        } else if may_have_children(node) || !node.children.is_empty() {
            KnownChildren::Possible
        } else {
            KnownChildren::Impossible
        }
    };
    let known = |node: &Node| {
        let may_skip = has_only_widgets
            && is_skippable(node, node.parent.map(|parent| &nodes[parent]))
            // A hidden label is read, as it may have come to stand beside what the caller looks for.
            && !node.element.is(States::HIDDEN)
            && object_number(node.key()).is_some_and(|number| number < cache.newest());
        let skippable = may_skip.then(|| ObjectInfo {
            name: node.element.name.clone(),
            states: node.states,
            reuse: Traits::SKIPPED,
            ..ObjectInfo::with_role(node.role_number)
        });
        KnownObject { key: node.key().clone(), children: children_of(node), skippable }
    };
    let windows = nodes.iter().take_while(|node| node.parent.is_none());
    let objects = nodes.iter().filter(|node| !node.dropped && node.role_number != 0);
    let last_read = LastRead {
        windows: windows.map(|window| window.key().clone()).collect(),
        objects: objects.map(known).collect(),
    };
    *walk.session.app.caches.get() = last_read;
}

/// No earlier description is reused, except for what `options` skips.
pub(super) fn read(
    session: &mut Session,
    windows: &[&Element],
    options: &FetchOptions,
) -> Result<Bulk> {
    let mut last: LastRead = std::mem::take(session.app.caches.get());
    if !last.windows.iter().all(|last| windows.iter().any(|window| window.handle.key == *last)) {
        last.objects.clear();
    }
    let (mut queried, mut skipped, mut crowded) = (Vec::new(), Vec::new(), Vec::new());
    for KnownObject { key, children, skippable } in last.objects {
        match (skippable.filter(|_| options.skips_fields), children) {
            (Some(info), KnownChildren::Impossible) => skipped.push((key, info)),
            // A field may hold a button, such as the one that clears it.
            (Some(info), _) => queried.push((key, Properties::CHILDREN, Some(info))),
            (None, KnownChildren::Impossible) => queried.push((key, Properties::OWN, None)),
            (None, KnownChildren::Possible) => {
                queried.push((key, Properties::OWN | Properties::CHILDREN, None));
            }
            (None, KnownChildren::Crowded(children)) => {
                crowded.push((key.clone(), children));
                queried.push((key, Properties::OWN, None));
            }
        }
    }
    let found = describe(session, queried.iter().map(|(key, properties, _)| (key, *properties)))?;
    let merge = |((key, _, earlier), now): (_, ObjectInfo)| match earlier {
        Some(earlier) => {
            (key, ObjectInfo { states: now.states, children: now.children, ..earlier })
        }
        None => (key, now),
    };
    let mut bulk = Bulk::of(queried.into_iter().zip(found).map(merge).chain(skipped));
    for (key, children) in crowded {
        if has_same_children(session, &bulk, &key, &children)?
            && let Some(widget) = bulk.get_mut(&key)
        {
            widget.children = Some(children);
        }
    }
    Ok(bulk)
}

/// Qt adds a new child at the end of its parent's list, and raising or lowering a widget moves it to
/// one of the ends. So it has the same children if its length and its ends are the same, and no
/// child has gone. `stackUnder` can reorder those in the middle, which then keep their earlier order.
fn has_same_children(
    session: &mut Session,
    bulk: &Bulk,
    widget: &Key,
    known: &[Key],
) -> Result<bool> {
    let is_alive = |child| bulk.get(child).is_some_and(|now| !now.states.has(State::Defunct));
    if !known.iter().all(is_alive)
        || session.query_one(Call::get(widget, ACCESSIBLE, "ChildCount"))?.count()
            != Some(known.len())
    {
        return Ok(false);
    }
    let ends = (0..COMPARED_AT_EACH_END).chain(known.len() - COMPARED_AT_EACH_END..known.len());
    let now = session.query_each(ends.clone(), |index| get_child(widget, index))?;
    Ok(now.iter().map(Reply::key).eq(ends.map(|index| Some(known[index].clone()))))
}
