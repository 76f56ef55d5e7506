//! Builds the test page that is made of popular libraries' widgets.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::setup;

pub(crate) const SOURCE: &str = "tests/fixtures/components";

/// Installs the locked packages under `target`, and bundles the page where the local site serves it.
pub(crate) fn build(shell: &Shell) -> Result<()> {
    let folder = setup::target(shell).join("tools/components");
    let (stamp, lock) =
        (folder.join("installed"), shell.read_file(format!("{SOURCE}/package-lock.json"))?);
    if shell.read_file(&stamp).ok().as_ref() != Some(&lock) {
        setup::npm(shell)?;
        println!("Installing the test page's libraries with npm, into {}", folder.display());
        shell.create_dir(&folder)?;
        for file in ["package.json", "package-lock.json"] {
            shell.copy_file(format!("{SOURCE}/{file}"), &folder)?;
        }
        cmd!(shell, "npm ci --silent --no-audit --ignore-scripts --prefix {folder}").run()?;
        shell.write_file(stamp, lock)?;
    }
    let (modules, bundle) =
        (folder.join("node_modules"), a11y_tests::TestDesktop::built_site().join("components.js"));
    let esbuild = cmd!(shell, "{modules}/.bin/esbuild {SOURCE}/src/main.js --outfile={bundle}");
    let options = ["--bundle", "--minify", "--jsx=automatic", "--log-level=warning"];
    Ok(esbuild.args(options).env("NODE_PATH", &modules).run()?)
}
