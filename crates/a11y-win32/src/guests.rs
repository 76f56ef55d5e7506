//! Windows that one process shows for another. Chromium's file dialogs come from a utility process,
//! a Store app's from `PickerHost.exe`, and WebView2's pop-ups from its browser process.

use a11y_core::backend::NativeWindow;

use crate::access;

/// Gives each window the pid of its outermost owner, so that it counts as a dialog or a pop-up of
/// that app. It keeps its `app_name`, by which the settings may deny it.
pub(crate) fn assign_to_hosts(windows: &mut [NativeWindow]) {
    let hosts: Vec<_> = windows.iter().map(|window| host_of(window, windows)).collect();
    // A drop-down has no owner. It is a guest too if its process has no window of its own.
    let host_of_popup = |popup: &NativeWindow| {
        let mut siblings = (windows.iter().zip(&hosts))
            .filter(|(other, _)| other.pid == popup.pid && !other.popup)
            .map(|(_, &host)| host);
        let host = siblings.next()??;
        siblings.all(|other| other == Some(host)).then_some(host)
    };
    let pids: Vec<_> = (windows.iter().zip(&hosts))
        .map(|(window, host)| host.or_else(|| host_of_popup(window).filter(|_| window.popup)))
        .collect();
    for (window, pid) in windows.iter_mut().zip(pids) {
        window.pid = pid.or(window.pid);
    }
}

fn host_of(window: &NativeWindow, all: &[NativeWindow]) -> Option<u32> {
    let owner = |inner: &&NativeWindow| all.iter().find(|outer| Some(outer.id) == inner.owner);
    let outermost = std::iter::successors(owner(&window), owner).take(all.len()).last()?;
    let (guest, host) = (window.pid?, outermost.pid?);
    // Unrelated apps make the taskbar their owner, to stay above it. And whether an app may be
    // operated is checked by its pid, so one with higher rights must keep its own.
    let is_guest = guest != host
        && outermost.shell.is_none()
        && [guest, host].iter().all(|&pid| matches!(access::has_higher_rights(pid), Ok(false)));
    is_guest.then_some(host)
}
