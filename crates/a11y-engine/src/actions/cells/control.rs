//! Writes a cell that holds a control, or that is edited in a menu. The target is the table.

use a11y_core::backend::NativeId;
use a11y_core::keys::Key;
use a11y_core::text::quote_short;
use a11y_core::{Code, Error, Fields, NodeId, Result, Role, States, Traits, Tree};

use crate::actions::activate::activate;
use crate::actions::cells::block::CellValue;
use crate::actions::choose::choose_in_combobox;
use crate::actions::field::{begin_write, set_text};
use crate::actions::menu::entries::{outermost_entries, pick_entry};
use crate::actions::number::set_number;
use crate::actions::toggle::{parse_flag, set_checked};
use crate::input::keys::press_key;
use crate::input::operation::Operation;
use crate::input::reveal::show_row;
use crate::input::target::LiveTarget;
use crate::snapshot::model::Node;

/// The one control in `cell` that `value` is meant for. A cell that has a check box is its own.
pub(crate) fn control_for(tree: &Tree, cell: NodeId, value: CellValue) -> Option<NodeId> {
    let mut controls = tree.descendants(cell).filter(|&part| tree[part].role.is_control());
    if let Some(first) = controls.next() {
        let is_alone = controls.all(|other| tree.subtree(first).contains(&other));
        let takes_value = tree[first].role.has_value() || tree[first].is(States::CHECKABLE);
        return (is_alone && takes_value).then_some(first);
    }
    let own = &tree[cell];
    let names_a_state = matches!(value.text, "checked" | "unchecked");
    let is_meant = match own.is(States::CHECKABLE) {
        true => names_a_state || own.name.is_empty(),
        false => names_a_state && own.has(Traits::HIDES_CHECK_BOX),
    };
    is_meant.then_some(cell)
}

/// Sets the control that [`control_for`] gives, or else the cell's own check box, and reads it back.
pub(crate) fn set_control(op: &mut Operation, value: CellValue) -> Result<()> {
    let table = op.element().handle.clone();
    // Some toolkits make a new object for a cell at every read, so it is found by its place.
    let go_to_control = |op: &mut Operation| {
        let tree = op.snapshot().tree();
        let cell = value.find(tree, op.node().index()).ok_or_else(|| op.stale_error())?;
        op.narrow_to(control_for(tree, cell, value).unwrap_or(cell))?;
        op.load(Fields::VALUE).map(drop)
    };
    op.preserving_target(|op| {
        op.follow()?;
        show_row(op, value.row)?;
        go_to_control(op)?;
        begin_write(op, value.text)?;
        let postcondition = match op.element().role {
            Role::Combobox => choose_in_combobox(op, value.text),
            Role::Textbox => set_text(op, value.text),
            Role::Spinbutton | Role::Slider => set_number(op, value.text),
            _ => set_checked(op, parse_flag(value.text)?),
        }?;
        let has_taken_it = op.poll_until(|op| {
            op.follow_to(&table)?;
            go_to_control(op)?;
            Ok(postcondition.is_met_by(op.node()))
        })?;
        let message = format!("{} does not read back as {}", op.label(), quote_short(value.text));
        if has_taken_it { Ok(()) } else { Err(Error::new(Code::Mismatch, message)) }
    })
}

/// Chooses in the menu that a cell has opened in place of an editor. A pop-up that is no menu holds
/// completions for a text that has been typed, and Enter submits that text.
pub(crate) fn choose_in_cell_menu(
    op: &mut Operation,
    window: NativeId,
    value: CellValue,
) -> Result<()> {
    let found = op.poll(|op| {
        let now = op.peek()?;
        let is_new_entry = |node: &Node| {
            (node.role.is_menu_item() || node.role == Role::Option)
                && op.snapshot().find(&node.handle).is_none()
        };
        let entries = outermost_entries(now.nodes().filter(is_new_entry));
        let entry = (!entries.is_empty()).then(|| pick_entry(&entries, value.text, &"its list"));
        Ok(entry.map(|entry| entry.map(|entry| LiveTarget::new(now, entry))))
    })?;
    match found {
        None => press_key(op, window, Key::Enter),
        Some(Err(error)) => press_key(op, window, Key::Escape).and(Err(error)),
        Some(Ok(entry)) => op.preserving_target(|op| {
            op.target = entry;
            activate(op)
        }),
    }
}
