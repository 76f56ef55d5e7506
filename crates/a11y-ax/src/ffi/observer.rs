//! An app's notifications, received on a thread with its own run loop.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::time::Duration;

use a11y_core::backend::Watch;
use a11y_core::{Cancel, Code, Deadline, Error, Result};
use core_foundation_sys::runloop::*;
use core_foundation_sys::string::CFStringRef;

use super::cf::Cf;
use super::sys::*;
use crate::element::{AxElement, AxError};
use crate::value::Value;

/// Subscribing to these on the application delivers them for all of its elements.
const NOTIFICATIONS: [&str; 17] = [
    "AXValueChanged",
    "AXCreated",
    "AXUIElementDestroyed",
    "AXFocusedUIElementChanged",
    "AXTitleChanged",
    "AXWindowCreated",
    "AXSheetCreated",
    "AXFocusedWindowChanged",
    "AXMenuOpened",
    "AXMenuClosed",
    "AXLayoutChanged",
    "AXSelectedTextChanged",
    "AXSelectedRowsChanged",
    "AXSelectedChildrenChanged",
    "AXRowCountChanged",
    "AXElementBusyChanged",
    "AXLoadComplete",
];
const SUBSCRIBE_TIMEOUT: Duration = Duration::from_secs(3);
const RETRY_INTERVAL: Duration = Duration::from_millis(50);
/// How long the thread may outlive its observer.
const STOP_POLL_SECONDS: f64 = 0.1;

pub(crate) struct Observer {
    events: Receiver<()>,
    stop: Cancel,
}

unsafe extern "C" fn on_notification(
    _: AXObserverRef,
    _: AXUIElementRef,
    _: CFStringRef,
    sender: *mut c_void,
) {
    // SAFETY: the context is the sender that `listen` borrows, and only the run loop in `listen`
    // calls this function.
    _ = unsafe { &*sender.cast::<SyncSender<()>>() }.try_send(());
}

fn listen(pid: u32, sender: &SyncSender<()>, stop: &Cancel) -> Option<()> {
    let app = AxElement::application(pid).ok()?;
    let app = app.live().ok()?;
    let mut created = null_mut();
    // SAFETY: `created` outlives the call, which leaves null or an owned reference in it.
    let observer = unsafe {
        AXObserverCreate(pid.cast_signed(), on_notification, &mut created);
        Cf::adopt(created)?
    };
    let until = Deadline::new(SUBSCRIBE_TIMEOUT, stop.clone());
    let context = std::ptr::from_ref(sender).cast_mut().cast();
    for name in NOTIFICATIONS.into_iter().filter_map(|name| Value::from(name).to_cf()) {
        // SAFETY: all the objects are live, and the context outlives the observer.
        let add = |app| unsafe {
            AXObserverAddNotification(observer.as_ptr(), app, name.as_ptr(), context)
        };
        // An app that is still starting fails immediately, so the subscription is retried.
        while matches!(app.round_trip(&until, add), Err(AxError::NoResponse)) && !until.is_expired()
        {
            until.sleep(RETRY_INTERVAL);
        }
    }
    // SAFETY: the observer owns the source, and outlives the time that the source is in this
    // thread's run loop.
    unsafe {
        let (source, run_loop) =
            (AXObserverGetRunLoopSource(observer.as_ptr()), CFRunLoopGetCurrent());
        CFRunLoopAddSource(run_loop, source, kCFRunLoopDefaultMode);
        while !stop.is_cancelled()
            && CFRunLoopRunInMode(kCFRunLoopDefaultMode, STOP_POLL_SECONDS, 0)
                != kCFRunLoopRunFinished
        {}
        CFRunLoopRemoveSource(run_loop, source, kCFRunLoopDefaultMode);
    }
    Some(())
}

impl Observer {
    /// Starts listening, without waiting for the app.
    pub(crate) fn start(pid: u32) -> Result<Self> {
        let (sender, events) = sync_channel(1);
        let stop = Cancel::default();
        let thread_stop = stop.clone();
        let started = std::thread::Builder::new()
            .name("a11y-ax".into())
            .spawn(move || listen(pid, &sender, &thread_stop));
        started.map_err(|error| {
            Error::new(Code::Internal, format!("cannot start a thread: {error}"))
        })?;
        Ok(Self { events, stop })
    }
}

impl Watch for Observer {
    fn wait(&mut self, until: &Deadline) -> bool {
        loop {
            match self.events.recv_timeout(until.slice()) {
                Ok(()) => return true,
                Err(_) if until.is_expired() => return false,
                Err(RecvTimeoutError::Disconnected) => until.sleep(until.slice()),
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
    }
}

impl Drop for Observer {
    fn drop(&mut self) {
        self.stop.cancel();
    }
}
