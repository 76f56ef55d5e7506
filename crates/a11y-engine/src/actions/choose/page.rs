//! `set` on a select, an autocomplete or a list box button that a page has made itself.

use a11y_core::backend::{Action, NativeId};
use a11y_core::keys::{Key, Modifier};
use a11y_core::text::{normalise, quote_short};
use a11y_core::{Code, Element, Error, Fields, NodeId, Result, Role, States, Traits, Tree};

use crate::actions::choose::options::{
    click_option, list_choices, option_name, options_in, pick_option,
};
use crate::actions::choose::page_list::PageList;
use crate::actions::commit::{FieldAccess, commit_field, enter_field};
use crate::actions::field::{check_line_breaks, holds_text, text_postcondition, write_text};
use crate::input::keys::{press_key, with_modifier};
use crate::input::ladder::deliver_to;
use crate::input::operation::Operation;
use crate::report::action::{Finding, Performed};
use crate::report::note::{KeyboardReason, Note};
use crate::runtime::poll::poll_condition;
use crate::snapshot::model::Node;
use crate::snapshot::read::{holds_focus, read_subtree, reread};
use crate::timing::{PAGE_LAG, POLL};
use crate::verify::postcondition::Postcondition;

/// How many elements before a field may show what has been chosen in it.
const MAX_CHIPS: usize = 60;
/// A list that is narrower than this, in pixels, is not the one that a person sees.
const MIN_LIST_SIDE: i32 = 4;

/// An option that has been chosen, and what its list said of that.
#[derive(Clone)]
struct Choice {
    name: String,
    /// The names of all the options.
    offered: Vec<String>,
    was_selected: bool,
    /// Whether it is known to be in the selection of a list that allows several.
    is_added: bool,
}

fn is_chosen(option: &Element) -> bool {
    option.is(States::SELECTED | States::CHECKED)
}

fn names_in(list: &Tree) -> Vec<String> {
    options_in(list).into_iter().map(|id| option_name(list, id).to_owned()).collect()
}

/// The target is a control that cannot be typed into.
pub(crate) fn choose_in_page(op: &mut Operation, value: &str) -> Result<Postcondition> {
    let mut list = PageList::watch(op)?;
    let choice = list.open(op).and_then(|options| choose(op, &mut list, options, value));
    let closed = list.close(op);
    let choice = choice?;
    closed?;
    if let Some(postcondition) = read_back(op, &choice)? {
        return Ok(postcondition);
    }
    // The control shows something else than the option's name, so only its list can tell.
    let is_selected = op.preserving_target(|op| reopen_to_check(op, &choice.name))?;
    Ok(match is_selected {
        Some(true) => Postcondition::verified(chose(op, &choice)),
        None if op.element().value.is_none() => Postcondition::any_change(chose(op, &choice)),
        _ => Postcondition::required(chose(op, &choice), quote_short(&choice.name), |_| false),
    })
}

/// The target is a list that has opened by itself. This waits for it to close.
pub(crate) fn choose_in_open_list(op: &mut Operation, value: &str) -> Result<()> {
    let list = read_subtree(&op.reader, op.element())?;
    let option = &list[pick_option(&list, &options_in(&list), value, &op.label())?];
    deliver_to(op, option, &Action::Choose, |op| click_option(op, &option.handle))?;
    op.poll_until(|op| Ok(op.peek()?.find(&list[0].handle).is_none())).map(drop)
}

/// The target is a field that offers its options as it is typed into, and may accept nothing but one of
/// them.
pub(super) fn choose_by_typing(op: &mut Operation, value: &str) -> Result<Postcondition> {
    check_line_breaks(op, value)?;
    let mut list = PageList::watch(op)?;
    let access = enter_field(op)?;
    let mut offered = Vec::new();
    let choice = write_text(op, &access, value)
        .and_then(|()| wait_for_option(op, &mut list, value, &mut offered))
        .and_then(|options| {
            options.map(|options| choose(op, &mut list, options, value)).transpose()
        });
    // What was typed only served to find the option, and must not stay in a field that keeps no value.
    let is_only_filter = match &choice {
        Ok(choice) => choice.as_ref().is_some_and(|choice| choice.is_added),
        Err(error) => matches!(error.code(), Code::Ambiguous | Code::Disabled),
    };
    if is_only_filter && op.element().value.as_deref() == Some("") {
        clear_filter(op, list.window)?;
    }
    let has_closed = !list.is_open(op).unwrap_or(true);
    let choice = match choice {
        Ok(Some(choice)) if has_closed || choice.is_added => {
            list.close(op)?;
            choice
        }
        // The text is only typed so far. A page that wants an option drops it as the field is left.
        unchosen => {
            let left = leave(op, &list, access);
            let choice = unchosen?;
            left?;
            let Some(choice) = choice else { return typed_only(op, value, offered) };
            choice
        }
    };
    if let Some(postcondition) = read_back(op, &choice)? {
        return Ok(postcondition);
    }
    // A field may keep only the title of an option, or show more than the option did.
    let (shown, value) = (reread(&op.reader, op.element(), Fields::VALUE)?.value, value.to_owned());
    Ok(match shown {
        Some(shown) if has_closed && !shown.is_empty() && shown != value => {
            Postcondition::any_change(chose(op, &choice))
        }
        _ => text_postcondition(op, &value),
    })
}

/// The field gets the keys, even while a highlighted option is said to have the focus.
fn clear_filter(op: &mut Operation, window: NativeId) -> Result<()> {
    let is_empty = |op: &mut Operation| {
        Ok(reread(&op.reader, op.element(), Fields::VALUE)?
            .value
            .is_none_or(|text| text.is_empty()))
    };
    // In an empty field, Backspace would remove the last choice.
    if !is_empty(op)? {
        press_key(op, window, with_modifier(Modifier::Cmd, Key::Char('a')))?;
        press_key(op, window, Key::Backspace)?;
        op.poll_until(is_empty)?;
    }
    Ok(())
}

/// Leaves the field as a person would, with its list closed.
fn leave(op: &mut Operation, list: &PageList, access: FieldAccess) -> Result<()> {
    // While an option is highlighted, the field cannot be seen to lose the focus.
    if !holds_focus(&op.reader, op.element()) {
        list.close(op)?;
    }
    commit_field(op, access)?;
    list.close(op)
}

/// Returns the list once it has the option and has stopped changing, since the option must not move from
/// under the pointer. `offered` gets the lines that describe the last list that lacked it.
fn wait_for_option(
    op: &mut Operation,
    list: &mut PageList,
    value: &str,
    offered: &mut Vec<String>,
) -> Result<Option<Tree>> {
    let (mut previous, mut latest) = (Vec::new(), None);
    op.poll_until(|op| {
        latest = list.read(op)?;
        let names = latest.as_ref().map(names_in).unwrap_or_default();
        let is_still = std::mem::replace(&mut previous, names.clone()) == names;
        let lacking = latest.take_if(|options| {
            pick_option(options, &options_in(options), value, "")
                .is_err_and(|error| error.code() == Code::NotFound)
        });
        if let Some(options) = lacking {
            *offered = list_choices(&options, &options_in(&options), value);
        }
        Ok(is_still && latest.is_some())
    })?;
    Ok(latest)
}

fn typed_only(op: &mut Operation, value: &str, offered: Vec<String>) -> Result<Postcondition> {
    // A page may drop the text only a moment after the field was left.
    let is_dropped = poll_condition(&op.call().within(PAGE_LAG), POLL, || {
        Ok(reread(&op.reader, op.element(), Fields::VALUE)
            .is_ok_and(|now| !holds_text(&now, value)))
    })?;
    let choices = offered.into_iter().filter(|_| is_dropped).map(Finding::OutlineLine);
    Ok(text_postcondition(op, value).with_findings(choices.collect()))
}

/// Chooses in the open list, and waits for the page to react.
fn choose(
    op: &mut Operation,
    list: &mut PageList,
    mut options: Tree,
    value: &str,
) -> Result<Choice> {
    options.load([0], Fields::BOUNDS, op.call())?;
    // A list that builds only some options may expose undrawn copies of them, which take no click.
    let is_drawn =
        options[0].bounds.is_some_and(|size| size.width.min(size.height) >= MIN_LIST_SIDE);
    let may_have_more = options.is_truncated(0) || !is_drawn;
    let picked = match pick_option(&options, &options_in(&options), value, &op.label()) {
        Err(error) if error.code() == Code::NotFound && may_have_more => None,
        picked => Some(picked?),
    };
    let drawn = picked.filter(|_| is_drawn);
    let (options, id) = match drawn {
        Some(id) => (options, id),
        None => highlight(op, list, options, value)?,
    };
    let (option, name) = (&options[id], option_name(&options, id).to_owned());
    let chosen_count = options_in(&options).iter().filter(|&&id| is_chosen(&options[id])).count();
    let is_multiple = options[0].has(Traits::MULTI_SELECT) || chosen_count > 1;
    let was_selected = is_chosen(option);
    let mut choice = Choice { name, offered: names_in(&options), was_selected, is_added: false };
    // A second click would take it out of the selection.
    if was_selected && (is_multiple || count_beside(op.node(), &choice.name) > 0) {
        return Ok(Choice { is_added: true, ..choice });
    }
    if drawn.is_none() {
        press_key(op, list.window, Key::Enter)?;
    } else if op.element().is(States::EDITABLE | States::READONLY) {
        // The option's own action may take the focus from the field, and so close the list first.
        match click_option(op, &option.handle) {
            // The browser's own suggestions may lie over the page's.
            Err(error) if error.code() == Code::Occluded && !error.was_sent() => {
                deliver_to(op, option, &Action::Choose, |_| Err(error))?
            }
            clicked => clicked?,
        }
    } else {
        deliver_to(op, option, &Action::Choose, |op| click_option(op, &option.handle))?;
    }
    op.poll_until(|op| {
        choice.is_added =
            is_multiple && list.read(op)?.is_some_and(|now| has_chosen(&now, &choice.name));
        Ok(choice.is_added || !list.is_open(op)?)
    })?;
    if choice.is_added {
        poll_condition(&op.call().within(PAGE_LAG), POLL, || Ok(!list.is_open(op)?))?;
    }
    Ok(choice)
}

fn has_chosen(list: &Tree, name: &str) -> bool {
    options_in(list).into_iter().any(|id| is_chosen(&list[id]) && option_name(list, id) == name)
}

/// Moves through the list with the arrow keys until the option is highlighted.
fn highlight(
    op: &mut Operation,
    list: &mut PageList,
    mut options: Tree,
    value: &str,
) -> Result<(Tree, NodeId)> {
    op.note(Note::UsedKeyboard(KeyboardReason::NoChooseAction));
    let current =
        |list: &Tree| options_in(list).into_iter().rfind(|&id| list[id].is(States::FOCUSED));
    let place =
        |list: &Tree| current(list).map(|id| (list[id].position, option_name(list, id).to_owned()));
    for key in [Key::Down, Key::Up] {
        let mut passed = Vec::new();
        while !passed.contains(&place(&options)) {
            let wanted = pick_option(&options, &options_in(&options), value, "").ok();
            let key = match wanted.zip(current(&options)) {
                Some((wanted, at)) if wanted == at => return Ok((options, at)),
                Some((wanted, at)) if wanted < at => Key::Up,
                Some(_) => Key::Down,
                None => key,
            };
            let before = place(&options);
            press_key(op, list.window, key)?;
            let has_moved = |now: &Tree| place(now).is_some() && place(now) != before;
            options = op.poll(|op| Ok(list.read(op)?.filter(has_moved)))?.unwrap_or(options);
            passed.push(before);
        }
        if passed.len() >= options.item_count(0) {
            break;
        }
    }
    let message = format!("the arrow keys reached no {} in {}", quote_short(value), op.label());
    Err(Error::new(Code::NotFound, message).with_hint("click it, and read its list"))
}

fn chose(op: &Operation, choice: &Choice) -> Performed {
    Performed::ChoseOption { control: op.label(), option: choice.name.clone() }
}

/// What a control shows as its value. A button has only its name.
fn shown_by(control: Node) -> String {
    match &control.value {
        Some(value) => value.clone(),
        None => control.subtree().map(|part| &*part.element().name).collect::<Vec<_>>().join(" "),
    }
}

/// Whether `shown` has the chosen option's name as whole words, and not as part of another option's name.
fn mentions(shown: &str, choice: &Choice) -> bool {
    let shown = normalise(shown);
    let is_in = |name: &str| {
        shown.match_indices(name).any(|(start, _)| {
            !shown[..start].ends_with(char::is_alphanumeric)
                && !shown[start + name.len()..].starts_with(char::is_alphanumeric)
        })
    };
    let name = normalise(&choice.name);
    let mut others = choice.offered.iter().map(|other| normalise(other));
    is_in(&name) && !others.any(|other| other != name && other.contains(&name) && is_in(&other))
}

/// How often a text or a chip with this name stands by the control. Many fields stay empty, and have
/// their choices drawn there.
fn count_beside(control: Node, name: &str) -> usize {
    let Some(parent) = control.parent().filter(|_| control.value.as_deref() == Some("")) else {
        return 0;
    };
    let siblings: Vec<_> = parent.children().collect();
    let (before, after) =
        siblings.split_at(siblings.partition_point(|node| node.index() < control.index()));
    let is_part = |node: &&Node| {
        !node.role.has_value() && !matches!(node.role, Role::Heading | Role::Listbox | Role::Table)
    };
    let near = before.iter().rev().take(MAX_CHIPS).take_while(is_part);
    let near = near.chain(after.iter().skip(1).take(1).take_while(is_part));
    // A box around the field may have the choice as its tooltip.
    let wrapper = Some(parent).filter(|parent| parent.role == Role::Group);
    near.flat_map(|node| node.subtree()).chain(wrapper).filter(|part| part.name == name).count()
}

/// None if the control does not come to show the choice.
fn read_back(op: &mut Operation, choice: &Choice) -> Result<Option<Postcondition>> {
    let (before, wanted) = (shown_by(op.node()), choice.clone());
    let is_shown = move |control: Node| {
        let shown = shown_by(control);
        // A button's label may have the name in it, whatever is chosen.
        shown == wanted.name
            || ((shown != before || wanted.was_selected) && mentions(&shown, &wanted))
    };
    let (count_before, mut is_gone) = (count_beside(op.node(), &choice.name), false);
    let shown_in_control = op.poll(|op| {
        let now = op.peek()?;
        let control =
            now.find(&op.element().handle).or_else(|| Some(now.node(op.target.find_in(&now)?)));
        is_gone = control.is_none();
        // A button that was hidden may come back as a new element with a new name. It gets the focus back.
        let is_successor = |node: &Node| {
            node.is(States::FOCUSED)
                && node.role == op.element().role
                && node.has(Traits::OPENS_MENU)
                && op.snapshot().find(&node.handle).is_none()
        };
        Ok(match control {
            None if now.nodes().find(is_successor).is_some_and(&is_shown) => Some(false),
            Some(control) if is_shown(control) => Some(true),
            Some(control)
                if choice.is_added || count_beside(control, &choice.name) > count_before =>
            {
                Some(false)
            }
            _ => None,
        })
    })?;
    let performed = chose(op, choice);
    Ok(match shown_in_control {
        Some(false) => Some(Postcondition::verified(performed)),
        None if !is_gone => None,
        _ => Some(Postcondition::required(performed, quote_short(&choice.name), is_shown)),
    })
}

/// Whether the option is selected. None if the list marks no option at all.
fn reopen_to_check(op: &mut Operation, name: &str) -> Result<Option<bool>> {
    op.rebaseline()?;
    let mut list = PageList::watch(op)?;
    let options = list.open(op);
    list.close(op)?;
    let is_marked = |list: &Tree| options_in(list).into_iter().any(|id| is_chosen(&list[id]));
    Ok(options.ok().filter(is_marked).map(|options| has_chosen(&options, name)))
}
