//! `drag`.

use std::time::Duration;

use a11y_core::backend::{Button, Gesture, PointerTarget};
use a11y_core::{Error, NodeId, OnScreen, Point, Result, whole_numbers};

use crate::actions::click::check_not_blind;
use crate::command::target::Ref;
use crate::input::operation::{ActionOptions, Operation, Outcome};
use crate::policy::rules::PolicyScope;
use crate::query::aim::Purpose;
use crate::query::retry::{Found, Search};
use crate::snapshot::read::Snapshot;
use crate::verify::postcondition::Postcondition;
use crate::{Call, FrameId, Pixel, Target, TargetSpec};

/// Where a drag ends.
#[derive(Clone, Debug)]
pub enum Destination {
    Place(TargetSpec),
    /// To the right of where it began, and down: in pixels of this frame, or else of the start's.
    Offset(Pixel),
}

impl Destination {
    /// `+dx,+dy`, `x,y` of `frame`, or else a target. With no `window`, a selector is for that of `from`.
    pub fn new(
        to: &str,
        window: Option<&str>,
        frame: Option<FrameId>,
        from: &TargetSpec,
    ) -> Result<Self> {
        match whole_numbers(to).as_deref() {
            Some(&[x, y]) if to.trim_start().starts_with(['+', '-']) => {
                Ok(Self::Offset(Pixel { x, y, frame }))
            }
            Some(_) => Ok(Self::Place(TargetSpec::of_end(to, window, frame)?)),
            None => {
                let inherited = from.window.as_deref().filter(|_| Ref::parse(to).is_none());
                Ok(Self::Place(TargetSpec::new(Some(to), window.or(inherited))?))
            }
        }
    }
}

impl<'a> Call<'a> {
    pub fn drag(
        &self,
        from: &TargetSpec,
        to: &Destination,
        button: Button,
        duration: Duration,
        options: &'a ActionOptions,
    ) -> Result<Outcome> {
        from.require_aim()?;
        let mut act = self.begin_pointing(
            from,
            options,
            (PolicyScope::Acting, duration),
            |call, snapshot| call.end_of_drag(snapshot, from),
        )?;
        let delivered = act.drag(to, button, duration);
        act.finish(delivered)
    }

    fn end_of_drag(&self, snapshot: &mut Snapshot, place: &TargetSpec) -> Result<NodeId> {
        let id = self.usable(snapshot, place)?;
        // Letting go over an entry would choose it unchecked.
        if snapshot.view.tree[id].role.is_menu_item() {
            return Err(
                Error::invalid("a drag cannot start or end in a menu").with_hint("use menu")
            );
        }
        check_not_blind(self, snapshot, id).map(|()| id)
    }
}

impl Operation<'_> {
    fn drag(
        &mut self,
        to: &Destination,
        button: Button,
        duration: Duration,
    ) -> Result<Postcondition> {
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
            self.look_at_end(place, |call, snapshot| call.end_of_drag(snapshot, place))?;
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
                    Destination::Offset(_) => pin.within(&TargetSpec::default()),
                };
                self.look_at_end(&place, |call, snapshot| call.pinned(snapshot, pin, &place))?;
                self.call.trace_point(pin.text.as_deref(), false);
                self.check_pin(pin, true)?;
                (pin.aim(), format!("to {}", pin.label))
            }
            (Destination::Offset(by), None) => (
                PointerTarget { at: self.moved(from.at, *by)?, ..from },
                format!("by {:+},{:+}", by.x, by.y),
            ),
            (Destination::Place(place), None) => {
                place.require_aim()?;
                let (mut snapshot, id) =
                    self.look_at_end(place, |call, snapshot| call.end_of_drag(snapshot, place))?;
                (
                    self.call.aim(&mut snapshot, id, Purpose::Press)?,
                    format!("to {}", self.call.brief(&snapshot, id)),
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
        place: &TargetSpec,
        choose: impl Fn(&Call, &mut Snapshot) -> Result<NodeId>,
    ) -> Result<(Snapshot, NodeId)> {
        let search = Search::new(place, self.patience());
        let Found { mut snapshot, value: id, .. } =
            self.call.search(&search, |snapshot| choose(&self.call, snapshot))?;
        self.call.check_as_shown(place.target.as_ref().and_then(Target::reference), &snapshot)?;
        self.call.check_place(&snapshot, id, self.stakes)?;
        self.call.trace_site(&mut snapshot, id, place);
        if snapshot.scope.app.pid != self.snapshot.scope.app.pid {
            self.turns.push(self.call.take_app(&snapshot.scope.app, self.patience())?);
            self.notes.push("only the changes in the first app are listed".to_owned());
        }
        Ok((snapshot, id))
    }
}
