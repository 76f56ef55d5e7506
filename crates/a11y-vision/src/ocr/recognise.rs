//! Runs Tesseract on the pages, in parallel processes.

use std::collections::HashMap;
use std::thread;

use a11y_core::{Code, Deadline, Error, Pixels, Result};

use super::page::{self, Page};
use super::program::tesseract;
use super::run::Run;
use super::tsv::{self, Word, confidence};
use super::{MAX_PIXELS, too_complex_error};

/// The settings for one recognition pass.
#[derive(Clone, Copy)]
struct Pass {
    /// The height of a capital, in pixels.
    cap_height: f32,
    /// Tesseract's page segmentation mode.
    mode: &'static str,
}

/// The first pass reads a page as a line of text, which is the most accurate. The second reads it
/// as a raw line, which does not mistake a single letter for noise.
const PASSES: [Pass; 2] =
    [Pass { cap_height: 24.0, mode: "7" }, Pass { cap_height: 20.0, mode: "13" }];
/// The confidence at which a page needs no second pass.
const HIGH_CONFIDENCE: f32 = 80.0;
const MAX_RUNS: usize = 4000;
/// The limit on the total length of all runs, measured in capital heights. A letter is about 0.7
/// long.
const MAX_TOTAL_LENGTH: usize = 30_000;
const MAX_PROCESSES: usize = 4;
/// Fewer pages than this take less time to read than a process takes to start.
const MIN_PAGES_PER_PROCESS: usize = 16;

/// Returns the words of each run, with their columns in the picture's coordinates.
pub(super) fn words(
    runs: &[Run],
    picture: &Pixels,
    languages: &str,
    deadline: &Deadline,
) -> Result<Vec<Vec<Word>>> {
    let total =
        |measure: fn(&Run) -> i32| runs.iter().map(|run| measure(run) as usize).sum::<usize>();
    if runs.len() > MAX_RUNS
        || total(|run| run.area.width / run.size()) > MAX_TOTAL_LENGTH
        || total(|run| run.area.width * run.area.height) > MAX_PIXELS
    {
        return Err(too_complex_error());
    }
    let pages: Vec<_> = runs.iter().map(|run| Page::new(run, picture)).collect();
    // Labels often repeat, so identical pages are read only once.
    let mut best: HashMap<&Page, Vec<Word>> = HashMap::new();
    let mut uncertain: Vec<_> =
        pages.iter().filter(|page| best.insert(page, Vec::new()).is_none()).collect();
    for pass in PASSES {
        for (page, words) in uncertain.iter().zip(read_all(&uncertain, pass, languages, deadline)?)
        {
            if confidence(&words) > confidence(&best[page]) {
                best.insert(page, words);
            }
        }
        uncertain.retain(|page| confidence(&best[page]) < HIGH_CONFIDENCE);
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
    pass: Pass,
    languages: &str,
    deadline: &Deadline,
) -> Result<Vec<Vec<Word>>> {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let pages_per_process =
        pages.len().div_ceil(cores.min(MAX_PROCESSES)).max(MIN_PAGES_PER_PROCESS);
    thread::scope(|scope| {
        let start = |pages| scope.spawn(move || read(pages, pass, languages, deadline));
        let readers: Vec<_> = pages.chunks(pages_per_process).map(start).collect();
        let mut all = Vec::new();
        for reader in readers {
            all.extend(reader.join().map_err(|_| Error::new(Code::Internal, "OCR panicked"))??);
        }
        Ok(all)
    })
}

fn read(
    pages: &[&Page],
    pass: Pass,
    languages: &str,
    deadline: &Deadline,
) -> Result<Vec<Vec<Word>>> {
    let mut arguments = vec!["stdin", "stdout", "-l", languages, "--psm", pass.mode];
    arguments.extend("--dpi 300 -c tessedit_create_tsv=1 -c tessedit_do_invert=0".split(' '));
    let table = tesseract(&arguments, page::encode_tiff(pages, pass.cap_height)?, deadline)?;
    let mut read = tsv::parse_pages(&table, pages.len());
    for (page, words) in pages.iter().zip(&mut read) {
        let unscaled = |x: i32| (x as f32 / page.scale(pass.cap_height)).round() as i32;
        for Word { columns, .. } in words {
            *columns = unscaled(columns.start)..unscaled(columns.end);
        }
    }
    Ok(read)
}
