//! The wording of changes and events: `+` added, `-` removed, `~` altered.

use std::fmt;

use a11y_core::text::{pluralize, quote, quote_short, truncate};

use crate::command::ids::Ref;
use crate::render::label::{describe_selection, to_lines};
use crate::report::change::{ChangeDetail, ElementChange};
use crate::report::desktop::{Event, EventChange, WindowTransition};

pub fn change_lines(changes: &[ElementChange]) -> Vec<String> {
    changes.iter().flat_map(lines_of_change).collect()
}

pub(crate) fn lines_of_change(change: &ElementChange) -> Vec<String> {
    let line = match change {
        ElementChange::Added(outline) => {
            return outline.iter().map(|line| format!("+ {line}")).collect();
        }
        ElementChange::Removed(line) => format!("- {line}"),
        ElementChange::Modified { line, details } if details.is_empty() => format!("~ {line}"),
        ElementChange::Modified { line, details } => {
            format!("~ {line} ({})", to_lines(details).join(", "))
        }
        ElementChange::Enabled(count) => format!("~ {count} elements are now enabled"),
        ElementChange::Disabled(count) => format!("~ {count} elements are now disabled"),
        ElementChange::Omitted(count) => {
            format!("… {}: call tree", pluralize(*count, "more change"))
        }
        ElementChange::ForeignWindow { window, app, is_file_dialog } => {
            let advice =
                if *is_file_dialog { "choose_file completes it" } else { "give it as window" };
            format!("+ {window} {app}: {advice}")
        }
        ElementChange::Tooltip(text) => format!("+ tooltip {}", quote_short(text)),
        ElementChange::UndescribedPopupOpened { target_description } => {
            let hint = target_description
                .as_deref()
                .map(|text| format!("; the target's description is {}", quote_short(text)));
            format!("+ a pop-up that the app does not describe{}", hint.unwrap_or_default())
        }
        ElementChange::UndescribedPopupClosed => {
            "- a pop-up that the app does not describe".to_owned()
        }
    };
    vec![line]
}

impl fmt::Display for ChangeDetail {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OldName(name) => {
                let start = truncate(name, 60);
                write!(f, "was {}{}", quote(start), if start.len() < name.len() { "…" } else { "" })
            }
            Self::Excerpt { from, text } => write!(f, "from character {from}: {}", quote(text)),
            Self::LostState(state) => write!(f, "no longer {state}"),
            Self::Selection(selection) => f.write_str(&describe_selection(selection)),
            Self::Format { gained, .. } if !gained.is_empty() => {
                write!(f, "the selected text now has {}", quote_all(gained))
            }
            Self::Format { lost, .. } => {
                write!(f, "the selected text no longer has {}", quote_all(lost))
            }
            Self::Moved => f.write_str("moved"),
        }
    }
}

fn quote_all(texts: &[String]) -> String {
    texts.iter().map(|text| quote_short(text)).collect::<Vec<_>>().join(" ")
}

/// An event's line always has the ref of an element that still exists.
pub(crate) fn event_line(change: &EventChange, reference: Option<Ref>) -> String {
    let line = change.to_string();
    let has_gone = matches!(change, EventChange::Element(ElementChange::Removed(_)));
    match reference.map(|reference| format!("[{reference}]")) {
        Some(tag) if !has_gone && !line.contains(&tag) => format!("{line} {tag}"),
        _ => line,
    }
}

impl fmt::Display for EventChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Element(change) => f.write_str(&lines_of_change(change).join("\n")),
            Self::Added { line, inside: 0 } => write!(f, "+ {line}"),
            Self::Added { line, inside } => {
                write!(f, "+ {line} (with {})", pluralize(*inside, "element"))
            }
            Self::Alert { line, texts } => write!(f, "+ {line} {}", quote_all(texts)),
            Self::Notification { reference, texts } => {
                write!(f, "+ notification [{reference}] {}", quote_all(texts))
            }
            Self::AppWindow { label, transition } => write!(f, "~ {label}{transition}"),
            Self::DesktopWindow { title, reference, app, transition } => {
                let mark = match transition {
                    WindowTransition::Opened => '+',
                    WindowTransition::Closed => '-',
                    _ => '~',
                };
                write!(f, "{mark} window {}", quote_short(title))?;
                reference.iter().try_for_each(|reference| write!(f, " [{reference}]"))?;
                app.iter().try_for_each(|app| write!(f, " {app}"))?;
                write!(f, "{transition}")
            }
        }
    }
}

/// What follows the window's label, with its leading space.
impl fmt::Display for WindowTransition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Opened | Self::Closed => Ok(()),
            Self::Retitled { was } => write!(f, " (was {})", quote_short(was)),
            Self::Minimized => f.write_str(" minimized"),
            Self::Maximized => f.write_str(" maximized"),
            Self::Restored => f.write_str(" restored"),
            Self::Focused => f.write_str(" focused"),
        }
    }
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { after_ms, kind, change, .. } = self;
        write!(f, "{}.{:03}s {kind} {change}", after_ms / 1000, after_ms % 1000)
    }
}
