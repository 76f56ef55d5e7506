//! The selector language. `docs/selectors.md` describes it.

mod beside;
mod compose;
mod eval;
mod index;
mod parse;
mod stable;
mod suggest;
mod template;
mod unread;

use std::fmt;
use std::str::FromStr;

use regex::Regex;

pub use compose::{as_step, chain};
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
    /// The ref that a chain starts with, as in `e7 button`.
    reference: Option<String>,
}

type Alternatives = Vec<Chain>;

/// Steps from the outside in, as in `dialog "Print" > button`.
type Chain = Vec<Step>;

#[derive(Clone, Debug, Default)]
struct Step {
    /// Whether `>` joins this step to the previous one.
    child_only: bool,
    /// The selector in parentheses that stands in place of a role and a name.
    group: Option<Alternatives>,
    role: Option<Role>,
    name: Option<String>,
    filters: Vec<Filter>,
}

#[derive(Clone, Debug)]
enum Filter {
    State {
        mask: States,
        set: States,
    },
    Attribute(Attribute, Test),
    Has(Alternatives),
    Not(Alternatives),
    HasText(String),
    Nth(usize),
    /// Counted from 0, or if it is negative, from the end.
    Index(isize),
    /// It is the element of the selector's ref.
    Referred,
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

impl Step {
    fn allows(&self, role: Role) -> bool {
        let is_role = |wanted| wanted == role || (wanted, role) == (Role::Cell, Role::RowHeader);
        self.role.is_none_or(is_role)
    }

    /// The selectors inside its group and its filters.
    fn nested(&self) -> impl Iterator<Item = &Alternatives> {
        let in_filters = self.filters.iter().filter_map(|filter| match filter {
            Filter::Has(inner) | Filter::Not(inner) | Filter::Beside(_, inner) => Some(inner),
            _ => None,
        });
        self.group.iter().chain(in_filters)
    }

    /// Whether it picks one of its matches by position.
    fn is_positional(&self) -> bool {
        self.filters.iter().any(|filter| matches!(filter, Filter::Nth(_) | Filter::Index(_)))
    }
}

/// The steps that give the matches themselves, with groups opened.
fn last_steps(alternatives: &Alternatives) -> Vec<&Step> {
    let lasts = alternatives.iter().filter_map(|chain| chain.last());
    lasts.flat_map(|step| step.group.as_ref().map_or_else(|| vec![step], last_steps)).collect()
}

/// Every step at any depth.
fn all_steps(alternatives: &Alternatives) -> Vec<&Step> {
    let with_nested = |step| std::iter::once(step).chain(Step::nested(step).flat_map(all_steps));
    alternatives.iter().flatten().flat_map(with_nested).collect()
}

impl Selector {
    /// Parses a selector whose chains may start with a ref, as in `e7 button`.
    pub fn parse_with_ref(source: &str) -> Result<Self> {
        Self::parse(source, parse::Refs::Allowed)
    }

    fn parse(source: &str, refs: parse::Refs) -> Result<Self> {
        let (alternatives, reference) = parse::parse(source, refs)?;
        Ok(Self { alternatives, reference, source: one_line(source.trim()) })
    }

    /// The ref in it. Its element must be given as [`View::referred`].
    pub fn reference(&self) -> Option<&str> {
        self.reference.as_deref()
    }

    /// Whether an element with this role could be a match.
    pub fn allows(&self, role: Role) -> bool {
        last_steps(&self.alternatives).iter().any(|step| step.allows(role))
    }

    /// Whether the selector matches only dialogs and their contents.
    pub fn targets_dialog(&self) -> bool {
        fn is_in_dialog(alternatives: &Alternatives) -> bool {
            let is_dialog = |step: &Step| {
                step.role == Some(Role::Dialog) || step.group.as_ref().is_some_and(is_in_dialog)
            };
            alternatives.iter().all(|chain| chain.iter().any(is_dialog))
        }
        is_in_dialog(&self.alternatives)
    }

    /// Whether its matches cannot depend on any field or static text.
    pub fn ignores_fields(&self) -> bool {
        use Role::*;
        let has_own_name = |role: Role| {
            role.is_menu_item()
                || matches!(role, Button | Link | Tab | Window | Dialog | Toolbar | Menubar | Menu)
        };
        let looks_around =
            |filter: &Filter| matches!(filter, Filter::HasText(_) | Filter::Beside(..));
        let is_independent = |step: &&Step| {
            (step.group.is_some() || step.role.is_some_and(has_own_name))
                && !step.filters.iter().any(looks_around)
        };
        // A button may report the focus of a field that it stands for.
        all_steps(&self.alternatives).iter().all(is_independent)
            && !self.states().contains(States::FOCUSED)
    }

    /// Returns every state that any part of the selector tests.
    pub fn states(&self) -> States {
        let mask = |filter: &Filter| match filter {
            Filter::State { mask, .. } => *mask,
            _ => States::empty(),
        };
        all_steps(&self.alternatives).iter().flat_map(|step| &step.filters).map(mask).collect()
    }

    /// Drops the steps that lead to a table, for matching against a view that holds only its rows.
    pub fn within_table(&self) -> Self {
        fn from_row(alternatives: &Alternatives) -> Alternatives {
            let cut = |chain: &Chain| {
                let is_row = |step: &Step| step.role.is_some_and(Role::is_item);
                let first = chain.iter().position(is_row).unwrap_or(chain.len().saturating_sub(1));
                let mut rest = chain[first..].to_vec();
                if let Some(step) = rest.first_mut() {
                    step.group = step.group.as_ref().map(from_row);
                }
                rest
            };
            alternatives.iter().map(cut).collect()
        }
        Self { alternatives: from_row(&self.alternatives), ..self.clone() }
    }

    /// Returns every match in the view's scope, in tree order. Fields are loaded only for the
    /// elements that reach a filter which needs them.
    pub fn matches(&self, view: &mut View, loader: &dyn Load) -> Result<Vec<NodeId>> {
        eval::matches(&self.alternatives, view, loader)
    }

    /// Returns the elements in whose unread contents there may be more matches.
    pub fn unread_parts(&self, view: &mut View, loader: &dyn Load) -> Result<Vec<NodeId>> {
        unread::parts_within_reach(&self.alternatives, view, loader)
    }

    /// Returns the elements whose values are too long to have been tested whole. Call it after a match.
    pub fn cut_values(&self, view: &View) -> Vec<NodeId> {
        unread::cut_values(&self.alternatives, view)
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
        Self::parse(source, parse::Refs::Refused)
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.source)
    }
}
