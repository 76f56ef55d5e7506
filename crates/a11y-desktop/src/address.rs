//! What a locator points at, as text that is parsed on each use.

use a11y_core::selector::{as_step, chain};
use a11y_engine::{Pixel, Ref, TargetSpec};

use crate::client::Client;
use crate::{Error, Result};

#[derive(Clone, Debug)]
pub(crate) struct Address {
    pub(crate) window: String,
    part: Part,
}

#[derive(Clone, Debug)]
enum Part {
    Window,
    /// A selector or a ref as the program gave it.
    Given(String),
    /// A selector that a filter or a step can be appended to.
    Composed(String),
    /// With no frame, it is a point of the screen.
    Point {
        frame: Option<String>,
        x: i32,
        y: i32,
    },
    /// Making a locator cannot fail, so its first use says what was wrong.
    Invalid(&'static str),
}

/// A selector to build on. A ref may be written in brackets, but only by itself.
fn step_of(given: &str) -> String {
    Ref::parse(given).map_or_else(|| as_step(given), |reference| reference.to_string())
}

impl Address {
    pub(crate) fn of_window(window: String) -> Self {
        Self { window, part: Part::Window }
    }

    fn with_part(&self, part: Part) -> Self {
        Self { window: self.window.clone(), part }
    }

    pub(crate) fn point(&self, frame: Option<String>, x: i32, y: i32) -> Self {
        self.with_part(Part::Point { frame, x, y })
    }

    /// Another element of the same window.
    pub(crate) fn beside(&self, target: String) -> Self {
        self.with_part(Part::Given(target))
    }

    pub(crate) fn inside(&self, selector: String) -> Self {
        match self.part {
            Part::Window => self.beside(selector),
            _ if selector.trim().is_empty() => self.with_part(Part::Invalid("a selector is empty")),
            _ => self.extended(|own| chain(own, &selector)),
        }
    }

    pub(crate) fn filtered(&self, filter: &str) -> Self {
        self.extended(|own| format!("{own}{filter}"))
    }

    /// Adds the filter that `write` makes of another address's selector.
    pub(crate) fn filtered_by(&self, other: &Self, write: impl FnOnce(&str) -> String) -> Self {
        match other.selector() {
            Ok(selector) => self.filtered(&write(&selector)),
            Err(why) => self.with_part(Part::Invalid(why)),
        }
    }

    fn extended(&self, extend: impl FnOnce(&str) -> String) -> Self {
        self.with_part(
            self.selector().map_or_else(Part::Invalid, |own| Part::Composed(extend(&own))),
        )
    }

    fn selector(&self) -> Result<String, &'static str> {
        match &self.part {
            Part::Given(given) if given.trim().is_empty() => Err("a selector is empty"),
            Part::Given(given) => Ok(step_of(given)),
            Part::Composed(selector) => Ok(selector.clone()),
            Part::Window | Part::Point { .. } => {
                Err("only a locator with a selector can be narrowed")
            }
            Part::Invalid(why) => Err(why),
        }
    }

    /// For a call that cannot be aimed at a point.
    pub(crate) fn element(&self, client: &Client) -> Result<TargetSpec> {
        if matches!(self.part, Part::Point { .. }) {
            let message = "a point can only be clicked, hovered over, dragged or scrolled at";
            return Err(client.present(Error::invalid(message)));
        }
        self.element_or_point(client)
    }

    pub(crate) fn element_or_point(&self, client: &Client) -> Result<TargetSpec> {
        // An empty string must not come to mean "the app last used" or "whatever has the focus".
        if self.window.trim().is_empty() {
            return Err(client.present(Error::invalid("the window's name is empty")));
        }
        let mut spec = TargetSpec::of_window(Some(client.parse(&self.window, str::parse)?));
        match &self.part {
            Part::Window => {}
            Part::Given(text) | Part::Composed(text) => {
                spec.element = Some(client.parse(text, str::parse)?)
            }
            Part::Point { frame, x, y } => {
                let frame =
                    frame.as_deref().map(|frame| client.parse(frame, str::parse)).transpose()?;
                spec.pixel = Some(Pixel { x: *x, y: *y, frame });
            }
            Part::Invalid(why) => return Err(client.present(Error::invalid(*why))),
        }
        Ok(spec)
    }
}
