//! The app behind the stand-in: its elements, its windows, and its log.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use a11y_core::backend::{Direction, NativeId, NativeWindow};
use a11y_core::keys::Chord;
use a11y_core::{Deadline, OnScreen, Rect};
use parking_lot::{Mutex, MutexGuard};
use uiautomation::types::{ControlType, UIProperty as P};
use windows::Win32::System::Com::{APTTYPE_MTA, CoGetApartmentType};
use windows::Win32::UI::Accessibility::{UIA_E_ELEMENTNOTAVAILABLE, UIA_E_TIMEOUT};
use windows::core::HRESULT;

pub(crate) const PID: u32 = 4242;
/// Marks what a table returns as its column headers. The back end never reads this property.
pub(crate) const COLUMN_HEADER: P = P::IsDockPatternAvailable;
/// In the same way, marks a grid whose `GetItem` returns null.
pub(crate) const GIVES_NO_CELLS: P = P::IsDragPatternAvailable;
/// In the same way, marks a WPF item that has no container, and so fails a request for more than its name.
pub(crate) const HAS_ONLY_NAME: P = P::IsDropTargetPatternAvailable;
pub(crate) type Id = usize;
type Handler = Arc<dyn Fn(&Desktop, Id) + Send + Sync>;

type KeyHandler = Arc<dyn Fn(&Desktop, &Chord) -> bool + Send + Sync>;
type WheelHandler = Arc<dyn Fn(&Desktop, Direction, usize) + Send + Sync>;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value {
    Empty,
    Flag(bool),
    Integer(i32),
    Number(f64),
    Text(String),
    Integers(Vec<i32>),
    Numbers(Vec<f64>),
    Element(Id),
}

macro_rules! values {
    ($($kind:ty => $variant:ident),*) => {$(
        impl From<$kind> for Value {
            fn from(value: $kind) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

values!(bool => Flag, i32 => Integer, f64 => Number, &str => Text, String => Text);

#[derive(Clone, Default)]
pub(crate) struct Item {
    pub(super) properties: HashMap<i32, Value>,
    pub(super) children: Vec<Id>,
    pub(super) parent: Option<Id>,
    /// What the app does when this element is operated.
    pub(super) handler: Option<Handler>,
    /// The selected text, in UTF-16 units.
    pub(super) selection: (usize, usize),
    pub(super) is_gone: bool,
    /// What the app does on a request to take the focus, if it does not simply take it.
    pub(super) on_set_focus: Option<Handler>,
    /// What the app does when the element is selected through the legacy pattern.
    pub(super) on_legacy_select: Option<Handler>,
}

impl Item {
    pub(crate) fn new(kind: ControlType, name: &str) -> Self {
        let item = Self::default().with(P::ControlType, kind as i32).with(P::Name, name);
        item.with(P::IsEnabled, true).with(P::FrameworkId, "XAML")
    }

    pub(crate) fn with(mut self, property: P, value: impl Into<Value>) -> Self {
        self.properties.insert(property as i32, value.into());
        self
    }

    pub(crate) fn has(self, flags: &[P]) -> Self {
        flags.iter().fold(self, |item, &flag| item.with(flag, true))
    }

    pub(crate) fn at(self, x: i32, y: i32, width: i32, height: i32) -> Self {
        self.with(P::BoundingRectangle, Value::Numbers([x, y, width, height].map(f64::from).into()))
    }

    pub(crate) fn on(self, handler: impl Fn(&Desktop, Id) + Send + Sync + 'static) -> Self {
        Self { handler: Some(Arc::new(handler)), ..self }
    }

    pub(crate) fn on_set_focus(
        self,
        handler: impl Fn(&Desktop, Id) + Send + Sync + 'static,
    ) -> Self {
        Self { on_set_focus: Some(Arc::new(handler)), ..self }
    }

    pub(crate) fn on_legacy_select(
        self,
        handler: impl Fn(&Desktop, Id) + Send + Sync + 'static,
    ) -> Self {
        let item = self.has(&[P::IsLegacyIAccessiblePatternAvailable]);
        Self { on_legacy_select: Some(Arc::new(handler)), ..item }
    }

    pub(crate) fn of(self, framework: &str, class: &str) -> Self {
        self.with(P::FrameworkId, framework).with(P::ClassName, class)
    }

    /// Returns a property's value, or its documented default if the element does not support it.
    pub(super) fn get(&self, property: i32) -> Value {
        self.properties.get(&property).cloned().unwrap_or(match P::try_from(property) {
            Ok(P::ValueIsReadOnly | P::RangeValueIsReadOnly) => true.into(),
            Ok(P::ExpandCollapseExpandCollapseState) => 3.into(),
            Ok(P::ToggleToggleState) => 2.into(),
            Ok(P::ScrollVerticalViewSize) => 100.0.into(),
            Ok(P::HeadingLevel) => 80050.into(),
            Ok(P::BoundingRectangle) => Value::Numbers(vec![0.0; 4]),
            Ok(P::IsPassword) => false.into(),
            Ok(P::IsControlElement) => true.into(),
            _ => Value::Empty,
        })
    }

    pub(super) fn bounds(&self) -> Rect<OnScreen> {
        let Value::Numbers(at) = self.get(P::BoundingRectangle as i32) else { unreachable!() };
        Rect::new(at[0] as i32, at[1] as i32, at[2] as i32, at[3] as i32)
    }
}

#[derive(Default)]
pub(crate) struct World {
    pub(super) items: Vec<Item>,
    pub(super) windows: Vec<NativeWindow>,
    pub(crate) log: Vec<String>,
    /// The calls so far that would cross into the app's process.
    pub(crate) calls: Vec<&'static str>,
    /// How many elements the app has had to visit.
    pub(crate) visited: usize,
    pub(crate) is_frozen: bool,
    /// A window that has its own thread, which is hung.
    pub(crate) frozen_window: Option<Id>,
    /// The name of a call that never returns, whatever the timeouts. The app still handles
    /// messages.
    pub(crate) stuck_in: Option<&'static str>,
    /// The errors with which the next calls of these names fail, each once.
    pub(crate) failures: Vec<(&'static str, HRESULT)>,
    /// Elements that a request for a subtree, or a search of one, does not enter.
    pub(crate) opaque_to_subtrees: Vec<Id>,
    /// The elements whose whole subtree has been requested or searched.
    pub(crate) subtree_requests: Vec<Id>,
    /// Returns whether the app has handled the key.
    pub(crate) on_key: Option<KeyHandler>,
    pub(crate) on_wheel: Option<WheelHandler>,
    pub(crate) is_elevated: bool,
    /// Child windows, with their classes. They are in no tree until they are queried directly.
    pub(crate) inner_windows: Vec<(&'static str, Id)>,
    pub(super) timeout: Option<Duration>,
    pub(crate) keeps_focus: bool,
    /// Provides the clipboard and the other back ends that need no stand-in.
    pub(crate) rest: a11y_fake::Fake,
    pub(super) version: u64,
}

impl World {
    pub(super) fn subtree(&self, id: Id) -> Vec<Id> {
        [id].into_iter()
            .chain(self.items[id].children.iter().flat_map(|&child| self.subtree(child)))
            .collect()
    }
}

#[derive(Clone, Default)]
pub(crate) struct Desktop(Arc<Mutex<World>>);

/// An element's window handle. The top bit is set to expose sign-extension bugs.
pub(super) fn native_id(id: Id) -> NativeId {
    NativeId(0x8000_0000 + id as u64)
}

impl Desktop {
    pub(crate) fn world(&self) -> MutexGuard<'_, World> {
        self.0.lock()
    }

    pub(crate) fn add(&self, parent: Option<Id>, mut item: Item) -> Id {
        let mut world = self.world();
        let id = world.items.len();
        item.properties
            .entry(P::RuntimeId as i32)
            .or_insert(Value::Integers(vec![42, -7, id as i32]));
        world.items.push(Item { parent, ..item });
        if let Some(parent) = parent {
            world.items[parent].children.push(id);
        }
        world.version += 1;
        id
    }

    pub(crate) fn give_handle(&self, id: Id) {
        self.set(id, P::NativeWindowHandle, (native_id(id).0 as u32).cast_signed());
    }

    /// Opens a top-level window, which UI Automation lists under its owner. Its title bar is 30
    /// pixels high.
    pub(crate) fn open(
        &self,
        owner: Option<Id>,
        item: Item,
        adjust: impl FnOnce(&mut NativeWindow),
    ) -> Id {
        let (frame, id) = (item.bounds(), self.add(owner, item));
        self.give_handle(id);
        let content = Rect::new(frame.x, frame.y + 30, frame.width, frame.height - 30);
        let mut window = NativeWindow {
            id: native_id(id),
            pid: Some(PID),
            app_name: "contacts".into(),
            title: self.text(id, P::Name),
            frame,
            client: content,
            content,
            owner: owner.map(native_id),
            modal: self.is(id, P::WindowIsModal),
            focused: true,
            ..NativeWindow::default()
        };
        adjust(&mut window);
        let mut world = self.world();
        if window.popup {
            (window.client, window.content, window.owner, window.focused) =
                (frame, frame, None, false);
        } else {
            world.windows.iter_mut().for_each(|other| other.focused = false);
        }
        world.windows.push(window);
        id
    }

    pub(crate) fn remove(&self, id: Id) {
        let mut world = self.world();
        for gone in world.subtree(id) {
            world.items[gone].is_gone = true;
            world.windows.retain(|window| window.id != native_id(gone));
        }
        if let Some(parent) = world.items[id].parent {
            world.items[parent].children.retain(|&child| child != id);
        }
        if let Some(last) = world.windows.iter_mut().rfind(|window| !window.popup) {
            last.focused = true;
        }
        world.version += 1;
    }

    pub(crate) fn set(&self, id: Id, property: P, value: impl Into<Value>) {
        let mut world = self.world();
        world.items[id].properties.insert(property as i32, value.into());
        world.version += 1;
    }

    pub(crate) fn get(&self, id: Id, property: P) -> Value {
        self.world().items[id].get(property as i32)
    }

    pub(crate) fn is(&self, id: Id, property: P) -> bool {
        self.get(id, property) == true.into()
    }

    pub(crate) fn text(&self, id: Id, property: P) -> String {
        if let Value::Text(text) = self.get(id, property) { text } else { String::new() }
    }

    pub(crate) fn place(&self, id: Id, x: i32, y: i32, width: i32, height: i32) {
        self.set(
            id,
            P::BoundingRectangle,
            Value::Numbers([x, y, width, height].map(f64::from).into()),
        );
    }

    pub(crate) fn bounds(&self, id: Id) -> Rect<OnScreen> {
        self.world().items[id].bounds()
    }

    pub(crate) fn children(&self, id: Id) -> Vec<Id> {
        self.world().items[id].children.clone()
    }

    /// Replaces an element's children. The removed ones still exist, like the unrealized items of a
    /// virtual list.
    pub(crate) fn keep_children(&self, id: Id, children: Vec<Id>) {
        self.world().items[id].children = children;
    }

    pub(crate) fn log(&self, line: impl Into<String>) {
        self.world().log.push(line.into());
    }

    pub(crate) fn wait_until(&self, condition: impl Fn(&World) -> bool) {
        let until = Deadline::after(Duration::from_secs(60));
        while !condition(&self.world()) {
            assert!(!until.is_expired(), "gave up waiting; the log is {:?}", self.world().log);
            until.sleep(Duration::from_millis(2));
        }
    }

    /// Blocks until the window closes, as a modal loop does.
    pub(crate) fn block_on(&self, window: Id) {
        self.wait_until(|world| world.items[window].is_gone);
    }

    pub(super) fn run_handler(&self, id: Id) {
        let handler = self.world().items[id].handler.clone();
        if let Some(handler) = handler {
            handler(self, id);
        }
    }

    /// Records a cross-process call about an element, and blocks or fails as the app would.
    pub(super) fn begin_call(&self, call: &'static str, id: Id) -> Result<(), HRESULT> {
        let (mut apartment, mut qualifier) = Default::default();
        // SAFETY: both pointers are valid for writes.
        unsafe { CoGetApartmentType(&mut apartment, &mut qualifier) }.unwrap();
        assert_eq!(apartment, APTTYPE_MTA);
        self.world().calls.push(call);
        let failure = self.world().failures.iter().position(|(name, _)| *name == call);
        if let Some(at) = failure {
            return Err(self.world().failures.remove(at).1);
        }
        let until = Deadline::after(self.world().timeout.unwrap_or(Duration::from_secs(20)));
        loop {
            let world = self.world();
            match (world.stuck_in == Some(call), world.is_frozen) {
                (false, false) if world.items[id].is_gone => {
                    return Err(HRESULT(UIA_E_ELEMENTNOTAVAILABLE.cast_signed()));
                }
                (false, false) => return Ok(()),
                (false, true) if until.is_expired() => {
                    return Err(HRESULT(UIA_E_TIMEOUT.cast_signed()));
                }
                _ => drop(world),
            }
            std::thread::sleep(Duration::from_millis(2));
        }
    }
}
