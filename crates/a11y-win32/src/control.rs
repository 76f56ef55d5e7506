//! Focusing, placing and closing windows.

use std::time::Duration;

use a11y_core::backend::{
    Check, Delivery, Display, NativeId, NativeWindow, WindowRequest, WindowSystem,
};
use a11y_core::text::pluralize;
use a11y_core::{Code, Deadline, Error, OnScreen, Rect, Result};
use windows::Win32::System::Threading::{AttachThreadInput, GetCurrentThreadId};
use windows::Win32::UI::WindowsAndMessaging::*;

use crate::system::{cannot, rect};
use crate::wait::{self, Workers};
use crate::window::Window;
use crate::{access, displays, dpi, input, listing, pump};

const ACTIVATION: Duration = Duration::from_millis(2500);
const EACH_WAY: Duration = Duration::from_millis(400);

pub(crate) struct Desktop;

impl WindowSystem for Desktop {
    fn windows(&self, deadline: &Deadline) -> Result<Vec<NativeWindow>> {
        crate::windows(deadline)
    }

    fn displays(&self, _: &Deadline) -> Result<Vec<Display>> {
        displays::list()
    }

    fn activate(&self, id: NativeId, deadline: &Deadline) -> Result<Delivery> {
        static ACTIVATORS: Workers = Workers::new();
        let window = Window::from(id);
        access::require_window(window)?;
        access::require_answer(window, deadline)?;
        let until = deadline.within(ACTIVATION);
        if window.has_style(WS_MINIMIZE) {
            window.show_soon(SW_RESTORE);
            wait::until(&until, || !window.has_style(WS_MINIMIZE));
        }
        // It may have the focus and still be covered.
        _ = window.position(HWND_TOP, Rect::new(0, 0, 0, 0), SWP_NOMOVE | SWP_NOSIZE);
        ACTIVATORS.run(&until.clone(), move || bring_forward(window, &until))?;
        // The app takes the focus only when it gets round to the news.
        window.answers(EACH_WAY);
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
        access::require_answer(window, deadline)?;
        match request {
            WindowRequest::Place(wanted) => return place(window, wanted),
            WindowRequest::Close => return close(window, native),
            WindowRequest::Minimize => window.show_soon(SW_MINIMIZE),
            WindowRequest::Maximize => window.show_soon(SW_MAXIMIZE),
            WindowRequest::Unmaximize => window.show_soon(SW_RESTORE),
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

/// Windows lets a process choose the foreground window only on certain terms. No way here presses a key.
fn bring_forward(window: Window, until: &Deadline) {
    let is_there = || Window::foreground() == Some(window);
    let is_done = || {
        is_there() || until.is_expired() || {
            // SAFETY: it takes only a handle, which the system checks.
            let granted = unsafe { SetForegroundWindow(window.handle()) }.as_bool();
            granted && wait::until(&until.within(EACH_WAY), is_there)
        }
    };
    if is_done() {
        return;
    }
    // One is that the last input was its own.
    input::send_empty_event();
    if is_done() {
        return;
    }
    // Another is that it shares the foreground thread's input, and so would hang with that thread.
    let holder = Window::foreground().filter(|holder| holder.answers(EACH_WAY));
    let Some(holder) = holder.and_then(Window::thread) else { return };
    // Only a thread with a message queue can be attached.
    pump::turn(Duration::ZERO);
    // SAFETY: it takes no pointer.
    let attach = |on| unsafe { AttachThreadInput(GetCurrentThreadId(), holder, on) }.as_bool();
    if attach(true) {
        is_done();
        attach(false);
    }
}

fn place(window: Window, wanted: Rect<OnScreen>) -> Result<()> {
    let _pixels = dpi::DevicePixels::enter();
    let info = window.info().ok_or_else(access::gone)?;
    let (outer, content) = (rect(info.rcWindow), listing::inside(window, &info));
    let bounds = Rect::new(
        wanted.x + outer.x - content.x,
        wanted.y + outer.y - content.y,
        wanted.width + outer.width - content.width,
        wanted.height + outer.height - content.height,
    );
    window.position(HWND_TOP, bounds, SWP_NOZORDER).map_err(cannot("move the window"))
}

fn close(window: Window, native: &NativeWindow) -> Result<()> {
    // Its close button would do nothing, and apps do not expect to be closed under a dialog.
    if window.has_style(WS_DISABLED) {
        return Err(Error::new(Code::Blocked, format!("a dialog blocks {native}")));
    }
    window.post(WM_SYSCOMMAND, SC_CLOSE as usize, 0).map_err(cannot("close the window"))
}
