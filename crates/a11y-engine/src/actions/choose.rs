//! `set` on a control whose value is one of several: a combo box, a list, tabs or radio buttons.

use a11y_core::backend::{Action, NativeId};
use a11y_core::keys::Key;
use a11y_core::text::{filter_by_name, normalise, quote_short, truncate};
use a11y_core::{Code, Error, Handle, NodeId, Result, Role, States, Traits, Tree};

use crate::actions::activate::activate;
use crate::actions::commit::{commit_field, enter_field};
use crate::actions::field::{check_line_breaks, set_text, text_postcondition, write_text};
use crate::actions::toggle::{is_selectable, select_item, set_checked};
use crate::input::foreground::{Raise, bring_forward};
use crate::input::keys::{press_key, press_repeatedly};
use crate::input::ladder::{deliver_to, try_deliver_to};
use crate::input::operation::Operation;
use crate::input::pointer::fall_back_to_pointer;
use crate::input::target::LiveTarget;
use crate::report::action::Performed;
use crate::report::note::{KeyboardReason, Note, PointerReason};
use crate::snapshot::model::Node;
use crate::snapshot::read::{read_subtree, read_subtree_with_hidden};
use crate::verify::postcondition::Postcondition;

const MAX_LISTED: usize = 30;
/// The arrow keys skip separators and disabled options, so they may overshoot.
const MAX_CORRECTIONS: usize = 5;

fn options_in(tree: &Tree) -> Vec<NodeId> {
    let is_option = |role: Role| {
        matches!(role, Role::Option | Role::ListItem | Role::Row) || role.is_menu_item()
    };
    tree.ids().skip(1).filter(|&id| is_option(tree[id].role)).collect()
}

/// A row goes by its first cell that has text.
fn option_name(tree: &Tree, id: NodeId) -> &str {
    tree.subtree(id).map(|part| &*tree[part].name).find(|name| !name.is_empty()).unwrap_or_default()
}

/// The one of `choices` that `value` names. `control` is the label of what they are in.
fn pick_option(tree: &Tree, choices: &[NodeId], value: &str, control: &str) -> Result<NodeId> {
    let wanted = quote_short(value);
    match filter_by_name(value, choices, |id| option_name(tree, id))[..] {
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
fn list_choices(tree: &Tree, choices: &[NodeId], value: &str) -> Vec<String> {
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

/// For a list, a tab bar or a group of radio buttons.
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

pub(crate) fn choose_in_combobox(op: &mut Operation, value: &str) -> Result<Postcondition> {
    let (combo, label) = (op.element().clone(), op.label());
    let field = op.node().subtree().find(|part| part.is(States::EDITABLE)).map(Node::index);
    let closed = read_subtree_with_hidden(&op.reader, &combo)?;
    let choices = options_in(&closed);
    let picked = (!choices.is_empty()).then(|| pick_option(&closed, &choices, value, &label));
    let shows = |name: &str| combo.value.as_deref() == Some(name);
    // In a page, the action of an option that is chosen already would deselect it.
    let may_be_chosen = combo.has(Traits::WEB) && combo.value.is_none();
    let chosen = match (picked, field) {
        _ if shows(value) => value.to_owned(),
        (Some(Ok(option)), _)
            if shows(option_name(&closed, option))
                || (!may_be_chosen && try_deliver_to(op, &closed[option], &Action::Choose)?) =>
        {
            option_name(&closed, option).to_owned()
        }
        (_, Some(field)) => {
            op.narrow_to(field)?;
            return type_in_combobox(op, value);
        }
        (Some(Err(error)), None) => return Err(error),
        (_, None) if combo.unread.is_some() => {
            let message = format!("the toolkit does not expose the choices of {label}");
            return Err(Error::new(Code::Unsupported, message)
                .with_hint("click it, then choose with the arrow keys and Enter"));
        }
        (_, None) => choose_in_popup(op, value)?,
    };
    if choices.is_empty() && field.is_none() && combo.value.is_none() && !combo.has(Traits::WEB) {
        return Ok(Postcondition::unreadable(Performed::ChoseOption {
            control: label,
            option: chosen,
        }));
    }
    Ok(Postcondition::required(Performed::Set(label), quote_short(&chosen), move |node| {
        node.subtree().any(|part| part.value.as_ref() == Some(&chosen))
    }))
}

/// The target is the field of a combo box. In a page, that offers its options only as it is typed into,
/// and may accept nothing but one of them.
fn type_in_combobox(op: &mut Operation, value: &str) -> Result<Postcondition> {
    // In a search form, choosing a suggestion would start the search.
    if !op.element().has(Traits::WEB)
        || op.node().closest(Role::Search).is_some()
        || value.is_empty()
    {
        return set_text(op, value);
    }
    check_line_breaks(op, value)?;
    let access = enter_field(op)?;
    write_text(op, &access, value)?;
    let offered = op.poll(|op| {
        let Some(list) = open_list(op)? else { return Ok(None) };
        let option = pick_option(&list, &options_in(&list), value, "").ok();
        Ok(option
            .map(|option| (list[option].handle.clone(), option_name(&list, option).to_owned())))
    })?;
    let Some((option, name)) = offered else {
        commit_field(op, access)?;
        return Ok(text_postcondition(op, value));
    };
    click_option(op, &option)?;
    Ok(text_postcondition(op, &name))
}

fn click_option(op: &mut Operation, option: &Handle) -> Result<()> {
    op.preserving_target(|op| {
        let gone = || Error::new(Code::Stale, "the option went before it could be used");
        op.target = LiveTarget::with_handle(op.read_app()?, option).ok_or_else(gone)?;
        fall_back_to_pointer(op, PointerReason::NoOptionAction)
    })
}

/// The combo box's list, if it is showing. It may be anywhere in the app.
fn open_list(op: &mut Operation) -> Result<Option<Tree>> {
    match read_subtree(&op.reader, op.element()) {
        Ok(own) if options_in(&own).iter().any(|&id| !own[id].is(States::OFFSCREEN)) => {
            return Ok(Some(own));
        }
        // A page may hide its combo box while the list is open.
        Err(error) if error.code() != Code::Stale => return Err(error),
        _ => {}
    }
    let now = op.peek()?;
    let is_new_list = |node: &Node| {
        matches!(node.role, Role::Listbox | Role::Table)
            && op.snapshot().find(&node.handle).is_none()
    };
    let list = now.nodes().find(is_new_list).and_then(|list| read_subtree(&op.reader, &list).ok());
    Ok(list.filter(|list| !options_in(list).is_empty()))
}

/// Opens the list and chooses as a person would, and returns the option's name. The list is closed
/// again whatever happens.
fn choose_in_popup(op: &mut Operation, value: &str) -> Result<String> {
    let window = bring_forward(op, Raise::IfUnfocused)?;
    if open_list(op)?.is_none() {
        activate(op)?;
    }
    let Some(list) = op.poll(open_list)? else {
        let message = format!("opened {}, but it showed no choices", op.label());
        return Err(Error::new(Code::Unsupported, message)
            .with_hint("read the window, and click the choice")
            .after_sending());
    };
    let chosen = choose_in_list(op, window, &list, value);
    if chosen.is_err() && open_list(op).is_ok_and(|list| list.is_some()) {
        press_key(op, window, Key::Escape)?;
        op.poll_until(|op| Ok(open_list(op)?.is_none()))?;
    }
    chosen
}

fn choose_in_list(
    op: &mut Operation,
    window: NativeId,
    list: &Tree,
    value: &str,
) -> Result<String> {
    let id = pick_option(list, &options_in(list), value, &op.label())?;
    let (option, name) = (&list[id], option_name(list, id));
    deliver_to(op, option, &Action::Choose, |op| {
        // Such a list does not say which option the arrow keys have highlighted.
        if option.traits.intersects(Traits::WEB | Traits::NO_HIGHLIGHT) {
            click_option(op, &option.handle)
        } else {
            choose_by_arrows(op, window, list.clone(), name)
        }
    })?;
    Ok(name.to_owned())
}

fn choose_by_arrows(
    op: &mut Operation,
    window: NativeId,
    mut list: Tree,
    name: &str,
) -> Result<()> {
    op.note(Note::UsedKeyboard(KeyboardReason::NoChooseAction));
    // How many options below the highlighted one the wanted one is.
    let distance = |list: &Tree| {
        let options = options_in(list);
        let position = |state| options.iter().position(|&id| list[id].is(state));
        let wanted = options.iter().position(|&id| option_name(list, id) == name)?;
        let highlighted = position(States::SELECTED).or(position(States::FOCUSED));
        Some(wanted as isize - highlighted.map_or(-1, |index| index as isize))
    };
    for _ in 0..MAX_CORRECTIONS {
        let Some(steps) = distance(&list) else { break };
        if steps == 0 {
            return press_key(op, window, Key::Enter);
        }
        press_repeatedly(
            op,
            window,
            if steps > 0 { Key::Down } else { Key::Up },
            steps.unsigned_abs(),
        )?;
        // Some lists start from their first option, so the first key may only reach the selected one.
        list = op
            .poll(|op| Ok(open_list(op)?.filter(|now| distance(now) != Some(steps))))?
            .unwrap_or(list);
    }
    let message = format!("the arrow keys did not reach {} in {}", quote_short(name), op.label());
    Err(Error::new(Code::Unsupported, message)
        .with_hint("click it to open it, then click the choice"))
}
