//! Finds the objects around a document, such as its scroll bars, without a walk.

use a11y_core::{Branch, Result};
use atspi::{Role as Native, State};

use crate::action::scrollbar::Orientation;
use crate::protocol::call::{Call, get_text};
use crate::protocol::constants::{ACCESSIBLE, ROOT};
use crate::protocol::flags::NativeStates;
use crate::protocol::key::Key;
use crate::protocol::reply::Reply;
use crate::session::context::Session;

const MAX_OBJECTS: usize = 5000;

pub(super) fn has_state(session: &mut Session, key: &Key, state: State) -> Result<bool> {
    let reply = session.query_one(Call::on(key, ACCESSIBLE, "GetState"))?;
    Ok(NativeStates::of(&reply).is_some_and(|states| states.has(state)))
}

pub(super) fn ancestor(session: &mut Session, key: &Key, levels: usize) -> Result<Option<Key>> {
    let mut ancestor = Some(key.clone());
    for _ in 0..levels {
        let Some(inner) = ancestor else { break };
        ancestor = session.query_one(Call::get(&inner, ACCESSIBLE, "Parent"))?.key();
    }
    Ok(ancestor)
}

/// The nearest ancestor of `key` that passes `test`, or else its window.
pub(super) fn climb(
    session: &mut Session,
    key: &Key,
    mut test: impl FnMut(&mut Session, &Key) -> Result<bool>,
) -> Result<Key> {
    let mut reached = key.clone();
    for _ in 0..Branch::MAX_DEPTH {
        match ancestor(session, &reached, 1)? {
            Some(outer) if *outer != *ROOT => reached = outer,
            _ => break,
        }
        if test(session, &reached)? {
            break;
        }
    }
    Ok(reached)
}

pub(super) fn window_of(session: &mut Session, key: &Key) -> Result<Key> {
    climb(session, key, |_, _| Ok(false))
}

/// The lines of an editor, which holds one paragraph for each line.
pub(super) fn lines_of(session: &mut Session, editor: &Key) -> Result<Vec<String>> {
    let lines = session.query_one(Call::on(editor, ACCESSIBLE, "GetChildren"))?.keys();
    let texts = session.query_each(&lines, |line| get_text(line, 0, -1))?;
    Ok(texts.iter().filter_map(Reply::get).collect())
}

/// The shown objects under `roots`, each with the index of its parent and its role. The search
/// descends only into the roles that `should_descend` accepts.
pub(super) fn shown_under(
    session: &mut Session,
    roots: Vec<Key>,
    should_descend: impl Fn(Native) -> bool,
) -> Result<Vec<(Key, Option<usize>, Native)>> {
    let mut found = Vec::new();
    let mut level = roots.into_iter().map(|key| (key, None)).collect::<Vec<_>>();
    while !level.is_empty() && found.len() < MAX_OBJECTS {
        let queries = |(key, _): &(Key, _)| {
            ["GetRole", "GetState"].map(|member| Call::on(key, ACCESSIBLE, member))
        };
        let replies = session.query_all(&level.iter().flat_map(queries).collect::<Vec<_>>())?;
        let first = found.len();
        for ((key, parent), replies) in level.drain(..).zip(replies.chunks(2)) {
            // The panel of the input line wrongly reports itself as defunct.
            if NativeStates::of(&replies[1]).is_none_or(|states| states.has(State::Showing)) {
                found.push((key, parent, replies[0].role()));
            }
        }
        let opened: Vec<_> =
            (first..found.len()).filter(|&index| should_descend(found[index].2)).collect();
        let query = |&index: &usize| Call::on(&found[index].0, ACCESSIBLE, "GetChildren");
        for (&index, reply) in opened.iter().zip(session.query_each(&opened, query)?) {
            level.extend(reply.keys().into_iter().map(|key| (key, Some(index))));
        }
    }
    Ok(found)
}

pub(super) struct ScrollBar {
    pub(super) key: Key,
    pub(super) orientation: Orientation,
    /// Whether this is LibreOffice's own bar, which moves only in steps and includes the view in
    /// its maximum. Newer versions use GTK's bar, which accepts a value and excludes the view.
    pub(super) is_libreoffice_bar: bool,
}

/// Finds a document's scroll bars. LibreOffice's own bars are children of the document's pane, and
/// GTK's are several levels deeper.
pub(super) fn scroll_bars(session: &mut Session, document: &Key) -> Result<Vec<ScrollBar>> {
    let pane = ancestor(session, document, 1)?;
    let is_wrapper = |role| {
        matches!(role, Native::ScrollPane | Native::Panel | Native::Filler | Native::Viewport)
    };
    let mut bars = Vec::new();
    for (key, parent, role) in shown_under(session, pane.into_iter().collect(), is_wrapper)? {
        if role == Native::ScrollBar {
            let states = session.query_one(Call::on(&key, ACCESSIBLE, "GetState"))?;
            let orientation = Orientation::of(NativeStates::of(&states).unwrap_or_default());
            bars.push(ScrollBar { key, orientation, is_libreoffice_bar: parent == Some(0) });
        }
    }
    Ok(bars)
}

pub(super) fn scroll_bars_of_sheet(session: &mut Session, sheet: &Key) -> Result<Vec<ScrollBar>> {
    let document = ancestor(session, sheet, 1)?.unwrap_or_default();
    scroll_bars(session, &document)
}
