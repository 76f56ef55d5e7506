//! Resolves a target to exactly one element, or to an error that shows what to do next.

use a11y_core::selector::{Selector, near_misses, unique_selector};
use a11y_core::text::quote_short;
use a11y_core::{Code, Error, Fields, NodeId, Result, Role, States};

use crate::command::ids::Ref;
use crate::command::target::{Target, TargetSpec};
use crate::command::window_spec::WindowSpec;
use crate::render::label::to_lines;
use crate::report::label::{Label, NearMiss};
use crate::runtime::call::Call;
use crate::snapshot::errors::window_denied;
use crate::snapshot::labels::{label_of, line_of, scope_label, unsearched_parts};
use crate::snapshot::model::{Node, Snapshot};
use crate::snapshot::reader::Reader;
use crate::snapshot::shown::ContextChange;
use crate::snapshot::window::Window;

const MAX_LISTED: usize = 6;

/// Every match of `target` in the scope. A stale ref has none.
pub(crate) fn find_matches(
    reader: &Reader,
    snapshot: &mut Snapshot,
    target: &Target,
) -> Result<Vec<NodeId>> {
    let resolve = |reference| reader.cache.refs.lock().resolve(reference, snapshot).ok();
    let referred = target.origin().and_then(resolve).map(Node::index);
    match target {
        Target::Selector(selector) => {
            snapshot.view.referred = referred;
            selector.matches(&mut snapshot.view, &reader.call)
        }
        Target::Ref(_) => Ok(referred.into_iter().collect()),
    }
}

/// Like [`find_matches`], but a stale ref is an error.
pub(crate) fn find_live_matches(
    reader: &Reader,
    snapshot: &mut Snapshot,
    target: &Target,
) -> Result<Vec<NodeId>> {
    if let Some(reference) = target.origin() {
        locate(reader, snapshot, &Target::Ref(reference))?;
    }
    find_matches(reader, snapshot, target)
}

/// Every match in any window of the snapshot, whatever its scope is.
pub(crate) fn find_in_app(
    call: &Call,
    snapshot: &mut Snapshot,
    selector: &Selector,
) -> Result<Vec<NodeId>> {
    let all_windows = snapshot.tree().roots().collect();
    snapshot.with_scope(all_windows, |snapshot| selector.matches(&mut snapshot.view, call))
}

pub(crate) fn locate(reader: &Reader, snapshot: &mut Snapshot, target: &Target) -> Result<NodeId> {
    let id = match target {
        Target::Ref(reference) => locate_ref(reader, snapshot, *reference)?,
        Target::Selector(selector) => {
            let found = find_live_matches(reader, snapshot, target)?;
            choose_match(reader, snapshot, selector, found)?
        }
    };
    let node = snapshot.node(id);
    reader.call.audit.lock().role.get_or_insert(node.role);
    if node.window().is_denied() {
        return Err(window_denied(snapshot.app()));
    }
    Ok(id)
}

/// The element that `spec` names, or else the main window. A person must be able to use it now.
pub(crate) fn locate_usable(
    reader: &Reader,
    snapshot: &mut Snapshot,
    spec: &TargetSpec,
) -> Result<NodeId> {
    let id = match &spec.element {
        Some(target) => locate(reader, snapshot, target)?,
        // A name may be meant for the app, but a ref is one window, and its modal dialog is another.
        None => match (&spec.window, snapshot.named_window()) {
            (Some(WindowSpec::Ref(_)), Some(named)) if named.blocker().is_some() => named.index(),
            _ => main_window(reader, snapshot)?.index(),
        },
    };
    require_usable(reader, snapshot.node(id))
}

/// Fails if the element is disabled or behind a modal dialog.
pub(crate) fn require_usable(reader: &Reader, node: Node) -> Result<NodeId> {
    if let Some(modal) = node.blocker() {
        return Err(blocked(reader, &label_of(reader, node), modal));
    }
    if node.is(States::DISABLED) {
        return Err(Error::new(Code::Disabled, format!("{} is disabled", label_of(reader, node))));
    }
    Ok(node.index())
}

/// The window that a command with no element is for.
pub(crate) fn main_window<'s>(reader: &Reader, snapshot: &'s Snapshot) -> Result<Node<'s>> {
    let window = choose_window(reader, snapshot)?;
    Ok(window.sheet().unwrap_or(window))
}

fn choose_window<'s>(reader: &Reader, snapshot: &'s Snapshot) -> Result<Node<'s>> {
    // A dialog inside a page is no window, and blocks only that page.
    if let Some(modal) =
        snapshot.modal().filter(|modal| snapshot.view.scope.contains(&modal.index()))
    {
        return Ok(modal);
    }
    if let Some(named) = snapshot.named_window().filter(|named| !named.window().is_popup()) {
        return Ok(named);
    }
    let windows: Vec<_> = snapshot.scope_roots().filter(|root| !root.window().is_popup()).collect();
    let first_where =
        |test: &dyn Fn(&Window) -> bool| windows.iter().copied().find(|root| test(root.window()));
    if windows.iter().filter(|root| root.window().is_main()).count() > 1 {
        let preferred =
            first_where(&|window| Some(&window.element.handle) == reader.preferred_window.as_ref());
        return preferred
            .ok_or_else(|| several_windows(windows.iter().map(|&root| label_of(reader, root))));
    }
    // With one main window and its dialogs, keys go where the app has put the focus.
    let chosen = first_where(&Window::has_focus)
        .or_else(|| first_where(&Window::is_main))
        .or(windows.first().copied());
    chosen.ok_or_else(|| Error::new(Code::NotFound, "the app shows only a pop-up"))
}

pub(crate) fn several_windows(labels: impl Iterator<Item = Label>) -> Error {
    Error::new(Code::Ambiguous, "the app has several windows that could be meant")
        .with_details(labels.map(|label| format!("match: {label}")))
        .with_hint("give window as a title or a ref")
        .with_program_hint("call window with a title or a ref")
}

fn locate_ref(reader: &Reader, snapshot: &Snapshot, reference: Ref) -> Result<NodeId> {
    let resolved = reader.cache.refs.lock().resolve(reference, snapshot);
    resolved.map(Node::index).map_err(|stale| match snapshot.page_modal() {
        Some(modal) => blocked(reader, &reference.to_string(), modal),
        None => stale.error.with_details(to_lines(describe_near(reader, snapshot, &stale.similar))),
    })
}

fn choose_match(
    reader: &Reader,
    snapshot: &mut Snapshot,
    selector: &Selector,
    mut found: Vec<NodeId>,
) -> Result<NodeId> {
    let is_reachable = |&id: &NodeId| snapshot.node(id).blocker().is_none();
    if found.iter().any(is_reachable) {
        found.retain(is_reachable);
    }
    // A cell takes its name from the control in it, and then the control is meant.
    let all = found.clone();
    found.retain(|&id| {
        !(snapshot.node(id).role.is_cell() && snapshot.tree().contains_any(id, &all))
    });
    match found[..] {
        [only] => Ok(only),
        [] => Err(not_found(reader, snapshot, selector)),
        _ => Err(ambiguous(reader, snapshot, selector, &found)),
    }
}

/// Fails if the ref's element now stands for something other than what the caller saw. The error shows
/// what it stands for now, so repeating the command succeeds.
pub(crate) fn require_as_shown(
    reader: &Reader,
    reference: Option<Ref>,
    snapshot: &Snapshot,
) -> Result<()> {
    let Some(reference) = reference else { return Ok(()) };
    let Ok(node) = reader.cache.refs.lock().resolve(reference, snapshot) else { return Ok(()) };
    let changes = reader.memory.shown.lock().context_changes(reference, node);
    reader.memory.shown.lock().add_context(reference, node);
    if changes.is_empty() {
        return Ok(());
    }
    let describe = |change: ContextChange| match change {
        ContextChange::Text { relation, was, now } => {
            let was = was.map(|was| format!("was {}, and ", quote_short(&was)));
            format!("{relation} {}is now {}", was.unwrap_or_default(), quote_short(&now))
        }
        ContextChange::RowHasOtherCells => {
            "its row has been made anew, with other cells".to_owned()
        }
        ContextChange::RowHasOtherNeighbours => {
            "its row has been made anew, among other rows".to_owned()
        }
    };
    let changes: Vec<_> = changes.into_iter().map(describe).collect();
    let message = format!("{reference} has changed since you saw it: {}", changes.join("; "));
    Err(Error::new(Code::Stale, message)
        .with_details([format!("now: {}", line_of(reader, node))])
        .with_hint("nothing was sent; repeat the call if this is still the one that you mean"))
}

fn blocked(reader: &Reader, what: &str, modal: Node) -> Error {
    let message = format!("{what} is behind the modal {}", label_of(reader, modal));
    let buttons = modal.descendants().filter(|node| node.role == Role::Button).take(MAX_LISTED);
    Error::new(Code::Blocked, message)
        .with_details(buttons.map(|button| format!("in it: {}", label_of(reader, button))))
}

fn describe_near(reader: &Reader, snapshot: &Snapshot, ids: &[NodeId]) -> Vec<NearMiss> {
    let describe = |node: Node| {
        let within = node.parent().and_then(Node::item).map(|item| label_of(reader, item));
        NearMiss { line: line_of(reader, node), within }
    };
    ids.iter().map(|&id| describe(snapshot.node(id))).collect()
}

pub(crate) fn find_near_misses(
    reader: &Reader,
    snapshot: &mut Snapshot,
    selector: &Selector,
) -> Vec<NearMiss> {
    let near = near_misses(selector, &snapshot.view);
    // The lines are useful even without their values.
    _ = snapshot.load(&reader.call, near.iter().copied(), Fields::VALUE);
    describe_near(reader, snapshot, &near)
}

pub(crate) fn not_found(reader: &Reader, snapshot: &mut Snapshot, selector: &Selector) -> Error {
    let near = find_near_misses(reader, snapshot, selector);
    if let Some(modal) = snapshot.page_modal().filter(|_| near.is_empty()) {
        return blocked(reader, &format!("`{selector}`, if it is on the page,"), modal);
    }
    let message = format!("nothing matches `{selector}` in {}", scope_label(reader, snapshot));
    Error::new(Code::NotFound, message)
        .with_details(to_lines(near))
        .with_details(to_lines(unsearched_parts(reader, snapshot)))
}

fn ambiguous(
    reader: &Reader,
    snapshot: &mut Snapshot,
    selector: &Selector,
    found: &[NodeId],
) -> Error {
    let message =
        format!("{} elements match `{selector}` in {}", found.len(), scope_label(reader, snapshot));
    let line = |&id: &NodeId| {
        let unique = unique_selector(id, &mut snapshot.view, &reader.call)
            .map(|selector| format!(" is `{selector}`"));
        format!("match: {}{}", label_of(reader, snapshot.node(id)), unique.unwrap_or_default())
    };
    let listed: Vec<_> = found.iter().take(MAX_LISTED).map(line).collect();
    let more = |how: &str| {
        let rest = found.len().saturating_sub(MAX_LISTED);
        listed.iter().cloned().chain((rest > 0).then(|| format!("… {rest} more: {how}")))
    };
    Error::new(Code::Ambiguous, message)
        .with_details(more("use find"))
        .with_program_details(more("use all"))
}
