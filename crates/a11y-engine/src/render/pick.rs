//! The reply with the element at a point.

use serde::Serialize;

use crate::report::element::ElementInfo;
use crate::report::read::PickReport;

/// The element at a point.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Picked {
    /// A selector that matches only it, and that is likely to do so after a restart.
    pub selector: String,
    /// Its window, as `window` takes it.
    pub window: String,
    /// The element.
    pub element: ElementInfo,
    /// The lines as they print.
    pub lines: Vec<String>,
}

pub(crate) fn render_pick(PickReport { line, element, selector, window }: PickReport) -> Picked {
    let mut lines = vec![line, format!("selector: {selector}"), format!("window: {window}")];
    if selector.contains(":nth(") && !selector.starts_with("row:has(") {
        lines.push("it has nothing but its position to go by".to_owned());
    }
    Picked { selector, window: window.to_string(), element, lines }
}
