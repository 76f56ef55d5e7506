//! Native actions, through control patterns.

use std::sync::atomic::{AtomicBool, Ordering, fence};

use a11y_core::backend::{Action, Delivery, Details};
use a11y_core::{Code, Element, Error, Result, Role, Traits};
use uiautomation::UIElement;
use uiautomation::patterns::{
    UIExpandCollapsePattern, UIGridPattern, UIInvokePattern, UIItemContainerPattern,
    UILegacyIAccessiblePattern, UIPattern, UIRangeValuePattern, UIScrollItemPattern,
    UIScrollPattern, UISelectionItemPattern, UITogglePattern, UIValuePattern,
    UIVirtualizedItemPattern, UIWindowPattern,
};
use uiautomation::types::UIProperty as P;
use windows::core::IUnknown;

use crate::com::{self, ComResult, explain, is_invalid, is_refusal, optional};
use crate::node::Node;
use crate::session::Session;
use crate::text;

/// Each item on the way to one costs a call.
const FURTHEST_COUNTED: usize = 2000;
const ROWS_AFTER: usize = 3;
const NO_SCROLL: f64 = -1.0;
/// Three lines, and what browsers make of them.
const NOTCH: i32 = 57;
const NOTCH_IN_PAGE: i32 = 100;

pub(crate) fn unanswered() -> Error {
    Error::new(Code::InDoubt, "the action was sent, but the app has not answered")
}

/// Whether its patterns would do less than a click, or would hold the app up.
fn needs_pointer(element: &Element, node: &Node) -> bool {
    match &*node.text(P::FrameworkId) {
        // It answers no other call while a dialog that an Invoke opened is showing.
        "WinForm" => true,
        // Toggle and Select skip the click handlers, and Invoke leaves the last field uncommitted.
        "WPF" => !element.role.is_menu_item(),
        // Only buttons act after the call has returned, and much else offers Invoke and does nothing.
        "Qt" => !matches!(element.role, Role::Button | Role::Link | Role::Checkbox | Role::Radio),
        _ => false,
    }
}

/// The actions that `read` lists.
fn names(node: &Node) -> Vec<String> {
    let offers = [
        (node.is(P::IsInvokePatternAvailable), "invoke"),
        (node.is(P::IsTogglePatternAvailable), "toggle"),
        (node.is(P::IsSelectionItemPatternAvailable), "add_to_selection"),
        (node.is(P::IsSelectionItemPatternAvailable), "remove_from_selection"),
        (node.is(P::IsWindowPatternAvailable), "close"),
        (!node.text(P::LegacyIAccessibleDefaultAction).is_empty(), "default_action"),
    ];
    offers.into_iter().filter(|offer| offer.0).map(|offer| offer.1.to_owned()).collect()
}

pub(crate) fn details(session: &Session, element: &Element) -> Result<Details> {
    let notch = Some(if element.has(Traits::WEB) { NOTCH_IN_PAGE } else { NOTCH });
    let Ok(entry) = session.entry(&element.handle) else {
        return Ok(Details { notch, ..Details::default() });
    };
    let node = entry.node;
    let mut details = Details { actions: names(&node), notch, ..Details::default() };
    details.opens_menu = element.role == Role::Button && node.expanded().is_some();
    if element.has(Traits::NUMBER) {
        let (least, most) = (node.number(P::RangeValueMinimum), node.number(P::RangeValueMaximum));
        details.limits = (least < most).then_some(least..=most);
        details.step = Some(node.number(P::RangeValueSmallChange)).filter(|&step| step > 0.0);
    }
    if element.role == Role::Link {
        details.url = text::passage(session, &node, 0..Element::VALUE_LIMIT)?.text;
    }
    Ok(details)
}

pub(crate) struct Sender<'a> {
    pub(crate) session: &'a Session,
    /// Set before anything goes to the app, after which a request that is given up is in doubt.
    pub(crate) is_sent: &'a AtomicBool,
    pub(crate) action: &'a Action,
}

impl Sender<'_> {
    fn send(&self, call: impl FnOnce() -> ComResult<()>) -> Result<Delivery> {
        // In this order, whoever gives the request up either sees the flag or has stopped the call.
        self.is_sent.store(true, Ordering::SeqCst);
        fence(Ordering::SeqCst);
        self.session.deadline.check()?;
        // An app's own handler may fail with the same code, after it has done half of its work.
        let can_be_repeated = match self.action {
            Action::Named(name) => name.ends_with("_selection"),
            action => *action != Action::Activate,
        };
        match call() {
            Ok(()) => Ok(Delivery::Accepted),
            Err(error) if is_refusal(&error) || (can_be_repeated && is_invalid(&error)) => {
                Ok(Delivery::Refused)
            }
            Err(error) => Err(Some(explain(error))
                .filter(|error| error.code() == Code::Disabled)
                .unwrap_or_else(unanswered)),
        }
    }

    /// Refused if the element lacks the pattern.
    fn by<T>(&self, element: &UIElement, call: impl FnOnce(&T) -> ComResult<()>) -> Result<Delivery>
    where
        T: UIPattern + TryFrom<IUnknown, Error = uiautomation::Error>,
    {
        let pattern = self.session.call(|| optional(element.get_pattern::<T>()))?;
        pattern.map_or(Ok(Delivery::Refused), |pattern| self.send(|| call(&pattern)))
    }

    pub(crate) fn perform(&self, element: &Element) -> Result<Delivery> {
        // A row or a cell that we made up has nothing to ask.
        if element.handle.key.contains('#') {
            return Ok(Delivery::Refused);
        }
        let node = self.session.entry(&element.handle)?.node;
        let own = &*node.0;
        match self.action {
            Action::Activate => self.activate(element, &node),
            Action::Focus if !node.is(P::IsKeyboardFocusable) => Ok(Delivery::Refused),
            Action::Focus => self.send(|| own.set_focus()),
            // A stock tab strip shows the tab as selected, and its app never hears of it.
            Action::Select if element.role == Role::Tab && node.is_stock() => Ok(Delivery::Refused),
            Action::Select => self.by(own, UISelectionItemPattern::select),
            // Selecting an option commits nothing in a stock combo box, and leaves any other open.
            Action::Choose => Ok(Delivery::Refused),
            Action::Reveal => self.reveal(own),
            Action::ShowRow(row) => self.show_row(element, &node, *row),
            Action::Expand(_) if node.expanded().is_none() => Ok(Delivery::Refused),
            Action::Expand(open) => self.expand(own, *open),
            Action::Named(name) => self.named(own, name),
            Action::SetText(text) if element.has(Traits::SET_TEXT) => {
                self.by(own, |value: &UIValuePattern| com::set_value(value, text))
            }
            // A stock slider moves, and its app never hears of it.
            Action::SetNumber(_) if node.is_stock() => Ok(Delivery::Refused),
            Action::SetNumber(number) => {
                self.by(own, |range: &UIRangeValuePattern| range.set_value(*number))
            }
            Action::SelectText(range) if node.is(P::IsTextPatternAvailable) => {
                let range = self.session.call(|| text::range_of(&node, range))?;
                range.map_or(Ok(Delivery::Refused), |range| self.send(|| range.select()))
            }
            Action::SetText(_)
            | Action::SelectText(_)
            | Action::OpenContextMenu
            | Action::CloseMenu => Ok(Delivery::Refused),
        }
    }

    fn activate(&self, element: &Element, node: &Node) -> Result<Delivery> {
        let (own, is) = (&*node.0, |property| node.is(property));
        let opens = element.role == Role::Combobox || element.has(Traits::OPENS_MENU);
        match (element.role, node.expanded()) {
            (Role::Textbox | Role::Spinbutton | Role::Slider | Role::Cell, _) => {
                Ok(Delivery::Refused)
            }
            (_, Some(is_open)) if opens => self.expand(own, !is_open),
            _ if needs_pointer(element, node) => Ok(Delivery::Refused),
            (Role::Radio, _) if !is(P::IsInvokePatternAvailable) => {
                self.by(own, UISelectionItemPattern::select)
            }
            _ if is(P::IsTogglePatternAvailable) && !element.role.is_menu_item() => {
                self.by(own, UITogglePattern::toggle)
            }
            _ if is(P::IsInvokePatternAvailable) => self.by(own, UIInvokePattern::invoke),
            _ if is(P::IsTogglePatternAvailable) => self.by(own, UITogglePattern::toggle),
            (_, Some(is_open)) => self.expand(own, !is_open),
            // An item's default action is a double click.
            (role, _)
                if role.is_item() || node.text(P::LegacyIAccessibleDefaultAction).is_empty() =>
            {
                Ok(Delivery::Refused)
            }
            _ => self.by(own, UILegacyIAccessiblePattern::do_default_action),
        }
    }

    fn expand(&self, own: &UIElement, open: bool) -> Result<Delivery> {
        self.by(
            own,
            if open { UIExpandCollapsePattern::expand } else { UIExpandCollapsePattern::collapse },
        )
    }

    fn named(&self, own: &UIElement, name: &str) -> Result<Delivery> {
        match name {
            "invoke" => self.by(own, UIInvokePattern::invoke),
            "toggle" => self.by(own, UITogglePattern::toggle),
            "add_to_selection" => self.by(own, UISelectionItemPattern::add_to_selection),
            "remove_from_selection" => self.by(own, UISelectionItemPattern::remove_from_selection),
            "close" => self.by(own, UIWindowPattern::close),
            "default_action" => self.by(own, UILegacyIAccessiblePattern::do_default_action),
            _ => Ok(Delivery::Refused),
        }
    }

    /// An item of a virtual list is a mere placeholder until it is realized.
    fn reveal(&self, own: &UIElement) -> Result<Delivery> {
        _ = self.by(own, UIVirtualizedItemPattern::realize)?;
        self.by(own, UIScrollItemPattern::scroll_into_view)
    }

    fn show_row(&self, element: &Element, table: &Node, row: usize) -> Result<Delivery> {
        let rows = element.size.map_or(0, |size| size.rows);
        // An item is scrolled only as far as the nearer edge, which would leave out those after it.
        if let Some(later) = self.item(table, (row + ROWS_AFTER).min(rows.saturating_sub(1)))? {
            _ = self.reveal(&later)?;
        }
        if let Some(item) = self.item(table, row)?
            && self.reveal(&item)? == Delivery::Accepted
        {
            return Ok(Delivery::Accepted);
        }
        let unseen = rows as f64 * (1.0 - table.number(P::ScrollVerticalViewSize) / 100.0);
        if unseen < 1.0 {
            return Ok(Delivery::Refused);
        }
        let percent = (100.0 * row as f64 / unseen).min(100.0);
        self.by(&table.0, |scroll: &UIScrollPattern| scroll.set_scroll_percent(NO_SCROLL, percent))
    }

    fn item(&self, table: &Node, row: usize) -> Result<Option<UIElement>> {
        let session = self.session;
        if table.is(P::IsGridPatternAvailable) {
            return session.call(|| {
                optional(table.0.get_pattern::<UIGridPattern>()?.get_item(row as i32, 0))
            });
        }
        if !table.is(P::IsItemContainerPatternAvailable) || row > FURTHEST_COUNTED {
            return Ok(None);
        }
        let container: UIItemContainerPattern = session.call(|| table.0.get_pattern())?;
        let mut item = None;
        for _ in 0..=row {
            item = session.call(|| optional(com::next_item(&container, item.as_ref())))?;
            if item.is_none() {
                break;
            }
        }
        Ok(item)
    }
}
