//! Merges all that a person does to one control into the value that it ends up with.

use std::ops::Range;
use std::rc::Rc;

use a11y_core::backend::{Button, Click};
use a11y_core::keys::{Chord, Key};
use a11y_core::{Element, Role, States, Traits};

use crate::actions::choose::options::option_name;
use crate::actions::date::spin_buttons::DateLayout;
use crate::codegen::draft::Draft;
use crate::codegen::gesture::GestureKind;
use crate::codegen::literal::{literal_steps, set};
use crate::codegen::scene::{Scene, SceneNode};
use crate::codegen::step::Step;
use crate::codegen::subject::Subject;
use crate::codegen::text_steps::{change_text, place_caret};
use crate::codegen::timeline::{Episode, Freshness};
use crate::command::action::ActionKind;
use crate::report::recording::UnsavedReason;
use crate::snapshot::model::Node;
use crate::snapshot::reader::Reader;

pub(super) struct Edit {
    /// As it was when the person came to it.
    control: SceneNode,
    /// Whether that read came too late to show its first value.
    was_read_late: bool,
    /// For a date or a time that has a spin button for each part.
    date: Option<DateLayout>,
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
    let date = node.ancestors().find(|outer| outer.has(Traits::DATE));
    let control = date.or(node.closest(Role::Combobox)).unwrap_or(node);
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

fn spin_buttons(date: Node<'_>) -> Vec<&Element> {
    date.descendants().filter(|part| part.role == Role::Spinbutton).map(Node::element).collect()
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
        // It goes on to the next part.
        GestureKind::Key(_) if gesture.is_key(Key::Tab) && node.has(Traits::DATE) => true,
        GestureKind::Key(_) if gesture.is_key(Key::Enter) || gesture.is_key(Key::Tab) => {
            adds_text()
        }
        GestureKind::Key(chord) => match chord.key {
            Key::Up | Key::Down | Key::PageUp | Key::PageDown => {
                node.role != Role::Textbox || is_multiline || node.has(Traits::DATE)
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
        let date = Some(control.node()).filter(|node| node.has(Traits::DATE));
        let date =
            date.and_then(|node| DateLayout::read(&reader.call, &spin_buttons(node)).ok()?);
        let mut edit = Self {
            date,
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
        let gesture = &self.latest.gesture;
        let may_have_left = matches!(gesture.kind, GestureKind::Wheel(_))
            || (gesture.is_key(Key::Tab) && self.control.node().has(Traits::DATE));
        Some(&self.control).filter(|_| !may_have_left)
    }

    fn value_in(&self, scene: &Rc<Scene>) -> Option<String> {
        let control = self.control.in_scene(scene)?;
        if control.node().has(Traits::DATE) {
            self.date.as_ref()?.value_of(&spin_buttons(control.node()))
        } else {
            value_of(&control)
        }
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
            node if node.has(Traits::DATE) => Draft::new(None, None),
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
        let [read, later] =
            [&self.latest.last, &self.latest.later].map(|scene| self.value_in(scene));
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
                    && (later.is_empty()
                        || Some(later) == self.value_in(self.control.scene()).as_ref())
            };
            later.filter(|later| !is_reset(later)).or(typed).or(read.filter(|_| !self.has_typed))
        }
    }

    /// `next` is the gesture that has ended it.
    pub(super) fn finish(self, next: Option<&Episode>) -> Vec<Step> {
        let (mut steps, caret) = match self.changed_text() {
            Some((old, new)) => change_text(&self.control, &old, &new),
            None => (self.steps(), None),
        };
        let last = steps.pop().map(|last| last.causing_since(self.control.scene(), &self.latest));
        steps.extend(last);
        steps.extend(next.into_iter().flat_map(|next| self.caret_steps(next, caret)));
        steps
    }

    fn old_value(&self) -> Option<String> {
        self.value_in(self.control.scene()).filter(|_| !self.was_read_late)
    }

    /// What a text of several lines was, and what it has become.
    fn changed_text(&self) -> Option<(String, String)> {
        let node = self.control.node();
        let is_text = node.is(States::MULTILINE)
            && !node.is(States::PASSWORD)
            && !node.has(Traits::UNREAD_VALUE);
        self.old_value().zip(self.final_value()).filter(|(old, new)| is_text && old != new)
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
        let old = self.old_value();
        match (self.final_value().filter(|_| !node.has(Traits::UNREAD_VALUE)), &self.chosen) {
            (Some(new), _) if old.as_ref() != Some(&new) => vec![set(control, new)],
            // The field may start with another value next time.
            (Some(same), _) if self.has_typed_text && !node.is(States::MULTILINE) => {
                vec![set(control, same)]
            }
            (_, Some(option)) if node.role == Role::Combobox => vec![set(control, option)],
            (Some(_), _) => Vec::new(),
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
            (None, _) if node.role == Role::Textbox => Vec::new(),
            (None, _) => self.literal.clone(),
        }
    }

    /// A command that follows, such as Paste, works at the caret or on the selection. `caret` is where the
    /// steps so far leave it.
    fn caret_steps(&self, next: &Episode, caret: Option<usize>) -> Vec<Step> {
        let (node, text) = (self.control.node(), self.final_value());
        // Keys that are repeated as they were pressed put it in the right place themselves.
        let is_literal = text.is_none() && self.has_typed;
        let is_text = node.role == Role::Textbox && !node.has(Traits::DATE);
        if !is_text || node.is(States::PASSWORD) || is_literal {
            return Vec::new();
        }
        let is_command = is_shortcut(next) || next.gesture.is_key(Key::Insert);
        let is_multiline = node.is(States::MULTILINE);
        let Some(selection) = self.final_selection(text.as_deref()) else {
            let unknown = ActionKind::Click(None);
            let step = Step::unsaved(unknown, self.control.window(), UnsavedReason::TooFast);
            return Vec::from_iter((is_command && is_multiline).then_some(step));
        };
        let is_at_end = text.as_ref().is_some_and(|text| text.chars().count() == selection.start);
        // Many fields select all their text when they take the focus.
        let is_chosen = !selection.is_empty()
            && !matches!(&self.latest.gesture.kind, GestureKind::Click(_, click) if *click == Click::default());
        let is_needed = match caret {
            _ if is_chosen => true,
            Some(caret) => selection != (caret..caret),
            // A button is far more likely to submit the text than to write at its end.
            None if is_multiline => is_command || !(is_at_end && self.has_typed),
            None => is_command && !is_at_end,
        };
        if !is_needed {
            return Vec::new();
        }
        place_caret(&self.control, text.as_deref(), selection)
    }

    fn final_selection(&self, text: Option<&str>) -> Option<Range<usize>> {
        let read = |scene: &Rc<Scene>| {
            let is_current =
                scene.began >= self.latest.gesture.ended && self.value_in(scene).as_deref() == text;
            self.control.in_scene(scene).filter(|_| is_current)?.node().selection.clone()
        };
        let typed = || self.draft.selection().filter(|_| self.draft.text().as_deref() == text);
        read(&self.latest.last).or_else(typed).or_else(|| read(&self.latest.later))
    }
}

fn is_shortcut(episode: &Episode) -> bool {
    matches!(&episode.gesture.kind, GestureKind::Key(chord) if matches!(chord.key, Key::Char(_) | Key::Function(_)))
}
