//! The stacking order of the windows on the screen.

use a11y_core::backend::{Backends, NativeId, NativeWindow};
use a11y_core::{Deadline, OnScreen, Point, Rect, Result};

use crate::runtime::call::Call;

/// The visible windows, from the back to the front.
#[derive(Clone, Default)]
pub(crate) struct WindowStack(pub(crate) Vec<NativeWindow>);

/// A window's area with its border, and without its shadow.
pub(crate) fn visible_area(window: &NativeWindow) -> Rect<OnScreen> {
    if window.frame == window.client { window.content } else { window.frame }
}

impl WindowStack {
    pub(crate) fn read(backends: &Backends, deadline: &Deadline) -> Result<Self> {
        Self::of(backends, backends.windows.windows(deadline)?, deadline)
    }

    pub(crate) fn of(
        backends: &Backends,
        natives: Vec<NativeWindow>,
        deadline: &Deadline,
    ) -> Result<Self> {
        backends.capture.stacking_order(natives, deadline).map(Self)
    }

    pub(crate) fn find(&self, id: NativeId) -> Option<&NativeWindow> {
        self.0.iter().find(|window| window.id == id)
    }

    /// Whether `window` is `subject`, or one of its dialogs or pop-ups.
    pub(crate) fn belongs_to(&self, window: &NativeWindow, subject: &NativeWindow) -> bool {
        let owners = std::iter::successors(Some(window), |inner| self.find(inner.owner?));
        (window.popup && window.pid == subject.pid)
            || owners.take(self.0.len()).any(|outer| outer.id == subject.id)
    }

    /// The windows that overlap `area`, from `subject` to the front.
    pub(crate) fn layers(
        &self,
        subject: Option<&NativeWindow>,
        area: Rect<OnScreen>,
    ) -> impl Iterator<Item = &NativeWindow> {
        let first = subject.map(|window| window.id);
        let from_first =
            self.0.iter().skip_while(move |window| first.is_some_and(|id| id != window.id));
        from_first.filter(move |window| visible_area(window).intersection(area).is_some())
    }

    /// The front window at a point, of those that pass `test`.
    pub(crate) fn top_at(
        &self,
        point: Point<OnScreen>,
        test: impl Fn(&NativeWindow) -> bool,
    ) -> Option<&NativeWindow> {
        self.0.iter().rev().find(|window| visible_area(window).contains(point) && test(window))
    }
}

pub(crate) fn window_stack(call: &Call) -> Result<WindowStack> {
    WindowStack::read(call.backends, &call.deadline)
}
