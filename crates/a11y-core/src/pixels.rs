//! A picture in memory.

use crate::Rect;

pub type Colour = [u8; 3];

/// Red, green and blue bytes, row by row from the top left.
#[derive(Clone, PartialEq, Eq)]
pub struct Pixels {
    width: usize,
    height: usize,
    rgb: Vec<u8>,
}

impl Pixels {
    pub fn filled(width: usize, height: usize, colour: Colour) -> Self {
        Self { width, height, rgb: colour.repeat(width * height) }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn height(&self) -> usize {
        self.height
    }

    pub fn bounds<Space: Copy>(&self) -> Rect<Space> {
        Rect::new(0, 0, self.width as i32, self.height as i32)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.rgb
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.rgb
    }

    pub fn row(&self, y: usize) -> &[Colour] {
        &self.rgb.as_chunks().0[y * self.width..][..self.width]
    }

    pub fn row_mut(&mut self, y: usize) -> &mut [Colour] {
        &mut self.rgb.as_chunks_mut().0[y * self.width..][..self.width]
    }

    /// Draws `other` onto this picture with its top left at `x`, `y`, clipped to this picture's
    /// bounds.
    pub fn paste(&mut self, other: &Self, x: i32, y: i32) {
        let placed = Rect::<()>::new(x, y, other.width as i32, other.height as i32);
        let Some(shared) = placed.intersection(self.bounds()) else { return };
        let (from, to, width) = ((shared.x - x) as usize, shared.x as usize, shared.width as usize);
        for row in shared.y..shared.bottom() {
            self.row_mut(row as usize)[to..][..width]
                .copy_from_slice(&other.row((row - y) as usize)[from..][..width]);
        }
    }

    /// Copies `area` into a new picture. Any part outside this picture is black.
    pub fn crop<Space>(&self, area: Rect<Space>) -> Self {
        let mut part = Self::filled(area.width as usize, area.height as usize, [0; 3]);
        part.paste(self, -area.x, -area.y);
        part
    }
}
