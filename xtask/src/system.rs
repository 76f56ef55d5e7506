//! The Debian releases that the tests run on: this machine's own, or another in a separate root
//! file system.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use xshell::{Cmd, Shell, cmd};

use crate::setup;

/// The roots are kept outside `target`, because they belong to the superuser and `cargo clean`
/// could not remove them.
pub(crate) const ROOTS: &str = "/var/cache/a11y-tests";
const MIRROR: &str = "http://deb.debian.org/debian";

/// A script that mounts this machine's devices and the given folders in a root, for one command
/// only, and runs the command there as the caller. It uses `pivot_root`, because a process in a
/// plain chroot cannot create a user namespace, which sway needs when run as the superuser.
const ENTER: &str = r#"
set -e
root=$1 user=$2 folder=$3 target=$4
shift 4
mount --bind "$root" "$root"
for shared in /dev /sys /tmp "$folder" "$target"; do
    mkdir -p "$root$shared"
    mount --rbind "$shared" "$root$shared"
done
mount -t proc proc "$root/proc"
cd "$root"
/usr/sbin/pivot_root . .
umount --lazy .
exec /usr/sbin/chroot --userspec="$user" / env -C "$folder" "$@"
"#;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub(crate) enum Release {
    #[value(name = "12")]
    Debian12,
    #[value(name = "13")]
    Debian13,
    Testing,
}

impl Release {
    pub(crate) const ALL: [Self; 3] = [Self::Debian12, Self::Debian13, Self::Testing];

    pub(crate) fn suite(self) -> &'static str {
        match self {
            Self::Debian12 => "bookworm",
            Self::Debian13 => "trixie",
            Self::Testing => "testing",
        }
    }

    pub(crate) fn title(self) -> &'static str {
        match self {
            Self::Debian12 => "Debian 12",
            Self::Debian13 => "Debian 13",
            Self::Testing => "Debian testing",
        }
    }

    /// Returns `None` if this machine does not run Debian.
    pub(crate) fn of_host(shell: &Shell) -> Option<Self> {
        let os_release = shell.read_file("/etc/os-release").ok()?;
        let has = |line: &str| os_release.lines().any(|own| own == line);
        let named = Self::ALL
            .into_iter()
            .find(|release| has(&format!("VERSION_CODENAME={}", release.suite())));
        has("ID=debian").then(|| named.unwrap_or(Self::Testing))
    }
}

pub(crate) struct System<'a> {
    shell: &'a Shell,
    root: Option<PathBuf>,
    release: Option<Release>,
}

impl<'a> System<'a> {
    pub(crate) fn host(shell: &'a Shell) -> Self {
        Self { shell, root: None, release: Release::of_host(shell) }
    }

    /// Creates the release's root, unless it already exists or this machine runs that release.
    pub(crate) fn of(shell: &'a Shell, release: Release) -> Result<Self> {
        let host = Release::of_host(shell);
        if host == Some(release) {
            return Ok(Self::host(shell));
        }
        ensure!(
            host < Some(release),
            "{} is older than this machine, and could not run what is built here",
            release.title()
        );
        let root = Path::new(ROOTS).join(release.suite());
        if !root.exists() {
            bootstrap(shell, release, &root)?;
        }
        let (as_root, user) = (setup::as_root(), rustix::process::getuid().as_raw().to_string());
        let add_user = "getent passwd $1 | cut -d: -f1 | xargs -I{} grep -q ^{}: $0/etc/passwd || getent passwd $1 >> $0/etc/passwd";
        cmd!(shell, "{as_root} sh -c {add_user} {root} {user}").quiet().run()?;
        cmd!(shell, "{as_root} cp -L /etc/hosts /etc/resolv.conf {root}/etc/").quiet().run()?;
        Ok(Self { shell, root: Some(root), release: Some(release) })
    }

    /// This machine if it runs Debian 13 or later, and otherwise a root of Debian 13.
    pub(crate) fn current(shell: &'a Shell) -> Result<Self> {
        if Release::of_host(shell) >= Some(Release::Debian13) {
            return Ok(Self::host(shell));
        }
        Self::of(shell, Release::Debian13)
    }

    /// Returns `None` if the system is this machine itself.
    pub(crate) fn root(&self) -> Option<&Path> {
        self.root.as_deref()
    }

    /// A command that runs on this system, in the repository.
    pub(crate) fn command(
        &self,
        variables: &[(&str, &OsStr)],
        program: impl AsRef<Path>,
    ) -> Cmd<'a> {
        let user = format!(
            "{}:{}",
            rustix::process::getuid().as_raw(),
            rustix::process::getgid().as_raw()
        );
        let assignments =
            variables.iter().map(|(name, value)| format!("{name}={}", value.display()));
        // Current GNOME apps refuse to run as the superuser, so a user namespace maps root to
        // `nobody`.
        let must_hide_root =
            self.release == Some(Release::Testing) && rustix::process::getuid().is_root();
        let as_nobody = ["unshare", "--map-user=nobody", "--map-group=nogroup", "env"];
        self.enter(&user)
            .args(must_hide_root.then_some(as_nobody).into_iter().flatten())
            .args(assignments)
            .arg(program.as_ref())
    }

    fn enter(&self, user: &str) -> Cmd<'a> {
        let (shell, as_root) = (self.shell, setup::as_root());
        let Some(root) = &self.root else { return cmd!(shell, "env").quiet() };
        let (folder, target) = (shell.current_dir(), setup::target(shell));
        cmd!(shell, "{as_root} unshare --mount sh -c {ENTER} sh {root} {user} {folder} {target}")
            .quiet()
    }

    /// A command that runs on this system as its superuser.
    pub(crate) fn as_root(&self) -> Cmd<'a> {
        match self.root {
            Some(_) => self.enter("0:0"),
            None => self.shell.cmd(setup::as_root()).quiet(),
        }
    }

    /// Installs the packages in `wanted` that are missing.
    pub(crate) fn install(&self, wanted: &[&[&str]]) -> Result<()> {
        let wanted = wanted.concat();
        let listing =
            self.command(&[], "dpkg-query").args(["-W", "-f", "${db:Status-Status} ${Package}\n"]);
        let Ok(listing) = listing.ignore_stderr().read() else {
            println!("This is not Debian or Ubuntu. Make sure that you have: {}", wanted.join(" "));
            return Ok(());
        };
        let is_installed = |package: &&str| {
            listing.lines().any(|line| line.strip_prefix("installed ") == Some(package))
        };
        let missing: Vec<_> = wanted.into_iter().filter(|package| !is_installed(package)).collect();
        if missing.is_empty() {
            return Ok(());
        }
        let place = self.root.as_ref().map(|root| format!(", into {}", root.display()));
        println!("Installing with apt-get{}: {}", place.unwrap_or_default(), missing.join(" "));
        self.update()?;
        Ok(self.apt().args(["install", "-y", "--no-install-recommends"]).args(missing).run()?)
    }

    /// Returns the packages in `wanted` that the release provides.
    pub(crate) fn available<'p>(&self, wanted: &[&'p str]) -> Result<Vec<&'p str>> {
        self.update()?;
        let all = self.command(&[], "apt-cache").arg("dumpavail").read()?;
        let names: Vec<_> = all.lines().filter_map(|line| line.strip_prefix("Package: ")).collect();
        Ok(wanted.iter().copied().filter(|package| names.contains(package)).collect())
    }

    fn apt(&self) -> Cmd<'a> {
        self.as_root().args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "-q"])
    }

    /// Ignores failure, because an unrelated broken package source must not stop us.
    fn update(&self) -> Result<()> {
        Ok(self.apt().arg("update").ignore_status().run()?)
    }
}

pub(crate) fn bootstrap(shell: &Shell, release: Release, root: &Path) -> Result<()> {
    setup::packages(shell, &[&["mmdebstrap", "debian-archive-keyring"]])?;
    println!("Making a root of {} in {}", release.title(), root.display());
    let (as_root, suite, unfinished) =
        (setup::as_root(), release.suite(), root.with_extension("new"));
    let mut options = vec![
        "--variant=apt",
        "--include=mount",
        "--dpkgopt=force-unsafe-io",
        "--dpkgopt=path-exclude=/usr/share/doc/*",
        "--dpkgopt=path-exclude=/usr/share/help/*",
        "--dpkgopt=path-exclude=/usr/share/man/*",
        // Java's packages put links there, and fail if it is missing.
        r#"--customize-hook=mkdir -p "$1/usr/share/man/man1""#,
        // No service may start inside the root.
        r#"--customize-hook=printf '#!/bin/sh\nexit 101\n' > "$1/usr/sbin/policy-rc.d" && chmod +x "$1/usr/sbin/policy-rc.d""#,
    ];
    // The package index of testing expires after a week, and a mirror may hold an older snapshot.
    // Its signature is still checked.
    options.extend(
        (release == Release::Testing).then_some("--aptopt=Acquire::Check-Valid-Until false"),
    );
    cmd!(shell, "{as_root} rm -rf --one-file-system {unfinished}").quiet().run()?;
    cmd!(shell, "{as_root} mkdir -p {ROOTS}").quiet().run()?;
    cmd!(shell, "{as_root} mmdebstrap {options...} {suite} {unfinished} {MIRROR}").quiet().run()?;
    Ok(cmd!(shell, "{as_root} mv {unfinished} {root}").quiet().run()?)
}
