//! Trees and their changes as data, for programs.

use std::fmt;
use std::ops::Deref;

use a11y_core::Role;
use serde::Serialize;

use crate::report::element::ElementInfo;

/// An element with all that is in it. It has the fields and methods of [`ElementInfo`] too.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ElementNode {
    /// The element itself.
    #[serde(flatten)]
    pub element: ElementInfo,
    /// The elements directly in it, in reading order.
    pub children: Vec<ElementNode>,
    /// What was not read of it or directly in it, such as the rows of a large table that are out of view.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unread: Option<String>,
}

impl ElementNode {
    /// What it shows: its value, or else the texts in it with spaces between them, or else its name.
    pub fn text(&self) -> String {
        let parts = self.children.iter().map(Self::text).filter(|text| !text.is_empty());
        // A page's value is its address.
        let is_page = self.role() == Role::Document && !self.children.is_empty();
        let inside = self
            .value
            .clone()
            .filter(|_| !is_page)
            .unwrap_or_else(|| parts.collect::<Vec<_>>().join(" "));
        if inside.is_empty() && !self.role().has_value() { self.name.clone() } else { inside }
    }

    /// It and everything in it, in reading order.
    pub fn walk(&self) -> impl Iterator<Item = &Self> {
        let mut stack = vec![self];
        std::iter::from_fn(move || {
            stack.pop().inspect(|node| stack.extend(node.children.iter().rev()))
        })
    }
}

impl Deref for ElementNode {
    type Target = ElementInfo;

    fn deref(&self) -> &ElementInfo {
        &self.element
    }
}

/// All of an app, a window or an element as it was at one moment. It prints as its outline.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ElementTree {
    /// The windows, or the one element that was asked for.
    pub roots: Vec<ElementNode>,
    /// False if any element has something [unread](ElementNode::unread).
    pub complete: bool,
    /// Its outline with no refs, process ids or focus, so that it is the same in every run.
    pub outline: String,
}

impl ElementTree {
    /// Every element, in reading order.
    pub fn walk(&self) -> impl Iterator<Item = &ElementNode> {
        self.roots.iter().flat_map(ElementNode::walk)
    }
}

impl fmt::Display for ElementTree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.outline)
    }
}

/// One difference between two readings of an app.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Change {
    /// An element came.
    Added {
        /// It, with all that is in it.
        element: ElementNode,
    },
    /// An element went, with all that was in it.
    Removed {
        /// It, as it was.
        element: ElementInfo,
    },
    /// An element has another name, value, state, size or place.
    Modified {
        /// It, as it was.
        before: ElementInfo,
        /// It, as it is.
        element: ElementInfo,
    },
}

impl Change {
    /// The element that came, went or changed.
    pub fn element(&self) -> &ElementInfo {
        match self {
            Self::Added { element } => element,
            Self::Removed { element } | Self::Modified { element, .. } => element,
        }
    }
}

/// What all the cells of a table show.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Table {
    /// The names of its columns. It is empty for a sheet, and for a table with no headers.
    pub headers: Vec<String>,
    /// A check box gives `true` or `false`. A sheet ends at its last row and column that show
    /// anything, and its hidden rows are left out.
    pub rows: Vec<Vec<String>>,
}

/// A line for each row, with tabs between its cells.
impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let headers = Some(&self.headers).filter(|headers| !headers.is_empty());
        let lines: Vec<_> =
            headers.into_iter().chain(&self.rows).map(|row| row.join("\t")).collect();
        f.write_str(&lines.join("\n"))
    }
}
