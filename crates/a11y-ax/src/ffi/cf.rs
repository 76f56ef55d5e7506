//! Core Foundation objects. Only [`Cf`] retains or releases them.

use std::ffi::c_void;
use std::hash::{Hash, Hasher};
use std::ptr::{NonNull, null};

use core_foundation_sys::array::*;
use core_foundation_sys::attributed_string::{
    CFAttributedStringGetString, CFAttributedStringGetTypeID,
};
use core_foundation_sys::base::*;
use core_foundation_sys::number::*;
use core_foundation_sys::string::*;
use core_foundation_sys::url::{CFURLGetString, CFURLGetTypeID};

use super::sys::*;
use crate::element::AxElement;
use crate::value::Value;

/// The nesting limit for lists. An app's list may contain lists, but deeper nesting is never
/// useful.
const MAX_DEPTH: usize = 3;

/// An owned reference to a Core Foundation object.
pub(super) struct Cf(NonNull<c_void>);

// SAFETY: retain counts are atomic. The objects that cross threads are immutable values and
// AXUIElements, whose only mutable state is a timeout. At worst, a thread uses the timeout that
// another thread has set.
unsafe impl Send for Cf {}
// SAFETY: as for Send.
unsafe impl Sync for Cf {}

impl Cf {
    /// Takes ownership of the result of a function with `Create` or `Copy` in its name.
    ///
    /// # Safety
    /// `object` is null, or a reference that the caller owns and gives up.
    pub(super) unsafe fn adopt<T>(object: *const T) -> Option<Self> {
        NonNull::new(object.cast_mut().cast()).map(Self)
    }

    /// Retains the result of a function with `Get` in its name.
    ///
    /// # Safety
    /// `object` is null or live.
    unsafe fn retain<T>(object: *const T) -> Option<Self> {
        // SAFETY: the object is live, and we own the new reference.
        (!object.is_null()).then(|| unsafe { Self::adopt(CFRetain(object.cast())) })?
    }

    pub(super) fn as_ptr<T>(&self) -> *mut T {
        self.0.as_ptr().cast()
    }
}

impl Clone for Cf {
    fn clone(&self) -> Self {
        // SAFETY: the object is live, and the clone owns the new reference.
        unsafe { CFRetain(self.as_ptr()) };
        Self(self.0)
    }
}

impl Drop for Cf {
    fn drop(&mut self) {
        // SAFETY: this releases the one reference that `self` owns.
        unsafe { CFRelease(self.as_ptr()) }
    }
}

impl PartialEq for Cf {
    fn eq(&self, other: &Self) -> bool {
        // SAFETY: both objects are live.
        unsafe { CFEqual(self.as_ptr(), other.as_ptr()) != 0 }
    }
}

impl Eq for Cf {}

impl Hash for Cf {
    fn hash<H: Hasher>(&self, state: &mut H) {
        // SAFETY: the object is live.
        unsafe { CFHash(self.as_ptr()) }.hash(state);
    }
}

impl Value {
    /// Returns `None` if the value cannot be sent, or if allocation fails.
    pub(super) fn to_cf(&self) -> Option<Cf> {
        // SAFETY: each constructor copies from a local of the stated type, and an array retains its
        // items. The two booleans are constants that we do not own.
        unsafe {
            match self {
                Self::Flag(flag) => {
                    Cf::retain(if *flag { kCFBooleanTrue } else { kCFBooleanFalse })
                }
                Self::Number(number) => Cf::adopt(CFNumberCreate(
                    null(),
                    kCFNumberFloat64Type,
                    std::ptr::from_ref(number).cast(),
                )),
                Self::Text(text) => {
                    let units: Vec<_> = text.encode_utf16().collect();
                    Cf::adopt(CFStringCreateWithCharacters(
                        null(),
                        units.as_ptr(),
                        units.len() as CFIndex,
                    ))
                }
                Self::Element(element) => element.live().ok().cloned(),
                Self::List(items) => {
                    let items = items.iter().map(Self::to_cf).collect::<Option<Vec<_>>>()?;
                    let pointers: Vec<CFTypeRef> =
                        items.iter().map(|item| item.as_ptr::<c_void>().cast_const()).collect();
                    Cf::adopt(CFArrayCreate(
                        null(),
                        pointers.as_ptr(),
                        pointers.len() as CFIndex,
                        &kCFTypeArrayCallBacks,
                    ))
                }
                Self::Point(pair) => {
                    Cf::adopt(AXValueCreate(kAXValueTypeCGPoint, pair.as_ptr().cast()))
                }
                Self::Size(pair) => {
                    Cf::adopt(AXValueCreate(kAXValueTypeCGSize, pair.as_ptr().cast()))
                }
                Self::Range(range) => {
                    let range = CFRange::init(range.start as CFIndex, range.len() as CFIndex);
                    Cf::adopt(AXValueCreate(kAXValueTypeCFRange, (&raw const range).cast()))
                }
                Self::None | Self::Failed(_) | Self::Other => None,
            }
        }
    }

    pub(super) fn from_cf(object: Option<Cf>) -> Self {
        Self::from_cf_at_depth(object, 0)
    }

    fn from_cf_at_depth(object: Option<Cf>, depth: usize) -> Self {
        let Some(object) = object.filter(|_| depth <= MAX_DEPTH) else { return Self::None };
        // SAFETY: the object is live, and is passed only to functions for the type that it reports.
        // Each buffer is as long as the requested range, and the result of a `Get` is retained
        // before use.
        unsafe {
            match CFGetTypeID(object.as_ptr()) {
                kind if kind == CFStringGetTypeID() => {
                    let mut units = vec![0; CFStringGetLength(object.as_ptr()) as usize];
                    CFStringGetCharacters(
                        object.as_ptr(),
                        CFRange::init(0, units.len() as CFIndex),
                        units.as_mut_ptr(),
                    );
                    Self::Text(String::from_utf16_lossy(&units))
                }
                kind if kind == AXUIElementGetTypeID() => Self::Element(AxElement::new(object)),
                kind if kind == CFBooleanGetTypeID() => {
                    Self::Flag(CFBooleanGetValue(object.as_ptr()))
                }
                kind if kind == CFNumberGetTypeID() => {
                    let mut number = 0f64;
                    CFNumberGetValue(
                        object.as_ptr(),
                        kCFNumberFloat64Type,
                        (&raw mut number).cast(),
                    );
                    if number.is_finite() { Self::Number(number) } else { Self::None }
                }
                kind if kind == CFArrayGetTypeID() => {
                    let item = |index| {
                        Self::from_cf_at_depth(
                            Cf::retain(CFArrayGetValueAtIndex(object.as_ptr(), index)),
                            depth + 1,
                        )
                    };
                    Self::List((0..CFArrayGetCount(object.as_ptr())).map(item).collect())
                }
                kind if kind == CFURLGetTypeID() => {
                    Self::from_cf_at_depth(Cf::retain(CFURLGetString(object.as_ptr())), depth + 1)
                }
                kind if kind == CFAttributedStringGetTypeID() => {
                    let text = CFAttributedStringGetString(object.as_ptr());
                    Self::from_cf_at_depth(Cf::retain(text), depth + 1)
                }
                kind if kind == AXValueGetTypeID() => {
                    Self::from_ax_value(&object).unwrap_or_default()
                }
                kind if kind == CFNullGetTypeID() => Self::None,
                _ => Self::Other,
            }
        }
    }

    /// # Safety
    /// `object` is an AXValue.
    #[allow(non_upper_case_globals)]
    unsafe fn from_ax_value(object: &Cf) -> Option<Self> {
        // SAFETY: the call writes only if the value is of `kind`, and each kind gets a buffer with
        // its layout.
        unsafe {
            let kind = AXValueGetType(object.as_ptr());
            let (mut pair, mut range, mut code) = ([0f64; 2], CFRange::init(0, 0), 0i32);
            let read = |into: *mut c_void| AXValueGetValue(object.as_ptr(), kind, into);
            match kind {
                kAXValueTypeCGPoint => read(pair.as_mut_ptr().cast()).then_some(Self::Point(pair)),
                kAXValueTypeCGSize => read(pair.as_mut_ptr().cast()).then_some(Self::Size(pair)),
                kAXValueTypeAXError => read((&raw mut code).cast()).then_some(Self::Failed(code)),
                kAXValueTypeCFRange if read((&raw mut range).cast()) => {
                    let start = usize::try_from(range.location).ok()?;
                    Some(Self::Range(
                        start..start.checked_add(usize::try_from(range.length).ok()?)?,
                    ))
                }
                _ => None,
            }
        }
    }
}
