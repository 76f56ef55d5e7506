//! Keys, which identify an app's objects and our synthetic elements.

use std::ops::Range;
use std::sync::Arc;

use a11y_core::Element;

use crate::protocol::constants::NULL_PATH;

/// An object's address: its D-Bus path, prefixed by its bus name if another process owns it. A
/// synthetic element, such as a row that the app has no object for, has its parent's key followed
/// by `#` and a suffix.
pub(crate) type Key = Arc<str>;

/// The key of the object that currently represents an element.
pub(crate) fn address(element: &Element) -> &Key {
    element.address.as_ref().unwrap_or(&element.handle.key)
}

/// The key for a bus name and path that `app` gave us, or `None` for the null object.
pub(crate) fn key_of(app: &str, name: &str, path: &str) -> Option<Key> {
    let is_app_object = name == app || name.is_empty();
    (path != NULL_PATH)
        .then(|| if is_app_object { path.into() } else { format!("{name}{path}").into() })
}

/// The table and the row number in the key of a synthetic row.
pub(crate) fn parse_row(key: &str) -> Option<(Key, usize)> {
    let (table, row) = key.split_once('#')?;
    let number = row.split_once('@').map_or(row, |(number, _)| number);
    Some((table.into(), number.parse().ok()?))
}

/// The object and the character range in the key of a synthetic text run.
pub(crate) fn parse_text_run(key: &str) -> Option<(Key, Range<usize>)> {
    let (object, range) = key.split_once("#t")?;
    let (start, end) = range.split_once('-')?;
    Some((object.into(), start.parse().ok()?..end.parse().ok()?))
}
