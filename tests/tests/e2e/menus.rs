//! Menus and file dialogs.

use a11y_tests::Toolkit;
use serde_json::json;

use crate::{on_gtk_and_qt, work};

on_gtk_and_qt!(
    items_are_chosen_at_any_depth,
    a_wrong_path_lists_what_is_there_and_closes,
    context_menus_and_menu_buttons_work,
    files_are_opened_and_saved
);

fn items_are_chosen_at_any_depth(toolkit: Toolkit) {
    let (mut mcp, app, desk) = work(toolkit, 3);
    mcp.menu("file > export > pdf").starts("changed: ").has("~ text \"Did PDF\"").lacks("menuitem");
    mcp.menu("View > Word Wrap").starts("verified: ").has("now checked");
    mcp.menu("View > Size > Large").starts("verified: ").has("now checked");
    mcp.menu("View > Size").has("\"Large\" checked").lacks("\"Small\" checked");
    mcp.menu("View > Word Wrap").starts("verified: ").has("now unchecked");
    assert_eq!(
        app.logs("WordWrap False"),
        ["menu PDF", "WordWrap True", "Size Large", "WordWrap False"]
    );
    // The label already has this text, so the only visible effect is that a menu opened and closed.
    mcp.menu("File > Export > PDF").starts("unchanged: ");
    assert_eq!(desk.popup_count(), 0);
}

fn a_wrong_path_lists_what_is_there_and_closes(toolkit: Toolkit) {
    let (mut mcp, app, desk) = work(toolkit, 3);
    mcp.perform("textbox 'Title'", "focus").starts("verified: ");
    for (path, start, part) in [
        ("", "verified: ", "\"View\" >"),
        ("File", "verified: ", "\"Revert\" disabled\n  \"Export\" >"),
        ("Flie > Open", "error not_found: ", "\"File\" >"),
        ("File > Export > Word", "error not_found: ", "\"PDF\"\n  \"Text\""),
        ("File > Open > Recent", "error not_found: ", "has no submenu"),
        ("File > Revert", "error disabled: ", "Revert"),
        ("Card > Rename", "error not_found: ", "\"File\" >"),
    ] {
        mcp.menu(path).starts(start).has(part).lacks("still open");
        assert_eq!(desk.popup_count(), 0, "{path}");
    }
    // GTK 4 leaves the focus on its menu bar, as it does for a person.
    let target = (toolkit == Toolkit::Gtk4).then_some("textbox 'Title'");
    mcp.call("type", json!({"target": target, "text": "x"})).starts("verified: ");
    assert_eq!(app.logs("title x"), ["title x"]);
}

fn context_menus_and_menu_buttons_work(toolkit: Toolkit) {
    let (mut mcp, app, desk) = work(toolkit, 3);
    let mut on_card =
        |path: &str| mcp.call("menu", json!({"target": "button 'Card'", "path": path}));
    on_card("").starts("verified: ").has("\"Rename\"\n  \"Share\" >");
    on_card("Share > Fax").starts("error not_found: ").has("\"Mail\"");
    assert_eq!(desk.popup_count(), 0);
    on_card("Share > Print").starts("changed: ").has("Did Print");
    mcp.menu("Tools > Spelling").starts("changed: ").has("Did Spelling");
    if toolkit == Toolkit::Gtk3 {
        // In GTK 3's popovers, nothing distinguishes a submenu from an item that must not be
        // pressed.
        mcp.menu("Tools > Convert > Upper").starts("error unsupported: ");
        mcp.menu("Tools > Convert").has("+ button \"Upper\"");
        mcp.click("button 'Upper'").has("Did Upper");
    } else {
        mcp.menu("Tools > Convert > Upper").starts("changed: ").has("Did Upper");
    }
    mcp.call("click", json!({"target": "button 'Card'", "button": "right"}))
        .has("menuitem \"Rename\"");
    mcp.click("menuitem 'Rename'").has("Did Rename");
    assert_eq!(
        app.logs("menu Rename"),
        ["menu Print", "menu Spelling", "menu Upper", "menu Rename"]
    );
    assert_eq!(desk.popup_count(), 0);
}

fn files_are_opened_and_saved(toolkit: Toolkit) {
    let (mut mcp, app, desk) = work(toolkit, 3);
    let old = desk.write("papers/Übersicht 1.txt", "old");
    desk.write("papers/new one.txt", "");
    let new = old.replace("Übersicht 1.txt", "new");
    let choose = |mcp: &mut a11y_tests::Mcp, path: &str| {
        mcp.call("choose_file", json!({"path": path, "timeout_ms": 500}))
    };
    choose(&mut mcp, &old).starts("error not_found: no Open or Save dialog");

    mcp.menu("File > Open").has("+ dialog \"Open\"");
    choose(&mut mcp, "/no/such/folder/x").starts("error not_found: there is no folder");
    choose(&mut mcp, "~/papers/Übersicht 1.txt").starts("changed: ").has("which closed");
    app.logs(&format!("Open {old}"));

    mcp.menu("File > Save As").has("+ dialog \"Save As\"");
    if matches!(toolkit, Toolkit::Qt5 | Toolkit::Qt6) {
        choose(&mut mcp, "~/papers/a \"b\" c").starts("error unsupported: ").has("quotes");
    }
    choose(&mut mcp, &new).starts("changed: ").has("which closed");
    app.logs(&format!("Save As {new}"));

    mcp.menu("File > Save As").has("+ dialog \"Save As\"");
    choose(&mut mcp, &old).starts("changed: ").has("has a question").has("already exists");
    assert_eq!(app.peek(), ["menu Save As"]);
    mcp.click("button 'Replace', button 'Yes'").starts("changed: ");
    app.logs(&format!("Save As {old}"));
}
