//! Tests of the element model, on trees that are written as outlines.

#![allow(clippy::unwrap_used)]

mod geometry;
mod outlines;
mod properties;
mod selectors;

use a11y_core::NodeId;
use a11y_core::outline::{Options, Outline, RefNamer};
use a11y_fake::Fake;

/// Refs that are just the elements' ids.
struct ByIndex;

impl RefNamer for ByIndex {
    fn reference(&mut self, id: NodeId) -> String {
        format!("e{id}")
    }
}

fn print_with(fake: &Fake, options: &Options) -> String {
    let mut view = fake.view();
    let roots = view.scope.clone();
    Outline::new(&mut view, &roots, options, fake)
        .unwrap()
        .lines(&view.tree, &mut ByIndex)
        .join("\n")
}

fn print(outline: &str) -> String {
    print_with(&Fake::new(outline), &Options::default())
}
