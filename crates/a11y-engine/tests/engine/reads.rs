use std::time::Duration;

use a11y_core::Cancel;
use a11y_engine::{Caller, ReadCommand, TargetSpec, TreeCommand, Until, WaitCommand};
use insta::assert_snapshot;

use crate::{Harness, at, text, window};

const DESKTOP: &str = r#"
    window "Notes about mail" app=editor pid=1
    dialog "Find"
    window "Draft" app=editor pid=1
    window "Inbox" app=mail pid=2
    window "Draft" app=paint pid=3
    window "Game" app=game pid=4 notree
"#;

fn wait(
    harness: &Harness,
    place: &TargetSpec,
    until: Until,
    shown: Option<&str>,
    ms: u64,
) -> String {
    let options = WaitCommand {
        until,
        text: shown.map(Into::into),
        timeout: Some(Duration::from_millis(ms)),
        ..WaitCommand::default()
    };
    text(harness.call().wait(place, &options))
}

#[test]
fn a_window_is_named_and_never_guessed() {
    let harness = Harness::unread(DESKTOP);
    let names = ["", "mail", "NOTES", "edit", "Draft", "w2", "pid:4", "pid:x"];
    let tree = |name| {
        let target = TargetSpec::parse(None, Some(name));
        let tree = target.and_then(|target| harness.call().tree(&target, &TreeCommand::default()));
        format!("> {name}\n{}", text(tree))
    };
    assert_snapshot!(names.map(tree).join("\n"), @r#"
    > 
    error invalid_argument: window is needed, as no app has been used yet
    app: editor pid:1 "Notes about mail" "Find" "Draft"
    app: mail pid:2 "Inbox"
    app: paint pid:3 "Draft"
    app: game pid:4 "Game"
    > mail
    window "Inbox" [w1] app=mail pid=2
      … not read: it has no elements, only pixels; use ocr or screenshot
    > NOTES
    window "Notes about mail" [w2] app=editor pid=1
      … not read: it has no elements, only pixels; use ocr or screenshot
    dialog "Find" [w3]
      … not read: it has no elements, only pixels; use ocr or screenshot
    > edit
    window "Notes about mail" [w2] app=editor pid=1
      … not read: it has no elements, only pixels; use ocr or screenshot
    dialog "Find" [w3]
      … not read: it has no elements, only pixels; use ocr or screenshot
    window "Draft" [w4]
      … not read: it has no elements, only pixels; use ocr or screenshot
    > Draft
    error ambiguous: 2 apps or windows match "Draft"
    match: window "Draft" [w4] app=editor pid=1
    match: window "Draft" [w5] app=paint pid=3
    next: give window as a ref or pid:N
    > w2
    window "Notes about mail" [w2] app=editor pid=1
      … not read: it has no elements, only pixels; use ocr or screenshot
    dialog "Find" [w3]
      … not read: it has no elements, only pixels; use ocr or screenshot
    > pid:4
    window "Game" [w6] app=game pid=4
      … not read: no accessibility tree: the app has none, or started with it off; use ocr or screenshot
    > pid:x
    error invalid_argument: "x" is not a process id
    "#);
}

#[test]
fn a_frozen_app_holds_up_no_other() {
    let harness = Harness::new(DESKTOP);
    harness.fake.freeze(1);
    assert_snapshot!(text(harness.call().tree(&window("Inbox"), &TreeCommand::default())), @r#"
    window "Inbox" [w4] app=mail pid=2
      … not read: it has no elements, only pixels; use ocr or screenshot
    "#);
    assert_snapshot!(text(harness.call().apps()), @r#"
    app editor pid=1 toolkit=fake not responding
      window "Notes about mail"
      window "Find"
      window "Draft"
    app mail pid=2 toolkit=fake
      window "Inbox" [w4] at=1000,1000,800,600
    app paint pid=3 toolkit=fake
      window "Draft" [w5] at=1000,1000,800,600
    app game pid=4
      window "Game" [w6] at=1000,1000,800,600: no accessibility tree: the app has none, or started with it off; use ocr or screenshot
    display fake at=0,0,4000,3000
    pointer at=0,0
    "#);
}

#[test]
fn a_cut_table_proves_no_absence_and_its_fold_works() {
    let rows: String =
        (1..=9).map(|n| format!("  | INV-{n} | button \"Pay\" id=p{n} |\n")).collect();
    let mut harness =
        Harness::new(&format!("window \"W\"\n table \"Bills\" lazy\n  | No | Do |\n{rows}"));
    let read = |range: &str| {
        text(harness.call().read(
            &at("e1"),
            &ReadCommand { range: Some(range.into()), search: None, ..Default::default() },
        ))
    };
    let find = text(harness.call().find(&at("'INV-8'"), None));
    assert_snapshot!([harness.tree(), find, read("8:20"), read("10:11"), read("5:2")].join("\n"), @r#"
    window "W" [w1] app=app pid=1
      table "Bills" 9 rows, 2 columns [e1]
        | No | Do |
        | INV-1 | button "Pay" [e3] | [e2]
        | INV-2 | button "Pay" [e5] | [e4]
        … 7 more rows: read e1 --range 3:9
    0 matches in window "W" [w1]
    near: cell "INV-1" [e6] in row | INV-1 | button "Pay" [e3] | [e2]
    near: cell "INV-2" [e7] in row | INV-2 | button "Pay" [e5] | [e4]
    not all searched: table "Bills" [e1]: only 2 of its 9 rows; read it with search
    table "Bills" 9 rows, 2 columns [e1]
      | No | Do |
      | INV-8 | button "Pay" [e9] | [e8]
      | INV-9 | button "Pay" [e11] | [e10]
    error invalid_argument: the range starts past the end: table "Bills" [e1] has 9 items
    error invalid_argument: "5:2" is not a range
    next: give FIRST:LAST, counted from 1, as in 3:40, or cells as in A1:D20
    "#);
    let reading = harness
        .call()
        .read(
            &at("e1"),
            &ReadCommand { range: Some("8".into()), search: None, ..Default::default() },
        )
        .unwrap();
    harness.click(reading.contents.last().unwrap().reference.as_ref().unwrap());
    harness.sent(&["Activate p8"]);

    harness.caller = Caller::new(a11y_engine::CallerKind::OneShot, Default::default());
    let tree = text(harness.call().tree(&window("app"), &TreeCommand::default()));
    assert!(tree.ends_with("… 7 more rows: read 'table:nth(1)' -w pid:1 --range 3:9"), "{tree}");
}

#[test]
fn find_counts_every_match_and_reads_only_those_it_lists() {
    let harness = Harness::unread(&format!(
        "window \"W\"\n{}",
        " textbox \"A\" = \"v\" at=1,2,3,4\n".repeat(9)
    ));
    let find = |selector, limit| {
        text(harness.call().find(&TargetSpec::parse(Some(selector), Some("W")).unwrap(), limit))
    };
    assert_snapshot!(find("textbox", Some(2)), @r#"
    9 matches in window "W" [w1]
    textbox "A" = "v" at=1,2,3,4 [e1]
    textbox "A" = "v" at=1,2,3,4 [e2]
    … 7 more: find with limit 9
    "#);
    assert_eq!(harness.fake.values_read(), 2);
    assert!(find("button", None).starts_with("0 matches"));
}

#[test]
fn a_long_text_is_clipped_in_the_tree_and_read_by_range() {
    let harness =
        Harness::new(&format!("window\n textbox \"Body\" = \"{}é-end\"", "x".repeat(30_000)));
    assert!(harness.tree().ends_with("xx\"… (30005 characters: read e1) [e1]"));
    let read = |range: Option<&str>| {
        text(harness.call().read(
            &at("e1"),
            &ReadCommand { range: range.map(Into::into), search: None, ..Default::default() },
        ))
    };
    assert!(read(None).contains("… 10005 more characters: read e1 --range 20001:30005"));
    assert!(read(Some("30001:")).contains("characters 30001:30005 of 30005: \"é-end\""));
}

#[test]
fn tree_gives_the_changes_since_the_last_read() {
    let harness =
        Harness::new("window\n textbox \"A\" = \"1\"\n button \"B\" disabled\n link \"C\"");
    let changes =
        || {
            text(harness.call().tree(
                &TargetSpec::default(),
                &TreeCommand { changes: true, ..TreeCommand::default() },
            ))
        };
    harness.fake.show("window\n textbox \"A\" = \"\"\n button \"B\"\n link \"D\"");
    assert_snapshot!([changes(), changes()].join("\n"), @r#"
    - link "C" [e3]
    ~ textbox "A" = "" [e1]
    ~ button "B" [e2] (no longer disabled)
    + link "D" [e4]
    no changes since the last read
    "#);
}

#[test]
fn each_wait_ends_when_its_condition_holds_and_not_before() {
    let start = "window \"W\" id=w\n text \"Loading\" busy\n checkbox \"Box\" id=box disabled";
    let end =
        "window \"W\" id=w\n text \"Done: 3 files\"\n checkbox \"Box\" id=box checked focused";
    let waits = [
        ("text 'Done: 3 files'", Until::Present, None),
        ("", Until::Present, Some("3 FILES")),
        ("'Loading'", Until::Gone, None),
        ("e1", Until::Enabled, None),
        ("e1", Until::Focused, None),
        ("e1", Until::Checked, None),
        ("e1", Until::Changed, None),
        ("", Until::Idle, None),
    ];
    let both = |(target, until, shown)| {
        let harness = Harness::new(start);
        let early = wait(&harness, &at(target), until, shown, 30);
        harness.fake.show(end);
        format!(
            "{}\n{}",
            early.lines().next().unwrap(),
            wait(&harness, &at(target), until, shown, 30_000)
        )
    };
    assert_snapshot!(waits.map(both).join("\n"), @r#"
    error timeout: not present after N ms: nothing matches `text 'Done: 3 files'` in window "W" [w1]
    present after N ms: text "Done: 3 files" [e2]
    error timeout: not present after N ms: window "W" [w1] does not show "3 FILES"
    present after N ms: text "Done: 3 files" [e2]
    error timeout: not gone after N ms: there is text "Loading" busy [e2]
    gone after N ms: no match in window "W" [w1]
    error timeout: not enabled after N ms: there is checkbox "Box" unchecked disabled [e1]
    enabled after N ms: checkbox "Box" checked focused [e1]
    error timeout: not focused after N ms: there is checkbox "Box" unchecked disabled [e1]
    focused after N ms: checkbox "Box" checked focused [e1]
    error timeout: not checked after N ms: there is checkbox "Box" unchecked disabled [e1]
    checked after N ms: checkbox "Box" checked focused [e1]
    error timeout: not changed after N ms: window "W" [w1] is as it was
    changed after N ms: window "W" [w1]
    ~ checkbox "Box" checked focused [e1] (no longer disabled)
    error timeout: not idle after N ms: text "Loading" [e2] is busy
    idle after N ms: window "W" [w1]
    "#);
}

#[test]
fn gone_needs_proof() {
    let harness = Harness::new("window \"W\"\n document unbuilt");
    let misspelt = TargetSpec::parse(Some("button"), Some("nowhere")).unwrap();
    for place in [at("button"), misspelt, at("e99")] {
        assert!(wait(&harness, &place, Until::Gone, None, 30).starts_with("error"), "{place:?}");
    }
    harness.fake.show("");
    assert!(wait(&harness, &window("w1"), Until::Gone, None, 30).starts_with("gone"));
}

#[test]
fn a_cancelled_wait_ends() {
    let (harness, cancel) = (Harness::new("window"), Cancel::default());
    let flag = cancel.clone();
    harness.fake.before_each_read(move |_| flag.cancel());
    let options = WaitCommand { timeout: Some(Duration::from_secs(600)), ..WaitCommand::default() };
    let error = a11y_driver::Driver::on(a11y_engine::Executor::new(
        &harness.engine,
        &harness.caller,
        cancel,
    ))
    .wait(&at("button"), &options)
    .unwrap_err();
    assert_eq!(error.message(), "the call was cancelled");
}

#[test]
fn gone_is_not_met_by_a_new_title_an_unknown_window_or_unread_rows() {
    let rows: String = (1..=9).map(|n| format!("  | INV-{n} |\n")).collect();
    let harness = Harness::new(&format!(
        "window \"Uploading\" id=w\n progressbar\n table lazy\n  | No |\n{rows}"
    ));
    let gone = |target, window| {
        wait(
            &harness,
            &TargetSpec::parse(Some(target), Some(window)).unwrap(),
            Until::Gone,
            None,
            100,
        )
    };
    assert!(gone("cell 'INV-9'", "w1").starts_with("error timeout"));
    assert!(gone("button", "w1").starts_with("gone"));
    assert!(gone("progressbar", "w99").starts_with("error stale"));
    harness.fake.before_each_read(|fake| fake.show("window \"Half done\" id=w\n progressbar"));
    assert!(gone("progressbar", "app").starts_with("error timeout"));
    let reads = std::sync::atomic::AtomicUsize::new(0);
    harness.fake.before_each_read(move |fake| {
        if reads.fetch_add(1, std::sync::atomic::Ordering::Relaxed) == 2 {
            fake.replace("Half done", "Nearly there");
        }
    });
    assert!(gone("progressbar", "Half done").starts_with("error timeout"));
}

#[test]
fn a_window_that_was_not_read_has_not_changed() {
    let harness = Harness::new("window \"One\"\nwindow \"Two\"");
    harness.call().tree(&window("One"), &TreeCommand::default()).unwrap();
    assert!(wait(&harness, &window("Two"), Until::Changed, None, 30).starts_with("error timeout"));
}
