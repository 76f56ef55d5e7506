//! The JSON of MacPaw/macapptree, which is also that of GUIrilla. It has one window's tree, with
//! frames, and without subroles, identifiers or states other than `enabled`.

use a11y_core::backend::Dump;
use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;

use super::builder::{Attributes, Builder, Frame, Key, set_frame, with_role};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Recorded {
    name: Option<String>,
    role: String,
    description: Option<String>,
    role_description: Option<String>,
    value: Value,
    /// As in `10.00;20.00`.
    absolute_position: String,
    size: String,
    enabled: Option<bool>,
    children: Vec<Recorded>,
}

impl Recorded {
    fn frame(&self) -> Option<Frame> {
        let parts = self.absolute_position.split(';').chain(self.size.split(';'));
        parts.map(|part| part.parse().ok()).collect::<Option<Vec<_>>>()?.try_into().ok()
    }

    /// The subroles that matter, from their descriptions in English.
    fn subrole(&self) -> Option<&'static str> {
        Some(match self.role_description.as_deref()? {
            "standard window" => "AXStandardWindow",
            "close button" => "AXCloseButton",
            "minimize button" => "AXMinimizeButton",
            "zoom button" => "AXZoomButton",
            "full screen button" => "AXFullScreenButton",
            "secure text field" => "AXSecureTextField",
            _ => return None,
        })
    }

    fn attributes(&self) -> Attributes {
        let mut attributes = with_role(&self.role);
        // The recorder makes up a name where there is none, and writes spaces as underscores.
        let title = self.name.as_ref().filter(|name| !name.starts_with("empty-name-"));
        let is_plain = |value: &Value| !value.is_array() && !value.is_object();
        let rest = [
            ("AXTitle", title.map(|title| title.replace('_', " ")).into()),
            ("AXSubrole", self.subrole().into()),
            ("AXDescription", self.description.clone().into()),
            ("AXValue", Some(self.value.clone()).filter(is_plain).into()),
            ("AXEnabled", self.enabled.into()),
        ];
        attributes.extend(rest.map(|(name, value)| (name.to_owned(), value)));
        if let Some(frame) = self.frame() {
            set_frame(&mut attributes, frame);
        }
        attributes
    }

    fn add_children(&self, builder: &mut Builder, key: Key) {
        for child in &self.children {
            let added = builder.add(Some(key), child.attributes());
            child.add_children(builder, added);
        }
    }
}

pub(super) fn convert(text: &str) -> Result<Dump> {
    let window: Recorded = serde_json::from_str(text)?;
    let mut builder = Builder::default();
    let key = builder.add_window(
        window.attributes(),
        window.frame().context("the window has no frame")?,
        0,
    );
    window.add_children(&mut builder, key);
    Ok(builder.finish("", with_role("AXApplication")))
}

#[cfg(test)]
mod tests {
    use super::super::outline;

    #[test]
    fn names_and_values_are_read_and_the_title_bars_buttons_are_left_out() {
        let recording = r#"{"name": "My_Notes", "role": "AXWindow", "absolute_position": "1.00;2.00",
            "size": "300;200", "children": [
                {"name": "empty-name-AXButton", "role": "AXButton", "role_description": "close button"},
                {"name": null, "role": "AXTextField", "description": "Title", "value": "Milk"}]}"#;
        let outline = outline("notes.json", recording).unwrap();
        assert!(
            outline.contains("window \"My Notes\"") && !outline.contains("button"),
            "{outline}"
        );
        assert!(outline.contains("textbox \"Title\" = \"Milk\""), "{outline}");
    }
}
