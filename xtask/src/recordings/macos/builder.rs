//! Puts a macOS dump together. `crates/a11y-ax/src/dump/format.rs` defines what it holds.

use a11y_core::backend::{Api, Dump, DumpText, DumpedApp, RawTree};
use serde_json::{Map, Value, json};

pub(super) type Key = usize;
pub(super) type Attributes = Map<String, Value>;
/// x, y, width and height.
pub(super) type Frame = [f64; 4];

/// No element has this key, so it stands for those that a recording lacks.
const MISSING: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct Builder {
    elements: Vec<Attributes>,
    windows: Vec<Key>,
    surfaces: Vec<Value>,
}

pub(super) fn reference(key: Key) -> Value {
    json!({ "element": key })
}

pub(super) fn with_role(role: &str) -> Attributes {
    Attributes::from_iter([("AXRole".to_owned(), role.into())])
}

pub(super) fn set_frame(attributes: &mut Attributes, [x, y, width, height]: Frame) {
    attributes.insert("AXPosition".into(), json!({ "point": [x, y] }));
    attributes.insert("AXSize".into(), json!({ "size": [width, height] }));
}

pub(super) fn set_children_missing(attributes: &mut Attributes) {
    attributes.insert("AXChildren".into(), json!([{ "element": MISSING }]));
}

impl Builder {
    pub(super) fn add(&mut self, parent: Option<Key>, attributes: Attributes) -> Key {
        let key = self.elements.len();
        if let Some(parent) = parent {
            self.append(parent, "AXChildren", key);
            // No recording has these lists, which repeat some of a table's children.
            match attributes.get("AXRole").and_then(Value::as_str) {
                Some("AXRow") => self.append(parent, "AXRows", key),
                Some("AXColumn") => self.append(parent, "AXColumns", key),
                _ => {}
            }
        }
        self.elements.push(attributes);
        key
    }

    fn append(&mut self, owner: Key, name: &str, item: Key) {
        if let Value::Array(items) = self.elements[owner].entry(name).or_insert(json!([])) {
            items.push(reference(item));
        }
    }

    /// Adds a window behind the earlier ones.
    pub(super) fn add_window(
        &mut self,
        mut attributes: Attributes,
        frame: Frame,
        level: i64,
    ) -> Key {
        set_frame(&mut attributes, frame);
        let (key, [x, y, width, height]) =
            (self.add(None, attributes), frame.map(|n| n.round() as i32));
        let bounds = json!({ "x": x, "y": y, "width": width, "height": height });
        self.surfaces
            .push(json!({ "id": key + 1, "level": level, "bounds": bounds, "is_shown": true }));
        self.windows.push(key);
        key
    }

    /// The app does not get its name, as the default settings deny some that were recorded.
    pub(super) fn finish(mut self, bundle: &str, mut application: Attributes) -> Dump {
        application
            .insert("AXWindows".into(), self.windows.iter().copied().map(reference).collect());
        let application = self.add(None, application);
        // The recordings seldom say what is settable, and most fields are.
        let element = |(key, attributes): (Key, Attributes)| {
            (key.to_string(), json!({ "attributes": attributes, "settable": ["AXValue"] }))
        };
        let elements: Map<_, _> = self.elements.into_iter().enumerate().map(element).collect();
        let data = json!({
            "bundle": bundle, "scale": 1, "application": application, "windows": self.windows,
            "surfaces": self.surfaces, "elements": elements,
        });
        Dump {
            a11y_dump: Dump::FORMAT,
            a11y_version: env!("CARGO_PKG_VERSION").to_owned(),
            system: "macOS".to_owned(),
            app: DumpedApp { name: "app".to_owned(), pid: 1, toolkit: String::new() },
            text: DumpText::Kept,
            windows: Vec::new(),
            tree: RawTree { api: Api::Ax, app_version: String::new(), data },
        }
    }
}
