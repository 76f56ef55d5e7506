//! The conformance suite that every accessibility back end must pass, written once against the
//! trait.
//!
//! It runs on the contact form that `tests/fixtures` provides for each toolkit. A back end may
//! refuse an action, in which case the action must have no effect. A failed check panics with what
//! it observed.

#![allow(clippy::unwrap_used)]

mod actions;
mod reads;

use std::time::Duration;

use a11y_core::backend::{Accessibility, Action, Delivery, FetchOptions};
use a11y_core::selector::Selector;
use a11y_core::{AppId, Deadline, Element, Fields, Load, Result, View};

/// A freshly started instance of the contact form.
pub trait Form {
    fn pid(&self) -> u32;

    /// Waits for the app to log this line, and removes and returns the lines up to and including
    /// it.
    fn logs(&self, line: &str) -> Vec<String>;

    fn freeze(&self, frozen: bool);

    fn kill(&self);
}

/// Runs every check. The last one kills the app.
pub fn check(backend: &dyn Accessibility, form: &dyn Form) {
    let app = eventually("the app", || {
        backend.apps(&deadline()).ok()?.into_iter().find(|app| app.pid == form.pid())
    });
    let harness = Harness { backend, form, app: app.id };
    harness.find("button 'Ask'");
    reads::check(&harness);
    actions::check(&harness);
}

fn deadline() -> Deadline {
    Deadline::after(Duration::from_secs(20))
}

fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let until = Deadline::after(Duration::from_secs(60));
    loop {
        if let Some(found) = attempt() {
            return found;
        }
        assert!(!until.is_expired(), "gave up waiting for {what}");
        until.sleep(Duration::from_millis(10));
    }
}

struct Harness<'a> {
    backend: &'a dyn Accessibility,
    form: &'a dyn Form,
    app: AppId,
}

impl Load for Harness<'_> {
    fn load(&self, elements: &mut [&mut Element], fields: Fields) -> Result<()> {
        self.backend.load(elements, fields, &deadline())
    }
}

impl Harness<'_> {
    fn view(&self) -> Result<View> {
        let windows = self.backend.windows(self.app, &deadline())?;
        let roots: Vec<_> = windows.iter().collect();
        View::new(self.backend.fetch(&roots, &FetchOptions::default(), &deadline())?, false, self)
    }

    /// Returns the current matches, with their values and bounds loaded.
    fn all(&self, selector: &str) -> Result<Vec<Element>> {
        let mut view = self.view()?;
        let found = selector.parse::<Selector>()?.matches(&mut view, self)?;
        view.tree.load(
            found.iter().copied(),
            Fields::VALUE | Fields::BOUNDS | Fields::SELECTION,
            self,
        )?;
        Ok(found.into_iter().map(|id| view.tree[id].clone()).collect())
    }

    /// Waits for a match.
    fn find(&self, selector: &str) -> Element {
        eventually(selector, || self.all(selector).ok()?.into_iter().next())
    }

    fn perform(&self, selector: &str, action: &Action) -> Delivery {
        self.backend.perform(&self.find(selector), action, &deadline()).unwrap()
    }

    /// Returns everything the app has logged since the last call. It clicks a no-op button, whose
    /// log line marks the end.
    fn log(&self) -> Vec<String> {
        assert_eq!(self.perform("button 'Nothing'", &Action::Activate), Delivery::Accepted);
        let mut lines = self.form.logs("click \"Nothing\"");
        lines.pop();
        lines
    }
}
