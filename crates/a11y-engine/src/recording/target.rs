//! Describes a target by a window and a selector, which outlive refs and points.

use a11y_core::NodeId;
use a11y_core::backend::App;
use a11y_core::selector::stable_selector;

use crate::command::target::{Target, TargetSpec};
use crate::command::window_spec::{Title, WindowDescription, without_unsaved_mark};
use crate::query::locate::locate;
use crate::report::recording::{RecordedElement, RecordedTarget, UnsavedReason};
use crate::runtime::call::Call;
use crate::snapshot::model::{Node, Snapshot};
use crate::snapshot::reader::Reader;
use crate::snapshot::survey::DesktopState;

/// A window by its app and title, or with no `window`, the whole app.
pub(crate) fn record_window(
    call: &Call,
    snapshot: &Snapshot,
    window: Option<Node>,
) -> RecordedTarget {
    let shell = snapshot.scope_roots().find_map(|root| root.window().native.as_ref()?.shell);
    let recorded = record_title(call, snapshot.app(), window.map(|window| &*window.element().name));
    RecordedTarget { shell: recorded.shell.or(shell), ..recorded }
}

/// A whole app. It goes by a window's title only if another app has its name, as titles change.
pub(crate) fn record_app(call: &Call, app: &App, desktop: &DesktopState) -> RecordedTarget {
    let has_namesake =
        desktop.apps.iter().any(|other| other.pid != app.pid && other.name == app.name);
    let main = desktop.natives_of(app).find(|native| !native.popup && native.owner.is_none());
    record_title(call, app, main.filter(|_| has_namesake).map(|native| &*native.title))
}

fn record_title(call: &Call, app: &App, title: Option<&str>) -> RecordedTarget {
    // The home folder differs from one machine to the next.
    let home = call.profile.folders().home.map(|home| home.to_string_lossy().into_owned());
    let portable = |title: String| match home.as_ref().and_then(|home| title.split_once(home)) {
        Some((_, rest)) if rest.starts_with(std::path::is_separator) => {
            Title::Part(rest.to_owned())
        }
        _ => Title::Whole(title),
    };
    let title = title.map(without_unsaved_mark).filter(|title| !title.is_empty());
    RecordedTarget {
        pid: app.pid,
        window: WindowDescription {
            app: Some(app.name.clone()).filter(|name| !name.is_empty()),
            pid: None,
            title: title.map(portable),
        },
        shell: app.shell,
        element: RecordedElement::Window,
        row: None,
        resolved: None,
    }
}

/// `given` is how the caller named the element.
pub(crate) fn record_target(
    reader: &Reader,
    snapshot: &mut Snapshot,
    id: NodeId,
    given: Option<&Target>,
) -> RecordedTarget {
    let (call, node) = (&reader.call, snapshot.node(id));
    let window = node.window();
    let mut recorded = record_window(call, snapshot, (!window.is_popup()).then_some(node.root()));
    // These are the windows that a replay will search.
    let has_title = recorded.window.title.is_some() && recorded.shell.is_none();
    let in_scope = snapshot
        .roots()
        .filter(|root| !has_title || root.window().is_part_of(&window.element.handle));
    let in_scope: Vec<_> = in_scope.map(Node::index).collect();
    if node.is_root() {
        if !has_title && !window.is_popup() && in_scope.len() > 1 && snapshot.modal() != Some(node)
        {
            recorded.element = RecordedElement::Unsaved(UnsavedReason::UntitledWindow);
        }
        return recorded;
    }
    let row_of_large_table = node.ancestors().find_map(|row| {
        Some((row.parent().filter(|table| table.is_truncated())?.index(), row.position?))
    });
    snapshot.with_scope(in_scope, |snapshot| {
        if let Some(selector) = given.filter(|given| given.origin().is_none())
            && locate(reader, snapshot, selector).is_ok_and(|found| found == id)
        {
            recorded.element = RecordedElement::AsGiven;
            return;
        }
        recorded.resolved = stable_selector(id, &mut snapshot.view, call);
        recorded.element = match (given, &recorded.resolved) {
            (None, _) => RecordedElement::Window,
            (Some(_), Some(selector)) => RecordedElement::Selector(selector.clone()),
            (Some(_), None) => RecordedElement::Unsaved(UnsavedReason::NoSelector),
        };
        if let (RecordedElement::Selector(_), Some((table, row))) =
            (&recorded.element, row_of_large_table)
        {
            recorded.row =
                stable_selector(table, &mut snapshot.view, call).map(|table| (table, row + 1));
        }
    });
    recorded
}

/// The target of a wait, whose subject may be in any window. None if it is a ref that has no match.
pub(crate) fn record_wait(
    reader: &Reader,
    snapshot: &mut Snapshot,
    subject: Option<NodeId>,
    spec: &TargetSpec,
) -> Option<RecordedTarget> {
    if spec.origin().is_some() {
        return Some(record_target(reader, snapshot, subject?, spec.element.as_ref()));
    }
    let window = record_window(&reader.call, snapshot, snapshot.named_window());
    Some(RecordedTarget { element: RecordedElement::AsGiven, ..window })
}

/// A selector for a field. None for another element, or if only its position sets it apart.
pub(crate) fn field_selector(
    reader: &Reader,
    snapshot: &mut Snapshot,
    id: NodeId,
) -> Option<String> {
    if !snapshot.node(id).role.has_value() {
        return None;
    }
    record_target(reader, snapshot, id, None)
        .resolved
        .filter(|selector| !selector.contains(":nth("))
}
