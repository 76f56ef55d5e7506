//! The flags for the settings, which the server and the command share.

use std::path::PathBuf;

use a11y_core::Result;
use a11y_policy::{CONFIG_VARIABLE, DESKTOP_VARIABLE, SETTINGS, Setting, Settings, Shape, Sources};
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};

const HEADING: &str = "Settings (each is also an A11Y_* variable, and a key of a11y/config.toml)";
const CONFIG: &str = "config";
const DESKTOP: &str = "desktop";
/// The other settings appear only in the long help.
const COMMON: [&str; 4] = ["read_only", "dry_run", "no_daemon", "caller"];

fn flag(setting: &Setting) -> Arg {
    let arg =
        Arg::new(setting.name).long(setting.flag()).help(setting.about).action(ArgAction::Append);
    let arg = match setting.shape {
        Shape::Switch => arg
            .num_args(0..=1)
            .require_equals(true)
            .default_missing_value("true")
            .value_name("BOOL"),
        Shape::One(name) => arg.value_name(name),
        Shape::List => arg.value_name("A,B"),
    };
    arg.hide_short_help(!COMMON.contains(&setting.name))
}

/// `--tools a` before a subcommand and `--tools b` after it would not add up, so each level has its own.
pub fn with_flags(command: Command) -> Command {
    let config = Arg::new(CONFIG)
        .long(CONFIG)
        .value_name("FILE")
        .value_parser(value_parser!(PathBuf))
        .hide_short_help(true);
    let config = config.help(format!("Read this config file, as {CONFIG_VARIABLE} does"));
    command.args(
        SETTINGS
            .iter()
            .map(flag)
            .chain([config, desktop_flag()])
            .map(|arg| arg.help_heading(HEADING)),
    )
}

pub fn desktop_flag() -> Arg {
    let help = format!("Use this private desktop, as {DESKTOP_VARIABLE} does");
    // An empty name, as from an unset variable, must not stand for the user's own desktop.
    let name = clap::builder::NonEmptyStringValueParser::new();
    Arg::new(DESKTOP).long(DESKTOP).value_name("NAME").value_parser(name).help(help)
}

/// The private desktop that a flag names.
pub fn desktop_in_flags(matches: &ArgMatches) -> Option<String> {
    levels(matches).filter_map(|level| level.try_get_one::<String>(DESKTOP).ok()?).last().cloned()
}

/// The private desktop that a flag or the variable names.
pub fn named_desktop(matches: &ArgMatches) -> Option<String> {
    let variable = || std::env::var_os(DESKTOP_VARIABLE).filter(|name| !name.is_empty());
    desktop_in_flags(matches).or_else(|| Some(variable()?.display().to_string()))
}

fn levels(matches: &ArgMatches) -> impl Iterator<Item = &ArgMatches> {
    std::iter::successors(Some(matches), |matches| Some(matches.subcommand()?.1))
}

/// The config file that a flag or a variable names.
pub fn named_config_file(matches: &ArgMatches) -> Option<PathBuf> {
    let given =
        levels(matches).filter_map(|level| level.try_get_one::<PathBuf>(CONFIG).ok()?).last();
    given.cloned().or_else(|| {
        std::env::var_os(CONFIG_VARIABLE).filter(|path| !path.is_empty()).map(Into::into)
    })
}

/// The config file that is in force.
pub fn config_file(matches: &ArgMatches) -> Option<PathBuf> {
    named_config_file(matches).or_else(a11y_policy::config_file)
}

/// The values of every occurrence of a setting's flag.
pub fn words_given(matches: &ArgMatches, setting: &Setting) -> Vec<String> {
    let words =
        levels(matches).filter_map(|level| level.try_get_many::<String>(setting.name).ok()?);
    words.flatten().cloned().collect()
}

pub fn load(matches: &ArgMatches) -> Result<Settings> {
    let given = |setting: &'static Setting| {
        let words = words_given(matches, setting);
        (!words.is_empty()).then_some((setting, words))
    };
    let tools: Vec<_> = a11y_engine::ToolId::ALL.iter().map(|tool| tool.name()).collect();
    Sources {
        config: config_file(matches),
        flags: SETTINGS.iter().filter_map(given).collect(),
        given: Vec::new(),
        tools: &tools,
    }
    .load()
}
