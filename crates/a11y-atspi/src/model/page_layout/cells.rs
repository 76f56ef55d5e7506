//! Corrects the fragments of a table that are not one cell each.

use crate::model::page_layout::fragment::{Fragment, overlap};
use crate::model::page_layout::rows::Band;

pub(super) fn cells_of(rows: &[Band]) -> Vec<Band> {
    // A row that has been split shows where to split the others.
    split_rows(&split_rows(rows)).into_iter().map(join_signs).collect()
}

fn split_rows(rows: &[Band]) -> Vec<Band> {
    let cells_in = |row: &Band| {
        let mut cells = Band::new();
        for fragment in row {
            match split_cells(fragment, cells.last(), rows) {
                Some(parts) => cells.extend(parts),
                None => cells.push(fragment.clone()),
            }
        }
        cells
    };
    rows.iter().map(cells_in).collect()
}

/// Two cells may be as close as two words, as a right-aligned number and a left-aligned text are. They
/// are told apart by another row, which has a cell for each, or begins where the second does.
fn split_cells(
    fragment: &Fragment,
    previous: Option<&Fragment>,
    rows: &[Band],
) -> Option<[Fragment; 2]> {
    fragment.gaps.iter().find_map(|gap| {
        let [first, second] = fragment.split_at(gap);
        let is_wider_than_space = gap.x.len() * 5 > fragment.y.len() * 2;
        let begins_with_second = |cell: &Fragment| {
            cell.starts_at(gap.x.end) && !cell.is_amount() && !fragment.ends_at(cell.x.end)
        };
        let has_cell_for_each = |(left, right): (&Fragment, &Fragment)| {
            let lies_over_both = overlap(&first.x, &left.x) > 0
                && overlap(&second.x, &right.x) > 0
                && overlap(&second.x, &left.x) <= 0
                && overlap(&first.x, &right.x) <= 0;
            let is_left_free = previous.is_none_or(|previous| previous.x.end <= left.x.start);
            lies_over_both || (begins_with_second(right) && is_left_free)
        };
        let shows_split = |row: &Band| {
            row.iter().zip(&row[1..]).any(has_cell_for_each)
                || (previous.is_none() && begins_with_second(&row[0]))
        };
        ((first.is_figure() || is_wider_than_space) && rows.iter().any(shows_split))
            .then_some([first, second])
    })
}

/// An accountant's format puts the sign at the left of the cell. The cell is where its number is.
fn join_signs(cells: Band) -> Band {
    let mut joined = Band::new();
    for mut cell in cells {
        if let Some(sign) = joined.pop_if(|sign| sign.is_currency_sign() && cell.is_amount()) {
            cell.text = format!("{} {}", sign.text, cell.text);
            cell.gaps.clear();
        }
        joined.push(cell);
    }
    joined
}
