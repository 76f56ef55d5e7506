//! Actions at a [`PixelTarget`]: what is under it, and the checks before the pointer goes there.

use std::time::Duration;

use a11y_core::backend::NativeWindow;
use a11y_core::context::{Clue, Relation, context};
use a11y_core::text::{quote_short, times};
use a11y_core::{Code, Error, Fields, NodeId, OnScreen, Rect, Result, Role, States};

use crate::input::operation::{ActionOptions, Operation};
use crate::input::pixel_target::{Likeness, PixelTarget};
use crate::policy::rules::PolicyScope;
use crate::query::geometry::fit;
use crate::snapshot::read::Snapshot;
use crate::{Call, TargetSpec};

const MAX_ITEMS: usize = 500;
/// A container draws its name along its top.
const TITLE_HEIGHT: i32 = 20;

impl<'a> Call<'a> {
    /// Like [`Self::begin_on`], for a place that may be a point. `choose` is for when it is none.
    pub(crate) fn begin_pointing(
        &self,
        place: &TargetSpec,
        options: &'a ActionOptions,
        lasting: (PolicyScope, Duration),
        choose: impl Fn(&Self, &mut Snapshot) -> Result<NodeId>,
    ) -> Result<Operation<'a>> {
        let Some(mut pin) = self.pin(place)? else {
            return self.begin_on(place, options, lasting, choose);
        };
        self.check_pin_allowed(&pin)?;
        pin.check_in_place(&self.stack()?)?;
        let place = pin.within(place);
        let mut act = self.begin_on(&place, options, lasting, |call, snapshot| {
            call.pinned(snapshot, &pin, &place)
        })?;
        pin.context = act.context_in_frame(&pin);
        // Where in a button is all the same, but not where in a slider or a canvas.
        let role = act.element().role;
        self.trace_point(
            pin.text.as_deref(),
            role.is_item() || (role.is_control() && !role.has_value()),
        );
        let remarks = [
            // It is no reason to refuse, as pixels are for where the tree may be wrong.
            (act.element().is(States::DISABLED), "the app says that it is disabled"),
            (
                options.live && pin.frame().is_some(),
                "live: what was there was not compared with the frame",
            ),
        ];
        act.notes.extend(
            remarks.into_iter().filter(|remark| remark.0).map(|remark| remark.1.to_owned()),
        );
        act.pin = Some(pin.into());
        Ok(act)
    }

    /// A pop-up may be no window of the tree, so it is judged as the system has it.
    pub(crate) fn check_pin_allowed(&self, pin: &PixelTarget) -> Result<()> {
        if self.survey()?.is_denied(&pin.window) {
            return Err(Error::new(
                Code::Denied,
                format!("the settings deny the window at {}", pin.label),
            ));
        }
        Ok(())
    }

    /// The innermost element that is known to be under the pin. Any target of `place` must hold it.
    pub(crate) fn pinned(
        &self,
        snapshot: &mut Snapshot,
        pin: &PixelTarget,
        place: &TargetSpec,
    ) -> Result<NodeId> {
        let root = self.root_under(snapshot, pin)?;
        if !pin.window.popup {
            self.check_usable(snapshot, root)?;
        }
        let hit = self.element_under(snapshot, root, pin);
        let Some(target) = &place.target else { return Ok(hit.unwrap_or(root)) };
        let id = self.locate(snapshot, target)?;
        self.check_usable(snapshot, id)?;
        if !pin.is_in(&self.place(snapshot, id, &self.natives()?)?) {
            return Err(Error::invalid(format!(
                "{} is not inside {}",
                pin.label,
                self.brief(snapshot, id)
            )));
        }
        let tree = &snapshot.view.tree;
        match hit.filter(|&hit| !tree.subtree(hit).contains(&id)) {
            Some(hit) if !tree.subtree(id).contains(&hit) => {
                let message = format!(
                    "{} lies over {} at {}",
                    self.brief(snapshot, hit),
                    self.brief(snapshot, id),
                    pin.label
                );
                Err(Error::new(Code::Occluded, message))
            }
            inner => Ok(inner.unwrap_or(id)),
        }
    }

    /// A pop-up that the tree does not list counts as part of a window that it does.
    fn root_under(&self, snapshot: &Snapshot, pin: &PixelTarget) -> Result<NodeId> {
        let roots = || snapshot.view.scope.iter().copied();
        let is = |id, test: &dyn Fn(&NativeWindow) -> bool| {
            snapshot.window_of(id).native.as_ref().is_some_and(test)
        };
        let host = || {
            roots().filter(|&id| is(id, &|native| pin.window.popup && native.pid == pin.window.pid))
        };
        (roots().find(|&id| is(id, &|native| native.id == pin.window.id)))
            .or_else(|| host().find(|&id| is(id, &|native| native.focused)).or(host().next()))
            .ok_or_else(|| {
                Error::invalid(format!(
                    "{} is in {}, not in {}",
                    pin.label,
                    pin.window,
                    self.whereabouts(snapshot)
                ))
            })
    }

    fn element_under(
        &self,
        snapshot: &mut Snapshot,
        root: NodeId,
        pin: &PixelTarget,
    ) -> Option<NodeId> {
        if pin.window.popup {
            return self.item_under(snapshot, pin);
        }
        snapshot.window_of(root).has_tree().then_some(())?;
        snapshot.view.tree.load([root], Fields::BOUNDS, self).ok()?;
        let placement = fit(&snapshot.view.tree[root], &pin.window)?;
        self.element_at(snapshot, root, placement.back().point(pin.at)).ok()?
    }

    /// Apps do not say what is at a point of a menu.
    fn item_under(&self, snapshot: &mut Snapshot, pin: &PixelTarget) -> Option<NodeId> {
        let tree = &snapshot.view.tree;
        let is_item = |&id: &NodeId| {
            (tree[id].role.is_menu_item() || tree[id].role == Role::Option)
                && !tree[id].is(States::OFFSCREEN)
        };
        let items: Vec<_> = tree.ids().filter(is_item).take(MAX_ITEMS).collect();
        let natives = self.load_places(snapshot, &items).and_then(|()| self.natives()).ok()?;
        items
            .into_iter()
            .rfind(|&id| self.place(snapshot, id, &natives).is_ok_and(|placed| pin.is_in(&placed)))
    }
}

impl Operation<'_> {
    /// Where the texts are that say which record the target is for, apart from those that a reply
    /// has given since the frame, and those with a time in them.
    fn context_in_frame(&mut self, pin: &PixelTarget) -> Vec<(Rect<OnScreen>, String)> {
        let (Some(frame), Ok(natives)) = (pin.frame(), self.call.natives()) else {
            return Vec::new();
        };
        let (tree, shown) = (&self.snapshot.view.tree, self.call.caller.shown.lock());
        let is_drawn = |clue: &Clue| {
            !matches!(clue.relation, Relation::Title | Relation::Address)
                && times(clue.text).next().is_none()
                && !shown.has_reported(tree, clue, frame.shot.taken)
        };
        let describe = |clue: Clue| {
            (clue.source, format!("{}, now {}", clue.relation, quote_short(clue.text)))
        };
        let mut clues: Vec<_> =
            context(tree, self.target).into_iter().filter(is_drawn).map(describe).collect();
        drop(shown);
        // The pixels around the point stand for the target itself.
        clues.retain(|&(source, _)| source != self.target);
        let item = tree.ancestors(self.target).find(|&outer| tree[outer].role.is_item());
        let is_text = |&id: &NodeId| {
            !tree[id].name.is_empty()
                && tree.descendants(id).is_empty()
                && !tree[id].role.is_control()
        };
        let first = item.and_then(|item| tree.descendants(item).find(is_text));
        clues.extend(first.map(|id| (id, format!("its row, now {}", quote_short(&tree[id].name)))));
        let area = |(source, what): (NodeId, String)| {
            let mut area = self.call.place(&mut self.snapshot, source, &natives).ok()?.on_screen();
            if !self.snapshot.view.tree.descendants(source).is_empty() {
                area.height = area.height.min(TITLE_HEIGHT);
            }
            Some((area.intersection(frame.shot.area)?, what))
        };
        clues.into_iter().filter_map(area).collect()
    }

    /// Whether all is at a pin as the caller saw it. It is asked before a window is raised, and again after.
    pub(crate) fn check_pin(&self, pin: &PixelTarget, is_again: bool) -> Result<()> {
        pin.check_in_place(&self.call.stack()?)?;
        match (self.has_moved_focus, is_again) {
            _ if self.options.live => Ok(()),
            (false, true) => Ok(()),
            (false, false) => self.call.check_pixels(pin, Likeness::Colours, &pin.context),
            // Some apps show something new as soon as they get it.
            (true, _) => self.call.check_pixels(pin, Likeness::Shapes, &[]),
        }
    }
}
