//! Corrects a tree of LibreOffice's controls and documents after it has been read.

use a11y_core::{Result, Role, States, Traits, Unread};
use atspi::{Role as Native, State};

use crate::model::node::Node;
use crate::protocol::call::Call;
use crate::protocol::constants::TEXT;
use crate::read::text_runs::add_runs;
use crate::session::context::Walk;
use crate::toolkit::gtk3::refine::refine_widgets;
use crate::toolkit::office::editing::mark_paragraphs;
use crate::toolkit::office::{drop_down, writer};

/// Whether a window is LibreOffice's own file dialog, which it shows when the system's dialogs are
/// turned off. Only its labels identify it.
fn is_file_dialog(walk: &Walk, window: usize) -> bool {
    ["File name:", "File type:"]
        .iter()
        .all(|label| walk.find_shown(window, &|part| part.element.name == *label).is_some())
}

/// In 25.2, a field in a toolbar is exposed as a chain of panels with nothing at the end.
fn is_unexposed_toolbar_field(walk: &Walk, index: usize) -> bool {
    let node = &walk.nodes[index];
    node.native_role() == Native::Panel
        && node.has(State::Focusable)
        && !node.children.is_empty()
        && walk.is_child_of(index, Role::Toolbar)
        && walk.find_shown(index, &|part| part.element.role != Role::Generic).is_none()
}

/// Whether a shape has the caret, or `None` if the node is not a shape with text. A shape reports
/// the focus as soon as it is selected, although keys still go to the shape that is being edited, and
/// a paragraph may go on reporting it after the caret has left.
fn caret_in_shape(walk: &mut Walk, index: usize) -> Result<Option<bool>> {
    let node = &walk.nodes[index];
    // A cell of a table on a slide is edited as a shape is.
    let is_slide_cell = node.native_role() == Native::TableCell && node.has(State::Focusable);
    let is_shape = (node.native_role() == Native::Panel || is_slide_cell)
        && node.has(State::Selectable)
        && node.has(State::Editable);
    let parts = node.children.iter().map(|&part| &walk.nodes[part]);
    let paragraphs: Vec<_> =
        parts.filter(|part| is_shape && part.native_role() == Native::Paragraph).collect();
    let focused =
        paragraphs.iter().filter(|paragraph| is_slide_cell || paragraph.has(State::Focused));
    let carets = walk
        .session
        .query_each(focused, |paragraph| Call::get(paragraph.key(), TEXT, "CaretOffset"))?;
    Ok((!paragraphs.is_empty()).then(|| carets.iter().any(|caret| caret.count().is_some())))
}

/// Puts a slide's shapes inside the slide, which Impress lists before them. Every slide has shapes of
/// the same names, and they would otherwise be taken for the same ones.
fn group_shapes(walk: &mut Walk, document: usize) {
    let Some(&slide) = walk.nodes[document].children.first() else { return };
    // The slide sorter is a presentation too, and its slides are siblings.
    if !walk.nodes[slide].element.name.starts_with("PageShape") {
        return;
    }
    let shapes = walk.nodes[document].children.split_off(1);
    shapes.iter().for_each(|&shape| walk.nodes[shape].parent = Some(slide));
    walk.nodes[slide].children.extend(shapes);
}

/// Marks all that surrounds the document in a main window. Toolbars, the sidebar and the status bar
/// follow the document on a timer, some hundreds of milliseconds behind it.
fn mark_late_updates(walk: &mut Walk) {
    let is_document = |node: &Node| {
        node.element.role == Role::Document || node.native_role() == Native::DocumentSpreadsheet
    };
    for index in 0..walk.nodes.len() {
        let root = walk.ancestors(index).last();
        let is_late = root.is_some_and(|root| root.native_role() == Native::Frame)
            && !walk.ancestors(index).chain([&walk.nodes[index]]).any(is_document);
        walk.nodes[index].element.traits.set(Traits::UPDATES_LATE, is_late);
    }
}

pub(super) fn refine_tree(walk: &mut Walk) -> Result<()> {
    refine_widgets(walk)?;
    drop_down::refine(walk)?;
    for index in 0..walk.nodes.len() {
        let is_file_dialog = walk.nodes[index].parent.is_none() && is_file_dialog(walk, index);
        let is_hollow = is_unexposed_toolbar_field(walk, index);
        let has_caret = caret_in_shape(walk, index)?;
        let node = &mut walk.nodes[index];
        match node.native_role() {
            _ if let Some(has_caret) = has_caret => {
                node.element.traits |= Traits::TEXT_SHAPE;
                node.element.states.set(States::FOCUSED, has_caret);
            }
            _ if is_hollow => {
                node.element.role = Role::Group;
                node.element.unread = Some(Unread::NotExposed);
            }
            Native::DocumentPresentation => group_shapes(walk, index),
            Native::Comment => writer::refine_comment(walk, index),
            Native::RootPane => node.element.name.clear(),
            // A spin button's number is in hundredths of some unit, and its text takes effect only
            // when typed.
            Native::SpinButton => node.element.traits -= Traits::NUMBER | Traits::SET_TEXT,

            Native::Table if !node.has(State::ManagesDescendants) => {
                writer::make_rows(walk, index)?
            }
            Native::Dialog if is_file_dialog => node.element.traits |= Traits::FILE_DIALOG,
            Native::Separator => node.dropped = true,
            // A chart has only an empty paragraph.
            Native::Embedded if node.children.len() <= 1 => {
                node.element.unread = Some(Unread::Canvas)
            }
            // The document's name is a URL, and the sheet inside it has all the information.
            Native::DocumentSpreadsheet => {
                node.element.role = Role::Generic;
                node.element.name = String::new();
            }
            _ => {}
        }
    }
    let holds_text = |&index: &usize| {
        !walk.nodes[index].dropped
            && matches!(
                walk.nodes[index].native_role(),
                Native::Paragraph | Native::Heading | Native::Label
            )
    };
    let texts: Vec<_> = (0..walk.nodes.len()).filter(holds_text).collect();
    add_runs(walk, texts.iter().copied())?;
    // Any earlier, the name would be looked for in the paragraph's text.
    for node in walk.nodes.iter_mut().filter(|node| node.native_role() == Native::Comment) {
        (node.element.role, node.element.name) = (Role::Group, "Comment".to_owned());
    }
    writer::refine(walk, &texts)?;
    mark_paragraphs(walk);
    mark_late_updates(walk);
    Ok(())
}
