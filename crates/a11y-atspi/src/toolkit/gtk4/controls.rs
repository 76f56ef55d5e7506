//! Folds the widgets that make up a control into one element with the right name and value.

use a11y_core::{Element, Fields, Result, Role, States, Traits, Unread};
use atspi::{Role as Native, State};

use crate::model::node::Node;
use crate::protocol::batch::Batch;
use crate::protocol::call::{get_attributes, get_text};
use crate::protocol::flags::Interfaces;
use crate::protocol::key::address;
use crate::protocol::reply::{clip_name, find_attribute};
use crate::session::context::Walk;
use crate::toolkit::gtk4::list;
use crate::toolkit::gtk4::widget::{is_popover, is_widget};

pub(super) fn fold(walk: &mut Walk) -> Result<()> {
    read_texts(walk)?;
    for index in 0..walk.nodes.len() {
        match walk.nodes[index].native_role() {
            _ if walk.nodes[index].is_foreign() => {}
            _ if walk.is_child_of(index, Role::Menubar) => {
                walk.nodes[index].element.traits |= Traits::OPENS_MENU;
            }
            Native::TreeTable => list::fold_column_view(walk, index),
            Native::Table => fold_grid(walk, index),
            _ => {}
        }
    }
    // Work from the leaves up, so that a control's parts are corrected before the control.
    for index in (0..walk.nodes.len()).rev() {
        if !walk.nodes[index].is_foreign() {
            fold_control(walk, index);
        }
    }
    Ok(())
}

/// Reads the text of labels and the shortcuts of menu items. An empty label is named after its
/// tooltip, and some labels have text but no name. A menu item that lists no labels has its
/// shortcut in an attribute, next to its mnemonic.
fn read_texts(walk: &mut Walk) -> Result<()> {
    let mut batch = Batch::<Node>::new();
    for (index, node) in walk.nodes.iter().enumerate() {
        if !is_widget(node) || node.element.is(States::HIDDEN) {
            continue;
        }
        let in_cell = || walk.ancestors(index).take(4).any(|outer| outer.element.role.is_cell());
        let may_be_tooltip = || node.element.description.is_empty() && in_cell();
        if node.native_role() == Native::Label
            && node.interfaces.contains(Interfaces::TEXT)
            && (node.element.name.is_empty() || may_be_tooltip())
        {
            batch.add(index, get_text(node.key(), 0, i32::MAX), |label, reply| {
                if let Some(text) = reply.get::<String>() {
                    label.element.name = clip_name(&text);
                }
            });
        } else if node.element.role.is_menu_item() && node.element.description.is_empty() {
            batch.add(index, get_attributes(address(&node.element)), |item, reply| {
                let keys = find_attribute(reply, &["keyshortcuts"]);
                let is_mnemonic = |keys: &str| {
                    keys.strip_prefix("Alt+").is_some_and(|key| {
                        key.chars().count() == 1 && !key.starts_with(char::is_uppercase)
                    })
                };
                let shortcut = keys.split(' ').find(|keys| !is_mnemonic(keys));
                shortcut.unwrap_or_default().clone_into(&mut item.element.description);
            });
        }
    }
    walk.session.run_batch(batch, &mut walk.nodes)
}

fn is_text(node: &Node) -> bool {
    node.element.role == Role::Text && !node.element.name.is_empty()
}

/// The first descendant of a control that passes `test`, ignoring the control's popover.
fn find_part(walk: &Walk, index: usize, test: &impl Fn(&Node) -> bool) -> Option<usize> {
    let shown = |&child: &usize| {
        let node = &walk.nodes[child];
        !node.dropped && !node.element.is(States::HIDDEN) && !is_popover(node)
    };
    let mut children = walk.nodes[index].children.iter().copied().filter(shown);
    children.find_map(|child| {
        if test(&walk.nodes[child]) { Some(child) } else { find_part(walk, child, test) }
    })
}

/// Turns a grid view or a flow box into a list of options. GTK reports it as a table that has cells
/// but no rows.
fn fold_grid(walk: &mut Walk, index: usize) {
    let items = walk.nodes[index].children.clone();
    if items.iter().any(|&item| walk.nodes[item].element.role == Role::Row) {
        return;
    }
    walk.nodes[index].element.role = Role::Listbox;
    for item in items {
        if walk.nodes[item].element.role != Role::Cell {
            continue;
        }
        walk.nodes[item].element.role = Role::Option;
        // An app may also give the role of a cell to the widget inside an item.
        if let Some(inner) = find_part(walk, item, &|node| node.element.role == Role::Cell) {
            walk.nodes[inner].element.role = Role::Generic;
            walk.nodes[inner].element.name.clear();
        }
    }
}

fn fold_control(walk: &mut Walk, index: usize) {
    match walk.nodes[index].element.role {
        Role::Button => fold_button(walk, index),
        Role::Combobox => fold_drop_down(walk, index),
        Role::Checkbox | Role::Switch => fold_switch_row(walk, index),
        Role::Tab | Role::Tablist => {
            // A tab's label has the same name without the mnemonic.
            let has_label = walk.find_shown(index, &is_text).is_some();
            let name = &mut walk.nodes[index].element.name;
            if matches!(&**name, "Tab" | "Tab list") || (name.contains('_') && has_label) {
                name.clear();
            }
        }
        // A menu item's second label is its shortcut.
        role if role.is_menu_item() && !walk.nodes[index].element.name.is_empty() => {
            let is_other =
                |part: &Node| is_text(part) && part.element.name != walk.nodes[index].element.name;
            if let Some(shortcut) = find_part(walk, index, &is_other) {
                walk.nodes[index].element.description =
                    std::mem::take(&mut walk.nodes[shortcut].element.name);
            }
        }
        // GTK names a cell after everything in it, including tooltips.
        Role::Cell
            if find_part(walk, index, &|node| node.native_role() == Native::Label).is_some() =>
        {
            walk.nodes[index].element.name.clear();
            drop_icons_named_after_text(walk, index);
        }
        Role::ListItem | Role::Option => fold_item(walk, index),
        Role::List => fold_list_box(walk, index),
        // A drop-down's popover has the role of the list in it.
        Role::Listbox if is_popover(&walk.nodes[index]) => {
            walk.nodes[index].element.role = Role::Group
        }
        Role::Generic
            if walk.nodes[index].element.unread.is_some() || is_popover(&walk.nodes[index]) =>
        {
            walk.nodes[index].element.role = Role::Group;
        }
        Role::Generic if !walk.nodes[index].element.name.is_empty() => {
            fold_split_button(walk, index)
        }
        // A scroll bar's value is on the range widget inside it.
        Role::Scrollbar => {
            if let [range] = walk.nodes[index].children[..] {
                let Element { handle, traits, .. } = walk.nodes[range].element.clone();
                walk.nodes[index].element.handle = handle;
                walk.nodes[index].element.traits = traits;
                walk.nodes[range].dropped = true;
            }
        }
        _ => {}
    }
}

fn fold_list_box(walk: &mut Walk, index: usize) {
    // An app may give the role of a list to a container that holds one.
    if walk.nodes[index]
        .children
        .iter()
        .any(|&part| walk.nodes[part].native_role() == Native::ScrollPane)
    {
        walk.nodes[index].element.role = Role::Generic;
        return;
    }
    walk.nodes[index].element.role = Role::Listbox;
    for item in walk.nodes[index].children.clone() {
        let item = &mut walk.nodes[item].element;
        if item.role == Role::ListItem {
            item.role = Role::Option;
        }
    }
}

/// Names an item after the first text that it shows. GTK's name for it may be its tooltip, or all
/// of its texts joined.
fn fold_item(walk: &mut Walk, index: usize) {
    let Some(label) = find_part(walk, index, &is_text) else { return };
    let text = walk.nodes[label].element.name.clone();
    drop_icons_named_after_text(walk, index);
    // A settings row serves only as the label of the field in it.
    let is_field = |node: &Node| {
        node.element.role.is_toggle()
            || (node.element.role.has_value() && node.element.role.is_control())
    };
    if let Some(field) = find_part(walk, index, &is_field)
        && [text.as_str(), ""].contains(&walk.nodes[field].element.name.as_str())
        && !walk.nodes[index].element.is(States::SELECTABLE | States::EXPANDED | States::COLLAPSED)
        && !walk.nodes[field].element.is(States::READONLY)
    {
        walk.nodes[field].element.name = text;
        walk.nodes[label].dropped = true;
        walk.nodes[index].element.role = Role::Generic;
        return walk.nodes[index].element.name.clear();
    }
    let element = &mut walk.nodes[index].element;
    let old_name = std::mem::replace(&mut element.name, text);
    if element.description.is_empty() && !old_name.starts_with(&element.name) {
        element.description = old_name;
    }
}

/// Drops icons that are named after the text beside them, since they only repeat it.
fn drop_icons_named_after_text(walk: &mut Walk, index: usize) {
    let Some(label) = find_part(walk, index, &is_text) else { return };
    let text = walk.nodes[label].element.name.clone();
    while let Some(icon) =
        find_part(walk, index, &|node| node.element.role == Role::Img && node.element.name == text)
    {
        walk.nodes[icon].dropped = true;
    }
}

/// libadwaita's split button has the name that belongs to its main button, and the main button is
/// named after the menu button.
fn fold_split_button(walk: &mut Walk, index: usize) {
    let [main, shell] = walk.nodes[index].children[..] else { return };
    if walk.nodes[main].native_role() == Native::Button
        && walk.nodes[shell].native_role() == Native::Button
        && walk.nodes[shell].element.role == Role::Generic
    {
        walk.nodes[main].element.name = std::mem::take(&mut walk.nodes[index].element.name);
    }
}

/// A libadwaita switch row has the role of the switch in it, and only that switch has an action.
fn fold_switch_row(walk: &mut Walk, index: usize) {
    let outer = walk.nodes[index].element.clone();
    let Some(inner) = find_part(walk, index, &|node| node.element.role == outer.role) else {
        return;
    };
    if let Some(title) =
        find_part(walk, index, &|node| is_text(node) && node.element.name == outer.name)
    {
        walk.nodes[title].dropped = true;
    }
    let switch = &mut walk.nodes[inner].element;
    switch.states |= outer.states & States::FOCUSED;
    if switch.name.is_empty() {
        switch.name = outer.name;
    }
    walk.nodes[index].element.role = Role::Generic;
    walk.nodes[index].element.name.clear();
}

fn fold_button(walk: &mut Walk, index: usize) {
    // GTK includes an open expander's contents in its name.
    if let Some(label) =
        find_part(walk, index, &is_text).filter(|_| walk.nodes[index].has(State::Expanded))
        && walk.nodes[index].element.name.starts_with(&walk.nodes[label].element.name)
    {
        walk.nodes[index].element.name = walk.nodes[label].element.name.clone();
    }
    let node = &mut walk.nodes[index];
    if node.has(State::Pressed) {
        node.element.states |= States::CHECKABLE | States::CHECKED;
    }
    // GTK builds the name from both the label and the relation to that label, giving "7 7".
    let name = &mut node.element.name;
    let plain = name.replacen('_', "", 1);
    let doubled = |name: &str| {
        let half = name.len() / 2;
        (name.as_bytes().get(half) == Some(&b' ') && name[..half] == name[half + 1..])
            .then(|| name[..half].to_owned())
    };
    if let Some(once) = doubled(name).or_else(|| doubled(&plain)) {
        *name = once;
    }
    // A menu button is a wrapper around the button that has the action.
    let is_button = |child: &usize| walk.nodes[*child].element.role == Role::Button;
    if let Some(inner) = walk.nodes[index].children.iter().copied().find(is_button) {
        let outer = &mut walk.nodes[index].element;
        outer.role = Role::Generic;
        let name = std::mem::take(&mut outer.name);
        let description = outer.description.clone();
        let bounds = outer.bounds;
        let inner = &mut walk.nodes[inner].element;
        if inner.name.is_empty() {
            inner.name = name;
            inner.description = description;
        }
        inner.bounds = inner.bounds.or(bounds);
        inner.traits |= Traits::OPENS_MENU;
        let open = inner.is(States::CHECKED);
        inner.states -= States::CHECKABLE | States::CHECKED;
        inner.states |= if open { States::EXPANDED } else { States::COLLAPSED };
    }
}

/// A drop-down shows its value in a button inside it, and a libadwaita combo row shows it in a list
/// with one item.
fn fold_drop_down(walk: &mut Walk, index: usize) {
    let has_field = find_part(walk, index, &|node| node.element.role == Role::Textbox).is_some();
    let face = find_part(walk, index, &|node| node.element.role == Role::Listbox)
        .or_else(|| find_part(walk, index, &|node| node.element.role == Role::Button));
    let Some(face) = face else { return };
    let label = walk.find_shown(face, &is_text).map(|label| walk.nodes[label].element.name.clone());
    let states = walk.nodes[face].element.states;
    let is_open = walk.find_shown(index, &is_popover).is_some();
    // The old combo box draws its value itself.
    let is_drawn = walk.find_shown(face, &|part| part.element.unread.is_some()).is_some()
        || (label.is_none()
            && !has_field
            && walk.nodes[index].interfaces.contains(Interfaces::SELECTION));
    walk.nodes[face].dropped = true;
    let has_title = find_part(walk, index, &is_text).is_some();
    let element = &mut walk.nodes[index].element;
    // A drop-down with no label is named after its value.
    if !has_title && label.as_ref() == Some(&element.name) {
        element.name.clear();
        element.loaded |= Fields::LABELLED_BY;
    }
    element.value = label;
    element.unread = is_drawn.then_some(Unread::NotExposed);
    element.loaded |= Fields::VALUE;
    element.states |= states & (States::FOCUSABLE | States::FOCUSED);
    element.states.set(States::EXPANDED, is_open || states.contains(States::CHECKED));
}
