//! Translates control types, properties and patterns into our roles, states and traits.

use a11y_core::{Element, Fields, Handle, Point, Rect, Role, States, Traits};

use crate::context::Context;
use crate::node::{Framework, Node};
use crate::property::{ControlType as C, Property as P};

/// Bits of the legacy MSAA state.
const LEGACY_SELECTED: usize = 0x2;
const LEGACY_CHECKED: usize = 0x10;
const LEGACY_BUSY: usize = 0x800;
const LEGACY_HAS_POPUP: usize = 0x4000_0000;
/// The automation ids of the file name field in the Save dialog, the Open dialog and their older
/// versions.
const FILE_NAME_IDS: [&str; 3] = ["1001", "1148", "1152"];
/// The automation id of the invisible button that covers a XAML window while a menu is open.
const LIGHT_DISMISS_ID: &str = "Light Dismiss";
/// The class of a cell of Excel.
pub(super) const SHEET_CELL_CLASS: &str = "XLSpreadsheetCell";
const HEADING_LEVELS: std::ops::RangeInclusive<usize> = 80051..=80059;

/// Whether the translation goes by this automation id, so that a dump must keep it.
#[cfg(windows)]
pub(crate) fn is_known_id(node: &Node) -> bool {
    let id = node.text(P::AutomationId);
    id == LIGHT_DISMISS_ID || FILE_NAME_IDS.contains(&id) || node.class() == SHEET_CELL_CLASS
}

fn is_page(node: &Node) -> bool {
    node.control_type() == C::Document
        && matches!(node.framework(), Framework::Chrome | Framework::Gecko)
}

fn aria_property<'n>(node: &'n Node, name: &str) -> Option<&'n str> {
    let mut pairs = node.text(P::AriaProperties).split(';').filter_map(|pair| pair.split_once('='));
    pairs.find(|(key, _)| *key == name).map(|(_, value)| value)
}

fn has_aria(node: &Node, name: &str) -> bool {
    aria_property(node, name) == Some("true")
}

/// Whether the node is the container of a XAML menu, drop-down or flyout. It reports itself as a
/// modal window for as long as it is open.
fn is_xaml_popup(node: &Node) -> bool {
    node.class() == "Popup" && node.framework() == Framework::Xaml && !node.is(P::IsDialog)
}

/// Whether the node is a cell with no row around it. Qt puts cells directly in the table, and each
/// cell reports its position.
fn is_bare_cell(node: &Node) -> bool {
    let is_row = node.control_type() == C::ListItem
        || node.children().any(|inner| inner.is(P::IsGridItemPatternAvailable));
    node.is(P::IsGridItemPatternAvailable) && !is_row
}

/// Returns the element's ARIA role if it is one that no control type expresses.
fn aria_role(node: &Node) -> Option<Role> {
    use Role::*;
    Role::parse(node.text(P::AriaRole)).filter(|role| {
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
    // Chromium gives an alert dialog the ARIA role of a plain alert.
    if context.in_web_page && control_type == C::Window {
        return Role::Dialog;
    }
    if let Some(role) = aria_role(node).filter(|_| context.in_web_page) {
        return role;
    }
    let parent = match context.parent {
        Some(Role::Table) if !context.in_web_page && is_bare_cell(node) => Some(Role::Row),
        parent => parent,
    };
    match (control_type, parent) {
        (C::Window, Some(_)) if is_xaml_popup(node) => Role::Generic,
        (C::Window, None) if is_xaml_popup(node) => Role::Window,

        (C::Window | C::Pane, _) if is(P::IsDialog) || is(P::WindowIsModal) => Role::Dialog,
        (C::Window, None) if node.class() == "#32770" => Role::Dialog,
        (C::Window | C::Pane | C::Custom, None) => Role::Window,
        // Windows Forms and Qt give this type to each header's cell, and the others to their row.
        (C::Header, Some(Role::Row)) => Role::ColumnHeader,
        (C::Header, _) if node.children().next().is_none() => Role::ColumnHeader,
        (C::Header, _) => Role::Row,
        // Explorer's headers are split buttons.
        (C::SplitButton, _) if node.class() == "UIColumnHeader" => Role::ColumnHeader,
        // The top row of a range that Excel formats as a table is made of ordinary cells.
        (C::HeaderItem, _) if node.class() == SHEET_CELL_CLASS => Role::Cell,
        (C::HeaderItem, _) => Role::ColumnHeader,
        (C::ListItem | C::DataItem | C::TreeItem | C::Custom, Some(Role::Table)) => Role::Row,
        (C::Text | C::Edit | C::DataItem | C::Custom, Some(Role::Row)) => Role::Cell,
        // A PropertyGrid of Windows Forms.
        (C::Table, _)
            if node.framework() == Framework::WinForms
                && node.children().any(|entry| entry.control_type() == C::TreeItem) =>
        {
            Role::Tree
        }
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
    let is_selected = match is_selectable {
        true => is(P::SelectionItemIsSelected),
        // The cells and rows of Windows Forms say so only in the legacy state.
        false => (role == Role::Cell || role.is_item()) && legacy & LEGACY_SELECTED != 0,
    };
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
        || (is(P::IsOffscreen) && node.bounds().is_none() && !context.may_scroll)
        || has_aria(node, "hidden");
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
        (States::ASCENDING, aria_property(node, "sort") == Some("ascending")),
        (States::DESCENDING, aria_property(node, "sort") == Some("descending")),
        (States::CURRENT, aria_property(node, "current").is_some_and(|value| value != "false")),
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
    let needs_typing = node.framework() == Framework::Wpf
        || node.is_win32_control()
            && (element.is(States::MULTILINE) || context.parent == Some(Role::Combobox));
    // Excel's cells accept a value and give it back, but the workbook does not get it.
    let is_writable = is(P::IsValuePatternAvailable)
        && !is(P::ValueIsReadOnly)
        && node.class() != SHEET_CELL_CLASS;
    let is_horizontal = node.bounds().is_some_and(|bounds| bounds.width > bounds.height);
    let rules = [
        (Traits::ACTIONS, true),
        (Traits::TEXT, is(P::IsTextPatternAvailable) || role == Role::Textbox),
        (Traits::SET_TEXT, is_writable && !needs_typing),
        // A cell's setter skips the checks that its editor makes, and WPF leaves the row uncommitted.
        (Traits::SILENT_ACTION, is_writable && role == Role::Cell && !context.in_web_page),
        (Traits::MULTI_SELECT, is(P::SelectionCanSelectMultiple)),
        (Traits::NUMBER, is(P::IsRangeValuePatternAvailable)),
        (
            Traits::OPENS_MENU,
            role != Role::Combobox
                && (has_popup || (role.is_menu_item() && node.expanded().is_some())),
        ),
        (Traits::WEB, context.in_web_page || is_page(node)),
        (
            Traits::FILE_NAME,
            role == Role::Textbox && FILE_NAME_IDS.contains(&node.text(P::AutomationId)),
        ),
        (Traits::DOWN_INCREASES, role == Role::Slider && node.is_win32_control() && is_horizontal),
        (Traits::TERMINAL, node.class() == "TermControl"),
    ];
    rules.into_iter().filter(|rule| rule.1).map(|rule| rule.0).collect()
}

/// Translates a node. The result has every field except the text value and the selection.
pub(crate) fn element(node: &Node, handle: Handle, context: Context) -> Element {
    let role = role(node, context);
    let name = match node.text(P::Name) {
        // A menu item's name ends with a tab and its shortcut.
        name if role.is_menu_item() => name.split('\t').next().unwrap_or(name),
        // These names are made up by the framework: "Popup", and "Item: …, Column Display Index: 0".
        _ if is_xaml_popup(node) => "",
        _ if node.class() == "DataGridCell" && !node.is(P::IsValuePatternAvailable) => "",
        name => name,
    };
    let mut element =
        Element::new(handle, role, a11y_core::text::truncate(name, Element::MAX_VALUE_CHARS));
    element.states = states(node, role, context);
    element.traits = traits(node, &element, context);
    element.origin = Some(context.origin);
    let Point { x, y, .. } = context.origin;
    element.bounds = node
        .bounds()
        .map(|bounds| Rect::new(bounds.x - x, bounds.y - y, bounds.width, bounds.height));
    element.labelled_by = node.label_key().map(|key| Handle { app: element.handle.app, key });
    element.id = node.text(P::AutomationId).to_owned();
    element.description = node.text(P::HelpText).to_owned();
    element.loaded = Fields::all() - Fields::VALUE - Fields::SELECTION;
    if element.has(Traits::NUMBER) && role.has_value() && role != Role::Textbox {
        // An empty NumberBox of WinUI has the number NaN, which is cached as a text.
        element.number =
            node.text(P::RangeValueValue).is_empty().then(|| node.number(P::RangeValueValue));
        element.value = Some(element.number.map(|number| number.to_string()).unwrap_or_default());
        element.loaded |= Fields::VALUE;
    }
    element
}

/// Whether the node is a part that the platform draws for a window or a control, which is left out
/// of the tree.
pub(crate) fn is_decoration(node: &Node, parent: &Element) -> bool {
    match (node.control_type(), parent.role) {
        // A XAML app may put its own controls in a title bar. The system's names no framework.
        (C::TitleBar, _) => node.text(P::FrameworkId) != "XAML",
        (C::Thumb, _) | (C::Button, Role::Combobox) => true,
        (C::Button, _) if node.text(P::AutomationId) == LIGHT_DISMISS_ID => true,
        // Excel's scroll bar contains itself without end.
        _ if node.class() == "NUIScrollbar" => true,
        (_, Role::Slider | Role::Scrollbar | Role::Spinbutton | Role::Progressbar) => true,
        (C::Button, Role::Textbox) => false,
        // Each page of Word is a text field, with its tables, links and pictures in it.
        (C::Table | C::Hyperlink | C::Image, Role::Textbox) => parent.is(States::PASSWORD),
        (_, Role::Textbox) => true,
        _ => false,
    }
}

/// Whether the node is a text that Chromium leaves out of the control view, and that adds nothing:
/// a bullet, or a part of the name of `parent`. A cell or a row is printed as its parts, so it needs them all.
pub(crate) fn is_repeated_text(node: &Node, parent: &Element) -> bool {
    let text = node.text(P::Name).trim();
    node.control_type() == C::Text
        && !node.is(P::IsControlElement)
        && !(parent.role.is_cell() || parent.role == Role::Row)
        && (parent.name.contains(text) || ["•", "◦", "■"].contains(&text))
}
