//! `read` with `search`: the places where a string occurs.

use std::ops::Range;

use a11y_core::outline::{self, NoRefs, Style};
use a11y_core::range::{Span, cell_name};
use a11y_core::text::{characters, occurrences, pluralize, quote, quote_short};
use a11y_core::{Code, Error, Fields, NodeId, Result, Role, Traits, Tree, Unread};
use serde::Serialize;

use crate::reads::element::Reading;
use crate::snapshot::read::Snapshot;
use crate::{Call, LONG_WAIT};

/// In characters.
pub(crate) const LONGEST_SEARCHED: usize = 20_000_000;
const MAX_LISTED: usize = 50;
/// Characters that are shown on each side of a place.
const CONTEXT: usize = 40;

/// A place where a string occurs.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Occurrence {
    /// Its characters, its cell or its row, as a range. An element that is none of these has none.
    pub range: Option<String>,
    /// The place as it prints.
    pub line: String,
}

pub(crate) fn place_line(place: &Range<usize>) -> String {
    format!("characters {}:{}", place.start + 1, place.end)
}

pub(crate) fn place_in_context(text: &str, place: &Range<usize>) -> String {
    let around = characters(
        text,
        place.start.saturating_sub(CONTEXT)..place.end.min(place.start + 200) + CONTEXT,
    );
    format!("{}: {}", place_line(place), quote(around))
}

/// The cells, or else the rows, of a table or list that hold `wanted`.
fn in_rows(
    tree: &Tree,
    table: NodeId,
    wanted: &str,
    within: Option<&Span>,
) -> Vec<(String, NodeId)> {
    let holds = |id| !occurrences(&tree.text_of(id), wanted).is_empty();
    let mut found = Vec::new();
    for (number, row) in
        tree.items(table).filter(|item| within.is_none_or(|span| span.rows.contains(&item.0)))
    {
        if tree[row].role != Role::Row {
            found.extend(holds(row).then(|| ((number + 1).to_string(), row)));
        } else if holds(row) {
            let columns = within.and_then(|span| span.columns.as_ref());
            let cells = tree.cells(row).filter_map(|(column, cell)| Some((column?, cell)));
            let cells = cells.filter(|&(column, cell)| {
                columns.is_none_or(|all| all.contains(&column)) && holds(cell)
            });
            found.extend(cells.map(|(column, _)| (cell_name(number, column), row)));
        }
    }
    found
}

/// The names of the cells whose results the app does not give.
fn unread_results(tree: &Tree) -> impl Iterator<Item = String> {
    let cells = tree.ids().filter(|&id| tree[id].has(Traits::UNREAD_RESULT));
    cells.filter_map(|id| Some(cell_name(tree[tree.parent(id)?].position?, tree[id].column?)))
}

/// The places, how many there are in all, and what was not searched.
type Found = (Vec<Occurrence>, usize, Vec<String>);

impl Call<'_> {
    pub(crate) fn search_in(
        &self,
        snapshot: &mut Snapshot,
        id: NodeId,
        wanted: &str,
        within: Option<&Span>,
        reading: &mut Reading,
    ) -> Result<()> {
        let tree = &snapshot.view.tree;
        let (mut places, count, left_out) = if crate::reads::text::is_text(tree, id) {
            self.search_text(snapshot, id, wanted, within)?
        } else if tree[id].size.is_some() && tree.is_truncated(id) && !tree[id].has(Traits::WEB) {
            self.search_large_table(&tree[id], wanted, within)?
        } else {
            let found = self.search_elements(snapshot, id, wanted, within)?;
            // A phrase may run through a link.
            let is_page = snapshot.view.tree[id].role == Role::Document
                && snapshot.view.tree[id].has(Traits::TEXT);
            if found.1 == 0 && is_page && within.is_none() {
                self.search_text(snapshot, id, wanted, None)?
            } else {
                found
            }
        };
        places.truncate(MAX_LISTED);
        let mut lines = vec![format!(
            "{} for {} in {}",
            pluralize(count, "match"),
            quote_short(wanted),
            self.brief(snapshot, id)
        )];
        lines.extend(places.iter().map(|place| place.line.clone()));
        let more = (count > places.len())
            .then(|| format!("… {} more: narrow it with range", count - places.len()));
        let omitted: Vec<_> = more.into_iter().chain(left_out).collect();
        reading.omit(&omitted);
        (reading.places, reading.lines) = (places, [lines, omitted].concat());
        Ok(())
    }

    fn search_text(
        &self,
        snapshot: &Snapshot,
        id: NodeId,
        wanted: &str,
        within: Option<&Span>,
    ) -> Result<Found> {
        let unreadable = || {
            Error::new(
                Code::Unsupported,
                format!("the text of {} cannot be read", self.brief(snapshot, id)),
            )
            .with_hint("search something else")
        };
        let passage = self.passage(snapshot, id, 0..LONGEST_SEARCHED)?.ok_or_else(unreadable)?;
        let mut places = occurrences(&passage.text, wanted);
        places.retain(|place| within.is_none_or(|span| span.rows.contains(&place.start)));
        let listed = places.iter().take(MAX_LISTED).map(|place| Occurrence {
            range: Some(format!("{}:{}", place.start + 1, place.end)),
            line: place_in_context(&passage.text, place),
        });
        let is_cut = passage.is_cut || passage.length > LONGEST_SEARCHED;
        let left_out = is_cut.then(|| {
            format!("not searched: what follows character {}", passage.length.min(LONGEST_SEARCHED))
        });
        let may_be_split = places.is_empty()
            && wanted.trim().contains(' ')
            && snapshot.view.tree[id].has(Traits::SCROLLS_TO_READ);
        let split =
            may_be_split.then(|| "not searched: across a page's header or footer".to_owned());
        Ok((listed.collect(), places.len(), left_out.into_iter().chain(split).collect()))
    }

    fn search_large_table(
        &self,
        table: &a11y_core::Element,
        wanted: &str,
        within: Option<&Span>,
    ) -> Result<Found> {
        let (mut places, mut unread) = (Vec::new(), Vec::new());
        let scanned = self.scan(table, within, &self.deadline.within(LONG_WAIT), |view| {
            unread.extend(unread_results(&view.tree));
            for (range, row) in in_rows(&view.tree, 0, wanted, within) {
                let line = format!(
                    "{range}: {}",
                    outline::line(&view.tree, row, Style::default(), &mut NoRefs)
                );
                if !places.iter().any(|known: &Occurrence| known.line == line) {
                    places.push(Occurrence { range: Some(range), line });
                }
            }
            Ok(places.len() < MAX_LISTED)
        })?;
        let count = places.len();
        let mut left_out = scanned.left_out();
        if let Some(first) = unread.first() {
            left_out.push(format!(
                "not searched: {} from {first} on whose formula gives an error or empty text",
                pluralize(unread.len(), "cell")
            ));
        }
        if table.unread == Some(Unread::Redrawn) {
            left_out.push(format!("not searched: {}", Unread::Redrawn.reason()));
        }
        Ok((places, count, left_out))
    }

    fn search_elements(
        &self,
        snapshot: &mut Snapshot,
        id: NodeId,
        wanted: &str,
        within: Option<&Span>,
    ) -> Result<Found> {
        let tree = &mut snapshot.view.tree;
        tree.load(tree.subtree(id), Fields::VALUE, self)?;
        let tree = &snapshot.view.tree;
        let found: Vec<_> = if matches!(tree[id].role, Role::Table | Role::List | Role::Listbox) {
            in_rows(tree, id, wanted, within)
                .into_iter()
                .map(|(range, row)| (Some(range), row))
                .collect()
        } else {
            let holds = |&id: &NodeId| {
                [Some(&tree[id].name), tree[id].value.as_ref()]
                    .into_iter()
                    .flatten()
                    .any(|text| !occurrences(text, wanted).is_empty())
            };
            let items =
                tree.items(id).filter(|item| within.is_none_or(|span| span.rows.contains(&item.0)));
            items.flat_map(|item| tree.subtree(item.1)).filter(holds).map(|id| (None, id)).collect()
        };
        self.check_rows_live(snapshot, found.iter().take(MAX_LISTED).map(|found| found.1))?;
        let place = |(range, id): &(Option<String>, NodeId)| {
            let lead = range.as_ref().map(|range| format!("{range}: ")).unwrap_or_default();
            Occurrence {
                range: range.clone(),
                line: lead + &self.line(snapshot, *id, Style::default()),
            }
        };
        Ok((
            found.iter().take(MAX_LISTED).map(place).collect(),
            found.len(),
            self.unsearched_in(snapshot, tree.subtree(id)),
        ))
    }
}
