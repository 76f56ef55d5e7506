//! Compares a snapshot from after an action with the one from before it.

use a11y_core::diff::{Change, ChangedFields, Diff};
use a11y_core::outline::is_inline_row;
use a11y_core::text::normalise;
use a11y_core::{Fields, NodeId, Result, Role, States, Traits, Unread};

use crate::command::action::ActionOptions;
use crate::query::locate::find_in_app;
use crate::runtime::call::Call;
use crate::runtime::per_app::PerApp;
use crate::snapshot::model::{Node, Snapshot, changed_node};
use crate::snapshot::read::ForeignSnapshot;
use crate::snapshot::reader::Reader;
use crate::verify::background::{BackgroundChanges, ChangeCause};
use crate::verify::fingerprint::{Fingerprint, fingerprint};
use crate::verify::observation::{Expectation, Observation, TargetState};
use crate::verify::postcondition::Postcondition;
use crate::verify::signature::signature_of;

const MAX_COMPARED_MATCHES: usize = 2000;

/// One read after the delivery: the facts, and the elements that a report needs to word them.
#[derive(Clone)]
pub(crate) struct Observed {
    pub(crate) facts: Observation,
    pub(crate) snapshot: Snapshot,
    pub(crate) target: Option<NodeId>,
    /// Without those that are the app's own.
    pub(crate) changes: Vec<Change>,
    pub(crate) has_background_changes: bool,
    /// The first match of `expect` that is new or has changed, or else its first match.
    pub(crate) expected: Option<NodeId>,
    /// A window that another process has opened for the app, and the first match of `expect` in it.
    pub(crate) foreign: Option<(ForeignSnapshot, Option<NodeId>)>,
}

/// What was true when an action began, before anything was raised or focused.
#[derive(Clone, Copy)]
pub(crate) struct Baseline {
    /// Whether `expect` matched.
    pub(crate) was_expected: bool,
    pub(crate) popup_count: usize,
    pub(crate) refusal: Option<Fingerprint>,
}

pub(crate) struct Observer<'a> {
    pub(crate) reader: &'a Reader<'a>,
    pub(crate) background: &'a PerApp<BackgroundChanges>,
    /// The action's target, in the snapshot from just before the delivery.
    pub(crate) target: Node<'a>,
    pub(crate) postcondition: &'a Postcondition,
    pub(crate) options: &'a ActionOptions,
    pub(crate) baseline: Baseline,
}

/// The matches of `expect` in the whole app, as one may be in a new window or behind a dialog.
pub(crate) fn find_expected(
    call: &Call,
    snapshot: &mut Snapshot,
    options: &ActionOptions,
) -> Result<Vec<NodeId>> {
    options.expect.as_ref().map_or(Ok(Vec::new()), |expect| find_in_app(call, snapshot, expect))
}

impl Observer<'_> {
    /// `since_previous` are the changes since the previous read.
    pub(crate) fn observe(
        &mut self,
        mut snapshot: Snapshot,
        since_previous: &[Change],
    ) -> Result<Observed> {
        let (call, before) = (&self.reader.call, self.target.snapshot());
        let Diff { changes, old_to_new } = before.diff_to(&snapshot);
        // Editing a row's first cell makes the row another record, but the field in it is still the same.
        let keeps_handle = self.target.role.has_value() || self.target.item().is_none();
        // A page may name an item after all that it shows, so expanding it changes the name.
        let is_same_expander = |&id: &NodeId| {
            let (old, new) = (normalise(&self.target.name), normalise(&snapshot.node(id).name));
            self.target.has(Traits::WEB)
                && self.target.is(States::EXPANDED | States::COLLAPSED)
                && self.target.closest(Role::Row).is_none()
                && (new.starts_with(&old) || old.starts_with(&new))
        };
        let target = old_to_new[self.target.index()].or_else(|| {
            snapshot
                .tree()
                .find_handle(&self.target.handle)
                .filter(|id| keeps_handle || is_same_expander(id))
        });
        snapshot.load(call, target, Fields::VALUE)?;
        let matches = find_expected(call, &mut snapshot, self.options)?;
        let foreign = self.new_foreign_window(&snapshot)?;
        let refusal = fingerprint(call, &mut snapshot, &self.options.refusals)?;

        let target_now = target.map(|id| snapshot.node(id));
        let mut facts = Observation { has_effect: foreign.is_some(), ..Observation::default() };
        let (mut kept, mut has_background_changes) = (Vec::new(), false);
        for change in
            changes.into_iter().filter(|change| !self.is_incidental(change, &snapshot, target_now))
        {
            let cause = self.cause_of(&change, &snapshot, target_now);
            match cause {
                ChangeCause::Action => facts.has_effect = true,
                ChangeCause::Doubtful(doubt) => {
                    facts.doubtful.push((signature_of(&change, before, &snapshot), doubt))
                }
                ChangeCause::SomeAction => facts.late_changes += 1,
                ChangeCause::App => has_background_changes = true,
            }
            if cause != ChangeCause::App {
                kept.push(change);
            }
        }

        let is_fresh = |&id: &NodeId| {
            !self.baseline.was_expected
                || kept.iter().any(|change| touches(change, snapshot.node(id), before, &old_to_new))
        };
        let fresh = matches.iter().copied().take(MAX_COMPARED_MATCHES).find(is_fresh);
        let expected = fresh.or(matches.first().copied());
        // A message that goes and then comes back the same is a new one.
        self.baseline.was_expected &= expected.is_some();
        self.baseline.refusal = self.baseline.refusal.filter(|_| refusal.is_some());
        facts.is_refused = refusal.is_some() && refusal != self.baseline.refusal;
        facts.expectation = match (fresh, expected) {
            (Some(_), _) => Expectation::Fresh,
            (None, Some(_)) => Expectation::Stale,
            (None, None) if self.options.expect.is_some() => Expectation::Missing,
            (None, None) => Expectation::NotGiven,
        };
        facts.is_expected_elsewhere = matches!(foreign, Some((_, Some(_))));
        facts.target = match target_now {
            Some(target) if self.postcondition.is_met_by(target) => TargetState::Passes,
            Some(_) => TargetState::Present,
            None => TargetState::Gone,
        };
        facts.is_value_changing = since_previous.iter().any(|change| match *change {
            Change::Modified { after, fields, .. } => {
                Some(after) == target && fields.contains(ChangedFields::VALUE)
            }
            Change::Added(_) | Change::Removed(_) => false,
        });
        facts.has_other_structure =
            since_previous.iter().any(|change| !matches!(change, Change::Modified { .. }));
        facts.has_unfinished_element = kept
            .iter()
            .any(|change| matches!(*change, Change::Added(id) if is_unfinished(snapshot.node(id))));
        facts.has_other_popups = snapshot.popups.len() != self.baseline.popup_count;
        let shows_window =
            |pid| foreign.is_some() && snapshot.foreign.iter().any(|window| window.app.pid == pid);
        facts.awaits_helper = snapshot
            .helpers
            .iter()
            .any(|&pid| !before.helpers.contains(&pid) && !shows_window(pid));
        Ok(Observed {
            facts,
            snapshot,
            target,
            changes: kept,
            has_background_changes,
            expected,
            foreign,
        })
    }

    /// Whether the change comes with any action, and says nothing about this one.
    fn is_incidental(&self, change: &Change, after: &Snapshot, target: Option<Node>) -> bool {
        let before = self.target.snapshot();
        let node = changed_node(change, before, after);
        self.postcondition.ignores(change, node)
            || match *change {
                Change::Modified { fields: ChangedFields::FOCUS, .. } => {
                    target.is_some_and(|target| !target.is_root() && target.overlaps(node))
                }
                // The system may mark a dialog as modal only some time after it has opened.
                Change::Modified { before: old, fields: ChangedFields::STATES, .. } => {
                    let toggled = before.node(old).states ^ node.states;
                    // A browser enables its Reload button some time after a page has loaded.
                    let is_browser_button = self.target.has(Traits::WEB)
                        && !node.has(Traits::WEB)
                        && node.role == Role::Button
                        && node.closest(Role::Toolbar).is_some();
                    (node.is_root() && toggled == States::MODAL)
                        || (is_browser_button && toggled == States::DISABLED)
                }
                Change::Modified { .. } => false,
                Change::Added(_) | Change::Removed(_) => node.role == Role::Tooltip,
            }
    }

    fn cause_of(&self, change: &Change, after: &Snapshot, target: Option<Node>) -> ChangeCause {
        if let (Change::Modified { after: id, .. }, Some(target)) = (*change, target)
            && id == target.index()
            && !target.is_root()
        {
            return ChangeCause::Action;
        }
        self.background.with(after.app().id, |app| {
            app.cause_of(change, self.target, after, &self.postcondition.performed)
        })
    }

    fn new_foreign_window(
        &self,
        after: &Snapshot,
    ) -> Result<Option<(ForeignSnapshot, Option<NodeId>)>> {
        let earlier = &self.target.snapshot().foreign;
        let mut new = after.foreign.iter().filter(|now| earlier.iter().all(|was| was.id != now.id));
        let Some(mut window) = new.find_map(|window| ForeignSnapshot::read(self.reader, window))
        else {
            return Ok(None);
        };
        let expected =
            find_expected(&self.reader.call, &mut window.snapshot, self.options)?.first().copied();
        Ok(Some((window, expected)))
    }
}

/// Whether the change is in or around `node`. `old_to_new` maps the elements of `before` to those of its snapshot.
fn touches(change: &Change, node: Node, before: &Snapshot, old_to_new: &[Option<NodeId>]) -> bool {
    let after = node.snapshot();
    match *change {
        Change::Added(id) => after.node(id).overlaps(node),
        Change::Modified { after: id, fields, .. } => {
            let is_its_row = || is_inline_row(after.tree(), id) && after.node(id).contains(node);
            fields != ChangedFields::FOCUS && (node.contains(after.node(id)) || is_its_row())
        }
        Change::Removed(id) => {
            let parent = before.node(id).parent().and_then(|parent| old_to_new[parent.index()]);
            parent.is_some_and(|parent| node.contains(after.node(parent)))
        }
    }
}

fn is_unfinished(added: Node) -> bool {
    if added.is_root() {
        added.is_leaf() && added.unread != Some(Unread::NoTree)
    } else {
        added.subtree().any(|inner| inner.unread == Some(Unread::NotBuilt))
    }
}
