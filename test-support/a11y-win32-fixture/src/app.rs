//! The fixture's window and its message loop.

#![allow(unsafe_code)]

use std::cell::Cell;

use windows::Win32::Foundation::{COLORREF, HWND, LPARAM, LRESULT, POINT, RECT, WPARAM};
use windows::Win32::Graphics::Gdi::*;
use windows::Win32::System::LibraryLoader::LoadLibraryW;
use windows::Win32::UI::Controls::Dialogs::*;
use windows::Win32::UI::Input::KeyboardAndMouse::*;
use windows::Win32::UI::WindowsAndMessaging::*;
use windows::core::{HSTRING, PWSTR, w};

const SQUARE: RECT = RECT { left: 100, top: 150, right: 160, bottom: 210 };
const EM_SETEVENTMASK: u32 = WM_USER + 69;
const ENM_CHANGE: isize = 1;
const RED: COLORREF = COLORREF(0x0000ff);

thread_local! {
    static FIELD: Cell<HWND> = Cell::default();
}

pub(crate) fn run(title: &str) {
    let class = w!("fixture");
    let title = HSTRING::from(title);
    let mut message = MSG::default();
    let style = WS_OVERLAPPEDWINDOW | WS_CLIPCHILDREN | WS_VISIBLE;
    let edit_style = WINDOW_STYLE((ES_MULTILINE | ES_AUTOVSCROLL) as u32) | WS_CHILD | WS_VISIBLE;
    // SAFETY: every pointer is to a local that outlives its call.
    unsafe {
        RegisterClassW(&WNDCLASSW {
            style: CS_DBLCLKS,
            lpfnWndProc: Some(procedure),
            lpszClassName: class,
            hbrBackground: GetSysColorBrush(COLOR_BTNFACE),
            ..Default::default()
        });
        let create_window =
            |class, text: &HSTRING, style, [x, y, width, height]: [i32; 4], parent, menu| {
                let extended_style = WINDOW_EX_STYLE(0);
                CreateWindowExW(
                    extended_style,
                    class,
                    text,
                    style,
                    x,
                    y,
                    width,
                    height,
                    parent,
                    menu,
                    None,
                    None,
                )
            };
        let menu_bar = CreateMenu().unwrap();
        AppendMenuW(menu_bar, MF_STRING, 7, w!("&Save")).unwrap();
        let window =
            create_window(class, &title, style, [100, 100, 400, 320], None, Some(menu_bar))
                .unwrap();
        let is_rich = title == "Rich" && LoadLibraryW(w!("msftedit.dll")).is_ok();
        FIELD.set(
            create_window(
                if is_rich { w!("RICHEDIT50W") } else { w!("EDIT") },
                &HSTRING::new(),
                edit_style,
                [0, 0, 380, 100],
                Some(window),
                None,
            )
            .unwrap(),
        );
        if is_rich {
            SendMessageW(FIELD.get(), EM_SETEVENTMASK, None, Some(LPARAM(ENM_CHANGE)));
        }
        if title == "Topmost" {
            SetWindowPos(window, Some(HWND_TOPMOST), 0, 0, 0, 0, SWP_NOMOVE | SWP_NOSIZE).unwrap();
        }
        _ = SetFocus(Some(FIELD.get()));
        println!("ready");
        while GetMessageW(&mut message, None, 0, 0).as_bool() {
            handle_key(window, &message);
            _ = TranslateMessage(&message);
            DispatchMessageW(&message);
        }
    }
}

fn handle_key(window: HWND, message: &MSG) {
    match (message.message, VIRTUAL_KEY(message.wParam.0 as u16)) {
        (WM_KEYDOWN | WM_KEYUP, VK_PACKET) => {}
        (WM_KEYDOWN, VK_F2) => {
            // SAFETY: the strings are constants.
            let answer = unsafe { MessageBoxW(Some(window), w!("Sure?"), w!("Ask"), MB_OKCANCEL) };
            println!("answer {}", if answer == IDOK { "ok" } else { "cancel" });
        }
        (WM_KEYDOWN, VK_F3) => {
            println!("frozen");
            while std::fs::remove_file("thaw").is_err() {
                std::thread::sleep(std::time::Duration::from_millis(10));
            }
            println!("thawed");
        }
        (WM_KEYDOWN, VK_F4) => println!("save {:?}", ask_for_file(window)),
        (WM_KEYDOWN, VK_F8) => crate::drop_down::show(window),
        (WM_KEYDOWN, key) => println!("down {:#x}", key.0),
        (WM_KEYUP, key) => println!("up {:#x}", key.0),
        _ => {}
    }
}

pub(crate) fn save_for(title: &str) {
    // SAFETY: the title outlives the call.
    let owner = unsafe { FindWindowW(None, &HSTRING::from(title)) }.unwrap();
    println!("save {:?}", ask_for_file(owner));
}

fn ask_for_file(owner: HWND) -> String {
    let mut path = [0; 1024];
    let mut request = OPENFILENAMEW {
        lStructSize: size_of::<OPENFILENAMEW>() as u32,
        hwndOwner: owner,
        lpstrFile: PWSTR(path.as_mut_ptr()),
        nMaxFile: path.len() as u32,
        Flags: OFN_EXPLORER | OFN_NOCHANGEDIR,
        ..Default::default()
    };
    // SAFETY: the buffer's length is passed with it, and both outlive the call.
    _ = unsafe { GetSaveFileNameW(&mut request) };
    String::from_utf16_lossy(&path).trim_end_matches('\0').to_owned()
}

unsafe extern "system" fn procedure(
    window: HWND,
    message: u32,
    wparam: WPARAM,
    lparam: LPARAM,
) -> LRESULT {
    let at = POINT { x: i32::from(lparam.0 as i16), y: i32::from((lparam.0 >> 16) as i16) };
    let high_word = (wparam.0 >> 16) as i16;
    // SAFETY: every pointer is to a local that outlives its call.
    unsafe {
        let place = if PtInRect(&SQUARE, at).as_bool() { "square" } else { "ground" };
        match message {
            WM_COMMAND if high_word == EN_CHANGE as i16 => {
                let mut text = [0; 4096];
                let length = GetWindowTextW(FIELD.get(), &mut text) as usize;
                println!("text {:?}", String::from_utf16_lossy(&text[..length]));
            }
            WM_COMMAND if lparam.0 == 0 => println!("menu"),
            WM_LBUTTONDOWN => println!("press on {place}"),
            WM_LBUTTONUP => println!("release on {place}"),
            WM_LBUTTONDBLCLK => println!("double click on {place}"),
            WM_RBUTTONDOWN => println!("right press on {place}"),
            WM_MOUSEWHEEL => println!("wheel {high_word}"),
            WM_MOVE => println!("at {},{}", at.x, at.y),
            WM_SIZE if wparam.0 == SIZE_MINIMIZED as usize => println!("minimized"),
            WM_SIZE if wparam.0 == SIZE_MAXIMIZED as usize => println!("maximized"),
            WM_SIZE => println!("width {}", at.x),
            WM_SETFOCUS => _ = SetFocus(Some(FIELD.get())),
            WM_PAINT => {
                let mut painting = PAINTSTRUCT::default();
                let context = BeginPaint(window, &mut painting);
                SetDCBrushColor(context, RED);
                FillRect(context, &SQUARE, HBRUSH(GetStockObject(DC_BRUSH).0));
                _ = EndPaint(window, &painting);
            }
            WM_DESTROY => {
                println!("closed");
                PostQuitMessage(0);
            }
            _ => return DefWindowProcW(window, message, wparam, lparam),
        }
    }
    LRESULT(0)
}
