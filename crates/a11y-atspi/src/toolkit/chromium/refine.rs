//! Corrects the names and values in Chromium's pages and in its own controls.

use a11y_core::{Result, Role, States, Traits, Unread};
use atspi::{Role as Native, State};

use crate::protocol::call::{Call, get_attributes};
use crate::protocol::constants::{ACCESSIBLE, LABELLED_BY};
use crate::protocol::reply::find_attribute;
use crate::session::context::Walk;
use crate::toolkit::web::forms::{is_input, set_select_value};

/// Renames each `<fieldset>` or table after its legend or caption. Chromium keeps the original name
/// when that text is replaced.
pub(super) fn rename_by_legends(walk: &mut Walk) -> Result<()> {
    let with_other_title = |index: usize| {
        let node = &walk.nodes[index];
        let first =
            &walk.nodes[*node.children.first().filter(|_| node.element.has(Traits::WEB))?];
        if node.element.name.is_empty()
            || !matches!(first.native_role(), Native::Label | Native::Caption)
        {
            return None;
        }
        let mut title = String::new();
        for &part in &first.children {
            title += &Some(&walk.nodes[part])
                .filter(|part| part.native_role() == Native::Static)?
                .element
                .name;
        }
        let differs = !title.split_whitespace().eq(node.element.name.split_whitespace());
        (differs && !title.trim().is_empty()).then(|| (index, first.key().clone(), title))
    };
    for (index, first, title) in
        (0..walk.nodes.len()).filter_map(with_other_title).collect::<Vec<_>>()
    {
        let relations = Call::on(walk.nodes[index].key(), ACCESSIBLE, "GetRelationSet");
        let [relations, attributes] = walk.session.query([relations, get_attributes(&first)])?;
        if relations.relation_target(LABELLED_BY) == Some(first)
            && matches!(&*find_attribute(&attributes, &["tag"]), "legend" | "caption")
        {
            walk.nodes[index].element.name = title;
        }
    }
    Ok(())
}

/// Reads the value of a `<select>` from the position of its choice. If a script changes a
/// `<select>` after an option was chosen in it, no option reports being selected, but the
/// `<select>` still has the position in its attributes.
pub(super) fn read_choices_by_position(walk: &mut Walk) -> Result<()> {
    let lacks_value = |&index: &usize| {
        let element = &walk.nodes[index].element;
        element.role == Role::Combobox
            && element.has(Traits::WEB)
            && !is_input(&walk.nodes[index])
            && element.value.is_none()
    };
    let selects: Vec<_> = (0..walk.nodes.len()).filter(lacks_value).collect();
    let replies =
        walk.session.query_each(&selects, |&index| get_attributes(walk.nodes[index].key()))?;
    for (index, reply) in selects.into_iter().zip(replies) {
        let number = |name| find_attribute(&reply, &[name]).parse::<usize>().ok();
        let Some(&list) = walk.nodes[index].children.first() else { continue };
        let options = &walk.nodes[list].children;
        let is_flat = number("setsize") == Some(options.len())
            && options.iter().all(|&option| walk.nodes[option].element.role == Role::Option);
        let chosen = number("posinset")
            .filter(|_| is_flat)
            .and_then(|position| options.get(position.checked_sub(1)?));
        walk.nodes[index].element.value =
            chosen.map(|&option| walk.nodes[option].element.name.trim().to_owned());
    }
    Ok(())
}

pub(super) fn refine_nodes(walk: &mut Walk) {
    for index in 0..walk.nodes.len() {
        let node = &mut walk.nodes[index];
        let is_leaf = node.children.is_empty() && !node.element.is(States::HIDDEN);
        match node.element.role {
            // An empty document or window is a placeholder for one that Chromium has yet to
            // describe.
            Role::Document if is_leaf && !node.has(State::Focusable) => {
                node.element.unread = Some(Unread::NotBuilt);
            }
            Role::Window if is_leaf && !node.element.name.is_empty() => {
                node.element.unread = Some(Unread::NotBuilt);
            }
            Role::Combobox if !node.has(State::Editable) && !node.element.has(Traits::WEB) => {
                set_select_value(walk, index)
            }
            // A label with children is only a container for its text and, often, its field.
            Role::Text if !is_leaf && node.native_role() != Native::Static => {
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
        .find(|(offset, _)| name[offset + 1..].split(' ').next().is_some_and(is_shortcut))
        .map_or(name, |(offset, _)| &name[..offset])
}

/// Removes the constantly changing figure from a tab's name, as in `Inbox - Memory usage - 23.8
/// MB`.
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
