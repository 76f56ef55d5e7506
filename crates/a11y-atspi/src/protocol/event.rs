//! The calls that subscribe to events, and tests on the events themselves.

use zbus::Message;

use crate::protocol::call::{Arguments, Call};
use crate::protocol::constants::REGISTRY;

/// The signals are listed individually, because GTK 4 also reports every move of every widget.
const SIGNALS: [&str; 7] = [
    "member='StateChanged'",
    "member='PropertyChange'",
    "member='ChildrenChanged'",
    "member='TextChanged'",
    "member='SelectionChanged'",
    "interface='org.a11y.atspi.Event.Window'",
    "interface='org.a11y.atspi.Event.Document'",
];

/// Toolkits send a kind of event only after a client has registered for it.
const EVENTS: [&str; 9] = [
    "object:state-changed",
    "object:property-change",
    // Qt does not treat this as covered by `object:property-change`.
    "object:property-change:accessible-value",
    "object:children-changed",
    "object:text-changed",
    "object:selection-changed",
    "object:visible-data-changed",
    "window:",
    "document:",
];

/// A call to `AddMatch` or `RemoveMatch` for the signals in which `app` describes new objects.
pub(crate) fn add_accessible_rule(member: &'static str, app: &str) -> Call {
    let rule = format!("type='signal',sender='{app}',member='AddAccessible'");
    Call::bus(member).with(Arguments::Text(rule))
}

pub(crate) fn add_match(rule: &str) -> Call {
    Call::bus("AddMatch").with(Arguments::Text(format!("type='signal',{rule}")))
}

/// The calls that make the bus forward the events of `sender`.
pub(crate) fn subscription_calls(sender: &str) -> impl Iterator<Item = Call> {
    SIGNALS.iter().map(move |signal| add_match(&format!("sender='{sender}',{signal}")))
}

/// Whether the string that starts an event's body begins with `kind`. The body is not deserialized,
/// because the rest of it differs between versions.
pub(crate) fn is_of_kind(event: &Message, kind: &str) -> bool {
    event.body().data().get(4..).is_some_and(|text| text.starts_with(kind.as_bytes()))
}

/// Whether a `StateChanged` event reports that the state was set, as opposed to cleared.
pub(crate) fn is_state_set(event: &Message) -> bool {
    let body = event.body();
    body.deserialize_unchecked::<(&str, i32)>().is_ok_and(|(_, is_set)| is_set == 1)
}

/// The calls that ask the registry to have apps send [`EVENTS`].
pub(crate) fn registration_calls() -> [Call; EVENTS.len()] {
    let register =
        Call::new(format!("{REGISTRY}/org/a11y/atspi/registry"), REGISTRY, "RegisterEvent");
    EVENTS.map(|event| register.clone().with(Arguments::Text(event.into())))
}
