//! Masks the results that the library hands to a program.

use crate::render::app_output::AppOutput;
use crate::render::capture::{Recognition, Screenshot};
use crate::render::content::{Exported, WholeText};
use crate::render::desktop::{AppInfo, Apps, ClipboardText, Diagnosis, Opened};
use crate::render::events::{Polled, Watching};
use crate::render::outcome::Outcome;
use crate::render::pick::Picked;
use crate::render::reading::{Occurrence, Reading};
use crate::render::tree::{Asserted, Listing, Matches, Waited};
use crate::report::action::MenuEntry;
use crate::report::capture::TextLine;
use crate::report::desktop::{Event, WindowInfo};
use crate::report::element::ElementInfo;
use crate::report::elements::{Change, ElementNode, ElementTree, Table};
use crate::secrets::mask::Mask;

/// A result that may hold an app's text.
pub trait Redact {
    /// Masks each text by `how`, but a struct knows which of its fields are lines of a reply.
    fn rewrite(&mut self, mask: &Mask, how: fn(&Mask, &str) -> String);

    fn redact(&mut self, mask: &Mask) {
        if !mask.is_empty() {
            self.rewrite(mask, Mask::text);
        }
    }
}

impl Redact for String {
    fn rewrite(&mut self, mask: &Mask, how: fn(&Mask, &str) -> String) {
        *self = how(mask, self);
    }
}

impl<T: Redact> Redact for Vec<T> {
    fn rewrite(&mut self, mask: &Mask, how: fn(&Mask, &str) -> String) {
        self.iter_mut().for_each(|item| item.rewrite(mask, how));
    }
}

impl<T: Redact> Redact for Option<T> {
    fn rewrite(&mut self, mask: &Mask, how: fn(&Mask, &str) -> String) {
        self.iter_mut().for_each(|item| item.rewrite(mask, how));
    }
}

/// A cell's name, and its formula.
impl Redact for (String, String) {
    fn rewrite(&mut self, mask: &Mask, how: fn(&Mask, &str) -> String) {
        self.1.rewrite(mask, how);
    }
}

#[doc(hidden)]
impl Redact for Change {
    fn rewrite(&mut self, mask: &Mask, how: fn(&Mask, &str) -> String) {
        match self {
            Self::Added { element } => element.rewrite(mask, how),
            Self::Removed { element } => element.rewrite(mask, how),
            Self::Modified { before, element } => {
                before.rewrite(mask, how);
                element.rewrite(mask, how);
            }
        }
    }
}

/// Every field must be listed, so that a new one cannot be forgotten.
macro_rules! redact {
    ($($type:ident: texts($($text:ident),*) lines($($line:ident),*) others($($other:ident),*);)*) => {$(
        #[doc(hidden)]
        impl Redact for $type {
            #[allow(unused_variables, reason = "some replies hold no text of an app")]
            fn rewrite(&mut self, mask: &Mask, _: fn(&Mask, &str) -> String) {
                let Self { $($text,)* $($line,)* $($other: _,)* } = self;
                $($text.rewrite(mask, Mask::text);)*
                $($line.rewrite(mask, Mask::reply);)*
            }
        }
    )*};
}

redact! {
    AppInfo: texts(name, windows) lines() others(pid, toolkit, responding);
    AppOutput: texts(text) lines() others(status);
    Apps: texts(apps) lines(lines) others(displays, pointer);
    ClipboardText: texts(text) lines(lines) others(length);
    Diagnosis: texts() lines() others(ok, checks, lines);
    ElementInfo: texts(name, value) lines() others(reference, role, length, missing, states, bounds, depth);
    Event: texts(diff) lines(change) others(number, kind, after_ms, time_ms, reference);
    Exported: texts() lines(lines) others(path, rows, length);
    ElementNode: texts(element, children) lines() others(unread);
    ElementTree: texts(roots) lines(outline) others(complete);
    MenuEntry: texts(name) lines() others(role, states, opens_menu);
    Asserted: texts() lines(summary) others(verdict);
    Table: texts(headers, rows) lines() others();
    Listing: texts(elements) lines(lines) others(complete);
    Matches: texts(matches) lines(near, not_searched, lines) others(count);
    Occurrence: texts() lines(line) others(range);
    Opened: texts(tree) lines(summary) others(pid, window, is_new);
    Outcome: texts(element, diff, entries, screenshot) lines(summary, changes) others(call_id, verdict, via);
    Picked: texts(element) lines(selector, window, lines) others();
    Polled: texts(events) lines(heading) others(dropped, merged, waiting, alive, responding);
    Reading: texts(element, text, description, id, actions, contents, url, formulas, formats, places)
        lines(omitted, lines) others(length, min, max, selection, complete, rows);
    Recognition: texts(text) lines(lines) others(frame, unread);
    Screenshot: texts() lines(lines) others(frame, width, height, mime_type, path, bytes);
    TextLine: texts(text) lines() others(reference, bounds, confidence);
    WholeText: texts(text) lines() others();
    Waited: texts(element) lines(lines) others(waited_ms);
    Watching: texts() lines(summary) others(id);
    WindowInfo: texts(title) lines() others(reference, focused, modal, has_tree, on_other_workspace);
}
