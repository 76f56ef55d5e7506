//! The rest of the simulated system: windows, the pointer and the keyboard.

use std::time::Duration;

use a11y_core::backend::{
    self, Check, Delivery, Display, Gesture, Input, NativeId, NativeWindow, PointerTarget, Watch,
    WindowRequest, WindowSystem,
};
use a11y_core::keys::{Chord, Key};
use a11y_core::{Code, Deadline, Error, OnScreen, Point, Result};
use uiautomation::types::UIProperty as P;
use windows::Win32::UI::Accessibility::IUIAutomation2;

use super::desktop::{Desktop, Id, native_id};

impl Desktop {
    pub(super) fn hit_test(&self, point: Point<OnScreen>) -> Option<Id> {
        let world = self.world();
        world.items.iter().rposition(|item| !item.is_gone && item.bounds().contains(point))
    }

    /// Makes `property` true for `id` and false for the other elements in `among`.
    fn set_exclusively(&self, id: Id, among: Vec<Id>, property: P) {
        among.into_iter().for_each(|other| self.set(other, property, other == id));
    }

    pub(crate) fn focus(&self, id: Id) {
        let all = (0..self.world().items.len()).collect();
        self.set_exclusively(id, all, P::HasKeyboardFocus);
    }

    pub(crate) fn select(&self, id: Id) {
        let parent = self.world().items[id].parent.unwrap();
        self.set_exclusively(id, self.children(parent), P::SelectionItemIsSelected);
    }

    pub(crate) fn focused(&self) -> Option<Id> {
        self.world()
            .items
            .iter()
            .rposition(|item| !item.is_gone && item.get(P::HasKeyboardFocus as i32) == true.into())
    }

    /// The open pop-up, its items, and the index of the highlighted item.
    fn popup(&self) -> Option<(Id, Vec<Id>, usize)> {
        let popup =
            self.world().windows.iter().rfind(|window| window.popup)?.id.0 as usize & 0x7fff_ffff;
        let items = self.children(popup);
        let highlighted = items.iter().position(|&id| self.is(id, P::SelectionItemIsSelected));
        Some((popup, items, highlighted.unwrap_or(0)))
    }

    pub(crate) fn close_popup(&self) {
        let Some((popup, ..)) = self.popup() else { return };
        let opener = self.world().items[popup].parent;
        self.remove(popup);
        if let Some(opener) = opener {
            self.set(opener, P::ExpandCollapseExpandCollapseState, 0);
        }
    }
}

impl a11y_uia::Host for Desktop {
    fn automation(&self) -> windows::core::Result<IUIAutomation2> {
        Ok(super::client::automation(self))
    }

    fn windows(&self, _: &Deadline) -> Result<Vec<NativeWindow>> {
        Ok(self.world().windows.clone())
    }

    fn is_responsive(&self, window: NativeId, _: Duration) -> bool {
        let world = self.world();
        !world.is_frozen && world.frozen_window.map(native_id) != Some(window)
    }

    fn child_windows(&self, _: NativeId, class: &str) -> Vec<NativeId> {
        self.world()
            .inner_windows
            .iter()
            .filter(|inner| inner.0 == class)
            .map(|inner| native_id(inner.1))
            .collect()
    }

    fn require_access(&self, _: u32) -> Result<()> {
        if self.world().is_elevated {
            Err(Error::new(Code::ElevationRequired, "it runs as an administrator"))
        } else {
            Ok(())
        }
    }

    fn watch(&self, _: u32) -> Result<Box<dyn Watch>> {
        Ok(Box::new(Watcher(self.clone(), self.world().version)))
    }

    fn app_version(&self, _: u32) -> String {
        "1.2.3".into()
    }
}

struct Watcher(Desktop, u64);

impl Watch for Watcher {
    fn wait(&mut self, until: &Deadline) -> bool {
        while self.0.world().version == self.1 && !until.is_expired() {
            until.sleep(Duration::from_millis(1));
        }
        let version = self.0.world().version;
        std::mem::replace(&mut self.1, version) != version
    }
}

impl WindowSystem for Desktop {
    fn windows(&self, deadline: &Deadline) -> Result<Vec<NativeWindow>> {
        a11y_uia::Host::windows(self, deadline)
    }

    fn displays(&self, _: &Deadline) -> Result<Vec<Display>> {
        Ok(Vec::new())
    }

    fn activate(&self, id: NativeId, _: &Deadline) -> Result<Delivery> {
        self.world().windows.iter_mut().for_each(|window| window.focused = window.id == id);
        Ok(Delivery::Accepted)
    }

    fn request(&self, _: &NativeWindow, _: WindowRequest, _: &Deadline) -> Result<()> {
        Ok(())
    }

    fn diagnose(&self, _: &Deadline) -> Vec<Check> {
        Vec::new()
    }
}

impl Input for Desktop {
    fn pointer(&self, _: &Deadline) -> Result<Point<OnScreen>> {
        Ok(Point::new(0, 0))
    }

    fn point(&self, target: PointerTarget, gesture: &Gesture, _: &Deadline) -> Result<()> {
        let id = self.hit_test(target.at).unwrap();
        let on_wheel = self.world().on_wheel.clone();
        if let (&Gesture::Wheel(direction, notches), Some(on_wheel)) = (gesture, on_wheel) {
            on_wheel(self, direction, notches);
        }
        if matches!(gesture, Gesture::Click(_)) {
            self.log(format!("pointer on {}", self.text(id, P::Name)));
            if self.is(id, P::IsSelectionItemPatternAvailable) {
                self.select(id);
            }
            self.run_handler(id);
        }
        Ok(())
    }
}

impl backend::Keyboard for Desktop {
    fn type_text(&self, _: NativeId, text: &str, _: Duration, _: &Deadline) -> Result<()> {
        let id = self.focused().unwrap();
        self.set(id, P::ValueValue, self.text(id, P::ValueValue) + &text.replace('\n', "\r\n"));
        self.log(format!("typed {text:?}"));
        Ok(())
    }

    /// Every shortcut except Paste is treated as "select all", and empties the field.
    fn press(&self, _: NativeId, chords: &[Chord], _: Duration, _: &Deadline) -> Result<()> {
        let on_key = self.world().on_key.clone();
        for chord @ Chord { modifiers, key } in chords {
            if on_key.as_ref().is_some_and(|on_key| on_key(self, chord)) {
                continue;
            }
            match (key, self.popup()) {
                (Key::Char('v'), _) if !modifiers.is_empty() => {
                    let text = self.world().rest.paste();
                    self.set(self.focused().unwrap(), P::ValueValue, text.replace('\n', "\r\n"));
                    self.log(format!("pasted {text:?}"));
                }
                _ if !modifiers.is_empty() => self.set(self.focused().unwrap(), P::ValueValue, ""),
                (Key::Down, Some((_, items, at))) => self.select(items[at + 1]),
                (Key::Enter, Some((_, items, at))) => self.run_handler(items[at]),
                (Key::Escape, _) => self.close_popup(),
                (Key::Enter, None) => self.run_handler(self.focused().unwrap()),
                _ => self.log(format!("key {key:?}")),
            }
        }
        Ok(())
    }
}
