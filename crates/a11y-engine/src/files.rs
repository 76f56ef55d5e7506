//! Paths that a caller gives, and the files that we write there: whole, or not at all.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf, is_separator};

use a11y_core::text::quote;
use a11y_core::{Code, Error, Result};
use tempfile::NamedTempFile;

use crate::{Call, Folders};

pub fn shown(path: &Path) -> String {
    quote(&path.to_string_lossy())
}

impl Folders {
    /// A path as a person would type it, where `~` is their home.
    pub(crate) fn expand_home(&self, path: &str) -> PathBuf {
        let rest = path
            .strip_prefix('~')
            .filter(|&rest| rest.is_empty() || rest.starts_with(is_separator));
        match (rest.map(|rest| rest.trim_start_matches(is_separator)), &self.home) {
            (Some(rest), Some(home)) => home.join(rest),
            _ => path.into(),
        }
    }

    /// The absolute path of something in a folder that exists.
    pub fn checked(&self, path: &str) -> Result<PathBuf> {
        if path.trim().is_empty() || path.len() > 4096 || path.contains(char::is_control) {
            return Err(Error::invalid("path is empty or too long, or holds a control character"));
        }
        let path = self.current.clone().unwrap_or_default().join(self.expand_home(path));
        if self.current.is_none() && path.is_relative() {
            return Err(Error::invalid("path is relative, and the current folder is gone"));
        }
        let path =
            std::path::absolute(path).map_err(|error| Error::invalid(format!("path: {error}")))?;
        match path.parent().filter(|folder| !folder.is_dir()) {
            Some(folder) => {
                Err(Error::new(Code::NotFound, format!("there is no folder {}", shown(folder)))
                    .with_hint("correct the path, or make the folder"))
            }
            None => Ok(path),
        }
    }

    /// A new file among the temporary ones, which only this user can read.
    fn write_temporary(&self, ending: &str, bytes: &[u8]) -> Result<PathBuf> {
        let write = || {
            let mut file = tempfile::Builder::new()
                .prefix("a11y-")
                .suffix(ending)
                .tempfile_in(&self.temporary)?;
            file.write_all(bytes)?;
            Ok(file.keep()?.1)
        };
        write().map_err(|error| unwritten(&self.temporary, &error).with_hint("give path"))
    }
}

impl Call<'_> {
    pub fn folders(&self) -> Folders {
        self.caller.folders()
    }

    pub fn write_temporary(&self, ending: &str, bytes: &[u8]) -> Result<PathBuf> {
        self.require_writable("write files")?;
        self.folders().write_temporary(ending, bytes)
    }
}

/// A file that a caller asks to have written.
#[derive(Clone, Debug)]
pub struct OutputFile {
    pub path: String,
    pub overwrite: bool,
}

impl OutputFile {
    /// The kind of file that its name asks for.
    pub fn kind<T: Copy>(&self, kinds: &[(&str, T)]) -> Result<T> {
        let name = self.path.trim().to_lowercase();
        let kind = kinds.iter().find(|(ending, _)| name.ends_with(ending));
        kind.map(|(_, kind)| *kind).ok_or_else(|| {
            let endings: Vec<_> = kinds.iter().map(|(ending, _)| *ending).collect();
            Error::invalid(format!("path must end in {}", endings.join(" or ")))
        })
    }

    pub fn begin(&self, call: &Call) -> Result<PendingFile> {
        call.require_writable("write files")?;
        let path = call.folders().checked(self.path.trim())?;
        if path.symlink_metadata().is_ok() && !self.overwrite {
            return Err(Error::invalid(format!("{} exists", shown(&path)))
                .with_hint("give another path, or overwrite"));
        }
        // A link is written through, not replaced.
        let real = path.canonicalize().unwrap_or_else(|_| path.clone());
        if real.exists() && !real.is_file() {
            return Err(Error::invalid(format!("{} is not a plain file", shown(&path))));
        }
        let (folder, mut builder) = (real.parent().unwrap_or(&real), tempfile::Builder::new());
        let ending =
            real.extension().map(|ending| format!(".{}", ending.display())).unwrap_or_default();
        let file =
            builder.prefix(".a11y-").suffix(&ending).make_in(folder, |path| File::create_new(path));
        let file = file.map_err(|error| unwritten(&path, &error))?;
        if let Ok(old) = real.metadata() {
            _ = file.as_file().set_permissions(old.permissions());
        }
        Ok(PendingFile { file, path, real, overwrite: self.overwrite })
    }
}

fn unwritten(path: &Path, error: &io::Error) -> Error {
    Error::invalid(format!("cannot write {}: {error}", shown(path)))
}

/// A file beside its place, which is removed unless it is kept.
pub struct PendingFile {
    pub(crate) file: NamedTempFile,
    pub(crate) path: PathBuf,
    real: PathBuf,
    overwrite: bool,
}

impl PendingFile {
    pub(crate) fn handle(&self) -> Result<File> {
        self.file.as_file().try_clone().map_err(|error| unwritten(&self.path, &error))
    }

    pub fn write(mut self, bytes: &[u8]) -> Result<PathBuf> {
        let written = self.file.write_all(bytes).and_then(|()| self.file.as_file().sync_data());
        written.map_err(|error| unwritten(&self.path, &error))?;
        self.keep()
    }

    /// If its place has been taken meanwhile, it stays where it is, so that a recording is not lost.
    pub(crate) fn keep(self) -> Result<PathBuf> {
        let Self { file, path, real, overwrite } = self;
        let kept = if overwrite { file.persist(real) } else { file.persist_noclobber(real) };
        let Err(failure) = kept else { return Ok(path) };
        Err(unwritten(&path, &failure.error).with_details(set_aside(failure.file)))
    }

    /// Leaves what there is of it under its own name, and says where.
    pub(crate) fn set_aside(self) -> Option<String> {
        set_aside(self.file)
    }
}

fn set_aside(file: NamedTempFile) -> Option<String> {
    file.as_file().metadata().ok().filter(|written| written.len() > 0)?;
    file.keep().ok().map(|(_, path)| format!("what was written is in {}", shown(&path)))
}
