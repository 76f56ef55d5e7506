//! Runs the back-end conformance suite on AT-SPI.

use a11y_tests::{App, TestDesktop, Toolkit};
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
    a11y_conformance::check(&a11y_atspi::Atspi::default(), &Fixture(app));
}

crate::on_gtk_and_qt!(at_spi_conforms);
