//! An element as replies give it.

use a11y_core::{Element, InWindow, Rect, Role, State};
use serde::Serialize;

use crate::command::ids::Ref;

/// A rectangle, from the top left of the element's window, inside the window manager's border.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Bounds {
    /// The left edge.
    pub x: i32,
    /// The top edge.
    pub y: i32,
    /// The width.
    pub width: i32,
    /// The height.
    pub height: i32,
}

impl Bounds {
    pub(crate) fn of(Rect { x, y, width, height, .. }: Rect<InWindow>) -> Self {
        Self { x, y, width, height }
    }
}

/// An element as it was when it was read.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ElementInfo {
    /// Its ref, such as `e7`. Static text and cells have none in a tree.
    #[serde(rename = "ref", skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    /// The word for its [role](Self::role()).
    pub role: &'static str,
    /// Its name, or its label's.
    pub name: String,
    /// Its value, up to 100,000 characters. A password has none. For a sheet's cell that `read` names
    /// by what it shows, this is what it stores, if that differs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    /// The number of characters in the whole value, if `value` is only its start.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub length: Option<usize>,
    /// Why its name, value or check mark may not be what it shows, if the app does not tell that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub missing: Option<&'static str>,
    /// The words for its [states](Self::states()).
    pub states: Vec<&'static str>,
    /// Where it is, if that was asked for and the app says.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bounds: Option<Bounds>,
    /// How deep it is in a tree. Elsewhere 0.
    pub depth: usize,
}

impl ElementInfo {
    pub(crate) fn of(element: &Element, reference: Option<Ref>) -> Self {
        let stored =
            Some(&*element.name).filter(|name| !name.is_empty() && *name != element.shown_name());
        Self {
            reference: reference.map(|reference| reference.to_string()),
            role: element.role.as_str(),
            name: element.shown_name().to_owned(),
            value: element.value.clone().or(stored.map(str::to_owned)),
            length: element.length,
            missing: element.missing_text().map(|text| text.trim_matches(['(', ')'])),
            states: element.states.words().collect(),
            bounds: None,
            depth: 0,
        }
    }

    /// Whether a state holds, given as a [`State`] or as its word.
    pub fn is(&self, state: impl AsRef<str>) -> bool {
        self.states.contains(&state.as_ref())
    }

    /// What kind of thing it is.
    pub fn role(&self) -> Role {
        Role::parse(self.role).unwrap_or(Role::Generic)
    }

    /// Every state that holds.
    pub fn states(&self) -> impl Iterator<Item = State> + '_ {
        State::all().filter(|state| self.is(state))
    }
}
