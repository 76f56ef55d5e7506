//! Menus, cells, selections, pasting, windows and `open`.

use a11y_engine::{Excerpt, OpenCommand, ReadCommand, Typing, WindowAction, parse_menu_path};
use insta::assert_snapshot;

use crate::{Harness, at, text, window};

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

fn menu(harness: &Harness, path: &str) -> String {
    text(
        parse_menu_path(path)
            .and_then(|path| harness.call().menu(&window("pid:1"), &path, &harness.options)),
    )
}

fn editor() -> Harness {
    let harness = Harness::new(EDITOR);
    harness.fake.on("File", |fake| fake.replace(CLOSED, OPEN));
    harness
}

#[test]
fn a_toolbar_that_shows_as_a_menu_opens_is_no_part_of_it() {
    let harness = Harness::new(EDITOR);
    harness.fake.on("File", |fake| {
        fake.replace(CLOSED, OPEN);
        fake.replace("text \"Idle\"", "toolbar \"Table\"\n        button \"Save\" id=late");
    });
    harness.fake.on("Save", |fake| fake.replace(OPEN, CLOSED));
    assert!(menu(&harness, "File > Save").contains(": chose \"File\" > \"Save\""));
    harness.sent(&["Activate File", "Activate Save"]);
}

#[test]
fn menus_that_are_missing_or_share_a_name_are_said_to_be() {
    let plain = Harness::new("window \"Diff\"\n  button \"Go\"");
    assert!(menu(&plain, "").starts_with("verified: window \"Diff\" [w1] shows no menu bar"));
    let twins = "window \"Diff\"\n  button \"Menu\" opens id=a\n  button \"Menu\" opens id=b";
    let reply = menu(&Harness::new(twins), "Menu > Save");
    assert!(reply.contains("match: button \"Menu\" [e2] in window \"Diff\" [w1]"), "{reply}");
}

#[test]
fn a_menu_that_opened_and_closed_is_no_effect() {
    let harness = editor();
    harness.fake.on("Save", |fake| fake.replace(OPEN, CLOSED));
    assert!(menu(&harness, "File > Save").starts_with("unchanged: chose \"File\" > \"Save\""));
    harness.sent(&["Activate File", "Activate Save"]);
}

#[test]
fn a_path_past_an_item_presses_nothing_and_escape_stops_with_the_menu() {
    let harness = editor();
    harness.fake.on("Escape", |fake| fake.replace(OPEN, CLOSED));
    assert_snapshot!(menu(&harness, "File > Quit > Now"), @r#"
    error not_found: "File" > "Quit" has no submenu
    next: end the path there
    "#);
    harness.sent(&["Activate File", "press [] Escape"]);
}

#[test]
fn a_menu_that_opened_in_the_middle_of_a_read_is_read_again() {
    let harness = Harness::new(&EDITOR.replace(CLOSED, &OPEN.replace("Save", "Later")));
    let reads = std::sync::atomic::AtomicUsize::new(0);
    harness.fake.before_each_read(move |fake| {
        if reads.fetch_add(1, std::sync::atomic::Ordering::Relaxed) == 1 {
            fake.replace("Later", "Save");
        }
    });
    harness.fake.on("Save", |fake| fake.replace("Idle", "Saved"));
    let reply = menu(&harness, "File > Save");
    assert!(reply.starts_with("changed: chose \"File\" > \"Save\""), "{reply}");
    harness.sent(&["Activate Save"]);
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
        assert_eq!(parse_menu_path(path).unwrap(), ["File", "Save As"], "{path}");
    }
    assert_eq!(parse_menu_path(r#"Convert > "A > \"B\"""#).unwrap(), ["Convert", "A > \"B\""]);
    assert_eq!(parse_menu_path("Zoom > Zoom - > 1").unwrap(), ["Zoom", "Zoom -", "1"]);
    assert!(parse_menu_path("File >> Save").is_err() && parse_menu_path("\"File").is_err());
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
    let harness = Harness::new(ORDERS);
    let set = |range: &str, value| {
        text(harness.call().set_cells(
            &at("table"),
            &range.parse().unwrap(),
            value,
            &harness.options,
        ))
    };
    assert_snapshot!([set("B4", "x\ny"), set("A1:B2", "x"), set("1:2", "x")].join("\n"), @r#"
    error invalid_argument: table "Orders" [e1] has no cell B5
    error invalid_argument: the value has 1 line of 1 cell, which is A1 and not the range
    next: separate cells with tabs and rows with line breaks, or give only the first cell as range
    error invalid_argument: range must name cells, as in B2 or A1:D20
    "#);
    harness.sent(&[]);
    assert_snapshot!(set("B3:B4", "Alan\nZoë\n"), @r#"
    verified: set B3:B4 of table "Orders" [e1]
      | Customer |
      | Alan |
      | Zoë |
    "#);
    harness.sent(&["SetText(\"Zoë\") Adam"]);
}

#[test]
fn a_block_stops_when_the_table_sorts_itself() {
    let harness = Harness::new(ORDERS);
    harness.fake.on("Ada", |fake| fake.replace("| 2 | Grace |", "| 2 | Alan |"));
    let reply = text(harness.call().set_cells(
        &at("table"),
        &"B1".parse().unwrap(),
        "Zoë\nYves",
        &harness.options,
    ));
    assert!(reply.starts_with("error stale: stopped after B1, with 1 cell done"), "{reply}");
    harness.sent(&["SetText(\"Zoë\") Ada"]);
}

#[test]
fn a_search_goes_past_the_rows_that_were_read() {
    let harness = Harness::new(ORDERS);
    let options = ReadCommand { range: None, search: Some("ada".into()), ..Default::default() };
    assert_snapshot!(text(harness.call().read(&at("table"), &options)), @r#"
    2 matches for "ada" in table "Orders" [e1]
    B1: | 1 | Ada |
    B4: | 4 | Adam |
    "#);
}

#[test]
fn a_selection_is_verified_by_its_text_and_not_only_by_its_place() {
    let harness = Harness::new("window \"W\"\n  textbox \"Story\" = \"one two three\" focused");
    let excerpt = Excerpt { text: Some("two".into()), range: None };
    let select =
        || text(harness.call().perform(&at("textbox"), "select_text", &excerpt, &harness.options));
    assert_snapshot!(select(), @r#"verified: selected "two", characters 5:7 of textbox "Story" [e1]"#);
    harness.fake.on("Story", |fake| fake.put("Story", "zero one two three"));
    assert_snapshot!(select(), @r#"
    error mismatch: wanted characters 5:7 of textbox "Story" [e1] selected, but read back a text that has changed meanwhile
    next: check the value that the app kept
    "#);
}

#[test]
fn a_paste_borrows_the_clipboard_but_not_for_a_password() {
    let harness =
        Harness::new("window \"W\"\n  textbox \"Name\" focused\n  textbox \"Pin\" password");
    _ = harness.call().write_clipboard("mine").unwrap();
    let paste = |target| {
        text(harness.call().type_text(&at(target), "1234", Typing::Paste, &harness.options))
    };
    assert!(paste("'Name'").starts_with("verified: textbox \"Name\" = \"1234\""));
    harness.sent(&["lend 1234", "press [Cmd] Char('v')"]);
    assert!(paste("'Pin'").starts_with("sent: "));
    assert!(!harness.fake.log().iter().any(|entry| entry.starts_with("lend")));
    assert_eq!(harness.call().read_clipboard(0..usize::MAX).unwrap().text.unwrap(), "mine");
}

#[test]
fn a_request_that_the_window_manager_ignores_is_no_success() {
    let harness = Harness::new(EDITOR);
    let control = |action| text(harness.call().window(&window("Notes"), action, &harness.options));
    assert_snapshot!([control(WindowAction::Maximize), control(WindowAction::Close)].join("\n"), @r#"
    error mismatch: wanted it maximized, but window "Notes" [w1] is at=1000,1000,800,600
    next: the app or the window manager sets limits: use what it kept
    unchanged: asked window "Notes" [w1] to close, but it is still open, and saw no change in N ms. The app may still be working: wait or read, do not repeat
    "#);
}

#[test]
fn open_takes_the_new_window_of_the_app_that_was_handed_over_to() {
    let running = "window \"One\" app=notes pid=1\nwindow \"Mail\" app=mail pid=2";
    let harness = Harness::new(running);
    harness.fake.on("notes", |fake| {
        fake.show("window \"One\" app=notes pid=1\nwindow \"Two\"\n  button \"Go\"\nwindow \"Mail\" app=mail pid=2\nwindow \"New mail\"");
    });
    assert_snapshot!(text(harness.call().open("notes", &OpenCommand::default())), @r#"
    changed: opened "notes"
    window "Two" [w2] app=notes pid=1
      button "Go" [e1]
    "#);
    // It stays the window that is meant, though the app has two.
    harness.tree();
    let keys = harness.call().key(&Default::default(), "x", Default::default(), &harness.options);
    assert!(text(keys).contains("in window \"Two\""));
}

#[test]
fn a_page_outranks_the_browsers_controls_in_a_small_budget() {
    let buttons: String = (1..=20).map(|n| format!("\n  button \"Tool {n}\"")).collect();
    let harness = Harness::new(&format!(
        "window \"W\"{buttons}\n  document \"Page\" web\n    link \"Go\" web"
    ));
    let options = a11y_engine::TreeCommand { budget: Some(330), ..Default::default() };
    let tree = text(harness.call().tree(&window("W"), &options));
    assert!(tree.contains("link \"Go\"") && !tree.contains("Tool 9"), "{tree}");
}

#[test]
fn a_menu_lists_an_entry_that_has_no_name() {
    let harness = Harness::new(EDITOR);
    let open = OPEN.replace("menuitem \"Quit\"", "menuitem");
    harness.fake.on("File", move |fake| fake.replace(CLOSED, &open));
    assert!(menu(&harness, "File").contains("\"Save\"\n  menuitem unnamed"));
}

#[test]
fn an_entry_that_has_no_name_needs_confirmation() {
    let harness = Harness::new("window \"Files\"\n  menu\n    menuitem");
    let unconfirmed = harness.unconfirmed();
    let reply = text(unconfirmed.click(&at("menuitem"), None, &harness.options));
    assert!(reply.starts_with("error confirmation_required"), "{reply}");
    harness.sent(&[]);
}

#[test]
fn a_table_that_cannot_be_counted_gives_no_count() {
    let harness = Harness::new("window \"Files\"\n  table outofview\n    row\n      cell \"a\"");
    assert!(harness.tree().contains("table unknown number of rows, 1 column"));
    let read = |options: ReadCommand| text(harness.call().read(&at("table"), &options));
    let far = read(ReadCommand { range: Some("40:42".into()), ..ReadCommand::default() });
    assert!(far.starts_with("error unsupported: the app does not say which rows"), "{far}");
    let search = read(ReadCommand { search: Some("z".into()), ..ReadCommand::default() });
    assert!(search.contains("not all searched: table"), "{search}");
}
