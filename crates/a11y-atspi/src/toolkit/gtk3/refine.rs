//! Corrects a tree of GTK 3 widgets after it has been read.

use a11y_core::{Fields, Result, Role, States, Traits, Unread};
use atspi::{Role as Native, State};

use crate::model::node::Node;
use crate::protocol::call::Call;
use crate::protocol::constants::ACCESSIBLE;
use crate::session::context::Walk;
use crate::toolkit::gtk::order;
use crate::toolkit::gtk3::combo_box::read_combo_values;
use crate::toolkit::gtk3::icon_view::refine_icon_views;
use crate::toolkit::gtk3::tree_view::{
    find_toggle_cells, is_tree_view, mark_alternative_renderers, mark_rows_out_of_view,
    mark_stale_text, refine_cell,
};
use crate::toolkit::gtk3::widget::{is_page_wrapper, is_widget};

pub(crate) fn refine_widgets(walk: &mut Walk) -> Result<()> {
    read_combo_values(walk)?;
    mark_rows_out_of_view(walk)?;
    inherit_tooltips(walk)?;
    mark_list_headers(walk)?;
    mark_model_buttons(walk)?;
    let toggles = find_toggle_cells(walk)?;
    for index in 0..walk.nodes.len() {
        if is_page_wrapper(&walk.nodes[index]) {
            walk.nodes[index].element.states -= States::DISABLED;
        }
        if draws_its_own_items(walk, index) {
            let element = &mut walk.nodes[index].element;
            element.role = Role::Group;
            element.unread = Some(Unread::NotExposed);
        }
        if is_status_bar(&walk.nodes[index]) {
            walk.nodes[index].element.unread = Some(Unread::NotExposed);
        }
        // WebKit's page is as long as its content and moves when scrolled, so it can seem off
        // screen.
        if walk.nodes[index].native_role() == Native::DocumentWeb
            && !walk.parent(index).is_some_and(|ancestor| ancestor.element.has(Traits::WEB))
        {
            walk.nodes[index].element.states -= States::OFFSCREEN;
        }
        if is_item_of_widget(walk, index) {
            walk.nodes[index].element.traits |= Traits::SILENT_ACTION;
        }
        if is_tree_view(&walk.nodes[index]) {
            mark_stale_text(walk, index);
        }
        if walk.nodes[index].native_role() == Native::TableCell && is_widget(&walk.nodes[index]) {
            refine_cell(walk, index, &toggles);
        }
    }
    mark_alternative_renderers(walk)?;
    refine_icon_views(walk)?;
    // Boxes are skipped: they already list their children in order, and each position costs GTK a
    // call to the X server.
    let mut containers = order::containers(walk);
    containers.retain(|&index| {
        walk.nodes[index].native_role() != Native::Filler && is_widget(&walk.nodes[index])
    });
    let children: Vec<_> =
        containers.iter().flat_map(|&index| order::shown_children(walk, index)).collect();
    walk.measure(children)?;
    reverse_unplaced_grids(walk, &containers);
    order::sort(walk, &containers);
    Ok(())
}

/// Selecting such an item only highlights it. Many apps respond to the cursor, to a press or to the
/// item's activation instead, and go on showing the item that was selected before.
fn is_item_of_widget(walk: &Walk, index: usize) -> bool {
    let node = &walk.nodes[index];
    node.element.role.is_item()
        && !node.element.has(Traits::SHEET)
        && is_widget(node)
        && walk.parent(index).is_some_and(is_widget)
}

/// Marks the check and radio items of a popover menu, which never report being checked. Only their
/// height distinguishes them from real check boxes: they are as tall as the menu's other entries.
fn mark_model_buttons(walk: &mut Walk) -> Result<()> {
    const MIN_ENTRY_HEIGHT: i32 = 24;
    let is_popover = |node: &Node| node.native_role() == Native::Panel && node.has(State::Modal);
    let is_entry = |&index: &usize| {
        let node = &walk.nodes[index];
        matches!(node.native_role(), Native::CheckBox | Native::RadioButton | Native::Button)
            && node.has(State::Showing)
            && is_widget(node)
            && walk.ancestors(index).any(is_popover)
    };
    let entries: Vec<_> = (0..walk.nodes.len()).filter(is_entry).collect();
    let (plain, toggles): (Vec<_>, Vec<_>) =
        entries.iter().partition(|&&index| walk.nodes[index].native_role() == Native::Button);
    if toggles.is_empty() {
        return Ok(());
    }
    walk.measure(entries)?;
    let height = |index: usize| walk.nodes[index].element.bounds.map(|bounds| bounds.height);
    let min_height = plain.into_iter().filter_map(height).fold(MIN_ENTRY_HEIGHT, i32::min);
    let is_model = |&index: &usize| {
        height(index) >= Some(min_height) && !walk.nodes[index].has(State::Checked)
    };
    for index in toggles.into_iter().filter(is_model).collect::<Vec<_>>() {
        walk.nodes[index].element.traits |= Traits::UNREAD_CHECK;
    }
    Ok(())
}

/// Marks list boxes that have headers between their rows. GTK does not list the headers, so they
/// are detected from the gaps that they leave.
fn mark_list_headers(walk: &mut Walk) -> Result<()> {
    // A shorter header is only a separator.
    const MIN_HEADER_HEIGHT: i32 = 14;
    for list in 0..walk.nodes.len() {
        let node = &walk.nodes[list];
        if node.native_role() != Native::ListBox
            || !is_widget(node)
            || node.element.unread.is_some()
        {
            continue;
        }
        let is_showing = |&row: &usize| walk.nodes[row].has(State::Showing);
        let rows: Vec<_> = node.children.iter().copied().filter(is_showing).collect();
        walk.measure(rows.iter().copied().chain([list]))?;
        let Some(bounds) = walk.nodes[list].element.bounds else { continue };
        let mut row_bounds: Vec<_> =
            rows.iter().filter_map(|&row| walk.nodes[row].element.bounds).collect();
        row_bounds.sort_by_key(|row| row.y);
        // The gap above the first row counts only if the list is not scrolled.
        let is_at_top = rows.first() == walk.nodes[list].children.first();
        let above =
            row_bounds.first().filter(|_| is_at_top).map(|row| row.y.saturating_sub(bounds.y));
        let between = row_bounds.windows(2).map(|pair| pair[1].y.saturating_sub(pair[0].bottom()));
        if between.chain(above).any(|gap| gap >= MIN_HEADER_HEIGHT) {
            walk.nodes[list].element.unread = Some(Unread::Headers);
        }
    }
    Ok(())
}

/// Reverses the children of grids whose children have no positions, as in a row that is scrolled
/// away. A grid lists its children last first. The order in which they were added is the best
/// guess, and keeps the row's name stable.
fn reverse_unplaced_grids(walk: &mut Walk, containers: &[usize]) {
    for &index in containers {
        let node = &walk.nodes[index];
        let is_grid = node.native_role() == Native::Panel
            && (node.has(State::Horizontal) || node.has(State::Vertical));
        if is_grid
            && order::shown_children(walk, index)
                .all(|child| walk.nodes[child].element.bounds.is_none())
        {
            walk.nodes[index].children.reverse();
        }
    }
}

/// Copies a tool item's tooltip to the button that fills it, which has no name or description of
/// its own.
fn inherit_tooltips(walk: &mut Walk) -> Result<()> {
    let with_holder = |index: usize| {
        let button = &walk.nodes[index].element;
        let is_bare = button.role == Role::Button
            && button.name.is_empty()
            && button.description.is_empty()
            && !button.is(States::HIDDEN)
            && is_widget(&walk.nodes[index]);
        let holder =
            walk.parent(index).filter(|ancestor| is_bare && ancestor.children.len() == 1)?;
        (holder.element.role == Role::Generic).then(|| (index, holder.key().clone()))
    };
    let buttons: Vec<_> = (0..walk.nodes.len()).filter_map(with_holder).collect();
    let tooltips = walk
        .session
        .query_each(&buttons, |(_, holder)| Call::get(holder, ACCESSIBLE, "Description"))?;
    for ((index, _), tooltip) in buttons.into_iter().zip(tooltips) {
        let button = &mut walk.nodes[index].element;
        let tooltip = tooltip.name();
        if !tooltip.is_empty() {
            button.description = tooltip;
            button.loaded |= Fields::DESCRIPTION;
        }
    }
    Ok(())
}

/// Whether a node scrolls and takes the focus but has no children, like a file manager's icon view
/// or Gnumeric's grid.
fn draws_its_own_items(walk: &Walk, index: usize) -> bool {
    let node = &walk.nodes[index];
    let is_blank = node.children.is_empty()
        && matches!(node.native_role(), Native::Panel | Native::Unknown | Native::DrawingArea);
    let mut beside = walk.parent(index).into_iter().flat_map(|parent| &parent.children);
    let is_bar = |&other: &usize| walk.nodes[other].native_role() == Native::ScrollBar;
    is_blank
        && is_widget(node)
        && node.has(State::Focusable)
        && node.has(State::Showing)
        && beside.any(|other| is_bar(other) || walk.nodes[*other].children.iter().any(is_bar))
}

/// A status bar reports its message as its name, and never lists the widgets that an app has added
/// to it. Nothing tells whether there are any.
fn is_status_bar(node: &Node) -> bool {
    node.native_role() == Native::StatusBar
        && is_widget(node)
        && node.has(State::Showing)
        && node.children.is_empty()
}
