//! What is remembered of the tables of one app whose cells cache their text.

use a11y_core::backend::NativeId;
use a11y_core::{Branch, Handle};
use foldhash::HashMap;

use crate::snapshot::redrawn::cells::CellHistory;

const MAX_TABLES: usize = 20;

#[derive(Default)]
pub(crate) struct CachedTables {
    pub(crate) by_handle: HashMap<Handle, CellHistory>,
    /// The app's windows and their titles at the last read.
    windows: Vec<(NativeId, String)>,
    /// How many signs of an edit there have been: a window that closed or got another title, or a
    /// table that got other rows.
    pub(crate) edits: usize,
}

impl CachedTables {
    pub(crate) fn history(&mut self, table: &Branch) -> &mut CellHistory {
        self.by_handle.entry(table.element.handle.clone()).or_default()
    }

    pub(crate) fn count_edit<'b>(
        &mut self,
        windows: Vec<(NativeId, String)>,
        tables: impl Iterator<Item = &'b Branch>,
    ) {
        if self.by_handle.len() > MAX_TABLES {
            self.by_handle.retain(|_, cells| cells.has_redrawn());
        }
        let mut has_edited = self.windows.iter().any(|old| !windows.contains(old));
        for table in tables {
            has_edited |= self.history(table).have_contents_changed(table);
        }
        self.windows = windows;
        self.edits += usize::from(has_edited);
    }
}
