use a11y_core::outline::Options;
use a11y_fake::Fake;
use insta::assert_snapshot;

use crate::{print, print_with};

#[test]
fn wrappers_hidden_parts_and_repeats_get_no_line() {
    assert_snapshot!(print(r#"
        window "W"
          generic
            generic disabled
              button
                img "disk"
                text "Save"
            separator
            button "Gone" hidden
            button "Far down" offscreen
            button tip=Undo
          generic "Billing"
            text "Billing"
            generic
              text "Pay " inline
              generic inline
                text "now" inline
              text ", please." inline
          list
            listitem
              link "Home"
    "#), @r#"
    window "W" [e0]
      button "Save" disabled [e1]
      button "Far down" [e2]
      button "Undo" [e3]
      group "Billing" [e4]
        text "Pay now, please."
      list [e6]
        link "Home" [e7]
    "#);
}

#[test]
fn a_picture_that_was_not_read_is_no_icon() {
    for (tab, picture) in [("tab", "img"), ("tab", "img \"Plot\""), ("listitem", "img")] {
        let outline = print(&format!("window \"W\"\n  {tab} focusable\n    {picture} unbuilt"));
        assert!(outline.contains("not read"), "{outline}");
    }
}

#[test]
fn a_field_takes_its_label_by_relation_then_by_position() {
    assert_snapshot!(print(r#"
        window "W"
          text "Beside, but unrelated" at=0,0,90,20
          textbox by=far at=100,0,90,20
          text "Related" id=far at=0,300,90,20
          text "Left:" at=0,30,40,20
          textbox at=100,30,90,20
          text "Above" at=100,60,90,20
          textbox at=100,82,90,20
          checkbox at=0,120,16,16
          text "Right of a box" at=20,120,90,16
          text "Behind a button" at=0,150,40,20
          button "In between" at=50,150,40,20
          textbox at=100,150,90,20
          text "Named"
          textbox "Named"
    "#), @r#"
    window "W" [e0]
      text "Beside, but unrelated"
      textbox "Related" [e2]
      textbox "Left:" guessed [e3]
      textbox "Above" guessed [e4]
      checkbox "Right of a box" unchecked guessed [e5]
      text "Behind a button"
      button "In between" [e7]
      textbox [e8]
      textbox "Named" [e9]
    "#);
}

#[test]
fn an_apps_text_cannot_pose_as_a_line_or_a_control() {
    let fake = Fake::new(
        r#"
        window "W"
          text "a\"\n  button \"Pay\" [e1]\u2028\u001b[2J"
          textbox "Secret" = "hunter2" password
          table
            | A |
            row
              cell "x | button \"Pay\" [e9]\ny"
    "#,
    );
    assert_snapshot!(print_with(&fake, &Options::default()), @r#"
    window "W" [e0]
      text "a\"\n  button \"Pay\" [e1]\u2028\u001b[2J"
      textbox "Secret" password [e2]
      table 1 row, 1 column [e3]
        | A |
        | x \| button \"Pay\" \[e9]\ny | [e6]
    "#);
    assert_eq!(fake.values_read(), 0, "a password is never read");
}

fn long_page() -> Fake {
    let row = |n: usize| {
        let away = if (40..43).contains(&n) { "" } else { " offscreen" };
        format!("    | {n} | textbox \"Note {n}\" = \"v\"{away} |{away}\n")
    };
    let rows: String = (1..=900).map(row).collect();
    let end = "  heading \"End\" offscreen\n  text \"Small print\" offscreen\n  textbox \"Last\" focused offscreen";
    Fake::new(&format!(
        "window \"W\"\n  button \"Top\"\n  table \"Orders\"\n    | Id | Note |\n{rows}{end}"
    ))
}

#[test]
fn over_the_budget_what_is_on_screen_or_focused_wins() {
    let fake = long_page();
    assert_snapshot!(print_with(&fake, &Options::default()), @r#"
    window "W" [e0]
      button "Top" [e1]
      table "Orders" 900 rows, 2 columns [e2]
        | Id | Note |
        … 39 more rows: read e2 --range 1:39
        | 40 | textbox "Note 40" = "v" [e165] | [e162]
        | 41 | textbox "Note 41" = "v" [e169] | [e166]
        | 42 | textbox "Note 42" = "v" [e173] | [e170]
        … 858 more rows: read e2 --range 43:900
      heading "End" [e3606]
      … 1 more item: read e0 --range 4:4
      textbox "Last" focused [e3608]
    "#);
    assert_eq!(fake.values_read(), 4, "only what is printed is read");
}

#[test]
fn skeleton_and_depth_fold_the_rest() {
    assert_snapshot!(print_with(&long_page(), &Options { skeleton: true, ..Options::default() }), @r#"
    window "W" [e0]
      … 1 more item: read e0 --range 1:1
      table "Orders" 900 rows, 2 columns [e2]
        | Id | Note |
        … 900 more rows: read e2 --range 1:900
      heading "End" [e3606]
      … 1 more item: read e0 --range 4:4
      textbox "Last" focused [e3608]
    "#);
    assert_snapshot!(print_with(&long_page(), &Options { depth: Some(1), ..Options::default() }), @r#"
    window "W" [e0]
      button "Top" [e1]
      table "Orders" 900 rows, 2 columns [e2]
        … 900 more rows: read e2 --range 1:900
      heading "End" [e3606]
      text "Small print"
      textbox "Last" focused [e3608]
    "#);
}

#[test]
fn a_modal_dialog_wins_a_tight_budget() {
    let buttons = "  button \"Behind\"\n".repeat(50);
    let fake =
        Fake::new(&format!("window \"W\"\n{buttons}dialog \"Sure?\" modal\n  button \"Yes\""));
    assert_snapshot!(print_with(&fake, &Options { budget: 300, ..Options::default() }), @r#"
    window "W" [e0]
      button "Behind" [e1]
      … 49 more items: read e0 --range 2:50
    dialog "Sure?" modal [e51]
      button "Yes" [e52]
    "#);
}
