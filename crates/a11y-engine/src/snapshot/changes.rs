//! Turns a diff into the changes that a report lists, within a budget.

use a11y_core::diff::{Change, ChangedFields};
use a11y_core::outline::{self, Outline, RefNamer, Style};
use a11y_core::text::slice_chars;
use a11y_core::{Element, NodeId, Result, Role, States};

use crate::render::change::lines_of_change;
use crate::report::change::{ChangeDetail, ElementChange};
use crate::snapshot::labels::Namer;
use crate::snapshot::model::{Node, Snapshot};
use crate::snapshot::reader::Reader;
use crate::snapshot::refs::RefTable;

/// The bytes that an action's changes may take.
pub(crate) const CHANGES_BUDGET: usize = 6000;
/// How many characters of a long value are shown, and how many of them come before the change.
const EXCERPT_CHARS: usize = 200;
const EXCERPT_LEAD: usize = 20;
/// Past this many, elements that were only enabled or disabled are counted and not listed.
const MAX_TOGGLED: usize = 10;
/// Past this many changes, removals are listed last, so that they cannot crowd out what is new.
const MAX_IN_TREE_ORDER: usize = 30;

pub(crate) fn describe_changes(
    reader: &Reader,
    before: &Snapshot,
    after: &mut Snapshot,
    changes: &[Change],
    budget: usize,
) -> Result<Vec<ElementChange>> {
    let mut changes = changes.to_vec();
    drop_false_removals(&mut changes, before, after);
    let disabled =
        count_toggled(&mut changes, before, after, States::DISABLED).map(ElementChange::Disabled);
    let enabled =
        count_toggled(&mut changes, before, after, States::empty()).map(ElementChange::Enabled);
    let is_crowded = changes.len() > MAX_IN_TREE_ORDER;
    changes.sort_by_key(|change| {
        let is_window = |id| matches!(after.node(id).role, Role::Window | Role::Dialog);
        let is_new_window = matches!(*change, Change::Added(id) if is_window(id));
        (!is_new_window, is_crowded && matches!(change, Change::Removed(_)))
    });
    let (mut listed, mut remaining) = (Vec::new(), budget);
    for (index, change) in changes.iter().enumerate() {
        let described = match *change {
            Change::Added(id) => describe_added(reader, after, id, remaining)?,
            Change::Removed(id) => describe_removed(reader, before.node(id)),
            Change::Modified { before: old, after: new, fields } => {
                describe_modified(reader, &before.node(old), after.node(new), fields)
            }
        };
        let bytes: usize = lines_of_change(&described).iter().map(|line| line.len() + 1).sum();
        if bytes > remaining && index > 0 {
            listed.push(ElementChange::Omitted(changes.len() - index));
            break;
        }
        remaining = remaining.saturating_sub(bytes);
        listed.push(described);
    }
    listed.extend(disabled.into_iter().chain(enabled));
    Ok(listed)
}

/// What a page's dialog or pop-up hides has not gone, nor has a row that a large table has scrolled away.
pub(crate) fn drop_false_removals(changes: &mut Vec<Change>, before: &Snapshot, after: &Snapshot) {
    let hides_page = |added: Node| {
        let is_alone =
            added.parent().is_some_and(|page| page.is_page() && page.children().count() == 1);
        after.page_modal() == Some(added)
            || (is_alone && matches!(added.role, Role::Listbox | Role::Menu))
    };
    if changes
        .iter()
        .any(|change| matches!(*change, Change::Added(id) if hides_page(after.node(id))))
    {
        changes.retain(|change| !matches!(change, Change::Removed(_)));
    }
    let is_scrolled_away = |row: Node| {
        let Some(table) = row.parent().filter(|table| table.size.is_some()) else { return false };
        after.find(&table.handle).is_some_and(|now| now.size == table.size && now.is_truncated())
    };
    if changes.iter().any(|change| matches!(change, Change::Added(_))) {
        changes.retain(
            |change| !matches!(*change, Change::Removed(id) if is_scrolled_away(before.node(id))),
        );
    }
}

/// If many elements have only gained or lost [`States::DISABLED`] to end up with `state`, removes
/// their changes and returns their number.
fn count_toggled(
    changes: &mut Vec<Change>,
    before: &Snapshot,
    after: &Snapshot,
    state: States,
) -> Option<usize> {
    let is_toggled = |change: &Change| {
        let Change::Modified { before: old, after: new, fields: ChangedFields::STATES } = *change
        else {
            return false;
        };
        let (old, new) = (before.node(old).states, after.node(new).states);
        (old ^ new).contains(States::DISABLED)
            && new & States::DISABLED == state
            && old.printed().count().abs_diff(new.printed().count()) == 1
    };
    let count = changes.iter().filter(|change| is_toggled(change)).count();
    if count <= MAX_TOGGLED {
        return None;
    }
    changes.retain(|change| !is_toggled(change));
    Some(count)
}

fn describe_added(
    reader: &Reader,
    snapshot: &mut Snapshot,
    id: NodeId,
    budget: usize,
) -> Result<ElementChange> {
    // Each line grows by its mark.
    let options = outline::Options { budget: budget - budget / 10, ..outline::Options::default() };
    let outline = Outline::new(&mut snapshot.view, &[id], &options, &reader.call)?;
    let lines = outline.lines(snapshot.tree(), &mut Namer::new(reader, snapshot));
    reader
        .memory
        .shown
        .lock()
        .add_lines(outline.elements(snapshot.tree()).map(|(_, id)| snapshot.node(id)));
    Ok(ElementChange::Added(lines))
}

/// Gives an element that has gone the ref that it had, and no new one.
struct FormerRefs<'a> {
    refs: &'a RefTable,
    snapshot: &'a Snapshot,
}

impl RefNamer for FormerRefs<'_> {
    fn reference(&mut self, id: NodeId) -> String {
        self.refs
            .of_removed(self.snapshot.node(id))
            .map(|reference| reference.to_string())
            .unwrap_or_default()
    }
}

pub(crate) fn describe_removed(reader: &Reader, node: Node) -> ElementChange {
    let mut refs = FormerRefs { refs: &reader.cache.refs.lock(), snapshot: node.snapshot() };
    let label = outline::describe(node.tree(), node.index(), &mut refs);
    // A row's cells are listed as a table prints them, without the role.
    let cells = label.strip_prefix("row ").filter(|cells| cells.starts_with('|'));
    ElementChange::Removed(cells.unwrap_or(&label).to_owned())
}

pub(crate) fn describe_modified(
    reader: &Reader,
    old: &Element,
    new: Node,
    fields: ChangedFields,
) -> ElementChange {
    let style = Style { empty_values: fields.contains(ChangedFields::VALUE), ..Style::default() };
    let line =
        outline::line(new.tree(), new.index(), style, &mut Namer::new(reader, new.snapshot()));
    let mut shown = reader.memory.shown.lock();
    shown.add_lines([new]);
    shown.add_replacement(&old.handle, &new);

    let mut details = Vec::new();
    if old.name != new.name && new.role != Role::Row {
        details.push(ChangeDetail::OldName(old.name.clone()));
    }
    details.extend(changed_excerpt(old, &new));
    // The loss of one of these shows as the gain of another.
    let implied = ["checked", "unchecked", "mixed", "expanded", "collapsed"];
    let is_lost =
        |state: &&str| !implied.contains(state) && !new.states.printed().any(|kept| kept == *state);
    details.extend(
        (old.states - States::FOCUSED).printed().filter(is_lost).map(ChangeDetail::LostState),
    );
    if fields.contains(ChangedFields::SELECTION) {
        details.extend(new.selection.clone().map(ChangeDetail::Selection));
    }
    if fields.contains(ChangedFields::FORMAT) {
        let only_in = |one: &Element, other: &Element| {
            let others = other.selection_format.as_deref().unwrap_or_default();
            let own = one.selection_format.iter().flatten();
            own.filter(|attribute| !others.contains(attribute)).cloned().collect()
        };
        details.push(ChangeDetail::Format { gained: only_in(&new, old), lost: only_in(old, &new) });
    }
    if fields.contains(ChangedFields::ORDER) {
        details.push(ChangeDetail::Moved);
    }
    ElementChange::Modified { line, details }
}

/// The part of a value that has changed, if that is further in than the element's line shows.
fn changed_excerpt(old: &Element, new: &Element) -> Option<ChangeDetail> {
    let (old, new) = (old.value.as_deref()?, new.value.as_deref()?);
    let common = old.chars().zip(new.chars()).take_while(|(a, b)| a == b).count();
    let start = common.saturating_sub(EXCERPT_LEAD);
    (old != new && common > 2 * EXCERPT_CHARS).then(|| ChangeDetail::Excerpt {
        from: start + 1,
        text: slice_chars(new, start..start + EXCERPT_CHARS).to_owned(),
    })
}
