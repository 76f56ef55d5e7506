//! `read` on a text.

use std::ops::Range;

use a11y_core::backend::TextRange;
use a11y_core::outline::{self, RefNamer};
use a11y_core::text::{characters, pluralize, quote};
use a11y_core::{NodeId, Result, Role, States, Traits, Tree};

use crate::Call;
use crate::reads::element::{Reading, past_the_end};
use crate::snapshot::changes::describe_selection;
use crate::snapshot::read::Snapshot;

/// Characters of a text that are given when no range is, and the most that a range can give.
const DEFAULT_TEXT: usize = 20_000;
const LONGEST_TEXT: usize = 1_000_000;

/// Whether a range of it is characters, and not items.
pub(crate) fn is_text(tree: &Tree, id: NodeId) -> bool {
    let element = &tree[id];
    let is_leaf =
        tree.descendants(id).is_empty() && element.size.is_none() && element.unread.is_none();
    let is_prose =
        element.role == Role::Document && element.has(Traits::TEXT) && !element.has(Traits::WEB);
    is_leaf || is_prose || (element.role == Role::Textbox && !element.has(Traits::DATE))
}

impl Call<'_> {
    /// None if it has no text that may be read.
    pub(crate) fn passage(
        &self,
        snapshot: &Snapshot,
        id: NodeId,
        range: Range<usize>,
    ) -> Result<Option<TextRange>> {
        let element = &snapshot.view.tree[id];
        if element.is(States::PASSWORD) {
            return Ok(None);
        }
        if element.has(Traits::TEXT) && (element.length.is_some() || element.role == Role::Document)
        {
            return self.accessibility().text(element, range, &self.deadline).map(Some);
        }
        let whole =
            if element.role.has_value() { element.value.as_ref() } else { Some(&element.name) };
        let selection = element.selection.clone().filter(|_| element.role == Role::Textbox);
        Ok(whole.map(|whole| TextRange {
            text: characters(whole, range).to_owned(),
            length: whole.chars().count(),
            selection,
            is_cut: false,
        }))
    }

    /// Fills in the text, and returns the lines for what of it the element's own line leaves out.
    pub(crate) fn read_text(
        &self,
        snapshot: &Snapshot,
        id: NodeId,
        range: Option<Range<usize>>,
        reading: &mut Reading,
    ) -> Result<Vec<String>> {
        let Range { start, end } = range.clone().unwrap_or(0..DEFAULT_TEXT);
        let wanted = start..end.min(start.saturating_add(LONGEST_TEXT));
        let Some(TextRange { text, length, selection, is_cut }) =
            self.passage(snapshot, id, wanted)?
        else {
            return Ok(Vec::new());
        };
        if start >= length.max(1) {
            return Err(past_the_end(&self.brief(snapshot, id), length, "character"));
        }
        let (last, mut lines) = (start + text.chars().count(), Vec::new());
        if length > 0
            && (range.is_some()
                || length > outline::MAX_VALUE_CHARS
                || snapshot.view.tree[id].role == Role::Document)
        {
            lines.push(format!("characters {}:{last} of {length}: {}", start + 1, quote(&text)));
        }
        let given = lines.len();
        if last < length && (range.is_none() || last < end) {
            let (more, address) =
                (pluralize(length - last, "more character"), self.namer(snapshot).address(id));
            lines.push(format!("… {more}: read {address} --range {}:{length}", last + 1));
        }
        lines.extend(
            is_cut.then(|| "… not read: the rest, which the app did not give in time".to_owned()),
        );
        reading.omit(&lines[given..]);
        lines.extend(selection.as_ref().map(describe_selection));
        (reading.text, reading.length, reading.selection) = (Some(text), Some(length), selection);
        Ok(lines)
    }
}
