//! Dumps of every system, replayed on Windows.

use std::sync::PoisonError;

use a11y_tests::stored_dumps;

use crate::{DESK, windows_path, wine};

#[test]
fn each_stored_dump_gives_its_outline() {
    let desk = DESK.lock().unwrap_or_else(PoisonError::into_inner);
    for (path, outline) in stored_dumps() {
        // Wine's services would hold a pipe open.
        let output = desk.write("outline", "");
        let mut replay = wine(&desk, "a11y");
        replay.args(["dump", "--replay", &windows_path(&path)]);
        replay.stdout(std::fs::File::create(&output).unwrap()).status().unwrap();
        assert_eq!(std::fs::read_to_string(output).unwrap(), outline, "{path:?}");
    }
}
