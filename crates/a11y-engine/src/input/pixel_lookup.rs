//! Finds the element under a [`PixelTarget`], and the texts that say which record it is for.

use a11y_core::context::{ContextText, Relation, context};
use a11y_core::text::{quote_short, time_ranges};
use a11y_core::{Code, Error, Fields, NodeId, Result, Role, States};

use crate::command::target::TargetSpec;
use crate::input::pixel_target::{ContextArea, PixelTarget};
use crate::query::geometry::{hit_test, load_positions, position_among, position_of};
use crate::query::locate::{locate_usable, require_usable};
use crate::runtime::call::Call;
use crate::screen::frames::Frame;
use crate::screen::placement::fit_window;
use crate::snapshot::labels::{label_of, scope_label};
use crate::snapshot::model::{Node, Snapshot};
use crate::snapshot::reader::Reader;

const MAX_MENU_ITEMS: usize = 500;
/// A container draws its name along its top.
const TITLE_HEIGHT: i32 = 20;

/// The innermost element that is known to be under the point. If `spec` names an element, the point must be in it.
pub(crate) fn locate_pixel(
    reader: &Reader,
    snapshot: &mut Snapshot,
    pixel: &PixelTarget,
    spec: &TargetSpec,
) -> Result<NodeId> {
    let root = window_under(reader, snapshot, pixel)?;
    let hit = if pixel.window.popup {
        menu_item_under(reader, snapshot, pixel)
    } else {
        require_usable(reader, snapshot.node(root))?;
        element_under(&reader.call, snapshot, root, pixel)
    };
    if spec.element.is_none() {
        return Ok(hit.unwrap_or(root));
    }
    let id = locate_usable(reader, snapshot, spec)?;
    let position = position_of(reader, snapshot, id)?;
    let named = snapshot.node(id);
    if !pixel.is_in(&position) {
        return Err(Error::invalid(format!(
            "{} is not inside {}",
            pixel.label,
            label_of(reader, named)
        )));
    }
    match hit.map(|hit| snapshot.node(hit)).filter(|hit| !hit.contains(named)) {
        None => Ok(id),
        Some(inner) if named.contains(inner) => Ok(inner.index()),
        Some(other) => {
            let (other, named) = (label_of(reader, other), label_of(reader, named));
            Err(Error::new(Code::Occluded, format!("{other} lies over {named} at {}", pixel.label)))
        }
    }
}

/// A pop-up that the tree does not list counts as a part of a window that it does.
fn window_under(reader: &Reader, snapshot: &Snapshot, pixel: &PixelTarget) -> Result<NodeId> {
    let is_host = |root: &Node| {
        pixel.window.popup
            && root.window().native.as_ref().is_some_and(|native| native.pid == pixel.window.pid)
    };
    let hosts = || snapshot.scope_roots().filter(is_host);
    let own =
        snapshot.scope_roots().find(|root| root.window().native_id() == Some(pixel.window.id));
    let root =
        own.or_else(|| hosts().find(|root| root.window().has_focus())).or_else(|| hosts().next());
    root.map(Node::index).ok_or_else(|| {
        Error::invalid(format!(
            "{} is in {}, not in {}",
            pixel.label,
            pixel.window,
            scope_label(reader, snapshot)
        ))
    })
}

fn element_under(
    call: &Call,
    snapshot: &mut Snapshot,
    root: NodeId,
    pixel: &PixelTarget,
) -> Option<NodeId> {
    if !snapshot.node(root).window().has_tree() {
        return None;
    }
    snapshot.load(call, [root], Fields::BOUNDS).ok()?;
    let window = snapshot.node(root);
    let point = fit_window(&window, &pixel.window)?.inverse().point(pixel.at);
    hit_test(call, window, point).ok()?.map(Node::index)
}

/// Apps do not say what is at a point of a menu, so each item's bounds are tried.
fn menu_item_under(
    reader: &Reader,
    snapshot: &mut Snapshot,
    pixel: &PixelTarget,
) -> Option<NodeId> {
    let is_item = |node: &Node| {
        (node.role.is_menu_item() || node.role == Role::Option) && !node.is(States::OFFSCREEN)
    };
    let items: Vec<_> =
        snapshot.nodes().filter(is_item).take(MAX_MENU_ITEMS).map(Node::index).collect();
    load_positions(&reader.call, snapshot, &items).ok()?;
    let natives = reader.call.native_windows().ok()?;
    items.into_iter().rfind(|&id| {
        position_among(reader, snapshot, id, &natives).is_ok_and(|position| pixel.is_in(&position))
    })
}

/// Where the frame shows the texts that say which record `target` is for. Texts with a time in them are
/// left out, and so are those that a reply has given since the frame.
pub(crate) fn context_in_frame(
    reader: &Reader,
    snapshot: &mut Snapshot,
    target: NodeId,
    frame: &Frame,
) -> Vec<ContextArea> {
    let Ok(natives) = reader.call.native_windows() else { return Vec::new() };
    let tree = snapshot.tree();
    let is_compared = |context_text: &ContextText| {
        // The pixels around the point stand for the target itself.
        context_text.source != target
            && !matches!(context_text.relation, Relation::Title | Relation::Address)
            && time_ranges(context_text.text).next().is_none()
            && !reader.memory.shown.lock().has_reported(tree, context_text, frame.sequence)
    };
    let context_texts = context(tree, target).into_iter().filter(is_compared);
    let mut sources: Vec<_> = context_texts
        .map(|context_text| {
            (
                context_text.source,
                format!("{}, now {}", context_text.relation, quote_short(context_text.text)),
            )
        })
        .collect();
    let is_text = |node: &Node| !node.name.is_empty() && node.is_leaf() && !node.role.is_control();
    let first_of_row =
        snapshot.node(target).item().and_then(|item| item.descendants().find(is_text));
    sources.extend(
        first_of_row
            .map(|text| (text.index(), format!("its row, now {}", quote_short(&text.name)))),
    );
    let locate = |(source, description): (NodeId, String)| {
        let mut area = position_among(reader, snapshot, source, &natives).ok()?.on_screen();
        if !snapshot.node(source).is_leaf() {
            area.height = area.height.min(TITLE_HEIGHT);
        }
        Some(ContextArea { area: area.intersection(frame.shot.area)?, description })
    };
    sources.into_iter().filter_map(locate).collect()
}
