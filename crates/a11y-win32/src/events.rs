//! WinEvents, which tell that an app may have changed.

use std::cell::RefCell;
use std::sync::mpsc::{Receiver, Sender, SyncSender, TryRecvError, channel, sync_channel};
use std::time::Duration;

use a11y_core::backend::Watch;
use a11y_core::{Code, Deadline, Error, Result};
use windows::Win32::Foundation::HWND;
use windows::Win32::UI::Accessibility::{HWINEVENTHOOK, SetWinEventHook};
use windows::Win32::UI::WindowsAndMessaging::*;
use windows::core::Owned;

use crate::{pump, wait};

const TO_HOOK: Duration = Duration::from_secs(2);
/// How long the thread may outlive its watch.
const LINGER: Duration = Duration::from_millis(100);

thread_local! {
    /// A hook is called on the thread that set it.
    static BELL: RefCell<Option<SyncSender<()>>> = const { RefCell::new(None) };
}

pub(crate) struct Hooked {
    rung: Receiver<()>,
    /// The thread ends when this is dropped.
    _leash: Sender<()>,
}

unsafe extern "system" fn ring(
    _: HWINEVENTHOOK,
    _: u32,
    _: HWND,
    object: i32,
    _: i32,
    _: u32,
    _: u32,
) {
    if object != OBJID_CARET.0 && object != OBJID_CURSOR.0 {
        BELL.with_borrow(|bell| bell.iter().for_each(|bell| _ = bell.try_send(())));
    }
}

impl Hooked {
    pub(crate) fn start(pid: u32) -> Result<Self> {
        let ((bell, rung), (leash, held), (report, hooked)) =
            (sync_channel(1), channel(), channel());
        wait::spawn(move || {
            BELL.set(Some(bell));
            let (first, last, how) = (EVENT_MIN, EVENT_OBJECT_END, WINEVENT_OUTOFCONTEXT);
            // SAFETY: `ring` has the signature of a hook, and this thread removes the one that it sets.
            let hook =
                unsafe { Owned::new(SetWinEventHook(first, last, None, Some(ring), pid, 0, how)) };
            _ = report.send(!hook.is_invalid());
            while held.try_recv() == Err(TryRecvError::Empty) {
                pump::turn(LINGER);
            }
        })?;
        if hooked.recv_timeout(TO_HOOK) != Ok(true) {
            return Err(Error::new(Code::Unsupported, "cannot listen to the app's events"));
        }
        Ok(Self { rung, _leash: leash })
    }
}

impl Watch for Hooked {
    fn wait(&mut self, until: &Deadline) -> bool {
        wait::receive(&self.rung, until).is_some()
    }
}
