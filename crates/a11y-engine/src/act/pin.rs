//! Pointing at pixels. Nothing is sent unless the screen there is still what the caller saw.

use std::sync::Arc;
use std::time::Duration;

use a11y_core::backend::{Aim, Audience, NativeWindow};
use a11y_core::text::quote_short;
use a11y_core::{
    Code, Error, Fields, InPicture, NodeId, OnScreen, Point, Rect, Result, Role, States,
};
use a11y_vision::difference;

use super::{Act, ActOptions};
use crate::look::Look;
use crate::placement::{Placed, fit};
use crate::sight::{Frame, Stack};
use crate::{Call, Pixel, Place, Target};

/// How far around a point the pixels must be the same.
const REACH: i32 = 24;
/// Of 255, in any colour. It lets the glow under a resting pointer pass.
const TOLERANCE: u8 = 24;
const WIDEST_CARET: i32 = 4;
const MOST_ITEMS: usize = 500;

/// A point of the screen that a caller has chosen, and the window that was there.
pub(super) struct Pin {
    window: NativeWindow,
    at: Point<OnScreen>,
    /// The frame, and its part that must not have changed. None for the screen's own coordinates.
    seen: Option<(Arc<Frame>, Rect<OnScreen>)>,
    /// `120,40 of f3`, or `text "Start" [e7]`.
    label: String,
    is_text: bool,
}

fn stale(message: String) -> Error {
    Error::new(Code::FrameStale, message)
}

fn is_caret(change: Rect<InPicture>) -> bool {
    change.width <= WIDEST_CARET && change.height >= 4 * change.width
}

impl Pin {
    pub(super) fn aim(&self) -> Aim {
        Aim { window: self.window.id, at: self.at }
    }

    pub(super) fn label(&self) -> &str {
        &self.label
    }

    /// What is pointed at, given the element or window that is there.
    pub(super) fn describe(&self, there: &str) -> String {
        if self.is_text {
            format!("{} in {there}", self.label)
        } else {
            format!("{there} at {}", self.label)
        }
    }

    /// `place` without its point, and with the pin's app unless it names one.
    pub(super) fn within(&self, place: &Place) -> Place {
        let target = place.target.clone().filter(|_| !self.is_text);
        let is_ref = target.as_ref().and_then(Target::reference).is_some();
        let own = (!is_ref).then(|| format!("pid:{}", self.window.pid.unwrap_or(0)));
        Place { target, window: place.window.clone().or(own), pixel: None }
    }

    /// So many of the frame's pixels from it, in the screen's.
    pub(super) fn offset(&self, x: i32, y: i32) -> (i32, i32) {
        let Some((frame, _)) = &self.seen else { return (x, y) };
        let [start, end] =
            [Point::new(0, 0), Point::new(x, y)].map(|at| frame.projection.point(at));
        (end.x - start.x, end.y - start.y)
    }

    fn is_in(&self, placed: &Placed) -> bool {
        placed.window == self.window.id && placed.on_screen().contains(self.at)
    }

    fn new(window: Option<&NativeWindow>, at: Point<OnScreen>, label: String) -> Result<Self> {
        let window = match window {
            Some(window) if window.content.contains(at) => window.clone(),
            Some(window) => {
                return Err(Error::invalid(format!("{label} is on the border of {window}"))
                    .next("move, resize or close it with window"));
            }
            None => {
                return Err(Error::new(Code::NotFound, format!("there is no window at {label}")));
            }
        };
        Ok(Self { window, at, seen: None, label, is_text: false })
    }

    fn in_frame(
        frame: Arc<Frame>,
        at: Point<OnScreen>,
        around: Rect<OnScreen>,
        label: String,
    ) -> Result<Self> {
        let pin = Self::new(frame.shot.layers.top_at(at, |_| true), at, label)?;
        if frame.shot.covers.iter().any(|cover| cover.id == pin.window.id) {
            return Err(Error::new(
                Code::Occluded,
                format!("{} is in the way at {}", pin.window, pin.label),
            ));
        }
        let around =
            [frame.shot.area, pin.window.content].into_iter().try_fold(around, Rect::intersection);
        Ok(Self { seen: around.map(|around| (frame, around)), ..pin })
    }

    /// Whether its window is where it was, with nothing new of its own over the point.
    fn check_in_place(&self, stack: &Stack) -> Result<()> {
        let Some((frame, _)) = &self.seen else { return Ok(()) };
        let (window, id) = (&self.window, frame.id);
        frame.check_age()?;
        let now = stack
            .find(window.id)
            .ok_or_else(|| stale(format!("{window} has closed or been hidden since {id}")))?;
        if now.content != window.content {
            return Err(stale(format!("{window} has moved or been resized since {id}")));
        }
        // Other windows are no part of a window's picture, and it is raised over them.
        let counts =
            |other: &NativeWindow| frame.shot.subject.is_none() || stack.belongs_to(other, now);
        match stack.top_at(self.at, counts).filter(|top| top.id != window.id) {
            Some(top) if stack.belongs_to(top, now) => {
                Err(stale(format!("{top} has opened over {} since", self.label)))
            }
            Some(top) => Err(Error::new(Code::Occluded, format!("{top} is in the way"))),
            None => Ok(()),
        }
    }
}

impl<'a> Call<'a> {
    /// None unless the place is a point, or text that was read from pixels.
    pub(super) fn pin(&self, place: &Place) -> Result<Option<Pin>> {
        let reference = place.target.as_ref().and_then(Target::reference);
        let line = reference
            .and_then(|reference| Some((reference, self.engine.frames.lock().line(reference)?)));
        match (place.pixel, line) {
            (None, None) => Ok(None),
            (Some(pixel), None) => self.pin_pixel(pixel, place).map(Some),
            (Some(_), Some(_)) => {
                Err(Error::invalid("a ref from ocr is a point already, so give no x and y"))
            }
            (None, Some((reference, found))) => {
                let (frame, line) = found?;
                let (area, Rect { x, y, width, height, .. }) = (frame.shot.area, line.bounds);
                let bounds = Rect::new(area.x + x, area.y + y, width, height);
                let label = format!("text {} [{reference}]", quote_short(&line.text));
                let around = bounds.grown(2).union(around(bounds.centre()));
                Ok(Some(Pin {
                    is_text: true,
                    ..Pin::in_frame(frame, bounds.centre(), around, label)?
                }))
            }
        }
    }

    fn pin_pixel(&self, Pixel { x, y, frame }: Pixel, place: &Place) -> Result<Pin> {
        let Some(id) = frame else { return self.pin_on_screen(Point::new(x, y), place) };
        let frame =
            self.engine.frames.lock().get(id).map_err(|error| match self.caller.short_lived {
                true => {
                    error.next("frames end with their command: take the screenshot in the same run")
                }
                false => error,
            })?;
        let (point, picture) = (Point::new(x, y), frame.projection.from);
        if !picture.contains(point) {
            let (right, bottom) = (picture.right() - 1, picture.bottom() - 1);
            let message = format!(
                "{x},{y} is outside {id}, which reaches from {},{} to {right},{bottom}",
                picture.x, picture.y
            );
            return Err(Error::invalid(message));
        }
        let at = frame.projection.point(point);
        Pin::in_frame(frame, at, around(at), format!("{point} of {id}"))
    }

    fn pin_on_screen(&self, at: Point<OnScreen>, place: &Place) -> Result<Pin> {
        if !self.caller.settings.input_unrestricted {
            let error = Error::new(
                Code::FrameRequired,
                "coordinates are pixels of a screenshot, and no frame is given",
            );
            let latest = self.engine.frames.lock().latest();
            return Err(error.seeing(latest.map(|id| format!("the latest frame is {id}"))));
        }
        let names_app = place.window.is_some() || place.target.is_some();
        let pid = names_app
            .then(|| self.scope(place, &self.survey()?))
            .transpose()?
            .map(|scope| scope.app.pid);
        let stack = self.stack()?;
        let own = stack.top_at(at, |window| window.pid == pid);
        Pin::new(own.or(stack.top_at(at, |_| true)), at, format!("{at} of the screen"))
    }

    /// Begins an action on the window under a pin, or on the `target` that must hold it.
    pub(super) fn begin_at(
        &self,
        pin: Pin,
        place: &Place,
        options: &'a ActOptions,
        lasting: Duration,
    ) -> Result<Act<'a>> {
        pin.check_in_place(&self.stack()?)?;
        let place = pin.within(place);
        let mut act =
            self.begin_on(&place, options, lasting, |call, look| call.pinned(look, &pin, &place))?;
        if place.target.is_none() {
            act.target = act.element_under(&pin).unwrap_or(act.target);
            // It is no reason to refuse, as pixels are for where the tree may be wrong.
            act.notes.extend(
                act.element()
                    .is(States::DISABLED)
                    .then(|| "the app says that it is disabled".to_owned()),
            );
        }
        act.pin = Some(pin.into());
        Ok(act)
    }

    /// The target of `place` if that holds the pin, or else the window under the pin.
    pub(super) fn pinned(&self, look: &mut Look, pin: &Pin, place: &Place) -> Result<NodeId> {
        let root = self.root_under(look, pin)?;
        let Some(target) = &place.target else {
            return if pin.window.popup {
                Ok(root)
            } else {
                self.check_usable(look, root).map(|()| root)
            };
        };
        let id = self.locate(look, target)?;
        self.check_usable(look, id)?;
        let placed = self.place(look, id, &self.natives()?)?;
        if !pin.is_in(&placed) {
            return Err(Error::invalid(format!(
                "{} is not inside {}",
                pin.label,
                self.brief(look, id)
            )));
        }
        Ok(id)
    }

    /// A pop-up that the tree does not list counts as part of a window that it does.
    fn root_under(&self, look: &Look, pin: &Pin) -> Result<NodeId> {
        let roots = || look.view.scope.iter().copied();
        let is = |id, test: &dyn Fn(&NativeWindow) -> bool| {
            look.window_of(id).native.as_ref().is_some_and(test)
        };
        let host = || {
            roots().filter(|&id| is(id, &|native| pin.window.popup && native.pid == pin.window.pid))
        };
        (roots().find(|&id| is(id, &|native| native.id == pin.window.id)))
            .or_else(|| host().find(|&id| is(id, &|native| native.focused)).or(host().next()))
            .ok_or_else(|| {
                Error::invalid(format!(
                    "{} is in {}, not in {}",
                    pin.label,
                    pin.window,
                    self.whereabouts(look)
                ))
            })
    }

    /// Whether all is at the pin as the caller saw it. `live` spares the pixels alone.
    pub(super) fn check_pin(&self, pin: &Pin, live: bool) -> Result<()> {
        let Some((frame, around)) = &pin.seen else { return Ok(()) };
        let stack = self.stack()?;
        pin.check_in_place(&stack)?;
        if live {
            return Ok(());
        }
        let subject = frame.shot.subject.and_then(|id| stack.find(id));
        let now = self.camera(Audience::Model)?.shoot(&stack, subject, *around, &self.deadline)?;
        let then = frame.shot.pixels.part(around.within(frame.shot.area));
        match (
            difference(&then, &now.pixels, TOLERANCE).filter(|change| !is_caret(*change)),
            now.covers.last(),
        ) {
            (None, _) => Ok(()),
            (Some(_), Some(cover)) if !now.is_whole => {
                Err(Error::new(Code::Occluded, format!("{cover} is in the way")))
            }
            (Some(_), _) => Err(stale(format!("the pixels around {} have changed", pin.label))
                .next(
                    "look again with screenshot or ocr; for something that is animated, give live",
                )),
        }
    }
}

fn around(point: Point<OnScreen>) -> Rect<OnScreen> {
    Rect::new(point.x, point.y, 1, 1).grown(REACH)
}

impl Act<'_> {
    /// What the app has under the pin. It only names what was clicked, so a failure is no matter.
    fn element_under(&mut self, pin: &Pin) -> Option<NodeId> {
        if pin.window.popup {
            return self.item_under(pin);
        }
        let own = self.look.window_of(self.target);
        own.native.as_ref().filter(|native| native.id == pin.window.id && own.has_tree())?;
        let placement = fit(self.loaded(Fields::BOUNDS).ok()?.bounds?, &pin.window)?;
        self.call.element_at(&self.look, self.target, placement.back().point(pin.at)).ok()?
    }

    /// Apps do not say what is at a point of a menu.
    fn item_under(&mut self, pin: &Pin) -> Option<NodeId> {
        let tree = &self.look.view.tree;
        let is_item = |&id: &NodeId| {
            (tree[id].role.is_menu_item() || tree[id].role == Role::Option)
                && !tree[id].is(States::OFFSCREEN)
        };
        let items: Vec<_> = tree.ids().filter(is_item).take(MOST_ITEMS).collect();
        let natives = self
            .call
            .load_places(&mut self.look, &items)
            .and_then(|()| self.call.natives())
            .ok()?;
        items.into_iter().rfind(|&id| {
            self.call.place(&mut self.look, id, &natives).is_ok_and(|placed| pin.is_in(&placed))
        })
    }

    /// Checks the pin, and brings its window to the front.
    pub(super) fn aim_at_pin(&mut self) -> Result<Option<Aim>> {
        self.take_input()?;
        let Some(pin) = self.pin.clone() else { return Ok(None) };
        self.wait_out_double_click(pin.at);
        // Before it is raised, as a window changes its looks when it gets the focus.
        self.call.check_pin(&pin, self.options.live)?;
        if !pin.window.popup {
            self.bring_forward(true)?;
            self.call.check_pin(&pin, true)?;
        }
        Ok(Some(pin.aim()))
    }
}
