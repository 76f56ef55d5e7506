//! The `data` of a macOS dump.

use std::collections::BTreeMap;

use a11y_core::Rect;
use serde::{Deserialize, Serialize};

use crate::host::InPoints;

/// The key of an element. A key that [`Recording::elements`] lacks stands for an element that was
/// not saved.
pub(super) type Key = u32;

#[derive(Serialize, Deserialize)]
pub(crate) struct Recording {
    pub(super) bundle: String,
    /// Pixels per point.
    pub(super) scale: i32,
    pub(super) application: Key,
    /// The windows that were asked for.
    pub(super) windows: Vec<Key>,
    /// The window server's entries, from front to back.
    pub(super) surfaces: Vec<SavedSurface>,
    pub(super) elements: BTreeMap<Key, SavedElement>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedSurface {
    pub(super) id: u32,
    pub(super) level: i32,
    pub(super) bounds: Rect<InPoints>,
    pub(super) is_shown: bool,
    /// Whether a service draws it for the app.
    #[serde(default)]
    pub(super) is_of_service: bool,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct SavedElement {
    pub(super) attributes: BTreeMap<String, Saved>,
    /// The attributes that it has, but that are too costly or too private to ask for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) skipped: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) settable: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) actions: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) window_id: Option<u32>,
}

/// An attribute's value.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum Saved {
    Null,
    Flag(bool),
    Number(f64),
    Text(String),
    List(Vec<Saved>),
    Tagged(Tagged),
}

/// A value that JSON has no type for, as in `{"point": [10, 20]}`.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Tagged {
    Element(Key),
    Point([f64; 2]),
    Size([f64; 2]),
    /// The start and the length, in UTF-16 units.
    Range([u32; 2]),
    Error(i32),
    /// A list of elements, of which only some were asked for. Each comes with its index.
    Partial {
        count: u32,
        items: Vec<(u32, Key)>,
    },
    /// Of a type that we do not decode.
    Other {},
}
