//! Typing. Which window would get a key is checked before each.

use std::time::Duration;

use a11y_core::backend::{NativeId, NativeWindow, with_focus_race, with_progress};
use a11y_core::keys::{Chord, Key};
use a11y_core::text::word;
use a11y_core::{Code, Deadline, Error, Result};

use super::layout::{Stroke, stroke};
use super::{BREATH, Held};
use crate::Mac;
use crate::act::TO_ANSWER;
use crate::control::Sighting;
use crate::ffi::Ax;
use crate::host::Event;

/// A keyboard repeats a held key by itself, so the system does not do it for ours.
const FIRST_REPEAT: Duration = Duration::from_millis(500);
const NEXT_REPEAT: Duration = Duration::from_millis(83);
/// For the last event to pass through the window server.
const TO_ARRIVE: Duration = Duration::from_millis(20);

pub(super) struct Keys<'a> {
    pub(super) mac: &'a Mac,
    pub(super) window: NativeId,
    pub(super) is_posted: bool,
    pub(super) deadline: &'a Deadline,
}

impl Keys<'_> {
    pub(super) fn type_text(&self, text: &str, delay: Duration) -> Result<()> {
        let key = |character| match character {
            '\n' => Key::Enter,
            '\t' => Key::Tab,
            other => Key::Char(other),
        };
        let chords: Vec<Chord> = text.chars().map(|character| key(character).into()).collect();
        self.send(&chords, false, Duration::ZERO, delay).map_err(|(error, sent)| {
            // A real key is on its way for some time after it is sent.
            let is_in_doubt = sent > 0 && !self.is_posted;
            let error = if is_in_doubt { with_focus_race(error) } else { error };
            with_progress(error, sent, chords.len(), "characters")
        })
    }

    pub(super) fn press(&self, chords: &[Chord], hold: Duration) -> Result<()> {
        self.send(chords, true, hold, TO_ARRIVE)
            .map_err(|(error, sent)| with_progress(error, sent, chords.len(), "chords"))
    }

    /// An error comes with how many were sent.
    fn send(
        &self,
        chords: &[Chord],
        or_dialog: bool,
        hold: Duration,
        pause: Duration,
    ) -> Result<(), (Error, usize)> {
        let layout = self.mac.host.layout();
        let strokes = chords.iter().map(|chord| stroke(&layout, chord)).collect::<Result<Vec<_>>>();
        for (sent, stroke) in strokes.map_err(|error| (error, 0))?.iter().enumerate() {
            let to = self.check(or_dialog && sent > 0).map_err(|error| (error, sent))?;
            self.strike(stroke, to, hold).map_err(|error| (error, sent + 1))?;
            self.deadline.sleep(if stroke.text.is_some() {
                pause.max(BREATH)
            } else {
                pause.max(TO_ARRIVE)
            });
        }
        self.deadline.sleep(TO_ARRIVE);
        Ok(())
    }

    fn strike(&self, stroke: &Stroke, to: Option<u32>, hold: Duration) -> Result<()> {
        let mut held = Held::new(&*self.mac.host, to);
        let flags = held.press_modifiers(stroke.modifiers)? | stroke.flags;
        let key = |is_down| {
            stroke.code.map(|code| Event::Key { code, is_down, flags, text: stroke.text })
        };
        key(true).zip(key(false)).map(|(down, up)| held.press(down, up)).transpose()?;
        let (until, mut interval) = (self.deadline.within(hold), FIRST_REPEAT);
        loop {
            until.sleep(std::mem::replace(&mut interval, NEXT_REPEAT));
            if until.is_expired() {
                return Ok(());
            }
            self.check(false)?;
            key(true).map(|down| self.mac.host.post(down, to)).transpose()?;
        }
    }

    /// Returns the process to post to, if the key is not to be a real one.
    fn check(&self, or_dialog: bool) -> Result<Option<u32>> {
        self.deadline.check()?;
        let Sighting { app, native, pane, siblings, census } =
            self.mac.sight(self.window, self.deadline)?;
        let elsewhere = |what: String| {
            Err(Error::new(Code::Occluded, format!("{what} has the keyboard focus")))
        };
        if self.is_posted {
            return if pane.is_some_and(|pane| pane.is_key) {
                Ok(Some(app.pid))
            } else {
                elsewhere("another window of the app".into())
            };
        }
        // Spotlight and its like take the keys without coming to the front.
        let holder =
            Ax::system()?.attribute("AXFocusedApplication", &self.deadline.within(TO_ANSWER)).ok();
        let holder = holder
            .and_then(|holder| holder.element()?.pid())
            .filter(|pid| *pid != app.pid && !census.services.contains(pid));
        if let Some(pid) = holder {
            return elsewhere(format!(
                "app={} pid={pid}",
                word(&self.mac.host.process(pid).unwrap_or_default().name)
            ));
        }
        // A menu has no focus of its own, but takes the keys of its app.
        let gets_them = |focus: &NativeWindow| {
            focus.id == self.window || native.popup || (or_dialog && focus.modal)
        };
        match siblings.iter().find(|window| window.focused) {
            Some(focus) if gets_them(focus) => Ok(None),
            focus => elsewhere(focus.map_or("another window".into(), NativeWindow::to_string)),
        }
    }
}
