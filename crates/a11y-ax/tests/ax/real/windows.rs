//! Windows on other Spaces, off Stage Manager's stage, and in the layers of menus.

use a11y_engine::{CaptureArea, ScreenshotCommand, WindowAction};

use crate::apps::{App, PID, button, window};
use crate::stand_in::world;
use crate::{Harness, at, has, logged, text, within};

/// An app lists only the windows of the current Space, and the elements of the others still answer
/// (lwouis/alt-tab-macos, `src/windowserver/WindowElementAcquisition.swift`).
#[test]
fn a_window_on_another_space_is_listed_read_and_focused() {
    let (harness, mut app) = (Harness::new(), App::new("First"));
    app.add(button("Save"));
    let second = world().open(app.root, window("Second").at(600, 500, 300, 300));
    harness.tree();
    for window in [app.window, second] {
        world().set(window, "isOnOtherSpace", true);
    }
    let apps = text(harness.call().apps());
    assert_eq!(apps.matches("on another workspace").count(), 2, "{apps}");
    assert!(!apps.contains("minimized"), "{apps}");
    harness.click("'Save'");
    logged(&["click \"Save\""]);
    let focus = harness.call().window(&within("First", ""), WindowAction::Focus, &harness.options);
    has(&text(focus), &["verified: "]);
    assert_eq!(world().front, PID);
    assert!(!world().is(app.window, "isOnOtherSpace"));
}

#[test]
fn a_tab_that_has_gone_behind_another_is_not_taken_for_a_window_on_another_space() {
    let (harness, app) = (Harness::new(), App::new("First"));
    harness.tree();
    let frame = world().frame(app.window);
    world().open(app.root, window("Second").at(frame.x, frame.y, frame.width, frame.height));
    world().set(app.window, "isOnOtherSpace", true);
    assert!(!text(harness.call().apps()).contains("First"));
}

/// The window server gives 83×103 for a window that is off stage, while its element keeps its frame
/// (rokartur/BetterCmdTab, pull request 150).
#[test]
fn a_window_that_is_off_stage_can_be_focused_and_its_thumbnail_is_no_picture_of_it() {
    let (harness, mut app) = (Harness::new(), App::new("Notes"));
    app.add(button("Save"));
    world().set(app.window, "isOffStage", true);
    let area = CaptureArea { target: at(""), ..CaptureArea::default() };
    has(&text(harness.call().screenshot(&area, &ScreenshotCommand::default())), &["has no pixels"]);
    has(
        &text(harness.call().window(&at(""), WindowAction::Focus, &harness.options)),
        &["verified: "],
    );
    assert!(!world().is(app.window, "isOffStage"));
}

/// The subroles and levels are those of AeroSpace's dumps of these names.
#[test]
fn a_window_in_the_layer_of_menus_is_listed_and_a_pop_up_there_is_not() {
    for (name, subrole, layer, can_be_main) in [
        ("ghostty_config_error", "AXStandardWindow", 101, true),
        ("jetbrains_toolbox", "AXSystemDialog", 101, true),
        ("telegram_image_viewer", "AXDialog", 101, false),
        ("slack_huddle_share_screen_floating_popup", "AXStandardWindow", 1001, true),
        ("intellij_quick_doc_popup", "AXUnknown", 101, false),
    ] {
        let (harness, app) = (Harness::new(), App::new("Main"));
        let raised = window(name).with("AXSubrole", subrole).with("cannotBeMain", !can_be_main);
        world().open(app.root, raised.at(600, 500, 300, 300));
        world().panes[0].layer = layer;
        let apps = text(harness.call().apps());
        assert_eq!(apps.contains(name), subrole != "AXUnknown", "{apps}");
    }
}
