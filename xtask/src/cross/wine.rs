//! Sets up Wine 10 or later with a private prefix. Older versions lack functions that Rust's
//! standard library calls.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use anyhow::Result;
use xshell::{Cmd, Shell, cmd};

use crate::setup;
use crate::system::System;

const MIN_VERSION: u32 = 10;

/// A script that runs its arguments with our prefix. If the system's Wine is too old, it mounts
/// Debian 13's files over the system's, in a namespace that only this command sees.
const WITH_WINE: &str = r#"#!/bin/sh
here=${0%/*}
export WINEPREFIX="$here/prefix" WINEDEBUG=-all LC_ALL=C.UTF-8
export WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe='
[ -d "$here/debian" ] || exec "$@"
[ "$(id -u)" = 0 ] && as= || as=--map-root-user
exec unshare --mount $as sh -ec '
    for folder in /etc /usr /var/cache; do mount -n --bind "$0$folder" "$folder"; done
    PATH=/usr/bin:/usr/sbin exec "$@"' "$here/debian" "$@"
"#;
const RUNNER: &str = "#!/bin/sh\nexec \"${0%/*}/with-wine\" wine \"$@\"\n";

pub(crate) struct Wine {
    with_wine: PathBuf,
    /// A script that runs a Windows program with the given arguments.
    pub(super) runner: PathBuf,
}

impl Wine {
    pub(super) fn set_up(shell: &Shell) -> Result<Self> {
        let folder = setup::target(shell).join("tools/wine");
        let wine = Self { with_wine: folder.join("with-wine"), runner: folder.join("run") };
        for (path, script) in [(&wine.with_wine, WITH_WINE), (&wine.runner, RUNNER)] {
            shell.write_file(path, script)?;
            std::fs::set_permissions(path, PermissionsExt::from_mode(0o755))?;
        }
        let (stamp, debian, with_wine) =
            (folder.join("ready"), folder.join("debian"), &wine.with_wine);
        // The link dangles once the root has been deleted, and a root that is made again has no Wine.
        let runs = || cmd!(shell, "{with_wine} wine --version").ignore_stderr().read().is_ok();
        if stamp.exists() && debian.exists() == debian.is_symlink() && runs() {
            return Ok(wine);
        }
        let version = cmd!(shell, "wine --version").ignore_stderr().read().unwrap_or_default();
        let major = version
            .trim_start_matches("wine-")
            .split('.')
            .next()
            .and_then(|major| major.parse().ok());
        if major.unwrap_or(0) < MIN_VERSION {
            let system = System::current(shell)?;
            system.install(&[&["wine", "wine64", "fonts-liberation"]])?;
            if let Some(root) = system.root() {
                cmd!(shell, "ln -sfT {root} {debian}").quiet().run()?;
            }
        }
        cmd!(shell, "{with_wine} wineboot --init").env_remove("DISPLAY").ignore_stderr().run()?;
        cmd!(shell, "{with_wine} wineserver --wait").run()?;
        shell.write_file(stamp, "")?;
        Ok(wine)
    }

    /// Runs `tests` on one new, persistent Wine server. Debian's server would otherwise exit after
    /// each program, and drop the next one as it connects.
    pub(super) fn serve(&self, shell: &Shell, tests: &Cmd) -> Result<()> {
        let with_wine = &self.with_wine;
        let stop = || {
            cmd!(shell, "{with_wine} wineserver --kill").quiet().ignore_status().run()?;
            cmd!(shell, "{with_wine} wineserver --wait").quiet().run()
        };
        stop()?;
        cmd!(shell, "{with_wine} wineserver --persistent").quiet().run()?;
        let tested = tests.run();
        stop()?;
        Ok(tested?)
    }
}
