//! `set` with an ISO date, on a spin button that shows a date as one text in a format of its own.

use a11y_core::text::quote_short;
use a11y_core::{Code, Element, Error, Fields, Result, Role};

use crate::actions::date::parts::{Part, numbers};
use crate::actions::date::pattern::Pattern;
use crate::actions::field::set_text;
use crate::input::operation::Operation;
use crate::report::action::Performed;
use crate::verify::postcondition::Postcondition;

/// The years that two digits are taken for.
const SHORT_YEARS: std::ops::RangeInclusive<u32> = 2000..=2068;
/// Changes to a date that make its order plain: a day that is no month, and a year that is no day.
/// There are two of each, as a field may have limits.
const PROBES: [(Option<u32>, Option<u32>); 5] = [
    (None, None),
    (Some(28), None),
    (Some(13), None),
    (Some(28), Some(2045)),
    (Some(28), Some(2000)),
];

/// A format that the field may have, with the wanted numbers in its order.
struct Reading {
    pattern: Pattern,
    wanted: Vec<u32>,
}

fn readings(field: &Element, value: &str) -> Vec<Reading> {
    let shown = field.value.as_deref().filter(|_| field.role == Role::Spinbutton);
    let is_iso = value
        .trim()
        .split(['-', ':'])
        .next()
        .is_some_and(|first| first.len() == 4 || (first.len() <= 2 && !value.contains('-')));
    let reading =
        |pattern: Pattern| Some(Reading { wanted: numbers(value, &pattern.parts())?, pattern });
    shown.filter(|_| is_iso).into_iter().flat_map(Pattern::all_for).filter_map(reading).collect()
}

/// Whether `field` shows a date or a time as text, and `value` gives the same parts in ISO form.
pub(crate) fn takes_date_as_text(field: &Element, value: &str) -> bool {
    !readings(field, value).is_empty()
}

pub(crate) fn set_date_as_text(op: &mut Operation, value: &str) -> Result<Postcondition> {
    let (label, original) = (op.label(), op.element().value.clone().unwrap_or_default());
    let all = readings(op.element(), value);
    let hides_century = |Reading { pattern, wanted }: &Reading| {
        let mut parts = pattern.parts().into_iter().zip(wanted);
        pattern.has_short_year()
            && parts.any(|(part, year)| part == Part::Year && !SHORT_YEARS.contains(year))
    };
    if all.iter().any(hides_century) {
        let message =
            format!("{label} shows two digits of the year, which cannot give that century");
        return Err(
            Error::new(Code::Unsupported, message).with_hint("use its calendar, if it has one")
        );
    }
    if let Some(Reading { pattern, wanted }) = find_format(op, &all)?
        && enter(op, pattern, wanted)?
    {
        // The order of day and month is known by now, so the two texts need no comparing.
        op.text.given = None;
        let performed = Performed::SetDate { field: label, value: value.trim().to_owned() };
        return Ok(Postcondition::verified(performed));
    }
    set_text(op, &original)?;
    let message = format!("{label} did not take {}, and was put back", quote_short(value));
    Err(Error::new(Code::Mismatch, message)
        .with_hint("check its limits, or write it as it shows a date"))
}

/// Where the shown date fits several formats, this enters dates that fit only one, until the field
/// keeps one of them.
fn find_format<'r>(op: &mut Operation, all: &'r [Reading]) -> Result<Option<&'r Reading>> {
    let text_of = |reading: &Reading| reading.pattern.write(&reading.wanted);
    if all.windows(2).all(|pair| text_of(&pair[0]) == text_of(&pair[1])) {
        return Ok(all.first());
    }
    for (day, year) in PROBES {
        for reading in all {
            let changed = |(part, &number): (Part, &u32)| match part {
                Part::Day => day.unwrap_or(number),
                Part::Year => year.unwrap_or(number),
                _ => number,
            };
            let probe: Vec<_> =
                reading.pattern.parts().into_iter().zip(&reading.wanted).map(changed).collect();
            let text = reading.pattern.write(&probe);
            if all.iter().filter(|other| other.pattern.read(&text).is_some()).count() == 1
                && enter(op, &reading.pattern, &probe)?
            {
                // A field checks its text only when the focus leaves it.
                let field = Some(op.element().handle.clone());
                let is_checked = op.with_app_state(|state| state.uncommitted_field != field);
                return Ok(is_checked.then_some(reading));
            }
        }
    }
    Ok(None)
}

/// Returns whether the field has kept the date.
fn enter(op: &mut Operation, pattern: &Pattern, numbers: &[u32]) -> Result<bool> {
    let holds_it = |op: &mut Operation| {
        let shown = op.load(Fields::VALUE)?.value.as_deref();
        Ok(shown.and_then(|shown| pattern.read(shown)).is_some_and(|shown| shown == numbers))
    };
    if !holds_it(op)? {
        set_text(op, &pattern.write(numbers))?;
        op.follow()?;
    }
    holds_it(op)
}
