//! The kinds of value that a setting can have.

use std::path::PathBuf;

use a11y_core::text::quote_short;
use a11y_core::{Error, Result};
use serde::{Deserialize, Serialize};

const MAX_ITEMS: usize = 10_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Switch,
    /// A single value, with its placeholder in the help text.
    One(&'static str),
    List,
}

pub(crate) trait Value: Sized {
    const SHAPE: Shape;

    /// Parses the items of a list. Any other kind of value has a single item.
    fn parse(items: &[String]) -> Result<Self>;
}

fn single_item(items: &[String]) -> &str {
    items.last().map_or("", |item| item.trim())
}

fn invalid_value(what: &str, items: &[String]) -> Error {
    Error::invalid(format!("it must be {what}, not {}", quote_short(single_item(items))))
}

impl Value for bool {
    const SHAPE: Shape = Shape::Switch;

    fn parse(items: &[String]) -> Result<Self> {
        match &*single_item(items).to_lowercase() {
            "true" | "1" | "yes" | "on" => Ok(true),
            "false" | "0" | "no" | "off" => Ok(false),
            _ => Err(invalid_value("true or false", items)),
        }
    }
}

impl Value for u32 {
    const SHAPE: Shape = Shape::One("N");

    fn parse(items: &[String]) -> Result<Self> {
        single_item(items).parse().map_err(|_| invalid_value("a whole number, 0 or more", items))
    }
}

impl Value for Option<String> {
    const SHAPE: Shape = Shape::One("NAME");

    fn parse(items: &[String]) -> Result<Self> {
        Ok(Some(single_item(items).to_owned()).filter(|name| !name.is_empty()))
    }
}

impl Value for Option<PathBuf> {
    const SHAPE: Shape = Shape::One("FILE");

    fn parse(items: &[String]) -> Result<Self> {
        let in_home = single_item(items)
            .strip_prefix("~/")
            .zip(crate::user_home())
            .map(|(rest, home)| home.join(rest));
        std::path::absolute(in_home.unwrap_or_else(|| single_item(items).into()))
            .map(Some)
            .map_err(|_| invalid_value("a path", items))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ConfirmBy {
    Agent,
    Human,
}

impl Value for ConfirmBy {
    const SHAPE: Shape = Shape::One("agent|human");

    fn parse(items: &[String]) -> Result<Self> {
        match &*single_item(items).to_lowercase() {
            "agent" => Ok(Self::Agent),
            "human" => Ok(Self::Human),
            _ => Err(invalid_value("agent or human", items)),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum LogLevel {
    Off,
    Debug,
}

impl Value for LogLevel {
    const SHAPE: Shape = Shape::One("off|debug");

    fn parse(items: &[String]) -> Result<Self> {
        match &*single_item(items).to_lowercase() {
            "off" | "" => Ok(Self::Off),
            "debug" => Ok(Self::Debug),
            _ => Err(invalid_value("off or debug", items)),
        }
    }
}

/// The factor by which the engine's waits are lengthened.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct TimeScale(f64);

impl Default for TimeScale {
    fn default() -> Self {
        Self(1.0)
    }
}

impl TimeScale {
    /// Shorter waits would turn slow effects into wrong verdicts, so there is no factor below 1.
    const RANGE: std::ops::RangeInclusive<f64> = 1.0..=10.0;

    pub fn apply(self, time: std::time::Duration) -> std::time::Duration {
        time.mul_f64(self.0)
    }
}

impl Value for TimeScale {
    const SHAPE: Shape = Shape::One("FACTOR");

    fn parse(items: &[String]) -> Result<Self> {
        if single_item(items).is_empty() {
            return Ok(Self::default());
        }
        let factor = single_item(items).parse().ok().filter(|factor| Self::RANGE.contains(factor));
        factor.map(Self).ok_or_else(|| invalid_value("a number from 1 to 10, as in 2.5", items))
    }
}

/// Items that are added to the defaults, so that naming one app cannot remove the protection of all
/// the others. An item that starts with `!` removes one default, and `!*` removes all of them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct List(Vec<String>);

impl List {
    pub(crate) fn with_defaults<'a>(
        &'a self,
        defaults: &'a [&'a str],
    ) -> impl Iterator<Item = &'a str> {
        let is_kept = |default: &&str| {
            !self
                .0
                .iter()
                .filter_map(|item| item.strip_prefix('!'))
                .any(|removed| removed == "*" || removed == *default)
        };
        let added = self.0.iter().map(String::as_str).filter(|item| !item.starts_with('!'));
        defaults.iter().copied().filter(is_kept).chain(added)
    }
}

impl Value for List {
    const SHAPE: Shape = Shape::List;

    fn parse(items: &[String]) -> Result<Self> {
        if items.len() > MAX_ITEMS {
            return Err(Error::invalid(format!("it has more than {MAX_ITEMS} items")));
        }
        let normalise =
            |item: &String| item.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
        Ok(Self(items.iter().map(normalise).filter(|item| !item.is_empty()).collect()))
    }
}

/// An optional list must not be empty, because an empty list could mean either all or none.
impl Value for Option<Vec<String>> {
    const SHAPE: Shape = Shape::List;

    fn parse(items: &[String]) -> Result<Self> {
        match List::parse(items)?.0 {
            items if items.is_empty() => Err(Error::invalid("the list is empty")
                .with_hint("name something, or leave the setting out")),
            items => Ok(Some(items)),
        }
    }
}
