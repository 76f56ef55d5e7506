//! GTK 3's icon views, whose items report themselves as pictures with no name.

use a11y_core::backend::Delivery;
use a11y_core::{Result, Role, States, Traits};
use atspi::{Role as Native, State};

use crate::action::perform::{parent_and_index, select_child};
use crate::protocol::call::{Call, get_text};
use crate::protocol::constants::{ACCESSIBLE, SELECTION, VALUE};
use crate::protocol::flags::Interfaces;
use crate::protocol::key::Key;
use crate::session::context::{Session, Walk};

pub(super) fn is_icon_item(walk: &Walk, index: usize) -> bool {
    let node = &walk.nodes[index];
    node.native_role() == Native::Icon
        && node.has(State::Selectable)
        && walk.parent(index).is_some_and(|view| view.native_role() == Native::LayeredPane)
}

/// Turns each icon view into a list box, and names its options by their labels.
pub(super) fn refine_icon_views(walk: &mut Walk) -> Result<()> {
    for view in 0..walk.nodes.len() {
        let mut items = walk.nodes[view].children.clone();
        items.retain(|&item| is_icon_item(walk, item));
        if items.is_empty() || walk.nodes[view].element.is(States::HIDDEN) {
            continue;
        }
        walk.nodes[view].element.role = Role::Listbox;
        walk.nodes[view].element.traits |= Traits::MULTI_SELECT;
        name_by_labels(walk, &items)?;
        walk.measure(items.iter().copied())?;
        let is_scrolled = is_scrolled(walk, view)?;
        for item in items {
            let element = &mut walk.nodes[item].element;
            element.role = Role::Option;
            // An item's state is updated only by scrolling, but it has bounds only while it shows.
            let is_shown = element.bounds.is_some();
            element.states.set(States::OFFSCREEN, !is_shown);
            // Its bounds leave out how far the view has scrolled.
            element.traits.set(Traits::UNRELIABLE_BOUNDS, is_scrolled);
            element.traits.set(Traits::SILENT_ACTION, is_shown && !is_scrolled);
        }
    }
    Ok(())
}

fn name_by_labels(walk: &mut Walk, items: &[usize]) -> Result<()> {
    let has_only_label = |&item: &usize| {
        let node = &walk.nodes[item];
        node.element.name.is_empty() && node.interfaces.contains(Interfaces::TEXT)
    };
    let unnamed: Vec<_> = items.iter().copied().filter(has_only_label).collect();
    let labels =
        walk.session.query_each(&unnamed, |&item| get_text(walk.nodes[item].key(), 0, -1))?;
    for (item, label) in unnamed.into_iter().zip(labels) {
        walk.nodes[item].element.name = label.get().unwrap_or_default();
    }
    Ok(())
}

/// The scroll bars are asked for, as a read of only the view does not include them.
fn is_scrolled(walk: &mut Walk, view: usize) -> Result<bool> {
    let (session, view) = (&mut *walk.session, walk.nodes[view].key());
    let Some((pane, _)) = parent_and_index(session, view)? else { return Ok(false) };
    let parts = session.query_one(Call::on(&pane, ACCESSIBLE, "GetChildren"))?.keys();
    let roles = session.query_each(&parts, |part| Call::on(part, ACCESSIBLE, "GetRole"))?;
    let bars = parts.iter().zip(roles).filter(|(_, role)| role.role() == Native::ScrollBar);
    let values = session.query_each(bars, |(bar, _)| Call::get(bar, VALUE, "CurrentValue"))?;
    Ok(values.iter().any(|value| value.property::<f64>().is_some_and(|value| value > 0.0)))
}

/// Selects only `item`, or returns `None` if it is not in an icon view. Such a view does not report
/// whether it lets several items be selected.
pub(super) fn select_icon(session: &mut Session, item: &Key) -> Result<Option<Delivery>> {
    let Some((view, index)) = parent_and_index(session, item)? else { return Ok(None) };
    if session.query_one(Call::on(&view, ACCESSIBLE, "GetRole"))?.role() != Native::LayeredPane {
        return Ok(None);
    }
    _ = session.command(Call::on(&view, SELECTION, "ClearSelection"))?;
    select_child(session, &view, index).map(Some)
}
