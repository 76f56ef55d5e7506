//! `drag`.

use std::time::Duration;

use a11y_core::backend::{Aim, Button, Gesture};
use a11y_core::{Error, NodeId, OnScreen, Point, Result, whole_numbers};

use super::click::check_not_blind;
use super::consent::Stakes;
use super::goal::Goal;
use super::{Act, ActOptions, Outcome};
use crate::aim::Purpose;
use crate::look::Look;
use crate::target::Ref;
use crate::waiting::{Found, Search};
use crate::{Call, FrameId, Pixel, Place, Target};

/// Where a drag ends.
#[derive(Clone, Debug)]
pub enum Destination {
    Place(Place),
    /// To the right of where it began, and down: in pixels of this frame, or else of the start's.
    Offset(Pixel),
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
            Some(&[x, y]) if to.trim_start().starts_with(['+', '-']) => {
                Ok(Self::Offset(Pixel { x, y, frame }))
            }
            Some(_) => Ok(Self::Place(Place::of_end(to, window, frame)?)),
            None => {
                let inherited = from.window.as_deref().filter(|_| Ref::parse(to).is_none());
                Ok(Self::Place(Place::new(Some(to), window.or(inherited))?))
            }
        }
    }
}

impl<'a> Call<'a> {
    pub fn drag(
        &self,
        from: &Place,
        to: &Destination,
        button: Button,
        duration: Duration,
        options: &'a ActOptions,
    ) -> Result<Outcome> {
        from.require_aim()?;
        let mut act =
            self.begin_pointing(from, options, (Stakes::Acting, duration), |call, look| {
                call.end_of_drag(look, from)
            })?;
        let delivered = act.drag(to, button, duration);
        act.finish(delivered)
    }

    fn end_of_drag(&self, look: &mut Look, place: &Place) -> Result<NodeId> {
        let id = self.usable(look, place)?;
        // Letting go over an entry would choose it unchecked.
        if look.view.tree[id].role.is_menu_item() {
            return Err(Error::invalid("a drag cannot start or end in a menu").next("use menu"));
        }
        check_not_blind(self, look, id).map(|()| id)
    }
}

impl Act<'_> {
    fn drag(&mut self, to: &Destination, button: Button, duration: Duration) -> Result<Goal> {
        let end_pin = match (to, &self.pin) {
            (Destination::Place(place), _) => self.call.pin(place)?,
            (Destination::Offset(by), Some(pin)) => {
                pin.beside(self.moved(pin.at, *by)?).transpose()?
            }
            (Destination::Offset(_), None) => None,
        };
        end_pin.as_ref().map(|pin| self.call.check_pin_allowed(pin)).transpose()?;
        if let (Destination::Place(place), None, true) =
            (to, &end_pin, self.call.settings().dry_run)
        {
            self.look_at_end(place, |call, look| call.end_of_drag(look, place))?;
        }
        if let Some(pin) = &end_pin {
            // Bringing the start into view may change what is at the end.
            if self.pin.is_none() {
                self.reveal()?;
            }
            self.take_input()?;
            self.check_pin(pin, false)?;
        }
        let from = self.take_aim(Purpose::Press)?;
        let (aim, end) = match (to, &end_pin) {
            (_, Some(pin)) => {
                let place = match to {
                    Destination::Place(place) => pin.within(place),
                    Destination::Offset(_) => pin.within(&Place::default()),
                };
                self.look_at_end(&place, |call, look| call.pinned(look, pin, &place))?;
                self.call.trace_point(pin.text.as_deref(), false);
                self.check_pin(pin, true)?;
                (pin.aim(), format!("to {}", pin.label))
            }
            (Destination::Offset(by), None) => {
                (Aim { at: self.moved(from.at, *by)?, ..from }, format!("by {:+},{:+}", by.x, by.y))
            }
            (Destination::Place(place), None) => {
                place.require_aim()?;
                let (mut look, id) =
                    self.look_at_end(place, |call, look| call.end_of_drag(look, place))?;
                (
                    self.call.aim(&mut look, id, Purpose::Press)?,
                    format!("to {}", self.call.brief(&look, id)),
                )
            }
        };
        self.make(from, &Gesture::Drag { to: aim, button, duration })?;
        Ok(self.gesture_goal(format!("dragged {} {end}", self.brief())))
    }

    fn moved(&self, start: Point<OnScreen>, by: Pixel) -> Result<Point<OnScreen>> {
        let named = by.frame.map(|id| self.call.frame(id)).transpose()?;
        let frame = named.as_ref().or(self.pin.as_ref().and_then(|pin| pin.frame()));
        let scaled =
            |x, y| frame.map_or(Point::new(x, y), |frame| frame.projection.point(Point::new(x, y)));
        let (zero, far) = (scaled(0, 0), scaled(by.x, by.y));
        Ok(Point::new(start.x + far.x - zero.x, start.y + far.y - zero.y))
    }

    fn look_at_end(
        &mut self,
        place: &Place,
        choose: impl Fn(&Call, &mut Look) -> Result<NodeId>,
    ) -> Result<(Look, NodeId)> {
        let search = Search::new(place, self.patience());
        let Found { mut look, value: id, .. } =
            self.call.search(&search, |look| choose(&self.call, look))?;
        self.call.check_as_shown(place.target.as_ref().and_then(Target::reference), &look)?;
        self.call.check_place(&look, id, self.stakes)?;
        self.call.trace_site(&mut look, id, place);
        if look.scope.app.pid != self.look.scope.app.pid {
            self.turns.push(self.call.take_app(&look.scope.app, self.patience())?);
            self.notes.push("only the changes in the first app are listed".to_owned());
        }
        Ok((look, id))
    }
}
