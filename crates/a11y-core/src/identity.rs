//! Decides whether two snapshots show the same element.
//!
//! A handle is not enough. Apps reuse a row's widgets for another record, and they destroy widgets
//! only to create identical ones. So an element is also identified by the text that distinguishes
//! it.

use std::hash::{BuildHasher, Hash};
use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use foldhash::quality::FixedState;

use crate::{Element, NodeId, Role, Traits, Tree};

/// How many of the texts before a control can identify the record that it belongs to.
const MAX_LEADING_TEXTS: usize = 6;

fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

/// The hashed texts of a row, or those just before a control. `key` selects the ones that identify
/// the record.
#[derive(Clone, Debug, Default)]
struct Record {
    texts: Arc<[u64]>,
    key: Range<usize>,
}

impl Record {
    fn is_same_as(&self, now: &Self) -> bool {
        self.key.is_empty() || self.texts.get(self.key.clone()) == now.texts.get(self.key.clone())
    }
}

#[derive(Clone, Debug)]
pub struct Identity {
    role: Role,
    record: Record,
    /// A hash of the roles and names of the element and its ancestors, and of the handle of the
    /// enclosing window, dialog or page.
    path_hash: u64,
    /// A hash of the text just before the element, unless it is in a row.
    preceding_text: Option<u64>,
}

impl Identity {
    /// Whether an element with the same handle still represents the same thing.
    pub fn is_same_as(&self, now: &Self) -> bool {
        self.role == now.role && self.record.is_same_as(&now.record)
    }

    /// Whether an element with a different handle could be this one, recreated by the app.
    pub fn is_rebuilt_as(&self, now: &Self) -> bool {
        self.path_hash == now.path_hash
            && self.preceding_text == now.preceding_text
            && self.is_same_as(now)
    }

    /// A hash that is equal for an element and any element that it [is rebuilt
    /// as](Self::is_rebuilt_as).
    pub fn path_hash(&self) -> u64 {
        self.path_hash
    }

    /// A hash that is equal for all interchangeable elements.
    pub fn match_key(&self) -> u64 {
        hash((self.path_hash, self.preceding_text, self.record.texts.get(self.record.key.clone())))
    }
}

/// Returns the identity of each element of `tree`, indexed by id.
pub fn identify(tree: &Tree) -> Vec<Identity> {
    let mut all: Vec<Identity> = Vec::with_capacity(tree.ids().len());
    let mut records = HashMap::<NodeId, Record>::default();
    let mut in_item = vec![false; tree.ids().len()];
    for id in tree.ids() {
        let element = &tree[id];
        let parent = tree.parent(id);
        // Windows, dialogs and pages are identified by their handles, because a title can change
        // while its window is open, and a reopened dialog is a different dialog.
        let path_hash = match (parent, element.role) {
            (None, _) | (_, Role::Dialog | Role::Document) => hash(&element.handle),
            (Some(parent), role) => hash((all[parent].path_hash, role, &element.name)),
        };
        let inside = parent.filter(|&parent| in_item[parent]);
        in_item[id] = inside.is_some() || element.role.is_item();
        let inherited = || inside.map(|parent| all[parent].record.clone());
        let record = records.remove(&id).or_else(inherited).unwrap_or_default();
        let preceding_text = record.texts.first().copied().filter(|_| !in_item[id]);
        all.push(Identity { role: element.role, record, path_hash, preceding_text });
        if !tree.descendants(id).is_empty() {
            item_records(tree, id, &mut records);
            if !in_item[id] {
                control_records(tree, id, &mut records);
            }
        }
    }
    all
}

/// Whether `text` looks like a count or a row number, neither of which identifies a record.
pub(crate) fn is_small_number(text: &str) -> bool {
    text.len() <= 3 && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether `text` looks like an identifier, such as `INV-7` or `40213`.
fn is_code(text: &str) -> bool {
    let is_word = text.chars().all(|c| c.is_alphanumeric() || "-_/#".contains(c));
    is_word && text.contains(|c: char| c.is_ascii_digit()) && !is_small_number(text)
}

/// Identifies each item by its leading texts. The key extends to the first text that no sibling
/// shares, and at least to the item's first code.
fn item_records(tree: &Tree, parent: NodeId, records: &mut HashMap<NodeId, Record>) {
    let items: Vec<_> = (tree.children(parent).filter(|&id| tree[id].role.is_item()))
        .map(|id| (id, item_texts(tree, id)))
        .collect();
    let mut uses = HashMap::<(usize, &str), usize>::default();
    for path_hash in items.iter().flat_map(|(_, texts)| texts.iter().copied().enumerate()) {
        *uses.entry(path_hash).or_default() += 1;
    }
    for (id, texts) in &items {
        let is_distinguishing =
            |(at, text): (usize, &&str)| uses[&(at, *text)] == 1 && !is_small_number(text);
        let end =
            texts.iter().enumerate().position(is_distinguishing).map_or(texts.len(), |at| at + 1);
        let past_code = texts.iter().position(|text| is_code(text)).map_or(0, |at| at + 1);
        // An item with no siblings is trivially unique, so its key takes one more text.
        let end = if items.len() == 1 { texts.len().min(end + 1) } else { end }.max(past_code);
        records.insert(*id, Record { texts: texts.iter().map(hash).collect(), key: 0..end });
    }
}

fn item_texts(tree: &Tree, item: NodeId) -> Vec<&str> {
    let own = tree.subtree(item).take_while(|&id| id == item || !tree[id].role.is_item());
    let is_content = |&id: &NodeId| match tree[id].role {
        Role::Row => false,
        Role::Text | Role::Link | Role::Heading => true,
        role => role.is_item() || (role.is_cell() && tree.descendants(id).is_empty()),
    };
    let texts = own.filter(is_content).map(|id| &*tree[id].name).filter(|name| !name.is_empty());
    // A sheet's row is identified by its number, whatever is typed into it.
    texts.take(if tree[item].has(Traits::SHEET) { 1 } else { usize::MAX }).collect()
}

/// Identifies identical controls outside a row by the texts that precede them.
fn control_records(tree: &Tree, parent: NodeId, records: &mut HashMap<NodeId, Record>) {
    let mut texts: Vec<&Element> = Vec::new();
    let mut identical = HashMap::<(Role, &str), Vec<(NodeId, usize)>>::default();
    for id in tree.children(parent) {
        let element = &tree[id];
        if matches!(element.role, Role::Text | Role::Heading) {
            texts.push(element);
        } else if element.role.is_control() {
            identical.entry((element.role, &element.name)).or_default().push((id, texts.len()));
        }
    }
    for controls in identical.values() {
        let leading = |before: usize| texts[..before].iter().rev().take(MAX_LEADING_TEXTS);
        let spacing = controls.windows(2).map(|pair| pair[1].1 - pair[0].1).min().unwrap_or(0);
        let is_distinguishing = |&back: &usize| {
            let mut seen = foldhash::HashSet::default();
            controls.iter().all(|&(_, before)| {
                let text = leading(before).nth(back);
                text.is_some_and(|text| !is_small_number(&text.name) && seen.insert(&text.name))
            })
        };
        let key = (0..spacing.min(MAX_LEADING_TEXTS)).rev().find(is_distinguishing);
        for &(id, before) in controls {
            let texts = leading(before).map(|text| hash(&text.name)).collect();
            records.insert(id, Record { texts, key: key.map_or(0..0, |at| at..at + 1) });
        }
    }
}
