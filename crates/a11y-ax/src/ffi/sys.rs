//! The declarations of `accessibility-sys`, which builds only for Apple targets. On other targets
//! the tests define these symbols.

#![allow(non_upper_case_globals)]

use std::ffi::c_void;

use core_foundation_sys::array::CFArrayRef;
use core_foundation_sys::base::{CFIndex, CFTypeID, CFTypeRef};
use core_foundation_sys::dictionary::CFDictionaryRef;
use core_foundation_sys::runloop::CFRunLoopSourceRef;
use core_foundation_sys::string::CFStringRef;

pub(super) enum Opaque {}
pub(super) type AXUIElementRef = *mut Opaque;
pub(super) type AXObserverRef = *mut Opaque;
type AXValueRef = *mut Opaque;
type Callback = unsafe extern "C" fn(AXObserverRef, AXUIElementRef, CFStringRef, *mut c_void);

pub(super) const kAXValueTypeCGPoint: u32 = 1;
pub(super) const kAXValueTypeCGSize: u32 = 2;
pub(super) const kAXValueTypeCFRange: u32 = 4;
pub(super) const kAXValueTypeAXError: u32 = 5;

unsafe extern "C" {
    pub(super) static kAXTrustedCheckOptionPrompt: CFStringRef;
    pub(super) fn AXIsProcessTrustedWithOptions(options: CFDictionaryRef) -> bool;
    pub(super) fn AXUIElementGetTypeID() -> CFTypeID;
    pub(super) fn AXUIElementCreateApplication(pid: i32) -> AXUIElementRef;
    pub(super) fn AXUIElementCreateSystemWide() -> AXUIElementRef;
    pub(super) fn AXUIElementGetPid(element: AXUIElementRef, pid: *mut i32) -> i32;
    pub(super) fn AXUIElementSetMessagingTimeout(element: AXUIElementRef, seconds: f32) -> i32;
    pub(super) fn _AXUIElementGetWindow(element: AXUIElementRef, id: *mut u32) -> i32;
    pub(super) fn AXUIElementCopyAttributeNames(
        element: AXUIElementRef,
        names: *mut CFArrayRef,
    ) -> i32;
    pub(super) fn AXUIElementCopyAttributeValue(
        element: AXUIElementRef,
        name: CFStringRef,
        value: *mut CFTypeRef,
    ) -> i32;
    pub(super) fn AXUIElementCopyMultipleAttributeValues(
        element: AXUIElementRef,
        names: CFArrayRef,
        options: u32,
        values: *mut CFArrayRef,
    ) -> i32;
    pub(super) fn AXUIElementGetAttributeValueCount(
        element: AXUIElementRef,
        name: CFStringRef,
        count: *mut CFIndex,
    ) -> i32;
    pub(super) fn AXUIElementCopyAttributeValues(
        element: AXUIElementRef,
        name: CFStringRef,
        index: CFIndex,
        max_count: CFIndex,
        values: *mut CFArrayRef,
    ) -> i32;
    pub(super) fn AXUIElementCopyParameterizedAttributeValue(
        element: AXUIElementRef,
        name: CFStringRef,
        parameter: CFTypeRef,
        value: *mut CFTypeRef,
    ) -> i32;
    pub(super) fn AXUIElementIsAttributeSettable(
        element: AXUIElementRef,
        name: CFStringRef,
        settable: *mut u8,
    ) -> i32;
    pub(super) fn AXUIElementSetAttributeValue(
        element: AXUIElementRef,
        name: CFStringRef,
        value: CFTypeRef,
    ) -> i32;
    pub(super) fn AXUIElementCopyActionNames(
        element: AXUIElementRef,
        names: *mut CFArrayRef,
    ) -> i32;
    pub(super) fn AXUIElementPerformAction(element: AXUIElementRef, action: CFStringRef) -> i32;
    pub(super) fn AXUIElementCopyElementAtPosition(
        application: AXUIElementRef,
        x: f32,
        y: f32,
        element: *mut AXUIElementRef,
    ) -> i32;
    pub(super) fn AXValueGetTypeID() -> CFTypeID;
    pub(super) fn AXValueCreate(kind: u32, value: *const c_void) -> AXValueRef;
    pub(super) fn AXValueGetType(value: AXValueRef) -> u32;
    pub(super) fn AXValueGetValue(value: AXValueRef, kind: u32, into: *mut c_void) -> bool;
    pub(super) fn AXObserverCreate(
        pid: i32,
        callback: Callback,
        observer: *mut AXObserverRef,
    ) -> i32;
    pub(super) fn AXObserverAddNotification(
        observer: AXObserverRef,
        element: AXUIElementRef,
        name: CFStringRef,
        context: *mut c_void,
    ) -> i32;
    pub(super) fn AXObserverGetRunLoopSource(observer: AXObserverRef) -> CFRunLoopSourceRef;
}
