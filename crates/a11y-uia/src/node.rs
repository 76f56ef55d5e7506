//! An element with its cached properties. Reading them makes no call to the app.

use std::sync::Arc;

use a11y_core::{OnScreen, Rect};
use uiautomation::UIElement;
use uiautomation::types::{ControlType, UIProperty as P};

use crate::com::{Shared, Value};

/// The properties cached for every element. A field's text is left out, because it may be a
/// password.
pub(crate) const PROPERTIES: &[P] = &[
    P::RuntimeId,
    P::ControlType,
    P::Name,
    P::AutomationId,
    P::ClassName,
    P::FrameworkId,
    P::NativeWindowHandle,
    P::BoundingRectangle,
    P::HelpText,
    P::LabeledBy,
    P::AriaRole,
    P::AriaProperties,
    P::HeadingLevel,
    P::IsDialog,
    P::IsEnabled,
    P::IsOffscreen,
    P::IsPassword,
    P::IsRequiredForForm,
    P::IsKeyboardFocusable,
    P::HasKeyboardFocus,
    P::PositionInSet,
    P::SizeOfSet,
    P::IsInvokePatternAvailable,
    P::IsTogglePatternAvailable,
    P::ToggleToggleState,
    P::IsValuePatternAvailable,
    P::ValueIsReadOnly,
    P::IsRangeValuePatternAvailable,
    P::RangeValueValue,
    P::RangeValueIsReadOnly,
    P::RangeValueMinimum,
    P::RangeValueMaximum,
    P::RangeValueSmallChange,
    P::IsSelectionPatternAvailable,
    P::IsSelectionItemPatternAvailable,
    P::SelectionItemIsSelected,
    P::IsExpandCollapsePatternAvailable,
    P::ExpandCollapseExpandCollapseState,
    P::IsScrollPatternAvailable,
    P::ScrollVerticallyScrollable,
    P::ScrollVerticalScrollPercent,
    P::ScrollHorizontalScrollPercent,
    P::ScrollVerticalViewSize,
    P::IsScrollItemPatternAvailable,
    P::IsGridPatternAvailable,
    P::GridRowCount,
    P::GridColumnCount,
    P::IsGridItemPatternAvailable,
    P::GridItemRow,
    P::GridItemColumn,
    P::IsTablePatternAvailable,
    P::IsTextPatternAvailable,
    P::IsWindowPatternAvailable,
    P::WindowIsModal,
    P::IsItemContainerPatternAvailable,
    P::LegacyIAccessibleState,
    P::LegacyIAccessibleDefaultAction,
];

/// Windows before 10 version 1809 rejects requests for these properties.
pub(crate) const OPTIONAL_PROPERTIES: [P; 2] = [P::HeadingLevel, P::IsDialog];

#[derive(Clone)]
pub(crate) struct Node(pub(crate) Shared<UIElement>);

impl From<UIElement> for Node {
    fn from(element: UIElement) -> Self {
        Self(element.into())
    }
}

fn key_from_runtime_id(id: Vec<f64>) -> Option<Arc<str>> {
    let parts: Vec<_> = id.iter().map(f64::to_string).collect();
    (!parts.is_empty()).then(|| parts.join(".").into())
}

impl Node {
    pub(crate) fn is(&self, property: P) -> bool {
        matches!(Value::cached(&self.0, property), Value::Flag(true))
    }

    pub(crate) fn number(&self, property: P) -> f64 {
        match Value::cached(&self.0, property) {
            Value::Number(number) if number.is_finite() => number,
            _ => 0.0,
        }
    }

    pub(crate) fn count(&self, property: P) -> usize {
        self.number(property) as usize
    }

    pub(crate) fn text(&self, property: P) -> String {
        match Value::cached(&self.0, property) {
            Value::Text(text) => text,
            _ => String::new(),
        }
    }

    /// The element's runtime id as a string. A few providers give no id.
    pub(crate) fn key(&self) -> Option<Arc<str>> {
        let Value::Numbers(id) = Value::cached(&self.0, P::RuntimeId) else { return None };
        key_from_runtime_id(id)
    }

    pub(crate) fn label_key(&self) -> Option<Arc<str>> {
        let Value::Element(id) = Value::cached(&self.0, P::LabeledBy) else { return None };
        key_from_runtime_id(id)
    }

    pub(crate) fn control_type(&self) -> ControlType {
        ControlType::try_from(self.number(P::ControlType) as i32).unwrap_or(ControlType::Custom)
    }

    /// Whether this element is the given window. Only the low 32 bits of a window handle are
    /// significant.
    pub(crate) fn is_window(&self, window: a11y_core::backend::NativeId) -> bool {
        (self.number(P::NativeWindowHandle) as i32).cast_unsigned() == window.0 as u32
    }

    pub(crate) fn bounds(&self) -> Option<Rect<OnScreen>> {
        let Value::Numbers(numbers) = Value::cached(&self.0, P::BoundingRectangle) else {
            return None;
        };
        let [x, y, width, height] =
            <[f64; 4]>::try_from(numbers).ok()?.map(|number| number.round() as i32);
        Some(Rect::new(x, y, width, height)).filter(|bounds| !bounds.is_empty())
    }

    /// The children that were cached with this element, if any.
    pub(crate) fn children(&self) -> Vec<Self> {
        self.0.get_cached_children().unwrap_or_default().into_iter().map(Self::from).collect()
    }

    /// Whether the element is expanded, or `None` if it cannot expand.
    pub(crate) fn expanded(&self) -> Option<bool> {
        const LEAF: usize = 3;
        let state = self.count(P::ExpandCollapseExpandCollapseState);
        (self.is(P::IsExpandCollapsePatternAvailable) && state != LEAF).then_some(state != 0)
    }

    pub(crate) fn has_framework(&self, frameworks: &[&str]) -> bool {
        frameworks.contains(&&*self.text(P::FrameworkId))
    }

    /// Whether the element is a standard control of Win32 or Windows Forms.
    pub(crate) fn is_win32_control(&self) -> bool {
        self.has_framework(&["Win32", "WinForm"])
    }
}
