//! Assembles text that is spread over many objects, as in an editable region, a web page or a
//! Writer document.

use std::ops::Range;

use a11y_core::backend::{Delivery, TextRange};
use a11y_core::text::{characters, in_characters, in_units};
use a11y_core::{Branch, Code, Element, Error, Result, Role, States, Traits};
use atspi::{Role as Native, State};

use crate::call::{ACCESSIBLE, Arguments, Call, Key, Reply, TEXT, address, int};
use crate::fields::get_text;
use crate::hypertext::{Embedded, MARK, Piece, interleave, without_padding};
use crate::link::Session;
use crate::node::{Interfaces, NativeStates};

const MAX_OBJECTS: usize = 50_000;

/// A part of the whole text. A line break or an image's name has no object.
struct Stretch {
    /// The object that holds this text, and the offset in it.
    object: Option<(Key, usize)>,
    text: String,
}

/// A segment that has an object, with its position in the whole text.
struct Placed<'a> {
    key: &'a Key,
    /// Where the segment starts in its object, in the app's units.
    offset: usize,
    /// The segment's character range in the whole text.
    whole: Range<usize>,
    /// The segment's text if the app counts UTF-16 units, and otherwise empty.
    text: &'a str,
}

impl Placed<'_> {
    /// Converts an offset in the whole text to an offset in the object.
    fn own(&self, at: usize) -> usize {
        let before = at - self.whole.start;
        let wide = self.text.chars().take(before).filter(|character| character.len_utf16() > 1);
        self.offset + before + wide.count()
    }

    /// Converts an offset in the object to an offset in the whole text, clamped to the segment.
    fn in_whole(&self, own: usize) -> usize {
        let before = in_characters(self.text, &(0..own.saturating_sub(self.offset))).end;
        (self.whole.start + before).min(self.whole.end)
    }
}

#[derive(Default)]
struct Object {
    key: Key,
    text: Option<String>,
    name: String,
    is_block: bool,
    has_mark: bool,
    children: Vec<usize>,
}

impl Object {
    fn is_empty(&self) -> bool {
        self.text.as_deref().is_none_or(str::is_empty) && self.children.is_empty()
    }
}

/// A document and its text as far as it was read while a range of it was being selected.
#[derive(Default)]
struct Selected(Option<(Key, Spread)>);

/// The text of an element, assembled from all the objects that hold it.
#[derive(Default)]
struct Spread {
    stretches: Vec<Stretch>,
    /// The index of the first segment of the latest part. Only that part's objects still exist.
    latest: usize,
    /// The objects that the latest part was read from.
    tops: Vec<Key>,
    is_cut: bool,
    counts_units: bool,
    selected: Option<Range<usize>>,
    caret: Option<usize>,
}

fn is_block(role: Native) -> bool {
    use Native as N;
    let flows = matches!(
        role,
        N::Link | N::Static | N::Text | N::Image | N::Label | N::Subscript | N::Superscript
    );
    !flows
        && !matches!(
            role,
            N::Button
                | N::ToggleButton
                | N::Entry
                | N::ComboBox
                | N::CheckBox
                | N::RadioButton
                | N::Mark
        )
}

/// Reads `roots` and everything embedded in them, level by level. Also returns whether a limit cut
/// the read short.
fn objects(session: &mut Session, tops: Vec<Key>) -> Result<(Vec<Object>, bool)> {
    let mut all: Vec<_> = tops.into_iter().map(|key| Object { key, ..Object::default() }).collect();
    let mut level = 0..all.len();
    for _ in 0..Branch::DEPTH_LIMIT {
        let questions = |at: usize| {
            let key = &all[at].key;
            let [role, states, has] = ["GetRole", "GetState", "GetInterfaces"]
                .map(|member| Call::on(key, ACCESSIBLE, member));
            [role, states, has, Call::get(key, ACCESSIBLE, "Name")]
        };
        let replies = session.ask_all(&level.clone().flat_map(questions).collect::<Vec<_>>())?;
        let (mut with_text, mut opened) = (Vec::new(), Vec::new());
        for (at, replies) in level.clone().zip(replies.chunks(4)) {
            let role = replies[0].role();
            let is_shown = NativeStates::of(&replies[1])
                .is_some_and(|s| s.has(State::Visible) || role == Native::ScrollPane);
            let has: Interfaces = replies[2].get().unwrap_or_default();
            (all[at].is_block, all[at].has_mark) = (is_block(role), has.has_mark());
            if role != Native::PasswordText && is_shown {
                all[at].name = replies[3].property().unwrap_or_default();
                if has.contains(Interfaces::TEXT) { &mut with_text } else { &mut opened }.push(at);
            }
        }
        let question = |&at: &usize| get_text(&all[at].key, 0, -1);
        for (&at, reply) in with_text.iter().zip(session.ask_each(&with_text, question)?) {
            all[at].text = reply.get().map(without_padding);
            opened.extend(
                all[at].text.as_ref().is_some_and(|text| text.contains(MARK)).then_some(at),
            );
        }
        let question = |&at: &usize| Call::on(&all[at].key, ACCESSIBLE, "GetChildren");
        for (&at, reply) in opened.iter().zip(session.ask_each(&opened, question)?) {
            for key in reply.keys() {
                let child = all.len();
                all[at].children.push(child);
                all.push(Object { key, ..Object::default() });
            }
        }
        level = level.end..all.len();
        if level.is_empty() || all.len() > MAX_OBJECTS {
            break;
        }
    }
    Ok((all, !level.is_empty()))
}

impl Spread {
    /// Reads the text part by part. `after_part` runs after each part, and returns whether to
    /// continue.
    fn read(
        session: &mut Session,
        element: &Element,
        mut then: impl FnMut(&mut Session, &mut Self) -> Result<bool>,
    ) -> Result<Self> {
        let mut spread = Self { counts_units: session.quirks.counts_units(), ..Self::default() };
        let mut add = |session: &mut Session, tops: Vec<Key>| {
            spread.append(session, tops)?;
            then(session, &mut spread)
        };
        let is_whole = session.quirks.read_document(session, element, &mut add)?;
        spread.is_cut |= !is_whole;
        Ok(spread)
    }

    fn append(&mut self, session: &mut Session, tops: Vec<Key>) -> Result<()> {
        let (all, too_many) = objects(session, tops.clone())?;
        (self.latest, self.is_cut) = (self.stretches.len(), self.is_cut || too_many);
        for top in 0..tops.len() {
            if !self.stretches.is_empty() {
                self.push(None, "\n");
            }
            if all[top].is_empty() {
                self.push(Some((all[top].key.clone(), 0)), "");
            } else {
                self.add(&all, top);
            }
            self.stretches.pop_if(|last| last.object.is_none() && last.text == "\n");
        }
        self.tops = tops;
        Ok(())
    }

    /// Replaces the latest part with a new read of the same objects.
    fn reread_latest_part(&mut self, session: &mut Session) -> Result<()> {
        self.stretches.truncate(self.latest);
        let tops = std::mem::take(&mut self.tops);
        self.append(session, tops)
    }

    fn passage(self, range: Range<usize>) -> TextRange {
        let (whole, selection) = (self.text(), self.selected.or(self.caret.map(|at| at..at)));
        let text = characters(&whole, range).to_owned();
        TextRange { text, length: whole.chars().count(), selection, is_cut: self.is_cut }
    }

    fn push(&mut self, object: Option<(Key, usize)>, text: &str) {
        self.stretches.push(Stretch { object, text: text.to_owned() });
    }

    fn end_line(&mut self) {
        if self.stretches.last().is_some_and(|last| !last.text.ends_with('\n')) {
            self.push(None, "\n");
        }
    }

    fn add(&mut self, all: &[Object], at: usize) {
        let object = &all[at];
        let text = object.text.as_deref().unwrap_or_default();
        if object.is_empty() {
            return self.push(None, &object.name);
        }
        let embedded = |&child: &usize| Embedded {
            has_mark: all[child].has_mark,
            text: all[child].text.as_deref().unwrap_or_default(),
        };
        let mut children: Vec<_> = object.children.clone();
        // Chromium also lists plain text as children, which would duplicate it.
        if children.iter().filter(|&&child| all[child].has_mark).count()
            == text.matches(MARK).count()
            && !text.is_empty()
        {
            children.retain(|&child| all[child].has_mark);
        }
        for piece in interleave(text, &children.iter().map(embedded).collect::<Vec<_>>()) {
            match piece {
                Piece::Run(start, run) => {
                    let own =
                        if self.counts_units { in_units(text, &(0..start)).end } else { start };
                    self.push(Some((object.key.clone(), own)), run)
                }
                Piece::Child(child) if all[children[child]].is_block => {
                    self.end_line();
                    self.add(all, children[child]);
                    self.end_line();
                }
                Piece::Child(child) => self.add(all, children[child]),
            }
        }
    }

    fn text(&self) -> String {
        self.stretches.iter().map(|stretch| &*stretch.text).collect()
    }

    /// Locates the segments of the latest part.
    fn placed(&self) -> Vec<Placed<'_>> {
        let mut end = 0;
        let place = |stretch: &Stretch| {
            let start = end;
            end += stretch.text.chars().count();
            start..end
        };
        let ranges: Vec<_> = self.stretches.iter().map(place).collect();
        let all = self.stretches.iter().zip(ranges).skip(self.latest);
        all.filter_map(|(stretch, whole)| {
            let text = if self.counts_units { &*stretch.text } else { "" };
            stretch.object.as_ref().map(|(key, offset)| Placed {
                key,
                offset: *offset,
                whole,
                text,
            })
        })
        .collect()
    }

    fn note_selection(&mut self, session: &mut Session) -> Result<()> {
        let placed = self.placed();
        let questions = |Placed { key, .. }: &Placed| {
            [Call::on(key, TEXT, "GetNSelections"), Call::get(key, TEXT, "CaretOffset")]
        };
        let replies = session.ask_all(&placed.iter().flat_map(questions).collect::<Vec<_>>())?;
        let (mut selected, mut caret) = (self.selected.clone(), self.caret);
        for (stretch, replies) in placed.iter().zip(replies.chunks(2)) {
            let (key, inside) = (stretch.key, |at| stretch.in_whole(at));
            let own = stretch.offset..=stretch.own(stretch.whole.end);
            caret = replies[1].count().filter(|at| own.contains(at)).map(inside).or(caret);
            if replies[0].get::<i32>() > Some(0) {
                let part = selected_range(&session.ask_one(get_selection(key))?)
                    .map(|part| inside(part.start)..inside(part.end));
                if let Some(part) = part.filter(|part| !part.is_empty()) {
                    selected = Some(selected.map_or(part.start, |so_far| so_far.start)..part.end);
                }
            }
        }
        (self.selected, self.caret) = (selected, caret);
        Ok(())
    }
}

pub(crate) fn get_selection(key: &Key) -> Call {
    Call::on(key, TEXT, "GetSelection").with(Arguments::Index(0))
}

/// Decodes a reply to `GetSelection`. Returns `None` for an empty range.
pub(crate) fn selected_range(reply: &Reply) -> Option<Range<usize>> {
    let (a, b): (i32, i32) = reply.get()?;
    Some(a.min(b).try_into().ok()?..a.max(b).try_into().ok()?)
        .filter(|range: &Range<usize>| !range.is_empty())
}

fn add_selection(key: &Key, range: &Range<usize>) -> Call {
    Call::on(key, TEXT, "AddSelection").with(Arguments::Pair(int(range.start), int(range.end)))
}

fn select_in(session: &mut Session, key: &Key, range: &Range<usize>) -> Result<Delivery> {
    let (start, end) = (int(range.start), int(range.end));
    // Placing the caret also scrolls it into view, and clears any other selection.
    let placed =
        session.command(Call::on(key, TEXT, "SetCaretOffset").with(Arguments::Index(start)))?;
    if range.is_empty() {
        return Ok(placed);
    }
    match session
        .command(Call::on(key, TEXT, "SetSelection").with(Arguments::Triple(0, start, end)))?
    {
        Delivery::Refused => session.command(add_selection(key, range)),
        accepted => Ok(accepted),
    }
}

fn is_spread(element: &Element) -> bool {
    element.has(Traits::WEB) || element.role == Role::Document
}

pub(crate) fn select(
    session: &mut Session,
    element: &Element,
    range: &Range<usize>,
) -> Result<Delivery> {
    if !is_spread(element) {
        let own = if session.quirks.counts_units() {
            in_units(&read(session, element, 0..range.end)?.text, range)
        } else {
            range.clone()
        };
        return select_in(session, address(element), &own);
    }
    let mut delivery = Delivery::Refused;
    let spread = Spread::read(session, element, |session, spread| {
        delivery = select_in_latest_part(session, spread, range, delivery)?;
        Ok(spread.placed().last().is_none_or(|last| last.whole.end < range.end))
    })?;
    if element.has(Traits::SCROLLS_TO_READ) {
        session.link.caches.get::<Selected>().0 = Some((address(element).clone(), spread));
    }
    Ok(delivery)
}

/// Reads a range that was just selected. If the view in which it was selected holds all of it, only
/// that view is read. Otherwise the whole text is.
pub(crate) fn read_selected(
    session: &mut Session,
    element: &Element,
    range: Range<usize>,
) -> Result<TextRange> {
    if let Some((document, mut spread)) = session.link.caches.get::<Selected>().0.take()
        && document == *address(element)
    {
        spread.reread_latest_part(session)?;
        spread.note_selection(session)?;
        let passage = TextRange { is_cut: true, ..spread.passage(range.clone()) };
        if passage.selection.as_ref() == Some(&range) {
            return Ok(passage);
        }
    }
    read(session, element, range)
}

pub(crate) fn read(
    session: &mut Session,
    element: &Element,
    range: Range<usize>,
) -> Result<TextRange> {
    let unreadable = || Error::new(Code::Unsupported, "the app does not give this element's text");
    if element.is(States::PASSWORD) {
        return Err(unreadable());
    }
    if is_spread(element) {
        let spread = Spread::read(session, element, |session, spread| {
            spread.note_selection(session).map(|()| true)
        })?;
        return Ok(spread.passage(range));
    }
    let (key, counts_units) = (address(element), session.quirks.counts_units());
    let asked = [
        Call::get(key, TEXT, "CharacterCount"),
        Call::get(key, TEXT, "CaretOffset"),
        get_selection(key),
    ];
    let [length, caret, selection] = session.ask(asked)?;
    let length = length.count().ok_or_else(unreadable)?;
    let selection = selected_range(&selection).or(caret.count().map(|at| at..at));
    let mut part = |Range { start, end }: Range<usize>| {
        let part = get_text(key, int(start.min(length)), int(end.min(length)));
        session.ask_one(part)?.get().map(without_padding).ok_or_else(unreadable)
    };
    if !counts_units {
        return Ok(TextRange { text: part(range)?, length, selection, is_cut: false });
    }
    let whole = part(0..length)?;
    Ok(TextRange {
        text: characters(&whole, range).to_owned(),
        length: whole.chars().count(),
        selection: selection.map(|own| in_characters(&whole, &own)),
        is_cut: false,
    })
}

/// Selects the portion of `range` that lies in the latest part of the text. `delivery` is the
/// result for the earlier parts.
fn select_in_latest_part(
    session: &mut Session,
    spread: &Spread,
    range: &Range<usize>,
    mut delivery: Delivery,
) -> Result<Delivery> {
    let mut parts = Vec::<(&Key, Range<usize>)>::new();
    for stretch in spread.placed() {
        let (key, whole) = (stretch.key, &stretch.whole);
        let (start, end) = (range.start.max(whole.start), range.end.min(whole.end));
        if start < end || (range.is_empty() && start == end && parts.is_empty()) {
            let own = stretch.own(start)..stretch.own(end);
            // Anything embedded between two segments of one object is selected along with them.
            match parts.iter().position(|(outer, _)| *outer == key) {
                Some(at) => {
                    parts.truncate(at + 1);
                    parts[at].1.end = own.end;
                }
                None => parts.push((key, own)),
            }
        }
    }
    for (key, own) in parts {
        delivery = match delivery {
            Delivery::Refused => select_in(session, key, &own)?,
            Delivery::Accepted => session.command(add_selection(key, &own)).map(|_| delivery)?,
        };
    }
    Ok(delivery)
}
