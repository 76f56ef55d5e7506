//! `find`.

use a11y_core::outline::{DEFAULT_BUDGET, Style};
use a11y_core::text::pluralize;
use a11y_core::{Error, Fields, Result};
use serde::Serialize;

use crate::query::retry::{Found, Search};
use crate::{Call, ElementInfo, Target, TargetSpec};

const DEFAULT_LIMIT: usize = 50;
const HIGHEST_LIMIT: usize = 100_000;

/// The elements that match a selector.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Matches {
    /// How many match, which may be more than are listed.
    pub count: usize,
    /// The matches, in tree order.
    pub matches: Vec<ElementInfo>,
    /// If nothing matches, what nearly does.
    pub near: Vec<String>,
    /// The parts of the window that could not be read. There may be more matches in them.
    pub not_searched: Vec<String>,
    #[serde(skip)]
    pub(crate) lines: Vec<String>,
}

impl Call<'_> {
    pub fn find(&self, place: &TargetSpec, limit: Option<usize>) -> Result<Matches> {
        let Some(target) = &place.target else { return Err(Error::invalid("selector is empty")) };
        let call = self.allowing(self.read_timeout)?;
        let most = limit.unwrap_or(DEFAULT_LIMIT).min(HIGHEST_LIMIT);
        let Found { mut snapshot, value: found, .. } =
            call.search(&Search::new(place, self.read_timeout), |snapshot| {
                let found = match target {
                    Target::Ref(_) => vec![call.locate(snapshot, target)?],
                    Target::Selector(_) => call.matches(snapshot, target)?,
                };
                call.check_rows_live(snapshot, found.iter().copied().take(most)).map(|()| found)
            })?;
        let listed = &found[..found.len().min(most)];
        let tree = &mut snapshot.view.tree;
        tree.load(listed.iter().copied(), Fields::VALUE | Fields::BOUNDS, &call)?;
        let rows = listed.iter().filter(|&&id| a11y_core::outline::is_inline_row(tree, id));
        let in_rows: Vec<_> = rows.flat_map(|&row| tree.descendants(row)).collect();
        tree.load(in_rows, Fields::VALUE, &call)?;

        let near = match target {
            Target::Selector(selector) if found.is_empty() => call.misses(&mut snapshot, selector),
            _ => Vec::new(),
        };
        let mut lines =
            vec![format!("{} in {}", pluralize(found.len(), "match"), call.whereabouts(&snapshot))];
        let (mut matches, mut bytes) = (Vec::new(), 0);
        for &id in listed {
            if limit.is_none() && bytes > DEFAULT_BUDGET {
                break;
            }
            let mut line = call.line(&snapshot, id, Style { bounds: true, ..Style::default() });
            if snapshot.blocker(id).is_some() {
                line.push_str(" (behind the modal dialog)");
            }
            bytes += line.len();
            lines.push(line);
            matches.push(call.info(&snapshot, id));
        }
        if matches.len() < found.len() {
            lines.push(format!(
                "… {} more: find with limit {}",
                found.len() - matches.len(),
                found.len()
            ));
        }
        let not_searched = call.unsearched(&snapshot);
        lines.extend(near.iter().chain(&not_searched).cloned());
        Ok(Matches { count: found.len(), matches, near, not_searched, lines })
    }
}
