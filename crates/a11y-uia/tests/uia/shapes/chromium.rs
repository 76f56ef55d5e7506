//! Chromium, after `ui/accessibility/platform/ax_platform_node_win.cc` of version 156 and the
//! `*-expected-uia-win.txt` files in `content/test/data/accessibility/html`.

use uiautomation::types::{ControlType as C, UIProperty as P};

use super::{grid, in_grid, with_value};
use crate::apps::{App, button, dialog, field};
use crate::stand_in::{Id, Item};
use crate::{Harness, at, has, lacks, text};

fn web(kind: C, name: &str) -> Item {
    Item::new(kind, name).of("Chrome", "")
}

/// `IsUIAControl` keeps the text of cells, list items and headings out of the control view.
fn raw_text(text: &str) -> Item {
    web(C::Text, text).with(P::IsControlElement, false)
}

/// Returns the browser, the view that holds all but its caption buttons, and the page.
pub(crate) fn browser() -> (App, Id, Id) {
    let mut app = App::of("Shop - Chrome", "Chrome", "Chrome_WidgetWin_1");
    app.add(button("Minimize").of("Chrome", "WindowsCaptionButton"));
    let view = app.add(web(C::Pane, "").with(P::ClassName, "BrowserView"));
    app.add_to(
        view,
        field(C::Edit, "Address and search bar", "example.com").of("Chrome", "OmniboxViewViews"),
    );
    let page =
        app.add_to(view, field(C::Document, "Shop", "https://example.com/").of("Chrome", ""));
    let table = app.add_to(page, grid(web(C::Table, "Orders"), 1, 1));
    let row = app.add_to(table, web(C::DataItem, "").with(P::AriaRole, "row"));
    let cell = app
        .add_to(row, in_grid(web(C::DataItem, "Overdue Pay").with(P::AriaRole, "gridcell"), 0, 0));
    app.add_to(cell, raw_text("Overdue "));
    app.add_to(cell, with_value(web(C::Hyperlink, "Pay"), "https://example.com/pay"));
    let list = app.add_to(page, web(C::List, ""));
    let item = app.add_to(list, web(C::ListItem, "Item 1"));
    let marker = app.add_to(item, web(C::Group, ""));
    app.add_to(marker, raw_text("• "));
    app.add_to(item, raw_text("Item 1"));
    let number = with_value(web(C::Spinner, "Count"), "").has(&[P::IsRangeValuePatternAvailable]);
    app.add_to(page, number.with(P::RangeValueIsReadOnly, false));
    (app, view, page)
}

#[test]
fn a_cell_keeps_its_text_beside_a_link_and_an_empty_number_field_is_not_0() {
    let tree = Harness::new(&browser().0.desktop).tree();
    has(&tree, &["| Overdue link \"Pay\" [e", "listitem \"Item 1\" [e", "spinbutton \"Count\" [e"]);
    lacks(&tree, &["•", "text \"Item 1\""]);
}

#[test]
fn an_alert_dialog_in_a_page_blocks_it() {
    let (mut app, _, page) = browser();
    let asking = web(C::Window, "Sure?").with(P::AriaRole, "alert").has(&[P::WindowIsModal]);
    let asking = app.add_to(page, asking);
    app.add_to(asking, button("Yes"));
    let harness = Harness::new(&app.desktop);
    has(&harness.tree(), &["dialog \"Sure?\" modal"]);
    has(&harness.click("link 'Pay'"), &["error blocked: "]);
}

/// Issue 2362 of screenpipe/screenpipe: a subtree request gave only the caption buttons of Edge and
/// VS Code, whose elements were all there for a walk.
#[test]
fn a_browser_that_gives_almost_nothing_in_bulk_is_read_level_by_level() {
    let (app, view, _) = browser();
    app.desktop.world().opaque_to_subtrees.push(view);
    has(
        &Harness::new(&app.desktop).tree(),
        &["\"Address and search bar\" = \"example.com\"", "| Overdue link"],
    );
}

/// `chrome_select_file_dialog_factory.cc` shows the dialog from a utility process, with the browser's
/// window as its owner. The window system lists it under the browser's process.
#[test]
fn a_file_dialog_of_a_helper_process_is_the_browsers_own() {
    let (app, ..) = browser();
    let opening = dialog(&app.desktop, app.window, "Open", true);
    let name = field(C::Edit, "File name:", "").of("Win32", "Edit").with(P::AutomationId, "1148");
    let name = name.with(P::ProcessId, 7).on(move |desktop, id| {
        if desktop.world().log.iter().any(|line| line == "written") {
            desktop.log(format!("opened {}", desktop.text(id, P::ValueValue)));
            desktop.remove(opening);
        }
        desktop.log("written");
    });
    app.desktop.add(Some(opening), name);
    let harness = Harness::new(&app.desktop);
    assert_eq!(harness.tree().matches("File name:").count(), 1);
    let file = tempfile::NamedTempFile::new().unwrap();
    let path = file.path().display().to_string();
    has(
        &text(harness.call().choose_file(&at(""), &path, &harness.options)),
        &["changed: ", "which closed"],
    );
    assert!(app.desktop.world().log.contains(&format!("opened {path}")));
}
