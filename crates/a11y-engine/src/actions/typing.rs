//! `type` and `key`.

use std::ops::Range;
use std::time::Duration;

use a11y_core::backend::{Action, Click, NativeId};
use a11y_core::keys::{Chord, Key, Modifier, parse_chords};
use a11y_core::text::{clip, one_line, pluralize, quote_short};
use a11y_core::{Code, Element, Error, Fields, Result, States, Traits};

use crate::actions::field::holds_text;
use crate::actions::scroll::PAGE_LAG;
use crate::input::checked_keys::{first_chords, first_strokes};
use crate::input::operation::{ActionOptions, Operation, Outcome};
use crate::verify::postcondition::Postcondition;
use crate::{Call, TargetSpec};

pub(crate) const MAX_TEXT_BYTES: usize = 1 << 20;
const MAX_TYPED: usize = 20_000;
/// Far more than a key takes in a slow app.
const PER_KEY: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, Debug)]
pub enum Typing {
    /// With this pause after each.
    Keys(Duration),
    Paste,
}

impl Typing {
    /// The text as it is to be typed.
    pub fn check(self, text: &str) -> Result<String> {
        let text = tidy_text(text, "text")?;
        if matches!(self, Self::Keys(_)) {
            check_typable(&text)?;
        }
        if text.is_empty() {
            return Err(
                Error::invalid("text is empty").with_hint("to clear a field, set it to \"\"")
            );
        }
        Ok(text)
    }
}

/// The text with Unix line ends. The errors never quote it, as it may be a password.
pub fn tidy_text(text: &str, argument: &str) -> Result<String> {
    if text.len() > MAX_TEXT_BYTES {
        return Err(Error::invalid(format!("{argument} is longer than {MAX_TEXT_BYTES} bytes")));
    }
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    match text.chars().position(|c| c.is_control() && !matches!(c, '\n' | '\t')) {
        Some(at) => Err(Error::invalid(format!(
            "character {} of {argument} is a control character",
            at + 1
        ))
        .with_hint("press such keys with key")),
        None => Ok(text),
    }
}

pub(crate) fn check_typable(text: &str) -> Result<()> {
    if text.chars().count() > MAX_TYPED {
        return Err(Error::invalid(format!(
            "at most {MAX_TYPED} characters can be typed in one call"
        )));
    }
    Ok(())
}

pub(crate) fn typing_time(text: &str, delay: Duration) -> Duration {
    PER_KEY.saturating_add(delay).saturating_mul(text.chars().count().min(MAX_TYPED) as u32)
}

/// What typing `text` over `selection` should make of `before`: its start, and the rest.
fn typed_into(before: &str, selection: &Range<usize>, text: &str) -> (String, String) {
    let (start, rest) =
        (clip(before, selection.start), &before[clip(before, selection.end).len()..]);
    (format!("{start}{text}"), rest.to_owned())
}

fn typed_goal(did: String, field: &Element, text: &str) -> Postcondition {
    let (Some(before), Some(selection), None) = (&field.value, &field.selection, field.length)
    else {
        return Postcondition::effect(did);
    };
    let (start, rest) = typed_into(before, selection, text);
    let whole = format!("{start}{rest}");
    let wanted = quote_short(&whole);
    let was = (*before != whole).then(|| before.clone());
    // An app may add a completion, which it selects, or a closing bracket after the caret.
    let arrived = move |now: &Element| {
        let added =
            now.value.as_deref().and_then(|now| now.strip_prefix(&start)?.strip_suffix(&rest));
        let is_aid = |added: &str| {
            let offered = now.selection.as_ref().map_or(0, |selection| selection.len());
            offered == added.chars().count() || !added.contains(char::is_alphanumeric)
        };
        (added.is_some_and(is_aid) || holds_text(now, &whole)) && now.value != was
    };
    // Enter and Tab may submit, indent or move on, as the app sees fit.
    if text.contains(['\n', '\t']) {
        Postcondition::optional(did, move |tree, id| arrived(&tree[id]))
    } else {
        Postcondition::state(did, wanted, move |tree, id| arrived(&tree[id]))
    }
}

impl Operation<'_> {
    fn type_at_caret(&mut self, text: &str, how: Typing) -> Result<Postcondition> {
        self.check_writable()?;
        self.written = Some(text.to_owned());
        self.snapshot.view.tree.load([self.target], Fields::SELECTION, &self.call)?;
        let before = self.element().clone();
        let pastes = matches!(how, Typing::Paste).then(|| self.paste_chord());
        let moves = text.matches(['\n', '\t']).filter(|_| pastes.is_none()).flat_map(first_strokes);
        self.check_denied_keys(&moves.chain(pastes.clone()).collect::<Vec<_>>())?;
        let strokes = pastes.clone().map_or_else(|| first_strokes(text), |chord| vec![chord]);
        self.check_strokes(&strokes)?;
        let window = match before.has(Traits::TEXT_SHAPE) {
            true => self.enter_shape()?,
            false => self.focus_for(pastes.as_slice())?,
        };
        self.check_strokes(&strokes)?;
        if before.role.has_value() && before.is(States::EDITABLE) && !before.is(States::FOCUSED) {
            self.place_caret(window, &before)?;
        }
        let tree = &self.snapshot.view.tree;
        if let Some(field) =
            tree.focused(tree.subtree(self.target)).filter(|&id| tree[id].role.has_value())
        {
            self.narrow_to(field)?;
            self.check_writable()?;
        }
        let is_blind = self.element().is(States::PASSWORD)
            || self.password_field.is_some()
            || !self.snapshot.window_of(self.target).has_tree();
        let may_be_secret = is_blind || self.call.secret.is_some();
        let verb = match how {
            Typing::Keys(delay) => self.type_checked(window, text, delay).map(|()| "typed"),
            Typing::Paste if may_be_secret => {
                check_typable(text)?;
                self.notes.push(
                    "used keys, as what may be a password stays off the clipboard".to_owned(),
                );
                self.type_checked(window, text, Duration::ZERO).map(|()| "typed")
            }
            Typing::Paste if self.paste(window, text)? => Ok("pasted"),
            Typing::Paste => return self.untaken_paste(),
        }?;
        self.note_uncommitted();
        let did = format!(
            "{verb} {} into {}",
            pluralize(text.chars().count(), "character"),
            self.brief()
        );
        Ok(if is_blind { Postcondition::blind(did) } else { typed_goal(did, self.element(), text) })
    }

    fn press_chords(
        &mut self,
        keys: &str,
        chords: &[Chord],
        hold: Duration,
    ) -> Result<Postcondition> {
        self.check_denied_keys(chords)?;
        if let Some(at) = self.call.settings().confirms_chord(chords) {
            let which = if chords.len() == 1 {
                one_line(clip(keys.trim(), 100))
            } else {
                format!("chord {}", at + 1)
            };
            let place =
                self.call.brief(&self.snapshot, self.snapshot.view.tree.root_of(self.target));
            self.call.require_consent(format!(
                "pressing {which} in {place} needs confirmation: it may quit, lock or log out"
            ))?;
        }
        self.check_strokes(first_chords(chords))?;
        let window = self.focus_for(chords)?;
        self.check_strokes(first_chords(chords))?;
        let tree = &self.snapshot.view.tree;
        let in_password =
            tree.focused(tree.subtree(self.target)).is_some_and(|id| tree[id].is(States::PASSWORD));
        let spells = chords.iter().any(Chord::is_letter);
        // An earlier chord may take the focus to a password field.
        let what = match spells && (in_password || chords.len() > 1) {
            true => pluralize(chords.len(), "key"),
            false => one_line(clip(keys.trim(), 100)),
        };
        let did = format!("pressed {what} in {}", self.brief());
        let is_blind = (spells && in_password) || !self.snapshot.window_of(self.target).has_tree();
        let in_page =
            tree.focused(tree.subtree(self.target)).is_some_and(|id| tree[id].has(Traits::WEB));
        self.press_checked(window, chords, hold)?;
        // The effect of the first chord must not be taken for that of all.
        if in_page && chords.len() > 1 {
            self.call.deadline.sleep(PAGE_LAG);
        }
        Ok(if is_blind { Postcondition::blind(did) } else { Postcondition::effect(did) })
    }

    /// Puts the caret at the end of a shape's text, unless it is in that text already.
    fn enter_shape(&mut self) -> Result<NativeId> {
        let (window, shape) = (self.bring_forward(false)?, self.element().clone());
        if shape.is(States::FOCUSED) {
            return Ok(window);
        }
        // A click beside its text would only select it.
        self.target = self.snapshot.view.tree.children(self.target).next().unwrap_or(self.target);
        let clicked = self.pointer(&Click::default(), Some("only a click gives it the caret"));
        self.retarget(&shape.handle)?;
        clicked?;
        if self.poll_until(|act| Ok(act.has_focus(&shape).then_some(())))?.is_none() {
            let message = format!("{} did not take the caret, so no key was sent", self.brief());
            return Err(Error::new(Code::Occluded, message)
                .with_hint("double-click it, then type with no target"));
        }
        self.press(
            window,
            &[Chord { modifiers: vec![Modifier::Cmd], key: Key::End }],
            Duration::ZERO,
        )?;
        self.follow().map(|()| window)
    }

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
        if let Some(kept) = kept.or(wanted.clone().filter(|_| now.has(Traits::PLACES_CARET))) {
            if !self.perform_on(&now, &Action::SelectText(kept))? {
                return Ok(());
            }
        } else {
            let modifiers = if multiline { vec![Modifier::Cmd] } else { Vec::new() };
            self.press(window, &[Chord { modifiers, key: Key::End }], Duration::ZERO)?;
        }
        self.snapshot.view.tree[self.target].selection = wanted;
        Ok(())
    }
}

impl<'a> Call<'a> {
    pub fn type_text(
        &self,
        place: &TargetSpec,
        text: &str,
        how: Typing,
        options: &'a ActionOptions,
    ) -> Result<Outcome> {
        let text = how.check(text)?;
        let delay = if let Typing::Keys(delay) = how { delay } else { Duration::ZERO };
        let mut act = self.begin(place, options, typing_time(&text, delay))?;
        let delivered = act.type_at_caret(&text, how);
        act.finish(delivered)
    }

    pub fn key(
        &self,
        place: &TargetSpec,
        keys: &str,
        hold: Duration,
        options: &'a ActionOptions,
    ) -> Result<Outcome> {
        let chords = parse_chords(keys)?;
        let lasting = PER_KEY.saturating_add(hold).saturating_mul(chords.len() as u32);
        let mut act = self.begin(place, options, lasting)?;
        let delivered = act.press_chords(keys, &chords, hold);
        act.finish(delivered)
    }
}
