//! LibreOffice, with its GTK 3 front end. Its dialogs and menus are GTK's. The rest is its own.

mod cursor;
mod formula_bar;
mod pages;
mod parts;
mod scroller;
mod sheet;
mod writer;

use a11y_core::backend::{Action, Delivery, Details, FetchOptions};
use a11y_core::{
    Branch, Element, Fields, Handle, InWindow, Point, Rect, Result, Role, States, Traits, Unread,
};
use atspi::{Role as Native, State};

use crate::bulk::Bulk;
use crate::call::{Arguments, COMPONENT, Call, WINDOW, address};
use crate::details;
use crate::fields::{FieldRequest, find_attribute, get_attributes};
use crate::hypertext;
use crate::link::Session;
use crate::node::Interfaces;
use crate::quirks::{Quirks, TextReader};
use crate::toolkit::gtk3::{self, Gtk3};
use crate::walk::Walk;

pub(super) struct Office;

impl Quirks for Office {
    fn base(&self) -> &'static dyn Quirks {
        &Gtk3
    }

    fn uses_utf16_offsets(&self) -> bool {
        true
    }

    /// Skips the bulk read, which would include every menu and every cell read in the last 15 s.
    fn fetch(
        &self,
        session: &mut Session,
        roots: &[&Element],
        options: &FetchOptions,
    ) -> Result<Vec<Branch>> {
        Walk::read(session, roots, options, Bulk::default())?.finish()
    }

    fn mark_visibility(&self, walk: &mut Walk, level: &[usize]) -> Result<()> {
        gtk3::mark_by_widget_states(walk, level);
        mark_level(walk, level)
    }

    fn add_children(&self, walk: &mut Walk, index: usize) -> Result<Option<Vec<usize>>> {
        let node = &walk.nodes[index];
        let is_grid =
            node.has(State::ManagesDescendants) && node.interfaces.contains(Interfaces::TABLE);
        if is_grid && sheet::is_sheet(walk, index) {
            return sheet::expand(walk, index).map(|()| Some(Vec::new()));
        }
        Gtk3.add_children(walk, index)
    }

    fn refine(&self, walk: &mut Walk) -> Result<()> {
        refine_tree(walk)
    }

    fn request_field(&self, request: &mut FieldRequest, field: Fields) {
        request.add_standard(field);
        let key = address(request.element);
        match field {
            Fields::FORMULA => request.add(get_attributes(key), sheet::store_formula),
            Fields::BOUNDS if hypertext::parse_text_run(key).is_none() => {
                request_unshifted_bounds(request)
            }
            _ => {}
        }
    }

    fn details(&self, session: &mut Session, element: &Element) -> Result<Details> {
        let mut details = details::read(session, element)?;
        let key = address(element);
        if element.role == Role::Link {
            let link = writer::link_of(session, key)?.unwrap_or_else(|| key.clone());
            details.url = details::url(session, &link)?;
        }
        if element.has(Traits::SHEET) {
            details.entry = cursor::entry(session, element)?;
        }
        Ok(details)
    }

    fn read_document(
        &self,
        session: &mut Session,
        document: &Element,
        reader: &mut TextReader,
    ) -> Result<bool> {
        pages::for_each_view(session, document, reader)
    }

    /// Hit tests are unreliable, because LibreOffice's own objects and its GTK widgets disagree on
    /// coordinates.
    fn at_point(&self, _: &mut Session, _: &Element, _: Point<InWindow>) -> Result<Vec<Handle>> {
        Ok(Vec::new())
    }

    fn perform(
        &self,
        session: &mut Session,
        element: &Element,
        action: &Action,
    ) -> Result<Delivery> {
        match action {
            _ if element.has(Traits::SHEET) => perform_on_sheet(session, element, action),
            // LibreOffice's own scroll bars treat any number as 0.
            Action::SetNumber(_)
                if element.role == Role::Scrollbar && element.has(Traits::ACTIONS) =>
            {
                Ok(Delivery::Refused)
            }
            _ => Gtk3.perform(session, element, action),
        }
    }
}

fn perform_on_sheet(session: &mut Session, element: &Element, action: &Action) -> Result<Delivery> {
    let key = &element.handle.key;
    match action {
        Action::ShowRow(row) => cursor::go_to(session, key, *row, 0),
        Action::Focus if element.role == Role::Table => {
            session.command(Call::on(key, COMPONENT, "GrabFocus"))
        }
        Action::SetText(text) if element.role == Role::Cell => {
            cursor::write(session, element, text)
        }
        Action::Focus => cursor::focus(session, element),
        Action::Activate | Action::Select | Action::Reveal => cursor::select(session, element),
        _ => Ok(Delivery::Refused),
    }
}

fn mark_level(walk: &mut Walk, level: &[usize]) -> Result<()> {
    let mut widgets = Vec::new();
    for &index in level {
        // A document lists only what is in view, whatever states its paragraphs report.
        if walk.ancestors(index).any(|ancestor| ancestor.element.role == Role::Document) {
            walk.nodes[index].element.states -= States::OFFSCREEN;
        } else {
            widgets.push(index);
        }
        if walk.nodes[index].native_role() == Native::DocumentText {
            let key = walk.nodes[index].key().clone();
            pages::prepare(walk.session, &key, walk.options)?;
        }
        // LibreOffice's own menu bar is replaced by GTK's, but can still claim to be showing.
        let is_in_pane =
            walk.parent(index).is_some_and(|parent| parent.native_role() == Native::RootPane);
        walk.nodes[index].dropped |=
            is_in_pane && walk.nodes[index].native_role() == Native::MenuBar;
        if let Some(frame) =
            walk.nodes[index].parent.filter(|_| walk.nodes[index].native_role() == Native::RootPane)
        {
            shift_below_menus(walk, index, frame)?;
        }
    }
    gtk3::hide_unshown_widgets(walk, &widgets)
}

/// Corrects the origin of LibreOffice's own objects, which report their positions as if the window
/// had no menu bar.
fn shift_below_menus(walk: &mut Walk, pane: usize, frame: usize) -> Result<()> {
    walk.measure([pane, frame])?;
    let real = walk.nodes[frame].element.bounds;
    let element = &mut walk.nodes[pane].element;
    if let (Some(bounds), Some(real), Some(origin)) = (element.bounds, real, element.origin) {
        element.origin =
            Some(Point::new(origin.x + bounds.x - real.x, origin.y + bounds.y - real.y));
        element.bounds = Some(real);
    }
    Ok(())
}

/// Adds the calls that correct the bounds of a GTK widget among LibreOffice's own objects. Such a
/// widget must not get the correction of [`shift_below_menus`].
fn request_unshifted_bounds(request: &mut FieldRequest) {
    let key = address(request.element);
    request.add(get_attributes(key), |element, reply| {
        element.bounds.take_if(|_| find_attribute(reply, &["toolkit"]) == "gtk");
    });
    request.add(
        Call::on(key, COMPONENT, "GetExtents").with(Arguments::Unsigned(WINDOW)),
        |element, reply| {
            let bounds = reply.get().filter(|&(x, ..): &(i32, i32, i32, i32)| x != i32::MIN);
            element.bounds = element
                .bounds
                .or(bounds.map(|(x, y, width, height)| Rect::new(x, y, width, height)));
        },
    );
}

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
/// the focus as soon as it is selected, although keys still go to the shape that is being edited.
fn caret_in_shape(walk: &Walk, index: usize) -> Option<bool> {
    let node = &walk.nodes[index];
    let is_shape = node.native_role() == Native::Panel
        && node.has(State::Selectable)
        && node.has(State::Editable);
    let parts = node.children.iter().map(|&part| &walk.nodes[part]);
    let mut paragraphs =
        parts.filter(|part| is_shape && part.native_role() == Native::Paragraph).peekable();
    paragraphs.peek()?;
    Some(paragraphs.any(|paragraph| paragraph.has(State::Focused)))
}

/// Turns the button of a drop-down into a combo box. A drop-down consists of a button beside a
/// hidden combo box, plus a field if it is editable. Without a field it does not report its value.
fn refine_drop_down(walk: &mut Walk, hidden: usize) {
    let parts = walk.parent(hidden).map(|holder| holder.children.clone()).unwrap_or_default();
    let mut shown = parts.into_iter().filter(|&part| !walk.nodes[part].element.is(States::HIDDEN));
    if let (Some(only), None) = (shown.next(), shown.next())
        && walk.nodes[only].native_role() == Native::ToggleButton
    {
        let element = &mut walk.nodes[only].element;
        element.states.set(States::EXPANDED, element.is(States::CHECKED));
        element.role = Role::Combobox;
        element.states -= States::CHECKABLE | States::CHECKED;
        element.known |= Fields::VALUE;
    }
}

fn refine_tree(walk: &mut Walk) -> Result<()> {
    gtk3::refine_widgets(walk)?;
    for index in 0..walk.nodes.len() {
        let is_file_dialog = walk.nodes[index].parent.is_none() && is_file_dialog(walk, index);
        let is_hollow = is_unexposed_toolbar_field(walk, index);
        let has_caret = caret_in_shape(walk, index);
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
            Native::RootPane => node.element.name.clear(),
            // A spin button's number is in hundredths of some unit, and its text takes effect only
            // when typed.
            Native::SpinButton => node.element.traits -= Traits::NUMBER | Traits::SET_TEXT,
            Native::ComboBox if node.element.is(States::HIDDEN) => refine_drop_down(walk, index),
            Native::Table if !node.has(State::ManagesDescendants) => {
                writer::make_rows(walk, index)?
            }
            Native::Dialog if is_file_dialog => node.element.traits |= Traits::FILE_DIALOG,
            Native::Separator => node.dropped = true,
            // The document's name is a URL, and the sheet inside it has all the information.
            Native::DocumentSpreadsheet => {
                node.element.role = Role::Generic;
                node.element.name = String::new();
            }
            _ => {}
        }
    }
    let holds_text = |&index: &usize| {
        matches!(
            walk.nodes[index].native_role(),
            Native::Paragraph | Native::Heading | Native::Label
        )
    };
    let texts: Vec<_> = (0..walk.nodes.len()).filter(holds_text).collect();
    hypertext::add_runs(walk, texts.iter().copied())?;
    writer::refine(walk, &texts)
}
