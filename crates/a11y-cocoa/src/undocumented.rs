//! Functions that are in no header. They are looked up when they are needed, so that a11y still
//! starts on a macOS that has dropped one.

use std::ffi::{CStr, c_void};
use std::ptr::NonNull;

use core_graphics::event::CGEvent;
use core_graphics::geometry::CGPoint;
use foreign_types::ForeignType;

fn find(name: &CStr) -> Option<NonNull<c_void>> {
    // SAFETY: the name ends in a NUL, and the handle stands for all loaded libraries.
    NonNull::new(unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) })
}

pub(crate) fn responsible_pid() -> Option<u32> {
    type Function = unsafe extern "C" fn(libc::pid_t) -> libc::pid_t;
    let function = find(c"responsibility_get_pid_responsible_for_pid")?;
    // SAFETY: this is the signature that its other users call it by. It takes any pid.
    let pid = unsafe {
        std::mem::transmute::<NonNull<c_void>, Function>(function)(std::process::id().cast_signed())
    };
    u32::try_from(pid).ok().filter(|&pid| pid > 0)
}

/// Sets an event's position in its window, which the window server fills in only for real input.
pub(crate) fn set_window_location(event: &CGEvent, at: CGPoint) -> Option<()> {
    type Function = unsafe extern "C" fn(*mut c_void, CGPoint);
    let function = find(c"CGEventSetWindowLocation")?;
    // SAFETY: this is the signature that its other users call it by, and the event is live.
    unsafe {
        std::mem::transmute::<NonNull<c_void>, Function>(function)(event.as_ptr().cast(), at)
    };
    Some(())
}
