//! The reply to `read`.

use std::fmt;
use std::ops::Range;

use a11y_core::text::{pluralize, quote, quote_if_needed, quote_short, truncate};
use serde::Serialize;

use crate::render::label::{describe_characters, describe_selection, to_lines};
use crate::render::tree::render_outline;
use crate::report::element::ElementInfo;
use crate::report::read::{
    Content, OutlineLine, ProbeObstacle, Properties, ReadBody, ReadReport, SearchHit, SearchReport,
    TextExcerpt, Unprobed,
};

const MAX_LISTED_FORMULAS: usize = 200;
const MAX_PROPERTY_CHARS: usize = 2000;

/// All about one element.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Reading {
    /// The element.
    pub element: ElementInfo,
    /// Its text or value, or the part that was asked for. A password has none.
    pub text: Option<String>,
    /// The number of characters in the whole of its text.
    pub length: Option<usize>,
    /// Its description, often its tooltip.
    pub description: String,
    /// The id that the app's developer gave it.
    pub id: String,
    /// The least value that it takes.
    pub min: Option<f64>,
    /// The greatest value that it takes.
    pub max: Option<f64>,
    /// Its own actions, as its toolkit names them.
    pub actions: Vec<String>,
    /// What is inside it, or the items that were asked for.
    pub contents: Vec<ElementInfo>,
    /// Where a link leads.
    pub url: Option<String>,
    /// The characters that are selected, counted from 0. An empty range is the caret.
    pub selection: Option<Range<usize>>,
    /// Each cell that was read and has a formula, and that formula.
    pub formulas: Vec<(String, String)>,
    /// Each block of cells that are formatted alike, and that format, if formats were asked for.
    pub formats: Vec<(String, String)>,
    /// Where what was searched for occurs.
    pub places: Vec<Occurrence>,
    /// False if any of what was asked for is cut, folded or not read.
    pub complete: bool,
    /// What is left out and how to get it, a line each.
    pub omitted: Vec<String>,
    /// How many rows or items it has in all, if it is a table or a list that says.
    pub rows: Option<usize>,
    #[serde(skip)]
    pub(crate) lines: Vec<String>,
}

/// A place where a string occurs.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Occurrence {
    /// Its characters, its cell or its row, as a range. An element that is none of these has none.
    pub range: Option<String>,
    /// The place as it prints.
    pub line: String,
}

pub(crate) fn render_read(report: ReadReport) -> Reading {
    let ReadReport { element, properties, rows, was_scrolled, unprobed, body } = report;
    let mut reading = Reading {
        element,
        text: None,
        length: None,
        description: properties.description.clone(),
        id: properties.id.clone(),
        min: properties.limits.as_ref().map(|limits| *limits.start()),
        max: properties.limits.as_ref().map(|limits| *limits.end()),
        actions: properties.actions.clone(),
        contents: Vec::new(),
        url: Some(properties.url.clone()).filter(|url| !url.is_empty()),
        selection: None,
        formulas: Vec::new(),
        formats: Vec::new(),
        places: Vec::new(),
        complete: true,
        omitted: Vec::new(),
        rows,
        lines: Vec::new(),
    };
    let lists_properties = matches!(&body, ReadBody::Content(content) if content.lists_properties);
    match body {
        ReadBody::Content(content) => add_content(&mut reading, *content),
        ReadBody::Search(search) => add_search(&mut reading, search),
    }
    if let Some(unprobed) = unprobed {
        let line = format!("… not read: {unprobed}");
        add_omissions(&mut reading, std::slice::from_ref(&line));
        reading.lines.push(line);
    }
    if was_scrolled {
        reading.lines.push("it was scrolled to read this, and scrolled back".to_owned());
    }
    if lists_properties {
        reading.lines.extend(property_lines(&properties));
    }
    reading
}

fn add_omissions(reading: &mut Reading, lines: &[String]) {
    reading.omitted.extend(lines.iter().map(|line| line.trim_start_matches([' ', '…']).to_owned()));
    reading.complete = reading.omitted.is_empty();
}

fn add_content(reading: &mut Reading, content: Content) {
    let Content { line, text, outline, formulas, formats, .. } = content;
    let text_lines = text.map(|text| add_text(reading, text)).unwrap_or_default();
    let omissions = outline.lines.iter().filter_map(|line| match line {
        OutlineLine::Omission(text) => Some(text.clone()),
        OutlineLine::Element(_) => None,
    });
    add_omissions(reading, &omissions.collect::<Vec<_>>());
    // The outline starts with the element itself, which has a fuller line of its own.
    let listing = render_outline(outline);
    reading.lines.push(line);
    reading.lines.extend(listing.lines.into_iter().skip(1));
    reading.contents = listing.elements.into_iter().skip(1).collect();
    if !formulas.is_empty() {
        let listed = formulas.iter().take(MAX_LISTED_FORMULAS);
        let mut listed: Vec<_> =
            listed.map(|(cell, formula)| format!("{cell} {}", quote(formula))).collect();
        if formulas.len() > MAX_LISTED_FORMULAS {
            listed.push(format!("… of {}", formulas.len()));
        }
        reading.lines.push(format!("formulas: {}", listed.join(", ")));
    }
    reading.formulas = formulas;
    reading.formats =
        formats.iter().map(|(span, format)| (span.to_string(), format.to_string())).collect();
    let mut by_format: Vec<(Vec<&str>, &str)> = Vec::new();
    for (span, format) in &reading.formats {
        match by_format.iter_mut().find(|(_, other)| other == format) {
            Some((spans, _)) => spans.push(span),
            None => by_format.push((vec![span], format)),
        }
    }
    reading.lines.extend(
        by_format.iter().map(|(spans, format)| format!("format of {}: {format}", spans.join(", "))),
    );
    reading.lines.extend(text_lines);
}

/// Fills in the text, and returns the lines for what the element's own line leaves out of it.
fn add_text(reading: &mut Reading, excerpt: TextExcerpt) -> Vec<String> {
    let TextExcerpt {
        start,
        text,
        length,
        selection,
        is_in_line,
        rest_at,
        timed_out,
        omits_deletions,
    } = excerpt;
    let end = start + text.chars().count();
    let mut lines = Vec::new();
    if !is_in_line {
        lines.push(format!("{} of {length}: {}", describe_characters(&(start..end)), quote(&text)));
    }
    let mut omissions = Vec::new();
    if let Some(address) = rest_at {
        let more = pluralize(length - end, "more character");
        omissions.push(format!("… {more}: read {address} --range {}:{length}", end + 1));
    }
    if omits_deletions {
        omissions.push("… not read: tracked deletions, which show struck through".to_owned());
    }
    if timed_out {
        omissions.push("… not read: the rest, which the app did not give in time".to_owned());
    }
    add_omissions(reading, &omissions);
    lines.extend(omissions);
    lines.extend(selection.as_ref().map(describe_selection));
    reading.text = Some(text);
    reading.length = Some(length);
    reading.selection = selection;
    lines
}

impl fmt::Display for Unprobed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            (
                self.shown,
                format!("what {} listed as stored would show", pluralize(self.shown, "cell")),
            ),
            (self.formulas, format!("the rest of {}", pluralize(self.formulas, "formula"))),
            (self.formats, format!("the format of {}", pluralize(self.formats, "cell"))),
            (self.values, format!("the value of {}", pluralize(self.values, "drop-down"))),
        ];
        let parts: Vec<_> =
            parts.into_iter().filter(|(count, _)| *count > 0).map(|(_, part)| part).collect();
        let why = match self.obstacle {
            ProbeObstacle::Settings => "the settings do not let a read select or open anything",
            ProbeObstacle::Dialog => "close the dialog first",
            ProbeObstacle::InUse => "the app is in use, so try again",
            ProbeObstacle::App if self.values > 0 => "use ocr",
            ProbeObstacle::App if self.shown + self.formats == 0 => {
                "to get a formula, click its cell, press F2, read the editor and press Escape"
            }
            ProbeObstacle::App => {
                "focus the window, end any edit, select one cell and try again, or use ocr"
            }
        };
        write!(f, "{}; {why}", parts.join(", "))
    }
}

impl fmt::Display for SearchHit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text { range, context } => {
                write!(f, "{}: {}", describe_characters(range), quote(context))
            }
            Self::Row { address, line } => write!(f, "{address}: {line}"),
            Self::Element(line) => f.write_str(line),
        }
    }
}

fn add_search(reading: &mut Reading, search: SearchReport) {
    let SearchReport { wanted, within, count, hits, unsearched } = search;
    let mut omissions = Vec::new();
    if count > hits.len() {
        omissions.push(format!("… {} more: narrow it with range", count - hits.len()));
    }
    omissions.extend(to_lines(unsearched));
    add_omissions(reading, &omissions);
    let heading = format!("{} for {} in {within}", pluralize(count, "match"), quote_short(&wanted));
    reading.lines = [vec![heading], to_lines(&hits), omissions].concat();
    let occurrence = |hit: SearchHit| {
        let line = hit.to_string();
        let range = match hit {
            SearchHit::Text { range, .. } => Some(format!("{}:{}", range.start + 1, range.end)),
            SearchHit::Row { address, .. } => Some(address),
            SearchHit::Element(_) => None,
        };
        Occurrence { range, line }
    };
    reading.places = hits.into_iter().map(occurrence).collect();
}

fn property_lines(properties: &Properties) -> Vec<String> {
    let Properties { description, placeholder, id, url, formula, limits, actions } = properties;
    let texts = [
        ("description", description),
        ("placeholder", placeholder),
        ("id", id),
        ("url", url),
        ("formula", formula),
    ];
    let given = texts.into_iter().filter(|(_, text)| !text.is_empty());
    let mut lines: Vec<_> = given
        .map(|(name, text)| format!("{name}: {}", quote(truncate(text, MAX_PROPERTY_CHARS))))
        .collect();
    lines.extend(
        limits.as_ref().map(|limits| format!("range: {} to {}", limits.start(), limits.end())),
    );
    let actions: Vec<_> = actions
        .iter()
        .filter(|action| !action.is_empty())
        .map(|action| quote_if_needed(action))
        .collect();
    if !actions.is_empty() {
        lines.push(format!("actions: {}", actions.join(", ")));
    }
    lines
}
