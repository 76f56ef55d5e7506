//! The selector language. `docs/selectors.md` describes it.

mod beside;
mod eval;
mod parse;
mod stable;
mod suggest;
mod template;

use std::fmt;
use std::str::FromStr;

use regex::Regex;

pub(crate) use eval::is_number_behind_text;
pub use stable::{
    generic_selector, message_prefix_selector, role_and_name, stable_selector, unique_selector,
};
pub use suggest::near_misses;
pub use template::{Escape, substitute};

use crate::text::one_line;
use crate::{Error, Load, NodeId, Result, Role, States, View};

#[derive(Clone, Debug)]
pub struct Selector {
    source: String,
    alternatives: Alternatives,
}

type Alternatives = Vec<Chain>;

/// Steps from the outside in, as in `dialog "Print" > button`.
type Chain = Vec<Step>;

#[derive(Clone, Debug, Default)]
struct Step {
    /// Whether `>` joins this step to the previous one.
    child_only: bool,
    role: Option<Role>,
    name: Option<String>,
    filters: Vec<Filter>,
}

#[derive(Clone, Debug)]
enum Filter {
    State { mask: States, set: States },
    Attribute(Attribute, Test),
    Has(Alternatives),
    Not(Alternatives),
    Nth(usize),
    Beside(Direction, Alternatives),
}

#[derive(Clone, Copy, Debug)]
enum Attribute {
    Name,
    Value,
    Description,
    Id,
    Role,
}

#[derive(Clone, Debug)]
enum Test {
    Equals(String),
    Contains(String),
    StartsWith(String),
    EndsWith(String),
    Matches(Regex),
}

#[derive(Clone, Copy, Debug)]
enum Direction {
    Right,
    Left,
    Below,
    Above,
}

impl Selector {
    /// Whether an element with this role could be a match.
    pub fn allows(&self, role: Role) -> bool {
        let mut last_steps = self.alternatives.iter().filter_map(|chain| chain.last());
        last_steps.any(|step| {
            step.role.is_none_or(|wanted| {
                wanted == role || (wanted, role) == (Role::Cell, Role::RowHeader)
            })
        })
    }

    /// Whether the selector matches only dialogs and their contents.
    pub fn targets_dialog(&self) -> bool {
        let has_dialog_step =
            |chain: &Chain| chain.iter().any(|step| step.role == Some(Role::Dialog));
        self.alternatives.iter().all(has_dialog_step)
    }

    /// Returns every state that any part of the selector tests.
    pub fn states(&self) -> States {
        fn tested(alternatives: &Alternatives) -> States {
            let of_filter = |filter: &Filter| match filter {
                Filter::State { mask, .. } => *mask,
                Filter::Has(inner) | Filter::Not(inner) | Filter::Beside(_, inner) => tested(inner),
                Filter::Attribute(..) | Filter::Nth(_) => States::empty(),
            };
            alternatives.iter().flatten().flat_map(|step| &step.filters).map(of_filter).collect()
        }
        tested(&self.alternatives)
    }

    /// Drops the steps that lead to a table, for matching against a view that holds only its rows.
    pub fn within_table(&self) -> Self {
        let from_row = |chain: &Chain| {
            let is_row = |step: &Step| step.role.is_some_and(Role::is_item);
            let first = chain.iter().position(is_row).unwrap_or(chain.len().saturating_sub(1));
            chain[first..].to_vec()
        };
        let alternatives = self.alternatives.iter().map(from_row).collect();
        Self { source: self.source.clone(), alternatives }
    }

    /// Returns every match in the view's scope, in tree order. Fields are loaded only for the
    /// elements that reach a filter which needs them.
    pub fn matches(&self, view: &mut View, loader: &dyn Load) -> Result<Vec<NodeId>> {
        eval::matches(&self.alternatives, view, loader)
    }

    /// Returns the matches of each comma-separated alternative separately.
    pub fn matches_per_alternative(
        &self,
        view: &mut View,
        loader: &dyn Load,
    ) -> Result<Vec<Vec<NodeId>>> {
        let alternatives = self.alternatives.iter().map(|chain| vec![chain.clone()]);
        alternatives.map(|alternative| eval::matches(&alternative, view, loader)).collect()
    }
}

impl FromStr for Selector {
    type Err = Error;

    fn from_str(source: &str) -> Result<Self> {
        Ok(Self { alternatives: parse::parse(source)?, source: one_line(source.trim()) })
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.source)
    }
}
