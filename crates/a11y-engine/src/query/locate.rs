//! From a target to exactly one element, or to an error that shows the way on.

use a11y_core::outline::Style;
use a11y_core::selector::{Selector, distinguishing, near_misses};
use a11y_core::{Code, Error, Fields, NodeId, Result, States, Traits};

use crate::policy::consent::denied_window;
use crate::snapshot::read::Snapshot;
use crate::{Call, Target};

const MAX_LISTED: usize = 6;
/// The start of a row, which says what record it is.
const MAX_CONFIRMED: usize = 50;

impl Call<'_> {
    /// Every match of `target`. A ref that is stale has none.
    pub(crate) fn matches(&self, snapshot: &mut Snapshot, target: &Target) -> Result<Vec<NodeId>> {
        match target {
            Target::Selector(selector) => selector.matches(&mut snapshot.view, self),
            Target::Ref(reference) => {
                Ok(self.engine.refs.lock().resolve(*reference, snapshot).into_iter().collect())
            }
        }
    }

    /// Whatever window the look is meant for.
    pub(crate) fn matches_in_app(
        &self,
        snapshot: &mut Snapshot,
        selector: &Selector,
    ) -> Result<Vec<NodeId>> {
        let everywhere = snapshot.view.tree.roots().collect();
        snapshot.in_windows(everywhere, |snapshot| selector.matches(&mut snapshot.view, self))
    }

    pub(crate) fn locate(&self, snapshot: &mut Snapshot, target: &Target) -> Result<NodeId> {
        let id = self.sole_match(snapshot, target)?;
        self.touched.lock().role.get_or_insert(snapshot.view.tree[id].role);
        if snapshot.window_of(id).is_denied() {
            Err(denied_window(&snapshot.scope.app))
        } else {
            Ok(id)
        }
    }

    fn sole_match(&self, snapshot: &mut Snapshot, target: &Target) -> Result<NodeId> {
        let selector = match target {
            Target::Selector(selector) => selector,
            Target::Ref(reference) => {
                let resolved = self.engine.refs.lock().resolve(*reference, snapshot);
                return resolved.map_err(|(error, alike)| match page_modal(snapshot) {
                    Some(modal) => self.blocked(snapshot, &reference.to_string(), modal),
                    None => error.with_details(self.near_lines(snapshot, alike)),
                });
            }
        };
        let mut found = selector.matches(&mut snapshot.view, self)?;
        if found.iter().any(|&id| snapshot.blocker(id).is_none()) {
            found.retain(|&id| snapshot.blocker(id).is_none());
        }
        // A cell is named after the control in it.
        let (tree, all) = (&snapshot.view.tree, found.clone());
        found.retain(|&id| !(tree[id].role.is_cell() && tree.holds_any(id, &all)));
        match found[..] {
            [only] => Ok(only),
            [] => Err(self.not_found(snapshot, selector)),
            _ => Err(self.ambiguous(snapshot, selector, &found)),
        }
    }

    /// Fails if a person could not use the element now.
    pub(crate) fn check_usable(&self, snapshot: &Snapshot, id: NodeId) -> Result<()> {
        if let Some(modal) = snapshot.blocker(id) {
            return Err(self.blocked(snapshot, &self.brief(snapshot, id), modal));
        }
        if snapshot.view.tree[id].is(States::DISABLED) {
            return Err(Error::new(
                Code::Disabled,
                format!("{} is disabled", self.brief(snapshot, id)),
            ));
        }
        Ok(())
    }

    /// No action rests on an earlier read: not for its target, what holds that, or the row that it is in.
    pub(crate) fn check_live(&self, snapshot: &Snapshot, id: NodeId) -> Result<()> {
        let tree = &snapshot.view.tree;
        let item = tree.ancestors(id).find(|&outer| tree[outer].role.is_item());
        let record = tree.descendants(item.unwrap_or(id)).take(MAX_CONFIRMED);
        let elements = tree.ancestors(id).chain(record.filter(|_| tree.parent(id).is_some()));
        self.confirm_cached(snapshot, elements.collect())
    }

    /// Nor does a reply, for the rows out of view that these elements are or are in.
    pub(crate) fn check_rows_live(
        &self,
        snapshot: &Snapshot,
        ids: impl Iterator<Item = NodeId>,
    ) -> Result<()> {
        let tree = &snapshot.view.tree;
        let rows =
            ids.filter_map(|id| tree.ancestors(id).find(|&outer| tree[outer].role.is_item()));
        let mut rows: Vec<_> = rows.filter(|&row| tree[row].is(States::OFFSCREEN)).collect();
        rows.dedup();
        self.confirm_cached(snapshot, rows)
    }

    fn confirm_cached(&self, snapshot: &Snapshot, ids: Vec<NodeId>) -> Result<()> {
        let elements = ids.into_iter().map(|id| &snapshot.view.tree[id]);
        let cached: Vec<_> = elements.filter(|element| element.has(Traits::CACHED)).collect();
        if cached.is_empty() || self.accessibility().revalidate(&cached, &self.deadline)? {
            return Ok(());
        }
        Err(Error::new(
            Code::NotFound,
            format!("{} changed as it was read", self.whereabouts(snapshot)),
        )
        .with_hint("try again"))
    }

    fn blocked(&self, snapshot: &Snapshot, what: &str, modal: NodeId) -> Error {
        let tree = &snapshot.view.tree;
        let answers =
            tree.descendants(modal).filter(|&id| tree[id].role == a11y_core::Role::Button);
        let answers =
            answers.take(MAX_LISTED).map(|id| format!("in it: {}", self.brief(snapshot, id)));
        Error::new(
            Code::Blocked,
            format!("{what} is behind the modal {}", self.brief(snapshot, modal)),
        )
        .with_details(answers)
    }

    /// The window that a search was made in, for a message.
    pub(crate) fn whereabouts(&self, snapshot: &Snapshot) -> String {
        match (snapshot.view.modal(), &snapshot.view.scope[..]) {
            (Some(only), _) | (None, &[only]) => self.brief(snapshot, only),
            _ => crate::snapshot::windows::app_label(&snapshot.scope.app),
        }
    }

    pub(crate) fn near_lines(&self, snapshot: &Snapshot, near: Vec<NodeId>) -> Vec<String> {
        let tree = &snapshot.view.tree;
        let line = |id: NodeId| {
            let item = tree.ancestors(id).skip(1).find(|&outer| tree[outer].role.is_item());
            let within = item.map(|item| format!(" in {}", self.brief(snapshot, item)));
            format!(
                "near: {}{}",
                self.line(snapshot, id, Style::default()),
                within.unwrap_or_default()
            )
        };
        near.into_iter().map(line).collect()
    }

    pub(crate) fn misses(&self, snapshot: &mut Snapshot, selector: &Selector) -> Vec<String> {
        let near = near_misses(selector, &snapshot.view);
        // The lines are worth having even without their values.
        _ = snapshot.view.tree.load(near.iter().copied(), Fields::VALUE, self);
        self.near_lines(snapshot, near)
    }

    pub(crate) fn not_found(&self, snapshot: &mut Snapshot, selector: &Selector) -> Error {
        let near = self.misses(snapshot, selector);
        if let Some(modal) = page_modal(snapshot).filter(|_| near.is_empty()) {
            return self.blocked(snapshot, &format!("`{selector}`, if it is on the page,"), modal);
        }
        Error::new(
            Code::NotFound,
            format!("nothing matches `{selector}` in {}", self.whereabouts(snapshot)),
        )
        .with_details(near)
        .with_details(self.unsearched(snapshot))
    }

    fn ambiguous(&self, snapshot: &mut Snapshot, selector: &Selector, found: &[NodeId]) -> Error {
        let message = format!(
            "{} elements match `{selector}` in {}",
            found.len(),
            self.whereabouts(snapshot)
        );
        let line = |&id: &NodeId| {
            let apart = distinguishing(id, &mut snapshot.view, self).map(|s| format!(" is `{s}`"));
            format!("match: {}{}", self.brief(snapshot, id), apart.unwrap_or_default())
        };
        let more =
            found.len().checked_sub(MAX_LISTED + 1).map(|n| format!("… {} more: use find", n + 1));
        Error::new(Code::Ambiguous, message)
            .with_details(found.iter().take(MAX_LISTED).map(line))
            .with_details(more)
    }
}

/// A modal dialog that is all its page shows: browsers take the rest out of the tree.
pub(crate) fn page_modal(snapshot: &Snapshot) -> Option<NodeId> {
    let tree = &snapshot.view.tree;
    snapshot
        .view
        .modal()
        .filter(|&modal| tree.parent(modal).is_some_and(|page| tree.children(page).count() == 1))
}
