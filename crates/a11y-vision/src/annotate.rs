//! Draws tagged boxes over a picture.

use a11y_core::{Colour, InPicture, Pixels, Rect};
use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster, get_raster_width};

/// The colours of marks. Each is dark enough for white text, and is drawn with a white outline so
/// that it shows on a dark window.
pub const COLOURS: [(&str, Colour); 6] = [
    ("red", [0xd8, 0x00, 0x20]),
    ("blue", [0x00, 0x48, 0xe0]),
    ("green", [0x00, 0x78, 0x28]),
    ("purple", [0x90, 0x18, 0xb8]),
    ("brown", [0x98, 0x50, 0x00]),
    ("black", [0x00, 0x00, 0x00]),
];

const WHITE: Colour = [0xff; 3];
const FONT_WEIGHT: FontWeight = FontWeight::Bold;
const FONT_SIZE: RasterHeight = RasterHeight::Size16;
const LETTER_WIDTH: i32 = get_raster_width(FONT_WEIGHT, FONT_SIZE) as i32;
const TAG_HEIGHT: i32 = 14;

pub struct Mark {
    /// The box to draw. Any edge outside the picture is left out.
    pub bounds: Rect<InPicture>,
    pub tag: String,
    pub colour: Colour,
}

pub fn annotate(picture: &mut Pixels, marks: &[Mark]) {
    let mut tags = Vec::new();
    for mark in marks {
        tags.push(place_tag(mark, picture, marks, &tags));
    }
    for mark in marks {
        draw_outline(picture, mark.bounds.inflate(1), 1, WHITE);
    }
    for mark in marks {
        draw_outline(picture, mark.bounds, 2, mark.colour);
    }
    for (mark, tag) in marks.iter().zip(tags) {
        fill(picture, tag.inflate(1), WHITE);
        fill(picture, tag, mark.colour);
        draw_text(picture, tag, &mark.tag, mark.colour);
    }
}

fn fill(picture: &mut Pixels, area: Rect<InPicture>, colour: Colour) {
    let Some(area) = area.intersection(picture.bounds()) else { return };
    for y in area.y..area.bottom() {
        picture.row_mut(y as usize)[area.x as usize..area.right() as usize].fill(colour);
    }
}

fn draw_outline(picture: &mut Pixels, bounds: Rect<InPicture>, width: i32, colour: Colour) {
    bounds
        .subtract(bounds.inflate(-width))
        .into_iter()
        .for_each(|edge| fill(picture, edge, colour));
}

/// Counts the sharp edges in an area. A high count suggests text.
fn count_edges(picture: &Pixels, area: Rect<InPicture>) -> i32 {
    let part = picture.crop(area);
    let pairs = (0..part.height()).flat_map(|y| part.row(y).windows(2));
    pairs.filter(|pair| pair[0][1].abs_diff(pair[1][1]) > 32).count() as i32
}

/// Picks a position for a tag at a corner of its box. Avoiding other tags matters most. After that,
/// the tag should not seem to belong to another box, and should hide as little detail as possible.
fn place_tag(
    mark: &Mark,
    pixels: &Pixels,
    marks: &[Mark],
    tags: &[Rect<InPicture>],
) -> Rect<InPicture> {
    let picture = pixels.bounds();
    let width = LETTER_WIDTH * mark.tag.chars().count() as i32 + 2;
    let visible = mark.bounds.intersection(picture).unwrap_or(picture);
    let (left, right) = (visible.x, visible.right() - width);
    let (above, bottom) = (visible.y - TAG_HEIGHT, visible.bottom() - TAG_HEIGHT);
    let candidates = [
        (left, above),
        (right, above),
        (right, visible.y),
        (right, bottom),
        (left, visible.y),
        (left, bottom),
        (visible.right(), visible.y),
        (left - width, visible.y),
        (left, visible.bottom()),
    ];
    let candidates = candidates.map(|(x, y)| {
        let (x, y) = (x.min(picture.width - width), y.min(picture.height - TAG_HEIGHT));
        Rect::new(x.max(0), y.max(0), width, TAG_HEIGHT)
    });
    let cost = |candidate: &Rect<InPicture>| {
        let overlap = |other: Rect<InPicture>| {
            other.intersection(*candidate).map_or(0, |overlap| overlap.width * overlap.height)
        };
        let others = marks
            .iter()
            .map(|other| other.bounds)
            .filter(|other| !other.encloses(mark.bounds) && other.height <= 4 * visible.height);
        let tag_overlap: i32 = tags.iter().map(|tag| overlap(tag.inflate(1))).sum();
        (tag_overlap, others.map(overlap).sum::<i32>() + 2 * count_edges(pixels, *candidate))
    };
    candidates.into_iter().min_by_key(cost).unwrap_or(visible)
}

fn draw_text(picture: &mut Pixels, tag: Rect<InPicture>, text: &str, background: Colour) {
    let letters = text.chars().filter_map(|letter| get_raster(letter, FONT_WEIGHT, FONT_SIZE));
    for (left, letter) in (tag.x + 1..).step_by(LETTER_WIDTH as usize).zip(letters) {
        for (y, row) in (tag.y..tag.bottom()).zip(letter.rows()) {
            for (x, &ink) in (left..).zip(row) {
                let blend =
                    |part: u8| part + (u16::from(0xff - part) * u16::from(ink) / 0xff) as u8;
                fill(picture, Rect::new(x, y, 1, 1), background.map(blend));
            }
        }
    }
}
