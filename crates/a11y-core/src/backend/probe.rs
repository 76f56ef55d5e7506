//! Reads that have to disturb the app's view for a moment.

use super::Clipboard;

bitflags::bitflags! {
    /// What to learn about the cells of a sheet.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct CellFacts: u8 {
        /// [`shown`](crate::Element::shown).
        const SHOWN = 1;
        /// The rest of a [cut formula](crate::Element::has_cut_formula).
        const WHOLE_FORMULA = 1 << 1;
        /// [`format`](crate::Element::format).
        const FORMAT = 1 << 2;
        /// [`merged_into`](crate::Element::merged_into). It is asked for by itself and only before a write, as
        /// the view stays at the cells.
        const MERGED_INTO = 1 << 3;
    }
}

/// A request for what an app tells only while its view is changed: what cells show while they are
/// selected, or the value of a drop-down while it is open. The document itself never changes.
#[derive(Clone, Copy)]
pub struct Probe<'a> {
    pub facts: CellFacts,
    /// An app offers what is selected to the other apps.
    pub clipboard: &'a dyn Clipboard,
}
