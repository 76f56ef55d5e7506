//! Filters Tesseract's reading of each run down to the lines that are worth reporting.

use std::cmp::Reverse;

use a11y_core::backend::TextLine;

use super::Area;
use super::run::Run;
use super::tsv::{Word, confidence};

/// Below this height, one or two letters cannot be distinguished from noise.
const MIN_SHORT_TEXT_HEIGHT: i32 = 7;

/// Below this confidence, the text may really be artwork.
const HIGH_CONFIDENCE: u8 = 80;

pub(super) fn read(runs: &[Run], words: Vec<Vec<Word>>) -> Vec<Label> {
    let label = |(run, words)| Label::new(run, words).or_else(|| Label::unread(run));
    runs.iter().zip(words).filter_map(label).collect()
}

/// Removes duplicate labels, and returns the rest in reading order.
pub(super) fn lines(mut labels: Vec<Label>) -> Vec<TextLine> {
    // A shape and what it encloses may both have been read.
    labels.sort_by_key(|label| (label.line.text.is_empty(), Reverse(label.line.confidence)));
    let mut distinct: Vec<Label> = Vec::new();
    for label in labels {
        let own = label.line.bounds;
        let is_covered_by = |better: &Label| {
            are_nested(better.line.bounds, own)
                || (label.line.text.is_empty() && better.line.bounds.intersection(own).is_some())
        };
        if !distinct.iter().any(is_covered_by) {
            distinct.push(label);
        }
    }
    group_into_rows(distinct).into_iter().flatten().map(|label| label.line).collect()
}

fn are_nested(a: Area, b: Area) -> bool {
    a.intersection(b).is_some_and(|shared| shared == a || shared == b)
}

pub(super) struct Label {
    line: TextLine,
    baseline: i32,
    size: i32,
    looks_like_words: bool,
}

impl Label {
    /// The label's box, unless its confidence is low enough that it may have been misread.
    pub(super) fn confident_area(&self) -> Option<Area> {
        (self.line.confidence >= HIGH_CONFIDENCE).then_some(self.line.bounds)
    }

    /// Whether it looks like words, and nothing has been read in its place.
    pub(super) fn is_word_missing_from(&self, others: &[Self]) -> bool {
        self.looks_like_words && !others.iter().any(|other| other.has_text_in(self.line.bounds))
    }

    fn has_text_in(&self, area: Area) -> bool {
        !self.line.text.is_empty() && self.line.bounds.intersection(area).is_some()
    }

    fn of(line: TextLine, run: &Run) -> Self {
        Self {
            line,
            baseline: run.baseline,
            size: run.size(),
            looks_like_words: run.looks_like_words(),
        }
    }

    /// Text must not go missing without a word, just because Tesseract was unsure of it.
    fn unread(run: &Run) -> Option<Self> {
        let line = TextLine { text: String::new(), bounds: run.area, confidence: 0 };
        run.looks_like_words().then(|| Self::of(line, run))
    }

    fn new(run: &Run, words: Vec<Word>) -> Option<Self> {
        // Only the ends are trimmed, because dropping a word from the middle would change the
        // meaning.
        let is_stray = |word| is_stray(word) || (words.len() > 1 && is_control_glyph(word, run));
        let first = words.iter().position(|word| !is_stray(word))?;
        let last = words.iter().rposition(|word| !is_stray(word))?;
        let kept = &words[first..=last];
        let left = if first == 0 { i32::MIN } else { words[first].columns.start };
        let right = if last + 1 == words.len() { i32::MAX } else { words[last].columns.end };
        let blobs = run.blobs.iter().filter(|blob| blob.right() > left && blob.x < right);
        let bounds = blobs.copied().reduce(Area::union)?;
        let text = kept.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ");
        let confidence = confidence(kept).round() as u8;
        let line = TextLine { text: fix_doubled_letter(text, run), bounds, confidence };
        is_plausible(&line, run).then(|| Self::of(line, run))
    }
}

/// Whether a word is likely an icon, a border or a caret beside the text.
fn is_stray(word: &Word) -> bool {
    let is_short = word.text.chars().count() <= 2;
    let has_alphanumeric = word.text.chars().any(char::is_alphanumeric);
    let is_triangle = matches!(word.text.as_str(), "v" | "w" | "wv" | "vy" | "vv" | "¥");
    word.text == "|"
        || is_triangle
        || (is_short && word.confidence < if has_alphanumeric { 45.0 } else { 70.0 })
}

/// Whether a word is a radio button, a check box or a knob: square, and taller than the text.
fn is_control_glyph(word: &Word, run: &Run) -> bool {
    let Some(tallest) = run.blobs.iter().min_by_key(|blob| blob.y) else { return false };
    let mut others = run.blobs.iter().filter(|blob| blob.intersection(*tallest).is_none());
    word.text.chars().all(|letter| "O©®@()[]".contains(letter))
        && word.columns.contains(&tallest.centre().x)
        && (tallest.width - tallest.height).abs() <= 1
        && others.all(|blob| blob.y > tallest.y)
}

/// Tesseract returns both cases for a single letter whose cases look alike, as in `Cc`. This keeps
/// only the capital.
fn fix_doubled_letter(text: String, run: &Run) -> String {
    match text.as_bytes() {
        [a, b] if a != b && a.eq_ignore_ascii_case(b) && run.letter_count() == 1 => {
            char::from(a.to_ascii_uppercase()).into()
        }
        _ => text,
    }
}

/// Whether a line is likely to be real text. Shorter text needs a higher confidence, because an
/// icon is more easily mistaken for it.
fn is_plausible(line: &TextLine, run: &Run) -> bool {
    let TextLine { text, bounds, confidence } = line;
    let length = text.chars().count() as i32;
    let alphanumerics = text.chars().filter(|letter| letter.is_alphanumeric()).count();
    if !(length * run.size() / 5..=length * run.size() * 2).contains(&bounds.width) {
        return false;
    }
    // Large letters do not touch, so a single large blob cannot be several letters.
    let is_one_shape = run.size() >= 16 && run.letter_count() == 1;
    match alphanumerics {
        _ if length == 1 => text.chars().all(|character| is_plausible_character(character, line)),
        0 => false,
        1 => *confidence >= 80 && bounds.height >= MIN_SHORT_TEXT_HEIGHT,
        2 => *confidence >= 80 && bounds.height >= MIN_SHORT_TEXT_HEIGHT && !is_one_shape,
        3 => *confidence >= 75 && !is_one_shape,
        _ if text.split(' ').all(|word| word.chars().count() < 4) => *confidence >= 75,
        // Tesseract is unsure of code and paths even when it has them right.
        _ => {
            *confidence >= 55
                || (alphanumerics >= 8
                    && (run.letter_count().abs_diff(alphanumerics) <= 1
                        || (*confidence >= 20 && run.letter_count() as i32 * 2 >= length)))
        }
    }
}

fn is_plausible_character(character: char, line: &TextLine) -> bool {
    let Area { width, height, .. } = line.bounds;
    let is_broad = width * 10 > height * 9;
    let min_confidence = match character {
        _ if height < MIN_SHORT_TEXT_HEIGHT || width < 3 || width * 2 > height * 3 => return false,
        // Circles, crosses, arrows and ticks are misread as these letters.
        'a' | 'c' | 'e' | 'o' | 's' | 'v' | 'x' => return false,
        'O' | 'Q' if is_broad => return false,
        'A' | 'M' | 'W' | 'X' => 70,
        '+' | '%' => 90,
        _ if character.is_numeric() && width < height => 75,
        _ if character.is_uppercase() && !(is_broad && height >= 14) => 70,
        _ if character.is_alphabetic() && !character.is_uppercase() => 90,
        _ => return false,
    };
    line.confidence >= min_confidence
}

/// Groups labels into rows from top to bottom, and sorts each row from left to right.
fn group_into_rows(mut labels: Vec<Label>) -> Vec<Vec<Label>> {
    labels.sort_by_key(|label| label.baseline);
    let mut rows: Vec<Vec<Label>> = Vec::new();
    for label in labels {
        let is_beside = |first: &Label| label.baseline - label.size / 2 < first.baseline;
        let is_level = |last: &Label| last.baseline == label.baseline;
        match rows.last_mut() {
            Some(row) if row.first().is_some_and(is_beside) || row.last().is_some_and(is_level) => {
                row.push(label)
            }
            _ => rows.push(vec![label]),
        }
    }
    rows.iter_mut().for_each(|row| row.sort_by_key(|label| label.line.bounds.x));
    rows
}
