//! Finds where an element is drawn on the screen.

use a11y_core::backend::{NativeId, NativeWindow};
use a11y_core::{
    Code, Error, Fields, InWindow, NodeId, OnScreen, Point, Rect, Result, Role, States, Traits,
    Tree,
};

use crate::runtime::call::Call;
use crate::screen::placement::{Placement, fit_window};
use crate::screen::stack::window_stack;
use crate::snapshot::labels::label_of;
use crate::snapshot::model::{Node, Snapshot};
use crate::snapshot::reader::Reader;

/// With fewer pixels of an element in view, the pointer could land on a border.
const MIN_VISIBLE_HEIGHT: i32 = 6;

/// The window or pop-up that an element is drawn in.
pub(crate) fn surface_of(node: Node) -> Node {
    node.ancestors().find(|outer| outer.has(Traits::SURFACE)).unwrap_or(node.root())
}

/// Whether it is inside a menu or a combo box, and so may be drawn in a pop-up.
pub(crate) fn is_in_drop_down(tree: &Tree, id: NodeId) -> bool {
    let opens_popup =
        |role: Role| role.is_menu_item() || matches!(role, Role::Menu | Role::Combobox);
    tree.ancestors(id).skip(1).any(|outer| opens_popup(tree[outer].role))
}

/// The tables, lists and pages around it, whose edges may cut it off.
fn viewports(node: Node) -> impl Iterator<Item = Node> {
    node.ancestors().skip(1).filter(|outer| {
        let (tree, id) = (outer.tree(), outer.index());
        let is_list = outer.role == Role::Listbox && !is_in_drop_down(tree, id);
        is_list
            || outer.size.is_some()
            || tree.has_unknown_count(id)
            || outer.role == Role::Document
    })
}

/// Where an element is drawn.
pub(crate) struct Position {
    pub(crate) window: NativeId,
    pub(crate) placement: Placement,
    pub(crate) whole: Rect<InWindow>,
    /// The part that is not scrolled away.
    pub(crate) visible: Rect<InWindow>,
}

impl Position {
    pub(crate) fn is_barely_visible(&self) -> bool {
        self.visible.height < self.whole.height.min(2 * MIN_VISIBLE_HEIGHT) / 2
    }

    pub(crate) fn on_screen(&self) -> Rect<OnScreen> {
        self.placement.rect(self.visible)
    }
}

/// The native window that an element is in.
pub(crate) fn native_window_of(reader: &Reader, node: Node) -> Result<NativeWindow> {
    if let Some(native) = &node.window().native {
        return Ok(native.clone());
    }
    // If the window system cannot be reached, that is the better error.
    reader.call.native_windows()?;
    Err(unpaired_window(&label_of(reader, node.root())))
}

/// Reads all that [`position_among`] needs for these elements, in one request.
pub(crate) fn load_positions(call: &Call, snapshot: &mut Snapshot, ids: &[NodeId]) -> Result<()> {
    let nodes = ids.iter().map(|&id| snapshot.node(id));
    let needed: Vec<_> = nodes
        .flat_map(|node| viewports(node).chain([node, surface_of(node)]))
        .map(Node::index)
        .collect();
    snapshot.load(call, needed, Fields::BOUNDS)
}

pub(crate) fn position_of(
    reader: &Reader,
    snapshot: &mut Snapshot,
    id: NodeId,
) -> Result<Position> {
    position_among(reader, snapshot, id, &reader.call.native_windows()?)
}

/// Like [`position_of`], with native windows that have been read already.
pub(crate) fn position_among(
    reader: &Reader,
    snapshot: &mut Snapshot,
    id: NodeId,
    natives: &[NativeWindow],
) -> Result<Position> {
    // A window system that gives no bounds says why when it is asked for the stacking order.
    if native_window_of(reader, snapshot.node(id))?.content.is_empty() {
        window_stack(&reader.call)?;
    }
    load_positions(&reader.call, snapshot, &[id])?;
    loaded_position(reader, snapshot.node(id), natives)
}

/// Like [`position_among`], by the bounds that the snapshot has. It asks the app nothing.
pub(crate) fn loaded_position(
    reader: &Reader,
    node: Node,
    natives: &[NativeWindow],
) -> Result<Position> {
    let (call, id, own) = (&reader.call, node.index(), native_window_of(reader, node)?);
    let out_of_view = || {
        let message = format!("{} is scrolled out of view", label_of(reader, node));
        Error::new(Code::Occluded, message).with_hint("scroll to it first")
    };
    if node.is(States::OFFSCREEN) {
        return Err(out_of_view());
    }
    let surface = surface_of(node);
    let mut popups = natives.iter().rev().filter(|native| native.popup && native.pid == own.pid);
    let fit = |native: &NativeWindow| Some((native.id, fit_window(&surface, native)?));
    let fitted = if surface.is_root() {
        natives.iter().find(|native| native.id == own.id).and_then(fit)
    } else {
        popups.clone().filter(|native| native.id != own.id).find_map(fit)
    };
    let is_in_menu = surface.is_root() && is_in_drop_down(node.tree(), id);
    let is_uncertain = is_in_menu
        && !node.has(Traits::WEB)
        && node.role != Role::Textbox
        && !call.backends.windows.tracks_popups();
    let (Some((window, placement)), Some(whole), false) = (fitted, node.bounds, is_uncertain)
    else {
        return Err(unknown_position(&label_of(reader, node)));
    };
    let clips = viewports(node).chain((!is_in_menu).then_some(surface));
    let visible = clips.filter_map(|outer| outer.bounds).try_fold(whole, Rect::intersection);
    let visible = visible.filter(|visible| !visible.is_empty()).ok_or_else(out_of_view)?;
    let centre = placement.point(visible.centre());
    let menu = popups.find(|native| is_in_menu && native.client.contains(centre));
    Ok(Position { window: menu.map_or(window, |menu| menu.id), placement, whole, visible })
}

/// The element that the app has at a point of a window, where a bar or an overlay may lie over the rest.
pub(crate) fn hit_test<'s>(
    call: &Call,
    window: Node<'s>,
    point: Point<InWindow>,
) -> Result<Option<Node<'s>>> {
    let handles = call.accessibility().at_point(&window, point, &call.deadline)?;
    Ok(handles.iter().rev().find_map(|handle| window.snapshot().find(handle)))
}

pub(crate) fn unknown_position(element: &str) -> Error {
    let message = format!("the app does not say for certain where {element} is");
    Error::new(Code::Unsupported, message).with_hint("use keys")
}

pub(crate) fn unpaired_window(window: &str) -> Error {
    let message = format!(
        "this needs its place on the screen, and {window} cannot be told for certain \
     among the display's windows"
    );
    Error::new(Code::Unsupported, message)
        .with_hint("use element actions or keys; with two like windows, resize one")
}
