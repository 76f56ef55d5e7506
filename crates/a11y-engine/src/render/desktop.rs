//! The replies to `apps`, `doctor`, `open` and `clipboard`.

use std::fmt;

use a11y_core::backend::{Check, Display};
use a11y_core::text::{pluralize, quote, quote_if_needed, quote_short};
use a11y_core::{OnScreen, Point, Unread};
use serde::Serialize;

use crate::render::label::to_lines;
use crate::render::tree::{Listing, render_outline};
use crate::report::desktop::{
    AppEntry, AppsReport, ClipboardReport, DoctorReport, OpenNote, OpenReport, WindowEntry,
    WindowInfo,
};
use crate::report::label::{AppLabel, WindowState};

/// Bytes of the clipboard's text that a reply prints.
const MAX_PRINTED_BYTES: usize = 20_000;
const MAX_LISTED_FORMATS: usize = 10;

/// What is on the desktop.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Apps {
    /// The apps that show a window.
    pub apps: Vec<AppInfo>,
    pub(crate) displays: Vec<Display>,
    pub(crate) pointer: Option<Point<OnScreen>>,
    #[serde(skip)]
    pub(crate) lines: Vec<String>,
}

/// A running app.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct AppInfo {
    /// Its name, which selects it as a window.
    pub name: String,
    /// Its process id.
    pub pid: u32,
    /// Its toolkit and version, if it says.
    pub toolkit: String,
    /// False if it is frozen or very busy.
    pub responding: bool,
    /// Its windows.
    pub windows: Vec<WindowInfo>,
}

pub(crate) fn render_apps(report: AppsReport) -> Apps {
    let AppsReport { apps: entries, displays, pointer, window_system_error } = report;
    let (mut apps, mut lines) = (Vec::new(), Vec::new());
    for entry in entries {
        match entry {
            AppEntry::Denied(app) => {
                lines.push(format!("app {} pid={} denied", quote_if_needed(&app.name), app.pid))
            }
            AppEntry::Listed { app: AppLabel { name, pid }, toolkit, responding, windows } => {
                let mut line = format!("app {} pid={pid}", quote_if_needed(&name));
                if !toolkit.is_empty() {
                    line += &format!(" toolkit={}", quote_if_needed(&toolkit));
                }
                if !responding {
                    line += " not responding";
                }
                lines.push(line);
                lines.extend(windows.iter().map(window_line));
                let windows = windows.into_iter().map(|window| window.info).collect();
                apps.push(AppInfo { name, pid, toolkit, responding, windows });
            }
        }
    }
    if lines.is_empty() {
        lines.push("no app shows a window".to_owned());
    }
    lines.extend(displays.iter().map(|display| {
        format!("display {} at={}", quote_if_needed(&display.name), display.bounds)
    }));
    lines.extend(pointer.map(|at| format!("pointer at={},{}", at.x, at.y)));
    if let Some(error) = window_system_error {
        lines.push(format!("no pointer or keys: {}; {}", error.message(), error.recovery()));
    }
    Apps { apps, displays, pointer, lines }
}

fn window_line(window: &WindowEntry) -> String {
    let Some(details) = &window.details else {
        return format!("  window {}", quote_short(&window.info.title));
    };
    let mut line = format!("  {}", details.label);
    line.extend(details.shell.map(|shell| format!(" shell:{}", shell.as_str())));
    line.extend(details.state.as_ref().map(WindowState::to_string));
    if details.lacks_tree {
        line += &format!(": {}", Unread::NoTree.reason());
    }
    if details.is_denied {
        line += " denied";
    }
    line
}

/// What works on this machine, and the fix for what does not.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Diagnosis {
    /// Whether every check passed, but for those of OCR and MP4, which all else works without.
    pub ok: bool,
    pub(crate) checks: Vec<Check>,
    #[serde(skip)]
    pub(crate) lines: Vec<String>,
}

pub(crate) fn render_doctor(DoctorReport { required, optional }: DoctorReport) -> Diagnosis {
    let mut lines = vec![format!("a11y {} on {}", env!("CARGO_PKG_VERSION"), std::env::consts::OS)];
    for (checks, failed) in [(&required, "FAIL"), (&optional, "none")] {
        for Check { name, ok, detail, fix } in checks {
            lines.push(format!("{} {name}: {detail}", if *ok { "ok  " } else { failed }));
            lines.extend(fix.iter().map(|fix| format!("     fix: {fix}")));
        }
    }
    let ok = required.iter().all(|check| check.ok);
    Diagnosis { ok, checks: [required, optional].concat(), lines }
}

/// What was opened. It prints as `a11y open` does.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Opened {
    /// What was seen, in one line.
    pub summary: String,
    /// The process that has the window, which need not be the one that was started.
    pub pid: u32,
    /// What names it as a window: a ref, or `pid:N` if the whole app is new.
    pub window: String,
    /// Its outline.
    pub tree: Listing,
    /// False if the app was running already, and showed nothing new.
    pub is_new: bool,
}

pub(crate) fn render_open(report: OpenReport) -> Opened {
    let OpenReport { what, pid, window, is_new, outline, notes } = report;
    let what = quote_short(&what);
    let mut summary = if is_new {
        format!("opened {what}")
    } else {
        format!("started {what}, which was running already and has no new window or title")
    };
    if !notes.is_empty() {
        summary += &format!(" ({})", to_lines(notes).join("; "));
    }
    Opened { summary, pid, window: window.to_string(), tree: render_outline(outline), is_new }
}

impl fmt::Display for Opened {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verdict = if self.is_new { "changed" } else { "unchanged" };
        write!(f, "{verdict}: {}\n{}", self.summary, self.tree.lines.join("\n"))
    }
}

impl fmt::Display for OpenNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Maximized => "it came up too small to use, and was maximized",
            Self::NoPageYet => "it shows no page yet",
            Self::StillLoading => "it is still loading",
            Self::TitleLacksFile => "its title does not name the file",
        })
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct ClipboardText {
    /// None if the clipboard is empty, or holds something else or a password.
    pub text: Option<String>,
    /// The number of characters in the whole of its text.
    pub length: Option<usize>,
    #[serde(skip)]
    pub(crate) lines: Vec<String>,
}

pub(crate) fn render_clipboard(report: ClipboardReport) -> ClipboardText {
    let line = match report {
        ClipboardReport::Empty => "the clipboard is empty".to_owned(),
        ClipboardReport::Password => "the clipboard holds a password, which is not read".to_owned(),
        ClipboardReport::Other(formats) => {
            let formats: Vec<_> = formats
                .iter()
                .take(MAX_LISTED_FORMATS)
                .map(|format| quote_if_needed(format))
                .collect();
            format!("the clipboard holds no text, only: {}", formats.join(", "))
        }
        ClipboardReport::Text { text, start, length, was_masked } => {
            let mut lines = clipboard_lines(&text, start, length);
            if was_masked {
                lines.push("that is with a secret in it masked".to_owned());
            }
            return ClipboardText { text: Some(text), length: Some(length), lines };
        }
    };
    ClipboardText { text: None, length: None, lines: vec![line] }
}

fn clipboard_lines(text: &str, start: usize, length: usize) -> Vec<String> {
    let printed = &text[..text.floor_char_boundary(MAX_PRINTED_BYTES)];
    let holds = format!("the clipboard holds {}", pluralize(length, "character"));
    let end = start + printed.chars().count();
    if start == 0 && end == length {
        return vec![format!("{holds}: {}", quote(printed))];
    }
    let mut lines = vec![format!("{holds}; from {}: {}", start + 1, quote(printed))];
    if end < length {
        lines.push(format!("… {} more: clipboard with range {}:{length}", length - end, end + 1));
    }
    lines
}
