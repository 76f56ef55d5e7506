//! From what was seen after an action to its reply.

use std::cmp::Ordering;
use std::time::{Duration, Instant};

use a11y_core::diff::Change;
use a11y_core::outline::Style;
use a11y_core::{Code, Error, Result, States};

use crate::input::operation::{Demand, Operation, Outcome, Verdict, Via};
use crate::query::scope::Scope;
use crate::recording::step::{Effect, Secrecy};
use crate::snapshot::changes::BUDGET;
use crate::snapshot::windows::app_label;
use crate::verify::postcondition::{Postcondition, ReadBack};
use crate::verify::same_value::{DateMatch, compare_dates};
use crate::verify::settler::Observation;

fn in_doubt(did: &str, error: &Error) -> Error {
    let message = format!("{did}, but could not see what came of it: {}", error.message());
    Error::new(Code::InDoubt, message).after_sending()
}

impl Operation<'_> {
    /// Ends an action, given what came of its delivery.
    pub(crate) fn finish(mut self, delivered: Result<Postcondition>) -> Result<Outcome> {
        self.real_input = None;
        if let Some(would) = self.would {
            return Ok(Outcome::of_dry_run(format!("{would} {}", self.brief())));
        }
        let goal =
            delivered.map_err(|error| self.call.or_stopped(error)).map_err(|error| match error
                .code()
            {
                _ if self.via == Via::Nothing => error,
                Code::NotResponding => in_doubt(&format!("began on {}", self.brief()), &error),
                _ => error.after_sending(),
            })?;
        let started = Instant::now();
        let sighting = self
            .settle(&goal)
            .map_err(|error| in_doubt(&goal.did, &self.call.or_stopped(error)))?;
        self.end_paste(&sighting.snapshot);
        let goal = self.allow_for_passwords(goal, &sighting);
        let shown = sighting.target.and_then(|id| sighting.snapshot.view.tree[id].value.as_deref());
        if shown
            .zip(self.written.as_deref())
            .is_some_and(|(shown, wanted)| compare_dates(shown, wanted) == DateMatch::Ambiguous)
        {
            self.doubt.get_or_insert(
                "it shows the date in another order, in which the day could be the month"
                    .to_owned(),
            );
        }
        self.report(&goal, sighting, started.elapsed()).map_err(Error::after_sending)
    }

    /// A field may turn out to be masked only once it holds something, and keys may have run on
    /// into a password field.
    fn allow_for_passwords(&self, goal: Postcondition, seen: &Observation) -> Postcondition {
        let has_grown = self.note_spelt_passwords(&seen.snapshot);
        let is_masked =
            seen.target.is_some_and(|id| seen.snapshot.view.tree[id].is(States::PASSWORD));
        let was_read_back = goal.test().is_some() && self.password_field.is_none();
        let Some(text) = self.written.as_ref().filter(|_| was_read_back && !seen.passes) else {
            return goal;
        };
        if is_masked || (has_grown && !text.contains(['\t', '\n'])) {
            self.call.engine.secrets.note_password(text.trim_end_matches('\n'), &self.snapshot);
            self.call.trace(|trace| trace.secrecy = Secrecy::Password);
        }
        if is_masked { Postcondition::blind(goal.did) } else { goal }
    }

    fn report(
        mut self,
        goal: &Postcondition,
        seen: Observation,
        took: Duration,
    ) -> Result<Outcome> {
        let matched_before = self.matched_before && !seen.is_expected_fresh;
        let (lacks_fresh_match, only_recurring) =
            (self.lacks_fresh_match(goal, &seen), seen.has_only_recurring());
        let miss = self
            .sent_to
            .as_ref()
            .and_then(|sent| sent.miss(&self.call, &self.snapshot, &seen.snapshot));
        let Observation {
            mut snapshot,
            target,
            mut changes,
            passes,
            expected,
            changing_anyway,
            foreign,
            ..
        } = seen;
        let is_read_back = passes || matches!(goal.read_back, ReadBack::Done(Verdict::Verified, _));
        let effects = if only_recurring { &[][..] } else { &changes };
        self.call.trace_effect(
            (&mut self.snapshot, self.target),
            &mut snapshot,
            effects,
            is_read_back,
        );
        let (call, did, ms) = (&self.call, &goal.did, took.as_millis());
        call.trace(|trace| trace.is_listing = did.ends_with(':'));
        let any_change = !effects.is_empty() || foreign.is_some();
        let mismatch = match &goal.read_back {
            ReadBack::Required(_, wanted) => {
                target.filter(|_| !passes).map(|target| (target, wanted))
            }
            _ => None,
        };
        if passes || mismatch.is_some() {
            changes.retain(
                |change| !matches!(change, Change::Altered { after, .. } if Some(*after) == target),
            );
        }
        self.note_unsorted_items(&snapshot, &changes);
        // The steps of a run were written together, and its reply ends with all their changes.
        if call.journal.is_some() {
            let tree = &snapshot.view.tree;
            let changed = changes.iter().flat_map(|change| match *change {
                Change::Added(id) => tree.subtree(id),
                Change::Altered { after, .. } => after..after + 1,
                Change::Removed(_) => 0..0,
            });
            call.note_shown(tree, changed);
        }
        let listed = if self.options.quiet { &[][..] } else { &changes };
        let lines = call.change_lines(&self.snapshot, &mut snapshot, listed, BUDGET);
        let mut lines = lines.map_err(|error| in_doubt(did, &error))?;
        if let ReadBack::Done(_, own) = &goal.read_back {
            lines.splice(
                ..0,
                own.iter().filter(|_| !self.options.quiet || did.ends_with(':')).cloned(),
            );
        }
        let mut expected_elsewhere = None;
        if let Some((other, dialog, expected)) = &foreign {
            let advice = match other.is_file_dialog(*dialog) {
                true => "choose_file completes it",
                false => "give it as window",
            };
            let line = format!(
                "+ {} {}: {advice}",
                call.brief(other, *dialog),
                app_label(&other.scope.app)
            );
            lines.extend((!self.options.quiet).then_some(line));
            expected_elsewhere = expected.map(|id| call.brief(other, id));
            call.trace(|trace| {
                trace.effect = Some(Effect::Opened(other.view.tree[*dialog].role.to_string()))
            });
        }
        let window =
            self.snapshot.view.tree[self.snapshot.view.tree.root_of(self.target)].handle.clone();
        *call.acted_on.lock() =
            Some(Scope { app: snapshot.scope.app.clone(), window: Some(window) });
        let mark = match snapshot.popups.len().cmp(&self.popups.len()) {
            _ if any_change || passes || !matches!(goal.read_back, ReadBack::Nothing) => None,
            Ordering::Greater => Some('+'),
            Ordering::Less => Some('-'),
            Ordering::Equal => None,
        };
        let any_change = any_change || mark.is_some();
        lines.extend(
            mark.filter(|_| !self.options.quiet)
                .map(|mark| format!("{mark} a pop-up that the app does not describe")),
        );
        let is_settled = any_change || passes || self.options.expect.is_some();
        let repainted =
            self.canvas.take().filter(|_| !is_settled).and_then(|canvas| canvas.repainted(call));
        let snapshot = call.remember(snapshot);
        call.journal.inspect(|journal| journal.note_action(&self.snapshot, &snapshot, expected));
        let line = |id| call.line(&snapshot, id, Style { empty_values: true, ..Style::default() });

        if let Some((code, what)) = miss {
            let error = Error::new(code, format!("{did}, but {what}")).with_details(lines);
            return Err(error.with_hint("read the window to see which was hit, before you go on"));
        }
        if let Some((target, wanted)) = mismatch {
            let message = format!("wanted {wanted}, but read back {}", line(target));
            return Err(Error::new(Code::Mismatch, message).with_details(lines));
        }
        let is_missing = expected.is_none() && expected_elsewhere.is_none();
        if let Some(expect) = self.options.expect.as_ref().filter(|_| is_missing) {
            let message = format!("{did}, but nothing matched `{expect}` in {ms} ms");
            return Err(Error::new(Code::Timeout, message)
                .with_details(lines)
                .with_hint("read the window before you repeat it"));
        }
        if let Some(old) = expected.filter(|_| lacks_fresh_match && expected_elsewhere.is_none()) {
            let message = format!(
                "{did}, but {} was there before, and has not changed in {ms} ms",
                line(old)
            );
            return Err(Error::new(Code::Timeout, message)
                .with_details(lines)
                .with_hint("read the window before you repeat it"));
        }
        let (verdict, mut summary) = match (
            target.filter(|_| passes),
            expected.filter(|_| !matched_before).map(line).or(expected_elsewhere),
        ) {
            (Some(target), None) if self.doubt.is_some() => (Verdict::Sent, line(target)),
            (Some(target), _) => (Verdict::Verified, line(target)),
            (None, Some(expected)) => {
                (Verdict::Verified, format!("{did}, and now there is {expected}"))
            }
            _ if matches!(goal.read_back, ReadBack::Done(Verdict::Verified, _))
                && self.doubt.is_some() =>
            {
                (Verdict::Sent, did.clone())
            }
            _ if let ReadBack::Done(verdict, _) = goal.read_back => (verdict, did.clone()),
            _ if matches!(goal.read_back, ReadBack::Impossible) => {
                (Verdict::Sent, format!("{did}, which cannot be read back"))
            }
            _ if any_change => (Verdict::Changed, did.clone()),
            _ if repainted.flatten().is_some() => {
                (Verdict::Sent, format!("{did}, which changed nothing in the tree"))
            }
            _ => (
                Verdict::Unchanged,
                format!(
                    "{did}, and saw no change in {ms} ms. The app may still be working: wait or read, do not repeat"
                ),
            ),
        };
        if verdict == Verdict::Unchanged && call.demand != Demand::Nothing {
            let message = format!("{did}, but the app has not changed in {ms} ms");
            return Err(Error::new(Code::Timeout, message)
                .with_details(lines)
                .with_hint("read the window before you repeat it"));
        }
        let remarks = [
            (only_recurring && !passes, "what is listed also changes by itself"),
            (
                self.via == Via::Nothing && !did.ends_with(':'),
                "it was so already; nothing was sent",
            ),
            (self.via == Via::Posted, "posted the keys, as the app is in the background"),
            (snapshot.view.tree.ids().is_empty(), "the app has no window left"),
            (goal.test().is_some() && target.is_none(), "it went before it could be read back"),
            (
                matched_before && !passes,
                "expect matched before the action too, so it proves nothing",
            ),
            (changing_anyway > 0 && !any_change, "what was changing anyway is left out"),
        ];
        self.notes.extend(
            remarks.into_iter().filter(|remark| remark.0).map(|remark| remark.1.to_owned()),
        );
        self.notes.extend(
            self.doubt.iter().map(|why| format!("the app may not have taken it, as {why}")),
        );
        self.notes.extend(repainted.map(|region| match region {
            Some(region) => format!("pixels then changed in region {region}"),
            None => "no pixel has changed yet".to_owned(),
        }));
        if !self.notes.is_empty() {
            summary = format!("{summary} ({})", self.notes.join("; "));
        }
        let element = target.map(|id| call.info(&snapshot, id));
        Ok(Outcome { verdict, summary, via: self.via, element, changes: lines })
    }
}
