//! Pairs the columns of a file with the parameters of a flow.

use std::collections::BTreeMap;

use a11y_core::text::{closest, quote_short};
use a11y_core::{Error, Result};

use crate::format::script::{Input, Script, ScriptStep};
use crate::format::yaml::at_line;
use crate::key;
use crate::request::text_of;
use crate::rows::sheet::{Row, Sheet, column_key};

/// Each parameter that a column fills, with that column's index.
pub(crate) struct Columns(BTreeMap<String, usize>);

impl Columns {
    pub(crate) fn pair(
        sheet: &Sheet,
        inputs: &[Input],
        given: &BTreeMap<String, String>,
    ) -> Result<Self> {
        let keys: Vec<_> = sheet.headers.iter().map(|name| column_key(name)).collect();
        let refuse = |message: String| at_line(sheet.header_line, message);
        let mut columns = BTreeMap::new();
        for Input { name, has_default } in inputs {
            let key = column_key(name);
            let matches: Vec<_> = (0..keys.len()).filter(|&index| keys[index] == key).collect();
            match (&matches[..], given.contains_key(name)) {
                ([index], false) => _ = columns.insert(name.clone(), *index),
                ([], is_given) if is_given || *has_default => {}
                ([], _) => {
                    let hint = match closest(&key, keys.iter().map(String::as_str)) {
                        Some(near) => format!("if the column {near} is meant, rename it"),
                        None => "add the column, or give the parameter one value for all rows"
                            .to_owned(),
                    };
                    return Err(refuse(format!("no column is named {name}")).with_hint(hint));
                }
                ([_], true) => {
                    return Err(refuse(format!(
                        "{name} is a column, and is also given as a parameter"
                    ))
                    .with_hint("give only one of the two"));
                }
                ([first, second, ..], _) => {
                    return Err(refuse(format!(
                        "columns {} and {} are both named {name}",
                        first + 1,
                        second + 1
                    ))
                    .with_hint("rename one of them"));
                }
            }
        }
        Ok(Self(columns))
    }

    pub(crate) fn values_of(&self, row: &Row) -> Result<BTreeMap<String, String>> {
        let value = |(name, &index): (&String, &usize)| match row.cells.get(index) {
            Some(text) => Ok((name.clone(), text.clone())),
            None => Err(Error::invalid(format!("it ends before the column {name}"))
                .with_hint("complete the line, or remove it")),
        };
        self.0.iter().map(value).collect()
    }

    /// The columns that a step uses where a tab or a line break would move on to another cell or field.
    pub(crate) fn used_as_one_line(&self, script: &Script) -> Vec<(&str, usize)> {
        let moves_on = |step: &&ScriptStep| {
            let arguments = &step.source.arguments;
            let is_pasted = arguments.get("paste").is_some_and(|paste| paste != false);
            match text_of(arguments, key::TOOL) {
                Some("type") => !is_pasted,
                // A range that gives its extent is checked against the value.
                Some("set") => text_of(arguments, "range").is_some_and(|it| !it.contains(':')),
                _ => false,
            }
        };
        let inputs = script.steps.iter().filter(moves_on).flat_map(|step| script.inputs_of(step));
        let columns = inputs.filter_map(|input| self.0.get_key_value(&input.name));
        columns.map(|(name, &index)| (&**name, index)).collect()
    }

    pub(crate) fn are_used_by(&self, script: &Script, step: &ScriptStep) -> bool {
        script.inputs_of(step).iter().any(|input| self.0.contains_key(&input.name))
    }

    /// A misspelt name would leave a parameter's default in force, so the reply lists these.
    pub(crate) fn unused(&self, sheet: &Sheet) -> Vec<String> {
        let is_unused = |(index, name): &(usize, &String)| {
            !name.is_empty() && self.0.values().all(|used| used != index)
        };
        sheet
            .headers
            .iter()
            .enumerate()
            .filter(is_unused)
            .map(|(_, name)| quote_short(name))
            .collect()
    }
}

/// `columns` are those of [`Columns::used_as_one_line`].
pub(crate) fn require_one_line(row: &Row, columns: &[(&str, usize)]) -> Result<()> {
    let has_break = |index: usize| row.cells.get(index).is_some_and(|it| it.contains(['\t', '\n']));
    columns.iter().find(|(_, index)| has_break(*index)).map_or(Ok(()), |(name, _)| {
        let message = format!(
            "{name} has a tab or a line break, so its rest would go into another cell or field"
        );
        Err(Error::invalid(message)
            .with_hint("take it out; a field of several lines takes it through a set step"))
    })
}
