//! Describes elements for reports and errors. That gives each one a ref, and records that the caller
//! has been shown it.

use a11y_core::backend::App;
use a11y_core::outline::{self, RefNamer, Style, is_inline_row};
use a11y_core::text::quote_short;
use a11y_core::{Element, NodeId, Role, States, Traits, Unread};

use crate::command::ids::Ref;
use crate::report::element::{Bounds, ElementInfo};
use crate::report::label::{AppLabel, Gap, Label, Unsearched};
use crate::runtime::profile::CallerKind;
use crate::snapshot::model::{Node, Snapshot};
use crate::snapshot::reader::Reader;
use crate::snapshot::rows::can_scan;

const MAX_UNSEARCHED: usize = 5;

pub(crate) fn ref_of(reader: &Reader, node: Node) -> Ref {
    let reference = reader.cache.refs.lock().of_node(node);
    let was_given = reader.request.given_refs.lock().contains(&reference);
    let mut shown = reader.memory.shown.lock();
    shown.add_line(&node);
    if !was_given {
        shown.add_context(reference, node);
    }
    reference
}

/// What the caller can give as a target in a later command.
pub(crate) fn address_of(reader: &Reader, node: Node) -> String {
    if !reader.call.profile.is_one_shot() {
        return ref_of(reader, node).to_string();
    }
    // A one-shot caller's refs end with it. This selector holds none of the app's text, so it is safe in any shell.
    let (role, snapshot) = (node.role, node.snapshot());
    let earlier = snapshot
        .nodes()
        .take(node.index())
        .filter(|other| other.role == role && !other.is(States::HIDDEN));
    format!("'{role}:nth({})' -w pid:{}", earlier.count() + 1, snapshot.app().pid)
}

/// Supplies the refs in an outline.
pub(crate) struct Namer<'a> {
    reader: &'a Reader<'a>,
    snapshot: &'a Snapshot,
    heading: String,
}

impl<'a> Namer<'a> {
    pub(crate) fn new(reader: &'a Reader, snapshot: &'a Snapshot) -> Self {
        Self { reader, snapshot, heading: String::new() }
    }

    /// Makes the first window's line name the app.
    pub(crate) fn with_heading(self) -> Self {
        Self { heading: format!(" {}", AppLabel::of(self.snapshot.app())), ..self }
    }
}

impl RefNamer for Namer<'_> {
    fn reference(&mut self, id: NodeId) -> String {
        ref_of(self.reader, self.snapshot.node(id)).to_string()
    }

    fn address(&mut self, id: NodeId) -> String {
        address_of(self.reader, self.snapshot.node(id))
    }

    fn is_for_programs(&self) -> bool {
        self.reader.call.profile.kind == CallerKind::Library
    }

    fn heading(&self) -> String {
        self.heading.clone()
    }
}

/// Its role, name and ref.
pub(crate) fn label_of(reader: &Reader, node: Node) -> Label {
    outline::describe(node.tree(), node.index(), &mut Namer::new(reader, node.snapshot()))
}

/// Its line with its value and states, for use outside a tree. There, even static text has a ref.
pub(crate) fn line_of(reader: &Reader, node: Node) -> String {
    styled_line_of(reader, node, Style::default())
}

/// Like [`line_of`], but an empty value is shown too.
pub(crate) fn value_line_of(reader: &Reader, node: Node) -> String {
    styled_line_of(reader, node, Style { empty_values: true, ..Style::default() })
}

pub(crate) fn styled_line_of(reader: &Reader, node: Node, style: Style) -> String {
    let line =
        outline::line(node.tree(), node.index(), style, &mut Namer::new(reader, node.snapshot()));
    match node.role {
        Role::Text => format!("{line} [{}]", ref_of(reader, node)),
        Role::Row if is_inline_row(node.tree(), node.index()) => format!("row {line}"),
        _ => line,
    }
}

pub(crate) fn window_label(reader: &Reader, app: &App, window: &Element) -> Label {
    let reference = reader.cache.refs.lock().of_window(app, window);
    let modal = if window.is(States::MODAL) { " modal" } else { "" };
    format!("{} {}{modal} [{reference}]", window.role, quote_short(&window.name))
}

/// The window that a search was made in, or the app if there are several.
pub(crate) fn scope_label(reader: &Reader, snapshot: &Snapshot) -> Label {
    match (snapshot.view.modal(), &snapshot.view.scope[..]) {
        (Some(only), _) | (None, &[only]) => label_of(reader, snapshot.node(only)),
        _ => AppLabel::of(snapshot.app()).to_string(),
    }
}

/// An element outside a tree, which always has a ref, and has its bounds if they were read.
pub(crate) fn info_of(reader: &Reader, node: Node) -> ElementInfo {
    ElementInfo {
        bounds: node.bounds.map(Bounds::of),
        ..ElementInfo::of(&node, Some(ref_of(reader, node)))
    }
}

/// The parts of the scope that were not read.
pub(crate) fn unsearched_parts(reader: &Reader, snapshot: &Snapshot) -> Vec<Unsearched> {
    unsearched_among(reader, snapshot.scope_nodes())
}

pub(crate) fn unsearched_among<'s>(
    reader: &Reader,
    nodes: impl Iterator<Item = Node<'s>>,
) -> Vec<Unsearched> {
    let describe = |node: Node| {
        let (tree, id) = (node.tree(), node.index());
        let gap = match node.unread {
            Some(unread) => Gap::Unread(unread),
            None => Gap::Rows { read: tree.items(id).count(), total: tree.item_count(id) },
        };
        let can_search = (can_scan(&node) && node.unread != Some(Unread::BlankCells))
            || (node.role == Role::Document && node.unread == Some(Unread::OutOfView));
        Unsearched::Element { element: label_of(reader, node), gap, can_search }
    };
    let (mut parts, mut unread_texts) = (Vec::new(), 0);
    for node in nodes {
        unread_texts += usize::from(node.has(Traits::UNREAD_ICON));
        if parts.len() < MAX_UNSEARCHED && node.is_truncated() {
            parts.push(describe(node));
        }
    }
    parts.extend((unread_texts > 0).then_some(Unsearched::UnreadTexts(unread_texts)));
    parts
}
