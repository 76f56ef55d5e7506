//! The properties and control types that we read, under UI Automation's own names.

use serde::{Deserialize, Serialize};

/// Declares an enum with the same variants as one of the `uiautomation` crate, which builds only
/// for Windows.
macro_rules! mirror {
    ($(#[$meta:meta])* $name:ident = $native:ident { $($variant:ident,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub(crate) enum $name {
            $($variant,)*
        }

        impl $name {
            pub(crate) const ALL: &[Self] = &[$(Self::$variant,)*];

            pub(crate) fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => stringify!($variant),)*
                }
            }

            pub(crate) fn named(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|variant| variant.name() == name)
            }

            #[cfg(windows)]
            pub(crate) fn native(self) -> uiautomation::types::$native {
                match self {
                    $(Self::$variant => uiautomation::types::$native::$variant,)*
                }
            }
        }
    };
}

mirror! {
    /// The properties that are cached for every element. A field's text is not among them, because
    /// it may be a password.
    Property = UIProperty {
        RuntimeId,
        ControlType,
        Name,
        AutomationId,
        ClassName,
        FrameworkId,
        NativeWindowHandle,
        BoundingRectangle,
        HelpText,
        LabeledBy,
        AriaRole,
        AriaProperties,
        HeadingLevel,
        IsControlElement,
        IsDialog,
        IsEnabled,
        IsOffscreen,
        IsPassword,
        IsRequiredForForm,
        IsKeyboardFocusable,
        HasKeyboardFocus,
        PositionInSet,
        SizeOfSet,
        IsInvokePatternAvailable,
        IsTogglePatternAvailable,
        ToggleToggleState,
        IsValuePatternAvailable,
        ValueIsReadOnly,
        IsRangeValuePatternAvailable,
        RangeValueValue,
        RangeValueIsReadOnly,
        RangeValueMinimum,
        RangeValueMaximum,
        RangeValueSmallChange,
        IsSelectionPatternAvailable,
        SelectionCanSelectMultiple,
        IsSelectionItemPatternAvailable,
        SelectionItemIsSelected,
        IsExpandCollapsePatternAvailable,
        ExpandCollapseExpandCollapseState,
        IsScrollPatternAvailable,
        ScrollVerticallyScrollable,
        ScrollHorizontallyScrollable,
        ScrollVerticalScrollPercent,
        ScrollHorizontalScrollPercent,
        ScrollVerticalViewSize,
        IsScrollItemPatternAvailable,
        IsGridPatternAvailable,
        GridRowCount,
        GridColumnCount,
        IsGridItemPatternAvailable,
        GridItemRow,
        GridItemColumn,
        IsTablePatternAvailable,
        IsTextPatternAvailable,
        IsWindowPatternAvailable,
        WindowIsModal,
        IsItemContainerPatternAvailable,
        LegacyIAccessibleState,
        LegacyIAccessibleDefaultAction,
    }
}

mirror! {
    ControlType = ControlType {
        Button,
        Calendar,
        CheckBox,
        ComboBox,
        Edit,
        Hyperlink,
        Image,
        ListItem,
        List,
        Menu,
        MenuBar,
        MenuItem,
        ProgressBar,
        RadioButton,
        ScrollBar,
        Slider,
        Spinner,
        StatusBar,
        Tab,
        TabItem,
        Text,
        ToolBar,
        ToolTip,
        Tree,
        TreeItem,
        Custom,
        Group,
        Thumb,
        DataGrid,
        DataItem,
        Document,
        SplitButton,
        Window,
        Pane,
        Header,
        HeaderItem,
        Table,
        TitleBar,
        Separator,
        SemanticZoom,
        AppBar,
    }
}

/// A property's value. A control type is its name, and another element is its runtime id.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Value {
    Flag(bool),
    Number(f64),
    Text(String),
    Numbers(Vec<f64>),
}
