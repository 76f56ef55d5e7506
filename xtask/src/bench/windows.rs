//! The windows that the benchmarks read.

use std::time::Duration;

use a11y_tests::{App, TestDesktop, eventually};

/// A fixed wait for an app to finish starting. Polling the app instead would warm it up before the
/// first read.
const STARTUP_DELAY: Duration = Duration::from_secs(2);

pub(super) struct Window {
    pub(super) name: &'static str,
    launch: fn(&TestDesktop) -> App,
    /// The name of a button to find.
    pub(super) button: &'static str,
    /// Text from the deepest or last part of the window. A tree without it was truncated.
    pub(super) last: &'static str,
}

pub(super) const WINDOWS: [Window; 6] = [
    Window {
        name: "gtk3-widget-factory",
        launch: |desk| desk.app("gtk3-widget-factory", &[]),
        button: "Minimize",
        last: "Lorem ipsum",
    },
    Window {
        name: "gtk4-widget-factory",
        launch: |desk| desk.app("gtk4-widget-factory", &[]),
        button: "Minimize",
        last: "Sans Regular",
    },
    QT_FORM,
    Window {
        name: "Chromium, 100 rows",
        launch: |desk| desk.browser("web_table.html#100"),
        button: "Pay 100",
        last: "Pay 100",
    },
    Window {
        name: "Chromium, 100 rows, opened later",
        launch: |desk| desk.browser_by_navigation("web_table.html#100"),
        button: "Pay 100",
        last: "Pay 100",
    },
    Window {
        name: "Chromium, 1,000 rows",
        launch: |desk| desk.browser("web_table.html#1000"),
        button: "Pay 1000",
        last: "Pay 1000",
    },
];

pub(super) const QT_FORM: Window = Window {
    name: "Qt 6 form, 25 × 8",
    launch: |desk| desk.python("qt_grid.py", &[]),
    button: "Count 25",
    last: "Idle 25",
};

impl Window {
    pub(super) fn open(&self, desk: &TestDesktop) -> App {
        open_alone(desk, self.name, self.launch)
    }
}

pub(super) fn open_alone(
    desk: &TestDesktop,
    name: &str,
    launch: impl FnOnce(&TestDesktop) -> App,
) -> App {
    eventually("the last window to close", || (desk.window_count() == 0).then_some(()));
    let app = launch(desk);
    eventually(name, || (desk.window_count() > 0).then_some(()));
    std::thread::sleep(STARTUP_DELAY);
    app
}
