//! All of a table or a text: as one string for a flow to keep, or in a file.

use std::io::{BufWriter, Write};

use a11y_core::range::Span;
use a11y_core::text::pluralize;
use a11y_core::{Code, Error, NodeId, Result, Role, Traits};

use crate::command::capture::OutputFile;
use crate::command::read::ContentCommand;
use crate::query::locate::locate;
use crate::query::retry::Search;
use crate::reads::element::check_span;
use crate::reads::gaps::Gaps;
use crate::reads::table::{Pager, toggle_text};
use crate::reads::text::is_read_as_text;
use crate::reads::whole_text::TextStream;
use crate::render::csv::{csv_record, without_formula};
use crate::render::label::quote_path;
use crate::report::read::{ExportReport, ExportedUnit};
use crate::runtime::files::{PendingFile, write_error};
use crate::runtime::leases::Leases;
use crate::snapshot::labels::label_of;
use crate::snapshot::model::{Node, Snapshot};
use crate::snapshot::reader::Reader;
use crate::timing::{TARGET_TIMEOUT, WAIT_TIMEOUT};

const MAX_KEPT_BYTES: usize = 16 << 20;
const TABLE_FORMATS: [(&str, u8); 2] = [(".csv", b','), (".tsv", b'\t')];

/// Also returns the reader to go on with, which has the time to read the content.
fn locate_content<'a>(
    reader: &Reader<'a>,
    command: &ContentCommand,
) -> Result<(Reader<'a>, Snapshot, NodeId)> {
    let target = command.target.required_target()?;
    let timeout = reader.call.timeout_or(command.timeout, TARGET_TIMEOUT);
    let searcher = &reader.allowing(timeout)?;
    let (snapshot, id) = Search::new(&command.target, timeout).run(searcher, |snapshot| {
        let id = locate(searcher, snapshot, target)?;
        if let Some(span) = &command.range {
            check_span(searcher, snapshot.node(id), span)?;
        }
        Ok(id)
    })?;
    Ok((reader.allowing(reader.call.time(WAIT_TIMEOUT))?, snapshot, id))
}

/// A table gives a line for each row, with tabs between its cells.
pub(crate) fn read_whole_text(
    reader: &Reader,
    leases: &Leases,
    command: &ContentCommand,
) -> Result<String> {
    let (reader, mut snapshot, id) = locate_content(reader, command)?;
    let (node, mut text) = (snapshot.node(id), String::new());
    let (label, is_text) =
        (label_of(&reader, node), is_read_as_text(node) && node.role != Role::Table);
    let mut sink = |piece: &str| {
        if text.len() + piece.len() > MAX_KEPT_BYTES {
            return Err(Error::new(
                Code::Unsupported,
                format!("{label} has more than {MAX_KEPT_BYTES} bytes of text"),
            )
            .with_hint("read a range of it, or read it with path"));
        }
        text.push_str(piece);
        Ok(())
    };
    let is_toggle = node.role.is_control() && !node.has(Traits::UNREAD_CHECK);
    let gaps = if let Some(state) = toggle_text(node).filter(|_| is_toggle) {
        return Ok(state);
    } else if node.role == Role::Table {
        let mut pager = Pager::new(&reader, leases, node, command.range.as_ref());
        while let Some(rows) = pager.next_page()? {
            rows.iter().try_for_each(|row| sink(&(row.join("\t") + "\n")))?;
        }
        pager.gaps
    } else {
        let mut stream = TextStream { reader: &reader, sink: &mut sink, gaps: Gaps::default() };
        stream.add(leases, &mut snapshot, id, command.range.clone().map(|span| span.rows))?;
        stream.gaps
    };
    gaps.require_none(&label)?;
    if !is_text {
        text.pop();
    }
    Ok(text)
}

/// A file that lacks a part is kept, but the call fails, so that no script takes it for the whole.
pub(crate) fn export(
    reader: &Reader,
    leases: &Leases,
    command: &ContentCommand,
    output: &OutputFile,
) -> Result<ExportReport> {
    let file = PendingFile::create(&reader.call, output)?;
    let (reader, mut snapshot, id) = locate_content(reader, command)?;
    let (node, path) = (snapshot.node(id), file.path().to_owned());
    let mut writer = BufWriter::new(file.handle()?);
    let mut write =
        |bytes: &[u8]| writer.write_all(bytes).map_err(|error| write_error(&path, &error));
    let mut report = ExportReport {
        element: label_of(&reader, node),
        path: path.clone(),
        unit: ExportedUnit::Row,
        count: 0,
        escaped: 0,
        hidden_rows: 0,
    };
    let gaps = match (node.role == Role::Table, output.format(&TABLE_FORMATS)) {
        (true, delimiter) => {
            let delimiter = delimiter
                .map_err(|error| error.map_message(|rule| format!("for a table, {rule}")))?;
            let mut write_row = |cells: &[String]| write(&csv_record(cells, delimiter));
            export_table(
                &reader,
                leases,
                node,
                command.range.as_ref(),
                &mut write_row,
                &mut report,
            )?
        }
        (false, Ok(_)) => {
            return Err(Error::invalid(format!("{} is no table", report.element))
                .with_hint("name the table itself, or give a path that ends in .txt"));
        }
        (false, Err(_)) => {
            let mask = reader.cache.secrets.mask();
            let mut sink = |piece: &str| {
                report.count += piece.chars().count();
                write(mask.text(piece).as_bytes())
            };
            let mut stream = TextStream { reader: &reader, sink: &mut sink, gaps: Gaps::default() };
            stream.add(leases, &mut snapshot, id, command.range.clone().map(|span| span.rows))?;
            let gaps = stream.gaps;
            report.unit = ExportedUnit::Character;
            gaps
        }
    };
    writer.flush().map_err(|error| write_error(&path, &error))?;
    drop(writer);
    // An earlier file is worth more than one with nothing in it.
    if report.count == 0 {
        gaps.require_none(&report.element)?;
    }
    file.write(&[])?;
    if gaps.is_empty() {
        return Ok(report);
    }
    let amount =
        pluralize(report.count, if report.unit == ExportedUnit::Row { "row" } else { "character" });
    let message =
        format!("{} has {amount} of {}, which is not all of it", quote_path(&path), report.element);
    Err(Error::new(Code::Unsupported, message)
        .with_details(gaps.lines())
        .with_hint("use the file as it is, or get the rest with the app's own export"))
}

fn export_table(
    reader: &Reader,
    leases: &Leases,
    table: Node,
    span: Option<&Span>,
    write_row: &mut dyn FnMut(&[String]) -> Result<()>,
    report: &mut ExportReport,
) -> Result<Gaps> {
    let (mask, mut pager) = (reader.cache.secrets.mask(), Pager::new(reader, leases, table, span));
    let (mut width, mut blank_rows) = (None, 0);
    let mut write = |cells: &[String], width: usize| {
        let mut cells: Vec<_> = cells.iter().map(|cell| mask.text(cell)).collect();
        cells.resize(cells.len().max(width), String::new());
        report.escaped += cells.iter().filter(|cell| without_formula(cell) != **cell).count();
        write_row(&cells)
    };
    let mut count = 0;
    while let Some(rows) = pager.next_page()? {
        let widest = rows.iter().chain([&pager.headers]).map(Vec::len).max().unwrap_or(0);
        if width.is_none() && !pager.headers.is_empty() {
            write(&pager.headers, widest)?;
        }
        let width = *width.get_or_insert(widest);
        for row in rows {
            // A sheet's used range may end in rows that are only formatted.
            if table.has(Traits::SHEET) && row.iter().all(String::is_empty) {
                blank_rows += 1;
                continue;
            }
            (0..blank_rows).try_for_each(|_| write(&[], width))?;
            write(&row, width)?;
            count += std::mem::take(&mut blank_rows) + 1;
        }
    }
    (report.count, report.hidden_rows) = (count, pager.hidden_rows);
    Ok(pager.gaps)
}
