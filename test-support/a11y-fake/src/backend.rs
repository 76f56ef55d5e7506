//! Implements the back-end traits for the in-memory desktop.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::time::Duration;

use a11y_core::backend::{
    self, Accessibility, Action, App, Check, Delivery, Details, Display, FetchOptions,
    FileDialogConventions, Gesture, Input, Items, NativeId, NativeWindow, PointerTarget, TextRange,
    Watch, WindowRequest, WindowSystem,
};
use a11y_core::keys::{Chord, Key, Modifier};
use a11y_core::{
    AppId, Branch, Code, Deadline, Element, Error, Fields, Handle, InWindow, Load, OnScreen, Point,
    Rect, Result, Role, States, Traits, Unread,
};

use crate::parse::Window;
use crate::{Fake, World};

/// The default position of a window. It is not zero, so that a test can tell window coordinates
/// from screen coordinates.
const ORIGIN: i32 = 1000;

impl Window {
    pub(crate) fn rect(&self) -> Rect<OnScreen> {
        let bounds = self.root.element.bounds.unwrap();
        let corner = self.root.element.origin.unwrap_or(Point::new(ORIGIN, ORIGIN));
        Rect::new(corner.x, corner.y, bounds.width, bounds.height)
    }

    pub(crate) fn id(&self) -> NativeId {
        let mut hasher = DefaultHasher::new();
        self.root.element.handle.hash(&mut hasher);
        NativeId(hasher.finish())
    }

    fn has_tree(&self) -> bool {
        self.root.element.unread != Some(Unread::NoTree)
    }
}

/// Returns the element of `branch` and all its descendants.
pub(crate) fn all_elements(branch: &Branch) -> Vec<&Element> {
    [&branch.element].into_iter().chain(branch.children.iter().flat_map(all_elements)).collect()
}

impl World {
    /// Returns only the structure of `branch`, as a real back end does.
    pub(crate) fn fetch(&self, branch: &Branch, items: &[Items]) -> Branch {
        let full = self.edited.get(&branch.element.handle).unwrap_or(&branch.element);
        let name = if full.role == Role::Cell { &full.name } else { &branch.element.name };
        let mut element = Element::new(full.handle.clone(), full.role, name);
        (element.states, element.traits, element.unread) = (full.states, full.traits, full.unread);
        element.traits.set(Traits::CACHED, self.unreported.is_some());
        (element.size, element.position) = (full.size, full.position);
        // Every real back end returns a page's URL together with its structure.
        element.value = full.value.clone().filter(|_| full.is_page());
        let is_requested =
            |row| items.iter().any(|items| items.of == full.handle && items.rows.contains(&row));
        let is_read =
            |child: &&Branch| child.element.position.is_none_or(|row| row < 2 || is_requested(row));
        let children = branch.children.iter().filter(is_read).map(|child| self.fetch(child, items));
        Branch { element, children: children.collect() }
    }

    fn require_responding(&self, app: AppId) -> Result<()> {
        if self.frozen.contains(&(app.0 as u32)) {
            return Err(Error::new(Code::NotResponding, "the app does not answer"));
        }
        Ok(())
    }

    pub(crate) fn window(&self, id: NativeId) -> &Window {
        self.windows.iter().find(|window| window.id() == id).unwrap()
    }

    /// Sets `state` on `handle`, and clears it on the other elements in `among`.
    fn set_exclusive(&mut self, handle: &Handle, state: States, among: Vec<Handle>) {
        for other in among {
            self.edit(&other, |element| element.states.set(state, other == *handle));
        }
    }

    fn with_same_role(&self, element: &Element) -> Vec<Handle> {
        let everything = self.windows.iter().flat_map(|window| all_elements(&window.root));
        everything
            .filter(|other| other.role == element.role)
            .map(|other| other.handle.clone())
            .collect()
    }

    fn apply(&mut self, element: &Element, action: &Action) {
        let handle = &element.handle;
        match action {
            Action::Activate if element.role == Role::Radio => {
                self.set_exclusive(handle, States::CHECKED, self.with_same_role(element))
            }
            Action::Activate if element.role.is_toggle() => {
                self.edit(handle, |e| e.states ^= States::CHECKED)
            }
            Action::Select => {
                self.set_exclusive(handle, States::SELECTED, self.with_same_role(element))
            }
            Action::Focus => {
                self.set_exclusive(handle, States::FOCUSED, self.with_same_role(element))
            }
            Action::Reveal => self.edit(handle, |e| e.states -= States::OFFSCREEN),
            Action::SetText(text) if element.role == Role::Cell => {
                self.edit(handle, |e| e.name.clone_from(text))
            }
            Action::SelectText(range) => self.edit(handle, |e| e.selection = Some(range.clone())),
            Action::SetText(text) => self.edit(handle, |e| e.value = Some(text.clone())),
            Action::SetNumber(n) => {
                self.edit(handle, |e| (e.number, e.value) = (Some(*n), Some(format!("{n:.2}"))))
            }
            Action::Choose => {
                let contains_option = |combo: &Handle| {
                    self.find(combo).unwrap().find(&|e| e.handle == *handle).is_some()
                };
                let combos = self.with_same_role(&Element::new(handle.clone(), Role::Combobox, ""));
                let combo = combos.into_iter().find(contains_option).unwrap();
                self.edit(&combo, |e| e.value = Some(element.name.clone()));
            }
            _ => {}
        }
    }
}

impl Fake {
    pub(crate) fn react(&self, name: &str) {
        let reaction = self.0.lock().reactions.get(name).cloned();
        if let Some(reaction) = reaction {
            reaction(self);
        }
    }

    /// Reads the clipboard's text, as an app does when it pastes.
    pub fn paste(&self) -> String {
        let mut world = self.0.lock();
        world.pastes += 1;
        world.clipboard.clone().unwrap_or_default()
    }

    /// Changes the value of an element, as its app would.
    pub fn put(&self, name: &str, value: &str) {
        let mut world = self.0.lock();
        let named = world.windows.iter().find_map(|window| window.root.find(&|e| e.name == name));
        let handle = named.unwrap().element.handle.clone();
        world.edit(&handle, |element| element.value = Some(value.to_owned()));
    }

    fn edit_focused(&self, window: NativeId, entry: String, change: impl FnOnce(&mut String)) {
        let mut world = self.0.lock();
        assert_eq!(world.focused, Some(window), "keys were sent to a window without the focus");
        // Typed text is logged as one entry, however many calls it took.
        match (world.log.last_mut(), entry.strip_prefix("type ")) {
            (Some(last), Some(more))
                if last.starts_with("type ") && !last.ends_with(['\t', '\n']) =>
            {
                last.push_str(more)
            }
            _ => world.log.push(entry),
        }
        let mut current = all_elements(&world.window(window).root)
            .into_iter()
            .filter_map(|e| world.element(&e.handle));
        if let Some(field) = current.rfind(|element| element.is(States::FOCUSED)).cloned() {
            world.edit(&field.handle, |element| change(element.value.get_or_insert_default()));
            drop(world);
            self.react(&field.name);
        }
    }
}

impl Accessibility for Fake {
    fn native_control(&self, element: &Element, _: &Deadline) -> Result<Option<NativeId>> {
        Ok(element.handle.key.parse().ok().map(NativeId))
    }

    fn file_dialogs(&self) -> FileDialogConventions {
        FileDialogConventions {
            show_name_field: Some(Chord { modifiers: vec![Modifier::Ctrl], key: Key::Char('l') }),
            name_label: Some("File name:"),
            search_label: Some("Search"),
            hosts: &["xdg-desktop-portal", "org.freedesktop.impl.portal."],
        }
    }

    fn apps(&self, _: &Deadline) -> Result<Vec<App>> {
        let world = self.0.lock();
        let mut apps: Vec<_> =
            world.windows.iter().filter(|w| w.has_tree()).map(|w| w.app.clone()).collect();
        apps.dedup();
        Ok(apps)
    }

    fn shell(&self, _: &Deadline) -> Vec<App> {
        Vec::new()
    }

    fn windows(&self, app: AppId, _: &Deadline) -> Result<Vec<Element>> {
        // Without this, a loop that polls the app would never reach its deadline.
        self.advance(Duration::from_millis(1));
        let reaction = self.0.lock().before_read.clone();
        if let Some(reaction) = reaction {
            reaction(self);
        }
        let world = self.0.lock();
        world.require_responding(app)?;
        let windows =
            world.windows.iter().filter(|window| window.app.id == app && window.has_tree());
        Ok(windows.map(|window| window.root.element.clone()).collect())
    }

    fn fetch(
        &self,
        roots: &[&Element],
        options: &FetchOptions,
        _: &Deadline,
    ) -> Result<Vec<Branch>> {
        let world = self.0.lock();
        let fetch = |root: &&Element| Some(world.fetch(world.find(&root.handle)?, &options.items));
        let (fetched, reaction) =
            (roots.iter().filter_map(fetch).collect(), world.after_read.clone());
        drop(world);
        if let Some(reaction) = reaction {
            reaction(self);
        }
        Ok(fetched)
    }

    fn load(&self, elements: &mut [&mut Element], fields: Fields, _: &Deadline) -> Result<()> {
        Load::load(self, elements, fields)
    }

    fn probe(&self, elements: &mut [&mut Element], _: backend::Probe, _: &Deadline) -> Result<()> {
        for element in elements {
            let mut world = self.0.lock();
            world.log.push(format!("Probe {}", element.name));
            element.value = world.element(&element.handle).and_then(|full| full.value.clone());
            element.traits -= Traits::UNREAD_VALUE;
        }
        Ok(())
    }

    fn exist(&self, handles: &[&Handle], _: &Deadline) -> Result<Vec<bool>> {
        Ok(handles.iter().map(|handle| self.0.lock().find(handle).is_some()).collect())
    }

    fn revalidate(&self, _: &[&Element], _: &Deadline) -> Result<bool> {
        let unreported = self.0.lock().unreported.take();
        if let Some(outline) = &unreported {
            self.show(outline);
        }
        Ok(unreported.is_none())
    }

    fn details(&self, element: &Element, _: &Deadline) -> Result<Details> {
        let limits = element.traits.contains(Traits::NUMBER).then_some(0.0..=100.0);
        let value = self.0.lock().element(&element.handle).and_then(|stored| stored.value.clone());
        let password_length =
            element.is(States::PASSWORD).then(|| value.unwrap_or_default().chars().count());
        Ok(Details { limits, password_length, step: Some(1.0), ..Details::default() })
    }

    fn text(&self, element: &Element, range: Range<usize>, _: &Deadline) -> Result<TextRange> {
        let Element { value, selection, .. } =
            self.0.lock().element(&element.handle).unwrap().clone();
        let full = value.unwrap_or_default();
        let text = a11y_core::text::slice_chars(&full, range).to_owned();
        Ok(TextRange { text, length: full.chars().count(), selection, ..TextRange::default() })
    }

    fn at_point(
        &self,
        window: &Element,
        point: Point<InWindow>,
        _: &Deadline,
    ) -> Result<Vec<Handle>> {
        let world = self.0.lock();
        let descendants = all_elements(world.find(&window.handle).unwrap()).into_iter().skip(1);
        Ok(descendants
            .filter(|e| e.bounds.is_some_and(|b| b.contains(point)))
            .map(|e| e.handle.clone())
            .collect())
    }

    fn perform(&self, element: &Element, action: &Action, _: &Deadline) -> Result<Delivery> {
        let mut world = self.0.lock();
        world.require_responding(element.handle.app)?;
        let takes_text = element.role == Role::Cell && matches!(action, Action::SetText(_));
        let has_no_action =
            !element.has(Traits::ACTIONS) && *action != Action::Focus && !takes_text;
        if has_no_action || matches!(action, Action::OpenContextMenu | Action::CloseMenu) {
            return Ok(Delivery::Refused);
        }
        let id =
            world.element(&element.handle).map(|full| full.id.clone()).filter(|id| !id.is_empty());
        world.log.push(format!("{action:?} {}", id.as_ref().unwrap_or(&element.name)));
        world.apply(element, action);
        drop(world);
        if *action != Action::Focus {
            self.react(&element.name);
        }
        // If the reaction froze the app, the action counts as unanswered.
        let unanswered =
            |_| Error::new(Code::InDoubt, "the action was sent, but the app has not answered");
        self.0.lock().require_responding(element.handle.app).map_err(unanswered)?;
        Ok(Delivery::Accepted)
    }

    fn watch(&self, _: AppId, _: &Deadline) -> Result<Box<dyn Watch>> {
        Ok(Box::new(Watcher(self.clone(), self.0.lock().version)))
    }

    fn diagnose(&self, _: &Deadline) -> Vec<Check> {
        vec![Check::of("accessibility", Ok("fake".into()))]
    }
}

struct Watcher(Fake, u64);

impl Watch for Watcher {
    fn wait(&mut self, until: &Deadline) -> bool {
        loop {
            let version = self.0.0.lock().version;
            let changed = std::mem::replace(&mut self.1, version) != version;
            if changed || until.is_expired() {
                return changed;
            }
            until.sleep(Duration::from_millis(1));
        }
    }
}

impl WindowSystem for Fake {
    fn windows(&self, _: &Deadline) -> Result<Vec<NativeWindow>> {
        let world = self.0.lock();
        let native = |window: &Window| {
            let root = &window.root.element;
            let rect = window.rect();
            let main = world
                .windows
                .iter()
                .find(|other| other.app == window.app && root.role == Role::Dialog);
            NativeWindow {
                id: window.id(),
                pid: Some(window.app.pid),
                app_name: window.app.name.clone(),
                title: root.name.clone(),
                frame: rect,
                client: rect,
                content: rect,
                owner: main.map(Window::id).filter(|&main| main != window.id()),
                modal: false,
                minimized: false,
                on_other_workspace: false,
                maximized: false,
                shell: None,
                file_dialog: None,
                launch_token: String::new(),
                popup: root.role == Role::Menu,
                tooltip: false,
                focused: world.focused == Some(window.id()),
            }
        };
        Ok(world.windows.iter().map(native).collect())
    }

    fn displays(&self, _: &Deadline) -> Result<Vec<Display>> {
        Ok(vec![Display {
            name: "fake".into(),
            bounds: Rect::new(0, 0, 4000, 3000),
            primary: true,
            work_area: Rect::new(0, 0, 4000, 3000),
        }])
    }

    fn activate(&self, window: NativeId, _: &Deadline) -> Result<Delivery> {
        self.0.lock().focused = Some(window);
        self.react("the focus");
        Ok(Delivery::Accepted)
    }

    /// Behaves like a window manager that ignores every request. A test can register a reaction
    /// under the request's name.
    fn request(&self, _: &NativeWindow, request: WindowRequest, _: &Deadline) -> Result<()> {
        self.react(&format!("{request:?}"));
        Ok(())
    }

    fn diagnose(&self, _: &Deadline) -> Vec<Check> {
        Vec::new()
    }
}

impl Input for Fake {
    fn tap(&self) -> Result<Box<dyn backend::InputTap>> {
        Ok(Box::new(self.clone()))
    }

    fn control_poster(&self) -> Option<Box<dyn backend::KeyPoster>> {
        Some(Box::new(crate::poster::ControlPoster(self.clone())))
    }

    fn release_abandoned(&self) -> bool {
        self.0.lock().log.push("release all".to_owned());
        true
    }

    fn pointer(&self, _: &Deadline) -> Result<Point<OnScreen>> {
        Ok(Point::new(0, 0))
    }

    fn point(
        &self,
        PointerTarget { window, at }: PointerTarget,
        gesture: &Gesture,
        _: &Deadline,
    ) -> Result<()> {
        let mut world = self.0.lock();
        let Gesture::Click(click) = gesture else {
            world.log.push(format!("{gesture:?} at {},{}", at.x, at.y));
            drop(world);
            self.react("the pointer");
            return Ok(());
        };
        world.log.push(format!("{:?} click x{} at {},{}", click.button, click.count, at.x, at.y));
        let corner = world.window(window).rect();
        let point = Point::new(at.x - corner.x, at.y - corner.y);
        let is_at_point =
            |element: &&Element| element.bounds.is_some_and(|bounds| bounds.contains(point));
        let hit = all_elements(&world.window(window).root)
            .into_iter()
            .rfind(is_at_point)
            .unwrap()
            .clone();
        world.apply(&hit, if hit.role.is_item() { &Action::Select } else { &Action::Activate });
        drop(world);
        self.react(&hit.name);
        Ok(())
    }
}

impl backend::Keyboard for Fake {
    fn type_text(&self, window: NativeId, text: &str, _: Duration, _: &Deadline) -> Result<()> {
        self.edit_focused(window, format!("type {text}"), |value| value.push_str(text));
        Ok(())
    }

    /// The shortcut for "select all" empties the field, because the next input would replace its
    /// text.
    fn press(&self, window: NativeId, chords: &[Chord], _: Duration, _: &Deadline) -> Result<()> {
        for Chord { modifiers, key } in chords {
            let selects_all = !modifiers.is_empty() && *key == Key::Char('a');
            let mut pasted = String::new();
            if !modifiers.is_empty() && *key == Key::Char('v') {
                pasted = self.paste();
            }
            self.edit_focused(window, format!("press {modifiers:?} {key:?}"), |value| {
                value.retain(|_| !selects_all);
                value.push_str(&pasted);
            });
            self.react(&format!("{key:?}"));
        }
        Ok(())
    }
}
