//! Ending apps, which macOS has a request of its own for.

use a11y_core::Cancel;
use a11y_driver::Driver;
use a11y_engine::{Executor, QuitMode, WindowAction};

use crate::apps::{App, PID};
use crate::stand_in::{Item, world};
use crate::{Harness, has, logged, text, within};

fn quit(harness: &Harness, window: &str, mode: QuitMode) -> String {
    let executor = Executor::new(&harness.engine, &harness.caller, Cancel::default()).confirmed();
    text(Driver::on(executor).window(
        &within(window, ""),
        WindowAction::Quit(mode),
        &harness.options,
    ))
}

#[test]
fn an_app_gets_the_systems_request_and_no_window_is_closed() {
    let (harness, _) = (Harness::new(), App::new("Plain"));
    has(&quit(&harness, "contacts", QuitMode::Ask), &["verified: ", "has quit"]);
    logged(&[&format!("terminate {PID}")]);
    assert!(!world().apps.contains_key(&PID));
}

#[test]
fn a_sheet_is_left_open_and_force_ends_the_app_behind_it() {
    let (harness, App { window, .. }) = (Harness::new(), App::new("Edited"));
    world().set(window, "AXEdited", true);
    has(&quit(&harness, "contacts", QuitMode::Ask), &["error blocked: ", "button \"Cancel\""]);
    world().freeze(PID, true);
    has(&quit(&harness, "contacts", QuitMode::Force), &["verified: killed "]);
    logged(&[&format!("terminate {PID}"), &format!("kill {PID}")]);
}

#[test]
fn the_finder_the_dock_and_the_app_that_runs_a11y_are_left_alone() {
    let (harness, _) = (Harness::new(), App::new("Plain"));
    for (pid, name, bundle) in
        [(50, "Finder", "com.apple.finder"), (3, "Editor", "com.example.editor")]
    {
        let root = world().launch(pid, name, bundle);
        world().open(root, Item::new("AXWindow", "Files").at(10, 40, 300, 200));
        has(&quit(&harness, name, QuitMode::Force), &["error denied: ", "never ends it"]);
    }
    has(&quit(&harness, "shell:dock", QuitMode::Ask), &["error denied: ", "never ends it"]);
    logged(&[]);
}
