//! `read`.

use std::ops::Range;

use a11y_core::backend::Details;
use a11y_core::outline::{self, Naming, Style};
use a11y_core::text::{clip, counted, quote, quote_short, word};
use a11y_core::{Code, Error, Fields, NodeId, Result, Role, States, Traits};
use serde::Serialize;

use crate::changes::describe_selection;
use crate::look::{Breadth, Look};
use crate::waiting::{Found, Search};
use crate::{Call, ElementInfo, Place, USUAL_WAIT};

/// Characters of a text that are given when no range is, and the most that a range can give.
const USUAL_TEXT: usize = 20_000;
const LONGEST_TEXT: usize = 1_000_000;

#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    pub range: Option<String>,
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
    #[serde(skip)]
    pub(super) lines: Vec<String>,
}

/// `3:40`, `3:`, `:40` or `3`, from 1 and with both ends, to a range from 0.
fn parse_range(text: &str) -> Result<Range<usize>> {
    let (first, last) = text.split_once([':', '-']).unwrap_or((text, text));
    let end = |part: &str, default| {
        if part.trim().is_empty() { Some(default) } else { part.trim().parse().ok() }
    };
    match (end(first, 1), end(last, usize::MAX)) {
        (Some(first @ 1..), Some(last)) if first <= last => Ok(first - 1..last),
        _ => Err(Error::invalid(format!("{} is not a range", quote_short(text)))
            .next("give FIRST:LAST, counted from 1, as in 3:40")),
    }
}

fn past_the_end(what: &str, count: usize, unit: &str) -> Error {
    Error::invalid(format!("the range starts past the end: {what} has {}", counted(count, unit)))
}

impl Call<'_> {
    pub fn read(&self, place: &Place, options: &ReadOptions) -> Result<Reading> {
        let target = place.required_target()?;
        let range = options
            .range
            .as_deref()
            .filter(|text| !text.trim().is_empty())
            .map(parse_range)
            .transpose()?;
        let call = self.allowing(USUAL_WAIT)?;
        let Found { mut look, value: mut id, .. } =
            call.search(&Search::new(place, USUAL_WAIT), |look| call.locate(look, target))?;
        if let Some(range) = range.clone().filter(|_| look.view.tree.is_cut(id)) {
            (look, id) = call.with_items(&look, id, range)?;
        }
        look.view.tree.load([id], Fields::all() - Fields::LABELLED_BY, &call)?;
        let element = look.view.tree[id].clone();
        let details = match look.window_of(id).has_tree() {
            true => call.accessibility().details(&element, &call.deadline)?,
            false => Details::default(),
        };
        let mut reading = Reading {
            element: call.info(&look, id),
            text: None,
            length: None,
            description: element.description.clone(),
            id: element.id.clone(),
            min: details.limits.as_ref().map(|limits| *limits.start()),
            max: details.limits.as_ref().map(|limits| *limits.end()),
            actions: details.actions,
            contents: Vec::new(),
            lines: Vec::new(),
        };
        let tree = &look.view.tree;
        let holds_items =
            !tree.descendants(id).is_empty() || element.size.is_some() || element.unread.is_some();
        let is_text = element.role == Role::Textbox || !holds_items;
        let mut after = Vec::new();
        if is_text {
            after = call.read_text(&look, id, range.clone(), &mut reading)?;
        }
        if is_text || range.is_none() {
            let properties = [
                ("description", &element.description),
                ("placeholder", &element.placeholder),
                ("id", &element.id),
            ];
            let given = properties.into_iter().filter(|(_, text)| !text.is_empty());
            after.extend(given.map(|(name, text)| format!("{name}: {}", quote(clip(text, 2000)))));
            after.extend(
                details
                    .limits
                    .map(|limits| format!("range: {} to {}", limits.start(), limits.end())),
            );
            after.extend(
                element
                    .selection
                    .as_ref()
                    .filter(|_| element.role == Role::Textbox)
                    .map(describe_selection),
            );
            let actions: Vec<_> =
                reading.actions.iter().filter(|a| !a.is_empty()).map(|a| word(a)).collect();
            after.extend((!actions.is_empty()).then(|| format!("actions: {}", actions.join(", "))));
        }
        reading.lines.push(call.line(&look, id, Style { bounds: true, empty_values: true }));
        if holds_items {
            let items = range.filter(|_| !is_text);
            let count = tree.item_count(id);
            if items.as_ref().is_some_and(|items| items.start >= count) {
                return Err(past_the_end(&call.brief(&look, id), count, "item"));
            }
            let plan = outline::Options { items, fill: true, ..outline::Options::default() };
            let listing = call.listing(&mut look, &[id], &plan)?;
            reading.lines.extend(listing.lines.into_iter().skip(1));
            reading.contents = listing.elements.into_iter().skip(1).collect();
        }
        reading.lines.extend(after);
        Ok(reading)
    }

    /// The same look, with more of a large table's rows in it.
    fn with_items(&self, look: &Look, id: NodeId, items: Range<usize>) -> Result<(Look, NodeId)> {
        let (handle, mut extra) = (&look.view.tree[id].handle, look.extra.clone());
        extra.items.push((handle.clone(), items));
        let wider = self.look(&look.scope, &self.survey()?, Breadth::Scope, &extra)?;
        let gone = || Error::new(Code::Stale, format!("{} has gone", self.brief(look, id)));
        let id = wider.view.tree.by_handle(handle).ok_or_else(gone)?;
        Ok((wider, id))
    }

    /// Fills in the text, and returns the lines for what of it the element's own line leaves out.
    fn read_text(
        &self,
        look: &Look,
        id: NodeId,
        range: Option<Range<usize>>,
        reading: &mut Reading,
    ) -> Result<Vec<String>> {
        let element = &look.view.tree[id];
        if element.is(States::PASSWORD) {
            return Ok(Vec::new());
        }
        let Range { start, end } = range.clone().unwrap_or(0..USUAL_TEXT);
        let wanted = start..end.min(start.saturating_add(LONGEST_TEXT));
        let (text, length) = if element.length.is_some() && element.traits.contains(Traits::TEXT) {
            self.accessibility().text(element, wanted, &self.deadline)?
        } else {
            let whole = if element.role.has_value() {
                element.value.as_deref()
            } else {
                Some(&*element.name)
            };
            let Some(whole) = whole else { return Ok(Vec::new()) };
            (whole.chars().skip(start).take(wanted.len()).collect(), whole.chars().count())
        };
        if start >= length.max(1) {
            return Err(past_the_end(&self.brief(look, id), length, "character"));
        }
        let last = start + text.chars().count();
        let mut lines = Vec::new();
        if range.is_some() || length > outline::LONGEST_VALUE {
            lines.push(format!("characters {}:{last} of {length}: {}", start + 1, quote(&text)));
        }
        if last < length && (range.is_none() || last < end) {
            let (more, address) =
                (counted(length - last, "more character"), self.namer(look).address(id));
            lines.push(format!("… {more}: read {address} --range {}:{length}", last + 1));
        }
        (reading.text, reading.length) = (Some(text), Some(length));
        Ok(lines)
    }
}
