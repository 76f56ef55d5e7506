//! Translates control types, properties and patterns into our roles, states and traits.

use a11y_core::{Element, Fields, Handle, OnScreen, Point, Rect, Role, States, Traits};
use uiautomation::types::{ControlType as C, UIProperty as P};

use crate::node::Node;

/// Bits of the legacy MSAA state.
const LEGACY_CHECKED: usize = 0x10;
const LEGACY_BUSY: usize = 0x800;
const LEGACY_HAS_POPUP: usize = 0x4000_0000;
/// The automation ids of the file name field in the Save dialog, the Open dialog and their older
/// versions.
const FILE_NAME_IDS: [&str; 3] = ["1001", "1148", "1152"];
const HEADING_LEVELS: std::ops::RangeInclusive<usize> = 80051..=80059;

/// What an element inherits from its ancestors.
#[derive(Clone, Copy)]
pub(crate) struct Context {
    pub(crate) parent: Option<Role>,
    pub(crate) origin: Point<OnScreen>,
    pub(crate) in_web_page: bool,
    /// Whether an off-screen element may only be scrolled out of view, and not hidden.
    pub(crate) may_scroll: bool,
    /// Whether the element is inside a closed menu or combo box.
    pub(crate) in_closed_popup: bool,
}

impl Context {
    pub(crate) fn for_child(self, node: &Node, element: &Element) -> Self {
        let has_popup = element.role == Role::Combobox || element.role.is_menu_item();
        Self {
            parent: Some(element.role),
            in_web_page: element.has(Traits::WEB),
            may_scroll: self.may_scroll
                || node.is(P::IsScrollPatternAvailable)
                || element.has(Traits::WEB),
            in_closed_popup: self.in_closed_popup || (has_popup && node.expanded() == Some(false)),
            ..self
        }
    }
}

fn is_page(node: &Node) -> bool {
    node.control_type() == C::Document && node.has_framework(&["Chrome", "Gecko"])
}

fn has_aria(node: &Node, property: &str) -> bool {
    node.text(P::AriaProperties)
        .split(';')
        .any(|pair| pair.split_once('=') == Some((property, "true")))
}

/// Returns the element's ARIA role if it is one that no control type expresses.
fn aria_role(node: &Node) -> Option<Role> {
    use Role::*;
    Role::parse(&node.text(P::AriaRole)).filter(|role| {
        [
            Alert,
            Article,
            Banner,
            Cell,
            ColumnHeader,
            Complementary,
            ContentInfo,
            Dialog,
            Form,
            Heading,
            Log,
            Main,
            MenuItemCheckbox,
            MenuItemRadio,
            Meter,
            Navigation,
            RadioGroup,
            Region,
            Row,
            RowHeader,
            Search,
            Status,
            Switch,
            Tabpanel,
            Timer,
        ]
        .contains(role)
    })
}

fn role(node: &Node, context: Context) -> Role {
    let control_type = node.control_type();
    let is = |property| node.is(property);
    let has_columns = is(P::IsGridPatternAvailable) && is(P::IsTablePatternAvailable);
    if let Some(role) = aria_role(node).filter(|_| context.in_web_page) {
        return role;
    }
    match (control_type, context.parent) {
        (C::Window | C::Pane, _) if is(P::IsDialog) || is(P::WindowIsModal) => Role::Dialog,
        (C::Window, None) if node.text(P::ClassName) == "#32770" => Role::Dialog,
        (C::Window | C::Pane | C::Custom, None) => Role::Window,
        (C::Header, _) => Role::Row,
        (C::HeaderItem, _) => Role::ColumnHeader,
        (C::ListItem | C::DataItem | C::TreeItem | C::Custom, Some(Role::Table)) => Role::Row,
        (C::Text | C::Edit | C::DataItem | C::Custom, Some(Role::Row)) => Role::Cell,
        (C::Table | C::DataGrid, _) => Role::Table,
        (C::List | C::Tree, _) if has_columns => Role::Table,
        (C::List, Some(Role::Combobox)) => Role::Listbox,
        (C::List, _) if is(P::IsSelectionPatternAvailable) => Role::Listbox,
        (C::List, _) => Role::List,
        (C::ListItem | C::DataItem, Some(Role::Listbox | Role::Combobox)) => Role::Option,
        (C::ListItem | C::DataItem, _) => Role::ListItem,
        (C::Button | C::SplitButton, _) => Role::Button,
        (C::CheckBox, _) => Role::Checkbox,
        (C::ComboBox, _) => Role::Combobox,
        // Notepad's text area is a document too.
        (C::Document, _) if !is_page(node) && is(P::IsValuePatternAvailable) => Role::Textbox,
        (C::Document, _) => Role::Document,
        (C::Edit, _) => Role::Textbox,
        (C::Hyperlink, _) => Role::Link,
        (C::Image, _) => Role::Img,
        (C::Menu, _) => Role::Menu,
        (C::MenuBar, _) => Role::Menubar,
        (C::MenuItem, _) if is(P::IsTogglePatternAvailable) => Role::MenuItemCheckbox,
        (C::MenuItem, _) => Role::MenuItem,
        (C::ProgressBar, _) => Role::Progressbar,
        (C::RadioButton, _) => Role::Radio,
        (C::ScrollBar, _) => Role::Scrollbar,
        (C::Separator, _) => Role::Separator,
        (C::Slider, _) => Role::Slider,
        // A spinner without a value of its own is only a container for a field and two buttons.
        (C::Spinner, _) if is(P::IsRangeValuePatternAvailable) => Role::Spinbutton,
        (C::StatusBar, _) => Role::Status,
        (C::Tab, _) => Role::Tablist,
        (C::TabItem, _) => Role::Tab,
        (C::Text, _) if HEADING_LEVELS.contains(&node.count(P::HeadingLevel)) => Role::Heading,
        (C::Text, _) => Role::Text,
        (C::ToolBar | C::AppBar, _) => Role::Toolbar,
        (C::ToolTip, _) => Role::Tooltip,
        (C::Tree, _) => Role::Tree,
        (C::TreeItem, _) => Role::TreeItem,
        (C::Group, _) => Role::Group,
        _ => Role::Generic,
    }
}

fn states(node: &Node, role: Role, context: Context) -> States {
    let is = |property| node.is(property);
    let legacy = node.count(P::LegacyIAccessibleState);
    let toggle = is(P::IsTogglePatternAvailable).then(|| node.count(P::ToggleToggleState));
    let is_selectable = is(P::IsSelectionItemPatternAvailable);
    let is_selected = is_selectable && is(P::SelectionItemIsSelected);
    let is_radio = matches!(role, Role::Radio | Role::MenuItemRadio);
    let checked = toggle == Some(1)
        || (is_radio && is_selected)
        || (role.is_menu_item() && legacy & LEGACY_CHECKED != 0);
    let is_read_only = match role {
        Role::Textbox => is(P::IsValuePatternAvailable) && is(P::ValueIsReadOnly),
        Role::Spinbutton | Role::Slider => {
            is(P::IsRangeValuePatternAvailable) && is(P::RangeValueIsReadOnly)
        }
        _ => false,
    };
    let is_multiline = node.control_type() == C::Document
        || is(P::IsScrollPatternAvailable)
            && !node.is_win32_control()
            && is(P::ScrollVerticallyScrollable)
        || has_aria(node, "multiline");
    // `IsOffscreen` means either hidden or scrolled away. An element is hidden if it has no bounds
    // and no ancestor that scrolls.
    let is_hidden = (context.in_closed_popup && role != Role::Textbox)
        || (is(P::IsOffscreen) && node.bounds().is_none() && !context.may_scroll);
    let has_parent = context.parent.is_some();
    let rules = [
        (States::CHECKABLE, toggle.is_some() || checked),
        (States::CHECKED, checked),
        (States::MIXED, toggle == Some(2)),
        (States::SELECTABLE, is_selectable && !is_radio),
        (States::SELECTED, is_selected && !is_radio),
        (States::EXPANDED, node.expanded() == Some(true)),
        (
            States::COLLAPSED,
            node.expanded() == Some(false) && role != Role::Combobox && !role.is_menu_item(),
        ),
        // A window is disabled while it has a modal dialog, which is reported separately.
        (States::DISABLED, !is(P::IsEnabled) && has_parent),
        (States::EDITABLE, role == Role::Textbox && !is_read_only),
        (States::READONLY, is_read_only && is(P::IsEnabled)),
        (States::REQUIRED, is(P::IsRequiredForForm)),
        (States::INVALID, has_aria(node, "invalid")),
        (States::PASSWORD, is(P::IsPassword)),
        (States::MULTILINE, role == Role::Textbox && is_multiline),
        (States::MODAL, role == Role::Dialog && (is(P::WindowIsModal) || has_aria(node, "modal"))),
        (States::BUSY, legacy & LEGACY_BUSY != 0),
        (States::FOCUSABLE, is(P::IsKeyboardFocusable)),
        (States::FOCUSED, is(P::HasKeyboardFocus)),
        (States::HIDDEN, is_hidden && has_parent),
        (States::OFFSCREEN, is(P::IsOffscreen) && !is_hidden && has_parent),
    ];
    rules.into_iter().filter(|rule| rule.1).map(|rule| rule.0).collect()
}

fn traits(node: &Node, element: &Element, context: Context) -> Traits {
    let is = |property| node.is(property);
    let role = element.role;
    let has_popup = node.count(P::LegacyIAccessibleState) & LEGACY_HAS_POPUP != 0;
    // Setting the value of these fields skips the app's handlers, so Notepad would not know that it
    // has unsaved changes. WPF's bindings take a value only when the field loses focus.
    let needs_typing = node.has_framework(&["WPF"])
        || node.is_win32_control()
            && (element.is(States::MULTILINE) || context.parent == Some(Role::Combobox));
    let is_horizontal = node.bounds().is_some_and(|bounds| bounds.width > bounds.height);
    let rules = [
        (Traits::ACTIONS, true),
        (Traits::TEXT, is(P::IsTextPatternAvailable) || role == Role::Textbox),
        (
            Traits::SET_TEXT,
            is(P::IsValuePatternAvailable) && !is(P::ValueIsReadOnly) && !needs_typing,
        ),
        (Traits::NUMBER, is(P::IsRangeValuePatternAvailable)),
        (
            Traits::OPENS_MENU,
            role != Role::Combobox
                && (has_popup || (role.is_menu_item() && node.expanded().is_some())),
        ),
        (Traits::WEB, context.in_web_page || is_page(node)),
        (
            Traits::FILE_NAME,
            role == Role::Textbox && FILE_NAME_IDS.contains(&&*node.text(P::AutomationId)),
        ),
        (Traits::DOWN_INCREASES, role == Role::Slider && node.is_win32_control() && is_horizontal),
        (Traits::TERMINAL, node.text(P::ClassName) == "TermControl"),
    ];
    rules.into_iter().filter(|rule| rule.1).map(|rule| rule.0).collect()
}

/// Translates a node. The result has every field except the text value and the selection.
pub(crate) fn element(node: &Node, handle: Handle, context: Context) -> Element {
    let role = role(node, context);
    let mut name = node.text(P::Name);
    if role.is_menu_item() {
        // A menu item's name ends with a tab and its shortcut.
        name.truncate(name.find('\t').unwrap_or(name.len()));
    }
    let mut element =
        Element::new(handle, role, a11y_core::text::truncate(&name, Element::MAX_VALUE_CHARS));
    element.states = states(node, role, context);
    element.traits = traits(node, &element, context);
    element.origin = Some(context.origin);
    let Point { x, y, .. } = context.origin;
    element.bounds = node
        .bounds()
        .map(|bounds| Rect::new(bounds.x - x, bounds.y - y, bounds.width, bounds.height));
    element.labelled_by = node.label_key().map(|key| Handle { app: element.handle.app, key });
    element.id = node.text(P::AutomationId);
    element.description = node.text(P::HelpText);
    element.loaded = Fields::all() - Fields::VALUE - Fields::SELECTION;
    if element.has(Traits::NUMBER) && role.has_value() && role != Role::Textbox {
        let number = node.number(P::RangeValueValue);
        element.number = Some(number);
        element.value = Some(number.to_string());
        element.loaded |= Fields::VALUE;
    }
    element
}

/// Whether the node is a part that the platform draws for a window or a control, which is left out
/// of the tree.
pub(crate) fn is_decoration(node: &Node, parent: &Element) -> bool {
    match (node.control_type(), parent.role) {
        (C::TitleBar | C::Thumb, _) | (C::Button, Role::Combobox) => true,
        (_, Role::Slider | Role::Scrollbar | Role::Spinbutton | Role::Progressbar) => true,
        (control_type, Role::Textbox) => control_type != C::Button,
        _ => false,
    }
}
