//! The agent's cursor: a ring in a click-through window.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use a11y_ax::host::{CURSOR_WINDOW_TITLE, InPoints};
use a11y_core::Point;
use dispatch2::{DispatchQueue, DispatchTime};
use objc2::rc::Retained;
use objc2::{MainThreadMarker, MainThreadOnly};
use objc2_app_kit::{
    NSApplication, NSApplicationActivationPolicy, NSBackingStoreType, NSBox, NSBoxType, NSColor,
    NSScreenSaverWindowLevel, NSWindow, NSWindowCollectionBehavior, NSWindowStyleMask,
};
use objc2_foundation::{NSPoint, NSRect, NSSize, NSString};

use crate::desktop::flip_y;
use crate::threads::post_to_main;

const RADIUS: f64 = 16.0;
const DISPLAY_DURATION: Duration = Duration::from_millis(1500);

thread_local! {
    /// The window and when it was last moved. Only the main thread uses this.
    static RING: RefCell<Option<(Retained<NSWindow>, Instant)>> = const { RefCell::new(None) };
}

fn create_ring(main: MainThreadMarker) -> Retained<NSWindow> {
    let app = NSApplication::sharedApplication(main);
    // A program without a bundle cannot show a window until it changes its activation policy.
    if app.activationPolicy() == NSApplicationActivationPolicy::Prohibited {
        app.setActivationPolicy(NSApplicationActivationPolicy::Accessory);
    }
    let frame = NSRect::new(NSPoint::ZERO, NSSize::new(2.0 * RADIUS, 2.0 * RADIUS));
    let shape = NSBox::new(main);
    shape.setBoxType(NSBoxType::Custom);
    shape.setCornerRadius(RADIUS);
    shape.setBorderWidth(RADIUS / 4.0);
    shape.setBorderColor(&NSColor::orangeColor());
    // SAFETY: we own the window, so it is immediately told not to release itself when it closes.
    let window = unsafe {
        let (style, store) = (NSWindowStyleMask::Borderless, NSBackingStoreType::Buffered);
        let window = NSWindow::initWithContentRect_styleMask_backing_defer(
            NSWindow::alloc(main),
            frame,
            style,
            store,
            false,
        );
        window.setReleasedWhenClosed(false);
        window
    };
    window.setContentView(Some(&shape));
    window.setTitle(&NSString::from_str(CURSOR_WINDOW_TITLE));
    window.setOpaque(false);
    window.setBackgroundColor(Some(&NSColor::clearColor()));
    window.setIgnoresMouseEvents(true);
    window.setLevel(NSScreenSaverWindowLevel);
    window.setCollectionBehavior(
        NSWindowCollectionBehavior::CanJoinAllSpaces
            | NSWindowCollectionBehavior::FullScreenAuxiliary,
    );
    window
}

pub(crate) fn show(at: Point<InPoints>) {
    post_to_main(move |main| {
        let window = RING.take().map_or_else(|| create_ring(main), |(window, _)| window);
        window.setFrameOrigin(NSPoint::new(f64::from(at.x) - RADIUS, flip_y(at.y.into(), RADIUS)));
        window.orderFrontRegardless();
        RING.set(Some((window, Instant::now())));
        let hide = || {
            RING.with_borrow(|ring| {
                ring.iter()
                    .filter(|(_, moved)| moved.elapsed() >= DISPLAY_DURATION)
                    .for_each(|(window, _)| window.orderOut(None))
            })
        };
        _ = DispatchTime::try_from(DISPLAY_DURATION)
            .map(|then| DispatchQueue::main().after(then, hide));
    });
}
