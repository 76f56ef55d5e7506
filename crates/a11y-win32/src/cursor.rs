//! The agent's cursor: a ring in a click-through window.

use std::cell::Cell;
use std::sync::OnceLock;
use std::sync::mpsc::{Receiver, Sender, TryRecvError, channel};
use std::time::{Duration, Instant};

use a11y_core::backend::Cursor;
use a11y_core::{OnScreen, Point, Rect, Result};
use windows::Win32::Foundation::COLORREF;
use windows::Win32::Graphics::Gdi::*;
use windows::Win32::UI::WindowsAndMessaging::*;

use crate::pump::{self, OwnedWindow, WindowClass};
use crate::system::{os_error, rect};
use crate::wait;
use crate::window::Window;

/// The window class, by which every a11y process recognizes a cursor window.
pub(crate) const CLASS: &str = "a11y-cursor";
const RADIUS: i32 = 20;
const DISPLAY_DURATION: Duration = Duration::from_millis(1500);
const POLL_INTERVAL: Duration = Duration::from_millis(15);
/// How long the screen takes to be redrawn without the ring.
const REPAINT_DELAY: Duration = Duration::from_millis(60);
const RESPONSE_TIMEOUT: Duration = Duration::from_millis(500);

const WM_BEGIN_CAPTURE: u32 = WM_APP;
const WM_END_CAPTURE: u32 = WM_APP + 1;

const TRANSPARENT_KEY: COLORREF = COLORREF(0xff00ff);
const ORANGE: COLORREF = COLORREF(0x0060ff);
/// The radius and colour of each disc, painted in this order to form the ring.
const DISCS: [(i32, COLORREF); 6] = [
    (2 * RADIUS, TRANSPARENT_KEY),
    (RADIUS, COLORREF(0x202020)),
    (19, COLORREF(0xffffff)),
    (17, ORANGE),
    (12, TRANSPARENT_KEY),
    (3, ORANGE),
];

thread_local! {
    /// How many screenshots in progress must not show this thread's ring.
    static ACTIVE_CAPTURES: Cell<usize> = const { Cell::new(0) };
}

#[derive(Default)]
pub(crate) struct Ring(OnceLock<Sender<Point<OnScreen>>>);

impl Cursor for Ring {
    fn show(&self, at: Point<OnScreen>) {
        let start = || {
            let (sender, points) = channel();
            // An action should not fail because its marker cannot be shown.
            _ = wait::spawn(move || {
                points.iter().for_each(|first| _ = follow_points(first, &points))
            });
            sender
        };
        _ = self.0.get_or_init(start).send(at);
    }
}

/// Moves a ring to each point, and removes it when no point has arrived for a while.
fn follow_points(first: Point<OnScreen>, points: &Receiver<Point<OnScreen>>) -> Result<()> {
    let ring = OwnedWindow::new::<Ring>()?;
    ACTIVE_CAPTURES.set(0);
    // SAFETY: the call takes no pointers.
    unsafe { SetLayeredWindowAttributes(ring.window.handle(), TRANSPARENT_KEY, 0, LWA_COLORKEY) }
        .map_err(os_error("make the cursor"))?;
    let mut next = Ok(first);
    let mut last_moved = Instant::now();
    while last_moved.elapsed() < DISPLAY_DURATION && next != Err(TryRecvError::Disconnected) {
        if let Ok(at) = next {
            let show =
                if ACTIVE_CAPTURES.get() == 0 { SWP_SHOWWINDOW } else { SET_WINDOW_POS_FLAGS(0) };
            _ = ring.window.position(
                HWND_TOPMOST,
                Rect::new(at.x, at.y, 0, 0).inflate(RADIUS),
                show,
            );
            last_moved = Instant::now();
        }
        pump::process_messages(POLL_INTERVAL);
        next = points.try_recv();
    }
    // A point may have arrived just as the time ran out.
    drop(ring);
    next.map_or(Ok(()), |at| follow_points(at, points))
}

impl WindowClass for Ring {
    const NAME: &str = CLASS;
    const EXTENDED_STYLE: Option<WINDOW_EX_STYLE> = Some(WINDOW_EX_STYLE(
        WS_EX_LAYERED.0
            | WS_EX_TRANSPARENT.0
            | WS_EX_NOACTIVATE.0
            | WS_EX_TOOLWINDOW.0
            | WS_EX_TOPMOST.0,
    ));

    fn handle(window: Window, message: u32, _: usize) -> bool {
        let show = |flags| {
            _ = window.position(
                HWND_TOPMOST,
                Rect::new(0, 0, 0, 0),
                flags | SWP_NOMOVE | SWP_NOSIZE,
            )
        };
        match message {
            WM_PAINT => paint(window),
            WM_BEGIN_CAPTURE => {
                ACTIVE_CAPTURES.set(ACTIVE_CAPTURES.get() + 1);
                if !set_affinity(window, WDA_EXCLUDEFROMCAPTURE) {
                    show(SWP_HIDEWINDOW);
                }
            }
            WM_END_CAPTURE => {
                ACTIVE_CAPTURES.set(ACTIVE_CAPTURES.get().saturating_sub(1));
                if ACTIVE_CAPTURES.get() == 0 {
                    set_affinity(window, WDA_NONE);
                    show(SWP_SHOWWINDOW);
                }
            }
            _ => return false,
        }
        true
    }
}

/// Sets the display affinity, and returns whether it took effect. The value is read back because
/// Windows before 10 version 2004 treats a request for exclusion as a request to show black.
fn set_affinity(window: Window, wanted: WINDOW_DISPLAY_AFFINITY) -> bool {
    let mut actual = 0;
    // SAFETY: `actual` outlives the call, and this thread owns the window.
    let is_set = unsafe {
        SetWindowDisplayAffinity(window.handle(), wanted).is_ok()
            && GetWindowDisplayAffinity(window.handle(), &raw mut actual).is_ok()
    };
    is_set && actual == wanted.0
}

fn paint(window: Window) {
    let mut painting = PAINTSTRUCT::default();
    // SAFETY: the context is used only between the two calls that bracket it, with stock objects.
    unsafe {
        let context = BeginPaint(window.handle(), &raw mut painting);
        SelectObject(context, GetStockObject(NULL_PEN));
        SelectObject(context, GetStockObject(DC_BRUSH));
        for (radius, colour) in DISCS {
            let (start, end) = (RADIUS - radius, RADIUS + radius + 1);
            SetDCBrushColor(context, colour);
            _ = Ellipse(context, start, start, end, end);
        }
        _ = EndPaint(window.handle(), &raw const painting);
    }
}

/// Keeps the cursors of all a11y processes out of screenshots until it is dropped. The exclusion is
/// temporary so that they still appear in recordings.
pub(crate) struct CaptureExclusion(Vec<Window>);

impl CaptureExclusion {
    pub(crate) fn over(area: Rect<OnScreen>) -> Self {
        let mut rings = Window::top_level();
        rings.retain(|ring| {
            ring.class() == CLASS
                && ring.info().is_some_and(|info| rect(info.rcWindow).intersection(area).is_some())
        });
        rings.iter().for_each(|ring| _ = ring.send_message(WM_BEGIN_CAPTURE, RESPONSE_TIMEOUT));
        if !rings.is_empty() {
            std::thread::sleep(REPAINT_DELAY);
        }
        Self(rings)
    }
}

impl Drop for CaptureExclusion {
    fn drop(&mut self) {
        self.0.iter().for_each(|ring| _ = ring.post(WM_END_CAPTURE, 0, 0));
    }
}
