//! Reads a CSV file as people save it. Every value stays the text that it is in the file.

use std::cmp::Reverse;
use std::path::Path;

use a11y_core::text::{pluralize, quote_short};
use a11y_core::{Error, Result};
use a11y_engine::{CSV_DELIMITERS, quote_path};
use csv::{ReaderBuilder, StringRecord, Terminator};

use crate::format::file::read_file;
use crate::format::yaml::at_line;
use crate::shard::Shard;

const MAX_ROWS: usize = 100_000;
const MAX_COLUMNS: usize = 2000;
/// The header is looked for among so many lines that are not blank.
const MAX_HEADER_POSITION: usize = 30;
const TOTAL_LABELS: [&str; 10] = [
    "total",
    "totals",
    "subtotal",
    "grand_total",
    "sum",
    "summe",
    "gesamt",
    "totale",
    "totaal",
    "итого",
];

pub(crate) struct Sheet {
    /// From the header's end, with `\n` for every line end.
    body: String,
    body_line: usize,
    pub(crate) delimiter: u8,
    pub(crate) has_byte_order_mark: bool,
    /// Whether a space follows each delimiter, as in a file that was typed.
    is_spaced: bool,
    pub(crate) headers: Vec<String>,
    pub(crate) header_line: usize,
    /// How many lines that are not blank come before the header.
    pub(crate) title_lines: usize,
    pub(crate) row_count: usize,
    shard: Shard,
}

#[derive(Clone)]
pub(crate) struct Row {
    pub(crate) line: usize,
    /// One for each header, unless the line ends early.
    pub(crate) cells: Vec<String>,
}

struct Record<'a> {
    line: usize,
    fields: StringRecord,
    /// As it is in the file, without its line end.
    source: &'a str,
    /// The offset at which the next one starts.
    end: usize,
}

/// The form in which a column's name is compared with a parameter's.
pub(crate) fn column_key(name: &str) -> String {
    let name = name.to_lowercase();
    name.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("_")
}

fn is_blank(text: &str) -> bool {
    text.trim().is_empty()
}

/// The records that are not blank.
fn records(text: &str, delimiter: u8, first_line: usize) -> impl Iterator<Item = Record<'_>> {
    let mut reader = ReaderBuilder::new()
        .delimiter(delimiter)
        .terminator(Terminator::Any(b'\n'))
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let (mut start, mut line) = (0, first_line);
    let all = std::iter::from_fn(move || {
        let mut fields = StringRecord::new();
        // The text is in memory and is Unicode, so reading it cannot fail.
        reader.read_record(&mut fields).ok()?.then_some(())?;
        let end = reader.position().byte() as usize;
        let whole = text.get(std::mem::replace(&mut start, end)..end)?;
        let source = whole.trim_start_matches('\n');
        let own_line = line + whole.len() - source.len();
        line += whole.matches('\n').count();
        Some(Record {
            line: own_line,
            fields,
            source: source.strip_suffix('\n').unwrap_or(source),
            end,
        })
    });
    all.filter(|record| !record.fields.iter().all(is_blank))
}

impl Record<'_> {
    /// The number of fields up to the last that is not blank.
    fn width(&self) -> usize {
        self.fields.len() - self.fields.iter().rev().take_while(|field| is_blank(field)).count()
    }

    /// The csv crate accepts any quotes, and would then join rows or drop characters.
    fn cells(&self, is_spaced: bool) -> Result<Vec<String>> {
        let (mut rest, mut cells) = (self.source, Vec::new());
        for field in &self.fields {
            let is_quoted = rest.starts_with('"');
            let written = if is_quoted {
                format!("\"{}\"", field.replace('"', "\"\""))
            } else {
                field.to_owned()
            };
            let cell = if is_spaced && !is_quoted { field.trim_start_matches(' ') } else { field };
            let Some(after) = rest.strip_prefix(&written) else {
                let message = format!(
                    "the quotes of column {} are not closed, or text follows them",
                    cells.len() + 1
                );
                return Err(at_line(self.line, message)
                    .with_hint("put the whole value in quotes, and double each quote inside it"));
            };
            if !is_quoted && is_spaced && cell.starts_with('"') {
                let message =
                    format!("a space comes before the quotes of column {}", cells.len() + 1);
                return Err(at_line(self.line, message).with_hint("remove that space"));
            }
            rest = after.get(1..).unwrap_or_default();
            cells.push(cell.to_owned());
        }
        Ok(cells)
    }
}

/// Spreadsheets often have a row of units under the header, and rows of totals further down.
fn decoration_in(record: &Record, columns: usize, rows_above: usize) -> Option<&'static str> {
    let filled: Vec<_> =
        record.fields.iter().map(str::trim).filter(|cell| !cell.is_empty()).collect();
    let is_unit = |cell: &&str| {
        let is_bracketed = cell.starts_with(['(', '[']) && cell.ends_with([')', ']']);
        !cell.contains(|c: char| c.is_ascii_digit())
            && (is_bracketed || !cell.contains(char::is_alphabetic))
    };
    let is_total = |(label, rest): (&&str, &[&str])| {
        TOTAL_LABELS.contains(&&*column_key(label))
            && rest.iter().all(|cell| cell.contains(|c: char| c.is_ascii_digit()))
    };
    match rows_above {
        _ if filled.len() >= columns => None,
        0 => filled.iter().all(is_unit).then_some("units"),
        _ => filled.split_first().is_some_and(is_total).then_some("totals"),
    }
}

fn decode(bytes: &[u8]) -> Result<(String, bool)> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    let is_wrong = |c| c == '\0' || (is_malformed && c == char::REPLACEMENT_CHARACTER);
    match text.lines().position(|line| line.contains(is_wrong)) {
        None => Ok((text, encoding_rs::Encoding::for_bom(bytes).is_some())),
        Some(index) => {
            Err(at_line(index + 1, "this is not UTF-8, nor UTF-16 with a byte order mark")
                .with_hint(
                    "save the file as CSV in UTF-8; in Excel, that is the type \"CSV UTF-8\"",
                ))
        }
    }
}

/// Excel takes a first line such as `sep=;` to name the delimiter.
fn declared_delimiter(text: &str) -> Option<u8> {
    let line = text.lines().next()?.trim_matches('"').to_lowercase();
    match line.strip_prefix("sep=")?.as_bytes() {
        &[delimiter] if delimiter.is_ascii() && delimiter != b'"' => Some(delimiter),
        _ => None,
    }
}

impl Sheet {
    pub(crate) fn load(path: &Path, max_bytes: usize, names: &[&str]) -> Result<Self> {
        let bytes = read_file(path, max_bytes)?;
        if bytes.len() > max_bytes {
            return Err(Error::invalid(format!(
                "{} is longer than {max_bytes} bytes",
                quote_path(path)
            ))
            .with_hint("split it"));
        }
        Self::parse(&bytes, names)
            .map_err(|error| error.map_message(|why| format!("{}, {why}", quote_path(path))))
    }

    /// The header is the line that has the most of `names`. Every row is checked.
    pub(crate) fn parse(bytes: &[u8], names: &[&str]) -> Result<Self> {
        let (text, has_byte_order_mark) = decode(bytes)?;
        let keys: Vec<_> = names.iter().map(|name| column_key(name)).collect();
        let declared = declared_delimiter(&text);
        let mut candidates = Vec::new();
        for &delimiter in declared.as_ref().map_or(&CSV_DELIMITERS[..], std::slice::from_ref) {
            let lines = records(&text, delimiter, 1).skip(usize::from(declared.is_some()));
            for (position, record) in lines.take(MAX_HEADER_POSITION).enumerate() {
                // `a,b` is not the one column `a_b`.
                let is_split = |field: &&str| {
                    record.fields.len() > 1
                        || !field.bytes().any(|byte| CSV_DELIMITERS.contains(&byte))
                };
                let own: Vec<_> = record.fields.iter().filter(is_split).map(column_key).collect();
                let matches = keys.iter().filter(|key| own.contains(key)).count();
                candidates.push((
                    (matches, record.width(), Reverse(record.line)),
                    delimiter,
                    position,
                    record,
                ));
            }
        }
        let best = candidates
            .iter()
            .map(|(rank, ..)| *rank)
            .max()
            .ok_or_else(|| at_line(1, "the file is empty"))?;
        candidates.retain(|(rank, ..)| *rank == best);
        if best.0 == 0 {
            let (.., record) = &candidates[0];
            let found: Vec<_> = record.fields.iter().take(20).map(quote_short).collect();
            return Err(at_line(record.line, format!("no column is named {}", names.join(" or ")))
                .with_details([format!("that line has: {}", found.join(", "))])
                .with_hint(
                    "name the columns in a header, with commas, semicolons or tabs between them",
                ));
        }

        // With one column, the header does not tell the delimiter.
        let mut first_error = None;
        for (_, delimiter, title_lines, header) in candidates {
            let is_spaced = header.width() > 1
                && header
                    .fields
                    .iter()
                    .take(header.width())
                    .skip(1)
                    .all(|name| name.starts_with(' '));
            let names = header.fields.iter().take(header.width());
            let mut sheet = Self {
                body: text[header.end..].to_owned(),
                body_line: header.line + header.source.matches('\n').count() + 1,
                delimiter,
                has_byte_order_mark,
                is_spaced,
                headers: names.map(|name| name.trim().to_owned()).collect(),
                header_line: header.line,
                title_lines,
                row_count: 0,
                shard: Shard::WHOLE,
            };
            match sheet.count_rows() {
                Ok(count) => {
                    sheet.row_count = count;
                    return Ok(sheet);
                }
                // The header may as well lack a name.
                Err(error) if sheet.records().all(|record| record.width() > 1) => {
                    return Err(error);
                }
                Err(error) => _ = first_error.get_or_insert(error),
            }
        }
        Err(first_error.unwrap_or_else(|| at_line(1, "the file is empty")))
    }

    fn records(&self) -> impl Iterator<Item = Record<'_>> {
        records(&self.body, self.delimiter, self.body_line)
    }

    fn count_rows(&self) -> Result<usize> {
        if self.headers.len() > MAX_COLUMNS {
            return Err(at_line(
                self.header_line,
                format!("a file has at most {MAX_COLUMNS} columns"),
            ));
        }
        let mut count = 0;
        for record in self.records() {
            if let Some(kind) = decoration_in(&record, self.headers.len(), count) {
                return Err(at_line(record.line, format!("it looks like a row of {kind}, and would be entered as data"))
                    .with_hint("remove it; if it is data, fill in its empty cells, or enter it in a run of its own"));
            }
            let (cells, columns) = (record.cells(self.is_spaced)?, self.headers.len());
            if record.width() > columns {
                let message = format!(
                    "it has {}, but the header names {}",
                    pluralize(record.width(), "value"),
                    pluralize(columns, "column")
                );
                let delimiter = quote_short(&char::from(self.delimiter).to_string());
                return Err(at_line(record.line, message).with_hint(format!(
                    "put a value that holds {delimiter} in quotes, or name every column"
                )));
            }
            let is_header =
                |(cell, name): (&String, &String)| cell.trim().eq_ignore_ascii_case(name);
            if cells.len() >= columns && cells.iter().zip(&self.headers).all(is_header) {
                return Err(at_line(record.line, "it repeats the header")
                    .with_hint("remove one of the two lines"));
            }
            count += 1;
            if count > MAX_ROWS {
                return Err(at_line(record.line, format!("a file has at most {MAX_ROWS} rows"))
                    .with_hint("split it"));
            }
        }
        Ok(count)
    }

    pub(crate) fn is_shard(&self) -> bool {
        self.shard != Shard::WHOLE
    }

    /// From now on it has only the rows of `shard`.
    pub(crate) fn keep_only(&mut self, shard: Shard) {
        (self.shard, self.row_count) = (shard, shard.pick(0..self.row_count).count());
    }

    pub(crate) fn rows(&self) -> impl Iterator<Item = Row> {
        self.shard.pick(self.records()).map(|record| {
            let mut cells = record.cells(self.is_spaced).unwrap_or_default();
            cells.truncate(self.headers.len());
            Row { line: record.line, cells }
        })
    }
}

#[cfg(test)]
mod tests {
    use a11y_engine::csv_record;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn read(bytes: impl AsRef<[u8]>) -> Result<Vec<Vec<String>>, String> {
        let sheet = Sheet::parse(bytes.as_ref(), &["order_id", "name"])
            .map_err(|error| error.message().to_owned())?;
        Ok(sheet.rows().map(|row| row.cells).collect())
    }

    #[test]
    fn every_way_of_saving_gives_the_same_rows() {
        let clean = "order_id,name\n007,\"Zoë, \"\"Z\"\"\"\n8,\"two\nlines\"\n";
        let utf16: Vec<_> = "\u{feff}"
            .encode_utf16()
            .chain(clean.encode_utf16())
            .flat_map(u16::to_le_bytes)
            .collect();
        let variants: [Vec<u8>; 9] = [
            clean.replace('\n', "\r\n").into(),
            clean.replace('\n', "\r").into(),
            format!("\u{feff}{}", clean.trim_end()).into(),
            utf16,
            format!("Orders, March\n,\n\n{clean},\n \n").into(),
            format!("Name\n{}", clean.replace("order_id,name", "Order ID,NAME,")).into(),
            "order_id;name\n007;\"Zoë, \"\"Z\"\"\"\n;\n8;\"two\nlines\"".into(),
            "order_id\tname\n007\tZoë, \"Z\"\n8\t\"two\nlines\"".into(),
            "sep=|\norder_id|name\n007|Zoë, \"Z\"\n8|\"two\nlines\"".into(),
        ];
        assert_eq!(read(clean).unwrap(), [["007", "Zoë, \"Z\""], ["8", "two\nlines"]]);
        for variant in variants {
            assert_eq!(read(&variant), read(clean), "{}", String::from_utf8_lossy(&variant));
        }
        assert_eq!(read("order_id, name\n007, Ada").unwrap(), [["007", "Ada"]]);
        assert_eq!(read("name\nAda\nHopper, Grace").unwrap(), [["Ada"], ["Hopper, Grace"]]);
    }

    #[test]
    fn what_is_ambiguous_is_refused_with_its_line() {
        let cases: [(&[u8], &str); 11] = [
            (b"order_id,name,amount\n1,Ada,5\nTotal:,,5", "line 3: it looks like a row of totals"),
            (b"order_id,name,amount\n,,(EUR)\n1,Ada,5", "line 2: it looks like a row of units"),
            (b"", "line 1: the file is empty"),
            (b"id,who\n1,Ada", "line 1: no column is named order_id or name"),
            (b"order_id,name\n\n1,Zo\xeb", "line 3: this is not UTF-8"),
            (b"n\0a\0m\0e\0", "line 1: this is not UTF-8"),
            (b"order_id,name\n1,\"a\nb\"\n\n2,Hopper, Grace", "line 5: it has 3 values"),
            (b"order_id,name\n1,\"Ada\n2,Grace\n", "line 2: the quotes of column 2"),
            (b"order_id,name\n1,\"Big\" Joe", "line 2: the quotes of column 2"),
            (b"order_id,name\n1,Ada\nORDER_ID,Name", "line 3: it repeats the header"),
            (b"name\nAda,1\nGrace,2", "line 2: it has 2 values"),
        ];
        for (bytes, start) in cases {
            let message = read(bytes).unwrap_err();
            assert!(message.starts_with(start), "{message}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn written_rows_read_back(rows in prop::collection::vec(["x[ab,;\t\"\n é']{0,6}", "[ab,;\t\"\n é']{0,6}"], 0..5), delimiter in prop::sample::select(&CSV_DELIMITERS[..])) {
            let mut bytes = csv_record(&["order_id", "name"], delimiter);
            bytes.extend(rows.iter().flat_map(|row| csv_record(row, delimiter)));
            prop_assert_eq!(read(bytes).unwrap(), rows);
        }

        #[test]
        fn any_text_is_read_or_refused_with_a_line(text in "(name|order_id|sep=|[,;\t\"\n\r é\u{feff}]){0,14}") {
            prop_assert!(read(text).err().is_none_or(|message| message.starts_with("line ")));
        }
    }
}
