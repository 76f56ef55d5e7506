//! The widgets of MUI, Radix, AG Grid and CodeMirror, as `tests/fixtures/components` builds them.

use a11y_tests::{App, Browser, Mcp};
use serde_json::json;

use super::open_page;
use crate::for_each;

for_each!(Browser [chromium Chromium, firefox Firefox]: the_widgets_of_popular_libraries_work);

fn the_widgets_of_popular_libraries_work(browser: Browser) {
    let bundle = a11y_tests::TestDesktop::built_site().join("components.js");
    assert!(bundle.exists(), "{} is missing; run `cargo xtask test`", bundle.display());
    let (mut mcp, site, _desk) = open_page(browser, "components.html", "combobox 'Fruit'");
    choices(&mut mcp, &site);
    toggles_sliders_and_menus(&mut mcp, &site);
    grid(&mut mcp, &site);
    editor(&mut mcp, &site);
}

fn choices(mcp: &mut Mcp, site: &App) {
    // If these left their lists open, the rest of the page would stay hidden.
    mcp.set("combobox 'Year'", "1900").starts("error not_found: ");
    mcp.set("combobox 'Fruit'", "Fig").starts("error not_found: ").has("\"Plum\"");
    for (control, value, state) in [
        ("Year", "2020", "2020"),
        ("Fruit", "Plum", "Plum"),
        ("Tags", "Blue", "Red,Blue"),
        ("City", "Oslo", "Oslo"),
        ("Stops", "Lima", "Lima"),
    ] {
        mcp.set(&format!("combobox '{control}'"), value).starts("verified: ");
        site.logs(&format!("{control} {state}"));
    }
    mcp.set("combobox 'City'", "Paris").starts("error mismatch: ");
    // Choosing again must not take a choice back.
    mcp.set("combobox 'Stops'", "Lima").starts("verified: ");
    mcp.set("combobox 'Stops'", "Oslo").starts("verified: ");
    site.logs("Stops Lima,Oslo");
    mcp.set("combobox 'Tags'", "Red").starts("verified: ");
    mcp.set("combobox 'Tags'", "Green").starts("verified: ");
    site.logs("Tags Red,Blue,Green");
}

fn toggles_sliders_and_menus(mcp: &mut Mcp, site: &App) {
    for name in ["All", "Every"] {
        mcp.set(&format!("checkbox '{name}'"), false).starts("verified: ").lacks("pointer");
        site.logs(&format!("{name} false"));
    }
    mcp.set("slider 'Volume'", "45 dB").starts("verified: ");
    site.logs("Volume 45");
    mcp.set("slider 'Zoom'", 5).starts("verified: ");
    site.logs("Zoom 5");
    mcp.menu("Layout > Ruler").starts("verified: ").has("now checked");
    site.logs("Ruler true");
    mcp.menu("Layout > Unit > Points").starts("verified: ");
    site.logs("Unit Points");
}

fn grid(mcp: &mut Mcp, site: &App) {
    mcp.set("row:has(cell 'R2') cell:nth(3)", "urgent").starts("verified: ");
    site.logs("R2 note urgent");
    mcp.set("cell 'R2'", "R0").starts("error read_only: ");
    mcp.call("set", json!({"target": "table", "range": "B120", "value": "41\ta\n42\tb"}))
        .starts("verified: ");
    for change in ["R120 qty 41", "R120 note a", "R121 qty 42", "R121 note b"] {
        site.logs(change);
    }
    // Scrolling up puts the rows out of order in the page.
    mcp.call("scroll", json!({"target": "table", "row": 80})).starts("verified: row | R80 |");
    let sorted = "columnheader[ascending]";
    mcp.call("click", json!({"target": "columnheader 'Qty'", "expect": sorted}))
        .has("| Qty [ascending] |");
    site.logs("sort qty asc");
}

fn editor(mcp: &mut Mcp, site: &App) {
    mcp.call("read", json!({"target": "textbox 'Code'"})).has("not read: ");
    mcp.call("read", json!({"target": "textbox 'Code'", "search": "line 1500"}))
        .has("not all searched");
    let long: String = (0..900).map(|line| format!("f({line});\n")).collect();
    for (code, verdict) in [
        ("if (a) {\n  b(\"x\");\n}\n", "verified: "),
        ("f(", "verified: "),
        (&long, "sent: "),
        (&"f(x); ".repeat(1500), "sent: "),
        ("", "verified: "),
    ] {
        mcp.set("textbox 'Code'", code).starts(verdict);
        site.logs(&format!("code {}", json!(code)));
    }
    mcp.call("read", json!({"target": "textbox 'Code'"})).lacks("not read: ");
}
