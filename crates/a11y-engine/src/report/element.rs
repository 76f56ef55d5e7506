//! An element as replies give it.

use a11y_core::outline::RefNamer;
use a11y_core::{InWindow, NodeId, Rect, Role};
use serde::Serialize;

use crate::Call;
use crate::snapshot::read::Snapshot;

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
    /// Its ARIA role, or `window` or `text`.
    pub role: &'static str,
    /// Its name, or its label's.
    pub name: String,
    /// Its value, up to 100,000 characters. A password has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    /// The number of characters in the whole value, if `value` is only its start.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub length: Option<usize>,
    /// Every state that holds, as selectors spell them.
    pub states: Vec<&'static str>,
    /// Where it is, if that was asked for and the app says.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bounds: Option<Bounds>,
    /// How deep it is in a tree. Elsewhere 0.
    pub depth: usize,
}

impl ElementInfo {
    /// Whether a state holds, such as `checked` or `enabled`.
    pub fn is(&self, state: &str) -> bool {
        self.states.contains(&state)
    }
}

impl Call<'_> {
    /// An element out of its tree.
    pub(crate) fn info(&self, snapshot: &Snapshot, id: NodeId) -> ElementInfo {
        let reference = Some(self.namer(snapshot).reference(id));
        let bounds = snapshot.view.tree[id].bounds.map(Bounds::of);
        ElementInfo { reference, bounds, ..self.info_in_tree(snapshot, id, 0, false) }
    }

    pub(crate) fn info_in_tree(
        &self,
        snapshot: &Snapshot,
        id: NodeId,
        depth: usize,
        bounds: bool,
    ) -> ElementInfo {
        let (tree, element) = (&snapshot.view.tree, &snapshot.view.tree[id]);
        let is_bare =
            element.role == Role::Text || element.role.is_cell() || tree.is_header_row(id);
        ElementInfo {
            reference: (!is_bare).then(|| self.namer(snapshot).reference(id)),
            role: element.role.as_str(),
            name: element.name.clone(),
            value: element.value.clone(),
            length: element.length,
            states: element.states.words().collect(),
            bounds: element.bounds.filter(|_| bounds).map(Bounds::of),
            depth,
        }
    }
}
