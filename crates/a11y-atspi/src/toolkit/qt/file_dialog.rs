//! Recognises Qt's and KDE's file dialogs, which have no role or name that identifies them.

use a11y_core::{Result, Role, States, Traits};
use atspi::Role as Native;

use crate::protocol::call::Call;
use crate::protocol::constants::ACCESSIBLE;
use crate::session::context::Walk;

pub(super) fn mark(walk: &mut Walk) -> Result<()> {
    for index in 0..walk.nodes.len() {
        if walk.nodes[index].element.role == Role::Dialog && is_qt_dialog(walk, index) {
            walk.nodes[index].element.traits |= Traits::FILE_DIALOG | Traits::SPLITS_AT_QUOTES;
        }
    }
    mark_kde_dialogs(walk)
}

/// Qt's own dialog has combo boxes for the folder and the filter, a name field, and two views side
/// by side.
fn is_qt_dialog(walk: &Walk, index: usize) -> bool {
    let parts = || walk.nodes[index].children.iter().map(|&part| &walk.nodes[part]);
    let count = |role: Role| parts().filter(|part| part.element.role == role).count();
    let has_views = parts().any(|part| part.native_role() == Native::SplitPane);
    has_views && count(Role::Combobox) == 2 && count(Role::Textbox) == 1 && count(Role::Button) >= 6
}

/// KDE's dialog is recognised by its name field, whose id lists the classes that contain it.
fn mark_kde_dialogs(walk: &mut Walk) -> Result<()> {
    let is_candidate = |&index: &usize| {
        let element = &walk.nodes[index].element;
        element.role == Role::Textbox
            && !element.is(States::HIDDEN)
            && walk.is_child_of(index, Role::Combobox)
            && walk.nodes[walk.root_of(index)].element.role == Role::Dialog
    };
    let fields: Vec<_> = (0..walk.nodes.len()).filter(is_candidate).collect();
    let id = |&index: &usize| Call::get(walk.nodes[index].key(), ACCESSIBLE, "AccessibleId");
    for (&index, id) in fields.iter().zip(walk.session.query_each(&fields, id)?) {
        if is_kde_name_field(&id.name()) {
            let dialog = walk.root_of(index);
            walk.nodes[index].element.traits |= Traits::FILE_NAME;
            walk.nodes[dialog].element.traits |= Traits::FILE_DIALOG | Traits::SPLITS_AT_QUOTES;
        }
    }
    Ok(())
}

/// The folder field has the same class as the name field, but is inside a navigator.
fn is_kde_name_field(id: &str) -> bool {
    let id = id.to_lowercase();
    id.contains("filewidget.") && id.contains(".kurlcombobox.") && !id.contains(".kurlnavigator.")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_name_field_identifies_the_kde_dialog() {
        let inside = "QApplication.KFileCustomDialog.filewidget.QSplitter.QWidget";
        assert!(is_kde_name_field(&format!("{inside}.KUrlComboBox.KLineEdit")));
        assert!(!is_kde_name_field(&format!("{inside}.KUrlNavigator.KUrlComboBox.KLineEdit")));
        assert!(!is_kde_name_field(&format!("{inside}.KFileFilterCombo.KLineEdit")));
        assert!(!is_kde_name_field("QApplication.QDialog.KUrlRequester.KUrlComboBox.KLineEdit"));
    }
}
