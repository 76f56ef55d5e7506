//! The real pointer: clicks, `hover` and `drag`.

use std::time::Duration;

use a11y_core::backend::{Aim, Button, Click, Gesture, NativeId};
use a11y_core::text::quote_short;
use a11y_core::{Error, Fields, Point, Result, Role, Tree};

use super::goal::Goal;
use super::{Act, ActOptions, Outcome, Verdict, Via};
use crate::aim::{Purpose, is_in_menu, surface};
use crate::target::Ref;
use crate::waiting::{Found, Search};
use crate::{Call, Place, USUAL_WAIT};

/// Where a drag ends.
#[derive(Clone, Debug)]
pub enum Destination {
    Element(Place),
    /// Pixels to the right of where it began, and down.
    Offset(i32, i32),
}

impl Destination {
    /// `+dx,+dy`, or else a target. With no `window`, a selector is for that of `from`.
    pub fn new(to: &str, window: Option<&str>, from: &Place) -> Result<Self> {
        let numbers = to
            .split_once(',')
            .and_then(|(x, y)| Some((x.trim().parse().ok()?, y.trim().parse().ok()?)));
        match numbers {
            Some((x, y)) if to.trim_start().starts_with(['+', '-']) => Ok(Self::Offset(x, y)),
            Some(_) => {
                Err(Error::invalid("to is a target, or an offset with its signs, as in +40,-10"))
            }
            None => {
                let inherited = from.window.as_deref().filter(|_| Ref::parse(to).is_none());
                Ok(Self::Element(Place::new(Some(to), window.or(inherited))?))
            }
        }
    }
}

impl<'a> Call<'a> {
    pub fn hover(&self, place: &Place, options: &'a ActOptions) -> Result<Outcome> {
        place.required_target()?;
        // A tooltip may say why something is disabled.
        let mut act = self.begin_on(place, options, Duration::ZERO, |call, look| {
            call.locate(look, place.required_target()?)
        })?;
        let delivered = act.hover();
        act.finish(delivered)
    }

    pub fn drag(
        &self,
        from: &Place,
        to: &Destination,
        button: Button,
        duration: Duration,
        options: &'a ActOptions,
    ) -> Result<Outcome> {
        from.required_target()?;
        let mut act = self.begin(from, options, duration)?;
        let delivered = act.drag(to, button, duration);
        act.finish(delivered)
    }
}

impl Act<'_> {
    /// Brings the target into view and to the front, and finds its point.
    pub(super) fn take_aim(&mut self, purpose: Purpose) -> Result<Aim> {
        self.reveal()?;
        let tree = &self.look.view.tree;
        // Raising a window would close its menu.
        self.bring_forward(
            tree.parent(surface(tree, self.target)).is_none() && !is_in_menu(tree, self.target),
        )?;
        self.call.aim(&mut self.look, self.target, purpose)
    }

    pub(super) fn make(&mut self, aim: Aim, gesture: &Gesture) -> Result<()> {
        self.call.engine.backends.input.point(aim, gesture, &self.call.deadline)?;
        self.via = Via::Pointer;
        Ok(())
    }

    /// Clicks the target with the real pointer. `why` is for a caller who did not ask for that.
    pub(super) fn pointer(&mut self, click: &Click, why: Option<&str>) -> Result<()> {
        let aim = self.take_aim(Purpose::Press)?;
        self.make(aim, &Gesture::Click(click.clone()))?;
        self.notes.extend(why.map(|why| format!("used the pointer, as {why}")));
        Ok(())
    }

    /// Those of the app. A panel's are also its plug-ins', which are other processes.
    pub(super) fn popups(&self) -> Result<Vec<NativeId>> {
        let (all, pid) = (
            self.call.engine.backends.windows.windows(&self.call.deadline)?,
            Some(self.look.scope.app.pid),
        );
        let is_panel = all.iter().any(|native| native.pid == pid && native.shell.is_some());
        Ok(all
            .into_iter()
            .filter(|native| native.popup && (is_panel || native.pid == pid))
            .map(|native| native.id)
            .collect())
    }

    fn hover(&mut self) -> Result<Goal> {
        let aim = self.take_aim(Purpose::Press)?;
        let (did, before) = (format!("hovered over {}", self.brief()), self.popups()?);
        self.make(aim, &Gesture::Hover)?;
        let new_popup =
            self.soon(|act| Ok(act.popups()?.into_iter().find(|popup| !before.contains(popup))))?;
        let now = self.call.look_again(&self.look)?;
        let tree = &now.view.tree;
        if let Some(tooltip) = tree.ids().find(|&id| {
            tree[id].role == Role::Tooltip
                && self.look.view.tree.by_handle(&tree[id].handle).is_none()
        }) {
            let text = Some(tree.text_of(tooltip)).filter(|text| !text.is_empty());
            let line =
                format!("+ tooltip {}", quote_short(text.as_ref().unwrap_or(&tree[tooltip].name)));
            let holds_it = |_: &_, tree: &Tree, id| {
                tree.parent(id).is_none()
                    && tree.children(id).all(|part| tree[part].role == Role::Tooltip)
            };
            return Ok(Goal::seen(Verdict::Changed, did, vec![line]).apart_from(holds_it));
        }
        if new_popup.is_none() || tree.ids().len() > self.look.view.tree.ids().len() {
            return Ok(Goal::effect(did));
        }
        self.look.view.tree.load([self.target], Fields::DESCRIPTION, &self.call)?;
        let description = Some(&self.element().description).filter(|text| !text.is_empty());
        let hint =
            description.map(|text| format!("; the target's description is {}", quote_short(text)));
        let line = format!("+ a pop-up that the app does not describe{}", hint.unwrap_or_default());
        Ok(Goal::seen(Verdict::Changed, did, vec![line]))
    }

    fn drag(&mut self, to: &Destination, button: Button, duration: Duration) -> Result<Goal> {
        let from = self.take_aim(Purpose::Press)?;
        let (to, end) = match to {
            Destination::Offset(x, y) => {
                let at = Point::new(from.at.x.saturating_add(*x), from.at.y.saturating_add(*y));
                (Aim { at, ..from }, format!("by {x:+},{y:+}"))
            }
            Destination::Element(place) => {
                let (call, target) = (&self.call, place.required_target()?);
                let search = Search::new(place, self.options.timeout.unwrap_or(USUAL_WAIT));
                let Found { mut look, value: id, .. } = call.search(&search, |look| {
                    let id = call.locate(look, target)?;
                    call.check_usable(look, id).map(|()| id)
                })?;
                if look.scope.app.id != self.look.scope.app.id {
                    self.notes.push("only the changes in the first app are listed".to_owned());
                }
                (call.aim(&mut look, id, Purpose::Press)?, format!("to {}", call.brief(&look, id)))
            }
        };
        self.make(from, &Gesture::Drag { to, button, duration })?;
        Ok(Goal::effect(format!("dragged {} {end}", self.brief())))
    }
}
