//! Saving and running flows.

use a11y_desktop::{Code, Desktop, Flow, SaveOptions, Verdict};

use crate::{INVOICES, connect_with, fails};

#[test]
fn a_programs_actions_are_saved_without_refs_or_passwords_and_replay_on_another_desktop() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("pay.yaml");
    let connect = || {
        let (fake, desktop) = connect_with(Desktop::builder().confirm_all(), INVOICES);
        fake.on("Pay", |fake| fake.replace("3  invoices", "Paid"));
        (fake, desktop)
    };
    let (fake, desktop) = connect();
    let app = desktop.window("pid:1");
    app.locator("'Customer'").set("Zoë").unwrap();
    app.locator("'Key'").set("hunter22").unwrap();
    app.locator("row").has_text("INV-3").all().unwrap()[0].locator("button").click().unwrap();
    let saved = desktop.save_flow(&path, SaveOptions::default()).unwrap();
    let text = std::fs::read_to_string(&path).unwrap();
    assert!(!text.contains("hunter22") && !text.contains("unsaved"), "{saved}\n{text}");
    fails(desktop.save_flow(&path, SaveOptions::default()), Code::InvalidArgument, &["overwrite"]);

    let (other, desktop) = connect();
    fails(desktop.run(&path), Code::InvalidArgument, &[&saved.params[0]]);
    let report = desktop.run(Flow::new(&path).param(&saved.params[0], "hunter22")).unwrap();
    assert_eq!(other.log(), fake.log());
    let verdicts: Vec<_> = report.steps.iter().map(|step| step.verdict.unwrap()).collect();
    assert_eq!(verdicts, [Verdict::Verified, Verdict::Sent, Verdict::Verified]);
}

#[test]
fn a_run_gives_what_its_steps_read_and_a_failure_says_that_earlier_steps_were_sent() {
    let folder = tempfile::tempdir().unwrap();
    let (path, junit) = (folder.path().join("flow.yaml"), folder.path().join("report.xml"));
    let steps = "version: 1\nsteps:\n  - {tool: set, target: checkbox, value: true}\n  - {tool: read, target: '\"${field}\"'}\n";
    std::fs::write(&path, steps).unwrap();
    let flow = |field| Flow::new(&path).window("pid:1").param("field", field);
    let (_fake, desktop) = connect_with(Desktop::builder(), INVOICES);
    assert_eq!(desktop.run(flow("Customer")).unwrap().steps[1].text.as_deref(), Some("Ada"));
    let error = fails(desktop.run(flow("Supplier").junit(&junit)), Code::Drift, &["step 2 of 2"]);
    assert!(error.was_sent() && std::fs::read_to_string(junit).unwrap().contains("<failure"));
}
