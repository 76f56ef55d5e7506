//! Keyboard input. Before each key, we check which window would receive it.

use std::time::Duration;

use a11y_core::backend::{NativeId, NativeWindow, with_focus_race, with_progress};
use a11y_core::keys::{Chord, Key};
use a11y_core::text::quote_if_needed;
use a11y_core::{Code, Deadline, Error, Result};

use super::layout::{Keystroke, keystroke};
use super::{HeldInput, MIN_EVENT_INTERVAL};
use crate::Mac;
use crate::act::RESPONSE_TIMEOUT;
use crate::control::WindowSnapshot;
use crate::element::AxElement;
use crate::host::Event;

/// Key repeat comes from the keyboard hardware, so we have to simulate it for a held key.
const REPEAT_DELAY: Duration = Duration::from_millis(500);
const REPEAT_INTERVAL: Duration = Duration::from_millis(83);
/// How long an event takes to pass through the window server.
const DELIVERY_DELAY: Duration = Duration::from_millis(20);

/// How keys reach the app.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Route {
    /// As hardware input, which goes to the focused window.
    Real,
    /// Posted to the app's process, which may be in the background.
    Posted,
}

/// Which windows may receive a key.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Recipient {
    Target,
    TargetOrDialog,
}

/// Where keys go, as far as two messages can tell. While this stays the same, so does the result of
/// a full check, which has to list every window on the desktop.
#[derive(PartialEq)]
pub(crate) struct KeyFocus {
    target: NativeId,
    route: Route,
    pid: u32,
    window: AxElement,
    element: AxElement,
}

pub(super) struct KeySender<'a> {
    pub(super) mac: &'a Mac,
    pub(super) window: NativeId,
    pub(super) route: Route,
    pub(super) deadline: &'a Deadline,
}

impl KeySender<'_> {
    pub(super) fn type_text(&self, text: &str, delay: Duration) -> Result<()> {
        let key = |character| match character {
            '\n' => Key::Enter,
            '\t' => Key::Tab,
            other => Key::Char(other),
        };
        let chords: Vec<Chord> = text.chars().map(|character| key(character).into()).collect();
        self.send(&chords, Recipient::Target, Duration::ZERO, delay).map_err(|(error, sent)| {
            // A real key is still in transit for some time after it is sent.
            let is_in_doubt = sent > 0 && self.route == Route::Real;
            let error = if is_in_doubt { with_focus_race(error) } else { error };
            with_progress(error, sent, chords.len(), "characters")
        })
    }

    pub(super) fn press(&self, chords: &[Chord], hold: Duration) -> Result<()> {
        self.send(chords, Recipient::TargetOrDialog, hold, DELIVERY_DELAY)
            .map_err(|(error, sent)| with_progress(error, sent, chords.len(), "chords"))
    }

    /// Sends the chords. An error comes with the number that were sent.
    fn send(
        &self,
        chords: &[Chord],
        later_recipient: Recipient,
        hold: Duration,
        pause: Duration,
    ) -> Result<(), (Error, usize)> {
        let layout = self.mac.host.layout();
        let keystrokes =
            chords.iter().map(|chord| keystroke(&layout, chord)).collect::<Result<Vec<_>>>();
        for (sent, keystroke) in keystrokes.map_err(|error| (error, 0))?.iter().enumerate() {
            let recipient = if sent > 0 { later_recipient } else { Recipient::Target };
            let to = self.check_focus(recipient).map_err(|error| (error, sent))?;
            self.tap(keystroke, to, hold).map_err(|error| (error, sent + 1))?;
            self.deadline.sleep(if keystroke.text.is_some() {
                pause.max(MIN_EVENT_INTERVAL)
            } else {
                pause.max(DELIVERY_DELAY)
            });
        }
        self.deadline.sleep(DELIVERY_DELAY);
        Ok(())
    }

    fn tap(&self, keystroke: &Keystroke, to: Option<u32>, hold: Duration) -> Result<()> {
        let mut held = HeldInput::new(&*self.mac.host, to);
        let flags = held.press_modifiers(keystroke.modifiers)? | keystroke.flags;
        let key = |is_down| {
            keystroke.code.map(|code| Event::Key { code, is_down, flags, text: keystroke.text })
        };
        if let (Some(down), Some(up)) = (key(true), key(false)) {
            held.press(down, up)?;
        }
        let until = self.deadline.within(hold);
        let mut interval = REPEAT_DELAY;
        loop {
            until.sleep(std::mem::replace(&mut interval, REPEAT_INTERVAL));
            if until.is_expired() {
                return Ok(());
            }
            self.check_focus(Recipient::Target)?;
            if let Some(down) = key(true) {
                self.mac.host.post(down, to)?;
            }
        }
    }

    /// Checks that the next key would reach the target window. Returns the pid to post it to, or
    /// `None` for real input.
    fn check_focus(&self, recipient: Recipient) -> Result<Option<u32>> {
        self.deadline.check()?;
        self.mac.require_usable()?;
        let checked = self.mac.apps.checked_focus.lock().take();
        let owner = self.mac.apps.owner_of(self.window);
        // This is read first, so that a change during the full check leads to another one.
        let focus = owner.and_then(|app| self.read_focus(app.pid));
        let (to, is_lasting) = match &focus {
            Some(now) if focus == checked => {
                ((self.route == Route::Posted).then_some(now.pid), true)
            }
            _ => {
                let snapshot = self.mac.snapshot_window(self.window, self.deadline)?;
                // A menu closes without moving the focus, and a dialog that passed this check must
                // not pass a stricter one.
                let is_lasting = !snapshot.native.popup && recipient == Recipient::Target;
                (self.check_snapshot(snapshot, recipient)?, is_lasting)
            }
        };
        *self.mac.apps.checked_focus.lock() = focus.filter(|_| is_lasting);
        Ok(to)
    }

    /// Returns `None` if keys would not go to that app, or if it does not say where in it they go.
    fn read_focus(&self, pid: u32) -> Option<KeyFocus> {
        let until = self.deadline.within(RESPONSE_TIMEOUT);
        let names = ["AXFrontmost", "AXFocusedWindow", "AXFocusedUIElement"];
        let app = AxElement::application(pid).ok()?.read(&names, &until).ok()?;
        if self.route == Route::Real && !(app.is("AXFrontmost") && self.focused_app() == Some(pid))
        {
            return None;
        }
        Some(KeyFocus {
            target: self.window,
            route: self.route,
            pid,
            window: app.element("AXFocusedWindow")?,
            element: app.element("AXFocusedUIElement")?,
        })
    }

    /// Spotlight and similar apps take the keyboard without coming to the front.
    fn focused_app(&self) -> Option<u32> {
        let until = self.deadline.within(RESPONSE_TIMEOUT);
        AxElement::system().ok()?.attribute("AXFocusedApplication", &until).ok()?.element()?.pid()
    }

    fn check_snapshot(
        &self,
        snapshot: WindowSnapshot,
        recipient: Recipient,
    ) -> Result<Option<u32>> {
        let WindowSnapshot { app, native, pane, siblings, desktop } = snapshot;
        let focus_error = |what: String| {
            Err(Error::new(Code::Occluded, format!("{what} has the keyboard focus")))
        };
        if self.route == Route::Posted {
            return if pane.is_some_and(|pane| pane.is_key) {
                Ok(Some(app.pid))
            } else {
                focus_error("another window of the app".into())
            };
        }
        let focused_app =
            self.focused_app().filter(|pid| *pid != app.pid && !desktop.services.contains(pid));
        if let Some(pid) = focused_app {
            return focus_error(format!(
                "app={} pid={pid}",
                quote_if_needed(&self.mac.host.process(pid).unwrap_or_default().name)
            ));
        }
        // A menu never has the focus, but receives its app's keys.
        let is_acceptable_focus = |focus: &NativeWindow| {
            focus.id == self.window
                || native.popup
                || (recipient == Recipient::TargetOrDialog && focus.modal)
        };
        match siblings.iter().find(|window| window.focused) {
            Some(focus) if is_acceptable_focus(focus) => Ok(None),
            focus => focus_error(focus.map_or("another window".into(), NativeWindow::to_string)),
        }
    }
}
