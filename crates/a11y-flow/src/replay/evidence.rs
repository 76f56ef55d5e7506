//! Saves the tree and a screenshot of the window in which a step has failed.

use std::path::{Path, PathBuf};

use a11y_core::Result;
use a11y_engine::{
    CaptureArea, Command, Executor, ImageFormat, Output, OutputFile, Reply, Screenshot,
    ScreenshotCommand, TargetSpec, ToolId, TreeCommand, WindowDescription, WindowSpec, quote_path,
};

const TREE_BUDGET: usize = 500_000;
/// In a run that keeps going, only so many failures save evidence.
pub(crate) const MAX_WITH_EVIDENCE: usize = 10;

/// The files go beside the `report`, with `name` added to its own, or else in the temporary folder. Returns a line for each.
pub(crate) fn save_evidence(
    executor: &Executor,
    window: Option<&WindowSpec>,
    name: &str,
    report: Option<&OutputFile>,
) -> Vec<String> {
    let executor = &executor.clone().internal();
    let output = |extension: &str| {
        report.map(|report| {
            let stem = Path::new(report.path.trim()).with_extension("");
            OutputFile { path: format!("{}-{name}{extension}", stem.display()), ..*report }
        })
    };
    let write_text = |text: Output| {
        executor.require_offered(ToolId::Tree)?;
        let text = executor.engine().mask().reply(&format!("{}\n", Reply::from(text).text));
        match output(".txt") {
            Some(output) => executor.create_file(&output)?.write(text.as_bytes()),
            None => executor.write_temporary(".txt", text.as_bytes()),
        }
    };
    let read_tree = |window: Option<WindowSpec>| {
        let target = TargetSpec::of_window(window);
        let command = TreeCommand {
            target: target.clone(),
            budget: Some(TREE_BUDGET),
            ..TreeCommand::default()
        };
        Some((executor.execute(&Command::Tree(command)).result.ok()?, target))
    };
    // The window may be the very thing that is missing.
    let Some((tree, target)) =
        read_tree(window.cloned()).or_else(|| read_tree(Some(app_of(window?)?)))
    else {
        return vec![describe(
            "list of apps",
            executor.execute(&Command::Apps).result.and_then(write_text),
        )];
    };
    let screenshot = save_screenshot(executor, target, output(".png"));
    vec![describe("tree", write_text(tree)), describe("screenshot", screenshot)]
}

/// The same description without its title.
fn app_of(window: &WindowSpec) -> Option<WindowSpec> {
    let WindowSpec::Described(description) = window else { return None };
    let app = WindowDescription { title: None, ..description.clone() };
    (app != WindowDescription::default()).then_some(WindowSpec::Described(app))
}

fn save_screenshot(
    executor: &Executor,
    target: TargetSpec,
    output: Option<OutputFile>,
) -> Result<PathBuf> {
    executor.require_offered(ToolId::Screenshot)?;
    let area = CaptureArea { target, ..CaptureArea::default() };
    let command = ScreenshotCommand {
        area,
        output,
        format: Some(ImageFormat::Png),
        ..ScreenshotCommand::default()
    };
    let screenshot: Screenshot = executor.execute(&Command::Screenshot(command)).render()?;
    screenshot.path.map_or_else(|| executor.write_temporary(".png", &screenshot.bytes), Ok)
}

fn describe(what: &str, saved: Result<PathBuf>) -> String {
    match saved {
        Ok(path) => format!("{what}: {}", quote_path(&path)),
        Err(error) => format!("no {what}: {}", error.message()),
    }
}
