//! Finds the cells that a merged cell covers. Only the merged cell tells its size, and it may start
//! anywhere above or before them. But a hit test on a covered cell gives the merged one.

use a11y_core::{Element, Result, States};

use crate::protocol::call::{Arguments, Call};
use crate::protocol::constants::COMPONENT;
use crate::protocol::key::Key;
use crate::session::context::Session;
use crate::toolkit::office::cells::{cell_objects, position_of, positions_of};
use crate::toolkit::office::cursor::go_to;
use crate::toolkit::office::panes::table_for;

/// Tests those of `cells` that are on screen, and returns the others.
fn mark_on_screen<'a>(
    session: &mut Session,
    sheet: &Key,
    cells: Vec<&'a mut Element>,
) -> Result<Vec<&'a mut Element>> {
    let quirks = session.quirks;
    let objects = cell_objects(session, sheet, cells.iter().map(|cell| position_of(cell)))?;
    let extents =
        session.query_each(objects, |object| quirks.extents(&object.unwrap_or_default()))?;
    let (mut tested, mut tests, mut others) = (Vec::new(), Vec::new(), Vec::new());
    for (cell, reply) in cells.into_iter().zip(extents) {
        let Some((x, y, width @ 2.., height @ 2..)) = reply.get::<(i32, i32, i32, i32)>() else {
            others.push(cell);
            continue;
        };
        let centre = Arguments::Point(
            x.saturating_add(width / 2),
            y.saturating_add(height / 2),
            quirks.coordinate_type(),
        );
        let table = table_for(session, sheet, position_of(cell));
        tests.push(Call::on(&table, COMPONENT, "GetAccessibleAtPoint").with(centre));
        tested.push(cell);
    }
    let hits = session.query_all(&tests)?;
    let (tested, hits): (Vec<_>, Vec<_>) =
        tested.into_iter().zip(hits).filter(|(_, hit)| hit.key().is_some()).unzip();
    let hits = positions_of(session, &hits)?;
    if hits.len() == tested.len() {
        for (cell, hit) in tested.into_iter().zip(hits) {
            cell.merged_into = (hit != position_of(cell)).then_some(hit);
        }
    }
    Ok(others)
}

/// Goes to the cells that are off screen, as a write to them will.
pub(super) fn mark_covered(
    session: &mut Session,
    sheet: &Key,
    cells: &mut [&mut Element],
) -> Result<()> {
    let shown = cells.iter_mut().map(|cell| &mut **cell).filter(|cell| !cell.is(States::HIDDEN));
    let mut untested = mark_on_screen(session, sheet, shown.collect())?;
    while let Some(first) = untested.first().map(|cell| position_of(cell)) {
        _ = go_to(session, sheet, first.0, first.1)?;
        untested = mark_on_screen(session, sheet, untested)?;
        untested.retain(|cell| position_of(cell) != first);
    }
    Ok(())
}
