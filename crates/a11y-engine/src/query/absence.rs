//! Whether what no longer matches has gone, or is only out of view or behind a dialog.

use a11y_core::selector::Selector;
use a11y_core::{Code, Element, Error, Handle, NodeId, Result, Tree, Unread};

use crate::command::target::Ref;
use crate::query::locate::page_modal;
use crate::snapshot::read::Snapshot;
use crate::snapshot::rows::can_scan;
use crate::{Call, LONG_WAIT, Target};

fn has_unread_rows(tree: &Tree, id: NodeId) -> bool {
    (tree[id].size.is_some() && tree.is_truncated(id)) || tree[id].unread == Some(Unread::OutOfView)
}

/// Where the subject was seen while it was there.
#[derive(Clone, Debug, Default)]
pub struct LastSeen {
    is_outside_rows: bool,
    /// The modal dialog of a page that it was in.
    modal: Option<Handle>,
}

impl LastSeen {
    pub(crate) fn note(&mut self, snapshot: &Snapshot, subjects: &[NodeId]) {
        let tree = &snapshot.view.tree;
        let is_in_rows =
            |id: NodeId| tree.ancestors(id).skip(1).any(|outer| has_unread_rows(tree, outer));
        self.is_outside_rows |= subjects.iter().any(|&id| !is_in_rows(id));
        if let Some(modal) = page_modal(snapshot)
            .filter(|&modal| subjects.iter().any(|id| tree.subtree(modal).contains(id)))
        {
            self.modal = Some(tree[modal].handle.clone());
        }
    }
}

impl Call<'_> {
    /// For a subject that nothing in `look` matches. With no `target`, it is a text.
    pub(crate) fn check_gone(
        &self,
        snapshot: &Snapshot,
        target: Option<&Target>,
        seen: &LastSeen,
    ) -> Result<()> {
        let tree = &snapshot.view.tree;
        let selector = match target {
            Some(Target::Selector(selector)) => Some(selector),
            _ => None,
        };
        let is_in_scope = |modal: &NodeId| snapshot.view.scope.contains(&tree.root_of(*modal));
        if let Some(modal) = page_modal(snapshot).filter(is_in_scope)
            && seen.modal.as_ref() != Some(&tree[modal].handle)
            && !selector.is_some_and(Selector::is_about_dialog)
        {
            let message =
                format!("the modal {} hides the rest of its page", self.brief(snapshot, modal));
            return Err(Error::new(Code::Timeout, message));
        }
        let unreadable = || {
            Error::new(Code::Timeout, "part of the window cannot be read")
                .with_details(self.unsearched(snapshot))
        };
        for id in snapshot.view.in_scope() {
            use Unread::*;
            // What a toolkit never exposes cannot have been waited on.
            if tree[id].unread.is_some_and(|why| {
                !matches!(why, NotExposed | Headers | Painted | OutOfView | Denied)
            }) {
                return Err(unreadable());
            }
            if seen.is_outside_rows || !has_unread_rows(tree, id) {
                continue;
            }
            match (target, selector) {
                (_, Some(selector))
                    if !tree.descendants(id).any(|inner| selector.allows(tree[inner].role)) => {}
                (_, Some(selector)) if can_scan(&tree[id]) => {
                    self.check_not_in_rows(snapshot, id, selector)?
                }
                // A ref's own row is asked for, if it has a number and the table gives rows by number.
                (Some(Target::Ref(reference)), _)
                    if can_scan(&tree[id]) || !self.may_be_in_rows(*reference, &tree[id]) => {}
                _ => return Err(unreadable()),
            }
        }
        Ok(())
    }

    fn may_be_in_rows(&self, reference: Ref, table: &Element) -> bool {
        self.engine.refs.lock().item(reference).is_some_and(|(own, _)| own == table.handle)
    }

    fn check_not_in_rows(
        &self,
        snapshot: &Snapshot,
        table: NodeId,
        selector: &Selector,
    ) -> Result<()> {
        let (in_rows, mut is_found) = (selector.within_table(), false);
        let scanned = self.scan(
            &snapshot.view.tree[table],
            None,
            &self.deadline.within(LONG_WAIT),
            |view| {
                is_found = in_rows.matches(view, self)?.iter().any(|&id| id != 0);
                Ok(!is_found)
            },
        )?;
        let (table, left_out) = (self.brief(snapshot, table), scanned.left_out());
        if is_found {
            return Err(Error::new(Code::Timeout, format!("a match is out of view in {table}")));
        } else if !left_out.is_empty() {
            return Err(Error::new(Code::Timeout, format!("not all of {table} could be read"))
                .with_details(left_out));
        }
        Ok(())
    }
}
