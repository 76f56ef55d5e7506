//! `menu`. Each menu on the way is really opened, since apps fill and update theirs only then.

use std::time::Duration;

use a11y_core::backend::{Action, Button, Click, Gesture};
use a11y_core::text::{named, quote_short};
use a11y_core::{Code, Element, Error, NodeId, Result, Role, States, Traits};
use foldhash::HashSet;

pub use crate::command::menu_path::parse_path;

use crate::actions::menu::entries::{listing, offers, outermost, pick, shown_under, starts};
use crate::actions::menu::trail::Trail;
use crate::input::operation::{ActionOptions, Operation, Outcome, Verdict};
use crate::policy::rules::PolicyScope;
use crate::query::aim::Purpose;
use crate::snapshot::read::Snapshot;
use crate::verify::postcondition::Postcondition;
use crate::{Call, TargetSpec};

const BEFORE_REOPENING: Duration = Duration::from_millis(120);
const TO_TOGGLE: Duration = Duration::from_millis(400);

impl<'a> Call<'a> {
    /// With a target, the path is in its context menu.
    pub fn menu(
        &self,
        place: &TargetSpec,
        path: &[String],
        options: &'a ActionOptions,
    ) -> Result<Outcome> {
        let mut act = match (&place.target, path.first()) {
            (None, Some(first)) => self.begin_on(
                place,
                options,
                (PolicyScope::Acting, Duration::ZERO),
                |call, snapshot| {
                    let id = call.first_menu(snapshot, first, path.len() > 1)?;
                    call.check_usable(snapshot, id).map(|()| id)
                },
            )?,
            (None, None) => self.begin_on(
                place,
                options,
                (PolicyScope::Looking, Duration::ZERO),
                |call, snapshot| call.usable(snapshot, place),
            )?,
            _ => self.begin(place, options, Duration::ZERO)?,
        };
        let delivered = act.menu(place.target.is_some(), path);
        act.finish(delivered)
    }

    fn opens_menu(&self, element: &Element) -> Result<bool> {
        let may = element.role == Role::Button;
        Ok(element.has(Traits::OPENS_MENU)
            || (may && self.accessibility().details(element, &self.deadline)?.opens_menu))
    }

    /// A window that cannot be read may well have menus.
    fn require_described(&self, snapshot: &Snapshot) -> Result<()> {
        let tree = &snapshot.view.tree;
        let is_bare = |&&id: &&NodeId| tree[id].unread.is_some() && tree.descendants(id).is_empty();
        let Some(&window) = snapshot.view.scope.iter().find(is_bare) else { return Ok(()) };
        let message = format!("the menus of {} cannot be read", self.brief(snapshot, window));
        Err(Error::new(Code::Unsupported, message)
            .with_hint("use their keys, or click them in a screenshot"))
    }

    fn first_menu(&self, snapshot: &Snapshot, name: &str, goes_on: bool) -> Result<NodeId> {
        let (tree, mut entries) = (&snapshot.view.tree, starts(snapshot));
        let is_named = |among: &[NodeId]| named(name, among, |id| &tree[id].name);
        // Not every toolkit marks a menu button, but a button that does something else must not be pressed.
        if is_named(&entries).is_empty() {
            let buttons: Vec<_> =
                snapshot.view.in_scope().filter(|&id| tree[id].role == Role::Button).collect();
            for id in is_named(&buttons) {
                let is_closed = tree[id].is(States::CHECKABLE)
                    && !tree[id].is(States::CHECKED | States::COLLAPSED | States::EXPANDED);
                entries
                    .extend((self.opens_menu(&tree[id])? || (is_closed && goes_on)).then_some(id));
            }
        }
        let window = self.main_window(snapshot).ok();
        let preferences: [&dyn Fn(NodeId) -> bool; 2] =
            [&|id| Some(tree.root_of(id)) == window, &|id| tree[id].role.is_menu_item()];
        for is_preferred in preferences {
            if is_named(&entries).into_iter().any(is_preferred) {
                entries.retain(|&id| is_preferred(id));
            }
        }
        if entries.is_empty() {
            self.require_described(snapshot)?;
            return Err(Error::new(
                Code::NotFound,
                format!("{} shows no menu bar or menu button", self.whereabouts(snapshot)),
            )
            .with_hint("give target for a context menu, or click the button that opens a menu"));
        }
        pick(tree, &entries, name, &self.whereabouts(snapshot))
    }
}

impl Operation<'_> {
    fn menu(&mut self, is_context: bool, path: &[String]) -> Result<Postcondition> {
        let tree = &self.snapshot.view.tree;
        if path.is_empty() && !is_context {
            let menus = starts(&self.snapshot);
            if menus.is_empty() {
                self.call.require_described(&self.snapshot)?;
            }
            let did = format!("the menus of {} are:", self.call.whereabouts(&self.snapshot));
            return Ok(Postcondition::seen(Verdict::Verified, did, listing(tree, &menus)));
        }
        self.check_menu_path(is_context, path)?;
        let tree = &self.snapshot.view.tree;
        let focused = tree.ids().filter(|&id| tree[id].is(States::FOCUSED));
        let mut trail = Trail {
            names: Vec::new(),
            openers: Vec::new(),
            shown: HashSet::default(),
            focused_before: focused.map(|id| tree[id].handle.clone()).collect(),
            popups_before: self.popups().unwrap_or_default(),
            window: None,
        };
        let goal = self.follow_path(is_context, path, &mut trail);
        let last = (self.snapshot.clone(), self.target);
        let closed = self.close_menus(&trail);
        (self.snapshot, self.target) = last;
        // Only the last step does anything, so how the menus were opened is no news.
        self.notes.retain(|note| !note.starts_with("used the"));
        let still_open = match closed {
            Ok(false) => Some("a menu is still open: press Escape".to_owned()),
            Err(error) if self.new_popup(&trail).is_some() => {
                Some(format!("a menu may still be open: {}", error.message()))
            }
            _ => None,
        };
        // Chromium takes a press just after its menu has closed for the one that closed it.
        if goal.as_ref().map_or(true, |goal| goal.did.ends_with(':')) && !trail.shown.is_empty() {
            self.call.deadline.sleep(BEFORE_REOPENING);
        }
        let goal = goal.map_err(|error| error.with_details(still_open.clone()))?;
        self.notes.extend(still_open);
        Ok(goal.apart_from(move |change, tree, id| trail.explains(change, &tree[id])))
    }

    fn follow_path(
        &mut self,
        is_context: bool,
        path: &[String],
        trail: &mut Trail,
    ) -> Result<Postcondition> {
        trail.names.push(if is_context {
            format!("context menu of {}", self.brief())
        } else {
            quote_short(&self.element().name)
        });
        let mut rest = path.iter().skip(usize::from(!is_context));
        loop {
            let (next, element) = (rest.next(), self.element());
            let is_first = trail.names.len() == 1;
            let opens = (is_first && (is_context || !element.role.is_menu_item()))
                || (next.is_some() && element.has(Traits::MAY_OPEN_MENU))
                || self.call.opens_menu(element)?;
            if !opens {
                return match next {
                    None => self.choose_entry(trail),
                    Some(_) if element.role == Role::Button => Err(Error::new(
                        Code::Unsupported,
                        format!("the app does not say whether {} opens a submenu", trail.path()),
                    )
                    .with_hint("end the path there, then click what it shows")),
                    Some(_) => {
                        Err(Error::new(Code::NotFound, format!("{} has no submenu", trail.path()))
                            .with_hint("end the path there"))
                    }
                };
            }
            let entries = self.open_menu(is_context && is_first, next, trail)?;
            let tree = &self.snapshot.view.tree;
            let Some(name) = next else {
                return Ok(Postcondition::seen(
                    Verdict::Verified,
                    format!("{} has:", trail.path()),
                    listing(tree, &entries),
                ));
            };
            self.target = pick(tree, &entries, name, &trail.path())?;
            trail.names.push(quote_short(&self.element().name));
            if self.element().is(States::DISABLED) {
                return Err(Error::new(Code::Disabled, format!("{} is disabled", trail.path())));
            }
        }
    }

    /// Opens the target's menu, and returns its entries.
    fn open_menu(
        &mut self,
        is_context: bool,
        wanted: Option<&String>,
        trail: &mut Trail,
    ) -> Result<Vec<NodeId>> {
        let mut already = shown_under(&self.snapshot.view.tree, self.target);
        // A menu that opened by itself in the middle of the last read lacks its first entries there.
        if !already.is_empty() && !offers(&self.snapshot.view.tree, &already, wanted) {
            self.follow()?;
            already = shown_under(&self.snapshot.view.tree, self.target);
        }
        if !already.is_empty() {
            return Ok(already);
        }
        // A part of the shell has no window to bring forward.
        if trail.window.is_none() && self.snapshot.scope.app.shell.is_none() {
            self.reveal()?;
            trail.window = Some(self.bring_forward(false)?);
        }
        let tree = &self.snapshot.view.tree;
        let before: HashSet<_> = tree.ids().map(|id| tree[id].handle.clone()).collect();
        trail.openers.push(self.element().handle.clone());
        let click = Click {
            button: if is_context { Button::Right } else { Button::Left },
            ..Click::default()
        };
        match is_context {
            false if self.element().has(Traits::MAY_OPEN_MENU) => {
                let aim = self.take_aim(Purpose::Hover)?;
                self.make(aim, &Gesture::Hover)?;
            }
            _ if self.open_by_pointer(&click)? => {}
            true if self.own_action(&Action::OpenContextMenu)? => {}
            true => self.pointer(&click, None)?,
            false => self.activate()?,
        }
        let mut last_count = 0;
        let opened = self.poll_until(|act| {
            act.waiter.catch_up();
            let snapshot = act.call.refresh(&act.snapshot)?;
            let tree = &snapshot.view.tree;
            let is_new = |&id: &NodeId| !before.contains(&tree[id].handle);
            // A submenu's opener is not new, but a dialog is no menu.
            let in_dialog = |id| {
                tree.ancestors(id).any(|outer| tree[outer].role == Role::Dialog && is_new(&outer))
            };
            let mut entries =
                outermost(tree, tree.ids().filter(is_new).filter(|&id| !in_dialog(id)));
            if entries.iter().any(|&id| tree[id].role.is_menu_item()) {
                let in_menu = |id| {
                    tree.ancestors(id)
                        .skip(1)
                        .any(|outer| is_new(&outer) && !tree[outer].role.is_item())
                };
                entries.retain(|&id| tree[id].role.is_menu_item() || in_menu(id));
            }
            let holders = entries.iter().flat_map(|&id| tree.subtree(id).chain(tree.ancestors(id)));
            trail.shown.extend(holders.filter(is_new).map(|id| tree[id].handle.clone()));
            let has_wanted = offers(tree, &entries, wanted);
            let is_whole = std::mem::replace(&mut last_count, entries.len()) == entries.len();
            Ok((!entries.is_empty() && (has_wanted || is_whole)).then_some((snapshot, entries)))
        })?;
        let Some((snapshot, entries)) = opened else {
            // It was a toggle button after all.
            if !is_context
                && self.element().is(States::CHECKABLE)
                && self.call.read_subtree(self.element(), false)?.tree[0].is(States::CHECKED)
            {
                self.activate()?;
            }
            return Err(Error::new(
                Code::NotFound,
                format!("{} showed no entries that can be read", trail.path()),
            )
            .with_hint("read the window"));
        };
        let went_astray = is_context && self.missed_item(&snapshot);
        let brief = self.brief();
        (self.snapshot, self.target) = (snapshot, entries[0]);
        if went_astray {
            let message = format!(
                "the click for the menu of {brief} did not reach it, so nothing was chosen"
            );
            return Err(
                Error::new(Code::Mismatch, message).with_hint("select it, and press the Menu key")
            );
        }
        Ok(entries)
    }

    /// Whether the target is in an item that the click for its menu did not reach, as `now` shows.
    fn missed_item(&self, now: &Snapshot) -> bool {
        let (before, after) = (&self.snapshot.view.tree, &now.view.tree);
        let Some(item) = before.ancestors(self.target).find(|&id| before[id].role.is_item()) else {
            return false;
        };
        let now = |id: NodeId| after.find_handle(&before[id].handle).map(|id| &after[id]);
        let is_selected = |id: NodeId| now(id).is_some_and(|element| element.is(States::SELECTED));
        let mut others = before.parent(item).into_iter().flat_map(|list| before.children(list));
        now(item).is_some_and(|own| {
            let should_show = own.has(Traits::SELECTS_ON_PRESS) && !own.is(States::FOCUSED);
            !own.is(States::SELECTED)
                && (should_show
                    || others.any(|id| !before[id].is(States::SELECTED) && is_selected(id)))
        })
    }

    fn choose_entry(&mut self, trail: &Trail) -> Result<Postcondition> {
        let (entry, did) = (self.element().clone(), format!("chose {}", trail.path()));
        if entry.role == Role::MenuItemRadio && entry.is(States::CHECKED) {
            return Ok(Postcondition::verified(format!("{} was checked already", trail.path())));
        }
        self.activate()?;
        if entry.has(Traits::UNREAD_CHECK) {
            return Ok(Postcondition::blind(did));
        }
        // An entry that is off may not say that it can be checked.
        let until = self.call.deadline.within(if entry.is(States::CHECKABLE) {
            TO_TOGGLE
        } else {
            Duration::ZERO
        });
        loop {
            let now = self
                .call
                .read_subtree(&entry, true)
                .ok()
                .map(|now| now.tree[0].clone())
                .filter(|now| now.name == entry.name);
            match now.map(|now| now.is(States::CHECKED)) {
                Some(checked) if checked != entry.is(States::CHECKED) => {
                    return Ok(Postcondition::verified(format!(
                        "{did}, which is now {}",
                        if checked { "checked" } else { "unchecked" }
                    )));
                }
                Some(_) if !until.is_expired() => until.sleep(Duration::from_millis(20)),
                _ => break,
            }
        }
        // It closes by itself, and Escape must not get there first.
        if !entry.is(States::CHECKABLE) && !trail.shown.is_empty() {
            _ = self.poll_until(|act| Ok((!act.is_menu_open(trail)?).then_some(())));
        }
        Ok(Postcondition::effect(did))
    }
}
