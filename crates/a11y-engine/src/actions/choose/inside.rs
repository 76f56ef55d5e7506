//! `set` on a list, a tab bar or a group of radio buttons, which holds its choices itself.

use std::ops::ControlFlow;

use a11y_core::text::{filter_by_name, quote_short};
use a11y_core::{Code, Error, Result, Role};

use crate::actions::choose::options::{option_name, pick_option};
use crate::actions::toggle::{is_selectable, select_item, set_checked};
use crate::input::operation::Operation;
use crate::input::reveal::show_row;
use crate::render::label::to_lines;
use crate::snapshot::model::Node;
use crate::snapshot::rows::{can_scan, scan_table};
use crate::verify::postcondition::Postcondition;

pub(crate) fn choose_inside(op: &mut Operation, value: &str) -> Result<Postcondition> {
    if can_scan(op.element()) && op.node().is_truncated() {
        scroll_to_choice(op, value)?;
    }
    let mut choices: Vec<Node> = Vec::new();
    if !matches!(op.element().role, Role::Window | Role::Dialog | Role::Document) {
        for node in op.node().descendants().filter(is_choice) {
            // A tab's page may hold choices of its own.
            if !choices.last().is_some_and(|last| last.role == Role::Tab && last.contains(node)) {
                choices.push(node);
            }
        }
    }
    if choices.is_empty() {
        let message = format!("{} holds no value that can be set", op.label());
        return Err(Error::new(Code::Unsupported, message)
            .with_hint("click it, or set a control inside it"));
    }
    let choices: Vec<_> = choices.into_iter().map(Node::index).collect();
    op.narrow_to(pick_option(op.snapshot().tree(), &choices, value, &op.label())?)?;
    if op.element().role == Role::Radio { set_checked(op, true) } else { select_item(op) }
}

fn is_choice(node: &Node) -> bool {
    node.role == Role::Radio || is_selectable(node)
}

/// Of a long list, the tree has only the rows in view. This looks through the others, and brings the
/// one that `value` names into view.
fn scroll_to_choice(op: &mut Operation, value: &str) -> Result<()> {
    let tree = op.snapshot().tree();
    if op
        .node()
        .descendants()
        .filter(is_choice)
        .any(|item| option_name(tree, item.index()) == value)
    {
        return Ok(());
    }
    let mut rows = Vec::new();
    let until = op.call().within(op.timeout());
    let unsearched = scan_table(&op.reader, op.element(), None, &until, |view| {
        let tree = &view.tree;
        rows.extend(tree.items(0).map(|(row, item)| (row, option_name(tree, item).to_owned())));
        let is_found = rows.iter().any(|(_, name)| name == value);
        Ok(if is_found { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    })?;
    let rows: Vec<_> = rows.iter().map(|(row, name)| (*row, name.as_str())).collect();
    let (label, wanted) = (op.label(), quote_short(value));
    match filter_by_name(value, &rows, |(_, name)| name)[..] {
        [(row, _)] => show_row(op, row).map(drop),
        [] => Err(Error::new(Code::NotFound, format!("{label} has no choice {wanted}"))
            .with_details(to_lines(unsearched))
            .with_hint("read it with search, for a part of the name")
            .with_program_hint("search it for a part of the name")),
        ref several => {
            let message = format!("{label} has {} choices named {wanted}", several.len());
            Err(Error::new(Code::Ambiguous, message)
                .with_hint("read it with search, and click the one that you mean")
                .with_program_hint("search it, and click the one that you mean"))
        }
    }
}
