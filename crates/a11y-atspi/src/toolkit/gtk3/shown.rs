//! Decides which GTK 3 widgets are hidden and which are only scrolled out of view.

use a11y_core::{Result, Role, States, Traits};
use atspi::{Role as Native, State};

use crate::model::node::Node;
use crate::read::visibility;
use crate::session::context::Walk;
use crate::toolkit::gtk3::icon_view::is_icon_item;
use crate::toolkit::gtk3::widget::{is_page_wrapper, is_widget, scrolls};

pub(crate) fn mark_by_widget_states(walk: &mut Walk, level: &[usize]) {
    let has_states = |&index: &usize| {
        !is_page_wrapper(&walk.nodes[index])
            && !is_shown_viewport(walk, index)
            && !is_tab_with_hidden_label(walk, index)
            && !is_icon_item(walk, index)
    };
    let nodes: Vec<_> = level.iter().copied().filter(has_states).collect();
    visibility::mark_by_states(walk, nodes);
}

/// Whether it is a menu of a menu bar whose entries need not be read. GTK reports an entry as
/// showing only while the item that opens its menu is selected.
pub(super) fn is_closed_menu(walk: &Walk, index: usize) -> bool {
    let node = &walk.nodes[index];
    !walk.options.hidden
        && node.native_role() == Native::Menu
        && walk.is_child_of(index, Role::Menubar)
        && is_widget(node)
        && !node.has(State::Selected)
}

/// A viewport wrongly reports that it is not showing once its contents have scrolled by its own
/// height.
fn is_shown_viewport(walk: &Walk, index: usize) -> bool {
    let node = &walk.nodes[index];
    node.native_role() == Native::Viewport
        && node.has(State::Visible)
        && walk.parent(index).is_some_and(|pane| pane.has(State::Showing))
}

/// A tab reports the states of its label, which an app that shows only icons has hidden. The selected
/// tab of a notebook that shows is never really hidden, so it tells whether the app does that.
fn is_tab_with_hidden_label(walk: &Walk, index: usize) -> bool {
    let seems_hidden =
        |tab: &Node| tab.native_role() == Native::PageTab && !tab.has(State::Visible);
    let hides_labels = |notebook: &Node| {
        let mut tabs = notebook.children.iter().map(|&tab| &walk.nodes[tab]);
        notebook.has(State::Showing)
            && is_widget(notebook)
            && tabs.any(|tab| tab.has(State::Selected) && seems_hidden(tab))
    };
    seems_hidden(&walk.nodes[index]) && walk.parent(index).is_some_and(hides_labels)
}

/// Decides which off-screen widgets are really hidden. GTK 3 reports hidden and scrolled-away
/// widgets alike (visible, not showing, no position), so this goes by their containers.
pub(crate) fn hide_unshown_widgets(walk: &mut Walk, level: &[usize]) -> Result<()> {
    let is_ambiguous = |&index: &usize| {
        let in_row =
            walk.ancestors(index).take(3).any(|ancestor| ancestor.element.role == Role::Row);
        walk.nodes[index].element.is(States::OFFSCREEN)
            && !in_row
            && !is_scrolled_tab(walk, index)
            && !walk.nodes[index].element.has(Traits::WEB)
    };
    let (maybe, hidden): (Vec<_>, Vec<_>) = level
        .iter()
        .copied()
        .filter(is_ambiguous)
        .partition(|&index| may_be_scrolled_away(walk, index));
    walk.measure(maybe.iter().filter_map(|&index| walk.nodes[index].parent).collect::<Vec<_>>())?;
    // A closed revealer is still showing, but has no width or no height.
    let in_flat_parent = |&index: &usize| {
        let bounds = walk.parent(index).and_then(|parent| parent.element.bounds);
        bounds.is_some_and(|bounds| bounds.width <= 1 || bounds.height <= 1)
    };
    for index in maybe.into_iter().filter(in_flat_parent).chain(hidden).collect::<Vec<_>>() {
        walk.nodes[index].element.states ^= States::OFFSCREEN | States::HIDDEN;
    }
    Ok(())
}

/// Whether it is a tab that does not fit in its strip. A notebook that has no strip shows none of its tabs.
fn is_scrolled_tab(walk: &Walk, index: usize) -> bool {
    let mut tabs = walk.parent(index).into_iter().flat_map(|notebook| &notebook.children);
    walk.nodes[index].element.role == Role::Tab
        && tabs.any(|&tab| walk.nodes[tab].has(State::Showing))
}

fn may_be_scrolled_away(walk: &Walk, index: usize) -> bool {
    let Some(parent) = walk.parent(index) else { return false };
    let is_showing = |&node: &usize| walk.nodes[node].has(State::Showing);
    let is_shown_by_parent = match parent.element.role {
        Role::Tab => parent.has(State::Selected),
        Role::Button => parent.has(State::Expanded),
        role => !role.is_menu_item() && parent.native_role() != Native::ScrollPane,
    };
    // A row that is not showing between two rows that are has been filtered out.
    let (before, after) =
        parent.children.split_at(parent.children.partition_point(|&child| child < index));
    let is_filtered = || {
        walk.nodes[index].element.role.is_item()
            && before.iter().any(is_showing)
            && after.iter().any(is_showing)
    };
    is_shown_by_parent
        && walk.ancestors(index).any(|ancestor| scrolls(walk, ancestor))
        && !is_filtered()
}
