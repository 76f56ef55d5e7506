use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

/// The root of the repository.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

static FOLDER: OnceLock<PathBuf> = OnceLock::new();

/// Sets the folder of the binaries, for a task that has built them itself.
pub fn use_binaries(folder: PathBuf) {
    FOLDER.set(folder).expect("others are in use");
}

/// Returns the path of `a11y`, `a11y-mcp` or `examples/calculator`. Cargo does not build other
/// packages' binaries for a test, so they are built here unless `A11Y_TEST_BINARIES` names a folder
/// that contains them.
pub fn binary(name: &str) -> PathBuf {
    let build = || {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["build", "--quiet", "--workspace", "--bins", "--examples"]).current_dir(root());
        assert!(cargo.status().unwrap().success(), "the binaries did not build");
        std::env::var_os("CARGO_TARGET_DIR")
            .map_or(root().join("target"), PathBuf::from)
            .join("debug")
    };
    FOLDER
        .get_or_init(|| std::env::var_os("A11Y_TEST_BINARIES").map_or_else(build, PathBuf::from))
        .join(name)
}

/// The Python that has the official MCP SDK.
pub fn python_with_sdk() -> PathBuf {
    let usual = || root().join("target/tools/python/bin/python");
    std::env::var_os("A11Y_TEST_PYTHON").map_or_else(usual, Into::into)
}
