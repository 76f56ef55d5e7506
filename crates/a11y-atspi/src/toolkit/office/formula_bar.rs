//! Moving about a sheet, and Calc's formula bar.
//!
//! The bar's input line takes `SetTextContents`, but that now and then loses the text or crashes Calc.
//! It is only ever read.

use std::time::Duration;

use a11y_core::backend::Delivery;
use a11y_core::range::{cell_name, parse_cell};
use a11y_core::{Code, Element, Error, Result, Role};
use atspi::{Role as Native, State};

use super::sheet::{ask_each, cells};
use crate::act::do_action;
use crate::call::{ACCESSIBLE, Arguments, Call, EDITABLE_TEXT, Key, Reply};
use crate::fields::get_text;
use crate::link::Session;
use crate::node::NativeStates;

const TO_ACCEPT: Duration = Duration::from_secs(1);

/// The sheet, the row and the column in the key of a row or a cell.
fn parse(key: &str) -> Option<(Key, usize, usize)> {
    let (sheet, place) = key.split_once('#')?;
    let (row, column) = place.split_once(',').unwrap_or((place, "0"));
    Some((sheet.into(), row.parse().ok()?, column.parse().ok()?))
}

#[derive(Clone)]
pub(crate) struct FormulaBar {
    name_box: Key,
    /// It holds one paragraph for each line.
    input: Key,
}

/// The objects under `tops` that are shown, each with its parent's place and its role.
fn shown_under(
    session: &mut Session,
    tops: Vec<Key>,
    opens: impl Fn(Native) -> bool,
) -> Result<Vec<(Key, Option<usize>, Native)>> {
    let (mut found, mut level) =
        (Vec::new(), tops.into_iter().map(|key| (key, None)).collect::<Vec<_>>());
    while !level.is_empty() && found.len() < 5000 {
        let questions = |(key, _): &(Key, _)| {
            ["GetRole", "GetState"].map(|member| Call::on(key, ACCESSIBLE, member))
        };
        let replies = session.ask_all(&level.iter().flat_map(questions).collect::<Vec<_>>())?;
        let first = found.len();
        for ((key, parent), replies) in level.drain(..).zip(replies.chunks(2)) {
            // The panel of the input line calls itself defunct.
            if NativeStates::of(&replies[1]).is_none_or(|states| states.has(State::Showing)) {
                found.push((key, parent, replies[0].role()));
            }
        }
        let opened: Vec<_> = (first..found.len()).filter(|&at| opens(found[at].2)).collect();
        let question = |&at: &usize| Call::on(&found[at].0, ACCESSIBLE, "GetChildren");
        for (&at, reply) in opened.iter().zip(session.ask_each(&opened, question)?) {
            level.extend(reply.keys().into_iter().map(|key| (key, Some(at))));
        }
    }
    Ok(found)
}

impl FormulaBar {
    fn of(session: &mut Session, sheet: &Key) -> Result<Self> {
        if let Some((_, bar)) =
            session.link.caches.office.formula_bar.clone().filter(|(known, _)| known == sheet)
            && NativeStates::of(&session.ask_one(Call::on(
                &bar.name_box,
                ACCESSIBLE,
                "GetState",
            ))?)
            .is_some_and(|s| s.has(State::Showing))
        {
            return Ok(bar);
        }
        // The sheet is in a document, in a pane, beside the bar.
        let mut outer = Some(sheet.clone());
        for _ in 0..3 {
            let Some(inner) = outer else { break };
            outer = session.ask_one(Call::get(&inner, ACCESSIBLE, "Parent"))?.key();
        }
        let all = shown_under(session, outer.into_iter().collect(), |role| {
            !matches!(role, Native::DocumentSpreadsheet | Native::SplitPane)
        })?;
        let bar_of = |at: usize| {
            std::iter::successors(Some(at), |&at| all[at].1)
                .find(|&at| all[at].2 == Native::ToolBar)
        };
        let found = (0..all.len()).filter(|&at| all[at].2 == Native::Paragraph).find_map(|line| {
            let bar = bar_of(line)?;
            let name_box =
                (0..all.len()).find(|&at| all[at].2 == Native::Text && bar_of(at) == Some(bar))?;
            Some(Self { name_box: all[name_box].0.clone(), input: all[all[line].1?].0.clone() })
        });
        let missing = || {
            Error::new(Code::Unsupported, "this needs Calc's formula bar, which is not showing")
                .next("show it with View > Formula Bar")
        };
        session.link.caches.office.formula_bar = found.clone().map(|bar| (sheet.clone(), bar));
        found.ok_or_else(missing)
    }

    fn lines(&self, session: &mut Session) -> Result<Vec<Key>> {
        Ok(session.ask_one(Call::on(&self.input, ACCESSIBLE, "GetChildren"))?.keys())
    }
}

/// An Enter that was just pressed takes a moment.
fn require_at_rest(session: &mut Session, sheet: &Key) -> Result<()> {
    let until = session.deadline.within(TO_ACCEPT);
    while is_editing(session, sheet)? {
        if until.is_over() {
            return Err(Error::new(Code::Blocked, "a cell is being edited")
                .next("press Enter or Escape first"));
        }
        until.pause(Duration::from_millis(10));
    }
    Ok(())
}

/// While a cell is being edited, moving to another would put its name into the formula.
fn is_editing(session: &mut Session, sheet: &Key) -> Result<bool> {
    let states = NativeStates::of(&session.ask_one(Call::on(sheet, ACCESSIBLE, "GetState"))?)
        .unwrap_or_default();
    let document =
        session.ask_one(Call::get(sheet, ACCESSIBLE, "Parent"))?.key().unwrap_or_default();
    let beside = shown_under(session, vec![document], |role| role == Native::DocumentSpreadsheet)?;
    let panels = beside
        .iter()
        .filter(|part| part.2 == Native::Panel)
        .map(|part| Call::on(&part.0, ACCESSIBLE, "GetState"));
    let panels = session.ask_all(&panels.collect::<Vec<_>>())?;
    let is_editor =
        |reply| NativeStates::of(reply).is_some_and(|states| states.has(State::MultiLine));
    Ok(!states.has(State::Focusable) || panels.iter().any(is_editor))
}

/// Makes a cell the current one and the only one selected, and scrolls to it.
pub(crate) fn go_to(
    session: &mut Session,
    sheet: &Key,
    row: usize,
    column: usize,
) -> Result<Delivery> {
    require_at_rest(session, sheet)?;
    let bar = FormulaBar::of(session, sheet)?;
    _ = session.command(
        Call::on(&bar.name_box, EDITABLE_TEXT, "SetTextContents")
            .with(Arguments::Text(cell_name(row, column))),
    )?;
    do_action(session, &bar.name_box, &["activate"])
}

pub(crate) fn select(session: &mut Session, element: &Element) -> Result<Delivery> {
    let Some((sheet, row, column)) = parse(&element.handle.key) else {
        return Ok(Delivery::Refused);
    };
    go_to(session, &sheet, row, column)
}

/// The name box may show a range's name in place of the cell's, and a cell is focused only while its
/// window is.
fn is_current(session: &mut Session, sheet: &Key, row: usize, column: usize) -> Result<bool> {
    let name_box = FormulaBar::of(session, sheet)?.name_box;
    if session.ask_one(get_text(&name_box, 0, -1))?.get() == Some(cell_name(row, column)) {
        return Ok(true);
    }
    let cell = cells(session, sheet, [(row, column)].into_iter())?;
    let states = ask_each(session, &cell, |cell| Call::on(cell, ACCESSIBLE, "GetState"))?;
    Ok(NativeStates::of(&states[0]).is_some_and(|states| states.has(State::Focused)))
}

fn plain_number(text: &str) -> Option<f64> {
    let is_plain =
        text.len() <= 15 && text.bytes().all(|byte| byte.is_ascii_digit() || b".-".contains(&byte));
    text.parse().ok().filter(|_| is_plain)
}

/// Only a number can be written with no editor.
pub(crate) fn write(session: &mut Session, cell: &Element, text: &str) -> Result<Delivery> {
    let Some((sheet, row, column)) = parse(&cell.handle.key) else { return Ok(Delivery::Refused) };
    require_at_rest(session, &sheet)?;
    let object =
        cells(session, &sheet, [(row, column)].into_iter())?.pop().flatten().unwrap_or_default();
    let states = NativeStates::of(&session.ask_one(Call::on(&object, ACCESSIBLE, "GetState"))?);
    if !states.is_some_and(|states| states.has(State::Editable)) {
        return Err(Error::new(Code::ReadOnly, format!("{} is protected", cell_name(row, column))));
    }
    plain_number(text)
        .map_or(Ok(Delivery::Refused), |number| session.command(Call::set_number(&object, number)))
}

/// Like [`select`], and fails unless keys will go to that very cell.
pub(crate) fn focus(session: &mut Session, cell: &Element) -> Result<Delivery> {
    let Some((sheet, row, column)) = parse(&cell.handle.key) else { return Ok(Delivery::Refused) };
    let delivery = go_to(session, &sheet, row, column)?;
    if !is_current(session, &sheet, row, column)? {
        let message = format!(
            "Calc did not move to {}, which may be hidden or merged",
            cell_name(row, column)
        );
        return Err(Error::new(Code::Unsupported, message).next("read the cells around it"));
    }
    Ok(delivery)
}

/// The row and the column of the current cell, if the formula bar shows that it holds nothing.
pub(super) fn current_if_empty(
    session: &mut Session,
    sheet: &Key,
) -> Result<Option<(usize, usize)>> {
    let Ok(bar) = FormulaBar::of(session, sheet) else { return Ok(None) };
    let lines = bar.lines(session)?;
    let [line] = &lines[..] else { return Ok(None) };
    let [name, text] = session
        .ask([get_text(&bar.name_box, 0, -1), get_text(line, 0, -1)])?
        .map(|reply| reply.get::<String>());
    Ok(name.filter(|_| text.is_some_and(|text| text.is_empty())).and_then(|name| parse_cell(&name)))
}

/// What the formula bar shows, if `cell` is the current one.
pub(crate) fn entry(session: &mut Session, cell: &Element) -> Result<Option<String>> {
    let Some((sheet, row, column)) = parse(&cell.handle.key).filter(|_| cell.role == Role::Cell)
    else {
        return Ok(None);
    };
    let Ok(bar) = FormulaBar::of(session, &sheet) else { return Ok(None) };
    if !is_current(session, &sheet, row, column)? {
        return Ok(None);
    }
    let lines = bar.lines(session)?;
    let texts = session.ask_each(&lines, |line| get_text(line, 0, -1))?;
    let lines: Vec<String> = texts.iter().filter_map(Reply::get).collect();
    Ok(Some(lines.join("\n")))
}
