//! Narrowing, counting and listing.

use a11y_desktop::{Code, Role, State};

use crate::{INVOICES, connect, fails, with_large_table};

#[test]
fn each_way_to_narrow_reaches_its_element() {
    let (fake, app) = connect(INVOICES);
    let (rows, pay) = (app.locator("table").locator("row"), app.by_role(Role::Button, "Pay"));
    let cases = [
        (rows.has_text("say, (hi)").locator("button"), "pay2"),
        (rows.has(&app.by_role(Role::Cell, "INV-3")).locator("'Pay'"), "pay3"),
        (rows.has(&pay).has_not_text("overdue").locator("button, link"), "pay2"),
        (rows.has_not(&app.locator("cell 'INV-1', cell 'INV-2'")).locator("button"), "pay3"),
        (pay.first(), "pay1"),
        (pay.nth(1), "pay2"),
        (app.locator("checkbox, button").last(), "pay3"),
        (app.locator("checkbox, button").with_state(State::Unchecked), "paid"),
        (app.locator("button").filter("[id=pay2]"), "pay2"),
    ];
    for (locator, id) in cases {
        locator.click().unwrap();
        let log = fake.log();
        assert!(log.len() == 1 && log[0].ends_with(id), "{locator:?}: {log:?}");
    }
    fails(pay.click(), Code::Ambiguous, &["3 elements"]);
    fails(pay.nth(3).click(), Code::NotFound, &[]);
    assert_eq!(fake.log(), [""; 0]);
}

#[test]
fn a_blank_or_misplaced_part_is_refused_and_never_means_the_whole() {
    let (fake, app) = connect(INVOICES);
    let wrong = [
        app.locator(" "),
        app.locator("").locator("button"),
        app.locator("checkbox").locator(""),
        app.as_locator().first(),
        app.locator("row").has(&app.as_locator()),
        app.point("f1", 1, 1).locator("button"),
    ];
    for locator in wrong {
        assert!(!fails(locator.key("a"), Code::InvalidArgument, &[]).was_sent());
    }
    assert_eq!(fake.log(), [""; 0]);
}

#[test]
fn listed_locators_stay_with_their_rows_when_others_go() {
    let (fake, app) = connect(INVOICES);
    let overdue = app.locator("row").has_text("overdue").all().unwrap();
    assert_eq!(overdue.len(), 2);
    fake.replace("        | INV-1 | overdue | button \"Pay\" id=pay1 | id=row1\n", "");
    overdue[1].locator("button").click().unwrap();
    assert!(fake.log()[0].ends_with("pay3"));
    fails(overdue[0].locator("button").click(), Code::Stale, &[]);
    fails(overdue[0].locator("button").count(), Code::Stale, &[]);
    fake.replace("INV-3", "INV-9");
    fails(overdue[1].locator("button").click(), Code::Stale, &[]);
    assert_eq!(fake.log(), [""; 0]);
}

#[test]
fn a_count_or_a_position_that_unread_rows_could_change_is_refused() {
    let (_fake, app) = connect(&with_large_table(40));
    let large = app.locator("table 'Large'");
    for locator in [
        app.locator("row"),
        large.locator("cell"),
        app.locator("cell 'No. 30'"),
        app.locator("table").has_text("No. 30"),
    ] {
        fails(locator.count(), Code::NotFound, &["may have more matches", "40 rows"]);
        fails(locator.all(), Code::NotFound, &["may have more matches"]);
    }
    let counts = [
        app.locator("button"),
        app.locator("table"),
        app.locator("table 'Small' row"),
        large.locator("cell").first(),
    ];
    assert_eq!(counts.map(|locator| locator.count().unwrap()), [1, 2, 2, 1]);
    assert_eq!(large.locator("cell").nth(2).text().unwrap(), "No. 2");
    assert_eq!(large.locator("row").has_text("No. 2").locator("cell").last().text().unwrap(), "4");
    fails(
        large.locator("row").locator("cell").last().text(),
        Code::NotFound,
        &["has unread items"],
    );
    fails(large.locator("cell").last().text(), Code::NotFound, &["has unread items"]);
    fails(large.locator("cell").nth(9).text(), Code::NotFound, &["has unread items"]);
}

#[test]
fn a_listed_card_is_known_by_its_own_text() {
    let card = |name: &str| {
        format!(
            "  group \"Task\" id={name}\n    text \"{name}\" id={name}-text\n    button \"Done\" id={name}-done\n"
        )
    };
    let (fake, app) =
        connect(&format!("window\n  text \"Tasks\"\n{}{}", card("Milk"), card("Eggs")));
    let cards = app.locator("group").all().unwrap();
    fake.replace(&card("Milk"), "");
    cards[1].locator("button").click().unwrap();
    assert!(fake.log()[0].ends_with("Eggs-done"));
    fake.replace(r#""Eggs""#, r#""Rent""#);
    fails(cards[1].locator("button").click(), Code::Stale, &["Rent"]);
    assert_eq!(fake.log(), [""; 0]);
}
