//! Outline patterns: partial outlines that a tree is checked against.

use std::iter::Peekable;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::line::size_of;
use super::{NoRefs, Style, is_inline_row, line};
use crate::selector::is_number_behind_text;
use crate::text::without_direction_marks;
use crate::text::{normalise, one_line, push_cell, quote_short};
use crate::{Error, Fields, Load, NodeId, Result, Role, States, Tree};

const MAX_LINES: usize = 1000;
const MAX_NEAR_MISSES: usize = 3;

/// Matches the annotations that `tree` prints in addition to an element's own properties. It also
/// matches strings, so that text inside them is preserved.
static ANNOTATIONS: LazyLock<Regex> = LazyLock::new(|| {
    let string = r#""(?:[^"\\]|\\.)*""#;
    let annotation = format!(
        r" \[[ew]\d+\]| \(\d+ characters: read [^)]*\)|, nothing past row \d+| (?:app|pid|at)=(?:{string}|\S+)"
    );
    Regex::new(&format!(r"(?<kept>\\.|{string})|{annotation}")).expect("the expression is valid")
});

type Fill<'a> = &'a dyn Fn(&str) -> Result<String>;

/// Lines that must appear in this order, each inside the line that it is indented under. Other
/// elements may come between them, and only the properties that a line mentions are compared.
#[derive(Clone, Debug)]
pub struct Pattern(Vec<PatternLine>);

#[derive(Clone, Debug, Default)]
struct PatternLine {
    /// The line number, counted from 1.
    number: usize,
    source: String,
    role: Option<Role>,
    name: Option<Text>,
    value: Option<Text>,
    /// The cells as they are printed. `None` matches any cell.
    cells: Vec<Option<String>>,
    rows: Option<usize>,
    columns: Option<usize>,
    is_empty: bool,
    states: Vec<(States, States)>,
    inside: Vec<PatternLine>,
}

#[derive(Clone, Debug)]
struct Text {
    text: String,
    is_prefix: bool,
}

/// The first line of a pattern that the tree does not match.
#[derive(Clone, Debug)]
pub struct Mismatch {
    pub number: usize,
    pub line: String,
    /// The elements that come closest to matching the line.
    pub near: Vec<NodeId>,
}

impl Text {
    /// Takes a JSON string from the start of `rest`.
    fn take(rest: &mut &str, fill: Fill) -> Result<Option<Self>> {
        if !rest.starts_with('"') {
            return Ok(None);
        }
        let mut strings = serde_json::Deserializer::from_str(rest).into_iter::<String>();
        let text = strings.next().and_then(|text| text.ok());
        let text = text.ok_or_else(|| Error::invalid("a string is not written as in JSON"))?;
        let after = &rest[strings.byte_offset()..];
        *rest = after.trim_start_matches('…').trim_start();
        Ok(Some(Self { text: fill(&text)?, is_prefix: after.starts_with('…') }))
    }

    fn matches(&self, shown: &str) -> bool {
        let (shown, wanted) = (without_direction_marks(shown), without_direction_marks(&self.text));
        if self.is_prefix { shown.starts_with(&*wanted) } else { shown == wanted }
    }
}

/// Splits a row's line into its cells and the text that follows them.
fn split_cells(row: &str) -> (Vec<&str>, &str) {
    let (mut cells, mut start, mut escaped, mut quoted) = (Vec::new(), 1, false, false);
    for (at, c) in row.char_indices().skip(1) {
        match c {
            _ if std::mem::take(&mut escaped) => {}
            '\\' => escaped = true,
            '"' => quoted = !quoted,
            '|' if !quoted => cells.push(row[std::mem::replace(&mut start, at + 1)..at].trim()),
            _ => {}
        }
    }
    (cells, &row[start..])
}

impl PatternLine {
    fn parse(source: &str, fill: Fill) -> Result<Self> {
        let mut expected = Self { source: one_line(source), ..Self::default() };
        let bare = ANNOTATIONS.replace_all(source, "$kept");
        let words = if bare.starts_with('|') {
            let (cells, words) = split_cells(&bare);
            let cell = |cell: &str| match fill(cell)? {
                _ if cell == "*" => Ok(None),
                filled if filled == cell => Ok(Some(filled)),
                filled => {
                    let mut printed = String::new();
                    push_cell(&mut printed, &filled);
                    Ok(Some(printed))
                }
            };
            expected.cells = cells.into_iter().map(cell).collect::<Result<_>>()?;
            expected.role = Some(Role::Row);
            words
        } else {
            let (role, rest) = bare.split_at(bare.find([' ', '"']).unwrap_or(bare.len()));
            let unknown = || Error::invalid(format!("{} is not a role", quote_short(role)));
            let is_any = matches!(role, "" | "*");
            if !is_any {
                expected.role = Some(Role::parse(role).ok_or_else(unknown)?);
            }
            let mut rest = rest.trim_start();
            expected.name = Text::take(&mut rest, fill)?;
            if let Some(value) = rest.strip_prefix('=') {
                rest = value.trim_start();
                let unquoted = || Error::invalid("a value goes in double quotes");
                expected.value = Some(Text::take(&mut rest, fill)?.ok_or_else(unquoted)?);
            }
            rest
        };
        let words = words.replace(super::line::UNKNOWN_ROWS, "");
        let mut words = words.split([' ', ',']).filter(|word| !word.is_empty());
        while let Some(word) = words.next() {
            let unknown = || Error::invalid(format!("{} is not a state", quote_short(word)));
            match word.parse::<usize>().ok().and_then(|count| Some((count, words.next()?))) {
                Some((count, "row" | "rows")) => expected.rows = Some(count),
                Some((count, "column" | "columns")) => expected.columns = Some(count),
                _ if word == super::line::UNNAMED => {}
                _ if word == "empty" => expected.is_empty = true,
                _ => expected.states.push(States::parse_word(word).ok_or_else(unknown)?),
            }
        }
        Ok(expected)
    }

    fn has_role_and_name(&self, tree: &Tree, id: NodeId) -> bool {
        let own = &tree[id].name;
        let is_named = |name: &Text| name.matches(own) || normalise(&name.text) == normalise(own);
        self.role.is_none_or(|role| role == tree[id].role)
            && self.name.as_ref().is_none_or(is_named)
    }

    /// Returns, for each expected cell, whether the row matches it.
    fn compare_cells(&self, tree: &Tree, row: NodeId) -> Vec<bool> {
        if self.cells.is_empty() || !is_inline_row(tree, row) {
            return vec![false; self.cells.len()];
        }
        let printed = line(tree, row, Style::default(), &mut NoRefs);
        let shown = split_cells(&printed).0;
        let has = |(at, cell): (usize, &Option<String>)| {
            // A cell, or a control in it, may have more states than the line gives.
            let cell_matches = |cell: &String, shown: &str| {
                let (shown, cell) = (without_direction_marks(shown), without_direction_marks(cell));
                shown.strip_prefix(&*cell).is_some_and(|rest| {
                    rest.is_empty()
                        || rest.starts_with(" [")
                        || (cell.contains(" \"") && rest.starts_with(' '))
                })
            };
            shown
                .get(at)
                .is_some_and(|shown| cell.as_ref().is_none_or(|cell| cell_matches(cell, shown)))
        };
        self.cells.iter().enumerate().map(has).collect()
    }

    fn matches(&self, tree: &Tree, id: NodeId) -> bool {
        let element = &tree[id];
        self.has_role_and_name(tree, id)
            && self.value.as_ref().is_none_or(|value| {
                element.value.as_ref().is_some_and(|own| value.matches(own))
                    || is_number_behind_text(element, &value.text)
            })
            && self.states.iter().all(|&(mask, set)| element.states & mask == set)
            && self.rows.is_none_or(|count| count == size_of(tree, id).rows)
            && self.columns.is_none_or(|count| count == size_of(tree, id).columns)
            && (!self.is_empty || (element.role == Role::Table && tree.item_count(id) == 0))
            && !self.compare_cells(tree, id).contains(&false)
    }

    fn miss(&self, tree: &Tree, within: Range<NodeId>) -> Mismatch {
        let mut near: Vec<_> =
            within.clone().filter(|&id| self.has_role_and_name(tree, id)).collect();
        if near.is_empty() {
            near = within.filter(|&id| self.role == Some(tree[id].role)).collect();
        }
        near.sort_by_cached_key(|&id| {
            let wrong = self.compare_cells(tree, id).iter().filter(|has| !**has).count();
            let name_distance = |name: &Text| {
                strsim::levenshtein(
                    crate::text::truncate(&name.text, 80),
                    crate::text::truncate(&tree[id].name, 80),
                )
            };
            wrong + self.name.as_ref().map_or(0, name_distance)
        });
        near.truncate(MAX_NEAR_MISSES);
        Mismatch { number: self.number, line: self.source.clone(), near }
    }

    /// Returns the first element, starting at `from`, that matches this line and its nested lines.
    fn find(
        &self,
        tree: &Tree,
        within: &Range<NodeId>,
        mut from: NodeId,
    ) -> Result<NodeId, Mismatch> {
        let mut furthest = None::<Mismatch>;
        while let Some(id) = (from..within.end).find(|&id| self.matches(tree, id)) {
            let Err(miss) = find_all(&self.inside, tree, tree.descendants(id)) else {
                return Ok(id);
            };
            furthest = furthest.filter(|earlier| earlier.number >= miss.number).or(Some(miss));
            // If the nested lines are not in this element, they cannot be in its descendants
            // either.
            from = tree.subtree(id).end;
        }
        Err(furthest.unwrap_or_else(|| self.miss(tree, within.clone())))
    }
}

fn find_all(lines: &[PatternLine], tree: &Tree, within: Range<NodeId>) -> Result<(), Mismatch> {
    lines
        .iter()
        .try_fold(within.start, |from, expected| Ok(expected.find(tree, &within, from)? + 1))
        .map(drop)
}

/// Consumes the lines that are indented more than `outer`, and nests them by indentation.
fn nest(
    lines: &mut Peekable<impl Iterator<Item = (usize, PatternLine)>>,
    outer: Option<usize>,
) -> Vec<PatternLine> {
    let mut all = Vec::new();
    while let Some((indent, expected)) = lines.next_if(|next| Some(next.0) > outer) {
        all.push(PatternLine { inside: nest(lines, Some(indent)), ..expected });
    }
    all
}

impl Pattern {
    /// Parses an outline, applying `fill` to each name, value and cell. An error includes its line
    /// number.
    pub fn parse(outline: &str, fill: Fill) -> Result<Self, (usize, Error)> {
        let mut lines = Vec::new();
        for (number, text) in (1..).zip(outline.lines()) {
            let (source, indent) = (text.trim(), text.len() - text.trim_start().len());
            if lines.len() == MAX_LINES || indent > 2 * crate::Branch::MAX_DEPTH {
                return Err((
                    number,
                    Error::invalid(format!(
                        "an outline has at most {MAX_LINES} lines, and the depth of a tree"
                    )),
                ));
            }
            if !source.is_empty() && !source.starts_with(['…', '#']) {
                let expected = PatternLine::parse(source, fill).map_err(|error| (number, error))?;
                lines.push((indent, PatternLine { number, ..expected }));
            }
        }
        if lines.is_empty() {
            return Err((1, Error::invalid("the outline is empty")));
        }
        Ok(Self(nest(&mut lines.into_iter().peekable(), None)))
    }

    /// Returns the first mismatch, or `None` if the elements in `within` match the pattern.
    pub fn check(
        &self,
        tree: &mut Tree,
        within: Range<NodeId>,
        loader: &dyn Load,
    ) -> Result<Option<Mismatch>> {
        tree.load(within.clone(), Fields::VALUE, loader)?;
        Ok(find_all(&self.0, tree, within).err())
    }
}
