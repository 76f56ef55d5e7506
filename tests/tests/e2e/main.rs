//! The built binaries against real toolkits. The witness is each app's own log or saved file.

#![allow(clippy::unwrap_used)]

mod forms;
mod harm;
mod headless;
mod keyboard;
mod protocol;
mod reading;
mod real_apps;
mod shell;

/// Makes a test of each function for each toolkit.
#[macro_export]
macro_rules! on_every_toolkit {
    ($($test:ident),*) => {$(
        mod $test {
            use a11y_tests::Toolkit;

            #[test]
            fn gtk3() { super::$test(Toolkit::Gtk3) }
            #[test]
            fn gtk4() { super::$test(Toolkit::Gtk4) }
            #[test]
            fn qt5() { super::$test(Toolkit::Qt5) }
            #[test]
            fn qt6() { super::$test(Toolkit::Qt6) }
            #[test]
            fn chromium() { super::$test(Toolkit::Chromium) }
        }
    )*};
}

use a11y_tests::{App, Desk, Mcp, Toolkit};

/// The contact form on a desktop of its own, and a server that has it as its current app.
struct Form {
    mcp: Mcp,
    app: App,
    desk: Desk,
}

impl Form {
    fn open(toolkit: Toolkit) -> Self {
        let desk = Desk::start();
        let app = desk.form(toolkit);
        Self { mcp: desk.mcp_on(&app, "button 'Ask'"), app, desk }
    }

    /// All that the app has logged since it was last asked. A click that it logs marks the end.
    fn log(&mut self) -> Vec<String> {
        self.mcp.click("button 'Nothing'");
        let mut lines = self.app.logs("click \"Nothing\"");
        lines.pop();
        lines
    }

    #[track_caller]
    fn logged_nothing(&mut self) {
        assert_eq!(self.log(), [""; 0]);
    }
}
