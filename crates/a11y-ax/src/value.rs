//! What an attribute holds.

use std::ops::Range;

use crate::element::AxElement;

/// An attribute's value. An app may return any type for any attribute.
#[derive(Clone, Default, PartialEq)]
pub(crate) enum Value {
    #[default]
    None,
    Flag(bool),
    Number(f64),
    Text(String),
    Element(AxElement),
    List(Vec<Value>),
    Point([f64; 2]),
    Size([f64; 2]),
    /// In UTF-16 units.
    Range(Range<usize>),
    /// The error code for one attribute of a batch.
    Failed(i32),
    /// Of a type that we do not decode, such as a date or a text marker.
    Other,
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl Value {
    pub(crate) fn element(self) -> Option<AxElement> {
        if let Self::Element(element) = self { Some(element) } else { None }
    }

    pub(crate) fn texts(self) -> Vec<String> {
        let Self::List(items) = self else { return Vec::new() };
        let text = |item| if let Self::Text(text) = item { Some(text) } else { None };
        items.into_iter().filter_map(text).collect()
    }

    pub(crate) fn elements(self) -> Vec<AxElement> {
        let Self::List(items) = self else { return Vec::new() };
        items.into_iter().filter_map(Self::element).collect()
    }
}
