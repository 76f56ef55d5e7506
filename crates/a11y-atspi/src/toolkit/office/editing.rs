//! Replaces the text of paragraphs in Writer and Impress. Nothing is typed, so nothing is
//! autocorrected.

use a11y_core::backend::Delivery;
use a11y_core::{Code, Element, Error, Result, Role, States, Traits};
use atspi::{Role as Native, State};

use crate::action::perform::set_text;
use crate::model::node::Node;
use crate::protocol::call::{Arguments, Call, to_i32};
use crate::protocol::constants::{ACCESSIBLE, COMPONENT, EDITABLE_TEXT, TEXT};
use crate::protocol::key::{Key, address, parse_text_run};
use crate::session::context::{Session, Walk};
use crate::toolkit::office::paragraphs::{is_aside, is_paragraph};
use crate::toolkit::office::parts::{ancestor, has_state};
use crate::toolkit::office::runs::{Run, edits, read_runs};

/// So many pixels of a cell may be out of view, which is too few to hide a paragraph.
const MAX_CLIPPED_HEIGHT: i32 = 12;
const MAX_NESTING: usize = 20;

/// Marks the elements whose paragraphs can be replaced. A paragraph has no line of its own, so its
/// text stands for it, unless links divide that.
pub(super) fn mark_paragraphs(walk: &mut Walk) {
    for index in 0..walk.nodes.len() {
        let node = &walk.nodes[index];
        let holds_only_paragraphs = || {
            let roles = node.children.iter().map(|&child| walk.nodes[child].native_role());
            let mut roles = roles.filter(|&role| !is_aside(role)).peekable();
            roles.peek().is_some() && roles.all(is_paragraph)
        };
        let marked = match node.native_role() {
            Native::Paragraph if node.children.len() == 1 => node.children[0],
            Native::Heading => index,
            Native::TableCell if holds_only_paragraphs() => index,
            Native::DocumentText if node.element.unread.is_none() && holds_only_paragraphs() => {
                index
            }
            _ if node.element.has(Traits::TEXT_SHAPE) => index,
            _ => continue,
        };
        // The text of a dialog or of the formula bar is made of paragraphs too.
        let is_document = |outer: &Node| {
            matches!(outer.native_role(), Native::DocumentText | Native::DocumentPresentation)
        };
        if marked != index && !walk.ancestors(index).any(is_document) {
            continue;
        }
        // A cell's paragraphs are merged into its line, which would lose their focus.
        let has_caret = node.element.role == Role::Cell
            && node.children.iter().any(|&child| walk.nodes[child].has(State::Focused));
        let element = &mut walk.nodes[marked].element;
        element.traits |= Traits::PARAGRAPHS;
        element.states |= if has_caret { States::FOCUSED } else { States::empty() };
    }
}

pub(super) fn paragraphs_of(session: &mut Session, element: &Element) -> Result<Vec<Key>> {
    let key = address(element);
    if let Some((paragraph, _)) = parse_text_run(key) {
        return Ok(vec![paragraph]);
    }
    if element.role == Role::Heading {
        return Ok(vec![key.clone()]);
    }
    let children = session.query_one(Call::on(key, ACCESSIBLE, "GetChildren"))?.keys();
    let roles = session.query_each(&children, |child| Call::on(child, ACCESSIBLE, "GetRole"))?;
    let children = children.into_iter().zip(roles);
    Ok(children.filter(|(_, role)| is_paragraph(role.role())).map(|(child, _)| child).collect())
}

fn vertical_extent(session: &mut Session, key: &Key) -> Result<(i32, i32)> {
    let (_, top, _, height): (i32, i32, i32, i32) =
        session.query_one(session.quirks.extents(key))?.get().unwrap_or_default();
    Ok((top, top.saturating_add(height)))
}

/// Writer's document that has `cell`, which is None for a slide.
fn text_document_of(session: &mut Session, cell: &Key) -> Result<Option<Key>> {
    let mut outer = cell.clone();
    for _ in 0..MAX_NESTING {
        let Some(parent) = ancestor(session, &outer, 1)? else { break };
        if session.query_one(Call::on(&parent, ACCESSIBLE, "GetRole"))?.role()
            == Native::DocumentText
        {
            return Ok(Some(parent));
        }
        outer = parent;
    }
    Ok(None)
}

/// Writer lists only the paragraphs that are in view, and the others would keep their text unseen.
fn reveal_whole_cell(session: &mut Session, cell: &Key) -> Result<()> {
    // Impress would show the new text, but neither save it nor count it as a change.
    let Some(document) = text_document_of(session, cell)? else {
        return Err(Error::new(Code::Unsupported, "a table on a slide takes only typed text")
            .with_hint("click the cell, and type"));
    };
    _ = session.command(Call::on(cell, COMPONENT, "GrabFocus"))?;
    let (view, cell) = (vertical_extent(session, &document)?, vertical_extent(session, cell)?);
    if (view.0 - cell.0).max(cell.1 - view.1) > MAX_CLIPPED_HEIGHT {
        return Err(Error::new(Code::Unsupported, "a part of the cell is out of view")
            .with_hint("scroll until all of it shows"));
    }
    Ok(())
}

/// Writer keeps the far end of an earlier selection, unless it is given an empty one.
fn place_caret_at_start(session: &mut Session, paragraph: &Key) -> Result<()> {
    _ = session.command(Call::on(paragraph, TEXT, "SetCaretOffset").with(Arguments::Index(0)))?;
    if session.query_one(Call::on(paragraph, TEXT, "GetNSelections"))?.get::<i32>() > Some(0) {
        _ = session
            .command(Call::on(paragraph, TEXT, "SetSelection").with(Arguments::Triple(0, 0, 0)))?;
    }
    Ok(())
}

fn replace(
    session: &mut Session,
    element: &Element,
    paragraph: &Key,
    text: &str,
) -> Result<Delivery> {
    // The number or the bullet of a list item is the start of its text, and Writer ignores an edit
    // that includes it. The caret cannot get into it, which tells its length.
    place_caret_at_start(session, paragraph)?;
    let [start, end] = session
        .query(["CaretOffset", "CharacterCount"].map(|name| Call::get(paragraph, TEXT, name)))?
        .map(|reply| to_i32(reply.count().unwrap_or(0)));
    // Impress replaces the paragraph's object at the first edit, so it gets only one.
    let runs = if element.has(Traits::TEXT_SHAPE) {
        Vec::new()
    } else {
        read_runs(session, paragraph, start..end)?
    };
    let call = |member, arguments| Call::on(paragraph, EDITABLE_TEXT, member).with(arguments);
    let mut delivery = Delivery::Accepted;
    for Run { range, text } in edits(&runs, start..end, text)?.into_iter().rev() {
        if range == (0..end) {
            return set_text(session, paragraph, &text);
        }
        if !range.is_empty() {
            delivery =
                session.command(call("DeleteText", Arguments::Pair(range.start, range.end)))?;
        }
        if !text.is_empty() {
            delivery =
                session.command(call("InsertText", Arguments::Insertion(range.start, text)))?;
        }
    }
    Ok(delivery)
}

/// Gives each paragraph one line of `text`, so that it keeps its style. Further lines become new
/// paragraphs after the last one. Further paragraphs cannot be removed, and are left empty.
pub(super) fn set_paragraphs(
    session: &mut Session,
    element: &Element,
    text: &str,
) -> Result<Delivery> {
    if element.role == Role::Cell {
        reveal_whole_cell(session, address(element))?;
    }
    let paragraphs = paragraphs_of(session, element)?;
    let Some(first) = paragraphs.first() else { return Ok(Delivery::Refused) };
    if !has_state(session, first, State::Editable)? {
        return Err(Error::new(
            Code::ReadOnly,
            "its text is protected, or the document is read-only",
        ));
    }
    let mut lines = text.splitn(paragraphs.len(), '\n');
    let mut delivery = Delivery::Refused;
    for index in 0..paragraphs.len() {
        // Impress makes new objects for a shape's paragraphs as it starts to edit them.
        let Some(paragraph) = paragraphs_of(session, element)?.into_iter().nth(index) else {
            break;
        };
        // A carriage return ends a paragraph. In Writer, a line feed would only break the line.
        let text = lines.next().unwrap_or_default().replace('\n', "\r");
        delivery = replace(session, element, &paragraph, &text)?;
        // A shape lists the paragraphs that were added only once its caret has been placed.
        if element.has(Traits::TEXT_SHAPE) {
            place_caret_at_start(session, &paragraph)?;
        }
    }
    Ok(delivery)
}
