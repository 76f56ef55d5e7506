//! What a command points at.

use std::fmt;
use std::str::FromStr;

use a11y_core::selector::Selector;
use a11y_core::{Error, Result, parse_integers};

use crate::command::ids::{FrameId, Ref};
use crate::command::window_spec::WindowSpec;

#[derive(Clone, Debug)]
pub enum Target {
    Ref(Ref),
    Selector(Selector),
}

impl Target {
    /// The ref that it is, or that its selector starts from.
    pub fn origin(&self) -> Option<Ref> {
        match self {
            Self::Ref(reference) => Some(*reference),
            Self::Selector(selector) => selector.reference().and_then(Ref::parse),
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ref(reference) => reference.fmt(f),
            Self::Selector(selector) => selector.fmt(f),
        }
    }
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match Ref::parse(text) {
            Some(reference) => Ok(Self::Ref(reference)),
            None => Selector::parse_with_ref(text).map(Self::Selector),
        }
    }
}

/// A point of a screenshot, or with no frame, of the screen.
#[derive(Clone, Copy, Debug)]
pub struct Pixel {
    pub x: i32,
    pub y: i32,
    pub frame: Option<FrameId>,
}

/// The element, the window and the point that a command names. Each is optional.
#[derive(Clone, Debug, Default)]
pub struct TargetSpec {
    pub element: Option<Target>,
    /// With none, the command means the app that this caller used last.
    pub window: Option<WindowSpec>,
    /// Only pointer actions take one.
    pub pixel: Option<Pixel>,
}

impl TargetSpec {
    /// A blank string counts as not given, since models often send one for an argument that they skip.
    pub fn parse(element: Option<&str>, window: Option<&str>) -> Result<Self> {
        let is_given = |text: &&str| !text.trim().is_empty();
        let window = window.filter(is_given).map(str::parse).transpose()?;
        let element = element.filter(is_given).map(str::parse).transpose()?;
        Ok(Self { element, window, pixel: None })
    }

    pub fn of_window(window: Option<WindowSpec>) -> Self {
        Self { window, ..Self::default() }
    }

    /// One end of a drag, which is `x,y` in `frame`, or else an element.
    pub fn parse_drag_end(
        end: &str,
        window: Option<WindowSpec>,
        frame: Option<FrameId>,
    ) -> Result<Self> {
        match parse_integers(end).as_deref() {
            Some(&[x, y]) => {
                Ok(Self { pixel: Some(Pixel { x, y, frame }), ..Self::of_window(window) })
            }
            Some(_) => Err(Error::invalid("a point is two whole numbers, as in 120,40")),
            None => Ok(Self { window, ..Self::parse(Some(end), None)? }),
        }
    }

    /// The element's ref, if it is given as one.
    pub fn reference(&self) -> Option<Ref> {
        match self.element {
            Some(Target::Ref(reference)) => Some(reference),
            _ => None,
        }
    }

    /// The element's ref, or the ref that its selector starts from.
    pub fn origin(&self) -> Option<Ref> {
        self.element.as_ref()?.origin()
    }

    pub(crate) fn selector(&self) -> Option<&Selector> {
        match &self.element {
            Some(Target::Selector(selector)) => Some(selector),
            _ => None,
        }
    }

    pub(crate) fn require_element_or_pixel(&self) -> Result<()> {
        if self.element.is_none() && self.pixel.is_none() {
            return Err(Error::invalid(
                "target is needed: a ref such as e7, or a selector; or x, y and frame",
            ));
        }
        Ok(())
    }

    pub(crate) fn required_target(&self) -> Result<&Target> {
        let missing = || Error::invalid("target is needed: a ref such as e7, or a selector");
        self.element.as_ref().ok_or_else(missing)
    }
}
