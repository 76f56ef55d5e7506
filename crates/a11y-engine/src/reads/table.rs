//! Reads every cell of a table, a page at a time. It fails rather than give a part.

use std::collections::BTreeMap;
use std::ops::Range;

use a11y_core::backend::CellFacts;
use a11y_core::outline::{self, describe_unread};
use a11y_core::range::Span;
use a11y_core::{Code, Error, Fields, NodeId, Result, Role, States, Traits, Unread};

use crate::command::target::TargetSpec;
use crate::query::locate::locate;
use crate::query::retry::Search;
use crate::reads::element::{SCROLLING, with_rows};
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
const MAX_CELLS: usize = 5_000_000;

/// Each row by its number from 0.
type Rows = BTreeMap<usize, Vec<String>>;

pub(crate) fn read_table(reader: &Reader, leases: &Leases, spec: &TargetSpec) -> Result<Table> {
    let (target, timeout) = (spec.required_target()?, reader.call.target_timeout());
    let (snapshot, id) = Search::new(spec, timeout)
        .run(&reader.allowing(timeout)?, |snapshot| locate(reader, snapshot, target))?;
    let table = snapshot.node(id);
    let pager = Pager { reader, leases, table };
    if table.role != Role::Table {
        return Err(Error::new(
            Code::Unsupported,
            format!("{} is no table", label_of(reader, table)),
        )
        .with_hint("name the table itself"));
    }
    let (mut whole, mut cells) = (Table::default(), 0);
    let (mut next, count) = (0, table.tree().item_count(id));
    loop {
        let rows = pager.read_rows(next..count.min(next + ROWS_PER_PAGE), &mut whole.headers)?;
        let start = next;
        while rows.contains_key(&next)
            || table.hidden_rows.iter().any(|hidden| hidden.contains(&next))
        {
            next += 1;
        }
        if next == start && next < count {
            return Err(pager.incomplete(format!("the app does not give row {}", next + 1)));
        }
        cells += rows.values().map(Vec::len).sum::<usize>();
        if cells > MAX_CELLS {
            return Err(pager.incomplete(format!("it has more than {MAX_CELLS} cells")));
        }
        whole
            .rows
            .extend(rows.into_iter().filter(|(number, _)| *number < next).map(|(_, row)| row));
        if next >= count {
            break;
        }
    }
    if table.has(Traits::SHEET) {
        trim_to_used(&mut whole.rows);
    }
    Ok(whole)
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

struct Pager<'a> {
    reader: &'a Reader<'a>,
    leases: &'a Leases,
    /// As it was first read.
    table: Node<'a>,
}

impl Pager<'_> {
    fn incomplete(&self, why: String) -> Error {
        let message = format!("{} cannot be read whole: {why}", label_of(self.reader, self.table));
        Error::new(Code::Unsupported, message)
            .with_hint("read it, which gives a part and says what is left out")
    }

    /// At least the first of `rows`, with all its columns. It fills in `headers` if they are empty.
    fn read_rows(&self, mut rows: Range<usize>, headers: &mut Vec<String>) -> Result<Rows> {
        let reader = &self.reader.allowing(self.reader.call.time(WAIT_TIMEOUT))?;
        let table = self.table;
        let (mut page, mut names) = (Rows::new(), Vec::new());
        let Some(size) = table.used.or(table.size).filter(|_| !rows.is_empty()) else {
            let mut snapshot = table.snapshot().clone();
            self.add_cells(
                reader,
                &mut snapshot,
                table.index(),
                0..usize::MAX,
                &mut page,
                &mut names,
            )?;
            *headers = names;
            return Ok(page);
        };
        if size.columns > MAX_COLUMNS {
            return Err(
                self.incomplete(format!("it may have more than {MAX_COLUMNS} columns in use"))
            );
        }
        if table.has(Traits::SCROLLS_TO_READ) && table.is_truncated() {
            reader.call.require_writable(SCROLLING)?;
        }
        for first in (0..size.columns.max(1)).step_by(COLUMNS_PER_PAGE) {
            let columns = first..size.columns.min(first + COLUMNS_PER_PAGE);
            let span = Span {
                rows: rows.clone(),
                columns: (size.columns > COLUMNS_PER_PAGE).then_some(columns),
            };
            let (mut snapshot, id) = with_rows(reader, table, &span)?;
            if snapshot.node(id).size != table.size {
                let message =
                    format!("{} changed its size as it was read", label_of(reader, table));
                return Err(Error::new(Code::Stale, message).with_hint("try again"));
            }
            let read =
                self.add_cells(reader, &mut snapshot, id, rows.clone(), &mut page, &mut names)?;
            // A row counts only if each page of its columns has it.
            rows.end = read.end;
            page.retain(|number, _| rows.contains(number));
        }
        if headers.is_empty() {
            *headers = names;
        }
        Ok(page)
    }

    /// Adds the cells of `rows` that `snapshot` has, and returns the range up to the last of those rows.
    fn add_cells(
        &self,
        reader: &Reader,
        snapshot: &mut Snapshot,
        id: NodeId,
        rows: Range<usize>,
        page: &mut Rows,
        headers: &mut Vec<String>,
    ) -> Result<Range<usize>> {
        let table = snapshot.node(id);
        let has_only_unread_rows = table.unread == Some(Unread::OutOfView) && table.size.is_some();
        if let Some(unread) = table.unread.filter(|_| !has_only_unread_rows) {
            return Err(self.incomplete(format!("not read: {}", unread.reason())));
        }
        let options = outline::Options {
            budget: usize::MAX / 2,
            items: Some(rows.clone()),
            fill: true,
            ..outline::Options::default()
        };
        if let Some(unprobed) =
            probe_listed(reader, self.leases, snapshot, id, &options, CellFacts::SHOWN)?
        {
            return Err(self.incomplete(format!("not read: {unprobed}")));
        }
        snapshot.load(&reader.call, snapshot.tree().subtree(id), Fields::VALUE)?;
        let (table, tree) = (snapshot.node(id), snapshot.tree());
        revalidate_rows(reader, snapshot, table.children())?;
        if let Some(row) = table.children().find(|row| tree.is_header_row(row.index()))
            && !table.has(Traits::SHEET)
        {
            self.put_cells(row, headers)?;
        }
        let mut end = rows.start;
        for (number, row) in tree.items(id).filter(|(number, _)| rows.contains(number)) {
            self.put_cells(snapshot.node(row), page.entry(number).or_default())?;
            end = end.max(number + 1);
        }
        Ok(rows.start..end)
    }

    fn put_cells(&self, row: Node, texts: &mut Vec<String>) -> Result<()> {
        let tree = row.tree();
        let unread = |node: Node| {
            let cut = node.length.map(|_| "a text is too long");
            describe_unread(tree, node.index()).or(node.missing_text().or(cut).map(str::to_owned))
        };
        if let Some(why) = row.subtree().find_map(unread) {
            return Err(self.incomplete(format!("{} has {why}", label_of(self.reader, row))));
        }
        for (column, cell) in tree.cells(row.index()) {
            let Some(column) = column else { continue };
            texts.resize(texts.len().max(column + 1), String::new());
            texts[column] = cell_text(row.snapshot().node(cell));
        }
        Ok(())
    }
}

fn cell_text(cell: Node) -> String {
    let text = shown_text(cell);
    match cell.subtree().find(|part| part.is(States::CHECKABLE | States::CHECKED)) {
        _ if cell.merged_into.is_some() => String::new(),
        Some(toggle) if text.is_empty() && toggle.is(States::MIXED) => "mixed".to_owned(),
        Some(toggle) if text.is_empty() => toggle.is(States::CHECKED).to_string(),
        _ => text,
    }
}
