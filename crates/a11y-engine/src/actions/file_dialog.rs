//! `choose_file`.

use std::path::Path;
use std::time::Duration;

use a11y_core::backend::{Action, Chooser, Click, Gesture, NativeId, NativeWindow, PointerTarget};
use a11y_core::keys::{Chord, Key, Modifier};
use a11y_core::outline::RefNamer;
use a11y_core::text::quote_short;
use a11y_core::{Code, Error, NodeId, Point, Result, Role, States, Traits, Tree};

use crate::input::operation::{ActionOptions, Operation, Outcome, Verdict};
use crate::policy::rules::PolicyScope;
use crate::query::retry::Search;
use crate::snapshot::read::Snapshot;
use crate::verify::postcondition::Postcondition;
use crate::{Call, DEFAULT_WAIT, TargetSpec};

/// For a dialog to look at the disk, and for the app to take its answer.
const TO_CLOSE: Duration = Duration::from_secs(5);

pub(crate) const TO_ENABLE: Duration = Duration::from_millis(800);

/// Pixels from the edge of a dialog to the middle of its buttons.
const CORNER: i32 = 24;

/// Where the name is typed, unless only a search field is there.
fn name_field(tree: &Tree, dialog: NodeId) -> Option<NodeId> {
    // Typing into a field of the file list would rename a file.
    let is_in_list = |id| tree.ancestors(id).any(|outer| tree[outer].role.is_item());
    let is_one = |&id: &NodeId| {
        tree[id].role == Role::Textbox
            && tree[id].is(States::EDITABLE)
            && tree[id].name != "Search"
            && !is_in_list(id)
    };
    let says_so = |id: NodeId| tree[id].has(Traits::FILE_NAME) || tree[id].name == "File name:";
    tree.subtree(dialog)
        .filter(is_one)
        .min_by_key(|&id| (!says_so(id), !tree[id].is(States::FOCUSED)))
}

impl Snapshot {
    pub(crate) fn is_file_dialog(&self, window: NodeId) -> bool {
        let says_so =
            self.window_of(window).native.as_ref().is_some_and(|native| native.chooser.is_some());
        says_so || self.view.tree[window].has(Traits::FILE_DIALOG)
    }
}

impl<'a> Call<'a> {
    pub fn choose_file(
        &self,
        place: &TargetSpec,
        path: &str,
        options: &'a ActionOptions,
    ) -> Result<Outcome> {
        let path = self.folders().checked(path)?.to_string_lossy().into_owned();
        self.check_file_name(&path)?;
        let Some(window) = self.foreign_dialog(place, options)? else {
            return self.complete_dialog(place, &path, options);
        };
        // The caller's app stays the one that the dialog is for, in a flow too.
        let own = self.caller.last_used.lock().clone();
        let elsewhere = TargetSpec { window: Some(window), ..TargetSpec::default() };
        let outcome =
            Self { trace: None, ..self.clone() }.complete_dialog(&elsewhere, &path, options);
        *self.caller.last_used.lock() = own;
        outcome
    }

    /// Waits for the app to have a file dialog. Its ref, if another process shows it.
    fn foreign_dialog(
        &self,
        place: &TargetSpec,
        options: &ActionOptions,
    ) -> Result<Option<String>> {
        let timeout = options.timeout.unwrap_or(DEFAULT_WAIT);
        let call = self.allowing(timeout)?;
        let found = call.search(&Search::new(place, timeout), |snapshot| {
            let Err(none) = call.file_dialog(snapshot) else { return Ok(None) };
            let shown = |is_owned| {
                let windows =
                    snapshot.foreign.iter().filter(move |window| window.is_owned == is_owned);
                windows
                    .filter_map(|window| call.read_foreign(window))
                    .filter(|(other, root)| other.is_file_dialog(*root))
            };
            let Some((portal, dialog)) = shown(true).next() else {
                return Err(none
                    .with_details(shown(false).map(|(portal, dialog)| {
                        format!("near: {}", call.brief(&portal, dialog))
                    })));
            };
            let window = call.main_window(snapshot)?;
            call.check_place(snapshot, window, PolicyScope::Acting)?;
            call.trace_site(snapshot, window, place);
            Ok(Some(call.namer(&portal).reference(dialog)))
        });
        Ok(found?.value)
    }

    fn complete_dialog(
        &self,
        place: &TargetSpec,
        path: &str,
        options: &'a ActionOptions,
    ) -> Result<Outcome> {
        let mut act =
            self.begin_on(place, options, (PolicyScope::Acting, TO_CLOSE), |call, snapshot| {
                let dialog = call.file_dialog(snapshot)?;
                call.check_usable(snapshot, dialog).map(|()| dialog)
            })?;
        let delivered = act.choose_file(path);
        act.finish(delivered)
    }

    fn file_dialog(&self, snapshot: &Snapshot) -> Result<NodeId> {
        let dialogs: Vec<_> =
            snapshot.view.scope.iter().copied().filter(|&id| snapshot.is_file_dialog(id)).collect();
        match dialogs[..] {
            [only] => Ok(only),
            [] => Err(Error::new(
                Code::NotFound,
                format!("no Open or Save dialog is showing in {}", self.whereabouts(snapshot)),
            )
            .with_hint("open one first; if apps lists it under another app, give that as window")),
            _ => Err(Error::new(Code::Ambiguous, "the app shows several file dialogs")
                .with_details(
                    dialogs.iter().map(|&id| format!("match: {}", self.brief(snapshot, id))),
                )
                .with_hint("give window as a ref")),
        }
    }
}

impl Operation<'_> {
    fn choose_file(&mut self, path: &str) -> Result<Postcondition> {
        let did = format!("gave {} to {}", quote_short(path), self.brief());
        let window = self.bring_forward(false)?;
        let (dialog, before) =
            (self.element().handle.clone(), (self.snapshot.clone(), self.target));
        let windows = self.window_count();
        let chooser = self.native_now(window)?.and_then(|native| native.chooser);
        match chooser {
            Some(Chooser::Cocoa) => self.go_to_folder(window, Path::new(path))?,
            _ if self.snapshot.window_of(self.target).has_tree() => {
                self.enter_path(window, path)?;
                self.press(window, &[Key::Enter.into()], Duration::ZERO)?;
            }
            Some(Chooser::Plain { name_has_focus: true }) => {
                self.replace_by_keys(window, &format!("{path}\n"))?
            }
            Some(Chooser::Gtk) => self.type_path(window, path)?,
            _ => {
                let message =
                    format!("{} has no tree, and the focus is not in its name field", self.brief());
                return Err(Error::new(Code::Unsupported, message)
                    .with_hint("click that field in a screenshot first"));
            }
        }

        let is_open = |act: &Self| act.native_now(window).map(|native| native.is_some());
        let patience = self.call.deadline.within(if Path::new(path).is_dir() {
            TO_CLOSE / 5
        } else {
            TO_CLOSE
        });
        while is_open(self)? && self.window_count() <= windows && !patience.is_expired() {
            patience.sleep(Duration::from_millis(20));
        }
        (self.snapshot, self.target) = before;
        self.notes.clear();
        let did = match (is_open(self)?, self.window_count() > windows) {
            (false, _) if !self.snapshot.window_of(self.target).has_tree() => format!(
                "{did}, which closed; it has no tree, so see whether the app shows the file"
            ),
            (false, _) => format!("{did}, which closed"),
            (true, true) => format!("{did}, which has a question for you"),
            (true, false) => {
                let why = match Path::new(path) {
                    path if path.is_dir() => "that is a folder",
                    path if !path.exists() => "there is no such file",
                    _ => "it did not take that file",
                };
                return Err(Error::new(
                    Code::Mismatch,
                    format!("{did}, but it is still open: {why}"),
                )
                .with_hint("read the dialog"));
            }
        };
        let verdict = if self.snapshot.window_of(self.target).has_tree() {
            Verdict::Changed
        } else {
            Verdict::Sent
        };
        Ok(Postcondition::seen(verdict, did, Vec::new()).apart_from(move |_, tree, id| {
            tree.ancestors(id).skip(1).any(|outer| tree[outer].handle == dialog)
        }))
    }

    fn show_location(&mut self, window: NativeId) -> Result<()> {
        self.press(
            window,
            &[Chord { modifiers: vec![Modifier::Ctrl], key: Key::Char('l') }],
            Duration::ZERO,
        )
    }

    fn enter_path(&mut self, window: NativeId, path: &str) -> Result<()> {
        // GTK's Open dialog has no field until it is asked for.
        if name_field(&self.snapshot.view.tree, self.target).is_none() {
            self.show_location(window)?;
            self.poll_until(|act| {
                act.follow().map(|()| name_field(&act.snapshot.view.tree, act.target))
            })?;
        }
        let missing = || {
            Error::new(Code::Unsupported, format!("{} has no field for a name", self.brief()))
                .with_hint("read it, and click the file")
        };
        self.target = name_field(&self.snapshot.view.tree, self.target).ok_or_else(missing)?;
        self.fill_in(path).map(drop)
    }

    /// Makes the target hold `path`, and returns the window in which Enter then confirms it.
    pub(crate) fn fill_in(&mut self, path: &str) -> Result<NativeId> {
        let window = self.focus()?;
        let tree = &self.snapshot.view.tree;
        let is_off = |&id: &NodeId| {
            tree[id].role == Role::Button
                && tree[id].is(States::DISABLED)
                && !tree[id].name.is_empty()
        };
        let off: Vec<_> = tree
            .subtree(tree.root_of(self.target))
            .filter(is_off)
            .map(|id| tree[id].clone())
            .collect();
        self.check_lines(path)?;
        let is_there = self.element().value.as_deref() == Some(path);
        if !is_there && !self.own_action(&Action::SetText(path.to_owned()))? {
            self.retype(path)?;
        }
        // Enter does nothing until the dialog has looked at the name and enabled its button.
        let until = self.call.deadline.within(TO_ENABLE);
        let is_on = |button| {
            self.call.read_subtree(button, false).is_ok_and(|now| !now.tree[0].is(States::DISABLED))
        };
        while !off.is_empty() && !off.iter().any(is_on) && !until.is_expired() {
            until.sleep(Duration::from_millis(20));
        }
        let holds_it = self.poll_until(|act| {
            let mut now = act.call.read_subtree(act.element(), false)?.tree;
            now.load([0], a11y_core::Fields::VALUE, &act.call)?;
            Ok((now[0].value.as_deref() == Some(path)).then_some(window))
        })?;
        holds_it.ok_or_else(|| {
            Error::new(
                Code::Mismatch,
                format!("{} did not keep the path, so it was not confirmed", self.brief()),
            )
        })
    }

    /// Chromium's dialog is GTK's, with no tree. Delete drops a completion that would name another file.
    fn type_path(&mut self, window: NativeId, path: &str) -> Result<()> {
        let popups = self.popups()?;
        self.show_location(window)?;
        self.replace_by_keys(window, path)?;
        self.call.deadline.sleep(TO_ENABLE / 2);
        self.press(window, &[Key::Delete.into()], Duration::ZERO)?;
        self.call.deadline.sleep(TO_ENABLE / 2);
        // There Enter cancels. The button that confirms is in the corner, above if it has a header bar.
        let NativeWindow { content, frame, client, .. } =
            self.call.native_of(&self.snapshot, self.target)?;
        let y = if frame == client { content.y + CORNER } else { content.bottom() - CORNER };
        let aim = |x| PointerTarget { window, at: Point::new(x, y) };
        // A list of completions takes the first click, and Escape would drop the path with it.
        if self.popups()?.iter().any(|popup| !popups.contains(popup)) {
            self.make(aim(content.centre().x), &Gesture::Click(Click::default()))?;
        }
        self.make(aim(content.right() - 2 * CORNER), &Gesture::Click(Click::default()))
    }
}
