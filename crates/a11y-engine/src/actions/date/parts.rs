//! The parts of a date or a time, and their numbers in an ISO date.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
    Year,
    Month,
    Day,
    Hour,
    HourOfHalf,
    Minute,
    Second,
    Half,
}

/// The number for each part, from `2026-12-31`, `2026-12`, `17:30` or `2026-12-31 17:30`.
pub(super) fn numbers(value: &str, parts: &[Part]) -> Option<Vec<u32>> {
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

pub(super) fn days_in(year: Option<u32>, month: Option<u32>) -> u32 {
    let is_leap = |year: u32| {
        year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400))
    };
    match month {
        Some(2) => 28 + u32::from(year.is_none_or(is_leap)),
        Some(4 | 6 | 9 | 11) => 30,
        _ => 31,
    }
}
