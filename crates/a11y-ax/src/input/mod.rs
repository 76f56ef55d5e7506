//! Real input, and keys and clicks that are posted to one process.

mod keyboard;
mod layout;
mod pointer;
mod posted_click;

use std::time::Duration;

use a11y_core::backend::{
    Button, Delivery, Gesture, Input, KeyPoster, Keyboard, NativeId, PointerTarget,
};
use a11y_core::keys::{Chord, Key, Modifier};
use a11y_core::{Code, Deadline, Error, OnScreen, Point, Rect, Result};

use crate::Mac;
use crate::capture::is_on_screen;
use crate::host::{Event, Host, flags};
pub(crate) use keyboard::KeyFocus;
use keyboard::{KeySender, Route};

/// How long to wait for the user to release a key or a button.
const KEY_RELEASE_TIMEOUT: Duration = Duration::from_secs(1);
/// The window server drops or merges events that come faster.
const MIN_EVENT_INTERVAL: Duration = Duration::from_millis(4);

/// Holds keys and buttons down until it is dropped.
struct HeldInput<'a> {
    host: &'a dyn Host,
    to: Option<u32>,
    releases: Vec<Event>,
}

impl<'a> HeldInput<'a> {
    fn new(host: &'a dyn Host, to: Option<u32>) -> Self {
        Self { host, to, releases: Vec::new() }
    }

    fn press(&mut self, down: Event, up: Event) -> Result<()> {
        self.host.post(down, self.to)?;
        self.releases.push(up);
        Ok(())
    }

    /// Presses the modifiers in `wanted`, and returns the flags that are then down.
    fn press_modifiers(&mut self, wanted: u64) -> Result<u64> {
        let mut down = 0;
        for (flag, code) in layout::MODIFIER_KEYS.into_iter().filter(|(flag, _)| wanted & flag != 0)
        {
            let key = |is_down, flags| Event::Key { code, is_down, flags, text: None };
            self.press(key(true, down | flag), key(false, down))?;
            down |= flag;
        }
        Ok(down)
    }
}

impl Drop for HeldInput<'_> {
    fn drop(&mut self) {
        self.releases.iter().rev().for_each(|&up| _ = self.host.post(up, self.to));
    }
}

impl Mac {
    /// Fails if the user is holding a modifier or a button, which would change the meaning of our
    /// input.
    fn require_released(&self, deadline: &Deadline) -> Result<()> {
        let until = deadline.within(KEY_RELEASE_TIMEOUT);
        loop {
            let state = self.host.input_state()?;
            let holds_modifier =
                state.flags & (flags::SHIFT | flags::CONTROL | flags::OPTION | flags::COMMAND) != 0;
            if !holds_modifier && !state.is_button_down {
                return Ok(());
            }
            if until.is_expired() {
                let what = if holds_modifier { "a modifier key" } else { "a pointer button" };
                return Err(Error::new(Code::UserActive, format!("{what} is held down")));
            }
            until.sleep(MIN_EVENT_INTERVAL);
        }
    }
}

impl Keyboard for Mac {
    fn type_text(
        &self,
        window: NativeId,
        text: &str,
        delay: Duration,
        deadline: &Deadline,
    ) -> Result<()> {
        self.require_released(deadline)?;
        KeySender { mac: self, window, route: Route::Real, deadline }.type_text(text, delay)
    }

    fn press(
        &self,
        window: NativeId,
        chords: &[Chord],
        hold: Duration,
        deadline: &Deadline,
    ) -> Result<()> {
        self.require_released(deadline)?;
        KeySender { mac: self, window, route: Route::Real, deadline }.press(chords, hold)
    }
}

impl Input for Mac {
    fn trash_shortcut(&self) -> Option<Chord> {
        Some(Chord { modifiers: vec![Modifier::Cmd], key: Key::Backspace })
    }

    /// The system does not repeat our keys, so only modifiers and buttons need releasing.
    fn release_abandoned(&self) -> bool {
        let Ok(state) = self.host.input_state() else { return false };
        let keys = layout::MODIFIER_KEYS.into_iter().filter(|(flag, _)| state.flags & flag != 0);
        let keys = keys.map(|(_, code)| Event::Key { code, is_down: false, flags: 0, text: None });
        let at = state.pointer;
        let buttons = [Button::Left, Button::Right, Button::Middle].map(|button| Event::Button {
            at,
            button,
            is_down: false,
            count: 1,
            flags: 0,
        });
        let buttons = buttons.into_iter().filter(|_| state.is_button_down);
        keys.chain(buttons).filter(|&up| self.host.post(up, None).is_ok()).count() > 0
    }

    fn pointer(&self, _: &Deadline) -> Result<Point<OnScreen>> {
        let Point { x, y, .. } = self.host.input_state()?.pointer;
        let at = self.host.scale_factor().rect_to_pixels(Rect::new(x, y, 0, 0));
        Ok(Point::new(at.x, at.y))
    }

    fn point(&self, target: PointerTarget, gesture: &Gesture, deadline: &Deadline) -> Result<()> {
        self.require_released(deadline)?;
        pointer::Pointer { mac: self, deadline }.point(target, gesture)
    }

    fn poster(&self) -> Option<Box<dyn KeyPoster>> {
        Some(Box::new(BackgroundKeyboard(self.clone())))
    }

    fn can_post_clicks(&self) -> bool {
        true
    }

    fn post_click(&self, target: PointerTarget, deadline: &Deadline) -> Result<Delivery> {
        posted_click::post_click(self, target, deadline)
    }
}

/// Posts keys to an app in the background.
struct BackgroundKeyboard(Mac);

impl KeyPoster for BackgroundKeyboard {
    fn obstacle(
        &self,
        window: NativeId,
        chords: &[Chord],
        deadline: &Deadline,
    ) -> Result<Option<&'static str>> {
        let snapshot = self.0.snapshot_window(window, deadline)?;
        let is_shortcut = |chord: &Chord| {
            chord.modifiers.iter().any(|held| matches!(held, Modifier::Cmd | Modifier::Super))
        };
        Ok(match snapshot.pane {
            _ if chords.iter().any(is_shortcut) => {
                Some("an app in the background has its shortcuts disabled")
            }
            _ if snapshot.native.file_dialog.is_some() => Some("the panel is another process"),
            Some(pane) if pane.is_key && is_on_screen(&snapshot.native) => None,
            _ => Some("posted keys would go to another window of the app"),
        })
    }
}

impl Keyboard for BackgroundKeyboard {
    fn type_text(
        &self,
        window: NativeId,
        text: &str,
        delay: Duration,
        deadline: &Deadline,
    ) -> Result<()> {
        KeySender { mac: &self.0, window, route: Route::Posted, deadline }.type_text(text, delay)
    }

    fn press(
        &self,
        window: NativeId,
        chords: &[Chord],
        hold: Duration,
        deadline: &Deadline,
    ) -> Result<()> {
        KeySender { mac: &self.0, window, route: Route::Posted, deadline }.press(chords, hold)
    }
}
