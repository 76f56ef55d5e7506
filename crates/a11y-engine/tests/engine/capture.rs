//! Screenshots, frames and text from pixels.

use a11y_engine::{
    ActionOptions, Caller, CaptureArea, Destination, OutputFile, Pixel, Screenshot,
    ScreenshotCommand, Scroll, Settings, TargetSpec, TreeCommand,
};
use a11y_fake::Fake;
use insta::assert_snapshot;

use crate::{Harness, at, text, window};

const GAME: &str = r#"
    window "Game" app=game notree
      text "Start" at=100,100,60,20
      text "Quit" at=300,100,40,20
"#;

const FORM: &str = r#"
    window "Form"
      button "Save" at=10,10,80,30
      button "Edge" at=780,10,80,30
      button "Far" at=10,900,80,30 offscreen
      button "Lost"
      checkbox "News" at=10,60,80,30
"#;

const COVER: &str = r#"
    window "Cover" app=other pid=2 on=1050,1050 at=0,0,200,200
      button "Trap" at=0,0,200,200
"#;

fn of(place: TargetSpec) -> CaptureArea {
    CaptureArea { target: place, ..CaptureArea::default() }
}

fn point(x: i32, y: i32, frame: &str) -> TargetSpec {
    TargetSpec { pixel: Some(Pixel { x, y, frame: frame.parse().ok() }), ..TargetSpec::default() }
}

fn colour_at(shot: &Screenshot, x: usize, y: usize) -> Vec<u8> {
    let mut reader = png::Decoder::new(std::io::Cursor::new(&shot.bytes)).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut pixels).unwrap();
    pixels[(y * shot.width + x) * 3..][..3].to_vec()
}

impl Harness {
    fn shoot(&self, options: &ScreenshotCommand) -> Screenshot {
        self.call().screenshot(&of(window("pid:1")), options).unwrap()
    }

    fn frame(&self) -> String {
        self.shoot(&ScreenshotCommand::default()).frame
    }

    fn click_at(&self, place: &TargetSpec) -> String {
        text(self.call().click(place, None, &self.options))
    }
}

#[test]
fn a_point_is_scaled_from_its_frame() {
    let harness = Harness::new(GAME);
    let half =
        harness.shoot(&ScreenshotCommand { max_width: Some(400), ..ScreenshotCommand::default() });
    assert_snapshot!(half, @r#"screenshot [f1] 400x300 of window "Game" [w1], scaled from 800x600"#);
    assert_snapshot!(harness.click_at(&point(60, 55, &half.frame)), @r#"sent: clicked window "Game" [w1] at 60,55 of f1, which cannot be read back (no pixel has changed yet)"#);
    let zoom = CaptureArea { region: "290,90,100,50".parse().ok(), ..CaptureArea::default() };
    let zoom = harness.call().screenshot(&zoom, &ScreenshotCommand::default()).unwrap();
    assert_snapshot!(zoom, @r#"screenshot [f2] 100x50 of region 290,90,100,50 of window "Game" [w1]"#);
    harness.click_at(&point(20, 15, &zoom.frame));
    harness.sent(&["Left click x1 at 1121,1111", "Left click x1 at 1310,1105"]);

    let (from, by) =
        (point(60, 55, &half.frame), Destination::Offset(Pixel { x: 10, y: -5, frame: None }));
    _ = harness
        .call()
        .drag(&from, &by, Default::default(), Default::default(), &harness.options)
        .unwrap();
    assert!(harness.fake.log()[0].contains("x: 1141, y: 1101"));
}

#[test]
fn nothing_is_sent_to_a_point_that_is_not_as_it_was_seen() {
    type Change = fn(&Fake);
    let changes: [Change; 5] = [
        |fake| fake.replace("notree", "notree on=1001,1000"),
        |fake| fake.replace("Start", "Erase"),
        |fake| fake.replace("at=100,100", "at=100,104"),
        |fake| {
            fake.show(&format!("{GAME}\n    dialog \"Sure?\" notree on=1050,1050 at=0,0,200,200"))
        },
        |fake| fake.show(COVER),
    ];
    let refusals = changes.map(|change| {
        let harness = Harness::new(GAME);
        let frame = harness.frame();
        change(&harness.fake);
        let reply = harness.click_at(&point(120, 110, &frame));
        harness.sent(&[]);
        reply.lines().next().unwrap().to_owned()
    });
    assert_snapshot!(refusals.join("\n"), @r#"
    error frame_stale: window "Game" of game has moved or been resized since f1
    error frame_stale: the pixels around 120,110 of f1 have changed
    error frame_stale: the pixels around 120,110 of f1 have changed
    error frame_stale: window "Sure?" of game has opened over 120,110 of f1 since
    error frame_stale: window "Game" of game has closed or been hidden since f1
    "#);
}

#[test]
fn live_spares_the_pixels_and_nothing_else() {
    let mut harness = Harness::new(GAME);
    harness.options = ActionOptions { live: true, ..harness.options };
    let frame = harness.frame();
    harness.fake.replace("Start", "Other");
    assert!(harness.click_at(&point(120, 110, &frame)).starts_with("sent"));
    harness.fake.replace("notree", "notree on=0,0");
    assert!(harness.click_at(&point(120, 110, &frame)).starts_with("error frame_stale"));
    harness.sent(&["Left click x1 at 1120,1110"]);
}

#[test]
fn a_caret_or_a_change_elsewhere_leaves_a_frame_good() {
    let harness = Harness::new(GAME);
    let frame = harness.frame();
    harness.fake.replace(
        "\"Quit\" at=300,100,40,20",
        "\"Exit\" at=300,100,40,20\n      text \"|\" at=122,102,2,16",
    );
    assert!(harness.click_at(&point(120, 110, &frame)).starts_with("sent"));
}

#[test]
fn a_point_needs_a_frame_that_holds_it_and_agrees_with_the_other_arguments() {
    let harness = Harness::new(&format!("{FORM}{}", COVER.replace("1050,1050", "0,0")));
    let frame = harness.frame();
    let places = [
        point(20, 20, ""),
        point(20, 20, "f9"),
        point(800, 20, &frame),
        TargetSpec { pixel: point(20, 70, &frame).pixel, ..at("'Save'") },
        TargetSpec { pixel: point(20, 20, &frame).pixel, ..window("other") },
    ];
    assert_snapshot!(places.map(|place| harness.click_at(&place)).join("\n"), @r#"
    error frame_required: coordinates are pixels of a screenshot, and no frame is given
    the latest frame is f1
    next: take a screenshot, and give its frame with x and y
    error frame_required: there is no frame f9
    next: take a screenshot, and give its frame with x and y
    error invalid_argument: 800,20 is outside f1, which reaches from 0,0 to 799,599
    error invalid_argument: 20,70 of f1 is not inside button "Save" [e1]
    error invalid_argument: 20,20 of f1 is in window "Form" of app, not in window "Cover" [w2]
    "#);
    harness.sent(&[]);
    assert_snapshot!(harness.click_at(&point(20, 70, &frame)), @r#"
    changed: clicked checkbox "News" [e5] at 20,70 of f1
    ~ checkbox "News" checked [e5]
    "#);
}

#[test]
fn the_screens_own_coordinates_need_the_setting() {
    let settings = Settings { input_unrestricted: true, ..Settings::default() };
    let harness = Harness {
        caller: Caller::new(a11y_engine::CallerKind::Client, settings),
        ..Harness::unread(FORM)
    };
    assert_snapshot!(harness.click_at(&point(1020, 1070, "")), @r#"
    changed: clicked checkbox "News" [e1] at 1020,1070 of the screen
    ~ checkbox "News" checked [e1]
    "#);
    assert_snapshot!(harness.click_at(&point(5, 5, "")), @r"
    error not_found: there is no window at 5,5 of the screen
    next: call tree to see what is there
    ");
    harness.sent(&["Left click x1 at 1020,1070"]);
}

#[test]
fn a_point_behind_a_modal_dialog_is_blocked() {
    let harness = Harness::new(&format!(
        "{FORM}    dialog \"Sure?\" modal on=1400,1400 at=0,0,99,99\n      button \"No\""
    ));
    let shot =
        harness.call().screenshot(&of(window("Form")), &ScreenshotCommand::default()).unwrap();
    assert!(harness.click_at(&point(20, 20, &shot.frame)).starts_with("error blocked"));
    harness.sent(&[]);
    assert_snapshot!(harness.shoot(&ScreenshotCommand::default()), @r#"screenshot [f2] 99x99 of dialog "Sure?" modal [w1]"#);
}

#[test]
fn the_oldest_frames_make_way() {
    let harness = Harness::new(&GAME.replace("notree", "notree at=0,0,3000,2000"));
    let tiny = ScreenshotCommand { max_width: Some(16), ..ScreenshotCommand::default() };
    let frames: Vec<_> = (0..7).map(|_| harness.shoot(&tiny).frame).collect();
    assert_snapshot!(harness.click_at(&point(1, 1, &frames[0])), @"
    error frame_stale: f1 is over 30 s old, or is no longer kept
    next: look again with screenshot or ocr
    ");
    assert!(harness.click_at(&point(1, 1, &frames[3])).starts_with("sent"));
}

#[test]
fn a_covered_window_shows_its_own_pixels_or_says_what_covers_it() {
    let plain = Harness::new(GAME).shoot(&ScreenshotCommand::default());
    let harness = Harness::new(&format!("{GAME}{COVER}"));
    let own = harness.shoot(&ScreenshotCommand::default());
    assert_snapshot!(own, @r#"
    screenshot [f1] 800x600 of window "Game" [w1]
    window "Cover" of other lies over it on the screen, and is left out
    "#);
    assert!(own.bytes == plain.bytes);

    harness.fake.freeze(1);
    let covered = harness.shoot(&ScreenshotCommand::default());
    assert_snapshot!(covered, @r#"
    screenshot [f2] 800x600 of window "Game" [w1]
    window "Cover" of other covers it, and shows in its place
    "#);
    assert_ne!(colour_at(&covered, 120, 110), colour_at(&plain, 120, 110));
    assert_snapshot!(harness.click_at(&point(120, 110, &covered.frame)), @r#"
    error occluded: window "Cover" of other is in the way at 120,110 of f2
    next: move or close what is in the way
    "#);
    harness.sent(&[]);
}

#[test]
fn what_is_not_found_is_never_the_desktop() {
    let harness = Harness::new(FORM);
    let shoot = |extent| text(harness.call().screenshot(&extent, &ScreenshotCommand::default()));
    let extents = [
        of(window("nothing")),
        of(at("'Far'")),
        CaptureArea { region: "900,0,10,10".parse().ok(), ..CaptureArea::default() },
        CaptureArea { display: Some("left".into()), ..CaptureArea::default() },
        CaptureArea { display: Some("all".into()), ..of(window("Form")) },
    ];
    assert_snapshot!(extents.map(shoot).join("\n"), @r#"
    error not_found: no app or window matches "nothing"
    app: app pid:1 "Form"
    next: name one that is listed, or start the app
    error occluded: button "Far" [e3] is scrolled out of view
    next: scroll to it first
    error invalid_argument: region 900,0,10,10 is outside window "Form" [w1], which is at=0,0,800,600
    error not_found: there is no display "left"
    display fake at=0,0,4000,3000
    next: name one that is listed, or primary or all
    error invalid_argument: display cannot be used with window or target, nor region with target
    "#);
    harness.fake.show(COVER);
    assert!(shoot(CaptureArea::default()).starts_with("error stale"));
}

#[test]
fn boxes_sit_on_their_elements_and_the_rest_are_explained() {
    let harness = Harness::new(FORM);
    let boxed = |selector: &str| {
        harness.shoot(&ScreenshotCommand {
            annotate: selector.parse().ok(),
            ..ScreenshotCommand::default()
        })
    };
    let (plain, shot) = (boxed("link"), boxed("button, checkbox"));
    assert_snapshot!(format!("{plain}\n{shot}"), @r#"
    screenshot [f1] 800x600 of window "Form" [w1]
    no boxes: nothing matches `link` in window "Form" [w1]
    screenshot [f2] 800x600 of window "Form" [w1]
    red button "Save" [e1]
    red button "Edge" [e2] (partly outside the picture)
    blue checkbox "News" [e5]
    not drawn: the app does not say for certain where button "Lost" [e4] is
    not drawn: button "Far" [e3] is scrolled out of view
    "#);
    let (red, blue) = (vec![0xd8, 0, 0x20], vec![0, 0x48, 0xe0]);
    assert_eq!([(50, 39), (50, 89)].map(|(x, y)| colour_at(&shot, x, y)), [red.clone(), blue]);
    // The box of "Edge" is open on the right, where it goes on.
    assert_eq!(
        [(799, 39), (799, 30)].map(|(x, y)| colour_at(&shot, x, y)),
        [red, colour_at(&plain, 799, 30)]
    );
    assert!(harness.click_at(&point(12, 62, &shot.frame)).starts_with("changed"));
}

#[test]
fn text_from_pixels_gets_refs_that_go_stale_as_frames_do() {
    let harness = Harness::new(GAME);
    assert_snapshot!(text(harness.call().ocr(&CaptureArea::default())), @r#"
    ocr [f1] of window "Game" [w1]: 2 lines
    text "Start" at=100,100,60,20 90% [e1]
    text "Quit" at=300,100,40,20 90% [e2]
    "#);
    harness.fake.on("Quit", |fake| fake.replace("Start", "Erase"));
    assert_snapshot!([harness.click("e2"), harness.click("e1"), harness.set("e2", "x")].join("\n"), @r#"
    sent: clicked text "Quit" [e2] in window "Game" [w1], which cannot be read back (pixels then changed in region 100,100,60,20)
    error frame_stale: the pixels around text "Start" [e1] have changed
    next: look again with screenshot or ocr; for something that is animated, give live
    error invalid_argument: e2 is text that was read from pixels, and no element
    next: click it (button right opens its menu), or hover, drag or scroll on it; then use type or menu with no target
    "#);
    harness.sent(&["Left click x1 at 1320,1110"]);
}

#[test]
fn tree_adds_only_the_text_that_it_lacks() {
    let harness = Harness::new(
        r#"
        window "Paint"
          button "Save" at=10,10,80,30
          img at=0,50,400,300
          text "Hello" at=20,80,50,20 hidden
    "#,
    );
    let options = TreeCommand { ocr: true, ..TreeCommand::default() };
    assert_snapshot!(text(harness.call().tree(&TargetSpec::default(), &options)), @r#"
    window "Paint" [w1] app=app pid=1
      button "Save" [e1]
    ocr [f1] of window "Paint" [w1]: 1 line that the tree lacks
      text "Hello" at=20,80,50,20 90% [e2]
    "#);
}

#[test]
fn a_file_is_replaced_only_when_asked_and_only_by_a_picture() {
    let (harness, folder) = (Harness::new(FORM), tempfile::tempdir().unwrap());
    let path = folder.path().join("shot.PNG");
    std::fs::write(&path, "mine").unwrap();
    let save = |name: &str, overwrite| {
        let output = Some(OutputFile { path: path.to_str().unwrap().into(), overwrite });
        harness.call().screenshot(
            &of(window(name)),
            &ScreenshotCommand { output, ..ScreenshotCommand::default() },
        )
    };
    assert!(text(save("Form", false)).contains("exists"));
    assert!(save("pid:99", true).is_err());
    assert_eq!(std::fs::read(&path).unwrap(), b"mine");
    assert_eq!(save("Form", true).unwrap().bytes, std::fs::read(&path).unwrap());
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn the_cursor_shows_where_an_action_lands() {
    let harness = Harness {
        caller: Caller::new(
            a11y_engine::CallerKind::Client,
            Settings { cursor: true, ..Settings::default() },
        ),
        ..Harness::unread(FORM)
    };
    harness.frame();
    harness.click("'News'");
    harness.sent(&["cursor at 1050,1075", "Activate News"]);
}

#[test]
fn what_an_app_redraws_on_getting_the_focus_is_not_clicked() {
    let harness = Harness::new(GAME);
    let frame = harness.frame();
    harness.fake.on("the focus", |fake| fake.replace("at=100,100,60", "at=110,104,30"));
    assert!(harness.click_at(&point(120, 110, &frame)).starts_with("error frame_stale"));
    harness.sent(&[]);
}

#[test]
fn a_tint_that_comes_with_the_focus_is_no_change() {
    let harness = Harness::new(GAME);
    let frame = harness.frame();
    harness.fake.on("the focus", |fake| fake.replace("Start", "Tinted"));
    assert!(harness.click_at(&point(120, 110, &frame)).starts_with("sent"));
}

#[test]
fn a_menu_that_has_opened_elsewhere_would_take_the_click() {
    let harness = Harness::new(GAME);
    let frame = harness.frame();
    harness.fake.show(&format!("{GAME}\n    menu notree on=1500,1500 at=0,0,50,50"));
    assert!(harness.click_at(&point(120, 110, &frame)).contains("has opened since"));
    harness.sent(&[]);
}

#[test]
fn a_target_does_not_excuse_what_is_really_at_the_point() {
    let harness = Harness::new(
        r#"
        window "Mixer"
          group "Audio" at=0,0,400,200
            slider "Volume" = "50" at=10,10,200,20
          button "Save" at=0,300,200,30
          button "Delete" at=100,300,100,30
    "#,
    );
    let frame = harness.frame();
    let within = |target, x, y| TargetSpec { pixel: point(x, y, &frame).pixel, ..at(target) };
    let down = Scroll::Pages(a11y_core::backend::Direction::Down, 1);
    let replies = [
        harness.click_at(&within("'Save'", 150, 310)),
        text(harness.call().scroll(&within("group", 50, 20), &down, &harness.options)),
    ];
    assert_snapshot!(replies.join("\n"), @r#"
    error occluded: button "Delete" [e4] lies over button "Save" [e3] at 150,310 of f1
    next: move or close what is in the way
    error invalid_argument: the wheel would change slider "Volume" [e2] at 50,20 of f1
    next: scroll what it is in, or set it
    "#);
    harness.sent(&[]);
}

#[test]
fn neither_end_of_a_drag_is_taken_blind() {
    let harness = Harness::new(GAME);
    let frame = harness.frame();
    harness.fake.replace("Quit", "Trash");
    let drag = |from: &TargetSpec, x| {
        let by = Destination::Offset(Pixel { x, y: 0, frame: None });
        text(harness.call().drag(
            from,
            &by,
            Default::default(),
            Default::default(),
            &harness.options,
        ))
    };
    assert_snapshot!([drag(&point(120, 110, &frame), 200), drag(&at("window"), 5)].join("\n"), @r#"
    error frame_stale: the pixels around 320,110 of f1 have changed
    next: look again with screenshot or ocr; for something that is animated, give live
    error invalid_argument: window "Game" [w1] is a whole window
    next: point at an element in it, text from ocr, or a point of a screenshot
    "#);
    harness.sent(&[]);
}

#[test]
fn what_a_caller_read_before_anothers_frame_does_not_excuse_a_change_since() {
    let mut harness = Harness::new(
        "window\n text \"Ticket 3\" at=10,10,80,20\n button \"Open\" at=400,300,80,30",
    );
    (0..3).for_each(|_| drop(harness.tree()));
    harness.fake.replace("Ticket 3", "Ticket 2");
    let reader = std::mem::take(&mut harness.caller);
    let frame = harness.frame();
    harness.caller = reader;
    harness.fake.replace("Ticket 2", "Ticket 3");
    let reply = harness.click_at(&point(420, 310, &frame));
    assert!(reply.starts_with("error frame_stale: "), "{reply}");
    harness.sent(&[]);
}
