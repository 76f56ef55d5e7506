//! What engines and callers share: leases, and the numbers of refs.

use std::collections::HashSet;
use std::fs::File;
use std::sync::{Arc, Barrier};

use a11y_core::backend::{Peers, Timestamp};
use a11y_driver::Driver;
use a11y_engine::{Caller, Engine, TreeCommand};
use a11y_fake::Fake;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{Harness, at, text, window};

#[test]
fn another_caller_is_refused_while_the_same_one_waits() {
    let harness = Harness::new("window\n  checkbox \"Slow\"\n  checkbox \"Other\"");
    let (gate, other) = (Arc::new(Barrier::new(2)), Caller::default());
    let inside = gate.clone();
    harness.fake.on("Slow", move |_| _ = [inside.wait(), inside.wait()]);
    std::thread::scope(|threads| {
        threads.spawn(|| harness.click("'Slow'"));
        gate.wait();
        let again = threads.spawn(|| harness.click("'Other'"));
        let place = a11y_engine::TargetSpec {
            window: Some(a11y_engine::WindowSpec::Pid(1)),
            ..at("'Other'")
        };
        let refused = Driver::new(&harness.engine, &other).click(&place, None, &harness.options);
        gate.wait();
        assert!(refused.as_ref().is_err_and(|error| error.is_retryable()));
        assert!(text(refused).starts_with("error leased: "));
        assert!(again.join().unwrap().starts_with("changed: "));
    });
    harness.sent(&["Activate Slow", "Activate Other"]);
}

#[test]
fn keys_are_let_go_once_after_a_process_has_died_with_the_keyboard() {
    let harness = Harness::new("window\n  textbox \"Name\" focused");
    harness
        .fake
        .update_timestamp(Timestamp::InputTaken, &mut |time| *time = std::time::SystemTime::now());
    for _ in 0..2 {
        let keys = a11y_engine::Typing::Keys(std::time::Duration::ZERO);
        _ = harness.call().type_text(&at("'Name'"), "a", keys, &harness.options).unwrap();
    }
    harness.sent(&["release all", "type aa"]);
}

#[test]
fn a_counter_file_that_cannot_be_written_gives_no_ref_twice() {
    let (counter_file, fake) =
        (tempfile::NamedTempFile::new().unwrap(), Fake::new("window\n  button"));
    let refs = [(); 2].map(|()| {
        let (engine, caller) = (
            Engine::new(fake.backends()).with_ref_counter(File::open(&counter_file)),
            Caller::default(),
        );
        let tree = Driver::new(&engine, &caller).tree(&window("app"), &TreeCommand::default());
        tree.unwrap().elements.pop().unwrap().reference.unwrap()
    });
    assert_ne!(refs[0], refs[1]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    /// Each move has one of three engines read a new window, hand back its numbers, or die.
    #[test]
    fn engines_with_one_counter_file_never_give_the_same_ref(moves in prop::collection::vec((0..3usize, 0..4), 1..30)) {
        let (counter_file, fake) = (tempfile::NamedTempFile::new().unwrap(), Fake::default());
        let start = || Engine::new(fake.backends()).with_ref_counter(File::options().read(true).write(true).open(&counter_file));
        let (mut engines, mut given) = ([start(), start(), start()], HashSet::new());
        for (turn, (at, kind)) in moves.into_iter().enumerate() {
            match kind {
                0 => engines[at] = start(),
                1 => engines[at].release_unused_ids(),
                _ => {
                    fake.show(&format!("window \"{turn}\"\n  button \"a\"\n  button \"b\""));
                    let tree = Driver::new(&engines[at], &Caller::default()).tree(&window("app"), &TreeCommand::default());
                    for element in tree.unwrap().elements {
                        prop_assert!(given.insert(element.reference.unwrap()));
                    }
                }
            }
        }
    }
}
