//! Calls that the `uiautomation` crate lacks or gets wrong. All of this crate's unsafe code is
//! here.

#![allow(unsafe_code)]

use std::time::Duration;

use a11y_core::{Code, Error};
use uiautomation::core::{UICacheRequest, UICondition};
use uiautomation::patterns::{UIItemContainerPattern, UIValuePattern};
use uiautomation::types::UIProperty;
use uiautomation::{UIAutomation, UIElement};
use windows::Win32::Foundation::SysAllocStringLen;
use windows::Win32::System::Com::{
    CLSCTX_INPROC_SERVER, CoCreateInstance, CoIncrementMTAUsage, SAFEARRAY,
};
use windows::Win32::System::Ole::{
    SafeArrayDestroy, SafeArrayGetElement, SafeArrayGetLBound, SafeArrayGetUBound,
};
use windows::Win32::System::Variant::{
    VARENUM, VARIANT, VT_ARRAY, VT_BOOL, VT_BSTR, VT_I4, VT_R8, VT_UNKNOWN,
};
use windows::Win32::UI::Accessibility::{
    CUIAutomation8, IUIAutomation, IUIAutomation2, IUIAutomationCacheRequest,
    IUIAutomationCondition, IUIAutomationElement, IUIAutomationItemContainerPattern,
    IUIAutomationValuePattern, TreeScope, TreeScope_Children, TreeScope_Element,
    UIA_E_ELEMENTNOTAVAILABLE, UIA_E_ELEMENTNOTENABLED, UIA_E_INVALIDOPERATION, UIA_E_NOTSUPPORTED,
    UIA_E_TIMEOUT, UIA_PROPERTY_ID,
};
use windows::core::Interface;

use crate::property::Value;

const CONNECTION_TIMEOUT: Duration = Duration::from_secs(2);
const TRANSACTION_TIMEOUT: Duration = Duration::from_secs(15);
const NOT_IMPLEMENTED: u32 = 0x8000_4001;
/// The errors that mean the app's process has exited: disconnected, server unavailable, call failed
/// and object not connected.
const PROCESS_EXITED_CODES: [u32; 4] = [0x8001_0108, 0x8007_06ba, 0x8007_06be, 0x8004_01fd];

/// The errors of an app that is busy or is rebuilding a control, and may answer a moment later: call
/// rejected, retry later, cannot call out, and unspecified failure.
const TRANSIENT_CODES: [u32; 4] = [0x8001_0001, 0x8001_010a, 0x8001_010d, 0x8000_4005];

pub(crate) type ComResult<T> = uiautomation::Result<T>;

/// A UI Automation client object that any worker thread may use.
#[derive(Clone)]
pub(crate) struct Shared<T>(T);

impl<T> std::ops::Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

macro_rules! shared {
    ($($kind:ty),*) => {$(
        impl From<$kind> for Shared<$kind> {
            fn from(object: $kind) -> Self {
                Self(object)
            }
        }
        // SAFETY: the object is created and called only on worker threads, which are all in the
        // multithreaded apartment. Other threads only change its reference count, which is atomic
        // for these in-process objects.
        unsafe impl Send for Shared<$kind> {}
        // SAFETY: objects in the multithreaded apartment accept concurrent calls.
        unsafe impl Sync for Shared<$kind> {}
    )*};
}

shared!(UIAutomation, UIElement);

/// Keeps the multithreaded apartment alive until the process exits, so that each new thread joins
/// it implicitly.
pub(crate) fn keep_mta_alive() -> ComResult<()> {
    // SAFETY: the call has no preconditions, and its cookie does not have to be released.
    Ok(unsafe { CoIncrementMTAUsage() }.map(drop)?)
}

pub(crate) fn create() -> windows::core::Result<IUIAutomation2> {
    // SAFETY: the class id is a constant, and COM checks the apartment itself.
    unsafe { CoCreateInstance(&CUIAutomation8, None, CLSCTX_INPROC_SERVER) }
}

/// Overrides UI Automation's defaults, under which a call may block for twenty seconds and an
/// action first moves the user's focus.
pub(crate) fn configure(automation: IUIAutomation2) -> ComResult<UIAutomation> {
    // SAFETY: these are plain setters on a live object.
    unsafe {
        automation.SetConnectionTimeout(CONNECTION_TIMEOUT.as_millis() as u32)?;
        automation.SetTransactionTimeout(TRANSACTION_TIMEOUT.as_millis() as u32)?;
        automation.SetAutoSetFocus(false)?;
    }
    Ok(IUIAutomation::from(automation).into())
}

/// A scope that `uiautomation`'s `TreeScope` cannot express.
const ELEMENT_AND_CHILDREN: TreeScope = TreeScope(TreeScope_Element.0 | TreeScope_Children.0);

pub(crate) fn cache_element_and_children(request: &UICacheRequest) -> ComResult<()> {
    let request: &IUIAutomationCacheRequest = request.as_ref();
    // SAFETY: this is a plain setter on a live object.
    Ok(unsafe { request.SetTreeScope(ELEMENT_AND_CHILDREN) }?)
}

pub(crate) fn find_in_element_and_children(
    element: &UIElement,
    condition: &UICondition,
    request: &UICacheRequest,
) -> ComResult<Vec<UIElement>> {
    let element: &IUIAutomationElement = element.as_ref();
    let (condition, request): (&IUIAutomationCondition, &IUIAutomationCacheRequest) =
        (condition.as_ref(), request.as_ref());
    // SAFETY: all three objects are live, and every index is inside the array.
    unsafe {
        let found = element.FindAllBuildCache(ELEMENT_AND_CHILDREN, condition, request)?;
        (0..found.Length()?).map(|index| Ok(found.GetElement(index)?.into())).collect()
    }
}

/// Returns the item after `previous`, or the first item. `uiautomation` can neither start at the
/// beginning nor match any item.
pub(crate) fn next_item(
    container: &UIItemContainerPattern,
    previous: Option<&UIElement>,
) -> ComResult<UIElement> {
    let container: &IUIAutomationItemContainerPattern = container.as_ref();
    let previous: Option<&IUIAutomationElement> = previous.map(AsRef::as_ref);
    // SAFETY: a null element and the property 0 are documented to mean the start and any item.
    Ok(unsafe { container.FindItemByProperty(previous, UIA_PROPERTY_ID(0), &VARIANT::default()) }?
        .into())
}

/// Replaces `UIValuePattern::set_value`, which passes empty text as a null pointer that some
/// providers reject.
pub(crate) fn set_value(pattern: &UIValuePattern, text: &str) -> ComResult<()> {
    let pattern: &IUIAutomationValuePattern = pattern.as_ref();
    let units: Vec<_> = text.encode_utf16().collect();
    // SAFETY: the slice carries its length, and the string outlives the call.
    Ok(unsafe { pattern.SetValue(&SysAllocStringLen(Some(&units))) }?)
}

/// A cached property's value. The conversions in `uiautomation` coerce types, and abort under Wine.
pub(crate) fn cached_value(element: &UIElement, property: UIProperty) -> Option<Value> {
    let value: VARIANT = element.get_cached_property_value(property).ok()?.into();
    // SAFETY: each field of the union is read only under the tag that names it.
    unsafe {
        let data = &value.Anonymous.Anonymous.Anonymous;
        Some(match value.vt() {
            VT_BOOL => Value::Flag(data.boolVal.as_bool()),
            VT_I4 => Value::Number(data.lVal.into()),
            VT_R8 => Value::Number(data.dblVal),
            VT_BSTR => Value::Text(String::from_utf16_lossy(&data.bstrVal)),
            VT_UNKNOWN => Value::Numbers(runtime_id(&data.punkVal.as_ref()?.cast().ok()?)),
            kind if kind == VARENUM(VT_ARRAY.0 | VT_I4.0) => {
                Value::Numbers(read_numbers::<i32>(data.parray))
            }
            kind if kind == VARENUM(VT_ARRAY.0 | VT_R8.0) => {
                Value::Numbers(read_numbers::<f64>(data.parray))
            }
            _ => return None,
        })
    }
}

/// # Safety
///
/// `array` must be null, or a live array of `T`.
unsafe fn read_numbers<T: Default + Into<f64>>(array: *const SAFEARRAY) -> Vec<f64> {
    const MAX_LENGTH: usize = 64;
    // SAFETY: both calls fail on null, and otherwise only read the array's header.
    let (Ok(first), Ok(last)) =
        (unsafe { (SafeArrayGetLBound(array, 1), SafeArrayGetUBound(array, 1)) })
    else {
        return Vec::new();
    };
    let read = |index: i32| {
        let mut number = T::default();
        // SAFETY: `number` has the size of an element, and the index is checked by the callee.
        unsafe { SafeArrayGetElement(array, &index, (&raw mut number).cast()) }.ok()?;
        Some(number.into())
    };
    (first..=last).take(MAX_LENGTH).filter_map(read).collect()
}

/// Replaces `UIElement::get_runtime_id`, which leaks the array.
fn runtime_id(element: &IUIAutomationElement) -> Vec<f64> {
    // SAFETY: the call returns null or an integer array that we own. The array is destroyed once,
    // after use.
    unsafe {
        let Ok(array) = element.GetRuntimeId() else { return Vec::new() };
        let id = read_numbers::<i32>(array);
        _ = SafeArrayDestroy(array);
        id
    }
}

/// Maps a null result, which `uiautomation` reports as an error with code 0, to `None`.
pub(crate) fn optional<T>(result: ComResult<T>) -> ComResult<Option<T>> {
    result.map(Some).or_else(|error| if error.code() == 0 { Ok(None) } else { Err(error) })
}

/// Whether the provider said that it does not support the operation, and so has done nothing.
pub(crate) fn is_unsupported_operation(error: &uiautomation::Error) -> bool {
    [NOT_IMPLEMENTED, UIA_E_NOTSUPPORTED].contains(&error.code().cast_unsigned())
}

pub(crate) fn is_invalid_operation(error: &uiautomation::Error) -> bool {
    error.code().cast_unsigned() == UIA_E_INVALIDOPERATION
}

pub(crate) fn is_transient(error: &uiautomation::Error) -> bool {
    TRANSIENT_CODES.contains(&error.code().cast_unsigned())
}

pub(crate) fn convert_error(error: uiautomation::Error) -> Error {
    match error.code().cast_unsigned() {
        code if code == UIA_E_ELEMENTNOTAVAILABLE || PROCESS_EXITED_CODES.contains(&code) => {
            Error::new(Code::Stale, "the element has gone")
        }
        UIA_E_ELEMENTNOTENABLED => Error::new(Code::Disabled, "the element is disabled"),
        UIA_E_TIMEOUT => Error::new(Code::NotResponding, "the app does not answer"),
        code if is_transient(&error) => Error::new(
            Code::NotResponding,
            format!("the app is busy: UI Automation failed with {code:#010x}"),
        ),
        code => Error::new(Code::Unsupported, format!("UI Automation failed with {code:#010x}")),
    }
}
