//! Replays the stored dumps of all three systems through the built command, with no desktop.

#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used)]

use std::path::Path;
use std::process::{Command, Output};

use a11y_tests::{binary, stored_dumps};
use serde_json::{Value, json};

const DAMAGED_COPIES: u64 = 15;

fn replay(path: &Path) -> Output {
    Command::new(binary("a11y")).env_clear().args(["dump", "--replay"]).arg(path).output().unwrap()
}

#[test]
fn each_gives_its_outline() {
    let mut apis = Vec::new();
    for (path, outline) in stored_dumps() {
        assert_eq!(String::from_utf8(replay(&path).stdout).unwrap(), outline, "{path:?}");
        let dump: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
        apis.push(dump["tree"]["api"].clone());
    }
    for api in ["atspi", "uia", "ax"] {
        assert!(apis.contains(&json!(api)), "no dump of {api} is stored");
    }
}

/// Changes about one number in twenty, which among other things makes elements their own ancestors.
fn damage(value: &mut Value, random: &mut fastrand::Rng) {
    match value {
        Value::Number(_) if random.usize(..20) == 0 => {
            *value = json!([0, 1, 2, 3, random.u32(..20), u32::MAX][random.usize(..6)])
        }
        Value::Array(items) => items.iter_mut().for_each(|item| damage(item, random)),
        Value::Object(pairs) => pairs.values_mut().for_each(|item| damage(item, random)),
        _ => {}
    }
}

#[test]
fn a_damaged_one_gives_an_outline_or_an_error_and_no_panic() {
    let folder = tempfile::tempdir().unwrap();
    let copy = folder.path().join("damaged.json");
    for (path, _) in stored_dumps() {
        let whole: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
        for seed in 0..DAMAGED_COPIES {
            let mut dump = whole.clone();
            damage(&mut dump["tree"]["data"], &mut fastrand::Rng::with_seed(seed));
            std::fs::write(&copy, dump.to_string()).unwrap();
            let Output { status, stderr, .. } = replay(&copy);
            let stderr = String::from_utf8_lossy(&stderr);
            assert!(
                matches!(status.code(), Some(0..=2)) && !stderr.contains("panicked"),
                "{path:?}, seed {seed}: {stderr}"
            );
        }
    }
}
