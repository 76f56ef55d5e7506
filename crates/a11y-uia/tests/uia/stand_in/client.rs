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
use windows::Win32::System::Variant::{VARENUM, VARIANT, VT_ARRAY, VT_BOOL, VT_BSTR, VT_I4, VT_R8};
use windows::Win32::UI::Accessibility::{
    IUIAutomation, IUIAutomation2, IUIAutomationCacheRequest, IUIAutomationCondition,
    IUIAutomationElement, IUIAutomationElementArray, IUIAutomationTreeWalker, TreeScope,
    TreeScope_Children, TreeScope_Descendants, TreeScope_Element, TreeScope_Subtree,
    UIA_E_ELEMENTNOTAVAILABLE, UIA_PATTERN_ID, UIA_PROPERTY_ID,
};
use windows::core::{BOOL, HRESULT, IUnknown, Interface};

use super::desktop::{Desktop, HAS_ONLY_NAME, Id, Item, Value, World};
use super::object::{MethodResult, Raw, data, methods, new, write_out};
use super::patterns;

type Condition = Arc<dyn Fn(&Item) -> bool + Send + Sync>;
type SharedRequest = Mutex<Request>;

#[derive(Clone)]
struct Request {
    properties: Vec<i32>,
    scope: TreeScope,
    /// The children of an element that fails it take that element's place.
    filter: Condition,
}

impl World {
    fn children_in_view(&self, id: Id, filter: &Condition) -> Vec<Id> {
        let in_view = |&child: &Id| match filter(&self.items[child]) {
            true => vec![child],
            false => self.children_in_view(child, filter),
        };
        self.items[id].children.iter().flat_map(in_view).collect()
    }

    /// The elements that a search looks at.
    fn searched(&self, id: Id, scope: TreeScope) -> Vec<Id> {
        let children = self.items[id].children.iter();
        let inner: Vec<_> = match scope == TreeScope_Subtree {
            true if self.opaque_to_subtrees.contains(&id) => Vec::new(),
            true => children.flat_map(|&child| self.searched(child, scope)).collect(),
            false => children.copied().collect(),
        };
        [vec![id], inner].concat()
    }
}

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
        request: &Request,
        scope: TreeScope,
    ) -> Self {
        let properties = &request.properties;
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
                let is_skipped =
                    inner == TreeScope_Subtree && world.opaque_to_subtrees.contains(&id);
                let children =
                    world.children_in_view(id, &request.filter).into_iter().filter(|_| !is_skipped);
                children.map(|child| Self::cache(desktop, world, child, request, inner)).collect()
            });
        let cached = Arc::new(own.map(|&property| (property, item.get(property))).collect());
        Self { desktop: desktop.clone(), id, cached, children: children.map(Arc::new) }
    }

    fn with_cache(desktop: &Desktop, id: Id, request: Raw) -> Self {
        let (request, mut world) = (data::<SharedRequest>(request).lock().clone(), desktop.world());
        world.subtree_requests.extend((request.scope == TreeScope_Subtree).then_some(id));
        Self::cache(desktop, &mut world, id, &request, request.scope)
    }

    /// Searches in document order, and stops after `max_count` matches.
    fn find(&self, scope: TreeScope, condition: Raw, max_count: usize, request: Raw) -> Vec<Self> {
        let mut world = self.desktop.world();
        world.subtree_requests.extend((scope == TreeScope_Subtree).then_some(self.id));
        let (mut visited, all) = (0, world.searched(self.id, scope));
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
                    if this.desktop.is(this.id, HAS_ONLY_NAME) && data::<SharedRequest>(request).lock().properties != [P::Name as i32] {
                        return Err(HRESULT(UIA_E_ELEMENTNOTAVAILABLE.cast_signed()));
                    }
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
                    let handler = this.desktop.world().items[this.id].on_set_focus.clone();
                    handler.map_or_else(|| this.desktop.focus(this.id), |handler| handler(&this.desktop, this.id));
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
            VT_BSTR => variant.Anonymous.Anonymous.Anonymous.bstrVal.to_string().into(),
            other => panic!("the stand-in has no condition on a {other:?}"),
        }
    }
}

fn request() -> Raw {
    new::<IUIAutomationCacheRequest, IUnknown, SharedRequest>(
        Mutex::new(Request {
            properties: Vec::new(),
            scope: TreeScope_Element,
            filter: Arc::new(|item| item.get(P::IsControlElement as i32) == true.into()),
        }),
        |table| {
            methods!(table, this: SharedRequest;
                AddProperty(property: UIA_PROPERTY_ID) => {
                    this.lock().properties.push(property.0);
                    Ok(())
                };
                SetTreeScope(scope: TreeScope) => {
                    this.lock().scope = scope;
                    Ok(())
                };
                SetTreeFilter(filter: Raw) => {
                    this.lock().filter = data::<Condition>(filter).clone();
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
            CreateOrCondition(one: Raw, other: Raw, out: *mut Raw) => {
                let both = [one, other].map(|part| data::<Condition>(part).clone());
                condition(out, move |item| both.iter().any(|part| part(item)))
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
