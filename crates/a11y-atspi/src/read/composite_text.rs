//! Assembles text that is spread over many objects, as in an editable region, a web page or a
//! Writer document.

use std::ops::Range;

use a11y_core::backend::TextRange;
use a11y_core::text::{from_utf16_range, slice_chars, to_utf16_range};
use a11y_core::{Branch, Element, Result, Traits};
use atspi::{Role as Native, State};
use foldhash::{HashMap, HashSet};

use crate::model::hypertext::{Embedded, MARK, Piece, interleave, parts_outside, without_padding};
use crate::protocol::call::{Call, get_selection, get_text};
use crate::protocol::constants::{ACCESSIBLE, TEXT};
use crate::protocol::flags::{Interfaces, NativeStates};
use crate::protocol::key::Key;
use crate::protocol::reply::parse_selection;
use crate::session::context::Session;

const MAX_OBJECTS: usize = 50_000;

/// What the objects of the part being read report, although it does not belong to their text. A
/// toolkit sets it before it hands over each part.
#[derive(Default)]
pub(crate) struct Omitted {
    /// Ranges of an object's characters, in order.
    pub(crate) characters: HashMap<Key, Vec<Range<usize>>>,
    /// Texts to take in place of those that the objects report, with the same offsets.
    pub(crate) texts: HashMap<Key, String>,
    /// Whether some of those characters are tracked deletions.
    pub(crate) has_deletions: bool,
    pub(crate) objects: HashSet<Key>,
    /// The objects whose caret is not that of the whole text.
    pub(crate) carets: HashSet<Key>,
}

/// A part of the whole text. A line break or an image's name has no object.
struct Segment {
    /// The object that holds this text, and the offset in it.
    object: Option<(Key, usize)>,
    text: String,
}

/// A segment that has an object, with its position in the whole text.
pub(crate) struct LocatedSegment<'a> {
    pub(crate) key: &'a Key,
    /// Where the segment starts in its object, in the app's units.
    offset: usize,
    /// The segment's character range in the whole text.
    pub(crate) whole: Range<usize>,
    /// The segment's text if the app counts UTF-16 units, and otherwise empty.
    text: &'a str,
}

impl LocatedSegment<'_> {
    /// Converts an offset in the whole text to an offset in the object.
    pub(crate) fn to_object_offset(&self, offset: usize) -> usize {
        let before = offset - self.whole.start;
        let wide = self.text.chars().take(before).filter(|character| character.len_utf16() > 1);
        self.offset + before + wide.count()
    }

    /// Converts an offset in the object to an offset in the whole text, clamped to the segment.
    fn to_text_offset(&self, offset: usize) -> usize {
        let before = from_utf16_range(self.text, &(0..offset.saturating_sub(self.offset))).end;
        (self.whole.start + before).min(self.whole.end)
    }
}

#[derive(Default)]
struct TextObject {
    key: Key,
    text: Option<String>,
    omitted: Vec<Range<usize>>,
    name: String,
    is_block: bool,
    has_mark: bool,
    children: Vec<usize>,
}

impl TextObject {
    fn is_empty(&self) -> bool {
        self.text.as_deref().is_none_or(str::is_empty) && self.children.is_empty()
    }
}

/// The text of an element, assembled from all the objects that hold it.
#[derive(Default)]
pub(crate) struct CompositeText {
    segments: Vec<Segment>,
    /// The index of the first segment of the latest part. Only that part's objects still exist.
    latest: usize,
    /// The objects that the latest part was read from.
    roots: Vec<Key>,
    is_cut: bool,
    omits_deletions: bool,
    uses_utf16_offsets: bool,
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
fn read_objects(session: &mut Session, roots: Vec<Key>) -> Result<(Vec<TextObject>, bool)> {
    let mut all: Vec<_> =
        roots.into_iter().map(|key| TextObject { key, ..TextObject::default() }).collect();
    let mut level = 0..all.len();
    for _ in 0..Branch::MAX_DEPTH {
        let queries = |index: usize| {
            let key = &all[index].key;
            let [role, states, has] = ["GetRole", "GetState", "GetInterfaces"]
                .map(|member| Call::on(key, ACCESSIBLE, member));
            [role, states, has, Call::get(key, ACCESSIBLE, "Name")]
        };
        let replies = session.query_all(&level.clone().flat_map(queries).collect::<Vec<_>>())?;
        let mut with_text = Vec::new();
        let mut opened = Vec::new();
        for (index, replies) in level.clone().zip(replies.chunks(4)) {
            let role = replies[0].role();
            let is_shown = NativeStates::of(&replies[1])
                .is_some_and(|s| s.has(State::Visible) || role == Native::ScrollPane);
            let has: Interfaces = replies[2].get().unwrap_or_default();
            all[index].is_block = is_block(role);
            all[index].has_mark = has.has_mark();
            if role != Native::PasswordText && is_shown {
                all[index].name = replies[3].property().unwrap_or_default();
                if has.contains(Interfaces::TEXT) { &mut with_text } else { &mut opened }
                    .push(index);
            }
        }
        let query = |&index: &usize| get_text(&all[index].key, 0, -1);
        for (&index, reply) in with_text.iter().zip(session.query_each(&with_text, query)?) {
            let Omitted { characters, texts, .. } = session.app.caches.get();
            all[index].text =
                texts.remove(&all[index].key).or_else(|| reply.get()).map(without_padding);
            all[index].omitted = characters.get(&all[index].key).cloned().unwrap_or_default();
            opened.extend(
                all[index].text.as_ref().is_some_and(|text| text.contains(MARK)).then_some(index),
            );
        }
        let query = |&index: &usize| Call::on(&all[index].key, ACCESSIBLE, "GetChildren");
        for (&index, reply) in opened.iter().zip(session.query_each(&opened, query)?) {
            let Omitted { objects, .. } = session.app.caches.get();
            for key in reply.keys().into_iter().filter(|key| !objects.contains(key)) {
                let child = all.len();
                all[index].children.push(child);
                all.push(TextObject { key, ..TextObject::default() });
            }
        }
        level = level.end..all.len();
        if level.is_empty() || all.len() > MAX_OBJECTS {
            break;
        }
    }
    Ok((all, !level.is_empty()))
}

impl CompositeText {
    /// Reads the text part by part. `after_part` runs after each part, and returns whether to
    /// continue.
    pub(crate) fn read(
        session: &mut Session,
        element: &Element,
        mut after_part: impl FnMut(&mut Session, &mut Self) -> Result<bool>,
    ) -> Result<Self> {
        let mut composite =
            Self { uses_utf16_offsets: session.quirks.uses_utf16_offsets(), ..Self::default() };
        let mut add = |session: &mut Session, roots: Vec<Key>| {
            composite.append(session, roots)?;
            after_part(session, &mut composite)
        };
        let is_whole = session.quirks.read_document(session, element, &mut add)?;
        composite.is_cut |= !is_whole;
        // An editor's last line break only gives its last line a height.
        if let Some(last) = composite.segments.last_mut()
            && element.has(Traits::EDITOR)
            && last.text.ends_with('\n')
        {
            last.text.pop();
        }
        Ok(composite)
    }

    fn append(&mut self, session: &mut Session, roots: Vec<Key>) -> Result<()> {
        let (all, too_many) = read_objects(session, roots.clone())?;
        self.latest = self.segments.len();
        self.is_cut |= too_many;
        self.omits_deletions |= session.app.caches.get::<Omitted>().has_deletions;
        for root in 0..roots.len() {
            if !self.segments.is_empty() {
                self.push(None, "\n");
            }
            if all[root].is_empty() {
                self.push(Some((all[root].key.clone(), 0)), "");
            } else {
                self.add(&all, root);
            }
            self.segments.pop_if(|last| last.object.is_none() && last.text == "\n");
        }
        self.roots = roots;
        Ok(())
    }

    /// Replaces the latest part with a new read of the same objects.
    pub(super) fn reread_latest_part(&mut self, session: &mut Session) -> Result<()> {
        self.segments.truncate(self.latest);
        let roots = std::mem::take(&mut self.roots);
        self.append(session, roots)
    }

    pub(super) fn into_text_range(self, range: Range<usize>) -> TextRange {
        let whole = self.text();
        let selection = self.selected.or(self.caret.map(|offset| offset..offset));
        let text = slice_chars(&whole, range).to_owned();
        TextRange {
            text,
            length: whole.chars().count(),
            selection,
            is_cut: self.is_cut,
            omits_deletions: self.omits_deletions,
            ..TextRange::default()
        }
    }

    fn push(&mut self, object: Option<(Key, usize)>, text: &str) {
        self.segments.push(Segment { object, text: text.to_owned() });
    }

    /// Adds `run`, which starts at the character `start` of the object's text.
    fn push_run(&mut self, object: &TextObject, start: usize, run: &str) {
        let offset = match &object.text {
            Some(text) if self.uses_utf16_offsets => to_utf16_range(text, &(0..start)).end,
            _ => start,
        };
        self.push(Some((object.key.clone(), offset)), run);
    }

    fn end_line(&mut self) {
        if self.segments.last().is_some_and(|last| !last.text.ends_with('\n')) {
            self.push(None, "\n");
        }
    }

    fn add(&mut self, all: &[TextObject], index: usize) {
        let object = &all[index];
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
                Piece::Run(start, run) if object.omitted.is_empty() => {
                    self.push_run(object, start, run)
                }
                Piece::Run(start, run) => {
                    let range = start..start + run.chars().count();
                    for (start, part) in parts_outside(text, range, &object.omitted) {
                        self.push_run(object, start, part);
                    }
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
        self.segments.iter().map(|segment| &*segment.text).collect()
    }

    /// Locates the segments of the latest part.
    pub(crate) fn latest_segments(&self) -> Vec<LocatedSegment<'_>> {
        let mut end = 0;
        let place = |segment: &Segment| {
            let start = end;
            end += segment.text.chars().count();
            start..end
        };
        let ranges: Vec<_> = self.segments.iter().map(place).collect();
        let all = self.segments.iter().zip(ranges).skip(self.latest);
        all.filter_map(|(segment, whole)| {
            let text = if self.uses_utf16_offsets { &*segment.text } else { "" };
            segment.object.as_ref().map(|(key, offset)| LocatedSegment {
                key,
                offset: *offset,
                whole,
                text,
            })
        })
        .collect()
    }

    pub(super) fn read_selection(&mut self, session: &mut Session) -> Result<()> {
        let located = self.latest_segments();
        let queries = |LocatedSegment { key, .. }: &LocatedSegment| {
            [Call::on(key, TEXT, "GetNSelections"), Call::get(key, TEXT, "CaretOffset")]
        };
        let replies = session.query_all(&located.iter().flat_map(queries).collect::<Vec<_>>())?;
        let mut selected = self.selected.clone();
        let mut caret = self.caret;
        for (segment, replies) in located.iter().zip(replies.chunks(2)) {
            let key = segment.key;
            let inside = |offset| segment.to_text_offset(offset);
            let object_range = segment.offset..=segment.to_object_offset(segment.whole.end);
            let is_omitted = session.app.caches.get::<Omitted>().carets.contains(key);
            caret = replies[1]
                .count()
                .filter(|offset| object_range.contains(offset) && !is_omitted)
                .map(inside)
                .or(caret);
            if replies[0].get::<i32>() > Some(0) {
                let part = parse_selection(&session.query_one(get_selection(key))?)
                    .map(|part| inside(part.start)..inside(part.end));
                if let Some(part) = part.filter(|part| !part.is_empty()) {
                    selected = Some(selected.map_or(part.start, |so_far| so_far.start)..part.end);
                }
            }
        }
        self.selected = selected;
        self.caret = caret;
        Ok(())
    }
}
