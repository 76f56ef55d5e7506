//! Focusing, placing and closing windows.

use std::time::Duration;

use a11y_core::backend::{
    Check, Delivery, Display, NativeId, NativeWindow, WindowRequest, WindowSystem,
};
use a11y_core::text::pluralize;
use a11y_core::{Code, Deadline, Error, OnScreen, Rect, Result};
use windows::Win32::System::Threading::{AttachThreadInput, GetCurrentThreadId};
use windows::Win32::UI::WindowsAndMessaging::*;

use crate::system::{os_error, rect};
use crate::wait::{self, WorkerPool};
use crate::window::Window;
use crate::{access, displays, dpi, input, listing, pump};

const ACTIVATION_TIMEOUT: Duration = Duration::from_millis(2500);
const ATTEMPT_TIMEOUT: Duration = Duration::from_millis(400);

pub(crate) struct Desktop;

impl WindowSystem for Desktop {
    fn windows(&self, deadline: &Deadline) -> Result<Vec<NativeWindow>> {
        crate::windows(deadline)
    }

    fn displays(&self, _: &Deadline) -> Result<Vec<Display>> {
        displays::list()
    }

    fn activate(&self, id: NativeId, deadline: &Deadline) -> Result<Delivery> {
        static WORKERS: WorkerPool = WorkerPool::new();
        let window = Window::from(id);
        access::require_window(window)?;
        access::require_responsive(window, deadline)?;
        let until = deadline.within(ACTIVATION_TIMEOUT);
        if window.has_style(WS_MINIMIZE) {
            window.show_async(SW_RESTORE);
            wait::poll_until(&until, || !window.has_style(WS_MINIMIZE));
        }
        // A window can have the focus and still be covered, so it is raised as well.
        _ = window.position(HWND_TOP, Rect::new(0, 0, 0, 0), SWP_NOMOVE | SWP_NOSIZE);
        WORKERS.run(&until.clone(), move || bring_to_foreground(window, &until))?;
        // The app takes the focus only when it processes the activation message, so wait for it to
        // do that.
        window.is_responsive(ATTEMPT_TIMEOUT);
        let is_ready = Window::foreground() == Some(window) && !window.has_style(WS_MINIMIZE);
        Ok(if is_ready { Delivery::Accepted } else { Delivery::Refused })
    }

    fn request(
        &self,
        native: &NativeWindow,
        request: WindowRequest,
        deadline: &Deadline,
    ) -> Result<()> {
        let window = Window::from(native.id);
        access::require_window(window)?;
        access::require_responsive(window, deadline)?;
        match request {
            WindowRequest::Place(wanted) => return place(window, wanted),
            WindowRequest::Close => return close(window, native),
            WindowRequest::Minimize => window.show_async(SW_MINIMIZE),
            WindowRequest::Maximize => window.show_async(SW_MAXIMIZE),
            WindowRequest::Unmaximize => window.show_async(SW_RESTORE),
        }
        Ok(())
    }

    fn diagnose(&self, _: &Deadline) -> Vec<Check> {
        let count = |all: Vec<Display>| {
            let windows = pluralize(listing::list().len(), "window");
            format!("Win32, {}, {windows}", pluralize(all.len(), "display"))
        };
        let ago = |idle: Duration| format!("{} s ago", idle.as_secs());
        vec![
            Check::of("desktop", displays::list().map(count)),
            Check::of("DPI awareness", dpi::describe()),
            Check::of("integrity level", access::describe_integrity()),
            Check::of("screen lock", access::require_unlocked().map(|()| "unlocked".into())),
            Check::of("last input", access::idle_time().map(ago)),
        ]
    }
}

/// Tries each way to become eligible to set the foreground window, which Windows restricts. None of
/// them presses a key.
fn bring_to_foreground(window: Window, until: &Deadline) {
    let is_foreground = || Window::foreground() == Some(window);
    let try_activate = || {
        is_foreground() || until.is_expired() || {
            // SAFETY: the call takes only a handle, which the system checks.
            let granted = unsafe { SetForegroundWindow(window.handle()) }.as_bool();
            granted && wait::poll_until(&until.within(ATTEMPT_TIMEOUT), is_foreground)
        }
    };
    if try_activate() {
        return;
    }
    // A process is eligible if it sent the last input event.
    input::send_empty_event();
    if try_activate() {
        return;
    }
    // A thread is also eligible if it shares the foreground thread's input queue. It would hang
    // along with that thread, so the thread must be responsive.
    let foreground =
        Window::foreground().filter(|foreground| foreground.is_responsive(ATTEMPT_TIMEOUT));
    let Some(foreground) = foreground.and_then(Window::thread) else { return };
    // Only a thread with a message queue can be attached.
    pump::process_messages(Duration::ZERO);
    // SAFETY: the call takes no pointers.
    let attach = |on| unsafe { AttachThreadInput(GetCurrentThreadId(), foreground, on) }.as_bool();
    if attach(true) {
        try_activate();
        attach(false);
    }
}

fn place(window: Window, wanted: Rect<OnScreen>) -> Result<()> {
    let _dpi_scope = dpi::DpiAwareScope::enter();
    let info = window.info().ok_or_else(access::window_closed_error)?;
    let (outer, content) = (rect(info.rcWindow), listing::content_bounds(window, &info));
    let bounds = Rect::new(
        wanted.x + outer.x - content.x,
        wanted.y + outer.y - content.y,
        wanted.width + outer.width - content.width,
        wanted.height + outer.height - content.height,
    );
    window.position(HWND_TOP, bounds, SWP_NOZORDER).map_err(os_error("move the window"))
}

fn close(window: Window, native: &NativeWindow) -> Result<()> {
    // The close button of a disabled window does nothing, and apps do not expect to be closed while
    // a dialog is open.
    if window.has_style(WS_DISABLED) {
        return Err(Error::new(Code::Blocked, format!("a dialog blocks {native}")));
    }
    window.post(WM_SYSCOMMAND, SC_CLOSE as usize, 0).map_err(os_error("close the window"))
}
