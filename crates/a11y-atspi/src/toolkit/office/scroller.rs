//! Scrolls a Writer document with its vertical bar. Scrolling opens no dialog and does not change
//! the document, so each move is sent as a query instead of a command.

use std::cell::OnceCell;

use a11y_core::Result;

use crate::action::scrollbar::Orientation;
use crate::protocol::call::{Arguments, Call, to_i32};
use crate::protocol::constants::{ACTION, VALUE};
use crate::protocol::key::Key;
use crate::read::details::action_names;
use crate::session::context::Session;
use crate::toolkit::office::flow::Way;
use crate::toolkit::office::paragraphs::visible_paragraphs;
use crate::toolkit::office::parts;

/// The length of the calibration move, in the bar's units. One pixel is 15 units at 100% zoom.
const CALIBRATION_MOVE: f64 = 300.0;
/// A small move that shifts the view. The first 284 units of the bar do not.
const NUDGE: f64 = 400.0;
/// So many turns leave a page behind at the usual zoom.
const VIEWS_PER_PAGE: usize = 4;
/// The fraction of a view to scroll by, so that consecutive views overlap.
const PAGE_FRACTION: f64 = 0.75;

pub(super) struct Scroller {
    document: Key,
    bar: Key,
    /// The bar's action names. Empty for a bar that accepts a value.
    actions: Vec<String>,
    /// How far a bar that accepts a value must move to reach the next view.
    page: OnceCell<f64>,
}

impl Scroller {
    pub(super) fn of(session: &mut Session, document: &Key) -> Result<Option<Self>> {
        let Some(bar) = parts::scroll_bars(session, document)?
            .into_iter()
            .find(|bar| bar.orientation == Orientation::Vertical)
        else {
            return Ok(None);
        };
        let actions =
            if bar.is_libreoffice_bar { action_names(session, &bar.key)? } else { Vec::new() };
        Ok(Some(Self { document: document.clone(), bar: bar.key, actions, page: OnceCell::new() }))
    }

    pub(super) fn value(&self, session: &mut Session) -> Result<f64> {
        Ok(session
            .query_one(Call::get(&self.bar, VALUE, "CurrentValue"))?
            .property()
            .unwrap_or_default())
    }

    /// Makes `call`, and returns whether the bar moved.
    fn moves(&self, session: &mut Session, call: Call) -> Result<bool> {
        let value = || Call::get(&self.bar, VALUE, "CurrentValue");
        let [before, _, after] = session.query([value(), call, value()])?;
        Ok(before.property::<f64>() != after.property::<f64>())
    }

    fn step(&self, session: &mut Session, action: &str) -> Result<bool> {
        let Some(index) = self.actions.iter().position(|name| name == action) else {
            return Ok(false);
        };
        self.moves(
            session,
            Call::on(&self.bar, ACTION, "DoAction").with(Arguments::Index(to_i32(index))),
        )
    }

    fn set(&self, session: &mut Session, value: f64) -> Result<bool> {
        self.moves(session, Call::set_number(&self.bar, value.max(0.0)))
    }

    /// How far to move the bar for the next view. Its units depend on the zoom, so this moves it a
    /// little and measures how far the text moves.
    fn page(&self, session: &mut Session) -> Result<f64> {
        if let Some(&page) = self.page.get() {
            return Ok(page);
        }
        let extents = |session: &mut Session, key: &Key| {
            let bounds: Option<(i32, i32, i32, i32)> =
                session.query_one(session.quirks.extents(key))?.get();
            Result::Ok(bounds.unwrap_or_default())
        };
        // The first move synchronizes the view with the bar, since typing may have scrolled only
        // the view.
        let original = self.value(session)?;
        let step =
            if original >= 2.0 * CALIBRATION_MOVE { -CALIBRATION_MOVE } else { CALIBRATION_MOVE };
        self.set(session, original + step)?;
        let shown = visible_paragraphs(session, &self.document)?;
        let landmark = shown.get(shown.len() / 2).map(|part| part.key.clone()).unwrap_or_default();
        let start = self.value(session)?;
        let before = extents(session, &landmark)?;
        self.set(session, start + step)?;
        let moved = (self.value(session)? - start).abs();
        let after = extents(session, &landmark)?;
        self.set(session, original)?;
        let pixels = before.1.abs_diff(after.1);
        // The fallback is deliberately small, because a step that is too short only costs time.
        let per_pixel =
            if pixels > 0 && before.3 == after.3 { moved / f64::from(pixels) } else { 3.0 };
        let page = f64::from(extents(session, &self.document)?.3) * PAGE_FRACTION * per_pixel;
        Ok(*self.page.get_or_init(|| page.max(CALIBRATION_MOVE).round()))
    }

    /// Scrolls by one view, and returns whether the bar moved.
    pub(super) fn turn(&self, session: &mut Session, way: Way) -> Result<bool> {
        let (action, sign) = match way {
            Way::Forward => ("incrementBlock", 1.0),
            Way::Back => ("decrementBlock", -1.0),
        };
        if !self.actions.is_empty() {
            return self.step(session, action);
        }
        let next = self.value(session)? + sign * self.page(session)?;
        self.set(session, next)
    }

    /// Scrolls to `wanted`: exactly, or to within a line if the bar moves only in steps.
    pub(super) fn go_to(&self, session: &mut Session, wanted: f64) -> Result<()> {
        if self.actions.is_empty() {
            return self.set(session, wanted).map(drop);
        }
        while self.value(session)? > wanted && self.step(session, "decrementBlock")? {}
        while self.value(session)? < wanted && self.step(session, "incrementBlock")? {}
        while self.value(session)? > wanted && self.step(session, "decrementLine")? {}
        Ok(())
    }

    /// Scrolls up by a little and back, or down if the view is at the top.
    pub(super) fn nudge(&self, session: &mut Session) -> Result<()> {
        let original = self.value(session)?;
        if self.actions.is_empty() {
            self.set(session, original + if original > NUDGE { -NUDGE } else { NUDGE })?;
            return self.set(session, original).map(drop);
        }
        let mut steps = ["decrementLine", "incrementLine"];
        if original <= 0.0 {
            steps.reverse();
        }
        steps.into_iter().try_for_each(|step| self.step(session, step).map(drop))
    }

    /// Like [`Self::recreate_paragraphs`]. A table's objects last while any of its page is in view.
    pub(super) fn recreate_tables(&self, session: &mut Session) -> Result<()> {
        let original = self.value(session)?;
        for way in [Way::Forward, Way::Back] {
            for _ in 0..VIEWS_PER_PAGE {
                self.turn(session, way)?;
            }
            self.go_to(session, original)?;
        }
        Ok(())
    }

    /// Scrolls the visible paragraphs out of view and back, so that Writer recreates their objects.
    pub(super) fn recreate_paragraphs(&self, session: &mut Session) -> Result<()> {
        let original = self.value(session)?;
        self.turn(session, Way::Forward)?;
        self.turn(session, Way::Forward)?;
        self.go_to(session, original)
    }
}
