//! Calc's formula bar. The user may have turned it off, and LibreOffice 25.2 lists nothing in it.
//!
//! The bar's input line accepts `SetTextContents`, but that sometimes loses the text or crashes
//! Calc, so we only read it.

use std::time::{Duration, Instant};

use a11y_core::Result;
use a11y_core::range::parse_cell;
use atspi::{Role as Native, State};

use crate::protocol::key::Key;
use crate::session::context::Session;
use crate::toolkit::office::cells::{Position, cell_objects};
use crate::toolkit::office::name_box::NameBox;
use crate::toolkit::office::parts::{ancestor, has_state, lines_of, shown_under};

/// How long to wait before searching again for a bar that was not found.
const SEARCH_RETRY_DELAY: Duration = Duration::from_secs(2);

#[derive(Default)]
struct FormulaBarCache(Option<Search>);

/// The result of the last search for a sheet's formula bar.
struct Search {
    sheet: Key,
    bar: Option<FormulaBar>,
    searched_at: Instant,
}

#[derive(Clone)]
pub(super) struct FormulaBar {
    pub(super) name_box: NameBox,
    /// The input line, which holds one paragraph for each line of text.
    pub(super) input: Key,
}

impl FormulaBar {
    pub(super) fn of(session: &mut Session, sheet: &Key) -> Result<Option<Self>> {
        let last = session
            .app
            .caches
            .get::<FormulaBarCache>()
            .0
            .as_ref()
            .filter(|last| last.sheet == *sheet);
        match last.map(|last| (last.bar.clone(), last.searched_at)) {
            Some((Some(bar), _)) if has_state(session, &bar.name_box.0, State::Showing)? => {
                return Ok(Some(bar));
            }
            Some((None, searched_at)) if searched_at.elapsed() < SEARCH_RETRY_DELAY => {
                return Ok(None);
            }
            _ => {}
        }
        // The sheet is inside a document, which is inside a pane, which is a sibling of the bar.
        let enclosing = ancestor(session, sheet, 3)?;
        let all = shown_under(session, enclosing.into_iter().collect(), |role| {
            !matches!(role, Native::DocumentSpreadsheet | Native::SplitPane)
        })?;
        let bar_of = |index: usize| {
            std::iter::successors(Some(index), |&index| all[index].1)
                .find(|&index| all[index].2 == Native::ToolBar)
        };
        let found =
            (0..all.len()).filter(|&index| all[index].2 == Native::Paragraph).find_map(|line| {
                let bar = bar_of(line)?;
                let name_box = (0..all.len())
                    .find(|&index| all[index].2 == Native::Text && bar_of(index) == Some(bar))?;
                Some(Self {
                    name_box: NameBox(all[name_box].0.clone()),
                    input: all[all[line].1?].0.clone(),
                })
            });
        let search =
            Search { sheet: sheet.clone(), bar: found.clone(), searched_at: Instant::now() };
        session.app.caches.get::<FormulaBarCache>().0 = Some(search);
        Ok(found)
    }
}

/// The current cell, if the formula bar shows that it is empty. `objects` are those that were just
/// given for `positions`.
pub(super) fn current_if_empty(
    session: &mut Session,
    sheet: &Key,
    positions: &[Position],
    objects: &[Option<Key>],
) -> Result<Option<Position>> {
    let Some(bar) = FormulaBar::of(session, sheet)? else { return Ok(None) };
    if lines_of(session, &bar.input)? != [""] {
        return Ok(None);
    }
    if let Some(current) = parse_cell(&bar.name_box.text(session)?) {
        return Ok(Some(current));
    }
    // While a range is selected, the current cell is the only one whose object is given twice.
    let again = cell_objects(session, sheet, positions.iter().copied())?;
    let same: Vec<_> =
        (0..positions.len()).filter(|&index| again[index] == objects[index]).collect();
    Ok((same.len() == 1 && positions.len() > 1).then(|| positions[same[0]]))
}
