//! Recordings, as ffmpeg plays them.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::Duration;

use a11y_tests::{App, Mcp, Picture, binary};
use rustix::process::Signal;
use serde_json::json;

use crate::{BLUE, GREEN, Painted};

impl Painted {
    fn paint(&mut self) {
        let frame = self.screenshot().frame();
        self.click_at(&frame, 60, 145).has("pixels then changed");
    }
}

#[track_caller]
fn shows_the_painting(path: &Path) {
    let (first, last) = (Picture::first_frame(path), Picture::last_frame(path));
    assert!(first.find(GREEN).is_some() && first.find(BLUE).is_none(), "{path:?}");
    assert!(last.find(BLUE).is_some() && last.find(GREEN).is_none(), "{path:?}");
}

#[test]
fn a_window_is_followed_as_it_moves_and_the_film_lasts_as_long_as_it_says() {
    for name in ["film.gif", "-a film:1.mp4"] {
        let mut painted = Painted::open(&[], 1);
        let (path, start) = (
            painted.desk.0.home().join(name),
            json!({"action": "start", "path": name, "window": "painted"}),
        );
        painted.mcp.call("record", start.clone()).starts("changed: recording window");
        painted
            .mcp
            .call("record", start.clone())
            .starts("error invalid_argument: ")
            .has("is being recorded");
        painted.mcp.call("wait", json!({"until": "idle"}));
        painted.mcp.call("window", json!({"action": "move", "x": 30, "y": 60})).starts("verified");
        painted.paint();
        let saved = painted.mcp.call("record", json!({"action": "stop"}));
        saved.starts("verified: saved").has("480x300");
        shows_the_painting(&path);

        let mut ffprobe = painted.desk.command("ffprobe");
        let length = ffprobe
            .args("-v error -show_entries format=duration -of csv=p=0".split(' '))
            .arg(&path)
            .output();
        let length: f64 =
            String::from_utf8(length.unwrap().stdout).unwrap().trim().parse().unwrap();
        let said: f64 =
            saved.text.split_once(" s, ").unwrap().0.rsplit(' ').next().unwrap().parse().unwrap();
        assert!((length - said).abs() < 0.25, "{length} s, but {}", saved.text);
        painted.mcp.call("record", start).starts("error invalid_argument: ").has("exists");
        painted.mcp.call("record", json!({"action": "stop"})).starts("error invalid_argument: ");
    }
}

#[test]
fn a_server_that_is_told_to_stop_leaves_a_playable_file() {
    for (name, told) in
        [("a.gif", Some(Signal::TERM)), ("b.mp4", Some(Signal::INT)), ("c.mp4", None)]
    {
        let mut painted = Painted::open(&[], 1);
        painted
            .mcp
            .call("record", json!({"action": "start", "path": name}))
            .starts("changed: recording display");
        painted.paint();
        told.inspect(|told| painted.mcp.signal(*told));
        assert!(
            if told.is_some() { painted.mcp.exit_status() } else { painted.mcp.close() }.success()
        );
        shows_the_painting(&painted.desk.0.home().join(name));
    }
}

#[test]
fn an_encoder_that_is_slow_or_fails_holds_nothing_up_and_loses_nothing() {
    let mut painted = Painted::open(&[], 1);
    // This fake ffmpeg accepts five pictures a second, and fails at the end.
    let script = "#!/bin/sh\nfor last; do :; done; echo some > \"${last#file:}\"\n\
        while [ \"$(head -c 432000 | wc -c)\" -gt 0 ]; do sleep 0.2; done; echo broken >&2; exit 1";
    let ffmpeg = painted.desk.write("bin/ffmpeg", script);
    std::fs::set_permissions(&ffmpeg, PermissionsExt::from_mode(0o755)).unwrap();
    let search_path = format!("{}:/usr/bin:/bin", Path::new(&ffmpeg).parent().unwrap().display());
    painted.mcp = Mcp::start(painted.desk.command(binary("a11y-mcp")).env("PATH", search_path));
    let old = painted.desk.write("film.mp4", "old");
    painted.mcp.call("record", json!({"action": "start", "path": old, "window": "painted", "fps": 30, "overwrite": true})).starts("changed");
    painted.mcp.call("wait", json!({"until": "gone", "timeout_ms": 6000})).starts("error timeout");
    let stopped = painted.mcp.call("record", json!({"action": "stop"}));
    assert!(
        stopped.starts("error unsupported: ffmpeg failed: broken").took < Duration::from_secs(15)
    );
    let spare = stopped.has("what was written is in").text.split('"').nth(1).unwrap().to_owned();
    assert_eq!([old, spare].map(|path| std::fs::read_to_string(path).unwrap()), ["old", "some\n"]);
}

#[test]
fn a_server_with_a_desktop_of_its_own_finishes_its_film_before_that_ends() {
    let desk = a11y_tests::TestDesktop::start();
    let mut mcp = Mcp::start(desk.command(binary("a11y-mcp")).arg("--headless"));
    mcp.call("record", json!({"action": "start", "path": "film.mp4"})).starts("changed: ");
    mcp.signal(Signal::TERM);
    assert!(mcp.exit_status().success());
    assert_eq!(Picture::last_frame(&desk.0.home().join("film.mp4")).size, (1600, 1000));
}

#[test]
fn the_shell_records_until_it_is_stopped_or_the_window_closes() {
    for closes in [false, true] {
        let mut painted = Painted::open(&[], 1);
        let mut command = painted.desk.a11y("", &["--no-daemon"]);
        let recorder =
            App::start(command.args(["record", "start", "--path", "film.gif", "-w", "painted"]));
        recorder.take_until("its start", |line| line.starts_with("changed: recording"));
        painted.paint();
        if closes { &painted.app } else { &recorder }.signal(Signal::TERM);
        let saved = recorder.take_until("its end", |line| line.starts_with("verified: saved"));
        assert_eq!(saved[0].contains("the window closed"), closes);
        assert_eq!(Picture::last_frame(&painted.desk.0.home().join("film.gif")).size, (480, 300));
    }
}
