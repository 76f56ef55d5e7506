//! A flow together with the flows that it runs, as one list of steps.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use a11y_core::{Error, Result};
use a11y_engine::{Folders, quote_path};
use serde_json::Value;

use crate::format::file::{Flow, MAX_STEPS, SourceStep};
use crate::format::parameters::names_in;
use crate::key;
use crate::request::text_of;

const MAX_DEPTH: usize = 8;

pub(crate) struct Script {
    pub(crate) name: Option<String>,
    /// The first is the flow that was asked for. Each step that runs a flow adds one.
    pub(crate) units: Vec<Unit>,
    pub(crate) steps: Vec<ScriptStep>,
}

/// One use of a flow.
#[derive(Default)]
pub(crate) struct Unit {
    /// None for inline steps.
    pub(crate) path: Option<PathBuf>,
    pub(crate) caller: Option<usize>,
    /// The `params` of the step that runs it, whose own parameters are the caller's.
    pub(crate) arguments: BTreeMap<String, String>,
    pub(crate) defaults: BTreeMap<String, Option<String>>,
    /// For the steps that name no window, with the unit whose parameters it has.
    pub(crate) window: Option<(Value, usize)>,
    pub(crate) timeout_ms: Option<u64>,
    /// In inline steps that have no use for parameters, `${` is only text.
    pub(crate) has_parameters: bool,
    pub(crate) on_error: Vec<ScriptStep>,
}

pub(crate) struct ScriptStep {
    pub(crate) unit: usize,
    pub(crate) source: SourceStep,
    /// If it runs a flow, how many of the steps after it are that flow's.
    pub(crate) inner_steps: usize,
}

impl ScriptStep {
    /// The name under which it keeps what it reads.
    pub(crate) fn kept_name(&self) -> Option<&str> {
        text_of(&self.source.arguments, key::INTO).map(str::trim).filter(|name| !name.is_empty())
    }
}

/// A parameter whose value comes from outside the flows.
pub(crate) struct Input {
    pub(crate) name: String,
    pub(crate) has_default: bool,
}

struct Linker<'a> {
    folders: &'a Folders,
    units: Vec<Unit>,
    step_count: usize,
}

impl Script {
    /// `path` is where `flow` is from, and `window` replaces its own.
    pub(crate) fn link(
        mut flow: Flow,
        path: Option<PathBuf>,
        window: Option<Value>,
        has_params: bool,
        folders: &Folders,
    ) -> Result<Self> {
        let keeps_text = flow
            .steps
            .iter()
            .any(|step| text_of(&step.arguments, key::INTO).is_some_and(|name| !name.is_empty()));
        let unit = Unit {
            window: window.map(|window| (window, 0)),
            has_parameters: path.is_some() || has_params || keeps_text,
            path,
            ..Unit::default()
        };
        let (name, mut linker) =
            (flow.name.take(), Linker { folders, units: Vec::new(), step_count: 0 });
        let steps = linker.add_unit(unit, flow)?;
        Ok(Self { name, units: linker.units, steps })
    }

    pub(crate) fn path(&self) -> Option<&Path> {
        self.units[0].path.as_deref()
    }

    /// `unit`, and then each one that it was run by.
    pub(crate) fn callers(&self, unit: usize) -> impl Iterator<Item = &Unit> {
        callers(&self.units, unit)
    }

    pub(crate) fn recovery_steps(&self) -> impl Iterator<Item = &ScriptStep> {
        self.units.iter().flat_map(|unit| &unit.on_error)
    }

    /// The names of what the steps keep, each once.
    pub(crate) fn kept_names(&self) -> Vec<&str> {
        let mut seen = BTreeSet::new();
        let steps = self.steps.iter().chain(self.recovery_steps());
        steps.filter_map(ScriptStep::kept_name).filter(|name| seen.insert(*name)).collect()
    }

    /// In the order of their first use, and then those that are only declared.
    pub(crate) fn inputs(&self) -> Vec<Input> {
        let (mut inputs, mut kept) = (Vec::<Input>::new(), BTreeSet::new());
        let mut add = |input: Input| match inputs.iter_mut().find(|known| known.name == input.name)
        {
            Some(known) => known.has_default &= input.has_default,
            None => inputs.push(input),
        };
        for step in self.steps.iter().chain(self.recovery_steps()) {
            self.inputs_of(step)
                .into_iter()
                .filter(|input| !kept.contains(&*input.name))
                .for_each(&mut add);
            kept.extend(step.kept_name());
        }
        let declared = self.units[0].defaults.keys().filter(|name| !kept.contains(name.as_str()));
        declared.for_each(|name| add(Input { name: name.clone(), has_default: true }));
        inputs
    }

    /// The parameters that a step uses, by the names that they have outside the flows.
    pub(crate) fn inputs_of(&self, step: &ScriptStep) -> Vec<Input> {
        let (unit, arguments) = (&self.units[step.unit], &step.source.arguments);
        let own = arguments.values().map(|value| (value, step.unit));
        let window = unit.window.iter().filter(|_| !arguments.contains_key("window"));
        let mut inputs = Vec::new();
        for (value, owner) in own.chain(window.map(|(value, owner)| (value, *owner))) {
            let names = names_in(value).into_iter().filter(|_| self.units[owner].has_parameters);
            // The step that runs a flow has the parameters in that flow's arguments as its own.
            let is_outer =
                |name: &String| self.callers(owner).all(|unit| !unit.arguments.contains_key(name));
            inputs.extend(names.filter(is_outer).map(|name| {
                Input {
                    has_default: self
                        .callers(owner)
                        .any(|unit| unit.defaults.get(&name).is_some_and(Option::is_some)),
                    name,
                }
            }));
        }
        inputs
    }

    /// Where a line of a step is, to go before a message. It is empty for an inline step.
    pub(crate) fn locate(&self, unit: usize, line: Option<usize>) -> String {
        locate(&self.units[unit], line)
    }
}

fn callers(units: &[Unit], unit: usize) -> impl Iterator<Item = &Unit> {
    std::iter::successors(units.get(unit), |unit| units.get(unit.caller?))
}

fn locate(unit: &Unit, line: Option<usize>) -> String {
    let place = unit.path.as_deref().zip(line);
    place.map(|(path, line)| format!("{}, line {line}, ", quote_path(path))).unwrap_or_default()
}

impl Linker<'_> {
    fn add_unit(&mut self, mut unit: Unit, flow: Flow) -> Result<Vec<ScriptStep>> {
        let index = self.units.len();
        let inherited = unit.caller.and_then(|caller| self.units[caller].window.clone());
        unit.window = unit.window.or(flow.window.map(|window| (window, index))).or(inherited);
        unit.timeout_ms = unit.path.is_some().then_some(flow.timeout_ms);
        unit.defaults = flow.params;
        self.units.push(unit);
        let steps = self.add_steps(index, flow.steps)?;
        self.units[index].on_error = self.add_steps(index, flow.on_error)?;
        Ok(steps)
    }

    fn add_steps(&mut self, unit: usize, sources: Vec<SourceStep>) -> Result<Vec<ScriptStep>> {
        let mut steps = Vec::new();
        for (number, source) in (1..).zip(sources) {
            let place = format!("{}step {number}", locate(&self.units[unit], source.line));
            let refuse =
                |error: Error| error.map_message(|why| format!("{place}: {why}; no step was run"));
            self.step_count += 1;
            if self.step_count > 2 * MAX_STEPS {
                return Err(refuse(Error::invalid(format!(
                    "with the flows that it runs, a flow has at most {} steps",
                    2 * MAX_STEPS
                ))));
            }
            let mut inner = Vec::new();
            if text_of(&source.arguments, key::TOOL) == Some(key::RUN) {
                let (callee, path) = self.callee(unit, &source).map_err(refuse)?;
                inner = self.add_unit(callee, Flow::load(&path)?)?;
                require_used(&self.units, &inner).map_err(refuse)?;
            }
            steps.push(ScriptStep { unit, source, inner_steps: inner.len() });
            steps.extend(inner);
        }
        Ok(steps)
    }

    fn callee(&self, caller: usize, step: &SourceStep) -> Result<(Unit, PathBuf)> {
        let Some(given) =
            text_of(&step.arguments, key::PATH).map(str::trim).filter(|path| !path.is_empty())
        else {
            return Err(Error::invalid("a step that runs a flow needs the path of its file"));
        };
        if !names_in(&given.into()).is_empty() {
            return Err(Error::invalid(
                "the path of a flow cannot have a parameter, as every flow is checked first",
            ));
        }
        let folder = self.units[caller].path.as_deref().and_then(Path::parent).map(Path::to_owned);
        let path =
            Folders { current: folder.or(self.folders.current.clone()), ..self.folders.clone() }
                .resolve(given)?;
        if !path.is_file() {
            return Err(Error::invalid(format!("there is no file {}", quote_path(&path))));
        }
        let is_same_file = |unit: &Unit| {
            unit.path
                .as_ref()
                .is_some_and(|own| own.canonicalize().ok() == path.canonicalize().ok())
        };
        if callers(&self.units, caller).any(is_same_file) {
            return Err(Error::invalid(format!("{} would run itself", quote_path(&path))));
        }
        if callers(&self.units, caller).count() > MAX_DEPTH {
            return Err(Error::invalid(format!("flows run each other more than {MAX_DEPTH} deep")));
        }
        let argument = |(name, value): (&String, &Value)| match value {
            Value::String(text) => Ok((name.clone(), text.clone())),
            Value::Number(_) | Value::Bool(_) => Ok((name.clone(), value.to_string())),
            _ => Err(Error::invalid(format!("the parameter {name} must be text"))),
        };
        let pairs = step.arguments.get(key::PARAMS).and_then(Value::as_object);
        let window =
            step.arguments.get("window").filter(|window| !window.is_null() && *window != "");
        let unit = Unit {
            path: Some(path.clone()),
            caller: Some(caller),
            arguments: pairs.into_iter().flatten().map(argument).collect::<Result<_>>()?,
            window: window.map(|window| (window.clone(), caller)),
            has_parameters: true,
            ..Unit::default()
        };
        Ok((unit, path))
    }
}

/// A misspelt name among the arguments of the flow whose steps these are would leave a default in force.
fn require_used(units: &[Unit], steps: &[ScriptStep]) -> Result<()> {
    let Some(first) = steps.first() else { return Ok(()) };
    let (unit, inner_units) = (&units[first.unit], &units[first.unit..]);
    let steps = steps.iter().chain(inner_units.iter().flat_map(|unit| &unit.on_error));
    let windows = inner_units.iter().filter_map(|unit| Some(&unit.window.as_ref()?.0));
    let used: BTreeSet<_> = steps
        .flat_map(|step| step.source.arguments.values())
        .chain(windows)
        .flat_map(names_in)
        .collect();
    match unit
        .arguments
        .keys()
        .find(|name| !used.contains(*name) && !unit.defaults.contains_key(*name))
    {
        Some(name) => Err(Error::invalid(format!("the flow that it runs has no parameter {name}"))),
        None => Ok(()),
    }
}
