//! Scrolling by a pane's scroll bars, where a toolkit has no other way.

use a11y_core::backend::Delivery;
use a11y_core::{Element, Result};
use atspi::{Role as Native, State};

use crate::call::{ACCESSIBLE, Call, Key, VALUE, address};
use crate::link::Session;
use crate::questions::{self, Facts};
use crate::toolkit::{Toolkit, qt};

pub(crate) struct Bar {
    key: Key,
    pub(crate) is_vertical: bool,
    pub(crate) value: f64,
    /// In GTK 4 the whole length. Elsewhere that less what is in view.
    pub(crate) most: f64,
}

impl Bar {
    pub(crate) fn read(session: &mut Session, key: Key, is_vertical: bool) -> Result<Option<Self>> {
        let numbers = session
            .ask(["CurrentValue", "MaximumValue"].map(|name| Call::get(&key, VALUE, name)))?;
        let [value, most] = numbers.map(|reply| reply.property::<f64>());
        Ok(value.zip(most).map(|(value, most)| Self { key, is_vertical, value, most }))
    }

    pub(crate) fn set(&self, session: &mut Session, value: f64) -> Result<Delivery> {
        session.command(Call::set_number(&self.key, value.clamp(0.0, self.most.max(0.0))))
    }
}

/// The nearest scroll pane around an object.
pub(crate) fn pane(session: &mut Session, inside: &Key) -> Result<Option<Key>> {
    let mut key = inside.clone();
    for _ in 0..64 {
        let asked = [Call::get(&key, ACCESSIBLE, "Parent"), Call::on(&key, ACCESSIBLE, "GetRole")];
        let [parent, role] = session.ask(asked)?;
        if role.role() == Native::ScrollPane {
            return Ok(Some(key));
        }
        let Some(parent) = parent.key() else { break };
        key = parent;
    }
    Ok(None)
}

/// The scroll bars among a pane's children, each with whether it is vertical.
pub(crate) fn among_children(session: &mut Session, pane: &Key) -> Result<Vec<(Key, bool)>> {
    let children = session.ask_one(Call::on(pane, ACCESSIBLE, "GetChildren"))?.keys();
    let found = questions::describe(session, children.iter().map(|key| (key, Facts::ROLE)))?;
    let bars =
        children.into_iter().zip(found).filter(|(_, own)| own.role == Native::ScrollBar as u32);
    Ok(bars.map(|(key, own)| (key, own.states.has(State::Vertical))).collect())
}

pub(crate) fn of_pane(session: &mut Session, pane: &Key) -> Result<Vec<Bar>> {
    let mut bars = Vec::new();
    for (bar, is_vertical) in among_children(session, pane)? {
        // In GTK 4 the value is on the range inside it.
        let inner = session.ask_one(Call::on(&bar, ACCESSIBLE, "GetChildren"))?.keys().pop();
        bars.extend(Bar::read(session, inner.unwrap_or(bar), is_vertical)?);
    }
    Ok(bars)
}

pub(crate) fn vertical(session: &mut Session, inside: &Key) -> Result<Option<Bar>> {
    if session.toolkit == Toolkit::Qt {
        return qt::vertical_bar(session, inside);
    }
    let Some(pane) = pane(session, inside)? else { return Ok(None) };
    Ok(of_pane(session, &pane)?.into_iter().find(|bar| bar.is_vertical))
}

/// Makes `row` about the first in view.
pub(crate) fn show_row(session: &mut Session, table: &Element, row: usize) -> Result<Delivery> {
    let Some((bar, size)) = vertical(session, address(table))?.zip(table.size) else {
        return Ok(Delivery::Refused);
    };
    let (row, rows) = (row as f64, size.rows.max(1) as f64);
    let value = match session.toolkit {
        // Half a row more or less than now, so that a read can tell when the rows have moved.
        Toolkit::Gtk4 => {
            let pitch = bar.most / rows;
            row * pitch - (pitch - (bar.value + pitch / 2.0) % pitch).round()
        }
        // Qt counts rows unless the app asks for pixels.
        _ if bar.most < rows => row,
        _ => row * (bar.most + table.bounds.map_or(0.0, |view| view.height.into())) / rows,
    };
    bar.set(session, value.round())
}
