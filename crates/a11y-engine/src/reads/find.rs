//! `find`.

use std::collections::BTreeSet;

use a11y_core::backend::FetchOptions;
use a11y_core::context::context;
use a11y_core::outline::{DEFAULT_BUDGET, Style, is_inline_row};
use a11y_core::{Element, Fields, NodeId, Result, States, Traits};

use crate::command::read::FindCommand;
use crate::command::target::Target;
use crate::query::absence::require_all_found;
use crate::query::locate::{find_live_matches, find_near_misses, locate};
use crate::query::retry::Search;
use crate::report::read::{FindReport, Match};
use crate::snapshot::labels::{info_of, scope_label, styled_line_of, unsearched_parts};
use crate::snapshot::listing::revalidate_rows;
use crate::snapshot::model::Snapshot;
use crate::snapshot::reader::Reader;
use crate::timing::TARGET_TIMEOUT;

const DEFAULT_LIMIT: usize = 50;
const MAX_LIMIT: usize = 100_000;

pub(crate) fn find_elements(reader: &Reader, command: &FindCommand) -> Result<FindReport> {
    let target = command.required_selector()?;
    let timeout = reader.call.timeout_or(command.timeout, TARGET_TIMEOUT);
    let reader = &reader.allowing(timeout)?;
    let limit = command.limit.unwrap_or(DEFAULT_LIMIT).min(MAX_LIMIT);
    let find_in = |snapshot: &mut Snapshot| {
        let found = match target {
            Target::Ref(_) => vec![locate(reader, snapshot, target)?],
            Target::Selector(_) => find_live_matches(reader, snapshot, target)?,
        };
        if command.exhaustive {
            require_all_found(reader, snapshot, target)?;
        }
        revalidate_rows(reader, snapshot, found.iter().take(limit).map(|&id| snapshot.node(id)))?;
        Ok(found)
    };
    let search = || Search::new(&command.target, timeout);
    let skips_fields = matches!(target, Target::Selector(selector) if selector.ignores_fields());
    let (mut snapshot, mut found) = Search { skips_fields, ..search() }.run(reader, find_in)?;
    if needs_skipped_parts(reader, &snapshot, &found[..found.len().min(limit)])? {
        (snapshot, found) = search().run(reader, find_in)?;
    }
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

/// Whether a reply that lists these matches would rest on an element that was not read. The near
/// misses may be anywhere, and a match's ref is tied to the texts around it.
fn needs_skipped_parts(reader: &Reader, snapshot: &Snapshot, listed: &[NodeId]) -> Result<bool> {
    let is_skipped = |element: &&Element| element.has(Traits::SKIPPED);
    let tree = snapshot.tree();
    if !tree.ids().any(|id| is_skipped(&&tree[id])) {
        return Ok(false);
    }
    // A button may report the focus of a field that it stands for.
    if listed.is_empty() || listed.iter().any(|&id| tree[id].is(States::FOCUSED)) {
        return Ok(true);
    }
    let sources: BTreeSet<_> =
        listed.iter().flat_map(|&id| context(tree, id)).map(|text| text.source).collect();
    let texts: Vec<_> = sources.into_iter().map(|id| &tree[id]).filter(is_skipped).collect();
    if texts.is_empty() {
        return Ok(false);
    }
    let call = &reader.call;
    let now = call.accessibility().fetch(&texts, &FetchOptions::default(), &call.deadline)?;
    let names = now.iter().map(|text| text.element.name.trim());
    Ok(!names.eq(texts.iter().map(|text| &*text.name)))
}
