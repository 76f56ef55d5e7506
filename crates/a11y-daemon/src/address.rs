//! Identifies the daemon for this process's desktop, and the location of its files.

use std::hash::Hasher;
use std::io;
use std::path::PathBuf;
use std::time::UNIX_EPOCH;

use a11y_core::backend::Environment;
use a11y_platform::private;

use crate::os;

#[derive(Clone)]
pub(crate) struct Address {
    pub(crate) folder: PathBuf,
    pub(crate) name: String,
}

impl Address {
    pub(crate) fn for_current_desktop() -> io::Result<Self> {
        // Unlike the default hasher, `SipHasher` gives the same result in every Rust version.
        #[allow(deprecated)]
        let mut hasher = std::hash::SipHasher::new();
        hasher.write(os::desktop_id()?.as_bytes());
        let name = format!(
            "{}-{:012x}",
            private::screen_name(&Environment::default())?,
            hasher.finish() >> 16
        );
        Ok(Self { folder: private::session_folder(&Environment::default())?, name })
    }

    /// The path of the lock file that a daemon holds for as long as it runs.
    pub(crate) fn lock_path(&self) -> PathBuf {
        self.folder.join(format!("{}.lock", self.name))
    }
}

/// Two builds may share a version number, so the executable's size and modification time are
/// included.
pub(crate) fn version() -> io::Result<String> {
    let program = std::env::current_exe()?.metadata()?;
    let modified = program.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default();
    Ok(format!("{}+{:x}.{:x}", env!("CARGO_PKG_VERSION"), program.len(), modified.as_millis()))
}
