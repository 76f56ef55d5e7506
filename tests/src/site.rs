//! Runs browsers on a local site, in a network namespace that can reach nothing else.

use std::path::PathBuf;

use crate::{App, TestDesktop};

pub const SITE: &str = "http://localhost:8000";

const FIREFOX_SETTINGS: &str = r#"
user_pref("browser.aboutwelcome.enabled", false);
user_pref("browser.preonboarding.enabled", false);
user_pref("browser.shell.checkDefaultBrowser", false);
user_pref("browser.startup.homepage_override.mstone", "ignore");
user_pref("datareporting.policy.dataSubmissionEnabled", false);
user_pref("network.manage-offline-status", false);
user_pref("termsofuse.bypassNotification", true);
"#;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Browser {
    Chromium,
    Firefox,
    WebKit,
}

impl TestDesktop {
    /// The folder that the site serves as `/built`. `cargo xtask test` fills it.
    pub fn built_site() -> PathBuf {
        let target = std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into());
        crate::root().join(target).join("site")
    }

    /// Makes `browser` the default handler for URLs, and returns the site's log.
    pub fn install(&self, browser: Browser) -> App {
        let fixture = |name| Self::fixture(name).to_str().unwrap().to_owned();
        let built = Self::built_site().to_str().unwrap().to_owned();
        let (log, follower) = self.log_file();
        let browser_command = match browser {
            Browser::Chromium => {
                [self.chromium(), vec!["--force-renderer-accessibility".into()]].concat()
            }
            Browser::Firefox => {
                let profile =
                    self.write("firefox/user.js", FIREFOX_SETTINGS).replace("/user.js", "");
                vec!["firefox-esr".into(), "--no-remote".into(), "--profile".into(), profile]
            }
            Browser::WebKit => vec!["/usr/bin/python3".into(), fixture("webkit.py")],
        };
        let as_user = if rustix::process::geteuid().is_root() {
            ""
        } else {
            "--user --map-current-user --keep-caps"
        };
        let words = ["/usr/bin/python3".into(), fixture("offline.py"), log, built]
            .into_iter()
            .chain(browser_command);
        let command: String = words.map(|word| format!(" \"{word}\"")).collect();
        let entry = format!(
            "[Desktop Entry]\nType=Application\nName=Browser\nExec=unshare --net {as_user}{command} %u\n"
        );
        self.write(".local/share/applications/browser.desktop", &entry);
        self.write(
            ".config/mimeapps.list",
            "[Default Applications]\nx-scheme-handler/http=browser.desktop\n",
        );
        follower
    }
}
