//! Real input, through `SendInput`.

mod keyboard;
mod layout;
mod pointer;
mod stream;

use std::time::Duration;

use a11y_core::backend::{self, Aim, Gesture, Input, NativeId};
use a11y_core::keys::Chord;
use a11y_core::{Code, Deadline, Error, OnScreen, Point, Result};
use windows::Win32::UI::Input::KeyboardAndMouse::*;

use crate::window::Window;
use crate::{access, dpi, wait};
use keyboard::Keyboard;
pub(crate) use stream::send_empty_event;

const HANDS_OFF: Duration = Duration::from_secs(1);
/// For an app to take what is in its queue.
const BREATH: Duration = Duration::from_millis(15);

pub(crate) struct Injector;

impl Input for Injector {
    fn pointer(&self, _: &Deadline) -> Result<Point<OnScreen>> {
        let _pixels = dpi::DevicePixels::enter();
        access::require_unlocked()?;
        pointer::position()
    }

    fn point(&self, aim: Aim, gesture: &Gesture, deadline: &Deadline) -> Result<()> {
        let _pixels = dpi::DevicePixels::enter();
        prepare(aim.window.into(), deadline)?;
        pointer::point(aim, gesture, deadline)
    }
}

impl backend::Keyboard for Injector {
    fn type_text(
        &self,
        id: NativeId,
        text: &str,
        delay: Duration,
        deadline: &Deadline,
    ) -> Result<()> {
        prepare(id.into(), deadline)?;
        Keyboard::new(id.into(), deadline).type_text(text, delay)
    }

    fn press(
        &self,
        id: NativeId,
        chords: &[Chord],
        hold: Duration,
        deadline: &Deadline,
    ) -> Result<()> {
        prepare(id.into(), deadline)?;
        Keyboard::new(id.into(), deadline).press(chords, hold)
    }
}

fn prepare(window: Window, deadline: &Deadline) -> Result<()> {
    access::require_window(window)?;
    access::require_answer(window, deadline)?;
    require_no_modifier(deadline)
}

/// One that the person holds would change what our input means.
fn require_no_modifier(deadline: &Deadline) -> Result<()> {
    require_up(&[VK_SHIFT, VK_CONTROL, VK_MENU, VK_LWIN, VK_RWIN], "a modifier key", deadline)
}

fn require_up(keys: &[VIRTUAL_KEY], what: &str, deadline: &Deadline) -> Result<()> {
    // SAFETY: it takes no pointer.
    let is_up = |key: &VIRTUAL_KEY| unsafe { GetAsyncKeyState(key.0.into()) } >= 0;
    if wait::until(&deadline.within(HANDS_OFF), || keys.iter().all(is_up)) {
        return Ok(());
    }
    Err(Error::new(Code::UserActive, format!("{what} is held down")))
}

/// Gives the app time for the input so far. A sent message overtakes input, so one answer alone
/// would not show that any was read.
fn catch_up(window: Window, deadline: &Deadline) -> Result<()> {
    for _ in 0..2 {
        deadline.pause(BREATH);
        match access::require_answer(window, deadline) {
            // The input may well have closed it.
            Err(error) if error.code() == Code::Stale => break,
            outcome => outcome?,
        }
    }
    Ok(())
}
