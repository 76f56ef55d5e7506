//! Follows the last stage of the Containerfile in a clean Debian root.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use xshell::{Shell, cmd};

use crate::setup;
use crate::system::{ROOTS, Release, bootstrap};

/// Gives a command its own processes and an empty `/tmp`, as a container has, and the volume `/work`.
const ENTER: &str = r#"
set -e
root=$1 work=$2 user=$3 folder=$4
shift 4
mount --rbind /dev "$root/dev"
mount -t proc proc "$root/proc"
mount -t tmpfs tmpfs "$root/tmp"
# A container's runtime gives the output's pipe to its user.
if [ -p /dev/stdout ]; then chown "$user" /dev/stdout; fi
mkdir -p "$root/work"
mount --bind "$work" "$root/work"
exec /usr/sbin/chroot --userspec="$user" "$root" env -C "$folder" "$@"
"#;
const PATH: &str = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

pub(super) struct Image {
    root: PathBuf,
    work: PathBuf,
    user: String,
    folder: String,
    variables: Vec<String>,
    entry_point: Vec<String>,
    default_arguments: Vec<String>,
}

impl Image {
    /// The release build stands in for the first stage, which only runs Cargo.
    pub(super) fn build(shell: &Shell, work: &Path) -> Result<Self> {
        setup::release(shell)?;
        let (root, as_root) = (Path::new(ROOTS).join("container"), setup::as_root());
        cmd!(shell, "{as_root} rm -rf --one-file-system {root}").quiet().run()?;
        bootstrap(shell, Release::Debian13, &root)?;
        let mut image = Self {
            root: root.clone(),
            work: work.to_owned(),
            user: "0:0".to_owned(),
            folder: "/".to_owned(),
            variables: vec![PATH.to_owned()],
            entry_point: Vec::new(),
            default_arguments: Vec::new(),
        };
        cmd!(shell, "{as_root} cp -L /etc/hosts /etc/resolv.conf {root}/etc/").quiet().run()?;
        let file = shell.read_file("packaging/Containerfile")?.replace("\\\n", "");
        let (_, stage) = file.split_once("FROM debian:13").context("the base has changed")?;
        let mut build_arguments = Vec::new();
        for line in stage.lines().skip(1).filter(|line| !line.starts_with('#')) {
            match line.split_once(' ').unwrap_or_default() {
                ("ARG", pair) => build_arguments.push(pair),
                ("ENV", pair) => image.variables.push(pair.to_owned()),
                ("RUN", script) => {
                    let mut run = image.enter(&image.folder);
                    run.args(&image.variables).args(&build_arguments).args(["sh", "-c", script]);
                    ensure!(run.status()?.success(), "{line} has failed");
                }
                ("COPY", words) => {
                    let paths = words.strip_prefix("--from=build /src/target/");
                    let (from, to) =
                        paths.and_then(|it| it.split_once(" /")).context("a new COPY")?;
                    let from = setup::target(shell).join(from);
                    cmd!(shell, "{as_root} cp {from} {root}/{to}").quiet().run()?;
                }
                ("USER", user) => image.user = user.to_owned(),
                ("WORKDIR", folder) => {
                    image.variables.push(format!("HOME={folder}"));
                    image.folder = folder.to_owned();
                }
                ("ENTRYPOINT", words) => image.entry_point = serde_json::from_str(words)?,
                ("CMD", words) => image.default_arguments = serde_json::from_str(words)?,
                ("EXPOSE", _) => {}
                _ => bail!("cannot follow `{line}`"),
            }
        }
        Ok(image)
    }

    fn enter(&self, folder: &str) -> Command {
        let mut command = Command::new(setup::as_root());
        command
            .args("unshare --mount --pid --fork --kill-child sh -c".split(' '))
            .args([ENTER, "sh"]);
        command.args([&self.root, &self.work]).args([&self.user, folder]);
        command
    }

    /// `arguments` and `folder` replace the image's own.
    pub(super) fn command(
        &self,
        arguments: Option<&[String]>,
        variables: &[String],
        folder: Option<&str>,
    ) -> Command {
        let mut command = self.enter(folder.unwrap_or(&self.folder));
        command.arg("-i").args(&self.variables).args(variables);
        command.arg(format!("A11Y_HTTP_TOKEN={}", a11y_tests::http::TOKEN));
        command.args(&self.entry_point).args(arguments.unwrap_or(&self.default_arguments));
        command
    }
}
