//! One read of the recorded app, with all that is needed to tell later what a point or a key was for.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::rc::Rc;
use std::time::Instant;

use a11y_core::backend::NativeWindow;
use a11y_core::{Fields, Handle, NodeId, OnScreen, Point, Rect, Result, Role, States, Traits};

use crate::codegen::gesture::is_near;
use crate::query::geometry::{hit_test, loaded_position};
use crate::screen::placement::fit_window;
use crate::screen::stack::WindowStack;
use crate::snapshot::model::{Node, Snapshot};
use crate::snapshot::read::{ForeignSnapshot, refresh};
use crate::snapshot::reader::Reader;

pub(super) struct Scene {
    pub(super) began: Instant,
    pub(super) ended: Instant,
    stack: WindowStack,
    /// The app, and then each window that another process shows for it.
    snapshots: Vec<Snapshot>,
    /// What the app itself said was under the pointer, where, and when.
    hovered: RefCell<Option<(Handle, Point<OnScreen>, Instant)>>,
}

/// An element that keeps its scene alive.
#[derive(Clone)]
pub(super) struct SceneNode {
    scene: Rc<Scene>,
    snapshot: usize,
    id: NodeId,
}

impl SceneNode {
    pub(super) fn node(&self) -> Node<'_> {
        self.scene.snapshots[self.snapshot].node(self.id)
    }

    /// Another element of the same snapshot.
    pub(super) fn moved_to(&self, node: Node) -> Self {
        Self { id: node.index(), ..self.clone() }
    }

    pub(super) fn window(&self) -> Self {
        self.moved_to(self.node().root())
    }

    pub(super) fn scene(&self) -> &Rc<Scene> {
        &self.scene
    }

    pub(super) fn handle(&self) -> &Handle {
        &self.node().element().handle
    }

    /// The same element in another read.
    pub(super) fn in_scene(&self, scene: &Rc<Scene>) -> Option<Self> {
        scene.find(self.handle())
    }

    pub(super) fn area(&self, reader: &Reader) -> Option<Rect<OnScreen>> {
        Some(loaded_position(reader, self.node(), &self.scene.stack.0).ok()?.on_screen())
    }
}

impl Scene {
    pub(super) fn read(reader: &Reader, earlier: &Snapshot) -> Result<Self> {
        let call = &reader.call;
        let began = call.now();
        let app = refresh(reader, earlier)?;
        let foreign = app
            .foreign
            .iter()
            .filter(|window| window.is_owned)
            .filter_map(|window| ForeignSnapshot::read(reader, window));
        let foreign: Vec<_> = foreign.map(|window| window.snapshot).collect();
        let mut snapshots: Vec<_> = [app].into_iter().chain(foreign).collect();
        for snapshot in &mut snapshots {
            snapshot.load_for_diff(call)?;
            let in_view: Vec<_> = snapshot
                .nodes()
                .filter(|node| !node.is(States::OFFSCREEN))
                .map(Node::index)
                .collect();
            snapshot.load(call, in_view, Fields::BOUNDS)?;
        }
        let stack = WindowStack::read(call.backends, &call.deadline)?;
        Ok(Self { began, ended: call.now(), stack, snapshots, hovered: RefCell::default() })
    }

    pub(super) fn app(&self) -> &Snapshot {
        &self.snapshots[0]
    }

    /// The snapshot of the process that `other` is of.
    pub(super) fn counterpart(&self, other: &Snapshot) -> Option<&Snapshot> {
        self.snapshots.iter().find(|own| own.app().id == other.app().id)
    }

    pub(super) fn has_process(&self, pid: Option<u32>) -> bool {
        self.snapshots.iter().any(|snapshot| Some(snapshot.app().pid) == pid)
    }

    pub(super) fn has_popup(&self) -> bool {
        self.snapshots.iter().any(|snapshot| !snapshot.popups.is_empty())
    }

    pub(super) fn focused_native(&self) -> Option<&NativeWindow> {
        self.stack
            .0
            .iter()
            .rev()
            .find(|native| !native.popup && native.focused && self.has_process(native.pid))
    }

    /// The window at a point, if it is the app's.
    pub(super) fn native_at(&self, point: Point<OnScreen>) -> Option<&NativeWindow> {
        self.stack
            .top_at(point, |native| !native.tooltip)
            .filter(|native| self.has_process(native.pid))
    }

    pub(super) fn nodes(self: &Rc<Self>) -> impl Iterator<Item = SceneNode> {
        let ids = self
            .snapshots
            .iter()
            .enumerate()
            .flat_map(|(at, snapshot)| snapshot.view.in_scope().map(move |id| (at, id)));
        ids.map(|(snapshot, id)| SceneNode { scene: self.clone(), snapshot, id })
    }

    pub(super) fn find(self: &Rc<Self>, handle: &Handle) -> Option<SceneNode> {
        let found = |(at, snapshot): (usize, &Snapshot)| {
            Some(SceneNode {
                scene: self.clone(),
                snapshot: at,
                id: snapshot.find(handle)?.index(),
            })
        };
        self.snapshots.iter().enumerate().find_map(found)
    }

    fn windows(self: &Rc<Self>) -> impl Iterator<Item = SceneNode> {
        self.nodes().filter(|it| it.node().is_root())
    }

    /// The window that gets the keys, or else the first that is no pop-up.
    pub(super) fn active_window(self: &Rc<Self>) -> Option<SceneNode> {
        let windows = self.windows().filter(|root| !root.node().window().is_popup());
        windows.min_by_key(|root| !root.node().window().has_focus())
    }

    /// The element that gets the keys, or its window if the app does not say.
    pub(super) fn focus(self: &Rc<Self>) -> Option<SceneNode> {
        let window = self.active_window()?;
        Some(window.node().focused().map_or(window.clone(), |node| window.moved_to(node)))
    }

    fn window_of(self: &Rc<Self>, native: &NativeWindow) -> Option<SceneNode> {
        self.windows().find(|root| root.node().window().native_id() == Some(native.id))
    }

    /// Asks the app what is under the pointer. Only the app knows which of two overlapping elements is on top.
    pub(super) fn learn_hovered(self: &Rc<Self>, reader: &Reader, point: Point<OnScreen>) {
        let hovered = || {
            let native = self.native_at(point).filter(|native| !native.popup)?;
            let window = self.window_of(native).filter(|window| window.node().unread.is_none())?;
            let in_window = fit_window(&window.node(), native)?.inverse().point(point);
            Some((
                hit_test(&reader.call, window.node(), in_window).ok()??.handle.clone(),
                point,
                reader.call.now(),
            ))
        };
        self.hovered.replace(hovered());
    }

    /// The innermost element at a point, or else its window, for a press at the time `at`.
    pub(super) fn element_at(
        self: &Rc<Self>,
        reader: &Reader,
        point: Point<OnScreen>,
        at: Instant,
    ) -> Option<SceneNode> {
        let native = self.native_at(point)?;
        let window = self.window_of(native);
        let hovered = self
            .hovered
            .borrow()
            .clone()
            .filter(|(_, asked, time)| *time <= at && is_near(*asked, point));
        let may_be_there = |node: Node| {
            let is_in_window = window.as_ref().is_some_and(|window| window.node() == node.root());
            let own = || {
                let surface = node.ancestors().find(|outer| outer.has(Traits::SURFACE));
                surface.is_some()
                    || fit_window(&node.root(), native)
                        .zip(node.bounds)
                        .is_some_and(|(fit, own)| fit.rect(own).contains(point))
            };
            node.bounds.is_some()
                && !node.is(States::OFFSCREEN)
                && (native.popup || (is_in_window && own()))
        };
        let rank = |candidate: SceneNode| {
            let node = Some(candidate.node()).filter(|&node| may_be_there(node))?;
            let position = loaded_position(reader, node, &self.stack.0).ok()?;
            if position.window != native.id || !position.on_screen().contains(point) {
                return None;
            }
            let is_hovered = hovered
                .as_ref()
                .is_some_and(|(handle, ..)| node.ancestors().any(|outer| outer.handle == *handle));
            let floats = node.ancestors().any(|outer| {
                !outer.is_root() && matches!(outer.role, Role::Dialog | Role::Menu | Role::Listbox)
            });
            let area = i64::from(position.whole.width) * i64::from(position.whole.height);
            Some((
                (!is_hovered, node.blocker().is_some(), !floats, area, Reverse(candidate.id)),
                candidate,
            ))
        };
        let best = self.nodes().filter_map(rank).min_by_key(|(rank, _)| *rank);
        best.map(|(_, element)| element).or(window).or_else(|| self.active_window())
    }
}
