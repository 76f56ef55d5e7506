//! Runs the back-end conformance suite on AT-SPI.

use a11y_core::backend::Accessibility;
use a11y_core::{Deadline, States};
use a11y_tests::{App, TestDesktop, Toolkit, WAIT_TIMEOUT, eventually};
use rustix::process::Signal;

struct Fixture(App);

impl a11y_conformance::Form for Fixture {
    fn pid(&self) -> u32 {
        self.0.pid()
    }

    fn logs(&self, line: &str) -> Vec<String> {
        self.0.logs(line)
    }

    fn freeze(&self, frozen: bool) {
        self.0.signal(if frozen { Signal::STOP } else { Signal::CONT });
    }

    fn kill(&self) {
        self.0.signal(Signal::KILL);
    }
}

fn at_spi_conforms(toolkit: Toolkit) {
    if !crate::rerun_inside_desktop(|_| ()) {
        return;
    }
    let (fixture, version) = TestDesktop::form_fixture(toolkit);
    let app = App::start(
        std::process::Command::new("/usr/bin/python3")
            .arg(TestDesktop::fixture(fixture))
            .arg(version),
    );
    app.logs("ready");
    let (backend, deadline) = (a11y_atspi::Atspi::default(), Deadline::after(WAIT_TIMEOUT));
    // The window manager moves a new window, and then gives it the focus.
    eventually("the window to be placed", || {
        let own = backend.apps(&deadline).ok()?.into_iter().find(|own| own.pid == app.pid())?;
        backend.windows(own.id, &deadline).ok()?.into_iter().find(|it| it.is(States::FOCUSED))
    });
    a11y_conformance::check(&backend, &Fixture(app));
}

crate::on_gtk_and_qt!(at_spi_conforms);
