//! Finds, opens and closes the list that a control of a page shows. The list may be anywhere in the page,
//! and the page may hide all else meanwhile, the control too.

use a11y_core::backend::NativeId;
use a11y_core::keys::{Key, Modifier};
use a11y_core::{Code, Element, Error, Handle, Result, Role, States, Traits, Tree};

use crate::actions::activate::activate;
use crate::actions::choose::options::options_in;
use crate::input::fading::start_fade;
use crate::input::focus::focus_target;
use crate::input::foreground::{Raise, bring_forward};
use crate::input::keys::{press_key, with_modifier};
use crate::input::operation::Operation;
use crate::report::note::Note;
use crate::snapshot::model::Node;
use crate::snapshot::read::read_subtree;
use crate::timing::{PAGE_POPUP_TIMEOUT, STEP_TIMEOUT};

pub(super) struct PageList {
    pub(super) window: NativeId,
    control: Element,
    /// The lists that were there before anything was sent.
    earlier: Vec<Handle>,
    /// The list, once it has been seen.
    found: Option<Handle>,
    /// Whether the control has been seen to say that it is open.
    reports_state: bool,
}

/// A browser may show the options of a select in a native menu.
fn is_list(node: &Node) -> bool {
    node.role == Role::Menu
        || (node.has(Traits::WEB) && matches!(node.role, Role::Listbox | Role::Table | Role::Tree))
}

impl PageList {
    /// The target is the control. Call this before anything that may open its list.
    pub(super) fn watch(op: &mut Operation) -> Result<Self> {
        let window = bring_forward(op, Raise::IfUnfocused)?;
        let control = op.node().closest(Role::Combobox).unwrap_or(op.node()).element().clone();
        let earlier = op.snapshot().nodes().filter(is_list).map(|list| list.handle.clone());
        Ok(Self { window, control, earlier: earlier.collect(), found: None, reports_state: false })
    }

    /// The list as it is now, if it is showing and has options.
    pub(super) fn read(&mut self, op: &mut Operation) -> Result<Option<Tree>> {
        let now = op.peek()?;
        let control = now.find(&self.control.handle);
        let is_expanded = control.is_some_and(|control| control.is(States::EXPANDED));
        self.reports_state |= is_expanded;
        let named = control.and_then(|control| op.details(&control).ok()?.list);
        let is_new = |list: &Node| !self.earlier.contains(&list.handle);
        // A field may also control, or bring up, a table of results.
        let is_own = |list: &Node| {
            (Some(&list.handle) == named.as_ref() && (list.role == Role::Listbox || is_new(list)))
                || control.is_some_and(|control| control.contains(*list))
                || (is_expanded && list.role == Role::Listbox && list.focused().is_some())
        };
        let has_opened = |list: &Node| {
            is_new(list) && (list.role == Role::Listbox || is_expanded || !list.has(Traits::WEB))
        };
        let lists = now.nodes().filter(is_list);
        let Some(list) = lists.clone().find(is_own).or_else(|| lists.clone().find(has_opened))
        else {
            return Ok(None);
        };
        self.found = Some(list.handle.clone());
        match read_subtree(&op.reader, &list) {
            Err(error) if error.code() == Code::Stale => Ok(None),
            list => Ok(Some(list?).filter(|list| !options_in(list).is_empty())),
        }
    }

    pub(super) fn open(&mut self, op: &mut Operation) -> Result<Tree> {
        if self.control.is(States::EXPANDED)
            && let Some(list) = self.read(op)?
        {
            return Ok(list);
        }
        self.found = None;
        match activate(op) {
            // A field that only takes the keys for its list may be too small to click.
            Err(error) if error.code() == Code::Occluded && self.control.is(States::READONLY) => {}
            activated => {
                activated?;
                if let Some(list) = op.poll(|op| self.read(op))? {
                    return Ok(list);
                }
            }
        }
        let mut timeout = PAGE_POPUP_TIMEOUT;
        if !self.reports_state && self.found.is_none() {
            match op.preserving_target(focus_target) {
                Ok(_) => {
                    press_key(op, self.window, with_modifier(Modifier::Alt, Key::Down))?;
                    timeout = STEP_TIMEOUT;
                }
                // A slow page has hidden the control for the list that it is about to show.
                Err(_) if op.peek()?.find(&self.control.handle).is_none() => {}
                Err(error) => return Err(error),
            }
        }
        if let Some(list) = op.poll_for(timeout, |op| self.read(op))? {
            return Ok(list);
        }
        if !self.reports_state {
            op.require_writable_target()?;
        }
        let message = format!("opened {}, but it showed no choices", op.label());
        Err(Error::new(Code::Unsupported, message).with_hint("click it, and read the window"))
    }

    /// A list that is fading out counts as closed, if its control says so.
    pub(super) fn is_open(&self, op: &mut Operation) -> Result<bool> {
        let now = op.peek()?;
        Ok(match now.find(&self.control.handle).filter(|_| self.reports_state) {
            Some(control) => control.is(States::EXPANDED),
            None => self.found.as_ref().is_some_and(|list| now.find(list).is_some()),
        })
    }

    /// Escape is pressed only for a list that this action opened and that is still open, as it might
    /// otherwise close a dialog.
    pub(super) fn close(&self, op: &mut Operation) -> Result<()> {
        let was_there = self.found.as_ref().is_some_and(|list| self.earlier.contains(list));
        let cleanup = op.call().for_cleanup();
        let call = std::mem::replace(&mut op.reader.call, cleanup);
        let mut close = || {
            if was_there || !self.is_open(op)? {
                return Ok(());
            }
            let via = op.log.via;
            press_key(op, self.window, Key::Escape)?;
            op.log.via = via;
            if !op.poll_until(|op| Ok(!self.is_open(op)?))? {
                op.note(Note::MenuStillOpen);
            }
            Ok(())
        };
        let closed = close();
        op.reader.call = call;
        if self.found.is_some() && !was_there {
            start_fade(op);
        }
        closed
    }
}
