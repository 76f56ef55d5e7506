//! Between the types of Win32 and ours.

use std::fmt::Display;

use a11y_core::{Code, Error, OnScreen, Rect};
use windows::Win32::Foundation::RECT;

/// For `map_err`, with what was being tried.
pub(crate) fn os_error<E: Display>(what: &str) -> impl Fn(E) -> Error {
    move |error| Error::new(Code::Unsupported, format!("cannot {what}: {error}"))
}

/// Up to the first NUL.
pub(crate) fn from_wide(units: &[u16]) -> String {
    String::from_utf16_lossy(units.split(|&unit| unit == 0).next().unwrap_or_default())
}

pub(crate) fn rect(RECT { left, top, right, bottom }: RECT) -> Rect<OnScreen> {
    Rect::new(left, top, right.saturating_sub(left), bottom.saturating_sub(top))
}

/// For the field in which a structure gives its own size.
pub(crate) const fn struct_size<T>() -> u32 {
    size_of::<T>() as u32
}
