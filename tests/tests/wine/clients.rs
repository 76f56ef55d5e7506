//! What shells and MCP clients do to the command before it starts.

use std::process::Command;

use a11y_tests::manual;
use serde_json::json;

use crate::{Harness, path_in, program, windows_path};

/// Runs a batch file in cmd.exe, where `%a11y%` and `%fixture%` are those programs. Wine fills in the
/// environment of the first Windows program, so a test can change it only from inside one.
fn batch(harness: &Harness, lines: &[&str]) -> String {
    let [a11y, fixture] = ["a11y", "win32-fixture"].map(|name| windows_path(program(name)));
    let start = ["@echo off", &format!("set a11y={a11y}"), &format!("set fixture={fixture}")];
    let script =
        harness.desk.write("script.bat", &[&start[..], lines, &[""]].concat().join("\r\n"));
    // An app or a daemon that it starts would hold a pipe open.
    let output = harness.desk.write("output", "");
    let file = std::fs::File::create(&output).unwrap();
    let mut command = harness.desk.command(path_in("A11Y_TEST_WINE"));
    command.args(["cmd", "/c", &windows_path(script)]);
    command.stdout(file.try_clone().unwrap()).stderr(file).status().unwrap();
    std::fs::read_to_string(output).unwrap()
}

#[test]
fn cmd_splits_the_documented_commands_as_sh_does() {
    let harness = Harness::open();
    // A batch file is read in the console's code page.
    let mut commands: Vec<_> = (manual::portable_commands().iter())
        .filter(|line| line.contains(['"', '\'']))
        .map(|line| line.replace(|c: char| !c.is_ascii(), "x"))
        .collect();
    commands.sort();
    let in_sh = |line: &String| {
        let output = Command::new("sh").args(["-c", &format!(r"printf '%s\n' {line}")]).output();
        let words = String::from_utf8(output.unwrap().stdout).unwrap();
        format!("{:?}\n", words.lines().collect::<Vec<_>>())
    };
    let lines: Vec<_> = commands.iter().map(|line| format!("%fixture% --echo {line}")).collect();
    assert!(lines.len() > 10);
    assert_eq!(
        batch(&harness, &[&lines.join("\r\n")]),
        commands.iter().map(in_sh).collect::<String>()
    );
}

#[test]
fn with_no_console_window_the_commands_of_one_shell_are_one_caller() {
    let mut harness = Harness::open();
    let one = batch(&harness, &["%a11y% key End -w Fixture", "%a11y% key Home"]);
    let other = batch(&harness, &["%a11y% key Insert", "%a11y% daemon stop"]);
    let mut keys = harness.log();
    keys.retain(|line| line.starts_with("up "));
    assert_eq!(keys, ["up 0x23", "up 0x24"], "{one}{other}");
    assert!(other.contains("window is needed") && other.contains("A11Y_CALLER"), "{other}");
}

/// modelcontextprotocol/typescript-sdk passes on only a few variables, in `src/client/stdio.ts`.
#[test]
fn an_opened_app_has_the_variables_that_the_client_left_out() {
    let mut harness = Harness::open();
    let open = "%a11y% open %fixture% --no-daemon -- --variable windir";
    let reply = batch(&harness, &["set windir=", "set PATHEXT=", open]);
    harness
        .mcp
        .call("window", json!({"action": "close", "window": "windir="}))
        .starts("verified: ");
    assert!(reply.to_lowercase().contains(r#"window "windir=c:\\windows""#), "{reply}");
}

#[test]
fn the_stop_sign_is_outside_the_folder_that_a_packaged_client_redirects() {
    let harness = Harness::open();
    let check = r"if exist %USERPROFILE%\.a11y\run\stopped echo shared";
    let output = batch(&harness, &["%a11y% stop", check, "%a11y% resume"]);
    assert!(output.contains("shared") && output.contains("resumed"), "{output}");
}

#[test]
fn setup_names_the_file_that_a_packaged_claude_desktop_reads() {
    let harness = Harness::open();
    let local = harness.desk.0.home().join("local");
    let folder = local.join("Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude");
    std::fs::create_dir_all(&folder).unwrap();
    let set = format!("set LOCALAPPDATA={}", windows_path(local));
    let output = batch(&harness, &[&set, "%a11y% setup claude-desktop"]);
    assert!(output.contains(&windows_path(folder.join("claude_desktop_config.json"))), "{output}");
}

#[test]
fn the_daemon_starts_ffmpeg_with_no_console_window() {
    let harness = Harness::open();
    let (tools, film) =
        (harness.desk.0.home().join("tools"), harness.desk.0.home().join("film.mp4"));
    std::fs::create_dir_all(&tools).unwrap();
    std::fs::copy(program("win32-fixture"), tools.join("ffmpeg.exe")).unwrap();
    let output = batch(
        &harness,
        &[
            &format!("set PATH={};%PATH%", windows_path(tools)),
            "%a11y% daemon stop",
            &format!("%a11y% record start --path {} -w Fixture", windows_path(&film)),
            "%a11y% record stop",
            "%a11y% daemon stop",
        ],
    );
    assert_eq!(std::fs::read_to_string(film).unwrap_or_default(), "no window", "{output}");
}
