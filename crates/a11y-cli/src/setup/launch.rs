//! Builds the command line with which an MCP client starts the server.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use a11y_core::{Code, Error, Result};
use a11y_policy::{SETTINGS, Source};
use a11y_tools::settings;
use clap::ArgMatches;
use etcetera::BaseStrategy;

/// The cache folders that npx, uvx, pipx, pnpm and bunx fill for one run and clean out later.
const CACHE_FOLDERS: [&str; 7] =
    ["_npx", "archive-v0", "dlx", ".cache", "Caches", "npm-cache", ".npm"];
/// These settings apply only to the shell command, so they are not passed to a server.
const SHELL_ONLY_SETTINGS: [&str; 3] = ["no_daemon", "daemon_idle", "caller"];

pub(super) struct Launch {
    pub(super) program: String,
    pub(super) arguments: Vec<String>,
    /// The environment variables that secrets are read from. Some clients pass on only the
    /// variables that their configuration lists.
    pub(super) variables: Vec<String>,
    /// Whether `program` is a copy of the running executable.
    pub(super) is_copy: bool,
}

fn path_to_string(path: PathBuf) -> Result<String> {
    let text = path.into_os_string().into_string();
    text.map_err(|path| Error::invalid(format!("the path {} is not Unicode", path.display())))
}

fn is_in_cache(program: &Path) -> bool {
    let is_cache = |name: &OsStr| {
        name.to_str().is_some_and(|name| CACHE_FOLDERS.contains(&name) || name.starts_with("bunx-"))
    };
    let custom_caches =
        ["XDG_CACHE_HOME", "UV_CACHE_DIR", "npm_config_cache"].map(std::env::var_os);
    program.iter().any(is_cache)
        || custom_caches
            .iter()
            .flatten()
            .any(|cache| !cache.is_empty() && program.starts_with(cache))
}

/// Copies the program to a folder that no package manager cleans out.
fn copy_to_data_folder(program: &Path) -> std::io::Result<PathBuf> {
    let home = etcetera::choose_base_strategy().map_err(std::io::Error::other)?;
    // A packaged client's processes see a private copy of what they create in `AppData`.
    let own =
        if cfg!(windows) { home.home_dir().join(".a11y") } else { home.data_dir().join("a11y") };
    let folder = own.join("bin");
    std::fs::create_dir_all(&folder)?;
    // An earlier copy may be running, so it is replaced by a rename instead of being overwritten.
    let temporary = tempfile::NamedTempFile::new_in(&folder)?.into_temp_path();
    std::fs::copy(program, &temporary)?;
    let destination = folder.join(program.file_name().unwrap_or_default());
    temporary.persist(&destination)?;
    Ok(destination)
}

impl Launch {
    /// Turns the settings from the current flags and environment variables into flags, because a
    /// client may drop variables.
    pub(super) fn new(matches: &ArgMatches) -> Result<Self> {
        let loaded = settings::load(matches)?;
        let mut arguments = vec!["mcp".to_owned()];
        for setting in
            SETTINGS.iter().filter(|setting| !SHELL_ONLY_SETTINGS.contains(&setting.name))
        {
            let mut words = settings::words_given(matches, setting);
            if words.is_empty() {
                words
                    .extend(std::env::var(setting.variable()).ok().filter(|word| !word.is_empty()));
            }
            if let Some(log) = loaded
                .audit_log
                .clone()
                .filter(|_| setting.name == "audit_log" && !words.is_empty())
            {
                words = vec![path_to_string(log)?];
            }
            arguments.extend(words.into_iter().map(|word| match (setting.shape, &*word) {
                (a11y_policy::Shape::Switch, "true") => format!("--{}", setting.flag()),
                _ => format!("--{}={word}", setting.flag()),
            }));
        }
        arguments.extend(settings::named_desktop(matches).map(|name| format!("--desktop={name}")));
        let path_error = |error: std::io::Error| {
            Error::new(Code::Unsupported, format!("cannot give a lasting path to a11y: {error}"))
        };
        if let Some(config) = settings::named_config_file(matches) {
            arguments.push(format!(
                "--config={}",
                path_to_string(std::path::absolute(config).map_err(path_error)?)?
            ));
        }
        let variable = |secret: &a11y_policy::Secret| match &secret.source {
            Source::Variable { name, .. } => Some(name.clone()),
            Source::Keyring { .. } => None,
        };
        // The path must be absolute, because a client that is started from a menu does not have the
        // shell's `PATH`.
        let program = std::env::current_exe().map_err(path_error)?;
        let is_copy = is_in_cache(&program);
        let program = path_to_string(if is_copy {
            copy_to_data_folder(&program).map_err(path_error)?
        } else {
            program
        })?;
        Ok(Self {
            program,
            arguments,
            variables: loaded.secrets.values().filter_map(variable).collect(),
            is_copy,
        })
    }
}
