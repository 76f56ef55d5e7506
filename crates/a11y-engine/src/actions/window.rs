//! `window`.

use std::time::{Duration, Instant};

use a11y_core::backend::{NativeId, NativeWindow, WindowRequest};
use a11y_core::{Code, Error, InWindow, OnScreen, Rect, Result};

use crate::input::operation::{ActionOptions, Operation, Outcome, Via};
use crate::policy::rules::PolicyScope;
use crate::verify::postcondition::Postcondition;
use crate::{Call, TargetSpec};

const LARGEST: i32 = 32_000;
/// A terminal takes only whole characters, and so falls a little short of its half.
const SNAP_SLACK: i32 = 24;
/// How long a proposed size must stand. Sway holds the next one back for up to 200 ms, and drops it
/// if the app answers the first meanwhile.
const TO_ANSWER: Duration = Duration::from_millis(250);

/// A half of a display.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Side {
    /// The left half.
    Left,
    /// The right half.
    Right,
    /// The upper half.
    Top,
    /// The lower half.
    Bottom,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WindowAction {
    Focus,
    /// x, y, width and height. What is not given stays.
    Place([Option<i32>; 4]),
    Minimize,
    Maximize,
    Restore,
    Snap(Side),
    Close,
}

fn half(area: Rect<OnScreen>, side: Side) -> Rect<OnScreen> {
    let Rect { x, y, width, height, .. } = area;
    match side {
        Side::Left => Rect::new(x, y, width / 2, height),
        Side::Right => Rect::new(x + width / 2, y, width - width / 2, height),
        Side::Top => Rect::new(x, y, width, height / 2),
        Side::Bottom => Rect::new(x, y + height / 2, width, height - height / 2),
    }
}

/// By more than an app that counts in larger units can lose in rounding.
fn is_resized(from: Rect<OnScreen>, to: Rect<OnScreen>) -> bool {
    from.width.abs_diff(to.width).max(from.height.abs_diff(to.height)) > 2
}

/// What is left of `outer` inside the window's border.
fn inside_border(window: &NativeWindow, outer: Rect<OnScreen>) -> Rect<OnScreen> {
    let (frame, client) = (window.frame, window.client);
    Rect::new(
        outer.x + client.x - frame.x,
        outer.y + client.y - frame.y,
        outer.width + client.width - frame.width,
        outer.height + client.height - frame.height,
    )
}

pub(crate) fn describe(window: &NativeWindow) -> String {
    let states = [
        (window.focused, " focused"),
        (window.minimized, " minimized"),
        (window.on_other_workspace, " on another workspace"),
        (window.maximized, " maximized"),
    ];
    let states: String = states.into_iter().filter(|state| state.0).map(|state| state.1).collect();
    if window.content.is_empty() { states } else { format!("{states} at={}", window.content) }
}

impl<'a> Call<'a> {
    pub fn window(
        &self,
        place: &TargetSpec,
        action: WindowAction,
        options: &'a ActionOptions,
    ) -> Result<Outcome> {
        if let WindowAction::Place([x, y, width, height]) = action {
            let fit = |numbers: [Option<i32>; 2], least| {
                numbers.into_iter().flatten().all(|n| (least..=LARGEST).contains(&n))
            };
            if !fit([x, y], -LARGEST) || !fit([width, height], 1) {
                return Err(Error::invalid(format!(
                    "x and y must be within {LARGEST} of 0, and width and height from 1 to {LARGEST}"
                )));
            }
        }
        let stakes =
            if action == WindowAction::Close { PolicyScope::Closing } else { PolicyScope::Placing };
        let mut act =
            self.begin_on(place, options, (stakes, Duration::ZERO), |call, snapshot| {
                let named = snapshot
                    .scope
                    .window
                    .as_ref()
                    .and_then(|window| snapshot.view.tree.find_handle(window));
                let id = named.map_or_else(|| call.main_window(snapshot), Ok)?;
                if matches!(action, WindowAction::Close | WindowAction::Focus) {
                    call.check_usable(snapshot, id)?;
                }
                Ok(id)
            })?;
        let delivered = act.control(action);
        act.finish(delivered)
    }
}

impl Operation<'_> {
    pub(crate) fn native_now(&self, window: NativeId) -> Result<Option<NativeWindow>> {
        let all = self.call.natives()?;
        Ok(all.into_iter().find(|native| native.id == window))
    }

    fn request(&mut self, window: &NativeWindow, request: WindowRequest) -> Result<()> {
        if request == WindowRequest::Minimize
            && window.focused
            && self.call.settings().background_only
        {
            return Err(Error::new(
                Code::Denied,
                "that would move the focus, and a11y is background-only",
            ));
        }
        self.unless_dry(match request {
            WindowRequest::Place(_) => "move or resize",
            WindowRequest::Minimize => "minimize",
            WindowRequest::Maximize => "maximize",
            WindowRequest::Unmaximize => "restore",
            WindowRequest::Close => "close",
        })?;
        self.call.engine.backends.windows.request(window, request, &self.call.deadline)?;
        self.via = Via::Action;
        Ok(())
    }

    /// The window's bounds as its app has them, if it tells.
    fn own_bounds(&self) -> Result<Option<Rect<InWindow>>> {
        let (app, window) = (&self.snapshot.scope.app, self.snapshot.window_of(self.target));
        if !window.has_tree() {
            return Ok(None);
        }
        let all = self.call.accessibility().windows(app.id, &self.call.deadline);
        let mut all = all.map_err(|error| crate::snapshot::windows::about(app, error))?.into_iter();
        Ok(all.find(|own| own.handle == window.element.handle).and_then(|own| own.bounds))
    }

    /// Takes back a size that the app passes over, since the system would go on listing it.
    fn propose(&mut self, window: &NativeWindow, wanted: Rect<OnScreen>) -> Result<()> {
        let Rect { width, height, .. } = window.content;
        let own = if is_resized(window.content, wanted) { self.own_bounds()? } else { None };
        if own.is_none() && is_resized(window.content, wanted) {
            self.doubt = Some("the system lists a size that it has only proposed".to_owned());
        }
        self.request(window, WindowRequest::Place(wanted))?;
        if own.is_some()
            && self.poll_until(|act| Ok((act.own_bounds()? != own).then_some(())))?.is_none()
        {
            let kept = Rect::new(wanted.x, wanted.y, width, height);
            self.request(window, WindowRequest::Place(kept))?;
        }
        Ok(())
    }

    /// Makes the request unless the window passes `test` already, and waits until it does.
    fn bring_about(
        &mut self,
        window: &mut NativeWindow,
        request: WindowRequest,
        wanted: &str,
        test: impl Fn(&NativeWindow) -> bool,
    ) -> Result<()> {
        if test(window) {
            return Ok(());
        }
        let proposes =
            self.call.engine.backends.windows.lists_proposed_sizes(&self.call.deadline)?;
        match request {
            WindowRequest::Place(wanted) if proposes => self.propose(window, wanted)?,
            _ => self.request(window, request)?,
        }
        let (before, mut since) = (window.content, Instant::now());
        // Its state changes a moment before its size does.
        let passed = self.poll_until(|act| {
            let is_open_to_answer = proposes && is_resized(before, window.content);
            if is_open_to_answer {
                // An app that is still drawing answers this only after it has answered the system.
                act.own_bounds()?;
            }
            let now = act.native_now(window.id)?.ok_or_else(|| act.stale_error())?;
            if std::mem::replace(window, now).content != window.content {
                since = Instant::now();
                return Ok(None);
            }
            let resizes = matches!(request, WindowRequest::Maximize | WindowRequest::Unmaximize);
            let may_still_move = is_open_to_answer || (resizes && window.content == before);
            let is_at_rest = !may_still_move || since.elapsed() >= TO_ANSWER;
            Ok((test(window) && is_at_rest).then_some(()))
        })?;
        passed.ok_or_else(|| {
            Error::new(
                Code::Mismatch,
                format!("wanted {wanted}, but {} is{}", self.brief(), describe(window)),
            )
            .with_hint("the app or the window manager sets limits: use what it kept")
        })
    }

    fn control(&mut self, action: WindowAction) -> Result<Postcondition> {
        let window = &mut self.call.native_of(&self.snapshot, self.target)?;
        let was_minimized = window.minimized;
        if (action == WindowAction::Focus && !window.focused)
            || (was_minimized && !matches!(action, WindowAction::Minimize | WindowAction::Close))
        {
            self.bring_forward(true)?;
            self.via = Via::Action;
            *window = self.native_now(window.id)?.ok_or_else(|| self.stale_error())?;
        }
        if matches!(action, WindowAction::Place(_) | WindowAction::Snap(_))
            || (action == WindowAction::Restore && !was_minimized)
        {
            self.bring_about(window, WindowRequest::Unmaximize, "it restored", |now| {
                !now.maximized
            })?;
        }
        match action {
            WindowAction::Close => return self.close(window),
            WindowAction::Focus if !window.focused => {
                return Err(Error::new(
                    Code::Mismatch,
                    format!("{} did not take the focus", self.brief()),
                ));
            }
            WindowAction::Focus | WindowAction::Restore => {}
            WindowAction::Minimize => {
                self.bring_about(window, WindowRequest::Minimize, "it minimized", |now| {
                    now.minimized
                })?
            }
            WindowAction::Maximize => {
                self.bring_about(window, WindowRequest::Maximize, "it maximized", |now| {
                    now.maximized
                })?
            }
            WindowAction::Place([x, y, width, height]) => {
                let now = window.content;
                let wanted = Rect::new(
                    x.unwrap_or(now.x),
                    y.unwrap_or(now.y),
                    width.unwrap_or(now.width),
                    height.unwrap_or(now.height),
                );
                self.bring_about(
                    window,
                    WindowRequest::Place(wanted),
                    &format!("at={wanted}"),
                    |now| now.content == wanted,
                )?;
            }
            WindowAction::Snap(side) => {
                let displays = self.call.engine.backends.windows.displays(&self.call.deadline)?;
                let own = displays
                    .iter()
                    .find(|display| display.bounds.contains(window.content.centre()))
                    .or(displays.first());
                let own = own
                    .ok_or_else(|| Error::new(Code::Unsupported, "the system lists no display"))?;
                let wanted = inside_border(window, half(own.work_area, side));
                let is_near = |Rect { x, y, width, height, .. }: Rect<OnScreen>| {
                    [x - wanted.x, y - wanted.y, width - wanted.width, height - wanted.height]
                        .iter()
                        .all(|off| off.abs() <= SNAP_SLACK)
                };
                self.bring_about(
                    window,
                    WindowRequest::Place(wanted),
                    &format!("at={wanted}"),
                    |now| is_near(now.content),
                )?;
            }
        }
        // A window of another size shows other things, which is not what was asked.
        let own = self.element().handle.clone();
        Ok(Postcondition::verified(format!("{}{}", self.brief(), describe(window)))
            .apart_from(move |_, tree, id| tree[tree.root_of(id)].handle == own))
    }

    fn close(&mut self, window: &NativeWindow) -> Result<Postcondition> {
        let (brief, windows) = (self.brief(), self.window_count());
        self.request(window, WindowRequest::Close)?;
        self.poll_until(|act| {
            Ok((act.native_now(window.id)?.is_none() || act.window_count() > windows).then_some(()))
        })?;
        Ok(match self.native_now(window.id)? {
            None => Postcondition::verified(format!("closed {brief}")),
            Some(_) => {
                Postcondition::effect(format!("asked {brief} to close, but it is still open"))
            }
        })
    }
}
