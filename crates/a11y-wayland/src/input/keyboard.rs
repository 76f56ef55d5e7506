//! Types text and presses chords, and checks the focus before each key.

use std::time::Duration;

use a11y_core::backend::{NativeWindow, with_focus_race, with_progress};
use a11y_core::keys::{Chord, Modifier};
use a11y_core::{Code, Error, Result};
use a11y_x11::keysyms::{FocusScope, Typist, of_char, of_key, of_modifier};
use xkeysym::Keysym;

use super::{InputSession, KeyUse};
use crate::poll_until;

fn not_on_layout_error(which: String) -> Error {
    Error::new(Code::Unsupported, format!("{which} is not on every keyboard layout of this desktop, which would drop it; nothing of it was sent"))
        .with_hint("use set, or leave only a layout that has it")
}

impl InputSession<'_> {
    pub(super) fn type_text(mut self, text: &str, delay: Duration) -> Result<()> {
        let syms: Vec<_> = text.chars().map(of_char).collect();
        let mut sent = 0;
        if let Some(index) =
            syms.iter().position(|&sym| !self.devices.can_produce(sym, KeyUse::Text))
        {
            return Err(not_on_layout_error(format!("character {} of the text", index + 1)));
        }
        let accepts_any_character = self.app.as_ref().is_some_and(|app| {
            ["gtk", "qt"].iter().any(|name| app.toolkit.to_lowercase().starts_with(name))
        });
        if let Some(index) =
            text.chars().position(super::is_outside_bmp).filter(|_| !accepts_any_character)
        {
            let message = format!(
                "this app may drop character {} of the text if it comes as a key; nothing of it was sent",
                index + 1
            );
            return Err(Error::new(Code::Unsupported, message)
                .with_hint("write it to the clipboard, and press Cmd+V"));
        }
        self.type_all(&syms, delay, &mut sent)
            .map_err(|error| with_progress(error, sent, syms.len(), "characters"))
    }

    pub(super) fn press(mut self, chords: &[Chord], hold: Duration) -> Result<()> {
        let key_use = |chord: &Chord| {
            let is_shortcut = chord.modifiers.iter().any(|&modifier| modifier != Modifier::Shift);
            if is_shortcut { KeyUse::Shortcut } else { KeyUse::Text }
        };
        if let Some(index) = chords
            .iter()
            .position(|chord| !self.devices.can_produce(of_key(chord.key), key_use(chord)))
        {
            return Err(not_on_layout_error(format!("the key of chord {}", index + 1)));
        }
        let mut sent = 0;
        let pressed = chords.iter().try_for_each(|chord| {
            self.devices.map_keys(&[of_key(chord.key)])?;
            self.check_focus(FocusScope::for_chord(sent))?;
            self.tap(&chord.modifiers, of_key(chord.key), hold)?;
            sent += 1;
            // A slow key handler is not an error, unless it leaves a later chord in doubt.
            self.wait_for_app()
                .or_else(|error| if sent < chords.len() { Err(error) } else { Ok(()) })
        });
        pressed.map_err(|error| with_progress(error, sent, chords.len(), "chords"))
    }

    fn check_focus(&self, scope: FocusScope) -> Result<()> {
        self.deadline.check()?;
        let scene = self.wayland.scene(self.deadline)?;
        let (target, focused) = (scene.find(self.window), scene.focused());
        // Another window of the same process may count, because not every compositor reports a
        // dialog's owner, and a pop-up receives its keys through its parent window.
        let is_related = |focused: &NativeWindow| {
            target.is_some_and(|target| {
                target.pid.is_some()
                    && target.pid == focused.pid
                    && (scope == FocusScope::WindowOrDialog || target.popup || focused.popup)
            })
        };
        if focused.is_some_and(|focused| focused.id == self.window || is_related(focused)) {
            return Ok(());
        }
        let holder =
            focused.map_or("the desktop's shell or another window".into(), ToString::to_string);
        Err(Error::new(Code::Occluded, format!("{holder} has the keyboard focus")))
    }

    fn tap(&mut self, modifiers: &[Modifier], sym: Keysym, hold: Duration) -> Result<()> {
        modifiers
            .iter()
            .map(|&modifier| of_modifier(modifier))
            .chain([sym])
            .try_for_each(|sym| self.hold(sym))?;
        if !hold.is_zero() {
            self.devices.sync()?;
            poll_until(&self.deadline.within(hold), || {
                Ok(self.check_focus(FocusScope::Window).is_err())
            })?;
        }
        self.release()
    }
}

impl Typist for InputSession<'_> {
    type Error = Error;

    const MAX_QUEUED_KEYS: usize = 24;

    fn map_keys(&mut self, syms: &[Keysym]) -> Result<usize, Self::Error> {
        self.devices.map_keys(syms)
    }

    fn check_before_key(&mut self) -> Result<(), Self::Error> {
        self.check_focus(FocusScope::Window)
    }

    fn check_after_key(&mut self, scope: FocusScope) -> Result<(), Self::Error> {
        self.check_focus(scope).map_err(with_focus_race)
    }

    fn type_key(&mut self, sym: Keysym) -> Result<(), Self::Error> {
        self.tap(&[], sym, Duration::ZERO)
    }

    fn sleep(&self, time: Duration) {
        self.deadline.sleep(time);
    }

    fn wait_until_processed(&mut self) -> Result<(), Self::Error> {
        self.wait_for_app()
    }
}
