//! The census's two independent sources of truth, OCR and the raw tree. Neither uses the product's
//! code.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Stdio;

use a11y_tests::TestDesktop;
use anyhow::{Context, Result, ensure};

/// OCR reads small text far better when it is enlarged.
const ZOOM: usize = 2;

/// A point in screen coordinates.
#[derive(Clone, Copy)]
pub(super) struct Point {
    pub(super) x: i64,
    pub(super) y: i64,
}

pub(super) fn words(text: &str) -> BTreeSet<String> {
    // An underscore marks a mnemonic, and `\n` is a line break in a reply.
    let text = text.replace('_', "").replace("\\n", " ").replace("\\t", " ");
    let all = text.split(|character: char| !character.is_alphabetic());
    all.filter(|word| word.chars().count() >= 3).map(str::to_lowercase).collect()
}

/// Returns each word in the app's raw tree, and whether any object that contains it claims to be
/// showing.
pub(super) fn raw_tree(desk: &TestDesktop, pid: &str) -> Result<BTreeMap<String, bool>> {
    let raw = desk.python_command("raw_tree.py", &[pid]).stderr(Stdio::null()).output()?;
    ensure!(raw.status.success(), "the raw tree could not be read");
    let mut found = BTreeMap::new();
    for object in serde_json::Deserializer::from_slice(&raw.stdout).into_iter() {
        let (is_showing, text): (bool, String) = object?;
        for word in words(&text) {
            *found.entry(word).or_default() |= is_showing;
        }
    }
    Ok(found)
}

/// Runs Tesseract on the part of the screen that is not black, and returns each word with its
/// centre.
pub(super) fn ocr(desk: &TestDesktop) -> Result<Vec<(String, Point)>> {
    let screen = desk.screen();
    let (width, height) = screen.size;
    let span = |length: usize, is_lit: &dyn Fn(usize) -> bool| {
        (0..length)
            .find(|&at| is_lit(at))
            .zip((0..length).rfind(|&at| is_lit(at)))
            .context("the screen is black")
    };
    let (left, right) = span(width, &|x| (0..height).any(|y| screen.at(x, y) != [0; 3]))?;
    let (top, bottom) = span(height, &|y| (0..width).any(|x| screen.at(x, y) != [0; 3]))?;
    let grey =
        |x: usize, y: usize| screen.at(x, y).iter().map(|&part| usize::from(part)).sum::<usize>();
    let mut image =
        format!("P5 {} {} 255\n", (right - left) * ZOOM, (bottom - top) * ZOOM).into_bytes();
    for y in top * ZOOM..bottom * ZOOM {
        for x in left * ZOOM..right * ZOOM {
            let around = [(0, 0), (1, 0), (0, 1), (1, 1)]
                .map(|(dx, dy)| grey((x + dx) / ZOOM, (y + dy) / ZOOM));
            image.push((around.iter().sum::<usize>() / 12) as u8);
        }
    }
    let path = desk.0.path().join("screen.pgm");
    std::fs::write(&path, image)?;
    let mut tesseract = desk.command("tesseract");
    let read = tesseract
        .arg(path)
        .args(["-", "--psm", "11", "tsv"])
        .env("OMP_THREAD_LIMIT", "1")
        .output()?;
    ensure!(read.status.success(), "tesseract failed");
    let mut found = Vec::new();
    for line in String::from_utf8_lossy(&read.stdout).lines().skip(1) {
        let columns: Vec<_> = line.split('\t').collect();
        let [.., x, y, width, height, _confidence, text] = columns[..] else { continue };
        let middle = |corner: usize, start: &str, length: &str| -> Result<i64> {
            Ok((corner + (start.parse::<usize>()? + length.parse::<usize>()? / 2) / ZOOM) as i64)
        };
        let at = Point { x: middle(left, x, width)?, y: middle(top, y, height)? };
        found.extend(words(text).into_iter().map(|word| (word, at)));
    }
    Ok(found)
}
