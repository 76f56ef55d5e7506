//! Works out which element a gesture was aimed at.

use a11y_core::keys::Chord;
use a11y_core::{OnScreen, Point, Role, States, Traits};

use crate::codegen::gesture::{GestureKind, Piece, pieces};
use crate::codegen::scene::SceneNode;
use crate::codegen::timeline::{Episode, Freshness};
use crate::policy::destructive::is_native_document;
use crate::snapshot::model::Node;
use crate::snapshot::reader::Reader;

/// What a gesture was aimed at.
#[derive(Clone)]
pub(super) enum Subject {
    Element(SceneNode),
    /// The title bar or the border of this window.
    Border(SceneNode),
    /// Something in this window that no read shows.
    Unknown(SceneNode),
    OtherApp,
}

impl Subject {
    /// `edited` is the control that the person is in the middle of editing.
    pub(super) fn of(reader: &Reader, episode: &Episode, edited: Option<&SceneNode>) -> Self {
        match (&episode.gesture.kind, episode.gesture.point()) {
            (GestureKind::Elsewhere, _) => Self::OtherApp,
            (_, Some(point)) => Self::at(reader, episode, point),
            (_, None) => Self::of_keys(episode, edited),
        }
    }

    pub(super) fn element(&self) -> Option<&SceneNode> {
        match self {
            Self::Element(element) => Some(element),
            Self::Border(_) | Self::Unknown(_) | Self::OtherApp => None,
        }
    }

    fn unknown(episode: &Episode) -> Self {
        episode
            .before
            .active_window()
            .or_else(|| episode.after.active_window())
            .map_or(Self::OtherApp, Self::Unknown)
    }

    fn at(reader: &Reader, episode: &Episode, point: Point<OnScreen>) -> Self {
        let at = episode.gesture.began;
        let [seen, seen_after] = [&episode.before, &episode.after]
            .map(|scene| scene.element_at(reader, point, at).map(|it| operated(&it)));
        let is_certain = match (episode.freshness, &seen) {
            (Freshness::Fresh, _) => true,
            // Typing may filter a list.
            (Freshness::LacksTyping, Some(seen)) if seen.node().item().is_none() => true,
            _ => {
                let identity =
                    |it: &SceneNode| (it.handle().clone(), it.node().item().map(Node::text));
                seen.as_ref().map(identity) == seen_after.as_ref().map(identity)
                    && (episode.freshness != Freshness::Covered || seen.is_none())
            }
        };
        match seen {
            _ if !is_certain => Self::unknown(episode),
            None => Self::OtherApp,
            Some(seen)
                if episode
                    .before
                    .native_at(point)
                    .is_some_and(|native| !native.client.contains(point)) =>
            {
                Self::Border(seen.window())
            }
            Some(seen) => Self::Element(seen),
        }
    }

    fn of_keys(episode: &Episode, edited: Option<&SceneNode>) -> Self {
        let Episode { gesture, before, .. } = episode;
        let edited =
            edited.map(|control| control.in_scene(before).unwrap_or_else(|| control.clone()));
        let focus = match &gesture.kind {
            GestureKind::Typing(chords) => field_that_took(episode, chords, edited.as_ref())
                .or_else(|| focus_for(episode, edited)),
            // A key such as Enter means the same wherever the steps before it have left the focus.
            _ => focus_for(episode, edited).or_else(|| before.active_window()),
        };
        focus.map_or_else(|| Self::unknown(episode), Self::Element)
    }
}

/// The field whose text has come to hold what was typed. That is better proof than any report of the focus.
fn field_that_took(
    episode: &Episode,
    chords: &[Chord],
    edited: Option<&SceneNode>,
) -> Option<SceneNode> {
    let text = pieces(chords).into_iter().rev().find_map(|piece| match piece {
        Piece::Text(text) => Some(text),
        Piece::Keys(_) => None,
    })?;
    let has_taken = |field: &SceneNode, test: fn(&str, &str) -> bool| {
        let values = [&episode.last, &episode.later]
            .map(|scene| field.in_scene(scene).and_then(|now| now.node().value.clone()));
        field.node().is(States::EDITABLE)
            && values
                .iter()
                .flatten()
                .any(|now| Some(now) != field.node().value.as_ref() && test(now, &text))
    };
    let focused = [&episode.during, &episode.last]
        .into_iter()
        .filter_map(|scene| scene.focus()?.in_scene(&episode.before));
    let likely = edited
        .cloned()
        .into_iter()
        .chain(focused)
        .find(|field| has_taken(field, |now, text| now.contains(text)));
    // Keys that a sheet or a document takes may also show in a field, such as the formula bar.
    let is_in_content = episode.before.focus().is_some_and(|focus| is_in_content(focus.node()));
    let mut others = episode
        .before
        .nodes()
        .filter(|field| !is_in_content && has_taken(field, |now, text| now == text));
    likely.or_else(|| others.next().filter(|_| others.next().is_none()))
}

/// `edited` is the control that the gesture before was for. The app reports a new focus only after a moment.
fn focus_for(episode: &Episode, edited: Option<SceneNode>) -> Option<SceneNode> {
    let Episode { gesture, before, .. } = episode;
    // Typing does not move the focus, so a read from the middle of it will do too.
    let reads = [before, &episode.during, &episode.last];
    let reads =
        &reads[..if matches!(gesture.kind, GestureKind::Typing(_)) { reads.len() } else { 1 }];
    let certain = reads
        .iter()
        .find(|scene| scene.began >= episode.focus_settled_at)
        .and_then(|scene| scene.focus());
    let unmoved = || {
        let (old, new) = (before.focus()?, episode.after.focus()?);
        let is_same = old.handle() == new.handle()
            || (is_in_content(old.node()) && is_in_content(new.node()));
        is_same.then_some(old)
    };
    match (certain, edited) {
        (Some(focus), Some(edited)) if focus.node().is_root() || focus.node().is_page() => {
            Some(edited)
        }
        (certain, edited) => certain.or(edited).or_else(unmoved),
    }
}

/// Whether it is in something that takes keys at a place of its own, as opposed to a form's control.
pub(super) fn is_in_content(node: Node) -> bool {
    let is_content = |outer: Node| {
        outer.traits.intersects(Traits::SHEET | Traits::TERMINAL | Traits::ITEM_EDITOR)
            || is_native_document(&outer)
    };
    node.ancestors().any(is_content) || !node.window().has_tree()
}

/// The control, the cell or the item that a click on this element operates.
pub(super) fn operated(element: &SceneNode) -> SceneNode {
    let is_operated = |node: &Node| {
        node.role.is_control()
            || node.role.is_item()
            || node.role.is_cell()
            || node.role == Role::Scrollbar
            || node.is(States::CLICKABLE)
    };
    let found = element.node().ancestors().find(is_operated).unwrap_or(element.node());
    // The arrows of a spin button and the button of a combo box are only ways to set it.
    let whole = found.ancestors().find(|outer| {
        matches!(outer.role, Role::Spinbutton | Role::Combobox) && found.role == Role::Button
    });
    element.moved_to(whole.unwrap_or(found))
}
