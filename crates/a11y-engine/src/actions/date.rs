//! `set` on a date or a time that has a spin button for each part, in the order of its language.

use std::time::Duration;

use a11y_core::text::quote_short;
use a11y_core::{Code, Element, Error, Fields, Result, Role};

use crate::input::operation::Operation;
use crate::verify::postcondition::Postcondition;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Part {
    Year,
    Month,
    Day,
    Hour,
    HourOfHalf,
    Minute,
    Second,
    Half,
}

/// For a browser that gives no limits.
fn most_by_name(name: &str) -> f64 {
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

/// Tells the parts apart by the most that each takes, since their names are translated.
fn parts(most: &[f64]) -> Option<Vec<Part>> {
    let has_date = most.iter().any(|&most| most >= 9999.0);
    let mut found: Vec<Part> = Vec::new();
    let has_halves = most.iter().any(|&most| most <= 2.0);
    for &most in most {
        found.push(match most as u32 {
            _ if most.is_nan() => return None,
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

/// The number for each part, from `2026-12-31`, `2026-12`, `17:30` or `2026-12-31 17:30`.
fn numbers(value: &str, parts: &[Part]) -> Option<Vec<u32>> {
    let order = [Part::Year, Part::Month, Part::Day, Part::Hour, Part::Minute, Part::Second];
    let has = |part: Part| {
        parts.contains(&part) || (part == Part::Hour && parts.contains(&Part::HourOfHalf))
    };
    let order: Vec<_> = order.into_iter().filter(|&part| has(part)).collect();
    let given: Vec<u32> = value
        .trim()
        .split(['-', ':', 'T', ' '])
        .map(|digits| digits.parse().ok())
        .collect::<Option<_>>()?;
    let of = |wanted: Part| order.iter().position(|&part| part == wanted).map(|at| given[at]);
    let number = |&part: &Part| match part {
        Part::Year => of(part).filter(|year| (1000..=9999).contains(year)),
        Part::Month => of(part).filter(|month| (1..=12).contains(month)),
        Part::Day => {
            of(part).filter(|day| (1..=days_in(of(Part::Year), of(Part::Month))).contains(day))
        }
        Part::Hour => of(part).filter(|&hour| hour < 24),
        Part::HourOfHalf => {
            of(Part::Hour).filter(|&hour| hour < 24).map(|hour| (hour + 11) % 12 + 1)
        }
        Part::Half => of(Part::Hour).map(|hour| hour / 12),
        Part::Minute | Part::Second => of(part).filter(|&count| count < 60),
    };
    (given.len() == order.len()).then(|| parts.iter().map(number).collect())?
}

fn days_in(year: Option<u32>, month: Option<u32>) -> u32 {
    let is_leap = |year: u32| {
        year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400))
    };
    match month {
        Some(2) => 28 + u32::from(year.is_none_or(is_leap)),
        Some(4 | 6 | 9 | 11) => 30,
        _ => 31,
    }
}

fn keys(part: Part, number: u32) -> String {
    match part {
        Part::Half => if number == 0 { "AM" } else { "PM" }.to_owned(),
        _ => format!("{number:02}"),
    }
}

impl Operation<'_> {
    fn date_parts(&self) -> Result<Vec<Element>> {
        let mut tree = self.call.read_subtree(self.element(), false)?.tree;
        let parts: Vec<_> = tree.ids().filter(|&id| tree[id].role == Role::Spinbutton).collect();
        tree.load(parts.iter().copied(), Fields::VALUE, &self.call)?;
        Ok(parts.into_iter().map(|id| tree[id].clone()).collect())
    }

    pub(crate) fn set_date(&mut self, value: &str) -> Result<Postcondition> {
        let (brief, field, fields) =
            (self.brief(), self.element().handle.clone(), self.date_parts()?);
        let most = |part: &Element| {
            Ok(self
                .call
                .accessibility()
                .details(part, &self.call.deadline)?
                .limits
                .filter(|limits| *limits.end() < 1e7)
                .map_or_else(|| most_by_name(&part.name), |limits| *limits.end()))
        };
        let parts = parts(&fields.iter().map(most).collect::<Result<Vec<_>>>()?);
        let parts = parts.ok_or_else(|| {
            Error::new(Code::Unsupported, format!("the parts of {brief} cannot be told apart"))
                .with_hint("set each part")
        })?;
        let wanted = numbers(value, &parts).ok_or_else(|| {
            Error::invalid(format!("{brief} does not take {}", quote_short(value)))
                .with_hint("write it as in 2026-12-31, 17:30 or 2026-12-31 17:30")
        })?;
        for ((element, &part), &number) in fields.iter().zip(&parts).zip(&wanted) {
            self.retarget(&element.handle)?;
            let window = self.focus()?;
            self.type_text(
                window,
                &keys(part, number)
                    [..if part == Part::Half { 1 } else { keys(part, number).len() }],
                Duration::ZERO,
            )?;
            self.follow()?;
        }
        self.retarget(&field)?;
        let holds = |((element, &part), &number): ((&Element, &Part), &u32)| match (
            part,
            element.value.as_deref(),
        ) {
            (Part::Half, Some(shown)) => {
                shown == keys(part, number) || shown == (number + 1).to_string()
            }
            (_, shown) => shown.and_then(|shown| shown.parse().ok()) == Some(number),
        };
        let mut now = Vec::new();
        let passed = self.poll_until(|act| {
            now = act.date_parts()?;
            Ok((now.len() == parts.len() && now.iter().zip(&parts).zip(&wanted).all(holds))
                .then_some(()))
        })?;
        if passed.is_none() {
            let shown: Vec<_> = now
                .iter()
                .map(|part| quote_short(part.value.as_deref().unwrap_or_default()))
                .collect();
            return Err(Error::new(
                Code::Mismatch,
                format!(
                    "wanted {}, but the parts of {brief} read {}",
                    quote_short(value),
                    shown.join(", ")
                ),
            ));
        }
        Ok(Postcondition::verified(format!("{brief} holds {}", quote_short(value.trim())))
            .apart_from(move |_, tree, id| {
                tree.ancestors(id).any(|outer| tree[outer].handle == field)
            }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_are_filled_in_the_order_of_any_language() {
        let filled = |most: &[f64], value| numbers(value, &parts(most).unwrap());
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
