use a11y_core::selector::{Selector, distinguishing, near_misses};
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
    let fake = Fake::new(FORM);
    let mut view = fake.view();
    let found = selector.parse::<Selector>().unwrap().matches(&mut view, &fake).unwrap();
    found.iter().map(|&id| &*view.tree[id].handle.key).collect::<Vec<_>>().join(" ")
}

#[test]
fn each_form_matches_what_the_manual_says() {
    for (selector, wanted) in [
        (r#"button "Save""#, "save"),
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
        let selector: Selector = distinguishing(id, &mut view, &fake).unwrap().parse().unwrap();
        assert_eq!(selector.matches(&mut view, &fake).unwrap(), [id], "{selector}");
    }
}
