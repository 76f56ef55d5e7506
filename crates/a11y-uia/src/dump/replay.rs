//! The back end of a replayed dump.

use std::ops::Range;

use a11y_core::backend::{
    Accessibility, Action, App, Check, Delivery, Details, FetchOptions, NativeWindow, TextRange,
    Watch,
};
use a11y_core::{
    AppId, Branch, Code, Deadline, Element, Error, Fields, Handle, InWindow, Point, Result,
};
use parking_lot::Mutex;

use crate::cache::ElementCache;
use crate::dump::client::DumpClient;
use crate::read::fetch::fetch;
use crate::read::text;
use crate::read::windows::describe_windows;
use crate::session::Session;

/// Returns a back end that reads `data`, which is UI Automation's part of a dump.
pub fn replay(
    data: serde_json::Value,
    app: App,
    windows: &[NativeWindow],
) -> Result<Box<dyn Accessibility>> {
    let tree = serde_json::from_value(data)
        .map_err(|error| Error::invalid(format!("the dump's tree is damaged: {error}")))?;
    let client = DumpClient::new(tree)?;
    Ok(Box::new(Replay { client, app, natives: windows.to_vec(), cache: Mutex::default() }))
}

struct Replay {
    client: DumpClient,
    app: App,
    natives: Vec<NativeWindow>,
    cache: Mutex<ElementCache>,
}

fn only_reads<T>() -> Result<T> {
    Err(Error::new(Code::Unsupported, "a dump can only be read"))
}

impl Replay {
    fn session(&self) -> Session<'_> {
        Session { client: &self.client, app: self.app.id, cache: &self.cache }
    }
}

impl Accessibility for Replay {
    fn apps(&self, _: &Deadline) -> Result<Vec<App>> {
        Ok(vec![self.app.clone()])
    }

    fn shell(&self, _: &Deadline) -> Vec<App> {
        Vec::new()
    }

    fn windows(&self, _: AppId, _: &Deadline) -> Result<Vec<Element>> {
        let described = describe_windows(self.session(), &self.natives)?;
        Ok(self.cache.lock().update_windows(described, &self.natives))
    }

    fn fetch(
        &self,
        roots: &[&Element],
        options: &FetchOptions,
        _: &Deadline,
    ) -> Result<Vec<Branch>> {
        let roots: Vec<_> = roots.iter().copied().cloned().collect();
        fetch(self.session(), &self.natives, &roots, options)
    }

    fn load(&self, elements: &mut [&mut Element], fields: Fields, _: &Deadline) -> Result<()> {
        text::load(self.session(), elements.iter_mut().map(|element| &mut **element), fields)
    }

    fn exist(&self, handles: &[&Handle], _: &Deadline) -> Result<Vec<bool>> {
        Ok(vec![true; handles.len()])
    }

    fn details(&self, _: &Element, _: &Deadline) -> Result<Details> {
        Ok(Details::default())
    }

    fn text(&self, element: &Element, range: Range<usize>, _: &Deadline) -> Result<TextRange> {
        text::read_range(self.session(), &self.session().cached(&element.handle)?.node, range)
    }

    fn at_point(&self, _: &Element, _: Point<InWindow>, _: &Deadline) -> Result<Vec<Handle>> {
        Ok(Vec::new())
    }

    fn perform(&self, _: &Element, _: &Action, _: &Deadline) -> Result<Delivery> {
        only_reads()
    }

    fn watch(&self, _: AppId, _: &Deadline) -> Result<Box<dyn Watch>> {
        only_reads()
    }

    fn diagnose(&self, _: &Deadline) -> Vec<Check> {
        Vec::new()
    }
}
