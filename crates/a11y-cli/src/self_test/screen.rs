//! The checks that involve pixels. Selecting text gives them something known to look for.

use std::time::Duration;

use a11y_core::{Code, Result};
use serde_json::{Value, json};

use super::editor::Editor;
use super::picture::{Highlight, Picture};
use super::tools::{Finding, items_of, mismatch, proved, require, scratch_error, text_of};

/// How far the window is moved, and how far that may be in pixels at any scale of the display.
const MOVE: i32 = 40;
const MOVE_IN_PIXELS: std::ops::RangeInclusive<usize> = 20..=160;
/// Long enough for several frames of a recording.
const SCENE: Duration = Duration::from_millis(600);

/// Takes a picture of `subject`, and returns it with its frame id. No file is left.
fn take(editor: &Editor, subject: &Value) -> Result<(Picture, Value)> {
    let (path, mut arguments) = (editor.folder.path().join("picture.png"), subject.clone());
    arguments["path"] = json!(path);
    let shot = editor.tools.call("screenshot", arguments)?;
    let bytes = std::fs::read(&path).and_then(|bytes| std::fs::remove_file(path).map(|()| bytes));
    let picture = Picture::from_png(&bytes.map_err(scratch_error)?);
    Ok((picture.ok_or_else(|| mismatch("the picture is not a PNG"))?, shot["frame"].clone()))
}

const STILL_TIME: std::time::Duration = std::time::Duration::from_millis(250);

/// Presses `keys`, which select text. Returns the earlier picture of `subject`, where the selection
/// showed, and the frame id of the picture in which it did.
fn select(editor: &Editor, subject: &Value, keys: &str) -> Result<(Picture, Highlight, Value)> {
    let (before, _) = take(editor, subject)?;
    editor.first().press(keys)?;
    let mut last = None;
    let (highlight, frame) = editor.tools.eventually(|| {
        let (after, frame) = take(editor, subject)?;
        let missing = || mismatch("the picture shows no selection after the keys that select text");
        let highlight = before.highlight_in(&after).ok_or_else(missing)?;
        // A slow editor draws the selection key by key, so it counts once it has stayed for a while.
        match last.replace((highlight.clone(), editor.tools.deadline(STILL_TIME))) {
            Some((earlier, until)) if earlier == highlight && until.is_expired() => {
                return Ok((highlight, frame));
            }
            Some(earlier) if earlier.0 == highlight => last = Some(earlier),
            _ => {}
        }
        Err(mismatch("the selection in the picture keeps changing"))
    })?;
    Ok((before, highlight, frame))
}

/// Finds the line of text in a picture of `subject`, and leaves it unselected.
fn find_text(editor: &Editor, subject: &Value) -> Result<(Picture, Highlight)> {
    // This also brings the window to the front, which would otherwise count as a change.
    editor.first().press("Right")?;
    let (plain, place, _) = select(editor, subject, "Cmd+A")?;
    editor.first().press("Right")?;
    Ok((plain, place))
}

fn window_of(editor: &Editor) -> Value {
    json!({"window": editor.first().name})
}

pub(super) fn screenshot(editor: &Editor) -> Result<Finding> {
    find_text(editor, &window_of(editor))?;
    proved("the picture shows the text's selection")
}

pub(super) fn window(editor: &Editor) -> Result<Finding> {
    let (document, screen) = (editor.first(), json!({"display": "all", "max_width": 16_000}));
    let (plain, place) = find_text(editor, &screen)?;
    let expect = |problem: &str, test: &dyn Fn(&Picture) -> bool| {
        editor.tools.eventually(|| require(test(&take(editor, &screen)?.0), problem))
    };
    let is_in_place = |now: &Picture| plain.has_text_in(now, &place, 0);
    expect("the screen does not show its text", &is_in_place)?;

    document.call("window", json!({"action": "minimize"}))?;
    let hidden = expect("the screen still shows it when minimized", &|now| !is_in_place(now));
    let restored = document.call("window", json!({"action": "restore"}))?;
    hidden?;
    expect("the screen does not show it when restored", &is_in_place)?;

    let summary = text_of(&restored["summary"]);
    let left =
        summary.rsplit_once(" at=").and_then(|(_, at)| at.split(',').next()?.parse::<i32>().ok());
    // Moving a maximized window would change the state in which the user's editor starts.
    let Some(left) = left.filter(|_| !summary.contains(" maximized")) else {
        return proved("the screen shows it minimized and restored");
    };
    document.call("window", json!({"action": "move", "x": left + MOVE}))?;
    let has_moved = |now: &Picture| {
        !is_in_place(now)
            && MOVE_IN_PIXELS.clone().any(|shift| plain.has_text_in(now, &place, shift))
    };
    let moved = expect("the screen does not show it moved", &has_moved);
    document.call("window", json!({"action": "move", "x": left}))?;
    moved?;
    expect("the screen does not show it put back", &is_in_place)?;
    proved("the screen shows it minimized, restored, moved and put back")
}

pub(super) fn ocr(editor: &Editor) -> Result<Finding> {
    let read = match editor.first().call("ocr", json!({})) {
        Err(error) if error.code() == Code::Unsupported => {
            return Ok(Finding::Absent(error.message().to_owned()));
        }
        read => read?,
    };
    let has_words = |line: &Value| text_of(&line["text"]).contains("brown fox");
    require(
        items_of(&read["text"]).iter().any(has_words),
        "the file's text is not among the lines",
    )?;
    proved("the file's text was read from the pixels")
}

pub(super) fn record(editor: &Editor) -> Result<Finding> {
    let (document, path) = (editor.first(), editor.folder.path().join("film.gif"));
    document.call("record", json!({"action": "start", "path": path}))?;
    let played = ["Cmd+A", "Right"]
        .into_iter()
        .try_for_each(|keys| document.press(keys).map(|()| editor.tools.deadline(SCENE).wait()));
    editor.tools.unstoppable().call("record", json!({"action": "stop"}))?;
    played?;
    let frames = std::fs::read(path).ok().and_then(|bytes| Picture::from_gif(&bytes));
    let frames = frames.ok_or_else(|| mismatch("no GIF was written"))?;
    let shows_selection = frames.iter().any(|frame| frames[0].highlight_in(frame).is_some());
    require(shows_selection, "the GIF does not show the text being selected")?;
    proved("the GIF shows the text being selected")
}

/// Selects the middle of a ruler, clicks where the picture shows that, and types there. The ruler is
/// far from the window's corner, so a wrong scale misses it.
pub(super) fn pointer(editor: &Editor) -> Result<Finding> {
    const RULER: usize = 32;
    let document = editor.first();
    let lines_around = |ruler: &str| format!("1\n2\n3\n4\n5\n{ruler}\n7");
    document.retype(&lines_around(&"_".repeat(RULER)))?;
    // Both pictures have a selection, because some editors colour the caret's line when there is none.
    let extend = |count| vec!["Shift+Left"; count].join(" ");
    document.press("Left Left")?;
    select(editor, &window_of(editor), &extend(8))?;
    let (_, place, frame) = select(editor, &window_of(editor), &extend(16))?;
    let x = place.columns.start.midpoint(place.columns.end);
    document.call("click", json!({"frame": frame, "x": x, "y": place.row, "live": true}))?;
    document.type_text("!")?;
    let marked_at =
        |at: usize| lines_around(&format!("{}!{}", "_".repeat(at), "_".repeat(RULER - at)));
    let middle = RULER - 8 - 16 / 2;
    document.save_and_check(|saved| (middle - 1..=middle + 1).any(|at| saved == marked_at(at)))?;
    proved("a click on the picture put the caret within one character of its point")
}
