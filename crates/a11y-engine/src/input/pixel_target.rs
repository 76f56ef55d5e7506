//! A point that a caller has chosen, and whether the screen there is still what the caller saw.

use std::sync::Arc;

use a11y_core::backend::{Audience, NativeWindow, PointerTarget};
use a11y_core::text::quote_short;
use a11y_core::{Code, Error, InPicture, OnScreen, Point, Rect, Result};
use a11y_vision::{difference, have_same_shapes};

use crate::capture::exports::{Frame, WindowStack};
use crate::query::geometry::Placed;
use crate::{Call, Pixel, Target, TargetSpec};

/// How far around a point the pixels must be the same.
const REACH: i32 = 24;
/// Of 255, in any colour. It lets the glow under a resting pointer pass.
const TOLERANCE: u8 = 24;
const WIDEST_CARET: i32 = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Likeness {
    Colours,
    /// For a window that we have given the focus, or taken it from, which tints it.
    Shapes,
}

/// A point of the screen that a caller has chosen, and the window that was there.
pub(crate) struct PixelTarget {
    pub(crate) window: NativeWindow,
    pub(crate) at: Point<OnScreen>,
    /// The frame, and its part that must not have changed. None for the screen's own coordinates.
    seen: Option<(Arc<Frame>, Rect<OnScreen>)>,
    /// Other parts of the frame that say which record the point is for, each with its description.
    pub(crate) context: Vec<(Rect<OnScreen>, String)>,
    /// `120,40 of f3`, or `text "Start" [e7]`.
    pub(crate) label: String,
    /// What was read there, if it is a line of text.
    pub(crate) text: Option<String>,
}

fn stale(message: String) -> Error {
    Error::new(Code::FrameStale, message)
}

fn is_caret(change: Rect<InPicture>) -> bool {
    change.width <= WIDEST_CARET && change.height >= 4 * change.width
}

impl PixelTarget {
    pub(crate) fn aim(&self) -> PointerTarget {
        PointerTarget { window: self.window.id, at: self.at }
    }

    /// What is pointed at, given the element or window that is there.
    pub(crate) fn describe(&self, there: &str) -> String {
        if self.text.is_some() {
            format!("{} in {there}", self.label)
        } else {
            format!("{there} at {}", self.label)
        }
    }

    /// `place` without its point, and with the pin's app unless it names one.
    pub(crate) fn within(&self, place: &TargetSpec) -> TargetSpec {
        let target = place.target.clone().filter(|_| self.text.is_none());
        let is_ref = target.as_ref().and_then(Target::reference).is_some();
        let own = (!is_ref).then(|| format!("pid:{}", self.window.pid.unwrap_or(0)));
        TargetSpec { target, window: place.window.clone().or(own), pixel: None }
    }

    pub(crate) fn frame(&self) -> Option<&Arc<Frame>> {
        self.seen.as_ref().map(|(frame, _)| frame)
    }

    /// Another point of the same frame. None if the frame does not show it.
    pub(crate) fn beside(&self, at: Point<OnScreen>) -> Option<Result<Self>> {
        let frame = self.frame().filter(|frame| frame.shot.area.contains(at))?;
        let label = format!("{} of {}", frame.projection.back().point(at), frame.id);
        Some(Self::in_frame(frame.clone(), at, around(at), label))
    }

    pub(crate) fn is_in(&self, placed: &Placed) -> bool {
        placed.window == self.window.id && placed.on_screen().contains(self.at)
    }

    fn new(window: Option<&NativeWindow>, at: Point<OnScreen>, label: String) -> Result<Self> {
        let window = match window {
            Some(window) if window.content.contains(at) => window.clone(),
            Some(window) => {
                return Err(Error::invalid(format!("{label} is on the border of {window}"))
                    .with_hint("move, resize or close it with window"));
            }
            None => {
                return Err(Error::new(Code::NotFound, format!("there is no window at {label}")));
            }
        };
        Ok(Self { window, at, seen: None, context: Vec::new(), label, text: None })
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
    pub(crate) fn check_in_place(&self, stack: &WindowStack) -> Result<()> {
        let Some((frame, _)) = &self.seen else { return Ok(()) };
        let (window, id) = (&self.window, frame.id);
        frame.check_age()?;
        let now = stack
            .find(window.id)
            .ok_or_else(|| stale(format!("{window} has closed or been hidden since {id}")))?;
        if now.content != window.content {
            return Err(stale(format!("{window} has moved or been resized since {id}")));
        }
        // A menu takes the next click, wherever that is.
        let is_new_menu = |other: &&NativeWindow| {
            other.popup
                && !other.tooltip
                && other.pid == window.pid
                && !frame.shot.popups.contains(&other.id)
        };
        if let Some(menu) = stack.0.iter().find(is_new_menu).filter(|_| !window.popup) {
            return Err(stale(format!("{menu} has opened since {id}")));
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

impl Call<'_> {
    /// None unless the place is a point, or text that was read from pixels.
    pub(crate) fn pin(&self, place: &TargetSpec) -> Result<Option<PixelTarget>> {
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
                Ok(Some(PixelTarget {
                    text: Some(line.text),
                    ..PixelTarget::in_frame(frame, bounds.centre(), around, label)?
                }))
            }
        }
    }

    fn pin_pixel(&self, Pixel { x, y, frame }: Pixel, place: &TargetSpec) -> Result<PixelTarget> {
        let Some(id) = frame else { return self.pin_on_screen(Point::new(x, y), place) };
        let frame = self.frame(id).map_err(|error| match self.caller.short_lived {
            true => {
                error.with_hint("frames end with their command: take the screenshot in the same run, and give frame as last")
            }
            false => error,
        })?;
        let (id, point, picture) = (frame.id, Point::new(x, y), frame.projection.from);
        if !picture.contains(point) {
            let (right, bottom) = (picture.right() - 1, picture.bottom() - 1);
            let message = format!(
                "{x},{y} is outside {id}, which reaches from {},{} to {right},{bottom}",
                picture.x, picture.y
            );
            return Err(Error::invalid(message));
        }
        let at = frame.projection.point(point);
        PixelTarget::in_frame(frame, at, around(at), format!("{point} of {id}"))
    }

    fn pin_on_screen(&self, at: Point<OnScreen>, place: &TargetSpec) -> Result<PixelTarget> {
        if !self.caller.settings.input_unrestricted {
            let error = Error::new(
                Code::FrameRequired,
                "coordinates are pixels of a screenshot, and no frame is given",
            );
            let latest = self.engine.frames.lock().latest();
            return Err(error.with_details(latest.map(|id| format!("the latest frame is {id}"))));
        }
        let names_app = place.window.is_some() || place.target.is_some();
        let pid = names_app
            .then(|| self.scope(place, &self.survey()?))
            .transpose()?
            .map(|scope| scope.app.pid);
        let stack = self.stack()?;
        let own = stack.top_at(at, |window| window.pid == pid);
        PixelTarget::new(own.or(stack.top_at(at, |_| true)), at, format!("{at} of the screen"))
    }

    /// Fails unless the pixels around the pin, and those in `context`, are those of its frame.
    pub(crate) fn check_pixels(
        &self,
        pin: &PixelTarget,
        likeness: Likeness,
        context: &[(Rect<OnScreen>, String)],
    ) -> Result<()> {
        let Some((frame, around)) = &pin.seen else { return Ok(()) };
        let (stack, mut camera) = (self.stack()?, self.camera(Audience::Model)?);
        let subject = frame.shot.subject.and_then(|id| stack.find(id));
        let all = context.iter().fold(*around, |all, (area, _)| all.union(*area));
        let mut now = camera.shoot(&stack, subject, all, &self.deadline)?;
        if likeness == Likeness::Shapes {
            now = camera.at_rest(now, &self.deadline)?;
        }
        let is_alike = |area: Rect<OnScreen>| {
            let then = frame.shot.pixels.part(area.within(frame.shot.area));
            let now = now.pixels.part(area.within(now.area));
            difference(&then, &now, TOLERANCE).is_none_or(is_caret)
                || (likeness == Likeness::Shapes && have_same_shapes(&then, &now))
        };
        let changed = match context.iter().find(|(area, _)| !is_alike(*area)) {
            _ if !is_alike(*around) => format!("the pixels around {} have changed", pin.label),
            Some((_, what)) => format!("what is at {} has changed: {what}", pin.label),
            None => return Ok(()),
        };
        match now.covers.last().filter(|_| !now.is_whole) {
            Some(cover) => Err(Error::new(Code::Occluded, format!("{cover} is in the way"))),
            None => Err(stale(changed).with_hint(
                "look again with screenshot or ocr; for something that is animated, give live",
            )),
        }
    }
}

fn around(point: Point<OnScreen>) -> Rect<OnScreen> {
    Rect::new(point.x, point.y, 1, 1).grown(REACH)
}
