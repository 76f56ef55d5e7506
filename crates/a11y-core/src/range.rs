//! Parses ranges as callers write them: counted from 1 and inclusive. `3:40` selects characters or
//! rows, and `A1:D20` selects cells.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use crate::text::quote_short;
use crate::{Error, Result};

/// A parsed range, counted from 0. An open end is `usize::MAX`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    pub rows: Range<usize>,
    pub columns: Option<Range<usize>>,
}

/// `A` for 0, `AA` for 26.
pub fn column_name(column: usize) -> String {
    let letter = char::from(b'A' + (column % 26) as u8);
    (column / 26).checked_sub(1).map(column_name).unwrap_or_default() + &letter.to_string()
}

pub fn cell_name(row: usize, column: usize) -> String {
    format!("{}{}", column_name(column), row + 1)
}

/// Parses a name such as `B7` into its row and column, counted from 1. Either may be missing.
fn parse_corner(text: &str) -> Option<(Option<usize>, Option<usize>)> {
    let text = text.trim().replace('$', "");
    let (letters, digits) = text.split_at(text.bytes().take_while(u8::is_ascii_alphabetic).count());
    let next =
        |sum: usize, letter: u8| sum * 26 + usize::from(letter.to_ascii_uppercase() - b'A') + 1;
    let column = (letters.len() <= 3).then(|| letters.bytes().fold(0, next))?;
    let row =
        if digits.is_empty() { None } else { Some(digits.parse().ok().filter(|&row| row > 0)?) };
    Some((row, Some(column).filter(|&column| column > 0)))
}

/// The row and the column of a cell's name, counted from 0.
pub fn parse_cell(name: &str) -> Option<(usize, usize)> {
    let (row, column) = parse_corner(name)?;
    Some((row? - 1, column? - 1))
}

impl FromStr for Span {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (first, last) = text.split_once([':', '-']).unwrap_or((text, text));
        let between = |first: Option<usize>, last: Option<usize>| {
            Some(first.unwrap_or(1) - 1..last.unwrap_or(usize::MAX)).filter(|all| !all.is_empty())
        };
        let span = || {
            let (first, last) = (parse_corner(first)?, parse_corner(last)?);
            let columns = match (first.1, last.1) {
                (None, None) => None,
                (Some(_), Some(_)) => Some(between(first.1, last.1)?),
                _ => return None,
            };
            Some(Self { rows: between(first.0, last.0)?, columns })
        };
        span().ok_or_else(|| {
            Error::invalid(format!("{} is not a range", quote_short(text)))
                .with_hint("give FIRST:LAST, counted from 1, as in 3:40, or cells as in A1:D20")
        })
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Range { start, end } = self.rows;
        let end = if end == usize::MAX { String::new() } else { end.to_string() };
        match &self.columns {
            None => write!(f, "{}:{end}", start + 1),
            Some(columns) if columns.len() == 1 && self.rows.len() == 1 => {
                f.write_str(&cell_name(start, columns.start))
            }
            Some(columns) => {
                let last = column_name(columns.end.saturating_sub(1));
                write!(f, "{}:{last}{end}", cell_name(start, columns.start))
            }
        }
    }
}
