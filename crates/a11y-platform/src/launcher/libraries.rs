//! Finds a file in the folders where distributions keep libraries.

use std::path::{Path, PathBuf};

pub(super) fn find_library(name: impl AsRef<Path>) -> Option<PathBuf> {
    let multiarch = format!("/usr/lib/{}-linux-gnu", std::env::consts::ARCH);
    let folders = [&multiarch, "/usr/lib64", "/usr/lib"];
    folders.iter().map(|folder| Path::new(folder).join(&name)).find(|path| path.exists())
}
