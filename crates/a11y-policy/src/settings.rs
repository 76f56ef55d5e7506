//! The table of settings, from which the flags, the environment variables and the keys of the
//! config file are all derived.

use std::collections::BTreeMap;
use std::path::PathBuf;

use a11y_core::Result;
use serde::{Deserialize, Serialize};

use crate::Secret;
use crate::values::{ConfirmBy, List, LogLevel, Shape, TimeScale, Value};

pub struct Setting {
    /// The setting's key in the config file.
    pub name: &'static str,
    pub about: &'static str,
    pub shape: Shape,
    pub(crate) set: fn(&mut Settings, &[String]) -> Result<()>,
}

impl Setting {
    pub fn flag(&self) -> String {
        self.name.replace('_', "-")
    }

    pub fn variable(&self) -> String {
        format!("A11Y_{}", self.name.to_uppercase())
    }
}

macro_rules! settings {
    ($(#[doc = $about:literal] $name:ident: $kind:ty = $default:expr,)*) => {
        #[derive(Clone, Debug, Serialize, Deserialize)]
        pub struct Settings {
            $(#[doc = $about] pub $name: $kind,)*
            /// The secrets by name. Only the config file can define them.
            pub secrets: BTreeMap<String, Secret>,
        }

        impl Default for Settings {
            fn default() -> Self {
                Self { $($name: $default,)* secrets: BTreeMap::new() }
            }
        }

        pub const SETTINGS: &[Setting] = &[$(Setting {
            name: stringify!($name),
            about: $about.trim_ascii(),
            shape: <$kind as Value>::SHAPE,
            set: |settings, items| Value::parse(items).map(|value| settings.$name = value),
        },)*];
    };
}

settings! {
    /// Offer only the tools that read, and use neither the clipboard nor files
    read_only: bool = false,
    /// Offer only these tools
    tools: Option<Vec<String>> = None,
    /// Hide these tools
    exclude_tools: Option<Vec<String>> = None,
    /// Find the target and check it, and send nothing
    dry_run: bool = false,
    /// Never use the real keyboard or pointer, or move the focus between windows
    background_only: bool = false,
    /// Take x and y with no frame as the screen's own
    input_unrestricted: bool = false,
    /// Deny every app but these
    allow_apps: Option<Vec<String>> = None,
    /// Deny these apps, besides password managers and the system's prompts
    deny_apps: List = List::default(),
    /// Act only on file dialogs in these apps, besides the desktop portals
    consent_apps: List = List::default(),
    /// Deny every window whose title has none of these
    allow_titles: Option<Vec<String>> = None,
    /// Deny the windows whose titles have any of these
    deny_titles: List = List::default(),
    /// Refuse to open or act on these sites
    deny_urls: List = List::default(),
    /// Refuse to press these keys and shortcuts
    deny_keys: List = List::default(),
    /// Whose word confirms an action: with human, only that of a person who is asked
    confirm_by: ConfirmBy = ConfirmBy::Agent,
    /// Have an MCP client ask the person to confirm. Turn it off for one that answers unseen
    ask_client: bool = true,
    /// Confirm each action in these apps
    confirm_apps: List = List::default(),
    /// Confirm each action on these sites, besides payment pages
    confirm_urls: List = List::default(),
    /// Confirm each action on a page that has a field of such a name, besides a card's
    confirm_fields: List = List::default(),
    /// Confirm controls with these words, besides delete and its like
    confirm_words: List = List::default(),
    /// Do not confirm controls that also have these words, besides undo and its like
    harmless_words: List = List::default(),
    /// Confirm these shortcuts, besides those that quit, lock or log out
    confirm_keys: List = List::default(),
    /// Confirm opening these programs, besides shells and interpreters
    confirm_programs: List = List::default(),
    /// Confirm writing into a password field
    confirm_passwords: bool = true,
    /// How long the person must have left the keyboard and pointer alone. 0 does not wait for them
    yield_ms: u32 = 1000,
    /// Actions a second, once the burst is spent. 0 sets no limit
    rate: u32 = 20,
    /// Actions that may come at any speed
    burst: u32 = 200,
    /// Add a line of JSON for each call to this file
    audit_log: Option<PathBuf> = None,
    /// Start a new audit log at this size, and keep the last five. 0 never does
    audit_log_kb: u32 = 102_400,
    /// Multiply the time that apps get to react by this, on a slow machine
    time_scale: TimeScale = TimeScale::default(),
    /// Log the stages of each call on stderr, without any text or value
    log: LogLevel = LogLevel::Off,
    /// Show a ring where each action lands
    cursor: bool = false,
    /// Add structuredContent to each MCP result
    structured: bool = false,
    /// Serve MCP on a private desktop that ends with the server
    headless: bool = false,
    /// Use no daemon, so refs, frames and recordings end with the command
    no_daemon: bool = false,
    /// Seconds with nothing to do, after which the daemon ends
    daemon_idle: u32 = 1800,
    /// Whose current app and history a command has. Default: its terminal's
    caller: Option<String> = None,
}
