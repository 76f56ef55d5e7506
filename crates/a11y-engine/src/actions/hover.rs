//! `hover`.

use a11y_core::backend::Gesture;
use a11y_core::diff::Change;
use a11y_core::{Fields, Result, Role};

use crate::actions::plan::Plan;
use crate::input::gesture::{gesture_postcondition, send_gesture};
use crate::input::natives::{new_popup, open_popups};
use crate::input::operation::Operation;
use crate::input::reveal::take_aim;
use crate::policy::intent::PolicyScope;
use crate::query::aim::Purpose;
use crate::query::locate::locate;
use crate::report::action::{Finding, Performed, Verdict};
use crate::report::change::ElementChange;
use crate::snapshot::model::Node;
use crate::verify::postcondition::Postcondition;

pub(crate) fn plan_hover() -> Plan<'static> {
    // The target need not be usable, as a tooltip may say why something is disabled.
    let plan = Plan::new(hover)
        .choosing(|reader, snapshot, spec| locate(reader, snapshot, spec.required_target()?));
    plan.in_scope(PolicyScope::Looking).accepting_point()
}

fn hover(op: &mut Operation) -> Result<Postcondition> {
    let aim = take_aim(op, Purpose::Hover)?;
    let (performed, popups) = (Performed::Hovered(op.label()), open_popups(op)?);
    send_gesture(op, aim, &Gesture::Hover)?;
    let has_popup = op.poll(|op| new_popup(op, &popups))?.is_some();
    let now = op.peek()?;
    let showing = |change| {
        Postcondition::given(Verdict::Changed, performed.clone())
            .with_findings(vec![Finding::Change(change)])
    };
    if let Some(tooltip) = now
        .nodes()
        .find(|node| node.role == Role::Tooltip && op.snapshot().find(&node.handle).is_none())
    {
        let text = Some(tooltip.text())
            .filter(|text| !text.is_empty())
            .unwrap_or_else(|| tooltip.name.clone());
        let is_its_window = |_: &Change, node: Node| {
            node.is_root() && node.children().all(|part| part.role == Role::Tooltip)
        };
        return Ok(showing(ElementChange::Tooltip(text)).ignoring(is_its_window));
    }
    if !has_popup || now.tree().ids().len() > op.snapshot().tree().ids().len() {
        return Ok(gesture_postcondition(op, performed));
    }
    let target_description =
        Some(op.load(Fields::DESCRIPTION)?.description.clone()).filter(|text| !text.is_empty());
    Ok(showing(ElementChange::UndescribedPopupOpened { target_description }))
}
