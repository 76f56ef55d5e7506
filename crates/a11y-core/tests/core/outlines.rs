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
    "#), @"");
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
    "#), @"");
}

#[test]
fn an_apps_text_cannot_pose_as_a_line_or_a_control() {
    let fake = Fake::new(r#"
        window "W"
          text "a\"\n  button \"Pay\" [e1]\u2028\u001b[2J"
          textbox "Secret" = "hunter2" password
          table
            | A |
            row
              cell "x | button \"Pay\" [e9]\ny"
    "#);
    assert_snapshot!(print_with(&fake, &Options::default()), @"");
    assert_eq!(fake.values_read(), 0, "a password is never read");
}

fn long_page() -> Fake {
    let row = |n: usize| {
        let away = if (40..43).contains(&n) { "" } else { " offscreen" };
        format!("    | {n} | textbox \"Note {n}\" = \"v\"{away} |{away}\n")
    };
    let rows: String = (1..=900).map(row).collect();
    let end = "  heading \"End\" offscreen\n  text \"Small print\" offscreen\n  textbox \"Last\" focused offscreen";
    Fake::new(&format!("window \"W\"\n  button \"Top\"\n  table \"Orders\"\n    | Id | Note |\n{rows}{end}"))
}

#[test]
fn over_the_budget_what_is_on_screen_or_focused_wins() {
    let fake = long_page();
    assert_snapshot!(print_with(&fake, &Options::default()), @"");
    assert_eq!(fake.values_read(), 4, "only what is printed is read");
}

#[test]
fn skeleton_and_depth_fold_the_rest() {
    assert_snapshot!(print_with(&long_page(), &Options { skeleton: true, ..Options::default() }), @"");
    assert_snapshot!(print_with(&long_page(), &Options { depth: Some(1), ..Options::default() }), @"");
}

#[test]
fn a_modal_dialog_wins_a_tight_budget() {
    let buttons = "  button \"Behind\"\n".repeat(50);
    let fake = Fake::new(&format!("window \"W\"\n{buttons}dialog \"Sure?\" modal\n  button \"Yes\""));
    assert_snapshot!(print_with(&fake, &Options { budget: 300, ..Options::default() }), @"");
}
