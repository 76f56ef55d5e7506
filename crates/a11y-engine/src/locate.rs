//! From a target to exactly one element, or to an error that shows the way on.

use a11y_core::outline::Style;
use a11y_core::selector::{Selector, distinguishing, near_misses};
use a11y_core::{Code, Error, Fields, NodeId, Result, States, Traits};

use crate::guard::denied_window;
use crate::look::Look;
use crate::{Call, Target};

const MOST_LISTED: usize = 6;
/// The start of a row, which says what record it is.
const MOST_CONFIRMED: usize = 50;

impl Call<'_> {
    /// Every match of `target`. A ref that is stale has none.
    pub(crate) fn matches(&self, look: &mut Look, target: &Target) -> Result<Vec<NodeId>> {
        match target {
            Target::Selector(selector) => selector.matches(&mut look.view, self),
            Target::Ref(reference) => {
                Ok(self.engine.refs.lock().resolve(*reference, look).into_iter().collect())
            }
        }
    }

    /// Whatever window the look is meant for.
    pub(crate) fn matches_in_app(
        &self,
        look: &mut Look,
        selector: &Selector,
    ) -> Result<Vec<NodeId>> {
        let everywhere = look.view.tree.roots().collect();
        look.in_windows(everywhere, |look| selector.matches(&mut look.view, self))
    }

    pub(crate) fn locate(&self, look: &mut Look, target: &Target) -> Result<NodeId> {
        let id = self.sole_match(look, target)?;
        self.touched.lock().role.get_or_insert(look.view.tree[id].role);
        if look.window_of(id).is_denied() { Err(denied_window(&look.scope.app)) } else { Ok(id) }
    }

    fn sole_match(&self, look: &mut Look, target: &Target) -> Result<NodeId> {
        let selector = match target {
            Target::Selector(selector) => selector,
            Target::Ref(reference) => {
                let resolved = self.engine.refs.lock().resolve(*reference, look);
                return resolved.map_err(|(error, alike)| match page_modal(look) {
                    Some(modal) => self.blocked(look, &reference.to_string(), modal),
                    None => error.seeing(self.near_lines(look, alike)),
                });
            }
        };
        let mut found = selector.matches(&mut look.view, self)?;
        if found.iter().any(|&id| look.blocker(id).is_none()) {
            found.retain(|&id| look.blocker(id).is_none());
        }
        // A cell is named after the control in it.
        let (tree, all) = (&look.view.tree, found.clone());
        found.retain(|&id| !(tree[id].role.is_cell() && tree.holds_any(id, &all)));
        match found[..] {
            [only] => Ok(only),
            [] => Err(self.not_found(look, selector)),
            _ => Err(self.ambiguous(look, selector, &found)),
        }
    }

    /// Fails if a person could not use the element now.
    pub(crate) fn check_usable(&self, look: &Look, id: NodeId) -> Result<()> {
        if let Some(modal) = look.blocker(id) {
            return Err(self.blocked(look, &self.brief(look, id), modal));
        }
        if look.view.tree[id].is(States::DISABLED) {
            return Err(Error::new(
                Code::Disabled,
                format!("{} is disabled", self.brief(look, id)),
            ));
        }
        Ok(())
    }

    /// No action rests on an earlier read: not for its target, what holds that, or the row that it is in.
    pub(crate) fn check_live(&self, look: &Look, id: NodeId) -> Result<()> {
        let tree = &look.view.tree;
        let item = tree.lineage(id).find(|&outer| tree[outer].role.is_item());
        let record = tree.descendants(item.unwrap_or(id)).take(MOST_CONFIRMED);
        let elements = tree.lineage(id).chain(record.filter(|_| tree.parent(id).is_some()));
        self.confirm_cached(look, elements.collect())
    }

    /// Nor does a reply, for the rows out of view that these elements are or are in.
    pub(crate) fn check_rows_live(
        &self,
        look: &Look,
        ids: impl Iterator<Item = NodeId>,
    ) -> Result<()> {
        let tree = &look.view.tree;
        let rows = ids.filter_map(|id| tree.lineage(id).find(|&outer| tree[outer].role.is_item()));
        let mut rows: Vec<_> = rows.filter(|&row| tree[row].is(States::OFFSCREEN)).collect();
        rows.dedup();
        self.confirm_cached(look, rows)
    }

    fn confirm_cached(&self, look: &Look, ids: Vec<NodeId>) -> Result<()> {
        let elements = ids.into_iter().map(|id| &look.view.tree[id]);
        let cached: Vec<_> = elements.filter(|element| element.has(Traits::REMEMBERED)).collect();
        if cached.is_empty() || self.accessibility().confirm(&cached, &self.deadline)? {
            return Ok(());
        }
        Err(Error::new(
            Code::NotFound,
            format!("{} changed as it was read", self.whereabouts(look)),
        )
        .next("try again"))
    }

    fn blocked(&self, look: &Look, what: &str, modal: NodeId) -> Error {
        let tree = &look.view.tree;
        let answers =
            tree.descendants(modal).filter(|&id| tree[id].role == a11y_core::Role::Button);
        let answers =
            answers.take(MOST_LISTED).map(|id| format!("in it: {}", self.brief(look, id)));
        Error::new(Code::Blocked, format!("{what} is behind the modal {}", self.brief(look, modal)))
            .seeing(answers)
    }

    /// The window that a search was made in, for a message.
    pub(crate) fn whereabouts(&self, look: &Look) -> String {
        match (look.view.modal(), &look.view.scope[..]) {
            (Some(only), _) | (None, &[only]) => self.brief(look, only),
            _ => crate::windows::mention(&look.scope.app),
        }
    }

    pub(crate) fn near_lines(&self, look: &Look, near: Vec<NodeId>) -> Vec<String> {
        let tree = &look.view.tree;
        let line = |id: NodeId| {
            let item = tree.lineage(id).skip(1).find(|&outer| tree[outer].role.is_item());
            let within = item.map(|item| format!(" in {}", self.brief(look, item)));
            format!("near: {}{}", self.line(look, id, Style::default()), within.unwrap_or_default())
        };
        near.into_iter().map(line).collect()
    }

    pub(crate) fn misses(&self, look: &mut Look, selector: &Selector) -> Vec<String> {
        let near = near_misses(selector, &look.view);
        // The lines are worth having even without their values.
        _ = look.view.tree.load(near.iter().copied(), Fields::VALUE, self);
        self.near_lines(look, near)
    }

    pub(crate) fn not_found(&self, look: &mut Look, selector: &Selector) -> Error {
        let near = self.misses(look, selector);
        if let Some(modal) = page_modal(look).filter(|_| near.is_empty()) {
            return self.blocked(look, &format!("`{selector}`, if it is on the page,"), modal);
        }
        Error::new(
            Code::NotFound,
            format!("nothing matches `{selector}` in {}", self.whereabouts(look)),
        )
        .seeing(near)
        .seeing(self.unsearched(look))
    }

    fn ambiguous(&self, look: &mut Look, selector: &Selector, found: &[NodeId]) -> Error {
        let message =
            format!("{} elements match `{selector}` in {}", found.len(), self.whereabouts(look));
        let line = |&id: &NodeId| {
            let apart = distinguishing(id, &mut look.view, self).map(|s| format!(" is `{s}`"));
            format!("match: {}{}", self.brief(look, id), apart.unwrap_or_default())
        };
        let more =
            found.len().checked_sub(MOST_LISTED + 1).map(|n| format!("… {} more: use find", n + 1));
        Error::new(Code::Ambiguous, message)
            .seeing(found.iter().take(MOST_LISTED).map(line))
            .seeing(more)
    }
}

/// A modal dialog that is all its page shows: browsers take the rest out of the tree.
pub(crate) fn page_modal(look: &Look) -> Option<NodeId> {
    let tree = &look.view.tree;
    look.view
        .modal()
        .filter(|&modal| tree.parent(modal).is_some_and(|page| tree.children(page).count() == 1))
}
