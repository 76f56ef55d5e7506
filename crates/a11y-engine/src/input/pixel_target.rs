//! A point that a caller has chosen, and whether the screen there is still what the caller saw.

use std::sync::Arc;

use a11y_core::backend::{Audience, NativeWindow, PointerTarget};
use a11y_core::text::quote_short;
use a11y_core::{Code, Error, InPicture, OnScreen, Point, Rect, Result};
use a11y_vision::{difference, have_same_shapes};

use crate::capture::frames::get_frame;
use crate::command::ids::FrameId;
use crate::command::target::{Pixel, Target, TargetSpec};
use crate::command::window_spec::WindowSpec;
use crate::query::geometry::Position;
use crate::query::scope::resolve_scope;
use crate::report::label::Label;
use crate::runtime::call::Call;
use crate::screen::camera::Camera;
use crate::screen::frames::Frame;
use crate::screen::stack::window_stack;
use crate::snapshot::reader::Reader;
use crate::snapshot::survey::DesktopState;

/// How far around a point the pixels must be the same.
const COMPARED_RADIUS: i32 = 24;
/// The difference of any colour channel that is allowed. It lets the glow under a resting pointer pass.
const COLOUR_TOLERANCE: u8 = 24;
const MAX_CARET_WIDTH: i32 = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum PixelMatch {
    /// The colours around the point, and those of its context.
    Colours,
    /// Only the shapes around the point. Gaining or losing the focus tints a window, and some apps then
    /// show something new.
    Shapes,
}

/// A part of a frame that says which record a point is for.
pub(crate) struct ContextArea {
    pub(crate) area: Rect<OnScreen>,
    /// How an error names it.
    pub(crate) description: String,
}

/// A point of the screen, and the window that was there.
pub(crate) struct PixelTarget {
    pub(crate) window: NativeWindow,
    pub(crate) at: Point<OnScreen>,
    /// The frame, and the part of it that must not have changed. None for the screen's own coordinates.
    seen: Option<(Arc<Frame>, Rect<OnScreen>)>,
    pub(crate) context: Vec<ContextArea>,
    /// As in `120,40 of f3`, or `text "Start" [e7]`.
    pub(crate) label: String,
    /// What OCR read there, if it was given as a line of text.
    pub(crate) text: Option<String>,
}

fn frame_stale(message: String) -> Error {
    Error::new(Code::FrameStale, message)
}

fn in_the_way(window: &NativeWindow) -> Error {
    Error::new(Code::Occluded, format!("{window} is in the way"))
}

fn around(point: Point<OnScreen>) -> Rect<OnScreen> {
    Rect::new(point.x, point.y, 1, 1).inflate(COMPARED_RADIUS)
}

fn is_caret(change: Rect<InPicture>) -> bool {
    change.width <= MAX_CARET_WIDTH && change.height >= 4 * change.width
}

impl PixelTarget {
    /// None unless `spec` is a point, or text that OCR has read.
    pub(crate) fn resolve(reader: &Reader, spec: &TargetSpec) -> Result<Option<Self>> {
        let line = spec.reference().and_then(|reference| {
            Some((reference, reader.cache.frames.lock().line(reference, reader.call.now())?))
        });
        match (spec.pixel, line) {
            (None, None) => Ok(None),
            (Some(_), Some(_)) => {
                Err(Error::invalid("a ref from ocr is a point already, so give no x and y"))
            }
            (Some(Pixel { x, y, frame: Some(frame) }), None) => {
                Self::of_frame_point(reader, frame, Point::new(x, y)).map(Some)
            }
            (Some(Pixel { x, y, frame: None }), None) => {
                Self::of_screen_point(reader, spec, Point::new(x, y)).map(Some)
            }
            (None, Some((reference, found))) => {
                let (frame, line) = found?;
                let (origin, Rect { x, y, width, height, .. }) = (frame.shot.area, line.bounds);
                let bounds = Rect::new(origin.x + x, origin.y + y, width, height);
                let label = format!("text {} [{reference}]", quote_short(&line.text));
                let compared = bounds.inflate(2).union(around(bounds.centre()));
                Ok(Some(Self {
                    text: Some(line.text),
                    ..Self::in_frame(frame, bounds.centre(), compared, label)?
                }))
            }
        }
    }

    fn of_frame_point(reader: &Reader, id: FrameId, point: Point<InPicture>) -> Result<Self> {
        const ONE_SHOT_HINT: &str = "frames end with their command: take the screenshot in the same run, \
            and give frame as last";
        let frame = get_frame(reader, id).map_err(|error| {
            if reader.call.profile.is_one_shot() { error.with_hint(ONE_SHOT_HINT) } else { error }
        })?;
        let (id, picture) = (frame.id, frame.projection.from);
        if !picture.contains(point) {
            let (left, top, right, bottom) =
                (picture.x, picture.y, picture.right() - 1, picture.bottom() - 1);
            let message = format!(
                "{point} is outside {id}, which reaches from {left},{top} to {right},{bottom}"
            );
            return Err(Error::invalid(message));
        }
        let at = frame.projection.point(point);
        Self::in_frame(frame, at, around(at), format!("{point} of {id}"))
    }

    fn of_screen_point(reader: &Reader, spec: &TargetSpec, at: Point<OnScreen>) -> Result<Self> {
        if !reader.settings().input_unrestricted {
            let error = Error::new(
                Code::FrameRequired,
                "coordinates are pixels of a screenshot, and no frame is given",
            )
            .with_program_message("coordinates are pixels of a screenshot, and none is given");
            let latest = reader.cache.frames.lock().latest();
            return Err(error.with_details(latest.map(|id| format!("the latest frame is {id}"))));
        }
        let mut pid = None;
        if spec.window.is_some() || spec.element.is_some() {
            pid = Some(resolve_scope(reader, spec, &DesktopState::read(reader)?)?.app.pid);
        }
        let stack = window_stack(&reader.call)?;
        let window = stack.top_at(at, |window| window.pid == pid).or(stack.top_at(at, |_| true));
        Self::new(window, at, format!("{at} of the screen"))
    }

    fn in_frame(
        frame: Arc<Frame>,
        at: Point<OnScreen>,
        compared: Rect<OnScreen>,
        label: String,
    ) -> Result<Self> {
        let target = Self::new(frame.shot.layers.top_at(at, |_| true), at, label)?;
        if frame.shot.covers.iter().any(|cover| cover.id == target.window.id) {
            return Err(in_the_way(&target.window).with_suffix(&format!(" at {}", target.label)));
        }
        let compared = [frame.shot.area, target.window.content]
            .into_iter()
            .try_fold(compared, Rect::intersection);
        Ok(Self { seen: compared.map(|compared| (frame, compared)), ..target })
    }

    fn new(window: Option<&NativeWindow>, at: Point<OnScreen>, label: String) -> Result<Self> {
        let window = window
            .ok_or_else(|| Error::new(Code::NotFound, format!("there is no window at {label}")))?;
        if !window.content.contains(at) {
            let message = format!("{label} is on the border of {window}");
            return Err(Error::invalid(message)
                .with_hint("move, resize or close it with window")
                .with_program_hint("use the window's own methods to move, resize or close it"));
        }
        Ok(Self { window: window.clone(), at, seen: None, context: Vec::new(), label, text: None })
    }

    /// Another point of the same frame. None if the frame does not show it.
    pub(crate) fn moved_to(&self, at: Point<OnScreen>) -> Result<Option<Self>> {
        let Some(frame) = self.frame().filter(|frame| frame.shot.area.contains(at)) else {
            return Ok(None);
        };
        let label = format!("{} of {}", frame.projection.inverse().point(at), frame.id);
        Self::in_frame(frame.clone(), at, around(at), label).map(Some)
    }

    pub(crate) fn aim(&self) -> PointerTarget {
        PointerTarget { window: self.window.id, at: self.at }
    }

    pub(crate) fn frame(&self) -> Option<&Arc<Frame>> {
        self.seen.as_ref().map(|(frame, _)| frame)
    }

    pub(crate) fn is_in(&self, position: &Position) -> bool {
        position.window == self.window.id && position.on_screen().contains(self.at)
    }

    /// Its label together with that of the element or window that is there.
    pub(crate) fn label_at(&self, element: &str) -> Label {
        if self.text.is_some() {
            format!("{} in {element}", self.label)
        } else {
            format!("{element} at {}", self.label)
        }
    }

    /// `spec` without its point, and with this point's app unless it names one.
    pub(crate) fn element_spec(&self, spec: &TargetSpec) -> TargetSpec {
        let element = spec.element.clone().filter(|_| self.text.is_none());
        let own_app = element
            .as_ref()
            .and_then(Target::origin)
            .is_none()
            .then(|| WindowSpec::Pid(self.window.pid.unwrap_or(0)));
        TargetSpec { element, window: spec.window.clone().or(own_app), pixel: None }
    }

    /// A pop-up may be no window of the tree, so the settings are applied to the native window.
    pub(crate) fn require_allowed(&self, reader: &Reader) -> Result<()> {
        if DesktopState::read(reader)?.is_denied(&self.window) {
            return Err(Error::new(
                Code::Denied,
                format!("the settings deny the window at {}", self.label),
            ));
        }
        Ok(())
    }

    /// Fails unless its window is where it was, with nothing new of its own over the point.
    pub(crate) fn require_in_place(&self, call: &Call) -> Result<()> {
        let stack = window_stack(call)?;
        let Some(frame) = self.frame() else { return Ok(()) };
        frame.check_age(call.now())?;
        let (window, id) = (&self.window, frame.id);
        let now = stack
            .find(window.id)
            .ok_or_else(|| frame_stale(format!("{window} has closed or been hidden since {id}")))?;
        if now.content != window.content {
            return Err(frame_stale(format!("{window} has moved or been resized since {id}")));
        }
        // An open menu takes the next click, wherever that is.
        let is_new_menu = |other: &&NativeWindow| {
            other.popup
                && !other.tooltip
                && other.pid == window.pid
                && !frame.shot.popups.contains(&other.id)
        };
        if let Some(menu) = stack.0.iter().find(is_new_menu).filter(|_| !window.popup) {
            return Err(frame_stale(format!("{menu} has opened since {id}")));
        }
        // Other apps' windows are no part of a window's picture, and the window is raised over them.
        let counts =
            |other: &NativeWindow| frame.shot.subject.is_none() || stack.belongs_to(other, now);
        match stack.top_at(self.at, counts).filter(|top| top.id != window.id) {
            Some(top) if stack.belongs_to(top, now) => {
                Err(frame_stale(format!("{top} has opened over {} since", self.label)))
            }
            Some(top) => Err(in_the_way(top)),
            None => Ok(()),
        }
    }

    /// Fails unless the screen still matches the frame.
    pub(crate) fn require_same_pixels(&self, call: &Call, how: PixelMatch) -> Result<()> {
        let Some((frame, compared)) = &self.seen else { return Ok(()) };
        let context = if how == PixelMatch::Colours { &self.context[..] } else { &[] };
        let (stack, mut camera) = (window_stack(call)?, Camera::new(call, Audience::Model)?);
        let subject = frame.shot.subject.and_then(|id| stack.find(id));
        let whole = context.iter().fold(*compared, |whole, part| whole.union(part.area));
        let mut now = camera.shoot(&stack, subject, whole, &call.deadline)?;
        if how == PixelMatch::Shapes {
            now = camera.retake_until_still(call, now)?;
        }
        let is_same = |area: Rect<OnScreen>| {
            let (then, now) = (
                frame.shot.pixels.crop(area.relative_to(frame.shot.area)),
                now.pixels.crop(area.relative_to(now.area)),
            );
            difference(&then, &now, COLOUR_TOLERANCE).is_none_or(is_caret)
                || (how == PixelMatch::Shapes && have_same_shapes(&then, &now))
        };
        let message = match context.iter().find(|part| !is_same(part.area)) {
            _ if !is_same(*compared) => format!("the pixels around {} have changed", self.label),
            Some(part) => format!("what is at {} has changed: {}", self.label, part.description),
            None => return Ok(()),
        };
        match now.covers.last().filter(|_| !now.is_whole) {
            Some(cover) => Err(in_the_way(cover)),
            None => Err(frame_stale(message).with_hint(
                "look again with screenshot or ocr; for something that is animated, give live",
            )),
        }
    }
}
