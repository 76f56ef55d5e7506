//! Takes a picture of each cell of a table that is in view, and compares it with the last.

use a11y_core::backend::{Audience, NativeWindow};
use a11y_core::{Branch, Element, Fields, InWindow, OnScreen, Rect, Role, States, Tree};
use a11y_vision::show_different_texts;
use foldhash::HashMap;

use crate::runtime::call::Call;
use crate::screen::placement::{Placement, fit_window};
use crate::screen::stack::window_stack;
use crate::snapshot::redrawn::cells::{
    CellComparisons, CellHistory, CellMatch, CellPicture, cell_text_parts, is_data_row,
};

type KnownBounds = Option<Rect<InWindow>>;

/// Keeps grid lines and the focus ring out of a cell's picture.
const INSET: i32 = 3;
const MAX_ROWS: usize = 100;

/// Where a table is.
pub(crate) struct TablePlace<'a> {
    pub(crate) native: &'a NativeWindow,
    /// From its window inwards.
    pub(crate) ancestors: &'a [&'a Branch],
}

struct Drawn<'a> {
    cell: &'a Branch,
    place: Rect<OnScreen>,
    picture: CellPicture,
}

/// The bounds of several groups of elements, in one request.
fn measure<const N: usize>(call: &Call, groups: [&[&Element]; N]) -> Option<[Vec<KnownBounds>; N]> {
    let mut tree = Tree::new(groups.concat().into_iter().map(|element| element.clone().into()));
    tree.load(tree.ids(), Fields::BOUNDS, call).ok()?;
    let mut bounds = tree.ids().map(|id| tree[id].bounds);
    Some(groups.map(|group| bounds.by_ref().take(group.len()).collect()))
}

fn cells_of(row: &Branch) -> impl Iterator<Item = &Element> {
    row.children.iter().map(|cell| &cell.element)
}

fn is_shown(element: &Element) -> bool {
    !element.is(States::HIDDEN | States::OFFSCREEN)
}

fn largest_without(area: Rect<InWindow>, cover: Rect<InWindow>) -> KnownBounds {
    area.subtract(cover)
        .into_iter()
        .max_by_key(|part| i64::from(part.width) * i64::from(part.height))
}

impl TablePlace<'_> {
    /// What lies beside the table or beside one of the elements that it is in, and may lie over it.
    fn neighbours(&self, table: &Branch) -> Vec<&Element> {
        let is_on_path = |other: &Branch| {
            let mut path = self.ancestors.iter().copied().chain([table]);
            path.any(|own| own.element.handle == other.element.handle)
        };
        let all = self.ancestors.iter().flat_map(|outer| &outer.children);
        all.filter(|other| !is_on_path(other))
            .map(|other| &other.element)
            .filter(|own| is_shown(own))
            .collect()
    }

    /// None if the table cannot be placed on the screen.
    pub(crate) fn compare(
        &self,
        call: &Call,
        table: &Branch,
        known: &CellHistory,
    ) -> Option<CellComparisons> {
        let (placement, drawn) = self.take_pictures(call, table)?;
        let old_of = |now: &Drawn| {
            known.picture(&now.cell.element.handle).filter(|old| old.cell == now.picture.cell)
        };
        let changed = drawn
            .iter()
            .filter(|now| old_of(now).is_some_and(|old| old.pixels != now.picture.pixels));
        let parts: Vec<_> = changed.flat_map(|now| cell_text_parts(now.cell)).collect();
        let [bounds] = measure(call, [&parts])?;
        let bounds: HashMap<_, _> = parts.iter().map(|part| &part.handle).zip(bounds).collect();
        let compare = |now: Drawn| {
            let differs = |old: &CellPicture, part: &Element| {
                let own = placement.rect((*bounds.get(&part.handle)?)?.inflate(-INSET));
                let own = own
                    .intersection(now.place)?
                    .relative_to(now.place)
                    .intersection(old.pixels.bounds())?;
                Some(show_different_texts(&old.pixels.crop(own), &now.picture.pixels.crop(own)))
            };
            let comparison = match old_of(&now) {
                None => CellMatch::Unknown,
                Some(old)
                    if cell_text_parts(now.cell).any(|part| differs(old, part) == Some(true)) =>
                {
                    CellMatch::OtherText
                }
                Some(old) if old.is_whole() && now.picture.is_whole() => CellMatch::SameText,
                Some(_) => CellMatch::SameInPart,
            };
            (now.cell.element.handle.clone(), (now.picture, comparison))
        };
        Some(drawn.into_iter().map(compare).collect())
    }

    /// Takes a picture of each cell that has text and is not covered.
    fn take_pictures<'t>(
        &self,
        call: &Call,
        table: &'t Branch,
    ) -> Option<(Placement, Vec<Drawn<'t>>)> {
        let is_in_view = |row: &&Branch| is_data_row(row) && is_shown(&row.element);
        let rows: Vec<_> = table.children.iter().filter(is_in_view).take(MAX_ROWS).collect();
        let firsts: Vec<_> = rows.iter().filter_map(|row| cells_of(row).next()).collect();
        let columns: Vec<_> = cells_of(rows.first()?).collect();
        let ancestors: Vec<_> =
            self.ancestors.iter().chain([&table]).map(|own| &own.element).collect();
        let (mut edges, covers): (Vec<_>, Vec<_>) =
            self.neighbours(table).into_iter().partition(|other| other.role == Role::Scrollbar);
        let header = table.children.first().filter(|row| !is_data_row(row));
        edges.extend(header.and_then(|header| cells_of(header).find(|cell| is_shown(cell))));
        let [ancestors, edges, covers, columns, firsts] =
            measure(call, [&ancestors, &edges, &covers, &columns, &firsts])?;

        let window =
            Element { bounds: *ancestors.first()?, ..self.ancestors.first()?.element.clone() };
        let placement = fit_window(&window, self.native)?;
        let whole = ancestors.into_iter().flatten().try_fold(window.bounds?, Rect::intersection)?;
        let backends = call.backends;
        let displays = backends.windows.displays(&call.deadline).ok()?;
        let display =
            displays.iter().find(|own| own.bounds.contains(placement.point(whole.centre())));
        let on_screen = placement.rect(whole).intersection(display?.bounds)?;
        let area = edges.into_iter().flatten().try_fold(whole, largest_without)?;
        let stack = window_stack(call).ok()?;
        let own = stack.find(self.native.id).filter(|now| now.content == self.native.content)?;
        let covers: Vec<_> = (covers.into_iter().flatten().map(|cover| placement.rect(cover)))
            .chain(stack.layers(Some(own), on_screen).skip(1).map(|other| other.frame))
            .collect();
        let pixels = backends.capture.screen(on_screen, Audience::Model, &call.deadline).ok()?;
        let taken = call.now();

        // A cell's own bounds leave out its indent, so each column starts where the last one ended.
        let mut left = area.x;
        let mut span = |cell: Rect<InWindow>| {
            (std::mem::replace(&mut left, cell.right()).min(cell.x), cell.right())
        };
        let spans: Vec<_> = columns.into_iter().map(|cell| cell.map(&mut span)).collect();
        let mut drawn = Vec::new();
        for (row, first) in rows.into_iter().zip(firsts) {
            let Some(Rect { y, height, .. }) = first else { continue };
            let picture = |(cell, &span): (&'t Branch, &Option<(i32, i32)>)| {
                let (left, right) = span.filter(|_| cell_text_parts(cell).next().is_some())?;
                let whole = Rect::new(left, y, right - left, height);
                let shown = whole.intersection(area)?;
                let place = placement.rect(shown);
                let is_covered = covers.iter().any(|cover| cover.intersection(place).is_some());
                (shown.height == height && on_screen.encloses(place) && !is_covered).then(|| {
                    let pixels = pixels.crop(place.relative_to(on_screen));
                    Drawn {
                        cell,
                        place,
                        picture: CellPicture {
                            pixels,
                            cell: placement.rect(whole).relative_to(place),
                            taken,
                        },
                    }
                })
            };
            drawn.extend(row.children.iter().zip(&spans).filter_map(picture));
        }
        Some((placement, drawn))
    }
}
