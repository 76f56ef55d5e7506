//! Corrects the names, values and states of Qt's controls.

use a11y_core::{Fields, Rect, Result, Role, States, Traits, Unread};
use atspi::{Role as Native, State};
use foldhash::HashSet;

use crate::model::node::Node;
use crate::model::version::Version;
use crate::protocol::batch::Batch;
use crate::protocol::call::Call;
use crate::protocol::constants::{ACCESSIBLE, ACTION, LABELLED_BY};
use crate::read::canvas;
use crate::session::context::Walk;
use crate::toolkit::qt::file_dialog;
use crate::toolkit::qt::group_box::{self, may_be_group};
use crate::toolkit::qt::item_states;
use crate::toolkit::qt::menu;
use crate::toolkit::qt::quick;
use crate::toolkit::qt::untyped;

pub(super) fn refine(walk: &mut Walk) -> Result<()> {
    // A widget that paints its own contents appears as a bare widget that takes the focus.
    canvas::mark(walk, |node| node.native_role() == Native::Filler && node.has(State::Focusable))?;
    let is_quick = quick::refine(walk)?;
    // An empty frame that takes the focus also paints its contents, and is named after some of
    // them.
    for index in shown_widgets(walk, |index, node| !is_quick[index] && is_painted_frame(node)) {
        walk.nodes[index].element.unread = Some(Unread::NotExposed);
    }
    // These native actions skip signals: setting a line edit's text emits no `textEdited` and
    // bypasses the validator, and toggling emits no `clicked`.
    let is_silent = |index: usize, node: &Node| match node.element.role {
        Role::Textbox => !node.element.is(States::MULTILINE),
        // A cell's text goes straight to the model, bypassing its editor and any widget that covers
        // it.
        Role::Cell | Role::TreeItem => walk.is_child_of(index, Role::Row),
        Role::Checkbox | Role::Radio => !is_quick[index],
        Role::Button => node.element.is(States::CHECKABLE) && !is_quick[index],
        _ => false,
    };
    for index in shown_widgets(walk, is_silent) {
        walk.nodes[index].element.traits |= Traits::SILENT_ACTION;
    }
    if walk.session.version < Version(6, 8) {
        infer_check_boxes(walk);
    }
    item_states::mark(walk)?;
    refine_tool_buttons(walk, &is_quick)?;
    clear_empty_combo_names(walk)?;
    drop_proxy_focus(walk);
    drop_focus_of_current_items(walk);
    file_dialog::mark(walk)?;
    group_box::name_nested(walk);
    refine_names_and_order(walk, &is_quick)?;
    untyped::mark(walk, &is_quick)?;
    group_box::split_checkable(walk, &is_quick);
    Ok(())
}

/// Infers which list items have a check box. An item reports being checked, but not being
/// checkable. If one item in a list is checked, the others are probably checkable.
fn infer_check_boxes(walk: &mut Walk) {
    let is_item =
        |node: &Node| node.native_role() == Native::ListItem && node.element.position.is_some();
    let checked = shown_widgets(walk, |_, node| is_item(node) && node.element.is(States::CHECKED));
    let lists: HashSet<_> = checked.into_iter().map(|index| walk.nodes[index].parent).collect();
    for index in shown_widgets(walk, |_, node| is_item(node)) {
        let node = &mut walk.nodes[index];
        node.element.traits.set(Traits::HIDES_CHECK_BOX, !lists.contains(&node.parent));
        node.element.states.set(States::CHECKABLE, lists.contains(&node.parent));
    }
    // In a table, the same goes for the cells of one column.
    let column_of = |walk: &Walk, index: usize| {
        Some((walk.parent(index)?.parent?, walk.nodes[index].element.column?))
    };
    let cells = shown_widgets(walk, |index, node| {
        matches!(node.element.role, Role::Cell | Role::TreeItem) && column_of(walk, index).is_some()
    });
    let checked = cells.iter().filter(|&&index| walk.nodes[index].element.is(States::CHECKED));
    let columns: HashSet<_> = checked.map(|&index| column_of(walk, index)).collect();
    for index in cells {
        let has_box = columns.contains(&column_of(walk, index));
        walk.nodes[index].element.traits.set(Traits::HIDES_CHECK_BOX, !has_box);
        walk.nodes[index].element.states.set(States::CHECKABLE, has_box);
    }
}

fn is_painted_frame(node: &Node) -> bool {
    // Qt 5 gives a frame the role of a window.
    (node.native_role() == Native::Panel
        || (node.native_role() == Native::Frame && node.parent.is_some()))
        && node.has(State::Focusable)
        && !node.element.is(States::CHECKABLE)
        && node.children.is_empty()
}

fn shown_widgets(walk: &Walk, test: impl Fn(usize, &Node) -> bool) -> Vec<usize> {
    let is_shown = |node: &Node| {
        !node.dropped && !node.element.is(States::HIDDEN) && !node.element.has(Traits::WEB)
    };
    (0..walk.nodes.len())
        .filter(|&index| is_shown(&walk.nodes[index]) && test(index, &walk.nodes[index]))
        .collect()
}

/// Corrects KDE's menu button, which KDE hides by giving it no size. Until it has been pressed, it
/// can be recognised only as the last button in its toolbar, enabled but with no actions.
fn refine_tool_buttons(walk: &mut Walk, is_quick: &[bool]) -> Result<()> {
    let buttons = shown_widgets(walk, |index, node| {
        !is_quick[index]
            && node.native_role() == Native::Button
            && walk.is_child_of(index, Role::Toolbar)
    });
    walk.measure(buttons.iter().copied())?;
    let mut batch = Batch::<Node>::new();
    for index in buttons {
        let is_last = walk.parent(index).is_some_and(|bar| bar.children.last() == Some(&index));
        let button = &mut walk.nodes[index].element;
        if button.bounds.is_some_and(Rect::is_empty) {
            button.states |= States::HIDDEN;
        } else if is_last && !button.is(States::DISABLED) && !button.has(Traits::OPENS_MENU) {
            batch.add(index, Call::get(&button.handle.key, ACTION, "NActions"), |node, reply| {
                node.element.traits.set(Traits::OPENS_MENU, reply.count().unwrap_or(0) == 0);
            });
        }
    }
    walk.session.run_batch(batch, &mut walk.nodes)
}

/// Clears the name of an empty combo box. Qt names a combo box after its current text, or after its
/// label if that text is empty.
fn clear_empty_combo_names(walk: &mut Walk) -> Result<()> {
    let combos = shown_widgets(walk, |_, node| {
        node.element.role == Role::Combobox && node.element.value.is_none()
    });
    let relations =
        |&index: &usize| Call::on(walk.nodes[index].key(), ACCESSIBLE, "GetRelationSet");
    for (&index, reply) in combos.iter().zip(walk.session.query_each(&combos, relations)?) {
        let label = reply.relation_target(LABELLED_BY);
        let has_labels_text = |other: &Node| {
            Some(other.key()) == label.as_ref()
                && other.element.name == walk.nodes[index].element.name
        };
        if walk.nodes.iter().any(has_labels_text) {
            walk.nodes[index].element.name.clear();
        }
        let combo = &mut walk.nodes[index].element;
        combo.labelled_by = label.map(|key| walk.session.handle(key));
        combo.loaded |= Fields::LABELLED_BY;
    }
    Ok(())
}

/// A widget with a focus proxy reports the focus whenever its proxy has it, so two widgets can seem
/// focused.
fn drop_proxy_focus(walk: &mut Walk) {
    let focused = shown_widgets(walk, |_, node| node.element.is(States::FOCUSED));
    let has_keys = |index: usize| {
        matches!(
            walk.nodes[index].element.role,
            Role::Textbox | Role::Table | Role::Listbox | Role::Img
        )
    };
    if focused.iter().any(|&index| has_keys(index)) {
        for index in focused {
            if walk.nodes[index].element.role == Role::Button {
                walk.nodes[index].element.states -= States::FOCUSED;
            }
        }
    }
}

/// A view's current item reports the focus even while another widget of its window has it.
fn drop_focus_of_current_items(walk: &mut Walk) {
    let is_in_view =
        |index| walk.ancestors(index).any(|outer| outer.has(State::ManagesDescendants));
    let focused =
        shown_widgets(walk, |_, node| node.parent.is_some() && node.element.is(States::FOCUSED));
    let (mut items, widgets): (Vec<_>, Vec<_>) =
        focused.into_iter().partition(|&index| is_in_view(index));
    items.retain(|&item| {
        let role = walk.nodes[item].element.role;
        (role.is_item() || role.is_cell())
            && !walk
                .ancestors(item)
                .any(|outer| outer.parent.is_some() && outer.has(State::Focused))
            && widgets.iter().any(|&widget| walk.root_of(widget) == walk.root_of(item))
    });
    for item in items {
        walk.nodes[item].element.states -= States::FOCUSED;
    }
}

fn refine_names_and_order(walk: &mut Walk, is_quick: &[bool]) -> Result<()> {
    let mut tooltips = Batch::<Node>::new();
    for (index, &is_quick) in is_quick.iter().enumerate() {
        // Qt lists bars after the content that they are drawn above.
        let mut children = std::mem::take(&mut walk.nodes[index].children);
        let bars = [Role::Menubar, Role::Toolbar, Role::Tablist];
        children.sort_by_key(|&child| {
            bars.iter().position(|bar| *bar == walk.nodes[child].element.role).unwrap_or(bars.len())
        });
        walk.nodes[index].children = children;
        // A control with no label is named after the group box that it is in.
        let control = &walk.nodes[index].element;
        let has_groups_name = walk
            .parent(index)
            .is_some_and(|group| may_be_group(group) && group.element.name == control.name);
        match control.role {
            _ if !has_groups_name || control.is(States::HIDDEN) => {}
            Role::Textbox
            | Role::Spinbutton
            | Role::Slider
            | Role::Progressbar
            | Role::Listbox
            | Role::Table => {
                walk.nodes[index].element.name.clear();
            }
            Role::Generic if walk.nodes[index].native_role() == Native::Filler => {
                walk.nodes[index].element.name.clear();
            }
            // The button's text may really equal the group's name, so it is cleared only if there
            // is a tooltip to use instead.
            Role::Button | Role::Checkbox => {
                tooltips.add(
                    index,
                    Call::get(&control.handle.key, ACCESSIBLE, "Description"),
                    |node, reply| {
                        if reply.property::<String>().is_some_and(|tooltip| !tooltip.is_empty()) {
                            node.element.name.clear();
                        }
                    },
                );
            }
            _ => {}
        }
        let in_row = walk.parent(index).is_some_and(|parent| parent.element.role == Role::Row);
        let has_children = !walk.nodes[index].children.is_empty();
        let element = &mut walk.nodes[index].element;
        if element.role.is_menu_item() {
            menu::split_shortcut(element);
        }
        if element.position.is_some() && element.is(States::SELECTABLE) {
            element.traits |= Traits::SELECTS_ON_PRESS;
        }
        match element.role {
            // In Qt Quick, a menu item's children are its labels and not a submenu.
            Role::MenuItem if has_children && !is_quick => element.traits |= Traits::OPENS_MENU,
            // A combo box's name is its current text. Its label is available only as a relation.
            Role::Combobox if element.value.is_none() => {
                element.value = Some(std::mem::take(&mut element.name));
                element.loaded |= Fields::VALUE;
            }
            // A tab list is named after its current tab.
            Role::Tablist => element.name.clear(),
            // Before 6.5, the current tab reports being "focused" wherever the focus is.
            Role::Tab if element.is(States::FOCUSED) => {
                element.states = (element.states - States::FOCUSED) | States::SELECTED;
            }
            Role::TreeItem if in_row => element.role = Role::Cell,
            _ => {}
        }
    }
    walk.session.run_batch(tooltips, &mut walk.nodes)
}

/// Converts a tooltip to plain text. Qt returns the rich text that the app wrote.
pub(super) fn without_markup(text: String) -> String {
    if !text.starts_with('<') || !text.ends_with('>') {
        return text;
    }
    let parts = text.split('<').filter_map(|part| Some(part.split_once('>')?.1));
    parts.collect::<String>().replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
}
