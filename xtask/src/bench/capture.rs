//! Compares screenshot times with the peers', and measures how much text OCR recognises.

use a11y_tests::{App, Mcp, Picture, Reply, TestDesktop};
use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::contender::{Contender, Query};
use super::median;
use super::report::{ms, server_headings};
use super::windows::{QT_FORM, WINDOWS, first_bounds, open_alone};

const ROUNDS: usize = 21;
/// The roles whose names are drawn on screen, unless they show an icon.
const LABELLED: &str =
    "text, heading, tab, radio, checkbox, button, link, cell, columnheader, group, menuitem";

pub(super) fn screenshots(desk: &TestDesktop, contenders: &[Contender]) -> Result<()> {
    let names = server_headings(contenders);
    println!("\n### A window's screenshot, ms (KB)\n\n| window |{names} times the fastest peer |");
    println!("|---|{}", "--:|".repeat(contenders.len() + 1));
    for window in [&WINDOWS[0], &QT_FORM, &WINDOWS[3]] {
        let app = window.open(desk);
        let mut servers: Vec<_> =
            contenders.iter().map(|contender| contender.start(desk, None)).collect();
        let listed = servers[0].call("apps", json!({})).text;
        let bounds = first_bounds(&listed).context("no window is listed")?;
        let mut taken = vec![(Vec::new(), None); contenders.len()];
        // The servers take turns, so that any drift in the machine's speed affects them equally.
        for _ in 0..ROUNDS {
            for ((contender, mcp), (times, image)) in
                contenders.iter().zip(&mut servers).zip(&mut taken)
            {
                let reply = contender.ask(mcp, app.pid(), Query::Screenshot(bounds))?;
                times.push(reply.took);
                *image = reply.images().pop();
            }
        }
        let (mut cells, mut medians) = (String::new(), Vec::new());
        for (times, image) in taken {
            let Some(image) = image else {
                cells.push_str(" none |");
                continue;
            };
            let (time, (width, height)) = (median(times), Picture::from_png(&image).size);
            let is_same = [width as i64, height as i64] == bounds[2..];
            let size = if is_same { String::new() } else { format!(", {width} × {height}") };
            cells.push_str(&format!(" {} ({}{size}) |", ms(time), image.len() / 1000));
            medians.push(time);
        }
        let ratio = medians[1..]
            .iter()
            .min()
            .map(|best| format!("{:.1}", best.div_duration_f64(medians[0])));
        println!(
            "| {}, {} × {} |{cells} {} |",
            window.name,
            bounds[2],
            bounds[3],
            ratio.unwrap_or_default()
        );
    }
    Ok(())
}

fn edges(of: &Value) -> Option<[i64; 4]> {
    let [x, y, width, height] = ["x", "y", "width", "height"].map(|key| of["bounds"][key].as_i64());
    Some([x?, y?, x? + width?, y? + height?])
}

fn normalised(text: &Value) -> String {
    let text = text.as_str().unwrap_or_default().to_lowercase();
    text.trim_end_matches(['.', '…', ':']).split_whitespace().collect()
}

/// Whether the element's name is drawn as text. An icon button is roughly square, and far too
/// narrow for its name.
fn is_painted(element: &Value) -> bool {
    let Some([left, top, right, bottom]) = edges(element) else { return false };
    let letters = element["name"].as_str().unwrap_or_default().chars().count() as i64;
    let may_be_icon = ["button", "radio", "checkbox"].iter().any(|role| element["role"] == *role);
    let is_off_screen =
        element["states"].as_array().is_some_and(|states| states.contains(&json!("offscreen")));
    letters > 0
        && !is_off_screen
        && right - left >= 5 * letters
        && !(may_be_icon && 4 * (right - left) <= 5 * (bottom - top))
}

fn is_read(label: &Value, lines: &[Value]) -> bool {
    let overlaps = |line: &&Value| {
        edges(label)
            .zip(edges(line))
            .is_some_and(|(a, b)| a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3])
    };
    lines
        .iter()
        .filter(overlaps)
        .map(|line| normalised(&line["text"]))
        .collect::<String>()
        .contains(&normalised(&label["name"]))
}

pub(super) fn ocr(desk: &TestDesktop, ours: &Contender) -> Result<()> {
    println!("\n### OCR\n\n| window | labels | read | ms | missed |\n|---|--:|--:|--:|---|");
    for program in ["gtk3-widget-factory", "gtk4-widget-factory"] {
        for (variant, theme, scale) in
            [("light", "Adwaita", "1"), ("dark", "Adwaita:dark", "1"), ("scale 2", "Adwaita", "2")]
        {
            let app = open_alone(desk, program, |desk| {
                App::start(desk.command(program).env("GTK_THEME", theme).env("GDK_SCALE", scale))
            });
            let mut mcp = Mcp::start(desk.command(&ours.program).arg("--structured"));
            let found = mcp
                .call("find", json!({"selector": LABELLED, "window": app.window(), "limit": 1000}));
            let read = mcp.call("ocr", json!({}));
            let list = |reply: &Reply, key: &str| {
                reply.result["structuredContent"][key]
                    .as_array()
                    .cloned()
                    .context(reply.text.clone())
            };
            let (mut labels, lines) = (list(&found, "matches")?, list(&read, "text")?);
            labels.retain(is_painted);
            let missed: Vec<_> = labels
                .iter()
                .filter(|label| !is_read(label, &lines))
                .map(|label| label["name"].to_string())
                .collect();
            let share = 100.0 - 100.0 * missed.len() as f64 / labels.len() as f64;
            println!(
                "| {program}, {variant} | {} | {share:.0}% | {} | {} |",
                labels.len(),
                ms(read.took),
                missed.join(", ")
            );
        }
    }
    Ok(())
}
