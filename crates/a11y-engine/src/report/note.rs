//! Remarks on how an action was delivered, and on what its verdict rests on.

use a11y_core::{InWindow, Rect};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Note {
    UsedPointer(PointerReason),
    UsedKeyboard(KeyboardReason),
    /// The keys could not be posted to the app in the background.
    UsedRealKeys(RealKeysReason),
    PostedKeys,
    PostedClick(PointerReason),
    /// A paste was asked for, but the text may be a password.
    TypedInsteadOfPasting,
    PastedUntypableText,
    PastedLineBreaks,
    PastedIntoEditor,
    PastedCells,
    /// A block could not be pasted, so each cell is a step of its own for Undo.
    WroteCellsSingly,
    /// These cells were given something that looks like a number or a date, and hold it as text.
    KeptAsText(Vec<String>),
    /// Each pair is what was typed, and what the app has made of it.
    Autocorrected(Vec<(String, String)>),
    /// A drag ended in another app.
    OnlyFirstAppListed,
    PixelTargetDisabled,
    PixelsNotCompared,
    CheckBoxUnknown,
    MenuStillOpen,
    /// Closing the menus failed with this message.
    MenuMayBeOpen(String),
    AlsoChangesByItself,
    NothingToSend,
    NoFieldFocused,
    NoWindowLeft,
    GoneBeforeReadBack,
    ExpectMatchedBefore,
    BackgroundChangesLeftOut,
    MayNotHaveTaken(ValueDoubt),
    PixelsChanged(Rect<InWindow>),
    PixelsUnchanged,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PointerReason {
    NoAction,
    NoOptionAction,
    NoRowAction,
    NoCheckBoxAction,
    NoFocusAction,
    NoSelectAction,
    /// The element's own action changes the widget without telling the app.
    SilentAction,
    UncommittedField,
    FocusElsewhere,
    PanelButton,
    MovingList,
    PopupNeedsPress,
    CaretNeedsClick,
    KeepSelection,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyboardReason {
    NoAction,
    SilentAction,
    NoChooseAction,
    NoSelectAction,
    NoSetAction,
    NoStepAction,
    NoReliableSetter,
    NoWayToJoinParagraphs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RealKeysReason {
    WindowInFront,
    NoTree,
    WebPage,
    /// The input back end's own reason.
    System(&'static str),
}

/// Why an app may lack a value that its widget shows. It lowers `verified` to `sent`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ValueDoubt {
    BackgroundOnly,
    /// Real input was refused with this message.
    NoRealInput(String),
    /// A press could have hit another row, so the row was only highlighted.
    MovingList,
    AmbiguousDate,
    /// The field hands its text over when its edit ends, and that has not happened.
    StillEditing,
    SizeOnlyProposed,
}
