//! A flow for each row of a CSV file. The witness is the fake app's own list of orders.

use std::cell::RefCell;
use std::sync::Arc;

use a11y_core::{Cancel, Fields};
use a11y_fake::Fake;
use insta::assert_snapshot;
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::{Folder, has};

const APP: &str = r#"
    window "Orders" app=erp
      textbox "Customer"
      textbox "Amount"
      button "Submit"
      button "Print"
      text "Ready" id=status
      text "End"
"#;
const COMPLAINT: &str =
    "text \"End\"\n    dialog \"Error\" modal\n      text \"Not now\"\n      button \"OK\"";
const FLOW: &str = r#"version: 1
window: erp
steps:
  - {tool: set, target: textbox "Customer", value: "${customer}"}
  - {tool: set, target: textbox "Amount", value: "${amount}"}
  - {tool: click, target: button "Submit", expect: "text[name^=Receipt]"}
  - {tool: read, target: "text[name^=Receipt]", into: receipt}
on_error:
  - {tool: click, target: dialog button "OK", if: dialog "Error"}
"#;

/// The customer's name decides how it answers.
struct Erp {
    fake: Fake,
    orders: Arc<Mutex<Vec<String>>>,
    folder: Folder,
}

impl Erp {
    fn new(flow: &str, rows: &str) -> Self {
        let (fake, orders) = (Fake::new(APP), Arc::<Mutex<Vec<String>>>::default());
        let (status, held_back) =
            (Arc::new(Mutex::new("Ready".to_owned())), Arc::<Mutex<Option<String>>>::default());
        let show = move |fake: &Fake, text: String| {
            fake.replace(&std::mem::replace(&mut *status.lock(), text.clone()), &text)
        };
        let (own, held, show_now) = (orders.clone(), held_back.clone(), show.clone());
        fake.on("Submit", move |fake| {
            let mut tree = fake.view().tree;
            tree.load(tree.ids(), Fields::VALUE, fake).unwrap();
            let mut values = tree.ids().filter_map(|id| tree[id].value.clone());
            let customer = values.next().unwrap_or_default();
            let mut orders = own.lock();
            if customer != "Refused" {
                orders.push(customer.clone());
            }
            let receipt = format!("Receipt {:03}", orders.len());
            match &*customer {
                "Silent" => {}
                "Refused" | "Warned" => {
                    *held.lock() = (customer == "Warned").then_some(receipt);
                    fake.replace("text \"End\"", COMPLAINT)
                }
                _ => show_now(fake, receipt),
            }
        });
        fake.on("OK", move |fake| {
            fake.replace(COMPLAINT, "text \"End\"");
            held_back.lock().take().into_iter().for_each(|receipt| show(fake, receipt));
        });
        fake.on("Print", |fake| fake.replace("text \"End\"", COMPLAINT));
        Self { fake, orders, folder: Folder::with(&[("flow.yaml", flow), ("rows.csv", rows)]) }
    }

    fn arguments(more: Value) -> Value {
        let mut arguments = json!({"path": "flow.yaml", "each": "rows.csv", "out": "out.csv"});
        arguments.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        arguments
    }

    fn run(&self, more: Value) -> String {
        self.folder.call(&self.fake, "run", Self::arguments(more))
    }

    fn orders(&self) -> Vec<String> {
        self.orders.lock().clone()
    }

    fn statuses(&self) -> Vec<String> {
        statuses(&self.folder.read("out.csv"))
    }
}

fn statuses(results: &str) -> Vec<String> {
    results
        .lines()
        .skip(1)
        .map(|line| line.split(',').nth(3).unwrap().trim_matches('"').to_owned())
        .collect()
}

#[test]
fn each_row_gets_its_receipt_and_no_text_becomes_a_formula() {
    let erp = Erp::new(
        FLOW,
        "Orders\n\nCustomer;AMOUNT;Status;Password\n=Ada();007;new;hunter2\n;;;\n\"Grace; H\";-1,5;;\n",
    );
    let progress = RefCell::new(Vec::new());
    let reply = erp.folder.call_until(
        &erp.fake,
        "run",
        Erp::arguments(json!({})),
        Cancel::default(),
        &|line| progress.borrow_mut().push(line),
    );
    assert_snapshot!(reply, @r#"
    2 rows done
    the results are in "out.csv"
    the header is on line 3; what is above it is not entered
    columns that the flow does not use: "Status", "Password"
    "#);
    assert_snapshot!(erp.folder.read("out.csv"), @r#"
    Customer;AMOUNT;Status (input);Password;receipt;status;error
    '=Ada();007;new;••••;Receipt 001;done;
    "Grace; H";"-1,5";"";"";"Receipt 002";"done";""
    "#);
    assert_eq!(erp.orders(), ["=Ada()", "Grace; H"]);
    assert_eq!(progress.take(), ["row 1 of 2: done; 1 s left", "row 2 of 2: done"]);
    has(&erp.run(json!({"resume": true})), &["2 rows done, 0 of them in this run"]);
    has(&erp.run(json!({"overwrite": true})), &["some of these rows have been entered"]);
    assert_eq!(erp.orders().len(), 2);
    assert_eq!(erp.folder.0.path().read_dir().unwrap().count(), 3);
}

#[test]
fn a_rejected_row_is_tried_again_and_one_in_doubt_waits_for_a_person() {
    let erp = Erp::new(FLOW, "customer,amount\nAda,1\nRefused,2\nWarned,3\nSilent,4\nGrace,5\n");
    has(
        &erp.run(json!({})),
        &["error drift: of 5 rows: 1 done, 1 rejected, 3 pending", "stopped: at row 2; keep_going"],
    );
    assert!(erp.fake.elapsed().as_secs() < 5, "it has waited for a receipt after the refusal");
    has(
        &erp.run(json!({"resume": true, "keep_going": true, "junit": "rows.xml"})),
        &[
            "error in_doubt: of 5 rows: 1 done, 1 rejected, 2 in_doubt, 1 pending",
            "stopped: at row 4; the app has not answered",
            "row 2 rejected: step 3, at line 6: the app says \"Error: Not now\"\n",
            "row 3 in_doubt: step 3, at line 6: the app says \"Error: Not now\", but it then showed what",
        ],
    );
    assert_eq!(erp.statuses(), ["done", "rejected", "in_doubt", "in_doubt", "pending"]);
    has(&erp.folder.read("rows.xml"), &[r#"tests="5" failures="1" errors="2" skipped="1""#]);

    let resume = |decisions: &[&str]| {
        erp.run(json!({"resume": true, "keep_going": true, "decide": decisions}))
    };
    has(&resume(&[]), &["error in_doubt: of 5 rows: 2 done, 1 rejected, 2 in_doubt"]);
    assert_eq!(erp.orders(), ["Ada", "Warned", "Silent", "Grace"]);
    has(&resume(&["1=retry"]), &["row 1 is done, and decide is only for a row in doubt"]);
    has(&resume(&["6=done"]), &["from 1 to 5"]);
    has(&resume(&["3=done", "4=retry"]), &["3 done, 1 rejected, 1 in_doubt"]);
    assert_eq!(erp.orders(), ["Ada", "Warned", "Silent", "Grace", "Silent"]);
}

#[test]
fn an_error_after_the_row_was_taken_is_no_rejection() {
    let print = "  - {tool: click, target: button \"Print\", expect: text \"Printed\"}\non_error:";
    let erp = Erp::new(&FLOW.replace("on_error:", print), "customer,amount\nAda,1\n");
    erp.run(json!({}));
    erp.run(json!({"resume": true}));
    has(&erp.folder.read("out.csv"), &["Receipt 001"]);
    assert_eq!(erp.statuses(), ["in_doubt"]);
    assert_eq!(erp.orders(), ["Ada"]);
}

#[test]
fn a_form_that_on_error_would_close_is_no_rejection_when_it_changes() {
    let flow = FLOW
        .replace("expect: \"text[name^=Receipt]\"", "expect: text \"Saved\"")
        .replace(
            "dialog button \"OK\", if: dialog \"Error\"",
            "text \"End\", if: window \"Orders\"",
        )
        .replace("tool: click, target: text", "tool: read, target: text");
    let erp = Erp::new(&flow, "customer,amount\nAda,1\n");
    erp.run(json!({}));
    erp.run(json!({"resume": true}));
    assert_eq!(erp.statuses(), ["in_doubt"]);
    assert_eq!(erp.orders(), ["Ada"]);
}

#[test]
fn a_dialog_that_on_error_dismisses_is_no_rejection_until_a_row_has_succeeded() {
    let wrong = FLOW.replace("expect: \"text[name^=Receipt]\"", "expect: text \"Saved\"");
    let erp = Erp::new(&wrong, "customer,amount\nWarned,1\nWarned,2\n");
    erp.run(json!({}));
    has(&erp.folder.read("out.csv"), &["no row has succeeded in this run"]);
    erp.run(json!({"resume": true, "decide": ["1=done"]}));
    erp.run(json!({"resume": true}));
    assert_eq!(erp.statuses(), ["done", "in_doubt"]);
    assert_eq!(erp.orders().len(), 2);

    let erp = Erp::new(&wrong, "customer,amount\nWarned,1\nWarned,2\n");
    let decided = "customer,amount,receipt,status,error\nWarned,1,,done,\nWarned,2,,pending,\n";
    std::fs::write(erp.folder.0.path().join("out.csv"), decided).unwrap();
    erp.run(json!({"resume": true}));
    assert_eq!(erp.statuses(), ["done", "in_doubt"]);

    let erp = Erp::new(FLOW, "customer,amount\nRefused,1\nAda,2\n");
    erp.run(json!({"keep_going": true}));
    assert_eq!(erp.statuses(), ["rejected", "done"]);
    erp.run(json!({"resume": true}));
    assert_eq!(erp.statuses(), ["rejected", "done"]);
}

#[test]
fn the_file_says_in_doubt_before_anything_that_may_enter_the_row_is_sent() {
    let marked = FLOW.replace("expect:", "submits: true, expect:");
    for (flow, while_filling_in) in [(FLOW, "in_doubt"), (&marked, "pending")] {
        let (erp, seen) =
            (Erp::new(flow, "customer,amount\nAda,1\n"), Arc::<Mutex<Vec<String>>>::default());
        for name in ["Customer", "Submit"] {
            let (path, seen) = (erp.folder.0.path().join("out.csv"), seen.clone());
            erp.fake.on(name, move |_| {
                seen.lock().extend(statuses(&std::fs::read_to_string(&path).unwrap()))
            });
        }
        erp.run(json!({}));
        seen.lock().dedup();
        assert_eq!(seen.lock().first().unwrap(), while_filling_in);
        assert_eq!(seen.lock().last().unwrap(), "in_doubt");
    }
}

#[test]
fn a_row_that_fails_before_its_form_is_submitted_is_safe_to_run_again() {
    let rows = format!("customer,amount\n{}", "Ada,1\n".repeat(12));
    let erp = Erp::new(FLOW, &rows);
    erp.fake.replace("\"Amount\"", "\"Sum\"");
    has(
        &erp.run(json!({"keep_going": true})),
        &["10 failed, 2 pending", "10 rows in a row have failed", "out-row-1-step-2.txt"],
    );
    erp.fake.replace("\"Sum\"", "\"Amount\"");
    has(&erp.run(json!({"resume": true})), &["12 rows done"]);
    assert_eq!(erp.orders().len(), 12);
}

#[test]
fn a_resumed_run_first_closes_the_dialog_that_a_killed_one_has_left() {
    let (erp, cancel) = (Erp::new(FLOW, "customer,amount\nAda,1\nGrace,2\n"), Cancel::default());
    let reply =
        erp.folder.call_until(&erp.fake, "run", Erp::arguments(json!({})), cancel.clone(), &|_| {
            cancel.cancel()
        });
    has(&reply, &["1 done, 1 pending", "cancelled"]);
    erp.fake.replace("text \"End\"", COMPLAINT);
    has(&erp.run(json!({"resume": true})), &["2 rows done, 1 of them in this run"]);
    assert_eq!(erp.orders(), ["Ada", "Grace"]);
}

#[test]
fn a_changed_input_is_not_resumed() {
    let rows = "customer,amount\nAda,007\nRefused,2\nGrace,3\n";
    let erp = Erp::new(FLOW, rows);
    has(&erp.run(json!({"resume": true})), &["nothing to resume"]);
    erp.run(json!({}));
    erp.fake.log();
    for (changed, cause) in [
        (rows.replace("007", "7"), r#"in row 1, "amount" is "7", and the results have "007""#),
        (rows.replace("Ada,007\n", ""), "in row 1"),
        (format!("{rows}Alan,4"), "it has 4 rows, and the results have 3"),
        (rows.replace("amount", "amount,note"), "should have the columns"),
    ] {
        erp.folder.write("rows.csv", &changed);
        has(&erp.run(json!({"resume": true})), &["the input is not the one", cause]);
    }
    assert_eq!(erp.fake.log(), [""; 0]);
}

#[test]
fn the_whole_file_is_checked_before_the_first_row() {
    let pausing = FLOW.replace("on_error:", "  - {tool: pause, ms: '${amount}'}\non_error:");
    for (rows, arguments, cause) in [
        ("customer,amount\nAda,1\nGrace,soon\n", json!({}), "line 3 (row 2)"),
        ("customer,amount\nAda,1\nTotal\n", json!({}), "it looks like a row of totals"),
        ("customer,amount\nAda,1\nGrace\n", json!({}), "it ends before the column amount"),
        ("customer,amout\nAda,1\n", json!({}), "no column is named amount"),
        ("customer,amount,Amount\nAda,1,2\n", json!({}), "columns 2 and 3 are both named amount"),
        (
            "customer,amount\nAda,1\n",
            json!({"params": {"amount": "1"}}),
            "also given as a parameter",
        ),
        ("customer,amount\n", json!({}), "no row under its header"),
        (
            "customer,amount\nAda,1\n",
            json!({"out": "rows.csv", "overwrite": true}),
            "different files",
        ),
        (
            "customer,amount\nAda,1\n",
            json!({"out": "./rows.csv", "overwrite": true}),
            "another file",
        ),
        ("customer,amount\nAda,1\n", json!({"out": null}), "each needs out"),
        (
            "customer,amount\nAda,1\n",
            json!({"check": true}),
            "checked the flow and 1 row; nothing was run",
        ),
    ] {
        let erp = Erp::new(&pausing, rows);
        has(&erp.run(arguments), &[cause]);
        assert!(
            erp.fake.log().is_empty()
                && !erp.folder.has("out.csv")
                && erp.folder.read("rows.csv") == rows
        );
    }
}

#[test]
fn two_runs_never_share_results() {
    let (erp, second) =
        (Erp::new(FLOW, "customer,amount\nAda,1\nGrace,2\n"), RefCell::new(String::new()));
    let intrude = |_| *second.borrow_mut() = erp.run(json!({"resume": true}));
    erp.folder.call_until(&erp.fake, "run", Erp::arguments(json!({})), Cancel::default(), &intrude);
    has(&second.take(), &["error leased: another run is writing"]);
    assert_eq!(erp.orders(), ["Ada", "Grace"]);
}

const TYPING_FLOW: &str =
    "version: 1\nwindow: erp\nsteps:\n  - {tool: type, text: '${customer}'}\n";

#[test]
fn a_value_that_would_spill_into_the_next_field_or_cell_is_refused() {
    let in_cell = TYPING_FLOW.replace("type, text", "set, target: table, range: B2, value");
    for flow in [TYPING_FLOW, &in_cell] {
        let erp = Erp::new(flow, "customer\nAda\n\"12 Elm St\nSpringfield\"\n");
        has(&erp.run(json!({})), &["(row 2): customer has a tab or a line break"]);
        assert_eq!(erp.fake.log(), [""; 0]);
    }
}

#[test]
fn a_row_is_not_typed_into_a_dialog_that_was_left_open() {
    let erp = Erp::new(TYPING_FLOW, "customer,a,b\nAda,,\n");
    erp.fake.replace("text \"End\"", COMPLAINT);
    has(&erp.run(json!({})), &["would get the keys"]);
    assert_eq!((erp.statuses(), erp.fake.log()), (vec!["failed".to_owned()], Vec::new()));
}

#[test]
fn a_row_whose_submission_was_skipped_is_not_done() {
    let flow = FLOW.replace(r#"expect: "text[name^=Receipt]""#, "submits: true, if: dialog");
    let erp =
        Erp::new(&flow.replace("text[name^=Receipt]", "text 'Ready'"), "customer,amount\nAda,1\n");
    has(&erp.run(json!({})), &["step 3 submits the row, and was skipped"]);
    assert_eq!((erp.statuses(), erp.orders()), (vec!["failed".to_owned()], Vec::new()));
}

#[test]
fn earlier_results_are_no_input_where_that_would_repeat_or_change_a_row() {
    for (row, problem) in [("Ada,1,done,", "it is done"), ("'=Ada,1,failed,", "the real value")] {
        let erp = Erp::new(FLOW, &format!("customer,amount,status,error\n{row}\n"));
        has(&erp.run(json!({})), &[problem]);
        assert_eq!(erp.orders(), [""; 0]);
    }
}

#[test]
fn a_shard_resumes_only_its_own_results_and_may_be_empty() {
    let erp = Erp::new(FLOW, "customer,amount\nAda,1\nGrace,2\nAlan,3\n");
    has(&erp.run(json!({"shard": "1/2"})), &["2 rows done", "shard 1/2 has 2 of 3 rows"]);
    for shard in ["2/2", "1/3", ""] {
        has(&erp.run(json!({"shard": shard, "resume": true})), &["no row was run"]);
    }
    has(&erp.run(json!({"shard": "2/2", "overwrite": true})), &["may be another shard's"]);
    for resume in [false, true] {
        has(
            &erp.run(json!({"shard": "4/4", "out": "none.csv", "resume": resume})),
            &["0 rows done"],
        );
    }
    assert_eq!(erp.orders(), ["Ada", "Alan"]);
}

#[test]
fn the_flows_of_a_folder_are_dealt_out_to_the_shards() {
    let flow = |name: &str| FLOW.replace("${customer}", name).replace("${amount}", "1");
    let (erp, [a, b, c]) = (Erp::new(FLOW, ""), ["A", "B", "C"].map(flow));
    let folder = Folder::with(&[("a.yaml", &a), ("b.yaml", &b), ("c.yaml", &c)]);
    let run = |path, shard| folder.call(&erp.fake, "run", json!({"path": path, "shard": shard}));
    has(&run(".", "2/2"), &["1 flow passed"]);
    has(&run(".", "1/2"), &["2 flows passed"]);
    has(&run("a.yaml", "1/2"), &["shard needs each"]);
    assert_eq!(erp.orders(), ["B", "A", "C"]);
}

#[test]
fn a_takeover_stops_the_rows_and_leaves_none_in_doubt() {
    let erp = Erp::new(FLOW, "customer,amount\nAda,1\nGrace,2\n");
    erp.fake.take_over(true);
    has(&erp.run(json!({"keep_going": true})), &["user_active", "has taken over"]);
    erp.fake.take_over(false);
    erp.run(json!({"resume": erp.folder.has("out.csv")}));
    assert_eq!(erp.orders(), ["Ada", "Grace"]);
}
