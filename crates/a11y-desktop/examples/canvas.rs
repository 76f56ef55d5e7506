//! Clicks a word in a window that has no tree, and records that.
//!
//! `cargo run --example canvas -- WINDOW WORD FILM.gif`

#![allow(clippy::print_stdout)]

use a11y_desktop::Desktop;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [window, word, film] = &arguments[..] else {
        return Err("give a window, a word in it, and a .gif or .mp4 to write".into());
    };
    let desktop = Desktop::with_cursor();
    let window = desktop.window(window);
    println!("{}", window.camera().record(film)?);

    let read = window.camera().ocr()?;
    let line = read.text.iter().find(|line| line.text == *word);
    let bounds = line.ok_or_else(|| format!("the word is not there:\n{read}"))?.bounds;
    let start = window.point(&read.frame, bounds.x + 2, bounds.y + bounds.height / 2);
    println!("{}", start.click()?);

    println!("{}", desktop.stop_recording()?);
    Ok(())
}
