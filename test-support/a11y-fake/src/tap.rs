//! A person whose input has been planned in advance.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use a11y_core::backend::{InputTap, UserInput};
use a11y_core::{Cancel, Clock, OnScreen, Rect, Result};

use crate::{Fake, Reaction};

#[derive(Default)]
pub(crate) struct Plan {
    /// Each with its time on the desktop's clock, and what the app does at it.
    inputs: VecDeque<(Duration, Vec<UserInput>, Reaction)>,
    finished: Cancel,
}

impl Fake {
    /// Plans input for `pause` after the one planned before it. The result is set once all has happened.
    pub fn plan_input(
        &self,
        pause: Duration,
        input: Vec<UserInput>,
        reaction: impl Fn(&Self) + Send + Sync + 'static,
    ) -> Cancel {
        let plan = &mut self.0.lock().plan;
        let time = plan.inputs.back().map_or(Duration::ZERO, |(time, ..)| *time) + pause;
        plan.inputs.push_back((time, input, Arc::new(reaction)));
        plan.finished.clone()
    }
}

impl InputTap for Fake {
    fn take_input(&mut self) -> Result<Vec<(Instant, UserInput)>> {
        let mut taken = Vec::new();
        loop {
            let mut world = self.0.lock();
            // No read may seem to have begun after an input that it does not show.
            world.clock.sleep(Duration::from_micros(1));
            let (elapsed, now) = (world.clock.elapsed(), world.clock.now());
            let Some((_, input, reaction)) =
                world.plan.inputs.pop_front_if(|(time, ..)| *time <= elapsed)
            else {
                if world.plan.inputs.is_empty() {
                    world.plan.finished.cancel();
                }
                return Ok(taken);
            };
            drop(world);
            taken.extend(input.into_iter().map(|input| (now, input)));
            reaction(self);
        }
    }

    fn frame_window(&mut self, _: Option<Rect<OnScreen>>) -> Result<()> {
        Ok(())
    }

    fn highlight(&mut self, _: Option<Rect<OnScreen>>) -> Result<()> {
        Ok(())
    }
}
