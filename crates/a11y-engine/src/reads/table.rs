//! Reads every cell of a table, a page at a time.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use a11y_core::backend::CellFacts;
use a11y_core::outline::{self, describe_unread};
use a11y_core::range::Span;
use a11y_core::{Code, Error, Fields, NodeId, Result, Role, States, Traits, Unread};

use crate::command::target::TargetSpec;
use crate::query::locate::locate;
use crate::query::retry::Search;
use crate::reads::element::{SCROLLING, with_rows};
use crate::reads::gaps::Gaps;
use crate::reads::probing::probe_listed;
use crate::report::elements::Table;
use crate::runtime::leases::Leases;
use crate::snapshot::elements::shown_text;
use crate::snapshot::labels::label_of;
use crate::snapshot::listing::revalidate_rows;
use crate::snapshot::model::{Node, Snapshot};
use crate::snapshot::reader::Reader;
use crate::timing::WAIT_TIMEOUT;

const ROWS_PER_PAGE: usize = 250;
/// Every back end reads this many columns at once.
const COLUMNS_PER_PAGE: usize = 50;
const MAX_COLUMNS: usize = 1000;
const MAX_CELLS_IN_MEMORY: usize = 5_000_000;
const UNREAD_CELL: &str = "(not read)";

/// Each row by its number from 0.
type Rows = BTreeMap<usize, Vec<String>>;

/// It fails rather than give a part.
pub(crate) fn read_table(reader: &Reader, leases: &Leases, spec: &TargetSpec) -> Result<Table> {
    let (target, timeout) = (spec.required_target()?, reader.call.target_timeout());
    let (snapshot, id) = Search::new(spec, timeout)
        .run(&reader.allowing(timeout)?, |snapshot| locate(reader, snapshot, target))?;
    let (table, label) = (snapshot.node(id), label_of(reader, snapshot.node(id)));
    if table.role != Role::Table {
        return Err(Error::new(Code::Unsupported, format!("{label} is no table"))
            .with_hint("name the table itself"));
    }
    let (mut pager, mut rows, mut cells) = (Pager::new(reader, leases, table, None), Vec::new(), 0);
    while let Some(page) = pager.next_page()? {
        cells += page.iter().map(Vec::len).sum::<usize>();
        if cells > MAX_CELLS_IN_MEMORY {
            pager.gaps.add(format!("it has more than {MAX_CELLS_IN_MEMORY} cells"));
        }
        pager.gaps.require_none(&label)?;
        rows.extend(page);
    }
    if table.has(Traits::SHEET) {
        trim_to_used(&mut rows);
    }
    Ok(Table { headers: pager.headers, rows })
}

/// A sheet's used range may take in cells that are only formatted.
fn trim_to_used(rows: &mut Vec<Vec<String>>) {
    let width_of = |row: &Vec<String>| {
        row.iter().rposition(|text| !text.is_empty()).map_or(0, |last| last + 1)
    };
    rows.truncate(rows.iter().rposition(|row| width_of(row) > 0).map_or(0, |last| last + 1));
    let width = rows.iter().map(width_of).max().unwrap_or(0);
    rows.iter_mut().for_each(|row| row.resize(width, String::new()));
}

pub(crate) struct Pager<'a> {
    reader: &'a Reader<'a>,
    leases: &'a Leases,
    /// As it was first read.
    table: Node<'a>,
    /// The rows that are still to be read.
    rows: Range<usize>,
    columns: Range<usize>,
    has_started: bool,
    /// The columns in which any cell has been seen, counted from the first that is wanted.
    seen_columns: BTreeSet<usize>,
    /// The columns that a view hides, as of the first page.
    hidden_columns: Option<Vec<usize>>,
    /// They are known once the first page has been read.
    pub(crate) headers: Vec<String>,
    pub(crate) hidden_rows: usize,
    pub(crate) gaps: Gaps,
}

impl<'a> Pager<'a> {
    pub(crate) fn new(
        reader: &'a Reader<'a>,
        leases: &'a Leases,
        table: Node<'a>,
        span: Option<&Span>,
    ) -> Self {
        let rows = span.map_or(0..usize::MAX, |span| span.rows.clone());
        let columns = span.and_then(|span| span.columns.clone()).unwrap_or(0..usize::MAX);
        let width = table.used.or(table.size).map_or(usize::MAX, |size| size.columns);
        Self {
            reader,
            leases,
            table,
            rows: rows.start..rows.end.min(table.tree().item_count(table.index())),
            columns: columns.start..columns.end.min(width.max(columns.start + 1)),
            has_started: false,
            seen_columns: BTreeSet::new(),
            hidden_columns: None,
            headers: Vec::new(),
            hidden_rows: 0,
            gaps: Gaps::default(),
        }
    }

    /// The next rows in order, or None at the end. There is always a first page, even if it is empty.
    pub(crate) fn next_page(&mut self) -> Result<Option<Vec<Vec<String>>>> {
        if std::mem::replace(&mut self.has_started, true) && self.rows.is_empty() {
            return Ok(None);
        }
        let Range { start, end } = self.rows;
        let page = self.read_rows(start..end.min(start.saturating_add(ROWS_PER_PAGE)))?;
        let mut next = start;
        while next < end {
            match page.contains_key(&next) {
                true => {}
                false if self.table.hidden_rows.iter().any(|hidden| hidden.contains(&next)) => {
                    self.hidden_rows += 1
                }
                false => break,
            }
            next += 1;
        }
        self.rows.start = next;
        if next == start && next < end {
            // A table that gives only the rows in view has some of those further on.
            self.rows.start = page.range(next..end).next().map_or(end, |(&number, _)| number);
            self.gaps.add(format!("the app does not give rows {}:{}", next + 1, self.rows.start));
        }
        let rows = page.into_iter().filter(|(number, _)| (start..next).contains(number));
        let mut rows: Vec<_> = rows.map(|(_, row)| row).collect();
        self.remove_hidden_columns(&mut rows);
        Ok(Some(rows))
    }

    /// A column that has neither a header nor a cell is hidden. In a sheet, the others keep their places.
    fn remove_hidden_columns(&mut self, rows: &mut [Vec<String>]) {
        let unseen = || {
            (0..self.headers.len()).filter(|column| !self.seen_columns.contains(column)).collect()
        };
        let is_first_page = self.hidden_columns.is_none();
        let hidden = self.hidden_columns.get_or_insert_with(unseen);
        for row in rows.iter_mut().chain(is_first_page.then_some(&mut self.headers)) {
            for &column in hidden.iter().rev() {
                row.drain(column.min(row.len())..(column + 1).min(row.len()));
            }
        }
    }

    /// At least the first of `rows`, with all its columns, if the app gives it.
    fn read_rows(&mut self, mut rows: Range<usize>) -> Result<Rows> {
        let reader = &self.reader.allowing(self.reader.call.time(WAIT_TIMEOUT))?;
        reader.call.require_enabled()?;
        let (table, mut page) = (self.table, Rows::new());
        if table.size.is_none() || rows.is_empty() {
            let (mut snapshot, all) = (table.snapshot().clone(), self.rows.clone());
            self.add_cells(reader, &mut snapshot, table.index(), all, &mut page)?;
            return Ok(page);
        }
        if self.columns.len() > MAX_COLUMNS {
            let message = format!(
                "{} cannot be read whole: it may have more than {MAX_COLUMNS} columns in use",
                label_of(reader, table)
            );
            return Err(Error::new(Code::Unsupported, message)
                .with_hint("read a range of it, such as A1:Z500"));
        }
        if table.has(Traits::SCROLLS_TO_READ) && table.is_truncated() {
            reader.call.require_writable(SCROLLING)?;
        }
        let is_wide = table.used.or(table.size).is_some_and(|size| size.columns > COLUMNS_PER_PAGE);
        for first in self.columns.clone().step_by(COLUMNS_PER_PAGE) {
            let columns = first..self.columns.end.min(first + COLUMNS_PER_PAGE);
            let span = Span { rows: rows.clone(), columns: is_wide.then_some(columns) };
            let (mut snapshot, id) = with_rows(reader, table, &span)?;
            if snapshot.node(id).size != table.size {
                let message =
                    format!("{} changed its size as it was read", label_of(reader, table));
                return Err(Error::new(Code::Stale, message).with_hint("try again"));
            }
            // A row counts only if each page of its columns has it.
            rows.end = self.add_cells(reader, &mut snapshot, id, rows.clone(), &mut page)?;
            page.retain(|number, _| rows.contains(number));
        }
        Ok(page)
    }

    /// Adds the cells of `rows` that `snapshot` has, and returns the end of those rows.
    fn add_cells(
        &mut self,
        reader: &Reader,
        snapshot: &mut Snapshot,
        id: NodeId,
        rows: Range<usize>,
        page: &mut Rows,
    ) -> Result<usize> {
        let table = snapshot.node(id);
        let has_only_unread_rows = table.unread == Some(Unread::OutOfView) && table.size.is_some();
        if let Some(unread) = table.unread.filter(|_| !has_only_unread_rows) {
            self.gaps.add(unread.reason().to_string());
        }
        let options = outline::Options {
            budget: usize::MAX / 2,
            items: Some(rows.clone()).filter(|rows| !rows.is_empty()),
            fill: true,
            ..outline::Options::default()
        };
        if let Some(unprobed) =
            probe_listed(reader, self.leases, snapshot, id, &options, CellFacts::SHOWN)?
        {
            self.gaps.add(unprobed.to_string());
        }
        snapshot.load(&reader.call, snapshot.tree().subtree(id), Fields::VALUE)?;
        let (table, tree) = (snapshot.node(id), snapshot.tree());
        revalidate_rows(reader, snapshot, table.children())?;
        if let Some(row) = table.children().find(|row| tree.is_header_row(row.index()))
            && !table.has(Traits::SHEET)
            && self.hidden_columns.is_none()
        {
            let mut headers = std::mem::take(&mut self.headers);
            self.put_cells(row, "the header", &mut headers);
            self.headers = headers;
        }
        let mut end = rows.start;
        for (number, row) in tree.items(id).filter(|(number, _)| rows.contains(number)) {
            let name = format!("row {}", number + 1);
            self.put_cells(snapshot.node(row), &name, page.entry(number).or_default());
            end = end.max(number + 1);
        }
        Ok(end)
    }

    fn put_cells(&mut self, row: Node, name: &str, texts: &mut Vec<String>) {
        let tree = row.tree();
        let unread = |node: Node| {
            let cut = node.length.map(|_| "a text that is too long");
            describe_unread(tree, node.index()).or(node.missing_text().or(cut).map(str::to_owned))
        };
        if let Some(why) = unread(row) {
            self.gaps.add(format!("{name}: {why}"));
        }
        for (column, cell) in tree.cells(row.index()) {
            let Some(column) = column.filter(|column| self.columns.contains(column)) else {
                continue;
            };
            let (cell, at) = (row.snapshot().node(cell), column - self.columns.start);
            self.seen_columns.insert(at);
            texts.resize(texts.len().max(at + 1), String::new());
            texts[at] = match cell.subtree().find_map(unread) {
                None => cell_text(cell),
                Some(why) => {
                    self.gaps.add(format!("column {} of {name}: {why}", column + 1));
                    UNREAD_CELL.to_owned()
                }
            };
        }
    }
}

/// `true`, `false` or `mixed`, if it is a check box or the like.
pub(crate) fn toggle_text(node: Node) -> Option<String> {
    match node {
        _ if node.is(States::MIXED) => Some("mixed".to_owned()),
        _ if node.is(States::CHECKABLE | States::CHECKED) => {
            Some(node.is(States::CHECKED).to_string())
        }
        _ => None,
    }
}

fn cell_text(cell: Node) -> String {
    let text = shown_text(cell);
    match cell.subtree().find_map(toggle_text) {
        _ if cell.merged_into.is_some() => String::new(),
        Some(state) if text.is_empty() => state,
        _ => text,
    }
}
