//! From an app's own coordinates to the screen.
//!
//! Toolkits disagree on whether a window includes its border and shadow, and on whether they count
//! device pixels. So the size that the app reports is fitted to the sizes that the system reports.

use a11y_core::backend::NativeWindow;
use a11y_core::{InWindow, OnScreen, Point, Rect};

/// What an app's own even border can add to width and height together.
const BORDER: f64 = 28.0;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Placement {
    own: Rect<InWindow>,
    native: Rect<OnScreen>,
    scale: f64,
}

impl Placement {
    /// None if the two cannot be the same window.
    pub(crate) fn fit(own: Rect<InWindow>, window: &NativeWindow) -> Option<Self> {
        let fit = |native: Rect<OnScreen>| {
            let quarters = (f64::from(native.width) / f64::from(own.width) * 4.0).round();
            Self { own, native, scale: (quarters / 4.0).max(1.0) }
        };
        let fits = [window.content, window.client, window.frame].map(fit).into_iter();
        let best = fits.min_by(|a, b| a.error().total_cmp(&b.error()));
        best.filter(|best| !own.is_empty() && best.error() <= BORDER)
    }

    fn error(self) -> f64 {
        let off = |own: i32, native: i32| (f64::from(native) / self.scale - f64::from(own)).abs();
        off(self.own.width, self.native.width) + off(self.own.height, self.native.height)
    }

    pub(crate) fn on_screen(self, point: Point<InWindow>) -> Point<OnScreen> {
        let (own, native) = (self.own.centre(), self.native.centre());
        let scaled = |distance: i32| (f64::from(distance) * self.scale).round() as i32;
        Point::new(native.x + scaled(point.x - own.x), native.y + scaled(point.y - own.y))
    }
}
