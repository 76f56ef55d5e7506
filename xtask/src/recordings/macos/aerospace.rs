//! The `axDumps` of nikitabobko/AeroSpace. Each has the attributes and the level of one window, and
//! nothing that is in it.

use a11y_core::backend::Dump;
use anyhow::{Context, Result};
use regex::Regex;
use serde_json::Value;

use super::builder::{Attributes, Builder, Frame, reference, set_children_missing, with_role};

/// Of the app's main window only the title is recorded, so it is taken to fill a large display.
const ASSUMED_MAIN_FRAME: Frame = [0.0, 0.0, 3840.0, 2160.0];

pub(super) fn convert(text: &str) -> Result<Option<Dump>> {
    let recorded: Value = json5::from_str(text)?;
    let (app, own_id) =
        (&recorded["Aero.AXApp"], recorded["Aero.axWindowId"].to_string().replace('"', ""));
    // The window had closed before it was recorded.
    if !recorded["AXRole"].is_string() {
        return Ok(None);
    }
    let description = Regex::new(r#"(?s)AxWindowId=(\d+), title="?(.*?)"?, role="#)?;
    let window_in = |name: &str| description.captures(app[name].as_str()?);
    let is_own = |name: &str| window_in(name).is_some_and(|found| found[1] == own_id);

    let mut builder = Builder::default();
    let is_plain = |(name, value): &(&String, &Value)| {
        name.starts_with("AX") && (value.is_number() || value.is_string())
    };
    let fields = recorded.as_object().into_iter().flatten().filter(is_plain);
    let mut window: Attributes =
        fields.map(|(name, value)| (name.clone(), value.clone())).collect();
    if recorded["AXCloseButton"].is_object() {
        window.insert("AXCloseButton".into(), reference(builder.add(None, with_role("AXButton"))));
    }
    let level = match &recorded["Aero.windowLevel"] {
        level if level == "alwaysOnTopWindow" => 3,
        level => level.as_i64().unwrap_or(0),
    };
    let own = builder.add_window(window, frame_of(&recorded)?, level);

    // A pop-up with nothing in it would be left out.
    let mut contents = with_role("AXGroup");
    set_children_missing(&mut contents);
    builder.add(Some(own), contents);

    let mut application = with_role("AXApplication");
    application.insert("AXFrontmost".into(), app["AXFrontmost"].clone());
    let main = window_in("AXMainWindow").map(|found| {
        if found[1] == own_id {
            return own;
        }
        let mut main = with_role("AXWindow");
        main.insert("AXSubrole".into(), "AXStandardWindow".into());
        main.insert("AXTitle".into(), found[2].into());
        main.insert("AXMain".into(), true.into());
        set_children_missing(&mut main);
        builder.add_window(main, ASSUMED_MAIN_FRAME, 0)
    });
    let focused = if is_own("AXFocusedWindow") { Some(own) } else { main };
    for (name, window) in [("AXMainWindow", main), ("AXFocusedWindow", focused)] {
        application.extend(window.map(|key| (name.to_owned(), reference(key))));
    }
    let bundle = recorded["Aero.App.appBundleId"].as_str().unwrap_or_default();
    Ok(Some(builder.finish(bundle, application)))
}

/// Parses `<AXValue 0x1> {value = x:1.0 y:2.0 w:3.0 h:4.0 type = kAXValueCGRectType}`.
fn frame_of(recorded: &Value) -> Result<Frame> {
    let words = recorded["AXFrame"].as_str().unwrap_or_default().split_whitespace();
    let numbers: Vec<f64> = words.filter_map(|word| word.split_once(':')?.1.parse().ok()).collect();
    numbers.try_into().ok().context("the window has no frame")
}

#[cfg(test)]
mod tests {
    use super::super::outline;

    #[test]
    fn a_bubble_belongs_to_the_main_window_and_its_contents_are_not_read() {
        let recording = r#"// A comment.
        {
          "AXFrame": "<AXValue 0x1> {value = x:10.0 y:20.0 w:400.0 h:80.0 type = kAXValueCGRectType}",
          "AXMain": 0, "AXRole": "AXWindow", "AXSubrole": "AXUnknown", "AXTitle": "Find",
          "Aero.AXApp": {
            "AXMainWindow": "AXUIElement(AxWindowId=1, title=\"Notes\", role=\"AXWindow\", subrole=nil)",
          },
          "Aero.axWindowId": 2, "Aero.windowLevel": "normalWindow",
        }"#;
        let outline = outline("find.json5", recording).unwrap();
        for part in ["dialog \"Find\"", "window \"Notes\"", "the dump lacks it"] {
            assert!(outline.contains(part), "{outline}");
        }
    }
}
