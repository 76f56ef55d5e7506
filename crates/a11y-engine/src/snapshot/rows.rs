//! Going through a large table a part at a time, with no scrolling.

use std::ops::Range;

use a11y_core::backend::{FetchOptions, Items};
use a11y_core::range::{Span, column_name};
use a11y_core::{Code, Deadline, Element, Error, Result, Role, Traits, View};

use crate::Call;

/// Few enough that the app is never kept from its own work for long.
const AT_ONCE: usize = 250;

/// Columns that any back end reads at once.
const SURELY_READ: usize = 50;

/// Whether its rows can be had without scrolling to them.
pub(crate) fn can_scan(table: &Element) -> bool {
    table.size.is_some() && !table.traits.intersects(Traits::WEB | Traits::SCROLLS_TO_READ)
}

/// For a row that is given by its number, in a table that cannot number its rows.
pub(crate) fn uncounted(table: &str) -> Error {
    Error::new(
        Code::Unsupported,
        format!("the app does not say which rows of {table} are in view, or how many it has"),
    )
    .with_hint("scroll it by pages, or with to")
}

/// What a scan did not come to.
pub(crate) struct Scanned {
    rows_left: Range<usize>,
    /// The first column that was passed over.
    columns_left: Option<usize>,
}

impl Scanned {
    pub(crate) fn left_out(&self) -> Vec<String> {
        let rows = Span { rows: self.rows_left.clone(), columns: None };
        let rows = (!rows.rows.is_empty())
            .then(|| format!("not searched: rows {rows}; give them as range"));
        let columns = self.columns_left.map(|first| {
            format!("not searched: columns from {} on; give them as range", column_name(first))
        });
        rows.into_iter().chain(columns).collect()
    }
}

impl Call<'_> {
    /// A table with only the cells of `span`.
    pub(crate) fn read_cells_of(&self, table: &Element, span: &Span) -> Result<View> {
        let items = Items {
            of: table.handle.clone(),
            rows: span.rows.clone(),
            columns: span.columns.clone(),
            alone: true,
        };
        self.read_subtree_with(
            table,
            &FetchOptions { items: vec![items], ..FetchOptions::default() },
        )
    }

    /// Gives each part to `visit` in turn, for as long as that asks for more and there is time.
    pub(crate) fn scan(
        &self,
        table: &Element,
        within: Option<&Span>,
        until: &Deadline,
        mut visit: impl FnMut(&mut View) -> Result<bool>,
    ) -> Result<Scanned> {
        let all = table.used.or(table.size).map_or(0, |size| size.rows);
        let Span { rows, mut columns } =
            within.cloned().unwrap_or(Span { rows: 0..all, columns: None });
        let mut scanned = Scanned { rows_left: rows.start..rows.end.min(all), columns_left: None };
        while !scanned.rows_left.is_empty() && !until.is_expired() {
            let Range { start, end } = scanned.rows_left;
            let mut view = self.read_cells_of(
                table,
                &Span { rows: start..end.min(start + AT_ONCE), columns: columns.clone() },
            )?;
            let tree = &view.tree;
            let rows = tree.items(0).filter(|item| (start..end).contains(&item.0));
            let unbroken = rows.zip(start..).take_while(|(item, expected)| item.0 == *expected);
            let Some(((last, row), _)) = unbroken.last() else { break };
            let reached =
                tree.cells(row).filter_map(|cell| cell.0).last().map_or(1, |last| last + 1);
            let all = table.used.or(table.size).map_or(0, |size| size.columns);
            // Every cell costs the app a call, and a sheet's columns are left out once they are seen to be empty.
            let is_seen_empty = table.has(Traits::SHEET)
                && columns.is_none()
                && last + 1 == end
                && all <= SURELY_READ;
            if tree[row].role == Role::Row
                && reached < columns.as_ref().map_or(all, |asked| asked.end.min(all))
                && !is_seen_empty
            {
                scanned.columns_left = Some(reached);
                columns.get_or_insert(0..reached);
            }
            scanned.rows_left.start = last + 1;
            if !visit(&mut view)? {
                break;
            }
        }
        Ok(scanned)
    }
}
