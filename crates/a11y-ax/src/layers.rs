//! Classifies windows by their window server layer. The levels come from `CGWindowLevel.h`.

use a11y_core::Rect;

use crate::host::{InPoints, Surface};

const DOCK: i32 = 20;
const MENU_BAR: i32 = 24;
const STATUS_ITEMS: i32 = 25;
const MENUS: i32 = 101;
/// The layers above this one hold drag images, the screen saver and the agent's cursor.
const HELP: i32 = 200;
/// In points. Anything taller in the layer of the status items is a window.
const MAX_MENU_BAR_HEIGHT: i32 = 50;
/// In points. A menu's window may include a margin for its shadow.
const MAX_MENU_MARGIN: u32 = 16;

/// Whether a surface may be an app's window. Toolkits create one-point windows for internal use.
pub(crate) fn may_be_window(surface: &Surface) -> bool {
    (0..=HELP).contains(&surface.layer)
        && ![DOCK, MENU_BAR].contains(&surface.layer)
        && (surface.layer != STATUS_ITEMS || surface.bounds.height > MAX_MENU_BAR_HEIGHT)
        && surface.bounds.width.min(surface.bounds.height) > 1
}

pub(crate) fn is_menu(surface: &Surface) -> bool {
    surface.layer == MENUS
}

/// Whether a surface shows the menu that has this frame. A long menu scrolls, so only their left
/// edges are compared.
pub(crate) fn shows_menu(surface: &Surface, frame: Rect<InPoints>) -> bool {
    surface.is_shown && is_menu(surface) && surface.bounds.x.abs_diff(frame.x) <= MAX_MENU_MARGIN
}

pub(crate) fn is_tooltip(surface: &Surface) -> bool {
    surface.layer > MENUS + 1
}
