//! The events of one app: what differs from one read of it to the next.
//!
//! So they are the same on every system, and no event can hold what a tree would not, such as a
//! password. The system's own events say when to read, and in what order things happened.

use std::time::Instant;

use a11y_core::backend::{FetchOptions, Source};
use a11y_core::diff::{Aspects, Change, diff};
use a11y_core::outline::{RefNamer, Style};
use a11y_core::text::{pluralize, quote_short};
use a11y_core::{NodeId, Result, Role, States, Tree};
use foldhash::HashMap;

use crate::Call;
use crate::events::log::Seen;
use crate::events::subscriptions::EventKind::{self, *};
use crate::query::scope::Scope;
use crate::snapshot::changes::Departed;
use crate::snapshot::read::{Breadth, Snapshot};
use crate::snapshot::windows::DesktopState;

impl Call<'_> {
    pub(crate) fn look_for_events(&self, scope: &Scope, survey: &DesktopState) -> Result<Snapshot> {
        let mut snapshot =
            self.snapshot(scope, survey, Breadth::Scope, &FetchOptions::default())?;
        snapshot.load_for_diff(self)?;
        Ok(snapshot)
    }
}

/// All that an alert or a notification says.
pub(crate) fn saying(tree: &Tree, id: NodeId) -> String {
    let is_text = |&inner: &NodeId| matches!(tree[inner].role, Role::Text | Role::Heading);
    let texts: Vec<_> = tree
        .descendants(id)
        .filter(is_text)
        .take(10)
        .map(|inner| quote_short(&tree[inner].name))
        .collect();
    texts.join(" ")
}

pub(crate) struct Comparison<'a> {
    pub(crate) call: &'a Call<'a>,
    pub(crate) kinds: &'a [EventKind],
    pub(crate) before: &'a Snapshot,
    pub(crate) after: &'a Snapshot,
}

impl Comparison<'_> {
    /// `sources` are the elements that the system said had changed, in order. `read` is for the rest.
    pub(crate) fn events(&self, sources: &[Source], read: Instant) -> Vec<Seen> {
        let heard: HashMap<_, _> = sources
            .iter()
            .enumerate()
            .map(|(order, source)| (&source.handle, (order, source.at)))
            .collect();
        let when = |change: &Change| {
            let (snapshot, id) = match *change {
                Change::Removed(id) => (self.before, id),
                Change::Added(id) | Change::Altered { after: id, .. } => (self.after, id),
            };
            let tree = &snapshot.view.tree;
            let about = |id: NodeId| heard.get(&tree[id].handle).copied();
            let around = || tree.subtree(id).chain(tree.parent(id)).filter_map(about).max();
            about(id).or_else(around).unwrap_or((usize::MAX, read))
        };
        let mut changes: Vec<_> = diff(self.before.diff_input(), self.after.diff_input())
            .changes
            .into_iter()
            .map(|change| (when(&change), change))
            .collect();
        changes.sort_by_key(|((order, _), _)| *order);
        let seen = changes.into_iter().flat_map(|((_, at), change)| self.of(change, at));
        let seen: Vec<_> = seen.collect();
        // A window takes the focus before the input that changes it, though one read may show both.
        let start = seen.first().map_or(read, |first| first.at);
        let (focused, others) = (self.window_states(true, start), self.window_states(false, read));
        focused.into_iter().chain(seen).chain(others).collect()
    }

    /// About how many changes came so fast that the next had replaced them before they were read.
    pub(crate) fn merged(&self, sources: &[Source]) -> u64 {
        let mut times = HashMap::<_, u64>::default();
        sources
            .iter()
            .for_each(|source| *times.entry((&source.handle, source.counts)).or_default() += 1);
        times.retain(|_, times| *times > 1);
        let tree = &self.after.view.tree;
        let aspects: [(_, &[_]); 3] = [
            (Aspects::NAME, &[Name, Text]),
            (Aspects::VALUE, &[Value, Text]),
            (Aspects::STATES, &[State]),
        ];
        // The count would give a password's length away.
        let lost = tree
            .ids()
            .filter(|&id| !times.is_empty() && !tree[id].is(States::PASSWORD))
            .map(|id| {
                let wanted = aspects.iter().filter(|(_, kinds)| self.wanted(kinds).is_some());
                wanted
                    .filter_map(|(aspect, _)| times.get(&(&tree[id].handle, *aspect)))
                    .max()
                    .map_or(0, |times| times - 1)
            });
        lost.sum()
    }

    /// The first of `kinds` that is wanted.
    fn wanted(&self, kinds: &[EventKind]) -> Option<EventKind> {
        kinds.iter().copied().find(|kind| self.kinds.contains(kind))
    }

    fn seen(&self, kind: EventKind, id: NodeId, at: Instant, mut change: String) -> Seen {
        let reference = self.call.namer(self.after).reference(id);
        if !change.contains(&format!("[{reference}]")) {
            change = format!("{change} [{reference}]");
        }
        Seen { kind, at, reference: Some(reference), change }
    }

    fn of(&self, change: Change, at: Instant) -> Vec<Seen> {
        let (call, old, new) = (self.call, &self.before.view.tree, &self.after.view.tree);
        let is_window =
            |tree: &Tree, id| tree.parent(id).is_none() || tree[id].role == Role::Dialog;
        let line = |id| call.line(self.after, id, Style::default());
        match change {
            Change::Added(id) => {
                let kinds: &[_] =
                    if is_window(new, id) { &[Window, Structure] } else { &[Structure] };
                let alert = new
                    .subtree(id)
                    .find(|&inner| new[inner].role == Role::Alert)
                    .filter(|_| self.kinds.contains(&Notification));
                let added = self.wanted(kinds).filter(|_| alert != Some(id)).map(|kind| {
                    let inside = match new.descendants(id).len() {
                        count if count == 0 || new[id].role == Role::Row => String::new(),
                        count => format!(" (with {})", pluralize(count, "element")),
                    };
                    self.seen(kind, id, at, format!("+ {}{inside}", line(id)))
                });
                let alert = alert.map(|id| {
                    self.seen(Notification, id, at, format!("+ {} {}", line(id), saying(new, id)))
                });
                let focus = self.wanted(&[Focus]).zip(new.focused(new.subtree(id)));
                let focus =
                    focus.map(|(kind, id)| self.seen(kind, id, at, format!("~ {}", line(id))));
                [added, alert, focus].into_iter().flatten().collect()
            }
            Change::Removed(id) => {
                let kinds: &[_] =
                    if is_window(old, id) { &[Window, Structure] } else { &[Structure] };
                let reference = Some(Departed(call, self.before).reference(id))
                    .filter(|known| !known.is_empty());
                let gone =
                    |kind| Seen { kind, at, reference, change: call.removed(self.before, id) };
                self.wanted(kinds).map(gone).into_iter().collect()
            }
            Change::Altered { before, after: id, what } => {
                let (role, in_alert) =
                    (new[id].role, new.ancestors(id).any(|outer| new[outer].role == Role::Alert));
                let renamed: &[_] = match role {
                    _ if is_window(new, id) => &[Window, Name],
                    _ if in_alert => &[Notification, Name, Text],
                    Role::Row => &[Value, Name, Text],
                    Role::Text | Role::Heading | Role::Status => &[Name, Text],
                    _ => &[Name],
                };
                let aspects: [(_, &[_]); 6] = [
                    (Aspects::FOCUS, &[Focus]),
                    (Aspects::NAME, renamed),
                    (Aspects::VALUE, if role == Role::Textbox { &[Value, Text] } else { &[Value] }),
                    (Aspects::STATES, &[State]),
                    (Aspects::SELECTION, &[Text]),
                    (Aspects::SIZE | Aspects::ORDER, &[Structure]),
                ];
                // A field that takes the focus has a selection only because it is read then.
                let is_news = |aspect: Aspects| {
                    what.intersects(aspect)
                        && (aspect != Aspects::SELECTION || old[before].is(States::FOCUSED))
                };
                let mut kinds: Vec<_> = aspects
                    .into_iter()
                    .filter(|(aspect, _)| is_news(*aspect))
                    .filter_map(|(_, kinds)| self.wanted(kinds))
                    .collect();
                kinds.dedup();
                kinds
                    .into_iter()
                    .map(|kind| {
                        self.seen(kind, id, at, call.altered(&old[before], self.after, id, what))
                    })
                    .collect()
            }
        }
    }

    /// What only the window system knows, of the windows that have just taken the focus or of the rest.
    fn window_states(&self, has_taken_focus: bool, at: Instant) -> Vec<Seen> {
        let (old, new) = (&self.before.view.tree, &self.after.view.tree);
        let changed = |id: NodeId| {
            let was = old.roots().find(|&root| old[root].handle == new[id].handle)?;
            let (was, now) = (
                self.before.window_of(was).native.as_ref()?,
                self.after.window_of(id).native.as_ref()?,
            );
            ((now.focused && !was.focused) == has_taken_focus).then_some(())?;
            let change = format!(
                "~ {} {}",
                self.call.brief(self.after, id),
                crate::events::desktop::new_state(was, now)?
            );
            Some(self.seen(self.wanted(&[Window])?, id, at, change))
        };
        new.roots().filter_map(changed).collect()
    }
}
