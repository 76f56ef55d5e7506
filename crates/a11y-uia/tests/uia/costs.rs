//! What a read costs the app, and what an app that hangs costs us.

use std::sync::Arc;
use std::time::Duration;

use a11y_core::backend::{Accessibility, Action, FetchOptions};
use a11y_core::{Code, Deadline};
use a11y_engine::TreeCommand;
use a11y_uia::Uia;
use uiautomation::types::{ControlType as C, UIProperty as P};
use windows::Win32::Foundation::{E_FAIL, E_NOTIMPL, RPC_E_CALL_REJECTED};

use crate::apps::{App, button, contact_form, dialog, field, orders};
use crate::stand_in::Item;
use crate::{Harness, at, has, text};

#[test]
fn a_window_of_1000_nodes_takes_at_most_10_calls() {
    let mut app = App::new("Grid");
    for row in 0..250 {
        let group = app.add(Item::new(C::Pane, ""));
        app.add_to(group, Item::new(C::Text, &format!("Name {row}")));
        app.add_to(group, field(C::Edit, &format!("Name {row}"), &format!("value {row}")));
        app.add_to(group, button(&format!("Count {row}")));
    }
    orders(&mut app, 12, true);
    orders(&mut app, 15, false);
    let harness = Harness::new(&app.desktop);
    let whole = TreeCommand { budget: Some(1_000_000), bounds: true, ..TreeCommand::default() };
    has(
        &text(harness.call().tree(&at(""), &whole)),
        &["\"Name 249\" = \"value 249\"", "| No. 15 |"],
    );
    let calls = app.desktop.world().calls.clone();
    assert!(calls.len() <= 10, "{calls:?}");
}

#[test]
fn a_long_table_costs_no_more_than_a_shorter_one() {
    let visited = |rows| {
        let mut app = App::new("Shop");
        app.add(button("Before"));
        orders(&mut app, rows, true);
        app.add(button("After"));
        has(&Harness::new(&app.desktop).tree(), &["\"Before\"", "| No. 10 |", "\"After\""]);
        app.desktop.world().visited
    };
    assert_eq!(visited(300), visited(5000));
}

#[test]
fn a_call_that_never_returns_costs_one_request_and_lost_threads_are_bounded() {
    let desktop = contact_form().desktop;
    let (uia, long) =
        (Uia::with_host(Arc::new(desktop.clone())), Deadline::after(Duration::from_secs(60)));
    let app = uia.apps(&long).unwrap()[0].id;
    let window = uia.windows(app, &long).unwrap().remove(0);
    let fetch = |deadline: &Deadline| uia.fetch(&[&window], &FetchOptions::default(), deadline);
    let save =
        fetch(&long).unwrap()[0].find(&|element| element.name == "Save").unwrap().element.clone();

    desktop.world().stuck_in = Some("Invoke");
    let soon = Deadline::after(Duration::from_secs(1));
    assert_eq!(uia.perform(&save, &Action::Activate, &soon).unwrap_err().code(), Code::InDoubt);
    assert!(fetch(&long).is_ok());

    desktop.world().stuck_in = Some("BuildUpdatedCache");
    desktop.wait_until(|world| world.log == ["click \"Save\""]);
    desktop.world().calls.clear();
    for _ in 0..20 {
        assert_eq!(
            fetch(&Deadline::after(Duration::from_millis(200))).unwrap_err().code(),
            Code::NotResponding
        );
    }
    assert!(desktop.world().calls.iter().filter(|&&call| call == "BuildUpdatedCache").count() <= 8);
    desktop.world().stuck_in = None;
    while fetch(&long).is_err() {
        long.check().unwrap();
    }
}

#[test]
fn a_window_that_hangs_by_itself_has_not_closed() {
    let mut app = App::new("Files");
    let other = app.desktop.open(None, Item::new(C::Window, "Network").at(0, 0, 300, 300), |_| {});
    app.add_to(
        other,
        button("Refresh").on(move |desktop, _| desktop.world().frozen_window = Some(other)),
    );
    app.add(button("Nothing"));
    let harness = Harness::new(&app.desktop);
    has(&harness.click("'Refresh'"), &["error in_doubt: "]);
    has(&harness.tree(), &["window \"Network\"", "not read: the window does not answer"]);
    has(&harness.click("'Nothing'"), &["unchanged: "]);
}

#[test]
fn a_dialog_that_holds_up_its_provider_is_a_window_with_no_tree() {
    let mut app = App::new("Old");
    let window = app.window;
    app.add(button("Ask").on(move |desktop, _| {
        desktop.world().stuck_in = Some("ElementFromHandleBuildCache");
        desktop.block_on(dialog(desktop, window, "Sure?", false));
    }));
    let reply = Harness::new(&app.desktop).click("'Ask'");
    has(&reply, &["changed: ", "+ dialog \"Sure?\" modal", "no accessibility tree"]);
    assert!(!reply.contains("\n- "), "{reply}");
    app.desktop.world().stuck_in = None;
    app.desktop.remove(window);
}

/// xa11y/xa11y retries the first of these after meeting it in Windows Forms, and trycua/cua the second.
#[test]
fn a_read_that_the_app_is_too_busy_for_is_tried_again() {
    for busy in [RPC_E_CALL_REJECTED, E_FAIL] {
        let desktop = contact_form().desktop;
        let harness = Harness::new(&desktop);
        desktop.world().failures =
            vec![("ElementFromHandleBuildCache", busy), ("BuildUpdatedCache", busy)];
        has(&harness.tree(), &["button \"Save\""]);
        desktop.world().failures = vec![("BuildUpdatedCache", busy); 1000];
        has(&harness.tree(), &["error not_responding: "]);
    }
}

#[test]
fn an_action_that_fails_in_that_way_is_not_sent_again() {
    let desktop = contact_form().desktop;
    desktop.world().failures = vec![("Invoke", E_FAIL)];
    let harness = Harness::new(&desktop);
    has(&harness.click("'Save'"), &["error in_doubt: "]);
    harness.logged(&[]);
}

#[test]
fn a_field_that_withholds_its_text_does_not_read_as_empty() {
    let mut app = App::new("Notes");
    app.add(field(C::Edit, "Note", "x").with(P::IsValuePatternAvailable, false));
    app.desktop.world().failures = vec![("DocumentRange", E_NOTIMPL); 10];
    has(&Harness::new(&app.desktop).tree(), &["textbox \"Note\"", "not read: "]);
}
