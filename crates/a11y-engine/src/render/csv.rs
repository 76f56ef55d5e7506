//! Writes CSV in which no text can become a formula when a spreadsheet opens it.

use std::borrow::Cow;

use ::csv::{QuoteStyle, Terminator, WriterBuilder};

/// Spreadsheets in East Asian locales also take the full-width forms.
const FORMULA_STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
/// A spreadsheet may split a line at any of these, whichever one the file uses.
pub const CSV_DELIMITERS: [u8; 3] = [b',', b';', b'\t'];

/// Puts `'` before a text that a spreadsheet would evaluate. A number with a sign stays as it is.
pub fn without_formula(text: &str) -> Cow<'_, str> {
    let start = text.trim_start_matches(|c: char| c.is_whitespace() || c.is_control());
    let is_number = text.strip_prefix(['+', '-']).is_some_and(|digits| {
        let is_digit = |c: char| c.is_ascii_digit() || ".,".contains(c);
        digits.parse::<f64>().is_ok_and(f64::is_finite)
            || digits.trim_end_matches('%').chars().all(is_digit)
    });
    if start.starts_with(FORMULA_STARTS) && !is_number {
        format!("'{text}").into()
    } else {
        text.into()
    }
}

/// One record with its line end.
pub fn csv_record(cells: &[impl AsRef<str>], delimiter: u8) -> Vec<u8> {
    let cells: Vec<_> = cells.iter().map(|cell| without_formula(cell.as_ref())).collect();
    let mut bytes = cells.iter().flat_map(|cell| cell.bytes());
    let may_be_split = bytes.any(|byte| byte != delimiter && CSV_DELIMITERS.contains(&byte));
    let mut writer = WriterBuilder::new()
        .delimiter(delimiter)
        .terminator(Terminator::CRLF)
        .quote_style(if may_be_split { QuoteStyle::Always } else { QuoteStyle::Necessary })
        .buffer_capacity(256)
        .from_writer(Vec::new());
    // Writing to memory cannot fail.
    _ = writer.write_record(cells.iter().map(|cell| cell.as_bytes()));
    writer.into_inner().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_become_text_and_numbers_stay() {
        for text in ["=1+1", "+SUM(A1)", "-2+3", "@A1", " =1", "\t=1", "\r=1", "＝1", "-inf", "- a"]
        {
            assert_eq!(without_formula(text), format!("'{text}"));
        }
        for text in ["007", "-12.50", "+4930123", "-1,5", "-5%", "-1e-3", "-", "a=b", "'=1", ""] {
            assert_eq!(without_formula(text), text);
        }
    }

    #[test]
    fn another_delimiter_cannot_start_a_cell() {
        assert_eq!(csv_record(&["a", "b,c"], b','), b"a,\"b,c\"\r\n");
        assert_eq!(csv_record(&["a;=1", "b"], b','), b"\"a;=1\",\"b\"\r\n");
    }
}
