//! `click`.

use std::time::Duration;

use a11y_core::backend::{Action, Click, NativeId, Shell};
use a11y_core::keys::Key;
use a11y_core::{Code, Element, Error, NodeId, Result, Role, States, Traits, Tree};

use crate::actions::field::Access;
use crate::input::operation::{ActionOptions, Operation, Outcome, Verdict, Via};
use crate::input::record::Sent;
use crate::policy::rules::PolicyScope;
use crate::query::geometry::is_in_menu;
use crate::snapshot::read::Snapshot;
use crate::verify::postcondition::Postcondition;
use crate::{Call, TargetSpec};

const NO_ACTION: &str = "it has no action of its own";

impl<'a> Call<'a> {
    /// With a `pointer` click, the pointer is used whatever else the element offers.
    pub fn click(
        &self,
        place: &TargetSpec,
        pointer: Option<&Click>,
        options: &'a ActionOptions,
    ) -> Result<Outcome> {
        pointer.map(Click::check).transpose()?;
        place.require_aim()?;
        let begin = || {
            self.begin_pointing(
                place,
                options,
                (PolicyScope::Acting, Duration::ZERO),
                |call, snapshot| call.usable(snapshot, place),
            )
        };
        Operation::while_list_moves(begin, |act| {
            let goal = act.click(pointer)?;
            act.sent_to.iter_mut().for_each(Sent::expect_selection);
            Ok(goal)
        })
    }
}

fn whole_window(window: &str) -> Error {
    Error::invalid(format!("{window} is a whole window"))
        .with_hint("point at an element in it, text from ocr, or a point of a screenshot")
}

/// Anything may be in the middle of a window that cannot be read.
pub(crate) fn check_not_blind(call: &Call, snapshot: &Snapshot, id: NodeId) -> Result<()> {
    let tree = &snapshot.view.tree;
    if tree.parent(id).is_none() && tree[id].unread.is_some() {
        return Err(whole_window(&call.brief(snapshot, id)));
    }
    Ok(())
}

pub(crate) fn is_selected(tree: &Tree, id: NodeId) -> bool {
    // A tab may be a toggle button underneath.
    tree[id].is(States::SELECTED) || (tree[id].role == Role::Tab && tree[id].is(States::CHECKED))
}

impl Operation<'_> {
    fn click(&mut self, pointer: Option<&Click>) -> Result<Postcondition> {
        let did = format!("clicked {}", self.brief());
        if self.pin.is_some() {
            self.pointer(pointer.unwrap_or(&Click::default()), None)?;
            return Ok(self.gesture_goal(did));
        }
        let (tree, element) = (&self.snapshot.view.tree, self.element());
        let role = element.role;
        let in_combobox =
            tree.ancestors(self.target).skip(1).any(|id| tree[id].role == Role::Combobox);
        let selects = role == Role::Tab || (role.is_item() && element.is(States::SELECTABLE));
        if tree.parent(self.target).is_none() && pointer.is_none() {
            return Err(whole_window(&self.brief()));
        }
        check_not_blind(&self.call, &self.snapshot, self.target)?;
        if let Some(click) = pointer {
            self.pointer(click, None)?;
        } else if element.has(Traits::SHEET) && role != Role::Table {
            match self.own_action(&Action::Focus) {
                Ok(true) => return Ok(Postcondition::seen(Verdict::Verified, did, Vec::new())),
                Ok(false) => self.activate()?,
                // The move was sent, but the app does not confirm it, so what changes must tell.
                Err(error) if error.code() == Code::Unsupported => self.via = Via::Action,
                Err(error) => return Err(error),
            }
        } else if selects && in_combobox {
            if !self.own_action(&Action::Choose)? {
                self.pointer(&Click::default(), Some(NO_ACTION))?;
            }
        } else if selects {
            self.select()?;
            return Ok(Postcondition::optional(did, is_selected));
        } else {
            if !self.click_away_from_edit()? {
                self.activate()?;
            }
            if matches!(role, Role::Textbox | Role::Spinbutton) {
                return Ok(Postcondition::optional(did, |tree, id| tree[id].is(States::FOCUSED)));
            }
        }
        let is_unread = self.element().has(Traits::UNREAD_CHECK);
        Ok(if is_unread { Postcondition::blind(did) } else { Postcondition::effect(did) })
    }

    /// A button's own action leaves the focus in a field that was typed into, and many apps then
    /// save the field's old value. Returns whether the pointer has clicked instead.
    fn click_away_from_edit(&mut self) -> Result<bool> {
        let edited =
            self.call.engine.memory.lock().of(self.snapshot.scope.app.id).uncommitted.clone();
        let tree = &self.snapshot.view.tree;
        let field = edited.and_then(|field| tree.find_handle(&field)).filter(|&field| {
            tree[field].role.has_value()
                && tree.root_of(field) == tree.root_of(self.target)
                && tree.focused(tree.subtree(field)).is_some()
        });
        let is_button = matches!(self.element().role, Role::Button | Role::Link);
        let field = field.filter(|_| is_button && !self.call.settings().background_only);
        let Some(field) = field.map(|field| tree[field].handle.clone()) else { return Ok(false) };
        match self.pointer(&Click::default(), Some("the field that was typed into has the focus")) {
            Ok(()) => return Ok(true),
            Err(error) if error.was_sent() || self.would.is_some() => return Err(error),
            Err(error) if !matches!(error.code(), Code::Unsupported | Code::Occluded) => {
                return Err(error);
            }
            Err(_) => {}
        }
        // The pointer cannot reach the button, so the field is left by other means.
        let (button, window) = (self.element().handle.clone(), self.bring_forward(false)?);
        self.retarget(&field)?;
        self.commit(Access::Focused(window))?;
        self.retarget(&button).map(|()| false)
    }

    /// Toggles a control whose own action would not tell the app. Returns whether it could.
    fn toggle_by_input(&mut self) -> Result<bool> {
        const WHY: &str = "its own action does not tell the app";
        // The middle of a wide check box may be empty, and a tool button must not take the focus.
        let tree = &self.snapshot.view.tree;
        let is_tool = tree.ancestors(self.target).any(|outer| tree[outer].role == Role::Toolbar);
        let toggled = if is_tool || self.element().role == Role::Button {
            self.pointer(&Click::default(), Some(WHY))
        } else {
            self.focus().and_then(|window| {
                self.notes.push(format!("used the keyboard, as {WHY}"));
                self.press(window, &[Key::Char(' ').into()], Duration::ZERO)
            })
        };
        if let Err(error) = toggled {
            self.doubt = Some(self.why_ruled_out(error)?);
        }
        Ok(self.doubt.is_none())
    }

    fn toggle_cell(&mut self) -> Result<()> {
        let window = self.bring_forward(false)?;
        let tree = &self.snapshot.view.tree;
        let table = tree.ancestors(self.target).find(|&outer| tree[outer].size.is_some());
        let table = tree[table.ok_or_else(|| self.stale_error())?].clone();
        let has_keys = |act: &mut Self| {
            Ok(act.call.read_subtree(&table, false)?.tree[0].is(States::FOCUSED).then_some(()))
        };
        if !self.perform_on(&self.element().clone(), &Action::Focus)?
            || self.poll_until(has_keys)?.is_none()
        {
            return self.pointer(&Click::default(), Some(NO_ACTION));
        }
        // Taking the focus has selected its row, which is not what the action is for.
        self.start_afresh()?;
        self.notes.push(format!("used the keyboard, as {NO_ACTION}"));
        self.press(window, &[Key::Char(' ').into()], Duration::ZERO)
    }

    pub(crate) fn activate(&mut self) -> Result<()> {
        if self.element().has(Traits::TOGGLES_BY_SPACE) {
            return self.toggle_cell();
        }
        let is_silent = self.element().has(Traits::SILENT_ACTION);
        if is_silent && self.element().is(States::CHECKABLE) && self.toggle_by_input()? {
            return Ok(());
        }
        let shell =
            self.snapshot.window_of(self.target).native.as_ref().and_then(|native| native.shell);
        if matches!(shell, Some(Shell::Panel | Shell::Dock)) && self.element().role == Role::Button
        {
            return self.pointer(&Click::default(), Some("a panel's buttons heed nothing else"));
        }
        if self.is_safer_by_pointer() {
            return self.pointer(&Click::default(), Some("its list is moving"));
        }
        let opens = self.element().has(Traits::OPENS_MENU) || self.element().role == Role::Combobox;
        if (opens && self.open_by_pointer(&Click::default())?)
            || self.own_action(&Action::Activate)?
        {
            return Ok(());
        }
        let (tree, element) = (&self.snapshot.view.tree, self.element());
        let is_in_bar =
            tree.parent(self.target).is_some_and(|outer| tree[outer].role == Role::Menubar);
        let is_entry = element.role.is_menu_item() && !is_in_bar && !element.has(Traits::WEB);
        if is_entry && !self.call.engine.backends.windows.tracks_popups() {
            return self.choose_entry_by_keys();
        }
        self.pointer(&Click::default(), Some(NO_ACTION))
    }

    /// For an entry of an open menu whose place is not known.
    fn choose_entry_by_keys(&mut self) -> Result<()> {
        self.check_control(self.target)?;
        self.take_input()?;
        let (entry, pid) = (self.element().clone(), Some(self.snapshot.scope.app.pid));
        let window =
            self.call.natives()?.into_iter().find(|native| native.focused && native.pid == pid);
        let window = window
            .ok_or_else(|| Error::new(Code::Occluded, "the menu's window does not have the focus"))?
            .id;
        if entry.has(Traits::SHARED_ENTRY) {
            return self.choose_shared_entry(window, &entry);
        }
        let tree = &self.snapshot.view.tree;
        let (menu, entries) = tree
            .parent(self.target)
            .map(|menu| (tree[menu].clone(), tree.children(menu).count()))
            .ok_or_else(|| self.stale_error())?;
        let highlighted = |act: &Self| {
            let now = act.call.read_subtree(&menu, false).ok()?.tree;
            let is_it = |&id: &NodeId| {
                now[id].role.is_menu_item() && now[id].is(States::FOCUSED | States::SELECTED)
            };
            now.ids().skip(1).rfind(is_it).map(|id| now[id].handle.clone())
        };
        for _ in 0..=entries {
            let before = highlighted(self);
            let is_there = before.as_ref() == Some(&entry.handle);
            self.press(
                window,
                &[if is_there { Key::Enter } else { Key::Down }.into()],
                Duration::ZERO,
            )?;
            // A key that is still on its way would take Enter to another entry.
            let has_moved =
                self.poll_until(|act| Ok((highlighted(act) != before).then_some(())))?.is_some();
            if is_there {
                self.notes
                    .push("used the keyboard, as the app has no other way to choose".to_owned());
                return Ok(());
            } else if !has_moved {
                break;
            }
        }
        Err(Error::new(Code::Unsupported, format!("the arrow keys did not reach {}", self.brief()))
            .with_hint("use its shortcut"))
    }

    /// Keys cannot be seen to reach it, so its menus are closed and its own action is used.
    fn choose_shared_entry(&mut self, window: NativeId, entry: &Element) -> Result<()> {
        let unreachable = |act: &Self| {
            Error::new(Code::Unsupported, format!("the app does not say where {} is", act.brief()))
                .with_hint("use the same entry of the menu bar, or its shortcut")
        };
        if entry.has(Traits::OPENS_MENU) {
            return Err(unreachable(self));
        }
        let tree = &self.snapshot.view.tree;
        let menus: Vec<_> = tree
            .ancestors(self.target)
            .filter(|&id| tree[id].role == Role::Menu)
            .map(|id| tree[id].handle.clone())
            .collect();
        for menu in menus {
            self.press(window, &[Key::Escape.into()], Duration::ZERO)?;
            let is_closed = |act: &mut Self| {
                Ok(act
                    .call
                    .refresh(&act.snapshot)?
                    .view
                    .tree
                    .find_handle(&menu)
                    .is_none()
                    .then_some(()))
            };
            self.poll_until(is_closed)?.ok_or_else(|| unreachable(self))?;
        }
        match self.perform_on(entry, &Action::Choose)? {
            true => Ok(()),
            false => Err(unreachable(self)),
        }
    }

    /// Whether the pointer has opened the target's pop-up. Where one needs a real press, toolkits
    /// otherwise show the wrong menu, a stray window, or nothing.
    pub(crate) fn open_by_pointer(&mut self, click: &Click) -> Result<bool> {
        let is_needed = !self.call.engine.backends.windows.tracks_popups()
            && !is_in_menu(&self.snapshot.view.tree, self.target);
        let is_possible = |act: &mut Self| {
            act.call
                .natives()
                .and_then(|natives| act.call.place(&mut act.snapshot, act.target, &natives))
                .is_ok()
        };
        if !is_needed || self.call.settings().background_only || !is_possible(self) {
            return Ok(false);
        }
        self.pointer(click, Some("a pop-up needs a real press here")).map(|()| true)
    }

    /// Reveals an item, and makes it the selected one.
    pub(crate) fn select(&mut self) -> Result<()> {
        self.reveal()?;
        let tree = &self.snapshot.view.tree;
        let is_alone =
            |parent| tree.children(parent).all(|id| is_selected(tree, id) == (id == self.target));
        let as_wanted = tree.parent(self.target).is_some_and(is_alone);
        if !as_wanted && !self.own_action(&Action::Select)? {
            self.pointer(&Click::default(), Some("the app has no sure way to select it"))?;
        }
        Ok(())
    }
}
