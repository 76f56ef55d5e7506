//! Loads the fields of an element that are read only on demand.

use std::collections::HashMap;
use std::ops::Range;

use a11y_core::text::{clip, in_characters};
use a11y_core::{Code, Element, Fields, Handle, InWindow, Point, Result, Role, States, Traits};

use crate::call::{
    ACCESSIBLE, Arguments, Batch, COMPONENT, Call, Key, Reply, SCREEN, TABLE, TEXT, VALUE, address,
    int,
};
use crate::grid::{cell_at, locate_row};
use crate::hypertext::{MARK, parse_run, without_padding};
use crate::link::Session;
use crate::node::{NativeStates, bounds};
use crate::passage::{self, get_selection, selected_range};
use crate::quirks::Quirks;

pub(crate) const LABELLED_BY: u32 = 2;

fn has_text(element: &Element) -> bool {
    let typed_into = matches!(element.role, Role::Textbox | Role::Spinbutton);
    element.traits.contains(Traits::TEXT) && (typed_into || element.is(States::EDITABLE))
}

pub(crate) fn get_text(key: &Key, start: i32, end: i32) -> Call {
    Call::on(key, TEXT, "GetText").with(Arguments::Pair(start, end))
}

fn keep_text(element: &mut &mut Element, reply: &Reply) {
    let Some(text) = reply.get().map(without_padding) else { return };
    // A GTK 3 spin button has no text until it has been drawn in the enabled state.
    if text.is_empty() && element.is(States::DISABLED) && element.number.is_some() {
        return;
    }
    let start = clip(&text, Element::VALUE_LIMIT);
    if start.len() < text.len() {
        element.length = Some(text.chars().count());
    }
    element.length.take_if(|length| *length <= Element::VALUE_LIMIT);
    element.value = Some(start.to_owned());
}

/// Collects the calls that will read the fields of one element.
pub(crate) struct Request<'a, 'e> {
    pub(crate) element: &'a Element,
    quirks: &'static dyn Quirks,
    batch: &'a mut Batch<&'e mut Element>,
    at: usize,
}

impl<'e> Request<'_, 'e> {
    /// Adds a call. Replies are applied in the order of their calls, so a later reply can correct
    /// an earlier one.
    pub(crate) fn add(&mut self, call: Call, apply: fn(&mut &'e mut Element, &Reply)) {
        self.batch.add(self.at, call, apply);
    }

    pub(crate) fn run_bounds(&mut self, object: &Key, run: Range<usize>) {
        let range = Arguments::Point(int(run.start), int(run.end), SCREEN);
        self.add(Call::on(object, TEXT, "GetRangeExtents").with(range), |element, reply| {
            element.bounds = bounds(element, reply);
        });
    }

    pub(crate) fn id_from_attributes(&mut self) {
        self.add(attributes(address(self.element)), |element, reply| {
            element.id = attribute(reply, &["id"]);
        });
    }

    /// Adds the calls that read `field` as the specification describes.
    pub(crate) fn standard(&mut self, field: Fields) {
        let (element, key) = (self.element, address(self.element));
        match field {
            Fields::VALUE => self.value(),
            Fields::BOUNDS => match parse_run(key) {
                Some((object, run)) => self.run_bounds(&object, run),
                None => self.add(self.quirks.extents(key), |element, reply| {
                    element.bounds = bounds(element, reply);
                }),
            },
            Fields::LABELLED_BY => {
                self.add(Call::on(key, ACCESSIBLE, "GetRelationSet"), |element, reply| {
                    let app = element.handle.app;
                    element.labelled_by = reply.related(LABELLED_BY).map(|key| Handle { app, key });
                });
            }
            Fields::DESCRIPTION => {
                self.add(Call::get(key, ACCESSIBLE, "Description"), |element, reply| {
                    element.description = reply.property().unwrap_or_default();
                });
            }
            Fields::PLACEHOLDER if has_text(element) => {
                self.add(attributes(key), |element, reply| {
                    element.placeholder = attribute(reply, &["placeholder-text", "placeholder"]);
                });
            }
            Fields::ID if element.has(Traits::WEB) => self.id_from_attributes(),
            Fields::ID => self.add(Call::get(key, ACCESSIBLE, "AccessibleId"), |element, reply| {
                element.id = reply.property().unwrap_or_default();
            }),
            Fields::SELECTION if has_text(element) => {
                self.add(Call::get(key, TEXT, "CaretOffset"), |element, reply| {
                    element.selection = reply.count().map(|caret| caret..caret);
                });
                self.add(get_selection(key), |element, reply| {
                    element.selection = selected_range(reply).or(element.selection.take());
                });
            }
            _ => {}
        }
    }

    fn value(&mut self) {
        let (element, key) = (self.element, address(self.element));
        if element.traits.contains(Traits::NUMBER) {
            self.add(Call::get(key, VALUE, "CurrentValue"), |element, reply| {
                element.number = reply.property().filter(|number: &f64| number.is_finite());
                // Toolkits store single precision, so the extra digits of a double are noise.
                let shown =
                    |n: f64| if n.fract() == 0.0 { n.to_string() } else { (n as f32).to_string() };
                element.value = element.number.map(shown);
            });
        }
        if has_long_text(element) {
            self.add(Call::get(key, TEXT, "CharacterCount"), |e, reply| e.length = reply.count());
        } else if has_text(element) {
            self.add(get_text(key, 0, self.quirks.end_of_text()), keep_text);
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
    let (mut long_texts, mut rows, mut selections) = (Vec::new(), Vec::new(), Vec::new());
    for (at, element) in elements.iter().enumerate() {
        let (key, lacks) = (address(element), element.lacks(fields));
        let mut request = Request { element, quirks, batch: &mut batch, at };
        // The app has no object for a synthetic element, so only its bounds can be read.
        if key.contains('#') {
            match parse_run(key) {
                _ if !lacks.contains(Fields::BOUNDS) => {}
                Some(_) => quirks.request_field(&mut request, Fields::BOUNDS),
                None => rows.push(at),
            }
            continue;
        }
        lacks.iter().for_each(|field| quirks.request_field(&mut request, field));
        long_texts.extend((lacks.contains(Fields::VALUE) && has_long_text(element)).then_some(at));
        selections.extend((lacks.contains(Fields::SELECTION) && has_text(element)).then_some(at));
    }
    session.run(batch, elements)?;
    // An app may return nothing for a range that runs past the end of the text, so long texts are
    // read only now that their lengths are known.
    let mut batch = Batch::<&mut Element>::new();
    for at in long_texts {
        let end =
            elements[at].length.map_or(quirks.end_of_text(), |n| int(n.min(Element::VALUE_LIMIT)));
        batch.add(at, get_text(address(elements[at]), 0, end), keep_text);
    }
    session.run(batch, elements)?;
    for at in selections.into_iter().filter(|_| quirks.counts_units()) {
        let Element { value, selection, .. } = &mut *elements[at];
        *selection =
            selection.take().map(|own| in_characters(value.as_deref().unwrap_or_default(), &own));
    }
    for element in elements.iter_mut().filter(|element| element.has(Traits::WEB)) {
        flatten(session, element)?;
    }
    rows.into_iter().try_for_each(|at| measure_row(session, elements[at]))
}

/// Assembles the value of an editable web region. Its text is in the paragraphs inside it, each of
/// which has its own offsets.
fn flatten(session: &mut Session, field: &mut Element) -> Result<()> {
    session.quirks.correct_web_value(session, field)?;
    if field.role == Role::Textbox && field.value.as_ref().is_some_and(|value| value.contains(MARK))
    {
        let passage = passage::read(session, field, 0..Element::VALUE_LIMIT)?;
        field.length = Some(passage.length).filter(|&length| length > Element::VALUE_LIMIT);
        (field.value, field.selection) = (Some(passage.text), passage.selection);
        field.known |= Fields::SELECTION;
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
    let columns = session.ask_one(Call::get(&table, TABLE, "NColumns"))?.count().unwrap_or(1);
    let cell = |column| cell_at(&table, number, column);
    let last = if row.has(Traits::SHEET) { 0 } else { int(columns) - 1 };
    let ends = session.ask([cell(0), cell(last)])?;
    let calls: Vec<_> =
        ends.iter().filter_map(|end| Some(session.quirks.extents(&end.key()?))).collect();
    let ends = session.ask_all(&calls)?;
    // A cell in a hidden column has no size and an arbitrary position.
    let ends = ends.iter().filter_map(|end| bounds(row, end));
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

pub(crate) fn attributes(key: &Key) -> Call {
    Call::on(key, ACCESSIBLE, "GetAttributes")
}

/// The value of the first of `names` that is present in a reply to `GetAttributes`.
pub(crate) fn attribute(reply: &Reply, names: &[&str]) -> String {
    let mut all: HashMap<String, String> = reply.get().unwrap_or_default();
    names.iter().find_map(|name| all.remove(*name)).unwrap_or_default()
}

pub(crate) fn exist(session: &mut Session, handles: &[&Handle]) -> Result<Vec<bool>> {
    let state = |handle: &&Handle| Call::on(&handle.key, ACCESSIBLE, "GetState");
    let replies = session.ask_each(handles, state)?;
    Ok(replies.iter().map(|reply| NativeStates::of(reply).is_some()).collect())
}

const MAX_HIT_DEPTH: usize = 64;

pub(crate) fn at_point(
    session: &mut Session,
    window: &Element,
    point: Point<InWindow>,
) -> Result<Vec<Handle>> {
    let point = session.quirks.point(window, point.x, point.y);
    let mut keys = vec![window.handle.key.clone()];
    // Some toolkits return the innermost object, and others descend one level for each call.
    while let Some(outer) = keys.last().filter(|_| keys.len() < MAX_HIT_DEPTH) {
        let call = Call::on(outer, COMPONENT, "GetAccessibleAtPoint").with(point.clone());
        match session.ask_one(call)?.key().filter(|inner| !keys.contains(inner)) {
            Some(inner) => keys.push(inner),
            None => break,
        }
    }
    Ok(keys.into_iter().skip(1).map(|key| session.handle(key)).collect())
}
