//! The tools for apps and windows as wholes: their menus and file dialogs, and the clipboard.

use std::time::Duration;

use a11y_core::range::Span;
use a11y_core::text::quote_short;
use a11y_core::{Error, Result};
use a11y_engine::{OpenOptions, Outcome, Verdict, Via, WindowAction, parse_path};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::actions::{Common, given};
use crate::{Job, Reach, Reply, Spec};

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Menu {
    /// As in: File > Save As
    #[serde(default)]
    path: String,
    /// Use this element's context menu
    target: Option<String>,
    #[serde(flatten)]
    common: Common,
}

impl Spec for Menu {
    const NAME: &str = "menu";
    const ABOUT: &str = "Choose a menu item. A path that is empty or ends on a menu lists it.";
    const POSITIONAL: &[&str] = &["path"];
    const MUTATES: bool = true;

    fn prepare(self) -> Result<Job> {
        let (place, options) = self.common.split(self.target.as_deref())?;
        let path = parse_path(&self.path)?;
        Ok(Box::new(move |call| call.menu(&place, &path, &options).map(Reply::of_action)))
    }
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct ChooseFile {
    /// The file or folder
    path: String,
    #[serde(flatten)]
    common: Common,
}

impl Spec for ChooseFile {
    const NAME: &str = "choose_file";
    const ABOUT: &str = "Complete the Open or Save dialog that is showing. A question about overwriting is left to you.";
    const POSITIONAL: &[&str] = &["path"];
    const MUTATES: bool = true;

    fn prepare(self) -> Result<Job> {
        let (place, options) = self.common.split(None)?;
        Ok(Box::new(move |call| {
            call.choose_file(&place, &self.path, &options).map(Reply::of_action)
        }))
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
    #[serde(flatten)]
    common: Common,
}

impl Spec for Window {
    const NAME: &str = "window";
    const REACH: Reach = Reach::Replaces;
    const ABOUT: &str = "Focus, place or close a window.";
    const POSITIONAL: &[&str] = &["action"];
    const MUTATES: bool = true;

    fn prepare(self) -> Result<Job> {
        let (place, options) = self.common.split(None)?;
        let bounds = [self.x, self.y, self.width, self.height];
        let action = match (self.action, bounds, self.side) {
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
            _ => WindowAction::Restore,
        };
        Ok(Box::new(move |call| call.window(&place, action, &options).map(Reply::of_action)))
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
    const NAME: &str = "open";
    const ABOUT: &str = "Start an app, wait for its window, and give its tree.";
    const POSITIONAL: &[&str] = &["what"];
    const MUTATES: bool = true;

    fn prepare(self) -> Result<Job> {
        let options = OpenOptions {
            arguments: self.args,
            budget: self.budget,
            timeout: self.timeout_ms.map(Duration::from_millis),
        };
        Ok(Box::new(move |call| {
            if call.settings().dry_run {
                let would = |(what, _): (String, _)| {
                    Outcome::of_dry_run(format!("try to open {}", quote_short(&what)))
                };
                return call.check_open(&self.what, &options).map(would).map(Reply::of_action);
            }
            let opened = call.open(&self.what, &options)?;
            let verdict = if opened.is_new { Verdict::Changed } else { Verdict::Unchanged };
            Ok(Reply::of_judged((verdict, Via::Action), opened))
        }))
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
    const NAME: &str = "clipboard";
    const REACH: Reach = Reach::Replaces;
    const ABOUT: &str = "Read or write the clipboard's text.";
    const POSITIONAL: &[&str] = &["text"];
    const MUTATES: bool = true;
    const SHOWS_RESULT: bool = false;

    fn prepare(self) -> Result<Job> {
        let range: Option<Span> = given(self.range).map(|range| range.parse()).transpose()?;
        let range = range.map_or(0..usize::MAX, |span| span.rows);
        // Models send an empty string for what they mean to leave out, which must not wipe the clipboard.
        Ok(Box::new(move |call| match self.text.filter(|text| !text.is_empty()) {
            Some(text) => call.write_clipboard(&text).map(Reply::of_action),
            None => call.read_clipboard(range).map(Reply::of),
        }))
    }
}
