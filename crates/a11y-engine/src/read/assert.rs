//! The checks that only a step of a run makes.

use std::time::Duration;

use a11y_core::backend::Extra;
use a11y_core::outline::{Miss, Pattern, Style};
use a11y_core::selector::Selector;
use a11y_core::{Code, Error, Result};

use crate::look::{Breadth, Look};
use crate::scope::Scope;
use crate::waiting::Search;
use crate::{Call, Extent, LONG_WAIT, Place};

impl Call<'_> {
    /// Waits for the place to show `pattern`, and says where it does.
    pub fn assert_outline(
        &self,
        place: &Place,
        pattern: &Pattern,
        timeout: Option<Duration>,
    ) -> Result<String> {
        let timeout = timeout.unwrap_or(LONG_WAIT);
        let call = self.allowing(timeout)?;
        Ok(call
            .search(&Search::new(place, timeout), |look| call.compare(look, place, pattern))?
            .value)
    }

    fn compare(&self, look: &mut Look, place: &Place, pattern: &Pattern) -> Result<String> {
        let (within, what) = match &place.target {
            Some(target) => {
                let id = self.locate(look, target)?;
                (look.view.tree.subtree(id), self.brief(look, id))
            }
            None => (look.view.tree.ids(), self.whereabouts(look)),
        };
        let scope = &look.view.scope;
        // A command with no daemon has read the app's other windows too.
        let ends = scope
            .first()
            .zip(scope.last())
            .map(|(&first, &last)| first..look.view.tree.subtree(last).end);
        let within =
            ends.map_or(0..0, |ends| ends.start.max(within.start)..ends.end.min(within.end));
        let Some(Miss { number, line, near }) = pattern.check(&mut look.view.tree, within, self)?
        else {
            return Ok(what);
        };
        let style = Style { empty_values: true, ..Style::default() };
        Err(Error::new(
            Code::NotFound,
            format!("{what} lacks line {number} of the outline, or has it out of order: {line}"),
        )
        .seeing(near.into_iter().map(|id| format!("near: {}", self.line(look, id, style))))
        .seeing(self.unsearched(look)))
    }

    /// Waits until nothing matches in the app that was last acted on, or that has exited.
    pub fn await_gone(&self, selector: &Selector, timeout: Option<Duration>) -> Result<()> {
        let timeout = timeout.unwrap_or(LONG_WAIT);
        let (call, scope) = (self.allowing(timeout)?, self.acted_on.lock().clone());
        let scope =
            Scope::whole(&scope.ok_or_else(|| Error::invalid("no window was acted on"))?.app);
        call.retry(timeout, |app| {
            let survey = call.survey()?;
            if !survey.is_running(&scope.app) {
                return Ok(());
            }
            *app = Some(scope.app.id);
            let mut look = call.look(&scope, &survey, Breadth::Scope, &Extra::default())?;
            let Some(&left) = selector.matches(&mut look.view, &call)?.first() else {
                return Ok(());
            };
            let message = format!(
                "{} was still there after {} ms",
                call.brief(&look, left),
                timeout.as_millis()
            );
            Err(Error::new(Code::Timeout, message))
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
        let (call, place) = (self.allowing(timeout)?, Place::new(None, window)?);
        let (extent, quoted) =
            (Extent { place, ..Extent::default() }, a11y_core::text::quote_short(text));
        call.retry(timeout, |_| {
            let read = call.ocr(&extent)?;
            let lines: Vec<_> = read.text.iter().collect();
            match a11y_core::text::named(text, &lines, |line| &line.text)[..] {
                [only] => Ok(only.reference.clone()),
                [] => Err(Error::new(Code::NotFound, format!("no line of pixels reads {quoted}"))
                    .seeing(read.lines.iter().take(20))),
                ref several => Err(Error::new(
                    Code::Ambiguous,
                    format!("{} lines of pixels read {quoted}", several.len()),
                )),
            }
        })
    }
}
