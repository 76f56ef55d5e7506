//! Replies keep to their limits, and say how to get the rest.

use serde_json::json;

use crate::{FORM, Guarded};

#[test]
fn a_long_clipboard_is_read_in_parts() {
    let guarded = Guarded::new(FORM, json!({}));
    guarded.call("clipboard", json!({"text": "x".repeat(100_000) + "end"}));
    let first = guarded.call("clipboard", json!({}));
    assert!(first.len() < 21_000 && first.ends_with("clipboard with range 20001:100003"));
    assert!(guarded.call("clipboard", json!({"range": "100000:100003"})).ends_with("\"xend\""));
}

#[test]
fn a_long_run_is_cut_and_a_file_has_the_whole() {
    let guarded = Guarded::new(FORM, json!({}));
    guarded.call("clipboard", json!({"text": "x".repeat(19_000)}));
    let reply = guarded.call("run", json!({"steps": vec![json!({"tool": "clipboard"}); 10]}));
    assert!(reply.len() < 33_000 && reply.contains("\n10. "));
    let path = reply.rsplit_once("the whole is in ").unwrap().1.lines().next().unwrap();
    let path = path.trim_matches('"');
    assert!(std::fs::read_to_string(path).unwrap().len() > 190_000);
    std::fs::remove_file(path).unwrap();
}
