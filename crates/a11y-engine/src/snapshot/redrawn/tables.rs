//! Cells that an app has redrawn with another text, while the tree still gives the old one.
//!
//! Some toolkits cache a cell's text until the app tells them of a change, and an app may only ask
//! for a redraw. Nothing but the pixels shows that, so a picture of each cell in view is kept. A cell
//! whose picture comes to show another text while its name stays the same is marked as not read.

use std::sync::Arc;
use std::time::Duration;

use a11y_core::backend::{FetchOptions, NativeId, NativeWindow};
use a11y_core::{AppId, Branch, Element, Handle, Role, States, Traits};
use foldhash::HashMap;
use parking_lot::Mutex;

use crate::Call;
use crate::snapshot::redrawn::cells::{Cells, Comparisons};
use crate::snapshot::redrawn::pictures::Surroundings;
use crate::snapshot::windows::Window;

/// A difference counts if it is still there after this long, with the text still the same.
const TO_CONFIRM: Duration = Duration::from_millis(120);
const MAX_TABLES: usize = 20;

/// What is known of the tables of one app.
#[derive(Clone, Default)]
pub(crate) struct RedrawnCells(Arc<Mutex<Tables>>);

#[derive(Default)]
pub(crate) struct Tables {
    all: HashMap<Handle, Cells>,
    /// The app's windows with their titles, at the last read.
    windows: Vec<(NativeId, String)>,
    /// How many signs of an edit there have been: a window that closed or got another title, or a
    /// table that got other rows.
    edits: usize,
}

impl Tables {
    fn look_for_edit(&mut self, windows: Vec<(NativeId, String)>, ways: &[Vec<&Branch>]) {
        if self.all.len() > MAX_TABLES {
            self.all.retain(|_, cells| cells.has_redrawn());
        }
        let mut has_edited = self.windows.iter().any(|old| !windows.contains(old));
        for table in ways.iter().filter_map(|way| way.last()) {
            has_edited |= self
                .all
                .entry(table.element.handle.clone())
                .or_default()
                .have_contents_changed(table);
        }
        (self.windows, self.edits) = (windows, self.edits + usize::from(has_edited));
    }
}

/// Each table in `branch` whose cells cache their text, with the way to it from `branch`.
fn find_tables<'a>(
    branch: &'a Branch,
    way: &mut Vec<&'a Branch>,
    found: &mut Vec<Vec<&'a Branch>>,
) {
    way.push(branch);
    if branch.element.has(Traits::CACHED_TEXT) {
        found.push(way.clone());
    } else {
        let shown = branch.children.iter().filter(|child| !child.element.is(States::HIDDEN));
        shown.for_each(|child| find_tables(child, way, found));
    }
    way.pop();
}

impl Call<'_> {
    fn redrawn_cells(&self, app: AppId) -> RedrawnCells {
        self.engine.memory.lock().of(app).redrawn_cells.clone()
    }

    /// Compares the tables of a window that has just been read with how they were last drawn.
    /// `natives` are all the windows of its app.
    pub(crate) fn look_for_redrawn_cells<'n>(
        &self,
        branch: &Branch,
        window: &Window,
        natives: impl Iterator<Item = &'n NativeWindow>,
    ) {
        let mut ways = Vec::new();
        find_tables(branch, &mut Vec::new(), &mut ways);
        if ways.is_empty() {
            return;
        }
        let native = window.native.as_ref().filter(|native| self.can_compare(branch, native));
        let windows =
            natives.filter(|own| !own.popup).map(|own| (own.id, own.title.clone())).collect();
        let tables = self.redrawn_cells(branch.element.handle.app);
        let mut tables = tables.0.lock();
        tables.look_for_edit(windows, &ways);
        let edits = tables.edits;
        for (table, outers) in ways.iter().filter_map(|way| way.split_last()) {
            let cells = tables.all.entry(table.element.handle.clone()).or_default();
            cells.note_texts(table);
            let compared = native.and_then(|native| {
                let around = Surroundings { native, outers };
                let first = around.compare(self, table, cells)?;
                match cells.shows_new_redraw(&first) {
                    true => self.confirmed(&around, table, cells, &first),
                    false => Some(first),
                }
            });
            let compared = compared.unwrap_or_default();
            let may_be_edited = std::mem::replace(&mut cells.edits_seen, edits) != edits;
            if may_be_edited && table.element.has(Traits::SILENT_EDITS) {
                cells.assume_edit(table, &compared);
            }
            cells.note_pictures(compared);
        }
    }

    /// A tooltip or a menu that the system does not list would pass for a redraw. So would a cell's
    /// editor, which is not in the tree and takes the focus from all that is.
    fn can_compare(&self, window: &Branch, native: &NativeWindow) -> bool {
        let has_focus = |own: &Element| {
            own.is(States::FOCUSED) && !matches!(own.role, Role::Cell | Role::Window | Role::Dialog)
        };
        self.engine.backends.windows.tracks_popups()
            && self.engine.backends.capture.is_unobtrusive(&self.deadline)
            && (!native.focused || window.find(&has_focus).is_some())
    }

    /// The app may have changed a text between the read and the picture, or not have drawn all of
    /// a window that was just uncovered.
    fn confirmed(
        &self,
        around: &Surroundings,
        table: &Branch,
        cells: &mut Cells,
        first: &Comparisons,
    ) -> Option<Comparisons> {
        self.deadline.sleep(TO_CONFIRM);
        let extra = FetchOptions { no_scrolling: true, ..FetchOptions::default() };
        let now =
            self.accessibility().fetch(&[&table.element], &extra, &self.deadline).ok()?.pop()?;
        cells.note_texts(&now);
        let mut second = around.compare(self, &now, cells)?;
        second.retain(|cell, now| first.get(cell).is_some_and(|before| before.1 == now.1));
        Some(second)
    }

    /// Takes the old text out of the cells that are known to have been redrawn.
    pub(crate) fn mark_redrawn_cells(&self, branch: &mut Branch) {
        if !branch.element.has(Traits::CACHED_TEXT) {
            return branch.children.iter_mut().for_each(|child| self.mark_redrawn_cells(child));
        }
        let tables = self.redrawn_cells(branch.element.handle.app);
        if let Some(cells) = tables.0.lock().all.get_mut(&branch.element.handle) {
            cells.note_texts(branch);
            cells.mark(branch);
        }
    }
}
