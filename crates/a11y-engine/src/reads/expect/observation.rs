//! What one reading of an app says of an assertion.

use crate::snapshot::labels::value_line_of;
use crate::snapshot::model::Node;
use crate::snapshot::reader::Reader;

pub(crate) struct Observation {
    /// None if the app does not tell enough.
    pub(crate) holds: Option<bool>,
    /// What was seen, in a few words.
    pub(crate) seen: String,
    pub(crate) details: Vec<String>,
}

impl Observation {
    pub(crate) fn new(holds: Option<bool>, seen: String) -> Self {
        Self { holds, seen, details: Vec::new() }
    }
}

pub(crate) fn there_is(reader: &Reader, node: Node) -> String {
    format!("there is {}", value_line_of(reader, node))
}
