//! The one type for everything that a command can give back.

use a11y_core::Result;

use crate::report::action::{ActionReport, Verdict, Via};
use crate::report::app_output::AppOutputReport;
use crate::report::capture::{OcrReport, ScreenshotReport};
use crate::report::desktop::{
    AppsReport, ClipboardReport, DoctorReport, OpenReport, PollReport, WatchReport,
};
use crate::report::dump::DumpReport;
use crate::report::elements::{ElementTree, Table};
use crate::report::label::Label;
use crate::report::read::{
    ExportReport, FindReport, PickReport, ReadReport, TreeReport, WaitReport,
};
use crate::report::recording::Recording;

/// What came of one command.
#[derive(Debug)]
pub struct Report {
    pub result: Result<Output>,
    /// A small picture of the window afterwards, if the executor was asked for one and the command worked.
    pub screenshot: Option<Result<ScreenshotReport>>,
    /// What is needed to repeat the command in a flow. It is empty unless the executor is recording.
    pub recording: Recording,
}

#[derive(Clone, Debug)]
pub enum Output {
    Apps(AppsReport),
    Doctor(DoctorReport),
    Tree(TreeReport),
    Elements(ElementTree),
    Find(FindReport),
    Picked(PickReport),
    Read(ReadReport),
    Table(Table),
    Text(String),
    Exported(ExportReport),
    Wait(WaitReport),
    /// The element or window that shows the asserted outline.
    Asserted(Label),
    /// What an assertion has found to be true.
    Expected(String),
    Watching(WatchReport),
    Polled(PollReport),
    Screenshot(ScreenshotReport),
    Ocr(OcrReport),
    Dumped(DumpReport),
    Action(ActionReport),
    Opened(OpenReport),
    AppOutput(AppOutputReport),
    Clipboard(ClipboardReport),
}

impl Output {
    /// None for a command that only reads.
    pub fn verdict(&self) -> Option<(Verdict, Via)> {
        match self {
            Self::Action(action) => Some((action.verdict, action.via)),
            Self::Opened(opened) if opened.is_new => Some((Verdict::Changed, Via::Action)),
            Self::Opened(_) => Some((Verdict::Unchanged, Via::Action)),
            _ => None,
        }
    }
}
