//! The ways to name an app or a window.

use std::fmt;
use std::str::FromStr;

use a11y_core::backend::Shell;
use a11y_core::text::{quote, quote_short};
use a11y_core::{Error, Result};

use crate::command::ids::Ref;
use crate::command::title_echo::before_own_command;

/// What apps add to a title while there are unsaved changes.
const UNSAVED_MARKS: [char; 3] = ['*', '•', '●'];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WindowSpec {
    Ref(Ref),
    Pid(u32),
    Shell(Shell),
    Described(WindowDescription),
    /// Part of an app's name or of a title, in any letter case.
    Name(String),
}

impl FromStr for WindowSpec {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        if let Some(reference) = Ref::parse(text) {
            Ok(Self::Ref(reference))
        } else if ["app=", "title=", "title*="].iter().any(|start| text.starts_with(start)) {
            WindowDescription::parse(text).map(Self::Described).ok_or_else(|| {
                Error::invalid(format!("cannot read the window {}", quote_short(text)))
                    .with_hint("write it as in app=editor title='notes.txt - Editor'")
            })
        } else if let Some(pid) = text.strip_prefix("pid:").or(text.strip_prefix("pid=")) {
            let invalid = |_| Error::invalid(format!("{} is not a process id", quote_short(pid)));
            pid.trim().parse().map(Self::Pid).map_err(invalid)
        } else if let Some(kind) = text.to_lowercase().strip_prefix("shell:").map(str::trim) {
            let known =
                Shell::ALL.into_iter().find(|known| known.as_str() == kind.trim_end_matches('s'));
            known.map(Self::Shell).ok_or_else(|| {
                Error::invalid(format!("{} is no shell surface", quote_short(kind)))
                    .with_hint(format!("use one of: {}", Shell::ALL.map(Shell::as_str).join(", ")))
            })
        } else {
            Ok(Self::Name(text.to_owned()))
        }
    }
}

/// As a caller would write it.
impl fmt::Display for WindowSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ref(reference) => write!(f, "{reference}"),
            Self::Pid(pid) => write!(f, "pid:{pid}"),
            Self::Shell(kind) => write!(f, "shell:{}", kind.as_str()),
            Self::Described(description) => write!(f, "{description}"),
            Self::Name(name) => f.write_str(name),
        }
    }
}

/// A window by its app and its title, as in `app=contacts title="Contact"`. Flows name windows this way,
/// as every part must match and so a window that merely resembles the right one is never taken.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct WindowDescription {
    pub app: Option<String>,
    pub pid: Option<u32>,
    pub title: Option<Title>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Title {
    Whole(String),
    /// Written `title*=`.
    Part(String),
}

pub(crate) fn without_unsaved_mark(title: &str) -> String {
    title.replace(UNSAVED_MARKS, "").split_whitespace().collect::<Vec<_>>().join(" ")
}

impl Title {
    pub(crate) fn matches(&self, title: &str) -> bool {
        let plain = |title| without_unsaved_mark(title).to_lowercase();
        match self {
            Self::Whole(whole) => plain(title) == plain(whole),
            Self::Part(part) => before_own_command(&plain(title)).contains(&plain(part)),
        }
    }
}

/// The text in single quotes at the start. A quote inside a word is an apostrophe.
fn single_quoted(text: &str) -> Option<&str> {
    let rest = text.strip_prefix('\'')?;
    rest.split_once("' ").map(|(inside, _)| inside).or(rest.strip_suffix('\''))
}

impl WindowDescription {
    fn parse(mut rest: &str) -> Option<Self> {
        let mut description = Self::default();
        while !rest.is_empty() {
            let (key, after) = rest.split_once('=')?;
            let (value, length) = if after.starts_with('"') {
                let mut strings = serde_json::Deserializer::from_str(after).into_iter();
                (strings.next()?.ok()?, strings.byte_offset())
            } else if let Some(text) = single_quoted(after) {
                (text.to_owned(), text.len() + 2)
            } else {
                let word = after.split(' ').next()?;
                (word.to_owned(), word.len())
            };
            match key {
                "app" => description.app = Some(value),
                "pid" => description.pid = Some(value.parse().ok()?),
                "title" => description.title = Some(Title::Whole(value)),
                "title*" => description.title = Some(Title::Part(value)),
                _ => return None,
            }
            rest = after[length..].trim_start();
        }
        Some(description)
    }
}

impl fmt::Display for WindowDescription {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let title = self.title.as_ref().map(|title| match title {
            Title::Whole(whole) => format!("title={}", quote(whole)),
            Title::Part(part) => format!("title*={}", quote(part)),
        });
        let app = self.app.as_ref().map(|app| format!("app={}", quote(app)));
        let parts = [app, self.pid.map(|pid| format!("pid={pid}")), title];
        f.write_str(&parts.into_iter().flatten().collect::<Vec<_>>().join(" "))
    }
}
