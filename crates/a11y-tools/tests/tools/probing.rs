//! When a read may disturb an app's view in order to learn more.

use serde_json::json;

use crate::Guarded;

const SORT: &str = r#"
window "Sort" app=sheets pid=1
  combobox "Key" = "City" probed
  button "OK"
"#;

#[test]
fn only_read_probes() {
    let guarded = Guarded::new(SORT, json!({}));
    assert!(guarded.call("tree", json!({})).contains(r#"combobox "Key" (for its value, read it)"#));
    guarded.call("find", json!({"selector": "combobox"}));
    assert_eq!(guarded.fake.log(), [""; 0]);
    for target in ["combobox", "window"] {
        let reply = guarded.call("read", json!({"target": target}));
        assert!(
            reply.contains(r#"combobox "Key" = "City""#) && !reply.contains("not read"),
            "{reply}"
        );
    }
}

#[test]
fn a_read_that_may_not_probe_says_what_it_lacks() {
    let behind_dialog = format!("{SORT}  dialog \"Warning\" modal\n    button \"Close\"\n");
    for (outline, settings, reason) in [
        (SORT, json!({"read_only": true}), "the settings"),
        (SORT, json!({"dry_run": true}), "the settings"),
        (SORT, json!({"background_only": true}), "the settings"),
        (&behind_dialog, json!({}), "close the dialog"),
    ] {
        let guarded = Guarded::new(outline, settings);
        let reply = guarded.call("read", json!({"target": "combobox"}));
        assert!(
            reply.contains(&format!("… not read: the value of 1 drop-down; {reason}")),
            "{reply}"
        );
        assert_eq!(guarded.fake.log(), [""; 0]);
    }
}
