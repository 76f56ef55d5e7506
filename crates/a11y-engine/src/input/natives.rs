//! The app's windows as the window system lists them, which it can do even while the app is busy.

use a11y_core::Result;
use a11y_core::backend::{NativeId, NativeWindow};

use crate::input::operation::Operation;
use crate::runtime::call::Call;

pub(crate) fn window_count(op: &Operation) -> usize {
    let all = op.call().native_windows().unwrap_or_default();
    all.iter().filter(|native| native.pid == Some(op.snapshot().app().pid) && !native.popup).count()
}

/// None if it has closed.
pub(crate) fn current_window(call: &Call, window: NativeId) -> Result<Option<NativeWindow>> {
    Ok(call.native_windows()?.into_iter().find(|native| native.id == window))
}

/// A panel's pop-ups include those of its plug-ins, which are other processes.
pub(crate) fn open_popups(op: &Operation) -> Result<Vec<NativeId>> {
    let (all, pid) = (op.call().native_windows()?, Some(op.snapshot().app().pid));
    let is_panel = all.iter().any(|native| native.pid == pid && native.shell.is_some());
    Ok(all
        .into_iter()
        .filter(|native| native.popup && (is_panel || native.pid == pid))
        .map(|native| native.id)
        .collect())
}

/// The newest pop-up that is not one of `earlier`.
pub(crate) fn new_popup(op: &Operation, earlier: &[NativeId]) -> Result<Option<NativeId>> {
    Ok(open_popups(op)?.into_iter().rfind(|popup| !earlier.contains(popup)))
}
