//! Native actions and attribute writes.

use std::time::Duration;

use a11y_core::backend::{Action, Delivery, Details};
use a11y_core::text::to_utf16_range;
use a11y_core::{Code, Deadline, Element, Error, Result, Role, States, Traits};

use crate::cache::CachedElement;
use crate::ffi::{AxElement, AxError, AxResult, Value};
use crate::host::Host;
use crate::text;

/// How long to wait for an action's response. An action that opens a menu or a modal dialog gets a
/// response only when that closes.
const ACTION_TIMEOUT: Duration = Duration::from_millis(300);
/// How long an app may take to respond to the check made before anything is sent to it.
pub(crate) const RESPONSE_TIMEOUT: Duration = Duration::from_millis(700);
/// How far one notch of the wheel scrolls. We choose this, because wheel events state their
/// distance.
pub(crate) const WHEEL_NOTCH_POINTS: i32 = 60;

/// Converts an action's name: `AXShowMenu` becomes `show_menu`. A custom action is `Name:Delete`
/// followed by more lines, and becomes `Delete`.
fn display_name(action: &str) -> String {
    if let Some(custom) = action.strip_prefix("Name:") {
        return custom.lines().next().unwrap_or_default().to_owned();
    }
    let letters = action.trim_start_matches("AX").char_indices();
    letters
        .flat_map(|(at, letter)| {
            (at > 0 && letter.is_uppercase())
                .then_some('_')
                .into_iter()
                .chain(letter.to_lowercase())
        })
        .collect()
}

pub(crate) fn details(ax: &AxElement, element: &Element, deadline: &Deadline) -> Result<Details> {
    let node = ax.read(&["AXMinValue", "AXMaxValue", "AXValueIncrement", "AXURL"], deadline)?;
    let limits = match element.role {
        Role::Scrollbar => Some((0.0, 1.0)),
        _ => node.number("AXMinValue").zip(node.number("AXMaxValue")),
    };
    Ok(Details {
        actions: ax.actions(deadline)?.iter().map(|action| display_name(action)).collect(),
        limits: limits.filter(|(min, max)| min < max).map(|(min, max)| min..=max),
        step: node.number("AXValueIncrement").filter(|&step| step > 0.0),
        url: if element.role == Role::Link { node.text("AXURL").to_owned() } else { String::new() },
        notch: Some(WHEEL_NOTCH_POINTS),
        ..Details::default()
    })
}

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

    fn make_main(&self, window: &AxElement) -> Result<()> {
        let is_main = || Ok::<_, AxError>(window.read(&["AXMain"], self.deadline)?.is("AXMain"));
        if is_main()?
            || (self.set(window, "AXMain", Value::Flag(true))? == Delivery::Accepted && is_main()?)
        {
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
        let app = AxElement::application(ax.pid().ok_or(AxError::InvalidElement)?)?;
        if app.get("AXFocusedUIElement", self.deadline)?.element().as_ref() != Some(ax) {
            return Ok(Delivery::Refused);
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
