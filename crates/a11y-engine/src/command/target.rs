//! What a caller points at.

use std::fmt;
use std::str::FromStr;

use a11y_core::backend::Shell;
use a11y_core::selector::Selector;
use a11y_core::text::quote_short;
use a11y_core::{Error, Result, whole_numbers};

use crate::{FrameId, WindowDescription};

/// The number of an id such as `e7`, or `[e7]` as a reply prints it.
pub(crate) fn numbered(text: &str, letter: char) -> Option<u64> {
    let text = text.trim();
    let text = text.strip_prefix('[').and_then(|inner| inner.strip_suffix(']')).unwrap_or(text);
    text.strip_prefix(letter).filter(|n| n.bytes().all(|b| b.is_ascii_digit()))?.parse().ok()
}

/// `e7` or `w2`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ref {
    pub(crate) is_window: bool,
    pub(crate) number: u64,
}

impl Ref {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let of_kind = |letter, is_window| Some(Self { is_window, number: numbered(text, letter)? });
        of_kind('e', false).or_else(|| of_kind('w', true))
    }
}

impl fmt::Display for Ref {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.is_window { 'w' } else { 'e' }, self.number)
    }
}

#[derive(Clone, Debug)]
pub enum Target {
    Ref(Ref),
    Selector(Selector),
}

impl Target {
    pub(crate) fn reference(&self) -> Option<Ref> {
        match self {
            Self::Ref(reference) => Some(*reference),
            Self::Selector(_) => None,
        }
    }
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Ref::parse(text)
            .map_or_else(|| text.parse().map(Self::Selector), |found| Ok(Self::Ref(found)))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ref(reference) => reference.fmt(f),
            Self::Selector(selector) => write!(f, "`{selector}`"),
        }
    }
}

/// What a `window` can be.
pub(crate) enum WindowName {
    Ref(Ref),
    Pid(u32),
    Shell(Shell),
    Described(WindowDescription),
    /// Part of an app's name or of a title, in lower case.
    Words(String),
}

impl WindowName {
    pub(crate) fn parse(name: &str) -> Result<Self> {
        let words = name.to_lowercase();
        if let Some(reference) = Ref::parse(name) {
            Ok(Self::Ref(reference))
        } else if let Some(described) = WindowDescription::parse(name) {
            described.map(Self::Described)
        } else if let Some(pid) = name.strip_prefix("pid:").or(name.strip_prefix("pid=")) {
            let wrong = |_| Error::invalid(format!("{} is not a process id", quote_short(pid)));
            pid.trim().parse().map(Self::Pid).map_err(wrong)
        } else if let Some(kind) = words.strip_prefix("shell:").map(str::trim) {
            let known =
                Shell::ALL.into_iter().find(|known| known.as_str() == kind.trim_end_matches('s'));
            known.map(Self::Shell).ok_or_else(|| {
                Error::invalid(format!("{} is no shell surface", quote_short(kind)))
                    .with_hint(format!("use one of: {}", Shell::ALL.map(Shell::as_str).join(", ")))
            })
        } else {
            Ok(Self::Words(words))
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

/// The `target` and `window` of a call.
#[derive(Clone, Debug, Default)]
pub struct TargetSpec {
    pub target: Option<Target>,
    pub window: Option<String>,
    /// Only the pointer's actions take one.
    pub pixel: Option<Pixel>,
}

impl TargetSpec {
    /// Models often send an empty string for an argument that they mean to leave out.
    pub fn new(target: Option<&str>, window: Option<&str>) -> Result<Self> {
        let given = |text: &&str| !text.trim().is_empty();
        window.map(|name| WindowName::parse(name.trim())).transpose()?;
        let target = target.filter(given).map(str::parse).transpose()?;
        Ok(Self {
            target,
            window: window.filter(given).map(|text| text.trim().to_owned()),
            pixel: None,
        })
    }

    /// One end of a drag: `x,y` of `frame`, or a target.
    pub fn of_end(end: &str, window: Option<&str>, frame: Option<FrameId>) -> Result<Self> {
        match whole_numbers(end).as_deref() {
            Some(&[x, y]) => {
                Ok(Self { pixel: Some(Pixel { x, y, frame }), ..Self::new(None, window)? })
            }
            Some(_) => Err(Error::invalid("a point is two whole numbers, as in 120,40")),
            None => Self::new(Some(end), window),
        }
    }

    /// Fails unless it has a target or a point.
    pub fn require_aim(&self) -> Result<()> {
        if self.target.is_none() && self.pixel.is_none() {
            return Err(Error::invalid(
                "target is needed: a ref such as e7, or a selector; or x, y and frame",
            ));
        }
        Ok(())
    }

    pub fn required_target(&self) -> Result<&Target> {
        let missing = || Error::invalid("target is needed: a ref such as e7, or a selector");
        self.target.as_ref().ok_or_else(missing)
    }
}
