//! Core Foundation. A reference is a key into a table, so a use after the last release is detected
//! and aborts.

use std::collections::BTreeMap;
use std::ffi::c_void;

use core_foundation_sys::base::CFRange;
use parking_lot::Mutex;

use super::world::Data;

pub(super) type Ref = usize;

#[derive(Clone)]
pub(super) enum Object {
    Plain(Data),
    /// This and the next three variants hold a reference to each of their parts.
    Array(Vec<Ref>),
    Dictionary([Ref; 2]),
    Url(Ref),
    Attributed(Ref),
    Observer(u32),
}

struct Slot {
    object: Object,
    count: usize,
    timeout: Option<f32>,
}

/// The live objects, and the last reference that was allocated.
static OBJECTS: Mutex<(BTreeMap<Ref, Slot>, Ref)> = Mutex::new((BTreeMap::new(), LAST_CONSTANT));
const LAST_CONSTANT: Ref = 16;

#[unsafe(no_mangle)]
static kCFBooleanFalse: Ref = 1;
#[unsafe(no_mangle)]
static kCFBooleanTrue: Ref = 2;
#[unsafe(no_mangle)]
pub(super) static kAXTrustedCheckOptionPrompt: Ref = 3;
#[unsafe(no_mangle)]
static kCFRunLoopDefaultMode: Ref = 4;
#[unsafe(no_mangle)]
static kCFTypeArrayCallBacks: [usize; 5] = [0; 5];
#[unsafe(no_mangle)]
static kCFTypeDictionaryKeyCallBacks: [usize; 6] = [0; 6];
#[unsafe(no_mangle)]
static kCFTypeDictionaryValueCallBacks: [usize; 5] = [0; 5];

pub(crate) fn live_objects() -> usize {
    OBJECTS.lock().0.len()
}

fn with_slot<T>(object: Ref, work: impl FnOnce(&mut Slot) -> T) -> T {
    work(OBJECTS.lock().0.get_mut(&object).expect("an object was used after its last release"))
}

pub(super) fn timeout_of(element: Ref, change: Option<f32>) -> Option<f32> {
    with_slot(element, |slot| {
        slot.timeout = change.or(slot.timeout);
        slot.timeout
    })
}

pub(super) fn new(object: Object) -> Ref {
    let (all, last) = &mut *OBJECTS.lock();
    *last += 1;
    all.insert(*last, Slot { object, count: 1, timeout: None });
    *last
}

pub(super) fn create(data: Data) -> Ref {
    match data {
        Data::Flag(flag) => 1 + usize::from(flag),
        Data::List(items) => new(Object::Array(items.into_iter().map(create).collect())),
        Data::Url(url) => new(Object::Url(create(Data::Text(url)))),
        Data::Attributed(text) => new(Object::Attributed(create(Data::Text(text)))),
        plain => new(Object::Plain(plain)),
    }
}

pub(super) fn object(reference: Ref) -> Object {
    match reference {
        1 | 2 => Object::Plain(Data::Flag(reference == 2)),
        _ => with_slot(reference, |slot| slot.object.clone()),
    }
}

pub(super) fn data(reference: Ref) -> Data {
    match object(reference) {
        Object::Plain(data) => data,
        Object::Array(items) => Data::List(items.into_iter().map(data).collect()),
        _ => panic!("that is no value"),
    }
}

pub(super) fn text(string: Ref) -> String {
    let Data::Text(text) = data(string) else { panic!("that is no string") };
    text
}

pub(super) fn write_out<T>(out: *mut T, value: T) {
    // SAFETY: the caller provides space for the result.
    unsafe { out.write(value) }
}

pub(super) fn read_items<T: Copy>(from: *const T, count: isize) -> Vec<T> {
    // SAFETY: the caller provides `count` items.
    (0..count).map(|index| unsafe { from.offset(index).read() }).collect()
}

/// Defines C functions.
macro_rules! symbols {
    ($(fn $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)? $body:block)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name($($argument: $type),*) $(-> $result)? $body
    )*};
}

pub(super) use symbols;

const FLOAT_64: u32 = 6;

symbols! {
    fn CFStringGetTypeID() -> usize { 1 }
    fn CFNumberGetTypeID() -> usize { 2 }
    fn CFBooleanGetTypeID() -> usize { 3 }
    fn CFArrayGetTypeID() -> usize { 4 }
    fn CFURLGetTypeID() -> usize { 5 }
    fn AXUIElementGetTypeID() -> usize { 6 }
    fn AXValueGetTypeID() -> usize { 7 }
    fn CFAttributedStringGetTypeID() -> usize { 9 }
    fn CFNullGetTypeID() -> usize { 10 }
    fn CFGetTypeID(reference: Ref) -> usize {
        match object(reference) {
            Object::Plain(Data::Text(_)) => 1,
            Object::Plain(Data::Number(_)) => 2,
            Object::Plain(Data::Flag(_)) => 3,
            Object::Array(_) => 4,
            Object::Url(_) => 5,
            Object::Plain(Data::Element(_) | Data::App(_) | Data::System) => 6,
            Object::Attributed(_) => 9,
            Object::Plain(Data::Date) => 11,
            Object::Plain(_) => 7,
            Object::Dictionary(_) | Object::Observer(_) => 8,
        }
    }
    fn CFRetain(object: Ref) -> Ref {
        assert_ne!(object, 0);
        if object > LAST_CONSTANT { with_slot(object, |slot| slot.count += 1); }
        object
    }
    fn CFRelease(object: Ref) {
        assert_ne!(object, 0);
        if object > LAST_CONSTANT && with_slot(object, |slot| { slot.count -= 1; slot.count == 0 }) {
            let slot = OBJECTS.lock().0.remove(&object).unwrap();
            match slot.object {
                Object::Array(parts) => parts.into_iter().for_each(|part| CFRelease(part)),
                Object::Dictionary(parts) => parts.into_iter().for_each(|part| CFRelease(part)),
                Object::Url(text) | Object::Attributed(text) => CFRelease(text),
                Object::Plain(_) | Object::Observer(_) => {}
            }
        }
    }
    fn CFEqual(one: Ref, other: Ref) -> u8 { (data(one) == data(other)).into() }
    fn CFHash(reference: Ref) -> usize { if let Data::Element(id) = data(reference) { id } else { 0 } }
    fn CFBooleanGetValue(boolean: Ref) -> bool { boolean == 2 }
    fn CFNumberCreate(_allocator: Ref, kind: u32, number: *const f64) -> Ref {
        assert_eq!(kind, FLOAT_64);
        create(Data::Number(read_items(number, 1)[0]))
    }
    fn CFNumberGetValue(number: Ref, kind: u32, out: *mut f64) -> bool {
        let (Data::Number(number), FLOAT_64) = (data(number), kind) else { panic!("that is no such number") };
        write_out(out, number);
        true
    }
    fn CFStringCreateWithCharacters(_allocator: Ref, units: *const u16, count: isize) -> Ref {
        create(Data::Text(String::from_utf16(&read_items(units, count)).unwrap()))
    }
    fn CFStringGetLength(string: Ref) -> isize { text(string).encode_utf16().count() as isize }
    fn CFStringGetCharacters(string: Ref, range: CFRange, out: *mut u16) {
        let units: Vec<_> = text(string).encode_utf16().collect();
        let part = &units[range.location as usize..][..range.length as usize];
        part.iter().enumerate().for_each(|(index, &unit)| write_out(out.wrapping_add(index), unit));
    }
    fn CFURLGetString(url: Ref) -> Ref { if let Object::Url(text) = object(url) { text } else { panic!("that is no URL") } }
    fn CFAttributedStringGetString(string: Ref) -> Ref { if let Object::Attributed(text) = object(string) { text } else { panic!("that has no attributes") } }
    fn CFArrayCreate(_allocator: Ref, items: *const Ref, count: isize, _callbacks: *const c_void) -> Ref {
        new(Object::Array(read_items(items, count).into_iter().map(|item| CFRetain(item)).collect()))
    }
    fn CFArrayGetCount(array: Ref) -> isize { with_array(array, |items| items.len() as isize) }
    fn CFArrayGetValueAtIndex(array: Ref, index: isize) -> Ref { with_array(array, |items| items[index as usize]) }
    fn CFDictionaryCreate(_allocator: Ref, keys: *const Ref, values: *const Ref, count: isize, _for_keys: *const c_void, _for_values: *const c_void) -> Ref {
        assert_eq!(count, 1);
        new(Object::Dictionary([keys, values].map(|parts| CFRetain(read_items(parts, 1)[0]))))
    }
    fn AXValueCreate(kind: u32, value: *const c_void) -> Ref {
        let (pair, range) = (read_items(value.cast::<[f64; 2]>(), 1)[0], read_items(value.cast::<[usize; 2]>(), 1)[0]);
        create(match kind {
            1 => Data::Point(pair),
            2 => Data::Size(pair),
            4 => Data::Range(range[0]..range[0] + range[1]),
            _ => return 0,
        })
    }
    fn AXValueGetType(value: Ref) -> u32 {
        match data(value) {
            Data::Point(_) => 1,
            Data::Size(_) => 2,
            Data::Range(_) => 4,
            Data::Error(_) => 5,
            _ => 0,
        }
    }
    fn AXValueGetValue(value: Ref, kind: u32, out: *mut c_void) -> bool {
        match data(value) {
            _ if kind != AXValueGetType(value) => return false,
            Data::Point(pair) | Data::Size(pair) => write_out(out.cast(), pair),
            Data::Range(range) => write_out(out.cast(), [range.start, range.len()]),
            Data::Error(code) => write_out(out.cast(), code),
            _ => return false,
        }
        true
    }
}

fn with_array<T>(array: Ref, work: impl FnOnce(&[Ref]) -> T) -> T {
    with_slot(array, |slot| {
        if let Object::Array(items) = &slot.object {
            work(items)
        } else {
            panic!("that is no array")
        }
    })
}
