//! Finds the processes that an app starts to show windows on its behalf, such as GIMP's plug-ins.

use std::fs;

const TOOLKIT_LIBRARIES: [&str; 4] = ["/libgtk-", "/libQt5Gui.", "/libQt6Gui.", "/libfltk."];

/// The child processes of `pid` that have loaded a toolkit. Children that run the same executable
/// as `pid` are skipped, because they are a browser's workers and show no windows.
pub(crate) fn find(pid: u32) -> Vec<u32> {
    let program = |pid: u32| fs::read_link(format!("/proc/{pid}/exe")).ok();
    let has_toolkit = |pid: u32| {
        let maps = fs::read(format!("/proc/{pid}/maps")).unwrap_or_default();
        let maps = String::from_utf8_lossy(&maps);
        TOOLKIT_LIBRARIES.iter().any(|library| maps.contains(library))
    };
    let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let lists: Vec<_> = threads
        .filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok())
        .collect();
    let children =
        lists.iter().flat_map(|list| list.split_whitespace()).filter_map(|pid| pid.parse().ok());
    let own_program = program(pid);
    children.filter(|&child| program(child) != own_program && has_toolkit(child)).collect()
}
