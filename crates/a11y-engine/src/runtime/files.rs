//! Writes the files that a caller asks for: whole, or not at all.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use a11y_core::{Error, Result};
use tempfile::NamedTempFile;

use crate::command::capture::OutputFile;
use crate::render::label::quote_path;
use crate::runtime::call::Call;

pub(crate) fn write_error(path: &Path, error: &io::Error) -> Error {
    Error::invalid(format!("cannot write {}: {error}", quote_path(path)))
}

/// Writes a new temporary file that only this user can read.
pub(crate) fn write_temporary(call: &Call, extension: &str, bytes: &[u8]) -> Result<PathBuf> {
    call.require_writable("write files")?;
    let folder = call.profile.folders().temporary;
    let write = || {
        let mut file =
            tempfile::Builder::new().prefix("a11y-").suffix(extension).tempfile_in(&folder)?;
        file.write_all(bytes)?;
        Ok(file.keep()?.1)
    };
    write().map_err(|error| write_error(&folder, &error).with_hint("give path"))
}

/// A temporary file beside its destination. It is removed when dropped, unless it has been committed.
pub struct PendingFile {
    file: NamedTempFile,
    /// As the caller knows it.
    path: PathBuf,
    /// With links resolved, so that a link is written through and not replaced.
    destination: PathBuf,
    overwrite: bool,
}

impl PendingFile {
    pub(crate) fn create(call: &Call, output: &OutputFile) -> Result<Self> {
        call.require_writable("write files")?;
        let path = call.profile.folders().resolve(output.path.trim())?;
        if path.symlink_metadata().is_ok() && !output.overwrite {
            return Err(Error::invalid(format!("{} exists", quote_path(&path)))
                .with_hint("give another path, or add the overwrite option"));
        }
        let destination = path.canonicalize().unwrap_or_else(|_| path.clone());
        if destination.exists() && !destination.is_file() {
            return Err(Error::invalid(format!("{} is not a plain file", quote_path(&path))));
        }
        let folder = destination.parent().unwrap_or(&destination);
        let extension =
            destination.extension().map(|extension| format!(".{}", extension.display()));
        let file = tempfile::Builder::new()
            .prefix(".a11y-")
            .suffix(&extension.unwrap_or_default())
            .make_in(folder, |path| File::create_new(path))
            .map_err(|error| write_error(&path, &error))?;
        if let Ok(old) = destination.metadata() {
            _ = file.as_file().set_permissions(old.permissions());
        }
        Ok(Self { file, path, destination, overwrite: output.overwrite })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn temporary_path(&self) -> &Path {
        self.file.path()
    }

    pub(crate) fn handle(&self) -> Result<File> {
        self.file.as_file().try_clone().map_err(|error| write_error(&self.path, &error))
    }

    /// Writes the whole file and commits it.
    pub fn write(mut self, bytes: &[u8]) -> Result<PathBuf> {
        let written = self.file.write_all(bytes).and_then(|()| self.file.as_file().sync_data());
        written.map_err(|error| write_error(&self.path, &error))?;
        self.commit()
    }

    /// Moves it to its destination. If that fails, the temporary file stays, so that a video is not lost.
    pub(crate) fn commit(self) -> Result<PathBuf> {
        let Self { file, path, destination, overwrite } = self;
        let moved =
            if overwrite { file.persist(destination) } else { file.persist_noclobber(destination) };
        let Err(failure) = moved else { return Ok(path) };
        Err(keep_partial(failure.file, write_error(&path, &failure.error)))
    }

    /// Keeps what has been written so far, and adds its path to the error.
    pub(crate) fn abandon(self, error: Error) -> Error {
        keep_partial(self.file, error)
    }
}

/// A file that is written again and again. A reader, or a crash, always finds one whole version.
#[derive(Debug)]
pub struct ReplaceableFile {
    path: PathBuf,
}

impl ReplaceableFile {
    pub fn new(path: PathBuf) -> Self {
        Self { path }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Returns once the new version is on the disk.
    pub fn replace(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let destination = self.path.canonicalize().unwrap_or_else(|_| self.path.clone());
        let replace = || {
            // The name is always the same, so that killed runs leave at most one such file.
            let name = destination.file_name().unwrap_or_default();
            let temporary = destination.with_file_name(format!(".{}.a11y-new", name.display()));
            _ = std::fs::remove_file(&temporary);
            let mut writer = io::BufWriter::new(File::create_new(&temporary)?);
            if let Ok(old) = destination.metadata() {
                _ = writer.get_ref().set_permissions(old.permissions());
            }
            write(&mut writer)?;
            writer.into_inner()?.sync_data()?;
            std::fs::rename(&temporary, &destination)?;
            // The rename lasts only once the folder is on the disk. Not every system can ask for that.
            _ = File::open(destination.with_file_name(".")).and_then(|folder| folder.sync_all());
            Ok(())
        };
        replace().map_err(|error| write_error(&self.path, &error))
    }
}

fn keep_partial(file: NamedTempFile, error: Error) -> Error {
    if !file.as_file().metadata().is_ok_and(|written| written.len() > 0) {
        return error;
    }
    error.with_details(
        file.keep().map(|(_, path)| format!("what was written is in {}", quote_path(&path))),
    )
}
