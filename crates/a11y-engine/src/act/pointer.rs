//! The real pointer: clicks, `hover` and `drag`.

use std::time::{Duration, Instant};

use a11y_core::backend::{Aim, Button, Click, Gesture, NativeId};
use a11y_core::text::quote_short;
use a11y_core::{Fields, NodeId, OnScreen, Point, Result, Role, Tree, whole_numbers};

use super::goal::Goal;
use super::{Act, ActOptions, Outcome, Verdict, Via};
use crate::aim::Purpose;
use crate::look::Look;
use crate::placement::{is_in_menu, surface};
use crate::target::Ref;
use crate::waiting::{Found, Search};
use crate::{Call, FrameId, Place, USUAL_WAIT};

/// The longest that the toolkits allow by default, and the furthest, at a scale of 2.
const DOUBLE_CLICK: Duration = Duration::from_millis(500);
const SAME_SPOT: u32 = 10;

/// Where a drag ends.
#[derive(Clone, Debug)]
pub enum Destination {
    Place(Place),
    /// Pixels to the right of where it began, and down: those of its frame, if it has one.
    Offset(i32, i32),
}

impl Destination {
    /// `+dx,+dy`, `x,y` of `frame`, or else a target. With no `window`, a selector is for that of `from`.
    pub fn new(
        to: &str,
        window: Option<&str>,
        frame: Option<FrameId>,
        from: &Place,
    ) -> Result<Self> {
        match whole_numbers(to).as_deref() {
            Some(&[x, y]) if to.trim_start().starts_with(['+', '-']) => Ok(Self::Offset(x, y)),
            Some(_) => Ok(Self::Place(Place::of_end(to, window, frame)?)),
            None => {
                let inherited = from.window.as_deref().filter(|_| Ref::parse(to).is_none());
                Ok(Self::Place(Place::new(Some(to), window.or(inherited))?))
            }
        }
    }
}

impl<'a> Call<'a> {
    /// Like [`Self::begin`], for a place that may be a point.
    pub(super) fn begin_pointing(
        &self,
        place: &Place,
        options: &'a ActOptions,
        lasting: Duration,
    ) -> Result<Act<'a>> {
        match self.pin(place)? {
            Some(pin) => self.begin_at(pin, place, options, lasting),
            None => place.require_aim().and_then(|()| self.begin(place, options, lasting)),
        }
    }

    pub fn hover(&self, place: &Place, options: &'a ActOptions) -> Result<Outcome> {
        let mut act = match self.pin(place)? {
            Some(pin) => self.begin_at(pin, place, options, Duration::ZERO)?,
            None => {
                let target = place.required_target()?;
                // A tooltip may say why something is disabled.
                self.begin_on(place, options, Duration::ZERO, |call, look| {
                    call.locate(look, target)
                })?
            }
        };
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
        let mut act = self.begin_pointing(from, options, duration)?;
        let delivered = act.drag(to, button, duration);
        act.finish(delivered)
    }
}

impl Act<'_> {
    /// Brings the target into view and to the front, and finds its point.
    pub(super) fn take_aim(&mut self, purpose: Purpose) -> Result<Aim> {
        if let Some(aim) = self.aim_at_pin()? {
            return Ok(aim);
        }
        self.reveal()?;
        let tree = &self.look.view.tree;
        // Raising a window would close its menu.
        self.bring_forward(
            tree.parent(surface(tree, self.target)).is_none() && !is_in_menu(tree, self.target),
        )?;
        let aim = self.call.aim(&mut self.look, self.target, purpose)?;
        if purpose == Purpose::Wheel || !self.wait_out_double_click(aim.at) {
            return Ok(aim);
        }
        self.start_afresh()?;
        self.call.aim(&mut self.look, self.target, purpose)
    }

    /// An app takes a second press on the spot for a double click, which may open or run something.
    /// Returns whether it had to wait.
    pub(super) fn wait_out_double_click(&self, at: Point<OnScreen>) -> bool {
        let is_near =
            |last: Point<OnScreen>| last.x.abs_diff(at.x).max(last.y.abs_diff(at.y)) <= SAME_SPOT;
        let last = self.call.engine.last_click.lock().filter(|(last, _)| is_near(*last));
        let left = last.and_then(|(_, when)| DOUBLE_CLICK.checked_sub(when.elapsed()));
        left.map(|left| self.call.deadline.pause(left)).is_some()
    }

    pub(super) fn make(&mut self, aim: Aim, gesture: &Gesture) -> Result<()> {
        self.watch_pixels();
        self.mark(aim.at);
        self.call.engine.backends.input.point(aim, gesture, &self.call.deadline)?;
        self.via = Via::Pointer;
        match gesture {
            Gesture::Click(_) => {
                *self.call.engine.last_click.lock() = Some((aim.at, Instant::now()))
            }
            Gesture::Drag { to, .. } => self.mark(to.at),
            _ => {}
        }
        Ok(())
    }

    pub(super) fn gesture_goal(&self, did: String) -> Goal {
        if self.look.window_of(self.target).has_tree() {
            Goal::effect(did)
        } else {
            Goal::blind(did)
        }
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
        let (all, pid) = (self.call.natives()?, Some(self.look.scope.app.pid));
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
            return Ok(self.gesture_goal(did));
        }
        self.look.view.tree.load([self.target], Fields::DESCRIPTION, &self.call)?;
        let description = Some(&self.element().description).filter(|text| !text.is_empty());
        let hint =
            description.map(|text| format!("; the target's description is {}", quote_short(text)));
        let line = format!("+ a pop-up that the app does not describe{}", hint.unwrap_or_default());
        Ok(Goal::seen(Verdict::Changed, did, vec![line]))
    }

    fn drag(&mut self, to: &Destination, button: Button, duration: Duration) -> Result<Goal> {
        let end_pin = match to {
            Destination::Place(place) => self.call.pin(place)?,
            Destination::Offset(..) => None,
        };
        if let Some(pin) = &end_pin {
            // Bringing the start into view may change what is at the end.
            if self.pin.is_none() {
                self.reveal()?;
            }
            self.take_input()?;
            self.call.check_pin(pin, self.options.live)?;
        }
        let from = self.take_aim(Purpose::Press)?;
        let (to, end) = match (to, &end_pin) {
            (Destination::Offset(x, y), _) => {
                let (right, down) = self.pin.as_ref().map_or((*x, *y), |pin| pin.offset(*x, *y));
                let at =
                    Point::new(from.at.x.saturating_add(right), from.at.y.saturating_add(down));
                (Aim { at, ..from }, format!("by {x:+},{y:+}"))
            }
            (Destination::Place(place), Some(pin)) => {
                let place = pin.within(place);
                self.look_at_end(&place, |call, look| call.pinned(look, pin, &place))?;
                self.call.check_pin(pin, true)?;
                (pin.aim(), format!("to {}", pin.label()))
            }
            (Destination::Place(place), None) => {
                let target = place.required_target()?;
                let (mut look, id) = self.look_at_end(place, |call, look| {
                    let id = call.locate(look, target)?;
                    call.check_usable(look, id).map(|()| id)
                })?;
                (
                    self.call.aim(&mut look, id, Purpose::Press)?,
                    format!("to {}", self.call.brief(&look, id)),
                )
            }
        };
        self.make(from, &Gesture::Drag { to, button, duration })?;
        Ok(self.gesture_goal(format!("dragged {} {end}", self.brief())))
    }

    fn look_at_end(
        &mut self,
        place: &Place,
        choose: impl Fn(&Call, &mut Look) -> Result<NodeId>,
    ) -> Result<(Look, NodeId)> {
        let search = Search::new(place, self.options.timeout.unwrap_or(USUAL_WAIT));
        let Found { look, value: id, .. } =
            self.call.search(&search, |look| choose(&self.call, look))?;
        if look.scope.app.id != self.look.scope.app.id {
            self.notes.push("only the changes in the first app are listed".to_owned());
        }
        Ok((look, id))
    }
}
