//! What one caller has been shown, so that its refs mean what it saw and not what is there now.

use std::hash::BuildHasher;
use std::sync::atomic::{AtomicU64, Ordering};

use a11y_core::context::{ContextText, Relation, context};
use a11y_core::outline::is_inline_row;
use a11y_core::text::truncate;
use a11y_core::{Element, Handle, NodeId, Role, Tree};
use foldhash::HashMap;
use foldhash::quality::FixedState;

use crate::command::ids::Ref;
use crate::snapshot::model::Node;
use crate::snapshot::refs::MAX_REFS;

/// How much of a text is kept to quote it in an error.
const MAX_QUOTED_CHARS: usize = 100;
/// How much of a text is compared.
const MAX_COMPARED_CHARS: usize = 10_000;
/// How many rows on each side identify the place of a row.
const NEIGHBOUR_ROWS: usize = 2;

/// Orders the things that were shown. A clock could give two of them the same time.
pub(crate) type Sequence = u64;

/// The counter is shared by all callers, as one may point into a frame that another has taken.
pub(crate) fn next_sequence() -> Sequence {
    static LAST: AtomicU64 = AtomicU64::new(0);
    LAST.fetch_add(1, Ordering::Relaxed) + 1
}

#[derive(Clone)]
struct ShownText {
    start: Box<str>,
    /// The hash of its [stable text](Relation::stable_text).
    hash: u64,
}

impl ShownText {
    fn new(relation: Relation, text: &str) -> Self {
        Self { start: truncate(text, MAX_QUOTED_CHARS).into(), hash: hash_text(relation, text) }
    }

    fn matches(&self, context_text: &ContextText) -> bool {
        self.hash == hash_text(context_text.relation, context_text.text)
    }
}

fn hash_text(relation: Relation, text: &str) -> u64 {
    FixedState::default().hash_one(relation.stable_text(truncate(text, MAX_COMPARED_CHARS)))
}

/// An element's own line, as a reply last gave it.
#[derive(Clone)]
struct ShownLine {
    name: Box<str>,
    value: Option<Box<str>>,
    sequence: Sequence,
}

/// What surrounded an element when a reply gave its ref.
struct ShownContext {
    context_texts: Vec<(Relation, Handle, ShownText)>,
    row: Option<ShownRow>,
    sequence: Sequence,
}

/// The row that an element is, or is in.
struct ShownRow {
    /// A cell stays with its record, so a row with another first cell has been rebuilt.
    first_cell: Handle,
    /// The hash of its own texts.
    texts: u64,
    /// The same for each row near it.
    neighbours: Vec<u64>,
}

impl ShownRow {
    fn around(node: Node) -> Option<Self> {
        let (tree, row) = (node.tree(), node.closest(Role::Row)?.index());
        let texts = |row: NodeId| {
            let cells = tree.descendants(row).filter(|&part| !tree[part].role.is_control());
            cells.fold(0, |all, part| {
                FixedState::default().hash_one((all, hash_text(Relation::Label, &tree[part].name)))
            })
        };
        let is_sibling =
            |&other: &NodeId| tree.ids().contains(&other) && tree.parent(other) == tree.parent(row);
        let later =
            std::iter::successors(Some(row), |&at| Some(tree.subtree(at).end).filter(is_sibling));
        let earlier = std::iter::successors(Some(row), |&at| {
            tree.ancestors(at.checked_sub(1)?).find(is_sibling)
        });
        let near = later.skip(1).take(NEIGHBOUR_ROWS).chain(earlier.skip(1).take(NEIGHBOUR_ROWS));
        Some(Self {
            first_cell: tree[tree.children(row).next()?].handle.clone(),
            texts: texts(row),
            neighbours: near.filter(|&other| !tree.is_header_row(other)).map(texts).collect(),
        })
    }
}

/// One way in which an element's surroundings are not as the caller saw them.
pub(crate) enum ContextChange {
    Text {
        relation: Relation,
        was: Option<Box<str>>,
        now: String,
    },
    RowHasOtherCells,
    /// A list that is refilled may show another folder or feed, with a record of the same name.
    RowHasOtherNeighbours,
}

#[derive(Default)]
pub(crate) struct Shown {
    contexts: HashMap<Ref, ShownContext>,
    lines: HashMap<Handle, ShownLine>,
}

/// Past the limit, forgets the half that was shown longest ago.
fn make_room<K, V>(map: &mut HashMap<K, V>, sequence: impl Fn(&V) -> Sequence) {
    if map.len() >= 2 * MAX_REFS {
        let mut all: Vec<_> = map.values().map(&sequence).collect();
        let newest_dropped = *all.select_nth_unstable(MAX_REFS).1;
        map.retain(|_, value| sequence(value) > newest_dropped);
    }
}

impl Shown {
    /// Records that a reply gives this element's name and value.
    pub(crate) fn add_line(&mut self, element: &Element) {
        let kept = |text: &str| truncate(text, MAX_COMPARED_CHARS).into();
        make_room(&mut self.lines, |line| line.sequence);
        let line = ShownLine {
            name: kept(&element.name),
            value: element.value.as_deref().map(kept),
            sequence: next_sequence(),
        };
        self.lines.insert(element.handle.clone(), line);
    }

    /// Like [`Self::add_line`], with the cells of a row that prints on one line.
    pub(crate) fn add_lines<'s>(&mut self, nodes: impl IntoIterator<Item = Node<'s>>) {
        for node in nodes {
            let parts = if is_inline_row(node.tree(), node.index()) { usize::MAX } else { 1 };
            node.subtree().take(parts).for_each(|part| self.add_line(&part));
        }
    }

    /// Records that a reply says that `new` has replaced `old`, as when a browser changes a text.
    pub(crate) fn add_replacement(&mut self, old: &Handle, new: &Element) {
        self.add_line(new);
        if let Some(line) = self.lines.get(&new.handle).cloned() {
            self.lines.insert(old.clone(), line);
        }
    }

    /// Records what surrounds an element whose ref a reply gives.
    pub(crate) fn add_context(&mut self, reference: Ref, node: Node) {
        let tree = node.tree();
        let keep = |context_text: ContextText| {
            (
                context_text.relation,
                tree[context_text.source].handle.clone(),
                ShownText::new(context_text.relation, context_text.text),
            )
        };
        let context_texts = context(tree, node.index()).into_iter().map(keep).collect();
        make_room(&mut self.contexts, |context| context.sequence);
        let sequence = next_sequence();
        self.contexts.insert(
            reference,
            ShownContext { context_texts, row: ShownRow::around(node), sequence },
        );
    }

    fn line_after(&self, element: &Handle, since: Sequence) -> Option<&ShownLine> {
        self.lines.get(element).filter(|line| line.sequence > since)
    }

    /// The text of `source` in the last reply after `since` that gave it.
    fn text_after(
        &self,
        source: &Handle,
        relation: Relation,
        since: Sequence,
    ) -> Option<ShownText> {
        let line = self.line_after(source, since)?;
        let text = if relation.is_value() { line.value.as_ref()? } else { &line.name };
        Some(ShownText::new(relation, text))
    }

    /// Whether a reply after `since` has given this context text as it is now.
    pub(crate) fn has_reported(
        &self,
        tree: &Tree,
        context_text: &ContextText,
        since: Sequence,
    ) -> bool {
        self.text_after(&tree[context_text.source].handle, context_text.relation, since)
            .is_some_and(|text| text.matches(context_text))
    }

    /// How the surroundings of the ref's element differ from what the caller last saw.
    pub(crate) fn context_changes(&self, reference: Ref, node: Node) -> Vec<ContextChange> {
        let Some(seen) = self.contexts.get(&reference) else { return Vec::new() };
        let (tree, row) = (node.tree(), ShownRow::around(node));
        let rebuilt_row = seen
            .row
            .as_ref()
            .zip(row.as_ref())
            .filter(|(old, new)| old.first_cell != new.first_cell);
        // A new row under another title is another record, such as a file of the same name in the next
        // folder. Having been told of the new title does not make the caller's ref mean that record.
        let reported = |source: &Handle, relation: Relation| {
            let is_place =
                matches!(relation, Relation::Title | Relation::Address | Relation::Heading);
            self.text_after(source, relation, seen.sequence)
                .filter(|_| !(rebuilt_row.is_some() && is_place))
        };
        let latest = |(relation, source, text): &(Relation, Handle, ShownText)| {
            (*relation, reported(source, *relation).unwrap_or_else(|| text.clone()))
        };
        let before: Vec<_> = seen.context_texts.iter().map(latest).collect();
        let now = context(tree, node.index());
        let change = |context_text: &ContextText| {
            let mut related = before
                .iter()
                .filter(|(relation, _)| *relation == context_text.relation)
                .map(|(_, text)| text);
            let was = match reported(&tree[context_text.source].handle, context_text.relation) {
                Some(reported) if reported.matches(context_text) => return None,
                Some(reported) => Some(reported),
                None if related.clone().any(|text| text.matches(context_text)) => return None,
                // A field's value is not always read.
                None if context_text.relation == Relation::Field
                    && related.clone().next().is_none() =>
                {
                    return None;
                }
                None => related
                    .find(|text| !now.iter().any(|context_text| text.matches(context_text)))
                    .cloned(),
            };
            Some(ContextChange::Text {
                relation: context_text.relation,
                was: was.map(|was| was.start),
                now: context_text.text.to_owned(),
            })
        };
        let row_change =
            rebuilt_row.and_then(|(old, new)| self.row_change(old, new, seen.sequence));
        now.iter().filter_map(change).chain(row_change).collect()
    }

    fn row_change(&self, old: &ShownRow, new: &ShownRow, since: Sequence) -> Option<ContextChange> {
        if old.texts != new.texts && self.line_after(&new.first_cell, since).is_none() {
            return Some(ContextChange::RowHasOtherCells);
        }
        let is_elsewhere = !old.neighbours.is_empty()
            && !old.neighbours.iter().any(|row| new.neighbours.contains(row));
        is_elsewhere.then_some(ContextChange::RowHasOtherNeighbours)
    }
}
