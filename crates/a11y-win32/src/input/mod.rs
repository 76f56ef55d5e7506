//! Real input, through `SendInput`, and posted text.

mod keyboard;
mod layout;
mod pointer;
mod poster;
mod stream;

use std::time::Duration;

use a11y_core::backend::{self, Gesture, Input, KeyPoster, NativeId, PointerTarget};
use a11y_core::keys::Chord;
use a11y_core::{Code, Deadline, Error, OnScreen, Point, Result};
use windows::Win32::UI::Input::KeyboardAndMouse::*;

use crate::window::Window;
use crate::{access, dpi, wait};
use keyboard::Keyboard;
use layout::Layout;
use stream::EventPair;
pub(crate) use stream::send_empty_event;

/// How long to wait for the user to release a key or a button.
const KEY_RELEASE_TIMEOUT: Duration = Duration::from_secs(1);
/// How long an app is given to read its input queue.
const INPUT_PROCESSING_DELAY: Duration = Duration::from_millis(15);

pub(crate) struct Injector;

impl Input for Injector {
    fn release_abandoned(&self) -> bool {
        let buttons = [
            (VK_LBUTTON, EventPair::button(MOUSEEVENTF_LEFTDOWN, MOUSEEVENTF_LEFTUP)),
            (VK_RBUTTON, EventPair::button(MOUSEEVENTF_RIGHTDOWN, MOUSEEVENTF_RIGHTUP)),
            (VK_MBUTTON, EventPair::button(MOUSEEVENTF_MIDDLEDOWN, MOUSEEVENTF_MIDDLEUP)),
        ];
        let keys = (VK_BACK.0..VK_OEM_CLEAR.0).map(VIRTUAL_KEY).filter(|key| !is_up(key));
        let layout = Window::foreground().map(Layout::of);
        let mut down = layout.map(|layout| layout.event_pairs(keys)).unwrap_or_default();
        down.extend(buttons.iter().filter(|(key, _)| !is_up(key)).map(|(_, button)| *button));
        stream::release(&down) && !down.is_empty()
    }

    fn pointer(&self, _: &Deadline) -> Result<Point<OnScreen>> {
        let _dpi_scope = dpi::DpiAwareScope::enter();
        access::require_unlocked()?;
        pointer::position()
    }

    fn point(&self, target: PointerTarget, gesture: &Gesture, deadline: &Deadline) -> Result<()> {
        let _dpi_scope = dpi::DpiAwareScope::enter();
        require_ready(target.window.into(), deadline)?;
        pointer::point(target, gesture, deadline)
    }

    fn control_poster(&self) -> Option<Box<dyn KeyPoster>> {
        Some(control_poster())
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
        require_ready(id.into(), deadline)?;
        Keyboard::new(id.into(), deadline).type_text(text, delay)
    }

    fn press(
        &self,
        id: NativeId,
        chords: &[Chord],
        hold: Duration,
        deadline: &Deadline,
    ) -> Result<()> {
        require_ready(id.into(), deadline)?;
        Keyboard::new(id.into(), deadline).press(chords, hold)
    }
}

/// Posts text to a classic edit control, which need not have the focus.
pub fn control_poster() -> Box<dyn KeyPoster> {
    Box::new(poster::ControlPoster)
}

fn require_ready(window: Window, deadline: &Deadline) -> Result<()> {
    access::require_window(window)?;
    access::require_responsive(window, deadline)?;
    require_no_modifier(deadline)
}

/// Fails if the user is holding a modifier key, which would change the meaning of our input.
fn require_no_modifier(deadline: &Deadline) -> Result<()> {
    require_released(&[VK_SHIFT, VK_CONTROL, VK_MENU, VK_LWIN, VK_RWIN], "a modifier key", deadline)
}

fn is_up(key: &VIRTUAL_KEY) -> bool {
    // SAFETY: the call takes no pointers.
    unsafe { GetAsyncKeyState(key.0.into()) >= 0 }
}

fn require_released(keys: &[VIRTUAL_KEY], what: &str, deadline: &Deadline) -> Result<()> {
    if wait::poll_until(&deadline.within(KEY_RELEASE_TIMEOUT), || keys.iter().all(is_up)) {
        return Ok(());
    }
    Err(Error::new(Code::UserActive, format!("{what} is held down")))
}

/// Gives the app time to process the input sent so far. It is pinged twice because a sent message
/// overtakes queued input, so one response would not show that any input was read.
fn wait_for_app(window: Window, deadline: &Deadline) -> Result<()> {
    for _ in 0..2 {
        deadline.sleep(INPUT_PROCESSING_DELAY);
        match access::require_responsive(window, deadline) {
            // The input may have closed the window.
            Err(error) if error.code() == Code::Stale => break,
            outcome => outcome?,
        }
    }
    Ok(())
}
