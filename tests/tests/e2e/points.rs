//! Pointer actions on pixels: points of a screenshot, and text from OCR.

use a11y_tests::{Mcp, Toolkit, binary, eventually};
use rustix::process::Signal;
use serde_json::json;

use crate::{BLUE, Form, GREEN, Painted};

const NOTHING: [&str; 0] = [];

fn clicked(word: &str) -> [String; 2] {
    [format!("press 1 {word}"), format!("release {word}")]
}

#[test]
fn ocr_and_then_click_hit_the_right_word_light_and_dark_at_scale_1_and_2() {
    for (arguments, scale) in [(&[][..], 1), (&["dark"], 1), (&[], 2), (&["dark"], 2)] {
        let mut painted = Painted::open(arguments, scale);
        painted.mcp.tree().has("no accessibility tree").has("use ocr or screenshot");
        let (read, home) = (painted.mcp.call("ocr", json!({})), painted.desk.pointer());
        for word in ["Launch", "Options", "Total 42", "Quit game", "Zebra"] {
            let text = read.ref_after(&format!("text \"{word}\""));
            painted.mcp.click(&text).starts(&format!("sent: clicked text \"{word}\""));
            assert_eq!(painted.log(), clicked(word));
            assert_eq!(painted.desk.pointer(), home);
        }
    }
}

#[test]
fn a_point_of_a_shrunken_or_zoomed_picture_is_scaled() {
    let mut painted = Painted::open(&["tree"], 2);
    for arguments in [
        json!({"max_width": 240}),
        json!({"region": "400,200,80,100"}),
        json!({"display": "primary"}),
    ] {
        let shot = painted.mcp.call("screenshot", arguments);
        let (x, y) = shot.picture().find(GREEN).unwrap();
        painted.click_at(&shot.frame(), x, y);
        let log = painted.log();
        let (x, y) = log[0].strip_prefix("press 1 ").unwrap().split_once(',').unwrap();
        assert!(
            [(x, 460), (y, 280)].iter().all(|(at, middle)| at
                .parse::<i32>()
                .unwrap()
                .abs_diff(*middle)
                <= 2),
            "{log:?}"
        );
    }
}

#[test]
fn hover_scroll_and_drag_take_points_and_text() {
    let mut painted = Painted::open(&[], 1);
    let (read, frame) = (painted.mcp.call("ocr", json!({})), painted.screenshot().frame());
    let mcp = &mut painted.mcp;
    mcp.call("drag", json!({"from": "60,65", "to": read.ref_after("\"Zebra\""), "frame": frame}))
        .starts("sent: ");
    mcp.call(
        "drag",
        json!({"from": read.ref_after("\"Cancel\""), "to": [10, 200], "frame": frame}),
    )
    .starts("sent: ");
    mcp.call("click", json!({"x": 60.5, "y": "65", "frame": frame, "button": "right"}))
        .starts("sent: ");
    mcp.call("scroll", json!({"x": 340, "y": 145, "frame": frame})).starts("sent: ");
    let mut log = painted.log();
    log.dedup();
    let drags = ["press 1 Launch", "release Zebra", "press 1 Cancel", "release 10,200"];
    assert_eq!(
        log,
        [&drags[..], &["press 3 Launch", "release Launch", "scroll Total 42"]].concat()
    );

    painted.mcp.call("hover", json!({"x": 460, "y": 280, "frame": frame})).starts("sent: ");
    let (x, y) = painted.desk.pointer();
    assert_eq!(painted.desk.screen().at(x as usize, y as usize), GREEN);
}

#[test]
fn a_frame_of_a_window_that_has_changed_or_moved_sends_nothing() {
    let mut painted = Painted::open(&[], 1);
    let (launch, frame) =
        (painted.mcp.call("ocr", json!({})).ref_after("\"Launch\""), painted.screenshot().frame());
    painted.mcp.call("click", json!({"x": 60, "y": 65})).starts("error frame_required: ");
    painted.click_at("f99", 60, 65).starts("error frame_required: ");
    painted.click_at(&frame, 480, 65).starts("error invalid_argument: ");

    painted.app.signal(Signal::USR1);
    assert_eq!(painted.app.logs("turned").len(), 1);
    painted.log();
    painted.click_at(&frame, 60, 65).starts("error frame_stale: the pixels");
    painted.mcp.click(&launch).starts("error frame_stale: the pixels");
    painted
        .mcp
        .call("drag", json!({"from": "460,280", "to": "60,65", "frame": frame}))
        .starts("error frame_stale: ");

    let frame = painted.screenshot().frame();
    painted.mcp.call("window", json!({"action": "move", "x": 30, "y": 60})).starts("verified");
    painted
        .mcp
        .call("click", json!({"x": 60, "y": 65, "frame": frame, "live": true}))
        .starts("error frame_stale: ")
        .has("moved");
    assert_eq!(painted.log(), NOTHING);
}

#[test]
fn a_frame_and_its_text_last_30_seconds() {
    let mut painted = Painted::open(&[], 1);
    let (launch, frame) =
        (painted.mcp.call("ocr", json!({})).ref_after("\"Launch\""), painted.screenshot().frame());
    painted
        .mcp
        .call("wait", json!({"until": "gone", "timeout_ms": 30_100}))
        .starts("error timeout");
    painted.click_at(&frame, 60, 65).starts("error frame_stale: ").has("30 s");
    painted.mcp.click(&launch).starts("error frame_stale: ").has("30 s");
    assert_eq!(painted.log(), NOTHING);
}

#[test]
fn live_reaches_what_is_animated() {
    let mut painted = Painted::open(&[], 1);
    let frame = painted.screenshot().frame();
    painted.app.signal(Signal::USR2);
    painted.app.logs("spinning");
    painted.log();
    painted.click_at(&frame, 200, 224).starts("error frame_stale: ").has("give live");
    painted
        .mcp
        .call("click", json!({"x": 200, "y": 224, "frame": frame, "live": true}))
        .starts("sent: ");
    assert_eq!(painted.log(), clicked("Spin"));
}

#[test]
fn with_a_decoy_on_top_every_tool_refuses_or_reaches_the_right_window() {
    let mut painted = Painted::open(&[], 1);
    painted.serve_with(&["--input-unrestricted"]);
    let earlier = [
        painted.screenshot().frame(),
        painted.mcp.call("screenshot", json!({"display": "primary"})).frame(),
    ];
    let (screen_x, screen_y) = painted.desk.screen().find(GREEN).unwrap();
    let decoy = painted.desk.python("decoy.py", &[]);
    let mut on_decoy = painted.desk.mcp_on(&decoy, "window");

    let (mcp, window) = (&mut painted.mcp, painted.app.window());
    let text = mcp.call("ocr", json!({})).has("\"Decoy\"").ref_after("\"Launch\"");
    let mut calls = Vec::new();
    for frame in [&earlier[0], &mcp.call("screenshot", json!({})).frame()] {
        calls.extend(
            ["click", "hover", "scroll"]
                .map(|tool| (tool, json!({"x": 60, "y": 65, "frame": frame, "live": true}))),
        );
        calls.push(("drag", json!({"from": "60,65", "to": "200,65", "frame": frame})));
    }
    calls.extend(["click", "hover", "scroll"].map(|tool| (tool, json!({"target": text}))));
    calls.extend([
        ("click", json!({"x": 678, "y": 424, "frame": earlier[1], "live": true})),
        ("click", json!({"x": screen_x, "y": screen_y, "window": window})),
        ("drag", json!({"from": text, "to": "+20,+20"})),
        ("hover", json!({"target": "window"})),
        ("scroll", json!({})),
    ]);
    for (tool, arguments) in calls {
        mcp.call(tool, arguments).starts("error occluded: ").has("\"Decoy\"");
    }
    mcp.call("type", json!({"text": "a"})).starts("sent: ");
    mcp.call("type", json!({"text": "b", "paste": true})).starts("sent: ");
    assert_eq!(painted.log(), ["key a", "key b"]);
    on_decoy.call("key", json!({"keys": "z"}));
    assert_eq!(decoy.logs("key z").len(), 1);
}

#[test]
fn the_screens_own_coordinates_work_only_with_the_setting() {
    let mut painted = Painted::open(&[], 1);
    let (x, y) = painted.desk.screen().find(GREEN).unwrap();
    let click = ["click", "--x", &x.to_string(), "--y", &y.to_string()];
    assert!(painted.desk.shell(&click).stderr.starts_with(b"error frame_required"));
    assert_eq!(painted.log(), NOTHING);
    assert!(
        painted
            .desk
            .shell(&[&click[..], &["--input-unrestricted"]].concat())
            .stdout
            .starts_with(b"sent")
    );
    let mut mcp =
        Mcp::start(painted.desk.command(binary("a11y")).args(["--input-unrestricted", "mcp"]));
    mcp.call("click", json!({"x": x - 15, "y": y})).starts("sent: ");
    assert_eq!(painted.log(), [clicked("459,279"), clicked("444,279")].concat());
}

#[test]
fn two_clicks_are_no_double_click_unless_that_is_asked_for() {
    let mut painted = Painted::open(&[], 1);
    let frame = painted.screenshot().frame();
    let steps = vec![json!({"tool": "click", "x": 60, "y": 145, "frame": frame}); 2];
    painted.mcp.call("run", json!({"steps": steps})).starts("1. sent");
    assert_eq!(painted.log(), [clicked("Paint"), clicked("Paint")].concat());
    painted.mcp.call("click", json!({"x": 60, "y": 65, "frame": frame, "count": 2}));
    assert!(painted.log().contains(&"double".to_owned()));
}

#[test]
fn two_processes_never_make_a_double_click() {
    let mut painted = Painted::open(&[], 1);
    let (x, y) = painted.desk.screen().find(GREEN).unwrap();
    let mut servers = [(); 2].map(|()| painted.desk.mcp_with(&["--input-unrestricted"]));
    let begun = servers.each_mut().map(|mcp| mcp.begin("click", json!({"x": x, "y": y})));
    for (mcp, click) in servers.iter_mut().zip(begun) {
        mcp.finish(click).starts("sent: ");
    }
    assert_eq!(painted.log(), [clicked("459,279"), clicked("459,279")].concat());
}

#[test]
fn a_canvas_beside_real_controls_is_in_the_tree_and_is_never_called_unchanged_when_it_paints() {
    let mut painted = Painted::open(&["tree"], 1);
    let tree = painted.mcp.call("tree", json!({"ocr": true}));
    tree.has("only pixels; use ocr or screenshot")
        .has("button \"Real button\"")
        .lacks("text \"Real button\"");
    let paint = json!({"target": tree.ref_after("text \"Paint\""), "screenshot": true});
    let reply = painted.mcp.call("click", paint);
    reply.starts("sent: ").has("pixels then changed in region 440,260,40,40");
    assert_eq!(reply.picture().at(460, 280), BLUE);
    let outside = json!({"x": 60, "y": 65, "frame": reply.frame(), "target": "button"});
    painted.mcp.call("click", outside).starts("error invalid_argument: ").has("not inside button");
    painted.click_at(&reply.frame(), 60, 315).starts("changed: clicked button \"Real button\"");
    assert_eq!(painted.log(), ["press 1 Paint", "release Paint", "clicked"]);
    painted.mcp.call("key", json!({"keys": "t"})).starts("sent: ").has("pixels then changed");
    painted.mcp.call("key", json!({"keys": "u"})).starts("unchanged: ");
    painted.mcp.call("key", json!({"keys": "d"})).starts("changed: ").has("= \"Total 409.5\"");
}

fn the_middle_of_a_box_is_its_element(toolkit: Toolkit) {
    let mut form = Form::open(toolkit);
    let shot = form.mcp.call("screenshot", json!({"annotate": "button 'Save'"}));
    let (x, y) = shot.has("red button \"Save\"").picture().find([0xd8, 0x00, 0x20]).unwrap();
    form.mcp
        .call(
            "click",
            json!({"x": x, "y": y, "frame": shot.frame(), "live": true, "target": "button 'Save'"}),
        )
        .starts("changed");
    assert_eq!(form.log(), ["click \"Save\""]);
    form.mcp
        .call("ocr", json!({"target": "button 'Rebuild'"}))
        .has("1 line")
        .has("text \"Rebuild\"");
}

fn a_point_of_a_window_in_the_background_is_reached(toolkit: Toolkit) {
    let mut form = Form::open(toolkit);
    let other = form.desk.python("painted.py", &[]);
    form.desk.mcp_on(&other, "window");
    let mut picture = || form.mcp.call("screenshot", json!({})).images();
    eventually("it to stop fading", || {
        let first = picture();
        (0..5).all(|_| picture() == first).then_some(())
    });
    let text = form.mcp.call("ocr", json!({"target": "button 'Save'"})).ref_after("text \"Save\"");
    form.mcp.click(&text).starts("changed");
    assert_eq!(form.log(), ["click \"Save\""]);
}

crate::on_every_toolkit!(
    the_middle_of_a_box_is_its_element,
    a_point_of_a_window_in_the_background_is_reached
);

fn a_menu_is_part_of_its_windows_picture_and_takes_a_click(toolkit: Toolkit) {
    let (mut mcp, app, _desk) = crate::work(toolkit, 10);
    let mut point = |tool: &str, word: &str| {
        let text = format!("text \"{word}\"");
        let read = eventually(word, || {
            Some(mcp.call("ocr", json!({}))).filter(|read| read.text.contains(&text))
        });
        mcp.call(tool, json!({"target": read.ref_after(&text)}))
    };
    point("click", "File").starts("changed: ");
    point("click", "Revert").has("in menuitem \"Revert\"").has("disabled");
    // Hover first, because Qt closes a submenu when the pointer is moved back after a click.
    point("hover", "Export");
    point("click", "PDF").starts("changed: ");
    app.take_until("PDF", |line| line.contains("PDF"));
}

crate::on_gtk_and_qt!(a_menu_is_part_of_its_windows_picture_and_takes_a_click);

#[test]
fn with_no_ocr_engine_doctor_names_the_package_and_all_else_works() {
    let mut painted = Painted::open(&[], 1);
    painted.mcp = Mcp::start(painted.desk.command(binary("a11y-mcp")).env("PATH", "/nowhere"));
    let (mcp, window) = (&mut painted.mcp, painted.app.window());
    mcp.call("doctor", json!({}))
        .has("none ocr")
        .has("tesseract-ocr")
        .has("package ffmpeg")
        .lacks("FAIL");
    mcp.call("ocr", json!({"window": window})).starts("error unsupported: ").has("tesseract-ocr");
    mcp.call("tree", json!({"ocr": true})).starts("window").has("no ocr");
    mcp.call("record", json!({"action": "start", "path": "film.mp4"}))
        .starts("error unsupported: ");
    let frame = painted.screenshot().frame();
    painted.click_at(&frame, 60, 65).starts("sent: ");
    assert_eq!(painted.log(), clicked("Launch"));
}
