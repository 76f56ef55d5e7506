//! The checks that only a step of a run makes.

use std::time::Duration;

use a11y_core::backend::FetchOptions;
use a11y_core::outline::{Miss, Pattern, Style};
use a11y_core::selector::Selector;
use a11y_core::{AppId, Code, Error, Result};

use crate::query::retry::Search;
use crate::query::scope::Scope;
use crate::reads::exports::LastSeen;
use crate::snapshot::read::{Breadth, Snapshot};
use crate::{Call, CaptureArea, DEFAULT_WAIT, LONG_WAIT, Target, TargetSpec};

impl Call<'_> {
    /// Waits for the place to show `pattern`, and says where it does.
    pub fn assert_outline(
        &self,
        place: &TargetSpec,
        pattern: &Pattern,
        timeout: Option<Duration>,
    ) -> Result<String> {
        let timeout = timeout.unwrap_or(LONG_WAIT);
        let call = self.allowing(timeout)?;
        Ok(call
            .search(&Search::new(place, timeout), |snapshot| {
                call.compare(snapshot, place, pattern)
            })?
            .value)
    }

    fn compare(
        &self,
        snapshot: &mut Snapshot,
        place: &TargetSpec,
        pattern: &Pattern,
    ) -> Result<String> {
        let (within, what) = match &place.target {
            Some(target) => {
                let id = self.locate(snapshot, target)?;
                (snapshot.view.tree.subtree(id), self.brief(snapshot, id))
            }
            None => (snapshot.view.tree.ids(), self.whereabouts(snapshot)),
        };
        let scope = &snapshot.view.scope;
        // A command with no daemon has read the app's other windows too.
        let ends = scope
            .first()
            .zip(scope.last())
            .map(|(&first, &last)| first..snapshot.view.tree.subtree(last).end);
        let within =
            ends.map_or(0..0, |ends| ends.start.max(within.start)..ends.end.min(within.end));
        let Some(Miss { number, line, near }) =
            pattern.check(&mut snapshot.view.tree, within, self)?
        else {
            return Ok(what);
        };
        let style = Style { empty_values: true, ..Style::default() };
        Err(Error::new(
            Code::NotFound,
            format!("{what} lacks line {number} of the outline, or has it out of order: {line}"),
        )
        .with_details(
            near.into_iter().map(|id| format!("near: {}", self.line(snapshot, id, style))),
        )
        .with_details(self.unsearched(snapshot)))
    }

    /// Waits for anything to match in the app of `place`, as what never was there cannot be seen to go.
    pub fn await_in_app(
        &self,
        place: &TargetSpec,
        selector: &Selector,
        timeout: Option<Duration>,
    ) -> Result<LastSeen> {
        let timeout = timeout.unwrap_or(DEFAULT_WAIT);
        let call = self.allowing(timeout)?;
        let search = Search { breadth: Breadth::App, ..Search::new(place, timeout) };
        let is_there = |snapshot: &mut Snapshot| {
            let (found, mut seen) = (call.matches_in_app(snapshot, selector)?, LastSeen::default());
            seen.note(snapshot, &found);
            if found.is_empty() { Err(call.not_found(snapshot, selector)) } else { Ok(seen) }
        };
        Ok(call.search(&search, is_there)?.value)
    }

    /// The app that was last acted on. None if it has exited, or shows no window.
    fn look_at_acted_on(&self, app: &mut Option<AppId>) -> Result<Option<Snapshot>> {
        let scope =
            self.acted_on.lock().clone().ok_or_else(|| Error::invalid("no window was acted on"))?;
        let survey = self.survey()?;
        if !survey.is_running(&scope.app) {
            return Ok(None);
        }
        *app = Some(scope.app.id);
        let snapshot = self.snapshot(
            &Scope::whole(&scope.app),
            &survey,
            Breadth::Scope,
            &FetchOptions::default(),
        )?;
        Ok(Some(snapshot).filter(|snapshot| !snapshot.view.scope.is_empty()))
    }

    /// Waits until nothing matches `gone` in the app that was last acted on, or that has no window left.
    pub fn await_gone(
        &self,
        gone: &Selector,
        seen: &LastSeen,
        timeout: Option<Duration>,
    ) -> Result<()> {
        let timeout = timeout.unwrap_or(LONG_WAIT);
        let (call, target) = (self.allowing(timeout)?, Target::Selector(gone.clone()));
        let outcome = call.retry(timeout, |app| {
            let Some(mut snapshot) = call.look_at_acted_on(app)? else { return Ok(()) };
            match gone.matches(&mut snapshot.view, &call)?.first() {
                Some(&left) => Err(Error::new(
                    Code::Timeout,
                    format!("{} was still there", call.brief(&snapshot, left)),
                )),
                None => call.check_gone(&snapshot, Some(&target), seen),
            }
        });
        outcome.map_err(|error| match error.code() {
            Code::Timeout if !call.is_cancelled() => {
                let message = format!("{} after {} ms", error.message(), timeout.as_millis());
                error.with_message(message)
            }
            _ => error,
        })
    }

    /// Waits for just one line of the window's pixels to read `text`, and gives its ref.
    pub fn await_text(
        &self,
        window: Option<&str>,
        text: &str,
        timeout: Option<Duration>,
    ) -> Result<String> {
        let timeout = timeout.unwrap_or(LONG_WAIT);
        let (call, place) = (self.allowing(timeout)?, TargetSpec::new(None, window)?);
        let (extent, quoted) =
            (CaptureArea { place, ..CaptureArea::default() }, a11y_core::text::quote_short(text));
        call.retry(timeout, |_| {
            let read = call.ocr(&extent)?;
            let lines: Vec<_> = read.text.iter().collect();
            match a11y_core::text::named(text, &lines, |line| &line.text)[..] {
                [only] => Ok(only.reference.clone()),
                [] => Err(Error::new(Code::NotFound, format!("no line of pixels reads {quoted}"))
                    .with_details(read.lines.iter().take(20))),
                ref several => Err(Error::new(
                    Code::Ambiguous,
                    format!("{} lines of pixels read {quoted}", several.len()),
                )),
            }
        })
    }
}
