//! Checks every step of a script before the first one runs.

use std::cell::Cell;
use std::collections::BTreeMap;

use a11y_core::text::quote_short;
use a11y_core::{Error, Result};
use a11y_engine::ToolId;

use crate::format::bindings::Bindings;
use crate::format::script::{Input, Script, ScriptStep};
use crate::replay::arguments::StepError;
use crate::replay::info::StepInfo;
use crate::replay::step::Step;
use crate::toolbox::{Toolbox, suggest_name};

const MAX_IMAGES: usize = 10;
/// It takes the place of a value that is not known yet. It passes as a text, a number, a key and a range.
pub(crate) const STAND_IN: &str = "1";

/// `require_offered` says whether the settings allow a tool. Returns what is known of each step.
pub(crate) fn check_steps(
    toolbox: &dyn Toolbox,
    bindings: &Bindings,
    require_offered: &dyn Fn(ToolId) -> Result<()>,
) -> Result<Vec<StepInfo>> {
    let (script, mut bindings, bytes, mut pictures) =
        (bindings.script, bindings.clone(), Cell::new(0), 0);
    let mut check = |what: &str, (number, step): (usize, &ScriptStep)| {
        let parsed = Step::parse(toolbox, &bindings, step, &bytes).and_then(|parsed| {
            let offered = parsed.required_tools().into_iter().try_for_each(require_offered);
            offered.map(|()| parsed).map_err(StepError::at(step.source.line))
        });
        let parsed = parsed.map_err(|StepError { line, error }| {
            let place = script.locate(step.unit, line);
            error.map_message(|why| format!("{place}{what} {number}: {why}; no step was run"))
        })?;
        pictures += usize::from(parsed.shows_picture());
        bindings.kept.extend(step.kept_name().map(|name| (name.to_owned(), STAND_IN.to_owned())));
        Ok(parsed.info)
    };
    let infos = (1..).zip(&script.steps).map(|step| check("step", step)).collect::<Result<_>>()?;
    for unit in &script.units {
        (1..).zip(&unit.on_error).try_for_each(|step| check("on_error step", step).map(drop))?;
    }
    if pictures > MAX_IMAGES {
        return Err(Error::invalid(format!(
            "a run shows at most {MAX_IMAGES} pictures: give the others a path"
        )));
    }
    Ok(infos)
}

/// A misspelt name would leave a default in force.
pub(crate) fn require_known<'a>(
    given: &BTreeMap<String, String>,
    scripts: impl IntoIterator<Item = &'a Script>,
) -> Result<()> {
    let mut known: Vec<_> =
        scripts.into_iter().flat_map(Script::inputs).map(|Input { name, .. }| name).collect();
    known.sort();
    known.dedup();
    let Some(name) = given.keys().find(|name| !known.contains(name)) else { return Ok(()) };
    let error =
        Error::invalid(format!("the flow has no parameter {}; no step was run", quote_short(name)));
    Err(error.with_hint(match known.is_empty() {
        true => "give none".into(),
        false => suggest_name(name, known.iter().map(String::as_str)),
    }))
}

/// Gives a stand-in to each parameter that has no value, and returns their names.
pub(crate) fn add_stand_ins(bindings: &mut Bindings) -> Vec<String> {
    let inputs = bindings.script.inputs().into_iter();
    let missing =
        inputs.filter(|input| !input.has_default && !bindings.given.contains_key(&input.name));
    let missing: Vec<_> = missing.map(|input| input.name).collect();
    bindings.given.extend(missing.iter().map(|name| (name.clone(), STAND_IN.to_owned())));
    missing
}
