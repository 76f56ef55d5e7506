//! The checks that only a step of a run makes.

use std::time::Duration;

use a11y_core::backend::Extra;
use a11y_core::outline::{Miss, Pattern, Style};
use a11y_core::selector::Selector;
use a11y_core::{AppId, Code, Error, Result, Unread};

use crate::look::{Breadth, Look};
use crate::scope::Scope;
use crate::waiting::Search;
use crate::{Call, Extent, LONG_WAIT, Place, USUAL_WAIT};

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

    /// Waits for anything to match in the app of `place`, as what never was there cannot be seen to go.
    pub fn await_in_app(
        &self,
        place: &Place,
        selector: &Selector,
        timeout: Option<Duration>,
    ) -> Result<()> {
        let timeout = timeout.unwrap_or(USUAL_WAIT);
        let call = self.allowing(timeout)?;
        let search = Search { breadth: Breadth::App, ..Search::new(place, timeout) };
        let is_there = |look: &mut Look| match call.matches_in_app(look, selector)?.is_empty() {
            true => Err(call.not_found(look, selector)),
            false => Ok(()),
        };
        call.search(&search, is_there).map(drop)
    }

    /// The app that was last acted on. None if it has exited, or shows no window.
    fn look_at_acted_on(&self, app: &mut Option<AppId>) -> Result<Option<Look>> {
        let scope =
            self.acted_on.lock().clone().ok_or_else(|| Error::invalid("no window was acted on"))?;
        let survey = self.survey()?;
        if !survey.is_running(&scope.app) {
            return Ok(None);
        }
        *app = Some(scope.app.id);
        let look =
            self.look(&Scope::whole(&scope.app), &survey, Breadth::Scope, &Extra::default())?;
        Ok(Some(look).filter(|look| !look.view.scope.is_empty()))
    }

    /// Waits until nothing matches `gone` in the app that was last acted on. A crash would pass for that,
    /// and for any change, so the app must still have a window unless it `may_exit`.
    pub fn await_after(
        &self,
        gone: Option<&Selector>,
        may_exit: bool,
        timeout: Option<Duration>,
    ) -> Result<()> {
        let timeout = timeout.unwrap_or(LONG_WAIT);
        let call = self.allowing(timeout)?;
        call.retry(timeout, |app| {
            let Some(mut look) = call.look_at_acted_on(app)? else {
                let error = Error::new(Code::NotFound, "the app has exited, or has no window left");
                return if may_exit {
                    Ok(())
                } else {
                    Err(error.seeing(["if it is meant to, give the step may_exit: true"]))
                };
            };
            let Some(gone) = gone else { return Ok(()) };
            let (left, tree) = (gone.matches(&mut look.view, &call)?, &look.view.tree);
            let is_unread = |&id: &_| {
                matches!(
                    tree[id].unread,
                    Some(Unread::Silent | Unread::NotBuilt | Unread::TooLarge | Unread::Incomplete)
                )
            };
            let problem = match (left.first(), tree.ids().find(is_unread)) {
                (Some(&left), _) => format!("{} was still there", call.brief(&look, left)),
                (None, Some(unread)) => format!("{} could not be read", call.brief(&look, unread)),
                (None, None) => return Ok(()),
            };
            Err(Error::new(Code::Timeout, format!("{problem} after {} ms", timeout.as_millis())))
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
