//! `type` on a system that can post text to a control in the background.

use serde_json::json;

use crate::Guarded;

const EDITOR: &str = r#"
    window "Editor"
      menubar
        menuitem "File" focusable
      textbox "Text" = "a" multiline focusable id=7
"#;
const FORM: &str = r#"
    window "Form"
      textbox "Name" focusable id=7
      button "Save" focusable
"#;

fn type_into(outline: &str, is_background_only: bool, text: &str) -> (String, Vec<String>) {
    let desk = Guarded::new(outline, json!({"background_only": is_background_only}));
    (desk.call("type", json!({"target": "textbox", "text": text})), desk.fake.log())
}

#[test]
fn an_editor_gets_its_text_in_the_background() {
    let desk = Guarded::new(EDITOR, json!({}));
    for arguments in [json!({"target": "textbox", "text": "b\nc"}), json!({"text": "b\nc"})] {
        let reply = desk.call("type", arguments);
        assert!(reply.starts_with("verified: ") && reply.contains("posted the keys"), "{reply}");
        assert_eq!(desk.fake.log(), ["post b\nc"]);
    }
}

#[test]
fn posted_text_that_does_not_arrive_is_a_mismatch_and_is_not_sent_again() {
    let (reply, log) = type_into(&EDITOR.replace("id=7", "busy id=7"), false, "b");
    assert!(reply.starts_with("error mismatch: "), "{reply}");
    assert_eq!(log, ["post b"]);
}

#[test]
fn a_forms_field_gets_posted_text_only_if_real_keys_are_ruled_out() {
    assert_eq!(type_into(FORM, false, "Ada").1.last().unwrap(), "type Ada");
    let (reply, log) = type_into(FORM, true, "Ada");
    assert!(reply.starts_with("sent: ") && reply.contains("may not have taken it"), "{reply}");
    assert_eq!(log, ["post Ada"]);
}

#[test]
fn keys_that_leave_the_field_or_cannot_be_read_back_are_not_posted() {
    let password = FORM.replace("id=7", "password id=7");
    for (outline, text) in [(FORM, "a\n"), (EDITOR, "a\tb"), (&password, "a")] {
        let (reply, log) = type_into(outline, true, text);
        assert!(reply.starts_with("error ") && log.is_empty(), "{reply}");
    }
}
