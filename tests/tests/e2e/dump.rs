//! `a11y dump` on real toolkits, and its replay with no desktop.

use std::collections::BTreeSet;
use std::process::Command;

use a11y_tests::{Browser, Reply, SITE, TestDesktop, Toolkit, binary, office};
use regex::Regex;
use serde_json::{Value, json};

crate::for_each!(
    Toolkit [gtk3 Gtk3, gtk4 Gtk4, qt6 Qt6, chromium Chromium]: a_form_replays_without_its_password
);
crate::for_each!(Toolkit [gtk3 Gtk3, gtk4 Gtk4, qt6 Qt6]: a_table_and_an_open_menu_replay);

const SECRET: &str = "w1nter m00n";
/// A dump of the GTK 3 form. `A11Y_TEST_UPDATE=1` does not renew it, as old dumps must keep working.
const SAMPLE: &str = "dumps/gtk3_form.json";

fn replace(text: &str, pattern: &str, with: &str) -> String {
    Regex::new(pattern).unwrap().replace_all(text, with).into_owned()
}

/// The daemon has given out other refs than a replay does.
fn without_refs(outline: &str) -> String {
    let outline = replace(outline, r" \[[ew]\d+\]|: read e\d+\)", "");
    replace(&outline, r"(?m)^( *….*?): (read|tree|find) .*$", "$1").trim_end().to_owned()
}

/// The lines of an outline with their roles and states, and none of their texts. A guessed name is
/// left out, as a masked label may seem to be that of another field whose name is as long.
fn shape(outline: &str) -> String {
    let outline = replace(&without_refs(outline), r#""(\\.|[^"\\])*""#, "\"\"");
    replace(&outline, r"(?m)^( *)\|.*$", "$1|").replace(" \"\" guessed", "")
}

fn replay(path: &str, flags: &[&str]) -> Reply {
    let mut command = Command::new(binary("a11y"));
    Reply::of_command(command.env_clear().args(["dump", "--replay", path]).args(flags))
}

/// Returns the file's path and its contents.
fn dump(desk: &TestDesktop, window: &str, name: &str, flags: &[&str]) -> (String, String) {
    let path = desk.0.home().join(name).to_str().unwrap().to_owned();
    let reply = desk.cli("", &[&["dump", window, "--path", &path], flags].concat());
    let contents = std::fs::read_to_string(&path).unwrap_or_else(|_| panic!("{}", reply.text));
    (path, contents)
}

/// Adds the words of all strings, except those that name AT-SPI's own things.
fn add_words(value: &Value, words: &mut BTreeSet<String>) {
    match value {
        Value::String(text) if !text.starts_with("/org/a11y/atspi/") => {
            words.extend(text.split(|c: char| !c.is_alphanumeric()).map(str::to_owned));
        }
        Value::Array(values) => values.iter().for_each(|value| add_words(value, words)),
        Value::Object(members) => {
            let is_own = |name: &str| {
                ["role", "states", "interfaces", "error", "tag", "xml-roles", "computed-role"]
                    .contains(&name)
                    || name.starts_with("Action.GetName")
            };
            let others = members.iter().filter(|(name, _)| !is_own(name));
            others.for_each(|(_, value)| add_words(value, words));
        }
        _ => {}
    }
}

/// Checks that a dump replays as `tree` printed the window, and that one with no text keeps the
/// outline's shape and none of its words. Returns both files' contents, joined.
fn check(desk: &TestDesktop, window: &str) -> String {
    let tree = || without_refs(&desk.cli("", &["tree", window, "--bounds"]).text);
    let mut before = tree();
    a11y_tests::eventually("the window to come to rest", || {
        (std::mem::replace(&mut before, tree()) == before).then_some(())
    });
    let (path, kept) = dump(desk, window, "kept.json", &[]);
    let (masked_path, masked) = dump(desk, window, "masked.json", &["--no-text"]);
    assert_eq!(tree(), before, "the dumps changed the app");
    let same = |replayed: String, live: String| assert!(replayed == live, "{replayed}\n\n{live}");
    same(without_refs(&replay(&path, &["--bounds"]).text), before.clone());
    same(shape(&replay(&masked_path, &["--bounds"]).text), shape(&before));

    let (file, mut left): (Value, _) = (serde_json::from_str(&masked).unwrap(), BTreeSet::new());
    add_words(&file["tree"]["data"]["objects"], &mut left);
    file["windows"].as_array().unwrap().iter().for_each(|one| add_words(&one["title"], &mut left));
    let (texts, mut shown) =
        (Regex::new(r#""(\\.|[^"\\])*"|\|[^"]*?\|"#).unwrap(), BTreeSet::new());
    texts.find_iter(&before).for_each(|text| add_words(&text.as_str().into(), &mut shown));
    // The name of the toolkit and the modifiers of shortcuts stay.
    shown.retain(|word| word.len() > 3 && !["Chromium", "Ctrl", "Shift"].contains(&&**word));
    assert!(shown.len() > 3, "{before}");
    assert_eq!(Vec::from_iter(shown.intersection(&left)), [""; 0]);
    kept + &masked
}

fn a_form_replays_without_its_password(toolkit: Toolkit) {
    // The server types the password, so the daemon that dumps does not know it as a secret.
    let crate::Form { mut mcp, app, desk } = crate::Form::open(toolkit);
    mcp.call("set", json!({"target": "textbox 'Password'", "value": SECRET, "confirm": true}));
    app.take_until("the password", |line| line.contains(SECRET));
    let files = check(&desk, &app.window());
    assert!(!files.contains("m00n"));
    let masked = std::fs::read_to_string(desk.0.home().join("masked.json")).unwrap();
    let numbers = Regex::new(r#"CurrentValue": ?\{\s*"number": ?([^\s}]+)"#).unwrap();
    let numbers: BTreeSet<_> =
        numbers.captures_iter(&masked).map(|all| all[1].to_owned()).collect();
    assert_eq!(Vec::from_iter(numbers), ["0.0"]);
}

fn a_table_and_an_open_menu_replay(toolkit: Toolkit) {
    let (_mcp, app, desk) = crate::work(toolkit, 1000);
    let window = app.window();
    desk.cli("", &["click", "button 'Card'", "--button", "right", "-w", &window]).has("menuitem");
    check(&desk, &window);
}

#[test]
fn a_page_in_firefox_replays_without_the_other_tabs() {
    let desk = TestDesktop::start();
    let (_site, mut mcp) = (desk.install(Browser::Firefox), desk.mcp());
    mcp.open(&format!("{SITE}/controls.html"), &[]).starts("changed: ");
    mcp.call("wait", json!({"target": "'Show more'", "timeout_ms": 60_000})).starts("present");
    mcp.call("key", json!({"keys": "Cmd+T"}));
    mcp.call("type", json!({"text": format!("{SITE}/order.html\n"), "confirm": true}));
    let page = "document[value*='order.html'] button";
    mcp.call("wait", json!({"target": page, "timeout_ms": 60_000})).starts("present");
    // Firefox enables this button some time after the page has loaded.
    mcp.call("wait", json!({"target": "button 'Reload'", "until": "enabled"})).starts("enabled");
    assert!(!check(&desk, "firefox").contains("Show more"));
}

#[test]
fn a_sheet_replays() {
    let desk = TestDesktop::start();
    office::skip_first_run(&desk, &[]);
    desk.mcp().open(&office::sheet(&desk, 600), &[]).has("| 1 | 1 | Customer 1 | 3 |");
    check(&desk, "soffice");
}

#[test]
fn a_document_with_a_table_replays() {
    let desk = TestDesktop::start();
    office::skip_first_run(&desk, &[]);
    desk.mcp().open(&office::leaflet(&desk), &[]).has("table");
    check(&desk, "soffice");
}

#[test]
fn a_password_is_not_asked_for_nor_saved_from_a_name_or_an_attribute() {
    let desk = TestDesktop::start();
    let app = desk.python("hostile.py", &["leaky"]);
    let (path, kept) = dump(&desk, "hostile", "kept.json", &[]);
    assert!(!kept.contains("m00n") && !kept.contains("Payroll"), "{kept}");
    replay(&path, &[]).has("button \"Fine\"").has("password");
    desk.cli("", &["click", "button 'Fine'", "-w", "hostile"]);
    assert_eq!(app.logs("click"), ["click"]);
}

#[test]
fn the_other_windows_of_the_app_are_left_out() {
    let crate::Form { mut mcp, app: _app, desk } = crate::Form::open(Toolkit::Gtk3);
    mcp.click("button 'Ask'").has("dialog");
    let dialog = desk.cli("", &["tree", "contacts"]).ref_after("dialog ");
    let (path, kept) = dump(&desk, &dialog, "kept.json", &[]);
    replay(&path, &[]).starts("dialog ");
    assert!(!kept.contains("Full name"), "{kept}");
}

/// Replays the sample after `edit` has changed its objects.
fn replay_edited(folder: &std::path::Path, edit: impl FnOnce(&mut Value)) -> Reply {
    let sample = std::fs::read(TestDesktop::fixture(SAMPLE)).unwrap();
    let mut file: Value = serde_json::from_slice(&sample).unwrap();
    edit(&mut file["tree"]["data"]["objects"]);
    let path = folder.join("edited.json");
    std::fs::write(&path, file.to_string()).unwrap();
    replay(path.to_str().unwrap(), &[])
}

#[test]
fn a_stored_dump_replays_and_tells_what_it_lacks() {
    let sample = TestDesktop::fixture(SAMPLE);
    let outline = std::fs::read_to_string(sample.with_extension("txt")).unwrap();
    assert_eq!(replay(sample.to_str().unwrap(), &[]).text, outline);
    let folder = tempfile::tempdir().unwrap();
    let without = |question: &str| {
        replay_edited(folder.path(), |objects| {
            let objects = objects.as_object_mut().unwrap().values_mut();
            objects.for_each(|answers| _ = answers.as_object_mut().unwrap().remove(question));
        })
    };
    without("Cache.GetItems()").has("not read: the dump lacks it").lacks("Full name");
    without("Text.GetText(0, -1)").has("not read: the dump lacks it");
    without("Accessible.GetChildren()").starts("error ").has("the dump has no answer to");
}

fn add_leaves<'a>(value: &'a mut Value, leaves: &mut Vec<&'a mut Value>) {
    match value {
        Value::Array(values) => values.iter_mut().for_each(|value| add_leaves(value, leaves)),
        Value::Object(members) => members.values_mut().for_each(|value| add_leaves(value, leaves)),
        leaf => leaves.push(leaf),
    }
}

/// Swapping keys makes cycles, and swapping roles makes trees that no toolkit has.
#[test]
fn a_damaged_dump_gives_an_outline_or_an_error() {
    let folder = tempfile::tempdir().unwrap();
    for seed in 0..40 {
        let mut random = fastrand::Rng::with_seed(seed);
        let reply = replay_edited(folder.path(), |objects| {
            let mut leaves = Vec::new();
            add_leaves(objects, &mut leaves);
            let is_key = |leaf: &Value| leaf.as_str().is_some_and(|text| text.starts_with('/'));
            for _ in 0..60 {
                let [to, from] = [(); 2].map(|()| random.usize(..leaves.len()));
                if leaves[to].is_i64() && !leaves[to].is_u64() || leaves[to].as_u64() > Some(3) {
                    *leaves[to] = random.choice([i32::MIN, -1, 0, i32::MAX]).into();
                } else if is_key(leaves[to]) && (is_key(leaves[from]) || seed % 10 == 0) {
                    *leaves[to] = leaves[from].clone();
                }
            }
        });
        let is_refusal = reply.text.starts_with("error ") && !reply.text.contains("internal");
        assert!(!reply.is_error || is_refusal, "seed {seed}: {} {}", reply.text, reply.result);
        reply.lacks("error timeout");
    }
}
