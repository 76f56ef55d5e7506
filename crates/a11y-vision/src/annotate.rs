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
const WEIGHT: FontWeight = FontWeight::Bold;
const SIZE: RasterHeight = RasterHeight::Size16;
const LETTER: i32 = get_raster_width(WEIGHT, SIZE) as i32;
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
        outline(picture, mark.bounds.grown(1), 1, WHITE);
    }
    for mark in marks {
        outline(picture, mark.bounds, 2, mark.colour);
    }
    for (mark, tag) in marks.iter().zip(tags) {
        fill(picture, tag.grown(1), WHITE);
        fill(picture, tag, mark.colour);
        write(picture, tag, &mark.tag, mark.colour);
    }
}

fn fill(picture: &mut Pixels, area: Rect<InPicture>, colour: Colour) {
    let Some(area) = area.intersection(picture.bounds()) else { return };
    for y in area.y..area.bottom() {
        picture.row_mut(y as usize)[area.x as usize..area.right() as usize].fill(colour);
    }
}

fn outline(picture: &mut Pixels, bounds: Rect<InPicture>, width: i32, colour: Colour) {
    bounds.without(bounds.grown(-width)).into_iter().for_each(|edge| fill(picture, edge, colour));
}

/// Counts the sharp edges in an area. A high count suggests text.
fn detail(picture: &Pixels, area: Rect<InPicture>) -> i32 {
    let part = picture.part(area);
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
    let width = LETTER * mark.tag.chars().count() as i32 + 2;
    let own = mark.bounds.intersection(picture).unwrap_or(picture);
    let (left, right) = (own.x, own.right() - width);
    let (above, bottom) = (own.y - TAG_HEIGHT, own.bottom() - TAG_HEIGHT);
    let places = [
        (left, above),
        (right, above),
        (right, own.y),
        (right, bottom),
        (left, own.y),
        (left, bottom),
        (own.right(), own.y),
        (left - width, own.y),
        (left, own.bottom()),
    ];
    let places = places.map(|(x, y)| {
        let (x, y) = (x.min(picture.width - width), y.min(picture.height - TAG_HEIGHT));
        Rect::new(x.max(0), y.max(0), width, TAG_HEIGHT)
    });
    let cost = |place: &Rect<InPicture>| {
        let shared = |other: Rect<InPicture>| {
            other.intersection(*place).map_or(0, |shared| shared.width * shared.height)
        };
        let others = marks
            .iter()
            .map(|other| other.bounds)
            .filter(|other| !other.encloses(mark.bounds) && other.height <= 4 * own.height);
        let on_tags: i32 = tags.iter().map(|tag| shared(tag.grown(1))).sum();
        (on_tags, others.map(shared).sum::<i32>() + 2 * detail(pixels, *place))
    };
    places.into_iter().min_by_key(cost).unwrap_or(own)
}

fn write(picture: &mut Pixels, tag: Rect<InPicture>, text: &str, ground: Colour) {
    let letters = text.chars().filter_map(|letter| get_raster(letter, WEIGHT, SIZE));
    for (left, letter) in (tag.x + 1..).step_by(LETTER as usize).zip(letters) {
        for (y, row) in (tag.y..tag.bottom()).zip(letter.rows()) {
            for (x, &ink) in (left..).zip(row) {
                let blend =
                    |part: u8| part + (u16::from(0xff - part) * u16::from(ink) / 0xff) as u8;
                fill(picture, Rect::new(x, y, 1, 1), ground.map(blend));
            }
        }
    }
}
