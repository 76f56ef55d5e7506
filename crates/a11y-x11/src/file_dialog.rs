//! How to give a path to a GTK 3 file dialog that has no tree, such as Chromium's.

use std::time::Duration;

use a11y_core::backend::{DialogBounds, DialogStep, PathEntry};
use a11y_core::keys::{Chord, Key, Modifier};
use a11y_core::{OnScreen, Point};

/// How long the dialog takes to complete a name, and then to enable its button.
const LOOKUP_TIME: Duration = Duration::from_millis(400);
/// Pixels from the edge of the dialog to the middle of its buttons.
const BUTTON_INSET: i32 = 24;

/// The buttons are at the bottom, or at the top if the dialog has a header bar.
fn on_button_row(dialog: DialogBounds, x: i32) -> Point<OnScreen> {
    let content = dialog.content;
    Point::new(
        x,
        if dialog.has_border { content.bottom() - BUTTON_INSET } else { content.y + BUTTON_INSET },
    )
}

/// `role` is the window's `WM_WINDOW_ROLE`.
pub(crate) fn path_entry(role: &str) -> Option<PathEntry> {
    if role != "GtkFileChooserDialog" {
        return None;
    }
    let steps = vec![
        DialogStep::Press(Chord { modifiers: vec![Modifier::Ctrl], key: Key::Char('l') }),
        DialogStep::TypePath,
        DialogStep::Delay(LOOKUP_TIME),
        // Delete drops a completion that would name another file.
        DialogStep::Press(Key::Delete.into()),
        DialogStep::Delay(LOOKUP_TIME),
        // A list of completions takes the first click, and Escape would drop the path with it.
        DialogStep::DismissPopup(|dialog| on_button_row(dialog, dialog.content.centre().x)),
        // Enter cancels this dialog, so the button in the corner is clicked.
        DialogStep::Click(|dialog| {
            on_button_row(dialog, dialog.content.right() - 2 * BUTTON_INSET)
        }),
    ];
    Some(PathEntry::NameField { without_tree: Some(steps) })
}
