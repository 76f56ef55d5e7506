//! The lists of apps, on a Mac that is not in English. `localizedName` is a translation there, as
//! AppKit's `NSRunningApplication.h` says.

use a11y_engine::{CaptureArea, OpenCommand, ScreenshotCommand, TreeCommand};

use crate::apps::{button, contact_form, window};
use crate::stand_in::{Item, world};
use crate::{Harness, has, logged, text, within};

const PASSWORDS: u32 = 250;

fn start(pid: u32, name: &str, bundle: &str, executable: &str) {
    let mut world = world();
    world.system.executables.insert(pid, executable.into());
    let root = world.launch(pid, name, bundle);
    let own = world.open(root, window("Alle").at(600, 500, 300, 300));
    world.add(own, button("Kopieren").at(610, 510, 50, 20));
}

fn start_calculator() {
    let executable = "/System/Applications/Calculator.app/Contents/MacOS/Calculator";
    start(260, "Rechner", "com.apple.calculator", executable);
}

fn tree(harness: &Harness, window: &str) -> String {
    text(harness.call().tree(&within(window, ""), &TreeCommand::default()))
}

#[test]
fn a_password_manager_is_denied_under_a_translated_name() {
    let (harness, _app) = (Harness::new(), contact_form());
    let extra = "/System/Applications/Passwords.app/Contents/Library/LoginItems/\
        PasswordsMenuBarExtra.app/Contents/MacOS/PasswordsMenuBarExtra";
    let keychain = "/Applications/Keychain Access.app/Contents/MacOS/Keychain Access";
    start(PASSWORDS, "Passwörter", "com.apple.Passwords.MenuBarExtra", extra);
    start(251, "Schlüsselbundverwaltung", "", keychain);
    for name in ["Passwörter", "Schlüsselbundverwaltung"] {
        has(&tree(&harness, name), &["error denied: "]);
        let click = harness.call().click(&within(name, "button"), None, &harness.options);
        has(&text(click), &["error denied: "]);
    }
    logged(&[]);
}

#[test]
fn a_denied_window_with_no_tree_is_blanked_under_a_translated_name() {
    let (harness, _app) = (Harness::new(), contact_form());
    let shows_it = |bundle: &str, pid: u32| {
        let root = world().launch(pid, "Passwörter", bundle);
        world().open(root, Item::new("AXUnknown", "").at(600, 500, 300, 300));
        let whole_screen =
            CaptureArea { display: Some("primary".into()), ..CaptureArea::default() };
        let shot = harness.call().screenshot(&whole_screen, &ScreenshotCommand::default()).unwrap();
        world().kill(pid);
        let mut reader = png::Decoder::new(std::io::Cursor::new(&shot.bytes)).read_info().unwrap();
        let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
        reader.next_frame(&mut bytes).unwrap();
        bytes.chunks(3).any(|colour| colour == [pid as u8, 0, 0])
    };
    assert!(shows_it("com.example.other", 251));
    assert!(!shows_it("com.apple.Passwords", PASSWORDS));
}

#[test]
fn an_app_is_found_and_opened_by_any_of_its_names() {
    let (harness, _app) = (Harness::new(), contact_form());
    start_calculator();
    for name in ["Rechner", "calculator", "com.apple.calculator", "app=Calculator"] {
        has(&tree(&harness, name), &["button \"Kopieren\""]);
    }
    has(&tree(&harness, "apple"), &["error not_found: "]);
    text(harness.call().open("Rechner", &OpenCommand::default()));
    logged(&["open /System/Applications/Calculator.app with 0 and []"]);
}
