//! Reading changes nothing, and gives the same model on every platform.

use a11y_core::{Code, Element, Handle, Role, States};

use crate::{Bench, deadline};

pub(crate) fn check(bench: &Bench) {
    bench.log();
    its_window_is_listed_with_its_size(bench);
    roles_names_values_and_states_are_ours(bench);
    a_password_has_no_value(bench);
    handles_last_from_one_read_to_the_next(bench);
    what_is_at_a_point_has_bounds_that_hold_it(bench);
    a_cancelled_call_ends(bench);
    assert_eq!(bench.log(), [""; 0], "reading changed something");
}

fn its_window_is_listed_with_its_size(bench: &Bench) {
    let windows = bench.backend.windows(bench.app, &deadline()).unwrap();
    let [window] = &windows[..] else { panic!("{windows:?}") };
    assert_eq!((window.role, &*window.name), (Role::Window, "Contact"));
    let save = bench.find("button 'Save'").bounds.unwrap();
    assert!(window.bounds.unwrap().encloses(save) && !save.is_empty(), "{window:?} {save}");
}

fn roles_names_values_and_states_are_ours(bench: &Bench) {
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
        assert_eq!(bench.all(selector).unwrap().len(), 1, "{selector}");
    }
    let limits = bench.backend.details(&bench.find("slider"), &deadline()).unwrap().limits;
    assert_eq!(limits, Some(0.0..=100.0));
}

fn a_password_has_no_value(bench: &Bench) {
    let field = bench.find("textbox 'Password'");
    assert!(field.is(States::PASSWORD) && field.value.is_none(), "{field:?}");
}

fn handles_last_from_one_read_to_the_next(bench: &Bench) {
    let handles = || -> Vec<Handle> {
        bench.all("button").unwrap().into_iter().map(|button| button.handle).collect()
    };
    let first = handles();
    assert_eq!(first, handles());
    assert_eq!(first.iter().collect::<std::collections::HashSet<_>>().len(), first.len());
    let exist = bench.backend.exist(&first.iter().collect::<Vec<_>>(), &deadline()).unwrap();
    assert_eq!(exist, vec![true; first.len()]);
}

fn what_is_at_a_point_has_bounds_that_hold_it(bench: &Bench) {
    let (window, point) =
        (bench.find("window"), bench.find("button 'Save'").bounds.unwrap().centre());
    let there = bench.backend.at_point(&window, point, &deadline()).unwrap();
    for Element { handle, bounds, name, .. } in bench.all("*").unwrap() {
        assert!(!there.contains(&handle) || bounds.unwrap().contains(point), "{name}");
    }
}

fn a_cancelled_call_ends(bench: &Bench) {
    let cancel = a11y_core::Cancel::default();
    cancel.cancel();
    let cancelled = a11y_core::Deadline::new(deadline().remaining(), cancel);
    assert_eq!(bench.backend.windows(bench.app, &cancelled).unwrap_err().code(), Code::Timeout);
}
