//! Reads all the text of an element that is no table, a piece at a time.

use std::ops::Range;

use a11y_core::backend::CellFacts;
use a11y_core::outline::{self, describe_unread};
use a11y_core::{Code, Error, Fields, NodeId, Result, Role, States};

use crate::reads::gaps::Gaps;
use crate::reads::probing::probe_listed;
use crate::reads::text::{is_read_as_text, past_the_end, text_range_of};
use crate::runtime::leases::Leases;
use crate::snapshot::elements::shown_text;
use crate::snapshot::labels::label_of;
use crate::snapshot::listing::revalidate_rows;
use crate::snapshot::model::{Node, Snapshot};
use crate::snapshot::reader::Reader;
use crate::timing::WAIT_TIMEOUT;

const CHARS_PER_PIECE: usize = 500_000;

pub(crate) struct TextStream<'a> {
    pub(crate) reader: &'a Reader<'a>,
    pub(crate) sink: &'a mut dyn FnMut(&str) -> Result<()>,
    pub(crate) gaps: Gaps,
}

impl TextStream<'_> {
    /// A text comes as it is. Anything else gives a line for each text or control in it.
    pub(crate) fn add(
        &mut self,
        leases: &Leases,
        snapshot: &mut Snapshot,
        id: NodeId,
        characters: Option<Range<usize>>,
    ) -> Result<()> {
        let reader = self.reader;
        snapshot.load(&reader.call, snapshot.tree().subtree(id), Fields::VALUE)?;
        let options = outline::Options { budget: usize::MAX / 2, ..outline::Options::default() };
        if let Some(unprobed) =
            probe_listed(reader, leases, snapshot, id, &options, CellFacts::SHOWN)?
        {
            self.gaps.add(unprobed.to_string());
        }
        let node = snapshot.node(id);
        revalidate_rows(reader, snapshot, node.subtree())?;
        let label = label_of(reader, node);
        if node.is(States::PASSWORD) {
            return Err(Error::new(
                Code::Denied,
                format!("{label} is a password, which is never read"),
            )
            .with_hint("read something else"));
        }
        if is_read_as_text(node) {
            if let Some(why) = node.missing_text() {
                self.gaps.add(format!("{label}: {why}"));
            }
            return self.add_text(node, characters.unwrap_or(0..usize::MAX));
        }
        if characters.is_some() {
            return Err(Error::invalid(format!(
                "{label} is no text and no table, so it is read whole"
            ))
            .with_hint("leave out range"));
        }
        for inner in node.subtree() {
            let why = describe_unread(inner.tree(), inner.index());
            if let Some(why) = why.or(inner.missing_text().map(str::to_owned)) {
                self.gaps.add(format!("{} has {why}", label_of(reader, inner)));
            }
        }
        self.add_lines(node)
    }

    fn add_lines(&mut self, node: Node) -> Result<()> {
        let is_sentence = matches!(node.role, Role::Text | Role::Heading) && !node.name.is_empty();
        let line = match node.role {
            _ if node.is(States::PASSWORD) => return Ok(()),
            _ if node.length.is_some() => {
                self.add_text(node, 0..usize::MAX)?;
                return (self.sink)("\n");
            }
            Role::Row if !node.is_leaf() => {
                if node.descendants().any(|inner| inner.length.is_some()) {
                    self.gaps.add(format!(
                        "{} has a text that is too long",
                        label_of(self.reader, node)
                    ));
                }
                node.children().map(shown_text).collect::<Vec<_>>().join("\t")
            }
            _ if is_sentence => node.shown_name().to_owned(),
            _ if node.is_leaf() || (node.value.is_some() && !node.is_page()) => shown_text(node),
            _ => return node.children().try_for_each(|child| self.add_lines(child)),
        };
        if line.is_empty() { Ok(()) } else { (self.sink)(&(line + "\n")) }
    }

    fn add_text(&mut self, node: Node, Range { mut start, end }: Range<usize>) -> Result<()> {
        let (label, mut first_length) = (label_of(self.reader, node), None);
        loop {
            let reader = self.reader.allowing(self.reader.call.time(WAIT_TIMEOUT))?;
            let wanted = start..end.min(start.saturating_add(CHARS_PER_PIECE));
            let Some(piece) = text_range_of(&reader.call, &node, wanted)? else {
                // An empty field may have no value at all.
                if node.role != Role::Textbox {
                    self.gaps.add(format!("the app gives no value for {label}"));
                }
                return Ok(());
            };
            if start >= piece.length.max(1) {
                return Err(past_the_end(&label, piece.length, "character"));
            }
            if *first_length.get_or_insert(piece.length) != piece.length {
                return Err(Error::new(Code::Stale, format!("{label} changed as it was read"))
                    .with_hint("try again"));
            }
            if piece.omits_deletions {
                self.gaps.add("tracked deletions, which show struck through".to_owned());
            }
            let (end, read) = (end.min(piece.length), piece.text.chars().count());
            let is_last = start + read >= end;
            // A piece ends with a line, so that no secret is cut in two before it is masked.
            let text = match piece.text.rfind('\n') {
                Some(at) if !is_last && !piece.is_cut => &piece.text[..=at],
                _ => &piece.text,
            };
            (self.sink)(text)?;
            start += text.chars().count();
            if piece.is_cut || (!is_last && read == 0) {
                self.gaps.add(format!(
                    "what follows character {start} of {label}, which the app did not give in time"
                ));
                return Ok(());
            }
            if is_last {
                return Ok(());
            }
        }
    }
}
