//! Typing. Keys go to whichever window is in the foreground, so that is checked before each.

use std::time::Duration;

use a11y_core::backend::{Shell, with_focus_race, with_progress};
use a11y_core::keys::{Chord, Key};
use a11y_core::{Code, Deadline, Error, Result};

use super::layout::{Layout, Stroke, unicode};
use super::stream::{self, Held};
use super::{catch_up, require_no_modifier};
use crate::window::Window;
use crate::{access, listing, wait};

/// No window is in the foreground while the focus passes from one to another.
const HANDOVER: Duration = Duration::from_millis(300);
/// A keyboard repeats a held key by itself, so the system does not do it for ours.
const FIRST_REPEAT: Duration = Duration::from_millis(500);
const NEXT_REPEAT: Duration = Duration::from_millis(33);
/// That of Windows 11's Notepad. When it falls behind, it takes each waiting character for the last one sent.
const HASTY_FIELD: &str = "RichEditD2DPT";
const AFTER_KEY: Duration = Duration::from_millis(5);
const AFTER_CHARACTER: Duration = Duration::from_millis(30);

/// The keyboard, for one call.
pub(super) struct Keyboard<'a> {
    window: Window,
    deadline: &'a Deadline,
    /// The foreground window, when it was last found to be right.
    approved: Option<Window>,
}

impl<'a> Keyboard<'a> {
    pub(super) fn new(window: Window, deadline: &'a Deadline) -> Self {
        Self { window, deadline, approved: None }
    }

    pub(super) fn type_text(mut self, text: &str, delay: Duration) -> Result<()> {
        let (mut sent, total) = (0, text.chars().count());
        let typed = text.chars().try_for_each(|character| {
            let key = match character {
                '\n' => Some(Key::Enter),
                '\t' => Some(Key::Tab),
                _ => None,
            };
            let focus = self.check(false)?;
            let (layout, is_hasty) = (Layout::of(focus), focus.class() == HASTY_FIELD);
            let (stroke, pause) = match key {
                Some(key) => (layout.stroke(&key.into())?, delay),
                None if !is_hasty => (unicode(character), delay),
                None if layout.has_sure_key(character) => {
                    (layout.stroke(&Key::Char(character).into())?, delay.max(AFTER_KEY))
                }
                None => (unicode(character), delay.max(AFTER_CHARACTER)),
            };
            stream::strike(&stroke.held, &stroke.struck)?;
            sent += 1;
            if key.is_none() {
                self.check_after_key()?;
            }
            self.deadline.sleep(pause);
            // Enter and Tab may move the focus, which the next check has to see.
            if key.is_some() || sent == total {
                return catch_up(focus, self.deadline);
            }
            // Keeps few keys in the app's queue, which is how many can still arrive after we stop.
            access::require_answer(focus, self.deadline)
        });
        typed.map_err(|error| with_progress(error, sent, total, "characters"))
    }

    pub(super) fn press(mut self, chords: &[Chord], hold: Duration) -> Result<()> {
        let mut sent = 0;
        let pressed = chords.iter().try_for_each(|chord| {
            let focus = self.check(sent > 0)?;
            let stroke = Layout::of(focus).stroke(chord)?;
            if hold.is_zero() {
                stream::strike(&stroke.held, &stroke.struck)?;
            } else {
                self.hold(&stroke, hold)?;
            }
            sent += 1;
            // A slow handler is no failure, unless it leaves a later chord in doubt.
            catch_up(focus, self.deadline)
                .or_else(|e| if sent < chords.len() { Err(e) } else { Ok(()) })
        });
        pressed.map_err(|error| with_progress(error, sent, chords.len(), "chords"))
    }

    fn hold(&self, stroke: &Stroke, time: Duration) -> Result<()> {
        let _held = Held::press(&[&stroke.held[..], &stroke.struck].concat())?;
        let repeat: Vec<_> = stroke.struck.iter().map(|switch| switch.down).collect();
        let (until, mut interval) = (self.deadline.within(time), FIRST_REPEAT);
        let has_moved = || Window::foreground() != self.approved;
        while !wait::until(&until.within(interval), has_moved) && !until.is_expired() {
            stream::send(&repeat).map_err(Error::after_sending)?;
            interval = NEXT_REPEAT;
        }
        if !until.is_expired() {
            let message = format!(
                "the keys were let go early, as {} took the focus",
                listing::mention(Window::foreground())
            );
            return Err(Error::new(Code::Occluded, message).after_sending());
        }
        Ok(())
    }

    /// Returns the control that the next key will go to.
    fn check(&mut self, or_dialog: bool) -> Result<Window> {
        self.deadline.check()?;
        require_no_modifier(self.deadline)?;
        wait::until(&self.deadline.within(HANDOVER), || Window::foreground().is_some());
        let focus = Window::foreground();
        if let Some(focus) = focus.filter(|_| focus == self.approved) {
            return Ok(focus.focus());
        }
        let Some(focus) = focus.filter(|&focus| self.gets_keys_through(focus, or_dialog)) else {
            access::require_unlocked()?;
            return Err(occluded_by(focus));
        };
        access::require_window(focus)?;
        self.approved = Some(focus);
        Ok(focus.focus())
    }

    fn check_after_key(&self) -> Result<()> {
        let is_other = |&focus: &Window| !self.gets_keys_through(focus, true);
        match Window::foreground().filter(is_other) {
            Some(other) => Err(with_focus_race(occluded_by(Some(other)))),
            None => Ok(()),
        }
    }

    fn gets_keys_through(&self, focus: Window, or_dialog: bool) -> bool {
        if focus == self.window {
            return true;
        }
        let (own, focused) = (listing::describe(self.window), listing::describe(focus));
        let is_popup = focused.as_ref().is_some_and(|focused| focused.popup);
        let is_owned = (or_dialog || is_popup) && focus.owners().any(|owner| owner == self.window);
        // A menu never has the focus, but takes the keys of the thread that opened it.
        let is_menu =
            own.as_ref().is_some_and(|own| own.popup) && focus.thread() == self.window.thread();
        // The Start menu gives the focus to its search box, which is a window of another process.
        let is_start = [own, focused].iter().all(|window| {
            window.as_ref().is_some_and(|window| window.shell == Some(Shell::Menubar))
        });
        is_owned || is_menu || is_start
    }
}

fn occluded_by(focus: Option<Window>) -> Error {
    Error::new(Code::Occluded, format!("{} has the keyboard focus", listing::mention(focus)))
}
