//! Finding a point where the pointer reaches an element and nothing else.

use a11y_core::backend::{Aim, NativeWindow};
use a11y_core::{
    Code, Element, Error, Fields, InWindow, NodeId, Point, Rect, Result, Role, States, Traits, Tree,
};

use crate::Call;
use crate::look::Look;
use crate::placement::Placement;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Press,
    Wheel,
}

/// The window or pop-up that an element is drawn in.
pub(crate) fn surface(tree: &Tree, id: NodeId) -> NodeId {
    tree.lineage(id).find(|&id| tree[id].has(Traits::SURFACE)).unwrap_or(tree.root_of(id))
}

pub(crate) fn is_in_menu(tree: &Tree, id: NodeId) -> bool {
    let opens_popup =
        |role: Role| role.is_menu_item() || matches!(role, Role::Menu | Role::Combobox);
    tree.lineage(id).skip(1).any(|id| opens_popup(tree[id].role))
}

/// Whether the wheel over it would change a value.
pub(crate) fn turns_with_wheel(element: &Element) -> bool {
    matches!(element.role, Role::Slider | Role::Spinbutton | Role::Combobox | Role::Tab)
        || element.has(Traits::DATE)
}

pub(crate) fn scrolls(element: &Element) -> bool {
    let is_text = element.role == Role::Textbox && element.is(States::MULTILINE);
    // A table or a list in a page is as long as it needs to be.
    let is_list = matches!(element.role, Role::Table | Role::List | Role::Tree)
        && (element.size.is_some() || !element.has(Traits::WEB));
    is_text || is_list || matches!(element.role, Role::Document | Role::Listbox)
}

/// The middle of a row may be one of its buttons, and that of a spin button is often "−".
fn point_to_press(
    element: &Element,
    shown: Rect<InWindow>,
    controls: &[Rect<InWindow>],
) -> Option<Point<InWindow>> {
    let across = |eighths: i32| Point::new(shown.x + shown.width * eighths / 8, shown.centre().y);
    let points = if element.role == Role::Spinbutton { [1, 2, 3, 4, 5] } else { [4, 2, 1, 6, 7] }
        .map(across);
    let free =
        points.into_iter().find(|&point| !controls.iter().any(|control| control.contains(point)));
    free.or(element.role.is_control().then_some(points[0]))
}

/// What is above or below the pointer comes under it as the view moves.
fn point_to_scroll(shown: Rect<InWindow>, hazards: &[Rect<InWindow>]) -> Option<Point<InWindow>> {
    let columns = [4, 2, 6, 1, 7]
        .map(|eighths| shown.x + shown.width * eighths / 8)
        .into_iter()
        .chain([shown.x + 3]);
    let mut points = [4, 6, 2].into_iter().flat_map(|eighths| {
        columns.clone().map(move |x| Point::new(x, shown.y + shown.height * eighths / 8))
    });
    let in_line = |point: &Point<InWindow>| {
        hazards.iter().any(|hazard| (hazard.x..hazard.right()).contains(&point.x))
    };
    let clear = points.clone().find(|point| !in_line(point));
    clear.or_else(|| points.find(|&point| !hazards.iter().any(|hazard| hazard.contains(point))))
}

impl Call<'_> {
    pub(crate) fn native_of(&self, look: &Look, id: NodeId) -> Result<NativeWindow> {
        if let Some(native) = &look.window_of(id).native {
            return Ok(native.clone());
        }
        self.engine.backends.windows.windows(&self.deadline)?;
        let window = self.brief(look, look.view.tree.root_of(id));
        let message = format!(
            "this needs real input, and {window} cannot be told for certain among the display's windows"
        );
        Err(Error::new(Code::Unsupported, message)
            .next("on Wayland, run the app under XWayland; with two like windows, resize one"))
    }

    /// A point of `target` that nothing in its app covers, and the native window that is there.
    pub(crate) fn aim(&self, look: &mut Look, target: NodeId, purpose: Purpose) -> Result<Aim> {
        let (own, brief) = (self.native_of(look, target)?, self.brief(look, target));
        let mut natives = self.engine.backends.windows.windows(&self.deadline)?;
        natives.retain(|native| native.id == own.id || (native.popup && native.pid == own.pid));
        let tree = &mut look.view.tree;
        let surface = surface(tree, target);
        let is_in_the_way = |&id: &NodeId| match purpose {
            Purpose::Press => tree[id].role.is_control() || tree[id].role.is_item(),
            Purpose::Wheel => turns_with_wheel(&tree[id]) || scrolls(&tree[id]),
        };
        let obstacles: Vec<_> = tree.descendants(target).filter(is_in_the_way).take(200).collect();
        // What is at the edge of its table or page shows only in part.
        let holders = tree
            .lineage(target)
            .skip(1)
            .filter(|&id| tree[id].size.is_some() || tree[id].role == Role::Document);
        let holders: Vec<_> = holders.collect();
        tree.load(
            obstacles.iter().copied().chain([target, surface]).chain(holders.clone()),
            Fields::BOUNDS,
            self,
        )?;

        let tree = &look.view.tree;
        let is_popup = tree.parent(surface).is_some();
        let fitted = |native: &NativeWindow| {
            Some((native.id, Placement::fit(tree[surface].bounds?, native)?))
        };
        let placed = natives
            .iter()
            .rev()
            .filter(|native| is_popup != (native.id == own.id))
            .find_map(fitted);
        let (Some((window, placement)), Some(bounds)) = (placed, tree[target].bounds) else {
            let message = format!("the app does not say for certain where {brief} is");
            return Err(Error::new(Code::Unsupported, message).next("use keys"));
        };
        let in_menu = is_in_menu(tree, target) && !is_popup;
        let mut views = holders
            .into_iter()
            .chain((!in_menu).then_some(surface))
            .filter_map(|id| tree[id].bounds);
        let shown = views.try_fold(bounds, Rect::intersection).filter(|shown| !shown.is_empty());
        let shown = shown.filter(|_| !tree[target].is(States::OFFSCREEN)).ok_or_else(|| {
            Error::new(Code::Occluded, format!("{brief} is scrolled out of view"))
                .next("scroll to it first")
        })?;

        let obstacles: Vec<_> = obstacles.into_iter().filter_map(|id| tree[id].bounds).collect();
        let point = match purpose {
            Purpose::Press => point_to_press(&tree[target], shown, &obstacles),
            Purpose::Wheel => point_to_scroll(shown, &obstacles),
        };
        let point = point.ok_or_else(|| {
            Error::new(
                Code::Occluded,
                format!("the pointer on {brief} would land on a control in it"),
            )
            .next("name that control as the target")
        })?;
        let at = placement.on_screen(point);
        if in_menu
            && let Some(popup) =
                natives.iter().rev().find(|native| native.popup && native.client.contains(at))
        {
            return Ok(Aim { window: popup.id, at });
        }
        if !is_popup && look.window_of(target).has_tree() {
            self.check_uncovered(look, target, surface, point)?;
        }
        Ok(Aim { window, at })
    }

    /// Asks the app what it has at the point, since a bar or an overlay can lie over the target.
    fn check_uncovered(
        &self,
        look: &Look,
        target: NodeId,
        window: NodeId,
        point: Point<InWindow>,
    ) -> Result<()> {
        let tree = &look.view.tree;
        let there = self.accessibility().at_point(&tree[window], point, &self.deadline)?;
        let Some(hit) = there.iter().rev().find_map(|handle| tree.by_handle(handle)) else {
            return Ok(());
        };
        if tree.subtree(target).contains(&hit) || tree.subtree(hit).contains(&target) {
            return Ok(());
        }
        Err(Error::new(
            Code::Occluded,
            format!("{} lies over {}", self.brief(look, hit), self.brief(look, target)),
        ))
    }
}
