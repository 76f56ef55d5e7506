//! Maps an app's own coordinates to the screen.
//!
//! Toolkits disagree on whether a window includes its border and shadow, and on whether they count
//! device pixels. So the size that the app reports is fitted to the sizes that the system reports.

use a11y_core::backend::NativeWindow;
use a11y_core::{Element, InWindow, OnScreen, Projection, Rect, Traits};

/// What an app's own even border can add to the width and the height together.
const MAX_BORDER: f64 = 28.0;
/// Smaller windows too often have the same proportions by chance.
const MIN_SIZE_FOR_ANY_SCALE: i32 = 200;

pub(crate) type Placement = Projection<InWindow, OnScreen>;

/// None if the two cannot be the same window.
pub(crate) fn fit_window(element: &Element, window: &NativeWindow) -> Option<Placement> {
    let own = element.bounds?;
    let has_own_border =
        element.has(Traits::INSIDE_OWN_BORDER) && !window.popup && window.frame == window.client;
    fit_evenly(own, window)
        .or_else(|| fit_below_title(own, window.content).filter(|_| has_own_border))
        .or_else(|| fit_any_scale(own, window.content))
}

/// A toolkit can take its scale from the font's DPI, such as 100/96. Width and height must then agree on it.
fn fit_any_scale(own: Rect<InWindow>, native: Rect<OnScreen>) -> Option<Placement> {
    let scale = f64::from(native.width) / f64::from(own.width);
    let error = (f64::from(own.height) * scale - f64::from(native.height)).abs();
    let is_large = own.width.min(own.height) >= MIN_SIZE_FOR_ANY_SCALE;
    (is_large && (1.0..=4.0).contains(&scale) && error <= scale + 1.0)
        .then_some(Projection { from: own, to: native })
}

/// Assumes that the border is as wide below as at the sides, and that the rest is the title bar.
fn fit_below_title(own: Rect<InWindow>, native: Rect<OnScreen>) -> Option<Placement> {
    (1..=3).find_map(|scale| {
        let (width, height) = (own.width.checked_mul(scale)?, own.height.checked_mul(scale)?);
        let side = native.width.checked_sub(width)? / 2;
        let top = native.height.checked_sub(height)?.checked_sub(side)?;
        let is_likely = (0..=5 * scale).contains(&side) && (20 * scale..=50 * scale).contains(&top);
        is_likely.then(|| Projection {
            from: own,
            to: Rect::new(native.x + side, native.y + top, width, height),
        })
    })
}

/// Assumes a scale in quarters, and the same border on opposite sides.
fn fit_evenly(own: Rect<InWindow>, window: &NativeWindow) -> Option<Placement> {
    let fit = |native: Rect<OnScreen>| {
        let quarters = (f64::from(native.width) / f64::from(own.width) * 4.0).round();
        let scale = (quarters / 4.0).max(1.0);
        let [width, height] =
            [own.width, own.height].map(|own| (f64::from(own) * scale).round() as i32);
        let (spare_x, spare_y) =
            (native.width.saturating_sub(width), native.height.saturating_sub(height));
        let error = (f64::from(spare_x).abs() + f64::from(spare_y).abs()) / scale;
        (error, Rect::new(native.x + spare_x / 2, native.y + spare_y / 2, width, height))
    };
    let fits = [window.content, window.client, window.frame].map(fit).into_iter();
    let (error, to) = fits.min_by(|a, b| a.0.total_cmp(&b.0))?;
    (!own.is_empty() && error <= MAX_BORDER).then_some(Projection { from: own, to })
}
