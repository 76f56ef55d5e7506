//! Parses Tesseract's TSV output into words.

use std::ops::Range;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Word {
    pub(super) text: String,
    /// The pixel columns that the word covers on its page.
    pub(super) columns: Range<i32>,
    pub(super) confidence: f32,
}

/// The mean confidence of `words`, weighted by their lengths.
pub(super) fn confidence(words: &[Word]) -> f32 {
    let letters = |word: &Word| word.text.chars().count() as f32;
    let total: f32 = words.iter().map(|word| word.confidence * letters(word)).sum();
    total / words.iter().map(letters).sum::<f32>().max(1.0)
}

/// Returns the words on each of `count` pages.
pub(super) fn parse_pages(table: &str, count: usize) -> Vec<Vec<Word>> {
    let mut pages = vec![Vec::new(); count];
    for (page, word) in table.lines().filter_map(parse_row) {
        if let Some(words) = pages.get_mut(page) {
            words.push(word);
        }
    }
    pages
}

fn parse_row(line: &str) -> Option<(usize, Word)> {
    let fields: Vec<_> = line.split('\t').map(str::trim).collect();
    let ["5", page, _, _, _, _, left, _, width, _, confidence, text] = fields[..] else {
        return None;
    };
    let left: i32 = left.parse().ok()?;
    let columns = left..left.checked_add(width.parse().ok()?)?;
    let word = Word { text: text.to_owned(), columns, confidence: confidence.parse().ok()? };
    (!text.is_empty()).then_some((page.parse::<usize>().ok()?.checked_sub(1)?, word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_rows_of_words_count() {
        let table = "level\tpage_num\tblock_num\n\
            4\t1\t1\t1\t1\t0\t8\t8\t90\t20\t-1\t\n\
            5\t1\t1\t1\t1\t1\t8\t8\t90\t20\t95.0\t \n\
            5\t2\t1\t1\t1\t1\t8\t8\t40\t20\t91.5\t\"OK\n\
            5\t0\t1\t1\t1\t1\t8\t8\t40\t20\t91.5\tbefore\n\
            5\t3\t1\t1\t1\t1\t8\t8\t40\t20\t91.5\tbeyond\n\
            5\t2\t1\t1";
        let word = Word { text: "\"OK".into(), columns: 8..48, confidence: 91.5 };
        assert_eq!(parse_pages(table, 2), [vec![], vec![word]]);
    }
}
