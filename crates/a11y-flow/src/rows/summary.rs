//! The reply to a run for each row.

use std::fmt;
use std::path::{Path, PathBuf};

use a11y_core::text::{pluralize, truncate};
use a11y_core::{Code, Error, Result};
use a11y_engine::{Reply, quote_path};
use serde::Serialize;

use crate::rows::results::{RowResult, Status};

const MAX_LISTED: usize = 20;
const MAX_LISTED_CHARS: usize = 400;

#[derive(Serialize)]
struct AllDone {
    rows: usize,
    /// How many were entered by this run, and not by an earlier one.
    entered: usize,
    path: PathBuf,
}

impl fmt::Display for AllDone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} done", pluralize(self.rows, "row"))?;
        if self.entered < self.rows {
            write!(f, ", {} of them in this run", self.entered)?;
        }
        write!(f, "\nthe results are in {}", quote_path(&self.path))
    }
}

/// `stop` says why the run has ended early.
pub(crate) fn summarize(
    results: impl Iterator<Item = RowResult>,
    path: &Path,
    entered: usize,
    stop: Option<Error>,
) -> Result<Reply> {
    let (mut counts, mut doubts, mut others) = ([0; Status::ALL.len()], Vec::new(), Vec::new());
    for (number, RowResult { status, error, .. }) in (1..).zip(results) {
        counts[status as usize] += 1;
        let lines = match status {
            Status::Done | Status::Pending => continue,
            Status::InDoubt => &mut doubts,
            Status::Rejected | Status::Failed => &mut others,
        };
        if lines.len() < MAX_LISTED {
            lines.push(format!(
                "row {number} {}: {}",
                status.as_str(),
                truncate(&error, MAX_LISTED_CHARS)
            ));
        }
    }
    let (count, rows) = (|status: Status| counts[status as usize], counts.iter().sum());
    if count(Status::Done) == rows && stop.is_none() {
        return Ok(Reply::new(AllDone { rows, entered, path: path.to_owned() }));
    }
    let present = Status::ALL.into_iter().filter(|&status| count(status) > 0);
    let totals: Vec<_> =
        present.map(|status| format!("{} {}", count(status), status.as_str())).collect();
    let unlisted =
        rows - count(Status::Done) - count(Status::Pending) - doubts.len() - others.len();
    let code = match &stop {
        _ if !doubts.is_empty() => Code::InDoubt,
        Some(stop) => stop.code(),
        None => Code::Drift,
    };
    let hint = match doubts.is_empty() {
        true => "resume runs the rows that are not done",
        false => {
            "look in the app for each row in doubt; then resume, with decide ROW=done if it is there, or ROW=retry if it is not"
        }
    };
    let stop_lines = stop
        .iter()
        .flat_map(|stop| [&[format!("stopped: {}", stop.message())], stop.seen()].concat());
    Err(Error::new(code, format!("of {}: {}", pluralize(rows, "row"), totals.join(", ")))
        .with_details(stop_lines)
        .with_details(doubts)
        .with_details(others)
        .with_details((unlisted > 0).then(|| format!("… and {unlisted} more")))
        .with_details([format!("the results are in {}", quote_path(path))])
        .with_hint(hint)
        .after_sending())
}
