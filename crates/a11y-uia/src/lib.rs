//! The UI Automation back end of a11y, for Windows. Programs depend on `a11y-desktop`, not on this crate.

#![cfg(windows)]

use std::ops::Range;

use a11y_core::backend::*;
use a11y_core::*;

#[derive(Default)]
pub struct Uia;

#[rustfmt::skip]
impl Accessibility for Uia {
    fn apps(&self, _: &Deadline) -> Result<Vec<App>> { Ok(Vec::new()) }
    fn shell(&self, _: &Deadline) -> Vec<App> { Vec::new() }
    fn windows(&self, _: AppId, _: &Deadline) -> Result<Vec<Element>> { Ok(Vec::new()) }
    fn fetch(&self, _: &[&Element], _: &Extra, _: &Deadline) -> Result<Vec<Branch>> { Ok(Vec::new()) }
    fn load(&self, _: &mut [&mut Element], _: Fields, _: &Deadline) -> Result<()> { Ok(()) }
    fn exist(&self, _: &[&Handle], _: &Deadline) -> Result<Vec<bool>> { Ok(Vec::new()) }
    fn details(&self, _: &Element, _: &Deadline) -> Result<Details> { Ok(Details::default()) }
    fn text(&self, _: &Element, _: Range<usize>, _: &Deadline) -> Result<Passage> { Ok(Passage::default()) }
    fn at_point(&self, _: &Element, _: Point<InWindow>, _: &Deadline) -> Result<Vec<Handle>> { Ok(Vec::new()) }
    fn perform(&self, _: &Element, _: &Action, _: &Deadline) -> Result<Delivery> { Ok(Delivery::Refused) }
    fn watch(&self, _: AppId, _: &Deadline) -> Result<Box<dyn Watch>> { Err(Error::invalid("")) }
    fn diagnose(&self, _: &Deadline) -> Vec<Check> { Vec::new() }
}
