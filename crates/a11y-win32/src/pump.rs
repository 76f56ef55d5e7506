//! Windows that we create, and the message loop that they and event hooks need.

use std::marker::PhantomData;
use std::time::Duration;

use a11y_core::Result;
use windows::Win32::Foundation::{HWND, LPARAM, LRESULT, WPARAM};
use windows::Win32::System::LibraryLoader::GetModuleHandleW;
use windows::Win32::UI::WindowsAndMessaging::*;
use windows::core::{HSTRING, PCWSTR};

use crate::access;
use crate::system::os_error;
use crate::window::Window;

/// Waits up to `timeout` for a message to this thread, and then dispatches all pending messages.
pub(crate) fn process_messages(timeout: Duration) {
    let mut message = MSG::default();
    let milliseconds = timeout.as_millis().min(60_000) as u32;
    // SAFETY: `message` outlives each call, and is dispatched as the system filled it in.
    unsafe {
        MsgWaitForMultipleObjectsEx(None, milliseconds, QS_ALLINPUT, MWMO_INPUTAVAILABLE);
        while PeekMessageW(&raw mut message, None, 0, 0, PM_REMOVE).as_bool() {
            DispatchMessageW(&raw const message);
        }
    }
}

/// A window class that this crate registers.
pub(crate) trait WindowClass {
    const NAME: &str;
    /// `None` for a message-only window.
    const EXTENDED_STYLE: Option<WINDOW_EX_STYLE>;

    /// Handles a message. Returns `false` to pass it on to the default window procedure.
    fn handle(window: Window, message: u32, wparam: usize) -> bool;
}

unsafe extern "system" fn procedure<C: WindowClass>(
    handle: HWND,
    message: u32,
    wparam: WPARAM,
    lparam: LPARAM,
) -> LRESULT {
    if Window::of(handle).is_some_and(|window| C::handle(window, message, wparam.0)) {
        return LRESULT(0);
    }
    // SAFETY: the message is forwarded unchanged.
    unsafe { DefWindowProcW(handle, message, wparam, lparam) }
}

/// A window that starts hidden, and is destroyed when this value is dropped.
pub(crate) struct OwnedWindow {
    pub(crate) window: Window,
    not_send: PhantomData<*const ()>,
}

impl OwnedWindow {
    pub(crate) fn new<C: WindowClass>() -> Result<Self> {
        let name = HSTRING::from(C::NAME);
        let style = C::EXTENDED_STYLE.unwrap_or_default();
        let parent = C::EXTENDED_STYLE.is_none().then_some(HWND_MESSAGE);
        // SAFETY: the name outlives the calls, which copy it. Registering a class twice fails
        // harmlessly.
        let created = unsafe {
            let module = GetModuleHandleW(None).unwrap_or_default().into();
            RegisterClassW(&WNDCLASSW {
                lpfnWndProc: Some(procedure::<C>),
                hInstance: module,
                lpszClassName: PCWSTR(name.as_ptr()),
                ..Default::default()
            });
            CreateWindowExW(
                style,
                &name,
                None,
                WS_POPUP,
                0,
                0,
                0,
                0,
                parent,
                None,
                Some(module),
                None,
            )
        };
        let window = Window::of(created.map_err(os_error("make a window"))?)
            .ok_or_else(access::window_closed_error)?;
        Ok(Self { window, not_send: PhantomData })
    }
}

impl Drop for OwnedWindow {
    fn drop(&mut self) {
        // SAFETY: this thread created the window.
        _ = unsafe { DestroyWindow(self.window.handle()) };
    }
}
