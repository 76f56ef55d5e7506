//! Splits the OCR engine's lines, which run across unrelated labels, into groups of adjacent words.

use a11y_core::backend::TextLine;
use a11y_core::{InPicture, Rect};

/// The engine reports no confidence.
const UNKNOWN_CONFIDENCE: u8 = 0;

pub(super) struct Word {
    pub(super) text: String,
    pub(super) bounds: Rect<InPicture>,
}

/// Whether the character is Chinese or Japanese. These are written without spaces, but the engine
/// returns each character as a word.
fn is_unspaced(character: char) -> bool {
    matches!(character, '\u{3000}'..='\u{9fff}' | '\u{ff00}'..='\u{ffef}')
}

fn split(row: Vec<Word>) -> Vec<TextLine> {
    let height = row.iter().map(|word| word.bounds.height).max().unwrap_or(0);
    let mut lines = Vec::<TextLine>::new();
    for Word { text, bounds } in row {
        // The gap is measured on both sides, because some scripts run from right to left.
        let gap = |line: Rect<InPicture>| (bounds.x - line.right()).max(line.x - bounds.right());
        match lines.last_mut().filter(|line| gap(line.bounds) <= height) {
            Some(line) => {
                if !(line.text.ends_with(is_unspaced) && text.starts_with(is_unspaced)) {
                    line.text.push(' ');
                }
                line.text += &text;
                line.bounds = line.bounds.union(bounds);
            }
            None => lines.push(TextLine { text, bounds, confidence: UNKNOWN_CONFIDENCE }),
        }
    }
    lines
}

pub(super) fn regroup(rows: Vec<Vec<Word>>) -> Vec<TextLine> {
    TextLine::in_reading_order(rows.into_iter().flat_map(split).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adjacent_labels_are_split_and_read_row_by_row() {
        let word = |text: &str, x, y| Word { text: text.into(), bounds: Rect::new(x, y, 30, 10) };
        let lines = regroup(vec![
            vec![word("Save", 0, 41), word("as", 34, 41), word("Cancel", 100, 40)],
            vec![word("保", 0, 0), word("存", 31, 0)],
        ]);
        let texts: Vec<_> = lines.iter().map(|line| &*line.text).collect();
        assert_eq!(texts, ["保存", "Save as", "Cancel"]);
        assert_eq!(lines[1].bounds, Rect::new(0, 41, 64, 10));
    }
}
