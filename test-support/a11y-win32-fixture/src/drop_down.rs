//! A window with the styles of a Windows Forms menu. They are from `CreateParams` in dotnet/winforms,
//! `src/System.Windows.Forms/System/Windows/Forms/Controls/ToolStrips/ToolStripDropDown.cs`.

#![allow(unsafe_code)]

use windows::Win32::Foundation::{HWND, LPARAM, LRESULT, WPARAM};
use windows::Win32::UI::WindowsAndMessaging::*;
use windows::core::w;

unsafe extern "system" fn procedure(
    window: HWND,
    message: u32,
    wparam: WPARAM,
    lparam: LPARAM,
) -> LRESULT {
    // SAFETY: these are the arguments that the system gave.
    unsafe { DefWindowProcW(window, message, wparam, lparam) }
}

pub(crate) fn show(owner: HWND) {
    let class = w!("WindowsForms10.Window.20808.app.0");
    let (style, extended) = (WS_POPUP | WS_CLIPCHILDREN, WS_EX_CONTROLPARENT | WS_EX_TOPMOST);
    let owner = Some(owner);
    // SAFETY: the strings are constants.
    unsafe {
        RegisterClassW(&WNDCLASSW {
            style: CS_DBLCLKS | CS_DROPSHADOW | CS_SAVEBITS,
            lpfnWndProc: Some(procedure),
            lpszClassName: class,
            ..Default::default()
        });
        let window = CreateWindowExW(
            extended, class, None, style, 110, 150, 90, 60, owner, None, None, None,
        );
        _ = ShowWindow(window.unwrap(), SW_SHOWNOACTIVATE);
    }
    println!("dropped down");
}
