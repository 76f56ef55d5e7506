//! A Win32 app that logs on stdout what happens to it: a text field above a red square.
//!
//! Its argument is its title, and with `Topmost` it stays on top. F2 opens a modal message box, and F3
//! freezes it until there is a file `thaw`.

#![allow(clippy::print_stdout, clippy::unwrap_used)]

#[cfg(windows)]
mod app;

fn main() {
    #[cfg(windows)]
    app::run(&std::env::args().nth(1).unwrap_or("Fixture".into()));
}
