//! The steps of a trace, within its limit on size, and without secrets.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use a11y_engine::{Mask, Photo};

/// What the steps may take of the page, which stays under 20 MB.
const MAX_BYTES: usize = 19_000_000;
const MAX_STEPS: usize = 2000;
/// So many steps before a failure, and at the end, are the last to be left out.
const CONTEXT_STEPS: usize = 10;
const MARKUP_BYTES: usize = 1500;
const SHOWS_SECRET: &str = "the app may show a secret";

#[derive(Clone)]
pub(crate) struct TraceStep {
    /// Its place among all the steps, also those that are left out.
    pub(crate) number: usize,
    pub(crate) section: String,
    pub(crate) label: String,
    pub(crate) place: Option<String>,
    /// Since the trace began.
    pub(crate) start: Duration,
    pub(crate) duration: Duration,
    /// A verdict, an error's code, or `ok`.
    pub(crate) verdict: String,
    pub(crate) has_failed: bool,
    pub(crate) reply: String,
    pub(crate) changes: String,
    pub(crate) output: String,
    pub(crate) before: Option<Photo>,
    pub(crate) after: Option<Photo>,
}

impl TraceStep {
    /// No less than it takes of the page.
    fn bytes(&self) -> usize {
        let texts =
            [&self.section, &self.label, &self.label, &self.reply, &self.changes, &self.output];
        let escaped =
            |text: &String| text.len() + 5 * text.matches(['<', '>', '&', '"', '\'']).count();
        let pictures = [&self.before, &self.after].into_iter().flatten().flatten();
        // The texts of a picture are not on the page, but they take memory.
        let pictures =
            pictures.map(|picture| picture.bytes.len().div_ceil(3) * 4 + picture.texts.len());
        MARKUP_BYTES + texts.into_iter().map(escaped).chain(pictures).sum::<usize>()
    }

    pub(crate) fn redact(&mut self, mask: &Mask) {
        if mask.is_empty() {
            return;
        }
        for text in [&mut self.label, &mut self.reply, &mut self.changes] {
            *text = mask.reply(text);
        }
        self.output = mask.text(&self.output);
        for photo in [&mut self.before, &mut self.after].into_iter().flatten() {
            match photo {
                Ok(picture)
                    if picture.has_unread_text || mask.text(&picture.texts) != *picture.texts =>
                {
                    *photo = Err(SHOWS_SECRET.to_owned())
                }
                Ok(_) => {}
                Err(why) => *why = mask.reply(why),
            }
        }
    }
}

#[derive(Clone, Default)]
pub(crate) struct Timeline {
    pub(crate) steps: VecDeque<Arc<TraceStep>>,
    pub(crate) total: usize,
    pub(crate) failures: usize,
    bytes: usize,
}

impl Timeline {
    pub(crate) fn add(&mut self, step: TraceStep) {
        self.total += 1;
        self.failures += usize::from(step.has_failed);
        self.bytes += step.bytes();
        self.steps.push_back(Arc::new(TraceStep { number: self.total, ..step }));
        self.trim();
    }

    pub(crate) fn redact(&mut self, mask: &Mask) {
        self.steps.iter_mut().for_each(|step| Arc::make_mut(step).redact(mask));
        self.bytes = self.steps.iter().map(|step| step.bytes()).sum();
        self.trim();
    }

    fn trim(&mut self) {
        while self.bytes > MAX_BYTES || self.steps.len() > MAX_STEPS {
            let is_context = |index: usize| {
                let mut following = self.steps.iter().skip(index).take(CONTEXT_STEPS + 1);
                index + CONTEXT_STEPS >= self.steps.len()
                    || following.any(|later| {
                        later.has_failed && later.number <= self.steps[index].number + CONTEXT_STEPS
                    })
            };
            // Of many failures, the first and the latest say most.
            let index = (0..self.steps.len())
                .find(|&index| !is_context(index))
                .unwrap_or(self.steps.len() / 2);
            self.bytes -= self.steps.remove(index).map_or(0, |step| step.bytes());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_trace_keeps_its_failure_what_led_to_it_and_its_end() {
        let mut timeline = Timeline::default();
        for number in 1..=500 {
            timeline.add(TraceStep {
                number,
                section: String::new(),
                label: String::new(),
                place: None,
                start: Duration::ZERO,
                duration: Duration::ZERO,
                verdict: String::new(),
                has_failed: number == 50,
                reply: "x".repeat(500_000),
                changes: String::new(),
                output: String::new(),
                before: None,
                after: None,
            });
            assert!(timeline.bytes <= MAX_BYTES);
        }
        let kept: Vec<_> = timeline.steps.iter().map(|step| step.number).collect();
        assert_eq!(kept, (40..=50).chain(475..=500).collect::<Vec<_>>());
    }
}
