//! The apps behind the stand-in: their elements, their windows, and one log.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use a11y_ax::host::{self, InPoints, Process};
use a11y_core::{Deadline, Point, Rect};
use parking_lot::{Mutex, MutexGuard};

pub(crate) type Id = usize;
/// Receives the name of the action, attribute or key that triggered it.
type Handler = Arc<dyn Fn(&mut World, Id, &str) + Send + Sync>;
pub(super) type Message = Box<dyn FnOnce(&mut World) + Send>;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Data {
    Flag(bool),
    Number(f64),
    Text(String),
    Url(String),
    Attributed(String),
    /// A type that the back end does not decode.
    Date,
    Element(Id),
    App(u32),
    System,
    List(Vec<Data>),
    Point([f64; 2]),
    Size([f64; 2]),
    /// In UTF-16 units.
    Range(Range<usize>),
    Error(i32),
}

macro_rules! values {
    ($($kind:ty => $variant:ident),*) => {$(
        impl From<$kind> for Data {
            fn from(value: $kind) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

values!(bool => Flag, i32 => Number, &str => Text, String => Text);

impl From<Vec<Id>> for Data {
    fn from(ids: Vec<Id>) -> Self {
        Self::List(ids.into_iter().map(Self::Element).collect())
    }
}

#[derive(Clone, Default)]
pub(crate) struct Item {
    pub(super) attributes: HashMap<String, Data>,
    pub(super) settable: Vec<&'static str>,
    pub(super) actions: Vec<&'static str>,
    pub(crate) children: Vec<Id>,
    pub(crate) parent: Option<Id>,
    pub(super) pid: u32,
    handler: Option<Handler>,
    pub(crate) is_gone: bool,
}

impl Item {
    pub(crate) fn new(role: &str, title: &str) -> Self {
        Self::default().with("AXRole", role).with("AXTitle", title).with("AXEnabled", true)
    }

    pub(crate) fn with(mut self, name: &str, value: impl Into<Data>) -> Self {
        self.attributes.insert(name.into(), value.into());
        self
    }

    pub(crate) fn takes(mut self, attributes: &[&'static str]) -> Self {
        self.settable.extend(attributes);
        self
    }

    pub(crate) fn does(mut self, action: &'static str) -> Self {
        self.actions.push(action);
        self
    }

    pub(crate) fn at(self, x: i32, y: i32, width: i32, height: i32) -> Self {
        self.with("AXPosition", Data::Point([x, y].map(f64::from)))
            .with("AXSize", Data::Size([width, height].map(f64::from)))
    }

    pub(crate) fn on(self, handler: impl Fn(&mut World, Id, &str) + Send + Sync + 'static) -> Self {
        Self { handler: Some(Arc::new(handler)), ..self }
    }
}

pub(crate) struct App {
    pub(crate) root: Id,
    pub(crate) process: Process,
    pub(crate) key_window: Option<Id>,
    pub(crate) is_frozen: bool,
    /// How long it takes to wake from a nap. A message with a shorter timeout is not answered.
    pub(crate) waking_time: Duration,
    /// An element that was asked to take the focus, and how often the focus is read until it has it.
    pub(super) pending_focus: Option<(Id, usize)>,
    /// The messages that were sent while the app was frozen.
    pub(super) queue: Vec<Message>,
}

/// A window of the window server.
#[derive(Clone, Copy)]
pub(crate) struct Pane {
    pub(crate) item: Id,
    pub(crate) layer: i32,
    /// The process that draws the window.
    pub(crate) pid: u32,
}

#[derive(Default)]
pub(crate) struct World {
    pub(crate) items: Vec<Item>,
    pub(crate) apps: HashMap<u32, App>,
    /// Ordered from front to back.
    pub(crate) panes: Vec<Pane>,
    pub(crate) front: u32,
    /// The focused element of each window.
    pub(super) focus: HashMap<Id, Id>,
    pub(crate) log: Vec<String>,
    pub(crate) trips: usize,
    pub(crate) threads: std::collections::HashSet<std::thread::ThreadId>,
    /// Set by a handler that does not return until its menu or dialog closes.
    pub(crate) is_tracking: bool,
    pub(crate) denied: Vec<&'static str>,
    pub(crate) is_locked: bool,
    pub(crate) is_kept_awake: bool,
    pub(crate) is_azerty: bool,
    pub(crate) keys_down: Vec<u16>,
    pub(crate) pointer: Option<Point<InPoints>>,
    pub(crate) pasteboard: Vec<host::PasteboardItem>,
    pub(super) pasteboard_change_count: isize,
    pub(super) version: u64,
    pub(crate) system: super::host::System,
}

/// The world is global because the C functions have no other context, so tests run one at a time.
pub(crate) fn world() -> MutexGuard<'static, World> {
    static WORLD: LazyLock<Mutex<World>> = LazyLock::new(Mutex::default);
    WORLD.lock()
}

pub(crate) fn wait_until(what: &str, condition: impl Fn(&World) -> bool) {
    let until = Deadline::after(Duration::from_secs(60));
    while !condition(&world()) {
        assert!(!until.is_expired(), "gave up waiting for {what}; the log is {:?}", world().log);
        until.sleep(Duration::from_millis(2));
    }
}

impl World {
    pub(crate) fn launch(&mut self, pid: u32, name: &str, bundle: &str) -> Id {
        let root = self.items.len();
        self.items.push(Item { pid, ..Item::new("AXApplication", name).takes(&["AXFrontmost"]) });
        let process = Process { name: name.into(), bundle: bundle.into(), is_regular: true };
        self.apps.insert(
            pid,
            App {
                root,
                process,
                key_window: None,
                is_frozen: false,
                waking_time: Duration::ZERO,
                pending_focus: None,
                queue: Vec::new(),
            },
        );
        root
    }

    pub(crate) fn app_of(&mut self, id: Id) -> &mut App {
        self.apps.get_mut(&self.items[id].pid).unwrap()
    }

    pub(crate) fn add(&mut self, parent: Id, item: Item) -> Id {
        let id = self.items.len();
        self.items.push(Item { parent: Some(parent), pid: self.items[parent].pid, ..item });
        self.items[parent].children.push(id);
        self.version += 1;
        id
    }

    /// Adds and shows a window, a sheet or a menu.
    pub(crate) fn open(&mut self, parent: Id, item: Item) -> Id {
        let id = self.add(parent, item);
        self.show(id);
        id
    }

    pub(crate) fn show(&mut self, item: Id) {
        let layer = if self.role(item) == "AXMenu" { 101 } else { 0 };
        self.panes.insert(0, Pane { item, layer, pid: self.items[item].pid });
        if self.role(item) == "AXWindow" {
            self.app_of(item).key_window = Some(item);
        }
        self.version += 1;
    }

    pub(crate) fn subtree(&self, id: Id) -> Vec<Id> {
        let inner = self.items[id].children.iter().filter(|&&child| child > id);
        [id].into_iter().chain(inner.flat_map(|&child| self.subtree(child))).collect()
    }

    pub(crate) fn ancestors(&self, id: Id) -> impl Iterator<Item = Id> {
        std::iter::successors(Some(id), |&id| self.items[id].parent)
    }

    pub(crate) fn remove(&mut self, id: Id) {
        for gone in self.subtree(id) {
            self.items[gone].is_gone = true;
            self.panes.retain(|pane| pane.item != gone);
        }
        if let Some(parent) = self.items[id].parent {
            self.items[parent].children.retain(|&child| child != id);
        }
        let pid = self.items[id].pid;
        let mut shown = self.panes.iter().map(|pane| pane.item);
        let next =
            shown.find(|&other| self.items[other].pid == pid && self.role(other) == "AXWindow");
        let app = self.app_of(id);
        app.key_window = app.key_window.filter(|&key| key != id).or(next);
        self.version += 1;
    }

    pub(crate) fn kill(&mut self, pid: u32) {
        self.remove(self.apps[&pid].root);
        self.apps.remove(&pid);
    }

    pub(crate) fn freeze(&mut self, pid: u32, is_frozen: bool) {
        let app = self.apps.get_mut(&pid).unwrap();
        app.is_frozen = is_frozen;
        std::mem::take(&mut app.queue).into_iter().for_each(|message| message(self));
    }

    pub(crate) fn set(&mut self, id: Id, name: &str, value: impl Into<Data>) {
        self.items[id].attributes.insert(name.into(), value.into());
        self.version += 1;
    }

    pub(crate) fn own(&self, id: Id, name: &str) -> Option<&Data> {
        self.items[id].attributes.get(name)
    }

    pub(crate) fn is(&self, id: Id, name: &str) -> bool {
        self.own(id, name) == Some(&true.into())
    }

    pub(crate) fn text(&self, id: Id, name: &str) -> &str {
        if let Some(Data::Text(text)) = self.own(id, name) { text } else { "" }
    }

    pub(crate) fn role(&self, id: Id) -> &str {
        self.text(id, "AXRole")
    }

    pub(crate) fn frame(&self, id: Id) -> Rect<InPoints> {
        match (self.own(id, "AXPosition"), self.own(id, "AXSize")) {
            (Some(Data::Point([x, y])), Some(Data::Size([width, height]))) => {
                Rect::new(*x as i32, *y as i32, *width as i32, *height as i32)
            }
            _ => Rect::new(0, 0, 0, 0),
        }
    }

    pub(crate) fn note(&mut self, line: impl Into<String>) {
        self.log.push(line.into());
    }

    pub(super) fn run_handler(&mut self, id: Id, cause: &str) {
        if let Some(handler) = self.items[id].handler.clone() {
            handler(self, id, cause);
        }
    }
}
