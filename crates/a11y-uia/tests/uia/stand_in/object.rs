//! COM objects that implement only some of their methods. The rest return `E_NOTIMPL`.

use std::ffi::c_void;
use std::sync::atomic::{AtomicU32, Ordering};

use windows::Win32::Foundation::{E_NOINTERFACE, E_NOTIMPL, S_OK};
use windows::core::{GUID, HRESULT, IUnknown, IUnknown_Vtbl, Interface};

pub(super) type Raw = *mut c_void;
pub(super) type MethodResult = Result<(), HRESULT>;

#[repr(C)]
struct Object<T> {
    /// The vtable pointer, which points into `slots`.
    methods: *const usize,
    slots: Box<[usize]>,
    count: AtomicU32,
    interfaces: [GUID; 3],
    data: T,
}

/// On x86-64 the caller cleans up the arguments, so this function can replace a method of any
/// signature.
extern "system" fn not_implemented() -> HRESULT {
    E_NOTIMPL
}

extern "system" fn query_interface<T>(this: Raw, interface: *const GUID, out: *mut Raw) -> HRESULT {
    // SAFETY: the COM caller passes one of our live objects and valid pointers.
    let is_ours = unsafe { (*this.cast::<Object<T>>()).interfaces.contains(&*interface) };
    if is_ours {
        add_ref::<T>(this);
    }
    _ = write_out(out, if is_ours { this } else { std::ptr::null_mut() });
    if is_ours { S_OK } else { E_NOINTERFACE }
}

extern "system" fn add_ref<T>(this: Raw) -> u32 {
    // SAFETY: the caller holds a reference.
    unsafe { &*this.cast::<Object<T>>() }.count.fetch_add(1, Ordering::SeqCst) + 1
}

extern "system" fn release<T>(this: Raw) -> u32 {
    // SAFETY: the caller gives up a reference, and the last one owns the box that `new` made.
    unsafe {
        let remaining = (*this.cast::<Object<T>>()).count.fetch_sub(1, Ordering::SeqCst) - 1;
        if remaining == 0 {
            drop(Box::from_raw(this.cast::<Object<T>>()));
        }
        remaining
    }
}

/// Creates an object that implements the interface `I`, which extends `Base`.
pub(super) fn new<I: Interface, Base: Interface, T>(
    data: T,
    fill: impl FnOnce(&mut I::Vtable),
) -> Raw {
    let mut slots =
        vec![not_implemented as *const () as usize; size_of::<I::Vtable>() / size_of::<usize>()]
            .into_boxed_slice();
    // SAFETY: a vtable is nothing but function pointers, and starts with those of IUnknown.
    unsafe {
        let unknown = IUnknown_Vtbl {
            QueryInterface: query_interface::<T>,
            AddRef: add_ref::<T>,
            Release: release::<T>,
        };
        slots.as_mut_ptr().cast::<IUnknown_Vtbl>().write(unknown);
        fill(&mut *slots.as_mut_ptr().cast());
    }
    let interfaces = [I::IID, Base::IID, IUnknown::IID];
    Box::into_raw(Box::new(Object {
        methods: slots.as_ptr(),
        slots,
        count: 1.into(),
        interfaces,
        data,
    }))
    .cast()
}

/// The data of an object that was created with a `T`. Each interface always uses the same `T`.
pub(super) fn data<'a, T>(object: Raw) -> &'a T {
    // SAFETY: the caller of a method keeps the object and its arguments alive for the call.
    unsafe { &(*object.cast::<Object<T>>()).data }
}

pub(super) fn write_out<T>(out: *mut T, value: T) -> MethodResult {
    // SAFETY: the COM caller provides space for the result, which holds nothing that needs
    // dropping.
    unsafe { out.write(value) };
    Ok(())
}

/// Sets methods of a vtable. Each method receives the object's data and returns a [`MethodResult`].
macro_rules! methods {
    ($table:expr, $this:ident: $kind:ty; $($name:ident($($argument:ident: $type:ty),*) => $body:expr;)*) => {$(
        $table.$name = {
            extern "system" fn method(raw: Raw $(, $argument: $type)*) -> windows::core::HRESULT {
                let run = |$this: &$kind| -> $crate::stand_in::object::MethodResult {
                    let _ = $this;
                    $body
                };
                run($crate::stand_in::object::data(raw)).err().unwrap_or_default()
            }
            method
        };
    )*};
}

pub(super) use methods;
