//! The shell commands that the README, the docs and the skill teach.

use crate::root;

/// The arguments of each `a11y` command in a code block or in backticks, as they are written.
/// It leaves out those for a private desktop, which only Linux has, and those with bash's `$'…'`,
/// for which the page on selectors gives the other shells' forms.
pub fn portable_commands() -> Vec<String> {
    let docs = std::fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let others = ["README.md", "crates/a11y-cli/skill/SKILL.md"].map(|name| root().join(name));
    let mut commands = Vec::new();
    for path in docs.chain(others).filter(|path| path.extension().unwrap() == "md") {
        let page = std::fs::read_to_string(path).unwrap();
        for (nth, part) in page.split("```").enumerate() {
            let pieces: Vec<_> = match nth % 2 {
                0 => part.lines().flat_map(|line| line.split('`').skip(1).step_by(2)).collect(),
                _ => part.lines().filter_map(|line| line.split(" # ").next()).collect(),
            };
            let arguments = pieces
                .iter()
                .filter_map(|piece| piece.trim().trim_start_matches("$ ").strip_prefix("a11y "));
            commands.extend(arguments.map(str::to_owned));
        }
    }
    commands.retain(|line| !line.starts_with("headless") && !line.contains(" $'"));
    commands
}
