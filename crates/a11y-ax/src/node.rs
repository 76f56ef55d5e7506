//! An element with the attributes that were read from it.

use a11y_core::{Deadline, Rect};

use crate::element::{AxElement, AxResult};
use crate::host::InPoints;
use crate::value::Value;

#[derive(Clone)]
pub(crate) struct Node {
    pub(crate) ax: AxElement,
    values: Vec<(&'static str, Value)>,
}

impl AxElement {
    /// Reads attributes in one round trip. `AXRole` is always read first, because every live
    /// element has one.
    pub(crate) fn read(&self, names: &[&'static str], deadline: &Deadline) -> AxResult<Node> {
        let names = [&["AXRole"], names].concat();
        let values = self.attributes(&names, deadline)?;
        Ok(Node { ax: self.clone(), values: names.into_iter().zip(values).collect() })
    }

    pub(crate) fn get(&self, name: &'static str, deadline: &Deadline) -> AxResult<Value> {
        Ok(self.read(&[name], deadline)?.get(name).clone())
    }
}

impl Node {
    pub(crate) fn get(&self, name: &str) -> &Value {
        self.values.iter().find(|(key, _)| *key == name).map_or(&Value::None, |(_, value)| value)
    }

    pub(crate) fn merge(&mut self, more: Self) {
        self.values.extend(more.values);
    }

    pub(crate) fn forget(&mut self, name: &str) {
        self.values.retain(|(key, _)| *key != name);
    }

    pub(crate) fn text(&self, name: &str) -> &str {
        if let Value::Text(text) = self.get(name) { text } else { "" }
    }

    /// Apps use numbers and booleans interchangeably, so both are accepted.
    pub(crate) fn number(&self, name: &str) -> Option<f64> {
        match *self.get(name) {
            Value::Number(number) => Some(number),
            Value::Flag(flag) => Some(flag.into()),
            _ => None,
        }
    }

    pub(crate) fn flag(&self, name: &str) -> Option<bool> {
        self.number(name).map(|number| number != 0.0)
    }

    pub(crate) fn is(&self, name: &str) -> bool {
        self.flag(name) == Some(true)
    }

    pub(crate) fn element(&self, name: &str) -> Option<AxElement> {
        self.get(name).clone().element()
    }

    pub(crate) fn elements(&self, name: &str) -> Vec<AxElement> {
        self.get(name).clone().elements()
    }

    pub(crate) fn role(&self) -> &str {
        self.text("AXRole")
    }

    pub(crate) fn subrole(&self) -> &str {
        self.text("AXSubrole")
    }

    pub(crate) fn frame(&self) -> Option<Rect<InPoints>> {
        let (Value::Point([x, y]), Value::Size([width, height])) =
            (self.get("AXPosition"), self.get("AXSize"))
        else {
            return None;
        };
        let [x, y, width, height] = [x, y, width, height].map(|number| number.round() as i32);
        Some(Rect::new(x, y, width, height))
    }

    /// Whether this is a closed menu. A closed menu keeps its items, with whatever states they last
    /// had.
    pub(crate) fn is_closed_menu(&self) -> bool {
        self.role() == "AXMenu" && self.frame().is_none_or(Rect::is_empty)
    }
}
