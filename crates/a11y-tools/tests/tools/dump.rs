//! Who may save a dump, and of what.

use a11y_engine::{Caller, CallerKind};
use a11y_tools::Session;
use serde_json::{Value, json};

use crate::{FORM, Guarded};

/// The message of a dump that fails. It must leave no file.
fn refusal(kind: CallerKind, settings: Value) -> String {
    let mut guarded = Guarded::new(FORM, settings);
    guarded.session = Session::new(Caller::new(kind, guarded.session.caller.settings().clone()));
    let folder = tempfile::tempdir().unwrap();
    let reply =
        guarded.call("dump", json!({"window": "pid:1", "path": folder.path().join("dump.json")}));
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    reply
}

#[test]
fn an_agent_is_not_offered_dumps() {
    assert!(
        refusal(CallerKind::Client, json!({})).starts_with("error denied: dump is not offered")
    );
}

#[test]
fn what_tree_may_not_read_is_not_dumped() {
    let settings = [
        json!({"deny_titles": ["form"]}),
        json!({"deny_apps": ["app"]}),
        json!({"read_only": true}),
    ];
    for settings in settings {
        let reply = refusal(CallerKind::Shell, settings.clone());
        assert!(reply.starts_with("error denied: "), "{settings}: {reply}");
    }
}
