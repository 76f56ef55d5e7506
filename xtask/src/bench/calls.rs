//! Counts the D-Bus calls of `tree` with strace, which also sees those on an app's own socket.

use a11y_tests::TestDesktop;
use anyhow::Result;

use super::Options;
use super::contender::{Contender, Query};
use super::report::{Metric, table, truncation_mark};
use super::windows::{WINDOWS, Window};

/// The header of a D-Bus method call as strace prints it: little-endian, type call, any flags,
/// version 1.
const CALL_HEADERS: [&str; 3] = [r"\x6c\x01\x00\x01", r"\x6c\x01\x02\x01", r"\x6c\x01\x04\x01"];

pub(super) fn measure(
    desk: &TestDesktop,
    contenders: &[Contender],
    options: &Options,
) -> Result<()> {
    let mut rows = Vec::new();
    for window in WINDOWS.iter().filter(|window| options.wants(window.name)) {
        let counts = contenders.iter().map(|contender| count(desk, window, contender));
        rows.push((window.name, counts.collect::<Result<_>>()?));
    }
    let title = "`tree`, D-Bus calls, first / warm";
    table(title, contenders, &rows, Metric::Size, |&[(first, _), (warm, is_complete)]| {
        Some((warm as f64, format!("{first} / {warm}{}", truncation_mark(is_complete))))
    });
    Ok(())
}

/// Returns the calls of a first and of a warm tree, and whether each was complete.
fn count(desk: &TestDesktop, window: &Window, contender: &Contender) -> Result<[(usize, bool); 2]> {
    let trace = desk.0.home().join("trace");
    let (mut mcp, app) = (contender.start(desk, Some(&trace)), window.open(desk));
    let (tool, arguments) = contender.call(&mut mcp, app.pid(), Query::Tree)?;
    let so_far = || -> Result<usize> {
        let text = std::fs::read_to_string(&trace)?;
        Ok(CALL_HEADERS.iter().map(|header| text.matches(header).count()).sum())
    };
    let mut count = || -> Result<_> {
        let before = so_far()?;
        let reply = mcp.call(tool, arguments.clone());
        Ok((so_far()? - before, window.is_complete(&reply, Query::Tree)))
    };
    Ok([count()?, count()?])
}
