//! The list of checks. None of them trusts a tool's own reply: each has a witness, which is a file
//! that the editor saves, the pixels on the screen, or what a page reports.

use a11y_core::Result;

use super::editor::Editor;
use super::tools::Finding;
use super::{browser, dialog, editing, menu, screen};

pub(super) struct Check {
    pub(super) name: &'static str,
    /// Earlier checks that must have passed.
    pub(super) needs: &'static [&'static str],
    run: fn(&Editor) -> Result<Finding>,
}

impl Check {
    pub(super) fn run_on(&self, editor: &Editor) -> Result<Finding> {
        for document in &editor.documents {
            document.was_saved_again.set(false);
        }
        let finding = (self.run)(editor)?;
        let was_saved_again =
            editor.documents.iter().any(|document| document.was_saved_again.get());
        Ok(match finding {
            Finding::Proved(seen) if was_saved_again => Finding::Proved(format!(
                "{seen}; Save had to be pressed twice, so a key press was lost or the editor ignored it"
            )),
            finding => finding,
        })
    }
}

pub(super) const CHECKS: &[Check] = &[
    Check { name: "tree", needs: &[], run: editing::tree },
    Check { name: "screenshot", needs: &[], run: screen::screenshot },
    Check { name: "window", needs: &["screenshot"], run: screen::window },
    Check { name: "ocr", needs: &["screenshot"], run: screen::ocr },
    Check { name: "record", needs: &["screenshot"], run: screen::record },
    Check { name: "keyboard", needs: &[], run: editing::keyboard },
    Check { name: "pointer", needs: &["keyboard", "screenshot"], run: screen::pointer },
    Check { name: "set", needs: &["keyboard", "tree"], run: editing::set },
    Check { name: "select_text", needs: &["keyboard", "tree"], run: editing::select_text },
    Check { name: "paste", needs: &["keyboard", "tree"], run: editing::paste },
    Check { name: "menu", needs: &["keyboard", "tree"], run: menu::check },
    Check { name: "choose_file", needs: &["keyboard", "tree"], run: dialog::choose_file },
    Check { name: "table", needs: &["choose_file"], run: dialog::table },
    Check { name: "browser", needs: &["tree"], run: browser::check },
];
