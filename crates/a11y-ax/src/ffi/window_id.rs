//! `_AXUIElementGetWindow`, the only link from a window's element to the window server's id for it.

use super::sys::AXUIElementRef;

type GetWindow = unsafe extern "C" fn(AXUIElementRef, *mut u32) -> i32;

/// The function is private, so it is looked up at run time and may be missing.
#[cfg(target_os = "macos")]
pub(super) fn window_id_function() -> Option<GetWindow> {
    use std::ffi::{c_char, c_void};
    use std::sync::LazyLock;

    const RTLD_DEFAULT: *mut c_void = std::ptr::without_provenance_mut(-2isize as usize);

    unsafe extern "C" {
        fn dlsym(handle: *mut c_void, symbol: *const c_char) -> *mut c_void;
    }

    static FUNCTION: LazyLock<Option<GetWindow>> = LazyLock::new(|| {
        // SAFETY: the name ends in a nul. The result is null, which is `None`, or the address of a
        // function of this type.
        unsafe {
            let address = dlsym(RTLD_DEFAULT, c"_AXUIElementGetWindow".as_ptr());
            std::mem::transmute::<*mut c_void, Option<GetWindow>>(address)
        }
    });
    *FUNCTION
}

#[cfg(not(target_os = "macos"))]
pub(super) fn window_id_function() -> Option<GetWindow> {
    Some(super::sys::_AXUIElementGetWindow)
}
