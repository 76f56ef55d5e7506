//! The reports of commands that read the tree.

use std::ops::Range;
use std::time::Duration;

use a11y_core::range::Span;
use a11y_core::{CellFormat, Error, Result};

use crate::command::read::Until;
use crate::command::window_spec::WindowDescription;
use crate::report::capture::OcrReport;
use crate::report::change::ElementChange;
use crate::report::element::ElementInfo;
use crate::report::label::{Label, NearMiss, Unsearched};

/// Part of a tree, as outline lines within a budget.
#[derive(Clone, Debug, Default)]
pub struct OutlineReport {
    pub lines: Vec<OutlineLine>,
    pub elements: Vec<ElementInfo>,
}

#[derive(Clone, Debug)]
pub enum OutlineLine {
    Element(String),
    /// It stands for elements that are folded away or were not read.
    Omission(String),
}

#[derive(Clone, Debug)]
pub enum TreeReport {
    Outline {
        outline: OutlineReport,
        /// Only changes were asked for, but there was no earlier read to compare with.
        lacks_baseline: bool,
        ocr: Option<Box<Result<OcrReport>>>,
        /// The bytes that the outline and the OCR text may take together.
        budget: usize,
    },
    Changes(Vec<ElementChange>),
}

#[derive(Clone, Debug)]
pub struct FindReport {
    /// How many match, which may be more than are listed.
    pub count: usize,
    pub scope: Label,
    pub matches: Vec<Match>,
    pub near: Vec<NearMiss>,
    pub unsearched: Vec<Unsearched>,
}

/// The element at a point.
#[derive(Clone, Debug)]
pub struct PickReport {
    pub line: String,
    pub element: ElementInfo,
    pub selector: String,
    pub window: WindowDescription,
}

#[derive(Clone, Debug)]
pub struct Match {
    pub line: String,
    pub is_behind_modal: bool,
    pub element: ElementInfo,
}

#[derive(Clone, Debug)]
pub struct ReadReport {
    pub element: ElementInfo,
    pub properties: Properties,
    /// How many rows it has, if it is a table or a list that says.
    pub rows: Option<usize>,
    /// The view was scrolled to read it, and scrolled back.
    pub was_scrolled: bool,
    pub unprobed: Option<Unprobed>,
    pub body: ReadBody,
}

/// How many of the listed elements lack something that only a probe could tell.
#[derive(Clone, Copy, Debug)]
pub struct Unprobed {
    /// Cells that are listed with their stored values.
    pub shown: usize,
    pub formulas: usize,
    pub formats: usize,
    /// Drop-downs.
    pub values: usize,
    pub obstacle: ProbeObstacle,
}

#[derive(Clone, Copy, Debug)]
pub enum ProbeObstacle {
    Settings,
    Dialog,
    /// The person or another caller is using the app.
    InUse,
    /// The probe was made, and the app did not tell.
    App,
}

#[derive(Clone, Debug)]
pub struct Properties {
    pub description: String,
    pub placeholder: String,
    pub id: String,
    pub url: String,
    pub formula: String,
    pub limits: Option<std::ops::RangeInclusive<f64>>,
    pub actions: Vec<String>,
}

#[derive(Clone, Debug)]
pub enum ReadBody {
    Content(Box<Content>),
    Search(SearchReport),
}

#[derive(Clone, Debug)]
pub struct Content {
    /// The element's own line.
    pub line: String,
    pub text: Option<TextExcerpt>,
    /// What is inside it.
    pub outline: OutlineReport,
    /// The name and the formula of each cell that has one.
    pub formulas: Vec<(String, String)>,
    pub formats: Vec<(Span, CellFormat)>,
    /// False when a range of items was asked for, as the properties would only repeat.
    pub lists_properties: bool,
}

#[derive(Clone, Debug)]
pub struct TextExcerpt {
    /// Where `text` starts in the whole, counted from 0.
    pub start: usize,
    pub text: String,
    /// The number of characters in the whole.
    pub length: usize,
    pub selection: Option<Range<usize>>,
    /// Whether the element's own line shows all of it already.
    pub is_in_line: bool,
    /// The target to give `read` for the rest, if less was read than was wanted.
    pub rest_at: Option<String>,
    /// The app did not give all of it in time.
    pub timed_out: bool,
    pub omits_deletions: bool,
}

#[derive(Clone, Debug)]
pub struct SearchReport {
    pub wanted: String,
    pub within: Label,
    /// How many there are, which may be more than are listed.
    pub count: usize,
    pub hits: Vec<SearchHit>,
    pub unsearched: Vec<Unsearched>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SearchHit {
    /// `context` is the text around it.
    Text {
        range: Range<usize>,
        context: String,
    },
    /// `address` is the name of a cell, or the number of a row.
    Row {
        address: String,
        line: String,
    },
    Element(String),
}

#[derive(Clone, Debug)]
pub struct WaitReport {
    pub until: Until,
    pub waited: Duration,
    pub end: WaitEnd,
}

/// What ended a wait.
#[derive(Clone, Debug)]
pub enum WaitEnd {
    Element {
        line: String,
        element: ElementInfo,
    },
    NoMatch {
        scope: Label,
        unsearched: Vec<Unsearched>,
    },
    /// The window changed, or came to rest.
    Window {
        scope: Label,
        changes: Vec<ElementChange>,
    },
    /// The window or its app has gone, as this error says.
    WindowGone(Error),
}

#[derive(Clone, Debug)]
pub struct ExportReport {
    pub element: Label,
    pub path: std::path::PathBuf,
    pub unit: ExportedUnit,
    pub count: usize,
    /// How many cells were changed so that they cannot become formulas.
    pub escaped: usize,
    pub hidden_rows: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExportedUnit {
    Row,
    Character,
}
