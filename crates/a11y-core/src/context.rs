//! Finds an element's context: the surrounding texts that tell a reader which record it acts on.
//!
//! An app may keep a button while it shows a different record around it. The button is then the
//! same element, with the same [identity](crate::identity), but pressing it does something else.

use std::fmt;

use crate::text::without_times;
use crate::{Element, NodeId, Role, States, Traits, Tree};

/// Limits how many texts are taken from before an element, from a dialog, or from a row's fields.
const MAX_TEXTS: usize = 6;
/// How many elements are searched for a label and for a heading, respectively.
const MAX_LABEL_DISTANCE: usize = 40;
const MAX_HEADING_DISTANCE: usize = 2000;

/// How a text relates to an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Name,
    Field,
    Label,
    OwnText,
    Heading,
    Container,
    DialogText,
    Title,
    Address,
}

impl fmt::Display for Relation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Name => "its name",
            Self::Field => "a field of its record",
            Self::Label => "the text before it",
            Self::OwnText => "its first text",
            Self::Heading => "its heading",
            Self::Container => "what it is in",
            Self::DialogText => "its dialog's text",
            Self::Title => "its window's title",
            Self::Address => "its page's address",
        })
    }
}

/// One text of an element's context.
#[derive(Clone, Copy, Debug)]
pub struct ContextText<'a> {
    pub relation: Relation,
    /// The element that shows the text.
    pub source: NodeId,
    pub text: &'a str,
}

impl Relation {
    /// Whether the text comes from its source's value rather than its name.
    pub fn is_value(self) -> bool {
        matches!(self, Self::Field | Self::Address)
    }

    /// Strips the parts of `text` that can change while the record stays the same.
    pub fn stable_text(self, text: &str) -> String {
        match self {
            Self::Address => text.to_owned(),
            // A title gains a mark when its document is modified.
            Self::Title => without_times(text).chars().filter(|c| c.is_alphanumeric()).collect(),
            _ => without_times(text),
        }
    }
}

/// Returns the context of `id`, ordered from the nearest text to the furthest.
pub fn context(tree: &Tree, id: NodeId) -> Vec<ContextText<'_>> {
    let mut sources = Vec::new();
    if tree.parent(id).is_none() {
        sources.extend(dialog_texts(tree, id).map(|source| (Relation::DialogText, source)));
    } else {
        let item = tree.ancestors(id).find(|&outer| tree[outer].role.is_item());
        // A row's identity already covers the texts that identify it, and its later cells may
        // change freely.
        let is_content = item.is_some() && !tree[id].role.is_control();
        let shows_value = tree[id].value.as_ref() == Some(&tree[id].name);
        sources.extend((!is_content && !shows_value).then_some((Relation::Name, id)));
        match item {
            Some(item) => sources.extend(key_field(tree, item).map(|at| (Relation::Field, at))),
            None => match own_text(tree, id) {
                Some(text) => sources.push((Relation::OwnText, text)),
                None => sources.extend(labels(tree, id)),
            },
        }
        sources.extend(heading(tree, id).map(|source| (Relation::Heading, source)));
        for outer in tree.ancestors(id).skip(1) {
            sources.extend(relation_of_container(tree, outer).map(|relation| (relation, outer)));
            sources.extend(dialog_texts(tree, outer).map(|source| (Relation::DialogText, source)));
        }
    }
    let mut texts: Vec<ContextText> = Vec::new();
    for (relation, source) in sources {
        let element = &tree[source];
        let text =
            if relation.is_value() { element.value.as_deref() } else { Some(&*element.name) };
        let is_new = !texts.iter().any(|earlier| earlier.source == source);
        let text = text.filter(|text| is_new && !text.is_empty());
        texts.extend(text.map(|text| ContextText { relation, source, text }));
    }
    texts
}

/// A card is known by the first text in it. What comes before it changes as other cards come and go.
fn own_text(tree: &Tree, id: NodeId) -> Option<NodeId> {
    let is_card = matches!(tree[id].role, Role::Group | Role::Article);
    tree.descendants(id).find(|&inner| is_card && is_label(&tree[inner]))
}

fn relation_of_container(tree: &Tree, id: NodeId) -> Option<Relation> {
    match tree[id].role {
        _ if tree.parent(id).is_none() => Some(Relation::Title),
        Role::Document if tree[id].has(Traits::WEB) => Some(Relation::Address),
        // These roles take their names from their contents.
        role if role.is_item() || role.is_cell() || role.is_control() => None,
        _ => Some(Relation::Container),
    }
}

/// Whether `text` contains a letter. A bare number is more likely a readout or a count than the
/// name of a record.
fn has_letters(text: &str) -> bool {
    text.contains(char::is_alphabetic)
}

pub(crate) fn is_label(element: &Element) -> bool {
    matches!(element.role, Role::Text | Role::Heading) && has_letters(&element.name)
}

/// Returns the first texts of a dialog. A progress dialog yields none, because its texts change
/// constantly.
fn dialog_texts(tree: &Tree, id: NodeId) -> impl Iterator<Item = NodeId> {
    let is_prompt = tree[id].role == Role::Dialog
        && !tree.descendants(id).any(|inner| tree[inner].role == Role::Progressbar);
    let inside = if is_prompt { tree.descendants(id) } else { 0..0 };
    let is_own = move |&text: &NodeId| {
        let mut between = tree.ancestors(text).take_while(|&outer| outer != id);
        is_label(&tree[text]) && !between.any(|outer| is_boundary(&tree[outer]))
    };
    inside.filter(is_own).take(MAX_TEXTS / 2)
}

/// Returns the text field that identifies a row with no text of its own.
fn key_field(tree: &Tree, item: NodeId) -> Option<NodeId> {
    let first = tree.subtree(item).find(|&id| {
        let is_leaf_cell = tree[id].role.is_cell() && tree.descendants(id).is_empty();
        let is_text = is_leaf_cell || matches!(tree[id].role, Role::Text | Role::Link);
        tree[id].role == Role::Textbox || (is_text && has_letters(&tree[id].name))
    });
    first.filter(|&id| tree[id].role == Role::Textbox)
}

/// Whether the element is a self-contained part of the window, so that text before it says nothing
/// about the elements after it.
fn is_boundary(element: &Element) -> bool {
    use Role::*;
    element.role.is_item()
        || matches!(
            element.role,
            Table | List | Listbox | Tree | Tablist | Toolbar | Menubar | Menu
        )
        || matches!(element.role, Status | Log | Timer | Alert | Navigation | Banner | Article)
        || matches!(element.role, Document | Dialog | Window)
}

fn earlier_siblings(tree: &Tree, id: NodeId) -> impl Iterator<Item = NodeId> {
    let parent = tree.parent(id);
    let before = move |&later: &NodeId| {
        tree.ancestors(later.checked_sub(1)?).find(|&outer| tree.parent(outer) == parent)
    };
    std::iter::successors(Some(id), before).skip(1)
}

/// Returns the texts and read-only fields just before `id`. If there are none, tries each of its
/// ancestors in turn.
fn labels(tree: &Tree, id: NodeId) -> Vec<(Relation, NodeId)> {
    for outer in tree.ancestors(id).take_while(|&outer| outer == id || !is_boundary(&tree[outer])) {
        let own = &tree[outer];
        // Text before a sibling with the same role and name describes that sibling instead.
        let is_identical = |other: &Element| (other.role, &other.name) == (own.role, &own.name);
        let near = earlier_siblings(tree, outer).take(MAX_LABEL_DISTANCE);
        let near =
            near.take_while(|&other| !is_boundary(&tree[other]) && !is_identical(&tree[other]));
        let near: Vec<_> = near.collect();
        // The texts beside a progress bar change constantly.
        if near.iter().any(|&other| tree[other].role == Role::Progressbar) {
            break;
        }
        let relation = |element: &Element| match element.role {
            Role::Heading => Some(Relation::Heading),
            Role::Textbox if element.is(States::READONLY) => {
                element.value.as_deref().is_some_and(has_letters).then_some(Relation::Field)
            }
            _ => is_label(element).then_some(Relation::Label),
        };
        let found = near.into_iter().filter_map(|other| Some((relation(&tree[other])?, other)));
        let found: Vec<_> = found.take(MAX_TEXTS).collect();
        if !found.is_empty() {
            return found;
        }
    }
    Vec::new()
}

/// Returns the last heading before `id` in its page or dialog, ignoring headings in containers that
/// end before `id`.
fn heading(tree: &Tree, id: NodeId) -> Option<NodeId> {
    let is_page = |&outer: &NodeId| matches!(tree[outer].role, Role::Document | Role::Dialog);
    let start = tree.ancestors(id).skip(1).find(is_page).unwrap_or(tree.root_of(id));
    let contains_target = |outer: NodeId| tree.subtree(outer).contains(&id);
    (start..id).rev().take(MAX_HEADING_DISTANCE).find(|&before| {
        tree[before].role == Role::Heading
            && tree
                .ancestors(before)
                .skip(1)
                .take_while(|&outer| !contains_target(outer))
                .all(|outer| matches!(tree[outer].role, Role::Banner | Role::Generic | Role::Link))
    })
}
