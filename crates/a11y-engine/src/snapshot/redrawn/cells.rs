//! What is remembered of the cells of one table: their texts, their pictures, and which are redrawn.

use std::hash::BuildHasher;
use std::time::{Duration, Instant};

use a11y_core::{Branch, Element, Handle, InPicture, Pixels, Rect, States, Traits, Unread};
use foldhash::quality::FixedState;
use foldhash::{HashMap, HashSet};

/// An app tells of a new text before it draws it, so a picture counts once it has stood this long.
const TO_STAND: Duration = Duration::from_millis(200);
const MAX_CELLS: usize = 100_000;
/// Past this many, only the pictures of the cells in view are kept.
const MAX_PICTURES: usize = 1000;

#[derive(Default)]
pub(crate) struct Cells {
    all: HashMap<Handle, Cell>,
    /// A hash of all its texts in any order, if they were all read.
    contents: Option<u64>,
    /// How many edits the app may have made by the last read of the table.
    pub(crate) edits_seen: usize,
}

struct Cell {
    column: Option<usize>,
    has_digits: bool,
    /// A hash of its texts. A cell that has another one has been described afresh.
    texts: u64,
    picture: Option<Picture>,
    has_stood: bool,
    /// The app has given its text since the last pictures were taken.
    is_new: bool,
    trust: Trust,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Trust {
    Whole,
    /// It shows another text than its picture does.
    Redrawn,
    /// It could not be seen when the app may have edited it.
    MayBeEdited,
    /// It could not be seen when others were redrawn, and may have been redrawn too.
    InDoubt,
}

pub(crate) struct Picture {
    pub(crate) pixels: Pixels,
    /// The whole cell, from the top left of its picture.
    pub(crate) cell: Rect<InPicture>,
    pub(crate) taken: Instant,
}

impl Picture {
    pub(crate) fn is_whole(&self) -> bool {
        self.cell == self.pixels.bounds()
    }
}

/// How a cell looks, next to its last picture.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Likeness {
    SameText,
    /// The same as far as it shows, but it is cut off at the edge of the view.
    SameInPart,
    OtherText,
    /// There is no picture of it at this size.
    Unknown,
}

/// The cells that are in full view, as they are drawn now.
pub(crate) type Comparisons = HashMap<Handle, (Picture, Likeness)>;

/// The parts of a cell that show text and no icon.
pub(crate) fn text_parts(cell: &Branch) -> impl Iterator<Item = &Element> {
    let parts = std::iter::once(cell).chain(&cell.children).map(|part| &part.element);
    parts.filter(|part| part.has(Traits::TEXT))
}

pub(crate) fn is_data(row: &Branch) -> bool {
    row.element.position.is_some()
}

impl Cell {
    fn likeness(&self, now: Option<&(Picture, Likeness)>) -> Likeness {
        now.filter(|_| self.has_stood).map_or(Likeness::Unknown, |now| now.1)
    }

    /// Whether it is certain if its text is the one that it shows.
    fn is_seen(&self, now: Option<&(Picture, Likeness)>) -> bool {
        self.is_new || matches!(self.likeness(now), Likeness::SameText | Likeness::OtherText)
    }
}

impl Cells {
    pub(crate) fn picture(&self, cell: &Handle) -> Option<&Picture> {
        self.all.get(cell)?.picture.as_ref()
    }

    pub(crate) fn has_redrawn(&self) -> bool {
        self.all.values().any(|cell| matches!(cell.trust, Trust::Redrawn | Trust::MayBeEdited))
    }

    pub(crate) fn note_texts(&mut self, table: &Branch) {
        if self.all.len() > MAX_CELLS {
            self.all.retain(|_, cell| cell.trust != Trust::Whole);
        }
        for cell in table.children.iter().filter(|row| is_data(row)).flat_map(|row| &row.children) {
            let names: Vec<_> = text_parts(cell).map(|part| &part.name).collect();
            let (texts, own) = (FixedState::default().hash_one(&names), &cell.element);
            if !names.is_empty() && self.all.get(&own.handle).is_none_or(|old| old.texts != texts) {
                let (column, trust) = (own.column, Trust::Whole);
                let has_digits = names.iter().any(|name| name.contains(char::is_numeric));
                let new = Cell {
                    column,
                    has_digits,
                    texts,
                    picture: None,
                    has_stood: false,
                    is_new: true,
                    trust,
                };
                self.all.insert(own.handle.clone(), new);
            }
        }
    }

    pub(crate) fn shows_new_redraw(&self, now: &Comparisons) -> bool {
        let mut differing = now.iter().filter(|(_, now)| now.1 == Likeness::OtherText);
        differing.any(|(key, _)| {
            self.all.get(key).is_some_and(|cell| cell.has_stood && cell.trust != Trust::Redrawn)
        })
    }

    /// Whether its rows are others than at the last read.
    pub(crate) fn have_contents_changed(&mut self, table: &Branch) -> bool {
        let rows = || table.children.iter().filter(|row| is_data(row));
        let texts = rows().flat_map(|row| &row.children).flat_map(text_parts);
        let sum = texts
            .fold(0, |sum: u64, part| sum.wrapping_add(FixedState::default().hash_one(&part.name)));
        let now = table.element.size.filter(|size| size.rows == rows().count()).map(|_| sum);
        std::mem::replace(&mut self.contents, now)
            .zip(now)
            .is_some_and(|(before, now)| before != now)
    }

    /// The app may have edited the selected rows, and with them any total. Only a cell that is seen
    /// to be as it was can still be trusted.
    pub(crate) fn assume_edit(&mut self, table: &Branch, now: &Comparisons) {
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
    fn spread_doubt(&mut self, now: &Comparisons) {
        let columns_with = |wanted: Likeness| -> HashSet<_> {
            let alike =
                self.all.iter().filter(|(key, cell)| cell.likeness(now.get(*key)) == wanted);
            alike.map(|(_, cell)| cell.column).collect()
        };
        let unchanged = &columns_with(Likeness::SameText) - &columns_with(Likeness::OtherText);
        for (key, cell) in &mut self.all {
            let is_unseen = !cell.is_seen(now.get(key));
            if is_unseen && cell.trust == Trust::Whole && !unchanged.contains(&cell.column) {
                cell.trust = Trust::InDoubt;
            }
        }
    }

    pub(crate) fn note_pictures(&mut self, mut now: Comparisons) {
        if self.shows_new_redraw(&now) {
            self.spread_doubt(&now);
        }
        let is_full =
            self.all.values().filter(|cell| cell.picture.is_some()).count() > MAX_PICTURES;
        for (key, cell) in &mut self.all {
            cell.is_new = false;
            match (now.remove(key), &cell.picture) {
                (Some((_, Likeness::SameText)), _) if cell.has_stood => cell.trust = Trust::Whole,
                (Some((_, Likeness::OtherText)), _) if cell.has_stood => {
                    cell.trust = Trust::Redrawn
                }
                (Some((_, Likeness::SameInPart)), _) if cell.trust == Trust::Redrawn => {
                    cell.trust = Trust::InDoubt;
                }
                // A new picture would show the new text, and pass for a match with the old name.
                _ if cell.trust != Trust::Whole => {}
                (Some((new, Likeness::SameText | Likeness::SameInPart)), Some(old)) => {
                    cell.has_stood = new.taken - old.taken >= TO_STAND;
                }
                (Some((new, _)), _) => (cell.picture, cell.has_stood) = (Some(new), false),
                (None, _) if is_full => (cell.picture, cell.has_stood) = (None, false),
                (None, _) => {}
            }
        }
    }

    pub(crate) fn mark(&mut self, table: &mut Branch) {
        // What looked like a redraw has been undone, or the app has told of it after all.
        if !self.has_redrawn() {
            return self.all.values_mut().for_each(|cell| cell.trust = Trust::Whole);
        }
        let cells = table.children.iter_mut().flat_map(|row| &mut row.children);
        for Branch { element: cell, children: parts } in cells {
            if self.all.get(&cell.handle).is_some_and(|known| known.trust != Trust::Whole) {
                parts.retain(|part| !part.element.has(Traits::TEXT));
                cell.name.clear();
                cell.traits = (cell.traits - Traits::TEXT) | Traits::REDRAWN;
                table.element.unread.get_or_insert(Unread::Redrawn);
            }
        }
    }
}
