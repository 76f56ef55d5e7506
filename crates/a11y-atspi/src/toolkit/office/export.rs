//! Reads selected cells from the primary selection, where Calc offers them as they are shown. That
//! needs no key, and leaves the clipboard alone.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use a11y_core::Result;
use a11y_core::backend::{Clipboard, Delivery};
use a11y_core::range::Span;

use crate::protocol::key::Key;
use crate::session::context::Session;
use crate::toolkit::office::selection::{Block, Selection};

/// Names the range that is on offer. Once it has been asked for, the text includes filtered rows
/// too, and has no line break inside a cell.
const LINK: &str = r#"application/x-openoffice-link;windows_formatname="Link""#;
const TEXT: &str = "text/plain;charset=utf-8";
const HTML: &str = "text/html";

const OFFER_TIMEOUT: Duration = Duration::from_millis(500);
const POLL_INTERVAL: Duration = Duration::from_millis(3);
/// Far enough down to be empty, and not so far that a cell's index overflows.
const TEST_ROWS: std::ops::Range<usize> = 100_000..130_000;

pub(super) struct Export<'a> {
    selection: &'a Selection,
    clipboard: &'a dyn Clipboard,
}

/// A link is the app's name, the document's and the range, as in `Sheet1.A1:B2`, each ended by a zero.
fn parse_link(link: &str) -> Option<Span> {
    link.split('\0').nth(2)?.rsplit('.').next()?.parse().ok()
}

impl<'a> Export<'a> {
    /// Returns `None` unless what is on offer follows this sheet's selection. Calc offers only that
    /// of its last active window, and a compositor may take offers only from the focused one. An old
    /// offer could be of the same range in another document, so a random cell is tried.
    pub(super) fn open(
        session: &mut Session,
        selection: &'a Selection,
        clipboard: &'a dyn Clipboard,
    ) -> Result<Option<Self>> {
        let export = Self { selection, clipboard };
        let row = TEST_ROWS.start + RandomState::new().hash_one(()) as usize % TEST_ROWS.len();
        Ok(export.select(session, &Block::of_cell((row, 0)))?.map(|_| export))
    }

    pub(super) fn sheet(&self) -> &Key {
        &self.selection.sheet
    }

    /// Another app may hold the primary selection and not answer, which is no error of this one.
    fn read(&self, session: &Session, mime: &str) -> Result<Option<String>> {
        let bytes = self.clipboard.read_primary(mime, session.deadline);
        session.deadline.check()?;
        Ok(bytes.ok().flatten().map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
    }

    /// Returns the block that is on offer, which merged cells may extend to the right and down.
    fn select(&self, session: &mut Session, block: &Block) -> Result<Option<Block>> {
        if self.selection.select_in_place(session, block)? == Delivery::Refused {
            return Ok(None);
        }
        // A whole sheet is offered only as far as it is in use.
        let is_everything = *block == self.selection.everything();
        let until = session.deadline.within(OFFER_TIMEOUT);
        loop {
            let span = self.read(session, LINK)?.and_then(|link| parse_link(&link));
            let offered =
                span.map(|span| Block::of_span(&span, self.selection.size)).filter(|offered| {
                    offered.first() == block.first()
                        && (is_everything || offered.union(block) == *offered)
                });
            if offered.is_some() || until.is_expired() {
                return Ok(offered);
            }
            until.sleep(POLL_INTERVAL);
        }
    }

    /// The text of the whole sheet, without the empty rows and columns at its edges.
    pub(super) fn whole_text(&self, session: &mut Session) -> Result<Option<String>> {
        match self.select(session, &self.selection.everything())? {
            Some(_) => self.read(session, TEXT),
            None => Ok(None),
        }
    }

    /// The text of each cell, by rows. Calc trims empty edges, so each edge of `block` must have a
    /// cell that is not empty.
    pub(super) fn texts(
        &self,
        session: &mut Session,
        block: &Block,
    ) -> Result<Option<Vec<Vec<String>>>> {
        let Some(offered) = self.select(session, block)? else { return Ok(None) };
        let Some(text) = self.read(session, TEXT)? else { return Ok(None) };
        if offered.area() == 1 {
            return Ok(Some(vec![vec![text]]));
        }
        let rows: Vec<Vec<_>> =
            text.lines().map(|line| line.split('\t').map(str::to_owned).collect()).collect();
        // A formula's own line breaks and tabs are not replaced.
        let is_aligned = (block.rows.len()..=offered.rows.len()).contains(&rows.len())
            && rows
                .iter()
                .all(|row| (block.columns.len()..=offered.columns.len()).contains(&row.len()));
        Ok(is_aligned.then_some(rows))
    }

    /// The block whose [`texts`](Self::texts) were read last, as a table without its hidden cells.
    pub(super) fn html(&self, session: &Session) -> Result<Option<String>> {
        self.read(session, HTML)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_names_its_range_whatever_the_sheet_is_called() {
        for (reference, range) in [("Sheet1.A1:B2", "A1:B2"), ("$'v1.2'.$C$3", "C3")] {
            let link = format!("soffice\0/tmp/a.b.ods\0{reference}\0calc:extref\0\0");
            assert_eq!(parse_link(&link), range.parse().ok());
        }
        assert_eq!(parse_link("A1"), None);
    }
}
