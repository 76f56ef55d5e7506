//! Real clicks: finding a point where the pointer reaches the target and nothing else.

use a11y_core::backend::{Action, Click, NativeId, NativeWindow};
use a11y_core::{
    Code, Error, Fields, InWindow, NodeId, OnScreen, Point, Result, Role, States, Traits,
};

use super::{Act, Via};
use crate::placement::Placement;

impl Act<'_> {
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
        let controls: Vec<_> = (tree
            .descendants(self.target)
            .filter(|&id| tree[id].role.is_control() || tree[id].role.is_item()))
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
