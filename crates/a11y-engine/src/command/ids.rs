//! The ids that replies give out and commands take back: refs, frames and subscriptions.

use std::fmt;
use std::str::FromStr;

use a11y_core::text::quote_short;
use a11y_core::{Error, Result};
use serde::Serialize;

/// The number of an id such as `e7`, or `[e7]` as a reply prints it.
fn parse_id(text: &str, letter: char) -> Option<u64> {
    let text = text.trim();
    let text = text.strip_prefix('[').and_then(|inner| inner.strip_suffix(']')).unwrap_or(text);
    text.strip_prefix(letter).filter(|n| n.bytes().all(|b| b.is_ascii_digit()))?.parse().ok()
}

/// An element or a window, as in `e7` or `w2`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ref {
    pub(crate) is_window: bool,
    pub(crate) number: u64,
}

impl Ref {
    pub fn parse(text: &str) -> Option<Self> {
        let of_kind = |letter, is_window| Some(Self { is_window, number: parse_id(text, letter)? });
        of_kind('e', false).or_else(|| of_kind('w', true))
    }
}

impl fmt::Display for Ref {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.is_window { 'w' } else { 'e' }, self.number)
    }
}

/// A screenshot that coordinates refer to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameId {
    /// As in `f3`.
    Number(u64),
    /// The caller's latest, as a step of a run cannot know the id that an earlier step will get.
    Last,
}

impl FromStr for FrameId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.trim() == "last" {
            return Ok(Self::Last);
        }
        parse_id(text, 'f').map(Self::Number).ok_or_else(|| {
            Error::invalid(format!(
                "frame is a screenshot's id, such as f3, or last, not {}",
                quote_short(text)
            ))
        })
    }
}

impl fmt::Display for FrameId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => write!(f, "f{number}"),
            Self::Last => f.write_str("last"),
        }
    }
}

/// As in `s1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SubscriptionId(pub(crate) u64);

impl FromStr for SubscriptionId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        parse_id(text, 's').map(Self).ok_or_else(|| {
            Error::invalid(format!("id is what start gave, such as s1, not {}", quote_short(text)))
        })
    }
}

impl fmt::Display for SubscriptionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "s{}", self.0)
    }
}

impl Serialize for SubscriptionId {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
