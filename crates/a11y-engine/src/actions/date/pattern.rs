//! The format of a date that is shown as one text, as far as that text reveals it.

use crate::actions::date::parts::{Part, days_in};

pub(crate) const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
const ORDERS: [[Part; 3]; 3] = [
    [Part::Month, Part::Day, Part::Year],
    [Part::Day, Part::Month, Part::Year],
    [Part::Year, Part::Month, Part::Day],
];

/// One way to read a text: each run of digits, of letters or of neither, with the part that it is.
#[derive(Clone, Debug)]
pub(super) struct Pattern(Vec<(String, Option<Part>)>);

fn tokens(text: &str) -> Vec<String> {
    let kind = |character: &char| (character.is_ascii_digit(), character.is_alphabetic());
    let characters: Vec<_> = text.trim().chars().collect();
    characters.chunk_by(|a, b| kind(a) == kind(b)).map(String::from_iter).collect()
}

fn month_named(token: &str) -> Option<u32> {
    let is_named = |month: &&str| token == *month || token == &month[..3];
    (1..).zip(MONTHS).find(|(_, month)| is_named(month)).map(|(number, _)| number)
}

/// A year of two digits is taken to be in this century.
fn number_of(token: &str, part: Part) -> Option<u32> {
    match (part, token.len()) {
        (Part::Half, _) => ["am", "pm"]
            .iter()
            .zip(0..)
            .find_map(|(half, number)| token.eq_ignore_ascii_case(half).then_some(number)),
        (Part::Month, 3..) => month_named(token),
        (Part::Year, 2) => token.parse().ok().map(|year: u32| 2000 + year),
        (Part::Year, 4) => token.parse().ok(),
        (Part::Year, _) | (_, 3..) => None,
        _ => token.parse().ok(),
    }
}

impl Pattern {
    /// Every way to read `shown` as a date, a time or both.
    pub(super) fn all_for(shown: &str) -> Vec<Self> {
        let tokens = tokens(shown);
        let has_halves = tokens.iter().any(|token| number_of(token, Part::Half).is_some());
        let hour = if has_halves { Part::HourOfHalf } else { Part::Hour };
        let is_colon =
            |at: Option<usize>| at.and_then(|at| tokens.get(at)).is_some_and(|t| t == ":");
        let read_as = |order: [Part; 3]| {
            let (mut date, mut time) =
                (order.into_iter(), [hour, Part::Minute, Part::Second].into_iter());
            let mut pattern = Vec::new();
            for (at, token) in tokens.iter().enumerate() {
                let is_number = token.starts_with(|c: char| c.is_ascii_digit());
                let part = if is_number && (is_colon(at.checked_sub(1)) || is_colon(Some(at + 1))) {
                    Some(time.next()?)
                } else if is_number || month_named(token).is_some() {
                    Some(date.next()?)
                } else {
                    number_of(token, Part::Half).map(|_| Part::Half)
                };
                pattern.push((token.clone(), part));
            }
            let has_parts = date.len() == 0 || (date.len() == 3 && time.len() < 2);
            Some(Self(pattern)).filter(|pattern| has_parts && pattern.read(shown).is_some())
        };
        let mut all: Vec<_> = ORDERS.into_iter().filter_map(read_as).collect();
        all.dedup_by_key(|pattern| pattern.parts());
        all
    }

    pub(super) fn parts(&self) -> Vec<Part> {
        self.0.iter().filter_map(|(_, part)| *part).collect()
    }

    pub(super) fn has_short_year(&self) -> bool {
        self.0.iter().any(|(token, part)| *part == Some(Part::Year) && token.len() == 2)
    }

    /// The number of each part, if `text` is a valid date in this format.
    pub(super) fn read(&self, text: &str) -> Option<Vec<u32>> {
        let tokens = Some(tokens(text)).filter(|tokens| tokens.len() == self.0.len())?;
        let parts = tokens.iter().zip(&self.0).filter_map(|(token, own)| Some((token, own.1?)));
        let numbers: Vec<_> =
            parts.map(|(token, part)| number_of(token, part)).collect::<Option<_>>()?;
        let of =
            |wanted| self.parts().iter().position(|&part| part == wanted).map(|at| numbers[at]);
        let days = 1..=days_in(of(Part::Year), of(Part::Month));
        let is_valid = of(Part::Month).is_none_or(|month| (1..=12).contains(&month))
            && of(Part::Day).is_none_or(|day| days.contains(&day));
        is_valid.then_some(numbers)
    }

    /// `numbers` has one for each part.
    pub(super) fn write(&self, numbers: &[u32]) -> String {
        let mut numbers = numbers.iter().copied();
        let text = |(token, part): &(String, Option<Part>)| {
            let Some(number) = part.and_then(|_| numbers.next()) else { return token.clone() };
            match (part, token.len()) {
                (Some(Part::Half), _) => {
                    let half = if number == 0 { "AM" } else { "PM" };
                    if token.contains('m') { half.to_lowercase() } else { half.to_owned() }
                }
                (Some(Part::Month), length @ 3..) => {
                    let name = MONTHS[(number as usize).clamp(1, 12) - 1];
                    (if length == 3 { &name[..3] } else { name }).to_owned()
                }
                (Some(Part::Year), 2) => format!("{:02}", number % 100),
                _ => format!("{number:02}"),
            }
        };
        self.0.iter().map(text).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::actions::date::parts::numbers;

    #[test]
    fn a_date_is_written_in_each_format_that_the_shown_one_may_have() {
        let written = |shown, value| -> Vec<_> {
            let write =
                |pattern: &Pattern| pattern.write(&numbers(value, &pattern.parts()).unwrap());
            Pattern::all_for(shown).iter().map(write).collect()
        };
        assert_eq!(written("1/1/00", "2027-03-09"), ["03/09/27", "09/03/27"]);
        assert_eq!(written("31.12.2026", "2027-03-09"), ["09.03.2027"]);
        assert_eq!(written("2000-01-01", "2027-03-09"), ["2027-03-09"]);
        assert_eq!(written("1 Jan 2000 8:00 AM", "2027-03-09 17:30"), ["09 Mar 2027 05:30 PM"]);
        assert_eq!(written("08:00", "17:30"), ["17:30"]);
        assert!(Pattern::all_for("12.5 kg").is_empty() && Pattern::all_for("1.2.3").is_empty());
    }
}
