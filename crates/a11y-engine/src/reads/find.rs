//! `find`.

use a11y_core::outline::{DEFAULT_BUDGET, Style, is_inline_row};
use a11y_core::{Fields, Result};

use crate::command::read::FindCommand;
use crate::command::target::Target;
use crate::query::absence::require_all_found;
use crate::query::locate::{find_live_matches, find_near_misses, locate};
use crate::query::retry::Search;
use crate::report::read::{FindReport, Match};
use crate::snapshot::labels::{info_of, scope_label, styled_line_of, unsearched_parts};
use crate::snapshot::listing::revalidate_rows;
use crate::snapshot::reader::Reader;
use crate::timing::TARGET_TIMEOUT;

const DEFAULT_LIMIT: usize = 50;
const MAX_LIMIT: usize = 100_000;

pub(crate) fn find_elements(reader: &Reader, command: &FindCommand) -> Result<FindReport> {
    let target = command.required_selector()?;
    let timeout = reader.call.timeout_or(command.timeout, TARGET_TIMEOUT);
    let reader = &reader.allowing(timeout)?;
    let limit = command.limit.unwrap_or(DEFAULT_LIMIT).min(MAX_LIMIT);
    let (mut snapshot, found) = Search::new(&command.target, timeout).run(reader, |snapshot| {
        let found = match target {
            Target::Ref(_) => vec![locate(reader, snapshot, target)?],
            Target::Selector(_) => find_live_matches(reader, snapshot, target)?,
        };
        if command.exhaustive {
            require_all_found(reader, snapshot, target)?;
        }
        revalidate_rows(reader, snapshot, found.iter().take(limit).map(|&id| snapshot.node(id)))?;
        Ok(found)
    })?;
    let listed = &found[..found.len().min(limit)];
    snapshot.load(&reader.call, listed.iter().copied(), Fields::VALUE | Fields::BOUNDS)?;
    let rows = listed.iter().filter(|&&id| is_inline_row(snapshot.tree(), id));
    let in_rows: Vec<_> = rows.flat_map(|&row| snapshot.tree().descendants(row)).collect();
    snapshot.load(&reader.call, in_rows, Fields::VALUE)?;

    let near = match target {
        Target::Selector(selector) if found.is_empty() => {
            find_near_misses(reader, &mut snapshot, selector)
        }
        _ => Vec::new(),
    };
    let scope = scope_label(reader, &snapshot);
    let (mut matches, mut bytes) = (Vec::new(), 0);
    for node in listed.iter().map(|&id| snapshot.node(id)) {
        if command.limit.is_none() && bytes > DEFAULT_BUDGET {
            break;
        }
        let line = styled_line_of(reader, node, Style { bounds: true, ..Style::default() });
        let found = Match {
            line,
            is_behind_modal: node.blocker().is_some(),
            element: info_of(reader, node),
        };
        bytes += found.to_string().len();
        matches.push(found);
    }
    Ok(FindReport {
        count: found.len(),
        scope,
        matches,
        near,
        unsearched: unsearched_parts(reader, &snapshot),
    })
}
