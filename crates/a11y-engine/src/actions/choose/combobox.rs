//! `set` on a combo box.

use a11y_core::backend::{Action, NativeId};
use a11y_core::keys::Key;
use a11y_core::text::quote_short;
use a11y_core::{Code, Error, Result, Role, States, Traits, Tree};

use crate::actions::activate::activate;
use crate::actions::choose::options::{click_option, option_name, options_in, pick_option};
use crate::actions::choose::page::{choose_by_typing, choose_in_page};
use crate::actions::drop_down::verify_by_probe;
use crate::actions::field::set_text;
use crate::input::foreground::{Raise, bring_forward};
use crate::input::keys::{press_key, press_repeatedly};
use crate::input::ladder::{deliver_to, try_deliver_to};
use crate::input::operation::Operation;
use crate::report::action::Performed;
use crate::report::note::{KeyboardReason, Note};
use crate::snapshot::model::Node;
use crate::snapshot::read::{read_subtree, read_subtree_with_hidden};
use crate::verify::postcondition::Postcondition;

/// The arrow keys skip separators and disabled options, so they may overshoot.
const MAX_CORRECTIONS: usize = 5;

pub(crate) fn choose_in_combobox(op: &mut Operation, value: &str) -> Result<Postcondition> {
    let (combo, label) = (op.element().clone(), op.label());
    let field = op.node().subtree().find(|part| part.is(States::EDITABLE)).map(Node::index);
    let closed = read_subtree_with_hidden(&op.reader, &combo)?;
    let choices = options_in(&closed);
    let picked = (!choices.is_empty()).then(|| pick_option(&closed, &choices, value, &label));
    let shows = |name: &str| combo.value.as_deref() == Some(name);
    // In a page, the action of an option that is chosen already would deselect it.
    let may_be_chosen = combo.has(Traits::WEB) && combo.value.is_none();
    let may_be_only_typed = combo.has(Traits::WEB) && field.is_some() && combo.is(States::EXPANDED);
    let chosen = match (picked, field) {
        _ if shows(value) && !may_be_only_typed => value.to_owned(),
        (Some(Ok(option)), _)
            if shows(option_name(&closed, option))
                || (!may_be_chosen && try_deliver_to(op, &closed[option], &Action::Choose)?) =>
        {
            option_name(&closed, option).to_owned()
        }
        (_, Some(field)) => {
            op.narrow_to(field)?;
            // In a search form, choosing a suggestion would start the search.
            let offers_options =
                combo.has(Traits::WEB) && op.node().closest(Role::Search).is_none();
            return if offers_options && !value.is_empty() {
                choose_by_typing(op, value)
            } else {
                set_text(op, value)
            };
        }
        (Some(Err(error)), None) => return Err(error),
        (_, None) if combo.unread.is_some() => {
            let message = format!("the toolkit does not expose the choices of {label}");
            return Err(Error::new(Code::Unsupported, message)
                .with_hint("click it, then choose with the arrow keys and Enter"));
        }
        (None, None) if combo.has(Traits::WEB) => return choose_in_page(op, value),
        (_, None) => choose_in_popup(op, value)?,
    };
    if combo.has(Traits::UNREAD_VALUE) {
        return verify_by_probe(op, label, chosen);
    }
    if choices.is_empty() && field.is_none() && combo.value.is_none() {
        return Ok(Postcondition::unreadable(Performed::ChoseOption {
            control: label,
            option: chosen,
        }));
    }
    Ok(Postcondition::required(Performed::Set(label), quote_short(&chosen), move |node| {
        node.subtree().any(|part| part.value.as_ref() == Some(&chosen))
    }))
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
