//! The tree as callers see it. Outlines, selectors and diffs all go by this one filter.

mod labels;
mod tidy;

use crate::{Branch, Fields, Load, NodeId, Result, Role, States, Tree};

#[derive(Clone, Debug, Default)]
pub struct View {
    pub tree: Tree,
    /// The windows that the caller means. The rest are there to see what an action does to them.
    pub scope: Vec<NodeId>,
    /// Labels that named a field and so have no line, each under a copy of its window.
    pub(crate) labels: Tree,
}

impl View {
    /// Tidies what a back end fetched. Hidden elements stay only if `hidden` is set.
    pub fn new(windows: Vec<Branch>, hidden: bool, loader: &dyn Load) -> Result<Self> {
        let mut tree = Tree::new(windows.into_iter().map(|window| tidy::root(window, hidden)));
        name_by_description(&mut tree, loader)?;
        let labels = labels::absorb(&mut tree, loader)?;
        Ok(Self { scope: tree.roots().collect(), tree, labels })
    }

    pub fn in_scope(&self) -> impl Iterator<Item = NodeId> + '_ {
        self.scope.iter().flat_map(|&window| self.tree.subtree(window))
    }

    /// The modal dialog that has the say, if there is one. Windows are in order of precedence.
    pub fn modal(&self) -> Option<NodeId> {
        let tree = &self.tree;
        let is_modal = |&id: &NodeId| {
            tree[id].is(States::MODAL)
                && !tree[id].is(States::HIDDEN)
                && matches!(tree[id].role, Role::Dialog | Role::Window)
        };
        tree.roots().find_map(|root| tree.subtree(root).rev().find(is_modal))
    }
}

/// An icon button often has nothing but its tooltip.
fn name_by_description(tree: &mut Tree, loader: &dyn Load) -> Result<()> {
    let is_bare_button = |&id: &NodeId| tree[id].role == Role::Button && tree[id].name.is_empty();
    let buttons: Vec<_> = tree.ids().filter(is_bare_button).collect();
    tree.load(buttons.iter().copied(), Fields::DESCRIPTION, loader)?;
    for id in buttons {
        tree[id].name = tree[id].description.trim().to_owned();
    }
    Ok(())
}
