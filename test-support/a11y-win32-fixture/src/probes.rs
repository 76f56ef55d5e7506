//! Modes that show no window.

#![allow(unsafe_code)]

use std::time::Duration;

use a11y_core::Deadline;
use a11y_core::keys::Key;
use windows::Win32::System::Console::GetConsoleWindow;

/// Posts `text` to the end of a fixture's field with the real back end. a11y itself posts only what
/// it can read back from a tree, and Wine gives none.
pub(crate) fn post(title: &str, text: &str) {
    let deadline = Deadline::after(Duration::from_secs(60));
    let windows = a11y_win32::windows(&deadline).unwrap();
    let window = windows.iter().find(|window| window.title == title).unwrap().id;
    let fields = ["Edit", "RichEdit50W"].map(|class| a11y_win32::child_windows(window, class));
    let (field, poster) = (fields.concat()[0], a11y_win32::control_poster());
    assert!(poster.obstacle(window, &[], &deadline).unwrap().is_some());
    assert_eq!(poster.obstacle(field, &[], &deadline).unwrap(), None);
    let posted = poster
        .press(field, &[Key::End.into()], Duration::ZERO, &deadline)
        .and_then(|()| poster.type_text(field, text, Duration::ZERO, &deadline));
    println!("{}", posted.map_or_else(|error| error.to_string(), |()| "posted".into()));
}

/// Takes ffmpeg's input, and writes to its output whether this process has a console window.
pub(crate) fn stand_in_for_ffmpeg(output: &str) {
    // SAFETY: the call takes no arguments.
    let console = if unsafe { GetConsoleWindow() }.is_invalid() { "no window" } else { "a window" };
    std::fs::write(output.trim_start_matches("file:"), console).unwrap();
    _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
}
