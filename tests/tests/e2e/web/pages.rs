//! The parts of a web page, in three browser engines.

use a11y_tests::{App, Browser, Mcp, SITE, TestDesktop};
use serde_json::json;

use super::open_page;
use crate::for_each;

for_each!(
    Browser [chromium Chromium, firefox Firefox, webkit WebKit]:
    text_frames_and_editable_regions_read_in_place,
    widgets_of_the_page_itself_work
);

fn widgets(browser: Browser) -> (Mcp, App, TestDesktop) {
    open_page(browser, "widgets.html", "button 'Redeem'")
}

fn text_frames_and_editable_regions_read_in_place(browser: Browser) {
    let (mut mcp, site, desk) = widgets(browser);
    let tree = mcp.tree();
    let starts: Vec<_> =
        tree.text.lines().map(|line| line.trim().split(" [").next().unwrap()).collect();
    let story = [
        "text \"Read\"",
        "link \"the terms\"",
        "text \"before you\"",
        "img \"sign\"",
        "text \", please.\"",
    ];
    assert!(starts.windows(5).any(|lines| lines == story), "{}", tree.text);
    tree.has("listitem \"Second point\"")
        .has("textbox \"Draft\" = \"Dear Ada,\\nThanks.")
        .lacks("\u{fffc}")
        .lacks("•");
    let small = mcp.call("tree", json!({"budget": 1200}));
    small.has(&format!("= \"{SITE}/widgets.html\"")).has("link \"the terms\"").lacks("Reload");
    mcp.call("read", json!({"target": "link"})).has("widgets.html#terms\"");
    mcp.call("read", json!({"target": "document 'Widgets'", "search": "the end"}))
        .starts("1 match")
        .has("text \"The end.\"");

    mcp.call("read", json!({"target": "document 'Widgets'", "search": "read the terms before"}))
        .starts("1 match");

    mcp.set("textbox 'Voucher'", "X-1").starts("verified: ");
    mcp.click("button 'Redeem'").starts("changed: ").has("Redeemed");
    assert!(site.logs("click Redeem").contains(&"input voucher X-1".to_owned()));
    mcp.call(
        "perform",
        json!({"target": "textbox 'Draft'", "action": "select_text", "text": "Ada"}),
    )
    .starts("verified: ");
    mcp.call("type", json!({"text": "Zoë"})).starts("verified: ").has("Dear Zoë,");
    mcp.set("textbox 'Draft'", "😀😀 one two").starts("verified: ");
    mcp.call(
        "perform",
        json!({"target": "textbox 'Draft'", "action": "select_text", "text": "one"}),
    )
    .lacks("error");
    // Chromium misreports a selection that follows an emoji, so only the page's log can verify it.
    mcp.call("type", json!({"text": "1"}));
    site.logs("input draft 😀😀 1 two");
    mcp.set("textbox 'Draft'", "Bye").starts("verified: ");
    site.logs("input draft Bye");

    mcp.set("textbox 'Start'", "31.12.2026").starts("error invalid_argument: ");
    mcp.set("textbox 'Start'", "2026-12-31").starts("verified: ");
    site.logs("input start 2026-12-31");
    desk.write("cv.txt.old", "");
    let file = desk.write("cv.txt", "");
    mcp.call("click", json!({"target": "button[name^=Attachment]", "expect": "dialog"}))
        .starts("verified: ");
    mcp.call("choose_file", json!({"path": file})).has("which closed");
    site.logs("change attachment cv.txt");
}

fn widgets_of_the_page_itself_work(browser: Browser) {
    let (mut mcp, site, _desk) = widgets(browser);
    mcp.set("switch 'Dark mode'", true).starts("verified: ");
    site.logs("dark true");
    mcp.set("slider 'Zoom'", 7).starts("verified: ");
    site.logs("zoom 7");
    mcp.set("combobox 'Colour'", "Pink").starts("error not_found: ").has("\"Green\"");
    mcp.set("combobox 'Colour'", "Blue").starts("verified: ");
    site.logs("colour Blue");
    mcp.menu("More > Share").starts("error not_found: ").has("\"Rename\"");
    mcp.menu("More > Archive").has("chose");
    site.logs("action Archive");
    mcp.perform("button 'Small print'", "expand").has("No refunds.").lacks("collapsed");

    mcp.find("option 'Post 700'").starts("0 matches").has("of its 1000 rows");
    mcp.call("scroll", json!({"target": "listbox 'Feed'", "row": 700}))
        .starts("verified: option \"Post 700\"");
    mcp.call("scroll", json!({"target": "listbox 'Feed'", "to": "option 'Post 730'"}))
        .starts("verified: ");
    mcp.click("option 'Post 730'").starts("verified: ");
    site.logs("Post 730");
    mcp.call("scroll", json!({"to": "text 'The end.'"})).starts("verified: ");
    mcp.call("scroll", json!({"direction": "up"})).starts("changed: ");
}

#[test]
fn the_first_read_of_firefox_is_whole() {
    let desk = TestDesktop::start();
    let site = desk.install(Browser::Firefox);
    let _firefox = desk.app("gtk-launch", &["browser", &format!("{SITE}/order.html")]);
    site.logs("ready Order");
    let mut mcp = desk.mcp();
    let tree = mcp.call("tree", json!({"window": "firefox", "bounds": true}));
    tree.has("textbox \"Full name\" at=").has("textbox \"Delivery date\"").lacks(",0,0 [");
}

for_each!(Browser [chromium Chromium, firefox Firefox]: the_browsers_own_menus_work);

fn the_browsers_own_menus_work(browser: Browser) {
    let (mut mcp, _site, desk) = widgets(browser);
    let (path, copy) = match browser {
        Browser::Firefox => ("File > New Tab", "Copy Link"),
        _ => ("Chromium > New tab", "Copy link address"),
    };
    mcp.call("menu", json!({"target": "link", "path": copy})).has("chose");
    a11y_tests::eventually("the link to be copied", || {
        crate::gestures::clipboard(&desk, "UTF8_STRING").ends_with(b"#terms").then_some(())
    });
    mcp.menu("Back > Anything").starts("error not_found: ");
    mcp.menu(&path.replace("New", "Old")).starts("error not_found: ").has("\"New ");
    mcp.call("menu", json!({"path": path, "expect": "tab 'New Tab'"}))
        .starts("verified: ")
        .has("+ tab \"New Tab\"");
}

#[test]
fn firefox_says_that_the_page_of_a_minimized_window_is_not_read() {
    let desk = TestDesktop::start();
    let (_site, mut mcp) = (desk.install(Browser::Firefox), desk.mcp());
    mcp.open(&format!("{SITE}/widgets.html"), &[]).has("textbox \"Draft\"");
    mcp.call("window", json!({"action": "minimize"})).starts("verified: ");
    let is_missing = |found: &a11y_tests::Reply| found.text.starts_with("0 matches");
    let found =
        a11y_tests::eventually("the page to go", || Some(mcp.find("'Draft'")).filter(is_missing));
    found.has("not all searched");
}
