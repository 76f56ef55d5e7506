//! The operations that AT-SPI apps and the tray have in common.

use a11y_core::backend::{Action, Delivery, Details, FetchOptions};
use a11y_core::{Branch, Element, Handle, Result};

use crate::act;
use crate::fields;
use crate::link::Session;
use crate::windows;

/// A source of elements. The operations that are not listed here apply only to AT-SPI apps.
pub(crate) trait Source {
    fn windows(&mut self) -> Result<Vec<Element>>;
    fn fetch(&mut self, roots: &[&Element], options: &FetchOptions) -> Result<Vec<Branch>>;
    fn exist(&mut self, handles: &[&Handle]) -> Result<Vec<bool>>;
    fn details(&mut self, element: &Element) -> Result<Details>;
    fn perform(&mut self, element: &Element, action: &Action) -> Result<Delivery>;
}

impl Source for Session<'_> {
    fn windows(&mut self) -> Result<Vec<Element>> {
        windows::list(self)
    }

    fn fetch(&mut self, roots: &[&Element], options: &FetchOptions) -> Result<Vec<Branch>> {
        self.quirks.fetch(self, roots, options)
    }

    fn exist(&mut self, handles: &[&Handle]) -> Result<Vec<bool>> {
        fields::exist(self, handles)
    }

    fn details(&mut self, element: &Element) -> Result<Details> {
        self.quirks.details(self, element)
    }

    fn perform(&mut self, element: &Element, action: &Action) -> Result<Delivery> {
        act::perform(self, element, action)
    }
}
