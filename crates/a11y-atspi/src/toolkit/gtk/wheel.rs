//! How far the mouse wheel scrolls a GTK view.

use a11y_core::backend::Details;
use a11y_core::{Element, Result, Traits};

use crate::read::details;
use crate::session::context::Session;

/// Reads an element's details. In every version of GTK, how far the wheel scrolls depends on the
/// size of the view.
pub(crate) fn details_with_notch(session: &mut Session, element: &Element) -> Result<Details> {
    let mut details = details::read(session, element)?;
    if !element.has(Traits::WEB) {
        let notch = |height: i32| f64::from(height.min(1000)).powf(2.0 / 3.0) as i32;
        details.notch = element.bounds.map(|view| notch(view.height));
    }
    Ok(details)
}
