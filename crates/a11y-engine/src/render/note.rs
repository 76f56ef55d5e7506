//! The wording of an action's notes.

use std::fmt;

use a11y_core::text::quote_short;

use crate::report::note::{KeyboardReason, Note, PointerReason, RealKeysReason, ValueDoubt};

const MAX_LISTED: usize = 8;

impl Note {
    /// Its text for the log, without the error messages that it may quote, as those name elements.
    pub(crate) fn log_name(&self) -> String {
        match self {
            Self::MenuMayBeOpen(_) => "a menu may still be open".to_owned(),
            Self::MayNotHaveTaken(ValueDoubt::NoRealInput(_)) => {
                "real input was refused".to_owned()
            }
            Self::Autocorrected(_) => "the app changed what was typed".to_owned(),
            _ => self.to_string(),
        }
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::UsedPointer(reason) => return write!(f, "used the pointer, as {reason}"),
            Self::PostedClick(reason) => return write!(f, "posted a click, as {reason}"),
            Self::UsedKeyboard(reason) => return write!(f, "used the keyboard, as {reason}"),
            Self::UsedRealKeys(reason) => return write!(f, "used real keys, as {reason}"),
            Self::MenuMayBeOpen(why) => return write!(f, "a menu may still be open: {why}"),
            Self::MayNotHaveTaken(doubt) => {
                return write!(f, "the app may not have taken it, as {doubt}");
            }
            Self::PixelsChanged(region) => {
                return write!(f, "pixels then changed in region {region}");
            }
            Self::KeptAsText(cells) => {
                let more = if cells.len() > MAX_LISTED { ", …" } else { "" };
                return write!(
                    f,
                    "the app took as text, not as a number: {}{more}",
                    cells[..cells.len().min(MAX_LISTED)].join(", ")
                );
            }
            Self::Autocorrected(pairs) => {
                let pair = |(typed, made): &(String, String)| {
                    format!("{} into {}", quote_short(typed), quote_short(made))
                };
                let more = if pairs.len() > MAX_LISTED { ", …" } else { "" };
                let listed: Vec<_> = pairs.iter().take(MAX_LISTED).map(pair).collect();
                return write!(
                    f,
                    "the app autocorrected {}{more}; set and paste are exact",
                    listed.join(", ")
                );
            }
            Self::WroteCellsSingly => "wrote one cell at a time, as a paste needs real input",
            Self::PostedKeys => "posted the keys, as the app is in the background",
            Self::TypedInsteadOfPasting => {
                "used keys, as what may be a password stays off the clipboard"
            }
            Self::PastedUntypableText => "pasted what keys could not give",
            Self::PastedLineBreaks => "pasted, as a typed line break or tab may do more",
            Self::PastedIntoEditor => "pasted, as an editor may add to what is typed",
            Self::PastedCells => {
                "pasted, as the app has no other sure way; the clipboard is put back"
            }
            Self::OnlyFirstAppListed => "only the changes in the first app are listed",
            Self::PixelTargetDisabled => "the app says that it is disabled",
            Self::PixelsNotCompared => "live: what was there was not compared with the frame",
            Self::CheckBoxUnknown => {
                "the app does not say whether it has a check box: to check one, set it to checked"
            }
            Self::MenuStillOpen => "a menu is still open: press Escape",
            Self::AlsoChangesByItself => "what is listed also changes by itself",
            Self::NothingToSend => "it was so already; nothing was sent",
            Self::NoFieldFocused => "no field has the focus: give the field as the target",
            Self::NoWindowLeft => "the app has no window left",
            Self::GoneBeforeReadBack => "it went before it could be read back",
            Self::ExpectMatchedBefore => {
                "expect matched before the action too, so it proves nothing"
            }
            Self::BackgroundChangesLeftOut => "what was changing anyway is left out",
            Self::PixelsUnchanged => "no pixel has changed yet",
        })
    }
}

impl fmt::Display for PointerReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NoAction => "it has no action of its own",
            Self::NoOptionAction => "the option has no action of its own",
            Self::NoRowAction => "the row has no action for it",
            Self::NoCheckBoxAction => "its box has no action of its own",
            Self::NoFocusAction => "the app has no other way to focus it",
            Self::NoSelectAction => "the app has no sure way to select it",
            Self::SilentAction => "its own action does not tell the app",
            Self::UncommittedField => "the field that was typed into has the focus",
            Self::FocusElsewhere => "the focus was outside its list",
            Self::PanelButton => "a panel's buttons heed nothing else",
            Self::MovingList => "its list is moving",
            Self::PopupNeedsPress => "a pop-up needs a real press here",
            Self::CaretNeedsClick => "only a click gives it the caret",
            Self::KeepSelection => "the rest of the selection must stay",
        })
    }
}

impl fmt::Display for KeyboardReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NoAction => "it has no action of its own",
            Self::SilentAction => "its own action does not tell the app",
            Self::NoChooseAction => "the app has no other way to choose",
            Self::NoSelectAction => "the app has no other way to select",
            Self::NoSetAction => "the app has no other way to set it",
            Self::NoStepAction => "the app has no other way to step it",
            Self::NoWayToJoinParagraphs => "the app has no other way to remove a paragraph",
            Self::NoReliableSetter => "the app has no other sure way",
        })
    }
}

impl fmt::Display for RealKeysReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::WindowInFront => "its window is in front",
            Self::NoTree => "posted keys could not be seen to arrive",
            Self::WebPage => "a page may ignore posted keys",
            Self::System(reason) => reason,
        })
    }
}

impl fmt::Display for ValueDoubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BackgroundOnly => {
                f.write_str("that needs real input and a11y is background-only")
            }
            Self::NoRealInput(why) => write!(f, "that needs real input and {why}"),
            Self::MovingList => f.write_str("that needs the pointer, and its list is moving"),
            Self::AmbiguousDate => f.write_str(
                "it shows the date in another order, in which the day could be the month",
            ),
            Self::StillEditing => f.write_str("the field is still being edited; Enter ends that"),
            Self::SizeOnlyProposed => {
                f.write_str("the system lists a size that it has only proposed")
            }
        }
    }
}
