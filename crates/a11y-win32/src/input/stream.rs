//! Events, and putting them in the system's input stream.

use std::sync::Once;
use std::time::Duration;

use a11y_core::{Code, Deadline, Error, Result};
use parking_lot::Mutex;
use windows::Win32::System::Console::{CTRL_CLOSE_EVENT, SetConsoleCtrlHandler};
use windows::Win32::UI::Input::KeyboardAndMouse::*;
use windows::core::BOOL;

use crate::{access, wait};

const LONGEST_PROMPT: Duration = Duration::from_secs(150);

/// A key or a button.
#[derive(Clone, Copy)]
pub(super) struct Switch {
    pub(super) down: INPUT,
    up: INPUT,
}

impl Switch {
    pub(super) fn key(key: VIRTUAL_KEY, scan: u16, flags: KEYBD_EVENT_FLAGS) -> Self {
        let event = |flags| {
            let ki = KEYBDINPUT { wVk: key, wScan: scan, dwFlags: flags, ..Default::default() };
            INPUT { r#type: INPUT_KEYBOARD, Anonymous: INPUT_0 { ki } }
        };
        Self { down: event(flags), up: event(flags | KEYEVENTF_KEYUP) }
    }

    pub(super) fn button(down: MOUSE_EVENT_FLAGS, up: MOUSE_EVENT_FLAGS) -> Self {
        Self { down: mouse(down, (0, 0), 0), up: mouse(up, (0, 0), 0) }
    }
}

pub(super) fn mouse(flags: MOUSE_EVENT_FLAGS, (dx, dy): (i32, i32), data: i32) -> INPUT {
    let data = data.cast_unsigned();
    let mi = MOUSEINPUT { dx, dy, mouseData: data, dwFlags: flags, ..Default::default() };
    INPUT { r#type: INPUT_MOUSE, Anonymous: INPUT_0 { mi } }
}

/// No other input comes between them.
pub(super) fn send(events: &[INPUT]) -> Result<()> {
    // SAFETY: the slice's length goes with it, and each event is of the kind that it says.
    let taken = unsafe { SendInput(events, size_of::<INPUT>() as i32) };
    if taken as usize == events.len() {
        return Ok(());
    }
    let blocked = || Error::new(Code::Unsupported, "the system or another program blocks input");
    let error = access::require_unlocked().err().unwrap_or_else(blocked);
    Err(if taken > 0 { error.after_sending() } else { error })
}

/// It moves and presses nothing, but counts as input from this process.
pub(crate) fn send_empty_event() {
    _ = send(&[mouse(MOUSE_EVENT_FLAGS(0), (0, 0), 0)]);
}

/// Presses and releases each of `struck` in turn while `held` are down. It is one call to the
/// system, so that no kill can part a press from its release.
pub(super) fn strike(held: &[Switch], struck: &[Switch]) -> Result<()> {
    let events = (held.iter().map(|switch| switch.down))
        .chain(struck.iter().flat_map(|switch| [switch.down, switch.up]))
        .chain(held.iter().rev().map(|switch| switch.up));
    send(&events.collect::<Vec<_>>()).inspect_err(|_| _ = release(&[held, struck].concat()))
}

/// Whether all went up.
pub(super) fn release(switches: &[Switch]) -> bool {
    switches.iter().rev().filter(|switch| send(&[switch.up]).is_err()).count() == 0
}

/// What is down now. The engine holds the keyboard and pointer for one call at a time.
static DOWN: Mutex<Vec<Switch>> = Mutex::new(Vec::new());

/// A console that closes ends its processes without unwinding them.
unsafe extern "system" fn on_console_event(event: u32) -> BOOL {
    if event >= CTRL_CLOSE_EVENT {
        release(&DOWN.lock());
    }
    false.into()
}

/// Down until this is dropped.
pub(super) struct Held(());

impl Held {
    pub(super) fn press(switches: &[Switch]) -> Result<Self> {
        static HANDLER: Once = Once::new();
        // SAFETY: the handler is a plain function, which lasts as long as the process.
        HANDLER.call_once(|| _ = unsafe { SetConsoleCtrlHandler(Some(on_console_event), true) });
        DOWN.lock().extend(switches);
        let held = Self(());
        send(&switches.iter().map(|switch| switch.down).collect::<Vec<_>>()).map(|()| held)
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        let switches = std::mem::take(&mut *DOWN.lock());
        // A security prompt keeps input away for as long as it shows.
        if !release(&switches) {
            _ = wait::spawn(move || {
                let until = Deadline::after(LONGEST_PROMPT);
                while !until.is_expired() && !release(&switches) {
                    until.sleep(Duration::from_millis(100));
                }
            });
        }
    }
}
