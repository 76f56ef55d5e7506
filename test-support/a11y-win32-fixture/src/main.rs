//! A Win32 test app that logs its events to stdout. It shows a text field above a red square.
//!
//! The only argument is the window's title, and the title `Topmost` keeps the window on top. F2
//! opens a modal message box, F3 freezes the app until a file named `thaw` exists, and F4 opens a
//! Save dialog.

#![allow(clippy::print_stdout, clippy::unwrap_used)]

#[cfg(windows)]
mod app;

fn main() {
    #[cfg(windows)]
    app::run(&std::env::args().nth(1).unwrap_or("Fixture".into()));
}
