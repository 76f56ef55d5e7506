//! Runs the manual's examples as written. A reply must contain the lines that the page shows.

use std::process::Command;

use a11y_tests::{App, Reply, TestDesktop, Toolkit, binary, office, root};
use regex::Regex;
use serde_json::json;

pub(crate) fn page(name: &str) -> String {
    std::fs::read_to_string(root().join(name)).unwrap()
}

/// Returns the code block in the page `name` that contains `part`.
pub(crate) fn block(name: &str, part: &str) -> String {
    let page = page(name);
    let found = page.split("```").skip(1).step_by(2).find(|block| block.contains(part));
    found.unwrap_or_else(|| panic!("{name} has no `{part}`")).split_once('\n').unwrap().1.to_owned()
}

fn bash(desk: &TestDesktop, line: &str) -> Command {
    let (mut command, own) = (desk.command("bash"), binary("a11y"));
    let path = format!("{}:{}", own.parent().unwrap().display(), std::env::var("PATH").unwrap());
    command.args(["-c", line]).envs([
        ("PATH", &*path),
        ("A11Y_CALLER", "reader"),
        ("password", "hunter2"),
    ]);
    command
}

/// Removes the parts that differ from one run to the next.
fn without_volatile_parts(text: &str) -> String {
    let volatile =
        Regex::new(r#" \[[ews]\d+\]| pid=\d+| at=[-,\d]+| focused|"/[^"]*/|(?m)^[.\d]+s "#)
            .unwrap();
    volatile.replace_all(text, "").into_owned()
}

#[track_caller]
fn assert_shows(reply: &str, wanted: &[&str]) {
    let reply = without_volatile_parts(reply);
    let mut lines = reply.lines();
    for line in wanted.iter().map(|line| without_volatile_parts(line)) {
        assert!(lines.any(|own| own == line), "wanted `{line}` in its place in:\n{reply}");
    }
}

/// Runs each command of a `console` block, or of an `sh` block, where each must succeed.
pub(crate) fn run_commands(desk: &TestDesktop, block: &str) {
    let is_command = |line: &&str| line.starts_with("$ ") || line.starts_with("a11y ");
    let lines: Vec<_> = block.lines().collect();
    for step in lines.chunk_by(|_, next| !is_command(next)) {
        let reply = Reply::of_command(&mut bash(desk, step[0].trim_start_matches("$ ")));
        assert!(!reply.is_error || step.len() > 1, "{}: {}", step[0], reply.text);
        assert_shows(&reply.text, &step[1..]);
    }
}

fn contacts() -> (App, TestDesktop) {
    let desk = TestDesktop::start();
    let app = desk.python("contacts.py", &[]);
    desk.cli("", &["wait", "-w", "contacts", "--no-daemon", "--timeout-ms", "60000"])
        .starts("present");
    (app, desk)
}

#[test]
fn the_readme_and_the_daemons_page() {
    for (name, part) in [("README.md", "a11y tree"), ("docs/daemon.md", "a11y click")] {
        let (app, desk) = contacts();
        run_commands(&desk, &block(name, part));
        app.logs("save");
    }
}

#[test]
fn a_flow_is_saved_and_the_flow_on_the_page_runs() {
    let (_app, desk) = contacts();
    let done = "a11y set '\"Full name\"' Ada -w contacts\na11y set '\"Password\"' hunter2 --confirm\na11y click '\"Save\"'";
    run_commands(&desk, done);
    run_commands(&desk, &block("docs/flows.md", "save_flow"));
    let (app, desk) = contacts();
    desk.write("contact.yaml", &block("docs/flows.md", "version: 1"));
    run_commands(&desk, &block("docs/flows.md", "--param"));
    let log = app.logs("save");
    assert!(
        ["name Zoë", "password hunter2"].iter().all(|line| log.contains(&line.to_string())),
        "{log:?}"
    );
}

#[test]
fn events_are_watched() {
    let ((_app, desk), example) = (contacts(), block("docs/events.md", "a11y watch"));
    let lines: Vec<_> = example.lines().collect();
    let watch = App::start(&mut bash(&desk, &format!("{} 2>&1", &lines[0][2..])));
    let mut output = watch.take_until("its start", |line| line.starts_with("watching"));
    for (action, sign) in [
        ("click '\"Subscribe\"'", "Subscribe"),
        ("set '\"Full name\"' Ada", "Ada"),
        ("click '\"Save\"'", "dialog"),
    ] {
        run_commands(&desk, &format!("a11y {action} -w contacts"));
        output.extend(watch.take_until(sign, |line| line.contains(sign)));
    }
    assert_shows(&output.join("\n"), &lines[1..]);
}

#[test]
fn each_selector_parses_and_the_config_file_loads() {
    let (_app, desk) = contacts();
    desk.write(".config/a11y/config.toml", &block("docs/settings.md", "deny_apps"));
    let page = page("docs/selectors.md");
    let rows = page
        .split("| selector |")
        .nth(1)
        .unwrap()
        .lines()
        .skip(2)
        .take_while(|row| !row.is_empty());
    let selectors =
        rows.flat_map(|row| row.split(" | ").next().unwrap().split('`').skip(1).step_by(2));
    // The other entries are fragments of a selector, use placeholders for roles, or need a ref.
    let whole: Vec<_> = selectors
        .filter(|own| {
            !own.ends_with('=') && !own.starts_with(['a', '^']) && !own.starts_with("e7 ")
        })
        .collect();
    for selector in &whole {
        desk.cli("", &["find", selector, "-w", "contacts"]).has(" in window \"Contact\"");
    }
    let audit = std::fs::read_to_string(desk.0.home().join("a11y.jsonl")).unwrap();
    assert!(whole.len() > 10 && audit.lines().count() == whole.len(), "{audit}");
}

#[test]
fn menus_and_a_private_desktop() {
    let desk = TestDesktop::start();
    let _work = desk.work(Toolkit::Gtk3, 3);
    desk.write("notes.txt", "Milk");
    desk.cli("", &["open", "mousepad", "--", "--line=1", "notes.txt"]).has("Milk");
    run_commands(&desk, &block("docs/apps-and-windows.md", "Word Wrap"));
    run_commands(&desk, &block("docs/desktops.md", "a11y headless"));
}

#[test]
fn sheets_and_long_text() {
    let name = "docs/tables-and-text.md";
    for parts in [&["a11y read", "a11y set"][..], &["select_text"]] {
        let desk = TestDesktop::start();
        office::skip_first_run(&desk, &[]);
        let file =
            if parts.len() > 1 { office::sheet(&desk, 10_000) } else { office::report(&desk) };
        let mut mcp = desk.mcp();
        mcp.open(&file, &[]).starts("changed: ");
        mcp.call("wait", json!({"until": "idle", "timeout_ms": 60_000}));
        parts.iter().for_each(|part| run_commands(&desk, &block(name, part)));
    }
}

/// This also covers the commands that need a desktop which no test has.
#[test]
fn every_command_in_the_manual_and_the_skill_has_only_flags_that_exist() {
    let pages = std::fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let others = ["README.md", "crates/a11y-cli/skill/SKILL.md"].map(|name| root().join(name));
    let (desk, command) = (
        TestDesktop::start(),
        Regex::new(r"(?m)(?:`|^\$ |^ *(?<bare>))a11y ([a-z_]+)([^`#\n]*)").unwrap(),
    );
    for path in pages.chain(others).filter(|path| path.extension().unwrap() == "md") {
        let page = std::fs::read_to_string(&path).unwrap();
        for (nth, part) in page.split("```").enumerate() {
            for found in command
                .captures_iter(part)
                .filter(|found| nth % 2 == 1 || found.name("bare").is_none())
            {
                let inner = found[3].split_whitespace().next().filter(|_| &found[2] == "desktop");
                let words: Vec<_> =
                    [&found[2]].into_iter().chain(inner).chain(["--help"]).collect();
                let help = desk.cli("", &words);
                let flags = found[3].split([' ', '[', ']']).take_while(|word| *word != "--");
                let mut flags = flags.filter(|word| word.starts_with("--"));
                let has = |flag| help.text.contains(flag);
                assert!(!help.is_error && flags.all(has), "{}: {}", path.display(), &found[0]);
            }
        }
    }
}
