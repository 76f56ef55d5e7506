//! Makes a dump from a live app.

use std::sync::Arc;

use a11y_core::backend::{Api, FetchOptions, RawTree, TextFilter};
use a11y_core::{Branch, Code, Deadline, Element, Error, Fields, Result, States};
use atspi::Role as Native;
use foldhash::HashSet;
use parking_lot::Mutex;

use crate::dump::answer::Answer;
use crate::dump::passwords::is_password;
use crate::dump::paths::Paths;
use crate::dump::positions;
use crate::dump::recording::{Events, Recording};
use crate::dump::redact::Redactor;
use crate::dump::survey::{Survey, Surveyor};
use crate::model::event_history::EventHistory;
use crate::model::node::Node;
use crate::protocol::call::Call;
use crate::protocol::key::{Key, address};
use crate::protocol::reply::Reply;
use crate::read::{fields, windows};
use crate::session::context::{AppState, Session};
use crate::session::peer::Peer;
use crate::session::tape::Tape;
use crate::toolkit::select::quirks_for;

/// A recording keeps the first answer to each call, so it must start again if Java discards an
/// object in the middle of it.
const MAX_ATTEMPTS: usize = 3;

/// Answers from the recording, to which it first adds the calls that are new.
struct Recorder<'a, 's> {
    live: &'a mut Session<'s>,
    redactor: Redactor<'a>,
    paths: Paths,
    recording: Recording,
}

impl Tape for Recorder<'_, '_> {
    fn exchange(&mut self, calls: &[Call], deadline: &Deadline) -> Result<Vec<Reply>> {
        deadline.check()?;
        let (mut new, mut live_calls) = (Vec::new(), Vec::new());
        for call in calls {
            if self.recording.answer(call).is_some() || !Recording::can_send(call) {
                continue;
            }
            let live_call = call.to(&self.paths.original(call.key()));
            if let Some(answer) = self.redactor.survey.passwords.answer(&live_call) {
                self.recording.insert(call, answer);
            } else {
                new.push(call);
                live_calls.push(live_call);
            }
        }
        self.live.use_long_timeout();
        let replies = self.live.exchange(&live_calls)?;
        for ((call, live_call), reply) in new.into_iter().zip(&live_calls).zip(&replies) {
            let mut answer = Answer::of(live_call, reply);
            let is_masked_number =
                matches!(answer, Answer::Number(_)) && !self.redactor.filter.keeps_text();
            // A scroll bar's numbers are part of the layout, and GTK 4's rows are counted by them.
            if !(is_masked_number && positions::is_scroll_bar(self.live, live_call.key())?) {
                self.redactor.redact(live_call, &mut answer);
            }
            if let Answer::Text(masked) = &mut answer
                && !self.redactor.filter.keeps_text()
            {
                positions::restore(self.live, live_call, reply, masked)?;
            }
            answer.keys_mut().into_iter().for_each(|key| *key = self.paths.rename(key));
            self.recording.insert(call, answer);
        }
        calls.iter().map(|call| self.recording.reply(call)).collect()
    }

    /// A password field that has appeared since the survey was recorded like any other field.
    fn review(&mut self, nodes: &mut [Node]) -> Result<()> {
        let is_new = |node: &Node| {
            !self.redactor.survey.passwords.is_holder(&self.paths.original(address(&node.element)))
        };
        if nodes.iter().any(|node| is_password(node) && is_new(node)) {
            return Err(Error::new(Code::NotResponding, "the window changed as it was dumped"));
        }
        Ok(())
    }
}

fn options() -> FetchOptions {
    FetchOptions { no_scrolling: true, ..FetchOptions::default() }
}

/// What events have told about the app, without the menus that are not being dumped.
fn history_of(live: &Session, windows: &HashSet<Key>) -> EventHistory {
    let mut history = live.app.peer.history.lock().clone();
    history.take_recent_sources();
    history.unlisted.retain(|(key, role)| *role == Native::ScrollBar || windows.contains(key));
    history
}

fn survey(live: &mut Session, roots: &[&Element], history: EventHistory) -> Result<Survey> {
    let peer = Peer { history: Arc::new(Mutex::new(history)), ..live.app.peer.clone() };
    let (mut state, deadline) = (AppState::new(peer), live.deadline);
    let mut surveyor = Surveyor { live, survey: Survey::default() };
    let mut session = Session::open(&mut state, quirks_for, Some(&mut surveyor), deadline)?;
    windows::list(&mut session)?;
    session.quirks.fetch(&mut session, roots, &options())?;
    Ok(surveyor.survey)
}

fn add_shown<'a>(branch: &'a mut Branch, shown: &mut Vec<&'a mut Element>) {
    if !branch.element.is(States::HIDDEN) {
        shown.push(&mut branch.element);
        branch.children.iter_mut().for_each(|child| add_shown(child, shown));
    }
}

/// Makes every call that `tree` can need.
fn read_everything(
    live: &mut Session,
    roots: &[&Element],
    history: &EventHistory,
    redactor: Redactor,
) -> Result<Recording> {
    let mut paths = Paths::default();
    let recording = Recording {
        wayland: live.app.peer.is_wayland,
        events: Events::of(history, |key| paths.rename(key)),
        objects: Default::default(),
    };
    let renamed = |&root: &&Element| {
        let mut root = root.clone();
        root.handle.key = paths.rename(&root.handle.key).into();
        root
    };
    let roots: Vec<_> = roots.iter().map(renamed).collect();
    let (mut state, deadline) = (recording.new_state(live.app.peer.id), live.deadline);
    let mut recorder = Recorder { live, redactor, paths, recording };
    let mut session = Session::open(&mut state, quirks_for, Some(&mut recorder), deadline)?;
    windows::list(&mut session)?;
    let mut branches = session.quirks.fetch(&mut session, &Vec::from_iter(&roots), &options())?;
    let mut shown = Vec::new();
    branches.iter_mut().for_each(|branch| add_shown(branch, &mut shown));
    fields::load(&mut session, &mut shown, Fields::all())?;
    Ok(recorder.recording)
}

pub(crate) fn record(
    live: &mut Session,
    roots: &[&Element],
    filter: &TextFilter,
) -> Result<RawTree> {
    let windows = roots.iter().map(|root| root.handle.key.clone()).collect();
    let history = history_of(live, &windows);
    let mut attempts = 1..;
    let recording = loop {
        let survey = survey(live, roots, history.clone())?;
        let redactor = Redactor { filter, survey: &survey, windows: &windows };
        match read_everything(live, roots, &history, redactor) {
            Err(error)
                if error.code() == Code::NotResponding && attempts.next() < Some(MAX_ATTEMPTS) => {}
            result => break result?,
        }
    };
    let data = serde_json::to_value(recording)
        .map_err(|error| Error::new(Code::Internal, format!("cannot encode the dump: {error}")))?;
    // AT-SPI tells only the toolkit's version.
    Ok(RawTree { api: Api::Atspi, app_version: String::new(), data })
}
