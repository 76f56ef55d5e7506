//! Runs Tesseract on the pages, in parallel processes.

use std::collections::HashMap;
use std::thread;

use a11y_core::{Code, Deadline, Error, Pixels, Result};

use super::page::{self, Page};
use super::program::tesseract;
use super::run::Run;
use super::tsv::{self, Word, confidence};
use super::{MAX_PIXELS, too_much};

/// The settings for one recognition pass.
#[derive(Clone, Copy)]
struct Look {
    /// The height of a capital, in pixels.
    capital: f32,
    /// Tesseract's page segmentation mode.
    mode: &'static str,
}

/// The first pass reads a page as a line of text, which is the most accurate. The second reads it
/// as a raw line, which does not mistake a single letter for noise.
const LOOKS: [Look; 2] = [Look { capital: 24.0, mode: "7" }, Look { capital: 20.0, mode: "13" }];
/// The confidence at which a page needs no second pass.
const SURE: f32 = 80.0;
const MAX_RUNS: usize = 4000;
/// The limit on the total length of all runs, measured in capital heights. A letter is about 0.7
/// long.
const MAX_LENGTH: usize = 30_000;
const MAX_PROCESSES: usize = 4;
/// Fewer pages than this take less time to read than a process takes to start.
const FEWEST_PAGES: usize = 16;

/// Returns the words of each run, with their columns in the picture's coordinates.
pub(super) fn words(
    runs: &[Run],
    picture: &Pixels,
    languages: &str,
    deadline: &Deadline,
) -> Result<Vec<Vec<Word>>> {
    let total = |of: fn(&Run) -> i32| runs.iter().map(|run| of(run) as usize).sum::<usize>();
    if runs.len() > MAX_RUNS
        || total(|run| run.area.width / run.size()) > MAX_LENGTH
        || total(|run| run.area.width * run.area.height) > MAX_PIXELS
    {
        return Err(too_much());
    }
    let pages: Vec<_> = runs.iter().map(|run| Page::of(run, picture)).collect();
    // Labels often repeat, so identical pages are read only once.
    let mut best: HashMap<&Page, Vec<Word>> = HashMap::new();
    let mut unsure: Vec<_> =
        pages.iter().filter(|page| best.insert(page, Vec::new()).is_none()).collect();
    for look in LOOKS {
        for (page, words) in unsure.iter().zip(read_all(&unsure, look, languages, deadline)?) {
            if confidence(&words) > confidence(&best[page]) {
                best.insert(page, words);
            }
        }
        unsure.retain(|page| confidence(&best[page]) < SURE);
    }
    let placed = runs.iter().zip(&pages).map(|(run, page)| {
        let left = page::frame(run).x;
        let place = |word: &Word| Word {
            columns: left + word.columns.start..left + word.columns.end,
            ..word.clone()
        };
        best[page].iter().map(place).collect()
    });
    Ok(placed.collect())
}

fn read_all(
    pages: &[&Page],
    look: Look,
    languages: &str,
    deadline: &Deadline,
) -> Result<Vec<Vec<Word>>> {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let share = pages.len().div_ceil(cores.min(MAX_PROCESSES)).max(FEWEST_PAGES);
    thread::scope(|scope| {
        let start = |pages| scope.spawn(move || read(pages, look, languages, deadline));
        let readers: Vec<_> = pages.chunks(share).map(start).collect();
        let mut all = Vec::new();
        for reader in readers {
            all.extend(reader.join().map_err(|_| Error::new(Code::Internal, "OCR panicked"))??);
        }
        Ok(all)
    })
}

fn read(
    pages: &[&Page],
    look: Look,
    languages: &str,
    deadline: &Deadline,
) -> Result<Vec<Vec<Word>>> {
    let mut arguments = vec!["stdin", "stdout", "-l", languages, "--psm", look.mode];
    arguments.extend("--dpi 300 -c tessedit_create_tsv=1 -c tessedit_do_invert=0".split(' '));
    let table = tesseract(&arguments, page::book(pages, look.capital)?, deadline)?;
    let mut read = tsv::pages(&table, pages.len());
    for (page, words) in pages.iter().zip(&mut read) {
        let unscaled = |x: i32| (x as f32 / page.scale(look.capital)).round() as i32;
        for Word { columns, .. } in words {
            *columns = unscaled(columns.start)..unscaled(columns.end);
        }
    }
    Ok(read)
}
