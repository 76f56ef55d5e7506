//! What a step that fails leaves behind: the tree and a screenshot.

use std::path::{Path, PathBuf};

use a11y_core::Result;
use a11y_engine::{
    CaptureArea, OutputFile, ScreenshotOptions, TargetSpec, TreeOptions, WindowDescription, shown,
};

use crate::Context;

const BUDGET: usize = 500_000;

/// The files go `beside` the report, or else among the temporary ones. Returns a line for each.
pub(super) fn leave(
    call: &Context,
    window: Option<&str>,
    step: usize,
    beside: Option<&OutputFile>,
) -> Vec<String> {
    let mask = call.mask();
    let offered = |tool| crate::require_offered(tool, call.settings());
    let output = |ending: &str| {
        beside.map(|report| {
            let stem = Path::new(report.path.trim()).with_extension("");
            OutputFile { path: format!("{}-step-{step}{ending}", stem.display()), ..*report }
        })
    };
    let write = |ending, bytes: &[u8]| match output(ending) {
        _ if let Err(hidden) = offered(if ending == ".txt" { "tree" } else { "screenshot" }) => {
            Err(hidden)
        }
        Some(output) => output.begin(call)?.write(bytes),
        None => call.write_temporary(ending, bytes),
    };
    // The window may be the very thing that is missing.
    let its_app = window
        .and_then(WindowDescription::parse)
        .and_then(Result::ok)
        .map(|own| WindowDescription { title: None, ..own }.to_string());
    let read = |window: Option<&str>| {
        let place = TargetSpec::new(None, window).ok()?;
        Some((
            call.tree(&place, &TreeOptions { budget: Some(BUDGET), ..TreeOptions::default() })
                .ok()?,
            place,
        ))
    };
    let found =
        read(window).or_else(|| read(Some(its_app.as_deref().filter(|app| !app.is_empty())?)));
    let told = |what: &str, saved: Result<PathBuf>| match saved {
        Ok(path) => format!("{what}: {}", shown(&path)),
        Err(error) => format!("no {what}: {}", error.message()),
    };
    let Some((tree, place)) = found else {
        return vec![told(
            "list of apps",
            call.apps().and_then(|apps| write(".txt", mask.reply(&format!("{apps}\n")).as_bytes())),
        )];
    };
    let options = ScreenshotOptions {
        output: output(".png"),
        format: Some(a11y_engine::ImageFormat::Png),
        ..ScreenshotOptions::default()
    };
    let picture = offered("screenshot")
        .and_then(|()| call.screenshot(&CaptureArea { place, ..CaptureArea::default() }, &options));
    let picture =
        picture.and_then(|picture| picture.path.map_or_else(|| write(".png", &picture.bytes), Ok));
    vec![
        told("tree", write(".txt", mask.reply(&format!("{tree}\n")).as_bytes())),
        told("screenshot", picture),
    ]
}
