//! The [`Accessibility`] of a dump.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use a11y_core::backend::{
    Accessibility, Action, App, Check, Delivery, Details, FetchOptions, NativeWindow, TextRange,
    Watch,
};
use a11y_core::{
    AppId, Branch, Code, Deadline, Element, Error, Fields, Handle, InWindow, Point, Result, Traits,
};
use parking_lot::Mutex;
use serde::Deserialize;

use crate::app_tree::AppTree;
use crate::cache::ElementCache;
use crate::details::details;
use crate::dump::format::{Recording, SavedSurface};
use crate::dump::recorded::Recorded;
use crate::element::AxElement;
use crate::fetch::{Fetch, read_text};
use crate::host::{ScaleFactor, Surface};
use crate::natives::AppWindows;
use crate::panes::{MAX_WINDOWS, PaneQuery, Panes, read_pane};
use crate::text;

const MAX_SCALE: i32 = 8;
/// Only a damaged file takes this long.
const LISTING_TIMEOUT: Duration = Duration::from_secs(20);

/// Returns a back end that reads `data`, the raw tree of a macOS dump, as the tree of `app`.
pub fn replay(data: serde_json::Value, app: App) -> Result<Box<dyn Accessibility>> {
    Ok(Box::new(Replay::new(&data, app)?))
}

/// Describes a dump's windows from the window server's entries in it, as a running a11y would.
pub fn recorded_windows(data: &serde_json::Value, app: &App) -> Result<Vec<NativeWindow>> {
    let Replay { app, panes, surfaces, scale, hidden_surfaces, .. } =
        Replay::new(data, app.clone())?;
    let surfaces: Vec<_> =
        surfaces.iter().filter(|surface| !hidden_surfaces.contains(&surface.id)).collect();
    let windows = AppWindows {
        pid: app.pid,
        name: &app.name,
        panes: &panes,
        surfaces: &surfaces,
        front: None,
        screens: &[],
        scale,
    };
    Ok(windows.natives().into_iter().rev().collect())
}

struct Replay {
    app: App,
    application: AxElement,
    panes: Panes,
    surfaces: Vec<Surface>,
    /// Those of the windows that were saved only because a sheet is attached to them.
    hidden_surfaces: Vec<u32>,
    scale: ScaleFactor,
    cache: Mutex<ElementCache>,
}

fn damaged(why: impl std::fmt::Display) -> Error {
    Error::invalid(format!("the dump's tree is damaged: {why}"))
}

fn unsupported<T>() -> Result<T> {
    Err(Error::new(Code::Unsupported, "a dump can only be read"))
}

impl Replay {
    fn new(data: &serde_json::Value, app: App) -> Result<Self> {
        let recording = Arc::new(Recording::deserialize(data).map_err(damaged)?);
        if !(1..=MAX_SCALE).contains(&recording.scale) {
            return Err(damaged("its scale is out of range"));
        }
        if recording.windows.len().max(recording.surfaces.len()) > MAX_WINDOWS {
            return Err(damaged(format_args!("it has over {MAX_WINDOWS} windows")));
        }
        let surface = |saved: &SavedSurface| Surface {
            id: saved.id,
            pid: if saved.is_of_service { !app.pid } else { app.pid },
            owner: String::new(),
            layer: saved.level,
            bounds: saved.bounds,
            title: String::new(),
            is_shown: saved.is_shown,
        };
        let surfaces: Vec<_> = recording.surfaces.iter().map(surface).collect();
        let element = |key| Recorded::element(&recording, Some(key));
        let (application, deadline) =
            (element(recording.application), &Deadline::after(LISTING_TIMEOUT));
        // The windows count as seen before, as those on another Space were.
        let mut earlier = Vec::new();
        for &key in &recording.windows {
            let pane = read_pane(&element(key), None, deadline)?;
            earlier.push(pane.ok_or_else(|| damaged(format_args!("it lacks element {key}")))?);
        }
        let query = PaneQuery {
            pid: app.pid,
            surfaces: &surfaces.iter().collect::<Vec<_>>(),
            earlier: &earlier,
            deadline,
        };
        let mut panes =
            query.run(&application).map_err(|error| damaged(Error::from(error).message()))?;
        let owners = panes
            .all
            .extract_if(.., |pane| !earlier.iter().any(|saved| saved.node.ax == pane.node.ax));
        let hidden_surfaces = owners.filter_map(|pane| pane.surface).collect();
        let scale = ScaleFactor(recording.scale);
        Ok(Self {
            app,
            application,
            panes,
            surfaces,
            hidden_surfaces,
            scale,
            cache: Mutex::default(),
        })
    }

    fn with_tree<T>(&self, work: impl FnOnce(AppTree) -> T) -> T {
        work(AppTree {
            id: self.app.id,
            cache: &self.cache,
            surfaces: &|| Some(self.surfaces.clone()),
        })
    }

    fn find(&self, element: &Element) -> Result<AxElement> {
        Ok(self.cache.lock().get(&element.handle)?.ax)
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
        Ok(self.with_tree(|tree| tree.windows(&self.panes, self.scale)))
    }

    fn fetch(
        &self,
        roots: &[&Element],
        options: &FetchOptions,
        deadline: &Deadline,
    ) -> Result<Vec<Branch>> {
        self.with_tree(|tree| {
            let fetch = Fetch::new(tree, Some(&self.application), options, deadline)?;
            roots.iter().filter_map(|root| fetch.read(root).transpose()).collect()
        })
    }

    fn load(
        &self,
        elements: &mut [&mut Element],
        fields: Fields,
        deadline: &Deadline,
    ) -> Result<()> {
        for element in elements {
            if element.has(Traits::TEXT) && !element.missing_fields(fields).is_empty() {
                text::load(&self.find(element)?, element, deadline)?;
            }
        }
        Ok(())
    }

    fn exist(&self, handles: &[&Handle], _: &Deadline) -> Result<Vec<bool>> {
        Ok(vec![true; handles.len()])
    }

    fn details(&self, element: &Element, deadline: &Deadline) -> Result<Details> {
        details(&self.find(element)?, element, deadline)
    }

    fn text(
        &self,
        element: &Element,
        range: Range<usize>,
        deadline: &Deadline,
    ) -> Result<TextRange> {
        let fetch_page = || self.fetch(&[element], &FetchOptions::default(), deadline);
        read_text(&self.find(element)?, element, range, fetch_page, deadline)
    }

    fn at_point(&self, _: &Element, _: Point<InWindow>, _: &Deadline) -> Result<Vec<Handle>> {
        Ok(Vec::new())
    }

    fn perform(&self, _: &Element, _: &Action, _: &Deadline) -> Result<Delivery> {
        unsupported()
    }

    fn watch(&self, _: AppId, _: &Deadline) -> Result<Box<dyn Watch>> {
        unsupported()
    }

    fn diagnose(&self, _: &Deadline) -> Vec<Check> {
        Vec::new()
    }
}
