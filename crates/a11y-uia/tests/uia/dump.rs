//! Dumps of the stand-in's apps, and their replay.

use a11y_core::backend::DumpText;
use a11y_driver::Driver;
use a11y_engine::{Caller, Command, DumpCommand, Engine, Executor, OutputFile, TreeCommand};
use uiautomation::types::{ControlType as C, UIProperty as P};

use crate::apps::{App, button, contact_form, dialog, field};
use crate::shapes::{chromium, excel, explorer, notepad, winforms, wpf};
use crate::stand_in::Item;
use crate::{Harness, at, has, lacks, text};

fn dump(harness: &Harness, text: DumpText) -> String {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("dump.json");
    let output = OutputFile { path: path.display().to_string(), overwrite: false };
    let caller = Caller::new(a11y_engine::CallerKind::Library, harness.caller.settings().clone());
    let executor = Executor::new(&harness.engine, &caller, Default::default());
    executor.execute(&Command::Dump(DumpCommand { window: at(""), text, output })).result.unwrap();
    std::fs::read_to_string(path).unwrap()
}

fn replay(dump: &str) -> String {
    let backends = a11y_dump::replay(a11y_dump::parse(dump.as_bytes()).unwrap()).unwrap();
    let (engine, caller) = (Engine::new(backends), Caller::default());
    text(Driver::new(&engine, &caller).tree(&at(""), &TreeCommand::default()))
}

fn every_shape() -> Vec<App> {
    let with_open_menu = notepad::notepad();
    Harness::new(&with_open_menu.desktop).click("menuitem 'File'");
    let (mut folder, list) = explorer::details_view(1);
    explorer::add_file(&mut folder, list, 0, "a.txt");
    let (blind, view, _) = chromium::browser();
    blind.desktop.world().opaque_to_subtrees.push(view);
    vec![
        contact_form(),
        with_open_menu,
        winforms::data_grid_view(15, 0).0,
        winforms::data_grid_view(300, 150).0,
        wpf::data_grid(100, [0, 1], |_| String::new()),
        wpf::data_grid(300, [0, 1], |_| String::new()),
        excel::excel(99, 25),
        folder,
        chromium::browser().0,
        blind,
    ]
}

#[test]
fn a_replay_prints_what_tree_did() {
    for app in every_shape() {
        let harness = Harness::new(&app.desktop);
        let tree = harness.tree();
        assert_eq!(replay(&dump(&harness, DumpText::Kept)), tree);
    }
}

#[test]
fn a_dump_has_versions_and_no_password() {
    let mut form = contact_form();
    let echo = form.add(field(C::Edit, "Echo", ""));
    let pin = form.add(field(C::Edit, "PIN", "4711").has(&[P::IsPassword]));
    form.add_to(pin, Item::new(C::Text, "4711"));
    form.add(field(C::Edit, "Confirm password:", "shown by its button"));
    let harness = Harness::new(&form.desktop);
    harness.set("'Password'", "tr0ub4dor&3");
    form.desktop.set(echo, P::ValueValue, "it was tr0ub4dor&3");
    let dump = dump(&harness, DumpText::Kept);
    has(&dump, &["\"app_version\":\"1.2.3\"", "\"system\":\"Windows", "it was xxxxxxxxxxx"]);
    lacks(&dump, &["tr0ub4dor", "4711", "shown by"]);
    harness.logged(&[]);
}

#[test]
fn a_masked_dump_has_no_text_and_the_same_roles() {
    let texts = [
        "Contact",
        "Full name",
        "Peru",
        "Zoë",
        "Save as",
        "Part ",
        "Person",
        "aa 101",
        "a.txt",
        "example.com",
        "Overdue",
    ];
    for app in every_shape() {
        let harness = Harness::new(&app.desktop);
        let dump = dump(&harness, DumpText::Masked);
        lacks(&dump, &texts);
        let controls = |tree: String| {
            ["button", "textbox", "menuitem", "table", "link"]
                .map(|role| tree.matches(&format!(" {role} ")).count())
        };
        assert_eq!(controls(replay(&dump)), controls(harness.tree()));
    }
}

#[test]
fn a_denied_dialog_is_not_in_its_owners_dump() {
    let mut app = App::new("Vault");
    app.add(button("Open"));
    app.add(Item::new(C::Text, "Showing Recovery codes"));
    let denied = dialog(&app.desktop, app.window, "Recovery codes", false);
    app.desktop.add(Some(denied), field(C::Edit, "Code", "8841-2207"));
    let mut harness = Harness::new(&app.desktop);
    let mut settings = serde_json::json!(a11y_engine::Settings::default());
    settings["deny_titles"] = serde_json::json!(["recovery"]);
    harness.caller =
        Caller::new(a11y_engine::CallerKind::Client, serde_json::from_value(settings).unwrap());
    let dump = dump(&harness, DumpText::Kept);
    has(&dump, &["Open"]);
    lacks(&dump, &["Recovery", "8841"]);
}
