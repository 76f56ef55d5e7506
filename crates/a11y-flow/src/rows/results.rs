//! The file of results, which is also the only record of how far a job has come.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use a11y_core::text::{pluralize, quote_short};
use a11y_core::{Code, Error, Result};
use a11y_engine::{ReplaceableFile, csv_record, quote_path, without_formula};

use crate::format::parameters::is_secret_name;
use crate::rows::sheet::{Row, Sheet, column_key};

const MAX_BYTES: usize = 256 << 20;
const OWN_COLUMNS: [&str; 2] = ["status", "error"];
const MASKED: &str = "••••";
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Done,
    /// The app has refused the row.
    Rejected,
    /// Nothing that could enter the row was sent.
    Failed,
    /// The row may have been entered.
    InDoubt,
    Pending,
}

impl Status {
    pub(crate) const ALL: [Self; 5] =
        [Self::Done, Self::Rejected, Self::Failed, Self::InDoubt, Self::Pending];

    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Done => "done",
            Self::Rejected => "rejected",
            Self::Failed => "failed",
            Self::InDoubt => "in_doubt",
            Self::Pending => "pending",
        }
    }

    pub(crate) fn parse(text: &str) -> Option<Self> {
        match &*column_key(text) {
            "retry" => Some(Self::Pending),
            word => Self::ALL.into_iter().find(|status| status.as_str() == word),
        }
    }

    pub(crate) fn is_safe_to_run(self) -> bool {
        !matches!(self, Self::Done | Self::InDoubt)
    }
}

/// What the results say of one row, after the input's own columns.
#[derive(Clone)]
pub(crate) struct RowResult {
    pub(crate) kept: Vec<String>,
    pub(crate) status: Status,
    pub(crate) error: String,
}

/// The columns of the results for one input and one flow.
pub(crate) struct Layout<'a> {
    pub(crate) input: &'a Sheet,
    pub(crate) kept_names: &'a [&'a str],
}

impl Layout<'_> {
    fn headers(&self) -> Vec<String> {
        let own = || self.kept_names.iter().copied().chain(OWN_COLUMNS);
        let distinct = |name: &String| match own().any(|own| column_key(own) == column_key(name)) {
            true => format!("{name} (input)"),
            false => name.clone(),
        };
        self.input.headers.iter().map(distinct).chain(own().map(str::to_owned)).collect()
    }

    fn input_cells<'r>(&'r self, row: &'r Row) -> impl Iterator<Item = &'r str> {
        self.input.headers.iter().enumerate().map(|(index, name)| match row.cells.get(index) {
            Some(cell) if !cell.is_empty() && is_secret_name(name) => MASKED,
            cell => cell.map_or("", String::as_str),
        })
    }

    fn record(&self, row: &Row, result: &RowResult) -> Vec<u8> {
        let kept = (0..self.kept_names.len())
            .map(|index| result.kept.get(index).map_or("", String::as_str));
        let cells: Vec<_> = self
            .input_cells(row)
            .chain(kept)
            .chain([result.status.as_str(), &result.error])
            .collect();
        csv_record(&cells, self.input.delimiter)
    }

    /// Reads the results of an earlier run, and fails unless they are for the same rows.
    pub(crate) fn load(&self, path: &Path) -> Result<Sheet> {
        let headers = self.headers();
        let earlier =
            Sheet::load(path, MAX_BYTES, &headers.iter().map(String::as_str).collect::<Vec<_>>())?;
        let changed = |how: String| {
            let what = if self.input.is_shard() { "the shard or its input" } else { "the input" };
            Error::invalid(format!("{what} is not the one that {} is for: {how}; no row was run", quote_path(path)))
                .with_hint("put the file back as it was; new or corrected rows go in another file, with results of their own")
        };
        let is_same = |own: &str, copy: &str| own == copy || without_formula(own) == copy;
        let has_same_headers = earlier.headers.len() == headers.len()
            && headers.iter().zip(&earlier.headers).all(|(own, copy)| is_same(own, copy));
        if !has_same_headers {
            return Err(changed(format!(
                "the results should have the columns {}",
                headers.join(", ")
            )));
        }
        for (number, (row, copy)) in (1..).zip(self.input.rows().zip(earlier.rows())) {
            let copies = (0..).map(|index| copy.cells.get(index).map_or("", String::as_str));
            let mut cells = self.input_cells(&row).zip(copies).zip(&headers);
            if let Some(((own, copied), name)) =
                cells.find(|((own, copied), _)| !is_same(own, copied))
            {
                let [name, own, copied] = [name, own, copied].map(quote_short);
                return Err(changed(format!(
                    "in row {number}, {name} is {own}, and the results have {copied}"
                )));
            }
            self.result_of(&copy).map_err(|error| {
                error.map_message(|why| format!("{}, line {}: {why}", quote_path(path), copy.line))
            })?;
        }
        if earlier.row_count != self.input.row_count {
            return Err(changed(format!(
                "it has {}, and the results have {}",
                pluralize(self.input.row_count, "row"),
                earlier.row_count
            )));
        }
        Ok(earlier)
    }

    pub(crate) fn result_of(&self, row: &Row) -> Result<RowResult> {
        let mut own = row.cells.iter().skip(self.input.headers.len()).cloned();
        let kept = own.by_ref().take(self.kept_names.len()).collect();
        let word = own.next().unwrap_or_default();
        let status = Status::parse(&word).ok_or_else(|| {
            Error::invalid(format!("{} is no status", quote_short(&word)))
                .with_hint("write done for a row that is in the app, or retry for one that is not")
        })?;
        Ok(RowResult { kept, status, error: own.next().unwrap_or_default() })
    }
}

/// Fails if `row` was copied from the results of an earlier run, and could not be entered as it is there.
pub(crate) fn check_copied_row(input: &Sheet, row: &Row) -> Result<()> {
    let keys: Vec<_> = input.headers.iter().rev().take(2).rev().map(|it| column_key(it)).collect();
    let status =
        row.cells.get(input.headers.len().saturating_sub(2)).filter(|_| keys == OWN_COLUMNS);
    let Some(status) = status.and_then(|word| Status::parse(word)) else { return Ok(()) };
    let is_changed = |cell: &&String| {
        *cell == MASKED
            || cell.strip_prefix('\'').is_some_and(|rest| without_formula(rest) == **cell)
    };
    let problem = match row.cells.iter().find(is_changed) {
        _ if !status.is_safe_to_run() => format!("they say that it is {}", status.as_str()),
        Some(cell) => format!("they write {} in place of the real value", quote_short(cell)),
        None => return Ok(()),
    };
    Err(Error::invalid(format!("it looks like a row of earlier results, and {problem}"))
        .with_hint("copy the rows that are still to be entered from the first input"))
}

pub(crate) struct ResultsFile {
    file: ReplaceableFile,
    header_bytes: u64,
    /// Each row's status, and the length of its record.
    rows: Vec<(Status, u32)>,
    /// The file's time of change when it was last written here.
    written_at: Option<SystemTime>,
}

impl ResultsFile {
    /// `results` has one for each row of the input.
    pub(crate) fn create(
        path: PathBuf,
        layout: &Layout,
        results: impl Iterator<Item = RowResult>,
    ) -> Result<Self> {
        let mark = if layout.input.has_byte_order_mark { BYTE_ORDER_MARK } else { &[] };
        let header = [mark, &csv_record(&layout.headers(), layout.input.delimiter)].concat();
        let (file, mut rows) = (ReplaceableFile::new(path), Vec::new());
        file.replace(|out| {
            out.write_all(&header)?;
            layout.input.rows().zip(results).try_for_each(|(row, result)| {
                let record = layout.record(&row, &result);
                rows.push((result.status, record.len() as u32));
                out.write_all(&record)
            })
        })?;
        Ok(Self {
            written_at: time_of_change(file.path()),
            file,
            header_bytes: header.len() as u64,
            rows,
        })
    }

    pub(crate) fn path(&self) -> &Path {
        self.file.path()
    }

    pub(crate) fn status(&self, index: usize) -> Status {
        self.rows[index].0
    }

    pub(crate) fn count(&self, test: impl Fn(Status) -> bool) -> usize {
        self.rows.iter().filter(|(status, _)| test(*status)).count()
    }

    /// Returns once the result is on the disk.
    pub(crate) fn set(
        &mut self,
        layout: &Layout,
        index: usize,
        row: &Row,
        result: &RowResult,
    ) -> Result<()> {
        let path = self.file.path();
        if time_of_change(path) != self.written_at {
            let message = format!(
                "{} was changed or removed by another program during the run",
                quote_path(path)
            );
            return Err(Error::new(Code::Stale, message).with_hint("check it, and resume"));
        }
        let record = layout.record(row, result);
        let start = self.header_bytes
            + self.rows[..index].iter().map(|&(_, length)| u64::from(length)).sum::<u64>();
        let end = start + u64::from(self.rows[index].1);
        self.file.replace(|out| {
            let mut old = File::open(path)?;
            io::copy(&mut (&mut old).take(start), out)?;
            out.write_all(&record)?;
            old.seek(SeekFrom::Start(end))?;
            io::copy(&mut old, out).map(drop)
        })?;
        self.rows[index] = (result.status, record.len() as u32);
        self.written_at = time_of_change(path);
        Ok(())
    }
}

fn time_of_change(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|file| file.modified()).ok()
}
