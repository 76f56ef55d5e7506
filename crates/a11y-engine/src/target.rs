//! What a caller points at.

use std::fmt;
use std::str::FromStr;

use a11y_core::selector::Selector;
use a11y_core::{Error, Result};

/// `e7` or `w2`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ref {
    pub(crate) is_window: bool,
    pub(crate) number: u64,
}

impl Ref {
    /// Also reads it as a reply prints it, in brackets.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let text = text.strip_prefix('[').and_then(|inner| inner.strip_suffix(']')).unwrap_or(text);
        let digits =
            text.strip_prefix(['e', 'w']).filter(|n| n.bytes().all(|b| b.is_ascii_digit()))?;
        Some(Self { is_window: text.starts_with('w'), number: digits.parse().ok()? })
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

/// The `target` and `window` of a call.
#[derive(Clone, Debug, Default)]
pub struct Place {
    pub target: Option<Target>,
    pub window: Option<String>,
}

impl Place {
    /// Models often send an empty string for an argument that they mean to leave out.
    pub fn new(target: Option<&str>, window: Option<&str>) -> Result<Self> {
        let given = |text: &&str| !text.trim().is_empty();
        let target = target.filter(given).map(str::parse).transpose()?;
        Ok(Self { target, window: window.filter(given).map(|text| text.trim().to_owned()) })
    }

    pub(crate) fn required_target(&self) -> Result<&Target> {
        let missing = || Error::invalid("target is needed: a ref such as e7, or a selector");
        self.target.as_ref().ok_or_else(missing)
    }
}
