//! The loop that reads the app and takes the person's input, until it is stopped or the app ends.

use std::rc::Rc;
use std::time::{Duration, Instant};

use a11y_core::backend::{FetchOptions, InputTap, UserInput};
use a11y_core::{Cancel, Code, Error, Handle, OnScreen, Point, Result};
use foldhash::{HashMap, HashSet};

use crate::codegen::scene::Scene;
use crate::codegen::step::{Step, changed_handles};
use crate::codegen::subject::operated;
use crate::codegen::timeline::Timeline;
use crate::codegen::transcriber::Transcriber;
use crate::command::target::TargetSpec;
use crate::query::retry::Search;
use crate::query::waiter::EventWaiter;
use crate::report::label::AppLabel;
use crate::report::recording::CodegenEvent;
use crate::screen::stack::visible_area;
use crate::snapshot::read::{Breadth, take_snapshot};
use crate::snapshot::reader::Reader;
use crate::snapshot::survey::DesktopState;
use crate::snapshot::window::Scope;
use crate::timing::{ACTIVE_READ_INTERVAL, IDLE_READ_INTERVAL, POLL, REACTION_TIME, STEP_TIMEOUT};

/// An element that changes this often with no input between changes by itself, as a clock does.
const RESTLESS_CHANGES: usize = 3;

struct Session<'a> {
    reader: &'a Reader<'a>,
    report: &'a mut dyn FnMut(CodegenEvent),
    tap: Box<dyn InputTap>,
    timeline: Timeline,
    transcriber: Transcriber,
    pointer: Point<OnScreen>,
    /// The point that the frame was last drawn for, and when the read that it went by began.
    highlighted: Option<(Point<OnScreen>, Instant)>,
    /// How often each element has changed since the last input.
    change_counts: HashMap<Handle, usize>,
    restless: HashSet<Handle>,
}

/// The steps so far are reported even if it ends with an error.
pub(crate) fn record(
    reader: &Reader,
    mut tap: Box<dyn InputTap>,
    spec: &TargetSpec,
    stop: &Cancel,
    report: &mut dyn FnMut(CodegenEvent),
) -> Result<()> {
    let timeout = reader.call.target_timeout();
    let starting = &reader.allowing(timeout)?;
    let (named, ()) = Search::new(spec, timeout).run(starting, |_| Ok(()))?;
    let (scope, desktop) = (Scope::whole_app(named.app()), DesktopState::read(starting)?);
    let first = Scene::read(
        starting,
        &take_snapshot(starting, &scope, &desktop, Breadth::App, &FetchOptions::default())?,
    )?;
    if !first.app().roots().any(|root| root.window().has_tree()) {
        let message = format!(
            "{} has no accessibility tree, so its elements cannot be named",
            AppLabel::of(&scope.app)
        );
        return Err(Error::new(Code::Unsupported, message)
            .with_hint("let codegen start it, which turns the tree on where that is possible"));
    }
    let waiter = EventWaiter::new(&starting.call, Some(scope.app.id));
    // What the person did before this is no part of the recording.
    tap.take_input()?;
    let mut session = Session {
        reader,
        report,
        tap,
        timeline: Timeline::new(first),
        transcriber: Transcriber::default(),
        pointer: reader.call.backends.input.pointer(&starting.call.deadline)?,
        highlighted: None,
        change_counts: HashMap::default(),
        restless: HashSet::default(),
    };
    (session.report)(CodegenEvent::Started(AppLabel::of(&scope.app)));
    let result = session.run(waiter, stop);
    session.finish().and(result)
}

impl Session<'_> {
    fn run(&mut self, mut waiter: EventWaiter, stop: &Cancel) -> Result<()> {
        let (mut has_news, mut stopped_at) = (false, None);
        loop {
            let reader = &self.reader.allowing(Duration::ZERO)?;
            let call = &reader.call;
            has_news |= waiter.wait_for_event(&call.within(POLL));
            self.take_input()?;
            let (latest, last_input) = (self.timeline.latest().clone(), self.timeline.last_input());
            stopped_at = stopped_at.or(stop.is_cancelled().then(|| call.now()));
            if let Some(stopped_at) = stopped_at {
                let shows_all = latest.began >= stopped_at
                    && last_input.is_none_or(|at| {
                        latest.began >= at.min(stopped_at) + call.time(REACTION_TIME)
                    });
                if shows_all || call.since(stopped_at) > call.time(STEP_TIMEOUT) {
                    return Ok(());
                }
            }
            let is_active = last_input.is_some_and(|at| call.since(at) < call.time(STEP_TIMEOUT));
            let interval = match () {
                () if stopped_at.is_some() || last_input.is_some_and(|at| at > latest.began) => {
                    Duration::ZERO
                }
                // An app that never rests must have time left for the person.
                () if has_news && !is_active => {
                    (latest.ended - latest.began).min(IDLE_READ_INTERVAL)
                }
                () if has_news => Duration::ZERO,
                () if is_active => ACTIVE_READ_INTERVAL,
                () => IDLE_READ_INTERVAL,
            };
            if call.since(latest.ended) >= interval {
                has_news = false;
                if !self.read(reader, &latest)? {
                    return Ok(());
                }
            }
            self.draw(reader)?;
        }
    }

    fn take_input(&mut self) -> Result<()> {
        for (at, input) in self.tap.take_input()? {
            match input {
                UserInput::Moved(point) => self.pointer = point,
                UserInput::WindowShown(_) => {}
                _ => self.change_counts.clear(),
            }
            self.timeline.add_input(at, input);
        }
        Ok(())
    }

    /// Returns whether the app is still running.
    fn read(&mut self, reader: &Reader, latest: &Rc<Scene>) -> Result<bool> {
        let scene = match Scene::read(reader, latest.app()) {
            Ok(scene) if scene.app().has_frozen_since(latest.app()) => return Ok(true),
            Ok(scene) => scene,
            // The gestures that a failed read leaves unexplained are marked as such.
            Err(error)
                if matches!(error.code(), Code::NotResponding | Code::Timeout | Code::Stale) =>
            {
                return Ok(true);
            }
            Err(error) => return Err(error),
        };
        let is_running =
            !scene.app().is_empty() || DesktopState::read(reader)?.is_running(scene.app().app());
        self.take_input()?;
        for handle in changed_handles(latest.app(), scene.app()) {
            // A page replaces a text's element to change it.
            let node = scene.app().find(&handle).filter(|node| !node.is_root());
            let Some(node) = node.and_then(|node| {
                if latest.app().find(&handle).is_some() { Some(node) } else { node.parent() }
            }) else {
                continue;
            };
            let count = self.change_counts.entry(node.handle.clone()).or_default();
            *count += 1;
            if *count == RESTLESS_CHANGES && !node.is_root() && !node.is_page() {
                self.restless.insert(node.handle.clone());
            }
        }
        self.timeline.add_scene(&reader.call, scene);
        while let Some(episode) = self.timeline.take_complete(&reader.call) {
            let steps = self.transcriber.add(reader, &episode);
            self.report_steps(reader, steps);
        }
        Ok(is_running)
    }

    fn draw(&mut self, reader: &Reader) -> Result<()> {
        let scene = self.timeline.latest();
        let window = scene.focused_native().map(visible_area);
        self.tap.frame_window(window)?;
        let wanted = self
            .timeline
            .is_ready_for(&reader.call, self.pointer)
            .then_some((self.pointer, scene.began));
        if std::mem::replace(&mut self.highlighted, wanted) == wanted {
            return Ok(());
        }
        let element = wanted.and_then(|(point, _)| {
            scene.learn_hovered(reader, point);
            scene.element_at(reader, point, reader.call.now())
        });
        let element = element.map(|it| operated(&it)).filter(|it| !it.node().is_root());
        self.tap.highlight(element.and_then(|it| it.area(reader)))
    }

    fn report_steps(&mut self, reader: &Reader, steps: Vec<Step>) {
        for (command, recording) in
            steps.into_iter().filter_map(|step| step.record(reader, &self.restless))
        {
            (self.report)(CodegenEvent::Action(command.into(), recording.into()));
        }
    }

    fn finish(mut self) -> Result<()> {
        let reader = &self.reader.allowing(Duration::ZERO)?;
        while let Some(episode) = self.timeline.take(&reader.call) {
            let steps = self.transcriber.add(reader, &episode);
            self.report_steps(reader, steps);
        }
        let steps = std::mem::take(&mut self.transcriber).finish();
        self.report_steps(reader, steps);
        Ok(())
    }
}
