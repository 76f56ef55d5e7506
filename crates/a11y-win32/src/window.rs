//! A window handle. Only [`Window::send_message`] and [`Window::is_responsive`] wait for the
//! window's app.
//!
//! A handle is an index that the system checks on each use, so any value is safe to pass.

use std::time::Duration;

use a11y_core::backend::NativeId;
use a11y_core::{OnScreen, Point, Rect};
use windows::Win32::Foundation::{
    ERROR_ACCESS_DENIED, ERROR_SUCCESS, HWND, LPARAM, POINT, RECT, SetLastError, WPARAM,
};
use windows::Win32::Graphics::Dwm::*;
use windows::Win32::UI::WindowsAndMessaging::*;
use windows::core::BOOL;

use crate::system::{from_wide, rect, struct_size};

/// These limits end a traversal even if the windows change while it runs.
const MAX_OWNERS: usize = 256;
const MAX_WINDOWS: usize = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Window(usize);

impl From<NativeId> for Window {
    fn from(id: NativeId) -> Self {
        Self(usize::try_from(id.0).unwrap_or(0))
    }
}

unsafe extern "system" fn collect(window: HWND, into: LPARAM) -> BOOL {
    // SAFETY: both callers pass a `Vec<Window>` that outlives the enumeration and is not otherwise used.
    unsafe { &mut *(into.0 as *mut Vec<Window>) }.extend(Window::of(window));
    true.into()
}

impl Window {
    pub(crate) fn of(handle: HWND) -> Option<Self> {
        (!handle.is_invalid()).then_some(Self(handle.0 as usize))
    }

    pub(crate) fn handle(self) -> HWND {
        HWND(self.0 as _)
    }

    pub(crate) fn id(self) -> NativeId {
        NativeId(self.0 as u64)
    }

    /// The top-level windows from front to back, without the shell's layers.
    pub(crate) fn top_level() -> Vec<Self> {
        let mut all = Vec::<Self>::new();
        // SAFETY: `collect` receives a pointer to the vector type that it expects.
        _ = unsafe { EnumWindows(Some(collect), LPARAM(&raw mut all as isize)) };
        all
    }

    /// The top-level windows of every layer, from front to back. A window that moves during the
    /// call may be missed.
    pub(crate) fn in_all_layers() -> Vec<Self> {
        // Wine has no layers, and its server (10.0) loops forever when it is asked for the window after
        // one that is being destroyed.
        if crate::system::is_wine() {
            return Self::top_level();
        }
        let after = |last: Option<Self>| {
            // SAFETY: the call takes only handles.
            Self::of(unsafe { FindWindowExW(None, last.map(Self::handle), None, None) }.ok()?)
        };
        std::iter::successors(after(None), |&last| after(Some(last))).take(MAX_WINDOWS).collect()
    }

    pub(crate) fn descendants(self) -> Vec<Self> {
        let mut all = Vec::<Self>::new();
        // With a null parent, `EnumChildWindows` would list the top-level windows.
        if self.0 != 0 {
            let into = LPARAM(&raw mut all as isize);
            // SAFETY: `collect` receives a pointer to the vector type that it expects.
            _ = unsafe { EnumChildWindows(Some(self.handle()), Some(collect), into) };
        }
        all
    }

    pub(crate) fn foreground() -> Option<Self> {
        // SAFETY: the call takes no arguments.
        Self::of(unsafe { GetForegroundWindow() })?.root()
    }

    /// The control that has this window's keyboard focus, or else the window itself. The control
    /// may belong to another thread or process.
    pub(crate) fn focus(self) -> Self {
        let mut info =
            GUITHREADINFO { cbSize: struct_size::<GUITHREADINFO>(), ..Default::default() };
        // SAFETY: `info` outlives the call, and its size field is set.
        let read = self.thread().map(|thread| unsafe { GetGUIThreadInfo(thread, &raw mut info) });
        let focus = read.and_then(Result::ok).and_then(|()| Self::of(info.hwndFocus));
        focus.filter(|focus| focus.root() == Some(self)).unwrap_or(self)
    }

    /// The top-level window that a click would reach.
    pub(crate) fn at(point: Point<OnScreen>) -> Option<Self> {
        // SAFETY: the call takes no pointers.
        Self::of(unsafe { WindowFromPoint(POINT { x: point.x, y: point.y }) })?.root()
    }

    pub(crate) fn root(self) -> Option<Self> {
        // SAFETY: the call takes only a handle.
        Self::of(unsafe { GetAncestor(self.handle(), GA_ROOT) })
    }

    /// The chain of owner windows, nearest first.
    pub(crate) fn owners(self) -> impl Iterator<Item = Self> {
        // SAFETY: the call takes only a handle.
        let owner = |window: &Self| Self::of(unsafe { GetWindow(window.handle(), GW_OWNER) }.ok()?);
        std::iter::successors(owner(&self), owner).take(MAX_OWNERS)
    }

    /// Returns `None` if the window has closed.
    fn thread_and_pid(self) -> Option<(u32, u32)> {
        let mut pid = 0;
        // SAFETY: `pid` outlives the call.
        let thread = unsafe { GetWindowThreadProcessId(self.handle(), Some(&raw mut pid)) };
        (thread != 0).then_some((thread, pid))
    }

    pub(crate) fn thread(self) -> Option<u32> {
        Some(self.thread_and_pid()?.0)
    }

    pub(crate) fn pid(self) -> Option<u32> {
        Some(self.thread_and_pid()?.1)
    }

    pub(crate) fn class(self) -> String {
        let mut name = [0; 257];
        // SAFETY: the buffer's length is passed with it.
        unsafe { GetClassNameW(self.handle(), &mut name) };
        from_wide(&name)
    }

    pub(crate) fn class_style(self) -> WNDCLASS_STYLES {
        // SAFETY: the call takes only a handle.
        WNDCLASS_STYLES(unsafe { GetClassLongW(self.handle(), GCL_STYLE) })
    }

    /// The title as the system last stored it, which needs no message to the app.
    pub(crate) fn title(self) -> String {
        let mut title = [0; 1024];
        // SAFETY: the buffer's length is passed with it.
        unsafe { InternalGetWindowText(self.handle(), &mut title) };
        from_wide(&title)
    }

    pub(crate) fn info(self) -> Option<WINDOWINFO> {
        let mut info = WINDOWINFO { cbSize: struct_size::<WINDOWINFO>(), ..Default::default() };
        // SAFETY: `info` outlives the call, and its size field is set.
        unsafe { GetWindowInfo(self.handle(), &raw mut info) }.ok().map(|()| info)
    }

    pub(crate) fn has_style(self, style: WINDOW_STYLE) -> bool {
        self.info().is_some_and(|info| info.dwStyle.contains(style))
    }

    pub(crate) fn is_visible(self) -> bool {
        // SAFETY: the call takes only a handle.
        unsafe { IsWindowVisible(self.handle()) }.as_bool()
    }

    pub(crate) fn has_menu_bar(self) -> bool {
        // SAFETY: the call takes only a handle.
        !unsafe { GetMenu(self.handle()) }.is_invalid()
    }

    pub(crate) fn control_id(self) -> i32 {
        // SAFETY: the call takes only a handle.
        unsafe { GetDlgCtrlID(self.handle()) }
    }

    /// Whether the compositor hides the window, as it does on another virtual desktop.
    pub(crate) fn is_cloaked(self) -> bool {
        let mut cloaked = 0u32;
        let length = struct_size::<u32>();
        // SAFETY: the buffer is of the length given, and outlives the call.
        let read = unsafe {
            DwmGetWindowAttribute(self.handle(), DWMWA_CLOAKED, (&raw mut cloaked).cast(), length)
        };
        read.is_ok() && cloaked != 0
    }

    /// The bounds without the invisible resize border.
    pub(crate) fn visible_bounds(self) -> Option<Rect<OnScreen>> {
        let mut bounds = RECT::default();
        let wanted = DWMWA_EXTENDED_FRAME_BOUNDS;
        // SAFETY: the buffer is of the length given, and outlives the call.
        let read = unsafe {
            DwmGetWindowAttribute(
                self.handle(),
                wanted,
                (&raw mut bounds).cast(),
                struct_size::<RECT>(),
            )
        };
        read.ok().map(|()| rect(bounds)).filter(|bounds| !bounds.is_empty())
    }

    /// The bounds when neither minimized nor maximized. For most windows they are relative to the
    /// work area.
    pub(crate) fn normal_position(self) -> Option<Rect<OnScreen>> {
        let mut placement =
            WINDOWPLACEMENT { length: struct_size::<WINDOWPLACEMENT>(), ..Default::default() };
        // SAFETY: `placement` outlives the call, and its size field is set.
        unsafe { GetWindowPlacement(self.handle(), &raw mut placement) }.ok()?;
        Some(rect(placement.rcNormalPosition))
    }

    /// Sends a message that has no parameters, and waits for its result.
    pub(crate) fn send_message(
        self,
        message: u32,
        timeout: Duration,
    ) -> windows::core::Result<usize> {
        let flags = SMTO_ABORTIFHUNG;
        let milliseconds = timeout.as_millis().clamp(1, 60_000) as u32;
        let mut result = 0;
        // SAFETY: the message carries no pointer, and `result` outlives the call.
        let sent = unsafe {
            // Not every failure sets the last error.
            SetLastError(ERROR_SUCCESS);
            SendMessageTimeoutW(
                self.handle(),
                message,
                WPARAM(0),
                LPARAM(0),
                flags,
                milliseconds,
                Some(&raw mut result),
            )
        };
        if sent.0 == 0 { Err(windows::core::Error::from_thread()) } else { Ok(result) }
    }

    pub(crate) fn is_responsive(self, timeout: Duration) -> bool {
        // The window must exist, because some other handle values would broadcast the message.
        self.thread().is_some()
            && match self.send_message(WM_NULL, timeout) {
                Err(error) if error.code() == ERROR_ACCESS_DENIED.to_hresult() => {
                    // SAFETY: the call takes only a handle.
                    !unsafe { IsHungAppWindow(self.handle()) }.as_bool()
                }
                outcome => outcome.is_ok(),
            }
    }

    /// Posts a message whose parameters are plain numbers.
    pub(crate) fn post(
        self,
        message: u32,
        wparam: usize,
        lparam: isize,
    ) -> windows::core::Result<()> {
        // SAFETY: the message carries no pointer.
        unsafe { PostMessageW(Some(self.handle()), message, WPARAM(wparam), LPARAM(lparam)) }
    }

    pub(crate) fn show_async(self, command: SHOW_WINDOW_CMD) {
        // SAFETY: the call takes no pointers.
        _ = unsafe { ShowWindowAsync(self.handle(), command) };
    }

    /// Moves or restacks the window without activating it. The call blocks only if this thread owns
    /// the window.
    pub(crate) fn position(
        self,
        after: HWND,
        outer: Rect<OnScreen>,
        flags: SET_WINDOW_POS_FLAGS,
    ) -> windows::core::Result<()> {
        let Rect { x, y, width, height, .. } = outer;
        let flags = flags | SWP_ASYNCWINDOWPOS | SWP_NOACTIVATE;
        // SAFETY: the call takes no pointers.
        unsafe { SetWindowPos(self.handle(), Some(after), x, y, width, height, flags) }
    }
}
