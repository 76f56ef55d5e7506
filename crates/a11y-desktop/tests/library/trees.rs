//! Whole trees, texts and tables.

use a11y_desktop::{Code, Role, SnapshotOptions, State};

use crate::{INVOICES, connect, fails, with_large_table};

#[test]
fn a_snapshot_has_every_element_where_an_outline_folds() {
    let buttons: String =
        (0..3000).map(|number| format!("    button \"Button {number}\" offscreen\n")).collect();
    let (fake, app) =
        connect(&format!("window\n  link \"Secret\" hidden\n  group \"All\"\n{buttons}"));
    assert!(!app.tree().unwrap().complete);
    let tree = app.snapshot().unwrap();
    assert!(tree.complete);
    assert_eq!(tree.walk().filter(|node| node.role() == Role::Button).count(), 3000);
    let last = tree.roots[0].children[0].children.last().unwrap();
    assert!(last.is(State::Offscreen) && last.states().any(|state| state == State::Enabled));
    assert_eq!((&*last.name, last.depth, last.bounds), ("Button 2999", 2, None));
    app.locator(last.reference.as_ref().unwrap()).click().unwrap();
    assert!(fake.log().last().unwrap().ends_with("Button 2999"));

    let tree =
        app.as_locator().snapshot_with(SnapshotOptions { hidden: true, bounds: true }).unwrap();
    assert!(tree.roots[0].bounds.is_some() && tree.roots[0].children[0].is(State::Hidden));
}

#[test]
fn a_snapshot_marks_what_was_not_read() {
    let tree = connect(&with_large_table(40)).1.snapshot().unwrap();
    let unread: Vec<_> =
        tree.walk().filter_map(|node| Some((&*node.name, node.unread.as_deref()?))).collect();
    assert_eq!(unread, [("Large", "38 of 40 items")]);
    assert!(!tree.complete && tree.outline.ends_with("… not read: 38 of 40 items"));
}

#[test]
fn a_table_is_read_whole_or_not_at_all() {
    let table = connect(&with_large_table(700)).1.locator("'Large'").table().unwrap();
    assert_eq!(table.headers, ["Name", "Sum"]);
    let wanted: Vec<_> =
        (1..=700).map(|number| [format!("No. {number}"), (2 * number).to_string()]).collect();
    assert_eq!(table.rows, wanted);

    let (fake, app) =
        connect("window\n  table\n    | A | B |\n    | x | checkbox \"\" checked |\n  button");
    assert_eq!(app.locator("table").rows().unwrap(), [["x", "true"]]);
    fails(app.locator("button").rows(), Code::Unsupported, &["is no table"]);
    fake.replace("  table", "  table outofview");
    fails(app.locator("table").rows(), Code::Unsupported, &["cannot be read whole"]);
}

#[test]
fn a_text_is_read_whole_or_not_at_all() {
    let long = "word ".repeat(9000);
    let (_fake, app) = connect(&INVOICES.replace("Ada", &long));
    assert_eq!(app.locator("'Customer'").text().unwrap(), long);
    assert_eq!(app.locator("'Customer'").read_range(6..=9).unwrap().text.unwrap(), "word");
    assert_eq!(app.locator("row:has('INV-1')").text().unwrap(), "INV-1 overdue Pay");
    fails(app.locator("'Key'").text(), Code::Unsupported, &["password"]);
    fails(
        connect(&with_large_table(9)).1.locator("'Large'").text(),
        Code::Unsupported,
        &["7 of 9"],
    );
}
