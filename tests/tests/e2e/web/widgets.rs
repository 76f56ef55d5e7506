//! Widgets that pages make themselves, each reduced to what makes it hard to operate.

use a11y_tests::{App, Browser, Mcp};
use serde_json::json;

use super::open_page;
use crate::for_each;

for_each!(
    Browser [chromium Chromium, firefox Firefox, webkit WebKit]:
    custom_widgets_are_read_and_set_truly
);

fn custom_widgets_are_read_and_set_truly(browser: Browser) {
    let (mut mcp, site, _desk) = open_page(browser, "choices.html", "listbox 'Pets'");
    pop_up_lists_are_chosen_in_and_closed(&mut mcp, &site, browser);
    selections_are_built(&mut mcp, &site, browser);

    mcp.call("click", json!({"target": "link 'Controls'", "expect": "textbox 'Code'"}))
        .starts("verified: ");
    states_and_names_are_shown(&mut mcp);
    values_are_set(&mut mcp, &site, browser);
    clicks_and_menus_reach_the_page(&mut mcp, &site, browser);

    mcp.call("click", json!({"target": "link 'Rows'", "expect": "table 'Reused'"}))
        .starts("verified: ");
    a_clock_on_a_new_page_is_no_effect(&mut mcp);
    mcp.tree().has("only pixels");
    rows_are_numbered_and_edited(&mut mcp, &site);
    rows_that_are_left_out_without_a_count_are_told(&mut mcp, &site);
}

fn pop_up_lists_are_chosen_in_and_closed(mcp: &mut Mcp, site: &App, browser: Browser) {
    mcp.set("combobox 'City'", "Os").starts("error mismatch: ").has("\"Oslo\", \"Osaka\"");
    mcp.set("combobox 'City'", "oslo").starts("verified: ");
    site.logs("city Oslo");
    // Each of these is logged as its list closes.
    mcp.set("combobox 'Fruit'", "Kiwi").starts("error not_found: ").has("\"Cherry\"");
    site.logs("fruit Apple");
    mcp.set("combobox 'Fruit'", "Cherry").starts("verified: ").lacks("\n- ");
    site.logs("fruit Cherry");
    mcp.set("button[name^=Metal]", "Gold").starts("error not_found: ");
    let log = site.logs("metal Iron");
    // Only Firefox needs the pointer for this button. The others' own actions look like a press too.
    assert!(browser != Browser::Firefox || !log.contains(&"pressed the backdrop".to_owned()));
    mcp.set("button[name^=Metal]", "Zinc").starts("verified: ");
    site.logs("metal Zinc");
}

fn selections_are_built(mcp: &mut Mcp, site: &App, browser: Browser) {
    for (day, value, days) in
        [("Mon", true, "Mon"), ("Wed", true, "Mon,Wed"), ("Mon", false, "Wed")]
    {
        mcp.set(&format!("option '{day}'"), value).starts("verified: ");
        site.logs(&format!("days {days}"));
    }
    mcp.set("option 'Ham'", true).has("nothing was sent");
    mcp.set("listbox 'Toppings'", "Egg").has("nothing was sent");
    mcp.set("option 'Leek'", true).starts("verified: ");
    site.logs("toppings Ham,Egg,Leek");
    mcp.set("option 'Ham'", false).starts("verified: ");
    site.logs("toppings Egg,Leek");
    // WebKit cannot be asked to scroll a `<select>`.
    if browser != Browser::WebKit {
        mcp.set("listbox 'Letter'", "F").starts("verified: ");
        assert!(!site.logs("change letter F").contains(&"hit below the list".to_owned()));
    }
    // Revealing the second puts it at the very point where the first was.
    for pet in ["Cat", "Eel"] {
        mcp.set(&format!("option '{pet}'"), true).starts("verified: ");
        site.logs(&format!("pet {pet}"));
    }
}

fn states_and_names_are_shown(mcp: &mut Mcp) {
    mcp.tree()
        .has("spinbutton \"Size\" = \"14\"")
        .has("slider \"Month\" = \"June\"")
        .has("| Name [descending] | Age |")
        .has("link \"Home\" current")
        .has("textbox \"subject:\" guessed");
    for selector in [
        "link[current]",
        "columnheader[descending]",
        "slider[value='5']",
        "textbox 'subject'",
        "document [guessed]",
        "row:has(cell 'Year') textbox",
    ] {
        mcp.find(selector).starts("1 match");
    }
}

fn values_are_set(mcp: &mut Mcp, site: &App, browser: Browser) {
    mcp.set("spinbutton 'Size'", 18).starts("verified: ");
    site.logs("size 18");
    mcp.set("slider 'Month'", "March").starts("verified: ");
    site.logs("month 2");
    mcp.set("slider 'Month'", "Smarch").starts("error not_found: ").has("\"January\"");
    site.logs("month 0");
    site.logs("month 2");
    mcp.set("checkbox 'All'", false).starts("verified: ");
    site.logs("all false");
    mcp.set("textbox 'Code'", "").starts("verified: ");
    site.logs("input code ");
    mcp.set("textbox[id=plain]", "f(x").starts("verified: ");
    site.logs("input plain f(x");
    mcp.perform("treeitem 'About'", "expand").starts("verified: ");
    assert!(!site.logs("about true").contains(&"navigated".to_owned()));
    mcp.perform("treeitem 'Veg'", "expand").starts("verified: ");
    site.logs("veg open true");
    // WebKit does not say that a tree item can be checked.
    if browser != Browser::WebKit {
        mcp.set("treeitem 'Veg'", true).starts("verified: ");
        site.logs("veg true");
    }
    mcp.perform("textbox 'Passing'", "focus").starts("error occluded: ").has("passed it on");
}

fn clicks_and_menus_reach_the_page(mcp: &mut Mcp, site: &App, browser: Browser) {
    for (target, logged) in
        [("button 'Go'", "Gone"), ("button 'Projects'", "projects"), ("button 'Inbox'", "inbox")]
    {
        mcp.click(target).lacks("error");
        site.logs(logged);
    }
    // WebKit does not say which elements have a listener.
    if browser != Browser::WebKit {
        mcp.click("[clickable]").lacks("error");
        site.logs("star");
    }
    mcp.click("columnheader 'Name'").has("| Name [ascending] |");
    site.logs("sort ascending");
    mcp.menu("Style > Bold").starts("verified: ").has("now checked");
    site.logs("Bold true");
    mcp.menu("Style > Blink").starts("error mismatch: ").has("still unchecked");
    site.logs("Blink false");
    mcp.menu("\"Font: Serif\" > Mono").starts("changed: ").has("\"Font: Mono\"");
    site.logs("Font: Mono");
    mcp.find("document menu").starts("0 matches");
    mcp.call("scroll", json!({"to": "text 'six'"})).starts("verified: ").lacks("nothing was sent");
    site.logs("scrolled");
}

fn a_clock_on_a_new_page_is_no_effect(mcp: &mut Mcp) {
    for _ in 0..3 {
        mcp.click("button 'Dead'").starts("unchanged: ");
    }
}

fn rows_are_numbered_and_edited(mcp: &mut Mcp, site: &App) {
    for row in 1..=3 {
        mcp.read("'Reused'", &format!("{row}:{row}")).has(&format!("| R{row} |"));
    }
    mcp.read("'Reused'", "50:52").has("3 more rows: scroll ").has(" --row 50");
    let write = |mcp: &mut Mcp, range, value| {
        mcp.call("set", json!({"target": "table 'Prices'", "range": range, "value": value}))
    };
    write(mcp, "B1", "5\n6").starts("verified: ").has("| Tea | $5.00 |");
    site.logs("prices 5,6");
    // The editor was opened again to read the number behind the format.
    site.logs("cancelled");
    write(mcp, "B1", "free").starts("error mismatch: ").has("did not accept");
    site.logs("cancelled");
}

fn rows_that_are_left_out_without_a_count_are_told(mcp: &mut Mcp, site: &App) {
    let stock = "table 'Stock'";
    let write =
        |mcp: &mut Mcp| mcp.call("set", json!({"target": stock, "range": "A2", "value": "Bolt"}));
    mcp.call("read", json!({"target": stock, "search": "N150"}))
        .starts("0 matches")
        .has("not all searched");
    write(mcp).starts("verified: ");
    site.logs("stock 2 Bolt");
    mcp.call("scroll", json!({"target": stock, "to": "cell 'N22'"})).starts("verified: ");
    // The second row that is built is no longer the table's second.
    write(mcp).starts("error unsupported: ");
}
