//! The apps and toolkits of Debian 13 and later. `cargo xtask test` runs these on such a system.

use std::fs::read_to_string;
use std::path::PathBuf;

use a11y_tests::{App, Mcp, TestDesktop, eventually, office};
use serde_json::json;

fn wait_for_contents(file: PathBuf, wanted: &str) {
    let has_it = || read_to_string(&file).ok().filter(|text| text.trim_end() == wanted);
    eventually(&format!("`{wanted}` in {}", file.display()), has_it);
}

/// Opens an app on a folder of five files, and returns that folder.
fn open_on_files(desk: &TestDesktop, mcp: &mut Mcp, program: &str) -> PathBuf {
    for name in ["a", "b", "c", "d", "e"] {
        desk.write(&format!("job/{name}.txt"), name);
    }
    let folder = desk.0.home().join("job");
    mcp.open(program, &[folder.to_str().unwrap()]).starts("changed: opened");
    wait_for(mcp, "option[name^='e.txt']");
    // Newer versions of Files add the kind of file to a name.
    mcp.tree().has("\"a.txt").has("\"b.txt").has("\"c.txt").has("\"d.txt");
    folder
}

fn context_menu(mcp: &mut Mcp, target: &str, path: &str) -> a11y_tests::Reply {
    mcp.call("menu", json!({"target": target, "path": path}))
}

fn wait_for(mcp: &mut Mcp, target: &str) {
    mcp.call("wait", json!({"target": target, "timeout_ms": 60_000})).starts("present");
}

#[test]
#[ignore = "needs Debian 13 or later"]
fn text_editor_writes_replaces_and_saves_as() {
    let desk = TestDesktop::start();
    let mut mcp =
        Mcp::start(desk.command(a11y_tests::binary("a11y-mcp")).env("GDK_DEBUG", "no-portals"));
    mcp.open("gnome-text-editor", &[]).has("textbox");
    mcp.set("textbox", "one cat, two cats, thrée").starts("verified: ");
    mcp.call("perform", json!({"target": "textbox", "action": "select_text", "text": "two"}))
        .starts("verified: ");
    mcp.call("type", json!({"text": "2"})).starts("verified: ");
    mcp.menu("Main Menu > Find/Replace").starts("changed: ");
    mcp.set("button 'Search & Replace'", true).starts("verified: ");
    mcp.set("textbox 'Search'", "cat").starts("verified: ");
    mcp.set("textbox[name*='Replace']", "dog").starts("verified: ");
    mcp.call("wait", json!({"target": "button 'Replace All'", "until": "enabled"}))
        .starts("enabled");
    mcp.click("button 'Replace All'").starts("changed: ");
    mcp.menu("Main Menu > Save As").lacks("error");
    let file = desk.0.home().join("pets.txt");
    mcp.call("choose_file", json!({"path": file, "timeout_ms": 60_000})).has("which closed");
    wait_for_contents(file, "one dog, 2 dogs, thrée");
}

#[test]
#[ignore = "needs Debian 13 or later"]
fn files_makes_a_folder_renames_and_moves_and_asks_before_the_trash() {
    let desk = TestDesktop::start();
    let mut mcp = desk.mcp();
    let folder = open_on_files(&desk, &mut mcp, "nautilus");
    context_menu(&mut mcp, "option[name^='b.txt']", "").has("\"Move to Trash\"").lacks("unnamed");
    context_menu(&mut mcp, "option[name^='b.txt']", "Move to Trash")
        .starts("error confirmation_required");
    mcp.menu("Current Folder Menu > New Folder").has("dialog \"New Folder\" modal");
    mcp.click("button 'Search Everywhere'").starts("error blocked");
    mcp.set("dialog textbox", "Done").starts("verified: ");
    mcp.click("button 'Create'").starts("changed: ");
    wait_for(&mut mcp, "option[name^='Done']");
    context_menu(&mut mcp, "option[name^='a.txt']", "Rename").starts("changed: ");
    mcp.set("textbox", "z.txt").starts("verified: ");
    mcp.click("button 'Rename'").starts("changed: ");
    wait_for(&mut mcp, "option[name^='z.txt']");
    // Until it reloads, Files can list a new folder twice, and ignore a drag of a file that it has
    // just renamed.
    eventually("the new name", || folder.join("z.txt").exists().then_some(()));
    mcp.menu("Current Folder Menu > Reload").lacks("error");
    mcp.call("wait", json!({"until": "idle"})).lacks("error");
    mcp.call("drag", json!({"from": "option[name^='z.txt']", "to": "option[name^='Done']"}))
        .lacks("error");
    wait_for_contents(folder.join("Done/z.txt"), "a");
    assert!(folder.join("b.txt").exists() && !folder.join("a.txt").exists());
}

#[test]
#[ignore = "needs Debian 13 or later"]
fn files_takes_the_first_click_after_a_menu_has_closed_under_the_pointer() {
    let desk = TestDesktop::start();
    let mut mcp = desk.mcp();
    open_on_files(&desk, &mut mcp, "nautilus");
    // The menu opens over the middle of the screen, where the pointer rests.
    mcp.call("click", json!({"target": "option[name^='a.txt']", "button": "right"}));
    mcp.click("menuitem 'Compress…'").starts("changed: ");
    wait_for(&mut mcp, "combobox 'Compression Method'");
    mcp.call("wait", json!({"until": "idle"})).lacks("error");
    mcp.set("combobox 'Compression Method'", "Encrypted ZIP (.zip)").starts("verified: ");
    mcp.call("wait", json!({"target": "textbox 'Confirm Password'", "until": "enabled"}))
        .starts("enabled");
}

#[test]
#[ignore = "needs Debian 13 or later"]
fn dolphin_makes_a_folder_renames_and_moves() {
    let desk = TestDesktop::start();
    let mut mcp = desk.mcp();
    let folder = open_on_files(&desk, &mut mcp, "dolphin");
    // Each context menu is rebuilt from actions that the other menus share.
    for _ in 0..2 {
        context_menu(&mut mcp, "option 'b.txt'", "")
            .has("\"Cut\"")
            .has("\"Rename…\"")
            .has("\"Properties\"");
    }
    mcp.menu("Open Menu > Create New > Folder").lacks("error");
    mcp.set("dialog textbox", "Done").starts("verified: ");
    mcp.call("wait", json!({"target": "button 'OK'", "until": "enabled"})).starts("enabled");
    mcp.click("button 'OK'").starts("changed: ");
    wait_for(&mut mcp, "option 'Done'");
    context_menu(&mut mcp, "option 'a.txt'", "Rename").lacks("error");
    mcp.set("textbox[value='a.txt']", "z.txt").starts("verified: ");
    mcp.call("key", json!({"keys": "Enter"})).lacks("error");
    wait_for(&mut mcp, "option 'z.txt'");
    mcp.call(
        "drag",
        json!({"from": "option 'z.txt'", "to": "option 'Done'", "expect": "menuitem 'Move Here'"}),
    )
    .starts("verified: ");
    mcp.menu("Move Here").starts("changed: ");
    wait_for_contents(folder.join("Done/z.txt"), "a");
    assert!(!folder.join("a.txt").exists());
}

#[test]
#[ignore = "needs Debian 13 or later"]
fn kate_takes_its_first_menu_and_keeps_entries_that_two_menus_share() {
    let desk = TestDesktop::start();
    let (first, second) = (desk.write("first.txt", "one\n"), desk.write("second.txt", "two\n"));
    let mut mcp = desk.mcp();
    mcp.open("kate", &[&first])
        .starts("changed: opened")
        .lacks("button \"Open Menu\"")
        .lacks("\"INSERT\" focused");
    mcp.menu("File > Open…").lacks("error");
    mcp.call("choose_file", json!({"path": second, "timeout_ms": 60_000})).has("which closed");
    wait_for(&mut mcp, "textbox 'second.txt'");
    mcp.call("key", json!({"keys": "Ctrl+R"})).lacks("error");
    mcp.set("combobox 'Replace:'", "three").starts("verified: ");
    mcp.call("key", json!({"keys": "Escape"})).lacks("error");
    mcp.call("clipboard", json!({"text": "more"})).starts("verified: ");
    context_menu(&mut mcp, "textbox 'second.txt'", "Paste").starts("changed: ");
    mcp.menu("Edit > Paste").starts("changed: ");
    mcp.menu("File > Save").lacks("error");
    let has_both = || read_to_string(&second).ok().filter(|text| text.matches("more").count() == 2);
    eventually("both pastes in the file", has_both);
}

#[test]
#[ignore = "needs Debian 13 or later"]
fn gwenview_saves_through_kdes_own_dialog() {
    let desk = TestDesktop::start();
    let picture = desk.write("dots.pbm", "P1\n2 2\n1 0\n0 1\n");
    let mut mcp = desk.mcp();
    mcp.open("gwenview", &[&picture]).starts("changed: opened");
    wait_for(&mut mcp, "window[name*='2x2']");
    mcp.call("key", json!({"keys": "Ctrl+Shift+S"})).lacks("error");
    let copy = desk.0.home().join("copy.png");
    mcp.call("choose_file", json!({"path": copy, "timeout_ms": 60_000})).has("which closed");
    eventually("the copy", || {
        std::fs::read(&copy).ok().filter(|bytes| bytes.starts_with(b"\x89PNG"))
    });
}

fn settings(desk: &TestDesktop) -> (App, Mcp) {
    let app = desk.python("adw_settings.py", &[]);
    let mcp = desk.mcp_on(&app, "button 'Ask'");
    (app, mcp)
}

#[test]
#[ignore = "needs Debian 13 or later"]
fn libadwaita_rows_are_set_and_its_dialog_blocks_the_window() {
    let desk = TestDesktop::start();
    let (app, mut mcp) = settings(&desk);
    mcp.tree()
        .has("combobox \"Indent with\" = \"Tabs\"")
        .has("Front page")
        .lacks("Not revealed")
        .lacks("Back page")
        .lacks("Reverse");
    for (row, value, logged) in [
        ("Wrap lines", "true", "wrap True"),
        ("Tab width", "4", "width 4"),
        ("Indent with", "Spaces", "indent 1"),
    ] {
        mcp.set(&format!("'{row}'"), value).starts("verified: ");
        app.logs(logged);
    }
    mcp.click("button 'Ask'").has("dialog \"Keep it?\" modal");
    mcp.set("'Wrap lines'", false).starts("error blocked");
    mcp.click("button 'Keep'").starts("changed: ");
    assert_eq!(app.logs("answer keep"), ["answer keep"]);
}

#[test]
#[ignore = "needs Debian 13 or later"]
fn the_pointer_reaches_a_small_button_inside_padding_and_a_grid_says_what_was_not_searched() {
    let desk = TestDesktop::start();
    let (app, mut mcp) = settings(&desk);
    mcp.call("click", json!({"target": "button 'Star'", "button": "left"})).lacks("error");
    app.logs("click Star");
    mcp.find("'Tile 1500'").starts("0 matches").has("not all searched: listbox");
    mcp.call("scroll", json!({"target": "listbox:has(option)", "to": "'Tile 150'"}))
        .starts("verified: ");
}

#[test]
#[ignore = "needs Debian 13 or later"]
fn qt_quick_tells_the_app_of_every_change() {
    let desk = TestDesktop::start();
    let app =
        App::start(desk.python_command("qt_quick.py", &[]).env("QT_QUICK_BACKEND", "software"));
    let mut mcp = desk.mcp_on(&app, "button 'Ask'");
    mcp.tree().has("combobox \"Country\" = \"Chile\"").lacks("Unseen").lacks("hunter2");
    for (control, value, logged) in [
        ("City", "Lima", "city Lima"),
        ("Subscribe", "true", "subscribe true"),
        ("Dark", "true", "dark true"),
        ("Country", "Peru", "country Peru"),
        ("Age", "7", "age 7"),
        ("Volume", "4", "volume 4"),
    ] {
        mcp.set(&format!("'{control}'"), value).starts("verified: ");
        app.logs(logged);
    }
    mcp.call("perform", json!({"target": "'City'", "action": "select_text", "text": "im"}))
        .starts("verified: ");
    mcp.call("type", json!({"text": "ol"})).starts("verified: ");
    app.logs("city Lola");
    mcp.menu("File > Export > PDF").lacks("error");
    app.logs("menu PDF");
    mcp.find("'Order 300'").starts("0 matches").has("not all searched: list \"Orders\"");
    mcp.call("scroll", json!({"target": "list", "to": "'Order 40'"})).starts("verified: ");
    mcp.click("'Order 40'");
    assert_eq!(app.logs("Order 40"), ["Order 40"]);
    mcp.click("button 'Ask'").has("dialog \"Sure?\" modal");
    mcp.click("button 'Save'").starts("error blocked");
}

#[test]
#[ignore = "needs Debian 13 or later"]
fn thunar_acts_on_the_named_file_after_a_rename() {
    let desk = TestDesktop::start();
    for name in ["a", "b", "c", "d"] {
        desk.write(&format!("job/{name}.txt"), name);
    }
    let (mut mcp, folder) = (desk.mcp(), desk.0.home().join("job"));
    mcp.open("thunar", &[folder.to_str().unwrap()]).starts("changed: opened");
    mcp.menu("View > List View");
    // The last rename leaves the file at the same position in the list.
    for (old, new, text) in [("a", "z", "a"), ("c", "y", "c"), ("z", "zz", "a")] {
        let cell = format!("cell '{old}.txt'");
        wait_for(&mut mcp, &cell);
        context_menu(&mut mcp, &format!("row:has({cell})"), "Rename").starts("changed: ");
        mcp.set("dialog textbox", format!("{new}.txt")).starts("verified: ");
        mcp.click("button 'Rename'");
        wait_for_contents(folder.join(format!("{new}.txt")), text);
        wait_for(&mut mcp, &format!("cell '{new}.txt'"));
        mcp.tree().lacks(&format!("| {old}.txt")).has("| b.txt").has("| d.txt");
    }
    mcp.click("row:has('b.txt')").starts("verified: ");
    mcp.set("row:has('d.txt')", true).starts("verified: ");
    wait_for(&mut mcp, "status[name*='2 files']");
}

#[test]
#[ignore = "needs Debian 13 or later"]
fn impress_types_into_the_named_shape_and_a_question_is_found_by_its_name() {
    let desk = TestDesktop::start();
    office::skip_first_run(&desk, &[("Office.Common/Misc", "UseSystemFileDialog", "false")]);
    let mut mcp = desk.mcp();
    mcp.open("soffice", &["--impress", "--norestore"]);
    wait_for(&mut mcp, "dialog 'Select a Template'");
    mcp.call("key", json!({"keys": "Escape", "expect": "group 'PresentationTitle'"}));
    for (shape, text) in [("Title", "Review"), ("Subtitle", "Finance\nSales")] {
        let target = format!("group 'Presentation{shape}'");
        mcp.call("type", json!({"target": target, "text": text, "timeout_ms": 60_000}))
            .starts("verified: ");
    }
    // The dialog's window title is "Save Document?", which differs from its accessible name.
    mcp.call("window", json!({"action": "close", "expect": "dialog"})).has("dialog \"Warning\"");
    let save =
        json!({"window": "Warning", "target": "button 'Save'", "expect": "dialog 'Save as'"});
    mcp.call("click", save).starts("verified: ");
    mcp.call("choose_file", json!({"path": "talk.odp"}));
    let saved = office::saved_with(&desk, "talk.odp", "Review");
    assert!([">Review<", ">Finance<", ">Sales<"].iter().all(|line| saved.contains(line)));
}
