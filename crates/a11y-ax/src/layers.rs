//! Classifies windows by their window server layer. The levels come from `CGWindowLevel.h`.

use crate::host::Surface;

const DOCK: i32 = 20;
const MENU_BAR: i32 = 24;
const STATUS_ITEMS: i32 = 25;
const MENUS: i32 = 101;
/// The layers above this one hold drag images, the screen saver and the agent's cursor.
const HELP: i32 = 200;

/// Whether a surface may be an app's window. Toolkits create one-point windows for internal use.
pub(crate) fn may_be_window(surface: &Surface) -> bool {
    (0..=HELP).contains(&surface.layer)
        && ![DOCK, MENU_BAR, STATUS_ITEMS].contains(&surface.layer)
        && surface.bounds.width.min(surface.bounds.height) > 1
}

pub(crate) fn is_menu(surface: &Surface) -> bool {
    surface.layer == MENUS
}

pub(crate) fn is_tooltip(surface: &Surface) -> bool {
    surface.layer > MENUS + 1
}
