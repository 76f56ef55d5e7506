//! `type` and `key`.

use std::ops::Range;
use std::time::Duration;

use a11y_core::backend::{Action, NativeId};
use a11y_core::keys::{Chord, Key, Modifier, parse_chords};
use a11y_core::text::{clip, counted, one_line, quote_short};
use a11y_core::{Element, Error, Fields, Result, States};

use super::set::holds_text;
use super::settle::Goal;
use super::{Act, ActOptions, Outcome};
use crate::{Call, Place};

const MAX_TEXT_BYTES: usize = 1 << 20;
const MAX_TYPED: usize = 20_000;
/// Far more than a key takes in a slow app.
const PER_KEY: Duration = Duration::from_millis(20);

/// The text with Unix line ends. The errors never quote it, as it may be a password.
pub(super) fn tidy_text(text: &str, argument: &str) -> Result<String> {
    if text.len() > MAX_TEXT_BYTES {
        return Err(Error::invalid(format!("{argument} is longer than {MAX_TEXT_BYTES} bytes")));
    }
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    match text.chars().position(|c| c.is_control() && !matches!(c, '\n' | '\t')) {
        Some(at) => Err(Error::invalid(format!(
            "character {} of {argument} is a control character",
            at + 1
        ))
        .next("press such keys with key")),
        None => Ok(text),
    }
}

pub(super) fn check_typable(text: &str) -> Result<()> {
    if text.chars().count() > MAX_TYPED {
        return Err(Error::invalid(format!(
            "at most {MAX_TYPED} characters can be typed in one call"
        )));
    }
    Ok(())
}

pub(super) fn typing_time(text: &str, delay: Duration) -> Duration {
    PER_KEY.saturating_add(delay).saturating_mul(text.chars().count().min(MAX_TYPED) as u32)
}

/// What typing `text` over `selection` should make of `before`: its start, and the rest.
fn typed_into(before: &str, selection: &Range<usize>, text: &str) -> (String, String) {
    let (start, rest) =
        (clip(before, selection.start), &before[clip(before, selection.end).len()..]);
    (format!("{start}{text}"), rest.to_owned())
}

fn typed_goal(did: String, field: &Element, text: &str) -> Goal {
    let (Some(before), Some(selection), None) = (&field.value, &field.selection, field.length)
    else {
        return Goal::effect(did);
    };
    let (start, rest) = typed_into(before, selection, text);
    let whole = format!("{start}{rest}");
    let wanted = quote_short(&whole);
    // An app may add a completion or a closing bracket after the caret.
    let arrived = move |now: &Element| {
        let added =
            now.value.as_deref().and_then(|now| now.strip_prefix(&start)?.strip_suffix(&rest));
        added.is_some() || holds_text(now, &whole)
    };
    // Enter and Tab may submit, indent or move on, as the app sees fit.
    if text.contains(['\n', '\t']) {
        Goal::hoped(did, move |tree, id| arrived(&tree[id]))
    } else {
        Goal::state(did, wanted, move |tree, id| arrived(&tree[id]))
    }
}

impl Act<'_> {
    /// Taking the focus selects all of a field, or moves its caret to where we clicked. A text gets
    /// its caret back, and a one-line field is typed on at its end.
    fn place_caret(&mut self, window: NativeId, before: &Element) -> Result<()> {
        let now = self.element().clone();
        let end = now.value.as_ref().map(|value| value.chars().count()).map(|end| end..end);
        let multiline = before.is(States::MULTILINE);
        let kept = before.selection.clone().filter(|_| multiline);
        let wanted = kept.clone().or(end);
        if wanted.is_some() && wanted == now.selection {
            return Ok(());
        }
        if let Some(kept) = kept {
            if !self.perform_on(&now, &Action::SelectText(kept))? {
                return Ok(());
            }
        } else {
            let modifiers = if multiline { vec![Modifier::Cmd] } else { Vec::new() };
            self.press(window, &[Chord { modifiers, key: Key::End }], Duration::ZERO)?;
        }
        self.look.view.tree[self.target].selection = wanted;
        Ok(())
    }
}

impl<'a> Call<'a> {
    pub fn type_text(
        &self,
        place: &Place,
        text: &str,
        delay: Duration,
        options: &'a ActOptions,
    ) -> Result<Outcome> {
        let text = tidy_text(text, "text")?;
        check_typable(&text)?;
        if text.is_empty() {
            return Err(Error::invalid("text is empty").next("to clear a field, set it to \"\""));
        }
        let mut act = self.begin(place, options, typing_time(&text, delay))?;
        act.check_writable()?;
        act.look.view.tree.load([act.target], Fields::SELECTION, &act.call)?;
        let before = act.element().clone();
        let window = act.focus()?;
        if before.is(States::EDITABLE) && !before.is(States::FOCUSED) {
            act.place_caret(window, &before)?;
        }
        let tree = &act.look.view.tree;
        if let Some(field) =
            tree.focused(tree.subtree(act.target)).filter(|&id| tree[id].role.has_value())
        {
            act.narrow_to(field)?;
            act.check_writable()?;
        }
        let did =
            format!("typed {} into {}", counted(text.chars().count(), "character"), act.brief());
        let goal =
            if act.element().is(States::PASSWORD) || !act.look.window_of(act.target).has_tree() {
                Goal::blind(did)
            } else {
                typed_goal(did, act.element(), &text)
            };
        act.type_text(window, &text, delay)?;
        act.finish(goal)
    }

    pub fn key(
        &self,
        place: &Place,
        keys: &str,
        hold: Duration,
        options: &'a ActOptions,
    ) -> Result<Outcome> {
        let chords = parse_chords(keys)?;
        let lasting = PER_KEY.saturating_add(hold).saturating_mul(chords.len() as u32);
        let mut act = self.begin(place, options, lasting)?;
        let window = act.focus()?;
        let tree = &act.look.view.tree;
        let in_password =
            tree.focused(tree.subtree(act.target)).is_some_and(|id| tree[id].is(States::PASSWORD));
        let spells = in_password && chords.iter().any(|chord| matches!(chord.key, Key::Char(_)));
        let what =
            if spells { counted(chords.len(), "key") } else { one_line(clip(keys.trim(), 100)) };
        let did = format!("pressed {what} in {}", act.brief());
        let blind = spells || !act.look.window_of(act.target).has_tree();
        act.press(window, &chords, hold)?;
        act.finish(if blind { Goal::blind(did) } else { Goal::effect(did) })
    }
}
