//! Compares the library's public API, as its documentation declares it, with the snapshot of the
//! promised API.

use anyhow::{Result, ensure};
use regex::Regex;
use xshell::{Shell, cmd};

use crate::setup;

const SNAPSHOT: &str = "tests/promised/api.txt";

/// Extracts the declarations from an HTML page. Rustdoc's JSON output is not used, because it needs
/// a nightly compiler and omits items re-exported from another crate.
fn declarations(page: &str) -> Result<String> {
    let own = page.split(r#"id="blanket-implementations""#).next().unwrap_or_default();
    let (inherent, traits) =
        own.split_once(r#"id="synthetic-implementations""#).unwrap_or((own, ""));
    let (inherent, derived) =
        inherent.split_once(r#"id="trait-implementations""#).unwrap_or((inherent, ""));
    let (markup, space) = (
        Regex::new("(?s)<summary.*?</summary>|<a [^>]*tooltip.*?</a>|<[^>]*>")?,
        Regex::new(r"\s+")?,
    );
    let mut lines = String::new();
    for (part, pattern) in [
        (inherent, r#"(?s)<pre class="rust item-decl">(.*?)</pre>"#),
        (inherent, r#"(?s)<h4 class="code-header">(pub .*?)</h4>"#),
        (derived, r#"(?s)<h3 class="code-header">(.*?)</h3>"#),
        (traits, r#"<h3 class="code-header">(impl <a [^>]*>(?:Send|Sync)</a>.*?)</h3>"#),
    ] {
        for found in Regex::new(pattern)?.captures_iter(part) {
            let plain = markup.replace_all(&found[1], "");
            lines += &(quick_xml::escape::unescape(&space.replace_all(&plain, " "))?.into_owned()
                + "\n");
        }
    }
    Ok(lines)
}

pub(crate) fn check(shell: &Shell) -> Result<()> {
    cmd!(shell, "cargo doc --locked --no-deps -p a11y-desktop")
        .env("RUSTDOCFLAGS", "-D warnings")
        .run()?;
    let mut api = Vec::new();
    for page in shell.read_dir(setup::target(shell).join("doc/a11y_desktop"))? {
        if page.file_stem().is_some_and(|stem| stem.to_string_lossy().contains('.')) {
            api.push(declarations(&shell.read_file(page)?)?);
        }
    }
    api.retain(|item| !item.is_empty());
    let api = api.join("\n");
    if shell.var_os("A11Y_TEST_UPDATE").is_some() {
        shell.write_file(SNAPSHOT, &api)?;
    }
    let snapshot = shell.read_file(SNAPSHOT)?;
    let first = snapshot.lines().zip(api.lines()).find(|(snapshot, current)| snapshot != current);
    ensure!(
        snapshot == api,
        "{SNAPSHOT} is stale, first at {first:?}; keep what the user docs show, then run with A11Y_TEST_UPDATE=1"
    );
    Ok(())
}
