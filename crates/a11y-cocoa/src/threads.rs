//! The main thread, which alone may ask for the layout and the screens, and waiting for other threads.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, TryRecvError, channel};
use std::time::Duration;

use a11y_core::Deadline;
use dispatch2::DispatchQueue;
use objc2::MainThreadMarker;
use objc2_core_foundation::{CFRunLoop, kCFRunLoopDefaultMode};

use crate::pooled;

const TO_ANSWER: Duration = Duration::from_millis(500);
/// When it is known to run its loop, and may be busy starting AppKit.
const TO_ANSWER_IF_SERVED: Duration = Duration::from_secs(5);
const TURN: f64 = 0.1;
/// What a main thread has.
const STACK: usize = 8 << 20;

/// Set while the main thread leaves its queue unserved, as in a program with no run loop.
static IS_UNSERVED: AtomicBool = AtomicBool::new(false);
static IS_SERVED: AtomicBool = AtomicBool::new(false);

/// Runs `program` on another thread, while this one, the main thread, runs its loop.
pub fn serve_main_thread<T: Send>(program: impl FnOnce() -> T + Send) -> T {
    let (running, has_ended) = channel::<()>();
    IS_SERVED.store(true, Ordering::Relaxed);
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK).spawn_scoped(scope, || {
            let outcome = program();
            drop(running);
            later_on_main(|_| _ = CFRunLoop::current().inspect(|own| own.stop()));
            outcome
        });
        while has_ended.try_recv() == Err(TryRecvError::Empty) {
            // SAFETY: the mode is a constant.
            pooled(|| CFRunLoop::run_in_mode(unsafe { kCFRunLoopDefaultMode }, TURN, false));
        }
        thread
            .expect("a thread can be started")
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

pub(crate) fn later_on_main(work: impl FnOnce(MainThreadMarker) + Send + 'static) {
    DispatchQueue::main()
        .exec_async(|| _ = MainThreadMarker::new().map(|main| pooled(|| work(main))));
}

/// None if the main thread does not get to it.
pub(crate) fn on_main<T: Send + 'static>(work: fn(MainThreadMarker) -> T) -> Option<T> {
    if let Some(main) = MainThreadMarker::new() {
        return Some(pooled(|| work(main)));
    }
    if IS_UNSERVED.load(Ordering::Relaxed) {
        return None;
    }
    let (tell, told) = channel();
    later_on_main(move |main| _ = tell.send(work(main)));
    let patience = if IS_SERVED.load(Ordering::Relaxed) { TO_ANSWER_IF_SERVED } else { TO_ANSWER };
    let done = told.recv_timeout(patience).ok();
    if done.is_none() {
        IS_UNSERVED.store(true, Ordering::Relaxed);
        later_on_main(|_| IS_UNSERVED.store(false, Ordering::Relaxed));
    }
    done
}

/// What a completion handler sends. None if the deadline comes first.
pub(crate) fn completion<T>(told: &Receiver<T>, deadline: &Deadline) -> Option<T> {
    loop {
        match told.recv_timeout(deadline.slice()) {
            Err(RecvTimeoutError::Timeout) if !deadline.is_expired() => {}
            outcome => return outcome.ok(),
        }
    }
}
