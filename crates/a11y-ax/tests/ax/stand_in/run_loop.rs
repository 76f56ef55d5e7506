//! Observers, which call back only while their source is in the current thread's run loop.

use std::cell::Cell;
use std::ffi::c_void;
use std::time::Duration;

use a11y_core::Deadline;

use super::foundation::{Object, Ref, new, object, symbols, write_out};
use super::world::world;

type Callback = extern "C" fn(Ref, Ref, Ref, *mut c_void);

const FINISHED: i32 = 1;
const TIMED_OUT: i32 = 3;

thread_local! {
    static CALLBACK: Cell<Option<Callback>> = const { Cell::new(None) };
    static CONTEXT: Cell<Option<*mut c_void>> = const { Cell::new(None) };
    /// The source, and the last version of the world that it reported.
    static SOURCE: Cell<Option<(Ref, u64)>> = const { Cell::new(None) };
}

symbols! {
    fn AXObserverCreate(pid: u32, callback: Callback, out: *mut Ref) -> i32 {
        CALLBACK.set(Some(callback));
        write_out(out, new(Object::Observer(pid)));
        0
    }
    fn AXObserverAddNotification(_observer: Ref, _element: Ref, _name: Ref, context: *mut c_void) -> i32 {
        CONTEXT.set(Some(context));
        0
    }
    fn AXObserverGetRunLoopSource(observer: Ref) -> Ref { observer }
    fn CFRunLoopGetCurrent() -> Ref { 5 }
    fn CFRunLoopAddSource(_run_loop: Ref, source: Ref, _mode: Ref) { SOURCE.set(Some((source, world().version))) }
    fn CFRunLoopRemoveSource(_run_loop: Ref, _source: Ref, _mode: Ref) { SOURCE.set(None) }
    fn CFRunLoopRunInMode(_mode: Ref, seconds: f64, _just_one: u8) -> i32 {
        let until = Deadline::after(Duration::from_secs_f64(seconds));
        while let Some((source, reported_version)) = SOURCE.get() {
            let Object::Observer(pid) = object(source) else { panic!("that is no source") };
            let Some(version) = Some(world()).filter(|world| world.apps.contains_key(&pid)).map(|world| world.version) else { break };
            if let Some((callback, context)) = CALLBACK.get().zip(CONTEXT.get()).filter(|_| version != reported_version) {
                SOURCE.set(Some((source, version)));
                callback(source, 0, 0, context);
            }
            if until.is_expired() {
                return TIMED_OUT;
            }
            until.sleep(Duration::from_millis(1));
        }
        FINISHED
    }
}
