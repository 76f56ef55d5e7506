//! `set` on a slider or a spin button, and stepping one.

use std::ops::RangeInclusive;

use a11y_core::backend::{Action, Details};
use a11y_core::keys::Key;
use a11y_core::text::{normalise, quote_short};
use a11y_core::{Code, Element, Error, Fields, Result, Role, Traits};

use crate::actions::commit::{commit_field, enter_field};
use crate::actions::field::{retype, set_text};
use crate::input::focus::focus_for_keys;
use crate::input::keys::{press_key, press_repeatedly};
use crate::input::ladder::deliver;
use crate::input::operation::Operation;
use crate::report::action::Performed;
use crate::report::note::{KeyboardReason, Note};
use crate::snapshot::model::Node;
use crate::snapshot::read::reread;
use crate::verify::postcondition::Postcondition;
use crate::verify::same_value::{canonical_number, same_grouped_number};

const MAX_CORRECTIONS: usize = 4;
const MAX_STEPS_TO_WORDS: usize = 60;
const MAX_PRESSES: f64 = 500.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum StepDirection {
    Up,
    Down,
}

fn parse_number(text: &str) -> Option<f64> {
    canonical_number(text)?.parse().ok()
}

fn holds_number(element: &Element, wanted: f64) -> bool {
    let is_spin_button = element.role == Role::Spinbutton;
    // Browsers keep a slider's value in single precision, and toolkits add up their steps.
    let is_wanted = |number: f64| {
        let is_in_single_precision =
            !is_spin_button && number == f64::from(wanted as f32) && wanted.abs() < 1e4;
        is_in_single_precision || (number - wanted).abs() <= wanted.abs() * 1e-14
    };
    // If the element gives no number, the one before the unit in its text counts.
    let is_unit = |c: char| element.number.is_none() && !c.is_ascii_digit();
    let shown =
        element.value.as_deref().and_then(|text| parse_number(text.trim_end_matches(is_unit)));
    // A field may round what it shows and keep the rest. `1.000` may also be a thousand.
    let shows_it =
        !is_spin_button || shown.is_none_or(|shown| is_wanted(shown) || is_wanted(shown * 1000.0));
    let is_grouped = element.number.is_none()
        && element
            .value
            .as_ref()
            .is_some_and(|text| same_grouped_number(text, &wanted.to_string()));
    is_grouped || (element.number.or(shown).is_some_and(is_wanted) && shows_it)
}

fn arrow_key(element: &Element, direction: StepDirection) -> Key {
    if (direction == StepDirection::Up) == element.has(Traits::DOWN_INCREASES) {
        Key::Down
    } else {
        Key::Up
    }
}

/// Runs `change`. A spin button is entered before that and committed afterwards, as any field is.
fn editing<'a>(
    op: &mut Operation<'a>,
    change: impl FnOnce(&mut Operation<'a>) -> Result<()>,
) -> Result<()> {
    if op.element().role != Role::Spinbutton {
        return change(op);
    }
    let access = enter_field(op)?;
    change(op)?;
    commit_field(op, access)
}

pub(crate) fn set_number(op: &mut Operation, value: &str) -> Result<Postcondition> {
    let (element, label) = (op.element().clone(), op.label());
    let can_be_typed = element.role == Role::Spinbutton && element.has(Traits::TEXT);
    let Some(number) = parse_number(value) else {
        // A date or a time is a spin button too.
        let shows_number = element.value.as_deref().and_then(canonical_number).is_some();
        let takes_only_numbers =
            shows_number && element.number.is_some_and(|number| holds_number(&element, number));
        if can_be_typed && !takes_only_numbers {
            return set_text(op, value);
        }
        if element.has(Traits::VALUE_TEXT) && !shows_number {
            return set_by_words(op, value);
        }
        let error = Error::invalid(format!("{label} takes a number, not {}", quote_short(value)));
        return Err(
            error.with_hint("write it as in -1234.5, with no unit and no thousands separator")
        );
    };
    if let Some(limits) = op.details(&element)?.limits.filter(|limits| !limits.contains(&number)) {
        let (min, max) = limits.into_inner();
        return Err(Error::invalid(format!("{label} takes {min} to {max}, not {number}")));
    }
    if !holds_number(&element, number) {
        let by_keys = |op: &mut Operation| {
            if can_be_typed { retype(op, &number.to_string()) } else { step_to(op, number) }
        };
        editing(op, |op| deliver(op, &Action::SetNumber(number), by_keys))?;
    }
    Ok(Postcondition::required(Performed::Set(label), number.to_string(), move |node| {
        holds_number(&node, number)
    }))
}

/// For a control that shows words for its number, and is given such words.
fn set_by_words(op: &mut Operation, words: &str) -> Result<Postcondition> {
    let (element, label, wanted) = (op.element().clone(), op.label(), normalise(words));
    let shown = element.value.as_deref().unwrap_or_default();
    let number = element.number.unwrap_or_default();
    // The words may be only the number with a unit, as in "30 dB".
    let in_same_unit =
        normalise(shown).split_once(&number.to_string()).and_then(|(before, after)| {
            parse_number(wanted.strip_prefix(before)?.strip_suffix(after)?)
        });
    if let Some(number) = in_same_unit {
        return set_number(op, &number.to_string());
    }
    let is_wanted =
        move |now: &Element| now.value.as_deref().is_some_and(|now| normalise(now) == wanted);
    if !is_wanted(&element) {
        let limits = op.details(&element)?.limits;
        // Each step takes effect, so a long way is not tried on the chance of finding the words.
        let Some(limits) =
            limits.filter(|limits| limits.end() - limits.start() <= MAX_STEPS_TO_WORDS as f64)
        else {
            let message =
                format!("{label} takes a number, and shows {} for {number}", quote_short(shown));
            return Err(Error::invalid(message).with_hint("read it for its range"));
        };
        editing(op, |op| {
            let Some(passed) = step_through(op, &limits, &is_wanted)? else { return Ok(()) };
            op.follow()?;
            step_to(op, number)?;
            Err(Error::new(Code::NotFound, format!("{label} has no value {}", quote_short(words)))
                .with_details([format!("values: {}", passed.join(", "))]))
        })?;
    }
    Ok(Postcondition::required(Performed::Set(label), quote_short(words), move |node| {
        is_wanted(&node)
    }))
}

/// Steps up to the maximum, and then down to the minimum, until the value is the wanted one. If it never
/// is, returns the values that were passed.
fn step_through(
    op: &mut Operation,
    limits: &RangeInclusive<f64>,
    is_wanted: &impl Fn(&Element) -> bool,
) -> Result<Option<Vec<String>>> {
    let window = focus_for_keys(op, &[])?;
    op.note(Note::UsedKeyboard(KeyboardReason::NoSetAction));
    let (mut now, mut passed) = (op.element().clone(), Vec::new());
    for (direction, &limit) in
        [(StepDirection::Up, limits.end()), (StepDirection::Down, limits.start())]
    {
        for _ in 0..MAX_STEPS_TO_WORDS {
            if now.number == Some(limit) {
                break;
            }
            press_key(op, window, arrow_key(&now, direction))?;
            let next = op.poll(|op| {
                let next = reread(&op.reader, &now, Fields::VALUE)?;
                Ok((next.number != now.number && next.value != now.value).then_some(next))
            })?;
            let Some(next) = next else { break };
            if is_wanted(&next) {
                return Ok(None);
            }
            let words = quote_short(next.value.as_deref().unwrap_or_default());
            if !passed.contains(&words) {
                passed.push(words);
            }
            now = next;
        }
    }
    Ok(Some(passed))
}

/// Presses an arrow key once to learn the step, and then as often as it takes.
fn step_to(op: &mut Operation, wanted: f64) -> Result<()> {
    if op.element().role == Role::Scrollbar {
        return Err(Error::new(
            Code::Unsupported,
            format!("the app offers no way to set {}", op.label()),
        )
        .with_hint("use scroll"));
    }
    let window = focus_for_keys(op, &[])?;
    op.note(Note::UsedKeyboard(KeyboardReason::NoSetAction));
    let (mut current, mut step) = (op.element().number.unwrap_or_default(), None::<f64>);
    for _ in 0..MAX_CORRECTIONS {
        let presses =
            step.map_or(1.0, |step| ((wanted - current).abs() / step).round().min(MAX_PRESSES));
        if presses < 1.0 {
            break;
        }
        let direction = if wanted > current { StepDirection::Up } else { StepDirection::Down };
        press_repeatedly(op, window, arrow_key(op.element(), direction), presses as usize)?;
        // A page reports its value late, so a value on the way must not be taken for the last one.
        let mut read = current;
        op.poll_until(|op| {
            read = reread(&op.reader, op.element(), Fields::VALUE)?.number.unwrap_or(current);
            let has_arrived = |step: f64| {
                (read - (current + (step * presses).copysign(wanted - current))).abs() < step / 2.0
            };
            Ok(step.map_or(read != current, has_arrived))
        })?;
        if read == current {
            break;
        }
        step.get_or_insert((read - current).abs());
        current = read;
    }
    Ok(())
}

/// Its number, if it is a control that can be stepped.
pub(crate) fn steppable_number(element: &Element) -> Option<f64> {
    let number = element.number.or_else(|| element.value.as_ref()?.trim().parse().ok());
    number.filter(|_| matches!(element.role, Role::Slider | Role::Spinbutton | Role::Scrollbar))
}

fn shown_number(element: &Element) -> Option<f64> {
    parse_number(element.value.as_deref()?)
}

/// `before` is the target's number.
pub(crate) fn step_number(
    op: &mut Operation,
    before: f64,
    direction: StepDirection,
) -> Result<Postcondition> {
    let element = op.element().clone();
    let Details { limits, step, .. } = op.details(&element)?;
    let (min, max) = limits.map_or((f64::NEG_INFINITY, f64::INFINITY), RangeInclusive::into_inner);
    let (limit, sign, comparison) = match direction {
        StepDirection::Up => (max, 1.0, "more"),
        StepDirection::Down => (min, -1.0, "less"),
    };
    // What was typed is not the widget's number until it is committed. An arrow key does that first.
    let typed = shown_number(&element).filter(|_| !holds_number(&element, before));
    let before = typed.unwrap_or(before);
    if before == limit {
        return Err(Error::invalid(format!(
            "{} is at {before}, and takes no {comparison}",
            op.label()
        )));
    }
    let by_key = |op: &mut Operation| {
        let window = focus_for_keys(op, &[])?;
        op.note(Note::UsedKeyboard(KeyboardReason::NoStepAction));
        press_key(op, window, arrow_key(&element, direction))
    };
    editing(op, |op| match step.filter(|_| typed.is_none()) {
        Some(step) => {
            deliver(op, &Action::SetNumber((before + sign * step).max(min).min(max)), by_key)
        }
        None => by_key(op),
    })?;
    let read = if typed.is_some() { shown_number } else { steppable_number };
    let has_moved = move |node: Node| read(&node).is_some_and(|now| sign * (now - before) > 0.0);
    Ok(Postcondition::required(
        Performed::Stepped(op.label()),
        format!("{comparison} than {before}"),
        has_moved,
    ))
}
