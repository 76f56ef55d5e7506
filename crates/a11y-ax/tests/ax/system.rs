//! Permissions, windows, pictures, `open` and the clipboard.

use a11y_ax::host::CURSOR_WINDOW_TITLE;
use a11y_engine::{CaptureArea, OpenCommand, ScreenshotCommand, Side, WindowAction};

use crate::apps::{App, PID, contact_form, window};
use crate::stand_in::{Item, StandIn, world};
use crate::{Harness, at, has, logged, text};

fn whole_window() -> CaptureArea {
    CaptureArea { target: at(""), ..CaptureArea::default() }
}

#[test]
fn a_missing_permission_is_named_with_its_app_and_is_asked_for_only_on_request() {
    let (harness, _app) = (Harness::new(), contact_form());
    world().denied = vec!["Screen Recording"];
    has(&harness.tree(), &["textbox"]);
    let shot = text(harness.call().screenshot(&whole_window(), &ScreenshotCommand::default()));
    has(&shot, &["error permission_denied: \"Editor\" lacks the Screen Recording permission"]);
    world().denied.push("Accessibility");
    let pane = "turn \"Editor\" on in System Settings > Privacy & Security > Accessibility";
    for reply in [harness.tree(), harness.click("'Save'"), text(harness.call().apps())] {
        has(&reply, &["error permission_denied: ", pane]);
    }
    has(
        &harness.call().doctor().to_string(),
        &["FAIL Accessibility: ", pane, "FAIL Screen Recording: ", "ok   last input: 7 s ago"],
    );
    logged(&[]);
    a11y_ax::request_permissions(&StandIn);
    logged(&["asked for Accessibility", "asked for Screen Recording"]);
}

#[test]
fn nothing_is_sent_while_the_screen_is_locked() {
    let (harness, _app) = (Harness::new(), contact_form());
    world().is_locked = true;
    has(&harness.click("'Save'"), &["error screen_locked: "]);
    logged(&[]);
}

#[test]
fn a_window_is_placed_with_the_screen_reader_mode_off() {
    let (harness, App { root, window, .. }) = (Harness::new(), contact_form());
    let mut own = world();
    own.items[root] = own.items[root]
        .clone()
        .takes(&["AXEnhancedUserInterface"])
        .with("AXEnhancedUserInterface", true);
    own.items[window] = own.items[window].clone().on(move |world, _, name| {
        (world.is(root, "AXEnhancedUserInterface") && name != "AXMinimized")
            .then(|| world.note("it was animated"));
    });
    drop(own);
    for (action, frame) in [
        (WindowAction::Place([Some(200), Some(100), Some(600), None]), "100,50,300,900"),
        (WindowAction::Maximize, "0,25,1000,975"),
        (WindowAction::Restore, "100,50,300,900"),
        (WindowAction::Minimize, "100,50,300,900"),
        (WindowAction::Snap(Side::Right), "500,25,500,975"),
        (WindowAction::Close, "500,25,500,975"),
    ] {
        has(&text(harness.call().window(&at(""), action, &harness.options)), &["verified: "]);
        assert_eq!(world().frame(window).to_string(), frame);
    }
    assert!(world().is(root, "AXEnhancedUserInterface") && world().items[window].is_gone);
    logged(&[]);
}

#[test]
fn a_picture_has_retina_pixels_and_neither_a_cover_nor_the_cursor() {
    let (harness, App { window: own, .. }) = (Harness::new(), App::new("Small"));
    let small = world().items[own].clone().at(-50, 30, 100, 80);
    world().items[own] = small;
    let terminal = world().apps[&100].root;
    world().open(terminal, window("Cover").at(-60, 20, 30, 60));
    world().open(terminal, Item::new("AXUnknown", CURSOR_WINDOW_TITLE).at(10, 60, 30, 30));
    world().panes[0].layer = 1000;
    let shot = harness.call().screenshot(&whole_window(), &ScreenshotCommand::default()).unwrap();
    let mut reader = png::Decoder::new(std::io::Cursor::new(&shot.bytes)).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut bytes).unwrap();
    let others: Vec<_> = (0..)
        .zip(bytes.chunks(3))
        .filter(|(_, colour)| *colour != [PID as u8, 0, 0])
        .map(|(at, _)| (at % 200, at / 200))
        .collect();
    assert_eq!(
        (shot.width, shot.height, others),
        (200, 160, vec![(20, 40), (21, 40), (20, 41), (21, 41)])
    );
}

#[test]
fn recognized_text_is_turned_the_right_way_up() {
    let (harness, _app) = (Harness::new(), App::new("Canvas"));
    let lines = text(harness.call().ocr(&whole_window()));
    has(&lines, &["\"Head\"", "200,0,400,90", "200,810,400,90"]);
    assert!(lines.find("Head") < lines.find("Foot"), "{lines}");
}

#[test]
fn open_gives_files_as_documents_and_other_arguments_as_a_command_line() {
    let (harness, folder) = (Harness::new(), tempfile::tempdir().unwrap());
    let open = |what: &str, arguments: &[&str]| {
        text(harness.call().open(
            what,
            &OpenCommand {
                arguments: arguments.iter().map(|&word| word.into()).collect(),
                ..OpenCommand::default()
            },
        ))
    };
    let [notes, odd] =
        ["a & b.txt", "c.odd"].map(|name| folder.path().join(name).to_str().unwrap().to_owned());
    [&notes, &odd].iter().for_each(|path| std::fs::write(path, "").unwrap());
    has(&open("com.example.notes", &["--safe"]), &["changed: opened", "window \"Untitled\""]);
    has(&open(&notes, &[]), &["changed: opened", "window \"a & b\""]);
    logged(&[
        "open /Applications/Notes.app with 0 and [\"--safe\"]",
        "open /Applications/Notes.app with 1 and []",
    ]);
    has(&open(&odd, &[]), &["error not_found: no installed app opens"]);
    has(&open("Notes a.txt", &[]), &["error not_found: ", "no shell is run"]);
    has(&open("false", &[]), &["error not_found: ", "exit status: 1"]);
}

#[test]
fn a_concealed_clipboard_is_not_read() {
    let harness = Harness::new();
    has(&text(harness.call().write_clipboard("Zoë\n😀")), &["verified: "]);
    has(&text(harness.call().read_clipboard(0..usize::MAX)), &["\"Zoë\\n😀\""]);
    world().pasteboard[0].push(("org.nspasteboard.ConcealedType".into(), Vec::new()));
    has(&text(harness.call().read_clipboard(0..usize::MAX)), &["a password, which is not read"]);
}

#[test]
fn a_panel_is_a_dialog_of_each_document_and_the_caps_lock_sign_is_no_window() {
    let (harness, App { root, .. }) = (Harness::new(), contact_form());
    world().open(root, window("").with("AXSubrole", "AXDialog").at(50, 50, 84, 77));
    assert!(!harness.tree().contains("dialog"));
    world().open(root, window("Open").with("AXIdentifier", "open-panel").at(20, 40, 600, 400));
    let document = a11y_engine::TargetSpec::parse(None, Some("Contact")).unwrap();
    has(&text(harness.call().tree(&document, &Default::default())), &["dialog \"Open\""]);
}
