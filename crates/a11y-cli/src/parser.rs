//! Builds the command-line parser from the table of tools.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use a11y_core::{Error, Result};
use a11y_policy::{SETTINGS, Settings};
use a11y_tools::settings::{self, with_flags};
use a11y_tools::{Arguments, Kind, Param, Tool, tools};
use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, Subcommand, value_parser};
use serde_json::Value;

use crate::codegen;
use crate::desktop::DesktopRequest;
use crate::setup::{self, Generated};
use crate::stats::StatsRequest;

pub(crate) enum Request {
    Tool { name: String, arguments: Arguments, settings: Settings },
    SelfTest { editor: Option<String>, settings: Settings },
    PromptForPermissions(Settings),
    InstallExtension,
    Print(Generated),
    Watch { arguments: Arguments, settings: Settings },
    Replay { file: PathBuf, arguments: Arguments },
    Pick(Settings),
    Codegen(a11y_flow::CodegenRequest, Settings),
    Daemon(Daemon),
    Stop,
    Resume,
    Mcp(Box<mcp_server::Options>),
    Desktop(DesktopRequest, Option<PathBuf>),
    Stats(StatsRequest, Option<PathBuf>),
    Driver(Settings),
    DescribeDriver,
    Headless { program: OsString, arguments: Vec<OsString>, desktop: a11y_platform::Headless },
}

pub(crate) enum Daemon {
    Status,
    Stop,
    Serve { idle: Duration },
}

fn flag(name: &'static str, help: &'static str) -> Arg {
    Arg::new(name).long(name).action(ArgAction::SetTrue).help(help)
}

fn argument(param: &Param) -> Arg {
    let arg = Arg::new(param.name.clone()).help(param.about.clone()).required(param.required);
    let arg = match &param.kind {
        Kind::Flag => arg.action(ArgAction::SetTrue),
        Kind::Texts | Kind::Objects => {
            arg.action(ArgAction::Append).allow_hyphen_values(param.name == "args")
        }
        Kind::Pairs => {
            let help = "The text for ${NAME}. NAME alone takes that of the environment variable";
            return arg
                .action(ArgAction::Append)
                .value_name("NAME=TEXT")
                .help(help)
                .long("param")
                .alias("params");
        }
        Kind::Choice(all) => arg.value_parser(all.clone()).ignore_case(true),
        Kind::Count | Kind::Number => arg.value_name("N").allow_negative_numbers(true),
        // In any other parameter, a leading hyphen is far more likely to be a misspelt flag.
        Kind::Text => arg.allow_hyphen_values(matches!(
            &*param.name,
            "value" | "text" | "to" | "search" | "region"
        )),
    };
    match &*param.name {
        _ if param.positional => arg,
        "window" => arg.long("window").short('w'),
        name => arg.long(name.replace('_', "-")).alias(name.to_owned()),
    }
}

/// The id of a hidden `-w` flag for tools whose window is positional, such as `tree`, so that `-w`
/// works on every tool.
const WINDOW_FLAG: &str = "window-flag";

/// The id of the trailing arguments of `open`. They are an alternative to `--args`, because other
/// launchers take a program's arguments this way.
const PROGRAM_ARGUMENTS: &str = "words";

/// These flags of `doctor` have side effects, so they are not parameters of the read-only tool.
const SELF_TEST: &str = "self-test";
const INSTALL: &str = "install-extension";
const PROMPT: &str = "prompt";

const REPLAY: &str = "replay";

fn window_flag() -> Arg {
    Arg::new(WINDOW_FLAG).long("window").short('w').conflicts_with("window").hide(true)
}

fn watch_command() -> Command {
    let events = Tool::named("events").into_iter().flat_map(|tool| &tool.params);
    let shared = events.filter(|param| matches!(&*param.name, "window" | "kinds"));
    Command::new("watch")
        .about("Print events as they come, until the app exits or Ctrl+C.")
        .args(
            shared.map(|param| {
                argument(&Param { positional: param.name == "window", ..param.clone() })
            }),
        )
        .arg(window_flag())
}

/// The arguments of `tree` that shape the outline of a replayed dump.
fn replay_params() -> impl Iterator<Item = &'static Param> {
    let tree = Tool::named("tree").into_iter().flat_map(|tool| &tool.params);
    tree.filter(|param| ["target", "depth", "budget", "hidden", "bounds"].contains(&&*param.name))
}

fn with_replay(dump: Command) -> Command {
    let replay = Arg::new(REPLAY)
        .long(REPLAY)
        .value_name("FILE")
        .value_parser(value_parser!(PathBuf))
        .conflicts_with_all(["window", WINDOW_FLAG, "path", "no_text", "overwrite"])
        .help("Print a saved dump as tree did. It needs no desktop, and works on any system");
    let shaping = replay_params().map(|param| {
        let help = format!("With --replay. {}", param.about);
        argument(param).help(help).conflicts_with("path")
    });
    dump.mut_arg("path", |path| path.required(false).required_unless_present(REPLAY))
        .arg(replay)
        .args(shaping)
}

fn daemon_command() -> Command {
    let idle = Arg::new("idle")
        .value_name("SECONDS")
        .value_parser(value_parser!(u32))
        .default_value("1800")
        .help("End after so long with nothing to do");
    Command::new("daemon")
        .about("See or stop the daemon, which keeps refs between commands. It starts by itself.")
        .arg(settings::desktop_flag().global(true))
        .subcommand(Command::new("status").about("Say whether it runs."))
        .subcommand(Command::new("stop").about("End it, and save any recording."))
        .subcommand(Command::new("serve").about("Be the daemon.").arg(idle))
}

/// Parses `NAME=TEXT`, or the name of an environment variable. The second form keeps a password out
/// of the process list.
fn parse_pair(word: &str) -> Result<(String, Value)> {
    if let Some((name, text)) = word.split_once('=') {
        return Ok((name.to_owned(), text.into()));
    }
    let text = std::env::var(word).map_err(|_| {
        Error::invalid("--param takes NAME=TEXT, or the name of a variable that is set")
    })?;
    Ok((word.to_owned(), text.into()))
}

fn tool_command(tool: &Tool) -> Command {
    let is_window = |param: &&Param| param.positional && param.name == "window";
    let hidden_flag = tool.params.iter().find(is_window).map(|_| window_flag());
    Command::new(tool.name)
        .about(tool.about)
        .args(tool.params.iter().map(argument))
        .args(hidden_flag)
}

/// Builds the parser. Only the subcommands that `is_wanted` accepts get the settings' flags,
/// because building them for every subcommand is slow.
fn command(is_wanted: impl Fn(&str) -> bool) -> Command {
    let call = Command::new("call")
        .about("Call a tool with its MCP arguments.")
        .arg(Arg::new("tool").required(true).help("The tool's name"))
        .arg(Arg::new("arguments").help("A JSON object"));
    let program = Arg::new("command").required(true).num_args(1..).trailing_var_arg(true);
    let headless = Command::new("headless")
        .about("Run a command on a private desktop, which ends with it.")
        .arg(flag("wayland", "Use sway, not Xvfb"))
        .arg(flag("keep-home", "Use your own home folder, not an empty one"))
        .arg(program.value_parser(value_parser!(OsString)).help("The program and its arguments"));
    let self_test = Arg::new(SELF_TEST).long(SELF_TEST).value_name("EDITOR").num_args(0..=1).help(
        "Try each capability in a stock text editor, or in this one, on a scratch file. It takes the keyboard and pointer",
    );
    let prompt = flag(PROMPT, "Have macOS ask for the permissions that are missing")
        .conflicts_with(SELF_TEST);
    let install =
        flag(INSTALL, "Install the GNOME Shell extension that tells where windows are on Wayland")
            .conflicts_with_all([SELF_TEST, PROMPT]);
    let words = Arg::new(PROGRAM_ARGUMENTS)
        .num_args(1..)
        .conflicts_with("args")
        .help("The program's arguments. Put -- before any that starts with a hyphen");
    let takes_settings = |name: &str| {
        let without =
            ["daemon", "desktop", "stop", "resume", "headless", "completions", "man", "schema"];
        !without.contains(&name) && is_wanted(name)
    };
    with_flags(Command::new("a11y"))
        .version(env!("CARGO_PKG_VERSION"))
        .about("Read and operate desktop apps through the accessibility tree")
        .subcommand_required(true)
        .arg_required_else_help(true)
        .arg(flag("json", "Give the reply as JSON").global(true).display_order(100))
        .subcommands(tools().iter().map(tool_command))
        .mut_subcommand("doctor", |doctor| doctor.arg(self_test).arg(prompt).arg(install))
        .mut_subcommand("open", |open| open.arg(words))
        .mut_subcommand("dump", with_replay)
        .subcommand(watch_command())
        .subcommand(
            Command::new("pick").about(
                "Point at an element, and print its selector. The app does not get the click.",
            ),
        )
        .subcommand(codegen::command())
        .subcommand(call)
        .subcommand(daemon_command())
        .subcommand(
            Command::new("stop").about("Halt every caller, and what they are doing, until resume."),
        )
        .subcommand(Command::new("resume").about("Let callers go on after stop."))
        .mut_subcommand("stop", |stop| stop.arg(settings::desktop_flag()))
        .mut_subcommand("resume", |resume| resume.arg(settings::desktop_flag()))
        .subcommand(
            mcp_server::Options::add_flags(Command::new("mcp"))
                .about("Serve MCP, on stdio or over HTTP."),
        )
        .subcommand(
            DesktopRequest::augment_subcommands(Command::new("desktop"))
                .about("Start, list, view and stop private desktops that stay up.")
                .subcommand_required(true)
                .arg_required_else_help(true),
        )
        .subcommand(
            StatsRequest::augment_args(Command::new("stats"))
                .about("Sum up the audit log by tool and verdict."),
        )
        .subcommand(
            Command::new("driver")
                .about("Serve the Python package on stdio.")
                .arg(flag("describe", "Print its calls and types as JSON"))
                .hide(true),
        )
        .subcommand(headless)
        .subcommands(setup::commands())
        .mut_subcommands(|subcommand| {
            if takes_settings(subcommand.get_name()) { with_flags(subcommand) } else { subcommand }
        })
}

/// Returns the request, and whether to print the reply as JSON. If the request is for a named desktop, this
/// process is first replaced by one that runs there.
pub(crate) fn parse(words: &[OsString]) -> (Result<Request>, bool) {
    match command(|name| words.iter().any(|word| word == name)).try_get_matches_from(words) {
        Ok(matches) => (request(&matches), matches.get_flag("json")),
        Err(error) => (Err(usage_error(error)), words.iter().any(|word| word == "--json")),
    }
}

fn usage_error(error: clap::Error) -> Error {
    if !error.use_stderr() || error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand {
        error.exit();
    }
    let text = error.render().to_string();
    let (problem, advice) = text.split_once("\n\n").unwrap_or((&text, ""));
    let problem: Vec<_> = problem.trim_start_matches("error: ").split_whitespace().collect();
    Error::invalid(problem.join(" "))
        .with_details(advice.lines().map(str::trim).filter(|line| !line.is_empty()))
}

fn arguments_of<'a>(
    params: impl IntoIterator<Item = &'a Param>,
    matches: &ArgMatches,
) -> Result<Arguments> {
    let given = |param: &Param| -> Option<Result<Value>> {
        let all = || matches.get_many::<String>(&param.name);
        match param.kind {
            Kind::Flag => matches.get_flag(&param.name).then_some(Ok(true.into())),
            Kind::Texts | Kind::Objects => Some(Ok(all()?.cloned().collect())),
            Kind::Pairs => Some(all()?.map(|word| parse_pair(word)).collect()),
            _ => matches.get_one::<String>(&param.name).map(|text| Ok(text.clone().into())),
        }
    };
    let named = |param: &Param| Some(given(param)?.map(|value| (param.name.clone(), value)));
    params.into_iter().filter_map(named).collect()
}

fn request(all: &ArgMatches) -> Result<Request> {
    let (name, matches) = all.subcommand().ok_or_else(|| Error::invalid("name a tool"))?;
    if let Some(generated) = setup::generate(all, || command(|_| true)) {
        return generated.map(Request::Print);
    }
    // The settings are loaded lazily, because some commands must work even if the config file is
    // invalid.
    let (load, config) = (|| settings::load(all), settings::config_file(all));
    let is_given = |flag: &&str| {
        [all, matches].iter().any(|level| level.try_contains_id(flag).is_ok_and(|is| is))
    };
    if name != "mcp" && is_given(&"headless") {
        return Err(
            Error::invalid("--headless is for mcp").with_hint("use `a11y headless -- COMMAND`")
        );
    }
    match name {
        "headless" | "desktop" if settings::desktop_in_flags(all).is_some() => {
            return Err(Error::invalid(format!("--desktop is not for `a11y {name}`")).with_hint(
                "to run a program on a named desktop, use `a11y desktop run NAME -- COMMAND`",
            ));
        }
        // The server sees to it itself, and the others need no desktop.
        "mcp" | "headless" | "desktop" | "stats" => {}
        _ => {
            if let Some(desktop) = settings::named_desktop(all) {
                a11y_platform::desktops::restart_on(&desktop, config.clone())?;
            }
        }
    }
    if matches!(name, "headless" | "desktop")
        && SETTINGS.iter().map(|setting| setting.name).any(|flag| is_given(&flag))
    {
        return Err(Error::invalid("flags do not reach the commands on a private desktop")
            .with_hint("give settings as variables, or in the config file"));
    }
    let text = |id: &str| matches.try_get_one::<String>(id).ok().flatten().cloned();
    Ok(match name {
        "mcp" => Request::Mcp(mcp_server::Options::parse(all, matches)?.into()),
        "desktop" => Request::Desktop(
            DesktopRequest::from_arg_matches(matches).map_err(usage_error)?,
            config,
        ),
        "stats" => Request::Stats(
            StatsRequest::from_arg_matches(matches).map_err(usage_error)?,
            load()?.audit_log,
        ),
        "driver" if matches.get_flag("describe") => Request::DescribeDriver,
        "driver" => Request::Driver(load()?),
        "pick" => Request::Pick(load()?),
        "codegen" => Request::Codegen(codegen::request(matches)?, load()?),
        "stop" => Request::Stop,
        "resume" => Request::Resume,
        "headless" => {
            let mut words = matches.get_many::<OsString>("command").into_iter().flatten().cloned();
            Request::Headless {
                program: words.next().unwrap_or_default(),
                arguments: words.collect(),
                desktop: a11y_platform::Headless {
                    keep_home: matches.get_flag("keep-home"),
                    wayland: matches.get_flag("wayland"),
                    config,
                },
            }
        }
        "daemon" => Request::Daemon(match matches.subcommand() {
            Some(("stop", _)) => Daemon::Stop,
            Some(("serve", serve)) => Daemon::Serve {
                idle: Duration::from_secs(
                    serve.get_one::<u32>("idle").copied().unwrap_or_default().into(),
                ),
            },
            _ => Daemon::Status,
        }),
        "watch" => {
            let kinds =
                matches.get_many::<String>("kinds").into_iter().flatten().cloned().collect();
            let window = text("window").or(text(WINDOW_FLAG)).into();
            Request::Watch {
                arguments: Arguments::from_iter([
                    ("window".into(), window),
                    ("kinds".into(), kinds),
                ]),
                settings: load()?,
            }
        }
        "doctor" if matches.contains_id(SELF_TEST) => {
            Request::SelfTest { editor: text(SELF_TEST), settings: load()? }
        }
        "doctor" if matches.get_flag(INSTALL) => Request::InstallExtension,
        "doctor" if matches.get_flag(PROMPT) => Request::PromptForPermissions(load()?),
        "call" => {
            let arguments = serde_json::from_str(text("arguments").as_deref().unwrap_or("{}"))
                .map_err(|error| {
                    Error::invalid(format!("the arguments must be a JSON object: {error}"))
                })?;
            Request::Tool { name: text("tool").unwrap_or_default(), arguments, settings: load()? }
        }
        "dump" if let Some(file) = matches.get_one::<PathBuf>(REPLAY) => Request::Replay {
            file: file.clone(),
            arguments: arguments_of(replay_params(), matches)?,
        },
        _ => {
            let mut arguments = arguments_of(&Tool::named(name)?.params, matches)?;
            arguments.extend(text(WINDOW_FLAG).map(|window| ("window".into(), window.into())));
            let words = matches.try_get_many::<String>(PROGRAM_ARGUMENTS).ok().flatten();
            arguments.extend(words.map(|words| ("args".into(), words.cloned().collect())));
            Request::Tool { name: name.to_owned(), arguments, settings: load()? }
        }
    })
}
