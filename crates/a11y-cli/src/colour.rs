//! Colours replies on a terminal, without changing their text.

use std::io::{self, Write};

use anstream::stream::{AsLockedWrite, RawStream};
use anstream::{AutoStream, ColorChoice};
use clap::builder::styling::{AnsiColor, Style};

const SUCCESS: Style = AnsiColor::Green.on_default();
const WARNING: Style = AnsiColor::Yellow.on_default();
const FAILURE: Style = AnsiColor::Red.on_default();

/// Returns the length in bytes of the line's prefix to highlight, and its style.
fn style(line: &str) -> Option<(usize, Style)> {
    let word = line.split(' ').next()?;
    Some(match word {
        "verified:" | "changed:" => (word.len(), SUCCESS.bold()),
        "unchanged:" | "sent:" | "dry_run:" => (word.len(), WARNING.bold()),
        "error" => (line.find(':')? + 1, FAILURE.bold()),
        "FAIL" => (word.len(), FAILURE.bold()),
        "next:" | "near:" | "match:" => (word.len(), Style::new().bold()),
        "+" => (line.len(), SUCCESS),
        "-" => (line.len(), FAILURE),
        "~" => (line.len(), WARNING),
        _ => return None,
    })
}

pub(crate) fn write_reply(
    mut stream: impl RawStream + AsLockedWrite,
    text: &str,
) -> io::Result<()> {
    if AutoStream::choice(&stream) == ColorChoice::Never {
        return writeln!(stream, "{text}");
    }
    let mut stream = AutoStream::always(stream);
    text.lines().try_for_each(|line| match style(line) {
        Some((length, style)) => {
            writeln!(stream, "{style}{}{style:#}{}", &line[..length], &line[length..])
        }
        None => writeln!(stream, "{line}"),
    })
}
