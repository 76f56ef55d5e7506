//! Escapes an app's text for safe output, and compares names as a person would.

use std::borrow::Cow;
use std::fmt::Write;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// Whether a character could end a line, control a terminal or reorder the surrounding text.
fn is_unsafe(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn push_escaped(out: &mut String, c: char) {
    match c {
        '"' => out.push_str("\\\""),
        '\\' => out.push_str("\\\\"),
        '\n' => out.push_str("\\n"),
        '\t' => out.push_str("\\t"),
        '\r' => out.push_str("\\r"),
        c if is_unsafe(c) => _ = write!(out, "\\u{:04x}", u32::from(c)),
        c => out.push(c),
    }
}

/// Quotes `text` as a JSON string, which is also the syntax of strings in selectors.
pub fn quote(text: &str) -> String {
    let mut out = String::with_capacity(text.len() + 2);
    out.push('"');
    text.chars().for_each(|c| push_escaped(&mut out, c));
    out.push('"');
    out
}

/// Like [`quote`], but truncates a long text for use in a message.
pub fn quote_short(text: &str) -> String {
    match truncate(text, 200) {
        start if start.len() < text.len() => format!("{}…", quote(start)),
        whole => quote(whole),
    }
}

/// Quotes `text` unless it is a single plain word.
pub fn quote_if_needed(text: &str) -> Cow<'_, str> {
    let plain = |c: char| c.is_alphanumeric() || "-_.+".contains(c);
    let bare = !text.is_empty() && text.len() <= 80 && text.chars().all(plain);
    if bare { text.into() } else { quote_short(text).into() }
}

/// Keeps a caller's input, such as a selector, on one line by replacing unsafe characters with
/// spaces.
pub fn one_line(text: &str) -> String {
    text.replace(is_unsafe, " ")
}

/// Appends the text of a table cell. Quotes and brackets are escaped so that it cannot be mistaken
/// for a control with a ref.
pub(crate) fn push_cell(out: &mut String, text: &str) {
    for c in text.chars() {
        if matches!(c, '|' | '[') {
            out.push('\\');
        }
        push_escaped(out, c);
    }
}

/// The first `limit` characters.
pub fn truncate(text: &str, limit: usize) -> &str {
    text.char_indices().nth(limit).map_or(text, |(end, _)| &text[..end])
}

/// The characters of [`is_direction_mark`], as a class in a regular expression.
const DIRECTION_MARKS: &str = r"[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]";

fn is_direction_mark(c: char) -> bool {
    matches!(
        c,
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}'
    )
}

/// `text` without the invisible marks that systems put around numbers and the parts of dates.
pub fn without_direction_marks(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || !text.contains(is_direction_mark) {
        return text.into();
    }
    text.replace(is_direction_mark, "").into()
}

/// Whether a character is one that nobody would type as part of a name: an icon font's glyph, a
/// direction mark, or a hint on where to break a line.
fn is_decoration(c: char) -> bool {
    let is_private = matches!(c, '\u{e000}'..='\u{f8ff}' | '\u{f0000}'..);
    is_private
        || is_direction_mark(c)
        || matches!(c, '\u{ad}' | '\u{200b}' | '\u{2060}' | '\u{feff}')
}

/// `text` without icon glyphs and direction marks, and without the spaces that they leave at its
/// ends.
pub fn without_decoration(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || !text.contains(is_decoration) {
        return text.into();
    }
    text.replace(is_decoration, "").trim().to_owned().into()
}

/// Normalises a name for loose comparison, which ignores case, spacing, mnemonics, icon glyphs,
/// direction marks and a final `…`, `...` or `:`.
pub fn normalise(name: &str) -> String {
    let name = without_decoration(name);
    let mut name = name.trim();
    while let Some(rest) = ["…", "...", ":", "："].iter().find_map(|end| name.strip_suffix(end))
    {
        name = rest.trim_end();
    }
    let mut out = String::with_capacity(name.len());
    let mut chars = without_bracketed_mnemonic(name).chars().peekable();
    while let Some(c) = chars.next() {
        let mnemonic = matches!(c, '&' | '_') && chars.peek().is_some_and(|c| c.is_alphabetic());
        if c.is_whitespace() {
            if !out.ends_with(' ') {
                out.push(' ');
            }
        } else if !mnemonic {
            out.extend(c.to_lowercase());
        }
    }
    out
}

/// East Asian menus put the mnemonic after the name: `保存(S)`, `保存(&S)`.
fn without_bracketed_mnemonic(name: &str) -> &str {
    let Some((start, rest)) = name.rsplit_once('(') else { return name };
    let letter = rest.trim_start_matches(['&', '_']).as_bytes();
    let after_other_script = start.chars().next_back().is_some_and(|c| !c.is_ascii());
    match letter {
        [key, b')'] if key.is_ascii_uppercase() && after_other_script => start,
        _ => name,
    }
}

/// Returns the `choices` whose name is exactly `wanted`, or the loose matches if there are none.
pub fn filter_by_name<'a, T: Copy>(
    wanted: &str,
    choices: &[T],
    name: impl Fn(T) -> &'a str,
) -> Vec<T> {
    let those = |test: &dyn Fn(&str) -> bool| -> Vec<T> {
        choices.iter().copied().filter(|&choice| test(name(choice))).collect()
    };
    let exact = those(&|name| name == wanted);
    let loose = normalise(wanted);
    if exact.is_empty() && !loose.is_empty() {
        those(&|name| normalise(name) == loose)
    } else {
        exact
    }
}

/// Returns the character ranges at which `wanted` occurs in `text`, ignoring case, direction marks
/// and differences in white space.
pub fn occurrences(text: &str, wanted: &str) -> Vec<Range<usize>> {
    // Allowing for marks makes a search slower, so it is done only in a text that has some.
    let has_marks = !text.is_ascii() && text.contains(is_direction_mark);
    let marks = if has_marks { format!("{DIRECTION_MARKS}*") } else { String::new() };
    let word = |word: &str| {
        let letters = word.chars().map(|c| regex::escape(c.encode_utf8(&mut [0; 4])));
        letters.collect::<Vec<_>>().join(&marks)
    };
    let words: Vec<_> = without_direction_marks(wanted).split_whitespace().map(word).collect();
    let gap = format!(r"{marks}(?:\s{marks})+");
    let pattern = regex::RegexBuilder::new(&words.join(&gap)).case_insensitive(true).build();
    let Some(pattern) = pattern.ok().filter(|_| !words.is_empty()) else { return Vec::new() };
    let (mut byte, mut character) = (0, 0);
    let mut advance = |to: usize| {
        character += text[std::mem::replace(&mut byte, to)..to].chars().count();
        character
    };
    pattern.find_iter(text).map(|found| advance(found.start())..advance(found.end())).collect()
}

/// Slices `text` by character offsets.
pub fn slice_chars(text: &str, range: Range<usize>) -> &str {
    truncate(&text[truncate(text, range.start).len()..], range.len())
}

/// Returns the known word that `word` is most likely a misspelling of.
pub fn closest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = truncate(word, 80).to_lowercase();
    let scored = known.into_iter().map(|known| (strsim::jaro_winkler(&word, known), known));
    scored.filter(|(score, _)| *score > 0.82).max_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1)
}

/// Converts a range of characters to UTF-16 code units, which many toolkits use.
pub fn to_utf16_range(text: &str, range: &Range<usize>) -> Range<usize> {
    let units = |characters| truncate(text, characters).encode_utf16().count();
    units(range.start)..units(range.end)
}

/// The reverse of [`to_utf16_range`].
pub fn from_utf16_range(text: &str, range: &Range<usize>) -> Range<usize> {
    let before = |units: usize| {
        let ends = text.chars().scan(0, |end, character| {
            *end += character.len_utf16();
            Some((*end, character.len_utf16() - 1))
        });
        units - ends.take_while(|&(end, _)| end <= units).map(|(_, extra)| extra).sum::<usize>()
    };
    before(range.start)..before(range.end)
}

/// Returns a URL's scheme, such as `https`. A single letter is a Windows drive, not a scheme.
pub fn url_scheme(text: &str) -> Option<&str> {
    let (scheme, rest) = text.split_once(':')?;
    let is_word = scheme.starts_with(|c: char| c.is_ascii_alphabetic())
        && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte));
    (is_word && scheme.len() > 1 && !rest.starts_with(' ')).then_some(scheme)
}

/// `1 row`, `2 rows`.
pub fn pluralize(count: usize, noun: &str) -> String {
    let ending = if noun.ends_with("ch") { "es" } else { "s" };
    format!("{count} {noun}{}", if count == 1 { "" } else { ending })
}

/// Returns the parts of `text` that are a time of day, a duration or a percentage. These change on
/// their own, unlike a count or an identifying number.
pub fn time_ranges(text: &str) -> impl Iterator<Item = Range<usize>> {
    static TIME: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let unit = r"ms|s|secs?|seconds?|mins?|minutes?|h|hrs?|hours?";
        let clock = r"\b[0-9]{1,2}:[0-5][0-9](:[0-5][0-9]([.,][0-9]+)?)?";
        Regex::new(&format!(r"{clock}|\b[0-9]+([.,][0-9]+)?\s?(%|({unit})\b)")).ok()
    });
    let has_digits = text.contains(|c: char| c.is_ascii_digit());
    TIME.iter()
        .filter(move |_| has_digits)
        .flat_map(|time| time.find_iter(text))
        .map(|found| found.range())
}

/// `text` without its [`time_ranges`].
pub fn without_times(text: &str) -> String {
    let (mut rest, mut from) = (String::new(), 0);
    for time in time_ranges(text) {
        rest.push_str(&text[from..time.start]);
        from = time.end;
    }
    rest + &text[from..]
}

/// `text` with single spaces, and without direction marks.
pub fn plain_text(text: &str) -> String {
    without_direction_marks(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The form in which a part is looked for in a text, so that letter case and spacing do not count.
pub(crate) fn fold_text(text: &str) -> String {
    plain_text(text).to_lowercase()
}
