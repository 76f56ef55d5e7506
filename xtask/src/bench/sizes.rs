//! Measures how the cost of reading and acting grows with the size of a form, page, sheet or
//! document.

use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};

use super::contender::Contender;
use super::processes::{group, processor_time};
use super::subject::{Content, Subject};
use super::windows::Opening;
use super::{Options, median, repeat};

const CALLS: usize = 5;

const SERIES: [(&str, Content, &[usize]); 6] = [
    // Both toolkits take about half a minute to list 2,500 rows, so a first read runs out of time.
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

/// What one kind of call costs, in milliseconds.
struct Cost {
    median: f64,
    /// The mean processor time of the app's processes, and of the server.
    app: f64,
    server: f64,
}

fn cost_of(
    subject: &mut Subject,
    most: usize,
    mut call: impl FnMut(&mut Subject) -> Duration,
) -> Result<Cost> {
    let (app, server) = (group(subject.pid), subject.mcp.pid());
    let used = || {
        [&app[..], &[server]]
            .map(|pids| pids.iter().filter_map(|&pid| processor_time(pid)).sum::<Duration>())
    };
    let before = used();
    let times = repeat(most, || Ok(call(subject)))?;
    let (after, count) = (used(), times.len() as f64);
    let ms = |time: Duration| time.div_duration_f64(Duration::from_millis(1));
    let [app, server] = [0, 1].map(|at| ms(after[at].saturating_sub(before[at])) / count);
    Ok(Cost { median: ms(median(times)), app, server })
}

/// Returns the costs of a first `tree`, a warm one, `find` and an action, and the server's peak
/// memory in MiB.
fn figures(ours: &Contender, content: Content, size: usize) -> Result<([Cost; 4], f64)> {
    let (mut subject, mut repeats) = (Subject::start(ours, content, size)?, 0);
    let first = cost_of(&mut subject, 1, |subject| subject.tree().took)?;
    let tree = cost_of(&mut subject, CALLS, |subject| subject.tree().took)?;
    let query = json!({"selector": selector(content)});
    let find = cost_of(&mut subject, CALLS, |subject| {
        subject.call("find", query.clone()).starts("1 match").took
    })?;
    let act = cost_of(&mut subject, CALLS, |subject| {
        repeats += 1;
        let (tool, arguments) = action(content, repeats);
        let outcome = if tool == "set" { "verified" } else { "changed" };
        subject.call(tool, arguments).starts(outcome).took
    })?;
    Ok(([first, tree, find, act], subject.mcp.memory("VmHWM:")))
}

pub(super) fn measure(ours: &Contender, options: &Options) -> Result<()> {
    println!("\n### Ten times the size\n");
    println!(
        "| content | size | a new server's `tree`, ms | warm `tree`, ms | `find`, ms | `click` or `set`, ms | peak MiB |"
    );
    println!("|---|{}", "--:|".repeat(6));
    let mut shares = String::new();
    for (name, content, sizes) in SERIES.into_iter().filter(|(name, ..)| options.wants(name)) {
        let mut last = None::<[f64; 5]>;
        for &size in sizes {
            let (costs, memory) = figures(ours, content, size)?;
            let [first, tree, find, act] = costs.each_ref().map(|cost| cost.median);
            let now = [first, tree, find, act, memory];
            let cells = costs.map(|cost| format!(" {:.0} + {:.0} |", cost.app, cost.server));
            shares += &format!("| {name} | {size} |{}\n", cells.concat());
            let cell = |(at, figure): (usize, &f64)| {
                let ratio = last.map(|last| format!(" (× {:.1})", figure / last[at]));
                format!(" {figure:.0}{} |", ratio.unwrap_or_default())
            };
            println!("| {name} | {size} |{}", now.iter().enumerate().map(cell).collect::<String>());
            last = Some(now);
        }
    }
    println!("\n### The processor time of those calls, the app's + the server's, ms\n");
    println!(
        "| content | size | a new server's `tree` | warm `tree` | `find` | `click` or `set` |"
    );
    print!("|---|{}\n{shares}", "--:|".repeat(5));
    Ok(())
}
