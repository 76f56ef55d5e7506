//! Whether two readings show the same element.
//!
//! A handle is not enough. Apps reuse a row's widgets for another record, and they throw widgets
//! away to make like ones. So an element is also known by the text that sets it apart.

use std::hash::{BuildHasher, Hash};
use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use foldhash::quality::FixedState;

use crate::{Element, NodeId, Role, Traits, Tree};

/// Texts before a control that can say which record it belongs to.
const LEADING_TEXTS: usize = 6;

fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

/// The texts of a row, or those just before a control, and which of them name the record.
#[derive(Clone, Debug, Default)]
struct Record {
    texts: Arc<[u64]>,
    key: Range<usize>,
}

impl Record {
    fn is_still(&self, now: &Self) -> bool {
        self.key.is_empty() || self.texts.get(self.key.clone()) == now.texts.get(self.key.clone())
    }
}

#[derive(Clone, Debug)]
pub struct Identity {
    role: Role,
    record: Record,
    /// Its role and name, those of all that contains it, and the very window, dialog or page.
    place: u64,
    /// Outside a row, the text just before it.
    lead: Option<u64>,
}

impl Identity {
    /// Whether an element with the same handle still stands for the same thing.
    pub fn is_still(&self, now: &Self) -> bool {
        self.role == now.role && self.record.is_still(&now.record)
    }

    /// Whether an element with another handle could be this one, made anew.
    pub fn is_rebuilt_as(&self, now: &Self) -> bool {
        self.place == now.place && self.lead == now.lead && self.is_still(now)
    }

    /// Equal for an element and any that [is rebuilt as](Self::is_rebuilt_as) it.
    pub fn place(&self) -> u64 {
        self.place
    }

    /// Equal for all elements that could stand in for each other.
    pub fn likeness(&self) -> u64 {
        hash((self.place, self.lead, self.record.texts.get(self.record.key.clone())))
    }
}

/// The identity of each element of `tree`, by id.
pub fn identify(tree: &Tree) -> Vec<Identity> {
    let mut all: Vec<Identity> = Vec::with_capacity(tree.ids().len());
    let mut records = HashMap::<NodeId, Record>::default();
    let mut in_item = vec![false; tree.ids().len()];
    for id in tree.ids() {
        let element = &tree[id];
        let parent = tree.parent(id);
        // A title changes while its window lives, and a dialog that opens again is another.
        let place = match (parent, element.role) {
            (None, _) | (_, Role::Dialog | Role::Document) => hash(&element.handle),
            (Some(parent), role) => hash((all[parent].place, role, &element.name)),
        };
        let inside = parent.filter(|&parent| in_item[parent]);
        in_item[id] = inside.is_some() || element.role.is_item();
        let inherited = || inside.map(|parent| all[parent].record.clone());
        let record = records.remove(&id).or_else(inherited).unwrap_or_default();
        let lead = record.texts.first().copied().filter(|_| !in_item[id]);
        all.push(Identity { role: element.role, record, place, lead });
        if !tree.descendants(id).is_empty() {
            item_records(tree, id, &mut records);
            if !in_item[id] {
                control_records(tree, id, &mut records);
            }
        }
    }
    all
}

/// A count or a row number says nothing about which record this is.
pub(crate) fn is_small_number(text: &str) -> bool {
    text.len() <= 3 && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Such as `INV-7` or `40213`.
fn is_code(text: &str) -> bool {
    let is_word = text.chars().all(|c| c.is_alphanumeric() || "-_/#".contains(c));
    is_word && text.contains(|c: char| c.is_ascii_digit()) && !is_small_number(text)
}

/// An item is known by its texts up to the first that no sibling shares, and up to its first code.
fn item_records(tree: &Tree, parent: NodeId, records: &mut HashMap<NodeId, Record>) {
    let items: Vec<_> = (tree.children(parent).filter(|&id| tree[id].role.is_item()))
        .map(|id| (id, item_texts(tree, id)))
        .collect();
    let mut uses = HashMap::<(usize, &str), usize>::default();
    for place in items.iter().flat_map(|(_, texts)| texts.iter().copied().enumerate()) {
        *uses.entry(place).or_default() += 1;
    }
    for (id, texts) in &items {
        let sets_apart =
            |(at, text): (usize, &&str)| uses[&(at, *text)] == 1 && !is_small_number(text);
        let end = texts.iter().enumerate().position(sets_apart).map_or(texts.len(), |at| at + 1);
        let past_code = texts.iter().position(|text| is_code(text)).map_or(0, |at| at + 1);
        // With no siblings to differ from, one text shows little.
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
    // A sheet's row is known by its number, whatever is typed into it.
    texts.take(if tree[item].has(Traits::SHEET) { 1 } else { usize::MAX }).collect()
}

/// Like controls with no row around them are known by the texts that come before each.
fn control_records(tree: &Tree, parent: NodeId, records: &mut HashMap<NodeId, Record>) {
    let mut texts: Vec<&Element> = Vec::new();
    let mut twins = HashMap::<(Role, &str), Vec<(NodeId, usize)>>::default();
    for id in tree.children(parent) {
        let element = &tree[id];
        if matches!(element.role, Role::Text | Role::Heading) {
            texts.push(element);
        } else if element.role.is_control() {
            twins.entry((element.role, &element.name)).or_default().push((id, texts.len()));
        }
    }
    for controls in twins.values() {
        let leading = |before: usize| texts[..before].iter().rev().take(LEADING_TEXTS);
        let spacing = controls.windows(2).map(|pair| pair[1].1 - pair[0].1).min().unwrap_or(0);
        let sets_apart = |&back: &usize| {
            let mut seen = foldhash::HashSet::default();
            controls.iter().all(|&(_, before)| {
                let text = leading(before).nth(back);
                text.is_some_and(|text| !is_small_number(&text.name) && seen.insert(&text.name))
            })
        };
        let key = (0..spacing.min(LEADING_TEXTS)).rev().find(sets_apart);
        for &(id, before) in controls {
            let texts = leading(before).map(|text| hash(&text.name)).collect();
            records.insert(id, Record { texts, key: key.map_or(0..0, |at| at..at + 1) });
        }
    }
}
