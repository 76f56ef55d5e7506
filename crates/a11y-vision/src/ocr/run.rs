//! A run is a group of blobs that stand together on one line.

use super::Area;

pub(super) const MIN_TEXT_HEIGHT: i32 = 5;
const MIN_ICON_HEIGHT: i32 = 11;
const MIN_WORD_LETTERS: i32 = 4;

pub(super) struct Run {
    pub(super) area: Area,
    /// The blobs from left to right.
    pub(super) blobs: Vec<Area>,
    pub(super) baseline: i32,
}

impl Run {
    pub(super) fn new(mut blobs: Vec<Area>) -> Option<Self> {
        blobs.sort_by_key(|blob| blob.x);
        let area = blobs.iter().copied().reduce(Area::union)?;
        let tallest = blobs.iter().map(|blob| blob.height).max()?;
        let letters = blobs.iter().filter(|blob| blob.height * 2 >= tallest);
        let mut bottoms: Vec<_> = letters.map(|blob| blob.bottom()).collect();
        bottoms.sort_unstable();
        Some(Self { area, baseline: *bottoms.get(bottoms.len() / 3)?, blobs })
    }

    /// The approximate height of a capital letter.
    pub(super) fn size(&self) -> i32 {
        self.baseline - self.area.y
    }

    /// Whether the run is roughly square, as icons are and few words are.
    fn is_square(&self) -> bool {
        let Area { width, height, .. } = self.area;
        width * 5 >= height * 4 && width * 4 <= height * 5
    }

    /// The area from the tops of the letters to the baseline.
    pub(super) fn body(&self) -> Area {
        Area::new(self.area.x, self.area.y, self.area.width, self.size())
    }

    /// Whether the run consists only of vertical lines, such as sliders and the sides of buttons.
    pub(super) fn is_vertical_bars(&self) -> bool {
        self.blobs.iter().all(|blob| blob.height > 16 && blob.width * 6 < blob.height)
    }

    /// Counts the blobs that stand side by side and are tall enough to be letters.
    pub(super) fn letter_count(&self) -> usize {
        let is_tall = |blob: &&Area| blob.height >= MIN_TEXT_HEIGHT.max(self.size() / 2);
        let mut tall: Vec<_> = self.blobs.iter().filter(is_tall).collect();
        tall.dedup_by(|next, last| next.right() <= last.right());
        tall.len()
    }

    /// Whether the run is text in its own right, rather than a dot or dash of a much larger run.
    pub(super) fn is_word_beside(&self, larger: &Self) -> bool {
        let Area { width, height, .. } = self.area;
        let is_long = height >= 7 && width * 2 >= height * 3;
        let is_enclosed =
            larger.letter_count() == 1 && self.area.intersection(larger.area).is_some();
        self.letter_count() > 2 || (is_long && (self.blobs.len() > 1 || is_enclosed))
    }

    pub(super) fn could_be_text(&self) -> bool {
        let Area { width, height, .. } = self.area;
        self.size() >= MIN_TEXT_HEIGHT && height <= 3 * self.size() && width * 8 > height
    }

    /// Whether it has several shapes that are narrower than they are tall, as letters are and icons
    /// are not. Unlike those of a texture, most of them stand on the baseline.
    pub(super) fn looks_like_words(&self) -> bool {
        let letters = self.letter_count() as i32;
        let is_on_baseline = |blob: &&Area| (blob.bottom() - self.baseline).abs() <= 1;
        letters >= MIN_WORD_LETTERS
            && self.blobs.iter().filter(is_on_baseline).count() * 2 > self.blobs.len()
            && (letters * self.size() / 3..=letters * self.size()).contains(&self.area.width)
    }

    pub(super) fn could_be_icon(&self) -> bool {
        let spans_run = |blob: &Area| blob.width * 3 >= self.area.width * 2;
        self.area.height >= MIN_ICON_HEIGHT && self.is_square() && self.blobs.iter().any(spans_run)
    }
}
