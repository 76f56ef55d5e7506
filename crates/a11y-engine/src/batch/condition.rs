//! What must hold before a step runs, such as its `if`.

use std::time::Duration;

use a11y_core::selector::Selector;
use a11y_core::{Code, Error, Result};

use crate::command::target::{Target, TargetSpec};
use crate::query::absence::require_all_found;
use crate::query::locate::find_in_app;
use crate::query::retry::Search;
use crate::snapshot::labels::label_of;
use crate::snapshot::model::Node;
use crate::snapshot::read::Breadth;
use crate::snapshot::reader::Reader;

/// Whether anything in the app of `spec` matches now. It fails if that cannot be told.
pub(crate) fn is_present(reader: &Reader, spec: &TargetSpec, selector: &Selector) -> Result<bool> {
    let reader = &reader.allowing(Duration::ZERO)?;
    let search = Search { breadth: Breadth::App, ..Search::new(spec, Duration::ZERO) };
    let mut snapshot = match search.read(reader, &mut None) {
        Err(error) if matches!(error.code(), Code::NotFound | Code::Stale) => return Ok(false),
        read => read?,
    };
    if !find_in_app(&reader.call, &mut snapshot, selector)?.is_empty() {
        return Ok(true);
    }
    match require_all_found(reader, &mut snapshot, &Target::Selector(selector.clone())) {
        // What a page's modal dialog hides is not there to be used.
        Err(error) if error.code() != Code::Blocked => Err(error),
        _ => Ok(false),
    }
}

/// Fails if keys for the window of `spec` would go to a modal dialog that is in front of it.
pub(crate) fn require_no_dialog(reader: &Reader, spec: &TargetSpec) -> Result<()> {
    let reader = &reader.allowing(Duration::ZERO)?;
    let search = Search { breadth: Breadth::App, ..Search::new(spec, Duration::ZERO) };
    // The step itself waits for its window, and says what else is wrong.
    let Ok(snapshot) = search.read(reader, &mut None) else { return Ok(()) };
    let dialog = match snapshot.named_window() {
        Some(named) => named.blocker(),
        None => snapshot.scope_roots().find_map(Node::blocker),
    };
    dialog.map_or(Ok(()), |dialog| {
        let message = format!("{} is open, and would get the keys", label_of(reader, dialog));
        Err(Error::new(Code::Blocked, message)
            .with_hint("close it in on_error; if the step is meant for it, name it as its window"))
    })
}
