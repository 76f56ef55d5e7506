//! Running work on the main thread, which is the only one that may read the keyboard layout and the
//! screens, and waiting for completion handlers.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, TryRecvError, channel};
use std::time::Duration;

use a11y_core::Deadline;
use dispatch2::DispatchQueue;
use objc2::MainThreadMarker;
use objc2_core_foundation::{CFRunLoop, kCFRunLoopDefaultMode};

use crate::with_pool;

const MAIN_THREAD_TIMEOUT: Duration = Duration::from_millis(500);
/// The longer timeout for a main thread that is known to run its loop, but may be busy starting
/// AppKit.
const RUN_LOOP_TIMEOUT: Duration = Duration::from_secs(5);
const RUN_LOOP_SLICE_SECONDS: f64 = 0.1;
/// The stack size of a main thread.
const STACK_SIZE: usize = 8 << 20;

/// Set while the main thread is not draining its queue, as in a program without a run loop.
static IS_QUEUE_STALLED: AtomicBool = AtomicBool::new(false);
static HAS_RUN_LOOP: AtomicBool = AtomicBool::new(false);

/// Runs `program` on another thread while the calling thread, which must be the main thread, runs
/// its run loop.
pub fn run_with_main_loop<T: Send>(program: impl FnOnce() -> T + Send) -> T {
    let (running, has_ended) = channel::<()>();
    HAS_RUN_LOOP.store(true, Ordering::Relaxed);
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, || {
            let outcome = program();
            drop(running);
            post_to_main(|_| _ = CFRunLoop::current().inspect(|run_loop| run_loop.stop()));
            outcome
        });
        while has_ended.try_recv() == Err(TryRecvError::Empty) {
            // SAFETY: the mode is a constant.
            let mode = unsafe { kCFRunLoopDefaultMode };
            with_pool(|| CFRunLoop::run_in_mode(mode, RUN_LOOP_SLICE_SECONDS, false));
        }
        thread
            .expect("a thread can be started")
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

pub(crate) fn post_to_main(work: impl FnOnce(MainThreadMarker) + Send + 'static) {
    DispatchQueue::main()
        .exec_async(|| _ = MainThreadMarker::new().map(|main| with_pool(|| work(main))));
}

/// Runs `work` on the main thread. Returns `None` if that thread does not get to it in time.
pub(crate) fn run_on_main<T: Send + 'static>(work: fn(MainThreadMarker) -> T) -> Option<T> {
    if let Some(main) = MainThreadMarker::new() {
        return Some(with_pool(|| work(main)));
    }
    if IS_QUEUE_STALLED.load(Ordering::Relaxed) {
        return None;
    }
    let (sender, receiver) = channel();
    post_to_main(move |main| _ = sender.send(work(main)));
    let timeout =
        if HAS_RUN_LOOP.load(Ordering::Relaxed) { RUN_LOOP_TIMEOUT } else { MAIN_THREAD_TIMEOUT };
    let result = receiver.recv_timeout(timeout).ok();
    if result.is_none() {
        IS_QUEUE_STALLED.store(true, Ordering::Relaxed);
        post_to_main(|_| IS_QUEUE_STALLED.store(false, Ordering::Relaxed));
    }
    result
}

/// Waits for the result that a completion handler sends. Returns `None` if the deadline passes
/// first.
pub(crate) fn await_completion<T>(receiver: &Receiver<T>, deadline: &Deadline) -> Option<T> {
    loop {
        match receiver.recv_timeout(deadline.slice()) {
            Err(RecvTimeoutError::Timeout) if !deadline.is_expired() => {}
            outcome => return outcome.ok(),
        }
    }
}
