//! The names and numbers that the AT-SPI specification defines.

pub(crate) const ROOT: &str = "/org/a11y/atspi/accessible/root";
pub(crate) const NULL_PATH: &str = "/org/a11y/atspi/null";

pub(crate) const ACCESSIBLE: &str = "org.a11y.atspi.Accessible";
pub(crate) const ACTION: &str = "org.a11y.atspi.Action";
pub(crate) const APPLICATION: &str = "org.a11y.atspi.Application";
pub(crate) const COMPONENT: &str = "org.a11y.atspi.Component";
pub(crate) const DOCUMENT: &str = "org.a11y.atspi.Document";
pub(crate) const HYPERLINK: &str = "org.a11y.atspi.Hyperlink";
pub(crate) const HYPERTEXT: &str = "org.a11y.atspi.Hypertext";
pub(crate) const EDITABLE_TEXT: &str = "org.a11y.atspi.EditableText";
pub(crate) const SELECTION: &str = "org.a11y.atspi.Selection";
pub(crate) const TABLE: &str = "org.a11y.atspi.Table";
pub(crate) const TEXT: &str = "org.a11y.atspi.Text";
pub(crate) const VALUE: &str = "org.a11y.atspi.Value";
pub(super) const PROPERTIES: &str = "org.freedesktop.DBus.Properties";

/// AT-SPI's coordinate types.
pub(crate) const SCREEN: u32 = 0;
pub(crate) const WINDOW: u32 = 1;
pub(crate) const PARENT: u32 = 2;

/// The relation from a label to its control.
pub(crate) const LABEL_FOR: u32 = 1;
/// The relation from a control to its label.
pub(crate) const LABELLED_BY: u32 = 2;

/// The bus name of the daemon that lists apps and manages event registrations.
pub(crate) const REGISTRY: &str = "org.a11y.atspi.Registry";
