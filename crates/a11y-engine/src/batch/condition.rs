//! A step's `if`.

use std::time::Duration;

use a11y_core::selector::Selector;
use a11y_core::{Code, Result};

use crate::command::target::{Target, TargetSpec};
use crate::query::absence::require_all_found;
use crate::query::locate::find_in_app;
use crate::query::retry::Search;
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
