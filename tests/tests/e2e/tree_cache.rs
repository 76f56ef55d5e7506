//! A large page's cached tree is updated from its events. Set `A11Y_TEST_SEED` and
//! `A11Y_TEST_STEPS` to try other changes.

use std::time::Duration;

use a11y_atspi::Atspi;
use a11y_core::backend::{Accessibility, Action, FetchOptions};
use a11y_core::{Deadline, Element, Fields, Traits, Tree};
use a11y_tests::{TestDesktop, eventually};
use serde_json::json;

fn deadline() -> Deadline {
    Deadline::after(Duration::from_secs(60))
}

fn read(atspi: &Atspi) -> Option<Tree> {
    let app =
        atspi.apps(&deadline()).ok()?.iter().find(|app| app.toolkit.starts_with("Chromium"))?.id;
    let windows = atspi.windows(app, &deadline()).ok()?;
    let roots: Vec<_> = windows.iter().collect();
    let mut tree = Tree::new(atspi.fetch(&roots, &FetchOptions::default(), &deadline()).ok()?);
    for id in tree.ids() {
        if !tree[id].loaded.contains(Fields::DESCRIPTION) {
            atspi.load(&mut [&mut tree[id]], Fields::DESCRIPTION, &deadline()).ok()?;
        }
    }
    Some(tree)
}

fn lines(tree: &Tree) -> Vec<String> {
    let line = |id| {
        let Element { handle, role, name, states, traits, value, description, .. } = &tree[id];
        let (depth, traits) = (tree.ancestors(id).count(), *traits - Traits::CACHED);
        format!(
            "{depth} {} {role} {name:?} {value:?} {description:?} {states:?} {traits:?}",
            handle.key
        )
    };
    tree.ids().map(line).collect()
}

fn setting(name: &str, default: usize) -> usize {
    std::env::var(name).map_or(default, |own| own.parse().unwrap())
}

#[test]
fn a_kept_tree_equals_a_fresh_one() {
    let page = format!("web_restless.html#{}", setting("A11Y_TEST_SEED", 1));
    if crate::rerun_inside_desktop(|desk| desk.browser(&page)) {
        compare_as_it_changes(setting("A11Y_TEST_STEPS", 50));
    }
}

#[test]
fn so_does_that_of_a_page_with_no_rows_that_was_opened_later() {
    let page = format!("web_restless.html?plain#{}", setting("A11Y_TEST_SEED", 2));
    if crate::rerun_inside_desktop(|desk| desk.browser_by_navigation(&page)) {
        compare_as_it_changes(setting("A11Y_TEST_STEPS", 12));
    }
}

#[test]
fn and_that_of_a_short_one_that_was_opened_later() {
    let page = format!("web_restless.html?short#{}", setting("A11Y_TEST_SEED", 3));
    if crate::rerun_inside_desktop(|desk| desk.browser_by_navigation(&page)) {
        compare_as_it_changes(setting("A11Y_TEST_STEPS", 30));
    }
}

fn compare_as_it_changes(steps: usize) {
    let caching = Atspi::default();
    let named = |tree: &Tree, name: &str| tree.ids().find(|&id| tree[id].name == name);
    let mut reused = 0;
    for step in 0..=steps {
        let (cached, fresh) = eventually("the page to rest", || {
            let before = read(&Atspi::default())
                .filter(|tree| named(tree, &format!("Step {step}")).is_some())?;
            let (cached, fresh) = (read(&caching)?, lines(&before));
            (lines(&read(&Atspi::default())?) == fresh).then_some((cached, fresh))
        });
        let first = lines(&cached).into_iter().zip(&fresh).find(|(cached, fresh)| cached != *fresh);
        let did =
            &cached[cached.ids().find(|&id| cached[id].name.starts_with("Did ")).unwrap()].name;
        assert!(
            first.is_none() && cached.ids().len() == fresh.len(),
            "step {step}. {did}. Kept, then fresh: {first:#?}"
        );
        let from_cache = cached.ids().filter(|&id| cached[id].has(Traits::CACHED));
        reused += usize::from(from_cache.count() > fresh.len() / 2);
        _ = caching
            .perform(&cached[named(&cached, "Next").unwrap()], &Action::Activate, &deadline())
            .unwrap();
    }
    assert!(reused > steps / 2, "only {reused} of {steps} reads began from the last");
}

#[test]
fn a_large_page_is_acted_on_and_read_again_in_another_tab_and_back() {
    let desk = TestDesktop::start();
    let app = desk.browser("web_restless.html#7");
    let mut mcp = desk.mcp_on(&app, "button 'Pay 300'");
    mcp.click("button 'Next'").starts("changed: ").has("\"Step 1\"");
    app.take_until("the change", |line| line.starts_with("did "));
    mcp.set("row:has(cell '280') checkbox", true).starts("verified: ");
    mcp.call("key", json!({"keys": "Cmd+T"}));
    mcp.call("wait", json!({"target": "button 'Next'", "until": "gone"})).starts("gone");
    mcp.click("tab 'Restless'");
    mcp.call("wait", json!({"target": "row:has(cell '280') checkbox[checked]"})).starts("present");
}

#[test]
fn a_reply_has_a_far_row_as_it_is_though_its_change_was_not_reported() {
    let desk = TestDesktop::start();
    let app = desk.browser("web_far_rows.html");
    let mut mcp = desk.mcp_on(&app, "cell 'To 600'");
    mcp.read("table", "300").has("| From 300 | To 300 |");
    mcp.click("button 'Swap'").has("Did swap");
    mcp.read("table", "300").has("| To 300 | From 300 |");
    mcp.click("button 'Pin'").has("Did pin");
    mcp.call("wait", json!({"target": "cell 'No. 300':not([offscreen])"})).starts("present");
}

#[test]
fn two_far_rows_of_a_very_long_table_are_seen_to_change_places() {
    let desk = TestDesktop::start();
    let app = desk.browser("web_far_rows.html#3000");
    let mut mcp = desk.mcp_on(&app, "cell 'To 3000'");
    mcp.read("table", "300").has("| No. 300 |");
    mcp.click("button 'Lower'").has("Did lower");
    mcp.read("table", "300").has("| No. 301 |");
}
