//! The values of a script's parameters, during one run of it.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};

use a11y_core::Result;

use crate::format::parameters::{Parameters, is_secret_name};
use crate::format::script::Script;

#[derive(Clone)]
pub(crate) struct Bindings<'a> {
    pub(crate) script: &'a Script,
    pub(crate) given: BTreeMap<String, String>,
    /// What the steps have read with `into`.
    pub(crate) kept: BTreeMap<String, String>,
}

impl<'a> Bindings<'a> {
    pub(crate) fn new(script: &'a Script, given: BTreeMap<String, String>) -> Self {
        Self { script, given, kept: BTreeMap::new() }
    }

    /// A flow's own default counts only if the flows around it have no value.
    pub(crate) fn lookup(
        &self,
        unit: usize,
        name: &str,
        bytes: &Cell<usize>,
    ) -> Result<Option<String>> {
        let unit = &self.script.units[unit];
        let outer = match (unit.caller, unit.arguments.get(name)) {
            (Some(caller), Some(text)) if self.script.units[caller].has_parameters => Some(
                Parameters::new(&|name| self.lookup(caller, name, bytes), bytes).in_text(text)?,
            ),
            (Some(_), Some(text)) => Some(text.clone()),
            (Some(caller), None) => self.lookup(caller, name, bytes)?,
            (None, _) => self.kept.get(name).or(self.given.get(name)).cloned(),
        };
        Ok(outer.or_else(|| unit.defaults.get(name)?.clone()))
    }

    /// The names and values of the parameters that must not be shown.
    pub(crate) fn secrets(&self) -> BTreeSet<(String, String)> {
        let mut secrets = BTreeSet::new();
        for (index, unit) in self.script.units.iter().enumerate() {
            let names = unit.defaults.keys().chain(unit.arguments.keys()).chain(self.given.keys());
            for name in names.filter(|name| is_secret_name(name)) {
                let value = self.lookup(index, name, &Cell::new(0)).ok().flatten();
                secrets.extend(value.map(|value| (name.clone(), value)));
            }
        }
        secrets
    }
}
