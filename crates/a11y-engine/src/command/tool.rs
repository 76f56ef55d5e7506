//! The names of the tools, as settings, the audit log and every front end know them.

use a11y_policy::Settings;

macro_rules! tool_ids {
    ($($id:ident = $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum ToolId {
            $($id,)*
        }

        impl ToolId {
            /// In the order in which they are listed to clients.
            pub const ALL: &[Self] = &[$(Self::$id,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$id => $name,)*
                }
            }
        }
    };
}

tool_ids! {
    Apps = "apps",
    Tree = "tree",
    Find = "find",
    Read = "read",
    Wait = "wait",
    Events = "events",
    Screenshot = "screenshot",
    Ocr = "ocr",
    Doctor = "doctor",
    Click = "click",
    Set = "set",
    Type = "type",
    Key = "key",
    Menu = "menu",
    Perform = "perform",
    Scroll = "scroll",
    Hover = "hover",
    Drag = "drag",
    Window = "window",
    Open = "open",
    ChooseFile = "choose_file",
    Clipboard = "clipboard",
    Run = "run",
    SaveFlow = "save_flow",
    Record = "record",
    Dump = "dump",
}

impl ToolId {
    /// Whether it can change anything. Such a tool is not offered when a11y is read-only.
    pub fn mutates(self) -> bool {
        match self {
            Self::Apps
            | Self::Tree
            | Self::Find
            | Self::Read
            | Self::Wait
            | Self::Events
            | Self::Screenshot
            | Self::Ocr
            | Self::Doctor
            | Self::Dump => false,
            Self::Click
            | Self::Set
            | Self::Type
            | Self::Key
            | Self::Menu
            | Self::Perform
            | Self::Scroll
            | Self::Hover
            | Self::Drag
            | Self::Window
            | Self::Open
            | Self::ChooseFile
            | Self::Clipboard
            | Self::Run
            | Self::SaveFlow
            | Self::Record => true,
        }
    }

    /// Whether it is for people who report a bug, and so is left out of the list that agents read.
    pub fn is_shell_only(self) -> bool {
        self == Self::Dump
    }

    pub fn is_offered(self, settings: &Settings) -> bool {
        settings.offers(self.name()) && !(self.mutates() && settings.read_only)
    }
}
