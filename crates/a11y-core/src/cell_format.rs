//! How a cell of a sheet is formatted.

use std::fmt;

use crate::text::quote;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CellFormat {
    /// The code of its number format, such as `#,##0.00`. Empty for the general format.
    pub number: String,
    pub font: String,
    /// The rest, where it is not the default: `10pt`, `bold`, `background=#ffff00` and the like.
    pub style: Vec<String>,
}

impl CellFormat {
    /// Whether the cell keeps as text whatever is entered in it.
    pub fn is_text(&self) -> bool {
        self.number == "@"
    }
}

impl fmt::Display for CellFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quoted = [("number", &self.number), ("font", &self.font)]
            .into_iter()
            .filter(|(_, text)| !text.is_empty())
            .map(|(name, text)| format!("{name}={}", quote(text)));
        f.write_str(&quoted.chain(self.style.iter().cloned()).collect::<Vec<_>>().join(" "))
    }
}
