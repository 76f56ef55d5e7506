//! Roles: ARIA's, plus `window` and `text`.

use std::fmt;

use serde::{Serialize, Serializer};

macro_rules! roles {
    ($($role:ident $name:literal $($alias:literal)*;)*) => {
        /// What kind of thing an element is: ARIA's roles, plus `window` and `text`. It prints as
        /// selectors spell it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Role { $(#[doc = concat!("`", $name, "`")] $role),* }

        /// Each role, its name, and other tools' spellings in lower case without separators.
        const ROLES: &[(Role, &str, &[&str])] = &[$((Role::$role, $name, &[$($alias),*])),*];
    };
}

roles! {
    Alert "alert" "notification" "infobar";
    Article "article";
    Banner "banner";
    Button "button" "pushbutton" "togglebutton" "splitbutton" "menubutton";
    Cell "cell" "tablecell" "gridcell";
    Checkbox "checkbox" "checkbutton";
    ColumnHeader "columnheader" "tablecolumnheader" "headeritem";
    Combobox "combobox" "popupbutton" "dropdown" "select";
    Complementary "complementary";
    ContentInfo "contentinfo";
    Dialog "dialog" "alertdialog" "sheet" "filechooser";
    Document "document" "webarea" "documentweb";
    Form "form";
    Generic "generic" "filler";
    Group "group" "panel" "pane" "grouping" "section";
    Heading "heading";
    Img "img" "image" "icon";
    Link "link" "hyperlink";
    List "list";
    Listbox "listbox";
    ListItem "listitem";
    Log "log";
    Main "main";
    Menu "menu" "popupmenu";
    Menubar "menubar";
    MenuItem "menuitem" "menubaritem";
    MenuItemCheckbox "menuitemcheckbox" "checkmenuitem";
    MenuItemRadio "menuitemradio" "radiomenuitem";
    Meter "meter" "levelbar" "levelindicator";
    Navigation "navigation";
    Option "option";
    Progressbar "progressbar" "progressindicator";
    Radio "radio" "radiobutton";
    RadioGroup "radiogroup";
    Region "region" "landmark";
    Row "row" "tablerow" "dataitem";
    RowHeader "rowheader" "tablerowheader";
    Scrollbar "scrollbar";
    Search "search";
    Separator "separator" "splitter";
    Slider "slider";
    Spinbutton "spinbutton" "spinner" "spinbox" "incrementor";
    Status "status" "statusbar";
    Switch "switch";
    Tab "tab" "pagetab" "tabitem";
    Table "table" "grid" "datagrid" "treegrid" "treetable";
    Tablist "tablist" "pagetablist" "tabgroup";
    Tabpanel "tabpanel";
    Text "text" "statictext" "static" "label" "paragraph";
    Textbox "textbox" "textfield" "textarea" "edit" "entry" "input" "searchbox" "searchfield"
        "passwordtext" "securetextfield";
    Timer "timer";
    Toolbar "toolbar";
    Tooltip "tooltip";
    Tree "tree" "outline";
    TreeItem "treeitem";
    Window "window" "frame";
}

impl Role {
    /// The role as selectors spell it, such as `menuitem`.
    pub fn as_str(self) -> &'static str {
        ROLES[self as usize].1
    }

    /// Reads our spelling or another tool's: `textbox`, `text_field`, `AXTextField`, `Edit`.
    pub fn parse(word: &str) -> Option<Self> {
        let word = word.strip_prefix("AX").unwrap_or(word).replace(['_', '-'], "").to_lowercase();
        let found =
            ROLES.iter().find(|(_, name, others)| *name == word || others.contains(&&*word));
        found.map(|(role, ..)| *role)
    }

    /// Every role.
    pub fn all() -> impl Iterator<Item = Self> {
        ROLES.iter().map(|(role, ..)| *role)
    }

    pub(crate) fn names() -> impl Iterator<Item = &'static str> {
        ROLES.iter().map(|(_, name, _)| *name)
    }

    /// Whether the role shows a value, and takes its name from a label beside it.
    pub fn has_value(self) -> bool {
        use Role::*;
        matches!(self, Textbox | Spinbutton | Slider | Combobox | Progressbar | Meter | Scrollbar)
    }

    /// Whether the role is always either checked or unchecked.
    pub fn is_toggle(self) -> bool {
        use Role::*;
        matches!(self, Checkbox | Radio | Switch | MenuItemCheckbox | MenuItemRadio)
    }

    /// Whether the role is operated by pressing, and so has no value that hints at its purpose.
    pub fn is_pressable(self) -> bool {
        matches!(self, Self::Button | Self::Link | Self::Tab) || self.is_menu_item()
    }

    /// Whether the role is an entry of a menu.
    pub fn is_menu_item(self) -> bool {
        matches!(self, Role::MenuItem | Role::MenuItemCheckbox | Role::MenuItemRadio)
    }

    /// Whether the role is one record of a collection.
    pub fn is_item(self) -> bool {
        matches!(self, Role::Row | Role::ListItem | Role::Option | Role::TreeItem)
    }

    /// Whether the role is a cell or a header of a table.
    pub fn is_cell(self) -> bool {
        matches!(self, Role::Cell | Role::ColumnHeader | Role::RowHeader)
    }

    /// Whether a user operates the role, as opposed to reading it or looking inside it.
    pub fn is_control(self) -> bool {
        use Role::*;
        matches!(self, Button | Link | Tab | Textbox | Spinbutton | Slider | Combobox)
            || self.is_toggle()
            || self.is_menu_item()
    }

    /// Whether the role belongs to the skeleton that remains when the rest of an outline is folded.
    pub(crate) fn is_landmark(self) -> bool {
        use Role::*;
        let passive = matches!(self, Text | Img | Separator | Generic | Timer);
        !(passive || self.is_control() || self.has_value() || self.is_item() || self.is_cell())
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl Serialize for Role {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_means_its_own_role() {
        for (role, name, others) in ROLES {
            assert_eq!(role.as_str(), *name);
            for spelling in others.iter().chain([name]) {
                assert_eq!(Role::parse(spelling), Some(*role), "{spelling}");
            }
        }
    }

    #[test]
    fn other_tools_spellings_are_read() {
        let words = ["text_field", "push_button", "AXButton", "Edit", "Text"];
        let roles = [Role::Textbox, Role::Button, Role::Button, Role::Textbox, Role::Text];
        assert_eq!(words.map(Role::parse), roles.map(Some));
    }
}
