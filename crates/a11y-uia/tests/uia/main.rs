//! The back end, through the real `uiautomation` calls, on a stand-in for UI Automation.

#![cfg(windows)]
#![allow(clippy::unwrap_used)]

mod apps;
mod controls;
mod costs;
mod dump;
mod shapes;
mod stand_in;

use std::fmt::Display;
use std::sync::Arc;

use a11y_core::Result;
use a11y_core::backend::Backends;
use a11y_driver::Driver;
use a11y_engine::{
    ActionOptions, Caller, Engine, ReadCommand, TargetSpec, TreeCommand, parse_menu_path,
};
use a11y_uia::Uia;

use stand_in::Desktop;

#[test]
fn it_conforms() {
    let form = apps::contact_form();
    a11y_conformance::check(&Uia::with_host(Arc::new(form.desktop.clone())), &form);
    assert!(form.desktop.world().keeps_focus);
}

/// The whole engine on the stand-in.
struct Harness {
    desktop: Desktop,
    engine: Engine,
    caller: Caller,
    options: ActionOptions,
}

fn text(reply: Result<impl Display>) -> String {
    reply.map_or_else(|error| error.to_string(), |reply| reply.to_string())
}

fn at(target: &str) -> TargetSpec {
    TargetSpec::parse(Some(target), Some("contacts")).unwrap()
}

#[track_caller]
fn has(reply: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(reply.contains(part), "wanted `{part}` in:\n{reply}"));
}

#[track_caller]
fn lacks(reply: &str, parts: &[&str]) {
    parts
        .iter()
        .for_each(|part| assert!(!reply.contains(part), "did not want `{part}` in:\n{reply}"));
}

impl Harness {
    fn new(desktop: &Desktop) -> Self {
        let backends = Backends {
            accessibility: Box::new(Uia::with_host(Arc::new(desktop.clone()))),
            windows: Box::new(desktop.clone()),
            input: Box::new(desktop.clone()),
            // The back end waits for real threads, which the fake's clock would never time out.
            clock: a11y_core::system_clock(),
            ..desktop.world().rest.backends()
        };
        Self {
            desktop: desktop.clone(),
            engine: Engine::new(backends),
            caller: Caller::default(),
            options: ActionOptions::default(),
        }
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

    fn menu(&self, path: &str) -> String {
        text(self.call().menu(&at(""), &parse_menu_path(path).unwrap(), &self.options))
    }

    fn read(&self, target: &str, range: &str) -> String {
        let command = ReadCommand { range: Some(range.into()), ..ReadCommand::default() };
        text(self.call().read(&at(target), &command))
    }

    fn set_cells(&self, range: &str, value: &str) -> String {
        text(self.call().set_cells(&at("table"), &range.parse().unwrap(), value, &self.options))
    }

    fn key(&self, keys: &str) -> String {
        text(self.call().key(&at(""), keys, std::time::Duration::ZERO, &self.options))
    }

    #[track_caller]
    fn logged(&self, wanted: &[&str]) {
        assert_eq!(std::mem::take(&mut self.desktop.world().log), wanted);
    }
}
