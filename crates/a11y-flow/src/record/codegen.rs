//! `a11y codegen`: records a person, and saves what they did as a flow or a pytest test.

use std::path::Path;

use a11y_core::text::{one_line, truncate};
use a11y_core::{Cancel, Code, Error, Result};
use a11y_engine::{
    CodegenEvent, Command, Executor, OpenCommand, Output, OutputFile, Reply, ToolId, WindowSpec,
    record_person,
};
use parking_lot::Mutex;

use crate::key;
use crate::record::execute::execute_and_record;
use crate::record::history::History;
use crate::record::pytest::write_test;
use crate::record::save::{checked_yaml, saved_reply, steps_to_save};
use crate::request::{CallOptions, CommandCall, text_of};
use crate::toolbox::Toolbox;

const MAX_PROGRESS_CHARS: usize = 200;

pub struct CodegenRequest {
    pub output: OutputFile,
    pub source: CodegenSource,
    /// The person agrees to starting the app.
    pub is_confirmed: bool,
}

pub enum CodegenSource {
    /// The app is started, and that is the first step.
    Open(OpenCommand),
    Running(WindowSpec),
}

#[derive(Clone, Copy)]
enum Language {
    Yaml,
    Python,
}

/// It records until `stop` is set or the app ends. The executor must not be cancelled by `stop`.
pub fn codegen(
    executor: &Executor,
    toolbox: &dyn Toolbox,
    request: CodegenRequest,
    stop: &Cancel,
    progress: &dyn Fn(String),
) -> Result<Reply> {
    let language = request.output.format(&[
        (".yaml", Language::Yaml),
        (".yml", Language::Yaml),
        (".py", Language::Python),
    ])?;
    if executor.caller().settings().dry_run {
        return Err(Error::invalid(
            "codegen records what a person really does, so it has no dry run",
        ));
    }
    executor.execute_composite(ToolId::SaveFlow, |executor| {
        let (file, history) = (executor.create_file(&request.output)?, Mutex::<History>::default());
        let open = |open: OpenCommand| {
            let command = Command::Open(open);
            let call = CommandCall {
                arguments: toolbox.arguments_of(&command),
                command,
                options: CallOptions { confirm: request.is_confirmed, ..CallOptions::default() },
            };
            match execute_and_record(&executor.clone().cancelled_by(stop.clone()), &history, call)
                .result?
            {
                Output::Opened(opened) => Ok(WindowSpec::Pid(opened.pid)),
                _ => Err(Error::new(Code::Internal, "open gave no window")),
            }
        };
        let window = || match request.source {
            CodegenSource::Open(command) => open(command),
            CodegenSource::Running(window) => Ok(window),
        };
        let (folders, mut actions) = (executor.caller().folders(), 0);
        let ended = record_person(executor, window, stop, &mut |event| match event {
            CodegenEvent::Started(app) => {
                progress(format!("recording {app}; press Ctrl+C here, or quit the app, to finish"))
            }
            CodegenEvent::Action(action, recording) => {
                let (tool, command, mut history) =
                    (action.kind.tool(), Command::Action(*action), history.lock());
                history.add(tool, &command, toolbox.arguments_of(&command), *recording, &folders);
                actions += 1;
                progress(executor.engine().mask().text(&describe_last(&history)));
            }
        });
        let nothing =
            || Error::new(Code::NotFound, "nothing was done in the app, so no file was written");
        let Some(mut flow) = steps_to_save(executor, &history, None).filter(|_| actions > 0) else {
            return Err(ended.err().unwrap_or_else(nothing));
        };
        flow.notes.extend(
            ended.err().map(|error| format!("the recording ended early: {}", error.message())),
        );
        let (yaml, steps) = checked_yaml(&flow)?;
        let text = match language {
            Language::Yaml => yaml,
            Language::Python => write_test(&flow, Path::new(&request.output.path))?,
        };
        Ok(saved_reply(file.write(text.as_bytes())?, steps, flow))
    })
}

/// It leaves out what was typed, as a later step may show that to have been a password.
fn describe_last(history: &History) -> String {
    let Some(step) = history.entries.back().map(|entry| &entry.step) else { return String::new() };
    let words: Vec<_> = [key::TOOL, "action", "target", "from", "path", "keys"]
        .into_iter()
        .filter_map(|name| text_of(step, name))
        .collect();
    let problem = text_of(step, key::UNSAVED).map(|reason| format!(" (must be edited: {reason})"));
    one_line(truncate(&words.join(" "), MAX_PROGRESS_CHARS)) + &problem.unwrap_or_default()
}
