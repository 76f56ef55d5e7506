//! Merges all that a person does to one control into the value that it ends up with.

use a11y_core::backend::Button;
use a11y_core::keys::{Chord, Key};
use a11y_core::range::Span;
use a11y_core::{Role, States, Traits};

use crate::actions::choose::options::option_name;
use crate::codegen::draft::Draft;
use crate::codegen::gesture::GestureKind;
use crate::codegen::literal::{key, literal_steps, set, typed};
use crate::codegen::scene::SceneNode;
use crate::codegen::step::Step;
use crate::codegen::subject::Subject;
use crate::codegen::timeline::{Episode, Freshness};
use crate::command::action::{ActionKind, Excerpt, NamedAction};
use crate::command::text::Typing;
use crate::report::recording::UnsavedReason;
use crate::snapshot::model::Node;
use crate::snapshot::reader::Reader;

pub(super) struct Edit {
    /// As it was when the person came to it.
    control: SceneNode,
    /// Whether that read came too late to show its first value.
    was_read_late: bool,
    draft: Draft,
    has_typed: bool,
    /// Whether any of those keys was a character.
    has_typed_text: bool,
    /// The name of the option that was clicked in its list.
    chosen: Option<String>,
    /// The gestures as they were made, for a control that does not tell its value.
    literal: Vec<Step>,
    latest: Episode,
}

/// The control that holds a value, of this element and those that it is in.
fn control_of(node: Node) -> Option<Node> {
    let control = node.closest(Role::Combobox).unwrap_or(node);
    let is_set =
        matches!(control.role, Role::Textbox | Role::Spinbutton | Role::Slider | Role::Combobox);
    let is_special = control.ancestors().any(|outer| {
        outer.traits.intersects(Traits::TERMINAL | Traits::ITEM_EDITOR | Traits::SHEET)
    });
    let is_fixed = control.is(States::DISABLED)
        || (control.role == Role::Textbox && control.is(States::READONLY));
    (is_set && !is_special && !is_fixed && control.blocker().is_none()).then_some(control)
}

fn value_of(control: &SceneNode) -> Option<String> {
    let holder = control.node().subtree().find(|part| part.value.is_some())?;
    holder.value.clone().filter(|_| holder.length.is_none())
}

fn edits(episode: &Episode, control: &SceneNode) -> bool {
    let (node, gesture) = (control.node(), &episode.gesture);
    let is_multiline = node.is(States::MULTILINE);
    let length =
        |scene| control.in_scene(scene).as_ref().and_then(value_of).map(|value| value.len());
    // In a chat, Enter sends the text instead.
    let adds_text = || {
        is_multiline && length(&episode.after).max(length(&episode.last)) > length(&episode.before)
    };
    match &gesture.kind {
        GestureKind::Click(_, click) => click.button != Button::Right,
        GestureKind::Drag(..) | GestureKind::Wheel(_) => true,
        GestureKind::Typing(_) => !has_passed_focus_on(episode, control),
        GestureKind::Key(_) if gesture.is_key(Key::Enter) || gesture.is_key(Key::Tab) => {
            adds_text()
        }
        GestureKind::Key(chord) => match chord.key {
            Key::Up | Key::Down | Key::PageUp | Key::PageDown => {
                node.role != Role::Textbox || is_multiline
            }
            _ => false,
        },
        GestureKind::Elsewhere => false,
    }
}

/// As the boxes of a code do, each of which takes one digit.
fn has_passed_focus_on(episode: &Episode, control: &SceneNode) -> bool {
    let Some(focus) = episode.last.focus().filter(|_| episode.last.began >= episode.gesture.began)
    else {
        return false;
    };
    let is_other = control_of(focus.node()).is_some_and(|other| other.handle != *control.handle());
    is_other
        && focus.in_scene(&episode.before).is_some_and(|old| old.node().value != focus.node().value)
}

impl Edit {
    /// None if the gesture does not edit a control.
    pub(super) fn start(reader: &Reader, episode: &Episode, subject: &Subject) -> Option<Self> {
        let element = subject.element()?;
        let control = element.moved_to(control_of(element.node())?);
        if !edits(episode, &control) {
            return None;
        }
        let earlier = control.in_scene(&episode.before);
        let mut edit = Self {
            was_read_late: earlier.is_none(),
            control: earlier.unwrap_or(control),
            draft: Draft::new(None, None),
            has_typed: false,
            has_typed_text: false,
            chosen: None,
            literal: Vec::new(),
            latest: episode.clone(),
        };
        edit.add(reader, episode, subject);
        Some(edit)
    }

    /// The control, unless the last gesture may have left the focus elsewhere.
    pub(super) fn focused_control(&self) -> Option<&SceneNode> {
        Some(&self.control).filter(|_| !matches!(self.latest.gesture.kind, GestureKind::Wheel(_)))
    }

    /// Takes the gesture in, if it is for the same control or for its list of choices.
    pub(super) fn continue_with(
        &mut self,
        reader: &Reader,
        episode: &Episode,
        subject: &Subject,
    ) -> bool {
        // The person may be fetching a text to paste, or writing through an on-screen keyboard.
        if matches!(subject, Subject::OtherApp) {
            self.latest = episode.clone();
            return true;
        }
        let Some(element) = subject.element() else { return false };
        let is_own = control_of(element.node())
            .is_some_and(|control| control.handle == *self.control.handle());
        let continues =
            (is_own && edits(episode, &self.control)) || self.is_for_list(episode, element);
        if continues {
            self.add(reader, episode, subject);
        }
        continues
    }

    fn is_for_list(&self, episode: &Episode, element: &SceneNode) -> bool {
        let now = self.control.in_scene(&episode.before);
        let is_combobox = self.control.node().role == Role::Combobox;
        let has_new_popup = episode.before.has_popup() && !self.control.scene().has_popup();
        let is_open =
            has_new_popup || now.as_ref().is_some_and(|now| now.node().is(States::EXPANDED));
        match episode.gesture.point() {
            Some(point) => {
                let is_new = element.in_scene(self.control.scene()).is_none();
                let is_option = element.node().item().is_some() && (is_combobox || has_new_popup);
                (is_option && is_new)
                    || episode
                        .before
                        .native_at(point)
                        .is_some_and(|native| native.popup && has_new_popup)
            }
            // In a field with suggestions, Enter may also submit what was typed.
            None if episode.gesture.is_key(Key::Enter) => {
                is_open && !self.control.node().subtree().any(|part| part.is(States::EDITABLE))
            }
            None => {
                is_open
                    && (is_combobox || !episode.gesture.is_key(Key::Tab))
                    && !is_shortcut(episode)
            }
        }
    }

    fn add(&mut self, reader: &Reader, episode: &Episode, subject: &Subject) {
        let was_typing =
            self.has_typed && matches!(self.latest.gesture.kind, GestureKind::Typing(_));
        match &episode.gesture.kind {
            GestureKind::Typing(chords) => {
                if !was_typing {
                    self.draft = self.draft_before(episode);
                }
                self.draft.press_all(chords);
                self.has_typed = true;
                self.has_typed_text |= chords.iter().any(Chord::types_character);
            }
            _ if self.control.node().is(States::PASSWORD) => {}
            _ => self.draft = Draft::new(None, None),
        }
        let clicked =
            subject.element().filter(|_| matches!(episode.gesture.kind, GestureKind::Click(..)));
        let option = clicked.and_then(|it| {
            it.node().item().or(Some(it.node()).filter(|node| node.role.is_menu_item()))
        });
        let option = option.filter(|option| {
            !self.control.node().ancestors().any(|outer| outer.handle == option.handle)
        });
        self.chosen = option
            .map(|option| option_name(option.tree(), option.index()).to_owned())
            .filter(|name| !name.is_empty());
        self.literal.extend(literal_steps(reader, episode, subject));
        self.latest = episode.clone();
    }

    fn draft_before(&self, episode: &Episode) -> Draft {
        let Some(field) = self.control.in_scene(&episode.before) else {
            return Draft::new(None, None);
        };
        let is_fresh = episode.freshness == Freshness::Fresh;
        match field.node() {
            node if node.is(States::PASSWORD) && self.has_typed => self.draft.clone(),
            node if node.is(States::PASSWORD) => Draft::new(Some(""), None),
            _ if self.has_typed && !is_fresh => Draft::new(None, None),
            node => Draft::new(
                value_of(&field).as_deref(),
                node.focused().and_then(|it| it.selection.clone()).filter(|_| is_fresh),
            ),
        }
    }

    /// The read just before the next gesture may lack the last keys, and in the one after it the app may
    /// have cleared or closed the field.
    fn final_value(&self) -> Option<String> {
        let [read, later] = [&self.latest.last, &self.latest.later]
            .map(|scene| self.control.in_scene(scene).as_ref().and_then(value_of));
        let typed = self.draft.text();
        let is_cut_short = later.is_none()
            && typed
                .as_ref()
                .zip(read.as_ref())
                .is_some_and(|(typed, read)| typed.starts_with(read));
        if typed.is_some() && (typed == read || typed == later || is_cut_short) {
            typed
        } else if self.latest.is_last_complete && read.is_some() {
            read
        } else {
            let is_reset = |later: &String| {
                self.has_typed
                    && (later.is_empty() || Some(later) == value_of(&self.control).as_ref())
            };
            later.filter(|later| !is_reset(later)).or(typed).or(read.filter(|_| !self.has_typed))
        }
    }

    pub(super) fn finish(self) -> Vec<Step> {
        let mut steps = self.steps();
        let last = steps.pop().map(|last| last.causing_since(self.control.scene(), &self.latest));
        steps.extend(last);
        steps
    }

    fn steps(&self) -> Vec<Step> {
        let (control, node) = (self.control.clone(), self.control.node());
        let has_become_password =
            control.in_scene(&self.latest.later).is_some_and(|now| now.node().is(States::PASSWORD));
        if node.is(States::PASSWORD) || has_become_password {
            // The text only tells one password from another, and is not saved.
            let text = self.draft.text().unwrap_or_else(|| format!("\0{}", node.handle.key));
            let field = control
                .in_scene(&self.latest.later)
                .filter(|_| !node.is(States::PASSWORD))
                .unwrap_or(control);
            return Vec::from_iter(self.has_typed.then(|| set(field, text)));
        }
        let old = value_of(&control).filter(|_| !self.was_read_late);
        match (self.final_value().filter(|_| !node.has(Traits::UNREAD_VALUE)), &self.chosen) {
            (Some(new), _) if old.as_ref() != Some(&new) => {
                match old.filter(|_| node.is(States::MULTILINE)) {
                    Some(old) => text_change(control, &old, &new),
                    None => vec![set(control, new)],
                }
            }
            // The field may start with another value next time.
            (Some(same), _) if self.has_typed_text && !node.is(States::MULTILINE) => {
                vec![set(control, same)]
            }
            (_, Some(option)) if node.role == Role::Combobox => vec![set(control, option)],
            (Some(_), _) => Vec::from_iter(self.selection()),
            (None, _) if old.is_some() && self.has_typed => {
                vec![Step::unsaved(
                    set(control.clone(), "").kind,
                    control.window(),
                    UnsavedReason::TooFast,
                )]
            }
            // Where a click has put the caret in a text that is too long to read is not known.
            (None, _) if node.role == Role::Textbox && self.has_typed => {
                let unknown_caret =
                    Step::unsaved(ActionKind::Click(None), control.window(), UnsavedReason::Pixel);
                let steps = self.literal.iter().map(|step| {
                    if matches!(step.kind, ActionKind::Click(_)) { &unknown_caret } else { step }
                });
                steps.cloned().collect()
            }
            (None, _) => self.literal.clone(),
        }
    }

    /// What is selected matters to a command that follows, such as Copy.
    fn selection(&self) -> Option<Step> {
        let now = self
            .control
            .in_scene(&self.latest.last)
            .filter(|now| now.node().role == Role::Textbox)?;
        let selected = now.node().selection.clone().filter(|range| !range.is_empty())?;
        let is_plain_click = matches!(&self.latest.gesture.kind, GestureKind::Click(_, click) if click.count == 1 && click.modifiers.is_empty());
        (!is_plain_click).then(|| {
            select(
                self.control.clone(),
                Excerpt { text: None, range: Some(Span { rows: selected, columns: None }) },
            )
        })
    }
}

fn is_shortcut(episode: &Episode) -> bool {
    matches!(&episode.gesture.kind, GestureKind::Key(chord) if matches!(chord.key, Key::Char(_) | Key::Function(_)))
}

fn select(field: SceneNode, excerpt: Excerpt) -> Step {
    Step::new(ActionKind::Perform { action: NamedAction::SelectText, excerpt }, field)
}

/// Writes only what has changed in a text of several lines, as the rest may be different next time.
fn text_change(field: SceneNode, old: &str, new: &str) -> Vec<Step> {
    // An editor would indent typed lines, and close typed brackets.
    let write = |text: String| typed(field.window(), text, Typing::Paste);
    let (old, new): (Vec<_>, Vec<_>) = (old.chars().collect(), new.chars().collect());
    let start = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let end = old[start..]
        .iter()
        .rev()
        .zip(new[start..].iter().rev())
        .take_while(|(a, b)| a == b)
        .count();
    if start + end == 0 {
        return vec![set(field.clone(), String::from_iter(new))];
    }
    if start == old.len() {
        return vec![key(field.clone(), "Ctrl+End"), write(new[start..].iter().collect())];
    }
    // Whole lines are replaced, and the step names them, so that it fails on a text that has others there.
    let start =
        old[..start.saturating_sub(1)].iter().rposition(|&c| c == '\n').map_or(0, |at| at + 1);
    let end = old[old.len() - end..].iter().skip(1).skip_while(|&&c| c != '\n').count();
    let (replaced, written) =
        (start..old.len() - end, String::from_iter(&new[start..new.len() - end]));
    let excerpt = Excerpt {
        text: Some(old[replaced.clone()].iter().collect()),
        range: Some(Span { rows: replaced, columns: None }),
    };
    vec![
        select(field.clone(), excerpt),
        if written.is_empty() { key(field.window(), "Delete") } else { write(written) },
    ]
}
