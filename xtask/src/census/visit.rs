//! Measures one app: how many of the words on its screen are in `tree`, and whether its menus open.

use std::collections::BTreeSet;
use std::time::Duration;

use a11y_tests::{Mcp, TestDesktop, office};
use anyhow::{Context, Result, ensure};
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::apps::TOOLKITS;
use super::witness::{self, Point, words};

const MAX_MENUS: usize = 14;
/// An app has settled once its tree has stayed the same for this long.
const QUIET_PERIOD: Duration = Duration::from_millis(1500);

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Count {
    pub(super) app: String,
    pub(super) toolkit: String,
    /// The number of words that both OCR and the raw tree contain.
    pub(super) words: usize,
    /// The words among those that are missing from `tree`.
    pub(super) missing: Vec<String>,
    pub(super) says_not_read: bool,
    /// Texts that `tree` reports as on screen, but of which OCR finds no word.
    pub(super) invisible: Vec<String>,
    pub(super) menus: usize,
    /// The reply for each menu that did not open.
    pub(super) unopened: Vec<String>,
    /// Why the app could not be counted.
    pub(super) failure: Option<String>,
}

pub(super) fn visit(command: &[&str]) -> Count {
    let app = command[0].rsplit('/').next().unwrap_or_default().to_owned();
    let counted = std::panic::catch_unwind(|| count(command));
    match counted.unwrap_or_else(|_| Err(anyhow::anyhow!("the visit panicked"))) {
        Ok(count) => Count { app, ..count },
        Err(error) => Count { app, failure: Some(format!("{error:#}")), ..Count::default() },
    }
}

fn count(command: &[&str]) -> Result<Count> {
    let desk = TestDesktop::start();
    office::skip_first_run(&desk, &[]);
    let text = desk.write("Papers/letter.txt", "Dear reader,\nthe purple heron sings at dawn.\n");
    for name in ["budget.csv", "holiday.txt", "Invoices/march.txt", "minutes.txt", "recipe.txt"] {
        desk.write(&format!("Papers/{name}"), "one\n");
    }
    let folder = text.trim_end_matches("/letter.txt");
    let archive = format!("{folder}.tar");
    let packed = desk.command("tar").args(["-cf", &archive, "-C", folder, "."]).status()?;
    ensure!(packed.success(), "tar failed");
    let arguments = command[1..].iter().map(|&word| match word {
        "FOLDER" => folder,
        "TEXT" => &text,
        "ARCHIVE" => &archive,
        word => word,
    });
    let mut mcp = Mcp::start(
        desk.command(a11y_tests::binary("a11y-mcp")).env("GTK_MODULES", "gail:atk-bridge"),
    );
    let arguments: Vec<_> = arguments.collect();
    let opened = mcp.call(
        "open",
        json!({"what": command[0], "args": arguments, "confirm": true, "timeout_ms": 90_000}),
    );
    ensure!(!opened.is_error, "{}", opened.text);
    let pid =
        Regex::new(r" pid=(\d+)")?.captures(&opened.text).context("the reply names no process")?[1]
            .to_owned();
    let window = format!("pid:{pid}");

    let tree = settled_tree(&mut mcp, &window)?;
    let painted = witness::ocr(&desk)?;
    let seen: BTreeSet<_> = painted.iter().map(|(word, _)| word.clone()).collect();
    let unread = unread_areas(&mut mcp, &window)?;
    let mut in_tree = words(&tree);
    // A long text is truncated, and its line says how to read the rest.
    for found in Regex::new(r"characters: read (e\d+)")?.captures_iter(&tree) {
        in_tree.extend(words(&mcp.call("read", json!({"target": &found[1]})).text));
    }
    let texts = mcp
        .call("find", json!({"selector": "text:not([offscreen])", "window": window, "limit": 1000}))
        .text;
    let is_invisible = |text: &&str| !words(text).is_empty() && words(text).is_disjoint(&seen);
    let names =
        texts.lines().filter_map(|line| Some(line.strip_prefix("text \"")?.rsplit_once('"')?.0));
    let invisible = names.filter(is_invisible).map(str::to_owned).collect();

    let (menus, unopened) = open_menus(&mut mcp, &window);
    // Read the raw tree last, because listing Qt's closed menus changes what they report later.
    let raw = witness::raw_tree(&desk, &pid)?;
    ensure!(!seen.is_empty() && !raw.is_empty(), "a witness has no words");
    // A word that is drawn on a canvas may happen to be the name of a hidden control too.
    let is_unread = |at: &Point| unread.iter().any(|area| area.contains(at));
    let is_in_raw_tree = |(word, at): &&(String, Point)| {
        raw.get(word).is_some_and(|&is_showing| is_showing || !is_unread(at))
    };
    let expected: BTreeSet<_> =
        painted.iter().filter(is_in_raw_tree).map(|(word, _)| word.clone()).collect();
    let libraries =
        std::fs::read_to_string(format!("/proc/{pid}/maps")).context("the app has exited")?;
    let toolkit = TOOLKITS.iter().find(|(_, library)| libraries.contains(library));
    Ok(Count {
        toolkit: toolkit.map_or("other", |toolkit| toolkit.0).to_owned(),
        words: expected.len(),
        missing: expected.difference(&in_tree).cloned().collect(),
        says_not_read: tree.contains("not read"),
        invisible,
        menus,
        unopened,
        ..Count::default()
    })
}

/// Left, top, width and height on the screen.
struct Area([i64; 4]);

impl Area {
    fn contains(&self, at: &Point) -> bool {
        let [x, y, width, height] = self.0;
        (x..x + width).contains(&at.x) && (y..y + height).contains(&at.y)
    }
}

/// Returns the screen areas of the elements whose first nested line says `not read`.
fn unread_areas(mcp: &mut Mcp, app: &str) -> Result<Vec<Area>> {
    let tree = mcp.call("tree", json!({"window": app, "bounds": true})).text;
    let (place, reference) =
        (Regex::new(r" at=(-?\d+),(-?\d+),(\d+),(\d+)")?, Regex::new(r"\[(w\d+)\]")?);
    let bounds = |line: &str| -> Option<[i64; 4]> {
        Some(place.captures(line)?.extract().1.map(|part| part.parse().unwrap_or_default()))
    };
    let (mut areas, mut window) = (Vec::new(), None);
    for (line, next) in tree.lines().zip(tree.lines().skip(1)) {
        if !line.starts_with(' ') {
            window = reference.captures(line).map(|found| found[1].to_owned());
        } else if next.trim_start().starts_with("… not read") {
            // An element's bounds are relative to its window, and only this reply gives the
            // window's position.
            let focused = mcp.call("window", json!({"window": window, "action": "focus"})).text;
            if let (Some([left, top, ..]), Some([x, y, width, height])) =
                (bounds(&focused), bounds(line))
            {
                areas.push(Area([left + x, top + y, width, height]));
            }
        }
    }
    Ok(areas)
}

fn settled_tree(mcp: &mut Mcp, window: &str) -> Result<String> {
    let mut last = String::new();
    for _ in 0..10 {
        let tree = mcp.call("tree", json!({"window": window}));
        if tree.text == last {
            ensure!(!tree.is_error, "{last}");
            break;
        }
        last = tree.text;
        std::thread::sleep(QUIET_PERIOD);
    }
    Ok(last)
}

/// Returns how many menus were tried, and the replies of those that did not open.
fn open_menus(mcp: &mut Mcp, window: &str) -> (usize, Vec<String>) {
    let listing = mcp.call("menu", json!({"window": window})).text;
    let openers =
        listing.lines().filter(|line| line.ends_with(" >") && !line.contains("\" disabled"));
    let names: Vec<String> =
        openers.filter_map(|line| serde_json::from_str(&line[..=line.rfind('"')?]).ok()).collect();
    // Skip a name that two menus share, because choosing between them needs a click.
    let is_unique = |name: &&String| names.iter().filter(|other| other == name).count() == 1;
    let (mut tried, mut unopened) = (0, Vec::new());
    for name in names.iter().filter(is_unique).take(MAX_MENUS) {
        let reply = mcp.call("menu", json!({"window": window, "path": name}));
        // An app's start-up dialog blocks its menus, and some menus need an open document.
        if ["error blocked", "error disabled"].iter().any(|start| reply.text.starts_with(start)) {
            continue;
        }
        tried += 1;
        if !reply.text.starts_with("verified: ") || reply.text.contains("still open") {
            unopened.push(reply.text.lines().next().unwrap_or_default().to_owned());
        }
    }
    (tried, unopened)
}
