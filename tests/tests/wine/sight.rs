//! Pictures and recordings.

use a11y_tests::{Picture, eventually};
use serde_json::json;

use crate::{Bench, RED, windows_path};

/// Of the agent's cursor.
const ORANGE: [u8; 3] = [255, 96, 0];

#[test]
fn a_screenshot_shows_the_window_where_the_app_painted_it() {
    let mut bench = Bench::open();
    let picture = bench.call("screenshot", json!({})).picture();
    let (x, y) = picture.find(RED).unwrap();
    // It has a menu bar above its own top left.
    assert!(x == 129 && (190..210).contains(&y), "{x},{y}");
    let part = bench.call("screenshot", json!({"region": format!("{x},{y},10,10")})).picture();
    assert!(part.pixels.iter().all(|&pixel| pixel == RED));
}

#[test]
fn a_window_that_cannot_draw_under_its_cover_is_said_to_be_covered() {
    let mut bench = Bench::open();
    let _cover = bench.cover();
    bench.mcp.call("window", json!({"action": "move", "x": 180, "y": 150})).starts("verified: ");
    let shot = bench.call("screenshot", json!({}));
    shot.has("window \"Cover\" of win32-fixture covers it, and shows in its place");
    assert_eq!(shot.picture().find(RED).filter(|&(x, _)| x == 129), None);
}

#[test]
fn a_recording_shows_the_cursor_and_a_screenshot_does_not() {
    let mut bench = Bench::serving(&["--cursor"]);
    let (film, shot) = (bench.desk.0.home().join("film.gif"), bench.call("screenshot", json!({})));
    bench
        .call("record", json!({"action": "start", "path": windows_path(&film)}))
        .starts("changed: recording");
    bench.call("hover", json!({"frame": shot.frame(), "x": 280, "y": 200})).starts("sent: ");
    eventually("the ring", || {
        bench.call("click", json!({"frame": shot.frame(), "x": 280, "y": 200})).starts("sent: ");
        bench.desk.screen().find(ORANGE)
    });
    assert_eq!(bench.call("screenshot", json!({})).picture().find(ORANGE), None);
    bench.mcp.call("record", json!({"action": "stop"})).starts("verified: ");
    assert!(Picture::played(&film, true).find(RED).is_some());
}
