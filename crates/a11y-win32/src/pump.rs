//! Windows of our own, and the message loop that they and hooks need.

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

/// Waits up to `timeout` for a message to this thread, and handles all that have come.
pub(crate) fn process_messages(timeout: Duration) {
    let (mut message, milliseconds) = (MSG::default(), timeout.as_millis().min(60_000) as u32);
    // SAFETY: `message` outlives each call, and is dispatched as the system filled it in.
    unsafe {
        MsgWaitForMultipleObjectsEx(None, milliseconds, QS_ALLINPUT, MWMO_INPUTAVAILABLE);
        while PeekMessageW(&raw mut message, None, 0, 0, PM_REMOVE).as_bool() {
            DispatchMessageW(&raw const message);
        }
    }
}

/// A kind of window of ours.
pub(crate) trait WindowClass {
    const NAME: &str;
    /// None for a window that only takes messages.
    const EXTENDED_STYLE: Option<WINDOW_EX_STYLE>;

    /// Returns whether that was all there is to do with the message.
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
    // SAFETY: the message is passed on as the system gave it.
    unsafe { DefWindowProcW(handle, message, wparam, lparam) }
}

/// It starts hidden, and is destroyed when this is dropped.
pub(crate) struct OwnedWindow {
    pub(crate) window: Window,
    not_send: PhantomData<*const ()>,
}

impl OwnedWindow {
    pub(crate) fn new<C: WindowClass>() -> Result<Self> {
        let (name, style) = (HSTRING::from(C::NAME), C::EXTENDED_STYLE.unwrap_or_default());
        let parent = C::EXTENDED_STYLE.is_none().then_some(HWND_MESSAGE);
        // SAFETY: the name outlives the calls, which copy it. Registering a class again only fails.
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
        // SAFETY: this thread made the window.
        _ = unsafe { DestroyWindow(self.window.handle()) };
    }
}
