//! Words that are close together on one line of a page.

use std::ops::Range;

const CURRENCY_SIGNS: [char; 8] = ['$', '€', '£', '¥', '₹', '₩', '₽', '₪'];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Fragment {
    pub(crate) text: String,
    /// Its characters in the page's text.
    pub(crate) range: Range<usize>,
    /// Its extent on the page. Both are empty if that is unknown.
    pub(crate) x: Range<i32>,
    pub(crate) y: Range<i32>,
    pub(super) gaps: Vec<Gap>,
}

/// The space between two words of a fragment, where one cell may end and the next begin.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Gap {
    /// In the fragment's text.
    bytes: Range<usize>,
    /// In the page's text.
    range: Range<usize>,
    pub(super) x: Range<i32>,
}

pub(super) fn overlap(a: &Range<i32>, b: &Range<i32>) -> i32 {
    a.end.min(b.end).saturating_sub(a.start.max(b.start))
}

pub(super) fn union(a: &Range<i32>, b: &Range<i32>) -> Range<i32> {
    match () {
        () if a.is_empty() => b.clone(),
        () if b.is_empty() => a.clone(),
        () => a.start.min(b.start)..a.end.max(b.end),
    }
}

impl Fragment {
    pub(crate) fn unmeasured(text: String, range: Range<usize>) -> Self {
        Self { text, range, x: 0..0, y: 0..0, gaps: Vec::new() }
    }

    pub(super) fn height(&self) -> i32 {
        self.y.end.saturating_sub(self.y.start)
    }

    /// How far apart two edges may be and still be the same, as positions are rounded to pixels.
    pub(super) fn tolerance(&self) -> u32 {
        (self.height().unsigned_abs() / 8).max(1)
    }

    pub(super) fn is_level_with(&self, other: &Self) -> bool {
        overlap(&self.y, &other.y) > self.height().min(other.height()) / 2
    }

    pub(super) fn starts_at(&self, x: i32) -> bool {
        self.x.start.abs_diff(x) <= self.tolerance()
    }

    pub(super) fn ends_at(&self, x: i32) -> bool {
        self.x.end.abs_diff(x) <= self.tolerance()
    }

    /// Whether it has the left edge, the right edge or the middle of `x`.
    pub(super) fn is_aligned_with(&self, x: &Range<i32>) -> bool {
        let middle = |x: &Range<i32>| x.start.midpoint(x.end);
        self.starts_at(x.start)
            || self.ends_at(x.end)
            || middle(&self.x).abs_diff(middle(x)) <= self.tolerance()
    }

    /// Whether it is mostly digits, as an amount, a date or a serial number is.
    pub(super) fn is_figure(&self) -> bool {
        self.text.matches(char::is_numeric).count() > self.text.matches(char::is_alphabetic).count()
    }

    /// Whether it is one number, with any sign or unit. A year is none, as it may be a heading.
    pub(super) fn is_amount(&self) -> bool {
        let number = self.text.trim_matches(|c: char| !c.is_numeric());
        let is_year = self.text.len() == 4 && matches!(number.parse(), Ok(1900..2100));
        let is_dotted_date = number.matches('.').count() == 2
            && number.split('.').nth(1).is_some_and(|month| month.len() < 3);
        self.is_figure()
            && number.chars().all(|c| c.is_numeric() || c.is_whitespace() || ".,'’".contains(c))
            && !is_year
            && !is_dotted_date
    }

    pub(super) fn is_currency_sign(&self) -> bool {
        self.text.parse().is_ok_and(|sign: char| CURRENCY_SIGNS.contains(&sign))
    }

    /// Whether `next` follows after no more than a stretched space, or has no known place.
    pub(crate) fn is_continued_by(&self, next: &Self) -> bool {
        let gap = overlap(&self.x, &next.x).saturating_neg();
        let is_near = overlap(&self.y, &next.y) > 0 && gap <= self.height().saturating_mul(3) / 4;
        is_near || self.y.is_empty() || next.y.is_empty()
    }

    pub(crate) fn append(&mut self, separator: &str, next: &Self) {
        let has_gap = !separator.is_empty()
            || (self.x.end < next.x.start && !self.ends_at(next.x.start))
            || (self.text.ends_with(char::is_numeric)
                && next.text.starts_with(char::is_alphabetic));
        if has_gap && !self.x.is_empty() && !next.x.is_empty() {
            self.gaps.push(Gap {
                bytes: self.text.len()..self.text.len() + separator.len(),
                range: self.range.end..next.range.start,
                x: self.x.end..next.x.start,
            });
        }
        self.text.extend([separator, &next.text]);
        self.range.end = next.range.end;
        (self.x, self.y) = (union(&self.x, &next.x), union(&self.y, &next.y));
    }

    /// The parts before and after one of its gaps. They are not split any further.
    pub(super) fn split_at(&self, gap: &Gap) -> [Self; 2] {
        let part = |text: &str, range, x| Self {
            x,
            y: self.y.clone(),
            ..Self::unmeasured(text.to_owned(), range)
        };
        let (before, after) = (&self.text[..gap.bytes.start], &self.text[gap.bytes.end..]);
        [
            part(before, self.range.start..gap.range.start, self.x.start..gap.x.start),
            part(after, gap.range.end..self.range.end, gap.x.end..self.x.end),
        ]
    }
}
