//! Colour for a person at a terminal. The words stay the same.

use std::io::{self, Write};

use anstream::stream::{AsLockedWrite, RawStream};
use anstream::{AutoStream, ColorChoice};
use clap::builder::styling::{AnsiColor, Style};

const GOOD: Style = AnsiColor::Green.on_default();
const UNSURE: Style = AnsiColor::Yellow.on_default();
const BAD: Style = AnsiColor::Red.on_default();

/// How many bytes at its start take a style.
fn style(line: &str) -> Option<(usize, Style)> {
    let word = line.split(' ').next()?;
    Some(match word {
        "verified:" | "changed:" => (word.len(), GOOD.bold()),
        "unchanged:" | "sent:" | "dry_run:" => (word.len(), UNSURE.bold()),
        "error" => (line.find(':')? + 1, BAD.bold()),
        "FAIL" => (word.len(), BAD.bold()),
        "next:" | "near:" | "match:" => (word.len(), Style::new().bold()),
        "+" => (line.len(), GOOD),
        "-" => (line.len(), BAD),
        "~" => (line.len(), UNSURE),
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
