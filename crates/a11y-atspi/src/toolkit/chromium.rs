//! Chromium, and the apps that are built on it.

use a11y_core::{Rect, Result, Role, States, Traits, Unread};
use atspi::{Role as Native, State};

use super::web;
use crate::call::{ACCESSIBLE, Call, Key};
use crate::fields::attributes;
use crate::link::Session;
use crate::walk::Walk;

/// Chromium builds its tree once it is asked something that only an assistive tool would ask.
pub(crate) fn wake(session: &mut Session, root: &Key) -> Result<()> {
    session.ask([attributes(root), Call::on(root, ACCESSIBLE, "GetRelationSet")]).map(drop)
}

pub(super) fn refine(walk: &mut Walk) {
    for at in 0..walk.nodes.len() {
        let node = &mut walk.nodes[at];
        let is_leaf = node.children.is_empty() && !node.element.is(States::HIDDEN);
        match node.element.role {
            // These stand in for a page, or a whole window, that is still to be described.
            Role::Document if is_leaf && !node.has(State::Focusable) => {
                node.element.unread = Some(Unread::NotBuilt);
            }
            Role::Window if is_leaf && !node.element.name.is_empty() => {
                node.element.unread = Some(Unread::NotBuilt);
            }
            Role::Combobox if !node.has(State::Editable) && !node.element.has(Traits::WEB) => {
                web::select_value(walk, at)
            }
            // A label is a box around its text and, often, its field.
            Role::Text if !is_leaf && node.native() != Native::Static => {
                node.element.role = Role::Generic;
                node.element.name.clear();
            }

            role if role.is_menu_item() && !node.element.has(Traits::WEB) => {
                let name = without_shortcut(&node.element.name).len();
                node.element.description = node.element.name.split_off(name).trim().to_owned();
            }
            Role::Tab if !node.element.has(Traits::WEB) => {
                let title = without_memory_use(&node.element.name).len();
                node.element.name.truncate(title);
            }
            _ => {}
        }
    }
}

fn without_shortcut(name: &str) -> &str {
    let is_shortcut = |word: &str| {
        let is_function = word.strip_prefix('F').is_some_and(|number| number.parse::<u8>().is_ok());
        is_function
            || ["Ctrl+", "Alt+", "Shift+", "Strg+"].iter().any(|start| word.starts_with(start))
    };
    name.match_indices(' ')
        .find(|(at, _)| name[at + 1..].split(' ').next().is_some_and(is_shortcut))
        .map_or(name, |(at, _)| &name[..at])
}

/// A tab's name ends in a figure that changes by itself: `Inbox - Memory usage - 23.8 MB`.
fn without_memory_use(name: &str) -> &str {
    let is_size = |text: &str| {
        text.starts_with(|c: char| c.is_ascii_digit())
            && [" KB", " MB", " GB"].iter().any(|unit| text.ends_with(unit))
    };
    match name.rsplitn(3, " - ").collect::<Vec<_>>()[..] {
        [size, _, title] if is_size(size) => title,
        _ => name,
    }
}

/// A window counts its shadow, whose size not every compositor tells. Inside some wrappers of the same
/// size is a view that fills the rest.
pub(crate) fn trim_shadows(walk: &mut Walk) -> Result<()> {
    const WRAPPERS: usize = 4;
    for at in 0..walk.nodes.len() {
        let (mut wrappers, window) =
            (vec![walk.nodes[at].key().clone()], &mut walk.nodes[at].element);
        let Some(whole) = window.bounds.filter(|_| !window.name.is_empty()) else { continue };
        for _ in 0..WRAPPERS {
            let children =
                walk.session.ask_each(&wrappers, |key| Call::on(key, ACCESSIBLE, "GetChildren"))?;
            let keys: Vec<_> = children.iter().flat_map(|reply| reply.keys()).take(20).collect();
            let replies =
                walk.session.ask_each(&keys, |key| super::Toolkit::Chromium.extents(key))?;
            let sizes: Vec<_> =
                replies.iter().map(|reply| crate::node::bounds(window, reply)).collect();
            let fills = |part: &Rect<_>| {
                let (side, above, below) =
                    (part.x - whole.x, part.y - whole.y, whole.bottom() - part.bottom());
                side > 0
                    && side == whole.right() - part.right()
                    && above <= side
                    && below <= 2 * side
            };
            if let Some(inner) = sizes.iter().flatten().copied().find(fills) {
                window.bounds = Some(inner);
                break;
            }
            wrappers = keys
                .into_iter()
                .zip(sizes)
                .filter(|(_, size)| *size == Some(whole))
                .map(|(key, _)| key)
                .collect();
        }
    }
    Ok(())
}
