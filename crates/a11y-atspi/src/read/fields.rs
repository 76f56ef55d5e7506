//! Loads the fields of an element that are read only on demand.

use std::ops::Range;

use a11y_core::text::{from_utf16_range, truncate};
use a11y_core::{Code, Element, Fields, Handle, Result, Role, States, Traits};

use crate::model::hypertext::{MARK, without_padding};
use crate::protocol::batch::Batch;
use crate::protocol::call::{
    Arguments, Call, get_attributes, get_cell, get_selection, get_text, to_i32,
};
use crate::protocol::constants::{ACCESSIBLE, LABELLED_BY, SCREEN, TABLE, TEXT, VALUE};
use crate::protocol::key::{Key, address, parse_text_run};
use crate::protocol::reply::{Reply, find_attribute, parse_bounds, parse_selection};
use crate::read::grid::locate_row;
use crate::read::{selection_format, text};
use crate::session::context::{FieldRequest, Session};

fn has_text(element: &Element) -> bool {
    let typed_into = matches!(element.role, Role::Textbox | Role::Spinbutton)
        || (element.role == Role::Combobox
            && element.has(Traits::WEB)
            && element.is(States::READONLY));
    element.traits.contains(Traits::TEXT) && (typed_into || element.is(States::EDITABLE))
}

fn store_text(element: &mut &mut Element, reply: &Reply) {
    let Some(text) = reply.get().map(without_padding) else { return };
    // A GTK 3 spin button has no text until it has been drawn in the enabled state.
    if text.is_empty() && element.is(States::DISABLED) && element.number.is_some() {
        return;
    }
    let start = truncate(&text, Element::MAX_VALUE_CHARS);
    if start.len() < text.len() {
        element.length = Some(text.chars().count());
    }
    element.length.take_if(|length| *length <= Element::MAX_VALUE_CHARS);
    element.value = Some(start.to_owned());
}

impl<'e> FieldRequest<'_, 'e> {
    /// Adds a call. Replies are applied in the order of their calls, so a later reply can correct
    /// an earlier one.
    pub(crate) fn add(&mut self, call: Call, apply: fn(&mut &'e mut Element, &Reply)) {
        self.batch.add(self.index, call, apply);
    }

    pub(crate) fn add_text_run_bounds(&mut self, object: &Key, run: Range<usize>) {
        let range = Arguments::Point(to_i32(run.start), to_i32(run.end), SCREEN);
        self.add(Call::on(object, TEXT, "GetRangeExtents").with(range), |element, reply| {
            element.bounds = parse_bounds(element, reply);
        });
    }

    pub(crate) fn add_id_from_attributes(&mut self) {
        self.add(get_attributes(address(self.element)), |element, reply| {
            element.id = find_attribute(reply, &["id"]);
        });
    }

    /// Adds the calls that read `field` as the specification describes.
    pub(crate) fn add_standard(&mut self, field: Fields) {
        let element = self.element;
        let key = address(self.element);
        match field {
            Fields::VALUE => self.value(),
            Fields::BOUNDS => match parse_text_run(key) {
                Some((object, run)) => self.add_text_run_bounds(&object, run),
                None => self.add(self.quirks.extents(key), |element, reply| {
                    element.bounds = parse_bounds(element, reply);
                }),
            },
            Fields::LABELLED_BY => {
                self.add(Call::on(key, ACCESSIBLE, "GetRelationSet"), |element, reply| {
                    let app = element.handle.app;
                    element.labelled_by =
                        reply.relation_target(LABELLED_BY).map(|key| Handle { app, key });
                });
            }
            Fields::DESCRIPTION => {
                self.add(Call::get(key, ACCESSIBLE, "Description"), |element, reply| {
                    element.description = reply.property().unwrap_or_default();
                });
            }
            Fields::PLACEHOLDER if has_text(element) => {
                self.add(get_attributes(key), |element, reply| {
                    element.placeholder =
                        find_attribute(reply, &["placeholder-text", "placeholder"]);
                });
            }
            Fields::ID if element.has(Traits::WEB) => self.add_id_from_attributes(),
            Fields::ID => self.add(Call::get(key, ACCESSIBLE, "AccessibleId"), |element, reply| {
                element.id = reply.property().unwrap_or_default();
            }),
            Fields::SELECTION if has_text(element) => {
                self.add(Call::get(key, TEXT, "CaretOffset"), |element, reply| {
                    element.selection = reply.count().map(|caret| caret..caret);
                });
                self.add(get_selection(key), |element, reply| {
                    element.selection = parse_selection(reply).or(element.selection.take());
                });
            }
            _ => {}
        }
    }

    fn value(&mut self) {
        let element = self.element;
        let key = address(self.element);
        if element.traits.contains(Traits::NUMBER) {
            self.add(Call::get(key, VALUE, "CurrentValue"), |element, reply| {
                element.number = reply.property().filter(|number: &f64| number.is_finite());
                // Toolkits store single precision, so the extra digits of a double are noise.
                let shown =
                    |n: f64| if n.fract() == 0.0 { n.to_string() } else { (n as f32).to_string() };
                element.value = element.number.map(shown);
            });
        }
        if element.has(Traits::VALUE_TEXT) {
            self.add(get_attributes(key), |element, reply| {
                let text = find_attribute(reply, &["valuetext"]);
                // With no words from the page, a browser repeats the number, with all its noise.
                let is_number = text
                    .parse()
                    .is_ok_and(|n: f32| element.number.map(|own| own as f32) == Some(n));
                if !text.trim().is_empty() && !is_number {
                    element.value =
                        Some(truncate(text.trim(), Element::MAX_VALUE_CHARS).to_owned());
                }
            });
        }
        if has_long_text(element) {
            self.add(Call::get(key, TEXT, "CharacterCount"), |e, reply| e.length = reply.count());
        } else if has_text(element) {
            self.add(get_text(key, 0, self.quirks.end_of_text()), store_text);
        }
    }
}

fn has_long_text(element: &Element) -> bool {
    has_text(element) && element.is(States::MULTILINE)
}

pub(crate) fn load(
    session: &mut Session,
    elements: &mut [&mut Element],
    fields: Fields,
) -> Result<()> {
    let quirks = session.quirks;
    let mut batch = Batch::<&mut Element>::new();
    let mut long_texts = Vec::new();
    let mut rows = Vec::new();
    let mut selections = Vec::new();
    for (index, element) in elements.iter().enumerate() {
        let key = address(element);
        let missing = element.missing_fields(fields);
        let mut request = FieldRequest { element, quirks, batch: &mut batch, index };
        // The app has no object for a synthetic element, so only its bounds can be read.
        if key.contains('#') {
            match parse_text_run(key) {
                _ if !missing.contains(Fields::BOUNDS) => {}
                Some(_) => quirks.request_field(&mut request, Fields::BOUNDS),
                None => rows.push(index),
            }
            continue;
        }
        missing.iter().for_each(|field| quirks.request_field(&mut request, field));
        long_texts
            .extend((missing.contains(Fields::VALUE) && has_long_text(element)).then_some(index));
        selections
            .extend((missing.contains(Fields::SELECTION) && has_text(element)).then_some(index));
    }
    session.run_batch(batch, elements)?;
    // An app may return nothing for a range that runs past the end of the text, so long texts are
    // read only now that their lengths are known.
    let mut batch = Batch::<&mut Element>::new();
    for index in long_texts {
        let end = elements[index]
            .length
            .map_or(quirks.end_of_text(), |n| to_i32(n.min(Element::MAX_VALUE_CHARS)));
        batch.add(index, get_text(address(elements[index]), 0, end), store_text);
    }
    session.run_batch(batch, elements)?;
    for &index in &selections {
        selection_format::load(session, elements[index])?;
    }
    for index in selections.into_iter().filter(|_| quirks.uses_utf16_offsets()) {
        let Element { value, selection, .. } = &mut *elements[index];
        *selection = selection
            .take()
            .map(|range| from_utf16_range(value.as_deref().unwrap_or_default(), &range));
    }
    for element in elements.iter_mut().filter(|element| element.has(Traits::WEB)) {
        load_web_value(session, element)?;
    }
    rows.into_iter().try_for_each(|index| measure_row(session, elements[index]))
}

/// Assembles the value of an editable web region. Its text is in the paragraphs inside it, each of
/// which has its own offsets.
fn load_web_value(session: &mut Session, field: &mut Element) -> Result<()> {
    session.quirks.correct_web_value(session, field)?;
    // The list that a combo box owns is no part of its text.
    if let Some(value) = field.value.as_mut().filter(|_| field.role == Role::Combobox) {
        value.retain(|character| character != MARK);
    }
    if field.role == Role::Textbox && field.value.as_ref().is_some_and(|value| value.contains(MARK))
    {
        let text_range = text::read(session, field, 0..Element::MAX_VALUE_CHARS)?;
        field.length = Some(text_range.length).filter(|&length| length > Element::MAX_VALUE_CHARS);
        field.value = Some(text_range.text);
        field.selection = text_range.selection;
        field.loaded |= Fields::SELECTION;
    }
    Ok(())
}

/// Sets the bounds of a synthetic row, which extends from its first cell to its last.
fn measure_row(session: &mut Session, row: &mut Element) -> Result<()> {
    let (table, number) = match locate_row(session, row) {
        Ok(Some(place)) => place,
        Err(error) if error.code() != Code::Stale => return Err(error),
        _ => return Ok(()),
    };
    let columns = session.query_one(Call::get(&table, TABLE, "NColumns"))?.count().unwrap_or(1);
    let cell = |column| get_cell(&table, number, column);
    let last = if row.has(Traits::SHEET) { 0 } else { to_i32(columns) - 1 };
    let ends = session.query([cell(0), cell(last)])?;
    let calls: Vec<_> =
        ends.iter().filter_map(|end| Some(session.quirks.extents(&end.key()?))).collect();
    let ends = session.query_all(&calls)?;
    // A cell in a hidden column has no size and an arbitrary position.
    let ends = ends.iter().filter_map(|end| parse_bounds(row, end));
    row.bounds = ends.reduce(|a, b| {
        if a.is_empty() {
            b
        } else if b.is_empty() {
            a
        } else {
            a.union(b)
        }
    });
    Ok(())
}
