//! The wording of the first line of an action's reply.

use std::fmt;

use a11y_core::backend::{Direction, WindowRequest};
use a11y_core::text::{pluralize, quote_if_needed, quote_short};

use crate::command::action::QuitMode;
use crate::render::label::{describe_characters, quote_path};
use crate::report::action::{
    DialogResponse, DryRun, FirstStep, MenuPath, Performed, SavedVideo, Summary, Verdict, VideoEnd,
};

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Verified => "verified",
            Self::Changed => "changed",
            Self::Unchanged => "unchanged",
            Self::Sent => "sent",
            Self::DryRun => "dry_run",
        })
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ReadBack(line) => f.write_str(line),
            Self::Done(performed) => write!(f, "{performed}"),
            Self::Expected(performed, line) => write!(f, "{performed}, and now there is {line}"),
            Self::Unreadable(performed) => write!(f, "{performed}, which cannot be read back"),
            Self::OnlyLateChanges(performed) => {
                write!(f, "{performed}; these changes may be late effects of the action before it")
            }
            Self::OnlyPixelsChanged(performed) => {
                write!(f, "{performed}, which changed nothing in the tree")
            }
            // Many shortcuts, such as those that copy or save, work without showing anything.
            Self::NoChange(
                performed @ (Performed::Pressed { .. }
                | Performed::PressedSeveral { .. }
                | Performed::Hovered(_)),
                waited,
            ) => {
                write!(f, "{performed}, and saw no change in {} ms", waited.as_millis())
            }
            Self::NoChange(performed, waited) => {
                write!(f, "{performed}, and saw no change in {} ms. ", waited.as_millis())?;
                f.write_str("The app may still be working: wait or read, do not repeat")
            }
            Self::DryRun(plan) => write!(f, "would {plan}; nothing was sent"),
        }
    }
}

fn scrolled(view: &str, direction: Direction, pages: usize) -> String {
    let direction = format!("{direction:?}").to_lowercase();
    format!("scrolled {view} {direction} {}", pluralize(pages, "page"))
}

fn with_status(status: Option<&str>) -> String {
    status.map(|status| format!(", with {status}")).unwrap_or_default()
}

impl fmt::Display for Performed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Clicked(target) => write!(f, "clicked {target}"),
            Self::Hovered(target) => write!(f, "hovered over {target}"),
            Self::DraggedTo { from, to } => write!(f, "dragged {from} to {to}"),
            Self::DraggedBy { from, x, y } => write!(f, "dragged {from} by {x:+},{y:+}"),
            Self::Set(target) => write!(f, "set {target}"),
            Self::SetDate { field, value } => write!(f, "{field} holds {}", quote_short(value)),
            Self::SetCells { table, span, formulas: 0 } => write!(f, "set {span} of {table}"),
            Self::SetCells { table, span, formulas } => {
                write!(f, "set {span} of {table}, with {}", pluralize(*formulas, "formula"))
            }
            Self::SetParagraphs { target, text } => {
                write!(f, "set {target} to {}", quote_short(text))
            }
            Self::ChoseOption { control, option } => {
                write!(f, "chose {} in {control}", quote_short(option))
            }
            Self::Typed { field, characters } => {
                write!(f, "typed {} into {field}", pluralize(*characters, "character"))
            }
            Self::Pasted { field, characters } => {
                write!(f, "pasted {} into {field}", pluralize(*characters, "character"))
            }
            Self::PasteNotTaken(field) => {
                write!(f, "pressed Paste in {field}, and the app has not taken the text")
            }
            Self::Pressed { within, keys } => write!(f, "pressed {keys} in {within}"),
            Self::PressedSeveral { within, count } => {
                write!(f, "pressed {} in {within}", pluralize(*count, "key"))
            }
            Self::Focused(target) => write!(f, "focused {target}"),
            Self::Selected(target) => write!(f, "selected {target}"),
            Self::SelectedText { within, text, range } => write!(
                f,
                "selected {}, {} of {within}",
                quote_short(text),
                describe_characters(range)
            ),
            Self::SelectedCells { sheet, span } => write!(f, "selected {span} of {sheet}"),
            Self::WentToCell(cell) => write!(f, "went to {cell}"),
            Self::Revealed(target) => write!(f, "revealed {target}"),
            Self::Expanded(target) => write!(f, "expanded {target}"),
            Self::Collapsed(target) => write!(f, "collapsed {target}"),
            Self::Stepped(target) => write!(f, "stepped {target}"),
            Self::NativeAction { target, name } => {
                write!(f, "performed {} on {target}", quote_if_needed(name))
            }
            Self::Scrolled { view, direction, pages } => {
                f.write_str(&scrolled(view, *direction, *pages))
            }
            Self::ScrolledAtEnd { view, direction, pages } => {
                f.write_str(&scrolled(view, *direction, *pages))?;
                f.write_str(", and nothing moved: it may be at its end")
            }
            Self::ScrolledTo(line) => write!(f, "{line} is in view"),
            Self::ListedMenuBar(scope) => write!(f, "the menus of {scope} are:"),
            Self::ListedNoMenus(scope) => write!(
                f,
                "{scope} shows no menu bar, and no button says that it opens a menu; one may still do so when clicked"
            ),
            Self::ListedMenu(path) => write!(f, "{path} has:"),
            Self::ChoseMenuEntry(path) => write!(f, "chose {path}"),
            Self::ToggledMenuEntry { path, checked: true } => {
                write!(f, "chose {path}, which is now checked")
            }
            Self::ToggledMenuEntry { path, checked: false } => {
                write!(f, "chose {path}, which is now unchecked")
            }
            Self::MenuEntryAlreadyChecked(path) => write!(f, "{path} was checked already"),
            Self::GaveFile { dialog, path, response } => {
                write!(f, "gave {} to {dialog}, which {response}", quote_short(path))
            }
            Self::PlacedWindow(window, state) => write!(f, "{window}{state}"),
            Self::ClosedWindow(window) => write!(f, "closed {window}"),
            Self::AskedToClose(window) => {
                write!(f, "asked {window} to close, but it is still open")
            }
            Self::AskedToQuit(app) => write!(f, "asked {app} to quit, but it is still running"),
            Self::Quit { app, status } => {
                write!(f, "{app} has quit{}", with_status(status.as_deref()))
            }
            Self::HadEnded { app, status } => {
                write!(f, "{app} had ended already{}", with_status(status.as_deref()))
            }
            Self::Killed { app, children: 0 } => write!(f, "killed {app}"),
            Self::Killed { app, children: 1 } => {
                write!(f, "killed {app}, and 1 process that it started")
            }
            Self::Killed { app, children } => {
                write!(f, "killed {app}, and {children} processes that it started")
            }
            Self::WroteClipboard { characters } => {
                write!(f, "the clipboard holds {}", pluralize(*characters, "character"))
            }
            Self::StartedVideo { subject, path } => {
                write!(f, "recording {subject} to {}", quote_path(path))
            }
            Self::SavedVideo(video) => write!(f, "{video}"),
        }
    }
}

impl fmt::Display for MenuPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let context = self.context_of.iter().map(|target| format!("context menu of {target}"));
        let parts: Vec<_> =
            context.chain(self.names.iter().map(|name| quote_short(name))).collect();
        f.write_str(&parts.join(" > "))
    }
}

impl fmt::Display for DialogResponse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Closed => "closed",
            Self::ClosedUnread => "closed; it has no tree, so see whether the app shows the file",
            Self::AskedQuestion => "has a question for you",
        })
    }
}

impl fmt::Display for SavedVideo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (width, height) = self.size;
        let (seconds, kilobytes) = (self.length.as_secs_f64(), self.bytes.div_ceil(1000));
        write!(
            f,
            "saved {}: {seconds:.1} s, {width}x{height}, {kilobytes} KB",
            quote_path(&self.path)
        )?;
        if let Some(end) = &self.early_end {
            let why = match end {
                VideoEnd::WindowClosed => "the window closed",
                VideoEnd::TimeLimit => "an hour is the limit",
                VideoEnd::Failed(message) => message,
            };
            write!(f, " (it ended early: {why})")?;
        }
        if self.has_lost_frames {
            f.write_str(" (the encoder could not keep up, so parts play fast: lower fps)")?;
        }
        Ok(())
    }
}

impl fmt::Display for DryRun {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Send(step, target) => write!(f, "{step} {target}"),
            Self::Open(what) => write!(f, "try to open {}", quote_short(what)),
            Self::Quit(QuitMode::Ask, app) => write!(f, "ask {app} to quit"),
            Self::Quit(QuitMode::Force, app) => write!(f, "kill {app}"),
            Self::WriteClipboard => f.write_str("write the clipboard"),
            Self::RecordVideo(subject) => write!(f, "record {subject}"),
            Self::SaveFlow { steps } => write!(f, "save {}", pluralize(*steps, "step")),
        }
    }
}

impl fmt::Display for FirstStep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NativeAction => "act on",
            Self::RealInput => "use real input on",
            Self::PostedKeys => "post keys to",
            Self::PostedClick => "post a click to",
            Self::Paste => "paste into",
            Self::Window(WindowRequest::Place(_)) => "move or resize",
            Self::Window(WindowRequest::Minimize) => "minimize",
            Self::Window(WindowRequest::Maximize) => "maximize",
            Self::Window(WindowRequest::Unmaximize) => "restore",
            Self::Window(WindowRequest::Close) => "close",
        })
    }
}
