//! Decodes the pictures and films that the tools save, and finds a text's selection in them.

use std::io::Cursor;
use std::ops::Range;

/// Two colours look different if a channel differs by more than this.
const FAINT: u8 = 12;
/// Text differs from its background by more than this, and from itself in an inactive window by less.
const STRONG: u8 = 80;
/// A caret, a clock and most buttons are narrower than this.
const MIN_HIGHLIGHT_WIDTH: usize = 48;
/// How far text may be from the rows of a highlight that have none.
const LINE_HEIGHT: usize = 30;

type Colour = [u8; 3];

#[derive(Clone)]
pub(super) struct Picture {
    width: usize,
    pixels: Vec<Colour>,
}

/// A part of one row that has changed from one flat colour to another.
#[derive(Clone, PartialEq)]
pub(super) struct Highlight {
    pub(super) columns: Range<usize>,
    pub(super) row: usize,
}

fn differ(a: Colour, b: Colour, limit: u8) -> bool {
    a.into_iter().zip(b).any(|(a, b)| a.abs_diff(b) > limit)
}

impl Picture {
    pub(super) fn from_png(bytes: &[u8]) -> Option<Self> {
        let mut decoder = png::Decoder::new(Cursor::new(bytes));
        decoder.set_transformations(png::Transformations::normalize_to_color8());
        let mut reader = decoder.read_info().ok()?;
        let mut buffer = vec![0; reader.output_buffer_size()?];
        let info = reader.next_frame(&mut buffer).ok()?;
        let colour = |pixel: &[u8]| pixel.first_chunk().copied().unwrap_or([pixel[0]; 3]);
        let pixels = buffer.chunks_exact(info.color_type.samples()).map(colour).collect();
        Some(Self { width: info.width as usize, pixels })
    }

    /// What a GIF shows at each of its frames.
    pub(super) fn from_gif(bytes: &[u8]) -> Option<Vec<Self>> {
        let mut options = gif::DecodeOptions::new();
        options.set_color_output(gif::ColorOutput::RGBA);
        let mut decoder = options.read_info(bytes).ok()?;
        let width = usize::from(decoder.width());
        let mut shown = Self { width, pixels: vec![[0; 3]; width * usize::from(decoder.height())] };
        let mut frames = Vec::new();
        while let Some(frame) = decoder.read_next_frame().ok()? {
            let [left, top, span] = [frame.left, frame.top, frame.width].map(usize::from);
            for (at, &[red, green, blue, alpha]) in frame.buffer.as_chunks().0.iter().enumerate() {
                if alpha > 0 {
                    let place = (top + at / span) * width + left + at % span;
                    *shown.pixels.get_mut(place)? = [red, green, blue];
                }
            }
            frames.push(shown.clone());
        }
        Some(frames)
    }

    fn at(&self, x: usize, y: usize) -> Option<Colour> {
        self.pixels.get(y * self.width + x).copied().filter(|_| x < self.width)
    }

    /// The middle one of the widest highlights by which `later` differs.
    pub(super) fn highlight_in(&self, later: &Self) -> Option<Highlight> {
        if self.width != later.width || self.width == 0 {
            return None;
        }
        let mut found = Vec::new();
        let rows = self.pixels.chunks(self.width).zip(later.pixels.chunks(self.width));
        for (row, (old, new)) in rows.enumerate().filter(|(_, (old, new))| old != new) {
            let (pairs, mut start) = (Vec::from_iter(old.iter().zip(new)), 0);
            for run in pairs.chunk_by(|a, b| a == b) {
                if run.len() >= MIN_HIGHLIGHT_WIDTH && differ(*run[0].0, *run[0].1, FAINT) {
                    found.push(Highlight { columns: start..start + run.len(), row });
                }
                start += run.len();
            }
        }
        let widest = found.iter().map(|highlight| highlight.columns.len()).max()?;
        found.retain(|highlight| highlight.columns.len() == widest);
        Some(found.swap_remove(found.len() / 2))
    }

    /// Whether `other` has the text that this picture has around `place`, `shift` pixels to the right.
    pub(super) fn has_text_in(&self, other: &Self, place: &Highlight, shift: usize) -> bool {
        let Some(background) = self.at(place.columns.start, place.row) else { return false };
        let (mut ink, mut missing) = (0, 0);
        for y in place.row.saturating_sub(LINE_HEIGHT)..place.row + LINE_HEIGHT {
            let row: Vec<_> =
                place.columns.clone().map_while(|x| Some((x, self.at(x, y)?))).collect();
            // Other rows belong to a toolbar or a border.
            if row.iter().filter(|(_, own)| *own == background).count() < row.len() / 3 {
                continue;
            }
            for (x, own) in row {
                let is_ink = differ(own, background, STRONG);
                let is_same = other.at(x + shift, y).is_some_and(|seen| !differ(own, seen, STRONG));
                ink += usize::from(is_ink);
                missing += usize::from(!is_same);
            }
        }
        missing * 4 < ink
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A line of irregular marks that starts at `left`, on a background that may be highlighted.
    fn line(left: usize, background: Colour) -> Picture {
        let colour = |at: usize| match (at % 200).checked_sub(left).filter(|&x| x < 100) {
            Some(x) if (12..18).contains(&(at / 200)) && x * x % 17 < 3 => [0; 3],
            Some(_) if (10..20).contains(&(at / 200)) => background,
            _ => [255; 3],
        };
        Picture { width: 200, pixels: (0..200 * 40).map(colour).collect() }
    }

    #[test]
    fn a_caret_or_noise_is_no_highlight() {
        let plain = line(10, [255; 3]);
        assert_eq!(plain.highlight_in(&line(10, [0, 120, 215])).unwrap().columns, 10..110);
        let (mut caret, mut noise) = (plain.clone(), plain.clone());
        (10..20).for_each(|y| caret.pixels[y * 200 + 111] = [0; 3]);
        noise.pixels.iter_mut().enumerate().for_each(|(at, pixel)| *pixel = [(at * 37) as u8; 3]);
        for other in [plain.clone(), caret, noise] {
            assert!(plain.highlight_in(&other).is_none());
        }
    }

    #[test]
    fn text_is_found_only_where_it_is() {
        let plain = line(10, [255; 3]);
        let place = plain.highlight_in(&line(10, [0, 120, 215])).unwrap();
        let blank = |colour| Picture { width: 200, pixels: vec![colour; 200 * 40] };
        assert!(plain.has_text_in(&line(10, [230; 3]), &place, 0));
        assert!(plain.has_text_in(&line(30, [255; 3]), &place, 20));
        for other in [line(30, [255; 3]), blank([255; 3]), blank([0; 3])] {
            assert!(!plain.has_text_in(&other, &place, 0));
        }
    }
}
