//! Screenshots of the screen and of covered windows.

use std::time::{Duration, Instant};

use a11y_core::backend::{Audience, Capture, NativeWindow, Surface};
use a11y_core::{Code, Deadline, Error, InPicture, OnScreen, Pixels, Rect, Result};
use parking_lot::Mutex;
use windows::Win32::Graphics::Gdi::{BitBlt, CAPTUREBLT, GetDC, ReleaseDC, SRCCOPY};
use windows::Win32::Storage::Xps::{PRINT_WINDOW_FLAGS, PrintWindow};
use windows::Win32::UI::WindowsAndMessaging::PW_RENDERFULLCONTENT;

use crate::bitmap::Bitmap;
use crate::system::{os_error, rect};
use crate::wait::WorkerPool;
use crate::window::Window;
use crate::{access, cursor, dpi, listing};

const PING_TIMEOUT: Duration = Duration::from_millis(300);
const DRAW_TIMEOUT: Duration = Duration::from_secs(1);
/// A captured frame is reused for this long, so that all parts of one screenshot come from the same
/// frame.
const MAX_FRAME_AGE: Duration = Duration::from_millis(25);

pub(crate) struct Gdi;

impl Capture for Gdi {
    fn stacking_order(
        &self,
        mut windows: Vec<NativeWindow>,
        _: &Deadline,
    ) -> Result<Vec<NativeWindow>> {
        let order = listing::z_order();
        let depth = |window: &NativeWindow| order.iter().position(|known| known.id() == window.id);
        windows.retain(|window| !window.minimized && depth(window).is_some());
        windows.sort_by_cached_key(depth);
        Ok(windows)
    }

    fn screen(
        &self,
        area: Rect<OnScreen>,
        audience: Audience,
        deadline: &Deadline,
    ) -> Result<Pixels> {
        deadline.check()?;
        access::require_unlocked()?;
        let _dpi_scope = dpi::DpiAwareScope::enter();
        let Rect { x, y, width, height, .. } = area;
        let bitmap = Bitmap::new(width, height)?;
        let _exclusion =
            (audience == Audience::Model).then(|| cursor::CaptureExclusion::over(area));
        // SAFETY: both contexts are live during the copy, and the screen's is released once.
        let copied = unsafe {
            let (screen, operation) = (GetDC(None), SRCCOPY | CAPTUREBLT);
            let copied = BitBlt(bitmap.context, 0, 0, width, height, Some(screen), x, y, operation);
            ReleaseDC(None, screen);
            copied
        };
        copied.map_err(os_error("copy the screen"))?;
        Ok(bitmap.pixels())
    }

    fn surface(
        &self,
        native: &NativeWindow,
        deadline: &Deadline,
    ) -> Result<Option<Box<dyn Surface>>> {
        let window = Window::from(native.id);
        let first =
            print_window(window, deadline).map(|pixels| Mutex::new((Instant::now(), pixels)));
        deadline.check()?;
        Ok(first.map(|last| Box::new(PrintedWindow { window, last }) as _))
    }
}

struct PrintedWindow {
    window: Window,
    last: Mutex<(Instant, Pixels)>,
}

impl Surface for PrintedWindow {
    fn read(&self, area: Rect<InPicture>) -> Result<Pixels> {
        let mut last = self.last.lock();
        if last.0.elapsed() > MAX_FRAME_AGE {
            let pixels =
                print_window(self.window, &Deadline::after(DRAW_TIMEOUT)).ok_or_else(|| {
                    let stopped =
                        Error::new(Code::NotResponding, "the covered window no longer draws");
                    self.window.thread().map_or_else(access::window_closed_error, |_| stopped)
                })?;
            *last = (Instant::now(), pixels);
        }
        Ok(last.1.crop(area))
    }
}

/// Asks the window to draw its [`NativeWindow::client`] area into a bitmap.
fn print_window(window: Window, deadline: &Deadline) -> Option<Pixels> {
    static WORKERS: WorkerPool = WorkerPool::new();
    let draw = move || {
        let info = window.info()?;
        let outer = rect(info.rcWindow);
        let bitmap = Bitmap::new(outer.width, outer.height).ok()?;
        let flags = PRINT_WINDOW_FLAGS(PW_RENDERFULLCONTENT);
        // SAFETY: the context is live during the call, and the system checks the handle.
        unsafe { PrintWindow(window.handle(), bitmap.context, flags) }.ok().ok()?;
        let pixels =
            bitmap.pixels().crop(listing::content_bounds(window, &info).relative_to(outer));
        // A window that cannot be printed may report success and draw nothing.
        pixels.bytes().iter().any(|&byte| byte != 0).then_some(pixels)
    };
    if dpi::is_stretched(window) || !window.is_responsive(PING_TIMEOUT.min(deadline.remaining())) {
        return None;
    }
    WORKERS.run(&deadline.within(DRAW_TIMEOUT), draw).ok()??
}
