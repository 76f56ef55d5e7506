//! The one type for everything that a caller can ask of the engine.

use std::ops::Range;

use a11y_core::{InWindow, Point, Result};

use crate::command::action::{ActionCommand, OpenCommand};
use crate::command::capture::{CaptureArea, OutputFile, ScreenshotCommand, VideoCommand};
use crate::command::events::EventsCommand;
use crate::command::expect::ExpectCommand;
use crate::command::read::{
    AssertCommand, ContentCommand, DumpCommand, ElementsCommand, FindCommand, ReadCommand,
    TreeCommand, Until, WaitCommand,
};
use crate::command::target::TargetSpec;
use crate::command::tool::ToolId;

#[derive(Clone, Debug)]
pub enum Command {
    Apps,
    Doctor,
    Tree(TreeCommand),
    Elements(ElementsCommand),
    Find(FindCommand),
    /// The element at a point of a window.
    FindAt(TargetSpec, Point<InWindow>),
    /// The element that the person clicks.
    Pick,
    Read(ReadCommand),
    /// Every cell of the target.
    Table(TargetSpec),
    /// The content as one text. It fails rather than give a part.
    Text(ContentCommand),
    Export(ContentCommand, OutputFile),
    Wait(WaitCommand),
    Assert(AssertCommand),
    Expect(ExpectCommand),
    Events(EventsCommand),
    Screenshot(ScreenshotCommand),
    Ocr(CaptureArea),
    Dump(DumpCommand),
    StartVideo(VideoCommand),
    StopVideo,
    /// Anything that is done to a window or an element, and then verified.
    Action(ActionCommand),
    Open(OpenCommand),
    /// What the app with this pid has written. `Open` must have started it.
    AppOutput(u32),
    /// The range counts characters from 0.
    ReadClipboard(Range<usize>),
    WriteClipboard(String),
}

impl Command {
    /// The tool that it is audited as. An assertion has none, as it exists only inside a run.
    pub fn tool(&self) -> Option<ToolId> {
        Some(match self {
            Self::Apps => ToolId::Apps,
            Self::Doctor => ToolId::Doctor,
            Self::Tree(_) | Self::Elements(_) => ToolId::Tree,
            Self::Find(_) | Self::FindAt(..) | Self::Pick => ToolId::Find,
            Self::Read(_) | Self::Table(_) | Self::Text(_) | Self::Export(..) => ToolId::Read,
            Self::Wait(_) | Self::Expect(_) => ToolId::Wait,
            Self::Assert(_) => return None,
            Self::Events(_) => ToolId::Events,
            Self::Screenshot(_) => ToolId::Screenshot,
            Self::Ocr(_) => ToolId::Ocr,
            Self::Dump(_) => ToolId::Dump,
            Self::StartVideo(_) | Self::StopVideo => ToolId::Record,
            Self::Action(action) => action.kind.tool(),
            Self::Open(_) => ToolId::Open,
            Self::AppOutput(_) => ToolId::Read,
            Self::ReadClipboard(_) | Self::WriteClipboard(_) => ToolId::Clipboard,
        })
    }

    /// The tools whose work it does. The settings must offer each of them.
    pub fn required_tools(&self) -> Vec<ToolId> {
        match self {
            Self::Tree(tree) if tree.ocr => vec![ToolId::Tree, ToolId::Ocr],
            Self::Assert(_) => vec![ToolId::Tree],
            Self::Dump(_) => vec![ToolId::Dump, ToolId::Tree],
            _ => self.tool().into_iter().collect(),
        }
    }

    /// The element or the window that it is about, if it is about one.
    pub fn target(&self) -> Option<&TargetSpec> {
        match self {
            Self::Tree(TreeCommand { target, .. })
            | Self::Elements(ElementsCommand { target, .. })
            | Self::Find(FindCommand { target, .. })
            | Self::Read(ReadCommand { target, .. })
            | Self::FindAt(target, _)
            | Self::Table(target)
            | Self::Text(ContentCommand { target, .. })
            | Self::Export(ContentCommand { target, .. }, _)
            | Self::Wait(WaitCommand { target, .. })
            | Self::Assert(AssertCommand { target, .. })
            | Self::Expect(ExpectCommand { target, .. })
            | Self::Action(ActionCommand { target, .. }) => Some(target),
            Self::Apps
            | Self::Doctor
            | Self::Pick
            | Self::Events(_)
            | Self::Screenshot(_)
            | Self::Ocr(_)
            | Self::Dump(_)
            | Self::StartVideo(_)
            | Self::StopVideo
            | Self::Open(_)
            | Self::AppOutput(_)
            | Self::ReadClipboard(_)
            | Self::WriteClipboard(_) => None,
        }
    }

    /// The checks that need no desktop, so that a run can make them before its first step.
    pub fn validate(&self) -> Result<()> {
        match self {
            Self::Action(action) => action.validate(),
            Self::Find(find) => find.required_selector().map(drop),
            Self::Read(read) => read.target.required_target().map(drop),
            Self::Text(content) | Self::Export(content, _) => {
                content.target.required_target().map(drop)
            }
            Self::Wait(wait) if wait.until == Until::Checked => {
                wait.target.required_target().map(drop)
            }
            Self::Apps
            | Self::Doctor
            | Self::Tree(_)
            | Self::FindAt(..)
            | Self::Pick
            | Self::Wait(_)
            | Self::Assert(_)
            | Self::Elements(_)
            | Self::Table(_)
            | Self::Expect(_)
            | Self::Events(_)
            | Self::Screenshot(_)
            | Self::Ocr(_)
            | Self::Dump(_)
            | Self::StartVideo(_)
            | Self::StopVideo
            | Self::Open(_)
            | Self::AppOutput(_)
            | Self::ReadClipboard(_)
            | Self::WriteClipboard(_) => Ok(()),
        }
    }
}
