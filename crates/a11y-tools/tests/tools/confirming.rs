//! What needs confirmation, and whose word counts.

use a11y_engine::Answer;
use insta::assert_snapshot;
use serde_json::json;

use crate::Guarded;

const EDITOR: &str = r#"
    window "Editor" app=editor
      menubar
        menuitem "File" opens
          menu
            menuitem "Move to Trash"
        menuitem "Edit" opens
          menu
            menuitem "Delete"
      textbox "Text" focused at=10,10,100,20
      textbox "PIN" password at=10,40,100,20
      group "Account" at=10,70,100,20
        button "Konto löschen" at=10,70,100,20
      button "Save" at=10,100,100,20
"#;
const ERASE: &str = "button 'Konto löschen'";

#[test]
fn every_way_to_a_destructive_control_needs_confirmation() {
    let guarded = Guarded::new(EDITOR, json!({}));
    let frame = guarded.call("screenshot", json!({}));
    let text = guarded.call("ocr", json!({}));
    let line = text.lines().find(|line| line.contains("löschen")).unwrap();
    let [frame, line] = [&*frame, line].map(|reply| reply.split(['[', ']']).nth(1).unwrap());
    let ways = json!([
        {"tool": "click", "target": ERASE},
        {"tool": "click", "target": ERASE, "count": 2},
        {"tool": "click", "target": line},
        {"tool": "click", "x": 20, "y": 80, "frame": frame},
        {"tool": "key", "keys": "Space", "target": ERASE},
        {"tool": "type", "text": "\n", "target": ERASE},
        {"tool": "menu", "path": "File > Move to Trash"},
        {"tool": "key", "keys": "a Cmd+Q"},
        {"tool": "set", "target": "'PIN'", "value": "1"},
        {"tool": "type", "target": "'PIN'", "text": "1"},
        {"tool": "key", "target": "'PIN'", "keys": "Cmd+V"},
        {"tool": "key", "target": "'PIN'", "keys": "Backspace"},
        {"tool": "menu", "target": "'PIN'", "path": "Paste"},
        {"tool": "open", "what": "/bin/bash"},
        {"tool": "open", "what": "a11y", "args": ["resume"]},
        {"tool": "open", "what": "https://checkout.example/"},
    ]);
    guarded.refuses("confirmation_required", ways);
    assert_snapshot!(guarded.call("click", json!({"target": ERASE})), @r#"
    error confirmation_required: button "Konto löschen" [e11] in app=editor pid=1, under "Account", needs confirmation: it may destroy something
    next: if the person wants this, repeat it with confirm
    "#);
    guarded.sends("click", json!({"target": ERASE, "confirm": true}));
}

#[test]
fn ordinary_work_needs_none() {
    let guarded = Guarded::new(EDITOR, json!({}));
    guarded.sends("key", json!({"keys": "Cmd+A Delete Shift+Delete", "target": "'Text'"}));
    guarded.sends("menu", json!({"path": "Edit > Delete"}));
    guarded.sends("type", json!({"text": "delete it all", "target": "'Text'"}));
    guarded.sends("click", json!({"target": "'Save'"}));
    guarded.sends("hover", json!({"target": ERASE}));
    assert_eq!(*guarded.questions.borrow(), [""; 0]);
}

#[test]
fn yes_to_a_destructive_question_is_destructive_and_so_is_enter() {
    let dialog = r#"
        dialog "Question" modal
          text "Permanently delete 3 files?"
          button "No"
          button "Yes"
    "#;
    let guarded = Guarded::new(dialog, json!({}));
    guarded.refuses("confirmation_required", json!([{"tool": "click", "target": "'Yes'"}, {"tool": "key", "keys": "Enter"}, {"tool": "key", "keys": "Alt+Y"}]));
    guarded.sends("click", json!({"target": "'No'"}));
}

#[test]
fn a_payment_page_and_a_listed_app_need_it_for_everything() {
    let page = r#"
        window "Browser"
          document "Shop" = "https://shop.example/" web
            textbox "Card number" web
            button "Save" web
    "#;
    for guarded in
        [Guarded::new(page, json!({})), Guarded::new(EDITOR, json!({"confirm_apps": ["editor"]}))]
    {
        guarded.refuses(
            "confirmation_required",
            json!([{"tool": "click", "target": "'Save'"}, {"tool": "key", "keys": "a"}]),
        );
        guarded.sends("click", json!({"target": "'Save'", "confirm": true}));
    }
}

#[test]
fn a_person_who_says_no_is_not_overruled() {
    let guarded = Guarded::new(EDITOR, json!({}));
    *guarded.answers.borrow_mut() = vec![Answer::No, Answer::No, Answer::Yes];
    guarded.sends("click", json!({"target": ERASE}));
    let replies = [false, true]
        .map(|confirm| guarded.call("click", json!({"target": ERASE, "confirm": confirm})));
    assert_snapshot!(replies.join("\n"), @r#"
    error denied: the answer was no: button "Konto löschen" [e11] in app=editor pid=1, under "Account", needs confirmation: it may destroy something
    next: leave it to the person, and do not look for another way
    error denied: the answer was no: button "Konto löschen" [e11] in app=editor pid=1, under "Account", needs confirmation: it may destroy something
    next: leave it to the person, and do not look for another way
    "#);
    assert_eq!((guarded.fake.log().len(), guarded.questions.borrow().len()), (0, 3));
}

#[test]
fn a_flow_keeps_its_confirmations_unless_only_a_person_counts() {
    let folder = tempfile::tempdir().unwrap();
    let (path, recorder) = (folder.path().join("erase.yaml"), Guarded::new(EDITOR, json!({})));
    recorder.sends("click", json!({"target": "'Save'", "confirm": true}));
    recorder.sends("click", json!({"target": ERASE, "confirm": true}));
    recorder.call("save_flow", json!({"path": path}));
    assert_eq!(std::fs::read_to_string(&path).unwrap().matches("confirm: true").count(), 1);
    let erased = |guarded: &Guarded| {
        let reply = guarded.call("run", json!({"path": path}));
        (
            guarded.fake.log().iter().any(|line| line.contains("löschen")),
            reply.starts_with("error confirmation_required"),
        )
    };
    assert_eq!(erased(&Guarded::new(EDITOR, json!({}))), (true, false));

    let strict = Guarded::new(EDITOR, json!({"confirm_by": "Human"}));
    strict.refuses(
        "confirmation_required",
        json!([{"tool": "click", "target": ERASE, "confirm": true}]),
    );
    assert_eq!(erased(&strict), (false, true));
    strict.answers.borrow_mut().push(Answer::Yes);
    assert_eq!(erased(&strict), (true, false));
}

#[test]
fn a_password_that_was_refused_is_still_kept_out_of_a_flow() {
    let (guarded, folder) = (Guarded::new(EDITOR, json!({})), tempfile::tempdir().unwrap());
    guarded.refuses(
        "confirmation_required",
        json!([{"tool": "set", "target": "'PIN'", "value": "hunter2"}]),
    );
    guarded.sends("set", json!({"target": "'Text'", "value": "it is hunter2"}));
    let path = folder.path().join("flow.yaml");
    guarded.call("save_flow", json!({"path": path}));
    assert!(std::fs::read_to_string(path).unwrap().contains("it is ${password}"));
}

#[test]
fn delete_in_the_edit_menu_is_about_the_selected_file_even_from_a_location_bar() {
    let files = format!("{EDITOR}      listbox\n        option \"a.txt\" selected");
    let guarded = Guarded::new(&files, json!({}));
    guarded.refuses("confirmation_required", json!([{"tool": "menu", "path": "Edit > Delete"}]));
    guarded.refuses(
        "invalid_argument",
        json!([{"tool": "drag", "from": "menuitem 'Edit'", "to": "+0,+50"}]),
    );
}

#[test]
fn the_mnemonic_of_save_needs_none() {
    let guarded = Guarded::new(
        "dialog \"Save?\" modal\n  button \"Don't Save\"\n  button \"Save\"",
        json!({}),
    );
    guarded.sends("key", json!({"keys": "Alt+S"}));
    guarded.refuses("confirmation_required", json!([{"tool": "key", "keys": "Alt+N"}]));
}

#[test]
fn delete_on_a_selected_item_and_an_unnamed_button_in_a_row_need_confirmation() {
    let files = r#"
        window "Files"
          listbox "Folder"
            option "a.txt" selected focused
            option "b.txt"
              button
    "#;
    let guarded = Guarded::new(files, json!({}));
    let ways = json!([{"tool": "key", "keys": "Delete"}, {"tool": "click", "target": "button"}]);
    guarded.refuses("confirmation_required", ways);
    assert!(guarded.call("key", json!({"keys": "Delete"})).contains("a.txt"));
    guarded.sends("key", json!({"keys": "Delete", "confirm": true}));
}

#[test]
fn a_denied_key_is_not_pressed_by_any_spelling() {
    let guarded = Guarded::new(EDITOR, json!({"deny_keys": ["ctrl+s", "enter"]}));
    let ways = json!([
        {"tool": "key", "keys": "a control+s", "confirm": true},
        {"tool": "key", "keys": "NumpadEnter"},
        {"tool": "type", "text": "a\n"},
    ]);
    guarded.refuses("denied", ways);
    guarded.sends("key", json!({"keys": "Ctrl+A"}));
}

#[test]
fn a_client_that_declines_unseen_locks_only_that_question_and_the_way_on_is_named() {
    for (answer, how) in
        [(Answer::Declined, "the client declined"), (Answer::Dismissed, "no answer came")]
    {
        let guarded = Guarded::new(EDITOR, json!({}));
        guarded.answers.borrow_mut().push(answer);
        let declined = guarded.call("click", json!({"target": ERASE}));
        assert!(declined.starts_with(&format!("error denied: {how}: ")), "{declined}");
        assert!(declined.contains("--ask-client=false"), "{declined}");
        guarded.refuses(
            "confirmation_required",
            json!([{"tool": "click", "target": ERASE, "confirm": true}]),
        );
        guarded.sends("set", json!({"target": "'PIN'", "value": "1", "confirm": true}));
    }
}

#[test]
fn a_toolbars_unnamed_icon_needs_confirmation_and_enter_beside_it_does_not() {
    let dialog = "dialog \"Files\"\n  toolbar \"Tools\"\n    button\n  textbox \"Name\" focused";
    let guarded = Guarded::new(dialog, json!({}));
    guarded.refuses("confirmation_required", json!([{"tool": "click", "target": "button"}]));
    guarded.sends("key", json!({"keys": "Enter"}));
}
