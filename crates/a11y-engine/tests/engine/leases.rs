//! What engines and callers share: turns, and the numbers of refs.

use std::collections::HashSet;
use std::fs::File;
use std::sync::{Arc, Barrier};

use a11y_core::Cancel;
use a11y_core::backend::{Peers, Timestamp};
use a11y_engine::{Caller, Engine, TreeOptions};
use a11y_fake::Fake;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{Bench, at, text, window};

#[test]
fn another_caller_is_refused_while_the_same_one_waits() {
    let bench = Bench::new("window\n  checkbox \"Slow\"\n  checkbox \"Other\"");
    let (gate, other) = (Arc::new(Barrier::new(2)), Caller::default());
    let inside = gate.clone();
    bench.fake.on("Slow", move |_| _ = [inside.wait(), inside.wait()]);
    std::thread::scope(|threads| {
        threads.spawn(|| bench.click("'Slow'"));
        gate.wait();
        let again = threads.spawn(|| bench.click("'Other'"));
        let place = a11y_engine::TargetSpec { window: Some("pid:1".into()), ..at("'Other'") };
        let refused =
            bench.engine.call(&other, Cancel::default()).click(&place, None, &bench.options);
        gate.wait();
        assert!(refused.as_ref().is_err_and(|error| error.is_retryable()));
        assert!(text(refused).starts_with("error leased: "));
        assert!(again.join().unwrap().starts_with("changed: "));
    });
    bench.sent(&["Activate Slow", "Activate Other"]);
}

#[test]
fn keys_are_let_go_once_after_a_process_has_died_with_the_keyboard() {
    let bench = Bench::new("window\n  textbox \"Name\" focused");
    bench
        .fake
        .update_timestamp(Timestamp::InputTaken, &mut |time| *time = std::time::SystemTime::now());
    for _ in 0..2 {
        let keys = a11y_engine::Typing::Keys(std::time::Duration::ZERO);
        _ = bench.call().type_text(&at("'Name'"), "a", keys, &bench.options).unwrap();
    }
    bench.sent(&["release all", "type aa"]);
}

#[test]
fn a_ledger_that_cannot_be_written_gives_no_ref_twice() {
    let (ledger, fake) = (tempfile::NamedTempFile::new().unwrap(), Fake::new("window\n  button"));
    let refs = [(); 2].map(|()| {
        let (engine, caller) =
            (Engine::new(fake.backends()).numbered_by(File::open(&ledger)), Caller::default());
        let tree =
            engine.call(&caller, Cancel::default()).tree(&window("app"), &TreeOptions::default());
        tree.unwrap().elements.pop().unwrap().reference.unwrap()
    });
    assert_ne!(refs[0], refs[1]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    /// Each move has one of three engines read a new window, hand back its numbers, or die.
    #[test]
    fn engines_with_one_ledger_never_give_the_same_ref(moves in prop::collection::vec((0..3usize, 0..4), 1..30)) {
        let (ledger, fake) = (tempfile::NamedTempFile::new().unwrap(), Fake::default());
        let start = || Engine::new(fake.backends()).numbered_by(File::options().read(true).write(true).open(&ledger));
        let (mut engines, mut given) = ([start(), start(), start()], HashSet::new());
        for (turn, (at, kind)) in moves.into_iter().enumerate() {
            match kind {
                0 => engines[at] = start(),
                1 => engines[at].return_numbers(),
                _ => {
                    fake.show(&format!("window \"{turn}\"\n  button \"a\"\n  button \"b\""));
                    let tree = engines[at].call(&Caller::default(), Cancel::default()).tree(&window("app"), &TreeOptions::default());
                    for element in tree.unwrap().elements {
                        prop_assert!(given.insert(element.reference.unwrap()));
                    }
                }
            }
        }
    }
}
