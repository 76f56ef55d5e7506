//! The snapshots that Axe.Windows and Accessibility Insights save.

use std::path::Path;

use anyhow::Result;
use serde_json::Value;
use xshell::{Shell, cmd};

use super::builder::Recorded;

pub(super) fn parse(bytes: &[u8]) -> Result<Recorded> {
    let text = String::from_utf8_lossy(bytes);
    // Some of these files have a trailing comma, which plain JSON does not allow.
    Ok(element(&json5::from_str(text.trim_start_matches('\u{feff}'))?))
}

/// An `.a11ytest` file is a zip archive with a snapshot in it.
pub(super) fn parse_archive(path: &Path) -> Result<Recorded> {
    let shell = Shell::new()?;
    parse(&cmd!(shell, "unzip -p {path} el.snapshot").quiet().output()?.stdout)
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn named(property: &Value) -> Option<(&str, Value)> {
    Some((property["Name"].as_str()?, property["Value"].clone()))
}

fn element(saved: &Value) -> Recorded {
    let mut recorded = Recorded {
        children: items(&saved["Children"]).map(element).collect(),
        ..Recorded::default()
    };
    let properties = saved["Properties"].as_object().into_iter().flat_map(|all| all.values());
    recorded
        .properties
        .extend(properties.filter_map(named).map(|(name, value)| (name.to_owned(), value)));
    if let Some(id) = recorded.properties.get("ControlType").and_then(Value::as_u64) {
        recorded.properties.insert("ControlType".into(), control_type(id).into());
    }
    for pattern in items(&saved["Patterns"]) {
        let name = pattern["Name"].as_str().unwrap_or_default().trim_end_matches("Pattern");
        recorded.set_in_pattern(name, None);
        for property in items(&pattern["Properties"]) {
            recorded.set_in_pattern(name, named(property));
        }
    }
    recorded
}

/// Control types are numbered from 50000 in this order.
fn control_type(id: u64) -> &'static str {
    let names = "Button Calendar CheckBox ComboBox Edit Hyperlink Image ListItem List Menu MenuBar \
        MenuItem ProgressBar RadioButton ScrollBar Slider Spinner StatusBar Tab TabItem Text ToolBar \
        ToolTip Tree TreeItem Custom Group Thumb DataGrid DataItem Document SplitButton Window Pane \
        Header HeaderItem Table TitleBar Separator SemanticZoom AppBar";
    id.checked_sub(50_000).and_then(|nth| names.split(' ').nth(nth as usize)).unwrap_or("Custom")
}

#[cfg(test)]
mod tests {
    #[test]
    fn properties_and_patterns_are_read() -> anyhow::Result<()> {
        let snapshot = r#"{"Properties": {
            "30003": {"Name": "ControlType", "Value": 50004}, "30005": {"Name": "Name", "Value": "Town"},
            "30010": {"Name": "IsEnabled", "Value": true}, "30016": {"Name": "IsControlElement", "Value": true}},
          "Patterns": [{"Name": "ValuePattern", "Properties": [
            {"Name": "IsReadOnly", "Value": true}, {"Name": "Value", "Value": "Lima"}]}]}"#;
        let outline = super::super::outline("a.snapshot", snapshot)?;
        assert!(outline.ends_with(r#"textbox "Town" = "Lima" readonly [e1]"#), "{outline}");
        Ok(())
    }
}
