//! Runs one flow from its first step to its last.

use a11y_engine::{AsOf, OutputFile};

use crate::format::bindings::Bindings;
use crate::replay::context::RunContext;
use crate::replay::evidence::{MAX_WITH_EVIDENCE, save_evidence};
use crate::replay::info::StepInfo;
use crate::replay::log::RunLog;
use crate::replay::playback::{Playback, recover};

pub(crate) struct Player<'a> {
    pub(crate) context: RunContext<'a>,
    pub(crate) keep_going: bool,
    /// The evidence of a failure is named after it.
    pub(crate) report: Option<OutputFile>,
    /// The flow's name, if it is one of several.
    pub(crate) section: &'a str,
}

impl Player<'_> {
    /// `infos` are what the check of the steps has given.
    pub(crate) fn play(&self, mut bindings: Bindings, infos: &[StepInfo]) -> RunLog {
        let (context, script) = (self.context, bindings.script);
        let (executor, mut log) = (context.executor, RunLog::new(infos));
        let (mut playback, mut ended_on_action) =
            (Playback::new(context, &script.steps, self.section), false);
        while let Some(index) = playback.next_index() {
            if executor.is_cancelled() && index > 0 {
                log.add_cancellation(index);
                break;
            }
            if script.path().is_some() {
                context.report_progress(&format!(
                    "step {} of {}: {}",
                    index + 1,
                    infos.len(),
                    infos[index].label
                ));
            }
            let Some(mut played) = playback.play_next(&mut bindings, &mut |_, _| Ok(())) else {
                break;
            };
            let (has_failed, unit) = (played.result.is_err(), played.unit);
            if played.skipped == 0 {
                ended_on_action = played.info.mutates && !has_failed;
            }
            let wants_evidence = (played.info.is_in_file() || self.report.is_some())
                && log.failure_count() < MAX_WITH_EVIDENCE
                && !executor.is_cancelled();
            if has_failed && wants_evidence {
                let name = format!("step-{}", index + 1);
                let files = save_evidence(
                    executor,
                    played.info.window.as_ref(),
                    &name,
                    self.report.as_ref(),
                );
                played.result = played.result.map_err(|error| error.with_details(files));
            }
            log.add(played);
            if !has_failed {
                continue;
            }
            if executor.is_cancelled() {
                break;
            }
            let recovery = recover(context, &mut bindings, unit, self.section);
            let has_recovered = recovery.iter().all(|played| played.result.is_ok());
            log.add_recovery(recovery);
            if !self.keep_going || !has_recovered {
                break;
            }
        }
        let as_of = if ended_on_action { AsOf::LastAction } else { AsOf::Now };
        log.finish(playback.with_checks(|checks| checks.take_changes(as_of)), bindings.kept);
        log
    }
}
