//! The checks that read or write the editor's text. Their witness is the file.

use a11y_core::Result;
use serde_json::json;

use super::document::normalized;
use super::editor::Editor;
use super::tools::{Finding, proved, require, text_of};

pub(super) fn tree(editor: &Editor) -> Result<Finding> {
    let document = editor.first();
    let found = document.call("find", json!({"selector": document.textbox()}))?;
    let value = normalized(text_of(&found["matches"][0]["value"]));
    require(
        found["count"] == 1 && value == document.heading,
        "no one textbox holds the file's text",
    )?;
    proved("a textbox holds the file's text")
}

pub(super) fn keyboard(editor: &Editor) -> Result<Finding> {
    const TEXT: &str = "Zoë 日本 😀";
    editor.first().retype(TEXT)?;
    editor.first().save_and_expect(TEXT)?;
    proved("typed Latin, Japanese and an emoji are in the saved file")
}

pub(super) fn set(editor: &Editor) -> Result<Finding> {
    const TEXT: &str = "was set 😀";
    let document = editor.first();
    document
        .call("set", json!({"target": document.textbox(), "value": document.text_with(TEXT)}))?;
    document.save_and_expect(TEXT)?;
    proved("the saved file holds the value and nothing else")
}

/// The emoji shifts the selection if offsets are counted in the wrong unit.
pub(super) fn select_text(editor: &Editor) -> Result<Finding> {
    let document = editor.first();
    document.retype("😀 jumps far")?;
    let select = json!({"target": document.textbox(), "action": "select_text", "text": "jumps"});
    document.call("perform", select)?;
    document.type_text("runs")?;
    document.save_and_expect("😀 runs far")?;
    proved("the selected word was typed over in the saved file")
}

/// No app is made to paste the user's own clipboard, as that would write it to a file.
pub(super) fn paste(editor: &Editor) -> Result<Finding> {
    let (document, clipboard) = (editor.first(), || editor.tools.call("clipboard", json!({})));
    let before = clipboard()?;
    document.press("Cmd+A")?;
    document.call("type", json!({"text": document.text_with("pasted"), "paste": true}))?;
    document.save_and_expect("pasted")?;
    require(clipboard()? == before, "the clipboard was not put back")?;
    proved("the text is in the saved file, and the clipboard reads as before")
}
