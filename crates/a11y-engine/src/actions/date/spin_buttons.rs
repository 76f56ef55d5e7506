//! `set` on a date or a time that has a spin button for each part, in the order of its language.

use std::time::Duration;

use a11y_core::text::quote_short;
use a11y_core::{Code, Element, Error, Fields, Result, Role};

use crate::actions::date::parts::{Part, numbers};
use crate::input::focus::focus_target;
use crate::input::operation::Operation;
use crate::input::typing::type_unwatched;
use crate::report::action::Performed;
use crate::runtime::call::Call;
use crate::snapshot::read::read_subtree;
use crate::verify::postcondition::Postcondition;

/// A maximum this large stands for none.
const NO_LIMIT: f64 = 1e7;

/// For a browser that gives no limits.
fn maximum_by_name(name: &str) -> f64 {
    let known = [
        (9999.0, "year jahr année año anno ano jaar rok год 年 년"),
        (12.0, "month monat mois mes mese mês maand miesiąc месяц 月 월"),
        (31.0, "day tag jour día giorno dia dag dzień день 日 일"),
        (23.0, "hours hour stunden heures horas ore uren godziny часы 時 时 시"),
        (59.0, "minutes minute minuten minutos minuti minuty минуты 分 분 seconds second sekunden"),
        (2.0, "am/pm"),
    ];
    let name = name.to_lowercase();
    known
        .into_iter()
        .find(|(_, names)| names.split(' ').any(|known| known == name))
        .map_or(f64::NAN, |known| known.0)
}

/// Tells the parts apart by their maximum values, since their names are translated.
fn parts(maxima: &[f64]) -> Option<Vec<Part>> {
    let has_date = maxima.iter().any(|&maximum| maximum >= 9999.0);
    let mut found: Vec<Part> = Vec::new();
    let has_halves = maxima.iter().any(|&maximum| maximum <= 2.0);
    for &maximum in maxima {
        found.push(match maximum as u32 {
            _ if maximum.is_nan() => return None,
            23 if has_halves => Part::HourOfHalf,
            9999.. => Part::Year,
            12 if has_date && !found.contains(&Part::Month) => Part::Month,
            28..=31 => Part::Day,
            23 | 24 => Part::Hour,
            11 | 12 => Part::HourOfHalf,
            59 if found.contains(&Part::Minute) => Part::Second,
            59 => Part::Minute,
            0..=2 => Part::Half,
            _ => return None,
        });
    }
    Some(found)
}

/// Which part each spin button of a field is for.
pub(crate) struct DateLayout(Vec<Part>);

impl DateLayout {
    pub(crate) fn read(call: &Call, buttons: &[&Element]) -> Result<Option<Self>> {
        let maximum = |button: &&Element| {
            let limits = call.accessibility().details(button, &call.deadline)?.limits;
            let limit = limits.map(|limits| *limits.end()).filter(|&limit| limit < NO_LIMIT);
            Ok(limit.unwrap_or_else(|| maximum_by_name(&button.name)))
        };
        Ok(parts(&buttons.iter().map(maximum).collect::<Result<Vec<_>>>()?).map(Self))
    }

    /// What the spin buttons show, as `set` takes it. None unless every part is filled in.
    pub(crate) fn value_of(&self, buttons: &[&Element]) -> Option<String> {
        let button = |wanted: Part| buttons.get(self.0.iter().position(|&part| part == wanted)?);
        let number = |part: Part| button(part)?.value.as_deref()?.parse::<u32>().ok();
        let is_late = button(Part::Half).is_some_and(|half| shows(half, Part::Half, 1));
        let hour = number(Part::HourOfHalf).map(|hour| hour % 12 + 12 * u32::from(is_late));
        let join = |numbers: [Option<u32>; 3], separator| {
            Vec::from_iter(numbers.iter().flatten().map(|it| format!("{it:02}"))).join(separator)
        };
        let date = join([Part::Year, Part::Month, Part::Day].map(number), "-");
        let time = [number(Part::Hour).or(hour), number(Part::Minute), number(Part::Second)];
        let value = format!("{date} {}", join(time, ":")).trim().to_owned();
        let mut parts = buttons.iter().zip(&self.0).zip(numbers(&value, &self.0)?);
        parts.all(|((button, &part), number)| shows(button, part, number)).then_some(value)
    }
}

fn text_of(part: Part, number: u32) -> String {
    match part {
        Part::Half => if number == 0 { "AM" } else { "PM" }.to_owned(),
        _ => format!("{number:02}"),
    }
}

/// Whether a part's spin button shows `number`.
fn shows(element: &Element, part: Part, number: u32) -> bool {
    let Some(shown) = element.value.as_deref() else { return false };
    match part {
        Part::Half => shown == text_of(part, number) || shown == (number + 1).to_string(),
        _ => shown.parse() == Ok(number),
    }
}

fn read_spin_buttons(op: &Operation) -> Result<Vec<Element>> {
    let mut tree = read_subtree(&op.reader, op.element())?;
    let ids: Vec<_> = tree.ids().filter(|&id| tree[id].role == Role::Spinbutton).collect();
    tree.load(ids.iter().copied(), Fields::VALUE, op.call())?;
    Ok(ids.into_iter().map(|id| tree[id].clone()).collect())
}

pub(crate) fn set_date(op: &mut Operation, value: &str) -> Result<Postcondition> {
    let (label, field, buttons) = (op.label(), op.element().handle.clone(), read_spin_buttons(op)?);
    let Some(DateLayout(parts)) = DateLayout::read(op.call(), &Vec::from_iter(&buttons))? else {
        return Err(Error::new(
            Code::Unsupported,
            format!("the parts of {label} cannot be told apart"),
        )
        .with_hint("set each part"));
    };
    let Some(numbers) = numbers(value, &parts) else {
        let error = Error::invalid(format!("{label} does not take {}", quote_short(value)));
        return Err(error.with_hint("write it as in 2026-12-31, 17:30 or 2026-12-31 17:30"));
    };
    let wanted: Vec<_> = parts.into_iter().zip(numbers).collect();
    for (button, &(part, number)) in buttons.iter().zip(&wanted) {
        op.retarget(&button.handle)?;
        let window = focus_target(op)?;
        let text = text_of(part, number);
        type_unwatched(
            op,
            window,
            if part == Part::Half { &text[..1] } else { &text },
            Duration::ZERO,
        )?;
        op.follow()?;
    }
    op.retarget(&field)?;
    let mut now = Vec::new();
    let holds_it = op.poll_until(|op| {
        now = read_spin_buttons(op)?;
        Ok(now.len() == wanted.len()
            && now.iter().zip(&wanted).all(|(button, &(part, number))| shows(button, part, number)))
    })?;
    if !holds_it {
        let shown: Vec<_> = now
            .iter()
            .map(|button| quote_short(button.value.as_deref().unwrap_or_default()))
            .collect();
        let message = format!(
            "wanted {}, but the parts of {label} read {}",
            quote_short(value),
            shown.join(", ")
        );
        return Err(Error::new(Code::Mismatch, message));
    }
    let performed = Performed::SetDate { field: label, value: value.trim().to_owned() };
    Ok(Postcondition::verified(performed)
        .ignoring(move |_, node| node.ancestors().any(|outer| outer.handle == field)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_are_filled_in_the_order_of_any_language() {
        let filled = |maxima: &[f64], value| numbers(value, &parts(maxima).unwrap());
        assert_eq!(filled(&[12.0, 31.0, 275_760.0], "2026-03-09"), Some(vec![3, 9, 2026]));
        assert_eq!(filled(&[31.0, 12.0, 9999.0], "2026-03-09"), Some(vec![9, 3, 2026]));
        assert_eq!(
            filled(&[12.0, 31.0, 9999.0, 12.0, 59.0, 2.0], "2026-03-09T00:05"),
            Some(vec![3, 9, 2026, 12, 5, 0])
        );
        assert_eq!(filled(&[12.0, 59.0, 2.0], "17:30"), Some(vec![5, 30, 1]));
        for wrong in ["03/09/2026", "09-03-2026", "2026-13-01", "2026-02-29", "2026-03", ""] {
            assert_eq!(filled(&[12.0, 31.0, 9999.0], wrong), None, "{wrong}");
        }
    }
}
