//! The command line by which a client is to start the server.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use a11y_core::{Code, Error, Result};
use a11y_policy::{SETTINGS, Source};
use a11y_tools::settings;
use clap::ArgMatches;
use etcetera::BaseStrategy;

/// Folders that npx, uvx, pipx, pnpm and bunx fill for one run, and clean out later.
const CACHES: [&str; 7] = ["_npx", "archive-v0", "dlx", ".cache", "Caches", "npm-cache", ".npm"];
/// They are about the shell command alone.
const NOT_FOR_A_SERVER: [&str; 3] = ["no_daemon", "daemon_idle", "caller"];

pub(super) struct Launch {
    pub(super) program: String,
    pub(super) arguments: Vec<String>,
    /// Those that secrets come from. Some clients pass on only the variables that they are told to.
    pub(super) variables: Vec<String>,
    /// Whether the program is a copy of this one.
    pub(super) is_copy: bool,
}

fn unicode(path: PathBuf) -> Result<String> {
    let text = path.into_os_string().into_string();
    text.map_err(|path| Error::invalid(format!("the path {} is not Unicode", path.display())))
}

fn is_in_cache(program: &Path) -> bool {
    let is_cache = |name: &OsStr| {
        name.to_str().is_some_and(|name| CACHES.contains(&name) || name.starts_with("bunx-"))
    };
    let moved = ["XDG_CACHE_HOME", "UV_CACHE_DIR", "npm_config_cache"].map(std::env::var_os);
    program.iter().any(is_cache)
        || moved.iter().flatten().any(|cache| !cache.is_empty() && program.starts_with(cache))
}

/// Puts the program where no package manager removes it.
fn copy_to_keep(program: &Path) -> std::io::Result<PathBuf> {
    let home = etcetera::choose_base_strategy().map_err(std::io::Error::other)?;
    let folder = home.data_dir().join("a11y").join("bin");
    std::fs::create_dir_all(&folder)?;
    // An earlier copy may be running, so it is replaced and not written over.
    let draft = tempfile::NamedTempFile::new_in(&folder)?.into_temp_path();
    std::fs::copy(program, &draft)?;
    let kept = folder.join(program.file_name().unwrap_or_default());
    draft.persist(&kept)?;
    Ok(kept)
}

impl Launch {
    /// With the settings that flags and variables give now, as flags: a client may drop variables.
    pub(super) fn new(matches: &ArgMatches) -> Result<Self> {
        let loaded = settings::load(matches)?;
        let mut arguments = vec!["mcp".to_owned()];
        for setting in SETTINGS.iter().filter(|own| !NOT_FOR_A_SERVER.contains(&own.name)) {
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
                words = vec![unicode(log)?];
            }
            arguments.extend(words.into_iter().map(|word| match (setting.shape, &*word) {
                (a11y_policy::Shape::Switch, "true") => format!("--{}", setting.flag()),
                _ => format!("--{}={word}", setting.flag()),
            }));
        }
        let cannot = |error: std::io::Error| {
            Error::new(Code::Unsupported, format!("cannot give a lasting path to a11y: {error}"))
        };
        if let Some(config) = settings::named_config_file(matches) {
            arguments.push(format!(
                "--config={}",
                unicode(std::path::absolute(config).map_err(cannot)?)?
            ));
        }
        let variable = |secret: &a11y_policy::Secret| match &secret.source {
            Source::Variable { name, .. } => Some(name.clone()),
            Source::Keyring { .. } => None,
        };
        // A client that is started from a menu has no shell's PATH.
        let program = std::env::current_exe().map_err(cannot)?;
        let is_copy = is_in_cache(&program);
        let program =
            unicode(if is_copy { copy_to_keep(&program).map_err(cannot)? } else { program })?;
        Ok(Self {
            program,
            arguments,
            variables: loaded.secrets.values().filter_map(variable).collect(),
            is_copy,
        })
    }
}
