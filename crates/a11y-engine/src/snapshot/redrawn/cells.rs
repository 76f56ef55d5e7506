//! What is remembered of the cells of one table: their texts, their pictures, and which are redrawn.

use std::hash::BuildHasher;
use std::time::Instant;

use a11y_core::{Branch, Element, Handle, InPicture, Pixels, Rect, States, Traits, Unread};
use foldhash::quality::FixedState;
use foldhash::{HashMap, HashSet};

use crate::timing::CELL_DRAW_TIME;

const MAX_CELLS: usize = 100_000;
/// Past this many, only the pictures of the cells in view are kept.
const MAX_PICTURES: usize = 1000;

#[derive(Default)]
pub(crate) struct CellHistory {
    all: HashMap<Handle, Cell>,
    /// A hash of all its texts in any order, if they were all read.
    contents: Option<u64>,
    /// How many edits the app may have made by the last read of the table.
    pub(crate) edits_seen: usize,
}

struct Cell {
    column: Option<usize>,
    has_digits: bool,
    /// A hash of its texts. If that changes, the app has reported a new text.
    texts: u64,
    picture: Option<CellPicture>,
    /// Whether its picture has stayed the same for [`CELL_DRAW_TIME`].
    is_stable: bool,
    /// The app has given its text since the last pictures were taken.
    is_new: bool,
    trust: Trust,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Trust {
    Trusted,
    /// It shows another text than its picture does.
    Redrawn,
    /// It could not be seen when the app may have edited it.
    MayBeEdited,
    /// It could not be seen when others were redrawn, and may have been redrawn too.
    InDoubt,
}

pub(crate) struct CellPicture {
    pub(crate) pixels: Pixels,
    /// The whole cell, from the top left of its picture.
    pub(crate) cell: Rect<InPicture>,
    pub(crate) taken: Instant,
}

impl CellPicture {
    pub(crate) fn is_whole(&self) -> bool {
        self.cell == self.pixels.bounds()
    }
}

/// How a cell compares with its last picture.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum CellMatch {
    SameText,
    /// The visible part is the same, but the edge of the view cuts the cell off.
    SameInPart,
    OtherText,
    /// There is no picture of it at this size.
    Unknown,
}

/// The cells that are in full view, as they are drawn now.
pub(crate) type CellComparisons = HashMap<Handle, (CellPicture, CellMatch)>;

/// The parts of a cell that show text and no icon.
pub(crate) fn cell_text_parts(cell: &Branch) -> impl Iterator<Item = &Element> {
    let parts = std::iter::once(cell).chain(&cell.children).map(|part| &part.element);
    parts.filter(|part| part.has(Traits::TEXT))
}

pub(crate) fn is_data_row(row: &Branch) -> bool {
    row.element.position.is_some()
}

impl Cell {
    fn comparison(&self, now: Option<&(CellPicture, CellMatch)>) -> CellMatch {
        now.filter(|_| self.is_stable).map_or(CellMatch::Unknown, |now| now.1)
    }

    /// Whether it is known for certain whether the cell shows the text that the tree has.
    fn is_seen(&self, now: Option<&(CellPicture, CellMatch)>) -> bool {
        self.is_new || matches!(self.comparison(now), CellMatch::SameText | CellMatch::OtherText)
    }
}

impl CellHistory {
    pub(crate) fn picture(&self, cell: &Handle) -> Option<&CellPicture> {
        self.all.get(cell)?.picture.as_ref()
    }

    pub(crate) fn has_redrawn(&self) -> bool {
        self.all.values().any(|cell| matches!(cell.trust, Trust::Redrawn | Trust::MayBeEdited))
    }

    pub(crate) fn record_texts(&mut self, table: &Branch) {
        if self.all.len() > MAX_CELLS {
            self.all.retain(|_, cell| cell.trust != Trust::Trusted);
        }
        for cell in
            table.children.iter().filter(|row| is_data_row(row)).flat_map(|row| &row.children)
        {
            let names: Vec<_> = cell_text_parts(cell).map(|part| &part.name).collect();
            let (texts, own) = (FixedState::default().hash_one(&names), &cell.element);
            if !names.is_empty() && self.all.get(&own.handle).is_none_or(|old| old.texts != texts) {
                let (column, trust) = (own.column, Trust::Trusted);
                let has_digits = names.iter().any(|name| name.contains(char::is_numeric));
                let new = Cell {
                    column,
                    has_digits,
                    texts,
                    picture: None,
                    is_stable: false,
                    is_new: true,
                    trust,
                };
                self.all.insert(own.handle.clone(), new);
            }
        }
    }

    pub(crate) fn shows_new_redraw(&self, now: &CellComparisons) -> bool {
        let mut differing = now.iter().filter(|(_, now)| now.1 == CellMatch::OtherText);
        differing.any(|(key, _)| {
            self.all.get(key).is_some_and(|cell| cell.is_stable && cell.trust != Trust::Redrawn)
        })
    }

    /// Whether it has other rows than at the last read.
    pub(crate) fn have_contents_changed(&mut self, table: &Branch) -> bool {
        let rows = || table.children.iter().filter(|row| is_data_row(row));
        let texts = rows().flat_map(|row| &row.children).flat_map(cell_text_parts);
        let sum = texts
            .fold(0, |sum: u64, part| sum.wrapping_add(FixedState::default().hash_one(&part.name)));
        let now = table.element.size.filter(|size| size.rows == rows().count()).map(|_| sum);
        std::mem::replace(&mut self.contents, now)
            .zip(now)
            .is_some_and(|(before, now)| before != now)
    }

    /// The app may have edited the selected rows, and with them any total. Only a cell that is seen
    /// to be as it was can still be trusted.
    pub(crate) fn assume_edit(&mut self, table: &Branch, now: &CellComparisons) {
        let selected = table.children.iter().filter(|row| row.element.is(States::SELECTED));
        let selected: HashSet<_> =
            selected.flat_map(|row| &row.children).map(|cell| &cell.element.handle).collect();
        for (key, cell) in &mut self.all {
            if !cell.is_seen(now.get(key)) && (cell.has_digits || selected.contains(key)) {
                cell.trust = Trust::MayBeEdited;
            }
        }
    }

    /// Doubts every cell that cannot be compared, unless its column is seen to be as it was.
    fn spread_doubt(&mut self, now: &CellComparisons) {
        let columns_with = |wanted: CellMatch| -> HashSet<_> {
            let alike =
                self.all.iter().filter(|(key, cell)| cell.comparison(now.get(*key)) == wanted);
            alike.map(|(_, cell)| cell.column).collect()
        };
        let unchanged = &columns_with(CellMatch::SameText) - &columns_with(CellMatch::OtherText);
        for (key, cell) in &mut self.all {
            let is_unseen = !cell.is_seen(now.get(key));
            if is_unseen && cell.trust == Trust::Trusted && !unchanged.contains(&cell.column) {
                cell.trust = Trust::InDoubt;
            }
        }
    }

    pub(crate) fn record_pictures(&mut self, mut now: CellComparisons) {
        if self.shows_new_redraw(&now) {
            self.spread_doubt(&now);
        }
        let is_full =
            self.all.values().filter(|cell| cell.picture.is_some()).count() > MAX_PICTURES;
        for (key, cell) in &mut self.all {
            cell.is_new = false;
            match (now.remove(key), &cell.picture) {
                (Some((_, CellMatch::SameText)), _) if cell.is_stable => {
                    cell.trust = Trust::Trusted
                }
                (Some((_, CellMatch::OtherText)), _) if cell.is_stable => {
                    cell.trust = Trust::Redrawn
                }
                (Some((_, CellMatch::SameInPart)), _) if cell.trust == Trust::Redrawn => {
                    cell.trust = Trust::InDoubt;
                }
                // A new picture would show the new text, and pass for a match with the old name.
                _ if cell.trust != Trust::Trusted => {}
                (Some((new, CellMatch::SameText | CellMatch::SameInPart)), Some(old)) => {
                    cell.is_stable = new.taken - old.taken >= CELL_DRAW_TIME;
                }
                (Some((new, _)), _) => (cell.picture, cell.is_stable) = (Some(new), false),
                (None, _) if is_full => (cell.picture, cell.is_stable) = (None, false),
                (None, _) => {}
            }
        }
    }

    /// Takes the old text out of the cells that can no longer be trusted.
    pub(crate) fn mark_redrawn(&mut self, table: &mut Branch) {
        // What looked like a redraw has been undone, or the app has told of it after all.
        if !self.has_redrawn() {
            return self.all.values_mut().for_each(|cell| cell.trust = Trust::Trusted);
        }
        let cells = table.children.iter_mut().flat_map(|row| &mut row.children);
        for Branch { element: cell, children: parts } in cells {
            if self.all.get(&cell.handle).is_some_and(|known| known.trust != Trust::Trusted) {
                parts.retain(|part| !part.element.has(Traits::TEXT));
                cell.name.clear();
                cell.traits = (cell.traits - Traits::TEXT) | Traits::REDRAWN;
                table.element.unread.get_or_insert(Unread::Redrawn);
            }
        }
    }
}
