//! `a11y dump --replay`: prints a dump as `tree` printed the window.

use std::path::Path;

use a11y_core::text::quote_if_needed;
use a11y_core::{Cancel, Result};
use a11y_engine::{Caller, CallerKind, Engine, Executor, Settings};
use a11y_tools::{Arguments, Session};

use crate::tools::print_note;

/// `arguments` are those of `tree`.
pub(crate) fn run(
    file: &Path,
    mut arguments: Arguments,
    as_json: bool,
    stop: Cancel,
) -> Result<String> {
    let dump = a11y_dump::read(file)?;
    let versions = [&dump.app.name, &dump.tree.app_version, &dump.app.toolkit, &dump.system];
    let versions = versions.into_iter().filter(|version| !version.is_empty());
    let versions: Vec<_> = versions.map(|version| quote_if_needed(version)).collect();
    let saved_by = quote_if_needed(&dump.a11y_version);
    print_note(format!("a11y: a dump of {}, saved by a11y {saved_by}", versions.join(" ")));
    arguments.insert("window".into(), format!("pid:{}", dump.app.pid).into());
    let engine = Engine::new(a11y_dump::replay(dump)?);
    // The default settings give the same outline on every machine.
    let session = Session::new(Caller::new(CallerKind::Shell, Settings::default()));
    let executor = Executor::new(&engine, &session.caller, stop);
    Ok(session.call_tool(&executor, &print_note, "tree", arguments)?.printed(as_json))
}
