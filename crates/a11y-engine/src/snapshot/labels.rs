//! How replies point at elements.

use a11y_core::backend::App;
use a11y_core::outline::{self, RefNamer, Style};
use a11y_core::text::quote_short;
use a11y_core::{Element, NodeId, Role, States, Unread};

use crate::Call;
use crate::snapshot::read::Snapshot;
use crate::snapshot::windows::app_label;

pub(crate) struct Namer<'a> {
    call: &'a Call<'a>,
    snapshot: &'a Snapshot,
    /// Whether the first window's line names the app.
    pub(crate) with_heading: bool,
}

impl RefNamer for Namer<'_> {
    fn reference(&mut self, id: NodeId) -> String {
        let reference = self.call.engine.refs.lock().of_element(self.snapshot, id);
        let is_given = self.call.given_refs.lock().contains(&reference);
        let mut shown = self.call.caller.shown.lock();
        shown.note_line(&self.snapshot.view.tree, id);
        if !is_given {
            shown.note_context(reference, &self.snapshot.view.tree, id);
        }
        reference.to_string()
    }

    /// A short-lived caller's refs end with it. This selector holds none of the app's text, so it
    /// is safe in any shell.
    fn address(&mut self, id: NodeId) -> String {
        if !self.call.caller.short_lived {
            return self.reference(id);
        }
        let tree = &self.snapshot.view.tree;
        let role = tree[id].role;
        let before =
            (0..id).filter(|&other| tree[other].role == role && !tree[other].is(States::HIDDEN));
        format!("'{role}:nth({})' -w pid:{}", before.count() + 1, self.snapshot.scope.app.pid)
    }

    fn heading(&self) -> String {
        if self.with_heading {
            format!(" {}", app_label(&self.snapshot.scope.app))
        } else {
            String::new()
        }
    }
}

impl Call<'_> {
    pub(crate) fn namer<'a>(&'a self, snapshot: &'a Snapshot) -> Namer<'a> {
        Namer { call: self, snapshot, with_heading: false }
    }

    pub(crate) fn brief(&self, snapshot: &Snapshot, id: NodeId) -> String {
        outline::brief(&snapshot.view.tree, id, &mut self.namer(snapshot))
    }

    /// An element's line out of its tree, where even static text has a ref.
    pub(crate) fn line(&self, snapshot: &Snapshot, id: NodeId, style: Style) -> String {
        let (tree, mut namer) = (&snapshot.view.tree, self.namer(snapshot));
        let line = outline::line(tree, id, style, &mut namer);
        match tree[id].role {
            Role::Text => format!("{line} [{}]", namer.reference(id)),
            Role::Row if outline::is_inline_row(tree, id) => format!("row {line}"),
            _ => line,
        }
    }

    pub(crate) fn window_line(&self, app: &App, window: &Element) -> String {
        let reference = self.engine.refs.lock().of_window(app, window);
        let modal = if window.is(States::MODAL) { " modal" } else { "" };
        format!("{} {}{modal} [{reference}]", window.role, quote_short(&window.name))
    }

    /// A line for each part of the scope that was not read.
    pub(crate) fn unsearched(&self, snapshot: &Snapshot) -> Vec<String> {
        self.unsearched_in(snapshot, snapshot.view.in_scope())
    }

    pub(crate) fn unsearched_in(
        &self,
        snapshot: &Snapshot,
        among: impl Iterator<Item = NodeId>,
    ) -> Vec<String> {
        let tree = &snapshot.view.tree;
        let describe = |id: NodeId| {
            let reason = match tree[id].unread {
                Some(unread) => unread.reason().to_owned(),
                None => {
                    format!("only {} of its {} rows", tree.items(id).count(), tree.item_count(id))
                }
            };
            let can_search = crate::snapshot::rows::can_scan(&tree[id])
                || (tree[id].role == Role::Document && tree[id].unread == Some(Unread::OutOfView));
            let advice = if can_search { "; read it with search" } else { "" };
            format!("not all searched: {}: {reason}{advice}", self.brief(snapshot, id))
        };
        among.filter(|&id| tree.is_truncated(id)).take(5).map(describe).collect()
    }
}
