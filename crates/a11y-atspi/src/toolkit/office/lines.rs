//! Decides which lines of a value go to which paragraph, so that each keeps its style and its level.

/// Whether a paragraph that reads `old`, perhaps after a list's label, is `line`.
pub(super) fn is_same_line(old: &str, line: &str) -> bool {
    let unlabelled = old.split_once(' ').filter(|(label, _)| !label.contains(char::is_alphabetic));
    !line.trim().is_empty() && (old == line || unlabelled.is_some_and(|(_, rest)| rest == line))
}

/// The lines for each of the paragraphs, which read `old`. Each gets one while there are any, and new
/// lines go with the paragraph before the next one that the value repeats.
pub(super) fn share_out<'l>(old: &[String], mut lines: &'l [&'l str]) -> Vec<&'l [&'l str]> {
    let share = |nth: usize| {
        let later = &old[nth + 1..];
        let spare = lines.len().saturating_sub(later.len() + 1);
        let extra = match later.first() {
            Some(next) => {
                lines.iter().skip(1).take(spare + 1).position(|line| is_same_line(next, line))
            }
            None => Some(spare),
        };
        let own;
        (own, lines) = lines.split_at(lines.len().min(1 + extra.unwrap_or(0)));
        own
    };
    (0..old.len()).map(share).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_that_stays_keeps_its_paragraph() {
        for (old, new, shares) in [
            ("a b c", "new a b c", "new+a b c"),
            ("a b c", "a b new c", "a b+new c"),
            ("a b", "x y z", "x y+z"),
            ("a b c", "x", "x  "),
        ] {
            let old: Vec<_> = old.split(' ').map(str::to_owned).collect();
            let new: Vec<_> = new.split(' ').collect();
            let made: Vec<_> = share_out(&old, &new).iter().map(|lines| lines.join("+")).collect();
            assert_eq!(made.join(" "), shares);
        }
    }
}
