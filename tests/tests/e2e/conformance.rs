//! The suite that every back end must pass, on AT-SPI.

use a11y_tests::{App, Desk, Toolkit};
use rustix::process::Signal;

/// Set in the copy of the test that runs on the private desktop.
const INSIDE: &str = "A11Y_TEST_INSIDE";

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

/// The back end goes by the environment, so the test starts itself again inside a desktop.
fn at_spi_conforms(toolkit: Toolkit) {
    if std::env::var_os(INSIDE).is_none() {
        let (desk, name) = (Desk::start(), std::thread::current().name().unwrap().to_owned());
        let mut inside = desk.command(std::env::current_exe().unwrap());
        let output = inside.args(["--exact", &name]).env(INSIDE, "1").output().unwrap();
        let said = String::from_utf8_lossy(&output.stdout);
        assert!(said.contains("ok. 1 passed"), "{said}");
        return;
    }
    let (fixture, version) = Desk::form_fixture(toolkit);
    let app = App::start(
        std::process::Command::new("/usr/bin/python3").arg(Desk::fixture(fixture)).arg(version),
        false,
    );
    app.logs("ready");
    a11y_conformance::check(&a11y_atspi::Atspi::default(), &Fixture(app));
}

crate::on_gtk_and_qt!(at_spi_conforms);
