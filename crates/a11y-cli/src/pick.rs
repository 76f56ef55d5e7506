//! `a11y pick`: prints the selector of the element that the person clicks.

use a11y_core::{Cancel, Result};
use a11y_engine::{Caller, CallerKind, Command, Engine, Executor, Picked, Redact, Settings};

use crate::tools::print_note;

/// Returns the text for stdout, which is the selector alone, so that a script can use it.
pub(crate) fn run(settings: Settings, as_json: bool, stop: Cancel) -> Result<String> {
    let engine =
        Engine::new(a11y_platform::backends()).with_ref_counter(a11y_platform::open_ref_counter());
    let caller = Caller::new(CallerKind::OneShot, settings);
    print_note("Click an element, or press Escape. The app does not get the click.".to_owned());
    let picked = Executor::new(&engine, &caller, stop).execute(&Command::Pick).render::<Picked>();
    engine.release_unused_ids();
    let mut picked = picked.map_err(|error| engine.mask().error(error))?;
    picked.redact(&engine.mask());
    if as_json {
        return Ok(serde_json::json!(picked).to_string());
    }
    print_note(picked.to_string());
    Ok(picked.selector)
}
