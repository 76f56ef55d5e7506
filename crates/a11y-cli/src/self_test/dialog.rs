//! The checks of the Open dialog and its list. Their witness is which file the editor then saves to.

use std::collections::BTreeSet;

use a11y_core::Result;
use serde_json::json;

use super::document::Document;
use super::editor::Editor;
use super::tools::{Finding, TIMEOUT, items_of, proved, require, text_of};

/// Opens the dialog from the window of `from`, and has `choose` open `to` in it. `choose` is given
/// the dialog as a tool's `window`.
fn open_with(from: &Document, to: &Document, choose: impl Fn(&str) -> Result<()>) -> Result<()> {
    let shown = from.call("key", json!({"keys": "Cmd+O", "expect": "dialog"}))?;
    // The dialog may be another process's, as a desktop portal's is.
    let window_ref =
        |line: &str| Some(format!("w{}", line.split_once(" [w")?.1.split_once(']')?.0));
    let lines = items_of(&shown["changes"]).iter().map(text_of);
    let dialog = lines.filter(|line| line.starts_with("+ dialog")).find_map(window_ref);
    let dialog = dialog.as_deref().unwrap_or(&from.name);
    let chosen = choose(dialog)
        .and_then(|()| to.call("wait", json!({"timeout_ms": TIMEOUT.as_millis()})).map(drop));
    if chosen.is_err() {
        _ = from.tools.unstoppable().call_on(dialog, "key", json!({"keys": "Escape"}));
    }
    chosen?;
    to.call("wait", json!({"target": to.textbox(), "timeout_ms": TIMEOUT.as_millis()}))?;
    to.retype("opened")?;
    to.save_and_expect("opened")
}

pub(super) fn choose_file(editor: &Editor) -> Result<Finding> {
    let [first, second, ..] = &editor.documents;
    open_with(first, second, |_| {
        first.call("choose_file", json!({"path": second.path})).map(drop)
    })?;
    proved("the Open dialog opened the second scratch file, and the editor saved to it")
}

/// The selector of a file's row, in any of the views that a dialog may have.
fn row_of(name: &str) -> String {
    let in_role = |role| {
        let own = format!("dialog {role}[name^='{name}']");
        format!("{own}, dialog {role}:has([name^='{name}']), dialog {role}:has([value^='{name}'])")
    };
    ["row", "option", "listitem", "treeitem"].map(in_role).join(", ")
}

/// The dialog now starts in the scratch folder, as the editor's last file came from there.
pub(super) fn table(editor: &Editor) -> Result<Finding> {
    let ([_, second, third, _], tools) = (&editor.documents, &editor.tools);
    open_with(second, third, |dialog| {
        let innermost_row = |document: &Document| {
            let found =
                tools.call_on(dialog, "find", json!({"selector": row_of(&document.name)}))?;
            Ok(items_of(&found["matches"]).last().map(|row| text_of(&row["ref"]).to_owned()))
        };
        let rows = tools.eventually(|| {
            let rows: Vec<_> = editor.documents.iter().map(innermost_row).collect::<Result<_>>()?;
            let distinct = BTreeSet::from_iter(rows.iter().flatten()).len();
            let problem = format!("the Open dialog has rows for {distinct} of the 4 scratch files");
            require(distinct == rows.len(), &problem).map(|()| rows)
        })?;
        tools.call("click", json!({"target": rows[2], "count": 2})).map(drop)
    })?;
    proved(
        "the Open dialog has a row for each scratch file, and a double click on one opened that file",
    )
}
