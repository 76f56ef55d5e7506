//! How AppKit and the window server handle the focus, keys and clicks.

use a11y_ax::host::{Event, InPoints, KeyMapping, flags};
use a11y_core::Point;

use super::world::{Data, Id, World};

/// The character of each key, indexed by key code.
const QWERTY: &str = "asdfhgzxcv§bqweryt";
const AZERTY: &str = "qsdfhgwxcv@bazeryt";
const MODIFIERS: [u16; 4] = [0x37, 0x38, 0x3a, 0x3b];
const TAB: u16 = 0x30;
const BACKSPACE: u16 = 0x33;

impl World {
    pub(super) fn layout(&self) -> Vec<KeyMapping> {
        let keys = (0..).zip(if self.is_azerty { AZERTY } else { QWERTY }.chars());
        keys.flat_map(|(code, character)| {
            [0, flags::COMMAND].map(|flags| KeyMapping { code, flags, character })
        })
        .collect()
    }

    pub(super) fn raise(&mut self, window: Id) {
        let inside = self.subtree(window);
        self.panes.sort_by_key(|pane| (-pane.layer, !inside.contains(&pane.item)));
    }

    pub(crate) fn activate(&mut self, pid: u32) {
        self.front = pid;
        if let Some(window) = self.apps[&pid].key_window {
            self.raise(window);
            self.set(window, "isOnOtherSpace", false);
            self.set(window, "isOffStage", false);
        }
    }

    /// The key window, or its topmost sheet.
    fn key_recipient(&self, pid: u32) -> Option<Id> {
        self.subtree(self.apps[&pid].key_window?)
            .into_iter()
            .rfind(|&id| matches!(self.role(id), "AXWindow" | "AXSheet"))
    }

    pub(super) fn focused(&self, pid: u32) -> Option<Id> {
        self.focus.get(&self.key_recipient(pid)?).copied().filter(|&id| !self.items[id].is_gone)
    }

    /// Focuses an element. A single-line field also selects all its text.
    pub(crate) fn give_focus(&mut self, id: Id) {
        let window = self
            .ancestors(id)
            .find(|&outer| matches!(self.role(outer), "AXWindow" | "AXSheet"))
            .unwrap();
        if self.focus.insert(window, id) != Some(id) && self.role(id) == "AXTextField" {
            self.select_all(id);
        }
        self.version += 1;
    }

    /// Moves the focus to the window's next field, which may be the same one, and selects its text.
    pub(crate) fn tab_from(&mut self, field: Id) {
        let window = self.key_recipient(self.items[field].pid).unwrap();
        let mut fields = self.subtree(window);
        fields.retain(|&id| self.role(id) == "AXTextField");
        let next = *fields.iter().find(|&&id| id > field).unwrap_or(&fields[0]);
        self.give_focus(next);
        self.select_all(next);
    }

    fn select_all(&mut self, id: Id) {
        self.set(
            id,
            "AXSelectedTextRange",
            Data::Range(0..self.text(id, "AXValue").encode_utf16().count()),
        );
    }

    pub(super) fn insert(&mut self, id: Id, text: &str) {
        let mut units: Vec<_> = self.text(id, "AXValue").encode_utf16().collect();
        let Some(Data::Range(selected)) = self.own(id, "AXSelectedTextRange").cloned() else {
            return;
        };
        let caret = selected.start + text.encode_utf16().count();
        units.splice(selected, text.encode_utf16());
        self.set(id, "AXValue", String::from_utf16(&units).unwrap());
        self.set(id, "AXSelectedTextRange", Data::Range(caret..caret));
        self.run_handler(id, "edit");
    }

    /// Finds the element at a point. With a pid, other apps' windows are ignored.
    pub(super) fn hit_test(&self, at: Point<InPoints>, pid: Option<u32>) -> Option<Id> {
        let is_there = |&id: &Id| {
            self.frame(id).contains(at)
                && !self.is(id, "ignoresMouseEvents")
                && pid.is_none_or(|pid| self.items[id].pid == pid)
        };
        self.subtree(self.panes.iter().map(|pane| pane.item).find(is_there)?)
            .into_iter()
            .rfind(is_there)
    }

    fn press_key(&mut self, pid: u32, code: u16, held: u64, text: Option<char>) {
        let (window, focused) = (self.key_recipient(pid).unwrap(), self.focused(pid));
        let letter = self.layout().iter().find(|key| key.code == code).map(|key| key.character);
        match (held & flags::COMMAND != 0, letter, focused) {
            // An app in the background has no key window, so its menus are disabled.
            (true, ..) if self.front != pid => {}
            (true, Some('a'), Some(field)) => self.select_all(field),
            (true, Some('v'), Some(field)) => {
                self.insert(field, &String::from_utf8(self.pasteboard[0][0].1.clone()).unwrap())
            }
            (true, Some(letter), _) => self.run_handler(
                window,
                &format!("Cmd+{}{letter}", if held & flags::SHIFT != 0 { "Shift+" } else { "" }),
            ),
            (_, _, Some(field)) if text.is_some() || code == BACKSPACE => {
                self.insert(field, &String::from_iter(text));
                self.run_handler(field, "key");
            }
            (_, _, Some(field)) if code == TAB && self.is(field, "isBound") => {
                self.run_handler(field, "Tab")
            }
            _ if code == 0x24 => self.run_handler(window, "Enter"),
            _ => self.note(format!("key {code:#x}")),
        }
    }

    /// Runs the handler of the element under a posted click. As trycua/cua has found, in
    /// `platform-macos/src/input/mouse.rs`, the position in the window is what counts, and a press is
    /// ignored unless a move to it came first.
    pub(super) fn handle_in_window(&mut self, event: Event, window: Id, offset: Point<InPoints>) {
        let frame = self.frame(window);
        let at = Point::new(frame.x + offset.x, frame.y + offset.y);
        let hit =
            self.subtree(window).into_iter().rfind(|&id| self.frame(id).contains(at)).unwrap();
        match event {
            Event::Move { .. } => self.set(hit, "isUnderPointer", true),
            Event::Button { is_down: false, .. } if self.is(hit, "isUnderPointer") => {
                self.note(format!("posted click on {}", self.text(hit, "AXTitle")));
                self.run_handler(hit, "posted click");
            }
            _ => {}
        }
    }

    pub(super) fn handle(&mut self, event: Event, to: Option<u32>) {
        match event {
            Event::Key { code, is_down: false, .. } => self.keys_down.retain(|&down| down != code),
            Event::Key { code, flags, text, .. } => {
                self.keys_down.push(code);
                if !MODIFIERS.contains(&code) {
                    self.press_key(to.unwrap_or(self.front), code, flags, text);
                }
            }
            Event::Move { to, .. } => self.pointer = Some(to),
            Event::Button { at, is_down, count, .. } => {
                let name = self.hit_test(at, None).map_or("nothing", |id| self.text(id, "AXTitle"));
                self.note(format!(
                    "{} {count} on {name}",
                    if is_down { "press" } else { "release" }
                ));
                let hit =
                    self.hit_test(at, None).filter(|&id| !is_down && self.is(id, "takesClicks"));
                hit.into_iter().for_each(|id| self.run_handler(id, "click"));
            }
            Event::Wheel { up, left, .. } => self.note(format!("wheel {up},{left}")),
        }
    }
}
