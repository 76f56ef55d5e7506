//! Replaces the text of paragraphs in Writer and Impress. Nothing is typed, so nothing is
//! autocorrected.

use a11y_core::backend::Delivery;
use a11y_core::text::quote_short;
use a11y_core::{Code, Element, Error, Result, Role, States, Traits};
use atspi::{Role as Native, State};

use crate::action::perform::parent_and_index;
use crate::model::node::Node;
use crate::protocol::call::{Arguments, Call, to_i32};
use crate::protocol::constants::{ACCESSIBLE, COMPONENT, TEXT, WINDOW};
use crate::protocol::key::{Key, address, parse_text_run};
use crate::session::context::{Session, Walk};
use crate::toolkit::office::lines::{is_same_line, share_out};
use crate::toolkit::office::paragraphs::{caret_holder, is_aside, is_paragraph, text_of};
use crate::toolkit::office::parts::{ancestor, has_state};
use crate::toolkit::office::rewriting::{Finder, read_parts, read_runs, write};
use crate::toolkit::office::runs::require_all_parts;
use crate::toolkit::office::table_parts::is_divided;

/// Two paragraphs of one style differ by at most so many pixels in their indent and line height.
const MAX_LOOK_DIFFERENCE: u32 = 3;

fn is_slide_cell(node: &Node) -> bool {
    node.element.role == Role::Cell && node.element.has(Traits::TEXT_SHAPE)
}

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
        let mut contents = node
            .children
            .iter()
            .filter(|&&child| walk.nodes[child].native_role() != Native::Comment);
        let marked = match node.native_role() {
            // Impress saves what is written to a table only while it edits the cell.
            Native::Paragraph if walk.parent(index).is_some_and(is_slide_cell) => continue,
            Native::Paragraph if let (Some(&only), None) = (contents.next(), contents.next()) => {
                only
            }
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
            && !is_slide_cell(node)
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
    paragraphs_in(session, key)
}

fn paragraphs_in(session: &mut Session, key: &Key) -> Result<Vec<Key>> {
    let children = session.query_one(Call::on(key, ACCESSIBLE, "GetChildren"))?.keys();
    let roles = session.query_each(&children, |child| Call::on(child, ACCESSIBLE, "GetRole"))?;
    let children = children.into_iter().zip(roles);
    Ok(children.filter(|(_, role)| is_paragraph(role.role())).map(|(child, _)| child).collect())
}

/// Brings a cell of Writer's into view. Only the paragraphs that it has on one page can be reached.
fn enter_cell(session: &mut Session, cell: &Key) -> Result<()> {
    if is_divided(session, cell)? {
        return Err(Error::new(Code::Unsupported, "a page break divides the cell")
            .with_hint("use select_text on the document, and type")
            .with_program_hint("use select_text on the document, and type_text"));
    }
    session.command(Call::on(cell, COMPONENT, "GrabFocus")).map(drop)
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

/// Where the caret is in a paragraph, if it is there.
fn caret_in(session: &mut Session, paragraph: &Key) -> Result<Option<usize>> {
    Ok(session.query_one(Call::get(paragraph, TEXT, "CaretOffset"))?.count())
}

/// Impress makes new objects for a shape's paragraphs as it starts to edit them.
fn nth_paragraph(session: &mut Session, shape: &Key, nth: usize) -> Result<Key> {
    paragraphs_in(session, shape)?.into_iter().nth(nth).ok_or_else(gone_error)
}

fn gone_error() -> Error {
    Error::new(Code::Mismatch, "a paragraph went while it was being written")
}

/// The shape that has `paragraph`, and its index there. Only Writer's own paragraphs are multiselectable.
fn place_in_shape(session: &mut Session, paragraph: &Key) -> Result<Option<(Key, usize)>> {
    if has_state(session, paragraph, State::Multiselectable)? {
        return Ok(None);
    }
    let place = parent_and_index(session, paragraph)?;
    Ok(place.and_then(|(shape, nth)| Some((shape, nth.try_into().ok()?))))
}

fn replace_in_shape(session: &mut Session, find: Finder, text: &str) -> Result<()> {
    let paragraph = find(session)?;
    let shown = text_of(session, &paragraph)?;
    place_caret_at_start(session, &paragraph)?;
    let paragraph = find(session)?;
    let runs = read_runs(session, &paragraph, 0)?;
    // A field may show its name, such as `<number>`, until its shape is edited.
    let edited: String = runs.iter().map(|run| &*run.text).collect();
    let is_name = |word: &&str| !edited.is_empty() && !edited.contains(word) && text.contains(word);
    if let Some(name) = shown.split_whitespace().find(is_name) {
        let message = format!(
            "its {} is a field, and it now reads {}",
            quote_short(name),
            quote_short(&edited)
        );
        return Err(
            Error::new(Code::Unsupported, message).with_hint("repeat the field as it now reads")
        );
    }
    write(session, &runs, 0, text, find)?;
    // A shape lists the paragraphs that were added only once its caret has been placed.
    let paragraph = find(session)?;
    place_caret_at_start(session, &paragraph)
}

/// Replaces all of the paragraph that `part` belongs to, on whichever pages it is.
fn replace_in_text(session: &mut Session, part: &Key, text: &str) -> Result<()> {
    let (first, parts) = read_parts(session, part)?;
    // The number or the bullet of a list item is the start of its text, and Writer ignores an edit
    // that includes it. The caret cannot get into it, which tells its length.
    place_caret_at_start(session, &first)?;
    // Reading the parts may have scrolled, so a refusal comes only after the caret is back.
    require_all_parts(&parts, text)?;
    let start = to_i32(caret_in(session, &first)?.unwrap_or(0));
    let holder = ancestor(session, &first, 1)?.unwrap_or_default();
    // Writer replaces the object of a paragraph that comes to fit on one page, but the caret stays in it.
    let find = |session: &mut Session| {
        if has_state(session, &first, State::Enabled)? {
            return Ok(first.clone());
        }
        let paragraphs = paragraphs_in(session, &holder)?;
        caret_holder(session, paragraphs.iter())?.ok_or_else(gone_error)
    };
    write(session, &parts.concat(), start, text, &find)
}

/// Refuses to move a line to a paragraph whose indent or size is another, as its level then is too.
fn require_same_levels(
    session: &mut Session,
    paragraphs: &[Key],
    old: &[String],
    shares: &[&[&str]],
) -> Result<()> {
    let look = |session: &mut Session, nth: usize| {
        let first = Call::on(&paragraphs[nth], TEXT, "GetRangeExtents")
            .with(Arguments::Point(0, 1, WINDOW));
        Result::Ok(
            session
                .query_one(first)?
                .get()
                .map(|(x, _, _, height): (i32, i32, i32, i32)| (x, height)),
        )
    };
    for (to, line) in
        shares.iter().enumerate().flat_map(|(to, lines)| lines.iter().map(move |line| (to, line)))
    {
        let from = old.iter().position(|old| is_same_line(old, line));
        if let Some(from) = from.filter(|_| !is_same_line(&old[to], line))
            && let (Some(from), Some(to)) = (look(session, from)?, look(session, to)?)
            && (from.0.abs_diff(to.0) > MAX_LOOK_DIFFERENCE
                || from.1.abs_diff(to.1) > MAX_LOOK_DIFFERENCE)
        {
            let message = format!(
                "{} would get the style and the level of another paragraph",
                quote_short(line)
            );
            return Err(Error::new(Code::Unsupported, message).with_hint(
                "remove or move lines with select_text and key, or set it to one line first",
            ));
        }
    }
    Ok(())
}

/// Gives each paragraph its lines of `text`, so that it keeps its style. Further paragraphs cannot
/// be removed, and are left empty.
pub(super) fn set_paragraphs(
    session: &mut Session,
    element: &Element,
    text: &str,
) -> Result<Delivery> {
    let is_shape = element.has(Traits::TEXT_SHAPE);
    if element.role == Role::Cell && !is_shape {
        enter_cell(session, address(element))?;
    }
    let paragraphs = paragraphs_of(session, element)?;
    let Some(first) = paragraphs.first() else { return Ok(Delivery::Refused) };
    if !has_state(session, first, State::Editable)? {
        return Err(Error::new(
            Code::ReadOnly,
            "its text is protected, or the document is read-only",
        ));
    }
    // Impress would show the new text of a cell that it is not editing, but not count it as a change.
    if element.role == Role::Cell && is_shape && caret_holder(session, paragraphs.iter())?.is_none()
    {
        return Ok(Delivery::Refused);
    }
    // One paragraph of a shape is replaced through the shape, which outlasts it.
    if !is_shape && let Some((shape, nth)) = place_in_shape(session, first)? {
        return replace_in_shape(
            session,
            &|session| nth_paragraph(session, &shape, nth),
            &text.replace('\n', "\r"),
        )
        .map(|()| Delivery::Accepted);
    }
    let old = paragraphs.iter().map(|paragraph| text_of(session, paragraph));
    let (old, lines) = (old.collect::<Result<Vec<_>>>()?, text.split('\n').collect::<Vec<_>>());
    let shares = share_out(&old, &lines);
    require_same_levels(session, &paragraphs, &old, &shares)?;
    let mut next = 0;
    for (paragraph, lines) in paragraphs.iter().zip(shares) {
        // A carriage return ends a paragraph. In Writer, a line feed would only break the line.
        let (nth, text) = (next, lines.join("\r"));
        next += lines.len().max(1);
        if is_shape {
            replace_in_shape(
                session,
                &|session| nth_paragraph(session, address(element), nth),
                &text,
            )?;
        } else {
            replace_in_text(session, paragraph, &text)?;
        }
    }
    Ok(Delivery::Accepted)
}
