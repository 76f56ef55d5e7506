//! Scrolls by moving a pane's scroll bars, for toolkits that offer no other way.

use a11y_core::backend::Delivery;
use a11y_core::{Element, Result};
use atspi::{Role as Native, State};

use crate::protocol::call::Call;
use crate::protocol::constants::{ACCESSIBLE, VALUE};
use crate::protocol::flags::NativeStates;
use crate::protocol::key::Key;
use crate::read::describe::{Properties, describe};
use crate::session::context::Session;

const MAX_PANE_DEPTH: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Orientation {
    Horizontal,
    Vertical,
}

impl Orientation {
    pub(crate) fn of(states: NativeStates) -> Self {
        if states.has(State::Vertical) { Self::Vertical } else { Self::Horizontal }
    }
}

pub(crate) struct Bar {
    key: Key,
    pub(crate) orientation: Orientation,
    pub(crate) value: f64,
    /// The bar's maximum. Most toolkits report the content's length minus the length of the view.
    pub(crate) max: f64,
}

impl Bar {
    pub(crate) fn read(
        session: &mut Session,
        key: Key,
        orientation: Orientation,
    ) -> Result<Option<Self>> {
        let numbers = session
            .query(["CurrentValue", "MaximumValue"].map(|name| Call::get(&key, VALUE, name)))?;
        let [value, max] = numbers.map(|reply| reply.property::<f64>());
        Ok(value.zip(max).map(|(value, max)| Self { key, orientation, value, max }))
    }

    pub(crate) fn set(&self, session: &mut Session, value: f64) -> Result<Delivery> {
        session.command(Call::set_number(&self.key, value.clamp(0.0, self.max.max(0.0))))
    }
}

/// The nearest scroll pane that contains an object.
pub(crate) fn enclosing_pane(session: &mut Session, inside: &Key) -> Result<Option<Key>> {
    let mut key = inside.clone();
    for _ in 0..MAX_PANE_DEPTH {
        let calls = [Call::get(&key, ACCESSIBLE, "Parent"), Call::on(&key, ACCESSIBLE, "GetRole")];
        let [parent, role] = session.query(calls)?;
        if role.role() == Native::ScrollPane {
            return Ok(Some(key));
        }
        let Some(parent) = parent.key() else { break };
        key = parent;
    }
    Ok(None)
}

/// The scroll bars among a pane's children, with their orientations.
fn child_bars(session: &mut Session, pane: &Key) -> Result<Vec<(Key, Orientation)>> {
    let children = session.query_one(Call::on(pane, ACCESSIBLE, "GetChildren"))?.keys();
    let found = describe(session, children.iter().map(|key| (key, Properties::ROLE)))?;
    let bars =
        children.into_iter().zip(found).filter(|(_, info)| info.role == Native::ScrollBar as u32);
    Ok(bars.map(|(key, info)| (key, Orientation::of(info.states))).collect())
}

pub(crate) fn of_pane(session: &mut Session, pane: &Key) -> Result<Vec<Bar>> {
    let mut bars = Vec::new();
    for (bar, orientation) in child_bars(session, pane)? {
        let mut found = Bar::read(session, bar.clone(), orientation)?;
        // A bar with no value may be a wrapper around a range widget that has the value.
        if found.is_none()
            && let Some(inner) =
                session.query_one(Call::on(&bar, ACCESSIBLE, "GetChildren"))?.keys().pop()
        {
            found = Bar::read(session, inner, orientation)?;
        }
        bars.extend(found);
    }
    Ok(bars)
}

pub(crate) fn vertical(session: &mut Session, inside: &Key) -> Result<Option<Bar>> {
    let Some(pane) = enclosing_pane(session, inside)? else { return Ok(None) };
    Ok(of_pane(session, &pane)?.into_iter().find(|bar| bar.orientation == Orientation::Vertical))
}

/// Scrolls so that `row` is roughly the first row in view.
pub(crate) fn show_row(
    session: &mut Session,
    bar: Option<Bar>,
    table: &Element,
    row: usize,
) -> Result<Delivery> {
    let Some((bar, size)) = bar.zip(table.size) else { return Ok(Delivery::Refused) };
    let row = row as f64;
    let rows = size.rows.max(1) as f64;
    let counts_rows = bar.max < rows;
    let length = bar.max + table.bounds.map_or(0.0, |view| view.height.into());
    bar.set(session, if counts_rows { row } else { (row * length / rows).round() })
}
