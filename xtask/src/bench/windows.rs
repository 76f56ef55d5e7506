//! The windows that the benchmarks read.

use std::time::Duration;

use a11y_tests::{App, Reply, TestDesktop, eventually};

use super::contender::Query;
use super::processes::{group, wait_until_idle};

/// A fixed wait for an app to finish starting. Polling the app instead would warm it up before the
/// first read.
const STARTUP_DELAY: Duration = Duration::from_secs(2);

pub(super) struct Window {
    pub(super) name: &'static str,
    launch: fn(&TestDesktop) -> App,
    /// The name of a button to find.
    pub(super) button: &'static str,
    /// Text from the deepest or last part of the window. A tree without it was truncated.
    last: &'static str,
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

    /// Whether the reply contains everything that the query asked for.
    pub(super) fn is_complete(&self, reply: &Reply, query: Query) -> bool {
        let whole = reply.result.to_string().replace('\\', "");
        let reports_truncation = ["\"truncated\":true", "_limit\":true", "\"by_depth\":true"]
            .iter()
            .any(|flag| whole.contains(flag));
        !reply.is_error
            && match query {
                // A reply may echo the query, so require the role as well as the name.
                Query::Find(name) => {
                    let none =
                        ["\"match_count\":0", "0 matches"].iter().any(|flag| whole.contains(flag));
                    reply.text.contains(name) && reply.text.contains("button") && !none
                }
                _ => reply.text.contains(self.last) && !reports_truncation,
            }
    }
}

/// The first position and size in a reply of a11y.
pub(super) fn first_bounds(text: &str) -> Option<[i64; 4]> {
    let at = text.split_once(" at=")?.1.split_whitespace().next()?;
    serde_json::from_str(&format!("[{at}]")).ok()
}

/// How the browser gets to a page.
#[derive(Clone, Copy)]
pub(super) enum Opening {
    AtStartup,
    ByNavigation,
}

/// Opens a page with a table, and waits until the browser has built its tree.
pub(super) fn page(desk: &TestDesktop, rows: usize, opening: Opening) -> App {
    let page = format!("web_table.html#{rows}");
    let launch = |desk: &TestDesktop| match opening {
        Opening::ByNavigation => desk.browser_by_navigation(&page),
        Opening::AtStartup => desk.browser(&page),
    };
    let app = open_alone(desk, "Chromium", launch);
    wait_until_idle(|| group(app.pid()));
    app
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
