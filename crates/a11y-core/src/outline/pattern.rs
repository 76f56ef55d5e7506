//! Part of an outline, as something that a tree must show.

use std::iter::Peekable;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::line::size_of;
use super::{NoRefs, Style, is_inline_row, line};
use crate::text::{normalise, one_line, push_cell, quote_short};
use crate::{Error, Fields, Load, NodeId, Result, Role, States, Tree};

const MAX_LINES: usize = 1000;
const MAX_NEAR: usize = 3;

/// What `tree` prints besides an element's own facts. Strings are matched too, so as to be kept.
static ASIDES: LazyLock<Regex> = LazyLock::new(|| {
    let string = r#""(?:[^"\\]|\\.)*""#;
    let aside = format!(
        r" \[[ew]\d+\]| \(\d+ characters: read [^)]*\)|, nothing past row \d+| (?:app|pid|at)=(?:{string}|\S+)"
    );
    Regex::new(&format!(r"(?<kept>\\.|{string})|{aside}")).expect("the expression is valid")
});

type Fill<'a> = &'a dyn Fn(&str) -> Result<String>;

/// Lines that must be there in this order, each inside the one that it is indented under. Other
/// elements may be between them, and a line is held only to what it says.
#[derive(Clone, Debug)]
pub struct Pattern(Vec<Wanted>);

#[derive(Clone, Debug, Default)]
struct Wanted {
    /// Counted from 1.
    number: usize,
    source: String,
    role: Option<Role>,
    name: Option<Text>,
    value: Option<Text>,
    /// As they print. None stands for any.
    cells: Vec<Option<String>>,
    rows: Option<usize>,
    columns: Option<usize>,
    is_empty: bool,
    states: Vec<(States, States)>,
    inside: Vec<Wanted>,
}

#[derive(Clone, Debug)]
struct Text {
    text: String,
    is_start: bool,
}

/// The first line that a tree does not show.
#[derive(Clone, Debug)]
pub struct Miss {
    pub number: usize,
    pub line: String,
    /// The elements that are most like it.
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
        Ok(Some(Self { text: fill(&text)?, is_start: after.starts_with('…') }))
    }

    fn is(&self, shown: &str) -> bool {
        if self.is_start { shown.starts_with(&self.text) } else { shown == self.text }
    }
}

/// The cells of a row's line, and what follows them.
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

impl Wanted {
    fn parse(source: &str, fill: Fill) -> Result<Self> {
        let mut wanted = Self { source: one_line(source), ..Self::default() };
        let bare = ASIDES.replace_all(source, "$kept");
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
            wanted.cells = cells.into_iter().map(cell).collect::<Result<_>>()?;
            wanted.role = Some(Role::Row);
            words
        } else {
            let (role, rest) = bare.split_at(bare.find([' ', '"']).unwrap_or(bare.len()));
            let unknown = || Error::invalid(format!("{} is not a role", quote_short(role)));
            let is_any = matches!(role, "" | "*");
            wanted.role = (!is_any).then(|| Role::parse(role).ok_or_else(unknown)).transpose()?;
            let mut rest = rest.trim_start();
            wanted.name = Text::take(&mut rest, fill)?;
            if let Some(value) = rest.strip_prefix('=') {
                rest = value.trim_start();
                let unquoted = || Error::invalid("a value goes in double quotes");
                wanted.value = Some(Text::take(&mut rest, fill)?.ok_or_else(unquoted)?);
            }
            rest
        };
        let words = words.replace(super::line::UNKNOWN_ROWS, "");
        let mut words = words.split([' ', ',']).filter(|word| !word.is_empty());
        while let Some(word) = words.next() {
            let unknown = || Error::invalid(format!("{} is not a state", quote_short(word)));
            match word.parse::<usize>().ok().and_then(|count| Some((count, words.next()?))) {
                Some((count, "row" | "rows")) => wanted.rows = Some(count),
                Some((count, "column" | "columns")) => wanted.columns = Some(count),
                _ if word == super::line::UNNAMED => {}
                _ if word == "empty" => wanted.is_empty = true,
                _ => wanted.states.push(States::meaning(word).ok_or_else(unknown)?),
            }
        }
        Ok(wanted)
    }

    fn has_role_and_name(&self, tree: &Tree, id: NodeId) -> bool {
        let own = &tree[id].name;
        let is_named = |name: &Text| name.is(own) || normalise(&name.text) == normalise(own);
        self.role.is_none_or(|role| role == tree[id].role)
            && self.name.as_ref().is_none_or(is_named)
    }

    /// For each of its cells, whether the row has it.
    fn compare_cells(&self, tree: &Tree, row: NodeId) -> Vec<bool> {
        if self.cells.is_empty() || !is_inline_row(tree, row) {
            return vec![false; self.cells.len()];
        }
        let printed = line(tree, row, Style::default(), &mut NoRefs);
        let shown = split_cells(&printed).0;
        let has = |(at, cell): (usize, &Option<String>)| {
            // A control in a cell may have more states than the line gives.
            let is_it = |cell: &String, shown: &str| {
                shown == cell || (cell.contains(" \"") && shown.starts_with(&format!("{cell} ")))
            };
            shown.get(at).is_some_and(|shown| cell.as_ref().is_none_or(|cell| is_it(cell, shown)))
        };
        self.cells.iter().enumerate().map(has).collect()
    }

    fn fits(&self, tree: &Tree, id: NodeId) -> bool {
        let element = &tree[id];
        self.has_role_and_name(tree, id)
            && self
                .value
                .as_ref()
                .is_none_or(|value| element.value.as_ref().is_some_and(|own| value.is(own)))
            && self.states.iter().all(|&(mask, set)| element.states & mask == set)
            && self.rows.is_none_or(|count| count == size_of(tree, id).rows)
            && self.columns.is_none_or(|count| count == size_of(tree, id).columns)
            && (!self.is_empty || (element.role == Role::Table && tree.item_count(id) == 0))
            && !self.compare_cells(tree, id).contains(&false)
    }

    fn miss(&self, tree: &Tree, within: Range<NodeId>) -> Miss {
        let mut near: Vec<_> =
            within.clone().filter(|&id| self.has_role_and_name(tree, id)).collect();
        if near.is_empty() {
            near = within.filter(|&id| self.role == Some(tree[id].role)).collect();
        }
        near.sort_by_cached_key(|&id| {
            let wrong = self.compare_cells(tree, id).iter().filter(|has| !**has).count();
            let apart = |name: &Text| {
                strsim::levenshtein(
                    crate::text::clip(&name.text, 80),
                    crate::text::clip(&tree[id].name, 80),
                )
            };
            wrong + self.name.as_ref().map_or(0, apart)
        });
        near.truncate(MAX_NEAR);
        Miss { number: self.number, line: self.source.clone(), near }
    }

    /// The first element from `from` on that it and all under it match.
    fn find(&self, tree: &Tree, within: &Range<NodeId>, mut from: NodeId) -> Result<NodeId, Miss> {
        let mut furthest = None::<Miss>;
        while let Some(id) = (from..within.end).find(|&id| self.fits(tree, id)) {
            let Err(miss) = find_all(&self.inside, tree, tree.descendants(id)) else {
                return Ok(id);
            };
            furthest = furthest.filter(|earlier| earlier.number >= miss.number).or(Some(miss));
            // What it lacks, all that is inside it lacks too.
            from = tree.subtree(id).end;
        }
        Err(furthest.unwrap_or_else(|| self.miss(tree, within.clone())))
    }
}

fn find_all(lines: &[Wanted], tree: &Tree, within: Range<NodeId>) -> Result<(), Miss> {
    lines
        .iter()
        .try_fold(within.start, |from, wanted| Ok(wanted.find(tree, &within, from)? + 1))
        .map(drop)
}

/// The lines that are indented more than `outer`.
fn nest(
    lines: &mut Peekable<impl Iterator<Item = (usize, Wanted)>>,
    outer: Option<usize>,
) -> Vec<Wanted> {
    let mut all = Vec::new();
    while let Some((indent, wanted)) = lines.next_if(|next| Some(next.0) > outer) {
        all.push(Wanted { inside: nest(lines, Some(indent)), ..wanted });
    }
    all
}

impl Pattern {
    /// `fill` is applied to each name, value and cell. An error comes with the number of its line.
    pub fn parse(outline: &str, fill: Fill) -> Result<Self, (usize, Error)> {
        let mut lines = Vec::new();
        for (number, text) in (1..).zip(outline.lines()) {
            let (source, indent) = (text.trim(), text.len() - text.trim_start().len());
            if lines.len() == MAX_LINES || indent > 2 * crate::Branch::DEPTH_LIMIT {
                return Err((
                    number,
                    Error::invalid(format!(
                        "an outline has at most {MAX_LINES} lines, and the depth of a tree"
                    )),
                ));
            }
            if !source.is_empty() && !source.starts_with(['…', '#']) {
                let wanted = Wanted::parse(source, fill).map_err(|error| (number, error))?;
                lines.push((indent, Wanted { number, ..wanted }));
            }
        }
        if lines.is_empty() {
            return Err((1, Error::invalid("the outline is empty")));
        }
        Ok(Self(nest(&mut lines.into_iter().peekable(), None)))
    }

    /// None if `within` shows it.
    pub fn check(
        &self,
        tree: &mut Tree,
        within: Range<NodeId>,
        loader: &dyn Load,
    ) -> Result<Option<Miss>> {
        tree.load(within.clone(), Fields::VALUE, loader)?;
        Ok(find_all(&self.0, tree, within).err())
    }
}
