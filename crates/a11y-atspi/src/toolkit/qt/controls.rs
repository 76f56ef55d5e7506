//! Corrects the names, values and states of Qt's controls.

use a11y_core::{Fields, Rect, Result, Role, States, Traits, Unread};
use atspi::{Role as Native, State};
use foldhash::HashSet;

use super::{file_dialog, menu, quick};
use crate::call::{ACCESSIBLE, ACTION, Batch, Call};
use crate::canvas;
use crate::fields::LABELLED_BY;
use crate::node::Node;
use crate::toolkit::Version;
use crate::walk::Walk;

pub(super) fn refine(walk: &mut Walk) -> Result<()> {
    // A widget that paints its own contents appears as a bare widget that takes the focus.
    canvas::mark(walk, |node| node.native() == Native::Filler && node.has(State::Focusable))?;
    let is_quick = quick::refine(walk)?;
    // An empty frame that takes the focus also paints its contents, and is named after some of
    // them.
    for at in shown(walk, |at, node| !is_quick[at] && is_painted_frame(node)) {
        walk.nodes[at].element.unread = Some(Unread::NotExposed);
    }
    // These native actions skip signals: setting a line edit's text emits no `textEdited` and
    // bypasses the validator, and toggling emits no `clicked`.
    let is_silent = |at: usize, node: &Node| match node.element.role {
        Role::Textbox => !node.element.is(States::MULTILINE),
        // A cell's text goes straight to the model, bypassing its editor and any widget that covers
        // it.
        Role::Cell | Role::TreeItem => walk.is_child_of(at, Role::Row),
        Role::Checkbox | Role::Radio => !is_quick[at],
        Role::Button => node.element.is(States::CHECKABLE) && !is_quick[at],
        _ => false,
    };
    for at in shown(walk, is_silent) {
        walk.nodes[at].element.traits |= Traits::SILENT_ACTION;
    }
    if walk.session.version < Version(6, 8) {
        hidden_check_boxes(walk);
    }
    tool_buttons(walk, &is_quick)?;
    empty_combos(walk)?;
    drop_borrowed_focus(walk);
    file_dialog::mark(walk)?;
    names(walk, &is_quick)
}

/// Infers which list items have a check box. An item reports being checked, but not being
/// checkable. If one item in a list is checked, the others are probably checkable.
fn hidden_check_boxes(walk: &mut Walk) {
    let is_item =
        |node: &Node| node.native() == Native::ListItem && node.element.position.is_some();
    let checked = shown(walk, |_, node| is_item(node) && node.element.is(States::CHECKED));
    let lists: HashSet<_> = checked.into_iter().map(|at| walk.nodes[at].parent).collect();
    for at in shown(walk, |_, node| is_item(node)) {
        let node = &mut walk.nodes[at];
        node.element.traits.set(Traits::HIDES_CHECK_BOX, !lists.contains(&node.parent));
        node.element.states.set(States::CHECKABLE, lists.contains(&node.parent));
    }
}

fn is_painted_frame(node: &Node) -> bool {
    // Qt 5 gives a frame the role of a window.
    (node.native() == Native::Panel || (node.native() == Native::Frame && node.parent.is_some()))
        && node.has(State::Focusable)
        && !node.element.is(States::CHECKABLE)
        && node.children.is_empty()
}

fn shown(walk: &Walk, test: impl Fn(usize, &Node) -> bool) -> Vec<usize> {
    let is_shown = |node: &Node| {
        !node.dropped && !node.element.is(States::HIDDEN) && !node.element.has(Traits::WEB)
    };
    (0..walk.nodes.len())
        .filter(|&at| is_shown(&walk.nodes[at]) && test(at, &walk.nodes[at]))
        .collect()
}

/// Corrects KDE's menu button, which KDE hides by giving it no size. Until it has been pressed, it
/// can be recognised only as the last button in its toolbar, enabled but with no actions.
fn tool_buttons(walk: &mut Walk, is_quick: &[bool]) -> Result<()> {
    let buttons = shown(walk, |at, node| {
        !is_quick[at] && node.native() == Native::Button && walk.is_child_of(at, Role::Toolbar)
    });
    walk.measure(buttons.iter().copied())?;
    let mut batch = Batch::<Node>::new();
    for at in buttons {
        let is_last = walk.parent(at).is_some_and(|bar| bar.children.last() == Some(&at));
        let button = &mut walk.nodes[at].element;
        if button.bounds.is_some_and(Rect::is_empty) {
            button.states |= States::HIDDEN;
        } else if is_last && !button.is(States::DISABLED) && !button.has(Traits::OPENS_MENU) {
            batch.add(at, Call::get(&button.handle.key, ACTION, "NActions"), |node, reply| {
                node.element.traits.set(Traits::OPENS_MENU, reply.count().unwrap_or(0) == 0);
            });
        }
    }
    walk.session.run(batch, &mut walk.nodes)
}

/// Clears the name of an empty combo box. Qt names a combo box after its current text, or after its
/// label if that text is empty.
fn empty_combos(walk: &mut Walk) -> Result<()> {
    let combos =
        shown(walk, |_, node| node.element.role == Role::Combobox && node.element.value.is_none());
    let relations = |&at: &usize| Call::on(walk.nodes[at].key(), ACCESSIBLE, "GetRelationSet");
    for (&at, reply) in combos.iter().zip(walk.session.ask_each(&combos, relations)?) {
        let label = reply.related(LABELLED_BY);
        let has_labels_text = |other: &Node| {
            Some(other.key()) == label.as_ref() && other.element.name == walk.nodes[at].element.name
        };
        if walk.nodes.iter().any(has_labels_text) {
            walk.nodes[at].element.name.clear();
        }
        let combo = &mut walk.nodes[at].element;
        combo.labelled_by = label.map(|key| walk.session.handle(key));
        combo.known |= Fields::LABELLED_BY;
    }
    Ok(())
}

/// A widget with a focus proxy reports the focus whenever its proxy has it, so two widgets can seem
/// focused.
fn drop_borrowed_focus(walk: &mut Walk) {
    let focused = shown(walk, |_, node| node.element.is(States::FOCUSED));
    let has_keys = |at: usize| {
        matches!(
            walk.nodes[at].element.role,
            Role::Textbox | Role::Table | Role::Listbox | Role::Img
        )
    };
    if focused.iter().any(|&at| has_keys(at)) {
        for at in focused {
            if walk.nodes[at].element.role == Role::Button {
                walk.nodes[at].element.states -= States::FOCUSED;
            }
        }
    }
}

fn names(walk: &mut Walk, is_quick: &[bool]) -> Result<()> {
    let mut tooltips = Batch::<Node>::new();
    for (at, &is_quick) in is_quick.iter().enumerate() {
        // Qt lists bars after the content that they are drawn above.
        let mut children = std::mem::take(&mut walk.nodes[at].children);
        let bars = [Role::Menubar, Role::Toolbar, Role::Tablist];
        children.sort_by_key(|&child| {
            bars.iter().position(|bar| *bar == walk.nodes[child].element.role).unwrap_or(bars.len())
        });
        walk.nodes[at].children = children;
        // A control with no label is named after the group box that it is in.
        let own = &walk.nodes[at].element;
        let has_groups_name = walk
            .parent(at)
            .is_some_and(|group| group.native() == Native::Panel && group.element.name == own.name);
        match own.role {
            _ if !has_groups_name || own.is(States::HIDDEN) => {}
            Role::Textbox
            | Role::Spinbutton
            | Role::Slider
            | Role::Progressbar
            | Role::Listbox
            | Role::Table => {
                walk.nodes[at].element.name.clear();
            }
            // The button's text may really equal the group's name, so it is cleared only if there
            // is a tooltip to use instead.
            Role::Button | Role::Checkbox => {
                tooltips.add(
                    at,
                    Call::get(&own.handle.key, ACCESSIBLE, "Description"),
                    |node, reply| {
                        if reply.property::<String>().is_some_and(|tooltip| !tooltip.is_empty()) {
                            node.element.name.clear();
                        }
                    },
                );
            }
            _ => {}
        }
        let in_row = walk.parent(at).is_some_and(|parent| parent.element.role == Role::Row);
        let has_children = !walk.nodes[at].children.is_empty();
        let element = &mut walk.nodes[at].element;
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
                element.known |= Fields::VALUE;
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
    walk.session.run(tooltips, &mut walk.nodes)
}
