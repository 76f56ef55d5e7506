//! `read`.

use std::ops::Range;

use a11y_core::backend::{Details, Items};
use a11y_core::outline::{self, Style};
use a11y_core::range::{Span, cell_name};
use a11y_core::text::{clip, pluralize, quote, word};
use a11y_core::{Code, Element, Error, Fields, NodeId, Result, Role, Traits};
use serde::Serialize;

use crate::query::retry::Search;
use crate::reads::search::Occurrence;
use crate::reads::text::is_text;
use crate::snapshot::read::{Breadth, Snapshot};
use crate::{Call, ElementInfo, LONG_WAIT, TargetSpec};

const SCROLL: &str = "scroll to read what is out of view";
const SCROLLED: &str = "it was scrolled to read this, and scrolled back";
const LONGEST_SEARCH: usize = 2000;
const MAX_FORMULAS: usize = 200;

#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    pub range: Option<String>,
    pub search: Option<String>,
}

/// All about one element.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Reading {
    /// The element.
    pub element: ElementInfo,
    /// Its text or value, or the part that was asked for. A password has none.
    pub text: Option<String>,
    /// The number of characters in the whole of its text.
    pub length: Option<usize>,
    /// Its description, often its tooltip.
    pub description: String,
    /// The id that the app's developer gave it.
    pub id: String,
    /// The least value that it takes.
    pub min: Option<f64>,
    /// The greatest value that it takes.
    pub max: Option<f64>,
    /// Its own actions, as its toolkit names them.
    pub actions: Vec<String>,
    /// What is inside it, or the items that were asked for.
    pub contents: Vec<ElementInfo>,
    /// Where a link leads.
    pub url: Option<String>,
    /// The characters that are selected, counted from 0. An empty range is the caret.
    pub selection: Option<Range<usize>>,
    /// Each cell that was read and has a formula, and that formula.
    pub formulas: Vec<(String, String)>,
    /// Where what was searched for occurs.
    pub places: Vec<Occurrence>,
    /// False if any of what was asked for is cut, folded or not read.
    pub complete: bool,
    /// What is left out and how to get it, a line each.
    pub omitted: Vec<String>,
    /// How many rows or items it has in all, if it is a table or a list that says.
    pub rows: Option<usize>,
    #[serde(skip)]
    pub(crate) lines: Vec<String>,
}

impl Reading {
    /// Notes lines that say what is left out.
    pub(crate) fn omit(&mut self, lines: &[String]) {
        self.omitted
            .extend(lines.iter().map(|line| line.trim_start_matches([' ', '…']).to_owned()));
        self.complete = self.omitted.is_empty();
    }
}

pub(crate) fn past_the_end(what: &str, count: usize, unit: &str) -> Error {
    Error::invalid(format!("the range starts past the end: {what} has {}", pluralize(count, unit)))
}

fn properties(element: &Element, details: &Details) -> Vec<String> {
    let formula =
        details.entry.as_ref().filter(|_| !element.formula.is_empty()).unwrap_or(&element.formula);
    let texts = [
        ("description", &element.description),
        ("placeholder", &element.placeholder),
        ("id", &element.id),
        ("url", &details.url),
        ("formula", formula),
    ];
    let given = texts.into_iter().filter(|(_, text)| !text.is_empty());
    let limits = details
        .limits
        .as_ref()
        .map(|limits| format!("range: {} to {}", limits.start(), limits.end()));
    let actions: Vec<_> = details
        .actions
        .iter()
        .filter(|action| !action.is_empty())
        .map(|action| word(action))
        .collect();
    let actions = (!actions.is_empty()).then(|| format!("actions: {}", actions.join(", ")));
    given
        .map(|(name, text)| format!("{name}: {}", quote(clip(text, 2000))))
        .chain(limits)
        .chain(actions)
        .collect()
}

impl Call<'_> {
    pub fn read(&self, place: &TargetSpec, options: &ReadOptions) -> Result<Reading> {
        let target = place.required_target()?;
        let given = |text: &&str| !text.trim().is_empty();
        let span: Option<Span> =
            options.range.as_deref().filter(given).map(str::parse).transpose()?;
        let wanted = options.search.as_deref().filter(given);
        if wanted.is_some_and(|wanted| wanted.len() > LONGEST_SEARCH) {
            return Err(Error::invalid(format!("search is longer than {LONGEST_SEARCH} bytes")));
        }
        let call = self.allowing(LONG_WAIT.max(self.read_timeout))?;
        let found = call.search(&Search::new(place, self.read_timeout), |snapshot| {
            let id = call.locate(snapshot, target)?;
            call.read_element(snapshot, id, span.clone(), wanted)
        })?;
        Ok(found.value)
    }

    fn read_element(
        &self,
        snapshot: &mut Snapshot,
        mut id: NodeId,
        span: Option<Span>,
        wanted: Option<&str>,
    ) -> Result<Reading> {
        let mut after = Vec::new();
        if let Some(span) = &span {
            self.check_span(snapshot, id, span)?;
            if snapshot.view.tree[id].size.is_some() && wanted.is_none() {
                let tree = &snapshot.view.tree;
                let is_there =
                    |row| row >= tree.item_count(id) || tree.items(id).any(|item| item.0 == row);
                let scrolls = tree[id].has(Traits::SCROLLS_TO_READ)
                    && !span.rows.clone().take(1000).all(is_there);
                scrolls.then(|| self.require_writable(SCROLL)).transpose()?;
                after.extend(scrolls.then(|| SCROLLED.to_owned()));
                (*snapshot, id) = self.with_items(snapshot, id, span)?;
            }
        }
        snapshot.view.tree.load([id], Fields::all() - Fields::LABELLED_BY, self)?;
        let element = snapshot.view.tree[id].clone();
        let details = match snapshot.window_of(id).has_tree() {
            true => self.accessibility().details(&element, &self.deadline)?,
            false => Details::default(),
        };
        let tree = &snapshot.view.tree;
        let has_count = matches!(element.role, Role::Table | Role::List | Role::Listbox)
            && !tree.has_unknown_count(id);
        let mut reading = Reading {
            element: self.info(snapshot, id),
            text: None,
            length: None,
            description: element.description.clone(),
            id: element.id.clone(),
            min: details.limits.as_ref().map(|limits| *limits.start()),
            max: details.limits.as_ref().map(|limits| *limits.end()),
            actions: details.actions.clone(),
            contents: Vec::new(),
            url: Some(details.url.clone()).filter(|url| !url.is_empty()),
            selection: None,
            formulas: Vec::new(),
            places: Vec::new(),
            complete: true,
            omitted: Vec::new(),
            rows: has_count.then(|| tree.item_count(id)),
            lines: Vec::new(),
        };
        if element.has(Traits::SCROLLS_TO_READ) && (wanted.is_some() || element.size.is_none()) {
            self.require_writable(SCROLL)
                .map_err(|error| error.with_hint("call tree for what is in view"))?;
            after.push(SCROLLED.to_owned());
        }
        if let Some(wanted) = wanted {
            self.search_in(snapshot, id, wanted, span.as_ref(), &mut reading)?;
            reading.lines.extend(after);
            return Ok(reading);
        }
        reading.lines.push(self.line(
            snapshot,
            id,
            Style { bounds: true, empty_values: true, columns: None },
        ));
        let is_text = is_text(&snapshot.view.tree, id);
        if is_text {
            after.splice(
                ..0,
                self.read_text(snapshot, id, span.clone().map(|span| span.rows), &mut reading)?,
            );
        }
        if !is_text
            || (element.role == Role::Textbox && !snapshot.view.tree.descendants(id).is_empty())
        {
            self.read_contents(snapshot, id, span.as_ref().filter(|_| !is_text), &mut reading)?;
        }
        if is_text || span.is_none() {
            after.extend(properties(&element, &details));
        }
        reading.lines.extend(after);
        Ok(reading)
    }

    fn check_span(&self, snapshot: &Snapshot, id: NodeId, span: &Span) -> Result<()> {
        let (tree, brief) = (&snapshot.view.tree, self.brief(snapshot, id));
        let rows = tree[id].size.map_or_else(|| tree.item_count(id), |size| size.rows);
        let widest = || tree.children(id).map(|row| tree.children(row).count()).max().unwrap_or(0);
        let columns = tree[id].size.map_or_else(widest, |size| size.columns);
        match &span.columns {
            Some(_) if tree[id].role != Role::Table => {
                Err(Error::invalid(format!("{brief} has no cells"))
                    .with_hint("give FIRST:LAST, as in 3:40"))
            }
            Some(asked) if asked.start >= columns => Err(past_the_end(&brief, columns, "column")),
            _ if span.rows.start >= rows && tree.has_unknown_count(id) => {
                Err(crate::snapshot::rows::uncounted(&brief))
            }
            _ if span.rows.start >= rows && !is_text(tree, id) => {
                Err(past_the_end(&brief, rows, "item"))
            }
            _ => Ok(()),
        }
    }

    /// The same look, with other rows of a large table in it.
    fn with_items(
        &self,
        snapshot: &Snapshot,
        id: NodeId,
        span: &Span,
    ) -> Result<(Snapshot, NodeId)> {
        let (table, mut extra) = (&snapshot.view.tree[id], snapshot.extra.clone());
        // An open end is the end of what is in use.
        let end = table
            .used
            .filter(|_| span.rows.end == usize::MAX)
            .map_or(span.rows.end, |used| used.rows.max(span.rows.start + 1));
        extra.items.push(Items {
            of: table.handle.clone(),
            rows: span.rows.start..end,
            columns: span.columns.clone(),
            alone: table.has(Traits::SHEET),
        });
        let wider = self.snapshot(&snapshot.scope, &self.survey()?, Breadth::Scope, &extra)?;
        let gone = || Error::new(Code::Stale, format!("{} has gone", self.brief(snapshot, id)));
        let id = wider.view.tree.find_handle(&table.handle).ok_or_else(gone)?;
        Ok((wider, id))
    }

    fn read_contents(
        &self,
        snapshot: &mut Snapshot,
        id: NodeId,
        span: Option<&Span>,
        reading: &mut Reading,
    ) -> Result<()> {
        let (items, columns) =
            (span.map(|span| span.rows.clone()), span.and_then(|span| span.columns.clone()));
        let listing = self.listing(
            snapshot,
            &[id],
            &outline::Options { items, columns, fill: true, ..outline::Options::default() },
        )?;
        reading.omit(&listing.omitted);
        reading.lines.extend(listing.lines.into_iter().skip(1));
        reading.contents = listing.elements.into_iter().skip(1).collect();

        let tree = &mut snapshot.view.tree;
        let cells: Vec<_> = tree
            .descendants(id)
            .filter(|&cell| tree[cell].has(Traits::SHEET) && tree[cell].role == Role::Cell)
            .collect();
        tree.load(cells.iter().copied(), Fields::FORMULA, self)?;
        let formula = |cell: NodeId| {
            let name = cell_name(tree[tree.parent(cell)?].position?, tree[cell].column?);
            Some((name, tree[cell].formula.clone())).filter(|(_, formula)| !formula.is_empty())
        };
        reading.formulas = cells.into_iter().filter_map(formula).collect();
        let mut listed: Vec<_> = reading
            .formulas
            .iter()
            .take(MAX_FORMULAS)
            .map(|(cell, formula)| format!("{cell} {}", quote(formula)))
            .collect();
        listed.extend(
            (reading.formulas.len() > MAX_FORMULAS)
                .then(|| format!("… of {}", reading.formulas.len())),
        );
        reading
            .lines
            .extend((!listed.is_empty()).then(|| format!("formulas: {}", listed.join(", "))));
        Ok(())
    }
}
