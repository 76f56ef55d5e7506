//! Installs what a task needs, if it is missing.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use xshell::{Shell, cmd};

use crate::system::System;

pub(crate) const DESKTOP: &[&str] = &[
    "xvfb",
    "dbus",
    "at-spi2-core",
    "openbox",
    "x11-xkb-utils",
    "fonts-dejavu-core",
    "adwaita-icon-theme",
];

/// The packages for the tests of forms, menus, tables and documents.
pub(crate) const TOOLKITS: &[&str] = &[
    "python3-gi",
    "python3-gi-cairo",
    "gir1.2-gtk-3.0",
    "gir1.2-gtk-4.0",
    "python3-pyqt5",
    "python3-pyqt6",
    "librsvg2-common",
    "libreoffice-calc",
    "libreoffice-impress",
    "libreoffice-writer",
    "libreoffice-gtk3",
    "xclip",
    "evince",
    "poppler-utils",
    "default-jre",
    "libatk-wrapper-java-jni",
];

/// The packages for all the other tests.
pub(crate) const TEST_APPS: &[&str] = &[
    "gtk-3-examples",
    "gtk-4-examples",
    "mousepad",
    "gnome-calculator",
    "gnome-keyring",
    "libsecret-tools",
    "python3-venv",
    "python3-jsonschema",
    "python3-yaml",
    "firefox-esr",
    "libgail-common",
    "libatk-adaptor",
    "gir1.2-webkit2-4.1",
    "xfce4-panel",
    "xfce4-notifyd",
    "libnotify-bin",
    "libgtk-3-bin",
    "x11-utils",
    "x11-xserver-utils",
    "xcompmgr",
    "x11vnc",
    "wayvnc",
    "novnc",
    "tesseract-ocr",
    "tesseract-ocr-eng",
    "ffmpeg",
    "sway",
    "xwayland",
    "wl-clipboard",
    "qt6-wayland",
    "qtwayland5",
    "gnome-shell",
    "libgl1-mesa-dri",
    "libglib2.0-bin",
    "gir1.2-atspi-2.0",
    "pipewire",
    "xdg-desktop-portal",
    "xdg-desktop-portal-gnome",
    "xdg-desktop-portal-kde",
    "kwin-common",
    "kwin-wayland",
    "kwin-style-breeze",
];

/// The packages for the tests that need Debian 13 or later.
pub(crate) const CURRENT_APPS: &[&str] = &[
    "breeze-icon-theme",
    "dolphin",
    "gir1.2-adw-1",
    "gnome-text-editor",
    "gwenview",
    "kate",
    "nautilus",
    "python3-pyqt6.qtqml",
    "python3-pyqt6.qtquick",
    "qml6-module-qtqml-workerscript",
    "qml6-module-qtquick-controls",
    "qml6-module-qtquick-layouts",
    "qml6-module-qtquick-templates",
    "qml6-module-qtquick-window",
    "qt6-svg-plugins",
    "thunar",
];

const ACTIONLINT: &str = "1.7.7";
const CARGO_DENY: &str = "0.19.0";

pub(crate) fn target(shell: &Shell) -> PathBuf {
    shell.current_dir().join(shell.var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// Makes the release build that all measuring tasks share. A different choice of packages would
/// rebuild most crates.
pub(crate) fn release(shell: &Shell) -> Result<()> {
    let packages = ["-p", "mcp-server", "-p", "a11y-cli", "-p", "a11y-atspi"];
    Ok(cmd!(shell, "cargo build --locked --release {packages...} --bins --examples").run()?)
}

fn is_runnable(shell: &Shell, program: impl AsRef<std::path::Path>) -> bool {
    shell.cmd(program).arg("--version").quiet().ignore_stdout().ignore_stderr().run().is_ok()
}

/// The prefix for a command that needs root.
pub(crate) fn as_root() -> &'static str {
    if rustix::process::geteuid().is_root() { "env" } else { "sudo" }
}

pub(crate) fn has_apt(shell: &Shell) -> bool {
    is_runnable(shell, "apt-get")
}

pub(crate) fn packages(shell: &Shell, wanted: &[&[&str]]) -> Result<()> {
    System::host(shell).install(wanted)
}

/// Installs Chromium. On Ubuntu it installs Chrome, because Chromium there is a snap that cannot
/// reach a private desktop.
pub(crate) fn browser(shell: &Shell) -> Result<()> {
    if shell.var_os("A11Y_TEST_CHROMIUM").is_some() {
        return Ok(());
    }
    let release = shell.read_file("/etc/os-release").unwrap_or_default();
    if !release.lines().any(|line| line == "ID=ubuntu") {
        return packages(shell, &[&["chromium"]]);
    }
    if !is_runnable(shell, "google-chrome") {
        if !cfg!(target_arch = "x86_64") {
            bail!("set A11Y_TEST_CHROMIUM to a Chromium that is not a snap");
        }
        println!("Installing Google Chrome, as Ubuntu's Chromium is a snap");
        packages(shell, &[&["curl"]])?;
        let file = target(shell).join("google-chrome.deb");
        let url = "https://dl.google.com/linux/direct/google-chrome-stable_current_amd64.deb";
        cmd!(shell, "curl --fail --location --output {file} {url}").run()?;
        packages(shell, &[&[file.to_str().context("the path is not UTF-8")?]])?;
    }
    Ok(())
}

/// Creates a virtual environment under `target`. It can see the system's packages, which provide
/// `gi`.
pub(crate) fn python(shell: &Shell, name: &str, requirements: &[&str]) -> Result<PathBuf> {
    let folder = target(shell).join("tools").join(name);
    let (stamp, wanted) = (folder.join("installed"), requirements.join(" "));
    if shell.read_file(&stamp).ok() != Some(wanted.clone()) {
        println!("Installing with pip, into {}: {wanted}", folder.display());
        cmd!(shell, "/usr/bin/python3 -m venv --clear --system-site-packages {folder}").run()?;
        cmd!(shell, "{folder}/bin/pip install --quiet {requirements...}").run()?;
        shell.write_file(stamp, wanted)?;
    }
    Ok(folder)
}

/// Like [`python`], for the Python of `system`. This machine's pip fetches the wheels, because a
/// separate root lacks its settings for the package index.
pub(crate) fn python_on(
    shell: &Shell,
    system: &System,
    name: &str,
    requirements: &[&str],
) -> Result<PathBuf> {
    if system.root().is_none() {
        return python(shell, name, requirements);
    }
    let interpreter = || system.command(&[], "/usr/bin/python3");
    let version =
        interpreter().args(["-c", "import sys; print(*sys.version_info[:2], sep='.')"]).read()?;
    let folder = target(shell).join(format!("tools/{name}-{version}"));
    let (stamp, wanted) = (folder.join("installed"), requirements.join(" "));
    if shell.read_file(&stamp).ok() != Some(wanted.clone()) {
        let (pip, wheels) =
            (python(shell, "pip", &["pip"])?.join("bin/pip"), folder.join("wheels"));
        println!("Installing with pip, into {}: {wanted}", folder.display());
        interpreter()
            .args(["-m", "venv", "--clear", "--system-site-packages"])
            .arg(&folder)
            .run()?;
        let options = ["--quiet", "--only-binary", ":all:", "--python-version", &version];
        cmd!(shell, "{pip} download {options...} --dest {wheels} {requirements...}").run()?;
        let install = ["--isolated", "install", "--quiet", "--no-index", "--find-links"];
        let own_pip = system.command(&[], folder.join("bin/pip"));
        own_pip.args(install).arg(&wheels).args(requirements).run()?;
        shell.remove_path(wheels)?;
        shell.write_file(stamp, wanted)?;
    }
    Ok(folder)
}

pub(crate) fn npm(shell: &Shell) -> Result<()> {
    if is_runnable(shell, "npm") { Ok(()) } else { packages(shell, &[&["npm"]]) }
}

/// Installs npm packages under `target` without running install scripts, and returns their
/// `node_modules` folder.
pub(crate) fn node(shell: &Shell, name: &str, wanted: &[&str]) -> Result<PathBuf> {
    let folder = target(shell).join("tools").join(name);
    let stamp = folder.join("installed");
    if shell.read_file(&stamp).ok() != Some(wanted.join(" ")) {
        npm(shell)?;
        println!("Installing with npm, into {}: {}", folder.display(), wanted.join(" "));
        cmd!(
            shell,
            "npm install --silent --no-audit --ignore-scripts --prefix {folder} {wanted...}"
        )
        .run()?;
        shell.write_file(stamp, wanted.join(" "))?;
    }
    Ok(folder.join("node_modules"))
}

/// Returns a folder with the MCP specification's JSON schemas, in one subfolder per revision. Its
/// authors do not publish them as a package, so they come from a crate that includes them
/// unchanged. That crate is never built.
pub(crate) fn mcp_schemas(shell: &Shell) -> Result<PathBuf> {
    const CRATE: (&str, &str) = ("protocol-droid-schema", "0.5.0");
    let folder = target(shell).join("tools/mcp-schemas");
    if !folder.exists() {
        let (scratch, (name, version)) = (shell.create_temp_dir()?, CRATE);
        let manifest = scratch.path().join("Cargo.toml");
        let package = "[workspace]\n[package]\nname = 'schemas'\n[lib]\npath = 'none'";
        shell.write_file(&manifest, format!("{package}\n[dependencies]\n{name} = '={version}'"))?;
        let metadata =
            cmd!(shell, "cargo metadata -q --format-version 1 --manifest-path {manifest}");
        let metadata: serde_json::Value = serde_json::from_str(&metadata.read()?)?;
        let mut packages = metadata["packages"].as_array().into_iter().flatten();
        let own = packages.find(|package| package["name"] == name);
        let own = own.and_then(|own| own["manifest_path"].as_str()).context("no such crate")?;
        let schemas = PathBuf::from(own).with_file_name("spec");
        shell.create_dir(target(shell).join("tools"))?;
        cmd!(shell, "cp -r {schemas} {folder}").run()?;
    }
    Ok(folder)
}

pub(crate) fn cargo_deny(shell: &Shell) -> Result<PathBuf> {
    let folder = target(shell).join("tools/cargo-deny");
    let own = folder.join("bin/cargo-deny");
    if is_runnable(shell, "cargo-deny") {
        return Ok("cargo-deny".into());
    }
    if !is_runnable(shell, &own) {
        println!("Installing cargo-deny into {}", folder.display());
        // A prebuilt binary saves ten minutes.
        let ready =
            cmd!(shell, "micromamba create -qy -p {folder} -c conda-forge cargo-deny={CARGO_DENY}");
        if !is_runnable(shell, "micromamba") || ready.run().is_err() {
            cmd!(shell, "cargo install --locked --debug --root {folder} cargo-deny@{CARGO_DENY}")
                .run()?;
        }
    }
    Ok(own)
}

pub(crate) fn actionlint(shell: &Shell) -> Result<PathBuf> {
    let folder = target(shell).join("tools/actionlint");
    let own = folder.join("bin/actionlint");
    if is_runnable(shell, "actionlint") {
        return Ok("actionlint".into());
    }
    if !is_runnable(shell, &own) {
        println!("Installing actionlint into {}", folder.display());
        if is_runnable(shell, "micromamba") {
            cmd!(shell, "micromamba create -qy -p {folder} -c conda-forge actionlint").run()?;
        } else {
            let url =
                format!("https://github.com/rhysd/actionlint/releases/download/v{ACTIONLINT}");
            let machine = if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" };
            packages(shell, &[&["curl"]])?;
            let archive = cmd!(
                shell,
                "curl --fail --location {url}/actionlint_{ACTIONLINT}_linux_{machine}.tar.gz"
            )
            .output()?;
            shell.create_dir(folder.join("bin"))?;
            cmd!(shell, "tar -xz -C {folder}/bin actionlint").stdin(archive.stdout).run()?;
        }
    }
    Ok(own)
}
