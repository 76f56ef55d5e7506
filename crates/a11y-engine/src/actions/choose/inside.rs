//! `set` on a list, a tab bar or a group of radio buttons, whose choices are all in the tree.

use a11y_core::{Code, Error, Result, Role};

use crate::actions::choose::options::pick_option;
use crate::actions::toggle::{is_selectable, select_item, set_checked};
use crate::input::operation::Operation;
use crate::snapshot::model::Node;
use crate::verify::postcondition::Postcondition;

pub(crate) fn choose_inside(op: &mut Operation, value: &str) -> Result<Postcondition> {
    let mut choices: Vec<Node> = Vec::new();
    if !matches!(op.element().role, Role::Window | Role::Dialog | Role::Document) {
        for node in
            op.node().descendants().filter(|node| node.role == Role::Radio || is_selectable(node))
        {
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
