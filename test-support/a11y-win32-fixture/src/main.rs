//! A Win32 test app that logs its events to stdout. It shows a text field above a red square.
//!
//! The argument is the window's title, and the title `Topmost` keeps the window on top, and `Rich`
//! makes the field a rich edit. F2 opens a
//! modal message box, F3 freezes the app until a file named `thaw` exists, F4 opens a Save dialog,
//! and F8 opens a drop-down.
//!
//! `--save-for TITLE` shows only a Save dialog, which another process's window owns.
//! `--variable NAME` takes the title from the environment. `probes.rs` has the modes that show nothing.

#![allow(clippy::print_stdout, clippy::unwrap_used)]

#[cfg(windows)]
mod app;
#[cfg(windows)]
mod drop_down;
#[cfg(windows)]
mod probes;

fn main() {
    #[cfg(windows)]
    match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [flag, title] if flag == "--save-for" => app::save_for(title),
        [flag, name] if flag == "--variable" => {
            app::run(&format!("{name}={}", std::env::var(name).unwrap_or_default()));
        }
        [flag, title, text] if flag == "--post" => probes::post(title, text),
        [flag, words @ ..] if flag == "--echo" => println!("{words:?}"),
        [flag, .., output] if flag == "-loglevel" => probes::stand_in_for_ffmpeg(output),
        words => app::run(words.first().map_or("Fixture", String::as_str)),
    }
}
