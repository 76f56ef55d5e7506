//! `a11y stats`: sums up audit logs by tool and verdict.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use a11y_core::text::{one_line, pluralize};
use a11y_core::{Error, Result};
use a11y_engine::{MAX_ROTATED_LOGS, quote_path, rotated_log};
use serde::{Deserialize, Serialize};
use serde_json::json;

/// A line of the log is a hundredth of this. Another kind of file must not fill the memory.
const MAX_LINE_BYTES: u64 = 64 << 10;

#[derive(clap::Args)]
pub(crate) struct StatsRequest {
    /// The logs. Default: that of the audit_log setting, with its older files
    pub(crate) files: Vec<PathBuf>,
    /// Only the calls of the last while, as in 30m, 24h or 7d
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    since: Option<Duration>,
}

#[derive(Deserialize)]
struct Line {
    time: String,
    tool: String,
    verdict: String,
    /// The first release wrote no durations.
    ms: Option<f64>,
}

#[derive(Default)]
struct Tally {
    /// The number of calls and their durations, by tool and verdict.
    groups: BTreeMap<(String, String), (usize, Vec<f64>)>,
    unreadable_lines: usize,
}

#[derive(Serialize)]
struct Row {
    tool: String,
    verdict: String,
    calls: usize,
    median_ms: Option<f64>,
    p95_ms: Option<f64>,
    max_ms: Option<f64>,
}

impl Tally {
    fn add_file(&mut self, path: &Path, start: SystemTime) -> io::Result<()> {
        let (mut file, mut bytes) = (BufReader::new(File::open(path)?), Vec::new());
        while (&mut file).take(MAX_LINE_BYTES).read_until(b'\n', &mut bytes)? > 0 {
            let text = String::from_utf8_lossy(&bytes);
            let text = text.trim_start_matches('\u{feff}').trim();
            let line = serde_json::from_str::<Line>(text).ok();
            match line.and_then(|line| Some((humantime::parse_rfc3339(&line.time).ok()?, line))) {
                Some((time, _)) if time < start => {}
                Some((_, Line { tool, verdict, ms, .. })) => {
                    let (calls, durations) = self.groups.entry((tool, verdict)).or_default();
                    *calls += 1;
                    durations.extend(ms);
                }
                None => self.unreadable_lines += usize::from(!text.is_empty()),
            }
            bytes.clear();
        }
        Ok(())
    }

    fn into_rows(self) -> Vec<Row> {
        let row = |((tool, verdict), (calls, mut durations)): (_, (_, Vec<f64>))| {
            durations.sort_by(f64::total_cmp);
            let [median_ms, p95_ms, max_ms] = [50, 95, 100].map(|percent| {
                Some(durations[(durations.len() * percent).div_ceil(100).checked_sub(1)?])
            });
            Row { tool, verdict, calls, median_ms, p95_ms, max_ms }
        };
        self.groups.into_iter().map(row).collect()
    }
}

fn table(rows: &[Row]) -> Vec<String> {
    let time = |ms: Option<f64>| ms.map_or("-".to_owned(), |ms| format!("{ms:.1}"));
    let cells = |row: &Row| {
        let [median, p95, max] = [row.median_ms, row.p95_ms, row.max_ms].map(time);
        [one_line(&row.tool), one_line(&row.verdict), row.calls.to_string(), median, p95, max]
    };
    let header = ["tool", "verdict", "calls", "median ms", "p95 ms", "max ms"].map(str::to_owned);
    let all: Vec<_> = [header].into_iter().chain(rows.iter().map(cells)).collect();
    let width = |column: usize| all.iter().map(|row| row[column].len()).max().unwrap_or_default();
    let widths: [usize; 6] = std::array::from_fn(width);
    let cell = |(column, text): (usize, &String)| match column {
        0 | 1 => format!("{text:<0$}", widths[column]),
        _ => format!("{text:>0$}", widths[column]),
    };
    all.iter().map(|row| Vec::from_iter(row.iter().enumerate().map(cell)).join("  ")).collect()
}

/// `log` is that of the settings.
pub(crate) fn run(request: StatsRequest, log: Option<PathBuf>, as_json: bool) -> Result<String> {
    let files = match log {
        _ if !request.files.is_empty() => request.files,
        Some(log) => {
            let older = (1..=MAX_ROTATED_LOGS).map(|number| rotated_log(&log, number));
            older.filter(|path| path.exists()).chain([log.clone()]).collect()
        }
        None => {
            return Err(Error::invalid("there is no audit log to sum up")
                .with_hint("name its file, or set audit_log"));
        }
    };
    let start = request.since.and_then(|time| SystemTime::now().checked_sub(time));
    let mut tally = Tally::default();
    for path in &files {
        tally.add_file(path, start.unwrap_or(SystemTime::UNIX_EPOCH)).map_err(|error| {
            Error::invalid(format!("cannot read {}: {error}", quote_path(path)))
        })?;
    }
    let (unreadable, rows) = (tally.unreadable_lines, tally.into_rows());
    if rows.is_empty() && unreadable > 0 && start.is_none() {
        return Err(Error::invalid(format!("{} is no audit log in UTF-8", quote_path(&files[0]))));
    }
    let calls: usize = rows.iter().map(|row| row.calls).sum();
    if as_json {
        return Ok(
            json!({"calls": calls, "rows": rows, "unreadable_lines": unreadable}).to_string()
        );
    }
    let mut lines = if rows.is_empty() { Vec::new() } else { table(&rows) };
    lines.push(format!("{} in {}", pluralize(calls, "call"), pluralize(files.len(), "file")));
    lines.extend((unreadable > 0).then(|| format!("not read: {}", pluralize(unreadable, "line"))));
    Ok(lines.join("\n"))
}
