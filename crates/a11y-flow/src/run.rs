//! The `run` tool: inline steps, a flow file, a folder of flows, or a flow for each row of a CSV file.

use std::collections::BTreeMap;
use std::fmt;

use a11y_core::text::pluralize;
use a11y_core::{Code, Error, Result};
use a11y_engine::{Executor, Folders, Reply, ToolId, quote_path};
use serde::Serialize;

use crate::format::bindings::Bindings;
use crate::format::file::Flow;
use crate::format::script::Script;
use crate::replay::check::{add_stand_ins, check_steps, require_known};
use crate::replay::context::RunContext;
use crate::replay::info::StepInfo;
use crate::replay::junit::{TestSuite, junit_report};
use crate::replay::play::Player;
use crate::replay::suite::{file_name, list_flows, remove_parts, run_suite, suite_name};
use crate::request::{RunOrigin, RunRequest, StepSource};
use crate::rows::job::Job;
use crate::shard::Shard;
use crate::toolbox::Toolbox;
use crate::trace::recorder::Trace;

/// What a run has checked, and is about to do.
enum Plan<'a> {
    Flow(&'a Script, Vec<StepInfo>),
    Suite(Vec<&'a Script>, Vec<Vec<StepInfo>>),
    Rows(Box<Job<'a>>),
}

impl Plan<'_> {
    /// Returns a line that says how much is left.
    fn keep_only(&mut self, shard: Shard) -> Result<String> {
        let (kept, total) = match self {
            Self::Flow(..) => {
                return Err(Error::invalid("shard needs each, or a folder of flows"));
            }
            Self::Suite(scripts, infos) => {
                let total = pluralize(scripts.len(), "flow");
                *scripts = shard.pick(std::mem::take(scripts)).collect();
                *infos = shard.pick(std::mem::take(infos)).collect();
                (scripts.len(), total)
            }
            Self::Rows(job) => {
                let total = pluralize(job.row_count(), "row");
                job.keep_only(shard);
                (job.row_count(), total)
            }
        };
        Ok(format!("shard {shard} has {kept} of {total}"))
    }
}

#[derive(Serialize)]
struct Checked {
    checked: bool,
    /// The parameters that a run would have to give.
    needs: Vec<String>,
    #[serde(skip)]
    lines: Vec<String>,
}

impl fmt::Display for Checked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.lines.join("\n"))
    }
}

/// Checks everything that needs no app, and then runs it.
pub fn run_steps(context: RunContext, request: RunRequest) -> Result<Reply> {
    request.options.apply(context.executor).execute_composite(ToolId::Run, |executor| {
        let context = RunContext { executor, ..context };
        let (mut scripts, folder) = load(executor, &request)?;
        let mut notes = Vec::from_iter(remove_parts(&mut scripts));
        // No row is entered in a dry run, so no result may be written.
        let only_checks =
            request.only_checks || (request.rows.is_some() && executor.caller().settings().dry_run);
        let mut needs = Vec::new();
        let mut check = |script| {
            let mut bindings = Bindings::new(script, request.params.clone());
            context.declare_secrets(&bindings);
            if only_checks {
                needs.extend(add_stand_ins(&mut bindings));
            }
            check_steps(context.toolbox, &bindings, &|tool| executor.require_offered(tool))
        };
        let mut plan = match (&request.rows, &scripts[..]) {
            (Some(_), _) if folder.is_some() => {
                return Err(Error::invalid("each takes one flow, and path is a folder"));
            }
            (Some(rows), [script]) => {
                require_known(&request.params, &scripts)?;
                Plan::Rows(Job::check(context, script, &request.params, rows)?.into())
            }
            (_, [script]) if folder.is_none() => Plan::Flow(script, check(script)?),
            _ => Plan::Suite(
                scripts.iter().collect(),
                scripts.iter().map(&mut check).collect::<Result<_>>()?,
            ),
        };
        require_known(&request.params, &scripts)?;
        if let Plan::Rows(job) = &plan {
            notes.extend(job.notes());
        }
        if let Some(shard) = request.shard {
            notes.push(plan.keep_only(shard)?);
        }
        if only_checks {
            return Ok(checked_reply(&plan, needs, notes));
        }
        let name = folder.unwrap_or_else(|| suite_name(&scripts[0]));
        run_plan(context, &request, plan, &name, notes)
    })
}

/// Also returns the name of the folder, if the scripts are a folder's.
fn load(executor: &Executor, request: &RunRequest) -> Result<(Vec<Script>, Option<String>)> {
    let folders = executor.caller().folders();
    let link = |flow, path| {
        Script::link(
            flow,
            path,
            request.window.clone().map(Into::into),
            !request.params.is_empty(),
            &folders,
        )
    };
    let path = match &request.source {
        StepSource::Inline(steps) => {
            return Ok((vec![link(Flow::inline(steps.clone()), None)?], None));
        }
        StepSource::File(path) => folders.resolve(path.trim())?,
    };
    let (folder, paths) = if path.is_dir() {
        (Some(file_name(&path)), list_flows(&path)?)
    } else {
        (None, vec![path])
    };
    let scripts = paths.into_iter().map(|path| link(Flow::load(&path)?, Some(path)));
    Ok((scripts.collect::<Result<_>>()?, folder))
}

fn checked_reply(plan: &Plan, mut needs: Vec<String>, notes: Vec<String>) -> Reply {
    let what = match plan {
        Plan::Flow(_, infos) => pluralize(infos.len(), "step"),
        Plan::Suite(scripts, _) => pluralize(scripts.len(), "flow"),
        Plan::Rows(job) => format!("the flow and {}", pluralize(job.row_count(), "row")),
    };
    needs.sort();
    needs.dedup();
    let mut lines = [vec![format!("checked {what}; nothing was run")], notes].concat();
    lines.extend((!needs.is_empty()).then(|| format!("to run it, give: {}", needs.join(", "))));
    Reply::new(Checked { checked: true, needs, lines })
}

fn run_plan(
    context: RunContext,
    request: &RunRequest,
    plan: Plan,
    name: &str,
    mut notes: Vec<String>,
) -> Result<Reply> {
    let executor = context.executor;
    let junit = request.junit.as_ref().map(|output| executor.create_file(output)).transpose()?;
    // The trace is begun only once nothing else can refuse the run, as it may replace an earlier one.
    let trace_path =
        request.trace.as_ref().map(|output| Trace::check_path(executor, output)).transpose()?;
    let results = match &plan {
        Plan::Rows(job) => Some(job.open_results(context)?),
        Plan::Flow(..) | Plan::Suite(..) => None,
    };
    let trace = trace_path.map(|path| Trace::start(path, name)).transpose()?;
    let traces: Vec<_> = context.traces.iter().copied().chain(&trace).collect();
    let context = RunContext { traces: &traces, ..context };
    let player = Player {
        context,
        keep_going: request.keep_going,
        report: request.junit.clone(),
        section: "",
    };
    let (reply, suites) = match plan {
        Plan::Flow(script, infos) => {
            let log = player.play(Bindings::new(script, request.params.clone()), &infos);
            let suite = TestSuite {
                name: name.to_owned(),
                cases: log.test_cases(&executor.engine().mask()),
            };
            let origin = if script.path().is_some() { RunOrigin::File } else { RunOrigin::Inline };
            (log.into_reply(executor, origin), vec![suite])
        }
        Plan::Suite(scripts, infos) => run_suite(&player, &scripts, &infos, &request.params),
        Plan::Rows(job) => {
            let results =
                results.ok_or_else(|| Error::new(Code::Internal, "a job has no results"))?;
            let (reply, cases) = job.run(context, results, request.keep_going, junit.is_some());
            (reply, vec![TestSuite { name: name.to_owned(), cases }])
        }
    };

    let report = junit.map(|file| ("report", file.write(&junit_report(name, &suites))));
    let mut unwritten = None;
    for (what, saved) in report.into_iter().chain(trace.map(|trace| ("trace", trace.finish()))) {
        match saved {
            Ok(path) => notes.push(format!("the {what} is in {}", quote_path(&path))),
            Err(error) if reply.is_ok() && unwritten.is_none() => unwritten = Some(error),
            Err(error) => notes.push(error.message().to_owned()),
        }
    }
    match (reply, unwritten) {
        (Err(error), _) => Err(error.with_details(notes)),
        (Ok(reply), Some(error)) => {
            Err(error.with_details([reply.text]).with_details(notes).after_sending())
        }
        (Ok(reply), None) => Ok(reply.with_notes(notes)),
    }
}

/// Parses a flow file and checks its steps, with no desktop and no other file.
pub fn check_flow(toolbox: &dyn Toolbox, bytes: &[u8]) -> Result<()> {
    let folders = Folders { current: None, home: None, temporary: Default::default() };
    let script = Script::link(Flow::parse(bytes)?, None, None, true, &folders)?;
    check_steps(toolbox, &Bindings::new(&script, BTreeMap::new()), &|_| Ok(())).map(drop)
}
