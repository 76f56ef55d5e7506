//! The operations that AT-SPI apps and the tray have in common.

use a11y_core::backend::{Action, Delivery, Details, Environment, FetchOptions};
use a11y_core::{Branch, Deadline, Element, Handle, Result};

use crate::action::perform::perform;
use crate::read::describe;
use crate::read::windows;
use crate::session::context::Session;
use crate::shell::tray;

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
        describe::exist(self, handles)
    }

    fn details(&mut self, element: &Element) -> Result<Details> {
        self.quirks.details(self, element)
    }

    fn perform(&mut self, element: &Element, action: &Action) -> Result<Delivery> {
        perform(self, element, action)
    }
}

/// One request's use of the tray.
pub(crate) struct Tray<'a> {
    pub(crate) environment: &'a Environment,
    pub(crate) deadline: &'a Deadline,
}

impl Source for Tray<'_> {
    fn windows(&mut self) -> Result<Vec<Element>> {
        Ok(vec![tray::window()])
    }

    fn fetch(&mut self, roots: &[&Element], _: &FetchOptions) -> Result<Vec<Branch>> {
        tray::fetch(self.environment, roots, self.deadline)
    }

    /// A fetch returns every entry, shown or not, so an entry that it lacked no longer exists.
    fn exist(&mut self, handles: &[&Handle]) -> Result<Vec<bool>> {
        Ok(vec![false; handles.len()])
    }

    fn details(&mut self, _: &Element) -> Result<Details> {
        Ok(Details::default())
    }

    fn perform(&mut self, element: &Element, action: &Action) -> Result<Delivery> {
        tray::perform(self.environment, element, action, self.deadline)
    }
}
