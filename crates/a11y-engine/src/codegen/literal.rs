//! The steps that repeat one gesture as it was made.

use std::time::Duration;

use a11y_core::backend::{Button, Click};
use a11y_core::keys::{Chord, Key, Modifier};
use a11y_core::{OnScreen, Point, Role, States, Traits};

use crate::codegen::gesture::{GestureKind, Piece, pieces};
use crate::codegen::scene::SceneNode;
use crate::codegen::step::{Step, changed_handles};
use crate::codegen::subject::{Subject, is_in_content, operated};
use crate::codegen::timeline::{Episode, Freshness};
use crate::command::action::{ActionKind, Excerpt, NamedAction, WindowAction};
use crate::command::text::{TextSource, Typing};
use crate::policy::destructive::{is_native_document, is_text_editor};
use crate::report::recording::UnsavedReason;
use crate::snapshot::model::Node;
use crate::snapshot::reader::Reader;

pub(super) fn set(target: SceneNode, value: impl Into<String>) -> Step {
    Step::new(ActionKind::Set { value: TextSource::Literal(value.into()), range: None }, target)
}

pub(super) fn key(target: SceneNode, keys: impl Into<String>) -> Step {
    Step::new(ActionKind::Key { keys: keys.into(), hold: Duration::ZERO }, target)
}

pub(super) fn typed(target: SceneNode, text: impl Into<String>, method: Typing) -> Step {
    Step::new(ActionKind::Type { text: TextSource::Literal(text.into()), method }, target)
}

pub(super) fn literal_steps(reader: &Reader, episode: &Episode, subject: &Subject) -> Vec<Step> {
    let mut steps = match (subject, &episode.gesture.kind) {
        (Subject::OtherApp, _) | (_, GestureKind::Wheel(_) | GestureKind::Elsewhere) => Vec::new(),
        (_, GestureKind::Key(chord)) if has_left_app(episode, chord) => Vec::new(),
        (Subject::Border(window), _) => Vec::from_iter(closing(episode, window)),
        // The keys may have been a password, so they are left out.
        (Subject::Unknown(window), GestureKind::Typing(_)) => {
            let kind = ActionKind::Set { value: TextSource::Literal(String::new()), range: None };
            vec![Step::unsaved(kind, window.clone(), UnsavedReason::TooFast)]
        }
        (Subject::Unknown(window), _) => {
            vec![Step::unsaved(ActionKind::Click(None), window.clone(), UnsavedReason::TooFast)]
        }
        (Subject::Element(element), GestureKind::Click(_, click)) => {
            Vec::from_iter(click_step(episode, element, click))
        }
        (Subject::Element(element), &GestureKind::Drag(_, to, button)) => {
            Vec::from_iter(drag_step(reader, episode, element, to, button))
        }
        (Subject::Element(holder), GestureKind::Key(chord)) => {
            key_steps(episode, holder, std::slice::from_ref(chord))
        }
        (Subject::Element(holder), GestureKind::Typing(chords)) => {
            key_steps(episode, holder, chords)
        }
    };
    let last = steps.pop().map(|last| last.causing(episode));
    steps.extend(last);
    steps
}

/// Both apps and desktops have shortcuts with Ctrl+Alt. Those of a desktop take the focus elsewhere.
fn has_left_app(episode: &Episode, chord: &Chord) -> bool {
    [Modifier::Ctrl, Modifier::Alt].iter().all(|held| chord.modifiers.contains(held))
        && episode.settled.focused_native().is_none()
        && !episode.settled.app().is_empty()
}

fn closing(episode: &Episode, window: &SceneNode) -> Option<Step> {
    let has_closed = window.in_scene(&episode.settled).is_none();
    let has_asked =
        episode.settled.app().dialogs().count() > episode.before.app().dialogs().count();
    let is_click = matches!(episode.gesture.kind, GestureKind::Click(..));
    (is_click && (has_closed || has_asked))
        .then(|| Step::new(ActionKind::Window(WindowAction::Close), window.clone()))
}

/// A step that gives a toggle the state that the gesture has given it.
fn toggling(episode: &Episode, toggle: &SceneNode) -> Option<Step> {
    let now = toggle.in_scene(&episode.last).filter(|_| episode.freshness == Freshness::Fresh)?;
    let (old, new) = (toggle.node(), now.node());
    let is_toggle = (old.role.is_toggle() && !old.role.is_menu_item())
        || (old.role == Role::Cell && old.is(States::CHECKABLE));
    let has_toggled = old.is(States::CHECKED) != new.is(States::CHECKED) && !new.is(States::MIXED);
    (is_toggle && has_toggled && (old.role != Role::Radio || new.is(States::CHECKED)))
        .then(|| set(toggle.clone(), new.is(States::CHECKED).to_string()))
}

/// A click on a row's triangle.
fn folding(episode: &Episode, element: &SceneNode) -> Option<Step> {
    let item =
        element.moved_to(element.node().item().filter(|_| !element.node().role.is_control())?);
    let states = item.in_scene(&episode.last)?.node().states - item.node().states;
    let folds =
        [(States::EXPANDED, NamedAction::Expand), (States::COLLAPSED, NamedAction::Collapse)];
    let (_, action) = folds
        .into_iter()
        .find(|(state, _)| states.contains(*state) && !states.contains(States::SELECTED))?;
    Some(Step::new(ActionKind::Perform { action, excerpt: Excerpt::default() }, item))
}

fn has_effect(episode: &Episode, element: &SceneNode) -> bool {
    let before = element.node().snapshot();
    episode
        .settled
        .counterpart(before)
        .is_none_or(|after| !changed_handles(before, after).is_empty())
}

/// Whether what it does depends on where in it the pointer is.
fn is_drawn_on(node: Node) -> bool {
    let is_in_text =
        node.ancestors().any(|outer| is_native_document(&outer) && !outer.text().trim().is_empty());
    (node.unread.is_some() && node.is_leaf()) || (is_in_text && !node.role.is_control())
}

fn click_step(episode: &Episode, element: &SceneNode, click: &Click) -> Option<Step> {
    let (node, is_plain) = (element.node(), *click == Click::default());
    let kind = ActionKind::Click((!is_plain).then(|| click.clone()));
    if is_plain && let Some(step) = toggling(episode, element).or_else(|| folding(episode, element))
    {
        return Some(step);
    }
    let target = match node.role {
        Role::Scrollbar => return None,
        _ if node.is(States::DISABLED) || node.blocker().is_some() => return None,
        _ if is_drawn_on(node) => {
            return Some(Step::unsaved(kind, element.window(), UnsavedReason::Pixel));
        }
        // A click selects the whole row, but it matters which cell is edited or has a menu.
        Role::Cell if is_plain && !node.has(Traits::SHEET) && !is_next_edited(episode, element) => {
            node.item().filter(|row| row.is(States::SELECTABLE)).unwrap_or(node)
        }
        role if role.is_control()
            || role.is_item()
            || role.is_cell()
            || node.is(States::CLICKABLE) =>
        {
            node
        }
        _ => return background_click(episode, element, kind),
    };
    Some(Step::new(kind, element.moved_to(target)))
}

/// Whether the cell has taken the focus for itself, so that keys will go to it and not to its row.
fn is_next_edited(episode: &Episode, cell: &SceneNode) -> bool {
    cell.node().is(States::EDITABLE)
        && episode.last.focus().is_some_and(|focus| focus.handle() == cell.handle())
}

/// A click on something that is not known to take one, such as a label or a margin.
fn background_click(episode: &Episode, element: &SceneNode, kind: ActionKind) -> Option<Step> {
    // A label passes its click on to its control, which takes the focus.
    let labelled = episode.last.focus().and_then(|focus| focus.in_scene(&episode.before));
    if let Some(step) = labelled.and_then(|control| toggling(episode, &control)) {
        return Some(step);
    }
    let node = element.node();
    let is_named = !node.is_root() && (!node.name.is_empty() || is_text_editor(&node));
    let opens_menu = !episode.before.has_popup() && episode.settled.has_popup();
    // A page's script may handle a click on any text or image, and show nothing of it.
    let may_be_handled = is_named && node.is_leaf() && node.has(Traits::WEB);
    if !(has_effect(episode, element) || opens_menu || may_be_handled) {
        None
    } else if is_named || (!node.is_root() && matches!(kind, ActionKind::Click(Some(_)))) {
        Some(Step::new(kind, element.clone()))
    } else {
        closing(episode, &element.window())
            .or_else(|| Some(Step::unsaved(kind, element.window(), UnsavedReason::Pixel)))
    }
}

fn drag_step(
    reader: &Reader,
    episode: &Episode,
    from: &SceneNode,
    to: Point<OnScreen>,
    button: Button,
) -> Option<Step> {
    let end =
        episode.before.element_at(reader, to, episode.gesture.began).map(|end| operated(&end));
    let node = from.node();
    let is_whole = |node: Node| !node.is_root() && !is_drawn_on(node);
    match end {
        _ if node.role == Role::Scrollbar => None,
        // The hand has slipped.
        Some(end)
            if end.handle() == from.handle()
                && (node.role.is_control() || node.item().is_some()) =>
        {
            click_step(episode, from, &Click { button, ..Click::default() })
        }
        _ if !is_drawn_on(node) && !has_effect(episode, from) => None,
        Some(end) if end.handle() != from.handle() && is_whole(node) && is_whole(end.node()) => {
            Some(Step::drag(from.clone(), end, button))
        }
        _ => Some(Step::unsaved(
            Step::drag(from.clone(), from.clone(), button).kind,
            from.window(),
            UnsavedReason::Pixel,
        )),
    }
}

fn key_steps(episode: &Episode, holder: &SceneNode, chords: &[Chord]) -> Vec<Step> {
    let (node, gesture) = (holder.node(), &episode.gesture);
    let activates = match node.role {
        Role::Button => gesture.is_key(Key::Char(' ')) || gesture.is_key(Key::Enter),
        Role::Link => gesture.is_key(Key::Enter),
        role => role.is_toggle() && gesture.is_key(Key::Char(' ')),
    };
    if activates {
        return Vec::from_iter(click_step(episode, holder, &Click::default()));
    }
    let is_in_content = is_in_content(node);
    // Later steps name their own targets.
    let cannot_be_named = |now: SceneNode| {
        !(now.node().role.is_control() || now.node().is_root() || now.node().is_page())
    };
    if gesture.is_key(Key::Tab)
        && !is_in_content
        && !(episode.is_last_complete && episode.last.focus().is_some_and(cannot_be_named))
    {
        return Vec::new();
    }
    // A replay clicks without moving the focus, so keys must name what they are for.
    let is_named = !is_in_content
        && (node.role.is_control() || node.item().is_some())
        && !node.role.is_menu_item()
        && !episode.before.has_popup();
    let mut target = if is_named { holder.clone() } else { holder.window() };
    let mut step = |piece| {
        // The focus stays where the keys before have left it.
        let target = std::mem::replace(&mut target, holder.window());
        match piece {
            Piece::Text(text) => typed(target, text, Typing::Keys(Duration::ZERO)),
            Piece::Keys(keys) => key(target, keys.join(" ")),
        }
    };
    pieces(chords).into_iter().map(&mut step).collect()
}
