//! Dumps, and their replay.

use a11y_core::backend::{Dump, DumpText};
use a11y_core::{Cancel, Code, Result};
use a11y_driver::Driver;
use a11y_engine::{
    Caller, CallerKind, Command, DumpCommand, Engine, Executor, OutputFile, TreeCommand,
};
use serde_json::{Value, json};

use crate::apps::{
    App, LEFT, button, contact_form, entry, label, log_click, menu, opener, orders, window,
};
use crate::real::{chrome::chrome, finder::finder};
use crate::stand_in::{Item, world};
use crate::{Harness, at, has, text, within};

fn dump(harness: &Harness, window: &str, text: DumpText) -> String {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("dump.json");
    let output = OutputFile { path: path.display().to_string(), overwrite: false };
    let command = Command::Dump(DumpCommand { window: within(window, ""), text, output });
    let caller = Caller::new(CallerKind::Shell, Default::default());
    let executor = Executor::new(&harness.engine, &caller, Cancel::default());
    executor.execute(&command).result.unwrap();
    std::fs::read_to_string(path).unwrap()
}

fn whole() -> TreeCommand {
    TreeCommand { bounds: true, budget: Some(1_000_000), ..TreeCommand::default() }
}

fn replayed(dump: &str) -> Result<String> {
    let engine = Engine::new(a11y_dump::replay(serde_json::from_str::<Dump>(dump).unwrap())?);
    Ok(Driver::new(&engine, &Caller::default()).tree(&within("pid:200", ""), &whole())?.to_string())
}

/// The contact form, with a long table, a menu bar, a custom action and a sheet.
fn busy_form() -> App {
    let mut app = contact_form();
    orders(&app, 300);
    app.add(
        button("Letter").does("Name:Archive\nTarget:0x0").with("AXIdentifier", "mail-from-zoe"),
    );
    app.add(Item::new("AXSlider", "Salary").with("AXValue", 73512).with("AXMaxValue", 98765));
    let world = &mut *world();
    let bar = world.add(app.root, Item::new("AXMenuBar", ""));
    let history = world.add(bar, opener("AXMenuBarItem", "History"));
    menu(world, history, [entry("A private page", log_click)]);
    let sheet =
        world.open(app.window, Item::new("AXSheet", "Keep it?").at(LEFT + 200, 60, 400, 200));
    world.add(sheet, button("Keep"));
    app
}

#[test]
fn a_replay_reads_as_the_app_did_and_asks_no_app() {
    let page = || {
        let (mut app, page) = chrome();
        let table = app.add_to(page, Item::new("AXTable", ""));
        for index in 0..70 {
            let row = world().add(table, Item::new("AXRow", ""));
            let cell = world().add(row, Item::new("AXCell", ""));
            world().add(cell, label(&format!("Row {index}")));
        }
        app
    };
    for make in [busy_form, || finder(&["Name", "Size"]), page] {
        let (harness, _app) = (Harness::new(), make());
        let live = text(harness.call().tree(&at(""), &whole()));
        let dump = dump(&harness, "contacts", DumpText::Kept);
        let trips = world().trips;
        assert_eq!(replayed(&dump).unwrap(), live);
        assert_eq!(world().trips, trips);
    }
}

#[test]
fn a_dump_has_what_we_do_not_use_and_no_password_closed_menu_or_other_window() {
    let (harness, app) = (Harness::new(), busy_form());
    world().set(app.window, "AXDocument", "file:///contact.vcf");
    world().open(app.root, window("Bank").at(600, 500, 300, 300));
    let dump = dump(&harness, "Contact", DumpText::Kept);
    has(
        &dump,
        &["file:///contact.vcf", "Name:Archive", "AXSelectedText", "\"level\":0", "History"],
    );
    for private in ["secret", "•", "A private page", "Bank"] {
        assert!(!dump.contains(private), "{private}");
    }
}

#[test]
fn a_dump_with_no_text_has_only_the_words_of_the_api() {
    fn texts<'a>(value: &'a Value, found: &mut Vec<&'a str>) {
        match value {
            Value::String(text) => found.push(text),
            Value::Array(items) => items.iter().for_each(|item| texts(item, found)),
            Value::Object(fields) => fields.values().for_each(|field| texts(field, found)),
            _ => {}
        }
    }
    let (harness, _app) = (Harness::new(), busy_form());
    let dump = dump(&harness, "contacts", DumpText::Masked);
    let (json, mut found) = (serde_json::from_str::<Value>(&dump).unwrap(), Vec::new());
    texts(&json["tree"]["data"]["elements"], &mut found);
    let is_masked = |text: &str| text.chars().all(|c| "x𝑥".contains(c) || c.is_whitespace());
    found.retain(|text| !text.starts_with("AX") && !is_masked(text.trim_start_matches("Name:")));
    assert_eq!(found, ["_NS:9"]);
    assert!(!dump.contains("73512") && !dump.contains("98765"));
    has(&replayed(&dump).unwrap(), &["checkbox \"xxxxxxxxx\" unchecked", "300 rows", "modal"]);
}

#[test]
fn a_damaged_dump_is_an_error_and_a_missing_part_is_not_read() {
    let (harness, app) = (Harness::new(), App::new("Notes"));
    world().add(app.window, button("Save"));
    let saved: Value = serde_json::from_str(&dump(&harness, "contacts", DumpText::Kept)).unwrap();
    let key = saved["tree"]["data"]["windows"][0].clone();
    let with = |pointer: &str, value: Value| {
        let mut changed = saved.clone();
        *changed.pointer_mut(&format!("/tree/data{pointer}")).unwrap() = value;
        replayed(&changed.to_string())
    };
    for (pointer, value) in [
        ("", json!(7)),
        ("/scale", json!(0)),
        ("/application", json!(99)),
        ("/windows", json!([99])),
    ] {
        assert_eq!(with(pointer, value).unwrap_err().code(), Code::InvalidArgument, "{pointer}");
    }
    let children = format!("/elements/{key}/attributes/AXChildren");
    let endless = json!({"partial": {"count": u32::MAX, "items": [[0, key]]}});
    for value in [json!([{"element": 99}, {"element": key}]), endless] {
        has(&with(&children, value).unwrap(), &["not read: the dump"]);
    }
}

#[test]
fn a_dump_has_the_version_of_the_apps_bundle() {
    let (harness, _app) = (Harness::new(), contact_form());
    world().system.executables.insert(200, "/Applications/Notes.app/Contents/MacOS/Notes".into());
    let dump: Dump = serde_json::from_str(&dump(&harness, "pid:200", DumpText::Kept)).unwrap();
    assert_eq!(dump.tree.app_version, "4.11");
}
