//! The lists of apps, on a Mac that is not in English. `localizedName` is a translation there, as
//! AppKit's `NSRunningApplication.h` says.

use a11y_core::Cancel;
use a11y_driver::Driver;
use a11y_engine::{
    ActionKind, Caller, CallerKind, CaptureArea, Executor, OpenCommand, ScreenshotCommand,
    TextSource, TreeCommand,
};
use a11y_policy::Sources;

use crate::apps::{button, contact_form, opener, window};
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

fn with_settings(harness: &mut Harness, config: &str) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, config).unwrap();
    let sources = Sources { config: Some(file.path().into()), ..Sources::default() };
    harness.caller = Caller::new(CallerKind::Library, sources.load().unwrap());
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

#[test]
fn each_list_takes_any_name_of_an_app() {
    let (mut harness, _app) = (Harness::new(), contact_form());
    start_calculator();
    with_settings(
        &mut harness,
        "allow_apps = ['com.apple.calculator']\nconfirm_apps = ['calculator']",
    );
    has(&tree(&harness, "Rechner"), &["button \"Kopieren\""]);
    has(&tree(&harness, "contacts"), &["error denied: "]);
    let call = Driver::on(Executor::new(&harness.engine, &harness.caller, Cancel::default()));
    let click = call.click(&within("Rechner", "button"), None, &harness.options);
    has(&text(click), &["error confirmation_required: "]);

    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a.txt");
    std::fs::write(&file, "").unwrap();
    for name in ["com.example.notes", "Notizen"] {
        with_settings(&mut harness, &format!("deny_apps = ['{name}']"));
        let opened = harness.call().open(file.to_str().unwrap(), &OpenCommand::default());
        has(&text(opened), &["error denied: "]);
    }
    logged(&[]);
}

#[test]
fn a_secret_goes_to_the_app_that_its_bundle_id_names() {
    let (mut harness, _app) = (Harness::new(), contact_form());
    let config = |app| format!("[secrets.key]\nenv = 'CARGO_MANIFEST_DIR'\napps = ['{app}']");
    for (app, reply) in
        [("com.example.other", "error denied: "), ("com.example.contacts", "verified: ")]
    {
        with_settings(&mut harness, &config(app));
        let set = ActionKind::Set { value: TextSource::Secret("key".into()), range: None };
        has(
            &text(harness.call().act(set, &within("contacts", "'Notes'"), &harness.options)),
            &[reply],
        );
    }
}

#[test]
fn the_menu_bar_and_the_extras_leave_out_a_denied_app() {
    let (harness, _app) = (Harness::new(), contact_form());
    start(PASSWORDS, "Passwörter", "com.apple.Passwords", "/Passwords");
    let mut own = world();
    let root = own.apps[&PASSWORDS].root;
    for is_extras in [false, true] {
        let bar = own.add(root, Item::new("AXMenuBar", "").with("extras", is_extras));
        own.add(bar, opener("AXMenuBarItem", "Konten"));
    }
    own.activate(PASSWORDS);
    drop(own);
    for part in ["shell:menubar", "shell:tray"] {
        let reply = tree(&harness, part);
        assert!(reply.contains("the settings deny") && !reply.contains("Konten"), "{reply}");
    }
}
