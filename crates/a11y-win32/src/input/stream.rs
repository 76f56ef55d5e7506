//! Builds input events and inserts them into the system's input stream.

use std::sync::Once;
use std::time::Duration;

use a11y_core::{Code, Deadline, Error, Result};
use parking_lot::Mutex;
use windows::Win32::System::Console::{CTRL_CLOSE_EVENT, SetConsoleCtrlHandler};
use windows::Win32::UI::Input::KeyboardAndMouse::*;
use windows::core::BOOL;

use crate::{access, wait};

/// How long a security prompt can block input.
const RELEASE_RETRY_TIMEOUT: Duration = Duration::from_secs(150);
const RELEASE_RETRY_INTERVAL: Duration = Duration::from_millis(100);

/// The press and release events of a key or a button.
#[derive(Clone, Copy)]
pub(super) struct EventPair {
    pub(super) down: INPUT,
    up: INPUT,
}

impl EventPair {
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

/// Sends the events as one batch, with no other input between them.
pub(super) fn send(events: &[INPUT]) -> Result<()> {
    // SAFETY: the slice carries its length, and each event's type matches its contents.
    let inserted = unsafe { SendInput(events, size_of::<INPUT>() as i32) };
    if inserted as usize == events.len() {
        return Ok(());
    }
    let blocked = || Error::new(Code::Unsupported, "the system or another program blocks input");
    let error = access::require_unlocked().err().unwrap_or_else(blocked);
    Err(if inserted > 0 { error.after_sending() } else { error })
}

/// Sends an event that moves and presses nothing, but counts as input from this process.
pub(crate) fn send_empty_event() {
    _ = send(&[mouse(MOUSE_EVENT_FLAGS(0), (0, 0), 0)]);
}

/// Presses and releases each of `tapped` in turn while `held` are down. This is a single system
/// call, so killing the process cannot separate a press from its release.
pub(super) fn tap(held: &[EventPair], tapped: &[EventPair]) -> Result<()> {
    let events = (held.iter().map(|pair| pair.down))
        .chain(tapped.iter().flat_map(|pair| [pair.down, pair.up]))
        .chain(held.iter().rev().map(|pair| pair.up));
    send(&events.collect::<Vec<_>>()).inspect_err(|_| _ = release(&[held, tapped].concat()))
}

/// Releases keys and buttons in reverse order, and returns whether all were released.
pub(super) fn release(pairs: &[EventPair]) -> bool {
    pairs.iter().rev().filter(|pair| send(&[pair.up]).is_err()).count() == 0
}

/// The keys and buttons that we are holding. The engine lets only one call use real input at a
/// time.
static HELD: Mutex<Vec<EventPair>> = Mutex::new(Vec::new());

/// Releases held input when the console closes, which terminates its processes without unwinding.
unsafe extern "system" fn on_console_event(event: u32) -> BOOL {
    if event >= CTRL_CLOSE_EVENT {
        release(&HELD.lock());
    }
    false.into()
}

/// Holds keys or buttons down until it is dropped.
pub(super) struct HeldInput(());

impl HeldInput {
    pub(super) fn press(pairs: &[EventPair]) -> Result<Self> {
        static HANDLER: Once = Once::new();
        // SAFETY: the handler is a plain function, which lasts as long as the process.
        HANDLER.call_once(|| _ = unsafe { SetConsoleCtrlHandler(Some(on_console_event), true) });
        HELD.lock().extend(pairs);
        let held = Self(());
        send(&pairs.iter().map(|pair| pair.down).collect::<Vec<_>>()).map(|()| held)
    }
}

impl Drop for HeldInput {
    fn drop(&mut self) {
        let pairs = std::mem::take(&mut *HELD.lock());
        // A security prompt blocks input for as long as it is showing, so the release is retried.
        if !release(&pairs) {
            _ = wait::spawn(move || {
                let until = Deadline::after(RELEASE_RETRY_TIMEOUT);
                while !until.is_expired() && !release(&pairs) {
                    until.sleep(RELEASE_RETRY_INTERVAL);
                }
            });
        }
    }
}
