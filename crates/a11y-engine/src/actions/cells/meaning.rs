//! The numbers that a spreadsheet may rightly make of a text such as `$1,204.50` or `17:30`.

use crate::actions::date::pattern::MONTHS;
use crate::verify::same_value::canonical_number;

const CURRENCY_SIGNS: [char; 10] = ['$', '€', '£', '¥', '￥', '₹', '₩', '₽', '₺', '₪'];
/// Each convention's separator for thousands, and for decimals.
const SEPARATORS: [(char, char); 5] =
    [(',', '.'), ('.', ','), (' ', ','), ('\u{a0}', ','), ('\'', '.')];
/// A spreadsheet rounds any more.
const MAX_DIGITS: usize = 15;

const SECONDS_PER_DAY: f64 = 86_400.0;

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn integer(text: &str) -> Option<u32> {
    is_digits(text).then(|| text.parse().ok())?
}

/// Leading zeros are part of a postcode or an id, so a number that loses them is not what was meant.
fn unsigned_number(text: &str, (thousands, decimals): (char, char)) -> Option<f64> {
    let (whole, fraction) = text.split_once(decimals).unwrap_or((text, ""));
    let mut groups = whole.split(thousands);
    let first = groups.next()?;
    let is_grouped_rightly = !whole.contains(thousands)
        || ((1..=3).contains(&first.len()) && groups.all(|group| group.len() == 3));
    let whole = whole.replace(thousands, "");
    let digits = format!("{whole}{fraction}");
    let is_padded = whole.len() > 1 && whole.starts_with('0');
    (is_digits(&digits)
        && is_grouped_rightly
        && !is_padded
        && digits.trim_matches('0').len() <= MAX_DIGITS)
        .then(|| format!("0{whole}.{fraction}0").parse().ok())?
}

fn amounts(text: &str) -> Vec<f64> {
    let (text, scale) = text.strip_suffix('%').map_or((text, 1.0), |rest| (rest, 0.01));
    let without_currency = |text: &'_ str| text.trim_matches(CURRENCY_SIGNS).trim().to_owned();
    let bare = without_currency(text);
    let (digits, sign) = bare
        .strip_prefix(['-', '−'])
        .map_or((bare.clone(), 1.0), |rest| (without_currency(rest), -1.0));
    // A point in a plain number is a decimal point in every language.
    let conventions = if canonical_number(text).is_some() { &SEPARATORS[..1] } else { &SEPARATORS };
    conventions
        .iter()
        .filter_map(|&separators| Some(unsigned_number(&digits, separators)? * sign * scale))
        .collect()
}

/// A time or a duration, in days.
fn time(text: &str) -> Option<f64> {
    let text = text.to_lowercase();
    let (clock, afternoon) = match (text.strip_suffix("am"), text.strip_suffix("pm")) {
        (Some(clock), _) => (clock, Some(0)),
        (_, Some(clock)) => (clock, Some(12)),
        _ => (&*text, None),
    };
    let parts: Option<Vec<_>> = clock.trim().split(':').map(integer).collect();
    let (hours, minutes, seconds) = match parts?[..] {
        [hours] if afternoon.is_some() => (hours, 0, 0),
        [hours, minutes] => (hours, minutes, 0),
        [hours, minutes, seconds] => (hours, minutes, seconds),
        _ => return None,
    };
    let hours = match afternoon {
        Some(offset) => (1..=12).contains(&hours).then_some(hours % 12 + offset)?,
        None => hours,
    };
    (minutes < 60 && seconds < 60)
        .then(|| (f64::from(hours) * 3600.0 + f64::from(minutes * 60 + seconds)) / SECONDS_PER_DAY)
}

/// Spreadsheets count days from 30 December 1899.
fn day_number(year: u32, month: u32, day: u32) -> Option<f64> {
    // Counted from March, a leap day comes last in its year.
    let days = |year: u32, month: u32, day: u32| {
        let (year, month) = if month <= 2 { (year - 1, month + 9) } else { (year, month - 3) };
        f64::from(year * 365 + year / 4 - year / 100 + year / 400 + (month * 153 + 2) / 5 + day)
    };
    let is_date =
        (1000..=9999).contains(&year) && (1..=12).contains(&month) && (1..=31).contains(&day);
    is_date.then(|| days(year, month, day) - days(1899, 12, 30))
}

/// A date whose order is certain: it starts with its year, names its month in English, or has a day
/// that cannot be a month.
fn date(text: &str) -> Option<f64> {
    let parts: Vec<_> =
        text.split([' ', ',', '-', '/', '.']).filter(|part| !part.is_empty()).collect();
    let [first, second, third] = parts[..] else { return None };
    let month = |name: &str| {
        let index = MONTHS.iter().position(|month| {
            name.len() >= 3 && month.to_lowercase().starts_with(&name.to_lowercase())
        })?;
        Some(index as u32 + 1)
    };
    match (month(first), month(second)) {
        (Some(month), _) => day_number(integer(third)?, month, integer(second)?),
        (_, Some(month)) => day_number(integer(third)?, month, integer(first)?),
        _ => match (integer(first)?, integer(second)?, integer(third)?) {
            (day @ 13..=31, month, year) | (month @ 1..=12, day @ 13..=31, year) => {
                day_number(year, month, day)
            }
            (year, month, day) => day_number(year, month, day),
        },
    }
}

fn date_and_time(text: &str) -> Option<f64> {
    text.match_indices([' ', 'T'])
        .find_map(|(at, _)| Some(date(&text[..at])? + time(&text[at + 1..])?))
}

/// Every number that `text` may mean, depending on the sheet's language. Empty if it is only text.
pub(crate) fn meanings(text: &str) -> Vec<f64> {
    let text = text.trim();
    amounts(text)
        .into_iter()
        .chain(time(text))
        .chain(date(text))
        .chain(date_and_time(text))
        .collect()
}

pub(crate) fn means(text: &str, stored: f64) -> bool {
    meanings(text).into_iter().any(|meant| (meant - stored).abs() <= meant.abs() * 1e-15)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_times_and_dates_mean_what_a_spreadsheet_stores() {
        for (text, stored) in [
            ("1,204.50", 1204.5),
            ("1.204,50 €", 1204.5),
            ("$5", 5.0),
            ("-$5", -5.0),
            ("$-5", -5.0),
            ("7.5%", 0.075),
            (".5", 0.5),
            ("17:30", 17.5 / 24.0),
            ("12:15 am", 0.25 / 24.0),
            ("36:00:00", 1.5),
            ("2027-03-09", 46455.0),
            ("Mar 9, 2027", 46455.0),
            ("9 March 2027", 46455.0),
            ("2027-03-09 06:00", 46455.25),
            ("1900-03-01", 61.0),
            ("19/03/2027", 46465.0),
            ("3/19/2027", 46465.0),
        ] {
            assert!(means(text, stored), "{text}");
        }
    }

    #[test]
    fn what_loses_something_as_a_number_means_none() {
        for text in [
            "007",
            "+49",
            "1e5",
            "1/2",
            "03/04/2027",
            "(5)",
            "1234567890123456",
            "12,34,5",
            "1.2.3",
            "",
            "$",
            "10:75",
            "May",
        ] {
            assert_eq!(meanings(text), [0.0; 0], "{text}");
        }
        assert!(!means("1.204", 1204.0));
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config {
            rng_seed: proptest::test_runner::RngSeed::Fixed(19),
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn no_text_panics(text in "(0|1|12|2027|4294967295|[,.: T$%é-]|pm|May){0,8}") {
            meanings(&text);
        }

        #[test]
        fn every_number_means_itself(cents: i32) {
            let number = f64::from(cents) / 100.0;
            proptest::prop_assert!(means(&number.to_string(), number));
        }
    }
}
