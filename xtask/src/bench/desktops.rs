//! Measures how long a private desktop takes to start, and how much memory it needs.

use std::time::Instant;

use a11y_tests::TestDesktop;
use a11y_tests::http::HttpServer;
use a11y_tests::named::NamedDesktop;
use serde_json::json;

use super::median;

const STARTS: usize = 8;

/// The proportional set size, in which a library that several processes share counts once.
fn memory_of(pids: impl IntoIterator<Item = u32>) -> f64 {
    let size = |pid: u32| {
        let rollup = std::fs::read_to_string(format!("/proc/{pid}/smaps_rollup")).ok()?;
        let line = rollup.lines().find_map(|line| line.strip_prefix("Pss:"))?;
        line.split_whitespace().next()?.parse::<f64>().ok()
    };
    pids.into_iter().filter_map(size).sum::<f64>() / 1024.0
}

/// `start` returns a desktop that has answered a call. All of them run at once.
fn print_row<'a>(label: &str, owner: Option<u32>, start: impl Fn() -> NamedDesktop<'a>) {
    let timed = |_| {
        let started = Instant::now();
        (start(), started.elapsed())
    };
    let (all, times): (Vec<_>, Vec<_>) = (0..STARTS).map(timed).unzip();
    let holder = |named: &NamedDesktop| Some(named.info()?["pid"].as_u64()? as u32);
    let holders = all.iter().filter_map(holder).filter(|&pid| Some(pid) != owner);
    let own = all.iter().flat_map(|named| named.traces().processes()).map(|(pid, _)| pid);
    let memory = memory_of(own.chain(holders).chain(owner)) / STARTS as f64;
    println!("| {label} | {} ms | {memory:.0} MiB |", median(times).as_millis());
    all.iter().for_each(|named| _ = named.manage("stop", &[]));
}

pub(super) fn measure(desk: &TestDesktop) {
    println!(
        "\n### Private desktops\n\n| | until `apps` has answered | memory of each |\n|---|--:|--:|"
    );
    for (label, flags) in
        [("`desktop start`", &[][..]), ("`desktop start --wayland`", &["--wayland"])]
    {
        print_row(label, None, || {
            let named = NamedDesktop::start(desk, flags);
            assert!(!named.cli(&["apps"]).is_error);
            named
        });
    }
    let server = HttpServer::start(&mut desk.a11y("", &["mcp", "--http", "0", "--headless"]));
    print_row("a caller of `mcp --http --headless`", Some(server.process.pid()), || {
        let client = server.session();
        assert!(!client.call("apps", json!({})).is_error);
        NamedDesktop::existing(desk, &client.desktop)
    });
}
