//! Actions, which leave the app in the background.

use std::time::Duration;

use a11y_core::backend::{Accessibility, Action, FetchOptions};
use a11y_core::{Code, Deadline};
use a11y_engine::{Excerpt, ReadCommand};

use crate::apps::{App, LEFT, PID, button, contact_form, field, log_click, window};
use crate::stand_in::{Id, Item, StandIn, World, world};
use crate::{Harness, Turn, at, has, logged, text, within};

#[test]
fn a_form_is_filled_in_without_coming_forward() {
    let (harness, _app) = (Harness::new(), contact_form());
    has(&harness.set("'Full name'", "Zoë 😀"), &["verified: textbox \"Full name\" = \"Zoë 😀\""]);
    assert_eq!(std::mem::take(&mut world().log).pop().unwrap(), "name \"Zoë 😀\"");
    has(&harness.set("checkbox", "true"), &["verified: "]);
    has(&harness.set("slider", "30"), &["verified: "]);
    has(&harness.click("tab 'Advanced'"), &["verified: ", "Advanced settings"]);
    let excerpt = Excerpt { text: Some("two".into()), range: None };
    has(
        &text(harness.call().perform(&at("'Notes'"), "select_text", &excerpt, &harness.options)),
        &["verified: "],
    );
    has(
        &text(harness.call().read(&at("'Notes'"), &ReadCommand::default())),
        &["characters 7:9 selected"],
    );
    has(
        &harness.click("'Ask'"),
        &["changed: ", "+ dialog \"Replace contact?\" modal", "+   button \"Cancel\""],
    );
    has(&harness.click("'Save'"), &["error blocked: "]);
    logged(&["subscribe true", "volume 30", "tab \"Advanced\""]);
    let world = world();
    assert!(world.front == 100 && world.pointer.is_none() && world.is_kept_awake);
}

#[test]
fn a_pop_up_button_is_opened_to_choose() {
    let (harness, _app) = (Harness::new(), contact_form());
    has(&harness.set("combobox", "norway"), &["verified: combobox \"Country\" = \"Norway\""]);
    logged(&["country \"Norway\""]);
}

fn sheet(world: &mut World, owner: Id, title: &str, y: i32) -> Id {
    world.open(
        owner,
        Item::new("AXSheet", "").with("AXDescription", title).at(LEFT + 200, y, 400, 200),
    )
}

#[test]
fn a_sheet_blocks_its_own_window_and_no_other_and_a_popover_is_a_dialog() {
    let (harness, mut app) = (Harness::new(), App::new("First"));
    let first = app.window;
    app.add(button("Close").on(move |world, _, _| {
        let asking = sheet(world, first, "Keep it?", 60);
        world.add(asking, button("Keep").on(move |world, _, _| world.remove(asking)));
    }));
    let second = world().open(app.root, window("Second").at(600, 500, 300, 300));
    world().add(
        second,
        button("Share").on(|world, id, _| {
            let popover = world.open(id, Item::new("AXPopover", "").at(650, 550, 100, 100));
            world.add(popover, button("Mail"));
        }),
    );
    has(&harness.click("'Close'"), &["changed: ", "+ dialog \"Keep it?\" modal"]);
    has(&harness.click("'Close'"), &["error blocked: ", "in it: button \"Keep\""]);
    has(
        &text(harness.call().click(&within("Second", "'Share'"), None, &harness.options)),
        &["changed: ", "+ dialog", "button \"Mail\""],
    );
    has(&harness.click("'Keep'"), &["changed: ", "- dialog \"Keep it?\""]);
}

/// A sheet that another process draws. It logs the path that it ends with.
fn file_panel(world: &mut World, owner: Id, saves: bool) {
    world.launch(
        300,
        "Open and Save Panel Service",
        "com.apple.appkit.xpc.openAndSavePanelService",
    );
    let panel = sheet(world, owner, "Choose", 60);
    world.panes[0].pid = 300;
    world.set(panel, "AXIdentifier", if saves { "save-panel" } else { "open-panel" });
    world.add(panel, field("AXTextField", "Tags", ""));
    let name = saves.then(|| {
        world.add(
            panel,
            field("AXTextField", "Save As", "Untitled").with("AXIdentifier", "saveAsNameTextField"),
        )
    });
    world.items[panel] = world.items[panel].clone().on(move |world, _, cause| {
        if cause == "Enter" {
            world.note(format!(
                "{} {}",
                world.text(panel, "place"),
                name.map_or("", |name| world.text(name, "AXValue"))
            ));
            return world.remove(panel);
        }
        assert_eq!(cause, "Cmd+Shift+g");
        let going = sheet(world, panel, "Go to Folder", 90);
        let path = world.add(going, field("AXTextField", "Path", "/last/time"));
        world.give_focus(path);
        world.items[going] = world.items[going].clone().on(move |world, _, _| {
            world.set(panel, "place", world.text(path, "AXValue").to_owned());
            world.remove(going);
        });
    });
}

#[test]
fn open_and_save_panels_of_another_process_are_completed() {
    let (harness, app, folder) = (Harness::new(), App::new("Editor"), tempfile::tempdir().unwrap());
    let (folder, path) = (folder.path().display(), folder.path().join("Zoë's notes.txt"));
    let choose =
        || text(harness.call().choose_file(&at(""), path.to_str().unwrap(), &harness.options));
    file_panel(&mut world(), app.window, true);
    has(&choose(), &["changed: ", "which closed"]);
    file_panel(&mut world(), app.window, false);
    has(&choose(), &["error not_found: there is no "]);
    std::fs::write(&path, "").unwrap();
    has(&choose(), &["changed: ", "which closed"]);
    logged(&[&format!("{folder} Zoë's notes.txt"), &format!("{} ", path.display())]);
}

#[test]
fn an_action_that_is_never_answered_is_in_doubt_and_is_sent_once() {
    let (_turn, mut app) = (Turn::take(), App::new("Slow"));
    app.add(button("Hang").on(|world, id, cause| {
        log_click(world, id, cause);
        world.freeze(PID, true);
    }));
    let (mac, long) = (
        a11y_ax::Mac::with_host(std::sync::Arc::new(StandIn)),
        Deadline::after(Duration::from_secs(60)),
    );
    let own = mac.apps(&long).unwrap().into_iter().find(|app| app.pid == PID).unwrap();
    let tree = mac
        .fetch(&[&mac.windows(own.id, &long).unwrap()[0]], &FetchOptions::default(), &long)
        .unwrap();
    let hang = &tree[0].find(&|element| element.name == "Hang").unwrap().element;
    assert_eq!(
        mac.perform(hang, &Action::Activate, &long.within(Duration::from_secs(1)))
            .unwrap_err()
            .code(),
        Code::InDoubt
    );
    world().freeze(PID, false);
    logged(&["click \"Hang\""]);
}

#[test]
fn an_apps_own_actions_are_listed_and_performed() {
    let (harness, mut app) = (Harness::new(), App::new("Mail"));
    let own = "Name:Archive\nTarget:0x0\nSelector:(null)";
    app.add(
        button("Letter")
            .does("AXShowAlternateUI")
            .does(own)
            .on(|world, _, action| world.note(action)),
    );
    has(&text(harness.call().read(&at("'Letter'"), &ReadCommand::default())), &["Archive"]);
    text(harness.call().perform(&at("'Letter'"), "Archive", &Excerpt::default(), &harness.options));
    logged(&[own]);
}
