//! The tree as callers see it. Outlines, selectors and diffs all use this one filtered view.

mod labels;
mod tidy;

pub use labels::Labelling;

use crate::{Branch, Fields, Load, NodeId, Result, Role, States, Traits, Tree};

#[derive(Clone, Debug, Default)]
pub struct View {
    pub tree: Tree,
    /// The windows that the caller asked about. The others are included so that an action's effects
    /// on them can be reported.
    pub scope: Vec<NodeId>,
    /// The element that the ref in a selector stands for.
    pub referred: Option<NodeId>,
    /// The labels that were removed from `tree` because they name a field, each under a copy of its
    /// window.
    pub(crate) labels: Tree,
    pub labelling: Labelling,
}

impl View {
    /// Builds a view from the windows that a back end fetched. Hidden elements are kept only if
    /// `hidden` is set.
    pub fn new(windows: Vec<Branch>, hidden: bool, loader: &dyn Load) -> Result<Self> {
        Self::rebuild(&Labelling::default(), windows, hidden, loader)
    }

    /// Like [`Self::new`], but reuses the `earlier` assignment of labels if the elements and their
    /// names are unchanged.
    pub fn rebuild(
        earlier: &Labelling,
        windows: Vec<Branch>,
        hidden: bool,
        loader: &dyn Load,
    ) -> Result<Self> {
        let mut tree = Tree::new(windows.into_iter().map(|window| tidy::root(window, hidden)));
        let labelling = Labelling::find(&mut tree, earlier, loader)?;
        let labels = labelling.apply(&mut tree);
        name_by_hints(&mut tree, loader)?;
        Ok(Self { scope: tree.roots().collect(), referred: None, tree, labels, labelling })
    }

    pub fn in_scope(&self) -> impl Iterator<Item = NodeId> + '_ {
        self.scope.iter().flat_map(|&window| self.tree.subtree(window))
    }

    /// Returns the modal dialog that is in control, if any. Windows are in order of precedence.
    pub fn modal(&self) -> Option<NodeId> {
        let tree = &self.tree;
        let is_modal = |&id: &NodeId| {
            tree[id].is(States::MODAL)
                && !tree[id].is(States::HIDDEN)
                && !tree[id].has(Traits::BLOCKS_ONLY_OWNER)
                && matches!(tree[id].role, Role::Dialog | Role::Window)
        };
        tree.roots().find_map(|root| tree.subtree(root).rev().find(is_modal))
    }
}

/// Names unnamed controls after their hints. An icon button often has only a tooltip, and a search
/// field only a placeholder.
fn name_by_hints(tree: &mut Tree, loader: &dyn Load) -> Result<()> {
    // A slider's description is its value.
    let takes_hint = |role: Role| role.is_control() && role != Role::Slider;
    let is_bare = |&id: &NodeId| takes_hint(tree[id].role) && tree[id].name.is_empty();
    let controls: Vec<_> = tree.ids().filter(is_bare).collect();
    tree.load(controls.iter().copied(), Fields::DESCRIPTION | Fields::PLACEHOLDER, loader)?;
    for id in controls {
        let hints = [&tree[id].placeholder, &tree[id].description].map(|hint| hint.trim());
        let name = hints.into_iter().find(|hint| !hint.is_empty()).unwrap_or_default().to_owned();
        tree[id].name = name;
    }
    Ok(())
}
