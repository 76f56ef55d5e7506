//! Names each field after its label, using the labelled-by relation if there is one, and otherwise
//! the position.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::quality::FixedState;
use foldhash::{HashMap, HashSet};

use crate::text::normalise;
use crate::{Branch, Element, Fields, InWindow, Load, NodeId, Rect, Result, Role, States, Tree};

/// No control fits into a gap this small, so a label this close needs no further check.
const MAX_TOUCHING_GAP: i32 = 16;
/// How many siblings on each side of a field are considered as its label.
const MAX_SIBLING_DISTANCE: usize = 40;
/// Longer text is prose, not a label.
const MAX_LABEL_BYTES: usize = 120;

/// The assignment of labels to fields in one tree.
#[derive(Clone, Debug, Default)]
pub struct Labelling {
    /// A hash of the tree's shape, handles and names.
    fingerprint: u64,
    /// Pairs of an unnamed field and its label.
    named: Vec<(NodeId, NodeId)>,
    /// The index in `named` from which the pairs rest on position alone.
    first_guess: usize,
    used: HashSet<NodeId>,
}

impl Labelling {
    pub(super) fn find(tree: &mut Tree, earlier: &Self, loader: &dyn Load) -> Result<Self> {
        let mut hasher = FixedState::default().build_hasher();
        tree.ids()
            .for_each(|id| (tree.parent(id), &tree[id].handle, &tree[id].name).hash(&mut hasher));
        let fingerprint = hasher.finish();
        if fingerprint == earlier.fingerprint {
            return Ok(earlier.clone());
        }
        let mut labels = LabelFinder { tree, loader, named: Vec::new(), used: HashSet::default() };
        labels.by_relation()?;
        labels.by_name();
        let first_guess = labels.named.len();
        labels.by_position()?;
        Ok(Self { fingerprint, named: labels.named, first_guess, used: labels.used })
    }

    /// Names the fields and removes their labels from `tree`. Returns the removed labels, each
    /// under a copy of its window.
    pub(super) fn apply(&self, tree: &mut Tree) -> Tree {
        for &(field, label) in &self.named {
            tree[field].name = tree[label].name.clone();
        }
        for &(field, _) in &self.named[self.first_guess..] {
            tree[field].states |= States::GUESSED;
        }
        let under = |window: NodeId| Branch {
            element: tree[window].clone(),
            children: (tree.descendants(window).filter(|id| self.used.contains(id)))
                .map(|id| tree[id].clone().into())
                .collect(),
        };
        let taken = Tree::new(tree.roots().map(under));
        tree.remove_leaves(|id| self.used.contains(&id));
        taken
    }
}

fn is_field(element: &Element) -> bool {
    let role = element.role;
    (role.has_value() && role != Role::Scrollbar)
        || matches!(role, Role::Listbox | Role::Checkbox | Role::Radio | Role::Switch)
}

struct LabelFinder<'a> {
    tree: &'a mut Tree,
    loader: &'a dyn Load,
    named: Vec<(NodeId, NodeId)>,
    used: HashSet<NodeId>,
}

impl LabelFinder<'_> {
    fn is_text(&self, id: NodeId) -> bool {
        self.tree[id].role == Role::Text && self.tree.descendants(id).is_empty()
    }

    fn is_free_label(&self, id: NodeId) -> bool {
        self.is_text(id) && !self.used.contains(&id) && self.tree[id].name.len() <= MAX_LABEL_BYTES
    }

    fn unnamed(&self, wanted: impl Fn(&Element) -> bool) -> Vec<NodeId> {
        let tree = &*self.tree;
        tree.ids().filter(|&id| tree[id].name.is_empty() && wanted(&tree[id])).collect()
    }

    fn name(&mut self, field: NodeId, label: NodeId) {
        self.tree[field].name = self.tree[label].name.clone();
        self.named.push((field, label));
        self.used.insert(label);
    }

    fn by_relation(&mut self) -> Result<()> {
        let fields = self.unnamed(|e| is_field(e) || matches!(e.role, Role::Table | Role::Tree));
        if fields.is_empty() {
            return Ok(());
        }
        self.tree.load(fields.iter().copied(), Fields::LABELLED_BY, self.loader)?;
        let texts = self.tree.ids().filter(|&id| self.is_text(id));
        let texts: HashMap<_, _> = texts.map(|id| (self.tree[id].handle.clone(), id)).collect();
        for field in fields {
            if let Some(&label) = self.tree[field].labelled_by.as_ref().and_then(|h| texts.get(h)) {
                self.name(field, label);
            }
        }
        Ok(())
    }

    /// Claims the labels that only repeat a field's name, which is common because most toolkits
    /// name the field themselves.
    fn by_name(&mut self) {
        let tree = &*self.tree;
        let related: HashSet<_> = self.used.iter().map(|&label| &tree[label].handle).collect();
        let mut unclaimed = HashMap::<_, usize>::default();
        for id in tree.ids().filter(|&id| is_field(&tree[id]) && !tree[id].name.is_empty()) {
            if !tree[id].labelled_by.as_ref().is_some_and(|label| related.contains(label)) {
                *unclaimed.entry((tree.parent(id), normalise(&tree[id].name))).or_default() += 1;
            }
        }
        let parents: HashSet<_> = unclaimed.keys().map(|key| key.0).collect();
        let beside_fields = |&id: &NodeId| parents.contains(&tree.parent(id));
        let texts: Vec<_> = tree.ids().filter(|&id| self.is_free_label(id)).collect();
        for id in texts.into_iter().filter(beside_fields) {
            let key = (tree.parent(id), normalise(&tree[id].name));
            if let Some(count @ 1..) = unclaimed.get_mut(&key) {
                *count -= 1;
                self.used.insert(id);
            }
        }
    }

    /// Returns each unnamed field with the siblings within `reach` of it, if any of them could be
    /// its label.
    fn neighbourhoods(&self, reach: usize) -> Vec<(NodeId, Vec<NodeId>)> {
        let mut children_by_parent = HashMap::<NodeId, Vec<NodeId>>::default();
        let around = |field: NodeId| {
            let parent = self.tree.parent(field)?;
            let all = children_by_parent
                .entry(parent)
                .or_insert_with(|| self.tree.children(parent).collect());
            let at = all.binary_search(&field).ok()?;
            let near = all[at.saturating_sub(reach)..all.len().min(at + reach + 1)].to_vec();
            near.iter().any(|&id| self.is_free_label(id)).then_some((field, near))
        };
        let fields = self.unnamed(|field| is_field(field) && !field.is(States::HIDDEN));
        fields.into_iter().filter_map(around).collect()
    }

    fn by_position(&mut self) -> Result<()> {
        // The first pass handles the usual case cheaply: the label is an adjacent sibling that
        // touches the field.
        for (reach, max_gap) in [(1, MAX_TOUCHING_GAP), (MAX_SIBLING_DISTANCE, i32::MAX)] {
            let mut groups = self.neighbourhoods(reach);
            if reach == 1 {
                for (field, near) in &mut groups {
                    near.retain(|&id| id == *field || self.is_free_label(id));
                }
            }
            let placed = groups.iter().flat_map(|(_, near)| near.iter().copied());
            self.tree.load(placed, Fields::BOUNDS, self.loader)?;
            let mut pairs: Vec<_> = (groups.iter())
                .filter_map(|(field, near)| Some((self.nearest(*field, near)?, *field)))
                .filter(|((distance, _), _)| *distance <= max_gap)
                .collect();
            pairs.sort_unstable();
            for ((_, label), field) in pairs {
                if self.is_free_label(label) {
                    self.name(field, label);
                }
            }
        }
        Ok(())
    }

    /// Returns the distance and id of the label immediately to the left of `field`, or else above
    /// it.
    fn nearest(&self, field: NodeId, near: &[NodeId]) -> Option<(i32, NodeId)> {
        let at = self.tree[field].bounds.filter(|bounds| !bounds.is_empty())?;
        let closest = |gap: &dyn Fn(Rect<InWindow>) -> Option<i32>| {
            let others = near.iter().filter(|&&id| id != field);
            let next = others.filter_map(|&id| Some((gap(self.tree[id].bounds?)?, id))).min();
            next.filter(|&(_, id)| self.is_free_label(id))
        };
        let tall = at.height > 100;
        let left = closest(&|other| other.gap_right_to(at))
            .filter(|&(_, id)| !tall || self.tree[id].name.ends_with(':'));
        let is_box = matches!(self.tree[field].role, Role::Checkbox | Role::Radio);
        let right =
            closest(&|other| at.gap_right_to(other)).filter(|r| is_box && r.0 <= MAX_TOUCHING_GAP);
        let above = closest(&|other| other.gap_down_to(at)).filter(|&(gap, id)| {
            let aligned = self.tree[id].bounds.is_some_and(|label| (label.x - at.x).abs() <= 24);
            gap <= MAX_TOUCHING_GAP && aligned
        });
        // If a label is beside one field and above another, the field beside it wins.
        right.or(left).or(above.map(|(gap, id)| (gap + 10_000, id)))
    }
}
