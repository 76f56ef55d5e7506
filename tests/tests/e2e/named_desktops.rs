//! `a11y desktop`, and `--desktop`.

use std::path::Path;
use std::process::Command;

use a11y_desktop::{Code, Desktop};
use a11y_tests::named::{NamedDesktop, kill};
use a11y_tests::{App, Reply, TestDesktop, eventually};
use serde_json::json;

#[test]
fn a_command_a_server_and_the_library_reach_it_and_not_their_own_desktop() {
    let desk = TestDesktop::start();
    let (own, named) =
        (crate::tally(&desk, &["tally"]), NamedDesktop::start(&desk, &["--size", "900x700"]));
    let app = named.python("tally.py", &["tally"]);
    named.cli(&["apps"]).has("900").has("700").lacks(&own.pid().to_string());

    let button = named.cli(&["find", "button 'A'", "-w", "tally"]).ref_after("button");
    named.cli(&["click", &button]);
    Reply::of_command(
        desk.a11y("", &["click", "'B'", "-w", "tally"]).env("A11Y_DESKTOP", &named.name),
    );
    desk.mcp_with(&["--desktop", &named.name])
        .call("click", json!({"target": "'C'", "window": "tally"}));
    let library = Desktop::builder().desktop(&named.name).build().unwrap();
    library.window("tally").locator("button 'D'").click().unwrap();
    drop(library);
    assert_eq!(app.logs("click D"), ["click A", "click B", "click C", "click D"]);

    named.manage("start", &[]).starts("error invalid_argument: ").has("running already");
    let traces = named.traces();
    named.manage("stop", &[]).starts("stopped ");
    assert!(traces.are_gone() && named.info().is_none(), "{:?}", traces.processes());
    named.cli(&["click", "'E'", "-w", "tally"]).starts("error no_desktop: ").has("desktop start");
    assert_eq!(
        Desktop::builder().desktop(&named.name).build().unwrap_err().code(),
        Code::NoDesktop
    );
    desk.cli("", &["click", "'F'", "-w", "tally", "--desktop", ""])
        .starts("error invalid_argument");
    desk.cli("", &["click", "'G'", "-w", "tally"]);
    assert_eq!(own.logs("click G"), ["click G"]);
}

#[test]
fn stopping_ends_what_was_started_there_and_not_what_only_has_its_variables() {
    let desk = TestDesktop::start();
    let named = NamedDesktop::start(&desk, &[]);
    let variables = named.manage("run", &["--", "env", "-0"]).text;
    let variables = variables.split('\0').filter_map(|pair| pair.split_once('='));
    let unrelated = App::start(Command::new("sleep").arg("600").envs(variables));
    let hiding = "trap '' TERM; env -i setsid sleep 600 >/dev/null 2>&1 & echo $!";
    let hidden = named.manage("run", &["--", "sh", "-c", hiding]).text;
    let is_running = |pid: &str| Path::new(&format!("/proc/{}/exe", pid.trim())).exists();
    assert!(is_running(&hidden));
    named.manage("stop", &[]).starts("stopped ");
    assert!(!is_running(&hidden) && is_running(&unrelated.pid().to_string()));
}

#[test]
fn a_home_is_kept_if_asked_and_an_app_can_still_save_to_it_at_the_end() {
    let desk = TestDesktop::start();
    let named = NamedDesktop::start(&desk, &["--keep"]);
    let saving = "trap 'xprop -root >/dev/null && echo saved >~/state; exit' TERM; echo ready; sleep 600 & wait";
    let app = App::start(&mut named.command("run", &["--", "sh", "-c", saving]));
    app.logs("ready");
    let home = named.info().unwrap()["home"].as_str().unwrap().to_owned();
    let second = NamedDesktop::existing(&desk, &format!("{}-2", named.name));
    second.manage("start", &["--home", &home]).starts("error ").has("has that home folder");
    for (flags, state) in [(&[][..], ""), (&["--keep"], "saved\n")] {
        named.manage("stop", &[]).starts("stopped ");
        named.manage("start", flags).starts("started ");
        assert_eq!(named.manage("run", &["--", "sh", "-c", "cat ~/state"]).text, state);
    }
}

#[test]
fn the_users_settings_apply_there_and_their_audit_log_stays_in_their_own_home() {
    let desk = TestDesktop::start();
    let named = NamedDesktop::start(&desk, &[]);
    let app = named.python("tally.py", &["tally"]);
    std::fs::create_dir_all(desk.0.home().join(".config/a11y")).unwrap();
    desk.write(".config/a11y/config.toml", "read_only = true\naudit_log = '~/calls.jsonl'");
    named.cli(&["click", "'A'", "-w", "tally"]).starts("error denied: ");
    assert!(desk.0.home().join("calls.jsonl").exists() && app.peek().is_empty());
}

#[test]
fn nothing_is_left_when_its_holder_or_its_display_is_killed() {
    let desk = TestDesktop::start();
    for victim in ["holder", "Xvfb"] {
        let named = NamedDesktop::start(&desk, &[]);
        let (_app, traces) = (named.python("tally.py", &["tally"]), named.traces());
        let server = traces.processes().into_iter().find(|(_, name)| name == victim);
        kill(server.map_or(named.info().unwrap()["pid"].as_u64().unwrap() as u32, |(pid, _)| pid));
        eventually("it to end", || (traces.are_gone() && named.info().is_none()).then_some(()));
        named.manage("start", &[]).starts("started ");
    }
}

#[test]
fn a_sign_in_just_before_the_end_is_there_at_the_next_start() {
    let desk = TestDesktop::start();
    let (site, chromium) =
        (App::start(&mut desk.python_command("cookie_site.py", &[])), desk.chromium());
    let url = format!("http://localhost:{}/", site.take_until("its port", |_| true).concat());
    for cookie in ["None", "user=ada"] {
        let named = NamedDesktop::start(&desk, &["--keep"]);
        let _browser = App::start(named.command("run", &["--"]).args(&chromium).arg(&url));
        assert!(site.logs("/loaded user=ada").contains(&format!("/ {cookie}")));
        named.manage("stop", &[]).starts("stopped ");
    }
}

#[test]
fn a_client_that_strips_the_environment_does_not_lose_the_desktops_name() {
    let script = r#"env -i "$0" apps --no-daemon; exit"#;
    let mut agent = crate::in_container();
    agent.args(["sh", "-c", script]).arg(a11y_tests::binary("a11y"));
    agent.env_clear().env("PATH", "/usr/bin:/bin").env("A11Y_DESKTOP", "never-started");
    Reply::of_command(&mut agent).has("no desktop named never-started");
}
