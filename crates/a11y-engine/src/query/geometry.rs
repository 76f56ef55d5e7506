//! From an app's own coordinates to the screen.
//!
//! Toolkits disagree on whether a window includes its border and shadow, and on whether they count
//! device pixels. So the size that the app reports is fitted to the sizes that the system reports.

use a11y_core::backend::{NativeId, NativeWindow};
use a11y_core::{
    Code, Element, Error, Fields, InWindow, NodeId, OnScreen, Projection, Rect, Result, Role,
    States, Traits, Tree,
};

use crate::Call;
use crate::snapshot::read::Snapshot;

/// What an app's own even border can add to width and height together.
const BORDER: f64 = 28.0;
/// Smaller windows too often have the same proportions by chance.
const MIN_SIZE_FOR_ANY_SCALE: i32 = 200;

const MIN_SHOWN: i32 = 6;

pub(crate) type Placement = Projection<InWindow, OnScreen>;

/// None if the two cannot be the same window.
pub(crate) fn fit(element: &Element, window: &NativeWindow) -> Option<Placement> {
    let own = element.bounds?;
    let has_own_border =
        element.has(Traits::INSIDE_OWN_BORDER) && !window.popup && window.frame == window.client;
    fit_evenly(own, window)
        .or_else(|| fit_below_title(own, window.content).filter(|_| has_own_border))
        .or_else(|| fit_any_scale(own, window.content))
}

/// Qt can take its scale from the font's DPI, such as 100/96. Both sides must then agree on it.
fn fit_any_scale(own: Rect<InWindow>, native: Rect<OnScreen>) -> Option<Placement> {
    let scale = f64::from(native.width) / f64::from(own.width);
    let error = (f64::from(own.height) * scale - f64::from(native.height)).abs();
    let is_large = own.width.min(own.height) >= MIN_SIZE_FOR_ANY_SCALE;
    (is_large && (1.0..=4.0).contains(&scale) && error <= scale + 1.0)
        .then_some(Projection { from: own, to: native })
}

/// The border is as wide below as at the sides, and the rest is the title bar.
fn fit_below_title(own: Rect<InWindow>, native: Rect<OnScreen>) -> Option<Placement> {
    (1..=3).find_map(|scale| {
        let (width, height) = (own.width.checked_mul(scale)?, own.height.checked_mul(scale)?);
        let side = native.width.checked_sub(width)? / 2;
        let top = native.height.checked_sub(height)?.checked_sub(side)?;
        let is_likely = (0..=5 * scale).contains(&side) && (20 * scale..=50 * scale).contains(&top);
        is_likely.then(|| Projection {
            from: own,
            to: Rect::new(native.x + side, native.y + top, width, height),
        })
    })
}

fn fit_evenly(own: Rect<InWindow>, window: &NativeWindow) -> Option<Placement> {
    let fit = |native: Rect<OnScreen>| {
        let quarters = (f64::from(native.width) / f64::from(own.width) * 4.0).round();
        let scale = (quarters / 4.0).max(1.0);
        let [width, height] =
            [own.width, own.height].map(|own| (f64::from(own) * scale).round() as i32);
        let (spare_x, spare_y) =
            (native.width.saturating_sub(width), native.height.saturating_sub(height));
        let error = (f64::from(spare_x).abs() + f64::from(spare_y).abs()) / scale;
        (error, Rect::new(native.x + spare_x / 2, native.y + spare_y / 2, width, height))
    };
    let fits = [window.content, window.client, window.frame].map(fit).into_iter();
    let (error, to) = fits.min_by(|a, b| a.0.total_cmp(&b.0))?;
    (!own.is_empty() && error <= BORDER).then_some(Projection { from: own, to })
}

/// The window or pop-up that an element is drawn in.
pub(crate) fn surface(tree: &Tree, id: NodeId) -> NodeId {
    tree.ancestors(id).find(|&id| tree[id].has(Traits::SURFACE)).unwrap_or(tree.root_of(id))
}

pub(crate) fn is_in_menu(tree: &Tree, id: NodeId) -> bool {
    let opens_popup =
        |role: Role| role.is_menu_item() || matches!(role, Role::Menu | Role::Combobox);
    tree.ancestors(id).skip(1).any(|id| opens_popup(tree[id].role))
}

/// What is at the edge of its table, list or page shows only in part.
fn holders(tree: &Tree, id: NodeId) -> impl Iterator<Item = NodeId> {
    tree.ancestors(id).skip(1).filter(|&id| {
        let is_list = tree[id].role == Role::Listbox && !is_in_menu(tree, id);
        is_list
            || tree[id].size.is_some()
            || tree.has_unknown_count(id)
            || tree[id].role == Role::Document
    })
}

/// Where an element is drawn.
pub(crate) struct Placed {
    pub(crate) window: NativeId,
    pub(crate) placement: Placement,
    pub(crate) whole: Rect<InWindow>,
    /// The part that is not scrolled away.
    pub(crate) shown: Rect<InWindow>,
}

impl Placed {
    /// Whether so little of it shows that the pointer could land on a border.
    pub(crate) fn is_sliver(&self) -> bool {
        self.shown.height < self.whole.height.min(2 * MIN_SHOWN) / 2
    }

    pub(crate) fn on_screen(&self) -> Rect<OnScreen> {
        self.placement.rect(self.shown)
    }
}

impl Call<'_> {
    pub(crate) fn natives(&self) -> Result<Vec<NativeWindow>> {
        self.engine.backends.windows.windows(&self.deadline)
    }

    pub(crate) fn native_of(&self, snapshot: &Snapshot, id: NodeId) -> Result<NativeWindow> {
        if let Some(native) = &snapshot.window_of(id).native {
            return Ok(native.clone());
        }
        self.natives()?;
        Err(unpaired(&self.brief(snapshot, snapshot.view.tree.root_of(id))))
    }

    /// Reads all that [`Self::place`] needs for these elements, in one request.
    pub(crate) fn load_places(&self, snapshot: &mut Snapshot, ids: &[NodeId]) -> Result<()> {
        let tree = &mut snapshot.view.tree;
        let needed = ids.iter().flat_map(|&id| holders(tree, id).chain([id, surface(tree, id)]));
        tree.load(needed.collect::<Vec<_>>(), Fields::BOUNDS, self)
    }

    pub(crate) fn place(
        &self,
        snapshot: &mut Snapshot,
        id: NodeId,
        natives: &[NativeWindow],
    ) -> Result<Placed> {
        let own = self.native_of(snapshot, id)?;
        if own.content.is_empty() {
            self.stack()?;
        }
        self.load_places(snapshot, &[id])?;
        let (tree, brief) = (&snapshot.view.tree, || self.brief(snapshot, id));
        let surface = surface(tree, id);
        let is_popup = tree.parent(surface).is_some();
        let mut popups =
            natives.iter().rev().filter(|native| native.popup && native.pid == own.pid);
        let fitted = |native: &NativeWindow| Some((native.id, fit(&tree[surface], native)?));
        let placed = match is_popup {
            true => popups.clone().filter(|native| native.id != own.id).find_map(fitted),
            false => natives.iter().find(|native| native.id == own.id).and_then(fitted),
        };
        let out_of_view = || {
            Error::new(Code::Occluded, format!("{} is scrolled out of view", brief()))
                .with_hint("scroll to it first")
        };
        if tree[id].is(States::OFFSCREEN) {
            return Err(out_of_view());
        }
        let in_menu = is_in_menu(tree, id) && !is_popup;
        let is_unsure = in_menu
            && !tree[id].has(Traits::WEB)
            && tree[id].role != Role::Textbox
            && !self.engine.backends.windows.tracks_popups();
        let (Some((window, placement)), Some(whole), false) = (placed, tree[id].bounds, is_unsure)
        else {
            return Err(unplaced(&brief()));
        };
        let views = holders(tree, id).chain((!in_menu).then_some(surface));
        let shown = views.filter_map(|id| tree[id].bounds).try_fold(whole, Rect::intersection);
        let shown = shown.filter(|shown| !shown.is_empty()).ok_or_else(out_of_view)?;
        let middle = placement.point(shown.centre());
        let menu = popups.find(|native| in_menu && native.client.contains(middle));
        Ok(Placed { window: menu.map_or(window, |menu| menu.id), placement, whole, shown })
    }
}

pub(crate) fn unplaced(element: &str) -> Error {
    let message = format!("the app does not say for certain where {element} is");
    Error::new(Code::Unsupported, message).with_hint("use keys")
}

pub(crate) fn unpaired(window: &str) -> Error {
    let message = format!(
        "this needs its place on the screen, and {window} cannot be told for certain among the display's windows"
    );
    Error::new(Code::Unsupported, message)
        .with_hint("use element actions or keys; with two like windows, resize one")
}
