//! OCR on painted pictures, with the real Tesseract, which only Linux uses.

#![cfg(target_os = "linux")]

use std::time::Duration;

use a11y_core::backend::{Ocr, TextLine};
use a11y_core::{Cancel, Code, Colour, Deadline, InPicture, Pixels, Rect, Result};
use a11y_vision::Tesseract;

const WHITE: Colour = [255; 3];
const BLACK: Colour = [0; 3];
const BLUE: Colour = [53, 132, 228];
const GREY: Colour = [170; 3];

/// A glyph of five by seven dots, with one byte for each row.
fn glyph(letter: char) -> [u8; 7] {
    match letter {
        'E' => [31, 16, 16, 30, 16, 16, 31],
        'F' => [31, 16, 16, 30, 16, 16, 16],
        'H' => [17, 17, 17, 31, 17, 17, 17],
        'L' => [16, 16, 16, 16, 16, 16, 31],
        'P' => [30, 17, 17, 30, 16, 16, 16],
        'T' => [31, 4, 4, 4, 4, 4, 4],
        // These two are no letters.
        '1' => [31, 1, 29, 21, 23, 16, 31],
        '2' => [21, 21, 31, 4, 31, 21, 21],
        _ => [0; 7],
    }
}

/// Paints text with dots two pixels wide, and returns its bounding box.
fn write(picture: &mut Pixels, text: &str, x: i32, y: i32, colour: Colour) -> Rect<InPicture> {
    let dot = Pixels::filled(2, 2, colour);
    for (left, letter) in (x..).step_by(12).zip(text.chars()) {
        for (top, row) in (y..).step_by(2).zip(glyph(letter)) {
            for column in (0..5).filter(|column| row & (16 >> column) != 0) {
                picture.paste(&dot, left + 2 * column, top);
            }
        }
    }
    Rect::new(x, y, text.len() as i32 * 12 - 2, 14)
}

fn read(picture: &Pixels) -> Result<Vec<TextLine>> {
    Tesseract.read(picture, &Deadline::after(Duration::from_secs(60)))
}

fn assert_reads(picture: &Pixels, expected: &[(&str, Rect<InPicture>)]) {
    let lines = read(picture).expect("the picture is read");
    let found: Vec<_> = lines.iter().map(|line| (line.text.as_str(), line.bounds)).collect();
    assert_eq!(found, expected);
}

#[test]
fn labels_of_any_colours_come_in_reading_order_with_tight_boxes() {
    let mut picture = Pixels::filled(400, 120, WHITE);
    picture.paste(&Pixels::filled(100, 34, BLUE), 200, 10);
    let on_button = write(&mut picture, "LEFT", 226, 19, WHITE);
    let greyed = write(&mut picture, "HELP", 20, 20, GREY);
    let spaced = write(&mut picture, "TELL THE FLEET", 20, 80, BLACK);
    assert_reads(&picture, &[("HELP", greyed), ("LEFT", on_button), ("TELL THE FLEET", spaced)]);
}

#[test]
fn what_looks_like_a_word_and_cannot_be_read_is_still_reported() {
    let mut picture = Pixels::filled(300, 100, WHITE);
    let word = write(&mut picture, "HELP", 20, 20, BLACK);
    let glyphs = write(&mut picture, "12211", 20, 60, BLACK);
    assert_reads(&picture, &[("HELP", word), ("", glyphs)]);
}

#[test]
fn a_grid_line_parts_cells_that_are_a_space_apart() {
    let mut picture = Pixels::filled(300, 60, WHITE);
    picture.paste(&Pixels::filled(1, 60, GREY), 70, 0);
    picture.paste(&Pixels::filled(300, 1, GREY), 0, 38);
    let first = write(&mut picture, "HELP", 20, 20, BLACK);
    let second = write(&mut picture, "LEFT", 75, 20, BLACK);
    assert_reads(&picture, &[("HELP", first), ("LEFT", second)]);
}

#[test]
fn a_check_box_is_no_part_of_its_label() {
    let mut picture = Pixels::filled(200, 60, WHITE);
    picture.paste(&Pixels::filled(18, 18, BLACK), 10, 18);
    picture.paste(&Pixels::filled(16, 16, WHITE), 11, 19);
    let label = write(&mut picture, "HELP", 33, 20, BLACK);
    assert_reads(&picture, &[("HELP", label)]);
}

#[test]
fn a_label_that_artwork_crowds_is_read() {
    let mut picture = Pixels::filled(200, 120, WHITE);
    let label = write(&mut picture, "LEFT", 60, 80, BLACK);
    // Pale stripes that touch every letter.
    for (x, y) in (0..180).flat_map(|x| (0..60).map(move |y| (x, y))) {
        if (x + y) / 4 % 2 == 0 {
            picture.paste(&Pixels::filled(1, 1, [215; 3]), 10 + x, 20 + y);
        }
    }
    let lines = read(&picture).expect("the picture is read");
    assert!(
        lines.iter().any(|line| line.text == "LEFT" && label.contains(line.bounds.centre())),
        "{lines:?}"
    );
}

#[test]
fn tiny_blank_and_noisy_pictures_have_no_text() {
    let mut state = 1_u32;
    for (width, height) in [(0, 0), (0, 3), (1, 1), (1, 300), (300, 1), (7, 7), (400, 300)] {
        let mut picture = Pixels::filled(width, height, BLUE);
        assert_reads(&picture, &[]);
        picture.bytes_mut().fill_with(|| {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            (state >> 24) as u8
        });
        assert_reads(&picture, &[]);
    }
}

#[test]
fn too_many_labels_ask_for_a_region() {
    let mut picture = Pixels::filled(2400, 2400, WHITE);
    for (x, y) in (0..70).flat_map(|column| (0..70).map(move |row| (column * 34, row * 34))) {
        write(&mut picture, "F", x + 5, y + 5, BLACK);
    }
    assert!(read(&picture).unwrap_err().recovery().contains("region"));
}

#[test]
fn a_cancelled_read_times_out() {
    let cancel = Cancel::default();
    cancel.cancel();
    let deadline = Deadline::new(Duration::from_secs(60), cancel);
    let error = Tesseract.read(&Pixels::filled(9, 9, WHITE), &deadline).unwrap_err();
    assert_eq!(error.code(), Code::Timeout);
}

#[test]
fn it_describes_itself_in_one_line() {
    let line = Tesseract.describe(&Deadline::after(Duration::from_secs(60))).unwrap();
    assert!(line.starts_with("Tesseract ") && line.ends_with("eng"), "{line}");
}
