//! Reads the states that browsers give only as attributes.

use a11y_core::{Result, Role, States, Traits};
use atspi::State;

use crate::model::node::Node;
use crate::protocol::call::get_attributes;
use crate::protocol::reply::find_attribute;
use crate::session::context::Walk;

/// Marks sorted columns and current items.
pub(super) fn add_states(walk: &mut Walk) -> Result<()> {
    // A current item is always "active", but so is the highlighted option of a list.
    let may_have_state = |node: &Node| {
        node.element.has(Traits::WEB)
            && (node.element.role == Role::ColumnHeader || node.has(State::Active))
    };
    let nodes: Vec<_> =
        (0..walk.nodes.len()).filter(|&index| may_have_state(&walk.nodes[index])).collect();
    let replies =
        walk.session.query_each(&nodes, |&index| get_attributes(walk.nodes[index].key()))?;
    for (index, reply) in nodes.into_iter().zip(replies) {
        let states = &mut walk.nodes[index].element.states;
        let order = find_attribute(&reply, &["sort"]);
        states.set(States::ASCENDING, order == "ascending");
        states.set(States::DESCENDING, order == "descending");
        states
            .set(States::CURRENT, !matches!(&*find_attribute(&reply, &["current"]), "" | "false"));
    }
    Ok(())
}
