//! Finds the installed browsers that can run on an empty profile, apart from the user's own tabs and
//! history. Safari cannot.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

const PROGRAMS: &[&str] = cfg_select! {
    windows => &[
        r"Microsoft\Edge\Application\msedge.exe",
        r"Google\Chrome\Application\chrome.exe",
        r"Mozilla Firefox\firefox.exe",
    ],
    target_os = "macos" => &[
        "Google Chrome.app/Contents/MacOS/Google Chrome",
        "Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
        "Firefox.app/Contents/MacOS/firefox",
    ],
    _ => &["google-chrome", "chromium", "chromium-browser", "microsoft-edge", "firefox", "firefox-esr"],
};

const CHROMIUM_FLAGS: [&str; 9] = [
    "--disable-background-networking",
    "--disable-component-update",
    // Edge would sign the profile in to the user's Windows account.
    "--disable-features=msImplicitSignin,Translate",
    "--disable-sync",
    "--no-default-browser-check",
    "--no-first-run",
    "--no-proxy-server",
    // These two keep it from asking for the user's keyring.
    "--password-store=basic",
    "--use-mock-keychain",
];

/// These turn off the pages and dialogs of a first start.
const FIREFOX_SETTINGS: &str = r#"
user_pref("browser.aboutwelcome.enabled", false);
user_pref("browser.preonboarding.enabled", false);
user_pref("browser.shell.checkDefaultBrowser", false);
user_pref("browser.startup.homepage_override.mstone", "ignore");
user_pref("browser.translations.automaticallyPopup", false);
user_pref("datareporting.policy.dataSubmissionEnabled", false);
user_pref("termsofuse.bypassNotification", true);
"#;

/// The file in the profile that takes the browser's standard error.
const ERRORS_FILE: &str = "stderr.txt";

fn folders() -> Vec<PathBuf> {
    if cfg!(windows) {
        let names = ["ProgramFiles(x86)", "ProgramFiles", "LOCALAPPDATA"];
        names.into_iter().filter_map(std::env::var_os).map(PathBuf::from).collect()
    } else if cfg!(target_os = "macos") {
        vec!["/Applications".into()]
    } else {
        std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect()
    }
}

pub(super) fn installed() -> Vec<PathBuf> {
    let folders = folders();
    let find =
        |program| folders.iter().map(|folder| folder.join(program)).find(|path| path.is_file());
    PROGRAMS.iter().filter_map(find).collect()
}

/// `open` is not used, because only a child process can be ended without asking its user.
pub(super) fn start(program: &Path, profile: &Path, url: &str) -> io::Result<Child> {
    let mut command = Command::new(program);
    if program.file_name().is_some_and(|name| name.to_string_lossy().starts_with("firefox")) {
        std::fs::write(profile.join("user.js"), FIREFOX_SETTINGS)?;
        command.args(["--no-remote", "--profile"]).arg(profile);
        // Both kinds of browser keep crash reports in the user's own folders, whatever the profile.
        command.env("MOZ_CRASHREPORTER_DISABLE", "1");
        // On Linux, Firefox makes the folder for them all the same.
        command.env("XDG_CONFIG_HOME", profile.join("config"));
    } else {
        command.arg(format!("--user-data-dir={}", profile.display())).args(CHROMIUM_FLAGS);
        command.env("BREAKPAD_DUMP_LOCATION", profile.join("Crash Reports"));
        // On the other systems a11y must wake the tree itself, and the check covers that.
        command.args(cfg!(target_os = "linux").then_some("--force-renderer-accessibility"));
    }
    command.envs([("ACCESSIBILITY_ENABLED", "1"), ("GNOME_ACCESSIBILITY", "1")]);
    let errors = File::create(profile.join(ERRORS_FILE))?;
    command.arg(url).stdin(Stdio::null()).stdout(Stdio::null()).stderr(errors).spawn()
}

/// The last error that a browser printed, without the `[pid:time:source]` that Chromium puts first.
pub(super) fn last_error(profile: &Path) -> Option<String> {
    let errors = std::fs::read(profile.join(ERRORS_FILE)).ok()?;
    let errors = String::from_utf8_lossy(&errors);
    let line = errors.lines().map(str::trim).rfind(|line| !line.is_empty())?;
    let message = line.strip_prefix('[').and_then(|rest| rest.split_once("] "));
    Some(message.map_or(line, |(_, message)| message).to_owned())
}
