//! `a11y codegen`: records what a person does in one app.

use a11y_core::{Cancel, Error, Result};
use a11y_engine::{Caller, CallerKind, Engine, Executor, OpenCommand, OutputFile, Settings};
use a11y_flow::{CodegenRequest, CodegenSource, codegen};
use a11y_tools::AllTools;
use clap::{Arg, ArgAction, ArgGroup, ArgMatches, Command};

use crate::tools::{confirmation_prompt, print_note};

pub(crate) fn command() -> Command {
    let file = Arg::new("file")
        .value_name("FILE")
        .required(true)
        .help("A flow (.yaml) or a pytest test (.py)");
    let program = Arg::new("program").value_name("PROGRAM").num_args(1..).help(
        "The app to start, as open takes it. Put -- before any argument that starts with a hyphen",
    );
    Command::new("codegen")
        .about("Record what you do in one app as a flow or a pytest test, until Ctrl+C or the app's end.")
        .arg(file)
        .arg(program)
        .arg(Arg::new("window").long("window").short('w').help("An app that is running already"))
        .arg(Arg::new("overwrite").long("overwrite").action(ArgAction::SetTrue).help("Replace the file if it exists"))
        .arg(Arg::new("confirm").long("confirm").action(ArgAction::SetTrue).help("Start the program even if that needs confirmation"))
        .group(ArgGroup::new("source").args(["program", "window"]).required(true))
}

pub(crate) fn request(matches: &ArgMatches) -> Result<CodegenRequest> {
    let mut words = matches.get_many::<String>("program").into_iter().flatten().cloned();
    let source = match (words.next(), matches.get_one::<String>("window")) {
        (Some(what), _) => CodegenSource::Open(OpenCommand {
            what,
            arguments: words.collect(),
            ..OpenCommand::default()
        }),
        (None, Some(window)) if !window.trim().is_empty() => {
            CodegenSource::Running(window.parse()?)
        }
        (None, _) => return Err(Error::invalid("window is empty")),
    };
    let path = matches.get_one::<String>("file").cloned().unwrap_or_default();
    Ok(CodegenRequest {
        is_confirmed: matches.get_flag("confirm"),
        output: OutputFile { path, overwrite: matches.get_flag("overwrite") },
        source,
    })
}

pub(crate) fn run(
    request: CodegenRequest,
    settings: Settings,
    as_json: bool,
    stop: &Cancel,
) -> Result<String> {
    // Its refs are never shown, so they need not come from the shared counter.
    let (engine, ask) = (Engine::new(a11y_platform::backends()), confirmation_prompt(&settings));
    let caller = Caller::new(CallerKind::OneShot, settings);
    let executor = Executor::new(&engine, &caller, Cancel::default()).asking(ask);
    match codegen(&executor, &AllTools, request, stop, &print_note) {
        Ok(reply) => Ok(reply.masked(engine.mask()).printed(as_json)),
        Err(error) => Err(engine.mask().error(error)),
    }
}
