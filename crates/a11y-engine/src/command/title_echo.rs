//! Many terminals show the running command in their title. Each word of an a11y command is then part
//! of that title, and the terminal must not be taken for the window that the command names.

use crate::command::tool::ToolId;

const PROGRAMS: [&str; 2] = ["a11y", "a11y-desktop"];
/// The commands that name a window, and are not tools.
const OTHER_COMMANDS: [&str; 3] = ["call", "dump", "watch"];

/// `title` up to any a11y command in it. `title` is in lower case.
pub(crate) fn before_own_command(title: &str) -> &str {
    let is_program = |word: &str| {
        let name = word.trim_matches(['"', '\'']).rsplit(['/', '\\']).next().unwrap_or_default();
        PROGRAMS.contains(&name.split(['.', '@']).next().unwrap_or_default())
    };
    let is_argument = |word: &str| {
        let is_flag =
            word.trim_start_matches('-').starts_with(char::is_alphabetic) && word.starts_with('-');
        is_flag || OTHER_COMMANDS.contains(&word) || ToolId::ALL.iter().any(|id| id.name() == word)
    };
    let mut start = 0;
    for word in title.split_inclusive(' ') {
        let next = title[start + word.len()..].split_whitespace().next();
        if is_program(word.trim_end()) && next.is_some_and(is_argument) {
            break;
        }
        start += word.len();
    }
    &title[..start]
}
