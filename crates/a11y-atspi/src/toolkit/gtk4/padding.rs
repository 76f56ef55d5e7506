//! Corrects the positions that GTK reports for widgets, which are wrong by some padding.
//!
//! GTK 4.12 and 4.14 report the corner of a widget's content, inside its padding, together with its
//! full size. From 4.18 to 4.24 at least, GTK adds up each widget's position inside its parent's
//! content, and so loses the padding and border of every ancestor: 30 pixels or more for a button
//! in a row. No call returns the padding, so it is estimated from the space that a widget's
//! children leave inside it, which is nearly always symmetric.

use a11y_core::{InWindow, Point, Rect, Role, States, Traits};
use atspi::Role as Native;

use crate::model::node::Node;
use crate::model::version::Version;
use crate::session::context::Walk;
use crate::toolkit::gtk4::widget::{is_popover, is_stack_page};

/// 4.14 does not lose the padding of ancestors, and 4.18 does. For the versions in between, the
/// correction is uncertain.
const MAY_LOSE_PADDING: Version = Version(4, 15);
const LOSES_PADDING: Version = Version(4, 18);

/// Any larger space beside the children is unfilled space, not padding.
const MAX_PADDING: i32 = 24;
const MAX_PADDING_ABOVE_ROWS: i32 = 18;

/// A distance along one axis, and by how much it may be wrong.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Estimate {
    pixels: i32,
    uncertainty: i32,
}

impl Estimate {
    fn exact(pixels: i32) -> Self {
        Self { pixels, uncertainty: 0 }
    }

    /// The estimate for a distance that is either this one or zero.
    fn or_zero(self) -> Self {
        Self {
            pixels: self.pixels / 2,
            uncertainty: self.uncertainty.max(self.pixels - self.pixels / 2),
        }
    }

    fn plus(self, other: Self) -> Self {
        Self {
            pixels: self.pixels.saturating_add(other.pixels),
            uncertainty: self.uncertainty + other.uncertainty,
        }
    }
}

#[derive(Clone, Copy)]
enum Kind {
    /// A list, whose rows start at the top and seldom reach the bottom.
    List,
    /// A box, in which space on only one axis may just as well come from alignment.
    Layout,
    Other,
}

/// Estimates the padding to the left of and above the children, which together cover `contents`.
fn estimate(kind: Kind, bounds: Rect<InWindow>, contents: Rect<InWindow>) -> [Estimate; 2] {
    let room = |before: i32, after: i32| {
        Some(after.saturating_sub(before) / 2)
            // Contents that start outside the widget have been scrolled, and reveal nothing.
            .filter(|room| before >= 0 && (0..=MAX_PADDING).contains(room))
            .unwrap_or(0)
    };
    let margin = contents.x.saturating_sub(bounds.x);
    let left = room(margin, bounds.right().saturating_sub(contents.right()));
    let top = room(
        contents.y.saturating_sub(bounds.y),
        bounds.bottom().saturating_sub(contents.bottom()),
    );
    let [across, down] = [left, top].map(Estimate::exact);
    match kind {
        Kind::List => {
            let same_as_side = left.saturating_add(margin).clamp(0, MAX_PADDING_ABOVE_ROWS);
            [across, Estimate { pixels: same_as_side, uncertainty: same_as_side / 3 }]
        }
        Kind::Layout if left == 0 || top == 0 => [across.or_zero(), down.or_zero()],
        Kind::Layout | Kind::Other => [across, down],
    }
}

/// The bounds of a node, and the union of its children's bounds.
fn bounds_and_contents(walk: &Walk, index: usize) -> Option<(Rect<InWindow>, Rect<InWindow>)> {
    let node = &walk.nodes[index];
    let bounds = node.element.bounds.filter(|bounds| !bounds.is_empty())?;
    let inside = node.children.iter().map(|&child| &walk.nodes[child]);
    let inside = inside.filter(|child| !is_popover(child) && !child.element.is(States::HIDDEN));
    Some((bounds, inside.filter_map(|child| child.element.bounds).reduce(Rect::union)?))
}

fn is_list(node: &Node) -> bool {
    matches!(node.native_role(), Native::List | Native::ListBox | Native::Table)
}

/// Among the roots of a walk, only a window has no origin.
fn is_window(node: &Node) -> bool {
    node.parent.is_none() && node.element.origin.is_none()
}

/// The error in the reported position of a node's children, on top of the node's own error.
fn lost_padding(walk: &Walk, index: usize) -> Option<[Estimate; 2]> {
    let node = &walk.nodes[index];
    let (bounds, contents) = bounds_and_contents(walk, index)?;
    if walk.session.version < MAY_LOSE_PADDING {
        // Positions are measured from inside the window's border.
        return is_window(node).then(|| estimate(Kind::Other, bounds, contents));
    }
    // A page reports the position of the widget in it, so that position is counted twice.
    if is_stack_page(node) {
        return Some(
            [bounds.x.saturating_sub(contents.x), bounds.y.saturating_sub(contents.y)]
                .map(Estimate::exact),
        );
    }
    let kind = match node.native_role() {
        // A window reports its border as a position above and left of 0,0.
        _ if is_window(node) => {
            return Some(
                [bounds.x, bounds.y].map(|corner| Estimate::exact(corner.saturating_neg())),
            );
        }
        _ if is_list(node) => Kind::List,
        Native::Panel if node.element.role == Role::Generic && !is_popover(node) => Kind::Layout,
        _ => Kind::Other,
    };
    let lost = estimate(kind, bounds, contents);
    Some(if walk.session.version < LOSES_PADDING { lost.map(Estimate::or_zero) } else { lost })
}

/// Moves each widget's bounds from the corner of its content to its outer corner. A widget with no
/// children is not moved, but the centre of its bounds is still inside it, because padding is less
/// than half of the size.
fn move_to_outer_corner(walk: &mut Walk) {
    for index in (0..walk.nodes.len()).rev() {
        let node = &walk.nodes[index];
        let Some((mut bounds, contents)) = bounds_and_contents(walk, index) else { continue };
        if is_stack_page(node) {
            bounds = contents;
        } else if !node.is_foreign() && !is_window(node) && !is_popover(node) {
            let [across, down] = estimate(Kind::Other, bounds, contents);
            // The rows of a list seldom reach its bottom, so the space below them is not padding.
            let down = if is_list(node) { Estimate::default() } else { down };
            (bounds.x, bounds.y) =
                (bounds.x.saturating_sub(across.pixels), bounds.y.saturating_sub(down.pixels));
        }
        walk.nodes[index].element.bounds = Some(bounds);
    }
}

/// Moves each node to where it is drawn. Its origin moves the opposite way, so that a later read
/// that starts from the node gets the same correction.
pub(super) fn correct_positions(walk: &mut Walk) {
    if walk.session.version < MAY_LOSE_PADDING {
        move_to_outer_corner(walk);
    }
    let lost: Vec<_> =
        (0..walk.nodes.len()).map(|index| lost_padding(walk, index).unwrap_or_default()).collect();
    let mut shifts = vec![[Estimate::default(); 2]; walk.nodes.len()];
    for (index, node) in walk.nodes.iter_mut().enumerate() {
        let Some(parent) = node.parent.filter(|_| !node.is_foreign()) else { continue };
        let mut shift = [0, 1].map(|axis| shifts[parent][axis].plus(lost[parent][axis]));
        // A popover is located on the screen by its size, so an error in its position does not
        // matter.
        if is_popover(node) {
            shift = shift.map(|axis| Estimate::exact(axis.pixels));
        }
        shifts[index] = shift;
        let [across, down] = shift;
        let element = &mut node.element;
        let origin = element.origin.unwrap_or(Point::new(0, 0));
        element.origin = Some(Point::new(
            origin.x.saturating_sub(across.pixels),
            origin.y.saturating_sub(down.pixels),
        ));
        if let Some(bounds) = &mut element.bounds {
            (bounds.x, bounds.y) =
                (bounds.x.saturating_add(across.pixels), bounds.y.saturating_add(down.pixels));
            let is_unsure =
                across.uncertainty * 2 >= bounds.width || down.uncertainty * 2 >= bounds.height;
            element.traits.set(Traits::UNRELIABLE_BOUNDS, is_unsure);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pixels(kind: Kind, bounds: [i32; 4], contents: [i32; 4]) -> [i32; 2] {
        let [bounds, contents] =
            [bounds, contents].map(|[x, y, width, height]| Rect::new(x, y, width, height));
        estimate(kind, bounds, contents).map(|axis| axis.pixels)
    }

    #[test]
    fn even_room_is_padding_and_a_margin_is_not() {
        assert_eq!(pixels(Kind::Other, [10, 10, 84, 34], [10, 10, 50, 24]), [17, 5]);
        assert_eq!(pixels(Kind::Layout, [0, 0, 100, 100], [12, 12, 76, 76]), [0, 0]);
        assert_eq!(pixels(Kind::Layout, [0, 0, 900, 34], [0, 0, 80, 34]), [0, 0]);
    }

    #[test]
    fn a_short_list_is_taken_to_have_as_much_room_above_its_rows_as_beside_them() {
        assert_eq!(pixels(Kind::List, [0, 0, 180, 494], [6, 0, 168, 110]), [0, 6]);
    }

    #[test]
    fn contents_that_are_scrolled_to_near_their_middle_have_no_padding() {
        assert_eq!(pixels(Kind::Other, [0, 0, 100, 100], [0, -110, 100, 300]), [0, 0]);
    }

    #[test]
    fn room_on_one_axis_of_a_box_is_in_doubt() {
        let [across, _] =
            estimate(Kind::Layout, Rect::new(0, 0, 140, 30), Rect::new(0, 0, 100, 30));
        assert_eq!(across, Estimate { pixels: 10, uncertainty: 10 });
    }
}
