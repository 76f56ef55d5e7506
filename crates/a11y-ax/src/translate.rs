//! Translates AX roles, subroles and attributes into our roles, states and traits.

use a11y_core::text::truncate;
use a11y_core::{Element, Fields, Handle, Point, Rect, Role, States, Traits};

use crate::context::Context;
use crate::element::AxElement;
use crate::host::InPoints;
use crate::node::Node;
use crate::text::store_value;
use crate::value::Value;

/// The attributes that are read from every element, besides its value and its children.
pub(crate) const ATTRIBUTES: &[&str] = &[
    "AXSubrole",
    "AXTitle",
    "AXDescription",
    // SwiftUI may give a label only in this form.
    "AXAttributedDescription",
    "AXHelp",
    "AXPlaceholderValue",
    "AXIdentifier",
    "AXDOMIdentifier",
    "AXTitleUIElement",
    "AXPosition",
    "AXSize",
    "AXEnabled",
    "AXSelected",
    "AXExpanded",
    "AXDisclosing",
    "AXRequired",
    "AXInvalid",
    "AXElementBusy",
    "AXModal",
    "AXMinimized",
    "AXHasPopup",
    "AXMenuItemMarkChar",
    "AXIndex",
    "AXSortDirection",
];

/// The identifiers that the translation goes by. They are the system's, and no text of the user.
pub(crate) const KNOWN_IDENTIFIERS: [&str; 3] = ["open-panel", "save-panel", "saveAsNameTextField"];

/// The attributes that may hold an element's name, best first.
const NAMES: [&str; 3] = ["AXTitle", "AXDescription", "AXAttributedDescription"];

/// The role that a web page gives to an element that would otherwise be a group.
fn landmark(subrole: &str) -> Option<Role> {
    let named = ["AXLandmark", "AXApplication", "AXDocument"]
        .iter()
        .find_map(|prefix| subrole.strip_prefix(prefix));
    Role::parse(named.or((subrole == "AXTabPanel").then_some(subrole))?)
        .filter(|role| !role.is_control())
}

/// `focused` is the app's focused element, if it is known.
pub(crate) fn role(node: &Node, context: &Context, focused: Option<&AxElement>) -> Role {
    let has_focus = focused == Some(&node.ax);
    let is_label = context.in_row && !context.in_web_page && !has_focus;
    match (node.role(), node.subrole()) {
        ("AXWindow", _) if is_file_panel(node) => Role::Dialog,
        // A minimized window reports that it is a dialog.
        ("AXWindow", _) if node.is("AXMinimized") && !node.is("AXModal") => Role::Window,
        ("AXWindow", "AXDialog" | "AXSystemDialog") | ("AXSheet" | "AXPopover", _) => Role::Dialog,
        ("AXWindow", _) => Role::Window,
        ("AXButton", "AXSortButton") => Role::ColumnHeader,
        ("AXCheckBox", "AXSwitch") => Role::Switch,
        ("AXCheckBox", "AXToggle" | "AXToggleButton") => Role::Button,
        ("AXRadioButton", "AXTabButton") => Role::Tab,
        ("AXRadioButton", _) if context.in_web_page && context.parent == Some(Role::Tablist) => {
            Role::Tab
        }
        ("AXCell", _)
            if context.column_headers.as_ref().is_some_and(|all| all.contains(&node.ax)) =>
        {
            Role::ColumnHeader
        }
        ("AXListMarker", _) => Role::Text,
        (
            "AXButton" | "AXMenuButton" | "AXDisclosureTriangle" | "AXColorWell" | "AXDockItem",
            _,
        ) => Role::Button,
        ("AXPopUpButton" | "AXComboBox", _) => Role::Combobox,
        // A row's text is a field that becomes editable only after it is clicked.
        ("AXTextField" | "AXStaticText", _) if is_label && context.parent == Some(Role::Row) => {
            Role::Cell
        }
        ("AXTextField", _) if is_label => Role::Text,
        ("AXList", "AXContentList" | "AXDescriptionList" | "AXDefinitionList") => Role::List,
        ("AXList", _) => Role::Listbox,
        ("AXRow", _) if context.parent == Some(Role::Tree) => Role::TreeItem,
        ("AXRow", _) if context.in_web_page && context.in_tree => Role::TreeItem,
        ("AXMenuItem" | "AXStaticText", _)
            if context.in_web_page && context.parent == Some(Role::Listbox) =>
        {
            Role::Option
        }
        ("AXCell", _) if context.parent == Some(Role::TreeItem) => Role::Generic,
        ("AXGroup" | "AXStaticText" | "AXImage", _)
            if context.parent == Some(Role::Listbox) && node.flag("AXSelected").is_some() =>
        {
            Role::Option
        }
        ("AXGroup", _) if context.parent == Some(Role::List) => Role::ListItem,
        ("AXGroup", subrole) => landmark(subrole).unwrap_or(Role::Group),
        ("AXMenuItem", _)
            if name(node, Role::MenuItem).is_empty() && node.flag("AXEnabled") == Some(false) =>
        {
            Role::Separator
        }
        ("AXMenuItem", _) if context.in_web_page && node.number("AXValue").is_some() => {
            Role::MenuItemCheckbox
        }
        ("AXDateField" | "AXTimeField", _) => Role::Group,
        ("AXBusyIndicator", _) => Role::Progressbar,
        ("AXHelpTag", _) => Role::Tooltip,
        ("AXGrid" | "AXBrowser", _) => Role::Group,
        (other, _) => Role::parse(other).unwrap_or(Role::Generic),
    }
}

fn states(node: &Node, role: Role, context: &Context) -> States {
    let value = node.number("AXValue");
    let is_toggle = role.is_toggle()
        || node.role() == "AXCheckBox"
        || (role == Role::TreeItem && context.in_web_page && value.is_some());
    let mark = node.text("AXMenuItemMarkChar");
    let is_open = match node.role() {
        "AXDisclosureTriangle" => node.flag("AXValue"),
        // Browsers report every element that is not expanded as collapsed.
        _ => node
            .flag("AXExpanded")
            .filter(|&is_open| is_open || !context.in_web_page && !role.has_value()),
    };
    let is_field = role == Role::Textbox || node.role() == "AXComboBox";
    // Chromium flattens scrolled-away elements against the edge of the viewport.
    let is_flat =
        |frame: Rect<InPoints>| context.in_web_page && frame.height <= 1 && frame.width > 1;
    let is_outside = |(viewport, frame): (Rect<InPoints>, Rect<InPoints>)| {
        is_flat(frame) || (!frame.is_empty() && viewport.intersection(frame).is_none())
    };
    let rules = [
        (States::CHECKABLE, is_toggle || !mark.is_empty()),
        (States::CHECKED, (is_toggle && value == Some(1.0)) || !matches!(mark, "" | "-" | "–")),
        (States::MIXED, (is_toggle && value == Some(2.0)) || matches!(mark, "-" | "–")),
        (
            States::SELECTABLE,
            role == Role::Tab || (role.is_item() && !context.in_web_page) || role == Role::Option,
        ),
        (
            States::SELECTED,
            (role == Role::Tab && node.is("AXValue")) || (role.is_item() && node.is("AXSelected")),
        ),
        (States::EXPANDED, is_open == Some(true)),
        (States::COLLAPSED, is_open == Some(false) && !role.is_menu_item()),
        // Containers and labels report that they are disabled when they only ignore clicks.
        (
            States::DISABLED,
            node.flag("AXEnabled") == Some(false) && (role.is_control() || role == Role::Option),
        ),
        (States::EDITABLE, is_field),
        (States::REQUIRED, node.is("AXRequired")),
        (States::INVALID, !matches!(node.text("AXInvalid"), "" | "false")),
        (States::PASSWORD, is_password_field(node)),
        (States::MULTILINE, node.role() == "AXTextArea"),
        (States::MODAL, role == Role::Dialog && node.is("AXModal") || node.role() == "AXSheet"),
        (States::ASCENDING, node.text("AXSortDirection") == "AXAscendingSortDirection"),
        (States::DESCENDING, node.text("AXSortDirection") == "AXDescendingSortDirection"),
        (States::BUSY, node.is("AXElementBusy")),
        (States::FOCUSABLE, role.is_control()),
        (States::HIDDEN, node.is_closed_menu()),
        (
            States::OFFSCREEN,
            !matches!(node.role(), "AXMenu" | "AXPopover")
                && context.viewport.zip(node.frame()).is_some_and(is_outside),
        ),
    ];
    rules.into_iter().filter(|rule| rule.1).map(|rule| rule.0).collect()
}

pub(crate) fn is_password_field(node: &Node) -> bool {
    [node.role(), node.subrole()].contains(&"AXSecureTextField")
}

pub(crate) fn is_file_panel(node: &Node) -> bool {
    matches!(node.text("AXIdentifier"), "open-panel" | "save-panel")
}

fn traits(node: &Node, role: Role, context: &Context) -> Traits {
    let has_menu = role.is_menu_item() && !node.elements("AXChildren").is_empty();
    // A search field reports every change, and an address bar would complete what is typed.
    let is_bound = matches!(node.role(), "AXTextField" | "AXComboBox")
        && role.has_value()
        && !matches!(node.subrole(), "AXSearchField" | "AXSecureTextField")
        && !(context.in_web_page || context.in_toolbar);
    let rules = [
        (Traits::ACTIONS, true),
        (Traits::COMMITS_BY_TAB, is_bound),
        (
            Traits::TEXT | Traits::SET_TEXT | Traits::PLACES_CARET,
            role == Role::Textbox || node.role() == "AXComboBox",
        ),
        (Traits::TEXT, role == Role::Document),
        (Traits::NUMBER, role.has_value() && matches!(node.get("AXValue"), Value::Number(_))),
        (
            Traits::OPENS_MENU,
            has_menu
                || node.role() == "AXMenuButton"
                || (role == Role::Button && node.is("AXHasPopup")),
        ),
        (Traits::SURFACE, node.role() == "AXPopover"),
        (Traits::WEB, context.in_web_page || role == Role::Document),
        (Traits::INLINE, context.in_web_page && role == Role::Text),
        (Traits::BLOCKS_ONLY_OWNER, node.role() == "AXSheet"),
        (Traits::FILE_DIALOG, is_file_panel(node)),
        (Traits::FILE_NAME, node.text("AXIdentifier") == "saveAsNameTextField"),
    ];
    rules.into_iter().filter(|rule| rule.1).map(|rule| rule.0).collect()
}

fn first_text<'a>(node: &'a Node, names: &[&str]) -> &'a str {
    truncate(
        names.iter().map(|name| node.text(name)).find(|text| !text.is_empty()).unwrap_or_default(),
        Element::MAX_VALUE_CHARS,
    )
}

fn name(node: &Node, role: Role) -> &str {
    let (label, value) = (first_text(node, &NAMES), first_text(node, &["AXValue"]));
    match node.role() {
        "AXStaticText" | "AXTextField" | "AXListMarker"
            if !role.has_value() && !value.is_empty() =>
        {
            value
        }
        // Chromium gives the name of a select's option as its value.
        "AXMenuItem" if label.is_empty() => value,
        // AppKit gives a pop-up button the title of its selected item.
        "AXPopUpButton" if node.text("AXTitle") == node.text("AXValue") => {
            first_text(node, &NAMES[1..])
        }
        _ => label,
    }
}

/// Corrects the value of a page's slider or spin button, which comes in single precision, and as 0
/// for an empty field.
fn refine_page_number(element: &mut Element, node: &Node) {
    let (length, words) = (node.number("AXNumberOfCharacters"), node.text("AXValueDescription"));
    if element.role == Role::Spinbutton && length.is_some() {
        element.traits |= Traits::TEXT;
    }
    let Some(number) = element.number else { return };
    let single = number as f32;
    let shortest =
        if f64::from(single) == number { single.to_string() } else { number.to_string() };
    let text = match words {
        _ if length == Some(0.0) => "",
        "" => &shortest,
        words => words,
    };
    store_value(element, text);
    if length.is_some() {
        element.number = text.parse().ok();
    } else {
        element.number = shortest.parse().ok();
        element.traits.set(Traits::VALUE_TEXT, !words.is_empty());
    }
}

pub(crate) fn element(node: &Node, role: Role, handle: Handle, context: &Context) -> Element {
    let mut element = Element::new(handle, role, name(node, role));
    element.states = states(node, role, context);
    element.traits = traits(node, role, context);
    let Point { x, y, .. } = context.origin;
    let origin = context.scale.rect_to_pixels(Rect::new(x, y, 0, 0));
    element.origin = Some(Point::new(origin.x, origin.y));
    element.bounds = node
        .frame()
        .filter(|frame| !frame.is_empty())
        .map(|frame| Rect::new(frame.x - x, frame.y - y, frame.width, frame.height));
    element.id = first_text(node, &["AXDOMIdentifier", "AXIdentifier"]).to_owned();
    // AppKit generates ids for views that the developer did not name.
    if node.text("AXIdentifier").starts_with("_NS:") {
        element.id.clear();
    }
    element.description = first_text(node, &["AXHelp"]).to_owned();
    element.placeholder = first_text(node, &["AXPlaceholderValue"]).to_owned();
    element.loaded = Fields::all() - Fields::VALUE - Fields::SELECTION;
    match node.get("AXValue") {
        _ if role == Role::Document => store_value(&mut element, node.text("AXURL")),
        _ if element.missing_fields(Fields::VALUE).is_empty() => {}
        Value::Text(text) => store_value(&mut element, text),
        Value::Number(number) => {
            store_value(&mut element, &number.to_string());
            element.number = Some(*number);
        }
        _ => {}
    }
    if context.in_web_page && matches!(role, Role::Slider | Role::Spinbutton) {
        refine_page_number(&mut element, node);
    }
    element
}

/// Whether the node is drawn as part of a window or a control, or duplicates something that is
/// listed elsewhere.
pub(crate) fn is_decoration(node: &Node) -> bool {
    let is_bullet =
        node.role() == "AXListMarker" && !node.text("AXValue").contains(char::is_alphanumeric);
    is_bullet
        || matches!(
            node.role(),
            "AXColumn" | "AXGrowArea" | "AXValueIndicator" | "AXRuler" | "AXSheet"
        )
        || matches!(
            node.subrole(),
            "AXCloseButton"
                | "AXMinimizeButton"
                | "AXZoomButton"
                | "AXFullScreenButton"
                | "AXSeparatorDockItem"
        )
}
