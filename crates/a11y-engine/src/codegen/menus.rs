//! Merges the gestures that open menus and choose an entry into one path.

use std::rc::Rc;

use a11y_core::backend::Button;
use a11y_core::keys::Key;
use a11y_core::{Handle, Role, States, Traits};

use crate::actions::menu::entries::is_menu_entry;
use crate::codegen::gesture::GestureKind;
use crate::codegen::literal::literal_steps;
use crate::codegen::scene::{Scene, SceneNode};
use crate::codegen::step::Step;
use crate::codegen::subject::{Subject, operated};
use crate::codegen::timeline::{Episode, Freshness};
use crate::command::action::ActionKind;
use crate::snapshot::model::Node;
use crate::snapshot::reader::Reader;

pub(super) struct OpenMenu {
    /// The app before the first menu opened.
    start: Rc<Scene>,
    /// The element whose context menu it is.
    context: Option<SceneNode>,
    /// The entries that were seen to open a menu, outermost first.
    openers: Vec<SceneNode>,
    /// The gestures as they were made, for when the entry that they chose cannot be told.
    literal: Vec<Step>,
}

pub(super) enum MenuProgress {
    StillOpen,
    Closed(Vec<Step>),
    /// The gesture was not for the menu.
    Left,
}

/// The entries that `scene` has and `start` has not.
fn new_entries<'a>(start: &'a Rc<Scene>, scene: &'a Rc<Scene>) -> impl Iterator<Item = SceneNode> {
    let is_in_menu = |node: Node| {
        let is_in_popup = node.window().is_popup()
            || node.ancestors().any(|outer| outer.role == Role::Menu || outer.has(Traits::SURFACE));
        (node.role.is_menu_item() || (is_in_popup && is_menu_entry(&node)))
            && node.closest(Role::Combobox).is_none()
    };
    // The menu bar of a new window is not an open menu.
    let is_in_bar = |node: Node| node.parent().is_some_and(|parent| parent.role == Role::Menubar);
    scene.nodes().filter(move |it| {
        is_in_menu(it.node()) && !is_in_bar(it.node()) && it.in_scene(start).is_none()
    })
}

fn opens_menu(episode: &Episode, entry: &SceneNode) -> bool {
    entry.node().has(Traits::OPENS_MENU)
        || new_entries(&episode.before, &episode.settled).next().is_some()
}

impl OpenMenu {
    /// None if the gesture has opened no menu.
    pub(super) fn start(
        reader: &Reader,
        episode: &Episode,
        subject: &Subject,
    ) -> Option<(Self, MenuProgress)> {
        let element = subject.element()?;
        let has_opened = [&episode.during, &episode.after, &episode.last]
            .into_iter()
            .any(|scene| new_entries(&episode.before, scene).next().is_some());
        let is_context = match &episode.gesture.kind {
            GestureKind::Click(_, click) => click.button == Button::Right,
            GestureKind::Drag(.., button) => *button == Button::Right,
            GestureKind::Key(chord) => {
                chord.key == Key::Menu
                    || (chord.key == Key::Function(10) && !chord.modifiers.is_empty())
            }
            _ => return None,
        };
        let is_pressed = episode.gesture.point().is_some() || episode.gesture.is_key(Key::Enter);
        let is_opener = is_pressed && !is_context && is_menu_entry(&element.node());
        if !has_opened || (is_pressed && !is_context && !is_opener) {
            return None;
        }
        let mut menu = Self {
            start: episode.before.clone(),
            context: is_context.then(|| element.clone()),
            openers: Vec::from_iter(is_opener.then(|| element.clone())),
            literal: Vec::new(),
        };
        let progress = match menu.released_on(reader, episode) {
            Some(entry) => menu.choose(episode, &entry, Vec::new()),
            None => {
                menu.literal = literal_steps(reader, episode, subject);
                MenuProgress::StillOpen
            }
        };
        Some((menu, progress))
    }

    /// The entry at which a press was let go, as people do who hold the button down through a menu.
    fn released_on(&self, reader: &Reader, episode: &Episode) -> Option<SceneNode> {
        let GestureKind::Drag(_, to, _) = episode.gesture.kind else { return None };
        let entry = operated(&episode.during.element_at(reader, to, episode.gesture.ended)?);
        (self.is_entry(&entry) && !entry.node().has(Traits::OPENS_MENU)).then_some(entry)
    }

    fn is_entry(&self, element: &SceneNode) -> bool {
        is_menu_entry(&element.node()) && element.in_scene(&self.start).is_none()
    }

    fn is_open_in(&self, scene: &Rc<Scene>) -> bool {
        new_entries(&self.start, scene).next().is_some()
    }

    /// The innermost entry that the arrow keys have reached.
    fn highlighted(&self, scene: &Rc<Scene>) -> Option<SceneNode> {
        let with =
            |state| new_entries(&self.start, scene).filter(|entry| entry.node().is(state)).last();
        with(States::SELECTED).or_else(|| with(States::FOCUSED))
    }

    pub(super) fn continue_with(
        &mut self,
        reader: &Reader,
        episode: &Episode,
        subject: &Subject,
    ) -> MenuProgress {
        let gesture = &episode.gesture;
        let literal = literal_steps(reader, episode, subject);
        if matches!(subject, Subject::Unknown(_)) {
            return MenuProgress::Closed(
                std::mem::take(&mut self.literal).into_iter().chain(literal).collect(),
            );
        }
        if !self.is_open_in(&episode.before) && episode.freshness == Freshness::Fresh {
            return MenuProgress::Left;
        }
        let pressed = match gesture.kind {
            GestureKind::Wheel(_) | GestureKind::Elsewhere => return MenuProgress::StillOpen,
            GestureKind::Click(..) | GestureKind::Drag(..) => {
                self.released_on(reader, episode).or_else(|| subject.element().cloned())
            }
            _ if gesture.is_key(Key::Enter) && episode.freshness == Freshness::Fresh => {
                self.highlighted(&episode.before)
            }
            _ => None,
        };
        match pressed.filter(|it| self.is_entry(it)) {
            Some(entry) if entry.node().is(States::DISABLED) => MenuProgress::StillOpen,
            Some(entry) if !opens_menu(episode, &entry) => self.choose(episode, &entry, literal),
            Some(opener) => {
                self.openers.push(opener);
                self.literal.extend(literal);
                MenuProgress::StillOpen
            }
            None if gesture.point().is_some() => {
                // A pop-up takes the click that closes it, and a page passes it on.
                let is_in_panel = subject.element().is_some_and(|it| {
                    it.in_scene(&self.start).is_none() && it.node().role.has_value()
                });
                match self.is_open_in(&episode.last) {
                    _ if is_in_panel => MenuProgress::Left,
                    true => MenuProgress::StillOpen,
                    false if episode.before.has_popup() => MenuProgress::Closed(Vec::new()),
                    false => MenuProgress::Left,
                }
            }
            None if self.is_open_in(&episode.last) => {
                self.literal.extend(literal);
                MenuProgress::StillOpen
            }
            None if gesture.is_key(Key::Escape) => MenuProgress::Closed(Vec::new()),
            None => MenuProgress::Closed(
                std::mem::take(&mut self.literal).into_iter().chain(literal).collect(),
            ),
        }
    }

    /// The steps that opened it, if the person has gone on to something in it that is no entry.
    pub(super) fn abandon(self, next: &Subject) -> Vec<Step> {
        let is_inside = next.element().is_some_and(|it| it.in_scene(&self.start).is_none());
        if is_inside { self.literal } else { Vec::new() }
    }

    fn choose(&mut self, episode: &Episode, entry: &SceneNode, literal: Vec<Step>) -> MenuProgress {
        let path = self.path_to(entry);
        let target = match (&self.context, &path) {
            (Some(context), _) => Some(context.clone()).filter(|context| !context.node().is_root()),
            (None, Some((first, _))) => self.start.find(first).map(|opener| opener.window()),
            (None, None) => None,
        };
        MenuProgress::Closed(match target.zip(path) {
            Some((target, (_, names))) => {
                vec![Step::new(ActionKind::Menu(names), target).causing_since(&self.start, episode)]
            }
            None => std::mem::take(&mut self.literal).into_iter().chain(literal).collect(),
        })
    }

    /// The first entry on the way, and all their names. A submenu may have opened under the pointer with no click.
    fn path_to(&self, entry: &SceneNode) -> Option<(Handle, Vec<String>)> {
        let mut path = vec![entry.clone()];
        while let Some(opener) = self.opener_of(&path[path.len() - 1]) {
            if path.iter().any(|inner| inner.handle() == opener.handle()) {
                return None;
            }
            path.push(opener);
        }
        let names: Vec<_> = path.iter().rev().map(|entry| entry.node().name.clone()).collect();
        names
            .iter()
            .all(|name| !name.trim().is_empty())
            .then(|| (path[path.len() - 1].handle().clone(), names))
    }

    fn opener_of(&self, entry: &SceneNode) -> Option<SceneNode> {
        if entry.in_scene(&self.start).is_some() {
            return None;
        }
        let is_opener = |node: &Node| {
            is_menu_entry(node)
                && self.context.as_ref().is_none_or(|context| *context.handle() != node.handle)
        };
        if let Some(outer) = entry.node().ancestors().skip(1).find(is_opener) {
            return Some(entry.moved_to(outer));
        }
        // The menu is elsewhere in the tree. Its opener says that it is expanded, or else was pressed before it showed.
        let siblings = entry.node().parent().map(Node::index);
        let is_expanded = |it: &SceneNode| {
            let node = it.node();
            node.role.is_menu_item()
                && node.is(States::EXPANDED)
                && node.index() < entry.node().index()
                && node.parent().map(Node::index) != siblings
        };
        let pressed =
            self.openers.iter().rfind(|opener| entry.in_scene(opener.scene()).is_none()).cloned();
        entry.scene().nodes().filter(is_expanded).last().or(pressed)
    }
}
