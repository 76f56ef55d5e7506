//! The parts of an element that are read only when needed.

use std::collections::HashMap;

use a11y_core::text::{clip, in_characters};
use a11y_core::{Element, Fields, Handle, InWindow, Point, Result, Role, States, Traits};

use crate::call::{
    ACCESSIBLE, Arguments, Batch, COMPONENT, Call, Key, Reply, TABLE, TEXT, VALUE, address, int,
};
use crate::grid::{cell_at, parse_row};
use crate::hypertext::{MARK, parse_run};
use crate::link::Session;
use crate::node::{NativeStates, bounds};
use crate::passage::{self, get_selection, selected_range};
use crate::toolkit::{SCREEN, Toolkit, gecko, office, qt};

const LABELLED_BY: u32 = 2;

fn has_text(element: &Element) -> bool {
    let typed_into = matches!(element.role, Role::Textbox | Role::Spinbutton);
    element.traits.contains(Traits::TEXT) && (typed_into || element.is(States::EDITABLE))
}

pub(crate) fn get_text(key: &Key, start: i32, end: i32) -> Call {
    Call::on(key, TEXT, "GetText").with(Arguments::Pair(start, end))
}

fn keep_text(element: &mut &mut Element, reply: &Reply) {
    let Some(text) = reply.get().map(gecko::without_padding) else { return };
    // A GTK 3 spin button has no text until it is first drawn as enabled.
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

pub(crate) fn load(
    session: &mut Session,
    elements: &mut [&mut Element],
    fields: Fields,
) -> Result<()> {
    let toolkit = session.toolkit;
    let mut batch = Batch::<&mut Element>::new();
    let (mut long_texts, mut rows, mut selections) = (Vec::new(), Vec::new(), Vec::new());
    for (at, element) in elements.iter().enumerate() {
        let (key, lacks) = (address(element), element.lacks(fields));
        if let Some((object, run)) = parse_run(key).filter(|_| lacks.contains(Fields::BOUNDS)) {
            // Firefox counts the character at the end too.
            let end = run.end - usize::from(toolkit == Toolkit::Gecko && run.len() > 1);
            let extents = Call::on(&object, TEXT, "GetRangeExtents").with(Arguments::Point(
                int(run.start),
                int(end),
                SCREEN,
            ));
            batch.add(at, extents, |element, reply| element.bounds = bounds(element, reply));
        }
        if key.contains('#') {
            rows.extend(lacks.contains(Fields::BOUNDS).then_some(at));
            continue;
        }
        if lacks.contains(Fields::FORMULA) {
            batch.add(at, attributes(key), office::sheet::keep_formula);
        }
        if lacks.contains(Fields::VALUE) {
            if element.traits.contains(Traits::NUMBER) {
                batch.add(at, Call::get(key, VALUE, "CurrentValue"), |element, reply| {
                    element.number = reply.property().filter(|number: &f64| number.is_finite());
                    // Toolkits keep single precision, whose tail is noise in a double.
                    let shown = |n: f64| {
                        if n.fract() == 0.0 { n.to_string() } else { (n as f32).to_string() }
                    };
                    element.value = element.number.map(shown);
                });
            }
            if has_text(element) && element.is(States::MULTILINE) {
                long_texts.push(at);
                batch.add(at, Call::get(key, TEXT, "CharacterCount"), |e, r| e.length = r.count());
            } else if has_text(element) {
                batch.add(at, get_text(key, 0, toolkit.end_of_text()), keep_text);
            }
            // Chromium's text of a number field can stay as it was before the last key.
            if toolkit == Toolkit::Chromium
                && element.role == Role::Spinbutton
                && element.is(States::EDITABLE)
            {
                batch.add(at, attributes(key), |element, reply| {
                    element.value = Some(attribute(reply, &["valuetext"]))
                        .filter(|text| !text.is_empty())
                        .or(element.value.take());
                });
            }
        }
        if lacks.contains(Fields::BOUNDS) {
            batch.add(at, toolkit.extents(key), |element, reply| {
                element.bounds = bounds(element, reply)
            });
        }
        if lacks.contains(Fields::BOUNDS) && toolkit == Toolkit::Office {
            office::unshift(&mut batch, at, key);
        }
        // Qt names a labelled field itself, except a combo box.
        let named_by_qt = toolkit == Toolkit::Qt && element.role != Role::Combobox;
        if lacks.contains(Fields::LABELLED_BY) && !named_by_qt {
            batch.add(at, Call::on(key, ACCESSIBLE, "GetRelationSet"), |element, reply| {
                let app = element.handle.app;
                element.labelled_by = reply.related(LABELLED_BY).map(|key| Handle { app, key });
            });
        }
        if lacks.contains(Fields::DESCRIPTION) && toolkit == Toolkit::Qt {
            batch.add(at, Call::get(key, ACCESSIBLE, "Description"), |element, reply| {
                element.description = qt::without_markup(reply.property().unwrap_or_default());
            });
        } else if lacks.contains(Fields::DESCRIPTION) {
            batch.add(at, Call::get(key, ACCESSIBLE, "Description"), |element, reply| {
                element.description = reply.property().unwrap_or_default();
            });
        }
        if lacks.contains(Fields::PLACEHOLDER) && has_text(element) {
            batch.add(at, attributes(key), |element, reply| {
                element.placeholder = attribute(reply, &["placeholder-text", "placeholder"]);
            });
        }
        if lacks.contains(Fields::ID) && (toolkit == Toolkit::Chromium || element.has(Traits::WEB))
        {
            batch.add(at, attributes(key), |element, reply| element.id = attribute(reply, &["id"]));
        } else if lacks.contains(Fields::ID) {
            batch.add(at, Call::get(key, ACCESSIBLE, "AccessibleId"), |element, reply| {
                element.id = reply.property().unwrap_or_default();
            });
        }
        if lacks.contains(Fields::SELECTION) && has_text(element) {
            selections.push(at);
            batch.add(at, Call::get(key, TEXT, "CaretOffset"), |element, reply| {
                element.selection = reply.count().map(|caret| caret..caret);
            });
            batch.add(at, get_selection(key), |element, reply| {
                element.selection = selected_range(reply).or(element.selection.take());
            });
        }
    }
    session.run(batch, elements)?;
    // Qt gives nothing for a range that runs past the end, so the length comes first.
    let mut batch = Batch::<&mut Element>::new();
    for at in long_texts {
        let end =
            elements[at].length.map_or(toolkit.end_of_text(), |n| int(n.min(Element::VALUE_LIMIT)));
        batch.add(at, get_text(address(elements[at]), 0, end), keep_text);
    }
    session.run(batch, elements)?;
    for at in selections.into_iter().filter(|_| toolkit.counts_units()) {
        let Element { value, selection, .. } = &mut *elements[at];
        *selection =
            selection.take().map(|own| in_characters(value.as_deref().unwrap_or_default(), &own));
    }
    for element in elements.iter_mut().filter(|element| element.has(Traits::WEB)) {
        flatten(session, element)?;
    }
    rows.into_iter().try_for_each(|at| measure_row(session, elements[at]))
}

/// The text of an editable region is in the paragraphs inside it, whose offsets are their own.
fn flatten(session: &mut Session, field: &mut Element) -> Result<()> {
    // WebKit ends a region's last paragraph with a line break of its own.
    if field.role == Role::Textbox
        && session.toolkit == Toolkit::Gtk3
        && field.value.as_ref().is_some_and(|value| value.ends_with('\n'))
        && attribute(&session.ask_one(attributes(address(field)))?, &["tag"]) != "textarea"
    {
        field.value.as_mut().map(String::pop);
    }
    if field.role == Role::Textbox && field.value.as_ref().is_some_and(|value| value.contains(MARK))
    {
        let passage = passage::read(session, field, 0..Element::VALUE_LIMIT)?;
        field.length = Some(passage.length).filter(|&length| length > Element::VALUE_LIMIT);
        (field.value, field.selection) = (Some(passage.text), passage.selection);
        field.known |= Fields::SELECTION;
    }
    Ok(())
}

/// A row that we made up reaches from its first cell to its last.
fn measure_row(session: &mut Session, row: &mut Element) -> Result<()> {
    let Some((table, number)) = parse_row(&row.handle.key) else { return Ok(()) };
    let columns = session.ask_one(Call::get(&table, TABLE, "NColumns"))?.count().unwrap_or(1);
    let cell = |column| cell_at(&table, int(number), column);
    let last = if row.has(Traits::SHEET) { 0 } else { int(columns) - 1 };
    let ends = session.ask([cell(0), cell(last)])?;
    let calls: Vec<_> =
        ends.iter().filter_map(|end| Some(session.toolkit.extents(&end.key()?))).collect();
    let ends = session.ask_all(&calls)?;
    row.bounds = ends.iter().filter_map(|end| bounds(row, end)).reduce(|a, b| a.union(b));
    Ok(())
}

pub(crate) fn attributes(key: &Key) -> Call {
    Call::on(key, ACCESSIBLE, "GetAttributes")
}

/// The first of `names` in a reply to [`attributes`].
pub(crate) fn attribute(reply: &Reply, names: &[&str]) -> String {
    let mut all: HashMap<String, String> = reply.get().unwrap_or_default();
    names.iter().find_map(|name| all.remove(*name)).unwrap_or_default()
}

pub(crate) fn exist(session: &mut Session, handles: &[&Handle]) -> Result<Vec<bool>> {
    let state = |handle: &&Handle| Call::on(&handle.key, ACCESSIBLE, "GetState");
    let replies = session.ask_each(handles, state)?;
    Ok(replies.iter().map(|reply| NativeStates::of(reply).is_some()).collect())
}

pub(crate) fn at_point(
    session: &mut Session,
    window: &Element,
    point: Point<InWindow>,
) -> Result<Vec<Handle>> {
    // LibreOffice's own objects and its GTK widgets do not agree on where a point is.
    if session.toolkit == Toolkit::Office {
        return Ok(Vec::new());
    }
    let point = session.toolkit.point(window, point.x, point.y);
    let mut keys = vec![window.handle.key.clone()];
    // Some toolkits answer with the innermost element, and some go down one level at a time.
    while let Some(outer) = keys.last().filter(|_| keys.len() < 64) {
        let call = Call::on(outer, COMPONENT, "GetAccessibleAtPoint").with(point.clone());
        match session.ask_one(call)?.key().filter(|inner| !keys.contains(inner)) {
            Some(inner) => keys.push(inner),
            None => break,
        }
    }
    Ok(keys.into_iter().skip(1).map(|key| session.handle(key)).collect())
}
