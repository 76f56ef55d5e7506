//! Turns what was observed after an action into its report, or into its error.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use a11y_core::diff::{Change, ChangedFields};
use a11y_core::selector::Selector;
use a11y_core::text::quote_short;
use a11y_core::{Code, Error, NodeId, Result, States};

use crate::actions::plan::{ActionContext, Aftermath};
use crate::command::action::Requirement;
use crate::input::checked_keys::protect_typed_passwords;
use crate::input::fading::learn_closed_popups;
use crate::input::operation::Operation;
use crate::input::paste::finish_paste;
use crate::input::pixel_watch::Repaint;
use crate::input::record_guard::{learn_move, learn_unsorted_items};
use crate::input::sent_record::WrongRecord;
use crate::render::outcome::detail_lines;
use crate::report::action::{ActionReport, Performed, Summary, Verdict, Via};
use crate::report::change::ElementChange;
use crate::report::elements;
use crate::report::label::{AppLabel, Label};
use crate::report::note::{Note, ValueDoubt};
use crate::report::recording::Effect;
use crate::snapshot::changes::{CHANGES_BUDGET, describe_changes, drop_false_removals};
use crate::snapshot::elements::copy_changes;
use crate::snapshot::labels::{info_of, label_of, line_of, value_line_of};
use crate::snapshot::model::Snapshot;
use crate::snapshot::window::Scope;
use crate::verify::background::remember_snapshot;
use crate::verify::observation::{Expectation, Proof, TargetState};
use crate::verify::observer::{Baseline, Observed};
use crate::verify::postcondition::Postcondition;
use crate::verify::same_value::{DateMatch, compare_dates};
use crate::verify::verdict::{Basis, Evidence, Failure, judge, log_reason};

const READ_BEFORE_REPEATING: &str = "read the window before you repeat it";

/// The error for an action that was sent, and whose result is unknown.
pub(crate) fn in_doubt(action: impl fmt::Display, error: &Error) -> Error {
    let message = format!("{action}, but could not see what came of it: {}", error.message());
    Error::new(Code::InDoubt, message).after_sending()
}

/// What the action must be seen to do. Text that may have reached no field must change something in a
/// run, as nobody reads a step's verdict before the next step, which may save or submit.
pub(crate) fn requirement_of(
    context: &ActionContext,
    op: &Operation,
    postcondition: &Postcondition,
) -> Requirement {
    match op.options.requirement {
        Requirement::Nothing if postcondition.lacks_field && context.is_in_batch => {
            Requirement::Change
        }
        given => given,
    }
}

/// The last stage of an action, when the app has settled.
pub(crate) struct Conclusion {
    postcondition: Postcondition,
    took: Duration,
    evidence: Evidence,
    after: Arc<Snapshot>,
    target: Option<NodeId>,
    expected: Option<NodeId>,
    /// The match of `expect` in another process's window.
    expected_elsewhere: Option<Label>,
    changes: Vec<ElementChange>,
    diff: Vec<elements::Change>,
    has_background_changes: bool,
    repaint: Option<Repaint>,
    /// The input has reached the wrong record, or no field.
    misdelivery: Option<Error>,
    baseline: Baseline,
}

impl Conclusion {
    /// Gathers the evidence, and updates what is remembered of the app.
    pub(crate) fn gather(
        context: &ActionContext,
        op: &mut Operation,
        baseline: Baseline,
        mut postcondition: Postcondition,
        mut seen: Observed,
        took: Duration,
    ) -> Result<Self> {
        finish_paste(op, &seen.snapshot);
        allow_for_password(op, &mut postcondition, &seen);
        doubt_ambiguous_date(op, &seen);
        let misdelivery = check_sent_record(op, &postcondition.performed, &seen.snapshot)
            .or_else(|| check_text_before_tab(op, &postcondition, &seen.changes));
        let has_effects = seen.changes.len() > seen.facts.late_changes
            && !seen.facts.has_only_recurring_changes();
        record_effect(op, postcondition.proof, &mut seen, has_effects);
        let (mut changes, diff) = list_changes(context, op, postcondition.proof, &mut seen)
            .map_err(|error| in_doubt(&postcondition.performed, &error))?;

        let mut has_changes = has_effects;
        let mut expected_elsewhere = None;
        if let Some((window, expected)) = &seen.foreign {
            let root = window.root();
            changes.push(ElementChange::ForeignWindow {
                window: label_of(&op.reader, root),
                app: AppLabel::of(window.snapshot.app()),
                is_file_dialog: root.is_file_dialog(),
            });
            expected_elsewhere = expected.map(|id| label_of(&op.reader, window.snapshot.node(id)));
            op.recorder.add_foreign_window(&root);
            has_changes = true;
        }
        if !has_changes && postcondition.proof == Proof::Changes && seen.facts.has_other_popups {
            let has_opened = seen.snapshot.popups.len() > baseline.popup_count;
            changes.push(if has_opened {
                ElementChange::UndescribedPopupOpened { target_description: None }
            } else {
                ElementChange::UndescribedPopupClosed
            });
            has_changes = true;
        }
        if op.options.quiet {
            changes.clear();
            postcondition.findings.retain(|_| postcondition.performed.is_listing());
        }
        let needs_pixels = !has_changes
            && !postcondition.performed.is_listing()
            && seen.facts.target != TargetState::Passes
            && op.options.expect.is_none();
        let repaint = op
            .log
            .pixel_watch
            .take()
            .filter(|_| needs_pixels)
            .and_then(|watch| watch.finish(op.call()));
        let evidence = Evidence {
            proof: postcondition.proof,
            requirement: requirement_of(context, op, &postcondition),
            seen: seen.facts,
            has_changes,
            has_repainted: matches!(repaint, Some(Repaint::In(_))),
            doubts_value: op.log.value_doubt.is_some(),
        };
        Ok(Self {
            postcondition,
            took,
            evidence,
            after: remember_snapshot(&op.reader, context.background, seen.snapshot),
            target: seen.target,
            expected: seen.expected,
            expected_elsewhere,
            changes,
            diff,
            has_background_changes: seen.has_background_changes,
            repaint,
            misdelivery,
            baseline,
        })
    }

    pub(crate) fn aftermath(&self, op: &Operation) -> Aftermath {
        let around_expected =
            self.expected.into_iter().flat_map(|id| self.after.node(id).ancestors());
        Aftermath {
            snapshot: self.after.clone(),
            window: Scope::of_window(self.after.app(), &op.node().root().handle),
            known_dialogs: op
                .snapshot()
                .dialogs()
                .chain(around_expected)
                .map(|node| node.handle.clone())
                .collect(),
            has_changes: self.evidence.has_changes,
            is_refused: self.evidence.seen.is_refused,
            earlier_refusal: self.baseline.refusal,
        }
    }

    pub(crate) fn into_report(self, op: &Operation) -> Result<ActionReport> {
        let details = || detail_lines(&self.postcondition.findings, &self.changes);
        if let Some(error) = &self.misdelivery {
            return Err(error.clone().with_details(details()));
        }
        let judged = judge(&self.evidence);
        let verdict = judged.map_or("none".to_owned(), |(verdict, _)| verdict.to_string());
        let doubtful_changes = self.evidence.seen.doubtful.len();
        tracing::debug!(verdict, because = log_reason(judged), doubtful_changes);
        let (verdict, basis) =
            judged.map_err(|failure| self.error(op, failure).with_details(details()))?;
        let (summary, notes) = (self.summary(op, basis), self.notes(op, basis));
        Ok(ActionReport {
            verdict,
            summary,
            via: op.log.via.unwrap_or(Via::Nothing),
            element: self.target.map(|id| info_of(&op.reader, self.after.node(id))),
            findings: self.postcondition.findings,
            changes: self.changes,
            diff: self.diff,
            notes,
        })
    }

    fn line(&self, op: &Operation, id: Option<NodeId>) -> String {
        id.map(|id| value_line_of(&op.reader, self.after.node(id))).unwrap_or_default()
    }

    fn error(&self, op: &Operation, failure: Failure) -> Error {
        let (Postcondition { performed, wanted, .. }, ms) =
            (&self.postcondition, self.took.as_millis());
        let why = match failure {
            Failure::Mismatch => {
                return Error::new(
                    Code::Mismatch,
                    format!("wanted {wanted}, but read back {}", self.line(op, self.target)),
                );
            }
            Failure::ExpectMissing => {
                let expect = op.options.expect.as_ref().map(Selector::to_string);
                format!("nothing matched `{}`", expect.unwrap_or_default())
            }
            Failure::ExpectStale => {
                format!("{} was there before, and has not changed", self.line(op, self.expected))
            }
            Failure::RequiredChangeMissing if self.postcondition.lacks_field => {
                "no field has the focus, and the app has not changed".to_owned()
            }
            Failure::RequiredChangeMissing => "the app has not changed".to_owned(),
        };
        Error::new(Code::Timeout, format!("{performed}, but {why} in {ms} ms"))
            .with_hint(READ_BEFORE_REPEATING)
    }

    fn summary(&self, op: &Operation, basis: Basis) -> Summary {
        let performed = self.postcondition.performed.clone();
        let is_fresh = self.evidence.seen.expectation == Expectation::Fresh;
        let expected = if is_fresh {
            Some(self.line(op, self.expected))
        } else {
            self.expected_elsewhere.clone()
        };
        match basis {
            Basis::ReadBack => Summary::ReadBack(self.line(op, self.target)),
            Basis::Expected => Summary::Expected(performed, expected.unwrap_or_default()),
            Basis::OwnReading | Basis::Changes => Summary::Done(performed),
            Basis::Unreadable => Summary::Unreadable(performed),
            Basis::LateChanges => Summary::OnlyLateChanges(performed),
            Basis::Pixels => Summary::OnlyPixelsChanged(performed),
            Basis::NoChange => Summary::NoChange(performed, self.took),
        }
    }

    fn notes(&self, op: &Operation, basis: Basis) -> Vec<Note> {
        let Evidence { seen, has_changes, .. } = &self.evidence;
        let passes = seen.target == TargetState::Passes;
        let remarks = [
            (seen.has_only_recurring_changes() && !passes, Note::AlsoChangesByItself),
            (
                op.log.via.is_none() && !self.postcondition.performed.is_listing(),
                Note::NothingToSend,
            ),
            (op.log.via == Some(Via::Posted) && op.devices.poster.is_some(), Note::PostedKeys),
            (self.postcondition.lacks_field && basis == Basis::NoChange, Note::NoFieldFocused),
            (self.after.is_empty(), Note::NoWindowLeft),
            (self.postcondition.has_test() && self.target.is_none(), Note::GoneBeforeReadBack),
            (seen.expectation == Expectation::Stale && !passes, Note::ExpectMatchedBefore),
            (self.has_background_changes && !has_changes, Note::BackgroundChangesLeftOut),
        ];
        let mut notes = op.log.notes.clone();
        notes.extend(remarks.into_iter().filter_map(|(applies, note)| applies.then_some(note)));
        notes.extend(op.log.value_doubt.clone().map(Note::MayNotHaveTaken));
        notes.extend(self.repaint.map(|repaint| match repaint {
            Repaint::In(region) => Note::PixelsChanged(region),
            Repaint::Nowhere => Note::PixelsUnchanged,
        }));
        notes
    }
}

/// A field may turn out to be masked only once it holds something, and keys may have run on into a
/// password field.
fn allow_for_password(op: &mut Operation, postcondition: &mut Postcondition, seen: &Observed) {
    let has_password_grown = protect_typed_passwords(op, &seen.snapshot);
    let has_failed_test = postcondition.has_test()
        && seen.facts.target != TargetState::Passes
        && op.text.password_field.is_none();
    let Some(text) = op.text.given.as_ref().filter(|_| has_failed_test) else { return };
    let is_masked = seen.target.is_some_and(|id| seen.snapshot.node(id).is(States::PASSWORD));
    if is_masked || (has_password_grown && !text.contains(['\t', '\n'])) {
        op.reader.cache.secrets.add_written(text.trim_end_matches('\n'), op.snapshot().tree());
        op.recorder.mark_as_password();
    }
    if is_masked {
        *postcondition = Postcondition::unreadable(postcondition.performed.clone());
    }
}

fn doubt_ambiguous_date(op: &mut Operation, seen: &Observed) {
    let shown = seen.target.and_then(|id| seen.snapshot.node(id).element().value.as_deref());
    if let Some((shown, given)) = shown.zip(op.text.given.as_deref())
        && compare_dates(shown, given) == DateMatch::Ambiguous
    {
        op.log.value_doubt.get_or_insert(ValueDoubt::AmbiguousDate);
    }
}

/// The error if another record was hit, or may have been.
fn check_sent_record(op: &Operation, performed: &Performed, after: &Snapshot) -> Option<Error> {
    let sent = op.log.sent_record.as_ref()?;
    let moved = sent.record.find_move(op.snapshot(), after);
    if let Some(moved) = moved {
        learn_move(op, &sent.record, moved);
    }
    let (code, what) = match sent.find_wrong_record(op.snapshot(), after, moved)? {
        WrongRecord::Selected(other) => {
            (Code::Mismatch, format!("the app selected another: {}", line_of(&op.reader, other)))
        }
        WrongRecord::Possible => {
            let name = quote_short(sent.record.name.trim());
            (
                Code::InDoubt,
                format!(
                    "its list moved at that moment, so another record than {name} may have been hit"
                ),
            )
        }
    };
    Some(
        Error::new(code, format!("{performed}, but {what}"))
            .with_hint("read the window to see which was hit, before you go on"),
    )
}

/// The error if text was typed where no field had the focus, and only its Tab had an effect.
fn check_text_before_tab(
    op: &Operation,
    postcondition: &Postcondition,
    changes: &[Change],
) -> Option<Error> {
    let (before_tab, _) = op.text.given.as_ref()?.split_once('\t')?;
    // A field selects its text when it gets the focus.
    let of_focus = ChangedFields::FOCUS | ChangedFields::SELECTION;
    let moves_focus = |change: &Change| matches!(change, Change::Modified { fields, .. } if of_focus.contains(*fields));
    let is_lost = postcondition.lacks_field
        && op.options.expect.is_none()
        && !before_tab.trim().is_empty()
        && !changes.is_empty()
        && changes.iter().all(moves_focus);
    is_lost.then(|| {
        let performed = &postcondition.performed;
        let message =
            format!("{performed}, but no field had the focus, and only the focus has moved");
        Error::new(Code::Mismatch, message)
            .with_hint("give the field as the target")
            .with_program_hint("type into the field itself")
    })
}

fn record_effect(op: &mut Operation, proof: Proof, seen: &mut Observed, has_effects: bool) {
    let (before, target) = op.target.parts_mut();
    op.recorder.add_end(&op.reader, before, target, &seen.snapshot);
    if has_effects {
        // An action that is read back proves itself, so a replay need only wait for a window to come or go.
        let is_read_back =
            seen.facts.target == TargetState::Passes || proof == Proof::Given(Verdict::Verified);
        let is_wanted = |effect: &Effect| {
            !is_read_back || matches!(effect, Effect::Opened(_) | Effect::Closed(_))
        };
        op.recorder.add_effect(
            &op.reader.call,
            before,
            &mut seen.snapshot,
            &seen.changes,
            is_wanted,
        );
    }
}

fn list_changes(
    context: &ActionContext,
    op: &Operation,
    proof: Proof,
    seen: &mut Observed,
) -> Result<(Vec<ElementChange>, Vec<elements::Change>)> {
    let mut all = if op.options.quiet { Vec::new() } else { seen.changes.clone() };
    drop_false_removals(&mut all, op.snapshot(), &seen.snapshot);
    let diff = copy_changes(&op.reader, op.snapshot(), &mut seen.snapshot, &all)?;
    // The first line of the reply shows the target already.
    if seen.facts.target == TargetState::Passes || proof == Proof::RequiredTest {
        seen.changes.retain(|change| !matches!(change, Change::Modified { after, .. } if Some(*after) == seen.target));
    }
    learn_unsorted_items(op, &seen.snapshot, &seen.changes);
    learn_closed_popups(op, &seen.changes);
    // The steps of a run were written together, and its reply ends with all their changes.
    if context.is_in_batch {
        let changed = seen.changes.iter().flat_map(|change| match *change {
            Change::Added(id) => seen.snapshot.tree().subtree(id),
            Change::Modified { after, .. } => after..after + 1,
            Change::Removed(_) => 0..0,
        });
        op.reader.memory.shown.lock().add_lines(changed.map(|id| seen.snapshot.node(id)));
    }
    if op.options.quiet {
        if let Some(trace) = &context.trace {
            trace.add_changes(&op.reader, op.snapshot(), &seen.snapshot, &seen.changes);
        }
        return Ok((Vec::new(), diff));
    }
    describe_changes(&op.reader, op.snapshot(), &mut seen.snapshot, &seen.changes, CHANGES_BUDGET)
        .map(|listed| (listed, diff))
}
