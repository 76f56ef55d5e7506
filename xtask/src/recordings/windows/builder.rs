//! Builds the dump of a recorded tree, as UI Automation would have answered our requests.

use a11y_core::Rect;
use a11y_core::backend::{Api, Dump, DumpText, DumpedApp, NativeId, NativeWindow, RawTree};
use serde_json::{Map, Value, json};

const WINDOW: u64 = 1;

/// An element, with its properties under UI Automation's names.
#[derive(Default)]
pub(super) struct Recorded {
    pub(super) properties: Map<String, Value>,
    pub(super) children: Vec<Recorded>,
}

impl Recorded {
    /// Sets a property of a pattern, such as `Grid` and `RowCount`, and marks the pattern available.
    pub(super) fn set_in_pattern(&mut self, pattern: &str, property: Option<(&str, Value)>) {
        self.properties.insert(format!("Is{pattern}PatternAvailable"), true.into());
        self.properties.extend(property.map(|(name, value)| (format!("{pattern}{name}"), value)));
    }

    fn is(&self, property: &str, value: impl Into<Value>) -> bool {
        self.properties.get(property) == Some(&value.into())
    }

    /// The same test as the tree filter of the back end's requests.
    fn is_in_view(&self) -> bool {
        let is_added = self.is("ControlType", "Text") || self.is("ControlType", "Window");
        self.is("IsControlElement", true) || (self.is("FrameworkId", "Chrome") && is_added)
    }
}

/// Adds an element to the list, and returns the indices that take its place under its parent.
fn add(recorded: Recorded, elements: &mut Vec<Value>) -> Vec<usize> {
    let is_in_view = recorded.is_in_view();
    let Recorded { mut properties, children } = recorded;
    let children: Vec<_> = children.into_iter().flat_map(|child| add(child, elements)).collect();
    if !is_in_view {
        return children;
    }
    let value = properties.remove("ValueValue");
    let is_plain = |value: &Value| {
        value
            .as_array()
            .map_or(!(value.is_null() || value.is_object()), |all| all.iter().all(Value::is_number))
    };
    properties.retain(|_, value| is_plain(value));
    properties.entry("RuntimeId").or_insert_with(|| json!([0, elements.len()]));
    elements.push(json!({"properties": properties, "children": children, "value": value}));
    vec![elements.len() - 1]
}

/// A recording may start at any element, so one that is no window is put in a window.
pub(super) fn dump(root: Recorded) -> Dump {
    let mut window = match root.is("ControlType", "Window") {
        true => root,
        false => Recorded { children: vec![root], ..Recorded::default() },
    };
    let own =
        json!({"ControlType": "Window", "IsControlElement": true, "NativeWindowHandle": WINDOW});
    window.properties.extend(own.as_object().cloned().unwrap_or_default());
    let title =
        window.properties.get("Name").and_then(Value::as_str).unwrap_or("Recording").to_owned();
    let mut elements = Vec::new();
    let root = add(window, &mut elements);
    let bounds = Rect::new(0, 0, 4000, 4000);
    let app = DumpedApp { name: "recording".into(), pid: 1, toolkit: String::new() };
    let native = NativeWindow {
        id: NativeId(WINDOW),
        pid: Some(app.pid),
        app_name: app.name.clone(),
        title,
        frame: bounds,
        client: bounds,
        content: bounds,
        ..NativeWindow::default()
    };
    let data = json!({"windows": {WINDOW.to_string(): root[0]}, "elements": elements});
    Dump {
        a11y_dump: Dump::FORMAT,
        a11y_version: String::new(),
        system: "Windows".into(),
        app,
        text: DumpText::Kept,
        windows: vec![native],
        tree: RawTree { api: Api::Uia, app_version: String::new(), data },
    }
}
