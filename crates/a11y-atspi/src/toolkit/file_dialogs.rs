//! How the file dialogs of Linux's toolkits are operated.

use a11y_core::backend::FileDialogConventions;
use a11y_core::keys::{Chord, Key, Modifier};

pub(crate) fn conventions() -> FileDialogConventions {
    FileDialogConventions {
        // GTK's Open dialog has no field for the name until it is asked for.
        show_name_field: Some(Chord { modifiers: vec![Modifier::Ctrl], key: Key::Char('l') }),
        name_label: Some("File name:"),
        search_label: Some("Search"),
        // Browsers and sandboxed apps have a desktop portal show their dialogs.
        hosts: &["xdg-desktop-portal", "org.freedesktop.impl.portal."],
    }
}
