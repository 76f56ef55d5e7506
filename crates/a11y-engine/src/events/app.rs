//! The events of one app are the differences between one snapshot of it and the next.
//!
//! So they are the same on every system, and no event can hold what a tree would not, such as a
//! password. The system's own events only say when to read, and in what order things happened.

use std::time::Instant;

use a11y_core::backend::EventSource;
use a11y_core::diff::{Change, ChangedFields};
use a11y_core::{Fields, Role, States};
use foldhash::HashMap;

use crate::command::events::EventKind;
use crate::events::desktop::{message_texts, window_transition};
use crate::events::log::NewEvent;
use crate::report::change::ElementChange;
use crate::report::desktop::{EventChange, WindowTransition};
use crate::snapshot::changes::{describe_modified, describe_removed};
use crate::snapshot::elements::ElementCopier;
use crate::snapshot::labels::{label_of, line_of, ref_of};
use crate::snapshot::model::{Node, Snapshot, changed_node};
use crate::snapshot::reader::Reader;

pub(crate) struct AppComparison<'a> {
    pub(crate) reader: &'a Reader<'a>,
    /// The kinds of event that are wanted.
    pub(crate) kinds: &'a [EventKind],
    pub(crate) before: &'a Snapshot,
    pub(crate) after: &'a Snapshot,
}

fn is_window(node: Node) -> bool {
    node.is_root() || node.role == Role::Dialog
}

impl AppComparison<'_> {
    /// `sources` are the system's own events, in order. A change that none is about comes last.
    pub(crate) fn events(&self, sources: &[EventSource]) -> Vec<NewEvent> {
        let now = self.reader.call.now();
        let reported: HashMap<_, _> = sources
            .iter()
            .enumerate()
            .map(|(order, source)| (&source.handle, (order, source.at)))
            .collect();
        let when = |change: &Change| {
            let node = changed_node(change, self.before, self.after);
            let of = |node: Node| reported.get(&node.handle).copied();
            of(node)
                .or_else(|| node.subtree().chain(node.parent()).filter_map(of).max())
                .unwrap_or((usize::MAX, now))
        };
        let changes = self.before.diff_to(self.after).changes.into_iter();
        let mut changes: Vec<_> = changes.map(|change| (when(&change), change)).collect();
        changes.sort_by_key(|((order, _), _)| *order);
        let events: Vec<_> =
            changes.into_iter().flat_map(|((_, at), change)| self.events_of(change, at)).collect();
        // A window takes the focus before the input that changes it, though one read may show both.
        let first = events.first().map_or(now, |first| first.at);
        let (mut focused, mut others) = (Vec::new(), Vec::new());
        for (window, transition, has_taken_focus) in self.window_transitions() {
            let change =
                EventChange::AppWindow { label: label_of(self.reader, window), transition };
            let (list, at) =
                if has_taken_focus { (&mut focused, first) } else { (&mut others, now) };
            list.extend(
                self.first_wanted(&[EventKind::Window])
                    .map(|kind| self.event(kind, window, at, change)),
            );
        }
        focused.into_iter().chain(events).chain(others).collect()
    }

    /// About how many changes were replaced by the next one before they could be read.
    pub(crate) fn merged(&self, sources: &[EventSource]) -> u64 {
        let mut counts = HashMap::<_, u64>::default();
        for source in sources {
            *counts.entry((&source.handle, source.fields)).or_default() += 1;
        }
        counts.retain(|_, count| *count > 1);
        if counts.is_empty() {
            return 0;
        }
        let kinds_by_field: [(_, &[_]); 3] = [
            (ChangedFields::NAME, &[EventKind::Name, EventKind::Text]),
            (ChangedFields::VALUE, &[EventKind::Value, EventKind::Text]),
            (ChangedFields::STATES, &[EventKind::State]),
        ];
        let lost = |node: Node| {
            let wanted =
                kinds_by_field.iter().filter(|(_, kinds)| self.first_wanted(kinds).is_some());
            wanted
                .filter_map(|(field, _)| counts.get(&(&node.handle, *field)).copied())
                .max()
                .map_or(0, |count| count - 1)
        };
        // The count would give away a password's length.
        self.after.nodes().filter(|node| !node.is(States::PASSWORD)).map(lost).sum()
    }

    fn first_wanted(&self, kinds: &[EventKind]) -> Option<EventKind> {
        kinds.iter().copied().find(|kind| self.kinds.contains(kind))
    }

    fn structure_kind(&self, node: Node) -> Option<EventKind> {
        self.first_wanted(if is_window(node) {
            &[EventKind::Window, EventKind::Structure]
        } else {
            &[EventKind::Structure]
        })
    }

    fn event(&self, kind: EventKind, node: Node, at: Instant, change: EventChange) -> NewEvent {
        NewEvent { kind, at, reference: Some(ref_of(self.reader, node)), change, diff: None }
    }

    fn events_of(&self, change: Change, at: Instant) -> Vec<NewEvent> {
        let node = changed_node(&change, self.before, self.after);
        let mut events = match change {
            Change::Added(_) => self.added(node, at),
            Change::Removed(_) => {
                let reference = self.reader.cache.refs.lock().of_removed(node);
                let event = |kind| NewEvent {
                    kind,
                    at,
                    reference,
                    diff: None,
                    change: EventChange::Element(describe_removed(self.reader, node)),
                };
                self.structure_kind(node).map(event).into_iter().collect()
            }
            Change::Modified { before, fields, .. } => {
                self.modified(self.before.node(before), node, fields, at)
            }
        };
        if self.reader.call.profile.is_program() && !events.is_empty() {
            let mut copier = ElementCopier::new(self.reader, Fields::VALUE);
            let diff = copier.change(change, self.before, self.after);
            events.iter_mut().for_each(|event| event.diff = Some(diff.clone()));
        }
        events
    }

    fn added(&self, node: Node, at: Instant) -> Vec<NewEvent> {
        let line = |node| line_of(self.reader, node);
        let alert = node
            .subtree()
            .find(|inner| inner.role == Role::Alert)
            .filter(|_| self.kinds.contains(&EventKind::Notification));
        let mut events = Vec::new();
        if let Some(kind) = self.structure_kind(node).filter(|_| alert != Some(node)) {
            let inside = if node.role == Role::Row { 0 } else { node.descendants().count() };
            events.push(self.event(
                kind,
                node,
                at,
                EventChange::Added { line: line(node), inside },
            ));
        }
        if let Some(alert) = alert {
            events.push(self.event(
                EventKind::Notification,
                alert,
                at,
                EventChange::Alert { line: line(alert), texts: message_texts(alert) },
            ));
        }
        if let Some((kind, focused)) = self.first_wanted(&[EventKind::Focus]).zip(node.focused()) {
            let change = ElementChange::Modified { line: line(focused), details: Vec::new() };
            events.push(self.event(kind, focused, at, EventChange::Element(change)));
        }
        events
    }

    fn modified(&self, old: Node, new: Node, fields: ChangedFields, at: Instant) -> Vec<NewEvent> {
        use EventKind as Kind;
        let if_renamed: &[_] = match new.role {
            _ if is_window(new) => &[Kind::Window, Kind::Name],
            _ if new.closest(Role::Alert).is_some() => {
                &[Kind::Notification, Kind::Name, Kind::Text]
            }
            Role::Row => &[Kind::Value, Kind::Name, Kind::Text],
            Role::Text | Role::Heading | Role::Status => &[Kind::Name, Kind::Text],
            _ => &[Kind::Name],
        };
        let kinds_by_field: [(_, &[_]); 6] = [
            (ChangedFields::FOCUS, &[Kind::Focus]),
            (ChangedFields::NAME, if_renamed),
            (
                ChangedFields::VALUE,
                if new.role == Role::Textbox { &[Kind::Value, Kind::Text] } else { &[Kind::Value] },
            ),
            (ChangedFields::STATES, &[Kind::State]),
            // A field that takes the focus gains a selection only because that is read from then on.
            (ChangedFields::SELECTION, if old.is(States::FOCUSED) { &[Kind::Text] } else { &[] }),
            (ChangedFields::SIZE | ChangedFields::ORDER, &[Kind::Structure]),
        ];
        let changed = kinds_by_field.into_iter().filter(|(field, _)| fields.intersects(*field));
        let mut kinds: Vec<_> = changed.filter_map(|(_, kinds)| self.first_wanted(kinds)).collect();
        kinds.dedup();
        let event = |kind| {
            self.event(
                kind,
                new,
                at,
                EventChange::Element(describe_modified(self.reader, &old, new, fields)),
            )
        };
        kinds.into_iter().map(event).collect()
    }

    /// What only the window system knows of each window, and whether the window has just taken the focus.
    fn window_transitions(&self) -> impl Iterator<Item = (Node<'_>, WindowTransition, bool)> {
        self.after.roots().filter_map(|window| {
            let was = self.before.roots().find(|root| root.handle == window.handle)?;
            let (was, now) = (was.window().native.as_ref()?, window.window().native.as_ref()?);
            Some((window, window_transition(was, now)?, now.focused && !was.focused))
        })
    }
}
