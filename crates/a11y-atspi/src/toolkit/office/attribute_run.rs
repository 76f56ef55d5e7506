//! Reads where a paragraph's attributes change.

use std::collections::HashMap;

use crate::protocol::reply::Reply;

/// A stretch of a paragraph that has the same attributes, in the app's offsets.
pub(super) struct AttributeRun {
    pub(super) start: i32,
    pub(super) end: i32,
    pub(super) is_deleted: bool,
    pub(super) is_subscript: bool,
}

impl AttributeRun {
    pub(super) fn parse(reply: &Reply) -> Option<Self> {
        let (attributes, start, end): (HashMap<String, String>, i32, i32) = reply.get()?;
        let change = attributes.get("text-tracked-change");
        let is_subscript = attributes
            .get("vertical-align")
            .is_some_and(|align| align == "sub" || align.starts_with('-'));
        Some(Self {
            start,
            end,
            is_subscript,
            is_deleted: change.is_some_and(|change| change == "deletion"),
        })
    }
}
