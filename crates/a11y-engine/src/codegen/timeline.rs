//! Keeps gestures and reads in the order of time, and pairs each gesture with the reads around it.

use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Instant;

use a11y_core::backend::{Click, UserInput};
use a11y_core::{OnScreen, Point, Rect};

use crate::codegen::gesture::{Gesture, GestureKind};
use crate::codegen::scene::Scene;
use crate::runtime::call::Call;
use crate::timing::{EFFECT_TIMEOUT, GLIDE_TIME, MULTI_CLICK_TIME, REACTION_TIME};

const MAX_SHOWN_WINDOWS: usize = 64;

/// A gesture with the reads around it. Where the person was faster than the reads, several are the same.
#[derive(Clone)]
pub(super) struct Episode {
    pub(super) gesture: Gesture,
    /// The last read that ended before the gesture began.
    pub(super) before: Rc<Scene>,
    /// The last read that ended before the gesture did.
    pub(super) during: Rc<Scene>,
    /// The first read that began after the gesture.
    pub(super) after: Rc<Scene>,
    /// The read that shows its immediate effects, and not yet those of the pointer's next moves.
    pub(super) settled: Rc<Scene>,
    /// The last read that ended before the next gesture began.
    pub(super) last: Rc<Scene>,
    /// The first read after the next gesture has had time to show.
    pub(super) later: Rc<Scene>,
    pub(super) freshness: Freshness,
    /// From then on, a read shows where the gestures before have left the focus.
    pub(super) focus_settled_at: Instant,
    /// Whether the app had had time to take all of the gesture in when `last` was read.
    pub(super) is_last_complete: bool,
}

/// How well the read before a gesture shows what the person saw.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Freshness {
    Fresh,
    /// The person has typed since, which moves few elements.
    LacksTyping,
    Stale,
    /// A window has appeared since, where the gesture was.
    Covered,
}

pub(super) struct Timeline {
    scenes: Vec<Rc<Scene>>,
    gestures: VecDeque<Gesture>,
    /// The one before the first of those.
    previous: Option<Gesture>,
    shown_windows: VecDeque<(Instant, Rect<OnScreen>)>,
}

impl Timeline {
    pub(super) fn new(first: Scene) -> Self {
        Self {
            scenes: vec![first.into()],
            gestures: VecDeque::new(),
            previous: None,
            shown_windows: VecDeque::new(),
        }
    }

    pub(super) fn latest(&self) -> &Rc<Scene> {
        &self.scenes[self.scenes.len() - 1]
    }

    /// When the person last did something.
    pub(super) fn last_input(&self) -> Option<Instant> {
        self.gestures.back().map(|gesture| gesture.ended)
    }

    /// Whether a click at this point would now be known for what it is.
    pub(super) fn is_ready_for(&self, call: &Call, point: Point<OnScreen>) -> bool {
        let click = Gesture::new(GestureKind::Click(point, Click::default()), call.now());
        self.freshness(call, self.latest(), self.gestures.back(), &click) == Freshness::Fresh
    }

    pub(super) fn add_input(&mut self, at: Instant, input: UserInput) {
        let next = match input {
            UserInput::Moved(_) => return,
            UserInput::WindowShown(area) => {
                self.shown_windows.push_front((at, area));
                return self.shown_windows.truncate(MAX_SHOWN_WINDOWS);
            }
            UserInput::Released(button, point) => {
                return self
                    .gestures
                    .back_mut()
                    .into_iter()
                    .for_each(|last| last.release(button, point, at));
            }
            UserInput::Pressed(button, point, modifiers) => {
                Gesture::new(GestureKind::Click(point, Click { button, count: 1, modifiers }), at)
            }
            UserInput::Wheel(point) => Gesture::new(GestureKind::Wheel(point), at),
            UserInput::Key { chord, pid } => {
                let scene = self.latest();
                let is_for_own_popup = pid.is_none() && scene.has_popup();
                if scene.has_process(pid) || is_for_own_popup {
                    Gesture::of_key(chord, at)
                } else {
                    Gesture::new(GestureKind::Elsewhere, at)
                }
            }
        };
        // A letter may choose a menu's entry, and the next ones be for the dialog that it has opened.
        let shown_at = self.shown_windows.front().map(|(shown_at, _)| *shown_at);
        let is_for_new_window = |last: &Gesture| {
            last.is_typing() && shown_at > Some(last.ended) && at > last.ended + MULTI_CLICK_TIME
        };
        if !self
            .gestures
            .back_mut()
            .is_some_and(|last| !is_for_new_window(last) && last.absorb(&next))
        {
            self.gestures.push_back(next);
        }
    }

    /// Adds a read, and drops those that no gesture can need.
    pub(super) fn add_scene(&mut self, call: &Call, scene: Scene) {
        let episodes: Vec<_> =
            (0..self.gestures.len()).map(|index| self.episode(call, index)).collect();
        let used = || {
            episodes.iter().flat_map(|it| {
                [&it.before, &it.during, &it.after, &it.settled, &it.last, &it.later]
            })
        };
        // A press may still be on its way here, so the last two stay too.
        let recent: Vec<_> = self.scenes.drain(self.scenes.len().saturating_sub(2)..).collect();
        self.scenes.retain(|scene| used().any(|kept| Rc::ptr_eq(kept, scene)));
        self.scenes.extend(recent.into_iter().chain([scene.into()]));
    }

    /// The oldest gesture, once all the reads around it are there.
    pub(super) fn take_complete(&mut self, call: &Call) -> Option<Episode> {
        let next = self.gestures.get(1)?;
        (self.latest().began >= next.began + call.time(REACTION_TIME)).then(|| self.take(call))?
    }

    /// The oldest gesture, with the reads that there are.
    pub(super) fn take(&mut self, call: &Call) -> Option<Episode> {
        let episode = (!self.gestures.is_empty()).then(|| self.episode(call, 0))?;
        self.previous = self.gestures.pop_front();
        Some(episode)
    }

    fn last_ended_by(&self, time: Instant) -> Rc<Scene> {
        self.scenes.iter().rfind(|scene| scene.ended <= time).unwrap_or(&self.scenes[0]).clone()
    }

    fn first_begun_from(&self, time: Instant) -> Rc<Scene> {
        self.scenes.iter().find(|scene| scene.began >= time).unwrap_or(self.latest()).clone()
    }

    fn episode(&self, call: &Call, index: usize) -> Episode {
        let (gesture, reaction) = (self.gestures[index].clone(), call.time(REACTION_TIME));
        let previous =
            index.checked_sub(1).map_or(self.previous.as_ref(), |index| self.gestures.get(index));
        let next_began =
            self.gestures.get(index + 1).map_or(self.latest().ended, |next| next.began);
        let (before, last) = (self.last_ended_by(gesture.began), self.last_ended_by(next_began));
        let settled = self.first_begun_from(gesture.ended + call.time(EFFECT_TIMEOUT));
        Episode {
            freshness: self.freshness(call, &before, previous, &gesture),
            focus_settled_at: previous.map_or(before.began, |previous| match previous.kind {
                GestureKind::Typing(_) => previous.began + reaction,
                _ => previous.ended + reaction,
            }),
            is_last_complete: last.began >= gesture.ended + reaction,
            before,
            during: self.last_ended_by(gesture.ended),
            after: self.first_begun_from(gesture.ended),
            settled: if settled.ended < last.ended { settled } else { last.clone() },
            last,
            later: self.first_begun_from(next_began + reaction),
            gesture,
        }
    }

    fn freshness(
        &self,
        call: &Call,
        before: &Scene,
        previous: Option<&Gesture>,
        gesture: &Gesture,
    ) -> Freshness {
        let covers = |(at, area): &(Instant, Rect<OnScreen>)| {
            (before.began..=gesture.began).contains(at)
                && gesture.point().is_some_and(|point| area.contains(point))
        };
        match previous {
            _ if self.shown_windows.iter().any(covers) => Freshness::Covered,
            Some(Gesture { kind: GestureKind::Wheel(_), ended, .. })
                if before.began < *ended + call.time(GLIDE_TIME) =>
            {
                Freshness::Stale
            }
            Some(previous) if before.began < previous.ended => match previous.kind {
                GestureKind::Typing(_) if before.began >= previous.began => Freshness::LacksTyping,
                _ => Freshness::Stale,
            },
            _ => Freshness::Fresh,
        }
    }
}
