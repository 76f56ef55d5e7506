//! Native actions, through control patterns.

use std::sync::atomic::{AtomicBool, Ordering, fence};

use a11y_core::backend::{Action, Delivery, Details};
use a11y_core::{Code, Element, Error, Result, Role, Traits};
use uiautomation::UIElement;
use uiautomation::patterns::{
    UIExpandCollapsePattern, UIInvokePattern, UIItemContainerPattern, UILegacyIAccessiblePattern,
    UIPattern, UIRangeValuePattern, UIScrollItemPattern, UIScrollPattern, UISelectionItemPattern,
    UITogglePattern, UIValuePattern, UIVirtualizedItemPattern, UIWindowPattern,
};
use windows::core::IUnknown;

use crate::client::Client;
use crate::live::client::{ComClient, element_of};
use crate::live::com::{
    self, ComResult, convert_error, is_invalid_operation, is_unsupported_operation, optional,
};
use crate::live::text_range::find_range;
use crate::node::{Framework, Node};
use crate::property::Property as P;
use crate::read::{synthetic, text};
use crate::session::Session;

/// Finding an item of a virtual list costs one call for each item before it.
const MAX_ITEMS_ENUMERATED: usize = 2000;
/// How many rows after the requested one are also scrolled into view.
const LOOKAHEAD_ROWS: usize = 3;
/// `UIA_ScrollPatternNoScroll`, which leaves an axis where it is.
const NO_SCROLL: f64 = -1.0;
/// `SELFLAG_TAKEFOCUS` and `SELFLAG_TAKESELECTION`.
const TAKE_FOCUS_AND_SELECTION: i32 = 0x3;
/// One notch of the wheel scrolls three lines. Browsers scroll further than native controls.
const WHEEL_NOTCH_PIXELS: i32 = 57;
const WEB_WHEEL_NOTCH_PIXELS: i32 = 100;

pub(crate) fn unanswered_error() -> Error {
    Error::new(Code::InDoubt, "the action was sent, but the app has not answered")
}

/// Whether the element needs a real click, because its patterns would do less than a click does or
/// would block the app.
fn needs_pointer(element: &Element, node: &Node) -> bool {
    match node.framework() {
        // Windows Forms answers no other call while a dialog opened by Invoke is showing.
        Framework::WinForms => true,
        // In WPF, Toggle and Select skip the click handlers, and Invoke leaves the last edited
        // field uncommitted.
        Framework::Wpf => !element.role.is_menu_item(),
        // In Qt only buttons act after the call has returned. Many other controls offer Invoke but
        // do nothing.
        Framework::Qt => {
            !matches!(element.role, Role::Button | Role::Link | Role::Checkbox | Role::Radio)
        }
        _ => false,
    }
}

/// The named actions that the `read` tool lists for an element.
fn action_names(node: &Node) -> Vec<String> {
    let candidates = [
        (node.is(P::IsInvokePatternAvailable), "invoke"),
        (node.is(P::IsTogglePatternAvailable), "toggle"),
        (node.is(P::IsSelectionItemPatternAvailable), "add_to_selection"),
        (node.is(P::IsSelectionItemPatternAvailable), "remove_from_selection"),
        (node.is(P::IsWindowPatternAvailable), "close"),
        (!node.text(P::LegacyIAccessibleDefaultAction).is_empty(), "default_action"),
    ];
    candidates
        .into_iter()
        .filter(|candidate| candidate.0)
        .map(|candidate| candidate.1.to_owned())
        .collect()
}

pub(crate) fn details(session: Session, element: &Element) -> Result<Details> {
    let notch =
        Some(if element.has(Traits::WEB) { WEB_WHEEL_NOTCH_PIXELS } else { WHEEL_NOTCH_PIXELS });
    let Ok(entry) = session.cached(&element.handle) else {
        return Ok(Details { notch, ..Details::default() });
    };
    let node = entry.node;
    let mut details = Details { actions: action_names(&node), notch, ..Details::default() };
    details.opens_menu = element.role == Role::Button && node.expanded().is_some();
    if element.has(Traits::NUMBER) {
        let (min, max) = (node.number(P::RangeValueMinimum), node.number(P::RangeValueMaximum));
        details.limits = (min < max).then_some(min..=max);
        details.step = Some(node.number(P::RangeValueSmallChange)).filter(|&step| step > 0.0);
    }
    if element.role == Role::Link {
        details.url = text::read_range(session, &node, 0..Element::MAX_VALUE_CHARS)?.text;
    }
    Ok(details)
}

/// Performs one action on a worker thread.
pub(crate) struct ActionSender<'a> {
    pub(crate) session: Session<'a>,
    pub(crate) client: &'a ComClient,
    /// Set before anything is sent to the app. A request abandoned after that point is in doubt.
    pub(crate) is_sent: &'a AtomicBool,
    pub(crate) action: &'a Action,
}

impl ActionSender<'_> {
    fn send(&self, call: impl FnOnce() -> ComResult<()>) -> Result<Delivery> {
        // The flag is set before the deadline is checked, so a caller that abandons the request
        // either sees the flag or has prevented the call.
        self.is_sent.store(true, Ordering::SeqCst);
        fence(Ordering::SeqCst);
        self.client.deadline.check()?;
        // An invalid-operation error may also come from an app's handler that has done half of its
        // work, so it counts as a refusal only for actions that are safe to repeat.
        let is_idempotent = match self.action {
            Action::Named(name) => name.ends_with("_selection"),
            action => *action != Action::Activate,
        };
        match call() {
            Ok(()) => Ok(Delivery::Accepted),
            Err(error)
                if is_unsupported_operation(&error)
                    || (is_idempotent && is_invalid_operation(&error)) =>
            {
                Ok(Delivery::Refused)
            }
            Err(error) => match convert_error(error) {
                error if error.code() == Code::Disabled => Err(error),
                _ => Err(unanswered_error()),
            },
        }
    }

    /// Sends `call` through the pattern `T`. The action is refused if the element lacks that
    /// pattern.
    fn with_pattern<T>(
        &self,
        element: &UIElement,
        call: impl FnOnce(&T) -> ComResult<()>,
    ) -> Result<Delivery>
    where
        T: UIPattern + TryFrom<IUnknown, Error = uiautomation::Error>,
    {
        let pattern = self.client.call(|| optional(element.get_pattern::<T>()))?;
        pattern.map_or(Ok(Delivery::Refused), |pattern| self.send(|| call(&pattern)))
    }

    pub(crate) fn perform(&self, element: &Element) -> Result<Delivery> {
        // Synthetic rows and cells have no counterpart in the app.
        if synthetic::owner(&element.handle).is_some() {
            return Ok(Delivery::Refused);
        }
        let node = self.session.cached(&element.handle)?.node;
        let target = element_of(&node)?;
        match self.action {
            Action::Activate => self.activate(element, &node),
            Action::Focus if !node.is(P::IsKeyboardFocusable) => Ok(Delivery::Refused),
            // A cell of Windows Forms only announces that it has the focus when it is asked to take it.
            Action::Focus if node.is_in_winforms_grid() => self
                .with_pattern(target, |cell: &UILegacyIAccessiblePattern| {
                    cell.select(TAKE_FOCUS_AND_SELECTION)
                }),
            Action::Focus => self.send(|| target.set_focus()),
            // A Win32 tab control would show the tab as selected without notifying its app.
            Action::Select if element.role == Role::Tab && node.is_win32_control() => {
                Ok(Delivery::Refused)
            }
            Action::Select => self.with_pattern(target, UISelectionItemPattern::select),
            // Selecting an option does not commit it in a Win32 combo box, and leaves other combo
            // boxes open.
            Action::Choose => Ok(Delivery::Refused),
            Action::Reveal => self.reveal(target),
            Action::ShowRow(row) => self.show_row(element, &node, *row),
            Action::Expand(_) if node.expanded().is_none() => Ok(Delivery::Refused),
            Action::Expand(open) => self.expand(target, *open),
            Action::Named(name) => self.perform_named(target, name),
            Action::SetText(text) if element.has(Traits::SET_TEXT) => {
                self.with_pattern(target, |value: &UIValuePattern| com::set_value(value, text))
            }
            Action::SetText(_)
                if element.role == Role::Cell && !element.has(Traits::SILENT_ACTION) =>
            {
                Err(Error::new(Code::ReadOnly, "the app does not let that cell be edited"))
            }
            // A Win32 slider would move without notifying its app.
            Action::SetNumber(_) if node.is_win32_control() => Ok(Delivery::Refused),
            Action::SetNumber(number) => {
                self.with_pattern(target, |range: &UIRangeValuePattern| range.set_value(*number))
            }
            Action::SelectText(range) if node.is(P::IsTextPatternAvailable) => {
                let range = self.client.call(|| find_range(&target.get_pattern()?, range))?;
                range.map_or(Ok(Delivery::Refused), |range| self.send(|| range.select()))
            }
            Action::SetText(_)
            | Action::SelectText(_)
            | Action::SelectCells(_)
            | Action::OpenContextMenu
            | Action::CloseMenu => Ok(Delivery::Refused),
        }
    }

    fn activate(&self, element: &Element, node: &Node) -> Result<Delivery> {
        let target = element_of(node)?;
        let is = |property| node.is(property);
        let opens_popup = element.role == Role::Combobox || element.has(Traits::OPENS_MENU);
        match (element.role, node.expanded()) {
            (Role::Textbox | Role::Spinbutton | Role::Slider | Role::Cell, _) => {
                Ok(Delivery::Refused)
            }
            (_, Some(is_open)) if opens_popup => self.expand(target, !is_open),
            _ if needs_pointer(element, node) => Ok(Delivery::Refused),
            (Role::Radio, _) if !is(P::IsInvokePatternAvailable) => {
                self.with_pattern(target, UISelectionItemPattern::select)
            }
            _ if is(P::IsTogglePatternAvailable) && !element.role.is_menu_item() => {
                self.with_pattern(target, UITogglePattern::toggle)
            }
            _ if is(P::IsInvokePatternAvailable) => {
                self.with_pattern(target, UIInvokePattern::invoke)
            }
            _ if is(P::IsTogglePatternAvailable) => {
                self.with_pattern(target, UITogglePattern::toggle)
            }
            (_, Some(is_open)) => self.expand(target, !is_open),
            // An item's default action is a double click.
            (role, _)
                if role.is_item() || node.text(P::LegacyIAccessibleDefaultAction).is_empty() =>
            {
                Ok(Delivery::Refused)
            }
            _ => self.with_pattern(target, UILegacyIAccessiblePattern::do_default_action),
        }
    }

    fn expand(&self, target: &UIElement, open: bool) -> Result<Delivery> {
        self.with_pattern(
            target,
            if open { UIExpandCollapsePattern::expand } else { UIExpandCollapsePattern::collapse },
        )
    }

    fn perform_named(&self, target: &UIElement, name: &str) -> Result<Delivery> {
        match name {
            "invoke" => self.with_pattern(target, UIInvokePattern::invoke),
            "toggle" => self.with_pattern(target, UITogglePattern::toggle),
            "add_to_selection" => {
                self.with_pattern(target, UISelectionItemPattern::add_to_selection)
            }
            "remove_from_selection" => {
                self.with_pattern(target, UISelectionItemPattern::remove_from_selection)
            }
            "close" => self.with_pattern(target, UIWindowPattern::close),
            "default_action" => {
                self.with_pattern(target, UILegacyIAccessiblePattern::do_default_action)
            }
            _ => Ok(Delivery::Refused),
        }
    }

    /// Scrolls an element into view. An item of a virtual list is only a placeholder until it is
    /// realized.
    fn reveal(&self, target: &UIElement) -> Result<Delivery> {
        _ = self.with_pattern(target, UIVirtualizedItemPattern::realize)?;
        self.with_pattern(target, UIScrollItemPattern::scroll_into_view)
    }

    fn show_row(&self, element: &Element, table: &Node, row: usize) -> Result<Delivery> {
        let rows = element.size.map_or(0, |size| size.rows);
        // An item scrolls only as far as the nearest edge, which would leave the following rows out
        // of view. Revealing a later row first avoids that.
        if let Some(later) =
            self.row_item(table, (row + LOOKAHEAD_ROWS).min(rows.saturating_sub(1)))?
        {
            _ = self.reveal(&later)?;
        }
        if let Some(item) = self.row_item(table, row)?
            && self.reveal(&item)? == Delivery::Accepted
        {
            return Ok(Delivery::Accepted);
        }
        let hidden_rows = rows as f64 * (1.0 - table.number(P::ScrollVerticalViewSize) / 100.0);
        if hidden_rows < 1.0 {
            return Ok(Delivery::Refused);
        }
        let percent = (100.0 * row as f64 / hidden_rows).min(100.0);
        self.with_pattern(element_of(table)?, |scroll: &UIScrollPattern| {
            scroll.set_scroll_percent(NO_SCROLL, percent)
        })
    }

    fn row_item(&self, table: &Node, row: usize) -> Result<Option<UIElement>> {
        let client = self.client;
        if table.is(P::IsGridPatternAvailable) {
            return client.cell(table, row, 0)?.map(|cell| element_of(&cell).cloned()).transpose();
        }
        if !table.is(P::IsItemContainerPatternAvailable) || row > MAX_ITEMS_ENUMERATED {
            return Ok(None);
        }
        let list = element_of(table)?;
        let container: UIItemContainerPattern = client.call(|| list.get_pattern())?;
        let mut item = None;
        for _ in 0..=row {
            item = client.call(|| optional(com::next_item(&container, item.as_ref())))?;
            if item.is_none() {
                break;
            }
        }
        Ok(item)
    }
}
