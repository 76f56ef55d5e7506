//! Which daemon a process means, and where that has its files.

use std::hash::Hasher;
use std::io;
use std::path::PathBuf;
use std::time::UNIX_EPOCH;

use a11y_platform::private;

use crate::os;

#[derive(Clone)]
pub(crate) struct Address {
    pub(crate) folder: PathBuf,
    pub(crate) name: String,
}

impl Address {
    pub(crate) fn of_this_desktop() -> io::Result<Self> {
        // Unlike the default hasher, it is sure to be the same in the next version.
        #[allow(deprecated)]
        let mut hasher = std::hash::SipHasher::new();
        hasher.write(os::desktop()?.as_bytes());
        let name = format!("{}-{:012x}", private::screen_name()?, hasher.finish() >> 16);
        Ok(Self { folder: private::session_folder()?, name })
    }

    /// Held for as long as a daemon runs.
    pub(crate) fn lock(&self) -> PathBuf {
        self.folder.join(format!("{}.lock", self.name))
    }
}

/// Two builds may have one number, so the program's size and age count too.
pub(crate) fn version() -> io::Result<String> {
    let program = std::env::current_exe()?.metadata()?;
    let age = program.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default();
    Ok(format!("{}+{:x}.{:x}", env!("CARGO_PKG_VERSION"), program.len(), age.as_millis()))
}
