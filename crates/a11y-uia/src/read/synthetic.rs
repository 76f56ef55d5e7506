//! Elements that have no object in the app: the rows and cells that a framework leaves out.

use a11y_core::{Branch, Element, Fields, Handle, Rect, Role, States};

/// In a synthetic element's key, it follows the key of the element that it was made for.
const MARK: char = '#';
const CELL: &str = "cell";

/// The element that a synthetic one was made for. `None` for a real element.
pub(crate) fn owner(handle: &Handle) -> Option<Handle> {
    let (key, _) = handle.key.split_once(MARK)?;
    Some(Handle { app: handle.app, key: key.into() })
}

fn container(owner: &Handle, suffix: &str, role: Role, children: Vec<Branch>) -> Branch {
    let handle = Handle { app: owner.app, key: format!("{}{MARK}{suffix}", owner.key).into() };
    let mut element = Element::new(handle, role, "");
    let states = || children.iter().map(|child| child.element.states);
    element.states = (states().collect::<States>() & (States::SELECTABLE | States::SELECTED))
        | (states().reduce(States::intersection).unwrap_or_default() & States::OFFSCREEN);
    element.bounds = children.iter().filter_map(|child| child.element.bounds).reduce(Rect::union);
    element.origin = children.iter().find_map(|child| child.element.origin);
    element.loaded = Fields::all();
    Branch { element, children }
}

pub(super) fn leaf(owner: &Handle, suffix: &str, role: Role, name: &str) -> Branch {
    let mut leaf = container(owner, suffix, role, Vec::new());
    leaf.element.name = name.to_owned();
    leaf
}

/// Creates a row around `cells`. `number` is `None` for the header row.
pub(super) fn row(table: &Handle, number: Option<usize>, cells: Vec<Branch>) -> Branch {
    let suffix = number.map_or("head".to_owned(), |number| number.to_string());
    container(table, &suffix, Role::Row, cells.into_iter().map(in_cell).collect())
}

/// Puts a part of a row in a cell, unless it is one.
pub(super) fn in_cell(mut part: Branch) -> Branch {
    if part.element.role.is_cell() {
        return part;
    }
    let (handle, column) = (part.element.handle.clone(), part.element.column.take());
    let mut cell = container(&handle, CELL, Role::Cell, vec![part]);
    cell.element.column = column;
    cell
}
