//! A back end that reads a dump in place of an app.

use std::ops::Range;

use a11y_core::backend::{
    Accessibility, Action, App, Check, Delivery, Details, FetchOptions, FileDialogConventions,
    TextRange, Watch,
};
use a11y_core::{
    AppId, Branch, Code, Deadline, Element, Error, Fields, Handle, InWindow, Point, Result, Unread,
};
use foldhash::HashMap;
use parking_lot::Mutex;

use crate::dump::names::question;
use crate::dump::recording::Recording;
use crate::model::node::Node;
use crate::protocol::call::Call;
use crate::protocol::key::{Key, address};
use crate::protocol::reply::Reply;
use crate::read::{fields, windows};
use crate::session::context::{AppState, Session};
use crate::session::tape::Tape;
use crate::toolkit::file_dialogs;
use crate::toolkit::select::quirks_for;

/// Returns a back end whose only app is `app`, which answers as it did when `data` was dumped.
pub fn replay(data: serde_json::Value, app: App) -> Result<Box<dyn Accessibility>> {
    let recording: Recording = serde_json::from_value(data)
        .map_err(|error| Error::invalid(format!("the dump's AT-SPI tree is damaged: {error}")))?;
    let state = Mutex::new(recording.new_state(app.id));
    Ok(Box::new(Replay { recording, app, state }))
}

struct Replay {
    recording: Recording,
    app: App,
    state: Mutex<AppState>,
}

struct Player<'a> {
    recording: &'a Recording,
    /// The first call to each object that the recording lacks, until an element is marked for it.
    lacking: HashMap<Key, Call>,
}

impl Player<'_> {
    /// Whether a call to `element` has gone unanswered since this was last asked.
    fn take_lack(&mut self, element: &Element) -> bool {
        self.lacking.remove(address(element)).is_some()
    }
}

impl Tape for Player<'_> {
    fn exchange(&mut self, calls: &[Call], deadline: &Deadline) -> Result<Vec<Reply>> {
        deadline.check()?;
        let mut reply = |call: &Call| {
            let reply = self.recording.reply(call)?;
            if reply.message.is_none() && Recording::can_send(call) {
                self.lacking.entry(call.key().clone()).or_insert_with(|| call.clone());
            }
            Ok(reply)
        };
        calls.iter().map(&mut reply).collect()
    }

    /// An object that does not answer is dropped as if it had gone, so its parent gets the mark.
    fn review(&mut self, nodes: &mut [Node]) -> Result<()> {
        for index in 0..nodes.len() {
            if self.take_lack(&nodes[index].element) {
                let mut outwards = std::iter::successors(Some(index), |&index| nodes[index].parent);
                let kept = outwards.find(|&index| !nodes[index].dropped).unwrap_or(index);
                nodes[kept].element.unread = Some(Unread::NotDumped);
            }
        }
        Ok(())
    }
}

fn only_trees<T>() -> Result<T> {
    Err(Error::new(Code::Unsupported, "a dump holds only what a tree shows"))
}

impl Replay {
    fn play<T>(
        &self,
        deadline: &Deadline,
        work: impl FnOnce(&mut Session) -> Result<T>,
    ) -> Result<(T, Player<'_>)> {
        let mut player = Player { recording: &self.recording, lacking: HashMap::default() };
        let mut state = self.state.lock();
        let result = work(&mut Session::open(&mut state, quirks_for, Some(&mut player), deadline)?);
        Ok((result?, player))
    }
}

impl Accessibility for Replay {
    fn apps(&self, _: &Deadline) -> Result<Vec<App>> {
        Ok(vec![self.app.clone()])
    }

    fn shell(&self, _: &Deadline) -> Vec<App> {
        Vec::new()
    }

    fn file_dialogs(&self) -> FileDialogConventions {
        file_dialogs::conventions()
    }

    /// Each read starts here. It starts with empty caches, as the recorded one did.
    fn windows(&self, _: AppId, deadline: &Deadline) -> Result<Vec<Element>> {
        *self.state.lock() = self.recording.new_state(self.app.id);
        let (windows, player) = self.play(deadline, windows::list)?;
        match player.lacking.values().min_by_key(|call| call.key()) {
            Some(call) => {
                let (object, question) = (call.key(), question(call));
                Err(Error::invalid(format!("the dump has no answer to {question} of {object}")))
            }
            None => Ok(windows),
        }
    }

    fn fetch(
        &self,
        roots: &[&Element],
        options: &FetchOptions,
        deadline: &Deadline,
    ) -> Result<Vec<Branch>> {
        let options = FetchOptions { no_scrolling: true, ..options.clone() };
        let (mut branches, player) =
            self.play(deadline, |session| session.quirks.fetch(session, roots, &options))?;
        if !player.lacking.is_empty() {
            branches.iter_mut().for_each(|root| root.element.unread = Some(Unread::NotDumped));
        }
        Ok(branches)
    }

    fn load(
        &self,
        elements: &mut [&mut Element],
        fields: Fields,
        deadline: &Deadline,
    ) -> Result<()> {
        let ((), mut player) =
            self.play(deadline, |session| fields::load(session, elements, fields))?;
        for element in elements.iter_mut().filter(|element| player.take_lack(element)) {
            element.unread = Some(Unread::NotDumped);
        }
        // What is left was asked of an element's parts, and nothing tells of which element.
        if let Some(first) = elements.first_mut().filter(|_| !player.lacking.is_empty()) {
            first.unread = Some(Unread::NotDumped);
        }
        Ok(())
    }

    fn exist(&self, handles: &[&Handle], _: &Deadline) -> Result<Vec<bool>> {
        Ok(vec![true; handles.len()])
    }

    fn details(&self, _: &Element, _: &Deadline) -> Result<Details> {
        only_trees()
    }

    fn text(&self, _: &Element, _: Range<usize>, _: &Deadline) -> Result<TextRange> {
        only_trees()
    }

    fn at_point(&self, _: &Element, _: Point<InWindow>, _: &Deadline) -> Result<Vec<Handle>> {
        only_trees()
    }

    fn perform(&self, _: &Element, _: &Action, _: &Deadline) -> Result<Delivery> {
        only_trees()
    }

    fn watch(&self, _: AppId, _: &Deadline) -> Result<Box<dyn Watch>> {
        only_trees()
    }

    fn diagnose(&self, _: &Deadline) -> Vec<Check> {
        Vec::new()
    }
}
