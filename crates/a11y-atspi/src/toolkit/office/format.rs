//! The formats of Calc's cells. The tree has the attributes of a cell's text, but only the HTML that
//! Calc exports has its number format.

use std::collections::HashMap;

use a11y_core::{CellFormat, Element, Result};
use html5gum::{Token, Tokenizer};

use crate::protocol::call::{Call, get_text_attributes};
use crate::protocol::constants::TEXT;
use crate::protocol::key::address;
use crate::session::context::Session;

/// GTK's name for a weight between normal and bold.
const MIN_BOLD_WEIGHT: u32 = 600;

/// The text and the number format of each cell that is not empty, in reading order.
fn parse_cells(html: &str) -> Vec<(String, String)> {
    let (mut cells, mut is_in_cell, mut is_in_comment) = (Vec::new(), false, false);
    for token in Tokenizer::new(html).flatten() {
        match token {
            Token::StartTag(tag) if *tag.name == *b"td" => {
                // The attribute is the app's language, the format's and its code, joined by semicolons.
                let number = tag
                    .attributes
                    .get(&b"sdnum"[..])
                    .map(|value| String::from_utf8_lossy(value).into_owned());
                let code = number.as_deref().and_then(|number| number.splitn(3, ';').nth(2));
                cells.push((String::new(), code.unwrap_or_default().to_owned()));
                is_in_cell = true;
            }
            Token::EndTag(tag) if *tag.name == *b"td" => is_in_cell = false,
            Token::StartTag(tag) if *tag.name == *b"comment" => is_in_comment = true,
            Token::EndTag(tag) if *tag.name == *b"comment" => is_in_comment = false,
            Token::String(text) if is_in_cell && !is_in_comment => {
                cells
                    .last_mut()
                    .into_iter()
                    .for_each(|cell| cell.0 += &String::from_utf8_lossy(&text));
            }
            _ => {}
        }
    }
    cells.retain(|(text, _)| !text.trim().is_empty());
    cells
}

/// Converts `255,0,0` to `#ff0000`.
fn hex_colour(channels: &str) -> Option<String> {
    let digits =
        channels.split(',').map(|channel| Some(format!("{:02x}", channel.parse::<u8>().ok()?)));
    Some(format!("#{}", digits.collect::<Option<String>>()?))
}

fn format_of(number: String, attributes: &HashMap<String, String>) -> CellFormat {
    let get = |name: &str| attributes.get(name).map_or("", String::as_str);
    let is_set = |name: &str| !matches!(get(name), "" | "none" | "normal" | "false");
    let colour = |name: &str, attribute: &str, default: &str| {
        Some(format!("{name}={}", hex_colour(get(attribute)).filter(|colour| colour != default)?))
    };
    let style = [
        is_set("size").then(|| format!("{}pt", get("size"))),
        (get("weight").parse().unwrap_or(0) >= MIN_BOLD_WEIGHT).then(|| "bold".to_owned()),
        is_set("style").then(|| "italic".to_owned()),
        is_set("underline").then(|| "underline".to_owned()),
        is_set("strikethrough").then(|| "strikethrough".to_owned()),
        colour("color", "fg-color", "#000000"),
        colour("background", "bg-color", "#ffffff"),
        (is_set("justification") && get("justification") != "left")
            .then(|| format!("align={}", get("justification"))),
    ];
    CellFormat {
        number,
        font: get("family-name").to_owned(),
        style: style.into_iter().flatten().collect(),
    }
}

/// `cells` are all those in `html` that show something, in reading order.
pub(super) fn add_formats(
    session: &mut Session,
    cells: &mut [&mut Element],
    html: &str,
) -> Result<()> {
    let exported = parse_cells(html);
    let visible = |text: &str| text.split_whitespace().collect::<String>();
    if !exported
        .iter()
        .map(|(text, _)| visible(text))
        .eq(cells.iter().map(|cell| visible(cell.shown_name())))
    {
        return Ok(());
    }
    let calls = |cell: &&mut Element| {
        let of_start = get_text_attributes(address(cell), 0);
        [Call::on(address(cell), TEXT, "GetDefaultAttributes"), of_start]
    };
    let replies = session.query_all(&cells.iter().flat_map(calls).collect::<Vec<_>>())?;
    for ((cell, (_, number)), replies) in cells.iter_mut().zip(exported).zip(replies.chunks(2)) {
        let Some(mut attributes) = replies[0].get::<HashMap<String, String>>() else { continue };
        let own: Option<(HashMap<String, String>, i32, i32)> = replies[1].get();
        attributes.extend(own.into_iter().flat_map(|run| run.0));
        cell.format = Some(format_of(number, &attributes).into());
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_come_with_their_number_formats_and_without_their_comments() {
        let html = r#"<title>x</title><table><tr><td><br></td><td sdnum="1033;">3</td>
            <td sdnum="1033;0;0 &quot;kg&quot;;-0"><comment>note</comment><b>4 &amp; kg</b></td></tr></table>"#;
        let cells = [("3", ""), ("4 & kg", r#"0 "kg";-0"#)];
        assert_eq!(parse_cells(html), cells.map(|(text, code)| (text.to_owned(), code.to_owned())));
    }
}
