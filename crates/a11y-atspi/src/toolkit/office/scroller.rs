//! Scrolling a Writer document by its vertical bar. That opens no dialog and changes no document, so
//! each move is sent like a question.

use std::cell::OnceCell;

use a11y_core::Result;

use super::pages::in_view;
use super::parts;
use crate::act::action_names;
use crate::call::{ACTION, Arguments, Call, Key, VALUE, int};
use crate::link::Session;

/// In the bar's units, of which a pixel has 15 at 100%.
const TRIAL_MOVE: f64 = 300.0;
/// Of a view, so that each overlaps the next.
const PAGE: f64 = 0.75;

pub(super) struct Scroller {
    document: Key,
    bar: Key,
    /// Empty for a bar that takes a value.
    actions: Vec<String>,
    /// How much such a bar must move for the next view.
    page: OnceCell<f64>,
}

impl Scroller {
    pub(super) fn of(session: &mut Session, document: &Key) -> Result<Option<Self>> {
        let Some(bar) =
            parts::scroll_bars(session, document)?.into_iter().find(|bar| bar.is_vertical)
        else {
            return Ok(None);
        };
        let actions = if bar.is_own { action_names(session, &bar.key)? } else { Vec::new() };
        Ok(Some(Self { document: document.clone(), bar: bar.key, actions, page: OnceCell::new() }))
    }

    pub(super) fn value(&self, session: &mut Session) -> Result<f64> {
        Ok(session
            .ask_one(Call::get(&self.bar, VALUE, "CurrentValue"))?
            .property()
            .unwrap_or_default())
    }

    /// Whether it moved.
    fn moves(&self, session: &mut Session, call: Call) -> Result<bool> {
        let value = || Call::get(&self.bar, VALUE, "CurrentValue");
        let [before, _, after] = session.ask([value(), call, value()])?;
        Ok(before.property::<f64>() != after.property::<f64>())
    }

    fn step(&self, session: &mut Session, action: &str) -> Result<bool> {
        let Some(index) = self.actions.iter().position(|own| own == action) else {
            return Ok(false);
        };
        self.moves(
            session,
            Call::on(&self.bar, ACTION, "DoAction").with(Arguments::Index(int(index))),
        )
    }

    fn set(&self, session: &mut Session, value: f64) -> Result<bool> {
        self.moves(session, Call::set_number(&self.bar, value.max(0.0)))
    }

    /// The bar's units depend on the zoom, so this moves it a little and sees how far the text goes.
    fn page(&self, session: &mut Session) -> Result<f64> {
        if let Some(&page) = self.page.get() {
            return Ok(page);
        }
        let extents = |session: &mut Session, key: &Key| {
            let own: Option<(i32, i32, i32, i32)> =
                session.ask_one(session.quirks.extents(key))?.get();
            Result::Ok(own.unwrap_or_default())
        };
        // The first move puts the view where the bar says that it is, which typing may have changed.
        let home = self.value(session)?;
        let step = if home >= 2.0 * TRIAL_MOVE { -TRIAL_MOVE } else { TRIAL_MOVE };
        self.set(session, home + step)?;
        let shown = in_view(session, &self.document)?;
        let mark = shown.get(shown.len() / 2).map(|part| part.0.clone()).unwrap_or_default();
        let (start, before) = (self.value(session)?, extents(session, &mark)?);
        self.set(session, start + step)?;
        let (moved, after) = ((self.value(session)? - start).abs(), extents(session, &mark)?);
        self.set(session, home)?;
        let pixels = before.1.abs_diff(after.1);
        // A step that is too short only takes longer.
        let per_pixel =
            if pixels > 0 && before.3 == after.3 { moved / f64::from(pixels) } else { 3.0 };
        let page = f64::from(extents(session, &self.document)?.3) * PAGE * per_pixel;
        Ok(*self.page.get_or_init(|| page.max(TRIAL_MOVE).round()))
    }

    /// Whether it moved.
    pub(super) fn next_view(&self, session: &mut Session) -> Result<bool> {
        if !self.actions.is_empty() {
            return self.step(session, "incrementBlock");
        }
        let next = self.value(session)? + self.page(session)?;
        self.set(session, next)
    }

    /// To the very place, or to within a line of it if it can be reached only in steps.
    pub(super) fn go_to(&self, session: &mut Session, wanted: f64) -> Result<()> {
        if self.actions.is_empty() {
            return self.set(session, wanted).map(drop);
        }
        while self.value(session)? > wanted && self.step(session, "decrementBlock")? {}
        while self.value(session)? < wanted && self.step(session, "incrementBlock")? {}
        while self.value(session)? > wanted && self.step(session, "decrementLine")? {}
        Ok(())
    }

    /// Takes all that is in view out of it and back, so that it is made anew.
    pub(super) fn renew(&self, session: &mut Session) -> Result<()> {
        let home = self.value(session)?;
        self.next_view(session)?;
        self.next_view(session)?;
        self.go_to(session, home)
    }
}
