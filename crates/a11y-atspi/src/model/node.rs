//! An object as AT-SPI describes it, and its translation to our roles, states and traits.

use a11y_core::{Element, Role, States, Traits};
use atspi::{Role as Native, State};

use crate::protocol::flags::{Interfaces, NativeStates};
use crate::protocol::key::Key;

/// The `atspi` crate does not list this role yet.
const SWITCH_ROLE: u32 = 130;

/// One object during a walk. Nodes refer to each other by index.
pub(crate) struct Node {
    pub(crate) element: Element,
    pub(crate) role_number: u32,
    pub(crate) states: NativeStates,
    pub(crate) interfaces: Interfaces,
    pub(crate) parent: Option<usize>,
    pub(crate) children: Vec<usize>,
    /// Whether `children` holds every child that the object lists.
    pub(crate) children_listed: bool,
    /// Whether the node is left out of the result, because its object no longer exists or a quirk
    /// has merged it into another node.
    pub(crate) dropped: bool,
}

impl Node {
    pub(crate) fn new(element: Element, parent: Option<usize>) -> Self {
        Self {
            element,
            role_number: 0,
            states: NativeStates::default(),
            interfaces: Interfaces::empty(),
            parent,
            children: Vec::new(),
            children_listed: false,
            dropped: false,
        }
    }

    pub(crate) fn key(&self) -> &Key {
        &self.element.handle.key
    }

    /// Whether the object belongs to another process, which the app embeds.
    pub(crate) fn is_foreign(&self) -> bool {
        !self.key().starts_with('/')
    }

    pub(crate) fn native_role(&self) -> Native {
        Native::try_from(self.role_number).unwrap_or(Native::Unknown)
    }

    pub(crate) fn has(&self, state: State) -> bool {
        self.states.has(state)
    }

    /// Fills in our role, states and traits. `parent` is our role for the parent node.
    pub(crate) fn translate(&mut self, parent: Option<Role>) {
        let role = self.role(parent);
        self.element.role = role;
        self.element.states |= self.common_states(role);
        let traits = [
            (Interfaces::TEXT, Traits::TEXT),
            (Interfaces::EDITABLE_TEXT, Traits::SET_TEXT),
            (Interfaces::VALUE, Traits::NUMBER),
            (Interfaces::ACTION, Traits::ACTIONS),
        ];
        for (interface, meaning) in traits {
            self.element.traits.set(meaning, self.interfaces.contains(interface));
        }
        self.element.traits.set(Traits::MULTI_SELECT, self.has(State::Multiselectable));
        self.element.traits.set(Traits::DEFAULT_BUTTON, self.has(State::IsDefault));
        self.element.traits |= match self.native_role() {
            Native::Static => Traits::INLINE,
            Native::DocumentWeb => Traits::WEB,
            Native::FileChooser => Traits::FILE_DIALOG,
            Native::Terminal => Traits::TERMINAL,
            Native::Menu | Native::PushButtonMenu if role.is_control() => Traits::OPENS_MENU,
            _ if self.has(State::HasPopup) && role != Role::Combobox => Traits::OPENS_MENU,
            _ if self.has(State::Expandable) && role.is_menu_item() => Traits::OPENS_MENU,
            _ => Traits::empty(),
        };
    }

    fn role(&self, parent: Option<Role>) -> Role {
        use Native as N;
        let selectable = self.has(State::Selectable);
        match (self.native_role(), parent) {
            _ if self.role_number == SWITCH_ROLE => Role::Switch,
            (N::Dialog | N::FileChooser | N::ColorChooser | N::FontChooser | N::Alert, None) => {
                Role::Dialog
            }
            (N::ToolTip, _) => Role::Tooltip,
            (N::PopupMenu, None) => Role::Menu,
            (_, None) => Role::Window,
            (N::Menu | N::PopupMenu | N::List, Some(Role::Combobox)) => Role::Listbox,
            (N::MenuItem | N::ListItem, Some(Role::Listbox)) if selectable => Role::Option,
            (N::MenuItem, Some(Role::Listbox)) => Role::Option,
            // GTK 3 calls the item that opens a submenu a menu.
            (N::Menu, Some(Role::Menubar | Role::Menu | Role::MenuItem | Role::Window))
                if selectable =>
            {
                Role::MenuItem
            }
            (N::Alert | N::InfoBar | N::Notification, _) => Role::Alert,
            (N::Article, _) => Role::Article,
            (N::Button | N::ToggleButton | N::PushButtonMenu, _) => Role::Button,
            (N::TableCell, _) => Role::Cell,
            (N::CheckBox, _) => Role::Checkbox,
            (N::CheckMenuItem, _) => Role::MenuItemCheckbox,
            (N::ColumnHeader | N::TableColumnHeader, _) => Role::ColumnHeader,
            (N::ComboBox, _) => Role::Combobox,
            (N::Dialog, _) => Role::Dialog,
            (N::DocumentFrame | N::DocumentWeb | N::DocumentText | N::DocumentEmail, _)
            | (N::DocumentSpreadsheet | N::DocumentPresentation, _) => Role::Document,
            (N::Form, _) => Role::Form,
            (N::Heading, _) => Role::Heading,
            (N::Icon | N::Image | N::Animation | N::Canvas | N::DrawingArea | N::CHART, _) => {
                Role::Img
            }
            (N::Label | N::Static | N::Caption | N::AcceleratorLabel, _) => Role::Text,
            (N::Landmark, _) => Role::Region,
            (N::LevelBar, _) => Role::Meter,
            (N::Link, _) => Role::Link,
            (N::List | N::DescriptionList, _) => Role::List,
            (N::ListBox, _) => Role::Listbox,
            (N::ListItem, _) => Role::ListItem,
            (N::Log, _) => Role::Log,
            (N::Menu | N::PopupMenu, _) => Role::Menu,
            (N::MenuBar, _) => Role::Menubar,
            (N::MenuItem, _) => Role::MenuItem,
            (N::PageTab, _) => Role::Tab,
            (N::PageTabList, _) => Role::Tablist,
            (N::ProgressBar, _) => Role::Progressbar,
            (N::RadioButton, _) => Role::Radio,
            (N::RadioMenuItem, _) => Role::MenuItemRadio,
            (N::RowHeader | N::TableRowHeader, _) => Role::RowHeader,
            (N::ScrollBar, _) => Role::Scrollbar,
            (N::Separator, _) => Role::Separator,
            (N::Slider | N::Dial, _) => Role::Slider,
            (N::SpinButton, _) => Role::Spinbutton,
            (N::StatusBar, _) => Role::Status,
            (N::Table | N::TreeTable, _) => Role::Table,
            (N::TableRow, _) => Role::Row,
            (N::Text | N::Entry | N::PasswordText | N::Terminal | N::Editbar, _) => Role::Textbox,
            (N::Timer | N::Marquee, _) => Role::Timer,
            (N::ToolBar, _) => Role::Toolbar,
            (N::Tree, _) => Role::Tree,
            (N::TreeItem, _) => Role::TreeItem,
            _ => Role::Generic,
        }
    }

    fn common_states(&self, role: Role) -> States {
        let has = |state| self.has(state);
        let toggles = self.native_role() == Native::ToggleButton;
        let is_field = matches!(role, Role::Textbox | Role::Spinbutton | Role::Combobox);
        // Chromium clears `Enabled` on a field that is merely read-only.
        let usable = has(State::Enabled)
            || has(State::Sensitive)
            || (has(State::ReadOnly) && has(State::Focusable));
        let editable = has(State::Editable) || self.native_role() == Native::Terminal;
        let locked = has(State::ReadOnly) || (role == Role::Textbox && !editable);
        let closed = has(State::Expandable) && !has(State::Expanded) && role != Role::Combobox;
        let checked = has(State::Checked) || (toggles && has(State::Pressed));
        let rules = [
            (States::CHECKABLE, toggles || checked || has(State::Checkable)),
            (States::CHECKED, checked),
            (
                States::MIXED,
                has(State::Indeterminate) && (toggles || role.is_toggle() || has(State::Checkable)),
            ),
            (States::SELECTABLE, has(State::Selectable)),
            (States::SELECTED, has(State::Selected)),
            (States::EXPANDED, has(State::Expanded)),
            (States::COLLAPSED, closed),
            (States::DISABLED, !usable),
            (States::EDITABLE, editable && !locked),
            (States::READONLY, locked && is_field && usable),
            (States::REQUIRED, has(State::Required)),
            (States::INVALID, has(State::InvalidEntry)),
            (States::PASSWORD, self.native_role() == Native::PasswordText),
            (States::MULTILINE, has(State::MultiLine) && is_field),
            (States::MODAL, has(State::Modal)),
            (States::BUSY, has(State::Busy)),
            (States::FOCUSABLE, has(State::Focusable)),
            (States::FOCUSED, has(State::Focused)),
        ];
        rules.into_iter().filter(|rule| rule.1).map(|rule| rule.0).collect()
    }
}
