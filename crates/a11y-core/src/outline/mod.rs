//! Renders an outline: one line per element, within a size budget, with fold lines in place of
//! whatever is left out.

mod line;
mod pattern;
mod plan;
mod stable;

use std::ops::Range;

pub use line::{MAX_LINE_VALUE_CHARS, Style, UNNAMED, describe, is_inline_row, line};
pub use pattern::{Mismatch, Pattern};
pub use stable::{describe_unread, stable_outline};

use crate::text::pluralize;
use crate::{Fields, Load, NodeId, Result, Role, Traits, Tree, View};

pub const DEFAULT_BUDGET: usize = 20_000;

/// Chooses how a reply refers to elements.
pub trait RefNamer {
    /// The element's ref, such as `e7`, or an empty string if it should have none.
    fn reference(&mut self, id: NodeId) -> String;

    /// The arguments that select the element in a tool call.
    fn address(&mut self, id: NodeId) -> String {
        self.reference(id)
    }

    /// Whether advice is to use the libraries' names, and not the tools' arguments.
    fn is_for_programs(&self) -> bool {
        false
    }

    /// The text to append to the first window's line.
    fn heading(&self) -> String {
        String::new()
    }
}

/// For lines that need no refs.
pub struct NoRefs;

impl RefNamer for NoRefs {
    fn reference(&mut self, _: NodeId) -> String {
        String::new()
    }
}

#[derive(Clone, Debug)]
pub struct Options {
    /// The maximum size of the outline, in bytes.
    pub budget: usize,
    pub depth: Option<usize>,
    pub skeleton: bool,
    pub bounds: bool,
    /// Spend what is left of the budget on elements that are off screen.
    pub fill: bool,
    /// Fold everything that is off screen, even if it would fit.
    pub in_view: bool,
    /// Show only these items of the root, counted from 0. They are taken in order, whether or not
    /// they are on screen.
    pub items: Option<Range<usize>>,
    pub columns: Option<Range<usize>>,
}

impl Default for Options {
    fn default() -> Self {
        let budget = DEFAULT_BUDGET;
        Self {
            budget,
            depth: None,
            skeleton: false,
            bounds: false,
            fill: false,
            in_view: false,
            items: None,
            columns: None,
        }
    }
}

/// One line of an outline.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    Element(NodeId),
    /// Stands for the omitted `items` of `parent`, counted from 0.
    Fold {
        parent: NodeId,
        items: Range<usize>,
    },
    Unread(NodeId),
}

pub struct Outline {
    pub entries: Vec<(usize, Entry)>,
    style: Style,
}

impl Outline {
    /// Chooses the lines, and reads values only for the elements that get one.
    pub fn new(
        view: &mut View,
        roots: &[NodeId],
        options: &Options,
        loader: &dyn Load,
    ) -> Result<Self> {
        let columns = options.columns.as_ref().map(|all| (all.start, all.end.saturating_sub(1)));
        let style = Style { bounds: options.bounds, columns, ..Style::default() };
        let fields = if options.bounds { Fields::VALUE | Fields::BOUNDS } else { Fields::VALUE };
        loop {
            // Values make lines longer, so the lines are chosen again after their values are read.
            let entries = plan::choose(view, roots, options, style);
            let outline = Self { entries, style };
            let tree = &mut view.tree;
            let shown = outline.elements(tree).map(|(_, id)| id);
            let unloaded: Vec<_> =
                shown.filter(|&id| !tree[id].missing_fields(fields).is_empty()).collect();
            if unloaded.is_empty() {
                return Ok(outline);
            }
            tree.load(unloaded, fields, loader)?;
        }
    }

    /// Every element that is shown, cells included, with its depth.
    pub fn elements<'a>(&'a self, tree: &'a Tree) -> impl Iterator<Item = (usize, NodeId)> + 'a {
        self.entries.iter().flat_map(move |(depth, entry)| {
            let shown = match *entry {
                Entry::Element(id) if is_inline_row(tree, id) => tree.subtree(id),
                Entry::Element(id) => id..id + 1,
                _ => 0..0,
            };
            let top = shown.start;
            shown
                .map(move |id| (depth + tree.ancestors(id).take_while(|&up| up != top).count(), id))
        })
    }

    pub fn lines(&self, tree: &Tree, namer: &mut dyn RefNamer) -> Vec<String> {
        let mut heading = Some(namer.heading());
        let render = |(depth, entry): &(usize, Entry)| {
            let mut text = render(tree, *depth, entry, self.style, namer);
            if matches!(entry, Entry::Element(id) if tree.parent(*id).is_none()) {
                text.push_str(&heading.take().unwrap_or_default());
            }
            text
        };
        self.entries.iter().map(render).collect()
    }
}

fn render(
    tree: &Tree,
    depth: usize,
    entry: &Entry,
    style: Style,
    namer: &mut dyn RefNamer,
) -> String {
    let text = match entry {
        Entry::Element(id) => line(tree, *id, style, namer),
        Entry::Unread(id) => {
            let reason = tree[*id].unread.map_or("", |unread| unread.reason());
            match tree[*id].has(Traits::TEXT) && tree[*id].role == Role::Document {
                true => format!("… not read: {reason}; all its text: read {}", namer.address(*id)),
                false => format!("… not read: {reason}"),
            }
        }
        Entry::Fold { parent, items } => {
            let noun = if tree[*parent].role == Role::Table { "more row" } else { "more item" };
            let overlap = |rows: &Range<usize>| {
                rows.end.min(items.end).saturating_sub(rows.start.max(items.start))
            };
            let count = match tree[*parent].hidden_rows.iter().map(overlap).sum() {
                0 => pluralize(items.len(), noun),
                hidden if hidden == items.len() => pluralize(hidden, "hidden row"),
                hidden => format!("{}, {hidden} of them hidden", pluralize(items.len(), noun)),
            };
            let address = namer.address(*parent);
            // A page has only the rows that it has built, so no read can give the others.
            let is_unbuilt = tree[*parent].has(Traits::WEB)
                && tree[*parent].size.is_some()
                && !tree.items(*parent).any(|(number, _)| number == items.start);
            let (first, last) = (items.start + 1, items.end);
            match (is_unbuilt, namer.is_for_programs()) {
                (true, false) => format!("… {count}: scroll {address} --row {first}"),
                (true, true) => format!("… {count}: scroll_to_row {first} in {address}"),
                (false, false) => format!("… {count}: read {address} --range {first}:{last}"),
                (false, true) => format!("… {count}: read_range {first}:{last} of {address}"),
            }
        }
    };
    format!("{:indent$}{text}", "", indent = depth * 2)
}
