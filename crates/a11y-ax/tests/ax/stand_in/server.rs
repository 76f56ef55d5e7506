//! The functions of `AXUIElement.h`.

use std::time::Duration;

use a11y_core::{Deadline, Point};

use super::foundation::{
    Object, Ref, create, data, kAXTrustedCheckOptionPrompt, object, symbols, text, timeout_of,
    write_out,
};
use super::world::{Data, Id, World, world};

const ILLEGAL_ARGUMENT: i32 = -25201;
const INVALID_ELEMENT: i32 = -25202;
const CANNOT_COMPLETE: i32 = -25204;
const ATTRIBUTE_UNSUPPORTED: i32 = -25205;
const ACTION_UNSUPPORTED: i32 = -25206;
const NOT_IMPLEMENTED: i32 = -25208;
const API_DISABLED: i32 = -25211;
const NO_VALUE: i32 = -25212;
const PARAMETER_UNSUPPORTED: i32 = -25213;
const DEFAULT_TIMEOUT: f32 = 6.0;

impl World {
    fn with_role(&self, id: Id, role: &str) -> Vec<Id> {
        self.items[id].children.iter().copied().filter(|&child| self.role(child) == role).collect()
    }

    /// The key window, unless that is one that cannot be the main window.
    fn main_window(&self, pid: u32) -> Option<Id> {
        let shown = self.panes.iter().map(|pane| pane.item);
        let mut windows = self.apps[&pid].key_window.into_iter().chain(shown);
        windows.find(|&id| {
            self.items[id].pid == pid && self.role(id) == "AXWindow" && !self.is(id, "cannotBeMain")
        })
    }

    /// Reads an attribute, with the effects that a read has.
    fn ask(&mut self, id: Id, name: &str) -> Result<Data, i32> {
        if name == "AXFocusedUIElement" {
            match self.app_of(id).pending_focus.take() {
                Some((field, 0)) => self.give_focus(field),
                pending => {
                    self.app_of(id).pending_focus = pending.map(|(field, reads)| (field, reads - 1))
                }
            }
        }
        self.attribute(id, name)
    }

    fn attribute(&self, id: Id, name: &str) -> Result<Data, i32> {
        let item = &self.items[id];
        let element = |id: Option<Id>| id.map(Data::Element).ok_or(NO_VALUE);
        let bar = |is_extras| {
            self.with_role(id, "AXMenuBar")
                .into_iter()
                .find(|&bar| self.is(bar, "extras") == is_extras)
        };
        let is_secret = self.text(id, "AXSubrole") == "AXSecureTextField";
        match (self.role(id), name) {
            (_, "AXChildren") => Ok(item.children.clone().into()),
            (_, "AXParent") => element(item.parent),
            ("AXApplication", "AXWindows") => {
                let shown = self.panes.iter().map(|pane| pane.item);
                Ok(shown
                    .filter(|&window| {
                        self.items[window].parent == Some(id)
                            && self.role(window) != "AXMenu"
                            && !self.is(window, "isOnOtherSpace")
                    })
                    .collect::<Vec<_>>()
                    .into())
            }
            ("AXApplication", "AXFrontmost") => Ok((self.front == item.pid).into()),
            ("AXApplication", "AXFocusedWindow") => element(self.apps[&item.pid].key_window),
            ("AXApplication", "AXMainWindow") => element(self.main_window(item.pid)),
            ("AXApplication", "AXFocusedUIElement") => element(self.focused(item.pid)),
            ("AXApplication", "AXMenuBar") => element(bar(false)),
            ("AXApplication", "AXExtrasMenuBar") => element(bar(true)),
            ("AXWindow", "AXMain") => Ok((self.main_window(item.pid) == Some(id)).into()),
            ("AXTable" | "AXOutline", "AXRows") => Ok(self.with_role(id, "AXRow").into()),
            ("AXTable" | "AXOutline", "AXColumns") => Ok(self.with_role(id, "AXColumn").into()),
            ("AXTextField" | "AXTextArea", "AXNumberOfCharacters") => {
                Ok((self.text(id, "AXValue").encode_utf16().count() as i32).into())
            }
            (_, "AXValue") if is_secret => {
                Ok("•".repeat(self.text(id, name).chars().count()).into())
            }
            _ => self.own(id, name).cloned().ok_or(ATTRIBUTE_UNSUPPORTED),
        }
    }

    fn set_attribute(&mut self, id: Id, name: &str, value: Data) -> Result<(), i32> {
        if !self.items[id].settable.contains(&name) {
            return Err(ATTRIBUTE_UNSUPPORTED);
        }
        match (name, value) {
            ("AXFrontmost", _) => self.activate(self.items[id].pid),
            ("AXMain", _) => self.app_of(id).key_window = Some(id),
            ("AXFocused", _) if self.is(id, "isInRenderer") => {
                self.app_of(id).pending_focus = Some((id, 3))
            }
            ("AXValue", value) if self.is(id, "isInRenderer") => {
                self.set(
                    id,
                    "sentValue",
                    if let Data::Text(_) = value { value } else { "".into() },
                );
                self.run_handler(id, name);
            }
            ("AXFocused", _) => self.give_focus(id),
            ("AXSelectedText", Data::Text(text)) => self.insert(id, &text),
            ("AXSelectedRows", Data::List(rows)) => {
                self.with_role(id, "AXRow").into_iter().for_each(|row| {
                    self.set(row, "AXSelected", rows.contains(&Data::Element(row)))
                });
                self.run_handler(id, name);
            }
            // Setting the value does not notify the app's bindings.
            ("AXValue", text @ Data::Text(_)) => self.set(id, name, text),
            (_, value) => {
                self.set(id, name, value);
                self.run_handler(id, name);
            }
        }
        // This attribute takes effect even though it reports an error.
        if name == "AXEnhancedUserInterface" { Err(NOT_IMPLEMENTED) } else { Ok(()) }
    }

    fn perform(&mut self, id: Id, action: &str) -> Result<(), i32> {
        match action {
            _ if !self.items[id].actions.contains(&action) => return Err(ACTION_UNSUPPORTED),
            "AXRaise" => self.raise(id),
            _ if self.is(id, "AXEnabled") => self.run_handler(id, action),
            _ => {}
        }
        Ok(())
    }

    fn list(&self, id: Id, name: &str) -> Result<Vec<Data>, i32> {
        if let Data::List(items) = self.attribute(id, name)? {
            Ok(items)
        } else {
            Err(ILLEGAL_ARGUMENT)
        }
    }
}

/// Sends one message to an app. A frozen app handles it on recovery, even if the caller has timed
/// out.
fn round_trip<T: Send + 'static>(
    element: Ref,
    handle: impl Fn(&mut World, Id) -> Result<T, i32> + Send + 'static,
) -> Result<T, i32> {
    let timeout = Duration::from_secs_f32(timeout_of(element, None).unwrap_or(DEFAULT_TIMEOUT));
    let until = Deadline::after(timeout);
    let mut state = world();
    state.trips += 1;
    state.threads.insert(std::thread::current().id());
    let id = match data(element) {
        _ if state.denied.contains(&"Accessibility") => return Err(API_DISABLED),
        Data::App(pid) => state.apps.get(&pid).ok_or(CANNOT_COMPLETE)?.root,
        Data::Element(id) => id,
        _ => return Err(ILLEGAL_ARGUMENT),
    };
    let pid = state.items[id].pid;
    let app = state.apps.get_mut(&pid).ok_or(CANNOT_COMPLETE)?;
    if timeout < app.waking_time {
        return Err(CANNOT_COMPLETE);
    }
    app.waking_time = Duration::ZERO;
    while state.apps.get(&pid).ok_or(CANNOT_COMPLETE)?.is_frozen {
        if until.is_expired() {
            state.app_of(id).queue.push(Box::new(move |world| _ = handle(world, id)));
            return Err(CANNOT_COMPLETE);
        }
        parking_lot::MutexGuard::unlocked(&mut state, || until.sleep(Duration::from_millis(2)));
    }
    let outcome =
        if state.items[id].is_gone { Err(INVALID_ELEMENT) } else { handle(&mut state, id) };
    if std::mem::take(&mut state.is_tracking)
        || state.apps.get(&pid).is_none_or(|app| app.is_frozen)
    {
        drop(state);
        until.sleep(until.remaining());
        return Err(CANNOT_COMPLETE);
    }
    outcome
}

fn code(outcome: Result<(), i32>) -> i32 {
    outcome.err().unwrap_or(0)
}

fn write_result(out: *mut Ref, outcome: Result<Data, i32>) -> i32 {
    code(outcome.map(|value| write_out(out, create(value))))
}

symbols! {
    fn AXIsProcessTrustedWithOptions(options: Ref) -> bool {
        let mut world = world();
        let is_trusted = !world.denied.contains(&"Accessibility");
        if options != 0 && !is_trusted && matches!(object(options), Object::Dictionary([key, 2]) if key == kAXTrustedCheckOptionPrompt) {
            world.note("asked for Accessibility");
        }
        is_trusted
    }
    fn AXUIElementCreateApplication(pid: u32) -> Ref { create(Data::App(pid)) }
    fn AXUIElementCreateSystemWide() -> Ref { create(Data::System) }
    fn AXUIElementGetPid(element: Ref, out: *mut u32) -> i32 {
        match data(element) {
            Data::App(pid) => write_out(out, pid),
            Data::Element(id) => write_out(out, world().items[id].pid),
            _ => return ILLEGAL_ARGUMENT,
        }
        0
    }
    fn AXUIElementSetMessagingTimeout(element: Ref, seconds: f32) -> i32 {
        timeout_of(element, Some(if seconds > 0.0 { seconds } else { DEFAULT_TIMEOUT }));
        0
    }
    fn _AXUIElementGetWindow(element: Ref, out: *mut u32) -> i32 {
        code(round_trip(element, |_, id| Ok(1000 + id as u32)).map(|id| write_out(out, id)))
    }
    fn AXUIElementCopyAttributeNames(element: Ref, out: *mut Ref) -> i32 {
        write_result(out, round_trip(element, |world, id| {
            let own = world.items[id].attributes.keys().map(String::as_str).filter(|name| name.starts_with("AX"));
            Ok(Data::List(own.chain(world.items[id].settable.iter().copied()).chain(["AXParent"]).map(Data::from).collect()))
        }))
    }
    fn AXUIElementCopyAttributeValue(element: Ref, name: Ref, out: *mut Ref) -> i32 {
        let is_supported = data(element) == Data::System && text(name) == "AXFocusedApplication";
        write_result(out, if is_supported { Ok(Data::App(world().front)) } else { Err(ATTRIBUTE_UNSUPPORTED) })
    }
    fn AXUIElementCopyMultipleAttributeValues(element: Ref, names: Ref, options: u32, out: *mut Ref) -> i32 {
        let (Data::List(names), 0) = (data(names), options) else { return ILLEGAL_ARGUMENT };
        write_result(out, round_trip(element, move |world, id| {
            let mut of = |name: &Data| if let Data::Text(name) = name { world.ask(id, name) } else { Err(ILLEGAL_ARGUMENT) };
            Ok(Data::List(names.iter().map(|name| of(name).unwrap_or_else(Data::Error)).collect()))
        }))
    }
    fn AXUIElementGetAttributeValueCount(element: Ref, name: Ref, out: *mut isize) -> i32 {
        let name = text(name);
        code(round_trip(element, move |world, id| world.list(id, &name)).map(|items| write_out(out, items.len() as isize)))
    }
    fn AXUIElementCopyAttributeValues(element: Ref, name: Ref, start: usize, max_count: usize, out: *mut Ref) -> i32 {
        let name = text(name);
        let part = |items: Vec<Data>| if start < items.len() { Ok(Data::List(items.into_iter().skip(start).take(max_count).collect())) } else { Err(ILLEGAL_ARGUMENT) };
        write_result(out, round_trip(element, move |world, id| world.list(id, &name)).and_then(part))
    }
    fn AXUIElementCopyParameterizedAttributeValue(element: Ref, _name: Ref, _parameter: Ref, out: *mut Ref) -> i32 {
        write_result(out, round_trip(element, |_, _| Err(PARAMETER_UNSUPPORTED)))
    }
    fn AXUIElementIsAttributeSettable(element: Ref, name: Ref, out: *mut u8) -> i32 {
        let name = text(name);
        code(round_trip(element, move |world, id| Ok(world.items[id].settable.contains(&&*name))).map(|is| write_out(out, is.into())))
    }
    fn AXUIElementSetAttributeValue(element: Ref, name: Ref, value: Ref) -> i32 {
        let (name, value) = (text(name), data(value));
        code(round_trip(element, move |world, id| world.set_attribute(id, &name, value.clone())))
    }
    fn AXUIElementCopyActionNames(element: Ref, out: *mut Ref) -> i32 {
        write_result(out, round_trip(element, |world, id| Ok(Data::List(world.items[id].actions.iter().map(|&action| action.into()).collect()))))
    }
    fn AXUIElementPerformAction(element: Ref, action: Ref) -> i32 {
        let action = text(action);
        code(round_trip(element, move |world, id| world.perform(id, &action)))
    }
    fn AXUIElementCopyElementAtPosition(scope: Ref, x: f32, y: f32, out: *mut Ref) -> i32 {
        let pid = if let Data::App(pid) = data(scope) { Some(pid) } else { None };
        let hit = world().hit_test(Point::new(x as i32, y as i32), pid);
        write_result(out, hit.map(Data::Element).ok_or(NO_VALUE))
    }
}
