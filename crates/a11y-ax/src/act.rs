//! Native actions and attribute writes.

use std::time::Duration;

use a11y_core::backend::{Action, Delivery};
use a11y_core::text::to_utf16_range;
use a11y_core::{Code, Deadline, Element, Error, Result, Role, States, Traits};

use crate::cache::CachedElement;
use crate::details::display_name;
use crate::element::{AxElement, AxError, AxResult};
use crate::host::Host;
use crate::text;
use crate::value::Value;

/// How long to wait for an action's response. An action that opens a menu or a modal dialog gets a
/// response only when that closes.
const ACTION_TIMEOUT: Duration = Duration::from_millis(300);
/// How long an app may take to respond to the check made before anything is sent to it. An app that
/// macOS has put to nap must wake first.
pub(crate) const RESPONSE_TIMEOUT: Duration = Duration::from_secs(1);
/// How long a browser may take to report that an element of a page has the focus.
const PAGE_FOCUS_TIMEOUT: Duration = Duration::from_millis(500);
const FOCUS_POLL: Duration = Duration::from_millis(10);
/// How far one notch of the wheel scrolls. We choose this, because wheel events state their
/// distance.
pub(crate) const WHEEL_NOTCH_POINTS: i32 = 60;

pub(crate) struct ActionSender<'a> {
    pub(crate) host: &'a dyn Host,
    pub(crate) deadline: &'a Deadline,
}

impl ActionSender<'_> {
    /// Sends an action, and pings the app if there is no response. An app handles messages in
    /// order, so a response to the ping shows that it has received the action.
    fn send(
        &self,
        to: &AxElement,
        call: impl FnOnce(&Deadline) -> AxResult<()>,
    ) -> Result<AxResult<()>> {
        let result = call(&self.deadline.within(ACTION_TIMEOUT));
        while result == Err(AxError::NoResponse) {
            match to.read(&[], self.deadline) {
                Err(AxError::DeadlineExpired) => {
                    return Err(Error::new(
                        Code::InDoubt,
                        "the action was sent, but the app has not answered",
                    ));
                }
                Err(AxError::NoResponse)
                    if to.pid().is_some_and(|pid| self.host.process(pid).is_some()) =>
                {
                    self.deadline.sleep(ACTION_TIMEOUT / 10)
                }
                _ => return Ok(Ok(())),
            }
        }
        match result {
            Err(error @ (AxError::DeadlineExpired | AxError::PermissionDenied)) => {
                Err(error.into())
            }
            result => Ok(result),
        }
    }

    /// Performs the first of `actions` that the element supports.
    pub(crate) fn perform_first_of(&self, ax: &AxElement, actions: &[&str]) -> Result<Delivery> {
        let supported = ax.actions(&self.deadline.within(RESPONSE_TIMEOUT))?;
        let Some(action) =
            actions.iter().find(|&action| supported.iter().any(|name| name == action))
        else {
            return Ok(Delivery::Refused);
        };
        // Apps report all sorts of errors for actions that they did perform.
        let result = self.send(ax, |until| ax.perform(action, until))?;
        Ok(if result == Err(AxError::ActionUnsupported) {
            Delivery::Refused
        } else {
            Delivery::Accepted
        })
    }

    pub(crate) fn set(&self, ax: &AxElement, name: &str, value: Value) -> Result<Delivery> {
        if !ax.is_settable(name, &self.deadline.within(RESPONSE_TIMEOUT))? {
            return Ok(Delivery::Refused);
        }
        let result = self.send(ax, |until| ax.set(name, value, until))?;
        Ok(if matches!(result, Err(AxError::Unsupported | AxError::Failed)) {
            Delivery::Refused
        } else {
            Delivery::Accepted
        })
    }

    pub(crate) fn perform(
        &self,
        entry: &CachedElement,
        element: &Element,
        action: &Action,
    ) -> Result<Delivery> {
        let (ax, role) = (&entry.ax, element.role);
        // This read doubles as a ping, because a frozen app would perform the action when it
        // recovers.
        let node = ax.read(&["AXParent"], &self.deadline.within(RESPONSE_TIMEOUT))?;
        match action {
            // An item of a closed menu may have become disabled, and pressing it would still report
            // success.
            _ if entry.context.in_closed_menu => Ok(Delivery::Refused),
            Action::Activate
                if matches!(role, Role::Textbox | Role::Slider | Role::Spinbutton | Role::Cell) =>
            {
                Ok(Delivery::Refused)
            }
            Action::Activate => {
                // The menu bar acts on the app's main window, whichever window it was listed under.
                if let Some(window) = entry
                    .context
                    .menu_bar_owner
                    .as_ref()
                    .filter(|_| entry.context.parent == Some(Role::Menubar))
                {
                    self.make_main(window)?;
                }
                self.perform_first_of(
                    ax,
                    if element.has(Traits::OPENS_MENU) || role == Role::Combobox {
                        &["AXPress", "AXShowMenu"]
                    } else {
                        &["AXPress"]
                    },
                )
            }
            Action::Choose if role.is_menu_item() => self.perform_first_of(ax, &["AXPress"]),
            Action::Choose => Ok(Delivery::Refused),
            // On a web element, `AXShowMenu` opens the browser's menu instead of the page's.
            Action::OpenContextMenu if element.has(Traits::WEB) => Ok(Delivery::Refused),
            Action::OpenContextMenu => self.perform_first_of(ax, &["AXShowMenu"]),
            Action::CloseMenu => {
                let Some(parent) = node.element("AXParent") else { return Ok(Delivery::Refused) };
                let menu = parent.read(&["AXPosition", "AXSize"], self.deadline)?;
                if menu.role() == "AXMenu" && !menu.is_closed_menu() {
                    self.perform_first_of(&menu.ax, &["AXCancel"])
                } else {
                    Ok(Delivery::Refused)
                }
            }
            Action::Focus => self.set(ax, "AXFocused", Value::Flag(true)),
            Action::Select if role == Role::Tab => self.perform_first_of(ax, &["AXPress"]),
            // The Finder's sidebar accepts a selection without going there. Its cells' `AXOpen`
            // would, but on a row of files that opens the file, so this is left to the pointer.
            Action::Select if role == Role::TreeItem && self.has_cell_that_opens(ax)? => {
                Ok(Delivery::Refused)
            }
            // Selection goes through the container, because setting the item's own flag may leave
            // other items selected.
            Action::Select => {
                let list =
                    if node.role() == "AXRow" { "AXSelectedRows" } else { "AXSelectedChildren" };
                let selection = Value::List(vec![Value::Element(ax.clone())]);
                node.element("AXParent")
                    .map_or(Ok(Delivery::Refused), |parent| self.set(&parent, list, selection))
            }
            Action::Reveal => self.reveal(ax, entry, 0.5),
            Action::ShowRow(row) => {
                let row = ax.slice("AXRows", *row..row + 1, self.deadline)?.elements().pop();
                row.map_or(Ok(Delivery::Refused), |row| self.reveal(&row, entry, 0.0))
            }
            Action::Expand(open) => {
                let name = if node.role() == "AXRow" { "AXDisclosing" } else { "AXExpanded" };
                self.set(ax, name, Value::Flag(*open))
            }
            Action::Named(name) => {
                let supported = ax.actions(self.deadline)?;
                let candidate = supported.iter().find(|candidate| display_name(candidate) == *name);
                self.perform_first_of(ax, candidate.map(String::as_str).as_slice())
            }
            Action::SetText(text) if element.has(Traits::SET_TEXT) => {
                self.set_text(ax, element, text)
            }
            Action::SetText(_) | Action::SelectCells(_) => Ok(Delivery::Refused),
            // Chromium takes only a string, and empties the field if it is given a number.
            Action::SetNumber(number) if element.has(Traits::WEB) => {
                self.set(ax, "AXValue", Value::Text(number.to_string()))
            }
            Action::SetNumber(number) => self.set(ax, "AXValue", Value::Number(*number)),
            Action::SelectText(range) => match text::read_all(ax, self.deadline)? {
                Some(whole) => self.set(
                    ax,
                    "AXSelectedTextRange",
                    Value::Range(to_utf16_range(&whole.text, range)),
                ),
                None => Ok(Delivery::Refused),
            },
        }
    }

    fn has_cell_that_opens(&self, row: &AxElement) -> Result<bool> {
        let Some(cell) = row.slice("AXChildren", 0..1, self.deadline)?.elements().pop() else {
            return Ok(false);
        };
        Ok(cell.actions(self.deadline)?.iter().any(|action| action == "AXOpen"))
    }

    /// Reads an element attribute of the app that `ax` is in.
    fn of_app(&self, ax: &AxElement, name: &'static str) -> AxResult<Option<AxElement>> {
        let app = AxElement::application(ax.pid().ok_or(AxError::InvalidElement)?)?;
        Ok(app.get(name, self.deadline)?.element())
    }

    fn make_main(&self, window: &AxElement) -> Result<()> {
        let is_main = || Ok::<_, AxError>(window.read(&["AXMain"], self.deadline)?.is("AXMain"));
        if is_main()?
            || (self.set(window, "AXMain", Value::Flag(true))? == Delivery::Accepted && is_main()?)
        {
            return Ok(());
        }
        // A panel cannot be the main window, but menu commands go to the key window first.
        let is_panel = window.read(&["AXSubrole"], self.deadline)?.subrole() != "AXStandardWindow";
        if is_panel && self.of_app(window, "AXFocusedWindow")?.as_ref() == Some(window) {
            return Ok(());
        }
        Err(Error::new(Code::Occluded, "the menus would act on another window of the app")
            .with_hint("focus this window first"))
    }

    fn set_text(&self, ax: &AxElement, element: &Element, text: &str) -> Result<Delivery> {
        let is_web = element.has(Traits::WEB);
        let value = Value::from(text);
        // An editor in a web page would show the text without registering it, and a password cannot
        // be verified.
        if element.is(States::PASSWORD) || (is_web && element.is(States::MULTILINE)) {
            return Ok(Delivery::Refused);
        }
        // WebKit writes to whatever has the focus, and AppKit's field editor exists only while the
        // field is focused.
        _ = self.set(ax, "AXFocused", Value::Flag(true))?;
        // A browser answers from its own copy of the tree, which the page's process updates later.
        let until = self.deadline.within(PAGE_FOCUS_TIMEOUT);
        while self.of_app(ax, "AXFocusedUIElement")?.as_ref() != Some(ax) {
            if !is_web || until.is_expired() {
                return Ok(Delivery::Refused);
            }
            until.sleep(FOCUS_POLL);
        }
        if is_web {
            return self.set(ax, "AXValue", value);
        }
        // The text is selected and replaced, because setting `AXValue` would bypass the app's
        // bindings and its undo stack.
        let Some(whole) = text::read_all(ax, self.deadline)?.filter(|whole| !whole.is_cut) else {
            return Ok(Delivery::Refused);
        };
        let all = Value::Range(to_utf16_range(&whole.text, &(0..whole.length)));
        if self.set(ax, "AXSelectedTextRange", all.clone())? == Delivery::Refused
            || ax.get("AXSelectedTextRange", self.deadline)? != all
        {
            return Ok(Delivery::Refused);
        }
        self.set(ax, "AXSelectedText", value)
    }

    /// Scrolls an element into view. If the app has no action for that, the scroll bar is set so
    /// that the element is `fraction` of the way down the viewport.
    fn reveal(&self, ax: &AxElement, entry: &CachedElement, fraction: f64) -> Result<Delivery> {
        if self.perform_first_of(ax, &["AXScrollToVisible"])? == Delivery::Accepted {
            return Ok(Delivery::Accepted);
        }
        let Some(area) = &entry.context.scroll_area else { return Ok(Delivery::Refused) };
        let area = area
            .read(&["AXPosition", "AXSize", "AXContents", "AXVerticalScrollBar"], self.deadline)?;
        let frame = |ax: &AxElement| {
            ax.read(&["AXPosition", "AXSize"], self.deadline).map(|node| node.frame())
        };
        let content = match area.elements("AXContents").first() {
            Some(content) => frame(content)?,
            None => None,
        };
        let (Some(view), Some(content), Some(bounds), Some(bar)) =
            (area.frame(), content, frame(ax)?, area.element("AXVerticalScrollBar"))
        else {
            return Ok(Delivery::Refused);
        };
        let offset =
            f64::from(bounds.y - content.y) - f64::from(view.height - bounds.height) * fraction;
        self.set(
            &bar,
            "AXValue",
            Value::Number(
                (offset / f64::from((content.height - view.height).max(1))).clamp(0.0, 1.0),
            ),
        )
    }
}
