//! Windows of our own, and the message loop that they and hooks need.

use std::marker::PhantomData;
use std::time::Duration;

use a11y_core::Result;
use windows::Win32::Foundation::{HWND, LPARAM, LRESULT, WPARAM};
use windows::Win32::System::LibraryLoader::GetModuleHandleW;
use windows::Win32::UI::WindowsAndMessaging::*;
use windows::core::{HSTRING, PCWSTR};

use crate::access;
use crate::system::cannot;
use crate::window::Window;

/// Waits up to `limit` for a message to this thread, and handles all that have come.
pub(crate) fn turn(limit: Duration) {
    let (mut message, time) = (MSG::default(), limit.as_millis().min(60_000) as u32);
    // SAFETY: `message` outlives each call, and is dispatched as the system filled it in.
    unsafe {
        MsgWaitForMultipleObjectsEx(None, time, QS_ALLINPUT, MWMO_INPUTAVAILABLE);
        while PeekMessageW(&raw mut message, None, 0, 0, PM_REMOVE).as_bool() {
            DispatchMessageW(&raw const message);
        }
    }
}

/// A kind of window of ours.
pub(crate) trait Class {
    const NAME: &str;
    /// None for a window that only takes messages.
    const LOOK: Option<WINDOW_EX_STYLE>;

    /// Returns whether that was all there is to do with the message.
    fn handle(window: Window, message: u32, first: usize) -> bool;
}

unsafe extern "system" fn procedure<C: Class>(
    handle: HWND,
    message: u32,
    first: WPARAM,
    second: LPARAM,
) -> LRESULT {
    if Window::of(handle).is_some_and(|window| C::handle(window, message, first.0)) {
        return LRESULT(0);
    }
    // SAFETY: the message is passed on as the system gave it.
    unsafe { DefWindowProcW(handle, message, first, second) }
}

/// It starts hidden, and is destroyed when this is dropped.
pub(crate) struct OwnWindow {
    pub(crate) window: Window,
    on_this_thread: PhantomData<*const ()>,
}

impl OwnWindow {
    pub(crate) fn new<C: Class>() -> Result<Self> {
        let (name, look) = (HSTRING::from(C::NAME), C::LOOK.unwrap_or_default());
        let parent = C::LOOK.is_none().then_some(HWND_MESSAGE);
        // SAFETY: the name outlives the calls, which copy it. Registering a class again only fails.
        let made = unsafe {
            let module = GetModuleHandleW(None).unwrap_or_default().into();
            RegisterClassW(&WNDCLASSW {
                lpfnWndProc: Some(procedure::<C>),
                hInstance: module,
                lpszClassName: PCWSTR(name.as_ptr()),
                ..Default::default()
            });
            CreateWindowExW(
                look,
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
        let window = Window::of(made.map_err(cannot("make a window"))?).ok_or_else(access::gone)?;
        Ok(Self { window, on_this_thread: PhantomData })
    }
}

impl Drop for OwnWindow {
    fn drop(&mut self) {
        // SAFETY: this thread made the window.
        _ = unsafe { DestroyWindow(self.window.handle()) };
    }
}
