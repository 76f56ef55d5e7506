//! The tools for apps and windows as wholes: their menus and file dialogs, and the clipboard.

use std::time::Duration;

use a11y_core::range::Span;
use a11y_core::{Error, Result};
use a11y_engine::{ActionKind, Command, OpenCommand, QuitMode, WindowAction, parse_menu_path};
use a11y_flow::{Request, Syntax};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::spec::{Impact, Spec};
use crate::specs::shared::{ActionArguments, action, nonblank};

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Menu {
    /// As in: File > Save As
    #[serde(default)]
    path: String,
    /// Use this element's context menu
    target: Option<String>,
    #[serde(flatten)]
    common: ActionArguments,
}

impl Spec for Menu {
    const SYNTAX: &[(&str, Syntax)] = &[("path", Syntax::MenuPath)];
    const ABOUT: &str = "Choose a menu item. A path that is empty or ends on a menu lists it.";
    const POSITIONAL: &[&str] = &["path"];

    fn into_request(self) -> Result<Request> {
        let (target, options) = self.common.parse(self.target.as_deref())?;
        Ok(action(ActionKind::Menu(parse_menu_path(&self.path)?), target, options))
    }
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct ChooseFile {
    /// The file or folder
    path: String,
    #[serde(flatten)]
    common: ActionArguments,
}

impl Spec for ChooseFile {
    const ABOUT: &str = "Complete the Open or Save dialog that is showing. A question about overwriting is left to you.";
    const POSITIONAL: &[&str] = &["path"];

    fn into_request(self) -> Result<Request> {
        let (target, options) = self.common.parse(None)?;
        Ok(action(ActionKind::ChooseFile(self.path), target, options))
    }
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Action {
    Focus,
    Move,
    Resize,
    Minimize,
    Maximize,
    Restore,
    Snap,
    Close,
    Quit,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Side {
    Left,
    Right,
    Top,
    Bottom,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Window {
    /// What to do
    action: Action,
    /// For move
    x: Option<i32>,
    /// For move
    y: Option<i32>,
    /// For resize
    width: Option<i32>,
    /// For resize
    height: Option<i32>,
    /// For snap
    side: Option<Side>,
    /// For quit: kill the app, losing unsaved work
    #[serde(default)]
    force: bool,
    #[serde(flatten)]
    common: ActionArguments,
}

impl Spec for Window {
    const IMPACT: Option<Impact> = Some(Impact::Replaces);
    const ABOUT: &str = "Focus, place or close a window, or quit its app.";
    const POSITIONAL: &[&str] = &["action"];

    fn into_request(self) -> Result<Request> {
        let (target, options) = self.common.parse(None)?;
        let bounds = [self.x, self.y, self.width, self.height];
        let change = match (self.action, bounds, self.side) {
            (action, ..) if self.force && !matches!(action, Action::Quit) => {
                return Err(Error::invalid("force goes with quit"));
            }
            (Action::Move, [None, None, ..], _) => return Err(Error::invalid("move needs x or y")),
            (Action::Resize, [.., None, None], _) => {
                return Err(Error::invalid("resize needs width or height"));
            }
            (Action::Snap, _, None) => return Err(Error::invalid("snap needs side")),
            (Action::Move | Action::Resize, _, None) => WindowAction::Place(bounds),
            (Action::Snap, [None, None, None, None], Some(side)) => {
                WindowAction::Snap(match side {
                    Side::Left => a11y_engine::Side::Left,
                    Side::Right => a11y_engine::Side::Right,
                    Side::Top => a11y_engine::Side::Top,
                    Side::Bottom => a11y_engine::Side::Bottom,
                })
            }
            (_, bounds, side) if side.is_some() || bounds != [None; 4] => {
                return Err(Error::invalid(
                    "x, y, width and height go with move and resize, and side with snap",
                ));
            }
            (Action::Focus, ..) => WindowAction::Focus,
            (Action::Minimize, ..) => WindowAction::Minimize,
            (Action::Maximize, ..) => WindowAction::Maximize,
            (Action::Close, ..) => WindowAction::Close,
            (Action::Quit, ..) if self.force => WindowAction::Quit(QuitMode::Force),
            (Action::Quit, ..) => WindowAction::Quit(QuitMode::Ask),
            _ => WindowAction::Restore,
        };
        Ok(action(ActionKind::Window(change), target, options))
    }
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Open {
    /// A program, an installed app's name, a file or a URL. No shell is run
    what: String,
    /// The program's arguments
    #[serde(default)]
    args: Vec<String>,
    /// Bytes of tree at most (20000)
    budget: Option<usize>,
    /// Default: 30000
    timeout_ms: Option<u64>,
}

impl Spec for Open {
    const ABOUT: &str = "Start an app, wait for its window, and give its tree.";
    const POSITIONAL: &[&str] = &["what"];

    fn into_request(self) -> Result<Request> {
        let timeout = self.timeout_ms.map(Duration::from_millis);
        Ok(Command::Open(OpenCommand {
            what: self.what,
            arguments: self.args,
            budget: self.budget,
            timeout,
            ..OpenCommand::default()
        })
        .into())
    }
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Clipboard {
    /// What to write. Leave it out to read
    text: Option<String>,
    /// Characters FIRST:LAST to read
    range: Option<String>,
}

impl Spec for Clipboard {
    const IMPACT: Option<Impact> = Some(Impact::Replaces);
    const ABOUT: &str = "Read or write the clipboard's text.";
    const POSITIONAL: &[&str] = &["text"];
    const TAKES_CALL_OPTIONS: bool = false;

    fn into_request(self) -> Result<Request> {
        let range: Option<Span> = nonblank(self.range).map(|range| range.parse()).transpose()?;
        let range = range.map_or(0..usize::MAX, |span| span.rows);
        // Models send an empty string for what they mean to leave out, which must not wipe the clipboard.
        let text = self.text.filter(|text| !text.is_empty());
        Ok(text.map_or(Command::ReadClipboard(range), Command::WriteClipboard).into())
    }
}
