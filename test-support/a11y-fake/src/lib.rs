//! An in-memory desktop for tests. It parses the outline that `tree` prints, so a test consists of
//! a few lines of outline, an action and a snapshot. [`parse`] describes the syntax of a line.

#![allow(clippy::unwrap_used)]

mod backend;
mod capture;
mod clock;
pub mod parse;
mod poster;
mod processes;
mod shared_desktop;
mod system;
mod tap;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use a11y_core::backend::{Backends, NativeId};
use a11y_core::{Branch, Clock, Element, Fields, Handle, Load, Result, Traits, View};
use parking_lot::Mutex;

use parse::Window;
pub use processes::FakeProcess;

type Reaction = Arc<dyn Fn(&Fake) + Send + Sync>;

#[derive(Clone, Default)]
pub struct Fake(Arc<Mutex<World>>);

#[derive(Default)]
struct World {
    source: String,
    windows: Vec<Window>,
    /// The elements that actions have modified. These edits survive a change to `source`.
    edited: HashMap<Handle, Element>,
    reactions: HashMap<String, Reaction>,
    before_read: Option<Reaction>,
    after_read: Option<Reaction>,
    /// The outline that the desktop really shows, while fetches still return `source` as a cache
    /// would.
    unreported: Option<String>,
    frozen: HashSet<u32>,
    focused: Option<NativeId>,
    log: Vec<String>,
    clipboard: Option<String>,
    pastes: usize,
    values_read: usize,
    shared_desktop: shared_desktop::SharedDesktop,
    processes: processes::Table,
    plan: tap::Plan,
    clock: Arc<clock::FakeClock>,
    /// Counts changes, so that a watcher can detect them.
    version: u64,
}

impl World {
    fn find(&self, handle: &Handle) -> Option<&Branch> {
        self.windows
            .iter()
            .find_map(|window| window.root.find(&|element| element.handle == *handle))
    }

    fn element(&self, handle: &Handle) -> Option<&Element> {
        let listed = &self.find(handle)?.element;
        Some(self.edited.get(handle).unwrap_or(listed))
    }

    fn edit(&mut self, handle: &Handle, change: impl FnOnce(&mut Element)) {
        let mut element = self.element(handle).unwrap().clone();
        change(&mut element);
        self.edited.insert(handle.clone(), element);
        self.version += 1;
    }
}

impl Fake {
    pub fn new(outline: &str) -> Self {
        let fake = Self::default();
        fake.show(outline);
        fake
    }

    /// Replaces the whole desktop.
    pub fn show(&self, outline: &str) {
        let mut world = self.0.lock();
        (world.windows, world.source) = (parse::windows(outline), outline.to_owned());
        world.version += 1;
    }

    /// Edits the outline as text.
    pub fn replace(&self, from: &str, to: &str) {
        let source = self.0.lock().source.clone();
        assert!(source.contains(from), "the outline has no `{from}`");
        self.show(&source.replace(from, to));
    }

    /// Like [`Self::replace`], but fetches miss the change until an element is revalidated.
    pub fn replace_unreported(&self, from: &str, to: &str) {
        let mut world = self.0.lock();
        world.unreported = Some(world.source.replace(from, to));
    }

    /// Registers what the app does when the element with this name is acted on.
    pub fn on(&self, name: &str, reaction: impl Fn(&Self) + Send + Sync + 'static) {
        self.0.lock().reactions.insert(name.to_owned(), Arc::new(reaction));
    }

    /// Registers what the app does by itself just before each read.
    pub fn before_each_read(&self, reaction: impl Fn(&Self) + Send + Sync + 'static) {
        self.0.lock().before_read = Some(Arc::new(reaction));
    }

    /// Registers what the app does by itself just after each fetch.
    pub fn after_each_read(&self, reaction: impl Fn(&Self) + Send + Sync + 'static) {
        self.0.lock().after_read = Some(Arc::new(reaction));
    }

    pub fn freeze(&self, pid: u32) {
        self.0.lock().frozen.insert(pid);
    }

    /// Returns and clears the log of all the actions and input that were delivered.
    pub fn log(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().log)
    }

    /// How much time has passed on the desktop's clock, which moves only when something waits on it.
    pub fn elapsed(&self) -> Duration {
        self.0.lock().clock.elapsed()
    }

    pub fn advance(&self, time: Duration) {
        self.0.lock().clock.sleep(time);
    }

    pub fn values_read(&self) -> usize {
        self.0.lock().values_read
    }

    pub fn backends(&self) -> Backends {
        Backends {
            accessibility: Box::new(self.clone()),
            windows: Box::new(self.clone()),
            input: Box::new(self.clone()),
            clipboard: Box::new(self.clone()),
            launcher: Box::new(self.clone()),
            capture: Box::new(self.clone()),
            ocr: Box::new(self.clone()),
            cursor: Box::new(self.clone()),
            person: Box::new(self.clone()),
            peers: Some(Box::new(self.clone())),
            processes: Some(Box::new(self.clone())),
            keyring: None,
            clock: self.0.lock().clock.clone(),
        }
    }

    /// Returns every window as callers would see it, without using an engine.
    pub fn view(&self) -> View {
        let world = self.0.lock();
        let fetched = world.windows.iter().map(|window| world.fetch(&window.root, &[])).collect();
        drop(world);
        View::new(fetched, false, self).unwrap()
    }
}

impl Load for Fake {
    fn load(&self, elements: &mut [&mut Element], fields: Fields) -> Result<()> {
        let mut world = self.0.lock();
        for element in elements {
            let missing = element.missing_fields(fields);
            world.values_read += usize::from(missing.contains(Fields::VALUE));
            let Some(full) = world.element(&element.handle).cloned() else { continue };
            if missing.contains(Fields::VALUE) && !element.has(Traits::UNREAD_VALUE) {
                (element.value, element.number) = (full.value, full.number);
            }
            if missing.contains(Fields::BOUNDS) {
                element.bounds = full.bounds;
            }
            if missing.contains(Fields::SELECTION) {
                let end = element.value.as_ref().map(|value| value.chars().count());
                element.selection = end.map(|end| end..end);
            }
            if missing.contains(Fields::LABELLED_BY) {
                element.labelled_by = full.labelled_by;
            }
            if missing.contains(Fields::DESCRIPTION) {
                element.description = full.description;
            }
            if missing.contains(Fields::ID) {
                element.id = full.id;
            }
        }
        Ok(())
    }
}
