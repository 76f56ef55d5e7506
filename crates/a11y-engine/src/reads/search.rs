//! `read` with `search` finds the places where a string occurs.

use std::ops::ControlFlow;

use a11y_core::outline::{self, NoRefs, Style};
use a11y_core::range::{Span, cell_name, parse_cell};
use a11y_core::text::occurrences;
use a11y_core::{Code, Element, Error, Fields, NodeId, Result, Role, Traits, Tree, Unread};

use crate::query::text_search::{MAX_SEARCHED_CHARS, hit_in_text, occurrences_in};
use crate::reads::probing::begin_probe;
use crate::reads::sheet_search::{cells_showing, describe_cells, may_match_stored_number};
use crate::reads::text::{is_read_as_text, text_range_of};
use crate::report::label::Unsearched;
use crate::report::read::{SearchHit, SearchReport};
use crate::runtime::leases::Leases;
use crate::snapshot::labels::{label_of, line_of, unsearched_among};
use crate::snapshot::listing::revalidate_rows;
use crate::snapshot::model::{Node, Snapshot};
use crate::snapshot::reader::Reader;
use crate::snapshot::rows::{lacks_row_numbers, scan_table};
use crate::timing::WAIT_TIMEOUT;

const MAX_LISTED: usize = 50;

#[derive(Default)]
struct Hits {
    count: usize,
    listed: Vec<SearchHit>,
    unsearched: Vec<Unsearched>,
}

pub(crate) fn search_in(
    reader: &Reader,
    leases: &Leases,
    snapshot: &mut Snapshot,
    id: NodeId,
    wanted: &str,
    within: Option<&Span>,
) -> Result<SearchReport> {
    let node = snapshot.node(id);
    let is_page = node.role == Role::Document && node.has(Traits::TEXT);
    let Hits { count, mut listed, unsearched } = if is_read_as_text(node) {
        search_text(reader, node, wanted, within)?
    } else if node.has(Traits::SHEET) && node.role == Role::Table {
        search_sheet(reader, leases, node, wanted, within)?
    } else if node.size.is_some() && node.is_truncated() && !node.has(Traits::WEB) {
        search_large_table(reader, &node, wanted, within)?
    } else {
        match search_elements(reader, snapshot, id, wanted, within)? {
            // A phrase may run through a link, and then no one element holds it.
            Hits { count: 0, .. } if is_page && within.is_none() => {
                search_text(reader, snapshot.node(id), wanted, None)?
            }
            hits => hits,
        }
    };
    listed.truncate(MAX_LISTED);
    Ok(SearchReport {
        wanted: wanted.to_owned(),
        within: label_of(reader, snapshot.node(id)),
        count,
        hits: listed,
        unsearched,
    })
}

fn search_text(reader: &Reader, node: Node, wanted: &str, within: Option<&Span>) -> Result<Hits> {
    let Some(whole) = text_range_of(&reader.call, &node, 0..MAX_SEARCHED_CHARS)? else {
        let message = format!("the text of {} cannot be read", label_of(reader, node));
        return Err(Error::new(Code::Unsupported, message).with_hint("search something else"));
    };
    let mut places = occurrences_in(&whole, wanted);
    places.retain(|place| within.is_none_or(|span| span.rows.contains(&place.start)));
    let mut unsearched = Vec::new();
    if node.has(Traits::WEB) {
        // A code editor has only the lines near its view.
        let fields = node.subtree().filter(|part| part.role == Role::Textbox);
        unsearched.extend(unsearched_among(reader, fields));
    }
    unsearched.extend(whole.omits_deletions.then_some(Unsearched::TrackedDeletions));
    if whole.is_cut || whole.length > MAX_SEARCHED_CHARS {
        unsearched.push(Unsearched::TextAfter(whole.length.min(MAX_SEARCHED_CHARS)));
    }
    // The text is read beyond the view, but it lacks what is only pixels, such as a scanned page.
    let pictures = node.subtree().filter(|part| part.unread == Some(Unread::Canvas));
    unsearched.extend(unsearched_among(reader, pictures));

    Ok(Hits {
        count: places.len(),
        listed: places
            .into_iter()
            .take(MAX_LISTED)
            .map(|place| hit_in_text(&whole.text, place))
            .collect(),
        unsearched,
    })
}

/// The address of each cell, or else of each item, that holds `wanted`, with its row.
fn hits_in_rows(
    tree: &Tree,
    table: NodeId,
    wanted: &str,
    within: Option<&Span>,
) -> Vec<(String, NodeId)> {
    let holds = |id| !occurrences(&tree.text_of(id), wanted).is_empty();
    let columns = within.and_then(|span| span.columns.as_ref());
    let mut found = Vec::new();
    for (number, row) in tree.items(table).filter(|&(number, row)| {
        within.is_none_or(|span| span.rows.contains(&number)) && holds(row)
    }) {
        if tree[row].role != Role::Row {
            found.push(((number + 1).to_string(), row));
            continue;
        }
        let cells = tree.cells(row).filter_map(|(column, cell)| Some((column?, cell)));
        let cells = cells.filter(|&(column, cell)| {
            columns.is_none_or(|columns| columns.contains(&column)) && holds(cell)
        });
        found.extend(cells.map(|(column, _)| (cell_name(number, column), row)));
    }
    found
}

/// The name of a cell of a large table, as in `B7`.
pub(crate) fn name_of_cell(tree: &Tree, cell: NodeId) -> Option<String> {
    Some(cell_name(tree[tree.parent(cell)?].position?, tree[cell].column?))
}

fn search_large_table(
    reader: &Reader,
    table: &Element,
    wanted: &str,
    within: Option<&Span>,
) -> Result<Hits> {
    let (mut listed, mut unread_results, mut has_formats) = (Vec::new(), Vec::new(), false);
    let mut unread_texts = 0;
    let mut unsearched =
        scan_table(reader, table, within, &reader.call.within(WAIT_TIMEOUT), |view| {
            let tree = &view.tree;
            unread_results.extend(
                tree.ids()
                    .filter(|&id| tree[id].has(Traits::UNREAD_RESULT))
                    .filter_map(|id| name_of_cell(tree, id)),
            );
            unread_texts += tree.ids().filter(|&id| tree[id].has(Traits::UNREAD_ICON)).count();
            has_formats |= tree.ids().any(|id| tree[id].has(Traits::UNFORMATTED));
            for (address, row) in hits_in_rows(tree, 0, wanted, within) {
                let hit = SearchHit::Row {
                    address,
                    line: outline::line(tree, row, Style::default(), &mut NoRefs),
                };
                if !listed.contains(&hit) {
                    listed.push(hit);
                }
            }
            Ok(if listed.len() < MAX_LISTED {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            })
        })?;
    if let Some(first) = unread_results.first() {
        unsearched
            .push(Unsearched::FormulaResults { count: unread_results.len(), first: first.clone() });
    }
    unsearched.extend((unread_texts > 0).then_some(Unsearched::UnreadTexts(unread_texts)));
    unsearched.extend(has_formats.then_some(Unsearched::FormattedNumbers));
    if let Some(unread @ (Unread::Redrawn | Unread::BlankCells)) = table.unread {
        unsearched.push(Unsearched::Cells(unread));
    }
    Ok(Hits { count: listed.len(), listed, unsearched })
}

/// Searches what the cells show, and the numbers that they store.
fn search_sheet(
    reader: &Reader,
    leases: &Leases,
    sheet: Node,
    wanted: &str,
    within: Option<&Span>,
) -> Result<Hits> {
    let lease = begin_probe(reader, leases, sheet)?;
    let showing = if lease.is_ok() { cells_showing(reader, &sheet, wanted, within)? } else { None };
    let Some(mut cells) = showing else {
        return search_large_table(reader, &sheet, wanted, within);
    };
    let mut unsearched = Vec::new();
    if may_match_stored_number(wanted) {
        let stored = search_large_table(reader, &sheet, wanted, within)?;
        cells.extend(stored.listed.iter().filter_map(|hit| match hit {
            SearchHit::Row { address, .. } => parse_cell(address),
            _ => None,
        }));
        cells.sort_unstable();
        cells.dedup();
        unsearched = stored.unsearched;
        unsearched.retain(|part| matches!(part, Unsearched::Rows(_) | Unsearched::ColumnsFrom(_)));
    }
    let listed = describe_cells(reader, &sheet, &cells[..cells.len().min(MAX_LISTED)], within)?;
    Ok(Hits { count: cells.len(), listed, unsearched })
}

fn search_elements(
    reader: &Reader,
    snapshot: &mut Snapshot,
    id: NodeId,
    wanted: &str,
    within: Option<&Span>,
) -> Result<Hits> {
    snapshot.load(&reader.call, snapshot.tree().subtree(id), Fields::VALUE)?;
    let (node, tree) = (snapshot.node(id), snapshot.tree());
    let found: Vec<_> = if matches!(node.role, Role::Table | Role::List | Role::Listbox) {
        let hits = hits_in_rows(tree, id, wanted, within).into_iter();
        let is_numbered = !lacks_row_numbers(node);
        hits.map(|(address, row)| (is_numbered.then_some(address), snapshot.node(row))).collect()
    } else {
        let holds = |part: &Node| {
            [Some(&part.name), part.value.as_ref()]
                .into_iter()
                .flatten()
                .any(|text| !occurrences(text, wanted).is_empty())
        };
        let items = tree
            .items(id)
            .filter(|(number, _)| within.is_none_or(|span| span.rows.contains(number)));
        items
            .flat_map(|(_, item)| snapshot.node(item).subtree())
            .filter(holds)
            .map(|part| (None, part))
            .collect()
    };
    revalidate_rows(reader, snapshot, found.iter().take(MAX_LISTED).map(|(_, node)| *node))?;
    let hit = |(address, node): (Option<String>, Node)| match address {
        Some(address) => SearchHit::Row { address, line: line_of(reader, node) },
        None => SearchHit::Element(line_of(reader, node)),
    };
    Ok(Hits {
        count: found.len(),
        listed: found.into_iter().take(MAX_LISTED).map(hit).collect(),
        unsearched: unsearched_among(reader, node.subtree()),
    })
}
