//! A flow for each row of a CSV file, and the schema of flows.

use a11y_tests::rows::{FLOW, RowsJob, Tally};
use a11y_tests::{Reply, TestDesktop, root};

#[test]
fn runs_that_are_killed_lose_no_row_and_double_none() {
    const KILLS: usize = 4;
    let job = RowsJob::start(24, FLOW);
    job.kill_runs(KILLS, 7);
    job.finish(&[]).has("of 24 rows: ").has("results.csv");
    let tally = job.audit();
    assert!(tally.in_doubt <= KILLS && tally.done >= 23 - KILLS, "{tally:?}");
}

#[test]
fn the_schema_takes_the_manuals_flows_and_refuses_wrong_steps() {
    let desk = TestDesktop::start();
    let schema = desk.write("schema.json", &desk.cli("", &["schema"]).text);
    let is_valid = |flow: &str| {
        let (mut command, path) =
            (desk.python_command("validate_flow.py", &[]), desk.write("flow.yaml", flow));
        let verdict = Reply::of_command(command.args([&schema, &path])).text.trim().to_owned();
        assert!(verdict == "valid" || verdict.starts_with("invalid"), "{verdict}");
        verdict == "valid"
    };
    for page in ["docs/flows.md", "docs/rows.md"] {
        let page = std::fs::read_to_string(root().join(page)).unwrap();
        let blocks = page.split("```yaml\n").skip(1).map(|rest| rest.split("```").next().unwrap());
        blocks.for_each(|flow| assert!(is_valid(flow), "{flow}"));
    }
    for step in [
        "{tool: clik}",
        "{tool: set, value: x}",
        "{tool: click, target: a, into: b}",
        "{tool: pause, ms: soon}",
    ] {
        assert!(!is_valid(&format!("version: 1\nsteps:\n- {step}")), "{step}");
    }
}

#[test]
fn three_shards_together_enter_each_row_once() {
    let job = RowsJob::start(20, FLOW);
    job.run_in_shards(3);
    assert_eq!(job.audit(), Tally { done: 19, rejected: 1, ..Tally::default() });
}
