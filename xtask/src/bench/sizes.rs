//! Measures how the cost of reading and acting grows with the size of a form, page, sheet or
//! document.

use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};

use super::contender::Contender;
use super::subject::{Content, Subject};
use super::windows::Opening;
use super::{Options, median, repeat};

const CALLS: usize = 5;

const SERIES: [(&str, Content, &[usize]); 6] = [
    // A first read of 2,500 rows runs out of time in both toolkits.
    ("Qt 6 form, rows", Content::Form("qt_grid.py"), &[25, 250]),
    ("GTK 3 form, rows", Content::Form("gtk_grid.py"), &[25, 250]),
    ("Chromium, rows", Content::Page(Opening::AtStartup), &[100, 1000, 10_000]),
    ("Chromium, opened later, rows", Content::Page(Opening::ByNavigation), &[100, 1000, 10_000]),
    ("Calc, rows", Content::Sheet, &[1000, 10_000]),
    ("Writer, pages", Content::Document, &[5, 50]),
];

/// A selector of one element that is in view at every size.
fn selector(content: Content) -> &'static str {
    match content {
        Content::Form(_) => "button 'Count 5'",
        Content::Page(_) => "button 'Pay 5'",
        Content::Table(_) | Content::Sheet => "cell 'Customer 5'",
        Content::Document => "text[name*='Paragraph 2.']",
    }
}

/// An action that changes the content, however often it is repeated.
fn action(content: Content, repeat: usize) -> (&'static str, Value) {
    let target = selector(content);
    match content {
        Content::Form(_) | Content::Page(_) | Content::Table(_) => {
            ("click", json!({"target": target}))
        }
        Content::Sheet => {
            ("set", json!({"target": "table", "range": "C5", "value": repeat.to_string()}))
        }
        Content::Document => {
            ("set", json!({"target": target, "value": format!("Paragraph 2. Draft {repeat}.")}))
        }
    }
}

/// Returns the milliseconds of a first `tree`, a warm one, `find` and an action, and the server's
/// peak memory in MiB.
fn figures(ours: &Contender, content: Content, size: usize) -> Result<[f64; 5]> {
    let (mut subject, mut repeats) = (Subject::start(ours, content, size)?, 0);
    let first = subject.tree().took;
    let tree = repeat(CALLS, || Ok(subject.tree().took))?;
    let query = json!({"selector": selector(content)});
    let find = repeat(CALLS, || Ok(subject.call("find", query.clone()).starts("1 match").took))?;
    let act = repeat(CALLS, || {
        repeats += 1;
        let (tool, arguments) = action(content, repeats);
        let outcome = if tool == "set" { "verified" } else { "changed" };
        Ok(subject.call(tool, arguments).starts(outcome).took)
    })?;
    let [first, tree, find, act] = [first, median(tree), median(find), median(act)]
        .map(|time| time.div_duration_f64(Duration::from_millis(1)));
    Ok([first, tree, find, act, subject.mcp.memory("VmHWM:")])
}

pub(super) fn measure(ours: &Contender, options: &Options) -> Result<()> {
    println!("\n### Ten times the size\n");
    println!(
        "| content | size | a new server's `tree`, ms | warm `tree`, ms | `find`, ms | `click` or `set`, ms | peak MiB |"
    );
    println!("|---|{}", "--:|".repeat(6));
    for (name, content, sizes) in SERIES.into_iter().filter(|(name, ..)| options.wants(name)) {
        let mut last = None::<[f64; 5]>;
        for &size in sizes {
            let now = figures(ours, content, size)?;
            let cell = |(at, figure): (usize, &f64)| {
                let ratio = last.map(|last| format!(" (× {:.1})", figure / last[at]));
                format!(" {figure:.0}{} |", ratio.unwrap_or_default())
            };
            println!("| {name} | {size} |{}", now.iter().enumerate().map(cell).collect::<String>());
            last = Some(now);
        }
    }
    Ok(())
}
