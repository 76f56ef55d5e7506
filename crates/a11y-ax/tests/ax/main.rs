//! The back end and the engine, on a stand-in for macOS. A Mac has the real symbols, so it cannot run these.

#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used)]

mod apple_menu;
mod apps;
mod controls;
mod denials;
mod dumps;
mod input;
mod menus;
mod quitting;
mod reading;
mod real;
mod stand_in;
mod system;

use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use a11y_ax::Mac;
use a11y_driver::Driver;
use a11y_engine::{
    ActionOptions, Caller, Engine, TargetSpec, TreeCommand, Typing, parse_menu_path,
};
use parking_lot::{Mutex, MutexGuard};

use stand_in::{StandIn, World, live_objects, wait_until, world};

#[test]
fn it_conforms() {
    let _turn = Turn::take();
    a11y_conformance::check(&Mac::with_host(Arc::new(StandIn)), &apps::contact_form());
}

#[test]
fn objects_are_held_while_they_are_known_and_released_with_the_back_end() {
    let Harness { engine, caller, _turn, .. } = Harness::new();
    apps::contact_form();
    let read = || text(Driver::new(&engine, &caller).tree(&at(""), &TreeCommand::default()));
    let (first, held) = (read(), live_objects());
    assert!(held > 20);
    (0..20).for_each(|_| assert_eq!(read(), first));
    assert!(live_objects() < 2 * held);
    drop(engine);
    assert_eq!(live_objects(), 0);
}

/// A test's hold on the world. As it ends, every reference must have been released, and no key be down.
struct Turn {
    _guard: MutexGuard<'static, ()>,
    /// What a test that failed has left.
    before: usize,
}

impl Turn {
    fn take() -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        let _guard = TURN.lock();
        *world() = World::default();
        Self { _guard, before: live_objects() }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            wait_until("retains and releases to balance", |_| live_objects() <= self.before);
            assert_eq!(world().keys_down, [0; 0]);
        }
    }
}

struct Harness {
    engine: Engine,
    caller: Caller,
    options: ActionOptions,
    _turn: Turn,
}

fn text(reply: a11y_core::Result<impl Display>) -> String {
    reply.map_or_else(|error| error.to_string(), |reply| reply.to_string())
}

fn within(window: &str, target: &str) -> TargetSpec {
    TargetSpec::parse(Some(target), Some(window)).unwrap()
}

fn at(target: &str) -> TargetSpec {
    within("contacts", target)
}

#[track_caller]
fn has(reply: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(reply.contains(part), "wanted `{part}` in:\n{reply}"));
}

#[track_caller]
fn logged(wanted: &[&str]) {
    assert_eq!(std::mem::take(&mut world().log), wanted);
}

impl Harness {
    fn new() -> Self {
        let (_turn, engine) =
            (Turn::take(), Engine::new(Mac::with_host(Arc::new(StandIn)).backends()));
        Self { engine, caller: Caller::default(), options: ActionOptions::default(), _turn }
    }

    fn call(&self) -> Driver<'_> {
        Driver::new(&self.engine, &self.caller)
    }

    fn tree(&self) -> String {
        text(self.call().tree(&at(""), &TreeCommand::default()))
    }

    fn click(&self, target: &str) -> String {
        text(self.call().click(&at(target), None, &self.options))
    }

    fn set(&self, target: &str, value: &str) -> String {
        text(self.call().set(&at(target), value, &self.options))
    }

    fn type_text(&self, target: &str, typed: &str) -> String {
        text(self.call().type_text(&at(target), typed, Typing::Keys(Duration::ZERO), &self.options))
    }

    fn key(&self, target: &str, keys: &str) -> String {
        text(self.call().key(&at(target), keys, Duration::ZERO, &self.options))
    }

    fn menu(&self, place: &TargetSpec, path: &str) -> String {
        text(self.call().menu(place, &parse_menu_path(path).unwrap(), &self.options))
    }
}
