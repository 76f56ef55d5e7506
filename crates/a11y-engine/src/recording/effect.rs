//! What an action was seen to cause, as something to wait for when it is made again.

use a11y_core::diff::{Aspects, Change};
use a11y_core::selector::{generic_selector, message_prefix_selector, role_and_name};
use a11y_core::text::{clip, quote};
use a11y_core::{Element, NodeId, Role, States, Tree};

use crate::Call;
use crate::recording::step::{Aimed, Secrecy};
use crate::secrets::store::asks_for_password;
use crate::snapshot::read::Snapshot;

const MAX_TRIED: usize = 12;
/// The rank of [`Effect::Changed`].
const ANY_CHANGE: u8 = 6;
const MAX_VALUE_CHARS: usize = 80;
/// The states that say what a control was made to hold.
const TELLING: [&str; 5] = ["checked", "unchecked", "selected", "expanded", "collapsed"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    /// A window or a dialog, by its selector.
    Opened(String),
    Closed(String),
    /// Anything else that now matches.
    Shown(String),
    /// A message by its first words, which it may have started with before too.
    Message(String),
    /// Nothing that a selector could go by, such as a count that went up.
    Changed,
}

fn is_window(snapshot: &Snapshot, id: NodeId) -> bool {
    let tree = &snapshot.view.tree;
    if tree.parent(id).is_none() {
        !snapshot.window_of(id).is_popup()
    } else {
        tree[id].role == Role::Dialog
    }
}

fn window_selector(window: &Element) -> String {
    generic_selector(window).unwrap_or_else(|| window.role.to_string())
}

/// What comes and goes by itself, or with the size of the window.
fn is_fleeting(tree: &Tree, id: NodeId) -> bool {
    use Role::*;
    let element = &tree[id];
    let is_under_way =
        element.role == Text && (element.name.ends_with('…') || element.name.ends_with("..."));
    is_under_way
        || matches!(element.role, Scrollbar | Progressbar | Tooltip | Timer | Separator | Img)
        || tree.ancestors(id).skip(1).any(|outer| tree.is_truncated(outer))
}

fn named(tree: &Tree, id: NodeId) -> Option<String> {
    generic_selector(&tree[id]).filter(|_| !tree[id].name.is_empty() && !is_fleeting(tree, id))
}

/// What the app has to say, as opposed to what a person edits.
fn message(change: &Change, after: &Snapshot) -> Option<(u8, Effect)> {
    let tree = &after.view.tree;
    let id = match *change {
        Change::Added(id) => id,
        Change::Altered { after, what, .. } if what.intersects(Aspects::NAME | Aspects::VALUE) => {
            after
        }
        _ => return None,
    };
    let is_message = matches!(tree[id].role, Role::Text | Role::Status | Role::Alert | Role::Log)
        || (tree[id].role == Role::Textbox && tree[id].is(States::READONLY));
    let selector =
        message_prefix_selector(&tree[id]).filter(|_| is_message && !is_fleeting(tree, id))?;
    Some((5, Effect::Message(selector)))
}

/// What a change could be known by, and its rank: the least says the most.
fn sign(change: &Change, before: &Snapshot, after: &Snapshot) -> Option<(u8, Effect)> {
    let (old, new) = (&before.view.tree, &after.view.tree);
    match *change {
        Change::Added(id) if is_window(after, id) => {
            Some((0, Effect::Opened(window_selector(&new[id]))))
        }
        Change::Removed(id) if is_window(before, id) => {
            Some((1, Effect::Closed(window_selector(&old[id]))))
        }
        Change::Added(id) => {
            Some((3, Effect::Shown(new.subtree(id).find_map(|inner| named(new, inner))?)))
        }
        Change::Removed(_) => None,
        Change::Altered { before: was, after: id, what } => {
            let (was, alike) = (&old[was], named(new, id)?);
            let selector =
                if what.contains(Aspects::NAME) { alike } else { role_and_name(&new[id]) };
            let is_gained = |word: &&str| {
                TELLING.contains(word) && !was.states.printed().any(|had| had == *word)
            };
            let is_firm = |value: &&String| {
                value.chars().count() <= MAX_VALUE_CHARS
                    && !value.contains(|c: char| c.is_ascii_digit() || c == '/')
            };
            let (rank, selector) = match new[id].states.printed().find(is_gained) {
                // Some calculators' keys are checked for a moment.
                Some(state) if new[id].role == Role::Button => {
                    (ANY_CHANGE + 1, format!("{selector}[{state}]"))
                }
                Some(state) => (2, format!("{selector}[{state}]")),
                None if what.contains(Aspects::NAME) => (4, selector),
                None if what.contains(Aspects::VALUE) => (
                    5,
                    format!("{selector}[value={}]", quote(new[id].value.as_ref().filter(is_firm)?)),
                ),
                None if what.contains(Aspects::FOCUS) => {
                    (ANY_CHANGE + 2, format!("{selector}[focused]"))
                }
                None => return None,
            };
            Some((rank, Effect::Shown(selector)))
        }
    }
}

fn is_in_content(change: &Change, before: &Snapshot, after: &Snapshot) -> bool {
    match *change {
        Change::Added(id) => !is_fleeting(&after.view.tree, id),
        Change::Removed(id) => !is_fleeting(&before.view.tree, id),
        Change::Altered { after: id, what, .. } => {
            what.intersects(Aspects::NAME | Aspects::VALUE | Aspects::SIZE)
                && !is_fleeting(&after.view.tree, id)
        }
    }
}

pub(crate) fn secrecy(snapshot: &Snapshot, target: NodeId) -> Secrecy {
    let tree = &snapshot.view.tree;
    let takes_secret = |field: &Element| {
        asks_for_password(field)
            || (field.role == Role::Textbox && a11y_policy::names_secret(&field.name))
    };
    if [Some(target), tree.focused(tree.subtree(target))]
        .into_iter()
        .flatten()
        .any(|id| takes_secret(&tree[id]))
    {
        Secrecy::Password
    } else if !snapshot.window_of(target).has_tree() {
        Secrecy::Unknown
    } else if tree.subtree(tree.root_of(target)).any(|id| tree[id].is(States::PASSWORD)) {
        Secrecy::Near
    } else {
        Secrecy::Open
    }
}

impl Call<'_> {
    /// An action that `is_read_back` proves itself, so only a window that came or went is worth a word.
    pub(crate) fn trace_effect(
        &self,
        (before, target): (&mut Snapshot, NodeId),
        after: &mut Snapshot,
        changes: &[Change],
        is_read_back: bool,
    ) {
        self.trace(|trace| {
            trace.secrecy = trace.secrecy.max(secrecy(before, target));
            trace.has_no_window_left = after.view.tree.ids().is_empty();
            if trace.sites.first().is_some_and(|site| site.aimed == Aimed::Window) {
                trace.field = self.field(before, target);
            }
            let mut signs: Vec<_> =
                changes.iter().filter_map(|change| sign(change, before, after)).collect();
            signs.extend(changes.iter().filter_map(|change| message(change, after)));
            if changes.iter().any(|change| is_in_content(change, before, after)) {
                signs.push((ANY_CHANGE, Effect::Changed));
            }
            signs.retain(|(_, effect)| {
                !is_read_back || matches!(effect, Effect::Opened(_) | Effect::Closed(_))
            });
            signs.sort_by_key(|(rank, _)| *rank);
            // However many come before it.
            let mut tried = 0..;
            signs
                .retain(|(_, effect)| tried.next() < Some(MAX_TRIED) || *effect == Effect::Changed);
            let is_in = |snapshot: &mut Snapshot, selector: &str| {
                Some(!self.matches_in_app(snapshot, &selector.parse().ok()?).ok()?.is_empty())
            };
            let tells_apart = |effect: &Effect| {
                let (without, with, selector) = match effect {
                    Effect::Opened(selector) | Effect::Shown(selector) => {
                        (&mut *before, &mut *after, selector)
                    }
                    Effect::Closed(selector) => (&mut *after, &mut *before, selector),
                    Effect::Message(selector) => return is_in(after, selector) == Some(true),
                    Effect::Changed => return true,
                };
                is_in(without, selector) == Some(false) && is_in(with, selector) == Some(true)
            };
            trace.effect = signs.into_iter().map(|(_, effect)| effect).find(tells_apart);
            let (snapshot, selector) = match &trace.effect {
                Some(
                    Effect::Opened(selector) | Effect::Shown(selector) | Effect::Message(selector),
                ) => (after, selector),
                Some(Effect::Closed(selector)) => (before, selector),
                _ => return,
            };
            let found =
                selector.parse().and_then(|selector| self.matches_in_app(snapshot, &selector));
            let texts =
                found.into_iter().flatten().take(MAX_TRIED).map(|id| &snapshot.view.tree[id]);
            trace.seen = texts
                .map(|own| {
                    format!(
                        "{}\n{}\n",
                        own.name,
                        clip(own.value.as_deref().unwrap_or_default(), MAX_VALUE_CHARS)
                    )
                })
                .collect();
        });
    }
}
