//! The rows and cells of GTK 3 tree views.

use a11y_core::{Result, Role, States, Traits};
use atspi::Role as Native;
use foldhash::{HashMap, HashSet};

use crate::model::node::Node;
use crate::protocol::call::{Arguments, Call};
use crate::protocol::constants::ACTION;
use crate::protocol::flags::Interfaces;
use crate::session::context::Walk;
use crate::toolkit::gtk3::widget::{is_widget, scrolls};

/// The apps that are known to edit their lists without emitting `row-changed`. HomeBank does so up
/// to version 5.9 at least.
const APPS_WITH_SILENT_EDITS: [&str; 1] = ["homebank"];

/// Whether a node is a tree view. Its cells update their text only when the model emits
/// `row-changed`, which an app that draws the cells from its own data need not do.
pub(super) fn is_tree_view(node: &Node) -> bool {
    matches!(node.native_role(), Native::Table | Native::TreeTable)
        && is_widget(node)
        && node.element.size.is_some()
        && !node.element.has(Traits::SHEET)
}

/// Marks the rows that are scrolled out of view by their bounds, because every cell claims to be
/// showing.
pub(super) fn mark_rows_out_of_view(walk: &mut Walk) -> Result<()> {
    let scrolling_row = |index: usize| {
        let row = &walk.nodes[index];
        let table = walk.nodes[index].parent?;
        let is_data = row.element.role == Role::Row
            && row.element.position.is_some()
            && !row.element.has(Traits::SHEET);
        Some((index, table, *row.children.first()?))
            .filter(|_| is_data && walk.parent(table).is_some_and(|pane| scrolls(walk, pane)))
    };
    let rows: Vec<_> = (0..walk.nodes.len()).filter_map(scrolling_row).collect();
    walk.measure(rows.iter().flat_map(|&(_, table, cell)| [table, cell]))?;
    for (row, table, first_cell) in rows {
        let [view, bounds] = [table, first_cell].map(|index| walk.nodes[index].element.bounds);
        let shows = view
            .zip(bounds)
            .is_some_and(|(view, bounds)| bounds.bottom() > view.y && bounds.y < view.bottom());
        for cell in walk.nodes[row].children.clone() {
            walk.nodes[cell].element.states.set(States::OFFSCREEN, !shows);
        }
    }
    Ok(())
}

/// Finds the cells that are check boxes. An app's custom renderers also lack text and an image, so
/// the "toggle" action is what distinguishes a check box.
pub(super) fn find_toggle_cells(walk: &mut Walk) -> Result<HashSet<usize>> {
    let is_bare = |node: &Node| {
        let has_content = node.interfaces.intersects(Interfaces::TEXT | Interfaces::IMAGE)
            || !node.children.is_empty();
        node.native_role() == Native::TableCell
            && is_widget(node)
            && node.interfaces.contains(Interfaces::ACTION)
            && !has_content
    };
    let bare: Vec<_> = (0..walk.nodes.len()).filter(|&index| is_bare(&walk.nodes[index])).collect();
    let first_action = |&index: &usize| {
        Call::on(walk.nodes[index].key(), ACTION, "GetName").with(Arguments::Index(0))
    };
    let names = walk.session.query_each(&bare, first_action)?;
    Ok(bare
        .into_iter()
        .zip(names)
        .filter(|(_, name)| name.get::<String>().as_deref() == Some("toggle"))
        .map(|(index, _)| index)
        .collect())
}

/// Whether all of a cell's renderers draw icons. GTK tells neither which icon, nor whether there is one.
fn is_only_icons(walk: &Walk, index: usize) -> bool {
    let node = &walk.nodes[index];
    match &node.children[..] {
        [] => node.interfaces.contains(Interfaces::IMAGE) && node.element.name.is_empty(),
        parts => parts.iter().all(|&part| is_only_icons(walk, part)),
    }
}

/// Gives a cell its real role. GTK calls every renderer in a column a "cell".
pub(super) fn refine_cell(walk: &mut Walk, index: usize, toggle_cells: &HashSet<usize>) {
    let node = &walk.nodes[index];
    let role = match node.interfaces {
        _ if !node.children.is_empty() => Role::Cell,
        has if has.contains(Interfaces::TEXT) => Role::Text,
        _ if toggle_cells.contains(&index) => Role::Checkbox,
        _ => Role::Img,
    };
    let has_image = node.interfaces.contains(Interfaces::IMAGE);
    let toggles = if role == Role::Checkbox { Traits::TOGGLES_BY_SPACE } else { Traits::empty() };
    let is_part =
        walk.parent(index).is_some_and(|parent| parent.native_role() == Native::TableCell);
    if is_part {
        // A sidebar has one renderer for headings and one for items. The hidden one does not report
        // being hidden, and repeats the other's text.
        let siblings = walk.parent(index).into_iter().flat_map(|parent| &parent.children);
        let is_repeat = siblings.take_while(|&&other| other != index).any(|&other| {
            let other = &walk.nodes[other];
            other.interfaces.contains(Interfaces::TEXT) && other.element.name == node.element.name
        });
        let element = &mut walk.nodes[index].element;
        element.role = role;
        element.traits |= toggles;
        if (role == Role::Img && !has_image) || (role == Role::Text && is_repeat) {
            element.name.clear();
        }
        element.states -= States::SELECTED | States::FOCUSABLE | States::FOCUSED;
    } else if is_only_icons(walk, index) || (role == Role::Img && node.element.name.is_empty()) {
        // A progress bar or an app's own renderer has no text either.
        walk.nodes[index].element.traits |= Traits::UNREAD_ICON;
    } else if role == Role::Checkbox {
        // GTK has one object for the cell and its check box, but we need two elements.
        let inner = walk.nodes[index].element.clone();
        let Some(added) = walk.add(format!("{}#box", inner.handle.key).into(), Some(index)) else {
            return;
        };
        let cell_handle = std::mem::replace(&mut walk.nodes[added].element, inner).handle;
        walk.nodes[index].element.handle = cell_handle;
        walk.nodes[index].element.states -= States::CHECKABLE | States::CHECKED;
        walk.nodes[added].element.role = role;
        walk.nodes[added].element.traits |= toggles;
        walk.nodes[added].element.states -= States::SELECTED | States::FOCUSED;
    }
}

/// Marks the cells of columns that draw one of several renderers in each row. Every renderer claims to
/// show, and keeps the value of the last row that used it. Their widths are those of one row, whichever
/// GTK laid out last, so they tell only that the column is of this kind.
pub(super) fn mark_alternative_renderers(walk: &mut Walk) -> Result<()> {
    let has_content = |node: &Node| {
        node.element.role == Role::Checkbox
            || (node.element.role == Role::Text && !node.element.name.is_empty())
    };
    let mut columns = HashMap::<_, Vec<(usize, Vec<usize>)>>::default();
    for (index, cell) in walk.nodes.iter().enumerate() {
        let is_cell =
            cell.native_role() == Native::TableCell && is_widget(cell) && cell.children.len() > 1;
        let Some(row) = walk.parent(index).filter(|_| is_cell) else { continue };
        let parts: Vec<_> =
            cell.children.iter().copied().filter(|&part| has_content(&walk.nodes[part])).collect();
        if parts.len() > 1 {
            columns
                .entry((row.parent, row.children.iter().position(|&own| own == index)))
                .or_default()
                .push((index, parts));
        }
    }
    for cells in columns.into_values() {
        let sample = cells.iter().max_by_key(|(index, parts)| {
            (!walk.nodes[*index].element.is(States::OFFSCREEN), parts.len())
        });
        let Some((_, parts)) = sample else { continue };
        walk.measure(parts.clone())?;
        let is_drawn = |part: &&usize| {
            walk.nodes[**part].element.bounds.is_some_and(|bounds| bounds.width > 0)
        };
        // One text that comes and goes beside another is only a badge, such as a count.
        let has_alternatives = match parts.iter().filter(is_drawn).collect::<Vec<_>>()[..] {
            [&only] => parts.len() > 2 || walk.nodes[only].element.role == Role::Checkbox,
            _ => false,
        };
        for (index, _) in cells.iter().filter(|_| has_alternatives) {
            for part in walk.nodes[*index].children.clone() {
                walk.nodes[part].dropped = true;
            }
            let cell = &mut walk.nodes[*index].element;
            cell.name.clear();
            cell.states -= States::CHECKABLE | States::CHECKED;
            cell.traits |= Traits::UNREAD_CHOICE;
        }
    }
    Ok(())
}

/// Marks a tree view whose cells may keep their old text after an edit.
pub(super) fn mark_stale_text(walk: &mut Walk, index: usize) {
    let link = &walk.session.app;
    let is_silent = APPS_WITH_SILENT_EDITS.contains(&&*link.name);
    let has_row_events =
        link.peer.history.lock().tables_with_row_events.contains(walk.nodes[index].key());
    let traits = &mut walk.nodes[index].element.traits;
    traits.set(Traits::CACHED_TEXT, is_silent || !has_row_events);
    traits.set(Traits::SILENT_EDITS, is_silent);
}
