//! UI Automation's part of a dump file. Elements refer to each other by their index in one list.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::property::Value;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct RawTree {
    /// The element of each window, by the window's handle.
    pub(super) windows: BTreeMap<u64, usize>,
    /// The windows of the pages in each window.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) pages: BTreeMap<u64, Vec<u64>>,
    pub(super) elements: Vec<RawElement>,
}

/// What is `None` was not asked for, or the app did not give it.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct RawElement {
    /// A property that is absent is false, 0 or empty.
    pub(super) properties: BTreeMap<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) children: Option<Vec<usize>>,
    /// It is set only for the cells of a large table.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) parent: Option<usize>,
    /// What the Value pattern gives.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) value: Option<String>,
    /// What the Text pattern gives.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) selected_name: Option<String>,
    /// The row, the column and the element of each cell that a large table was asked for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) cells: Vec<[usize; 3]>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) column_headers: Vec<usize>,
}
