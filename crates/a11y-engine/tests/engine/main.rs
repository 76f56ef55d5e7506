//! The engine on the fake back end.

#![allow(clippy::unwrap_used)]

mod actions;
mod capture;
mod events;
mod leases;
mod moving;
mod reads;
mod refs;
mod verdicts;
mod window_names;
mod work;

use std::fmt::Display;
use std::time::Duration;

use a11y_core::{Cancel, Result};
use a11y_driver::Driver;
use a11y_engine::{ActionOptions, Caller, Engine, Executor, TargetSpec, TreeCommand};
use a11y_fake::Fake;

struct Harness {
    fake: Fake,
    engine: Engine,
    caller: Caller,
    /// Nothing is waited for, unless a test says so.
    options: ActionOptions,
}

/// A reply as it prints, without its timings.
fn text(reply: Result<impl Display>) -> String {
    let text = reply.map_or_else(|error| error.to_string(), |reply| reply.to_string());
    let mut parts: Vec<_> = text.split(" ms").collect();
    let last = parts.pop().unwrap();
    parts
        .iter()
        .map(|part| format!("{}N ms", part.trim_end_matches(|c: char| c.is_ascii_digit())))
        .collect::<String>()
        + last
}

fn at(target: &str) -> TargetSpec {
    TargetSpec::parse(Some(target), None).unwrap()
}

fn window(name: &str) -> TargetSpec {
    TargetSpec::parse(None, Some(name)).unwrap()
}

impl Harness {
    fn unread(outline: &str) -> Self {
        let fake = Fake::new(outline);
        let options = ActionOptions { timeout: Some(Duration::ZERO), ..ActionOptions::default() };
        Self { engine: Engine::new(fake.backends()), fake, caller: Caller::default(), options }
    }

    /// With the app of pid 1 read once, so that it has refs and is the current app.
    fn new(outline: &str) -> Self {
        let harness = Self::unread(outline);
        harness.call().tree(&window("pid:1"), &TreeCommand::default()).unwrap();
        harness
    }

    fn call(&self) -> Driver<'_> {
        Driver::new(&self.engine, &self.caller)
    }

    fn unconfirmed(&self) -> Driver<'_> {
        Driver::on(Executor::new(&self.engine, &self.caller, Cancel::default()))
    }

    fn tree(&self) -> String {
        text(self.call().tree(&TargetSpec::default(), &TreeCommand::default()))
    }

    fn click(&self, target: &str) -> String {
        text(self.call().click(&at(target), None, &self.options))
    }

    fn set(&self, target: &str, value: &str) -> String {
        text(self.call().set(&at(target), value, &self.options))
    }

    #[track_caller]
    fn sent(&self, wanted: &[&str]) {
        assert_eq!(self.fake.log(), wanted);
    }
}
