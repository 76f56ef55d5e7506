//! Pictures and recordings.

use a11y_tests::{Picture, eventually};
use serde_json::json;

use crate::{Harness, RED, windows_path};

/// The colour of the agent's cursor.
const ORANGE: [u8; 3] = [255, 96, 0];

#[test]
fn a_screenshot_shows_the_window_where_the_app_painted_it() {
    let mut harness = Harness::open();
    let picture = harness.call("screenshot", json!({})).picture();
    let (x, y) = picture.find(RED).unwrap();
    // The picture includes the menu bar, which is above the origin of the app's coordinates.
    assert!(x == 129 && (190..210).contains(&y), "{x},{y}");
    let part = harness.call("screenshot", json!({"region": format!("{x},{y},10,10")})).picture();
    assert!(part.pixels.iter().all(|&pixel| pixel == RED));
}

#[test]
fn a_window_that_cannot_draw_under_its_cover_is_said_to_be_covered() {
    let mut harness = Harness::open();
    let _cover = harness.cover();
    harness.mcp.call("window", json!({"action": "move", "x": 180, "y": 150})).starts("verified: ");
    let shot = harness.call("screenshot", json!({}));
    shot.has("window \"Cover\" of win32-fixture covers it, and shows in its place");
    assert_eq!(shot.picture().find(RED).filter(|&(x, _)| x == 129), None);
}

#[test]
fn a_recording_shows_the_cursor_and_a_screenshot_does_not() {
    let mut harness = Harness::serving(&["--cursor"]);
    let (film, shot) =
        (harness.desk.0.home().join("film.gif"), harness.call("screenshot", json!({})));
    harness
        .call("record", json!({"action": "start", "path": windows_path(&film)}))
        .starts("changed: recording");
    harness.call("hover", json!({"frame": shot.frame(), "x": 280, "y": 200})).starts("sent: ");
    eventually("the ring", || {
        harness.call("click", json!({"frame": shot.frame(), "x": 280, "y": 200})).starts("sent: ");
        harness.desk.screen().find(ORANGE)
    });
    assert_eq!(harness.call("screenshot", json!({})).picture().find(ORANGE), None);
    harness.mcp.call("record", json!({"action": "stop"})).starts("verified: ");
    assert!(Picture::last_frame(&film).find(RED).is_some());
}
