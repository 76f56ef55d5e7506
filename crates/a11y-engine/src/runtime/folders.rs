//! Resolves the paths that a caller gives.

use std::path::{PathBuf, is_separator};

use a11y_core::{Code, Error, Result};

use crate::render::label::quote_path;

const MAX_PATH_BYTES: usize = 4096;

/// The folders that a caller's paths are relative to.
#[derive(Clone, Debug)]
pub struct Folders {
    /// None if it has been removed.
    pub current: Option<PathBuf>,
    pub home: Option<PathBuf>,
    pub temporary: PathBuf,
}

impl Folders {
    pub fn of_this_process() -> Self {
        Self {
            current: std::env::current_dir().ok(),
            home: std::env::home_dir(),
            temporary: std::env::temp_dir(),
        }
    }

    /// Replaces a leading `~` with the home folder.
    pub(crate) fn expand_home(&self, path: &str) -> PathBuf {
        let rest = path
            .strip_prefix('~')
            .filter(|&rest| rest.is_empty() || rest.starts_with(is_separator));
        match (rest, &self.home) {
            (Some(rest), Some(home)) => home.join(rest.trim_start_matches(is_separator)),
            _ => path.into(),
        }
    }

    /// The absolute path. The folder that it is in must exist.
    pub fn resolve(&self, path: &str) -> Result<PathBuf> {
        if path.trim().is_empty() || path.len() > MAX_PATH_BYTES || path.contains(char::is_control)
        {
            return Err(Error::invalid("path is empty or too long, or holds a control character"));
        }
        let path = self.current.clone().unwrap_or_default().join(self.expand_home(path));
        if self.current.is_none() && path.is_relative() {
            return Err(Error::invalid("path is relative, and the current folder is gone"));
        }
        let path =
            std::path::absolute(path).map_err(|error| Error::invalid(format!("path: {error}")))?;
        if let Some(folder) = path.parent().filter(|folder| !folder.is_dir()) {
            let message = format!("there is no folder {}", quote_path(folder));
            return Err(Error::new(Code::NotFound, message)
                .with_hint("correct the path, or make the folder"));
        }
        Ok(path)
    }
}
