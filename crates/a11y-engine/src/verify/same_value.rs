//! Whether what a field shows is the value that it was given, in the app's own format.

/// A plain decimal number without its insignificant zeros, so that no digit is lost to rounding.
pub(crate) fn canonical_number(text: &str) -> Option<String> {
    let text = text.trim();
    let digits = text.strip_prefix(['-', '−', '+']).unwrap_or(text);
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let is_number = digits.contains(|c: char| c.is_ascii_digit())
        && whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit());
    let sign = if text.starts_with(['-', '−']) { "-" } else { "" };
    is_number.then(|| {
        format!("{sign}0{}.{}0", whole.trim_start_matches('0'), fraction.trim_end_matches('0'))
    })
}

/// Leading zeros and a plus are part of a postcode or a phone number.
pub(crate) fn same_number(shown: &str, wanted: &str) -> bool {
    let padded =
        wanted.starts_with('0') && wanted.as_bytes().get(1).is_some_and(u8::is_ascii_digit);
    !padded
        && !wanted.starts_with('+')
        && canonical_number(wanted).is_some_and(|n| Some(n) == canonical_number(shown))
}

/// Whether `shown` is the number `wanted` with its thousands set off, as in `1,204.50` for `1204.5`.
pub(crate) fn same_grouped_number(shown: &str, wanted: &str) -> bool {
    let is_grouped_by = |separator: char, point: char| {
        let (whole, fraction) = shown.trim().split_once(point).unwrap_or((shown.trim(), ""));
        let groups: Vec<_> = whole.split(separator).collect();
        groups.len() > 1
            && groups[1..].iter().all(|group| group.len() == 3)
            && same_number(&format!("{}.{fraction}", groups.concat()), wanted)
    };
    let spaces = [' ', '\u{a0}', '\u{202f}', '\''];
    is_grouped_by(',', '.')
        || is_grouped_by('.', ',')
        || spaces.into_iter().any(|space| is_grouped_by(space, '.') || is_grouped_by(space, ','))
}

/// A date in digits. Only the app knows which of the other two numbers is the day.
pub(crate) struct Date {
    year: u32,
    others: [u32; 2],
    starts_with_year: bool,
}

impl Date {
    /// For a date such as `03/04/2026`, its day and month in the order written, if they could be exchanged.
    pub(crate) fn uncertain_order(text: &str) -> Option<[u32; 2]> {
        let Self { others: [first, second], starts_with_year, .. } =
            Self::parse(text.split_whitespace().next()?)?;
        (!starts_with_year && first != second && first.max(second) <= 12).then_some([first, second])
    }

    fn parse(text: &str) -> Option<Self> {
        let separator = text.chars().find(|c| "/.-".contains(*c))?;
        let [first, middle, last] = text.split(separator).collect::<Vec<_>>().try_into().ok()?;
        let starts_with_year = first.len() == 4;
        let (year, others) =
            if starts_with_year { (first, [middle, last]) } else { (last, [first, middle]) };
        let number = |part: &str| {
            part.bytes().all(|byte| byte.is_ascii_digit()).then(|| part.parse().ok())?
        };
        let year = match year.len() {
            2 => 2000 + number(year)?,
            4 => number(year)?,
            _ => return None,
        };
        let others: [u32; 2] = [number(others[0])?, number(others[1])?];
        let is_date =
            others.iter().all(|part| (1..=31).contains(part)) && others[0].min(others[1]) <= 12;
        is_date.then_some(Self { year, others, starts_with_year })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DateMatch {
    Same,
    /// The app has put the parts in another order, and the day could be taken for the month.
    Ambiguous,
    Other,
}

/// An app may pad the parts of a date, change its separator or their order, add or drop the
/// century, or put the weekday first.
pub(crate) fn compare_dates(shown: &str, wanted: &str) -> DateMatch {
    let shown = match shown.split_once(' ') {
        Some((weekday, date)) if !weekday.contains(|c: char| c.is_ascii_digit()) => date,
        _ => shown,
    };
    let (Some(shown), Some(wanted)) = (Date::parse(shown), Date::parse(wanted)) else {
        return DateMatch::Other;
    };
    let [first, second] = wanted.others;
    let is_same_order = shown.starts_with_year == wanted.starts_with_year;
    if shown.year != wanted.year || ![[first, second], [second, first]].contains(&shown.others) {
        DateMatch::Other
    } else if first == second
        || first.max(second) > 12
        || (is_same_order && shown.others == wanted.others)
    {
        DateMatch::Same
    } else if is_same_order {
        DateMatch::Other
    } else {
        DateMatch::Ambiguous
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_may_gain_separators_but_no_other_value() {
        assert!(same_grouped_number("1,204.50", "1204.5") && same_grouped_number("2.000", "2000"));
        assert!(!same_grouped_number("12,045", "1204.5") && !same_grouped_number("25,50", "2550"));
    }

    #[test]
    fn a_date_is_the_same_only_where_that_is_certain() {
        for (wanted, shown, outcome) in [
            ("12/1/26", "12/01/2026", DateMatch::Same),
            ("1/2/2022", "Sun 01/02/22", DateMatch::Same),
            ("1.2.2026", "01/02/26", DateMatch::Same),
            ("2026-12-31", "31.12.2026", DateMatch::Same),
            ("2026-12-01", "12/01/2026", DateMatch::Ambiguous),
            ("12/1/26", "01/12/2026", DateMatch::Other),
            ("12/1/1926", "12/01/26", DateMatch::Other),
            ("12/1/26", "12/02/2026", DateMatch::Other),
            ("1.2.3", "01.02.03", DateMatch::Other),
            ("40-7-26", "40-07-26", DateMatch::Other),
        ] {
            assert_eq!(compare_dates(shown, wanted), outcome, "{wanted} as {shown}");
        }
    }
}
