//! Finds redrawn cells during a read, and takes their old text out of the tree.

use std::sync::Arc;

use a11y_core::backend::{FetchOptions, NativeWindow};
use a11y_core::{Branch, Element, Role, States, Traits};
use parking_lot::Mutex;

use crate::runtime::call::Call;
use crate::snapshot::reader::Reader;
use crate::snapshot::redrawn::cells::{CellComparisons, CellHistory};
use crate::snapshot::redrawn::pictures::TablePlace;
use crate::snapshot::redrawn::tables::CachedTables;
use crate::snapshot::window::Window;
use crate::timing::CELL_RECHECK_INTERVAL;

/// Collects the path from `branch` to each table in it whose cells cache their text.
fn find_tables<'a>(
    branch: &'a Branch,
    path: &mut Vec<&'a Branch>,
    found: &mut Vec<Vec<&'a Branch>>,
) {
    path.push(branch);
    if branch.element.has(Traits::CACHED_TEXT) {
        found.push(path.clone());
    } else {
        for child in branch.children.iter().filter(|child| !child.element.is(States::HIDDEN)) {
            find_tables(child, path, found);
        }
    }
    path.pop();
}

fn cached_tables(reader: &Reader, branch: &Branch) -> Arc<Mutex<CachedTables>> {
    reader.cache.apps.with(branch.element.handle.app, |app| app.tables.clone())
}

/// Compares the tables of a window that has just been fetched with how they were last drawn.
/// `natives` are all the windows of its app.
pub(crate) fn detect_redrawn_cells<'n>(
    reader: &Reader,
    branch: &Branch,
    window: &Window,
    natives: impl Iterator<Item = &'n NativeWindow>,
) {
    let mut paths = Vec::new();
    find_tables(branch, &mut Vec::new(), &mut paths);
    if paths.is_empty() {
        return;
    }
    let call = &reader.call;
    let native = window.native.as_ref().filter(|native| can_compare(call, branch, native));
    let titles = natives
        .filter(|native| !native.popup)
        .map(|native| (native.id, native.title.clone()))
        .collect();
    let tables = cached_tables(reader, branch);
    let mut tables = tables.lock();
    tables.count_edit(titles, paths.iter().filter_map(|path| path.last().copied()));
    let edits = tables.edits;
    for (table, ancestors) in paths.iter().filter_map(|path| path.split_last()) {
        let cells = tables.history(table);
        cells.record_texts(table);
        let compared = native.and_then(|native| {
            compare_twice(call, &TablePlace { native, ancestors }, table, cells)
        });
        let compared = compared.unwrap_or_default();
        let may_be_edited = std::mem::replace(&mut cells.edits_seen, edits) != edits;
        if may_be_edited && table.element.has(Traits::SILENT_EDITS) {
            cells.assume_edit(table, &compared);
        }
        cells.record_pictures(compared);
    }
}

/// A tooltip or a menu that the system does not list would look like a redraw. So would a cell's editor,
/// which is not in the tree and takes the focus from everything that is.
fn can_compare(call: &Call, window: &Branch, native: &NativeWindow) -> bool {
    let has_focus = |element: &Element| {
        element.is(States::FOCUSED)
            && !matches!(element.role, Role::Cell | Role::Window | Role::Dialog)
    };
    call.backends.windows.tracks_popups()
        && call.backends.capture.is_unobtrusive(&call.deadline)
        && (!native.focused || window.find(&has_focus).is_some())
}

/// A redraw counts only if a second picture shows it too. The app may have changed a text between the
/// read and the picture, or may not have finished drawing a window that was just uncovered.
fn compare_twice(
    call: &Call,
    place: &TablePlace,
    table: &Branch,
    cells: &mut CellHistory,
) -> Option<CellComparisons> {
    let first = place.compare(call, table, cells)?;
    if !cells.shows_new_redraw(&first) {
        return Some(first);
    }
    call.within(CELL_RECHECK_INTERVAL).wait();
    let options = FetchOptions { no_scrolling: true, ..FetchOptions::default() };
    let table =
        call.accessibility().fetch(&[&table.element], &options, &call.deadline).ok()?.pop()?;
    cells.record_texts(&table);
    let mut second = place.compare(call, &table, cells)?;
    second.retain(|cell, (_, now)| first.get(cell).is_some_and(|(_, before)| before == now));
    Some(second)
}

pub(crate) fn mark_redrawn_cells(reader: &Reader, branch: &mut Branch) {
    if !branch.element.has(Traits::CACHED_TEXT) {
        return branch.children.iter_mut().for_each(|child| mark_redrawn_cells(reader, child));
    }
    if let Some(cells) =
        cached_tables(reader, branch).lock().by_handle.get_mut(&branch.element.handle)
    {
        cells.record_texts(branch);
        cells.mark_redrawn(branch);
    }
}
