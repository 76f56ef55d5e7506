//! Lists and classifies the top-level windows, without sending a message to any of them.

use std::collections::HashSet;

use a11y_core::backend::{NativeWindow, PathEntry, Shell};
use a11y_core::{OnScreen, Rect};
use windows::Win32::UI::HiDpi::GetSystemMetricsForDpi;
use windows::Win32::UI::WindowsAndMessaging::*;

use crate::system::rect;
use crate::window::Window;
use crate::{cursor, displays, dpi, guests, process};

const CORE_WINDOW: &str = "Windows.UI.Core.CoreWindow";
const PANEL_CLASSES: [&str; 2] = ["Shell_TrayWnd", "Shell_SecondaryTrayWnd"];
const TRAY_CLASSES: [&str; 2] = ["NotifyIconOverflowWindow", "TopLevelWindowForOverflowXamlIsland"];
const START_MENU_PROCESSES: [&str; 4] =
    ["startmenuexperiencehost", "searchhost", "searchapp", "searchui"];
/// The wallpaper, a menu's shadow, the system's substitute for a hung window, and the agent's
/// cursor.
const IGNORED_CLASSES: [&str; 5] = ["Progman", "WorkerW", "SysShadow", "Ghost", cursor::CLASS];
const POPUP_CLASSES: [&str; 4] = [
    "#32768",
    "ComboLBox",
    "Xaml_WindowedPopupClass",
    "Microsoft.UI.Content.PopupWindowSiteBridge",
];
const TOOLTIP: &str = "tooltips_class32";
const DIALOG: &str = "#32770";
/// The control ids of the file name field in the Open dialog, the Save dialog and the oldest dialog
/// style.
const FILE_NAME_CONTROL_IDS: [i32; 3] = [1148, 1001, 1152];

/// The visible windows, from back to front.
pub(crate) fn list() -> Vec<NativeWindow> {
    let mut all: Vec<_> = z_order().into_iter().filter_map(describe).collect();
    // Only the frontmost dialog of a disabled owner is modal. A Find dialog that was already open
    // has the same owner.
    let mut blocked = HashSet::new();
    for window in all.iter_mut().rev().filter(|window| window.modal) {
        window.modal = blocked.insert(window.owner);
    }
    guests::assign_to_hosts(&mut all);
    all
}

/// All top-level windows from back to front, including hidden ones.
pub(crate) fn z_order() -> Vec<Window> {
    let desktop_windows = Window::top_level();
    let known: HashSet<_> = desktop_windows.iter().map(|window| window.id()).collect();
    // The shell has layers above the desktop's, which `EnumWindows` leaves out.
    let shell_windows =
        Window::in_all_layers().into_iter().filter(|window| !known.contains(&window.id()));
    let mut all: Vec<_> = shell_windows.chain(desktop_windows).collect();
    all.reverse();
    all
}

/// Names a window in an error message.
pub(crate) fn display_name(window: Option<Window>) -> String {
    window.and_then(describe).map_or("another window".into(), |window| window.to_string())
}

fn is_shown(window: Window) -> bool {
    window.is_visible() && !window.is_cloaked()
}

/// Describes a window, or returns `None` if it should not be listed.
pub(crate) fn describe(window: Window) -> Option<NativeWindow> {
    let class = is_shown(window).then(|| window.class())?;
    if IGNORED_CLASSES.contains(&&*class) {
        return None;
    }
    let _dpi_scope = dpi::DpiAwareScope::enter();
    let info = window.info()?;
    let minimized = info.dwStyle.contains(WS_MINIMIZE);
    let (frame, client) = if minimized {
        restored_bounds(window, &info).map(|bounds| (bounds, bounds))?
    } else {
        (window.visible_bounds().unwrap_or(rect(info.rcWindow)), content_bounds(window, &info))
    };
    // Toolkits create one-pixel windows for internal use.
    if frame.width <= 1 || frame.height <= 1 {
        return None;
    }
    let pid = hosted_pid(window, &class).or(window.pid())?;
    let app_name = process::name(pid).unwrap_or_default();
    let shell = shell_part(&class, &app_name);
    let tooltip = class == TOOLTIP;
    let focused = Window::foreground() == Some(window);
    let popup = shell.is_none()
        && (tooltip || POPUP_CLASSES.contains(&&*class) || is_custom_popup(window, &info, focused));
    // Some toolkits give every window a hidden or empty owner.
    let has_size = |owner: Window| owner.info().is_some_and(|info| !rect(info.rcWindow).is_empty());
    let owner = window.owners().find(|&owner| is_shown(owner) && has_size(owner));
    // A palette next to a modal dialog also has a disabled owner, but is itself disabled.
    let is_usable = || !info.dwStyle.contains(WS_DISABLED) || class == DIALOG;
    Some(NativeWindow {
        id: window.id(),
        pid: Some(pid),
        app_name,
        title: window.title(),
        frame,
        client,
        content: client,
        owner: owner.map(Window::id),
        modal: !popup && owner.is_some_and(|owner| owner.has_style(WS_DISABLED)) && is_usable(),
        minimized,
        on_other_workspace: false,
        maximized: info.dwStyle.contains(WS_MAXIMIZE),
        shell,
        file_dialog: (class == DIALOG
            && window.descendants().into_iter().any(is_file_dialog_control))
        .then(|| PathEntry::plain(is_name_field(window.focus()))),
        launch_token: String::new(),
        popup,
        tooltip,
        focused,
    })
}

/// The client area, and the menu bar above it.
pub(crate) fn content_bounds(window: Window, info: &WINDOWINFO) -> Rect<OnScreen> {
    let (outer, client) = (rect(info.rcWindow), rect(info.rcClient));
    if !window.has_menu_bar() {
        return client;
    }
    // The menu bar is measured from the frame, because asking for its bounds can make the app lay
    // it out.
    let border = (client.x - outer.x).min(outer.right() - client.right());
    let caption = match info.dwExStyle.contains(WS_EX_TOOLWINDOW) {
        _ if !info.dwStyle.contains(WS_CAPTION) => None,
        true => Some(SM_CYSMCAPTION),
        false => Some(SM_CYCAPTION),
    };
    // SAFETY: the call takes no pointers.
    let height = |metric| unsafe { GetSystemMetricsForDpi(metric, displays::dpi_of(window)) };
    let top = (outer.y + border + caption.map_or(0, height)).min(client.y);
    Rect::new(client.x, top, client.width, client.bottom() - top)
}

/// The bounds that a minimized window will be restored to. Its current position is far off the
/// screen.
fn restored_bounds(window: Window, info: &WINDOWINFO) -> Option<Rect<OnScreen>> {
    let normal = window.normal_position()?;
    let display = displays::of(window).filter(|_| !info.dwExStyle.contains(WS_EX_TOOLWINDOW));
    let (dx, dy) =
        display.map_or((0, 0), |d| (d.work_area.x - d.bounds.x, d.work_area.y - d.bounds.y));
    Some(Rect::new(normal.x + dx, normal.y + dy, normal.width, normal.height))
}

/// The pid of a Store app, which draws inside a frame that belongs to another process.
fn hosted_pid(window: Window, class: &str) -> Option<u32> {
    if class != "ApplicationFrameWindow" {
        return None;
    }
    let inner = window.descendants().into_iter().find(|inner| inner.class() == CORE_WINDOW);
    // While the app is minimized its window is top-level, and only the title links it to the frame.
    let find_by_title = || {
        let mut candidates = Window::in_all_layers();
        let title = window.title();
        candidates.retain(|core| core.class() == CORE_WINDOW && core.title() == title);
        candidates.pop().filter(|_| candidates.is_empty() && !title.is_empty())
    };
    inner.or_else(find_by_title)?.pid()
}

fn shell_part(class: &str, app_name: &str) -> Option<Shell> {
    match class {
        _ if PANEL_CLASSES.contains(&class) => Some(Shell::Panel),
        _ if TRAY_CLASSES.contains(&class) => Some(Shell::Tray),
        CORE_WINDOW if START_MENU_PROCESSES.contains(&app_name) => Some(Shell::Menubar),
        CORE_WINDOW if app_name == "shellexperiencehost" => Some(Shell::Notification),
        _ => None,
    }
}

/// Whether the window is a menu or drop-down that a toolkit draws itself. Not all of these declare
/// that they refuse the focus, but none has it.
fn is_custom_popup(window: Window, info: &WINDOWINFO, focused: bool) -> bool {
    let (style, extended) = (info.dwStyle, info.dwExStyle);
    let is_floating_tool = extended.contains(WS_EX_TOOLWINDOW | WS_EX_TOPMOST) && !focused;
    // The menus of Windows Forms have neither style, but their class asks for a menu's shadow or
    // for the pixels beneath it to be saved.
    let is_drop_down = || {
        style.contains(WS_POPUP)
            && extended.contains(WS_EX_TOPMOST)
            && !focused
            && window.owners().next().is_some()
            && window.class_style().0 & (CS_DROPSHADOW | CS_SAVEBITS).0 != 0
            && window.class() != DIALOG
    };
    !style.contains(WS_CAPTION)
        && !extended.contains(WS_EX_APPWINDOW)
        && (extended.contains(WS_EX_NOACTIVATE) || is_floating_tool || is_drop_down())
}

fn is_file_dialog_control(control: Window) -> bool {
    match &*control.class() {
        "SHELLDLL_DefView" => true,
        "ComboBoxEx32" => control.control_id() == FILE_NAME_CONTROL_IDS[0],
        // The address bar, which a collapsed Save dialog has even though it shows no folder.
        "Breadcrumb Parent" => true,
        _ => false,
    }
}

fn is_name_field(control: Window) -> bool {
    control.class() == "Edit" && FILE_NAME_CONTROL_IDS.contains(&control.control_id())
}
