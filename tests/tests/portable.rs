//! Checks that what we document and package also works on Windows.

#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used)]

use std::process::Command;

use a11y_tests::{manual, root};

/// Whether sh, PowerShell and cmd split `line` alike. cmd has no single quotes, and PowerShell 5.1
/// loses a double quote inside an argument.
fn is_portable(line: &str) -> bool {
    let is_plain = |(nth, part): (usize, &str)| match nth % 2 {
        0 => !part.contains(['\'', '\\', '@', '&', '|', '<', '>', '^', ';', '(', '{', '*']),
        _ => !part.is_empty() && !part.ends_with('\\'),
    };
    !line.contains(['$', '%', '!', '`']) && line.split('"').enumerate().all(is_plain)
}

#[test]
fn every_documented_command_is_quoted_for_every_shell() {
    assert!(!is_portable(r#"set 'textbox "Name"' Ada"#) && !is_portable("menu File > Save"));
    let mut commands = manual::portable_commands();
    assert!(commands.len() > 50);
    commands.retain(|line| !is_portable(line));
    assert_eq!(commands, [""; 0]);
}

#[test]
fn npm_runs_the_x64_program_on_windows_for_arm() {
    let script =
        "Object.defineProperties(process, {platform: {value: 'win32'}, arch: {value: 'arm64'}});
        require('./packaging/npm/a11y.js')";
    let output = Command::new("node").args(["-e", script]).current_dir(root()).output().unwrap();
    let error = String::from_utf8(output.stderr).unwrap();
    assert!(error.contains("bin/win32-x64/a11y.exe"), "{error}");
}
