//! The library's public API, as its documentation declares it, against the snapshot of what is promised.

use anyhow::{Result, ensure};
use regex::Regex;
use xshell::{Shell, cmd};

use crate::setup;

const SNAPSHOT: &str = "tests/promised/api.txt";

/// Rustdoc's JSON needs a nightly compiler, and leaves out what is exported from another crate.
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
    let kept = shell.read_file(SNAPSHOT)?;
    let first = kept.lines().zip(api.lines()).find(|(kept, now)| kept != now);
    ensure!(
        kept == api,
        "{SNAPSHOT} is stale, first at {first:?}; only add to what was released, then run with A11Y_TEST_UPDATE=1"
    );
    Ok(())
}
