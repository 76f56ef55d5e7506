use a11y_core::outline::Pattern;
use a11y_core::selector::{
    Selector, generic_selector, near_misses, stable_selector, unique_selector,
};
use a11y_core::text::occurrences;
use a11y_fake::Fake;
use insta::assert_snapshot;

const FORM: &str = r#"
    window "Shop"
      text "Total:" at=0,0,50,20
      textbox = "42.00" id=total at=60,0,50,20
      textbox "Tip" = "3" id=tip at=120,0,50,20
      textbox "Note" id=note tip=Optional at=0,30,50,20
      button "&Save…" id=save focused
      button "OK" id=ok disabled
      button "ok" id=small-ok
      checkbox "Gift" checked id=gift
      checkbox "Wrap" id=wrap
      menuitem "保存(S)..." id=cjk
      table
        | Number | Action |
        | INV-41 | button "Pay" id=pay41 | id=row41
        | INV-42 | button "Pay" id=pay42 | id=row42
    dialog "Print" id=print
      group "Copies" id=copies
        button "OK" id=print-ok
"#;

fn ids(selector: &str) -> String {
    ids_in(FORM, selector)
}

fn ids_in(outline: &str, selector: &str) -> String {
    let fake = Fake::new(outline);
    let mut view = fake.view();
    let found = selector.parse::<Selector>().unwrap().matches(&mut view, &fake).unwrap();
    found.iter().map(|&id| &*view.tree[id].handle.key).collect::<Vec<_>>().join(" ")
}

#[test]
fn each_form_matches_what_the_manual_says() {
    for (selector, wanted) in [
        (r#"button "Save""#, "save"),
        ("(checkbox, textbox):index(3)", "gift"),
        ("(checkbox, textbox):index(-1)", "wrap"),
        ("checkbox:index(2), checkbox:index(-3)", ""),
        ("(row, group) (button, link)", "pay41 pay42 print-ok"),
        ("dialog (> group, > button)", "copies"),
        (r#"dialog ("OK")"#, "print-ok"),
        (r#"row:has-text("inv-42") button"#, "pay42"),
        (r#"textbox:has-text("42.0")"#, "total"),
        (r#"checkbox:not(:has-text("GIFT"))"#, "wrap"),
        (r#"  "  SAVE... "  "#, "save"),
        ("push_button 'save'", "save"),
        ("AXButton “Save”", "save"),
        (r#""\u4fdd\u5b58""#, "cjk"),
        (r#"button "OK""#, "ok print-ok"),
        (r#"button "ok""#, "small-ok"),
        (r#"button "Ok""#, "ok small-ok print-ok"),
        (r#"textbox "Total""#, "total"),
        ("[name*='AV']", "save"),
        ("textbox[name^=t]", "total tip"),
        ("checkbox[name$='ap']", "wrap"),
        ("[name=/^W.a/]", "wrap"),
        ("[name=/^w.a/i]", "wrap"),
        ("[value='42.00']", "total"),
        ("[description=Optional]", "note"),
        ("[id=tip]", "tip"),
        ("[role=check_box]", "gift wrap"),
        ("[checked]", "gift"),
        ("[unchecked]", "wrap"),
        ("checkbox[checked=false]", "wrap"),
        (r#"button "OK"[enabled]"#, "print-ok"),
        ("[focused]", "save"),
        (r#"dialog "Print" button "OK""#, "print-ok"),
        (r#"dialog "Print" "OK""#, "print-ok"),
        ("dialog > button", ""),
        ("dialog>*", "copies"),
        ("checkbox, [focused], checkbox", "save gift wrap"),
        (r#"row:has(cell "INV-42") button "Pay""#, "pay42"),
        (r#"row:has(> cell button)"#, "row41 row42"),
        (r#"button "Pay":not(row:has("INV-42") *)"#, "pay41"),
        ("row button:nth(2)", "pay42"),
        ("button:nth(99)", ""),
        (r#"textbox:right-of("Total")"#, "total"),
        (r#"textbox:right-of(textbox "Total")"#, "tip"),
        (r#"textbox:below("Total")"#, "note"),
        (r#"textbox:left-of("Tip")"#, "total"),
        (r#"text "Total""#, ""),
    ] {
        assert_eq!(ids(selector), wanted, "{selector}");
    }
}

#[test]
fn an_error_points_at_its_column() {
    let deep = format!("{}*{}", ":not(".repeat(9), ")".repeat(9));
    let wrong = [
        "buton",
        "Save As",
        "button \"Save",
        "row:has(cell",
        "[chekced]",
        "button:checked",
        "[name=/(/]",
        "*:nth(0)",
        "button \"Save\" [e4]",
        "link,",
        &deep,
        &"*".repeat(5000),
    ];
    assert_snapshot!(wrong.map(|text| text.parse::<Selector>().unwrap_err().to_string()).join("\n"), @r#"
    error invalid_argument: selector, column 1: `buton` is not a role
      buton
      ^
    next: did you mean button?
    error invalid_argument: selector, column 1: `Save` is not a role
      Save As
      ^
    next: a name goes in quotes: "Save As"
    error invalid_argument: selector, column 8: this quote is never closed
      button "Save
             ^
    error invalid_argument: selector, column 13: expected `)`
      row:has(cell
                  ^
    error invalid_argument: selector, column 2: `chekced` is not a state or an attribute
      [chekced]
       ^
    next: did you mean checked?
    error invalid_argument: selector, column 8: `checked` is not a filter
      button:checked
             ^
    next: a state goes in brackets: [checked]
    error invalid_argument: selector, column 7: bad regular expression: unclosed group
      [name=/(/]
            ^
    error invalid_argument: selector, column 7: nth takes a number, and counts from 1
      *:nth(0)
            ^
    error invalid_argument: selector, column 16: `e4` is not a state or an attribute
      button "Save" [e4]
                     ^
    next: give either the ref alone, e4, or a selector
    error invalid_argument: selector, column 6: expected a role, a "name", `*` or a filter
      link,
           ^
    error invalid_argument: selector, column 46: filters nest more than 8 deep
      :not(:not(:not(:not(:not(:not(:not(:not(:not(*)))))))))
                                                   ^
    error invalid_argument: the selector is longer than 4096 bytes
    "#);
}

#[test]
fn near_misses_find_slips_and_wrong_roles() {
    let view = Fake::new(FORM).view();
    let near = |selector: &str| {
        let found = near_misses(&selector.parse().unwrap(), &view);
        found.iter().map(|&id| &*view.tree[id].handle.key).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(near(r#"button "Svae""#), "save");
    assert_eq!(near(r#"radio "Gift""#), "gift");
    assert_eq!(near(r#"button "Launch rockets""#), "");
}

#[test]
fn every_element_has_a_selector_of_its_own() {
    let fake = Fake::new(FORM);
    let mut view = fake.view();
    for id in view.tree.ids() {
        let selector: Selector = unique_selector(id, &mut view, &fake).unwrap().parse().unwrap();
        assert_eq!(selector.matches(&mut view, &fake).unwrap(), [id], "{selector}");
    }
}

const QUEUE: &str = r#"
    window "Queue"
      text "Bob" at=0,0,90,20
      text "Chen" at=0,60,90,20
      button "Approve" id=chen at=0,80,90,20
      heading "Dana" at=100,0,90,20
      text "wants a refund" at=100,20,90,20
      button "Approve" id=dana at=100,40,90,20
      group "First" at=200,0,90,50
        text "Emil" at=200,0,90,20
      group "Second" at=200,60,90,50
        button "Archive" id=second at=200,80,90,20
      text "Phone" at=300,0,40,20
      text "Mail" at=350,0,40,20
      textbox id=mail at=400,0,90,20
"#;

#[test]
fn a_relation_ends_at_the_next_label_or_container() {
    for (selector, wanted) in [
        ("button:below('Bob')", ""),
        ("button:below('Chen')", "chen"),
        ("button:below('Dana')", "dana"),
        ("button:below('Emil')", ""),
        ("button:below(group 'First')", ""),
        ("textbox:right-of('Phone')", ""),
        ("textbox:right-of('Mail')", "mail"),
    ] {
        assert_eq!(ids_in(QUEUE, selector), wanted, "{selector}");
    }
}

#[test]
fn a_saved_selector_names_the_card_of_a_lone_button() {
    let fake = Fake::new(QUEUE);
    let mut view = fake.view();
    let button = view.tree.ids().find(|&id| view.tree[id].name == "Archive").unwrap();
    assert_eq!(
        stable_selector(button, &mut view, &fake).unwrap(),
        r#"group "Second" button "Archive""#
    );
}

#[test]
fn a_saved_message_keeps_its_counts_but_not_its_times_or_codes() {
    for (recorded, later, passes) in [
        ("Imported 500 rows, 0 errors", "Imported 0 rows, 500 errors", false),
        ("Imported 500 rows in 1.2 s", "Imported 500 rows in 14.75 s", true),
        ("Imported 500 rows in 1.2 s", "Imported 5 rows in 1.2 s", false),
        ("Confirmation C-95476 at 9:41", "Confirmation C-12 at 10:05", true),
        ("Order #7 saved on 2026-01-02", "Order #81 saved on 2027-11-30", true),
        ("3 sent on Jan 2, 2026", "4 sent on Jan 2, 2026", false),
    ] {
        let outline = |text| format!("window \"W\"\n  text \"{text}\" id=it");
        let selector = generic_selector(&Fake::new(&outline(recorded)).view().tree[1]).unwrap();
        assert_eq!(ids_in(&outline(later), &selector) == "it", passes, "{selector} on {later}");
    }
}

#[test]
fn a_saved_cell_goes_by_its_row_and_column_where_others_hold_the_same() {
    let fake = Fake::new(
        "window \"W\"\n table\n  | Id | Name | Count |\n  | 4 | Ada | 5 |\n  | 5 | Bob | 5 |",
    );
    let mut view = fake.view();
    let last = view.tree.ids().end - 1;
    assert_eq!(
        stable_selector(last, &mut view, &fake).unwrap(),
        r#"row:has(cell "Bob") > *:nth(3)"#
    );
}

#[test]
fn a_saved_card_keeps_its_code_but_not_its_time() {
    let outline = |title| format!("window \"W\"\n group \"{title}\"\n  button \"Approve\" id=it");
    let fake = Fake::new(&outline("Ticket T-41, 5 min ago"));
    let selector = stable_selector(2, &mut fake.view(), &fake).unwrap();
    assert_eq!(ids_in(&outline("Ticket T-41, 12 min ago"), &selector), "it");
    assert_eq!(ids_in(&outline("Ticket T-42, 5 min ago"), &selector), "");
}

#[test]
fn glyphs_and_direction_marks_are_no_part_of_a_name() {
    let outline = r#"
        window "W"
          button "\uf07b  Projects" id=projects
          button "\u2068Inbox\u2069\u200e" id=inbox
          button "\uf07b" id=folder
          button "\uf1f8" id=bin
    "#;
    assert_eq!(
        ids_in(outline, "'Projects', [name$=box]"),
        ids_in(outline, "[id=projects], [id=inbox]")
    );
    assert_eq!(ids_in(outline, r"'\uf1f8'"), "bin");
}

#[test]
fn a_row_header_is_a_cell_but_is_not_counted() {
    let outline =
        "window \"W\"\n table\n  row id=row\n   rowheader \"Year\"\n   cell \"1999\" id=first";
    assert_eq!(ids_in(outline, "row:has(cell 'Year')"), "row");
    assert_eq!(ids_in(outline, "row cell:nth(1)"), "first");
}

/// Calculator on macOS, and Explorer's dates on Windows, have such marks.
#[test]
fn direction_marks_are_no_part_of_a_value_a_search_or_an_assertion() {
    let outline = r#"
        window "Files"
          textbox "Modified" = "\u200e1/\u200e2/\u200e27 \u200f\u200e9:05" id=date
    "#;
    for selector in ["[value='1/2/27 9:05']", "[value*='/2/']"] {
        assert_eq!(ids_in(outline, selector), "date", "{selector}");
    }
    let places = occurrences("\u{200e}1/\u{200e}2 \u{200f}\u{200e}9:05", "1/2 9:05");
    assert_eq!((places.len(), places[0].clone()), (1, 1..12));
    let fake = Fake::new(outline);
    let mut view = fake.view();
    let line = r#"textbox "Modified" = "1/2/27 9:05""#;
    let (pattern, all) = (Pattern::parse(line, &|text| Ok(text.into())).unwrap(), view.tree.ids());
    assert!(pattern.check(&mut view.tree, all, &fake).unwrap().is_none());
}
