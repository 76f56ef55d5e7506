//! How a tool is declared.

use a11y_core::Result;
use a11y_flow::{Request, Syntax};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

/// The most that a tool can do. A client may use it to decide whether to ask the person.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Impact {
    Reads,
    /// It may scroll, or move the pointer, and destroys nothing.
    Moves,
    /// It may replace a file or the clipboard, or close a window.
    Replaces,
    /// Whatever an app or a page then does.
    Anything,
}

/// A tool's arguments. The doc comments of its fields are what agents and `--help` show.
pub(crate) trait Spec: DeserializeOwned + JsonSchema {
    const ABOUT: &str;
    /// In the shell these come first, without flags.
    const POSITIONAL: &[&str] = &[];
    /// By default it is `Anything` for a tool that mutates, and `Reads` for the others.
    const IMPACT: Option<Impact> = None;
    /// Whether it takes `screenshot` and `confirm`. A tool that does not mutate never does.
    const TAKES_CALL_OPTIONS: bool = true;
    /// The arguments whose syntax is not the usual one for their name.
    const SYNTAX: &[(&str, Syntax)] = &[];

    /// Checks whatever can be checked without a desktop.
    fn into_request(self) -> Result<Request>;
}
