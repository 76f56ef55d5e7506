//! An element with its cached properties. Reading them makes no call to the app.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;

use a11y_core::backend::NativeId;
use a11y_core::{OnScreen, Rect};

use crate::property::{ControlType, Property as P, Value};

/// The UI framework that provides an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Framework {
    Win32,
    WinForms,
    Wpf,
    Xaml,
    Qt,
    Chrome,
    Gecko,
    Other,
}

impl Framework {
    fn named(id: &str) -> Option<Self> {
        Some(match id {
            "" => return None,
            "Win32" => Self::Win32,
            "WinForm" => Self::WinForms,
            "WPF" => Self::Wpf,
            "XAML" => Self::Xaml,
            "Qt" => Self::Qt,
            "Chrome" => Self::Chrome,
            "Gecko" => Self::Gecko,
            _ => Self::Other,
        })
    }
}

/// A property that is absent is false, 0 or empty.
pub(crate) type Properties = BTreeMap<P, Value>;

pub(crate) struct NodeData {
    pub(crate) properties: Properties,
    /// `None` if they were not requested.
    pub(crate) children: Option<Vec<Node>>,
    /// What the client that made the node knows it by.
    pub(crate) object: Box<dyn Any + Send + Sync>,
}

#[derive(Clone)]
pub(crate) struct Node {
    pub(crate) data: Arc<NodeData>,
    control_type: ControlType,
    framework: Option<Framework>,
}

impl From<NodeData> for Node {
    fn from(data: NodeData) -> Self {
        let mut node =
            Self { data: data.into(), control_type: ControlType::Custom, framework: None };
        node.control_type =
            ControlType::named(node.text(P::ControlType)).unwrap_or(ControlType::Custom);
        node.framework = Framework::named(node.text(P::FrameworkId));
        node
    }
}

/// A runtime id as a string. A few providers give no id.
pub(crate) fn key_of(runtime_id: Option<&Value>) -> Option<Arc<str>> {
    let Value::Numbers(id) = runtime_id? else { return None };
    let parts: Vec<_> = id.iter().map(f64::to_string).collect();
    (!parts.is_empty()).then(|| parts.join(".").into())
}

impl Node {
    fn get(&self, property: P) -> Option<&Value> {
        self.data.properties.get(&property)
    }

    pub(crate) fn is(&self, property: P) -> bool {
        self.get(property) == Some(&Value::Flag(true))
    }

    pub(crate) fn number(&self, property: P) -> f64 {
        match self.get(property) {
            Some(&Value::Number(number)) if number.is_finite() => number,
            _ => 0.0,
        }
    }

    /// UI Automation's integers have 32 bits, so a larger one in a dump is cut to that.
    pub(crate) fn count(&self, property: P) -> usize {
        self.number(property) as u32 as usize
    }

    pub(crate) fn text(&self, property: P) -> &str {
        match self.get(property) {
            Some(Value::Text(text)) => text,
            _ => "",
        }
    }

    pub(crate) fn class(&self) -> &str {
        self.text(P::ClassName)
    }

    pub(crate) fn key(&self) -> Option<Arc<str>> {
        key_of(self.get(P::RuntimeId))
    }

    pub(crate) fn label_key(&self) -> Option<Arc<str>> {
        key_of(self.get(P::LabeledBy))
    }

    pub(crate) fn control_type(&self) -> ControlType {
        self.control_type
    }

    /// The element's own window, if it has one. Only the low 32 bits of a handle are significant.
    pub(crate) fn window(&self) -> Option<NativeId> {
        let handle = (self.number(P::NativeWindowHandle) as i32).cast_unsigned();
        (handle != 0).then_some(NativeId(handle.into()))
    }

    pub(crate) fn is_window(&self, window: NativeId) -> bool {
        self.window().is_some_and(|own| own.0 as u32 == window.0 as u32)
    }

    pub(crate) fn bounds(&self) -> Option<Rect<OnScreen>> {
        let Value::Numbers(numbers) = self.get(P::BoundingRectangle)? else { return None };
        let [x, y, width, height] =
            <[f64; 4]>::try_from(&numbers[..]).ok()?.map(|number| number.round() as i32);
        Some(Rect::new(x, y, width, height)).filter(|bounds| !bounds.is_empty())
    }

    /// The children that were cached with this element, if any.
    pub(crate) fn children(&self) -> impl Iterator<Item = Self> {
        self.data.children.iter().flatten().map(|child| child.clone().inheriting(self))
    }

    /// Whether `test` holds for this element, or for one that was cached below it.
    pub(crate) fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.data.children.iter().flatten().any(|child| child.any(test))
    }

    /// Whether the element is expanded, or `None` if it cannot expand.
    pub(crate) fn expanded(&self) -> Option<bool> {
        const LEAF: usize = 3;
        let state = self.count(P::ExpandCollapseExpandCollapseState);
        (self.is(P::IsExpandCollapsePatternAvailable) && state != LEAF).then_some(state != 0)
    }

    /// The row and the column that the element has in its grid.
    pub(crate) fn grid_position(&self) -> Option<(usize, usize)> {
        let place = [P::GridItemRow, P::GridItemColumn];
        (self.is(P::IsGridItemPatternAvailable) && place.iter().all(|&at| self.number(at) >= 0.0))
            .then(|| place.map(|at| self.count(at)).into())
    }

    /// Whether the element has a value that may be read.
    pub(crate) fn has_readable_value(&self) -> bool {
        self.is(P::IsValuePatternAvailable) && !self.is(P::IsPassword)
    }

    /// The items of Windows' own controls name no framework, so they take that of `outer`.
    pub(crate) fn inheriting(self, outer: &Self) -> Self {
        Self { framework: self.framework.or(outer.framework), ..self }
    }

    pub(crate) fn framework(&self) -> Framework {
        self.framework.unwrap_or(Framework::Other)
    }

    pub(crate) fn is_in_winforms_grid(&self) -> bool {
        self.framework() == Framework::WinForms && self.is(P::IsGridItemPatternAvailable)
    }

    /// Whether the element is a standard control of Win32 or Windows Forms.
    pub(crate) fn is_win32_control(&self) -> bool {
        matches!(self.framework(), Framework::Win32 | Framework::WinForms)
    }
}
