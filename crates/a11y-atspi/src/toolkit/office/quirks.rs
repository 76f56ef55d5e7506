//! The hooks that LibreOffice overrides. It inherits the others from GTK 3.

use a11y_core::backend::{Action, Delivery, Details, FetchOptions, Probe};
use a11y_core::keys::{Chord, Key, Modifier};
use a11y_core::{Branch, Element, Fields, Handle, InWindow, Point, Result, Role, Traits};
use atspi::State;

use crate::protocol::call::get_attributes;
use crate::protocol::flags::Interfaces;
use crate::protocol::key::{address, parse_text_run};
use crate::read::details;
use crate::session::context::{FieldRequest, Quirks, Session, TextReader, Walk};
use crate::toolkit::gtk3::quirks::Gtk3;
use crate::toolkit::gtk3::shown::mark_by_widget_states;
use crate::toolkit::office::cells;
use crate::toolkit::office::cursor::{self, perform_on_sheet};
use crate::toolkit::office::drop_down;
use crate::toolkit::office::editing;
use crate::toolkit::office::geometry::{mark_level, request_unshifted_bounds};
use crate::toolkit::office::import_preview;
use crate::toolkit::office::omitted::omit_from_text;
use crate::toolkit::office::pages;
use crate::toolkit::office::refine::refine_tree;
use crate::toolkit::office::selection::{Selected, Selection};
use crate::toolkit::office::sheet;
use crate::toolkit::office::shown::probe_sheet;
use crate::toolkit::office::text_table;
use crate::toolkit::office::writer;

pub(crate) struct Office;

fn is_writer_text(element: &Element) -> bool {
    (element.role == Role::Document && element.has(Traits::TEXT))
        || (element.role == Role::Cell
            && element.has(Traits::PARAGRAPHS)
            && !element.has(Traits::TEXT_SHAPE))
}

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
        text_table::fetch(session, roots, options)
    }

    fn mark_visibility(&self, walk: &mut Walk, level: &[usize]) -> Result<()> {
        mark_by_widget_states(walk, level);
        writer::drop_unseen_paragraphs(walk, level)?;
        mark_level(walk, level)
    }

    fn add_children(&self, walk: &mut Walk, index: usize) -> Result<Option<Vec<usize>>> {
        let node = &walk.nodes[index];
        let is_grid =
            node.has(State::ManagesDescendants) && node.interfaces.contains(Interfaces::TABLE);
        if is_grid && sheet::is_sheet(walk, index) {
            return sheet::expand(walk, index).map(|()| Some(Vec::new()));
        }
        if is_grid && import_preview::is_preview(walk, index)? {
            return import_preview::expand(walk, index).map(|()| Some(Vec::new()));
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
            Fields::FORMULA => request.add(get_attributes(key), cells::store_formula),
            Fields::STORED_NUMBER => cells::request_stored_number(request),
            Fields::MERGED_SIZE => cells::request_merged_size(request),
            Fields::BOUNDS if parse_text_run(key).is_none() => request_unshifted_bounds(request),
            _ => {}
        }
    }

    fn probe(
        &self,
        session: &mut Session,
        elements: &mut [&mut Element],
        probe: Probe,
    ) -> Result<()> {
        let sheet_of = |element: &Element| {
            let key = &element.handle.key;
            element
                .has(Traits::SHEET)
                .then(|| cells::parse_cell_key(key).map_or_else(|| key.clone(), |cell| cell.0))
        };
        for group in elements.chunk_by_mut(|a, b| sheet_of(a) == sheet_of(b)) {
            match sheet_of(group[0]) {
                Some(sheet) => probe_sheet(session, &sheet, group, probe)?,
                None => {
                    let mut unread =
                        group.iter_mut().filter(|element| element.has(Traits::UNREAD_VALUE));
                    unread.try_for_each(|element| drop_down::probe(session, element))?;
                }
            }
        }
        Ok(())
    }

    fn details(&self, session: &mut Session, element: &Element) -> Result<Details> {
        let mut details = details::read(session, element)?;
        let key = address(element);
        if element.role == Role::Link {
            let link = writer::link_of(session, key)?.unwrap_or_else(|| key.clone());
            details.url = details::url(session, &link)?;
        }
        if element.has(Traits::SHEET) && element.role == Role::Table {
            if let Selected::Block(block) = Selection::of(session, key)?.read(session)? {
                details.selected_cells = Some(block.span());
            }
            // It takes the focus back from a widget that has gone, which no request does.
            details.focus_shortcut =
                Some(Chord { modifiers: vec![Modifier::Ctrl], key: Key::Function(6) });
            // It focuses the name box.
            let modifiers = vec![Modifier::Ctrl, Modifier::Shift];
            details.range_shortcut = Some(Chord { modifiers, key: Key::Function(5) });
        } else if element.has(Traits::SHEET) {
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
        if document.role != Role::Document {
            let paragraphs = editing::paragraphs_of(session, document)?;
            omit_from_text(
                session,
                if document.has(Traits::TEXT_SHAPE) { &[] } else { &paragraphs },
            )?;
            return reader(session, paragraphs).map(|_| true);
        }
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
            Action::SetText(text) if element.has(Traits::PARAGRAPHS) => {
                editing::set_paragraphs(session, element, text)
            }
            Action::ShowRow(row) if element.has(Traits::SCROLLS_TO_READ) => {
                text_table::show_row(session, element, *row)
            }
            Action::Focus if is_writer_text(element) => writer::focus(session, element),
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
