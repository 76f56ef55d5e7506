//! Changes as lines: `+` added, `-` removed, `~` altered.

use std::ops::Range;

use a11y_core::diff::{Aspects, Change};
use a11y_core::outline::{self, Outline, RefNamer, Style};
use a11y_core::text::{clip, pluralize, quote};
use a11y_core::{Element, NodeId, Result, Role, States};

use crate::Call;
use crate::query::locate::page_modal;
use crate::snapshot::read::Snapshot;

/// The bytes that an action's changes may take.
pub(crate) const BUDGET: usize = 6000;
/// Characters of a long value that are shown around a change in it.
const EXCERPT: usize = 200;

/// Past this many, elements that were only enabled or disabled are counted and not listed.
const MAX_SWITCHED: usize = 10;

/// Gives an element that is gone the ref that it had, and no new one.
pub(crate) struct Departed<'a>(pub(crate) &'a Call<'a>, pub(crate) &'a Snapshot);

impl RefNamer for Departed<'_> {
    fn reference(&mut self, id: NodeId) -> String {
        let known = self.0.engine.refs.lock().last_ref_of(self.1, id);
        known.map(|reference| reference.to_string()).unwrap_or_default()
    }
}

impl Call<'_> {
    pub(crate) fn change_lines(
        &self,
        before: &Snapshot,
        after: &mut Snapshot,
        changes: &[Change],
        budget: usize,
    ) -> Result<Vec<String>> {
        let mut changes = changes.to_vec();
        // What a page's dialog hides has not gone.
        if page_modal(after).is_some_and(|modal| changes.contains(&Change::Added(modal))) {
            changes.retain(|change| !matches!(change, Change::Removed(_)));
        }
        // Nor has a row that a large table no longer has in view.
        let is_scrolled_away = |id: NodeId| {
            let table = before
                .view
                .tree
                .parent(id)
                .map(|table| &before.view.tree[table])
                .filter(|table| table.size.is_some());
            let now =
                table.and_then(|table| Some((table, after.view.tree.find_handle(&table.handle)?)));
            now.is_some_and(|(table, now)| {
                after.view.tree[now].size == table.size && after.view.tree.is_truncated(now)
            })
        };
        if changes.iter().any(|change| matches!(change, Change::Added(_))) {
            changes
                .retain(|change| !matches!(*change, Change::Removed(id) if is_scrolled_away(id)));
        }
        let is_window = |change: &Change| match *change {
            Change::Added(id) => matches!(after.view.tree[id].role, Role::Window | Role::Dialog),
            _ => false,
        };
        let mut summaries = Vec::new();
        for (state, word) in [(States::DISABLED, "disabled"), (States::empty(), "enabled")] {
            let is_one = |change: &Change| match *change {
                Change::Altered { before: old, after: new, what: Aspects::STATES } => {
                    let (old, new) = (before.view.tree[old].states, after.view.tree[new].states);
                    (old ^ new).contains(States::DISABLED)
                        && new & States::DISABLED == state
                        && old.printed().count().abs_diff(new.printed().count()) == 1
                }
                _ => false,
            };
            let count = changes.iter().filter(|change| is_one(change)).count();
            if count > MAX_SWITCHED {
                changes.retain(|change| !is_one(change));
                summaries.push(format!("~ {count} elements are now {word}"));
            }
        }
        // New windows must not be crowded out, nor what is new by what is gone.
        let crowded = changes.len() > 30;
        changes.sort_by_key(|change| {
            (!is_window(change), crowded && matches!(change, Change::Removed(_)))
        });
        let (mut lines, mut left) = (Vec::new(), budget);
        for (done, change) in changes.iter().enumerate() {
            let next = match *change {
                Change::Added(id) => self.added(after, id, left)?,
                Change::Removed(id) => vec![self.removed(before, id)],
                Change::Altered { before: old, after: new, what } => {
                    vec![self.altered(&before.view.tree[old], after, new, what)]
                }
            };
            let cost: usize = next.iter().map(|line| line.len() + 1).sum();
            if cost > left && done > 0 {
                lines.push(format!(
                    "… {}: call tree",
                    pluralize(changes.len() - done, "more change")
                ));
                break;
            }
            left = left.saturating_sub(cost);
            lines.extend(next);
        }
        lines.extend(summaries);
        Ok(lines)
    }

    fn added(&self, snapshot: &mut Snapshot, id: NodeId, budget: usize) -> Result<Vec<String>> {
        // Each line grows by its mark.
        let options =
            outline::Options { budget: budget - budget / 10, ..outline::Options::default() };
        let outline = Outline::new(&mut snapshot.view, &[id], &options, self)?;
        let lines = outline.lines(&snapshot.view.tree, &mut self.namer(snapshot));
        self.note_shown(
            &snapshot.view.tree,
            outline.elements(&snapshot.view.tree).map(|(_, id)| id),
        );
        Ok(lines.into_iter().map(|line| format!("+ {line}")).collect())
    }

    pub(crate) fn removed(&self, snapshot: &Snapshot, id: NodeId) -> String {
        let line = outline::brief(&snapshot.view.tree, id, &mut Departed(self, snapshot));
        format!(
            "- {}",
            line.strip_prefix("row ").filter(|cells| cells.starts_with('|')).unwrap_or(&line)
        )
    }

    pub(crate) fn altered(
        &self,
        old: &Element,
        snapshot: &Snapshot,
        id: NodeId,
        what: Aspects,
    ) -> String {
        let (tree, new) = (&snapshot.view.tree, &snapshot.view.tree[id]);
        let style = Style { empty_values: what.contains(Aspects::VALUE), ..Style::default() };
        let mut line = format!("~ {}", outline::line(tree, id, style, &mut self.namer(snapshot)));
        self.note_shown(tree, [id]);
        self.caller.shown.lock().note_replaced(&old.handle, tree, id);
        let mut remarks = Vec::new();
        if old.name != new.name && new.role != Role::Row {
            remarks.push(format!("was {}", quote(clip(&old.name, 60))));
        }
        if let Some((from, excerpt)) = far_change(old, new) {
            remarks.push(format!("from character {from}: {}", quote(excerpt)));
        }
        let lost = (old.states - States::FOCUSED).printed();
        let lost = lost.filter(|word| !new.states.printed().any(|kept| kept == *word));
        let implied = ["checked", "unchecked", "mixed", "expanded", "collapsed"];
        remarks.extend(
            lost.filter(|word| !implied.contains(word)).map(|word| format!("no longer {word}")),
        );
        if let Some(selection) =
            new.selection.as_ref().filter(|_| what.contains(Aspects::SELECTION))
        {
            remarks.push(describe_selection(selection));
        }
        if what.contains(Aspects::ORDER) {
            remarks.push("moved".to_owned());
        }
        if !remarks.is_empty() {
            line = format!("{line} ({})", remarks.join(", "));
        }
        line
    }
}

/// Where a value changed, counted from 1, if that is further in than its line shows.
fn far_change<'a>(old: &Element, new: &'a Element) -> Option<(usize, &'a str)> {
    let (old, new) = (old.value.as_deref()?, new.value.as_deref()?);
    let same = old.chars().zip(new.chars()).take_while(|(a, b)| a == b).count();
    let from = same.saturating_sub(20);
    (old != new && same > 2 * EXCERPT)
        .then(|| (from + 1, clip(&new[clip(new, from).len()..], EXCERPT)))
}

pub(crate) fn describe_selection(selection: &Range<usize>) -> String {
    match selection.len() {
        0 => format!("caret after character {}", selection.start),
        _ => format!("characters {}:{} selected", selection.start + 1, selection.end),
    }
}
