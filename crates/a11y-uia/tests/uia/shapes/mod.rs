//! Real apps and controls, each modelled on its vendor's source or on a recording of it.

pub(crate) mod chromium;
pub(crate) mod excel;
pub(crate) mod explorer;
pub(crate) mod notepad;
mod qt;
pub(crate) mod winforms;
mod word;
pub(crate) mod wpf;

use a11y_core::keys::{Chord, Key};
use uiautomation::types::{ControlType as C, UIProperty as P};

use crate::apps::field;
use crate::stand_in::{Desktop, Id, Item};

fn grid(item: Item, rows: i32, columns: i32) -> Item {
    let item = item.has(&[P::IsGridPatternAvailable, P::IsTablePatternAvailable]);
    item.with(P::GridRowCount, rows).with(P::GridColumnCount, columns)
}

fn in_grid(item: Item, row: i32, column: i32) -> Item {
    let item = item.has(&[P::IsGridItemPatternAvailable, P::IsKeyboardFocusable]);
    item.with(P::GridItemRow, row).with(P::GridItemColumn, column)
}

fn with_value(item: Item, value: &str) -> Item {
    let item = item.has(&[P::IsValuePatternAvailable]);
    item.with(P::ValueValue, value).with(P::ValueIsReadOnly, false)
}

/// Makes F2 open an editor in the focused cell, and Enter commit it. The app's own check, which a
/// cell's setter would skip, accepts only digits.
fn edit_cells_with_f2(desktop: &Desktop, framework: &'static str) {
    desktop.world().on_key = Some(std::sync::Arc::new(move |desktop, Chord { key, .. }| {
        let focused = desktop.focused().unwrap();
        let is_cell = desktop.is(focused, P::IsGridItemPatternAvailable);
        match key {
            Key::Function(2) if is_cell => {
                let (text, at) = (desktop.text(focused, P::ValueValue), desktop.bounds(focused));
                let editor = field(C::Edit, "Editing Control", &text).of(framework, "");
                let editor = editor.at(at.x, at.y, at.width, at.height);
                desktop.focus(desktop.add(
                    Some(focused),
                    editor.on(move |desktop, editor| commit(desktop, focused, editor)),
                ));
            }
            Key::Escape if !is_cell => {
                desktop.remove(focused);
                desktop.log("cancelled");
            }
            _ => return false,
        }
        true
    }));
}

fn commit(desktop: &Desktop, cell: Id, editor: Id) {
    let text = desktop.text(editor, P::ValueValue);
    if text.bytes().all(|byte| byte.is_ascii_digit()) {
        desktop.log(format!("committed {text} to {}", desktop.text(cell, P::Name)));
        desktop.set(cell, P::ValueValue, text);
        desktop.remove(editor);
        desktop.focus(cell);
    }
}
