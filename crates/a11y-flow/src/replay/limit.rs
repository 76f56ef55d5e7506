//! Keeps the reply to a run within what clients take.

use a11y_engine::{Executor, Image, quote_path};

/// Bytes of the steps' replies. Some clients cut at 40,000 characters, and the changes follow.
const MAX_TEXT: usize = 32_000;
/// Bytes of all its pictures. In Base64, with the text, that is just under 1 MB.
const MAX_PICTURES: usize = 700_000;
/// A step's reply is never truncated to fewer bytes than this.
const MIN_LINE: usize = 20;

/// Truncates the longest replies, and saves them whole in a file. Returns the line that says so.
pub(crate) fn fit_texts(executor: &Executor, replies: &mut [String]) -> Option<String> {
    let size = |share: usize| replies.iter().map(|reply| reply.len().min(share) + 4).sum::<usize>();
    if size(usize::MAX - 4) <= MAX_TEXT {
        return None;
    }
    let shares: Vec<_> = (MIN_LINE..MAX_TEXT).collect();
    let share =
        MIN_LINE + shares.partition_point(|&share| size(share) <= MAX_TEXT).saturating_sub(1);
    let saved = executor.write_temporary(".txt", (replies.join("\n") + "\n").as_bytes());
    for reply in replies.iter_mut().filter(|reply| reply.len() > share) {
        reply.truncate(reply.floor_char_boundary(share));
        reply.push('…');
    }
    let rest = saved.map_or_else(
        |_| "repeat a read by itself for the rest".to_owned(),
        |path| format!("the whole is in {}", quote_path(&path)),
    );
    Some(format!("… the steps' replies are cut to {MAX_TEXT} bytes in all: {rest}"))
}

/// Keeps the latest pictures that fit, and saves the others. Returns a line for each of those.
pub(crate) fn fit_pictures(executor: &Executor, pictures: &mut Vec<Image>) -> Vec<String> {
    let mut lines = Vec::new();
    while pictures.len() > 1
        && pictures.iter().map(|picture| picture.bytes.len()).sum::<usize>() > MAX_PICTURES
    {
        let Image { mime_type, bytes } = pictures.remove(0);
        let saved = executor.write_temporary(&mime_type.replace("image/", "."), &bytes);
        let fate = saved.map_or_else(
            |_| "is left out".to_owned(),
            |path| format!("is in {}", quote_path(&path)),
        );
        lines.push(format!("… picture {} does not fit, and {fate}", lines.len() + 1));
    }
    lines
}
