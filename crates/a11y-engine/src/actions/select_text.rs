//! `perform` with `select_text`.

use std::ops::Range;

use a11y_core::backend::{Action, TextRange};
use a11y_core::text::{characters, occurrences, pluralize, quote_short};
use a11y_core::{Code, Error, Result, Role, States, Traits};

use crate::input::operation::{Excerpt, Operation};
use crate::reads::exports::{LONGEST_SEARCHED, place_line};
use crate::verify::postcondition::Postcondition;

impl Operation<'_> {
    pub(crate) fn select_text(&mut self, excerpt: &Excerpt) -> Result<Postcondition> {
        let tree = &self.snapshot.view.tree;
        // A text in a document is only a part of the document's.
        let is_whole = |id| {
            tree[id].has(Traits::TEXT) && matches!(tree[id].role, Role::Document | Role::Textbox)
        };
        let holder = tree.ancestors(self.target).find(|&id| is_whole(id)).unwrap_or(self.target);
        let context = (holder != self.target).then(|| tree.text_of(self.target));
        self.target = holder;
        if !self.element().has(Traits::TEXT) || self.element().is(States::PASSWORD) {
            return Err(self.cannot("selected in"));
        }
        let passage = self.call.accessibility().text(
            self.element(),
            0..LONGEST_SEARCHED,
            &self.call.deadline,
        )?;
        if (passage.is_cut || passage.length > LONGEST_SEARCHED) && excerpt.range.is_none() {
            return Err(Error::new(
                Code::Timeout,
                format!("only part of {} could be read", self.brief()),
            )
            .with_hint("read it with search, and give the place as range"));
        }
        let range = self.place_of(excerpt, context.as_deref(), &passage.text)?;
        if self.element().is(States::EDITABLE) && !self.element().has(Traits::PLACES_CARET) {
            self.focus()?;
        } else if self.element().is(States::EDITABLE) && !self.element().is(States::FOCUSED) {
            self.perform_on(&self.element().clone(), &Action::Focus)?;
        }
        if !self.own_action(&Action::SelectText(range.clone()))? {
            // Elsewhere the arrow keys scroll, or do something else.
            if self.element().role != Role::Textbox || self.element().has(Traits::TERMINAL) {
                return Err(self.cannot("selected in"));
            }
            self.select_by_keys(&range, passage.length)?;
        }
        let (wanted, text) = (place_line(&range), characters(&passage.text, range.clone()));
        let mut now = TextRange::default();
        // The characters are read again too, as the text may have changed since they were counted.
        let holds = self.poll_until(|act| {
            now = act.call.accessibility().selected_text(
                act.element(),
                range.clone(),
                &act.call.deadline,
            )?;
            Ok((now.selection.as_ref() == Some(&range) && now.text == text).then_some(()))
        })?;
        // Chromium selects rightly after an emoji, but counts it twice in what it reports.
        let has_wide = characters(&passage.text, 0..range.end).chars().any(|c| c.len_utf16() > 1);
        if holds.is_none() && has_wide && now.text == text && self.element().has(Traits::WEB) {
            return Ok(Postcondition::blind(format!(
                "selected {}, {wanted} of {}",
                quote_short(text),
                self.brief()
            )));
        }
        if holds.is_none() {
            let seen = now
                .selection
                .as_ref()
                .map_or("no selection".to_owned(), crate::snapshot::changes::describe_selection);
            let seen = if now.text == text {
                seen
            } else {
                "a text that has changed meanwhile".to_owned()
            };
            return Err(Error::new(
                Code::Mismatch,
                format!("wanted {wanted} of {} selected, but read back {seen}", self.brief()),
            ));
        }

        let did = format!("selected {}, {wanted} of {}", quote_short(text), self.brief());
        let holder = self.element().handle.clone();
        Ok(Postcondition::verified(did).apart_from_scrolling(holder))
    }

    /// The one place in `whole` that is meant.
    fn place_of(
        &self,
        excerpt: &Excerpt,
        context: Option<&str>,
        whole: &str,
    ) -> Result<Range<usize>> {
        let length = whole.chars().count();
        let within = match &excerpt.range {
            Some(span)
                if span.columns.is_some() || span.rows.start >= length || context.is_some() =>
            {
                return Err(Error::invalid(format!(
                    "range must be characters of {}, which has {length}",
                    self.brief()
                )));
            }
            Some(span) => std::iter::once(span.rows.start..span.rows.end.min(length)).collect(),
            None => context.map_or(std::iter::once(0..length).collect(), |context| {
                occurrences(whole, context)
            }),
        };
        let Some(text) = &excerpt.text else {
            return within.into_iter().next().ok_or_else(|| self.stale_error());
        };
        let mut places = occurrences(whole, text);
        places.retain(|place| {
            within.iter().any(|outer| outer.start <= place.start && place.end <= outer.end)
        });
        let is_exact = |place: &Range<usize>| characters(whole, place.clone()) == text.trim();
        if places.len() <= 1000 && places.iter().any(is_exact) {
            places.retain(is_exact);
        }
        match &places[..] {
            [only] => Ok(only.clone()),
            [] => Err(Error::new(
                Code::NotFound,
                format!("{} was not found in {}", quote_short(text), self.brief()),
            )
            .with_hint("read it, with search")),
            _ => Err(Error::new(
                Code::Ambiguous,
                format!(
                    "{} holds {} {}",
                    self.brief(),
                    quote_short(text),
                    pluralize(places.len(), "time")
                ),
            )
            .with_details(
                places
                    .iter()
                    .take(6)
                    .map(|place| crate::reads::exports::place_in_context(whole, place)),
            )
            .with_hint("give more of the text, or one of these as range")),
        }
    }
}
