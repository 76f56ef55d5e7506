//! The client objects: the automation itself, cache requests, conditions and elements.

use std::collections::HashMap;
use std::mem::ManuallyDrop;
use std::ptr::null_mut;
use std::sync::Arc;
use std::time::Duration;

use a11y_core::Point;
use parking_lot::Mutex;
use uiautomation::types::UIProperty as P;
use windows::Win32::Foundation::{E_INVALIDARG, HWND, POINT};
use windows::Win32::System::Com::SAFEARRAY;
use windows::Win32::System::Ole::{SafeArrayCreateVector, SafeArrayPutElement};
use windows::Win32::System::Variant::{VARENUM, VARIANT, VT_ARRAY, VT_BOOL, VT_I4, VT_R8};
use windows::Win32::UI::Accessibility::{
    IUIAutomation, IUIAutomation2, IUIAutomationCacheRequest, IUIAutomationCondition,
    IUIAutomationElement, IUIAutomationElementArray, IUIAutomationTreeWalker, TreeScope,
    TreeScope_Children, TreeScope_Descendants, TreeScope_Element, TreeScope_Subtree,
    UIA_PATTERN_ID, UIA_PROPERTY_ID,
};
use windows::core::{BOOL, IUnknown, Interface};

use super::desktop::{Desktop, Id, Item, Value, World};
use super::object::{MethodResult, Raw, data, methods, new, write_out};
use super::patterns;

type Condition = Arc<dyn Fn(&Item) -> bool + Send + Sync>;
type Request = Mutex<(Vec<i32>, TreeScope)>;

/// An element, with the properties that were cached when it was obtained.
#[derive(Clone)]
pub(super) struct Element {
    pub(super) desktop: Desktop,
    pub(super) id: Id,
    cached: Arc<HashMap<i32, Value>>,
    children: Option<Arc<Vec<Self>>>,
}

impl Element {
    pub(super) fn uncached(desktop: &Desktop, id: Id) -> Self {
        Self { desktop: desktop.clone(), id, cached: Arc::default(), children: None }
    }

    fn cache(
        desktop: &Desktop,
        world: &mut World,
        id: Id,
        properties: &[i32],
        scope: TreeScope,
    ) -> Self {
        world.visited += 1;
        let item = world.items[id].clone();
        if properties.contains(&(P::ValueValue as i32))
            && item.get(P::IsPassword as i32) == true.into()
        {
            world.log.push("a password was read".into());
        }
        let own = properties.iter().filter(|_| scope.0 & TreeScope_Element.0 != 0);
        let inner = if scope.0 & TreeScope_Descendants.0 == 0 {
            TreeScope_Element
        } else {
            TreeScope_Subtree
        };
        let children =
            (scope.0 & (TreeScope_Children.0 | TreeScope_Descendants.0) != 0).then(|| {
                item.children
                    .iter()
                    .map(|&child| Self::cache(desktop, world, child, properties, inner))
                    .collect()
            });
        let cached = Arc::new(own.map(|&property| (property, item.get(property))).collect());
        Self { desktop: desktop.clone(), id, cached, children: children.map(Arc::new) }
    }

    fn with_cache(desktop: &Desktop, id: Id, request: Raw) -> Self {
        let (properties, scope) = data::<Request>(request).lock().clone();
        Self::cache(desktop, &mut desktop.world(), id, &properties, scope)
    }

    /// Searches in document order, and stops after `max_count` matches.
    fn find(&self, scope: TreeScope, condition: Raw, max_count: usize, request: Raw) -> Vec<Self> {
        assert_eq!(scope, TreeScope_Subtree, "the stand-in has no other search");
        let mut world = self.desktop.world();
        let (mut visited, all) = (0, world.subtree(self.id));
        let all = all.into_iter().inspect(|_| visited += 1);
        let found: Vec<_> = all
            .filter(|&id| data::<Condition>(condition)(&world.items[id]))
            .take(max_count)
            .collect();
        world.visited += visited;
        drop(world);
        found.into_iter().map(|id| Self::with_cache(&self.desktop, id, request)).collect()
    }

    pub(super) fn object(self) -> Raw {
        new::<IUIAutomationElement, IUnknown, _>(self, |table| {
            methods!(table, this: Element;
                BuildUpdatedCache(request: Raw, out: *mut Raw) => {
                    this.desktop.begin_call("BuildUpdatedCache", this.id)?;
                    write_out(out, Element::with_cache(&this.desktop, this.id, request).object())
                };
                FindFirstBuildCache(scope: TreeScope, condition: Raw, request: Raw, out: *mut Raw) => {
                    this.desktop.begin_call("FindFirstBuildCache", this.id)?;
                    write_out(out, this.find(scope, condition, 1, request).pop().map_or(null_mut(), Element::object))
                };
                FindAllBuildCache(scope: TreeScope, condition: Raw, request: Raw, out: *mut Raw) => {
                    this.desktop.begin_call("FindAllBuildCache", this.id)?;
                    write_out(out, array(this.find(scope, condition, usize::MAX, request)))
                };
                GetCachedChildren(out: *mut Raw) => write_out(out, array(this.children.as_deref().ok_or(E_INVALIDARG)?.clone()));
                GetCachedPropertyValue(property: UIA_PROPERTY_ID, out: *mut VARIANT) => {
                    write_out(out, variant(&this.desktop, this.cached.get(&property.0).ok_or(E_INVALIDARG)?))
                };
                GetRuntimeId(out: *mut *mut SAFEARRAY) => {
                    let Value::Integers(id) = this.desktop.get(this.id, P::RuntimeId) else { return write_out(out, null_mut()) };
                    write_out(out, safe_array(VT_I4, &id))
                };
                GetCurrentPattern(pattern: UIA_PATTERN_ID, out: *mut Raw) => {
                    this.desktop.begin_call("GetCurrentPattern", this.id)?;
                    write_out(out, patterns::pattern_object(this, pattern))
                };
                SetFocus() => {
                    this.desktop.begin_call("SetFocus", this.id)?;
                    this.desktop.focus(this.id);
                    Ok(())
                };
            );
        })
    }
}

/// Returns null for an empty array, which clients of UI Automation must handle.
pub(super) fn array(elements: Vec<Element>) -> Raw {
    if elements.is_empty() {
        return null_mut();
    }
    new::<IUIAutomationElementArray, IUnknown, _>(elements, |table| {
        methods!(table, this: Vec<Element>;
            Length(out: *mut i32) => write_out(out, this.len() as i32);
            GetElement(index: i32, out: *mut Raw) => write_out(out, this.get(index as usize).ok_or(E_INVALIDARG)?.clone().object());
        );
    })
}

fn safe_array<T>(kind: VARENUM, numbers: &[T]) -> *mut SAFEARRAY {
    // SAFETY: `T` is the type that `kind` names, and every index is inside the new array.
    unsafe {
        let array = SafeArrayCreateVector(kind, 0, numbers.len() as u32);
        (0..).zip(numbers).for_each(|(index, number)| {
            SafeArrayPutElement(array, &index, std::ptr::from_ref(number).cast()).unwrap()
        });
        array
    }
}

fn variant(desktop: &Desktop, value: &Value) -> VARIANT {
    let of_array = |kind: VARENUM, array| {
        let mut variant = VARIANT::default();
        // SAFETY: the tag is set with the field, and the variant then owns the array.
        let inner = unsafe { &mut *variant.Anonymous.Anonymous };
        (inner.vt, inner.Anonymous.parray) = (VARENUM(VT_ARRAY.0 | kind.0), array);
        variant
    };
    match value {
        Value::Empty => VARIANT::default(),
        Value::Flag(flag) => (*flag).into(),
        Value::Integer(number) => (*number).into(),
        Value::Number(number) => (*number).into(),
        Value::Text(text) => text.as_str().into(),
        Value::Integers(numbers) => of_array(VT_I4, safe_array(VT_I4, numbers)),
        Value::Numbers(numbers) => of_array(VT_R8, safe_array(VT_R8, numbers)),
        Value::Element(id) => {
            // SAFETY: the object is new, and the variant takes its only reference.
            unsafe { IUnknown::from_raw(Element::uncached(desktop, *id).object()) }.into()
        }
    }
}

fn condition(out: *mut Raw, test: impl Fn(&Item) -> bool + Send + Sync + 'static) -> MethodResult {
    write_out(out, new::<IUIAutomationCondition, IUnknown, Condition>(Arc::new(test), |_| {}))
}

/// Reads a variant without dropping it, because the caller keeps ownership of one that is passed by
/// value.
fn borrowed(variant: VARIANT) -> Value {
    let variant = ManuallyDrop::new(variant);
    // SAFETY: each field is read under its tag.
    unsafe {
        match variant.vt() {
            VT_BOOL => variant.Anonymous.Anonymous.Anonymous.boolVal.as_bool().into(),
            VT_I4 => variant.Anonymous.Anonymous.Anonymous.lVal.into(),
            other => panic!("the stand-in has no condition on a {other:?}"),
        }
    }
}

fn request() -> Raw {
    new::<IUIAutomationCacheRequest, IUnknown, Request>(
        Mutex::new((Vec::new(), TreeScope_Element)),
        |table| {
            methods!(table, this: Request;
                AddProperty(property: UIA_PROPERTY_ID) => {
                    this.lock().0.push(property.0);
                    Ok(())
                };
                SetTreeScope(scope: TreeScope) => {
                    this.lock().1 = scope;
                    Ok(())
                };
            );
        },
    )
}

fn walker() -> Raw {
    new::<IUIAutomationTreeWalker, IUnknown, _>((), |table| {
        methods!(table, this: ();
            GetParentElementBuildCache(element: Raw, request: Raw, out: *mut Raw) => {
                let Element { desktop, id, .. } = data(element);
                desktop.begin_call("GetParentElementBuildCache", *id)?;
                let parent = desktop.world().items[*id].parent;
                write_out(out, parent.map_or(null_mut(), |parent| Element::with_cache(desktop, parent, request).object()))
            };
        );
    })
}

pub(super) fn automation(desktop: &Desktop) -> IUIAutomation2 {
    let object = new::<IUIAutomation2, IUIAutomation, _>(desktop.clone(), |table| {
        methods!(table, this: Desktop;
            SetConnectionTimeout(_milliseconds: u32) => Ok(());
            SetTransactionTimeout(milliseconds: u32) => {
                this.world().timeout = Some(Duration::from_millis(milliseconds.into()));
                Ok(())
            };
            SetAutoSetFocus(wanted: BOOL) => {
                this.world().keeps_focus = !wanted.as_bool();
                Ok(())
            };
        );
        methods!(table.base__, this: Desktop;
            CreateCacheRequest(out: *mut Raw) => write_out(out, request());
            ControlViewWalker(out: *mut Raw) => write_out(out, walker());
            ElementFromHandleBuildCache(window: HWND, request: Raw, out: *mut Raw) => {
                let id = window.0 as usize & 0x7fff_ffff;
                this.begin_call("ElementFromHandleBuildCache", id)?;
                write_out(out, Element::with_cache(this, id, request).object())
            };
            ElementFromPointBuildCache(point: POINT, request: Raw, out: *mut Raw) => {
                let id = this.hit_test(Point::new(point.x, point.y)).ok_or(E_INVALIDARG)?;
                this.begin_call("ElementFromPointBuildCache", id)?;
                write_out(out, Element::with_cache(this, id, request).object())
            };
            CreatePropertyCondition(property: UIA_PROPERTY_ID, value: VARIANT, out: *mut Raw) => {
                let wanted = borrowed(value);
                condition(out, move |item| item.get(property.0) == wanted)
            };
            CreateAndCondition(one: Raw, other: Raw, out: *mut Raw) => {
                let both = [one, other].map(|part| data::<Condition>(part).clone());
                condition(out, move |item| both.iter().all(|part| part(item)))
            };
            CreateNotCondition(inner: Raw, out: *mut Raw) => {
                let inner = data::<Condition>(inner).clone();
                condition(out, move |item| !inner(item))
            };
        );
    });
    // SAFETY: the object is new and implements this interface, and the wrapper takes its only
    // reference.
    unsafe { IUIAutomation2::from_raw(object) }
}
