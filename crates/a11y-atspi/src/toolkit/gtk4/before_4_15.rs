//! What GTK 4.12 and 4.14 describe otherwise than later versions.

use a11y_core::{Role, Traits};
use atspi::Role as Native;

use super::is_widget;
use crate::walk::Walk;

/// Makes each widget look as it does in later versions, so that the same rules recognise it.
pub(super) fn modernise(walk: &mut Walk) {
    for at in 0..walk.nodes.len() {
        let in_bar = walk.is_child_of(at, Role::Menubar);
        let node = &mut walk.nodes[at];
        if !is_widget(node) {
            continue;
        }
        match node.native() {
            Native::Panel => node.role_number = Native::Grouping as u32,
            Native::Filler => node.role_number = Native::Panel as u32,
            // The arrow keys do not change which row of a drop-down says that it is selected.
            Native::ListItem => node.element.traits |= Traits::NO_HIGHLIGHT,
            // Its name still has the mark of its mnemonic.
            _ if in_bar => node.element.name = node.element.name.replacen('_', "", 1),
            _ => {}
        }
    }
}
