//! Writes a stand-in for Apple's SDK: a text stub for each library, which lists its symbols.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use xshell::Shell;

use super::imports::Imports;

/// An umbrella, and a library that it brings with it. `UCKeyTranslate` is reached in this way.
const REEXPORTS: [(&str, &str); 2] =
    [("Carbon", "ApplicationServices"), ("ApplicationServices", "CoreServices")];
/// The SDK has these as links to libSystem.
const LIBSYSTEM_ALIASES: [&str; 2] = ["libc", "libm"];

/// `libobjc` for `/usr/lib/libobjc.A.dylib`, and `AppKit` for that framework.
pub(super) fn short_name(install_name: &str) -> &str {
    let file = install_name.rsplit('/').next().unwrap_or_default();
    file.split('.').next().unwrap_or_default()
}

fn stub(install_name: &str, symbols: &BTreeSet<String>, all: &Imports) -> String {
    const TARGETS: &str = "targets: [ arm64-macos ]";
    let is_reexported =
        |other: &&String| REEXPORTS.contains(&(short_name(install_name), short_name(other)));
    let reexported: Vec<_> = all.0.keys().filter(is_reexported).collect();
    let symbols: Vec<_> = symbols.iter().collect();
    format!(
        "--- !tapi-tbd\ntbd-version: 4\n{TARGETS}\ninstall-name: {install_name:?}\n\
        reexported-libraries:\n  - {TARGETS}\n    libraries: {reexported:?}\n\
        exports:\n  - {TARGETS}\n    symbols: {symbols:?}\n...\n"
    )
}

pub(super) fn write_sdk(shell: &Shell, sdk: &Path, libraries: &Imports) -> Result<()> {
    for (install_name, symbols) in &libraries.0 {
        let name = short_name(install_name);
        // The linker finds a re-export by its install name, and all else by its short name.
        let mut paths =
            vec![install_name.trim_start_matches('/').trim_end_matches(".dylib").into()];
        if install_name.starts_with("/usr/lib/") {
            let aliases = LIBSYSTEM_ALIASES.into_iter().filter(|_| name == "libSystem");
            paths.extend(aliases.chain([name]).map(|name| format!("usr/lib/{name}")));
        } else {
            paths.push(format!("System/Library/Frameworks/{name}.framework/{name}"));
        }
        for path in paths {
            shell.write_file(sdk.join(path + ".tbd"), stub(install_name, symbols, libraries))?;
        }
    }
    Ok(())
}
