use std::collections::HashMap;

use a11y_engine::{Caller, ReadOptions, TargetSpec, TreeOptions};
use insta::assert_snapshot;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{Bench, at, text};

const INVOICES: &str = r#"
    window "W"
      table id=t
        | No | State | Do |
        | INV-1 | open | button "Pay" id=a1 | id=r1
        | INV-2 | open | button "Pay" id=a2 | id=r2
"#;

fn read(bench: &Bench, target: &str) -> String {
    text(bench.call().read(&at(target), &ReadOptions::default()))
}

#[test]
fn a_ref_follows_its_record_into_a_rebuilt_row() {
    let bench = Bench::new(INVOICES);
    bench.fake.show(
        r#"
        window "W"
          table id=t
            | No | State | Do |
            | INV-2 | late | button "Pay" id=b2 | id=s2
            | INV-3 | open | button "Pay" id=b3 | id=s3
    "#,
    );
    assert_snapshot!([bench.tree(), bench.click("e3")].join("\n"), @r#"
    window "W" [w1] app=app pid=1
      table 2 rows, 3 columns [e1]
        | No | State | Do |
        | INV-2 | late | button "Pay" [e5] | [e4]
        | INV-3 | open | button "Pay" [e7] | [e6]
    error stale: e3 was button "Pay", which is gone or hidden
    near: button "Pay" [e5] in row | INV-2 | late | button "Pay" [e5] | [e4]
    near: button "Pay" [e7] in row | INV-3 | open | button "Pay" [e7] | [e6]
    next: read the window again, or use a selector
    "#);
    bench.click("e5");
    bench.sent(&["Activate b2"]);
}

#[test]
fn a_recycled_row_is_another_element() {
    let bench = Bench::new(INVOICES);
    bench.fake.replace("INV-1", "INV-9");
    assert_snapshot!([bench.click("e3"), bench.tree()].join("\n"), @r#"
    error stale: e3 was button "Pay", which now shows something else
    near: button "Pay" [e7] in row | INV-9 | open | button "Pay" [e7] | [e6]
    near: button "Pay" [e5] in row | INV-2 | open | button "Pay" [e5] | [e4]
    next: read the window again, or use a selector
    window "W" [w1] app=app pid=1
      table 2 rows, 3 columns [e1]
        | No | State | Do |
        | INV-9 | open | button "Pay" [e7] | [e6]
        | INV-2 | open | button "Pay" [e5] | [e4]
    "#);
    bench.sent(&[]);
}

#[test]
fn like_controls_with_no_row_are_known_by_the_text_before_them() {
    let bench = Bench::new(
        "window\n text \"Ada\"\n text \"open\"\n button \"Pay\" id=a\n text \"Bob\"\n text \"open\"\n button \"Pay\" id=b",
    );
    bench.fake.replace("Ada", "Eve");
    assert!(read(&bench, "e1").starts_with("error stale"));
    assert!(read(&bench, "e2").contains("id: \"b\""));
}

#[test]
fn a_ref_does_not_follow_without_certainty() {
    for (before, after) in [
        // Another page of a wizard.
        (
            "window\n button \"Next\" id=a",
            "window\n button \"Next\" id=a hidden\n button \"Next\" id=b",
        ),
        // Two heirs, or two that could be the ancestor.
        ("window\n button \"Go\" id=a", "window\n button \"Go\" id=b\n button \"Go\" id=c"),
        ("window\n button \"Go\" id=a\n button \"Go\" id=b", "window\n button \"Go\" id=c"),
        // The same question about something else.
        (
            "window\n text \"Delete a?\"\n button \"Yes\" id=a",
            "window\n text \"Delete b?\"\n button \"Yes\" id=b",
        ),
        (
            "window id=w\ndialog id=d\n button \"Yes\" id=a",
            "window id=w\ndialog id=e\n button \"Yes\" id=b",
        ),
    ] {
        let bench = Bench::new(before);
        bench.fake.show(after);
        assert!(bench.click("e1").starts_with("error stale"), "{after}");
        bench.sent(&[]);
    }
}

#[test]
fn a_ref_keeps_an_element_that_is_renamed_or_hidden_for_a_while() {
    let bench = Bench::new("window\n button \"Play\" id=a");
    bench.fake.replace("\"Play\"", "\"Pause\" hidden");
    assert!(read(&bench, "e1").starts_with("error stale"));
    bench.fake.replace(" hidden", "");
    assert!(read(&bench, "[e1]").starts_with("button \"Pause\" [e1]"));
}

#[test]
fn an_element_in_a_window_that_was_made_anew_gets_a_ref_that_works() {
    let bench = Bench::new("window id=old\n button \"Play\" id=a");
    bench.fake.replace("id=old", "id=new");
    let tree = text(bench.call().tree(&crate::window("pid:1"), &Default::default()));
    assert!(tree.ends_with("button \"Play\" [e2]"), "{tree}");
    assert!(read(&bench, "e2").starts_with("button \"Play\" [e2]"));
    assert!(read(&bench, "e1").starts_with("error stale"));
}

#[test]
fn a_short_lived_caller_has_every_ref_refused() {
    let bench = Bench { caller: Caller::shell_command(Default::default()), ..Bench::new(INVOICES) };
    assert_snapshot!(bench.click("e3"), @r#"
    error stale: e3 is from an earlier command, and with no daemon refs end with theirs
    next: use the role and name as a selector, with -w for the window
    "#);
    bench.sent(&[]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    /// Each frame deals some records out to some of a pool of widgets, as a virtual list does.
    #[test]
    fn a_ref_never_comes_to_mean_another_record(
        frames in prop::collection::vec((Just(vec![0, 1, 2, 3, 4, 5]).prop_shuffle(), 0..3usize, 1..5usize), 2..8),
    ) {
        let bench = Bench::new("window id=w");
        let mut meant = HashMap::new();
        for (records, first_widget, shown) in frames {
            let row = |(record, widget)| format!("  | INV-{record} | button \"Pay\" id=b{widget} | id=r{widget}\n");
            let rows: String = records.iter().zip(first_widget..).take(shown).map(row).collect();
            bench.fake.show(&format!("window id=w\n table id=t\n  | No | Do |\n{rows}"));
            let elements = bench.call().tree(&TargetSpec::default(), &TreeOptions::default()).unwrap().elements;
            let in_rows = elements.iter().filter(|element| matches!(element.role, "row" | "button"));
            for (nth, reference) in in_rows.filter_map(|element| element.reference.clone()).enumerate() {
                let meaning = (records[nth / 2], nth % 2);
                prop_assert_eq!(*meant.entry(reference).or_insert(meaning), meaning);
            }
        }
    }
}

#[test]
fn a_row_with_the_same_customer_and_another_code_is_another_record() {
    let bench = Bench::new(
        "window\n table\n  | A | B | C |\n  | Ada | INV-1 | button \"Pay\" | id=a\n  | Bob | INV-2 | x | id=b",
    );
    bench.fake.replace("INV-1", "INV-7");
    assert!(bench.click("e3").starts_with("error stale"));
    bench.sent(&[]);
}

#[test]
fn a_remembered_row_is_asked_about_before_it_is_acted_on() {
    let mut bench = Bench::new(
        "window\n table\n  | A | B |\n  | INV-1 | button \"Pay\" | id=a\n  | INV-2 | x | id=b",
    );
    bench.options.timeout = Some(std::time::Duration::from_millis(300));
    bench.fake.replace_unreported("INV-1", "INV-7");
    assert!(
        bench.click("row:has(cell 'INV-1') button").starts_with("error not_found: nothing matches")
    );
    bench.sent(&[]);
}

#[test]
fn a_ref_is_refused_once_if_what_is_around_it_names_another_record() {
    for (outline, from, to, difference) in [
        (
            "window\n group \"Ticket 2\" id=g\n  button \"Go\" id=a",
            "2",
            "3",
            "what it is in was \"Ticket 2\"",
        ),
        (
            "window\n heading \"For Ada\"\n table\n  | A |\n button \"Go\" id=a",
            "Ada",
            "Bob",
            "its heading",
        ),
        (
            "window\n text \"For Ada\"\n textbox\n button \"Go\" id=a",
            "Ada",
            "Bob",
            "the text before it",
        ),
        (
            "window\n text \"For Ada\"\n group\n  button \"Go\" id=a",
            "Ada",
            "Bob",
            "the text before it",
        ),
        ("window\n button \"Go on\" id=a", "Go on", "Go to all", "its name was \"Go on\""),
        ("dialog id=d\n button \"Go\" id=a\n text \"Keep a?\"", "a?", "b?", "its dialog's text"),
        ("window \"a.txt\" id=w\n button \"Go\" id=a", "a.txt", "b.txt", "its window's title"),
        (
            "window\n document = \"http://x/1\" web id=d\n  button \"Go\" id=a",
            "/1",
            "/2",
            "its page's address",
        ),
        (
            "window\n list\n  listitem\n   textbox = \"Ada\"\n   button \"Go\" id=a",
            "Ada",
            "Bob",
            "a field",
        ),
    ] {
        let bench = Bench::new(outline);
        let elements =
            bench.call().tree(&TargetSpec::default(), &TreeOptions::default()).unwrap().elements;
        let button = elements.into_iter().find(|element| element.role == "button").unwrap();
        let button = button.reference.unwrap();
        bench.fake.replace(from, to);
        // Its own line does not show what is around it.
        if !difference.starts_with("its name") {
            read(&bench, &button);
        }
        let refusal = bench.click(&button);
        assert!(
            refusal.starts_with("error stale") && refusal.contains(difference),
            "{outline}: {refusal}"
        );
        bench.sent(&[]);
        bench.click(&button);
        bench.sent(&["Activate a"]);
    }
}

const QUEUE: &str =
    "window \"W\" id=w\n text \"Ticket 2\"\n text \"due in 30 s\"\n button \"Go\" id=a";

#[test]
fn a_clock_and_the_mark_of_a_modified_document_leave_a_ref_alone() {
    let bench = Bench::new(QUEUE);
    bench.fake.replace("30 s", "29 s");
    bench.fake.replace("\"W\"", "\"*W\"");
    bench.click("e1");
    bench.sent(&["Activate a"]);
}

#[test]
fn a_change_counts_as_seen_only_by_the_caller_that_was_told() {
    let mut bench = Bench::new(QUEUE);
    bench.fake.on("Go", |fake| fake.show(&QUEUE.replace("Ticket 2", "Next ticket")));
    let other = Caller::default();
    let call = |caller| bench.engine.call(caller, Default::default());
    call(&other).tree(&crate::window("pid:1"), &TreeOptions::default()).unwrap();
    assert!(bench.click("e1").contains("Next ticket"));
    bench.click("e1");
    bench.sent(&["Activate a", "Activate a"]);
    assert!(text(call(&other).click(&at("e1"), None, &bench.options)).starts_with("error stale"));
    // Back to what it read first, which is no longer what it saw last.
    bench.fake.show(QUEUE);
    assert!(bench.click("e1").starts_with("error stale"));
    bench.options.quiet = true;
    bench.click("e1");
    assert!(bench.click("e1").starts_with("error stale"));
    bench.sent(&["Activate a"]);
}

#[test]
fn a_confirmation_is_for_the_record_that_it_names() {
    let bench = Bench::new("window\n text \"Ticket 2\"\n button \"Delete\" id=a");
    let click = |confirms| {
        text(bench.call().confirming(confirms, &[]).click(&at("button"), None, &bench.options))
    };
    assert!(click(false).contains("under \"Ticket 2\", needs confirmation"));
    bench.fake.replace("2", "3");
    assert!(click(true).contains("under \"Ticket 3\", needs confirmation"));
    bench.sent(&[]);
    click(true);
    bench.sent(&["Activate a"]);
}

#[test]
fn a_ref_does_not_follow_a_file_s_name_into_another_folder() {
    let folder = |title: &str| {
        format!(
            "window \"{title}\" id=w\n button \"Up\" id=up\n table id=t\n  | Name |\n  | a.txt | id=in-{title}"
        )
    };
    let (bench, above) = (Bench::new(&folder("Inbox")), folder("Home"));
    bench.fake.on("Up", move |fake| fake.show(&above));
    assert!(bench.click("e1").contains("Home"));
    let refusal = bench.click("e3");
    assert!(refusal.starts_with("error stale") && refusal.contains(r#"was "Inbox""#), "{refusal}");
    bench.sent(&["Activate up"]);
}

#[test]
fn a_row_of_the_same_name_among_other_rows_is_another_record() {
    let feed = |feed: &str, others: [&str; 2]| {
        let [before, after] = others;
        format!(
            "window\n table id=t\n  | Title | Do |\n  | {before} | x | id={feed}1\n  | News | button \"Flag\" id={feed}b | id={feed}2\n  | {after} | x | id={feed}3"
        )
    };
    let bench = Bench::new(&feed("a", ["Rust", "Go"]));
    let row = bench.tree().lines().find(|line| line.contains("News")).unwrap().to_owned();
    let row = row.rsplit(['[', ']']).nth(1).unwrap();
    bench.fake.show(&feed("b", ["Cats", "Dogs"]));
    let reply = bench.click(row);
    assert!(reply.starts_with("error stale"), "{reply}");
    bench.sent(&[]);
}
