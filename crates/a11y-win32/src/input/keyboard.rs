//! Keyboard input. Keys go to the foreground window, so that window is checked before each key.

use std::time::Duration;

use a11y_core::backend::{Shell, with_focus_race, with_progress};
use a11y_core::keys::{Chord, Key};
use a11y_core::{Code, Deadline, Error, Result};

use super::layout::{Keystroke, Layout, unicode};
use super::stream::{self, HeldInput};
use super::{require_no_modifier, wait_for_app};
use crate::window::Window;
use crate::{access, listing, wait};

/// No window is in the foreground while the focus passes from one to another.
const FOCUS_CHANGE_TIMEOUT: Duration = Duration::from_millis(300);
/// Key repeat comes from the keyboard hardware, so we have to simulate it for a held key.
const REPEAT_DELAY: Duration = Duration::from_millis(500);
const REPEAT_INTERVAL: Duration = Duration::from_millis(33);
/// The class of the text area in Windows 11's Notepad. When it falls behind, it reads every queued
/// character as the last one that was sent.
const SLOW_EDIT_CLASS: &str = "RichEditD2DPT";
const SLOW_EDIT_KEY_DELAY: Duration = Duration::from_millis(5);
const SLOW_EDIT_UNICODE_DELAY: Duration = Duration::from_millis(30);

/// Which windows may receive a key.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Recipient {
    Target,
    TargetOrDialog,
}

/// The state of one typing call.
pub(super) struct Keyboard<'a> {
    window: Window,
    deadline: &'a Deadline,
    /// The foreground window when the focus check last passed.
    verified_foreground: Option<Window>,
}

impl<'a> Keyboard<'a> {
    pub(super) fn new(window: Window, deadline: &'a Deadline) -> Self {
        Self { window, deadline, verified_foreground: None }
    }

    pub(super) fn type_text(mut self, text: &str, delay: Duration) -> Result<()> {
        let (mut sent, total) = (0, text.chars().count());
        let typed = text.chars().try_for_each(|character| {
            let key = match character {
                '\n' => Some(Key::Enter),
                '\t' => Some(Key::Tab),
                _ => None,
            };
            let focus = self.check_focus(Recipient::Target)?;
            let layout = Layout::of(focus);
            let is_slow_edit = focus.class() == SLOW_EDIT_CLASS;
            let (keystroke, pause) = match key {
                Some(key) => (layout.keystroke(&key.into())?, delay),
                None if !is_slow_edit => (unicode(character), delay),
                None if layout.has_reliable_key(character) => (
                    layout.keystroke(&Key::Char(character).into())?,
                    delay.max(SLOW_EDIT_KEY_DELAY),
                ),
                None => (unicode(character), delay.max(SLOW_EDIT_UNICODE_DELAY)),
            };
            stream::tap(&keystroke.held, &keystroke.tapped)?;
            sent += 1;
            if key.is_none() {
                self.check_after_key()?;
            }
            self.deadline.sleep(pause);
            // Enter and Tab may move the focus, and the next check must see that.
            if key.is_some() || sent == total {
                return wait_for_app(focus, self.deadline);
            }
            // Waiting keeps the app's queue short, which limits how many keys can still arrive
            // after we stop.
            access::require_responsive(focus, self.deadline)
        });
        typed.map_err(|error| with_progress(error, sent, total, "characters"))
    }

    pub(super) fn press(mut self, chords: &[Chord], hold: Duration) -> Result<()> {
        let mut sent = 0;
        let pressed = chords.iter().try_for_each(|chord| {
            // An earlier chord may have opened a dialog.
            let recipient = if sent > 0 { Recipient::TargetOrDialog } else { Recipient::Target };
            let focus = self.check_focus(recipient)?;
            let keystroke = Layout::of(focus).keystroke(chord)?;
            if hold.is_zero() {
                stream::tap(&keystroke.held, &keystroke.tapped)?;
            } else {
                self.hold(&keystroke, hold)?;
            }
            sent += 1;
            // A slow handler is a failure only if it leaves a later chord in doubt.
            wait_for_app(focus, self.deadline)
                .or_else(|e| if sent < chords.len() { Err(e) } else { Ok(()) })
        });
        pressed.map_err(|error| with_progress(error, sent, chords.len(), "chords"))
    }

    fn hold(&self, keystroke: &Keystroke, duration: Duration) -> Result<()> {
        let _held = HeldInput::press(&[&keystroke.held[..], &keystroke.tapped].concat())?;
        let repeat: Vec<_> = keystroke.tapped.iter().map(|pair| pair.down).collect();
        let until = self.deadline.within(duration);
        let mut interval = REPEAT_DELAY;
        let has_focus_moved = || Window::foreground() != self.verified_foreground;
        while !wait::poll_until(&until.within(interval), has_focus_moved) && !until.is_expired() {
            stream::send(&repeat).map_err(Error::after_sending)?;
            interval = REPEAT_INTERVAL;
        }
        if !until.is_expired() {
            let message = format!(
                "the keys were let go early, as {} took the focus",
                listing::display_name(Window::foreground())
            );
            return Err(Error::new(Code::Occluded, message).after_sending());
        }
        Ok(())
    }

    /// Checks that the next key would reach the target window, and returns the control that would
    /// receive it.
    fn check_focus(&mut self, recipient: Recipient) -> Result<Window> {
        self.deadline.check()?;
        require_no_modifier(self.deadline)?;
        wait::poll_until(&self.deadline.within(FOCUS_CHANGE_TIMEOUT), || {
            Window::foreground().is_some()
        });
        let focus = Window::foreground();
        if let Some(focus) = focus.filter(|_| focus == self.verified_foreground) {
            return Ok(focus.focus());
        }
        let Some(focus) = focus.filter(|&focus| self.is_acceptable_focus(focus, recipient)) else {
            access::require_unlocked()?;
            return Err(focus_lost_error(focus));
        };
        access::require_window(focus)?;
        self.verified_foreground = Some(focus);
        Ok(focus.focus())
    }

    fn check_after_key(&self) -> Result<()> {
        let is_other =
            |&focus: &Window| !self.is_acceptable_focus(focus, Recipient::TargetOrDialog);
        match Window::foreground().filter(is_other) {
            Some(other) => Err(with_focus_race(focus_lost_error(Some(other)))),
            None => Ok(()),
        }
    }

    fn is_acceptable_focus(&self, focus: Window, recipient: Recipient) -> bool {
        if focus == self.window {
            return true;
        }
        let (target, focused) = (listing::describe(self.window), listing::describe(focus));
        let is_popup = focused.as_ref().is_some_and(|focused| focused.popup);
        let is_owned = (recipient == Recipient::TargetOrDialog || is_popup)
            && focus.owners().any(|owner| owner == self.window);
        // A menu never has the focus, but receives the keys of the thread that opened it.
        let is_menu = target.as_ref().is_some_and(|target| target.popup)
            && focus.thread() == self.window.thread();
        // The Start menu gives the focus to its search box, which is a window of another process.
        let is_start = [target, focused].iter().all(|window| {
            window.as_ref().is_some_and(|window| window.shell == Some(Shell::Menubar))
        });
        is_owned || is_menu || is_start
    }
}

fn focus_lost_error(focus: Option<Window>) -> Error {
    Error::new(Code::Occluded, format!("{} has the keyboard focus", listing::display_name(focus)))
}
