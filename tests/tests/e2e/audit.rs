//! The audit log's ids and rotation, and `a11y stats`.

use a11y_tests::TestDesktop;
use serde_json::{Value, json};

fn lines_of(desk: &TestDesktop, name: &str) -> Vec<Value> {
    let text = std::fs::read_to_string(desk.0.home().join(name)).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn a_reply_has_the_id_of_its_lines() {
    let desk = TestDesktop::start();
    let _app = crate::tally(&desk, &["tally"]);
    let mut mcp = desk.mcp_with(&["--audit-log", "log"]);
    let steps = json!([{"tool": "click", "target": "'A'"}]);
    let run = mcp.call("run", json!({"window": "tally", "steps": steps, "caller": "clerk"}));
    let failure =
        mcp.call("click", json!({"window": "tally", "target": "'None'", "timeout_ms": 300}));
    let shell = |flags: &[&str]| desk.cli("", &[flags, &["--audit-log", "log"]].concat());
    let json_id = |flags: &[&str]| {
        serde_json::from_str::<Value>(&shell(flags).text).unwrap()["call_id"].take()
    };
    let plain = shell(&["apps"]);
    let ids = [
        run.result["_meta"]["call_id"].clone(),
        run.result["_meta"]["call_id"].clone(),
        failure.result["_meta"]["call_id"].clone(),
        plain.result.as_str().unwrap().trim().trim_start_matches("call_id: ").into(),
        json_id(&["apps", "--json", "--no-daemon"]),
        json_id(&["tree", "none", "--json"]),
    ];
    let lines = lines_of(&desk, "log");
    assert_eq!(Vec::from_iter(lines.iter().map(|line| line["id"].clone())), ids);
    assert!(ids[1] != ids[2] && !plain.text.contains("call_id"));
    assert!(lines[0]["step"] == true && lines[1]["caller"] == "clerk");
    assert!(lines[2]["ms"].as_f64() >= Some(300.0));
}

#[test]
fn several_processes_rotate_one_log_and_lose_no_line() {
    let desk = TestDesktop::start();
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                let mut mcp = desk.mcp_with(&["--audit-log", "log", "--audit-log-kb", "4"]);
                (0..40).for_each(|_| _ = mcp.call("apps", json!({})));
            });
        }
    });
    assert!(lines_of(&desk, "log").len() < 60 && !lines_of(&desk, "log.2").is_empty());
    desk.cli("", &["stats", "--audit-log", "log"]).has("120 calls in ");
}

#[test]
fn stats_reads_old_lines_too_and_says_what_it_could_not_read() {
    let desk = TestDesktop::start();
    let line = |verdict: &str, ms: &str| {
        format!(r#"{{"time":"2020-01-02T03:04:05.678Z","tool":"set","verdict":"{verdict}"{ms}}}"#)
    };
    let timed = [30, 10, 20].map(|ms| line("verified", &format!(",\"ms\":{ms}")));
    let log =
        desk.write("log", &format!("{}\r\n{}\n{{\"time\n", timed.join("\n"), line("timeout", "")));
    assert_eq!(
        desk.cli("", &["stats", &log]).text,
        "tool  verdict   calls  median ms  p95 ms  max ms\n\
         set   timeout       1          -       -       -\n\
         set   verified      3       20.0    30.0    30.0\n\
         4 calls in 1 file\nnot read: 1 line\n"
    );
    desk.cli("", &["stats", &log, "--since", "7d"]).starts("0 calls");
    desk.cli("", &["stats", &desk.write("other", "a,b\n")]).starts("error invalid_argument: ");
}
