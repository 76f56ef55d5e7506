//! The delivery ladder: first the element's own action, and then keys or the pointer.
//!
//! It steps down only after a definite refusal. Any error ends it, so nothing is ever sent twice.

use a11y_core::backend::{Action, Delivery};
use a11y_core::{Code, Element, Error, Result};

use crate::input::operation::{DryRunStop, Operation};
use crate::input::prepare::prepare_to_send;
use crate::input::record_guard::{check_record, log_sent_record};
use crate::policy::intent::Intent;
use crate::report::action::{FirstStep, Via};
use crate::report::note::ValueDoubt;
use crate::snapshot::errors::name_app_in;

/// Sends the target's own action. If the app refuses that, runs `fallback`.
pub(crate) fn deliver<'a>(
    op: &mut Operation<'a>,
    action: &Action,
    fallback: impl FnOnce(&mut Operation<'a>) -> Result<()>,
) -> Result<()> {
    deliver_to(op, &op.element().clone(), action, fallback)
}

/// Like [`deliver`], by the action of another element, such as an option or a cell of the target.
pub(crate) fn deliver_to<'a>(
    op: &mut Operation<'a>,
    element: &Element,
    action: &Action,
    fallback: impl FnOnce(&mut Operation<'a>) -> Result<()>,
) -> Result<()> {
    if try_deliver_to(op, element, action)? {
        return Ok(());
    }
    tracing::debug!(action = action.name(), "falling back, as the native action was refused");
    fallback(op)
}

/// The first rung alone, for an action whose report differs by rung. False means that certainly nothing happened.
pub(crate) fn try_deliver_to(
    op: &mut Operation,
    element: &Element,
    action: &Action,
) -> Result<bool> {
    let is_accepted = send_native(op, element, action)?;
    if is_accepted {
        op.log.via.get_or_insert(Via::Action);
    }
    Ok(is_accepted)
}

/// Sends a native action that only prepares the way, such as a request for the focus. It does not count
/// as the delivery. False means that certainly nothing happened.
pub(crate) fn send_native(op: &mut Operation, element: &Element, action: &Action) -> Result<bool> {
    if !op.node().window().has_tree() {
        return Ok(false);
    }
    if matches!(action, Action::Activate | Action::Named(_))
        && let Some(control) = op.snapshot().find(&element.handle)
    {
        op.enforce(Intent::Activate(control))?;
    }
    op.stop_if_dry_run(FirstStep::NativeAction)?;
    prepare_to_send(op);
    let only_shows = matches!(action, Action::Focus | Action::Reveal | Action::ShowRow(_));
    let record = if only_shows { None } else { check_record(op, Via::Action)? };
    let call = op.call();
    let delivery = call.accessibility().perform(element, action, &call.deadline);
    let delivery = delivery.map_err(|error| name_app_in(error, op.snapshot().app()))?;
    tracing::debug!(action = action.name(), role = element.role.as_str(), ?delivery);
    let is_accepted = delivery == Delivery::Accepted;
    if let Some(record) = record.filter(|_| is_accepted) {
        log_sent_record(op, record, Via::Action);
    }
    Ok(is_accepted)
}

/// If `error` only means that real input is not to be had, returns that as a doubt about the value, so
/// that the action can go on by the element's own action. Any other error is returned as it is.
pub(crate) fn doubt_without_real_input(op: &Operation, error: Error) -> Result<ValueDoubt> {
    match error.code() {
        _ if error.was_sent() || error.cause_of_type::<DryRunStop>().is_some() => Err(error),
        Code::Denied if op.settings().background_only => Ok(ValueDoubt::BackgroundOnly),
        Code::Unsupported | Code::PermissionDenied | Code::NoDesktop | Code::UserActive => {
            Ok(ValueDoubt::NoRealInput(error.message().to_owned()))
        }
        _ => Err(error),
    }
}
