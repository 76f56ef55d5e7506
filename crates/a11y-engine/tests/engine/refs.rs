use std::collections::HashMap;

use a11y_engine::{Caller, ReadCommand, TargetSpec, TreeCommand};
use insta::assert_snapshot;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{Harness, at, text};

const INVOICES: &str = r#"
    window "W"
      table id=t
        | No | State | Do |
        | INV-1 | open | button "Pay" id=a1 | id=r1
        | INV-2 | open | button "Pay" id=a2 | id=r2
"#;

fn read(harness: &Harness, target: &str) -> String {
    text(harness.call().read(&at(target), &ReadCommand::default()))
}

#[test]
fn a_ref_follows_its_record_into_a_rebuilt_row() {
    let harness = Harness::new(INVOICES);
    harness.fake.show(
        r#"
        window "W"
          table id=t
            | No | State | Do |
            | INV-2 | late | button "Pay" id=b2 | id=s2
            | INV-3 | open | button "Pay" id=b3 | id=s3
    "#,
    );
    assert_snapshot!([harness.tree(), harness.click("e3")].join("\n"), @r#"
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
    harness.click("e5");
    harness.sent(&["Activate b2"]);
}

#[test]
fn a_recycled_row_is_another_element() {
    let harness = Harness::new(INVOICES);
    harness.fake.replace("INV-1", "INV-9");
    assert_snapshot!([harness.click("e3"), harness.tree()].join("\n"), @r#"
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
    harness.sent(&[]);
}

#[test]
fn like_controls_with_no_row_are_known_by_the_text_before_them() {
    let harness = Harness::new(
        "window\n text \"Ada\"\n text \"open\"\n button \"Pay\" id=a\n text \"Bob\"\n text \"open\"\n button \"Pay\" id=b",
    );
    harness.fake.replace("Ada", "Eve");
    assert!(read(&harness, "e1").starts_with("error stale"));
    assert!(read(&harness, "e2").contains("id: \"b\""));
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
        let harness = Harness::new(before);
        harness.fake.show(after);
        assert!(harness.click("e1").starts_with("error stale"), "{after}");
        harness.sent(&[]);
    }
}

#[test]
fn a_ref_keeps_an_element_that_is_renamed_or_hidden_for_a_while() {
    let harness = Harness::new("window\n button \"Play\" id=a");
    harness.fake.replace("\"Play\"", "\"Pause\" hidden");
    assert!(read(&harness, "e1").starts_with("error stale"));
    harness.fake.replace(" hidden", "");
    assert!(read(&harness, "[e1]").starts_with("button \"Pause\" [e1]"));
}

#[test]
fn an_element_in_a_window_that_was_made_anew_gets_a_ref_that_works() {
    let harness = Harness::new("window id=old\n button \"Play\" id=a");
    harness.fake.replace("id=old", "id=new");
    let tree = text(harness.call().tree(&crate::window("pid:1"), &Default::default()));
    assert!(tree.ends_with("button \"Play\" [e2]"), "{tree}");
    assert!(read(&harness, "e2").starts_with("button \"Play\" [e2]"));
    assert!(read(&harness, "e1").starts_with("error stale"));
}

#[test]
fn a_short_lived_caller_has_every_ref_refused() {
    let harness = Harness {
        caller: Caller::new(a11y_engine::CallerKind::OneShot, Default::default()),
        ..Harness::new(INVOICES)
    };
    assert_snapshot!(harness.click("e3"), @r#"
    error stale: e3 is from an earlier command, and with no daemon refs end with theirs
    next: use the role and name as a selector, with -w for the window
    "#);
    harness.sent(&[]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    /// Each frame deals some records out to some of a pool of widgets, as a virtual list does.
    #[test]
    fn a_ref_never_comes_to_mean_another_record(
        frames in prop::collection::vec((Just(vec![0, 1, 2, 3, 4, 5]).prop_shuffle(), 0..3usize, 1..5usize), 2..8),
    ) {
        let harness = Harness::new("window id=w");
        let mut meant = HashMap::new();
        for (records, first_widget, shown) in frames {
            let row = |(record, widget)| format!("  | INV-{record} | button \"Pay\" id=b{widget} | id=r{widget}\n");
            let rows: String = records.iter().zip(first_widget..).take(shown).map(row).collect();
            harness.fake.show(&format!("window id=w\n table id=t\n  | No | Do |\n{rows}"));
            let elements = harness.call().tree(&TargetSpec::default(), &TreeCommand::default()).unwrap().elements;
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
    let harness = Harness::new(
        "window\n table\n  | A | B | C |\n  | Ada | INV-1 | button \"Pay\" | id=a\n  | Bob | INV-2 | x | id=b",
    );
    harness.fake.replace("INV-1", "INV-7");
    assert!(harness.click("e3").starts_with("error stale"));
    harness.sent(&[]);
}

#[test]
fn a_remembered_row_is_asked_about_before_it_is_acted_on() {
    let mut harness = Harness::new(
        "window\n table\n  | A | B |\n  | INV-1 | button \"Pay\" | id=a\n  | INV-2 | x | id=b",
    );
    harness.options.timeout = Some(std::time::Duration::from_millis(300));
    harness.fake.replace_unreported("INV-1", "INV-7");
    assert!(
        harness
            .click("row:has(cell 'INV-1') button")
            .starts_with("error not_found: nothing matches")
    );
    harness.sent(&[]);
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
        let harness = Harness::new(outline);
        let elements =
            harness.call().tree(&TargetSpec::default(), &TreeCommand::default()).unwrap().elements;
        let button = elements.into_iter().find(|element| element.role == "button").unwrap();
        let button = button.reference.unwrap();
        harness.fake.replace(from, to);
        // Its own line does not show what is around it.
        if !difference.starts_with("its name") {
            read(&harness, &button);
        }
        let refusal = harness.click(&button);
        assert!(
            refusal.starts_with("error stale") && refusal.contains(difference),
            "{outline}: {refusal}"
        );
        harness.sent(&[]);
        harness.click(&button);
        harness.sent(&["Activate a"]);
    }
}

const QUEUE: &str =
    "window \"W\" id=w\n text \"Ticket 2\"\n text \"due in 30 s\"\n button \"Go\" id=a";

#[test]
fn a_clock_and_the_mark_of_a_modified_document_leave_a_ref_alone() {
    let harness = Harness::new(QUEUE);
    harness.fake.replace("30 s", "29 s");
    harness.fake.replace("\"W\"", "\"*W\"");
    harness.click("e1");
    harness.sent(&["Activate a"]);
}

#[test]
fn a_change_counts_as_seen_only_by_the_caller_that_was_told() {
    let mut harness = Harness::new(QUEUE);
    harness.fake.on("Go", |fake| fake.show(&QUEUE.replace("Ticket 2", "Next ticket")));
    let other = Caller::default();
    let call = |caller| a11y_driver::Driver::new(&harness.engine, caller);
    call(&other).tree(&crate::window("pid:1"), &TreeCommand::default()).unwrap();
    assert!(harness.click("e1").contains("Next ticket"));
    harness.click("e1");
    harness.sent(&["Activate a", "Activate a"]);
    assert!(text(call(&other).click(&at("e1"), None, &harness.options)).starts_with("error stale"));
    // Back to what it read first, which is no longer what it saw last.
    harness.fake.show(QUEUE);
    assert!(harness.click("e1").starts_with("error stale"));
    harness.options.quiet = true;
    harness.click("e1");
    assert!(harness.click("e1").starts_with("error stale"));
    harness.sent(&["Activate a"]);
}

#[test]
fn a_confirmation_is_for_the_record_that_it_names() {
    let harness = Harness::new("window\n text \"Ticket 2\"\n button \"Delete\" id=a");
    let click = |confirms| {
        text(if confirms { harness.call() } else { harness.unconfirmed() }.click(
            &at("button"),
            None,
            &harness.options,
        ))
    };
    assert!(click(false).contains("under \"Ticket 2\", needs confirmation"));
    harness.fake.replace("2", "3");
    assert!(click(true).contains("under \"Ticket 3\", needs confirmation"));
    harness.sent(&[]);
    click(true);
    harness.sent(&["Activate a"]);
}

#[test]
fn a_ref_does_not_follow_a_file_s_name_into_another_folder() {
    let folder = |title: &str| {
        format!(
            "window \"{title}\" id=w\n button \"Up\" id=up\n table id=t\n  | Name |\n  | a.txt | id=in-{title}"
        )
    };
    let (harness, above) = (Harness::new(&folder("Inbox")), folder("Home"));
    harness.fake.on("Up", move |fake| fake.show(&above));
    assert!(harness.click("e1").contains("Home"));
    let refusal = harness.click("e3");
    assert!(refusal.starts_with("error stale") && refusal.contains(r#"was "Inbox""#), "{refusal}");
    harness.sent(&["Activate up"]);
}

#[test]
fn a_row_of_the_same_name_among_other_rows_is_another_record() {
    let feed = |feed: &str, others: [&str; 2]| {
        let [before, after] = others;
        format!(
            "window\n table id=t\n  | Title | Do |\n  | {before} | x | id={feed}1\n  | News | button \"Flag\" id={feed}b | id={feed}2\n  | {after} | x | id={feed}3"
        )
    };
    let harness = Harness::new(&feed("a", ["Rust", "Go"]));
    let row = harness.tree().lines().find(|line| line.contains("News")).unwrap().to_owned();
    let row = row.rsplit(['[', ']']).nth(1).unwrap();
    harness.fake.show(&feed("b", ["Cats", "Dogs"]));
    let reply = harness.click(row);
    assert!(reply.starts_with("error stale"), "{reply}");
    harness.sent(&[]);
}
