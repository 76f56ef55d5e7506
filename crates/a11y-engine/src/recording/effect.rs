//! Chooses the effect of an action that a replay will wait for.

use a11y_core::diff::{Change, ChangedFields};
use a11y_core::selector::{generic_selector, message_prefix_selector, role_and_name};
use a11y_core::text::{quote, truncate};
use a11y_core::{Role, States, Traits};

use crate::query::locate::find_in_app;
use crate::report::recording::Effect;
use crate::runtime::call::Call;
use crate::snapshot::model::{Node, Snapshot, changed_node};

const MAX_TRIED: usize = 12;
const MAX_VALUE_CHARS: usize = 80;
/// The states that say what a control was set to.
const VALUE_STATES: [&str; 5] = ["checked", "unchecked", "selected", "expanded", "collapsed"];

/// How good a sign of the action an effect is. The best comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    WindowOpened,
    WindowClosed,
    State,
    NewElement,
    Name,
    ValueOrMessage,
    AnyChange,
    /// Some calculators' keys are checked for only a moment.
    ButtonState,
    Focus,
}

fn is_window(node: Node) -> bool {
    if node.is_root() { !node.window().is_popup() } else { node.role == Role::Dialog }
}

pub(crate) fn window_selector(window: Node) -> String {
    generic_selector(&window).unwrap_or_else(|| window.role.to_string())
}

/// Whether it comes and goes by itself, or with the size of the window.
fn is_transient(node: Node) -> bool {
    let is_progress_text =
        node.role == Role::Text && (node.name.ends_with('…') || node.name.ends_with("..."));
    is_progress_text
        || matches!(
            node.role,
            Role::Scrollbar
                | Role::Progressbar
                | Role::Toolbar
                | Role::Tooltip
                | Role::Timer
                | Role::Separator
                | Role::Img
        )
        || node.ancestors().skip(1).any(Node::is_truncated)
}

fn named_selector(node: Node) -> Option<String> {
    generic_selector(&node).filter(|_| !node.name.is_empty() && !is_transient(node))
}

/// A text that the app writes, as opposed to one that a person edits.
fn message_effect(change: &Change, after: &Snapshot) -> Option<(Rank, Effect)> {
    let node = match *change {
        Change::Added(id) => after.node(id),
        Change::Modified { after: id, fields, .. }
            if fields.intersects(ChangedFields::NAME | ChangedFields::VALUE) =>
        {
            after.node(id)
        }
        _ => return None,
    };
    let is_message = matches!(node.role, Role::Text | Role::Status | Role::Alert | Role::Log)
        || (node.role == Role::Textbox && node.is(States::READONLY));
    let selector = message_prefix_selector(&node).filter(|_| is_message && !is_transient(node))?;
    Some((Rank::ValueOrMessage, Effect::Message(selector)))
}

fn element_effect(change: &Change, before: &Snapshot, after: &Snapshot) -> Option<(Rank, Effect)> {
    let node = changed_node(change, before, after);
    match *change {
        Change::Added(_) if is_window(node) => {
            Some((Rank::WindowOpened, Effect::Opened(window_selector(node))))
        }
        Change::Removed(_) if is_window(node) => {
            Some((Rank::WindowClosed, Effect::Closed(window_selector(node))))
        }
        // An app shows a toolbar for the selection after a delay, so an earlier step may be its cause.
        Change::Added(_) if node.role == Role::Toolbar => None,
        Change::Added(_) => {
            Some((Rank::NewElement, Effect::Shown(node.subtree().find_map(named_selector)?)))
        }
        Change::Removed(_) => None,
        Change::Modified { before: old, fields, .. } => {
            modified_selector(before.node(old), node, fields)
                .map(|(rank, selector)| (rank, Effect::Shown(selector)))
        }
    }
}

fn modified_selector(old: Node, new: Node, fields: ChangedFields) -> Option<(Rank, String)> {
    let generic = named_selector(new)?;
    let selector = if fields.contains(ChangedFields::NAME) { generic } else { role_and_name(&new) };
    let is_gained = |state: &&str| {
        VALUE_STATES.contains(state) && !old.states.printed().any(|had| had == *state)
    };
    // Numbers, dates and paths may differ in the next run.
    let is_repeatable = |value: &&String| {
        value.chars().count() <= MAX_VALUE_CHARS
            && !value.contains(|c: char| c.is_ascii_digit() || c == '/')
    };
    Some(match new.states.printed().find(is_gained) {
        Some(state) if new.role == Role::Button => {
            (Rank::ButtonState, format!("{selector}[{state}]"))
        }
        Some(state) => (Rank::State, format!("{selector}[{state}]")),
        None if fields.contains(ChangedFields::NAME) => (Rank::Name, selector),
        None if fields.contains(ChangedFields::VALUE) => {
            let value = quote(new.value.as_ref().filter(is_repeatable)?);
            (Rank::ValueOrMessage, format!("{selector}[value={value}]"))
        }
        // Whether a document or one of its paragraphs reports the focus depends on the layout.
        None if fields.contains(ChangedFields::FOCUS) && new.role != Role::Document => {
            (Rank::Focus, format!("{selector}[focused]"))
        }
        None => return None,
    })
}

/// The effects that the changes could be known by, best first.
pub(crate) fn candidate_effects(
    before: &Snapshot,
    after: &Snapshot,
    changes: &[Change],
) -> Vec<Effect> {
    let is_in_content = |change: &Change| {
        let major = ChangedFields::NAME | ChangedFields::VALUE | ChangedFields::SIZE;
        let is_minor =
            matches!(change, Change::Modified { fields, .. } if !fields.intersects(major));
        !is_minor && !is_transient(changed_node(change, before, after))
    };
    // A replay has its own pace, so a late update may come with another of its steps.
    let changes = changes
        .iter()
        .filter(|change| !changed_node(change, before, after).has(Traits::UPDATES_LATE));
    let mut ranked: Vec<_> =
        changes.clone().filter_map(|change| element_effect(change, before, after)).collect();
    ranked.extend(changes.clone().filter_map(|change| message_effect(change, after)));
    if changes.clone().any(is_in_content) {
        ranked.push((Rank::AnyChange, Effect::Changed));
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    let is_tried =
        |(index, effect): &(usize, Effect)| *index < MAX_TRIED || *effect == Effect::Changed;
    ranked
        .into_iter()
        .map(|(_, effect)| effect)
        .enumerate()
        .filter(is_tried)
        .map(|(_, effect)| effect)
        .collect()
}

/// If the effect tells the two snapshots apart, returns the app's text that it was made of.
pub(crate) fn effect_source(
    call: &Call,
    effect: &Effect,
    before: &mut Snapshot,
    after: &mut Snapshot,
) -> Option<String> {
    let (selector, with, without) = match effect {
        Effect::Opened(selector) | Effect::Shown(selector) => (selector, after, Some(before)),
        Effect::Closed(selector) => (selector, before, Some(after)),
        Effect::Message(selector) => (selector, after, None),
        Effect::Changed => return Some(String::new()),
    };
    let selector = selector.parse().ok()?;
    if let Some(without) = without
        && !find_in_app(call, without, &selector).ok()?.is_empty()
    {
        return None;
    }
    let matches = find_in_app(call, with, &selector).ok().filter(|matches| !matches.is_empty())?;
    let text = |node: Node| {
        format!(
            "{}\n{}\n",
            node.name,
            truncate(node.value.as_deref().unwrap_or_default(), MAX_VALUE_CHARS)
        )
    };
    Some(matches.into_iter().take(MAX_TRIED).map(|id| text(with.node(id))).collect())
}
