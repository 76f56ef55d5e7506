//! Real input: bringing the target to where keys or a click will reach it, and nothing else.

use std::time::Duration;

use a11y_core::backend::{Action, Click, Delivery, NativeId, NativeWindow};
use a11y_core::keys::Chord;
use a11y_core::{
    Code, Error, Fields, Handle, InWindow, NodeId, OnScreen, Point, Result, Role, States, Traits,
};

use super::{Act, Via};
use crate::Call;
use crate::look::Look;
use crate::placement::Placement;
use crate::turns::Resource;

impl Call<'_> {
    /// The window that keys with no target go to.
    pub(super) fn window_for_keys(
        &self,
        look: &Look,
        last_used: Option<&Handle>,
    ) -> Result<NodeId> {
        let tree = &look.view.tree;
        // A dialog in a page blocks nothing but that page.
        if let Some(modal) = look.view.modal().filter(|modal| look.view.scope.contains(modal)) {
            return Ok(modal);
        }
        let mut windows = look.view.scope.clone();
        windows.retain(|&id| !look.window_of(id).is_popup());
        let is_main = |&id: &NodeId| look.window_of(id).is_main();
        if windows.iter().filter(|id| is_main(id)).count() > 1 {
            let last = windows.iter().find(|&&id| Some(&tree[id].handle) == last_used);
            let lines = windows.iter().map(|&id| format!("match: {}", self.brief(look, id)));
            return last.copied().ok_or_else(|| {
                Error::new(Code::Ambiguous, "the app has several windows that keys could go to")
                    .seeing(lines)
                    .next("give window as a title or a ref")
            });
        }
        // One window and its dialogs: keys go where the app has put the focus.
        let has_focus =
            |&id: &NodeId| look.window_of(id).native.as_ref().is_some_and(|native| native.focused);
        let chosen = windows
            .iter()
            .copied()
            .find(has_focus)
            .or_else(|| windows.iter().copied().find(is_main));
        chosen
            .or(windows.first().copied())
            .ok_or_else(|| Error::new(Code::NotFound, "the app shows only a pop-up"))
    }
}

impl Act<'_> {
    fn native_of(&self, id: NodeId) -> Result<NativeWindow> {
        if let Some(native) = &self.look.window_of(id).native {
            return Ok(native.clone());
        }
        self.call.engine.backends.windows.windows(&self.call.deadline)?;
        let window = self.call.brief(&self.look, self.look.view.tree.root_of(id));
        Err(Error::new(Code::Unsupported, format!("this needs real input, and {window} cannot be told for certain among the display's windows"))
            .next("on Wayland, run the app under XWayland; with two like windows, resize one"))
    }

    /// Takes the keyboard and pointer, and brings the target's window to the front. `raise` does so
    /// even if it has the focus, since it may be covered.
    pub(super) fn bring_forward(&mut self, raise: bool) -> Result<NativeId> {
        let (engine, deadline) = (self.call.engine, &self.call.deadline);
        if self.real_input.is_none() {
            self.real_input = Some(engine.turns.take(Resource::RealInput, deadline)?);
        }
        let native = self.native_of(self.target)?;
        if native.popup {
            let all = engine.backends.windows.windows(deadline)?;
            let owner = all.iter().find(|window| window.focused && window.pid == native.pid);
            return Ok(owner.map_or(native.id, |owner| owner.id));
        }
        // Another action may have had the focus while this one waited its turn.
        let is_focused = |window: &NativeWindow| window.id == native.id && window.focused;
        let focused = engine.backends.windows.windows(deadline)?.iter().any(is_focused);
        if (raise || !focused)
            && engine.backends.windows.activate(native.id, deadline)? == Delivery::Refused
        {
            let window = self.call.brief(&self.look, self.look.view.tree.root_of(self.target));
            return Err(Error::new(
                Code::Occluded,
                format!("the window manager did not give {window} the focus"),
            ));
        }
        if !focused || !native.focused {
            self.start_afresh()?;
        }
        Ok(native.id)
    }

    /// Gives the target the keyboard focus, and returns the window that keys must go to.
    pub(super) fn focus(&mut self) -> Result<NativeId> {
        let window = self.bring_forward(false)?;
        let tree = &self.look.view.tree;
        if tree.parent(self.target).is_none() || tree.focused(tree.subtree(self.target)).is_some() {
            return Ok(window);
        }
        if !self.perform_on(&self.element().clone(), &Action::Focus)? {
            // A click on anything else would do more than focus it.
            if !matches!(self.element().role, Role::Textbox | Role::Spinbutton) {
                return Err(Error::new(
                    Code::Unsupported,
                    format!("{} cannot be given the focus", self.brief()),
                )
                .next("click it, or reach it with Tab, then send the keys with no target"));
            }
            self.pointer(&Click::default(), Some("the app has no other way to focus it"))?;
        }
        let has_focus = |act: &mut Self| {
            let tree = act.call.glance(act.element(), false)?.tree;
            Ok(tree.focused(tree.ids()))
        };
        if self.soon(has_focus)?.is_none() {
            let message = format!("{} did not take the focus, so no key was sent", self.brief());
            return Err(
                Error::new(Code::Occluded, message).next("see whether a menu or pop-up is open")
            );
        }
        self.start_afresh()?;
        Ok(window)
    }

    pub(super) fn press(
        &mut self,
        window: NativeId,
        chords: &[Chord],
        hold: Duration,
    ) -> Result<()> {
        self.call.engine.backends.input.press(window, chords, hold, &self.call.deadline)?;
        self.via = Via::Keys;
        Ok(())
    }

    pub(super) fn type_text(
        &mut self,
        window: NativeId,
        text: &str,
        delay: Duration,
    ) -> Result<()> {
        self.call.engine.backends.input.type_text(window, text, delay, &self.call.deadline)?;
        self.via = Via::Keys;
        Ok(())
    }

    /// Scrolls the target into view, if it is out of it and the app can.
    pub(super) fn reveal(&mut self) -> Result<()> {
        let tree = &self.look.view.tree;
        // A row that the toolkit has no object for moves with its first cell.
        let part = tree.children(self.target).next().filter(|_| self.element().role == Role::Row);
        let part = tree[part.unwrap_or(self.target)].clone();
        if self.element().is(States::OFFSCREEN) && self.perform_on(&part, &Action::Reveal)? {
            self.soon(|act| {
                act.start_afresh()?;
                Ok((!act.element().is(States::OFFSCREEN)).then_some(()))
            })?;
        }
        Ok(())
    }

    /// Clicks the target with the real pointer. `why` is for a caller who did not ask for that.
    pub(super) fn pointer(&mut self, click: &Click, why: Option<&str>) -> Result<()> {
        self.reveal()?;
        let surface = self.surface();
        self.bring_forward(self.look.view.tree.parent(surface).is_none() && !self.is_in_menu())?;
        let (window, at) = self.aim()?;
        self.call.engine.backends.input.click(window, at, click, &self.call.deadline)?;
        self.via = Via::Pointer;
        self.notes.extend(why.map(|why| format!("used the pointer, as {why}")));
        Ok(())
    }

    /// The window or pop-up that the target is drawn in.
    fn surface(&self) -> NodeId {
        let tree = &self.look.view.tree;
        let popup = tree.lineage(self.target).find(|&id| tree[id].traits.contains(Traits::SURFACE));
        popup.unwrap_or(tree.root_of(self.target))
    }

    fn is_in_menu(&self) -> bool {
        let tree = &self.look.view.tree;
        let opens_popup =
            |role: Role| role.is_menu_item() || matches!(role, Role::Menu | Role::Combobox);
        tree.lineage(self.target).skip(1).any(|id| opens_popup(tree[id].role))
    }

    /// A point of the target that nothing in its app covers, and the native window that is there.
    fn aim(&mut self) -> Result<(NativeId, Point<OnScreen>)> {
        let (surface, own) = (self.surface(), self.native_of(self.target)?);
        let mut natives = self.call.engine.backends.windows.windows(&self.call.deadline)?;
        natives.retain(|native| native.id == own.id || (native.popup && native.pid == own.pid));
        let tree = &mut self.look.view.tree;
        let parts: Vec<_> = tree.subtree(self.target).take(200).chain([surface]).collect();
        tree.load(parts, Fields::BOUNDS, &self.call)?;
        let (tree, brief) = (&self.look.view.tree, self.brief());
        let is_popup = tree.parent(surface).is_some();
        let fitted = |native: &NativeWindow| {
            Some((native.id, Placement::fit(tree[surface].bounds?, native)?))
        };
        let placed = natives
            .iter()
            .rev()
            .filter(|native| is_popup != (native.id == own.id))
            .find_map(fitted);
        let (Some((window, placement)), Some(bounds)) = (placed, tree[self.target].bounds) else {
            return Err(Error::new(
                Code::Unsupported,
                format!("the app does not say for certain where {brief} is"),
            )
            .next("use keys"));
        };
        let in_menu = self.is_in_menu() && !is_popup;
        let shown = if in_menu {
            Some(bounds)
        } else {
            tree[surface].bounds.and_then(|all| all.intersection(bounds))
        };
        let out_of_view = || {
            Error::new(Code::Occluded, format!("{brief} is scrolled out of view"))
                .next("scroll to it first")
        };
        let shown =
            shown.filter(|_| !self.element().is(States::OFFSCREEN)).ok_or_else(out_of_view)?;

        // The middle of a row may be one of its buttons, and that of a spin button is often "−".
        let controls: Vec<_> =
            (tree.descendants(self.target).filter(|&id| tree[id].role.is_control()))
                .filter_map(|id| tree[id].bounds)
                .collect();
        let across = |eighths: i32| {
            Point::<InWindow>::new(shown.x + shown.width * eighths / 8, shown.centre().y)
        };
        let order =
            if self.element().role == Role::Spinbutton { [1, 2, 3, 4, 5] } else { [4, 2, 1, 6, 7] };
        let points = order.map(across);
        let wraps_its_control = self.element().role.is_control();
        let free = points
            .into_iter()
            .find(|&point| !controls.iter().any(|control| control.contains(point)));
        let point = free.or(wraps_its_control.then_some(points[0])).ok_or_else(|| {
            Error::new(Code::Occluded, format!("a click on {brief} would land on a control in it"))
                .next("click that control")
        })?;
        let at = placement.on_screen(point);
        if in_menu
            && let Some(popup) =
                natives.iter().rev().find(|native| native.popup && native.client.contains(at))
        {
            return Ok((popup.id, at));
        }
        if !is_popup {
            self.check_uncovered(surface, point)?;
        }
        Ok((window, at))
    }

    /// Asks the app what it has at the point, since a bar or an overlay can lie over the target.
    fn check_uncovered(&self, window: NodeId, point: Point<InWindow>) -> Result<()> {
        let tree = &self.look.view.tree;
        let there =
            self.call.accessibility().at_point(&tree[window], point, &self.call.deadline)?;
        let Some(hit) = there.iter().rev().find_map(|handle| tree.by_handle(handle)) else {
            return Ok(());
        };
        if tree.subtree(self.target).contains(&hit) || tree.subtree(hit).contains(&self.target) {
            return Ok(());
        }
        Err(Error::new(
            Code::Occluded,
            format!("{} lies over {}", self.call.brief(&self.look, hit), self.brief()),
        ))
    }
}
