//! What a flow needs to know of the tools' arguments. `a11y-tools` provides it.

use a11y_core::Result;
use a11y_core::text::closest;
use a11y_engine::{Command, ToolId};
use serde_json::Value;

use crate::key;
use crate::request::{Arguments, Request};

pub trait Toolbox {
    fn tool_named(&self, name: &str) -> Result<ToolId>;

    /// Fails with a suggestion if the tool takes no such argument.
    fn syntax(&self, tool: ToolId, argument: &str) -> Result<Syntax>;

    /// Converts `value` to the type of the tool's argument.
    fn coerce(&self, tool: ToolId, argument: &str, value: Value) -> Result<Value>;

    /// The same, for a key that belongs to no tool.
    fn coerce_to(&self, scalar: Scalar, key: &str, value: Value) -> Result<Value>;

    fn parse(&self, tool: ToolId, arguments: Arguments) -> Result<Request>;

    /// The arguments that [`Self::parse`] would make this command of.
    fn arguments_of(&self, command: &Command) -> Arguments;

    fn takes(&self, tool: ToolId, argument: &str) -> bool {
        self.syntax(tool, argument).is_ok()
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Scalar {
    Text,
    Flag,
    Count,
    /// Names, each with a text.
    Pairs,
}

/// The language that an argument's text is in. It decides how a parameter's value is quoted there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    Text,
    Selector,
    SelectorOrPoint,
    MenuPath,
    Window,
    List,
}

impl Syntax {
    /// The syntax of an argument with this name, unless its tool says otherwise.
    pub fn of_argument(name: &str) -> Self {
        match name {
            "target"
            | "selector"
            | "expect"
            | key::EXPECT_GONE
            | key::IF
            | key::REJECTED
            | "annotate"
            | "from"
            | "to" => Self::Selector,
            "window" | "to_window" => Self::Window,
            "args" | "modifiers" | "kinds" => Self::List,
            _ => Self::Text,
        }
    }
}

/// The hint for a name that is none of the `known` ones.
pub fn suggest_name<'a>(name: &str, known: impl Iterator<Item = &'a str> + Clone) -> String {
    match closest(name, known.clone()) {
        Some(meant) => format!("did you mean {meant}?"),
        None => format!("use one of: {}", known.collect::<Vec<_>>().join(", ")),
    }
}
