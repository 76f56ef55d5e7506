//! A flow with its rows: checks them all, and then enters those that are safe to enter.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use a11y_core::text::{pluralize, quote_short};
use a11y_core::{Code, Error, Interruption, Result};
use a11y_engine::{OutputFile, Reply, StepChecks, quote_path};
use parking_lot::Mutex;

use crate::format::bindings::Bindings;
use crate::format::script::Script;
use crate::key;
use crate::replay::check::check_steps;
use crate::replay::context::RunContext;
use crate::replay::evidence::MAX_WITH_EVIDENCE;
use crate::replay::junit::TestCase;
use crate::replay::playback::Playback;
use crate::request::RowsRequest;
use crate::rows::columns::{Columns, require_one_line};
use crate::rows::entry::{Entered, Entry, Risk, describe, risks_of};
use crate::rows::lock::ResultsLock;
use crate::rows::rejections::InferredRejections;
use crate::rows::results::{Layout, ResultsFile, RowResult, Status, check_copied_row};
use crate::rows::sheet::{Row, Sheet, column_key};
use crate::rows::summary::summarize;
use crate::shard::Shard;

const MAX_INPUT_BYTES: usize = 32 << 20;
/// After so many new rows in a row have failed without the app rejecting them, the fault is not in the rows.
const MAX_FAILURES_IN_A_ROW: usize = 10;
const INTERRUPTED: &str = "the run ended while this row was being entered";
const DECIDED: &str = "it was in doubt, and was marked as done with decide";

/// A flow and its rows, all of which have been checked.
pub(crate) struct Job<'a> {
    script: &'a Script,
    params: &'a BTreeMap<String, String>,
    request: &'a RowsRequest,
    input_path: PathBuf,
    input: Sheet,
    columns: Columns,
    kept_names: Vec<&'a str>,
    risks: Vec<Risk>,
}

/// The results of a job, which no other run can write for as long as this exists.
pub(crate) struct OpenResults {
    file: ResultsFile,
    rejections: InferredRejections,
    _lock: ResultsLock,
}

impl<'a> Job<'a> {
    pub(crate) fn check(
        context: RunContext,
        script: &'a Script,
        params: &'a BTreeMap<String, String>,
        request: &'a RowsRequest,
    ) -> Result<Self> {
        let (inputs, kept_names) = (script.inputs(), script.kept_names());
        let names: Vec<_> = inputs.iter().map(|input| &*input.name).collect();
        if names.iter().all(|name| params.contains_key(*name)) {
            return Err(Error::invalid("the flow has no parameter that a column could fill")
                .with_hint("write ${name} where the column name is to go"));
        }
        if let Some(name) =
            kept_names.iter().find(|name| matches!(&*column_key(name), "status" | "error"))
        {
            return Err(Error::invalid(format!(
                "into is {name}, which the results have a column for already"
            ))
            .with_hint("give it another name"));
        }
        let input_path = context.executor.caller().folders().resolve(request.input.trim())?;
        let input = Sheet::load(&input_path, MAX_INPUT_BYTES, &names)?;
        let in_file =
            |error: Error| error.map_message(|why| format!("{}, {why}", quote_path(&input_path)));
        let columns = Columns::pair(&input, &inputs, params).map_err(in_file)?;
        if input.row_count == 0 {
            return Err(Error::invalid(format!(
                "{} has no row under its header",
                quote_path(&input_path)
            )));
        }
        let mut job = Self {
            script,
            params,
            request,
            input_path: input_path.clone(),
            input,
            columns,
            kept_names,
            risks: Vec::new(),
        };
        let (mut infos, mask) = (Vec::new(), || context.executor.engine().mask());
        let one_line_columns = job.columns.used_as_one_line(script);
        for (number, row) in (1..).zip(job.input.rows()) {
            if context.executor.is_cancelled() {
                return Err(Error::interrupted(Interruption::Cancelled));
            }
            let check = |bindings: Bindings| {
                // A message may quote a value.
                let checked = check_steps(context.toolbox, &bindings, &|tool| {
                    context.executor.require_offered(tool)
                });
                checked
                    .inspect_err(|_| context.declare_secrets(&bindings))
                    .map_err(|error| mask().error(error))
            };
            let in_row = |error: Error| {
                in_file(error.map_message(|why| format!("line {} (row {number}): {why}", row.line)))
            };
            require_one_line(&row, &one_line_columns).map_err(in_row)?;
            check_copied_row(&job.input, &row).map_err(in_row)?;
            infos = job.bindings(&row).and_then(check).map_err(in_row)?;
        }
        let uses_row: Vec<_> =
            script.steps.iter().map(|step| job.columns.are_used_by(script, step)).collect();
        job.risks = risks_of(&infos, &uses_row);
        Ok(job)
    }

    /// The whole file has been checked by then, so a fault in it stops every shard.
    pub(crate) fn keep_only(&mut self, shard: Shard) {
        self.input.keep_only(shard);
    }

    pub(crate) fn row_count(&self) -> usize {
        self.input.row_count
    }

    /// What the caller should know about how the file was read.
    pub(crate) fn notes(&self) -> Vec<String> {
        let Sheet { title_lines, header_line, .. } = self.input;
        let title = (title_lines > 0).then(|| {
            format!("the header is on line {header_line}; what is above it is not entered")
        });
        let unused = Some(self.columns.unused(&self.input)).filter(|names| !names.is_empty());
        title
            .into_iter()
            .chain(
                unused.map(|names| {
                    format!("columns that the flow does not use: {}", names.join(", "))
                }),
            )
            .collect()
    }

    fn layout(&self) -> Layout<'_> {
        Layout { input: &self.input, kept_names: &self.kept_names }
    }

    fn bindings(&self, row: &Row) -> Result<Bindings<'a>> {
        let mut given = self.columns.values_of(row)?;
        given.extend(self.params.clone());
        Ok(Bindings::new(self.script, given))
    }

    /// Each decided row's index, with the status that the person gives it.
    fn decisions(&self) -> Result<BTreeMap<usize, Status>> {
        let decision = |text: &String| {
            let parse = || {
                let (number, word) = text.split_once('=')?;
                let index = number
                    .trim()
                    .parse::<usize>()
                    .ok()?
                    .checked_sub(1)
                    .filter(|&index| index < self.input.row_count)?;
                Some((
                    index,
                    Status::parse(word)
                        .filter(|status| matches!(status, Status::Done | Status::Pending))?,
                ))
            };
            let rule =
                format!("ROW=done or ROW=retry, with a row from 1 to {}", self.input.row_count);
            parse().ok_or_else(|| {
                Error::invalid(format!("decide takes {rule}, not {}", quote_short(text)))
            })
        };
        self.request.decisions.iter().map(decision).collect()
    }

    /// Writes the results, with what an earlier run has left in them if this one resumes it.
    pub(crate) fn open_results(&self, context: RunContext) -> Result<OpenResults> {
        let output = self.request.results.as_ref().ok_or_else(|| {
            Error::invalid("each needs out, the file that says which rows have been entered")
        })?;
        let (executor, layout, resumes) = (context.executor, self.layout(), self.request.resumes);
        let path = executor
            .create_file(&OutputFile { overwrite: true, ..output.clone() })?
            .path()
            .to_owned();
        if path
            .canonicalize()
            .is_ok_and(|path| self.input_path.canonicalize().is_ok_and(|input| input == path))
        {
            return Err(Error::invalid("out must be another file than each"));
        }
        let lock = ResultsLock::take(&path, |time| StepChecks::new(executor).pause(time))?;
        let has_entries = |earlier: &Sheet| {
            earlier.rows().any(|row| {
                layout.result_of(&row).is_ok_and(|result| !result.status.is_safe_to_run())
            })
        };
        let earlier = match (path.exists(), resumes) {
            (true, true) => Some(layout.load(&path)?),
            (false, true) => {
                return Err(Error::new(
                    Code::NotFound,
                    format!(
                        "there is no file {}, so there is nothing to resume",
                        quote_path(&path)
                    ),
                )
                .with_hint("correct out; or, if no row has been entered, run without resume"));
            }
            (true, false) if layout.load(&path).is_ok_and(|earlier| has_entries(&earlier)) => {
                return Err(Error::invalid(format!(
                    "{} says that some of these rows have been entered",
                    quote_path(&path)
                ))
                .with_hint("resume; to enter them all a second time, remove that file"));
            }
            (true, false) if self.input.is_shard() && layout.load(&path).is_err() => {
                let message = format!("{} exists, and may be another shard's", quote_path(&path));
                return Err(
                    Error::invalid(message).with_hint("give another out, or remove that file")
                );
            }
            (true, false) if !output.overwrite => {
                return Err(Error::invalid(format!("{} exists", quote_path(&path))).with_hint(
                    "add the resume or the overwrite option, or give another file as out",
                ));
            }
            _ => None,
        };
        let pending = RowResult { kept: Vec::new(), status: Status::Pending, error: String::new() };
        let results = || {
            earlier
                .iter()
                .flat_map(Sheet::rows)
                .filter_map(|row| layout.result_of(&row).ok())
                .chain(std::iter::repeat(pending.clone()))
        };
        let decisions = self.decisions()?;
        for (index, result) in results().take(self.input.row_count).enumerate() {
            // A command that is repeated must not enter the row again.
            if decisions.get(&index).is_some_and(|&status| {
                result.status != Status::InDoubt
                    && (status == Status::Done) != (result.status == Status::Done)
            }) {
                return Err(Error::invalid(format!(
                    "row {} is {}, and decide is only for a row in doubt",
                    index + 1,
                    result.status.as_str()
                )));
            }
        }
        let decide = |(index, result): (usize, RowResult)| match decisions
            .get(&index)
            .filter(|_| result.status == Status::InDoubt)
        {
            Some(Status::Done) => {
                RowResult { status: Status::Done, error: DECIDED.to_owned(), ..result }
            }
            Some(&status) => RowResult { status, error: String::new(), ..result },
            None => result,
        };
        Ok(OpenResults {
            file: ResultsFile::create(path, &layout, results().enumerate().map(decide))?,
            rejections: InferredRejections::new(results().take(self.input.row_count)),
            _lock: lock,
        })
    }

    /// Also returns a case for each row, if `wants_cases`.
    pub(crate) fn run(
        &self,
        context: RunContext,
        mut results: OpenResults,
        keep_going: bool,
        wants_cases: bool,
    ) -> (Result<Reply>, Vec<TestCase>) {
        context
            .history
            .lock()
            .add_remark("a run for each row of a file is left out here".to_owned());
        let done_before = results.file.count(|status| status == Status::Done);
        let mut durations = Vec::new();
        let stop = self
            .enter_rows(context, &mut results, keep_going, &mut |index, time| {
                durations.extend(wants_cases.then_some((index, time)))
            })
            .err();
        let (layout, path) = (self.layout(), results.file.path());
        // The reply says what the file says.
        let written = match layout.load(path) {
            Ok(written) => written,
            Err(error) => return (Err(stop.unwrap_or(error).after_sending()), Vec::new()),
        };
        let all = || written.rows().filter_map(|row| layout.result_of(&row).ok());
        let durations = BTreeMap::from_iter(durations);
        let case = |(index, RowResult { status, error, .. })| {
            let result = match status {
                Status::Pending => None,
                Status::Done => Some(Ok(status.as_str().to_owned())),
                Status::InDoubt => Some(Err(Error::new(Code::InDoubt, error))),
                Status::Rejected | Status::Failed => {
                    Some(Err(Error::new(Code::Drift, format!("{}: {error}", status.as_str()))))
                }
            };
            let duration = durations.get(&index).copied().unwrap_or_default();
            TestCase {
                label: format!("row {}", index + 1),
                result: result.map(|result| (duration, result)),
            }
        };
        let cases = if wants_cases { all().enumerate().map(case).collect() } else { Vec::new() };
        let entered = results.file.count(|status| status == Status::Done) - done_before;
        (summarize(all(), path, entered, stop), cases)
    }

    /// Fails with the reason if it stops before the last row.
    fn enter_rows(
        &self,
        context: RunContext,
        results: &mut OpenResults,
        keep_going: bool,
        on_row: &mut dyn FnMut(usize, Duration),
    ) -> Result<()> {
        let (executor, total) = (context.executor, results.file.count(Status::is_safe_to_run));
        let (started, mut count, mut failures, mut failures_in_a_row) = (executor.now(), 0, 0, 0);
        for (index, row) in self.input.rows().enumerate() {
            let earlier = results.file.status(index);
            if !earlier.is_safe_to_run() {
                continue;
            }
            if executor.is_cancelled() {
                return Err(Error::interrupted(Interruption::Cancelled));
            }
            // Thousands of steps would only push the caller's own out of its history.
            let context = RunContext { history: &Mutex::default(), ..context };
            let (mut bindings, row_started) = (self.bindings(&row)?, executor.now());
            context.declare_secrets(&bindings);
            if count == 0 && self.request.resumes {
                clear_up(context, &mut bindings.clone());
            }
            let report = self.request.results.clone().filter(|_| failures < MAX_WITH_EVIDENCE);
            let entry = Entry {
                context,
                risks: &self.risks,
                name: format!("row {}", index + 1),
                report: report.map(|report| OutputFile { overwrite: true, ..report }),
            };
            let Entered { status, error, obstacle, .. } =
                self.enter_row(&entry, &mut bindings, results, index, &row)?;

            on_row(index, executor.now() - row_started);
            count += 1;
            let left = (executor.now() - started).mul_f64((total - count) as f64 / count as f64);
            let left = if count == total {
                String::new()
            } else {
                format!("; {} left", describe_time(left))
            };
            context.report_progress(&format!(
                "row {} of {}: {}{left}",
                index + 1,
                self.input.row_count,
                status.as_str()
            ));
            let is_fault = matches!(status, Status::Failed | Status::InDoubt);
            failures += usize::from(is_fault);
            failures_in_a_row = if is_fault {
                failures_in_a_row + usize::from(earlier == Status::Pending)
            } else {
                0
            };
            let why = match obstacle {
                _ if status == Status::Done || count == total => continue,
                Some(obstacle) => obstacle,
                None if !keep_going => "keep_going would go on with the next row".to_owned(),
                None if failures_in_a_row >= MAX_FAILURES_IN_A_ROW => {
                    format!("{} in a row have failed", pluralize(failures_in_a_row, "row"))
                }
                None => continue,
            };
            return Err(Error::new(
                error.map_or(Code::Drift, |error| error.code()),
                format!("at row {}; {why}", index + 1),
            ));
        }
        Ok(())
    }

    fn enter_row(
        &self,
        entry: &Entry,
        bindings: &mut Bindings,
        results: &mut OpenResults,
        index: usize,
        row: &Row,
    ) -> Result<Entered> {
        let (layout, OpenResults { file: results, rejections, .. }) = (self.layout(), results);
        let in_doubt =
            RowResult { kept: Vec::new(), status: Status::InDoubt, error: INTERRUPTED.to_owned() };
        let entered = entry.enter(bindings, &mut || results.set(&layout, index, row, &in_doubt));
        let mask = entry.context.executor.engine().mask();
        let kept =
            |name: &&str| bindings.kept.get(*name).map(|text| mask.text(text)).unwrap_or_default();
        let mut result = RowResult {
            kept: self.kept_names.iter().map(kept).collect(),
            status: entered.status,
            error: entered
                .error
                .clone()
                .map(|error| describe(&mask.error(error)))
                .unwrap_or_default(),
        };
        if entered.is_rejection_inferred {
            result = rejections.review(index, row, result);
        }
        results.set(&layout, index, row, &result).map_err(|error| {
            let values = self
                .kept_names
                .iter()
                .zip(&result.kept)
                .map(|(name, text)| format!("{name} = {}", quote_short(text)));
            error
                .with_details([format!(
                    "{} is {}, which the results do not say",
                    entry.name,
                    result.status.as_str()
                )])
                .with_details(values)
        })?;
        if result.status == Status::Done {
            for (index, row, rejected) in rejections.confirm() {
                results.set(&layout, index, &row, &rejected)?;
            }
        }
        Ok(Entered { status: result.status, ..entered })
    }
}

/// A run that was killed may have left a dialog open. Only the steps of `on_error` that have a condition
/// run, and if one fails, the first row will say what is in the way.
fn clear_up(context: RunContext, bindings: &mut Bindings) {
    let steps = &bindings.script.units[0].on_error;
    let mut index = 0;
    while let Some(step) = steps.get(index) {
        let end = index + 1 + step.inner_steps;
        if step.source.arguments.contains_key(key::IF) {
            let mut playback =
                Playback::new(context, &steps[index..end], "before the first row, on_error");
            while playback
                .play_next(bindings, &mut |_, _| Ok(()))
                .is_some_and(|played| played.result.is_ok())
            {}
        }
        index = end;
    }
}

fn describe_time(time: Duration) -> String {
    match time.as_secs() {
        seconds @ 0..100 => format!("{} s", seconds.max(1)),
        seconds @ 100..6000 => format!("{} min", seconds.div_ceil(60)),
        seconds => format!("{} h {} min", seconds / 3600, seconds % 3600 / 60),
    }
}
