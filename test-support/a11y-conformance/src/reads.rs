//! Checks that reading has no side effects, and yields the same model on every platform.

use a11y_core::{Code, Element, Handle, Role, States};

use crate::{Harness, deadline};

pub(crate) fn check(harness: &Harness) {
    harness.log();
    its_window_is_listed_with_its_size(harness);
    roles_names_values_and_states_are_ours(harness);
    a_password_has_no_value(harness);
    handles_last_from_one_read_to_the_next(harness);
    what_is_at_a_point_has_bounds_that_hold_it(harness);
    a_cancelled_call_ends(harness);
    assert_eq!(harness.log(), [""; 0], "reading changed something");
}

fn its_window_is_listed_with_its_size(harness: &Harness) {
    let windows = harness.backend.windows(harness.app, &deadline()).unwrap();
    let [window] = &windows[..] else { panic!("{windows:?}") };
    assert_eq!((window.role, &*window.name), (Role::Window, "Contact"));
    let save = harness.find("button 'Save'").bounds.unwrap();
    assert!(window.bounds.unwrap().encloses(save) && !save.is_empty(), "{window:?} {save}");
}

fn roles_names_values_and_states_are_ours(harness: &Harness) {
    for selector in [
        "textbox 'Full name'[value='old'][editable]",
        "textbox 'Serial'[value='S-1'][readonly]",
        "textbox 'Notes'[multiline]",
        "checkbox 'Subscribe'[unchecked]",
        "combobox 'Country'",
        "slider 'Volume'[value='0']",
        "tab 'Advanced'",
        "button 'Delete'[disabled]",
        "button 'Save'[enabled]",
        "text 'Not saved'",
    ] {
        assert_eq!(harness.all(selector).unwrap().len(), 1, "{selector}");
    }
    let limits = harness.backend.details(&harness.find("slider"), &deadline()).unwrap().limits;
    assert_eq!(limits, Some(0.0..=100.0));
}

fn a_password_has_no_value(harness: &Harness) {
    let field = harness.find("textbox 'Password'");
    assert!(field.is(States::PASSWORD) && field.value.is_none(), "{field:?}");
}

fn handles_last_from_one_read_to_the_next(harness: &Harness) {
    let handles = || -> Vec<Handle> {
        harness.all("button").unwrap().into_iter().map(|button| button.handle).collect()
    };
    let first = handles();
    assert_eq!(first, handles());
    assert_eq!(first.iter().collect::<std::collections::HashSet<_>>().len(), first.len());
    let exist = harness.backend.exist(&first.iter().collect::<Vec<_>>(), &deadline()).unwrap();
    assert_eq!(exist, vec![true; first.len()]);
}

fn what_is_at_a_point_has_bounds_that_hold_it(harness: &Harness) {
    let (window, point) =
        (harness.find("window"), harness.find("button 'Save'").bounds.unwrap().centre());
    let there = harness.backend.at_point(&window, point, &deadline()).unwrap();
    for Element { handle, bounds, name, .. } in harness.all("*").unwrap() {
        assert!(!there.contains(&handle) || bounds.unwrap().contains(point), "{name}");
    }
}

fn a_cancelled_call_ends(harness: &Harness) {
    let cancel = a11y_core::Cancel::default();
    cancel.cancel();
    let cancelled = a11y_core::Deadline::new(deadline().remaining(), cancel);
    assert_eq!(harness.backend.windows(harness.app, &cancelled).unwrap_err().code(), Code::Timeout);
}
