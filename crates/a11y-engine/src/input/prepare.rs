//! What is done just before anything is sent.

use a11y_core::{OnScreen, Point};

use crate::input::operation::Operation;
use crate::input::pixel_watch::{PixelWatch, canvases_in};
use crate::runtime::call::Call;

/// Takes a picture of the canvases in the target's window, once for each action. With a point on anything
/// but a control, the whole window counts as a canvas.
pub(crate) fn watch_pixels(op: &mut Operation) {
    if op.log.pixel_watch.is_some() {
        return;
    }
    let (role, window) = (op.element().role, op.node().root());
    let is_free_point = op.pixel.is_some() && !role.is_control() && !role.is_item();
    let watched = if is_free_point { vec![window.index()] } else { canvases_in(window) };
    op.log.pixel_watch = PixelWatch::start(&op.reader, op.target.parts_mut().0, &watched);
}

/// Shows a person who is watching where the action lands, if the settings ask for that.
pub(crate) fn show_cursor(call: &Call, at: Point<OnScreen>) {
    if call.settings().cursor {
        call.backends.cursor.show(at);
    }
}

/// For anything but the pointer, which has a point of its own to show.
pub(crate) fn prepare_to_send(op: &mut Operation) {
    watch_pixels(op);
    if op.settings().cursor
        && !op.node().is_root()
        && let Ok(position) = op.position()
    {
        show_cursor(op.call(), position.on_screen().centre());
    }
}
