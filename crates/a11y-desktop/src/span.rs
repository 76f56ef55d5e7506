//! Ranges of characters, rows and cells.

use std::fmt;
use std::ops::{RangeFrom, RangeInclusive};

use a11y_core::range::column_name;

/// Characters, rows or cells. It counts from 1 and includes both ends, as a sheet does.
///
/// `3..=40` and `3..` convert into one, and so does a text such as `"3:40"`, `"A1:D20"` or `"B:B"`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span(String);

impl Span {
    /// One cell: row 7 and column 2 are `B7`.
    pub fn cell(row: usize, column: usize) -> Self {
        Self(cell_name(row, column))
    }

    /// A block of cells.
    pub fn cells(rows: RangeInclusive<usize>, columns: RangeInclusive<usize>) -> Self {
        Self(format!(
            "{}:{}",
            cell_name(*rows.start(), *columns.start()),
            cell_name(*rows.end(), *columns.end())
        ))
    }
}

/// Column 0 gets a name that is refused where the span is used.
fn cell_name(row: usize, column: usize) -> String {
    format!(
        "{}{row}",
        column.checked_sub(1).map_or_else(|| "column 0, row ".to_owned(), column_name)
    )
}

impl From<RangeInclusive<usize>> for Span {
    fn from(range: RangeInclusive<usize>) -> Self {
        Self(format!("{}:{}", range.start(), range.end()))
    }
}

impl From<RangeFrom<usize>> for Span {
    fn from(range: RangeFrom<usize>) -> Self {
        Self(format!("{}:", range.start))
    }
}

impl<T: AsRef<str> + ?Sized> From<&T> for Span {
    fn from(text: &T) -> Self {
        Self(text.as_ref().to_owned())
    }
}

impl From<String> for Span {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
