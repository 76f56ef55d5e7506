//! WinEvents, which signal that an app may have changed.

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

const HOOK_TIMEOUT: Duration = Duration::from_secs(2);
/// How long the hook's thread may outlive its watch.
const STOP_POLL_INTERVAL: Duration = Duration::from_millis(100);

thread_local! {
    /// Thread-local because a hook is called on the thread that installed it.
    static NOTIFIER: RefCell<Option<SyncSender<()>>> = const { RefCell::new(None) };
}

pub(crate) struct WinEventWatch {
    events: Receiver<()>,
    /// The hook's thread exits when this sender is dropped.
    _keep_alive: Sender<()>,
}

unsafe extern "system" fn on_event(
    _: HWINEVENTHOOK,
    _: u32,
    _: HWND,
    object: i32,
    _: i32,
    _: u32,
    _: u32,
) {
    if object != OBJID_CARET.0 && object != OBJID_CURSOR.0 {
        NOTIFIER.with_borrow(|notifier| {
            if let Some(notifier) = notifier {
                _ = notifier.try_send(());
            }
        });
    }
}

impl WinEventWatch {
    pub(crate) fn start(pid: u32) -> Result<Self> {
        let (notifier, events) = sync_channel(1);
        let (keep_alive, alive) = channel();
        let (report, hooked) = channel();
        wait::spawn(move || {
            NOTIFIER.set(Some(notifier));
            let (first, last, flags) = (EVENT_MIN, EVENT_OBJECT_END, WINEVENT_OUTOFCONTEXT);
            // SAFETY: `on_event` has the signature of a hook, and the thread that installs the hook
            // also removes it.
            let hook = unsafe {
                Owned::new(SetWinEventHook(first, last, None, Some(on_event), pid, 0, flags))
            };
            _ = report.send(!hook.is_invalid());
            while alive.try_recv() == Err(TryRecvError::Empty) {
                pump::process_messages(STOP_POLL_INTERVAL);
            }
        })?;
        if hooked.recv_timeout(HOOK_TIMEOUT) != Ok(true) {
            return Err(Error::new(Code::Unsupported, "cannot listen to the app's events"));
        }
        Ok(Self { events, _keep_alive: keep_alive })
    }
}

impl Watch for WinEventWatch {
    fn wait(&mut self, until: &Deadline) -> bool {
        wait::receive(&self.events, until).is_some()
    }
}
