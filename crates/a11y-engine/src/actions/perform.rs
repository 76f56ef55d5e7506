//! `perform`.

use a11y_core::backend::Action;
use a11y_core::keys::Key;
use a11y_core::text::{quote_if_needed, quote_short};
use a11y_core::{Code, Error, Fields, Result, Role, States, Traits};

use crate::actions::activate::activate;
use crate::actions::cells::select::select_cells;
use crate::actions::number::{StepDirection, step_number, steppable_number};
use crate::actions::plan::Plan;
use crate::actions::select_text::{cannot_be, select_text};
use crate::actions::toggle::select_item;
use crate::command::action::{Excerpt, NamedAction};
use crate::input::focus::focus_target;
use crate::input::foreground::{Raise, bring_forward};
use crate::input::keys::press_key;
use crate::input::ladder::{deliver, try_deliver_to};
use crate::input::operation::Operation;
use crate::input::pointer::fall_back_to_pointer;
use crate::input::reveal::reveal;
use crate::input::scroll_position::is_in_view;
use crate::policy::intent::PolicyScope;
use crate::report::action::{Performed, Via};
use crate::report::note::PointerReason;
use crate::snapshot::model::Node;
use crate::snapshot::read::reread;
use crate::timing::SELECT_TEXT_ALLOWANCE;
use crate::verify::postcondition::Postcondition;

pub(crate) fn plan_perform<'p>(action: &'p NamedAction, excerpt: &'p Excerpt) -> Plan<'p> {
    match action {
        NamedAction::Focus => Plan::new(focus),
        NamedAction::Select if let Some(range) = &excerpt.range => {
            Plan::new(|op| select_cells(op, range))
        }
        NamedAction::Select => Plan::new(select),
        NamedAction::Expand => Plan::new(|op| expand(op, States::EXPANDED)),
        NamedAction::Collapse => Plan::new(|op| expand(op, States::COLLAPSED)),
        NamedAction::Increment => Plan::new(|op| step(op, StepDirection::Up)),
        NamedAction::Decrement => Plan::new(|op| step(op, StepDirection::Down)),
        NamedAction::Reveal => Plan::new(bring_into_view).in_scope(PolicyScope::Looking),
        NamedAction::SelectText => {
            Plan::new(|op| select_text(op, excerpt)).with_duration(SELECT_TEXT_ALLOWANCE)
        }
        NamedAction::Native(name) => Plan::new(|op| perform_native(op, name)),
    }
}

fn focus(op: &mut Operation) -> Result<Postcondition> {
    let had_focus = op.element().is(States::FOCUSED);
    focus_target(op)?;
    // Focusing usually only prepares an action, but here it is the action.
    if !had_focus {
        op.log.via.get_or_insert(Via::Action);
    }
    Ok(Postcondition::required(Performed::Focused(op.label()), "focused", |node| {
        node.is_root() || node.focused().is_some()
    }))
}

fn select(op: &mut Operation) -> Result<Postcondition> {
    let target = op.element().clone();
    if target.has(Traits::SHEET) && try_deliver_to(op, &target, &Action::Select)? {
        return Ok(Postcondition::any_change(Performed::WentToCell(op.label())));
    }
    if !target.is(States::SELECTABLE) && target.role != Role::Tab {
        return Err(cannot_be(op, "selected"));
    }
    select_item(op)
}

fn bring_into_view(op: &mut Operation) -> Result<Postcondition> {
    let was_in_view = is_in_view(op.node());
    reveal(op)?;
    if !is_in_view(op.node()) {
        return Err(cannot_be(op, "scrolled to by the app")
            .with_hint("use scroll, with it as to")
            .with_program_hint("use scroll_to on what it is in"));
    }
    if !was_in_view {
        op.log.via.get_or_insert(Via::Action);
    }
    Ok(Postcondition::required(Performed::Revealed(op.label()), "in view", is_in_view))
}

/// `state` is [`States::EXPANDED`] or [`States::COLLAPSED`].
fn expand(op: &mut Operation, state: States) -> Result<Postcondition> {
    let opens = state == States::EXPANDED;
    let state_name = if opens { "expanded" } else { "collapsed" };
    // A row may have a button for it.
    let target = op.node();
    let expander = target
        .subtree()
        .take_while(|part| *part == target || (target.role.is_item() && !part.role.is_item()))
        .find(|part| part.is(States::EXPANDED | States::COLLAPSED));
    // What does not say that it is open can be opened, but cannot be seen to close.
    let is_opener = opens && (target.role == Role::Combobox || target.has(Traits::OPENS_MENU));
    let reports_state = expander.is_some();
    let part =
        expander.or(is_opener.then_some(target)).ok_or_else(|| cannot_be(op, state_name))?.index();
    op.narrow_to(part)?;
    if op.element().is(States::EXPANDED) != opens {
        deliver(op, &Action::Expand(opens), |op| {
            if !op.element().role.is_item() {
                return activate(op);
            }
            let item = op.element();
            let window = if item.has(Traits::WEB) && item.is(States::FOCUSABLE) {
                // In a page, a click may follow the item's link.
                focus_target(op)?
            } else {
                if click_item(op, opens)? {
                    return Ok(());
                }
                bring_forward(op, Raise::IfUnfocused)?
            };
            press_key(op, window, if opens { Key::Right } else { Key::Left })
        })?;
    }
    let performed =
        if opens { Performed::Expanded(op.label()) } else { Performed::Collapsed(op.label()) };
    let test = move |node: Node| node.is(States::EXPANDED) == opens;
    Ok(if reports_state {
        Postcondition::required(performed, state_name, test)
    } else {
        Postcondition::optional(performed, test)
    })
}

/// Only a click both selects a row and gives its tree the keyboard. In a page it goes to the icon that
/// the item begins with, which may be its expander. Returns whether that has opened or closed it.
fn click_item(op: &mut Operation, opens: bool) -> Result<bool> {
    let icon = op.node().children().next().filter(|part| part.role == Role::Img);
    let Some(icon) = icon.filter(|icon| icon.has(Traits::WEB)).map(Node::index) else {
        return fall_back_to_pointer(op, PointerReason::NoRowAction).map(|()| false);
    };
    op.preserving_target(|op| {
        op.target.move_to(icon);
        fall_back_to_pointer(op, PointerReason::NoRowAction)
    })?;
    op.poll_until(|op| {
        let now = reread(&op.reader, op.element(), Fields::empty()).ok();
        Ok(now.is_none_or(|now| now.is(States::EXPANDED) == opens))
    })
}

fn step(op: &mut Operation, direction: StepDirection) -> Result<Postcondition> {
    op.require_writable_target()?;
    let before = steppable_number(op.element()).ok_or_else(|| cannot_be(op, "stepped"))?;
    step_number(op, before, direction)
}

fn perform_native(op: &mut Operation, wanted: &str) -> Result<Postcondition> {
    let offered =
        if op.node().window().has_tree() { op.details(op.element())?.actions } else { Vec::new() };
    let Some(name) =
        offered.iter().find(|name| !name.is_empty() && name.eq_ignore_ascii_case(wanted))
    else {
        let standard = NamedAction::STANDARD.map(|(name, _)| name);
        let all: Vec<_> = standard
            .into_iter()
            .chain(offered.iter().map(String::as_str))
            .map(quote_if_needed)
            .collect();
        let message = format!("{} has no action {}", op.label(), quote_short(wanted));
        return Err(Error::invalid(message).with_hint(format!("use one of: {}", all.join(", "))));
    };
    deliver(op, &Action::Named(name.clone()), |op| {
        let message = format!("the app refused {} on {}", quote_if_needed(name), op.label());
        Err(Error::new(Code::Unsupported, message).with_hint("use click or key"))
    })?;
    Ok(Postcondition::any_change(Performed::NativeAction {
        target: op.label(),
        name: name.clone(),
    }))
}
