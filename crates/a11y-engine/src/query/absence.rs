//! Decides whether something that no longer matches has gone, or is only out of view or behind a dialog.

use std::ops::ControlFlow;

use a11y_core::selector::Selector;
use a11y_core::{Code, Error, Handle, NodeId, Result, Unread};

use crate::command::target::Target;
use crate::render::label::to_lines;
use crate::snapshot::labels::{label_of, unsearched_among, unsearched_parts};
use crate::snapshot::model::{Node, Snapshot};
use crate::snapshot::reader::Reader;
use crate::snapshot::rows::{can_scan, scan_table};
use crate::timing::WAIT_TIMEOUT;

fn has_unread_rows(node: Node) -> bool {
    (node.size.is_some() && node.is_truncated()) || node.unread == Some(Unread::OutOfView)
}

/// Where something was seen while it was still there.
#[derive(Clone, Debug, Default)]
pub struct LastSeen {
    /// It was outside every table or text that is only partly read.
    is_outside_rows: bool,
    /// The modal dialog of a page that it was in.
    modal: Option<Handle>,
}

impl LastSeen {
    pub(crate) fn update(&mut self, snapshot: &Snapshot, matches: &[NodeId]) {
        let mut nodes = matches.iter().map(|&id| snapshot.node(id));
        self.is_outside_rows |=
            nodes.clone().any(|node| !node.ancestors().skip(1).any(has_unread_rows));
        if let Some(modal) = snapshot.page_modal()
            && nodes.any(|node| modal.contains(node))
        {
            self.modal = Some(modal.handle.clone());
        }
    }
}

/// Fails if a page's modal dialog has taken the rest of the page out of the tree, and the target may be there.
fn require_whole_page(reader: &Reader, snapshot: &Snapshot, target: Option<&Target>) -> Result<()> {
    if let Some(modal) = snapshot.page_modal()
        && snapshot.view.scope.contains(&modal.root().index())
        && !matches!(target, Some(Target::Selector(selector)) if selector.targets_dialog())
    {
        let message = format!("the modal {} hides the rest of its page", label_of(reader, modal));
        return Err(Error::new(Code::Timeout, message));
    }
    Ok(())
}

fn require_whole_values(
    reader: &Reader,
    snapshot: &Snapshot,
    selector: &Selector,
    code: Code,
) -> Result<()> {
    let Some(&long) = selector.cut_values(&snapshot.view).first() else { return Ok(()) };
    let message = format!(
        "the text of {} is too long for `{selector}` to test",
        label_of(reader, snapshot.node(long))
    );
    Err(Error::new(code, message).with_hint("search that text"))
}

/// Fails if the target may have matches besides those that were just found in `snapshot`.
pub(crate) fn require_all_found(
    reader: &Reader,
    snapshot: &mut Snapshot,
    target: &Target,
) -> Result<()> {
    let Target::Selector(selector) = target else { return Ok(()) };
    if target.origin().is_none() {
        require_whole_page(reader, snapshot, Some(target)).map_err(|error| {
            Error::new(Code::Blocked, error.message())
                .with_hint("close it, or start the selector with dialog")
        })?;
    }
    require_whole_values(reader, snapshot, selector, Code::NotFound)?;
    let parts = selector.unread_parts(&mut snapshot.view, &reader.call)?;
    if parts.is_empty() {
        return Ok(());
    }
    let unsearched = unsearched_among(reader, parts.into_iter().map(|id| snapshot.node(id)));
    Err(Error::new(
        Code::NotFound,
        format!("`{selector}` may have more matches in what was not read"),
    )
    .with_details(to_lines(unsearched))
    .with_hint(
        "narrow the selector; for a large table, read gives its size and search finds a text",
    ))
}

/// For a target that has no match in `snapshot`. With no target, it is a text that is meant.
pub(crate) fn require_gone(
    reader: &Reader,
    snapshot: &Snapshot,
    target: Option<&Target>,
    seen: &LastSeen,
) -> Result<()> {
    if snapshot.page_modal().is_none_or(|modal| seen.modal.as_ref() != Some(&modal.handle)) {
        require_whole_page(reader, snapshot, target)?;
    }

    if let Some(Target::Selector(selector)) = target {
        require_whole_values(reader, snapshot, selector, Code::Timeout)?;
    }

    let unreadable = || {
        Error::new(Code::Timeout, "part of the window cannot be read")
            .with_details(to_lines(unsearched_parts(reader, snapshot)))
    };
    // What a toolkit never exposes cannot have matched before.
    let may_hide_match = |why| {
        !matches!(
            why,
            Unread::NotExposed
                | Unread::Headers
                | Unread::Canvas
                | Unread::OutOfView
                | Unread::Denied
        )
    };
    for node in snapshot.scope_nodes() {
        if node.unread.is_some_and(may_hide_match) {
            return Err(unreadable());
        }
        if seen.is_outside_rows || !has_unread_rows(node) {
            continue;
        }
        let is_row_of_node = |reference| {
            reader.cache.refs.lock().row(reference).is_some_and(|(table, _)| table == node.handle)
        };
        match target {
            Some(Target::Selector(selector))
                if !node.descendants().any(|inner| selector.allows(inner.role)) => {}
            Some(Target::Selector(selector)) if can_scan(&node) => {
                require_not_in_rows(reader, node, selector)?
            }
            // A ref's own row has been fetched, if the table gives rows by number.
            Some(Target::Ref(reference)) if can_scan(&node) || !is_row_of_node(*reference) => {}
            _ => return Err(unreadable()),
        }
    }
    Ok(())
}

fn require_not_in_rows(reader: &Reader, table: Node, selector: &Selector) -> Result<()> {
    let selector = selector.within_table();
    let mut is_found = false;
    let unsearched = scan_table(reader, &table, None, &reader.call.within(WAIT_TIMEOUT), |view| {
        is_found = selector.matches(view, &reader.call)?.iter().any(|&id| id != 0);
        Ok(if is_found { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    })?;
    let table = label_of(reader, table);
    if is_found {
        return Err(Error::new(Code::Timeout, format!("a match is out of view in {table}")));
    }
    if !unsearched.is_empty() {
        return Err(Error::new(Code::Timeout, format!("not all of {table} could be read"))
            .with_details(to_lines(unsearched)));
    }
    Ok(())
}
