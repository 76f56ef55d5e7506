//! Conversions between Win32's types and ours.

use std::fmt::Display;

use a11y_core::{Code, Error, OnScreen, Rect};
use windows::Win32::Foundation::RECT;
use windows::Win32::System::LibraryLoader::{GetModuleHandleW, GetProcAddress};
use windows::core::{s, w};

/// Returns a `map_err` function for a failed attempt to do `what`.
pub(crate) fn os_error<E: Display>(what: &str) -> impl Fn(E) -> Error {
    move |error| Error::new(Code::Unsupported, format!("cannot {what}: {error}"))
}

/// Decodes UTF-16 up to the first NUL.
pub(crate) fn from_wide(units: &[u16]) -> String {
    String::from_utf16_lossy(units.split(|&unit| unit == 0).next().unwrap_or_default())
}

pub(crate) fn rect(RECT { left, top, right, bottom }: RECT) -> Rect<OnScreen> {
    Rect::new(left, top, right.saturating_sub(left), bottom.saturating_sub(top))
}

/// The value for a Win32 structure's size field.
pub(crate) const fn struct_size<T>() -> u32 {
    size_of::<T>() as u32
}

pub(crate) fn is_wine() -> bool {
    // SAFETY: both names end with a NUL, and the function is only looked up.
    unsafe {
        GetModuleHandleW(w!("ntdll.dll"))
            .is_ok_and(|ntdll| GetProcAddress(ntdll, s!("wine_get_version")).is_some())
    }
}
