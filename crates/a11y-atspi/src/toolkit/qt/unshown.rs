//! Hides what Qt takes off the screen without hiding it.

use a11y_core::{Rect, Result, Role, States, Traits};
use atspi::{Role as Native, State};

use crate::model::version::Version;
use crate::session::context::Walk;

/// A dock behind another's tab, and a collapsed part of a splitter, are moved to above and left of
/// what holds them.
pub(super) fn hide_parked_widgets(walk: &mut Walk, level: &[usize]) -> Result<()> {
    let may_be_parked = |&index: &usize| {
        let node = &walk.nodes[index];
        let is_dock = matches!(node.native_role(), Native::Frame | Native::Window);
        !node.element.is(States::HIDDEN)
            && walk
                .parent(index)
                .is_some_and(|parent| is_dock || parent.native_role() == Native::SplitPane)
    };
    let widgets: Vec<_> = level.iter().copied().filter(may_be_parked).collect();
    let parents: Vec<_> = widgets.iter().filter_map(|&index| walk.nodes[index].parent).collect();
    walk.measure(widgets.iter().chain(&parents).copied())?;
    for (index, parent) in widgets.into_iter().zip(parents) {
        let [own, outer] = [index, parent].map(|index| walk.nodes[index].element.bounds);
        if own
            .zip(outer)
            .is_some_and(|(own, outer)| own.right() < outer.x && own.bottom() < outer.y)
        {
            walk.nodes[index].element.states |= States::HIDDEN;
        }
    }
    Ok(())
}

/// The cells of a hidden column only seem to be out of view, but its header has no width. That is
/// asked only of a column with no cell in view.
pub(super) fn hide_columns(walk: &mut Walk) -> Result<()> {
    for table in 0..walk.nodes.len() {
        if walk.nodes[table].element.role != Role::Table || walk.nodes[table].element.size.is_none()
        {
            continue;
        }
        let cells_of = |row: &usize| walk.nodes[*row].children.clone();
        let rows = &walk.nodes[table].children;
        let mut headers = rows.first().map(cells_of).unwrap_or_default();
        let cells: Vec<_> = rows.iter().skip(1).flat_map(cells_of).collect();
        let column_of = |walk: &Walk, index: usize| walk.nodes[index].element.column;
        headers.retain(|&header| {
            let mut own =
                cells.iter().filter(|&&cell| column_of(walk, cell) == column_of(walk, header));
            !own.any(|&cell| walk.nodes[cell].has(State::Showing))
        });
        walk.measure(headers.iter().copied())?;
        let has_no_width = |bounds: Rect<_>| bounds.width == 0 && bounds.height > 0;
        headers.retain(|&header| walk.nodes[header].element.bounds.is_some_and(has_no_width));
        for &index in cells.iter().chain(&headers) {
            if headers.iter().any(|&header| column_of(walk, header) == column_of(walk, index)) {
                walk.nodes[index].element.states |= States::HIDDEN;
            }
        }
    }
    Ok(())
}

/// Hides the list of a closed combo box, and a view that is hidden itself, as the page of another tab.
/// Qt 5 reports that these are showing, but they have no size.
pub(super) fn hide_sizeless_views(walk: &mut Walk, level: &[usize]) -> Result<()> {
    let is_doubtful = |&index: &usize| {
        let node = &walk.nodes[index];
        let is_combo_list =
            node.element.role == Role::Listbox && walk.is_child_of(index, Role::Combobox);
        let is_old_view = walk.session.version < Version(6, 0)
            && node.has(State::ManagesDescendants)
            && !node.element.has(Traits::WEB);
        (is_combo_list || is_old_view) && !node.element.is(States::HIDDEN)
    };
    let views: Vec<_> = level.iter().copied().filter(is_doubtful).collect();
    walk.measure(views.iter().copied())?;
    for index in views {
        let element = &mut walk.nodes[index].element;
        element.states.set(States::HIDDEN, element.bounds.is_none_or(|bounds| bounds.is_empty()));
    }
    Ok(())
}
