//! The checks of the self-test. Wherever possible, a result is verified in the file that the editor
//! saves.

use a11y_core::Result;
use a11y_core::text::quote;
use serde_json::{Value, json};

use super::editor::{Editor, TEXT_PREFIX, require};

const TEXTBOX: &str = "textbox[value*='brown fox']";

pub(super) struct Check {
    pub(super) name: &'static str,
    /// Earlier checks that must have passed.
    pub(super) needs: &'static [&'static str],
    /// Runs the check, and returns a description of what it observed.
    pub(super) run: fn(&Editor) -> Result<&'static str>,
}

pub(super) const CHECKS: &[Check] = &[
    Check { name: "tree", needs: &[], run: tree },
    Check { name: "window", needs: &[], run: window },
    Check { name: "screenshot", needs: &[], run: screenshot },
    Check { name: "ocr", needs: &["screenshot"], run: ocr },
    Check { name: "record", needs: &["screenshot"], run: record },
    Check { name: "keyboard", needs: &[], run: keyboard },
    Check { name: "pointer", needs: &["keyboard", "screenshot"], run: pointer },
    Check { name: "set", needs: &["keyboard", "tree"], run: set },
    Check { name: "select_text", needs: &["set"], run: select_text },
    Check { name: "paste", needs: &["keyboard", "tree"], run: paste },
    Check { name: "menu", needs: &["tree"], run: menu },
    Check { name: "choose_file", needs: &["keyboard", "tree"], run: choose_file },
];

fn text_of(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn tree(editor: &Editor) -> Result<&'static str> {
    let found = editor.call_on_file("find", json!({"selector": TEXTBOX}))?;
    require(found["count"] == 1, "no one textbox holds the file's text")?;
    Ok("a textbox holds the file's text")
}

fn window(editor: &Editor) -> Result<&'static str> {
    let act = |action| editor.call_on_file("window", json!({"action": action}));
    act("minimize")?;
    let restored = act("restore")?;
    let summary = text_of(&restored["summary"]);
    let left =
        summary.rsplit_once(" at=").and_then(|(_, at)| at.split(',').next()?.parse::<i32>().ok());
    // Moving a maximized window would change the state in which the user's editor starts.
    let Some(left) = left.filter(|_| !summary.contains(" maximized")) else {
        return Ok("it was minimized and restored");
    };
    for x in [left + 20, left] {
        editor.call_on_file("window", json!({"action": "move", "x": x}))?;
    }
    Ok("it was minimized, restored, moved and put back")
}

fn screenshot(editor: &Editor) -> Result<&'static str> {
    let take = |name| {
        let path = editor.file(name, "png");
        editor.call_on_file("screenshot", json!({"path": path}))?;
        Ok::<_, a11y_core::Error>(std::fs::read(path).unwrap_or_default())
    };
    let before = take("before")?;
    editor.press("Cmd+A")?;
    require(take("after")? != before, "the picture is the same with the text selected")?;
    editor.press("Right")?;
    Ok("the picture changes when the text is selected")
}

fn ocr(editor: &Editor) -> Result<&'static str> {
    let read = editor.call_on_file("ocr", json!({}))?;
    require(read.to_string().contains("brown"), "the file's text is not among the lines")?;
    Ok("the file's text was read from the pixels")
}

fn record(editor: &Editor) -> Result<&'static str> {
    let path = editor.file("film", "gif");
    editor.call_on_file("record", json!({"action": "start", "path": path}))?;
    editor.call("record", json!({"action": "stop"}))?;
    require(
        std::fs::read(path).is_ok_and(|bytes| bytes.starts_with(b"GIF89a")),
        "no GIF was written",
    )?;
    Ok("a GIF was written")
}

fn keyboard(editor: &Editor) -> Result<&'static str> {
    let text = format!("{TEXT_PREFIX} Zoë 日本 😀");
    editor.press("Cmd+A")?;
    editor.call_on_file("type", json!({"text": text}))?;
    editor
        .save_and_expect(&text)
        .map(|()| "typed Latin, Japanese and an emoji are in the saved file")
}

/// If the click fails to clear the selection, the typed key replaces the whole text.
fn pointer(editor: &Editor) -> Result<&'static str> {
    editor.press("Cmd+A")?;
    let shot = editor.call_on_file("screenshot", json!({}))?;
    let [x, y] = ["width", "height"].map(|side| shot[side].as_u64().unwrap_or(0) * 2 / 3);
    editor.call_on_file("click", json!({"frame": shot["frame"], "x": x, "y": y, "live": true}))?;
    editor.call_on_file("type", json!({"text": "!"}))?;
    editor.save_and_expect("!").map(|()| "a click on the picture placed the caret")
}

fn set(editor: &Editor) -> Result<&'static str> {
    editor.call_on_file(
        "set",
        json!({"target": TEXTBOX, "value": format!("{TEXT_PREFIX} 😀 jumps")}),
    )?;
    editor.save_and_expect("😀 jumps").map(|()| "the value is in the saved file")
}

fn select_text(editor: &Editor) -> Result<&'static str> {
    editor.call_on_file(
        "perform",
        json!({"target": TEXTBOX, "action": "select_text", "text": "jumps"}),
    )?;
    editor.call_on_file("type", json!({"text": "runs"}))?;
    editor.save_and_expect("😀 runs").map(|()| "the selected word was typed over")
}

fn paste(editor: &Editor) -> Result<&'static str> {
    let before = editor.call("clipboard", json!({}))?;
    editor.press("Cmd+A")?;
    editor.call_on_file("type", json!({"text": format!("{TEXT_PREFIX} pasted"), "paste": true}))?;
    editor.save_and_expect("pasted")?;
    require(editor.call("clipboard", json!({}))? == before, "the clipboard was not put back")?;
    Ok("the text is in the saved file, and the clipboard is as it was")
}

fn menu(editor: &Editor) -> Result<&'static str> {
    let first_entry = |path: &str| -> Result<Option<String>> {
        let listed = editor.call_on_file("menu", json!({"path": path}))?;
        let mut name =
            serde_json::Deserializer::from_str(text_of(&listed["changes"][0])).into_iter();
        Ok(name.next().and_then(Result::ok))
    };
    let first = first_entry("")?;
    require(first.is_some(), "it shows no menu")?;
    require(
        first_entry(&quote(&first.unwrap_or_default()))?.is_some(),
        "its first menu has no entries",
    )?;
    Ok("its first menu was opened, listed and closed")
}

fn choose_file(editor: &Editor) -> Result<&'static str> {
    let second = &editor.names[1];
    editor.call_on_file("key", json!({"keys": "Cmd+O", "expect": "dialog"}))?;
    editor
        .call_on_file("choose_file", json!({"path": editor.file(second, "txt")}))
        .inspect_err(|_| _ = editor.press("Escape"))?;
    editor.call("wait", json!({"window": second}))?;
    Ok("the Open dialog opened the second scratch file")
}
