//! `set` makes any control hold a value, and reads it back. This file picks the way by the kind of control.

mod page_cells;

use std::time::Duration;

use a11y_core::range::Span;
use a11y_core::{Code, Error, Result, Role, States, Traits};

use crate::actions::cells::block::CellBlock;
use crate::actions::cells::set::set_cells;
use crate::actions::choose::{choose_in_combobox, choose_in_page, choose_inside};
use crate::actions::date::set_date;
use crate::actions::date::text::{set_date_as_text, takes_date_as_text};
use crate::actions::drop_down::learn_value;
use crate::actions::field::{begin_write, set_text};
use crate::actions::number::set_number;
use crate::actions::paragraphs::set_paragraphs;
use crate::actions::plan::Plan;
use crate::actions::set::page_cells::{set_page_cell, set_page_cells};
use crate::actions::toggle::{
    is_selectable, parse_flag, set_checked, set_item_with_unknown_check_box, set_selected,
};
use crate::actions::type_text::typing_time;
use crate::command::text::normalize_text;
use crate::input::operation::Operation;

use crate::snapshot::model::Node;
use crate::timing::TIME_PER_CELL;
use crate::verify::postcondition::Postcondition;

/// With a `range`, the target is a table and `value` is lines of cells.
pub(crate) fn plan_set<'p>(value: &str, range: Option<&'p Span>) -> Result<Plan<'p>> {
    let value = normalize_text(value, "value")?;
    if let Some(range) = range {
        let block = CellBlock::parse(&value)?;
        let duration = TIME_PER_CELL * block.cell_count() as u32;
        let plan = Plan::new(move |op| match op.element() {
            table if table.role == Role::Table && table.has(Traits::WEB) => {
                set_page_cells(op, &block, range)
            }
            _ => set_cells(op, &block, Some(range)),
        });
        return Ok(plan.with_duration(duration));
    }
    let duration = typing_time(&value, Duration::ZERO);
    Ok(Plan::new(move |op| set(op, &value)).with_duration(duration).retrying_moving_list())
}

fn set(op: &mut Operation, value: &str) -> Result<Postcondition> {
    if op.element().has(Traits::UNREAD_VALUE) {
        learn_value(op)?;
    }
    if op.element().role == Role::Cell && !op.element().has(Traits::PARAGRAPHS) {
        let controls: Vec<_> = op
            .node()
            .descendants()
            .filter(|part| part.role.is_control())
            .map(Node::index)
            .collect();
        if let [only] = controls[..] {
            op.narrow_to(only)?;
        }
    }
    begin_write(op, value)?;
    let target = op.node();
    match target.role {
        _ if target.has(Traits::UNREAD_CHECK) => {
            let message = format!("the app does not say whether {} is checked", op.label());
            Err(Error::new(Code::Unsupported, message)
                .with_hint("take a screenshot to see, and click it if it must change"))
        }
        _ if target.has(Traits::PARAGRAPHS) => set_paragraphs(op, value),
        _ if target.has(Traits::DATE) => set_date(op, value),
        Role::Cell if target.has(Traits::WEB) => set_page_cell(op, value),
        Role::Button if target.has(Traits::OPENS_MENU) && op.details(&target)?.opens_list => {
            choose_in_page(op, value)
        }
        _ if takes_date_as_text(&target, value) => set_date_as_text(op, value),
        Role::Cell if !target.is(States::CHECKABLE) => {
            set_cells(op, &CellBlock::parse(value)?, None)
        }
        Role::Table if target.has(Traits::SHEET) => {
            Err(Error::invalid("a sheet is set with range, as in B2 or A1:D20")
                .with_program_message("a sheet is set with set_cells, as at B2 or A1:D20"))
        }
        Role::Combobox => choose_in_combobox(op, value),
        Role::Textbox => set_text(op, value),
        Role::Spinbutton | Role::Slider | Role::Scrollbar => set_number(op, value),
        Role::Progressbar | Role::Meter => {
            Err(Error::new(Code::ReadOnly, format!("{} only shows a value", op.label())))
        }
        Role::Row
            if target
                .children()
                .any(|cell| cell.role == Role::Cell && cell.is(States::CHECKABLE)) =>
        {
            let message =
                format!("{} can be selected, and a cell in it can be checked", op.label());
            Err(Error::new(Code::Ambiguous, message).with_hint("set that cell, or click the row"))
        }
        _ if target.has(Traits::HIDES_CHECK_BOX) => set_item_with_unknown_check_box(op, value),
        role if role.is_item() && target.is(States::CHECKABLE) => {
            set_checked(op, parse_flag(value)?)
        }
        _ if is_selectable(&target) => set_selected(op, parse_flag(value)?),
        _ if target.is(States::CHECKABLE) => set_checked(op, parse_flag(value)?),
        _ => choose_inside(op, value),
    }
}
