//! What one caller has been shown, so that its refs mean what it saw and not what is there now.

use std::hash::BuildHasher;
use std::time::Instant;

use a11y_core::context::{Clue, Relation, context};
use a11y_core::outline::{Style, is_inline_row};
use a11y_core::text::{clip, quote_short};
use a11y_core::{Code, Error, Handle, NodeId, Result, Role, Tree};
use foldhash::HashMap;
use foldhash::quality::FixedState;

use crate::Call;
use crate::command::target::Ref;
use crate::snapshot::read::Snapshot;
use crate::snapshot::refs::MAX_REFS;

/// Characters of a text that are kept to say what it was.
const MAX_QUOTED: usize = 100;

/// A text as it was shown.
#[derive(Clone)]
struct Text {
    start: Box<str>,
    /// Of its [essence](Relation::essence).
    hash: u64,
}

impl Text {
    fn new(relation: Relation, text: &str) -> Self {
        Self { start: clip(text, MAX_QUOTED).into(), hash: hash(relation, text) }
    }
}

fn hash(relation: Relation, text: &str) -> u64 {
    FixedState::default().hash_one(relation.essence(clip(text, 100 * MAX_QUOTED)))
}

/// An element's own line, as a reply last gave it.
#[derive(Clone)]
struct Line {
    name: Box<str>,
    value: Option<Box<str>>,
    when: Instant,
}

struct Context {
    clues: Vec<(Relation, Handle, Text)>,
    row: Option<RowSeen>,
    when: Instant,
}

#[derive(Default)]
pub(crate) struct Shown {
    contexts: HashMap<Ref, Context>,
    lines: HashMap<Handle, Line>,
}

/// The row that an element is or is in.
struct RowSeen {
    /// It stays with its record, so a row with another has been made anew.
    first_cell: Handle,
    /// Hashes of its own texts, and of those of the rows next to it.
    texts: u64,
    neighbours: Vec<u64>,
}

impl RowSeen {
    /// Of the rows on each side.
    const NEIGHBOURS: usize = 2;

    fn of(tree: &Tree, id: NodeId) -> Option<Self> {
        let row = tree.ancestors(id).find(|&outer| tree[outer].role == Role::Row)?;
        let texts = |row: NodeId| {
            let cells = tree.descendants(row).filter(|&part| !tree[part].role.is_control());
            cells.fold(0, |all, part| {
                FixedState::default().hash_one((all, hash(Relation::Label, &tree[part].name)))
            })
        };
        let is_beside =
            |&other: &NodeId| tree.ids().contains(&other) && tree.parent(other) == tree.parent(row);
        let later =
            std::iter::successors(Some(row), |&at| Some(tree.subtree(at).end).filter(is_beside));
        let earlier = std::iter::successors(Some(row), |&at| {
            tree.ancestors(at.checked_sub(1)?).find(is_beside)
        });
        let near =
            later.skip(1).take(Self::NEIGHBOURS).chain(earlier.skip(1).take(Self::NEIGHBOURS));
        let neighbours = near.filter(|&other| !tree.is_header_row(other)).map(texts).collect();
        Some(Self {
            first_cell: tree[tree.children(row).next()?].handle.clone(),
            texts: texts(row),
            neighbours,
        })
    }

    /// A list that is filled anew may show another folder or feed, with a record of the same name.
    fn difference(&self, now: &Self, is_reported: bool) -> Option<&'static str> {
        let is_elsewhere = !self.neighbours.is_empty()
            && !self.neighbours.iter().any(|old| now.neighbours.contains(old));
        match () {
            () if self.first_cell == now.first_cell => None,
            () if self.texts != now.texts && !is_reported => {
                Some("its row has been made anew, with other cells")
            }
            () => is_elsewhere.then_some("its row has been made anew, among other rows"),
        }
    }
}

/// Past the limit, forgets the half that was shown longest ago.
fn make_room<K, V>(map: &mut HashMap<K, V>, when: impl Fn(&V) -> Instant) {
    if map.len() >= 2 * MAX_REFS {
        let mut times: Vec<_> = map.values().map(&when).collect();
        let oldest_kept = *times.select_nth_unstable(MAX_REFS).1;
        map.retain(|_, value| when(value) > oldest_kept);
    }
}

impl Shown {
    /// A reply gives this element's name and value.
    pub(crate) fn note_line(&mut self, tree: &Tree, id: NodeId) {
        let (element, kept) = (&tree[id], |text: &str| clip(text, 100 * MAX_QUOTED).into());
        let (name, value) = (kept(&element.name), element.value.as_deref().map(kept));
        make_room(&mut self.lines, |line| line.when);
        self.lines.insert(element.handle.clone(), Line { name, value, when: Instant::now() });
    }

    /// A reply says that `id` has taken the place of `old`, as when a browser changes a text.
    pub(crate) fn note_replaced(&mut self, old: &Handle, tree: &Tree, id: NodeId) {
        self.note_line(tree, id);
        if let Some(line) = self.lines.get(&tree[id].handle).cloned() {
            self.lines.insert(old.clone(), line);
        }
    }

    /// A reply gives this ref as one that the caller has just found.
    pub(crate) fn note_context(&mut self, reference: Ref, tree: &Tree, id: NodeId) {
        let keep = |clue: Clue| {
            (clue.relation, tree[clue.source].handle.clone(), Text::new(clue.relation, clue.text))
        };
        let clues = context(tree, id).into_iter().map(keep).collect();
        make_room(&mut self.contexts, |context| context.when);
        self.contexts
            .insert(reference, Context { clues, row: RowSeen::of(tree, id), when: Instant::now() });
    }

    /// The text of `source` in the last reply after `since` that gave it.
    fn reported(&self, source: &Handle, relation: Relation, since: Instant) -> Option<Text> {
        let line = self.lines.get(source).filter(|line| line.when > since)?;
        let text = if relation.is_value() { line.value.as_ref()? } else { &line.name };
        Some(Text::new(relation, text))
    }

    /// Whether a reply after `since` has given the clue's text as it is now.
    pub(crate) fn has_reported(&self, tree: &Tree, clue: &Clue, since: Instant) -> bool {
        let reported = self.reported(&tree[clue.source].handle, clue.relation, since);
        reported.is_some_and(|text| text.hash == hash(clue.relation, clue.text))
    }

    /// A sentence for each clue that is not as the caller last saw it.
    fn differences(&self, reference: Ref, tree: &Tree, id: NodeId) -> Vec<String> {
        let Some(seen) = self.contexts.get(&reference) else { return Vec::new() };
        // A new row under another title is another record, as is a file of the same name in the next
        // folder. That the caller was told of the title does not make its ref mean that one.
        let row = RowSeen::of(tree, id);
        let rows = seen.row.as_ref().zip(row.as_ref());
        let is_new_row = rows.is_some_and(|(seen, now)| seen.first_cell != now.first_cell);
        let reported = |source: &Handle, relation: Relation| {
            let is_place =
                matches!(relation, Relation::Title | Relation::Address | Relation::Heading);
            self.reported(source, relation, seen.when).filter(|_| !(is_new_row && is_place))
        };
        let latest = |(relation, source, text): &(Relation, Handle, Text)| {
            (*relation, reported(source, *relation).unwrap_or_else(|| text.clone()))
        };
        let (before, now) = (seen.clues.iter().map(latest).collect::<Vec<_>>(), context(tree, id));
        let is_same = |clue: &Clue, text: &Text| text.hash == hash(clue.relation, clue.text);
        let difference = |clue: &Clue| {
            let alike = before.iter().filter(|(relation, _)| *relation == clue.relation);
            let mut alike = alike.map(|(_, text)| text);
            let was = match reported(&tree[clue.source].handle, clue.relation) {
                Some(reported) if is_same(clue, &reported) => return None,
                Some(reported) => Some(reported),
                None if alike.clone().any(|text| is_same(clue, text)) => return None,
                // A field's value is not always read.
                None if clue.relation == Relation::Field && alike.clone().next().is_none() => {
                    return None;
                }
                None => alike.find(|text| !now.iter().any(|clue| is_same(clue, text))).cloned(),
            };
            let was = was.map(|was| format!("was {}, and ", quote_short(&was.start)));
            let (relation, text) = (clue.relation, quote_short(clue.text));
            Some(format!("{relation} {}is now {text}", was.unwrap_or_default()))
        };
        let is_row_reported = |row: &RowSeen| {
            self.lines.get(&row.first_cell).is_some_and(|line| line.when > seen.when)
        };
        let of_row = rows.and_then(|(old, new)| old.difference(new, is_row_reported(new)));
        let of_row = of_row.map(str::to_owned);
        now.iter().filter_map(difference).chain(of_row).collect()
    }
}

impl Call<'_> {
    /// A reply gives the lines of these elements.
    pub(crate) fn note_shown(&self, tree: &Tree, ids: impl IntoIterator<Item = NodeId>) {
        let mut shown = self.caller.shown.lock();
        for id in ids {
            let parts = if is_inline_row(tree, id) { tree.subtree(id) } else { id..id + 1 };
            parts.for_each(|part| shown.note_line(tree, part));
        }
    }

    /// Fails if the ref's element now stands for something else than the caller saw. The error shows
    /// what it stands for now, so a repeat passes.
    pub(crate) fn check_as_shown(&self, reference: Option<Ref>, snapshot: &Snapshot) -> Result<()> {
        let Some(reference) = reference else { return Ok(()) };
        let Ok(id) = self.engine.refs.lock().resolve(reference, snapshot) else { return Ok(()) };
        let tree = &snapshot.view.tree;
        let differences = self.caller.shown.lock().differences(reference, tree, id);
        self.caller.shown.lock().note_context(reference, tree, id);
        if differences.is_empty() {
            return Ok(());
        }
        let now = format!("now: {}", self.line(snapshot, id, Style::default()));
        let message =
            format!("{reference} has changed since you saw it: {}", differences.join("; "));
        Err(Error::new(Code::Stale, message)
            .with_details([now])
            .with_hint("nothing was sent; repeat the call if this is still the one that you mean"))
    }
}
