//! Permissions, windows, pictures, `open` and the clipboard.

use std::fs::File;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::sync::Arc;
use std::time::Duration;

use a11y_ax::Mac;
use a11y_ax::host::{Bundle, CURSOR_WINDOW_TITLE};
use a11y_core::backend::{Audience, Capture, LaunchRequest, Launcher, Origin};
use a11y_core::{Code, Deadline, Rect};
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

/// Claude Desktop makes each MCP server responsible for itself, although an app is among its
/// ancestors: github.com/anthropics/claude-code/issues/55169.
#[test]
fn a_server_that_answers_for_itself_names_its_own_file_and_asks_once() {
    let (harness, _app) = (Harness::new(), contact_form());
    world().system.responsible_pid = Some(std::process::id());
    world().denied = vec!["Accessibility"];
    for reply in [harness.tree(), harness.tree()] {
        has(&reply, &["\"/usr/local/bin/a11y\" lacks the Accessibility", "a11y daemon stop"]);
    }
    logged(&["asked for Accessibility"]);
}

/// The id is part of the daemon's address. A process keeps its first answers on permissions:
/// trycua/cua, `platform-macos/src/permissions/gate.rs`.
#[test]
fn each_run_of_each_app_is_another_holder_of_the_permissions() {
    let _harness = Harness::new();
    let id_under = |pid, program: &str| {
        world().system.executables.insert(pid, program.into());
        world().system.responsible_pid = Some(pid);
        Mac::with_host(Arc::new(StandIn)).permission_holder_id()
    };
    let terminal = "/System/Applications/Utilities/Terminal.app/Contents/MacOS/Terminal";
    assert_eq!(id_under(50, terminal), id_under(50, terminal));
    assert_ne!(id_under(50, terminal), id_under(51, terminal));
    // Under launchd each command is its own holder, and they must still share a daemon.
    assert_eq!(id_under(60, "/usr/local/bin/a11y"), id_under(61, "/usr/local/bin/a11y"));
}

#[test]
fn a_macos_that_is_too_old_fails_the_doctor_and_is_asked_for_no_picture() {
    let (harness, _app) = (Harness::new(), contact_form());
    has(&harness.call().doctor().to_string(), &["ok   macOS: 15.1.0"]);
    world().system.version = [13, 6, 9];
    has(&harness.call().doctor().to_string(), &["FAIL macOS: ", "13.6.9"]);
    let shot = text(harness.call().screenshot(&whole_window(), &ScreenshotCommand::default()));
    has(&shot, &["error unsupported: this is macOS 13.6.9"]);
}

/// steipete/Peekaboo's `CHANGELOG.md` reports hangs and passing refusals from concurrent requests.
#[test]
fn pictures_are_taken_one_at_a_time_and_a_refused_one_is_tried_again() {
    let (_harness, folder) = (Harness::new(), tempfile::tempdir().unwrap());
    world().system.temporary_folder = Some(folder.path().into());
    let take = |timeout| {
        let (mac, area) = (Mac::with_host(Arc::new(StandIn)), Rect::new(0, 0, 2, 2));
        mac.screen(area, Audience::Model, &Deadline::after(timeout)).err().map(|error| error.code())
    };
    let other_process = File::create(folder.path().join("a11y-capture.lock")).unwrap();
    other_process.lock().unwrap();
    assert_eq!(take(Duration::from_millis(30)), Some(Code::Timeout));
    other_process.unlock().unwrap();
    for (failures, outcome) in [(1, None), (2, Some(Code::Unsupported))] {
        world().system.failing_captures = failures;
        assert_eq!(take(Duration::from_secs(60)), outcome);
    }
}

/// `/Applications/Safari.app` is a link into a cryptex, which may not open by its path: trycua/cua,
/// `platform-macos/src/apps/nsworkspace.rs`.
#[test]
fn an_app_is_opened_by_its_bundle_id_unless_that_means_another_copy() {
    let (_harness, folder) = (Harness::new(), tempfile::tempdir().unwrap());
    let [real, link, copy] =
        ["Real.app", "Link.app", "Copy.app"].map(|name| folder.path().join(name));
    [&real, &copy].iter().for_each(|app| std::fs::create_dir(app).unwrap());
    symlink(&real, &link).unwrap();
    let safari = Bundle { id: "com.apple.Safari".into(), ..Bundle::default() };
    world().system.installed =
        [&real, &link, &copy].map(|app| (app.clone(), safari.clone())).into();
    for app in [&link, &copy] {
        Mac::with_host(Arc::new(StandIn))
            .launch(&LaunchRequest::new(app.to_str().unwrap()))
            .unwrap();
    }
    logged(&[
        "open com.apple.Safari with 0 and []",
        &format!("open {} with 0 and []", copy.display()),
    ]);
}

/// `code` is a link to a script in the app, and has launchd start the app: microsoft/vscode,
/// `src/vs/code/node/cli.ts`.
#[test]
fn a_command_that_is_part_of_an_app_takes_that_apps_window() {
    let (_harness, folder) = (Harness::new(), tempfile::tempdir().unwrap());
    let app = folder.path().canonicalize().unwrap().join("Visual Studio Code.app");
    let (script, link) = (app.join("Contents/Resources/app/bin/code"), folder.path().join("code"));
    std::fs::create_dir_all(script.parent().unwrap()).unwrap();
    std::fs::write(&script, "#!/bin/sh\n").unwrap();
    std::fs::set_permissions(&script, PermissionsExt::from_mode(0o755)).unwrap();
    symlink(&script, &link).unwrap();
    let bundle = Bundle { id: "com.microsoft.VSCode".into(), ..Bundle::default() };
    world().system.installed.push((app, bundle));
    world().launch(300, "Code", "com.microsoft.VSCode");
    world().launch(301, "Other", "com.example.other");
    let launch = Mac::with_host(Arc::new(StandIn))
        .launch(&LaunchRequest::new(link.to_str().unwrap()))
        .unwrap();
    let window = |pid| Origin {
        pid: Some(pid),
        app_name: String::new(),
        launch_token: String::new(),
        is_shell: false,
    };
    assert_eq!([300, 301].map(|pid| launch.matches_program(&window(pid))), [true, false]);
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
        "open com.example.notes with 0 and [\"--safe\"]",
        "open com.example.notes with 1 and []",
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
