//! Opens one menu, and reads its entries.

use a11y_core::backend::{Action, Button, Click, Gesture};
use a11y_core::{Code, Error, Handle, NodeId, Result, Role, States, Traits};
use foldhash::HashSet;

use crate::actions::activate::{activate, popup_needs_pointer};
use crate::actions::menu::entries::{offers_entry, open_entries, outermost_entries};
use crate::actions::menu::trail::MenuTrail;
use crate::input::foreground::{Raise, bring_forward};
use crate::input::gesture::send_gesture;
use crate::input::ladder::deliver;
use crate::input::operation::Operation;
use crate::input::pointer::{click_with_pointer, fall_back_to_click};
use crate::input::reveal::{reveal, take_aim};
use crate::input::target::LiveTarget;
use crate::policy::intent::MenuKind;
use crate::query::aim::Purpose;
use crate::report::note::PointerReason;
use crate::snapshot::model::{Node, Snapshot};
use crate::snapshot::read::read_subtree;
use crate::timing::{PAGE_POPUP_TIMEOUT, STEP_TIMEOUT, Scaled};

/// Opens the target's menu, and returns its entries in the snapshot that the operation has afterwards.
/// `wanted` is the entry that comes next in the path.
pub(crate) fn open_menu(
    op: &mut Operation,
    kind: MenuKind,
    wanted: Option<&str>,
    trail: &mut MenuTrail,
) -> Result<Vec<NodeId>> {
    // A menu that opened by itself in the middle of the last read lacks its first entries there.
    let showing = open_entries(op.node());
    if !showing.is_empty() && !offers_entry(&showing, wanted) {
        op.follow()?;
    }
    let showing = open_entries(op.node());
    if !showing.is_empty() {
        return Ok(showing.into_iter().map(Node::index).collect());
    }

    // A part of the shell has no window to bring forward.
    if trail.window.is_none() && op.snapshot().app().shell.is_none() {
        reveal(op)?;
        trail.window = Some(bring_forward(op, Raise::IfUnfocused)?);
    }
    let before: HashSet<_> = op.snapshot().nodes().map(|node| node.handle.clone()).collect();
    if trail.openers.is_empty() {
        trail.start = Some(op.target.clone());
    }
    trail.openers.push(op.element().handle.clone());
    send_opening(op, kind)?;
    let is_due = kind == MenuKind::Context && op.element().has(Traits::WEB);
    let timeout = if is_due { PAGE_POPUP_TIMEOUT } else { STEP_TIMEOUT };
    let Some((snapshot, entries)) = wait_for_entries(op, timeout, &before, wanted, trail)? else {
        // It was a toggle button after all, so it is put back.
        if kind == MenuKind::Bar
            && op.element().is(States::CHECKABLE)
            && read_subtree(&op.reader, op.element())?[0].is(States::CHECKED)
        {
            activate(op)?;
        }
        let message = format!("{} showed no entries that can be read", trail.path);
        return Err(Error::new(Code::NotFound, message).with_hint("read the window"));
    };
    let has_missed = kind == MenuKind::Context && has_missed_item(op.node(), &snapshot);
    let opener = op.label();
    op.target = LiveTarget::new(snapshot, entries[0]);
    if has_missed {
        let message =
            format!("the click for the menu of {opener} did not reach it, so nothing was chosen");
        return Err(
            Error::new(Code::Mismatch, message).with_hint("select it, and press the Menu key")
        );
    }
    Ok(entries)
}

fn send_opening(op: &mut Operation, kind: MenuKind) -> Result<()> {
    let click = Click {
        button: if kind == MenuKind::Context { Button::Right } else { Button::Left },
        ..Click::default()
    };
    match kind {
        // If it turns out to be an ordinary entry, hovering does not choose it.
        MenuKind::Bar if op.element().has(Traits::MAY_OPEN_MENU) => {
            let aim = take_aim(op, Purpose::Hover)?;
            send_gesture(op, aim, &Gesture::Hover)
        }
        _ if popup_needs_pointer(op) => {
            fall_back_to_click(op, &click, PointerReason::PopupNeedsPress)
        }
        MenuKind::Context => {
            deliver(op, &Action::OpenContextMenu, |op| click_with_pointer(op, &click))
        }
        MenuKind::Bar => activate(op),
    }
}

/// Waits for entries that are not in `before`, until the wanted one is there or their number stays the same.
fn wait_for_entries(
    op: &mut Operation,
    timeout: Scaled,
    before: &HashSet<Handle>,
    wanted: Option<&str>,
    trail: &mut MenuTrail,
) -> Result<Option<(Snapshot, Vec<NodeId>)>> {
    let is_new = |node: &Node| !before.contains(&node.handle);
    let mut last_count = 0;
    op.poll_for(timeout, |op| {
        op.waiter.discard_events();
        let snapshot = op.peek()?;
        // A new dialog is no menu.
        let is_in_new_dialog = |node: &Node| {
            node.ancestors().any(|outer| outer.role == Role::Dialog && is_new(&outer))
        };
        let mut entries = outermost_entries(
            snapshot.nodes().filter(|node| is_new(node) && !is_in_new_dialog(node)),
        );
        // Beside real menu items, a button counts only if it is in something new, and not merely in a new
        // row, or in a toolbar that an earlier action has brought up.
        if entries.iter().any(|entry| entry.role.is_menu_item()) {
            entries.retain(|entry| {
                entry.role.is_menu_item()
                    || entry
                        .ancestors()
                        .skip(1)
                        .any(|outer| is_new(&outer) && !outer.role.is_item())
                        && entry
                            .closest(Role::Toolbar)
                            .is_none_or(|bar| bar.closest(Role::Menu).is_some())
            });
        }
        let parts = entries.iter().flat_map(|entry| entry.subtree().chain(entry.ancestors()));
        trail.appeared.extend(parts.filter(is_new).map(|node| node.handle.clone()));
        let is_stable = std::mem::replace(&mut last_count, entries.len()) == entries.len();
        let is_ready = !entries.is_empty() && (is_stable || offers_entry(&entries, wanted));
        let entries = entries.into_iter().map(Node::index).collect();
        Ok(is_ready.then_some((snapshot, entries)))
    })
}

/// Whether `target` is in an item that the click for its context menu did not reach, as `after` shows.
fn has_missed_item(target: Node, after: &Snapshot) -> bool {
    let Some(item) = target.item() else { return false };
    let Some(now) = after.find(&item.handle).filter(|now| !now.is(States::SELECTED)) else {
        return false;
    };
    let became_selected = |other: Node| {
        !other.is(States::SELECTED)
            && after.find(&other.handle).is_some_and(|now| now.is(States::SELECTED))
    };
    let should_be_selected = now.has(Traits::SELECTS_ON_PRESS) && !now.is(States::FOCUSED);
    should_be_selected || item.parent().is_some_and(|list| list.children().any(became_selected))
}
