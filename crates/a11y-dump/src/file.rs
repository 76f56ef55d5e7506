//! Reads a dump file.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use a11y_core::backend::Dump;
use a11y_core::text::quote;
use a11y_core::{Error, Result};
use serde::Deserialize;

/// The one key that every format has.
#[derive(Deserialize)]
struct Header {
    a11y_dump: u32,
}

pub fn read(path: &Path) -> Result<Dump> {
    let name = quote(&path.to_string_lossy());
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(Dump::MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| Error::invalid(format!("cannot read {name}: {error}")))?;
    parse(&bytes).map_err(|error| {
        let message = format!("cannot replay {name}: {}", error.message());
        error.with_message(message)
    })
}

pub fn parse(bytes: &[u8]) -> Result<Dump> {
    if bytes.len() > Dump::MAX_BYTES {
        return Err(Error::invalid(format!("it is over {} MiB", Dump::MAX_BYTES >> 20)));
    }
    let not_a_dump = |cause: &dyn std::fmt::Display| {
        Error::invalid(format!("it is not a dump: {cause}"))
            .with_hint("give a file as `a11y dump WINDOW --path FILE` saved it")
    };
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed {
        return Err(not_a_dump(&"it is not UTF-8"));
    }
    let Header { a11y_dump: format } =
        serde_json::from_str(&text).map_err(|error| match error.is_eof() {
            true => not_a_dump(&"it is empty or cut short"),
            false => not_a_dump(&error),
        })?;
    if format != Dump::FORMAT {
        let message = format!("it has format {format}, and this a11y reads {}", Dump::FORMAT);
        return Err(Error::invalid(message).with_hint("use a newer a11y"));
    }
    serde_json::from_str(&text).map_err(|error| not_a_dump(&error))
}
