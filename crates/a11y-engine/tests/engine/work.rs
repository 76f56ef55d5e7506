//! Menus, cells, selections, pasting, windows and `open`.

use a11y_engine::{Excerpt, OpenOptions, ReadOptions, Typing, WindowAction, parse_path};
use insta::assert_snapshot;

use crate::{Bench, at, text, window};

const EDITOR: &str = r#"
    window "Notes"
      menubar
        menuitem "File" opens
      text "Idle""#;
const CLOSED: &str = r#"menuitem "File" opens"#;
const OPEN: &str = r#"menuitem "File" opens
          menu
            menuitem "Save"
            menuitem "Quit""#;

fn menu(bench: &Bench, path: &str) -> String {
    text(
        parse_path(path)
            .and_then(|path| bench.call().menu(&window("pid:1"), &path, &bench.options)),
    )
}

fn editor() -> Bench {
    let bench = Bench::new(EDITOR);
    bench.fake.on("File", |fake| fake.replace(CLOSED, OPEN));
    bench
}

#[test]
fn a_menu_that_opened_and_closed_is_no_effect() {
    let bench = editor();
    bench.fake.on("Save", |fake| fake.replace(OPEN, CLOSED));
    assert!(menu(&bench, "File > Save").starts_with("unchanged: chose \"File\" > \"Save\""));
    bench.sent(&["Activate File", "Activate Save"]);
}

#[test]
fn a_path_past_an_item_presses_nothing_and_escape_stops_with_the_menu() {
    let bench = editor();
    bench.fake.on("Escape", |fake| fake.replace(OPEN, CLOSED));
    assert_snapshot!(menu(&bench, "File > Quit > Now"), @r#"
    error not_found: "File" > "Quit" has no submenu
    next: end the path there
    "#);
    bench.sent(&["Activate File", "press [] Escape"]);
}

#[test]
fn a_menu_that_opened_in_the_middle_of_a_read_is_read_again() {
    let bench = Bench::new(&EDITOR.replace(CLOSED, &OPEN.replace("Save", "Later")));
    let reads = std::sync::atomic::AtomicUsize::new(0);
    bench.fake.before_each_read(move |fake| {
        if reads.fetch_add(1, std::sync::atomic::Ordering::Relaxed) == 1 {
            fake.replace("Later", "Save");
        }
    });
    bench.fake.on("Save", |fake| fake.replace("Idle", "Saved"));
    let reply = menu(&bench, "File > Save");
    assert!(reply.starts_with("changed: chose \"File\" > \"Save\""), "{reply}");
    bench.sent(&["Activate Save"]);
}

#[test]
fn menu_paths_are_read_as_people_write_them() {
    for path in [
        "File > Save As",
        " File>Save As ",
        "File -> Save As",
        "File → Save As >",
        "\"File\" > \"Save As\"",
    ] {
        assert_eq!(parse_path(path).unwrap(), ["File", "Save As"], "{path}");
    }
    assert_eq!(parse_path(r#"Convert > "A > \"B\"""#).unwrap(), ["Convert", "A > \"B\""]);
    assert_eq!(parse_path("Zoom > Zoom - > 1").unwrap(), ["Zoom", "Zoom -", "1"]);
    assert!(parse_path("File >> Save").is_err() && parse_path("\"File").is_err());
}

const ORDERS: &str = r#"
    window "Orders"
      table "Orders" lazy
        | Id | Customer |
        | 1 | Ada |
        | 2 | Grace |
        | 3 | Alan |
        | 4 | Adam |"#;

#[test]
fn a_block_is_checked_whole_before_any_cell_is_written() {
    let bench = Bench::new(ORDERS);
    let set = |range: &str, value| {
        text(bench.call().set_cells(&at("table"), &range.parse().unwrap(), value, &bench.options))
    };
    assert_snapshot!([set("B4", "x\ny"), set("A1:B2", "x"), set("1:2", "x")].join("\n"), @r#"
    error invalid_argument: table "Orders" [e1] has no cell B5
    error invalid_argument: the value has 1 line of 1 cell, which is A1 and not the range
    next: separate cells with tabs and rows with line breaks, or give only the first cell as range
    error invalid_argument: range must name cells, as in B2 or A1:D20
    "#);
    bench.sent(&[]);
    assert_snapshot!(set("B3:B4", "Alan\nZoë\n"), @r#"
    verified: set B3:B4 of table "Orders" [e1]
      | Customer |
      | Alan |
      | Zoë |
    "#);
    bench.sent(&["SetText(\"Zoë\") Adam"]);
}

#[test]
fn a_block_stops_when_the_table_sorts_itself() {
    let bench = Bench::new(ORDERS);
    bench.fake.on("Ada", |fake| fake.replace("| 2 | Grace |", "| 2 | Alan |"));
    let reply = text(bench.call().set_cells(
        &at("table"),
        &"B1".parse().unwrap(),
        "Zoë\nYves",
        &bench.options,
    ));
    assert!(reply.starts_with("error stale: stopped after B1, with 1 cell done"), "{reply}");
    bench.sent(&["SetText(\"Zoë\") Ada"]);
}

#[test]
fn a_search_goes_past_the_rows_that_were_read() {
    let bench = Bench::new(ORDERS);
    let options = ReadOptions { range: None, search: Some("ada".into()) };
    assert_snapshot!(text(bench.call().read(&at("table"), &options)), @r#"
    2 matches for "ada" in table "Orders" [e1]
    B1: | 1 | Ada |
    B4: | 4 | Adam |
    "#);
}

#[test]
fn a_selection_is_verified_by_its_text_and_not_only_by_its_place() {
    let bench = Bench::new("window \"W\"\n  textbox \"Story\" = \"one two three\" focused");
    let excerpt = Excerpt { text: Some("two".into()), range: None };
    let select =
        || text(bench.call().perform(&at("textbox"), "select_text", &excerpt, &bench.options));
    assert_snapshot!(select(), @r#"verified: selected "two", characters 5:7 of textbox "Story" [e1]"#);
    bench.fake.on("Story", |fake| fake.put("Story", "zero one two three"));
    assert_snapshot!(select(), @r#"
    error mismatch: wanted characters 5:7 of textbox "Story" [e1] selected, but read back a text that has changed meanwhile
    next: check the value that the app kept
    "#);
}

#[test]
fn a_paste_borrows_the_clipboard_but_not_for_a_password() {
    let bench = Bench::new("window \"W\"\n  textbox \"Name\" focused\n  textbox \"Pin\" password");
    _ = bench.call().write_clipboard("mine").unwrap();
    let paste =
        |target| text(bench.call().type_text(&at(target), "1234", Typing::Paste, &bench.options));
    assert!(paste("'Name'").starts_with("verified: textbox \"Name\" = \"1234\""));
    bench.sent(&["lend 1234", "press [Cmd] Char('v')"]);
    assert!(paste("'Pin'").starts_with("sent: "));
    assert!(!bench.fake.log().iter().any(|entry| entry.starts_with("lend")));
    assert_eq!(bench.call().read_clipboard(0..usize::MAX).unwrap().text.unwrap(), "mine");
}

#[test]
fn a_request_that_the_window_manager_ignores_is_no_success() {
    let bench = Bench::new(EDITOR);
    let control = |action| text(bench.call().window(&window("Notes"), action, &bench.options));
    assert_snapshot!([control(WindowAction::Maximize), control(WindowAction::Close)].join("\n"), @r#"
    error mismatch: wanted it maximized, but window "Notes" [w1] is at=1000,1000,800,600
    next: the app or the window manager sets limits: use what it kept
    unchanged: asked window "Notes" [w1] to close, but it is still open, and saw no change in N ms. The app may still be working: wait or read, do not repeat
    "#);
}

#[test]
fn open_takes_the_new_window_of_the_app_that_was_handed_over_to() {
    let running = "window \"One\" app=notes pid=1\nwindow \"Mail\" app=mail pid=2";
    let bench = Bench::new(running);
    bench.fake.on("notes", |fake| {
        fake.show("window \"One\" app=notes pid=1\nwindow \"Two\"\n  button \"Go\"\nwindow \"Mail\" app=mail pid=2\nwindow \"New mail\"");
    });
    assert_snapshot!(text(bench.call().open("notes", &OpenOptions::default())), @r#"
    changed: opened "notes"
    window "Two" [w2] app=notes pid=1
      button "Go" [e1]
    "#);
    // It stays the window that is meant, though the app has two.
    bench.tree();
    let keys = bench.call().key(&Default::default(), "x", Default::default(), &bench.options);
    assert!(text(keys).contains("in window \"Two\""));
}

#[test]
fn a_page_outranks_the_browsers_controls_in_a_small_budget() {
    let buttons: String = (1..=20).map(|n| format!("\n  button \"Tool {n}\"")).collect();
    let bench =
        Bench::new(&format!("window \"W\"{buttons}\n  document \"Page\" web\n    link \"Go\" web"));
    let options = a11y_engine::TreeOptions { budget: Some(330), ..Default::default() };
    let tree = text(bench.call().tree(&window("W"), &options));
    assert!(tree.contains("link \"Go\"") && !tree.contains("Tool 9"), "{tree}");
}

#[test]
fn a_menu_lists_an_entry_that_has_no_name() {
    let bench = Bench::new(EDITOR);
    let open = OPEN.replace("menuitem \"Quit\"", "menuitem");
    bench.fake.on("File", move |fake| fake.replace(CLOSED, &open));
    assert!(menu(&bench, "File").contains("\"Save\"\n  menuitem unnamed"));
}

#[test]
fn an_entry_that_has_no_name_needs_confirmation() {
    let bench = Bench::new("window \"Files\"\n  menu\n    menuitem");
    let unconfirmed = bench.engine.call(&bench.caller, a11y_core::Cancel::default());
    let reply = text(unconfirmed.click(&at("menuitem"), None, &bench.options));
    assert!(reply.starts_with("error confirmation_required"), "{reply}");
    bench.sent(&[]);
}

#[test]
fn a_table_that_cannot_be_counted_gives_no_count() {
    let bench = Bench::new("window \"Files\"\n  table outofview\n    row\n      cell \"a\"");
    assert!(bench.tree().contains("table unknown number of rows, 1 column"));
    let read = |options: ReadOptions| text(bench.call().read(&at("table"), &options));
    let far = read(ReadOptions { range: Some("40:42".into()), ..ReadOptions::default() });
    assert!(far.starts_with("error unsupported: the app does not say which rows"), "{far}");
    let search = read(ReadOptions { search: Some("z".into()), ..ReadOptions::default() });
    assert!(search.contains("not all searched: table"), "{search}");
}
