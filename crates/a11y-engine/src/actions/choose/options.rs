//! What counts as an option, and how one is picked by its name and clicked.

use a11y_core::text::{filter_by_name, normalise, quote_short, truncate};
use a11y_core::{Code, Error, Handle, NodeId, Result, Role, States, Traits, Tree};

use crate::input::operation::Operation;
use crate::input::pointer::fall_back_to_pointer;
use crate::input::target::LiveTarget;
use crate::report::note::PointerReason;

const MAX_LISTED: usize = 30;

pub(super) fn options_in(tree: &Tree) -> Vec<NodeId> {
    let is_option = |role: Role| role.is_item() || role.is_menu_item();
    tree.ids().skip(1).filter(|&id| is_option(tree[id].role)).collect()
}

/// A row goes by its first cell that has text.
pub(crate) fn option_name(tree: &Tree, id: NodeId) -> &str {
    match &*tree[id].name {
        "" => first_text(tree, id),
        name => name,
    }
}

fn first_text(tree: &Tree, id: NodeId) -> &str {
    let mut names = tree.descendants(id).map(|part| &*tree[part].name);
    names.find(|name| !name.is_empty()).unwrap_or_default()
}

/// The one of `choices` that `value` names. `control` is the label of what they are in.
pub(super) fn pick_option(
    tree: &Tree,
    choices: &[NodeId],
    value: &str,
    control: &str,
) -> Result<NodeId> {
    let wanted = quote_short(value);
    let mut named = filter_by_name(value, choices, |id| option_name(tree, id));
    // A page names an option after all that is in it, such as a title and a line of details.
    if named.is_empty() && !value.is_empty() {
        named = filter_by_name(value, choices, |id| first_text(tree, id));
        named.retain(|&id| tree[id].has(Traits::WEB));
    }
    match named[..] {
        [only] if tree[only].is(States::DISABLED) => {
            Err(Error::new(Code::Disabled, format!("{wanted} is disabled in {control}")))
        }
        [only] => Ok(only),
        [] => Err(Error::new(Code::NotFound, format!("{control} has no choice {wanted}"))
            .with_details(list_choices(tree, choices, value))),
        ref several => {
            let message = format!("{control} has {} choices named {wanted}", several.len());
            Err(Error::new(Code::Ambiguous, message).with_hint("click the one that you mean"))
        }
    }
}

/// If there are many, those that start as `value` does come first.
pub(super) fn list_choices(tree: &Tree, choices: &[NodeId], value: &str) -> Vec<String> {
    let mut names: Vec<_> = choices.iter().map(|&id| option_name(tree, id)).collect();
    let mut rest = String::new();
    if names.len() > MAX_LISTED {
        let prefix = normalise(truncate(value, 3));
        names.sort_by_key(|name| !normalise(name).starts_with(&prefix));
        rest = format!(", … of {}", names.len());
    }
    let listed: Vec<_> = names.into_iter().take(MAX_LISTED).map(quote_short).collect();
    let mut lines = vec![format!("choices: {}{rest}", listed.join(", "))];
    if let Some(list) = choices.first().and_then(|&id| tree.parent(id))
        && tree.is_truncated(list)
    {
        lines.push(format!("not all searched: it has {} rows", tree.item_count(list)));
    }
    lines
}

pub(super) fn click_option(op: &mut Operation, option: &Handle) -> Result<()> {
    op.preserving_target(|op| {
        let gone = || Error::new(Code::Stale, "the option went before it could be used");
        op.target = LiveTarget::with_handle(op.read_app()?, option).ok_or_else(gone)?;
        fall_back_to_pointer(op, PointerReason::NoOptionAction)
    })
}
