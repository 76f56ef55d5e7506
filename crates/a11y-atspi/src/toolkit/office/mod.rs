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

use super::gtk3::{self, Gtk3};
use crate::bulk::Bulk;
use crate::call::{Arguments, COMPONENT, Call, WINDOW, address};
use crate::fields::{Request, attribute, attributes};
use crate::link::Session;
use crate::node::Interfaces;
use crate::quirks::{Quirks, TextReader};
use crate::walk::Walk;
use crate::{details, hypertext};

pub(super) struct Office;

impl Quirks for Office {
    fn base(&self) -> &'static dyn Quirks {
        &Gtk3
    }

    fn counts_units(&self) -> bool {
        true
    }

    /// Skips the bulk read, which would include every menu and every cell read in the last 15 s.
    fn fetch(
        &self,
        session: &mut Session,
        roots: &[&Element],
        extra: &FetchOptions,
    ) -> Result<Vec<Branch>> {
        Walk::read(session, roots, extra, Bulk::default())?.finish()
    }

    fn judge(&self, walk: &mut Walk, level: &[usize]) -> Result<()> {
        gtk3::judge_by_states(walk, level);
        judge(walk, level)
    }

    fn open(&self, walk: &mut Walk, at: usize) -> Result<Option<Vec<usize>>> {
        let node = &walk.nodes[at];
        let is_grid =
            node.has(State::ManagesDescendants) && node.interfaces.contains(Interfaces::TABLE);
        if is_grid && sheet::is_sheet(walk, at) {
            return sheet::expand(walk, at).map(|()| Some(Vec::new()));
        }
        Gtk3.open(walk, at)
    }

    fn refine(&self, walk: &mut Walk) -> Result<()> {
        refine(walk)
    }

    fn request_field(&self, request: &mut Request, field: Fields) {
        request.standard(field);
        let key = address(request.element);
        match field {
            Fields::FORMULA => request.add(attributes(key), sheet::keep_formula),
            Fields::BOUNDS if hypertext::parse_run(key).is_none() => unshift(request),
            _ => {}
        }
    }

    fn details(&self, session: &mut Session, element: &Element) -> Result<Details> {
        let (mut details, key) = (details::read(session, element)?, address(element));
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
        pages::each_view(session, document, reader)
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
            _ if element.has(Traits::SHEET) => on_sheet(session, element, action),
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

fn on_sheet(session: &mut Session, element: &Element, action: &Action) -> Result<Delivery> {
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

fn judge(walk: &mut Walk, level: &[usize]) -> Result<()> {
    let mut widgets = Vec::new();
    for &at in level {
        // A document lists only what is in view, whatever states its paragraphs report.
        if walk.above(at).any(|outer| outer.element.role == Role::Document) {
            walk.nodes[at].element.states -= States::OFFSCREEN;
        } else {
            widgets.push(at);
        }
        if walk.nodes[at].native() == Native::DocumentText {
            let key = walk.nodes[at].key().clone();
            pages::prepare(walk.session, &key, walk.extra)?;
        }
        // LibreOffice's own menu bar is replaced by GTK's, but can still claim to be showing.
        let is_in_pane = walk.parent(at).is_some_and(|parent| parent.native() == Native::RootPane);
        walk.nodes[at].dropped |= is_in_pane && walk.nodes[at].native() == Native::MenuBar;
        if let Some(frame) =
            walk.nodes[at].parent.filter(|_| walk.nodes[at].native() == Native::RootPane)
        {
            shift_below_menus(walk, at, frame)?;
        }
    }
    gtk3::judge(walk, &widgets)
}

/// Corrects the origin of LibreOffice's own objects, which report their positions as if the window
/// had no menu bar.
fn shift_below_menus(walk: &mut Walk, pane: usize, frame: usize) -> Result<()> {
    walk.measure([pane, frame])?;
    let real = walk.nodes[frame].element.bounds;
    let element = &mut walk.nodes[pane].element;
    if let (Some(own), Some(real), Some(origin)) = (element.bounds, real, element.origin) {
        element.origin = Some(Point::new(origin.x + own.x - real.x, origin.y + own.y - real.y));
        element.bounds = Some(real);
    }
    Ok(())
}

/// Adds the calls that correct the bounds of a GTK widget among LibreOffice's own objects. Such a
/// widget must not get the correction of [`shift_below_menus`].
fn unshift(request: &mut Request) {
    let key = address(request.element);
    request.add(attributes(key), |element, reply| {
        element.bounds.take_if(|_| attribute(reply, &["toolkit"]) == "gtk");
    });
    request.add(
        Call::on(key, COMPONENT, "GetExtents").with(Arguments::Unsigned(WINDOW)),
        |element, reply| {
            let own = reply.get().filter(|&(x, ..): &(i32, i32, i32, i32)| x != i32::MIN);
            element.bounds =
                element.bounds.or(own.map(|(x, y, width, height)| Rect::new(x, y, width, height)));
        },
    );
}

/// Whether a window is LibreOffice's own file dialog, which it shows when the system's dialogs are
/// turned off. Only its labels identify it.
fn is_file_dialog(walk: &Walk, window: usize) -> bool {
    ["File name:", "File type:"]
        .iter()
        .all(|label| walk.first(window, &|part| part.element.name == *label).is_some())
}

/// In 25.2, a field in a toolbar is exposed as a chain of panels with nothing at the end.
fn is_hollow_tool(walk: &Walk, at: usize) -> bool {
    let node = &walk.nodes[at];
    node.native() == Native::Panel
        && node.has(State::Focusable)
        && !node.children.is_empty()
        && walk.is_child_of(at, Role::Toolbar)
        && walk.first(at, &|part| part.element.role != Role::Generic).is_none()
}

/// Whether a shape has the caret, or `None` if the node is not a shape with text. A shape reports
/// the focus as soon as it is selected, although keys still go to the shape that is being edited.
fn caret_in_shape(walk: &Walk, at: usize) -> Option<bool> {
    let node = &walk.nodes[at];
    let is_shape =
        node.native() == Native::Panel && node.has(State::Selectable) && node.has(State::Editable);
    let parts = node.children.iter().map(|&part| &walk.nodes[part]);
    let mut paragraphs =
        parts.filter(|part| is_shape && part.native() == Native::Paragraph).peekable();
    paragraphs.peek()?;
    Some(paragraphs.any(|paragraph| paragraph.has(State::Focused)))
}

/// Turns the button of a drop-down into a combo box. A drop-down consists of a button beside a
/// hidden combo box, plus a field if it is editable. Without a field it does not report its value.
fn drop_down(walk: &mut Walk, hidden: usize) {
    let parts = walk.parent(hidden).map(|holder| holder.children.clone()).unwrap_or_default();
    let mut shown = parts.into_iter().filter(|&part| !walk.nodes[part].element.is(States::HIDDEN));
    if let (Some(only), None) = (shown.next(), shown.next())
        && walk.nodes[only].native() == Native::ToggleButton
    {
        let element = &mut walk.nodes[only].element;
        element.states.set(States::EXPANDED, element.is(States::CHECKED));
        (element.role, element.states) =
            (Role::Combobox, element.states - States::CHECKABLE - States::CHECKED);
        element.known |= Fields::VALUE;
    }
}

fn refine(walk: &mut Walk) -> Result<()> {
    gtk3::refine(walk)?;
    for at in 0..walk.nodes.len() {
        let is_file_dialog = walk.nodes[at].parent.is_none() && is_file_dialog(walk, at);
        let is_hollow = is_hollow_tool(walk, at);
        let has_caret = caret_in_shape(walk, at);
        let node = &mut walk.nodes[at];
        match node.native() {
            _ if let Some(has_caret) = has_caret => {
                node.element.traits |= Traits::TEXT_SHAPE;
                node.element.states.set(States::FOCUSED, has_caret);
            }
            _ if is_hollow => {
                (node.element.role, node.element.unread) = (Role::Group, Some(Unread::NotExposed))
            }
            Native::RootPane => node.element.name.clear(),
            // A spin button's number is in hundredths of some unit, and its text takes effect only
            // when typed.
            Native::SpinButton => node.element.traits -= Traits::NUMBER | Traits::SET_TEXT,
            Native::ComboBox if node.element.is(States::HIDDEN) => drop_down(walk, at),
            Native::Table if !node.has(State::ManagesDescendants) => writer::make_rows(walk, at)?,
            Native::Dialog if is_file_dialog => node.element.traits |= Traits::FILE_DIALOG,
            Native::Separator => node.dropped = true,
            // The document's name is a URL, and the sheet inside it has all the information.
            Native::DocumentSpreadsheet => {
                (node.element.role, node.element.name) = (Role::Generic, String::new())
            }
            _ => {}
        }
    }
    let holds_text = |&at: &usize| {
        matches!(walk.nodes[at].native(), Native::Paragraph | Native::Heading | Native::Label)
    };
    let texts: Vec<_> = (0..walk.nodes.len()).filter(holds_text).collect();
    hypertext::add_runs(walk, texts.iter().copied())?;
    writer::refine(walk, &texts)
}
