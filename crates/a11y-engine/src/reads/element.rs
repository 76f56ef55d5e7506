//! `read`.

use a11y_core::backend::{CellFacts, Details, Items};
use a11y_core::outline::{self, Style};
use a11y_core::range::Span;
use a11y_core::{Code, Element, Error, Fields, NodeId, Result, Role, Traits};

use crate::command::read::ReadCommand;
use crate::query::locate::locate;
use crate::query::retry::Search;
use crate::reads::formats::format_blocks;
use crate::reads::probing::probe_listed;
use crate::reads::search::{name_of_cell, search_in};
use crate::reads::text::{is_read_as_text, past_the_end, read_excerpt};
use crate::report::read::{Content, OutlineReport, Properties, ReadBody, ReadReport};
use crate::runtime::leases::Leases;
use crate::snapshot::labels::{info_of, label_of, styled_line_of};
use crate::snapshot::listing::list_outline;
use crate::snapshot::model::{Node, Snapshot};
use crate::snapshot::read::{Breadth, take_snapshot};
use crate::snapshot::reader::Reader;
use crate::snapshot::rows::{
    is_viewport, lacks_row_numbers, require_in_viewport, rows_not_numbered,
};
use crate::snapshot::survey::DesktopState;
use crate::timing::{TARGET_TIMEOUT, WAIT_TIMEOUT};

const MAX_SEARCH_BYTES: usize = 2000;
/// How many of the rows that are asked for are checked for being in view.
const MAX_CHECKED_ROWS: usize = 1000;
pub(crate) const SCROLLING: &str = "scroll to read what is out of view";

pub(crate) fn read_element(
    reader: &Reader,
    leases: &Leases,
    command: &ReadCommand,
) -> Result<ReadReport> {
    let target = command.target.required_target()?;
    let is_given = |text: &&str| !text.trim().is_empty();
    let span: Option<Span> =
        command.range.as_deref().filter(is_given).map(str::parse).transpose()?;
    let search = command.search.as_deref().filter(is_given);
    if search.is_some_and(|search| search.len() > MAX_SEARCH_BYTES) {
        return Err(Error::invalid(format!("search is longer than {MAX_SEARCH_BYTES} bytes")));
    }
    if command.format && search.is_some() {
        return Err(Error::invalid("give either format or search"));
    }
    let mut facts = CellFacts::SHOWN | CellFacts::WHOLE_FORMULA;
    facts.set(CellFacts::FORMAT, command.format);
    let timeout = reader.call.timeout_or(command.timeout, TARGET_TIMEOUT);
    let reader = &reader.allowing(reader.call.time(WAIT_TIMEOUT).max(timeout))?;
    let (_, report) = Search::new(&command.target, timeout).run(reader, |snapshot| {
        let id = locate(reader, snapshot, target)?;
        read_located(reader, leases, snapshot, id, &Wanted { span: span.as_ref(), search, facts })
    })?;
    Ok(report)
}

/// What is asked of the target.
struct Wanted<'a> {
    span: Option<&'a Span>,
    search: Option<&'a str>,
    facts: CellFacts,
}

fn read_located(
    reader: &Reader,
    leases: &Leases,
    snapshot: &mut Snapshot,
    mut id: NodeId,
    wanted: &Wanted,
) -> Result<ReadReport> {
    let (call, &Wanted { span, search, facts }) = (&reader.call, wanted);
    if facts.contains(CellFacts::FORMAT) && !snapshot.node(id).has(Traits::SHEET) {
        let message = format!(
            "{} is no sheet, so it has no cell formats",
            label_of(reader, snapshot.node(id))
        );
        return Err(Error::new(Code::Unsupported, message)
            .with_hint("read it without format")
            .with_program_hint("use read or read_range"));
    }
    let mut was_scrolled = false;
    if let Some(span) = span {
        let node = snapshot.node(id);
        check_span(reader, node, span)?;
        if node.size.is_some() && search.is_none() {
            was_scrolled = must_scroll_to(node, span);
            if was_scrolled {
                call.require_writable(SCROLLING)?;
            }
            (*snapshot, id) = with_rows(reader, node, span)?;
        }
    }
    snapshot.load(
        call,
        [id],
        Fields::all() - Fields::LABELLED_BY - Fields::STORED_NUMBER - Fields::MERGED_SIZE,
    )?;
    let items = span.filter(|_| !is_read_as_text(snapshot.node(id)));
    let options = outline::Options {
        items: items.map(|span| span.rows.clone()),
        columns: items.and_then(|span| span.columns.clone()),
        fill: true,
        ..outline::Options::default()
    };
    let unprobed = match search {
        Some(_) => None,
        None => probe_listed(reader, leases, snapshot, id, &options, facts)?,
    };
    let node = snapshot.node(id);
    let details = if node.window().has_tree() {
        call.accessibility().details(&node, &call.deadline)?
    } else {
        Details::default()
    };
    let has_count = matches!(node.role, Role::Table | Role::List | Role::Listbox)
        && !node.tree().has_unknown_count(id);
    let rows = has_count.then(|| node.tree().item_count(id));
    let (element, properties) = (info_of(reader, node), properties_of(&node, details));
    if node.has(Traits::SCROLLS_TO_READ) && (search.is_some() || node.size.is_none()) {
        call.require_writable(SCROLLING)
            .map_err(|error| error.with_hint("call tree for what is in view"))?;
        was_scrolled = true;
    }
    let body = match search {
        Some(search) => ReadBody::Search(search_in(reader, leases, snapshot, id, search, span)?),
        None => ReadBody::Content(read_content(reader, snapshot, id, span, &options)?.into()),
    };
    Ok(ReadReport { element, properties, rows, was_scrolled, unprobed, body })
}

fn properties_of(element: &Element, details: Details) -> Properties {
    // The tree may have only the start of a formula.
    let formula = details
        .entry
        .filter(|_| element.has_cut_formula())
        .unwrap_or_else(|| element.formula.clone());
    Properties {
        description: element.description.clone(),
        placeholder: element.placeholder.clone(),
        id: element.id.clone(),
        url: details.url,
        formula,
        limits: details.limits,
        actions: details.actions,
    }
}

pub(crate) fn check_span(reader: &Reader, node: Node, span: &Span) -> Result<()> {
    let label = label_of(reader, node);
    let rows = node.size.map_or_else(|| node.tree().item_count(node.index()), |size| size.rows);
    let widest_row = || node.children().map(|row| row.children().count()).max().unwrap_or(0);
    let columns = node.size.map_or_else(widest_row, |size| size.columns);
    match &span.columns {
        Some(_) if node.role != Role::Table => Err(Error::invalid(format!("{label} has no cells"))
            .with_hint("give FIRST:LAST, as in 3:40")),
        _ if is_viewport(node) => require_in_viewport(node, &label, span),
        Some(asked) if asked.start >= columns => Err(past_the_end(&label, columns, "column")),
        _ if lacks_row_numbers(node) => Err(rows_not_numbered(&label)),
        _ if span.rows.start < rows => Ok(()),
        _ if node.tree().has_unknown_count(node.index()) => Err(rows_not_numbered(&label)),
        _ if is_read_as_text(node) => Ok(()),
        _ => Err(past_the_end(&label, rows, "item")),
    }
}

fn must_scroll_to(table: Node, span: &Span) -> bool {
    let (tree, id) = (table.tree(), table.index());
    let is_missing =
        |row| row < tree.item_count(id) && !tree.items(id).any(|(number, _)| number == row);
    table.has(Traits::SCROLLS_TO_READ) && span.rows.clone().take(MAX_CHECKED_ROWS).any(is_missing)
}

/// A new snapshot that has these rows of a large table, and the table in it.
pub(crate) fn with_rows(reader: &Reader, table: Node, span: &Span) -> Result<(Snapshot, NodeId)> {
    // A range with no end stops at the last row that is in use.
    let end = table
        .used
        .filter(|_| span.rows.end == usize::MAX)
        .map_or(span.rows.end, |used| used.rows.max(span.rows.start + 1));
    let mut options = table.snapshot().options.clone();
    options.items.push(Items {
        of: table.handle.clone(),
        rows: span.rows.start..end,
        columns: span.columns.clone(),
        exclusive: table.has(Traits::SHEET),
    });
    let desktop = DesktopState::read(reader)?;
    let snapshot =
        take_snapshot(reader, &table.snapshot().scope, &desktop, Breadth::Scope, &options)?;
    let gone = || Error::new(Code::Stale, format!("{} has gone", label_of(reader, table)));
    let id = snapshot.tree().find_handle(&table.handle).ok_or_else(gone)?;
    Ok((snapshot, id))
}

fn read_content(
    reader: &Reader,
    snapshot: &mut Snapshot,
    id: NodeId,
    span: Option<&Span>,
    options: &outline::Options,
) -> Result<Content> {
    let node = snapshot.node(id);
    let is_text = is_read_as_text(node);
    let mut content = Content {
        line: styled_line_of(
            reader,
            node,
            Style { bounds: true, empty_values: true, ..Style::default() },
        ),
        text: None,
        outline: OutlineReport::default(),
        formulas: Vec::new(),
        formats: format_blocks(node),
        lists_properties: is_text || span.is_none(),
    };
    if is_text {
        content.text = read_excerpt(reader, node, span.map(|span| span.rows.clone()))?;
        // A field may have controls inside it, or a part that was not read.
        if node.role != Role::Textbox || (node.is_leaf() && node.unread.is_none()) {
            return Ok(content);
        }
    }
    content.outline = list_outline(reader, snapshot, &[id], options)?;
    let with_formula = snapshot.node(id).descendants().filter(|cell| !cell.formula.is_empty());
    content.formulas = with_formula
        .filter_map(|cell| Some((name_of_cell(cell.tree(), cell.index())?, cell.formula.clone())))
        .collect();
    Ok(content)
}
