//! Checks that an error which names a tool's argument or a shell's flag has another wording for programs.

#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used)]

use std::path::{Path, PathBuf};

use regex::Regex;

/// What only the tools and the shell have.
const TOOL_WORDS: &str = r"(?x)
    \b(timeout_ms|params|daemon|A11Y_CALLER|target|frame)\b
    | \s--?[a-z]
    | \b(give|as|with|and)\ (window|range|row|to|pages|start)(\b[,;:]|\ (as|with|to)\b|$)
    | \bwindow\ with\ (restore|focus)\b
    | \brepeat\ it\ with\ confirm\b
    | \b(use|or|and|then)\ (find|type)\b
    | \bread\ it,?\ with\ search\b
    | \b(no|without)\ (paste|format)\b";

/// The files and folders whose errors no program gets, or rightly gets in the tools' names.
const EXEMPT_PATHS: &[&str] = &[
    // These are the front ends for agents and the shell.
    "a11y-cli/",
    "a11y-daemon/",
    "a11y-http/",
    "a11y-tools/",
    "mcp-server/",
    // The steps of a flow are tool calls, and only agents save flows.
    "a11y-flow/src/format/file.rs",
    "a11y-flow/src/record/",
    "a11y-flow/src/replay/",
    // These check arguments that the libraries' types get right.
    "a11y-engine/src/command/",
    // These are replies, logs, and other programs' names and command lines.
    "a11y-engine/src/render/",
    "a11y-engine/src/verify/verdict.rs",
    "a11y-platform/src/headless/",
    "a11y-platform/src/launcher/java.rs",
    "a11y-platform/src/linux_processes.rs",
    "a11y-vision/src/ocr/recognise.rs",
    "a11y-wayland/src/compositor/sway.rs",
    // These have their two wordings side by side.
    "a11y-core/src/error/code.rs",
    "a11y-core/src/outline/",
];

/// The starts of single texts that are exempt.
const EXEMPT_TEXTS: &[&str] = &[
    // Only a shell command gets these.
    "'{role}:nth({})' -w",
    "frames end with their command",
    "name one with -w",
    "use the role and name as a selector, with -w",
    "{reference} is from an earlier command",
    // The libraries' types rule this out.
    "changes cannot be used with target",
    // A screenshot has its frame in the libraries too.
    "the latest frame is",
    "there is no frame",
    // These are for ffmpeg.
    "-loglevel",
    "-preset",
    // These are lines of `doctor`.
    "once for each server or daemon",
    "they, and the daemon, end",
];

/// How far after a text, or after the use of its constant, the wording for programs may come.
const MAX_DISTANCE_LINES: usize = 14;

fn rust_files(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let expand = |path: PathBuf| if path.is_dir() { rust_files(&path) } else { vec![path] };
    paths.flat_map(expand).filter(|path| path.extension().is_some_and(|it| it == "rs")).collect()
}

struct Scanner {
    token: Regex,
    /// A command in backticks is for a person at a terminal, and a placeholder is no word.
    ignored: Regex,
    constant: Regex,
    tool_words: Regex,
}

impl Scanner {
    fn new() -> Self {
        let regex = |pattern| Regex::new(pattern).unwrap();
        Self {
            token: regex(
                r##"(?s)//[^\n]*|'(?:\\.|[^'\\])'|r#".*?"#|\br"[^"]*"|"((?:\\.|[^"\\])*)""##,
            ),
            ignored: regex(r"`[^`]*`|\{[^}]*\}|\\\n\s*"),
            constant: regex(r"const (\w+): &str =\s*$"),
            tool_words: regex(TOOL_WORDS),
        }
    }

    /// The texts in `source` that have tool-only words, and no wording for programs after them.
    fn unworded<'s>(&self, source: &'s str) -> Vec<&'s str> {
        let source = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let is_worded_after = |at: usize| {
            let lines = source[at..].lines().take(MAX_DISTANCE_LINES);
            // The wording must belong to this hint, and not to the next one.
            let near = lines.collect::<String>();
            near.split_once(".with_program_").is_some_and(|(between, _)| {
                between.matches(".with_hint(").count() + between.matches("Error::").count() <= 2
                    && !between.contains(".with_hint(\"")
            })
        };
        let is_unworded = |text: &regex::Match| {
            let before = &source[..text.start() - 1];
            let is_worded = || match self.constant.captures(before.rsplit(';').next().unwrap()) {
                Some(name) => {
                    let mut uses =
                        source.match_indices(&name[1]).filter(|(at, _)| *at > text.end());
                    uses.all(|(at, _)| is_worded_after(at))
                }
                None => is_worded_after(text.end()),
            };
            text.as_str().contains(' ')
                && self.tool_words.is_match(&self.ignored.replace_all(text.as_str(), ""))
                && !EXEMPT_TEXTS.iter().any(|start| text.as_str().starts_with(start))
                && !is_worded()
        };
        let texts = self.token.captures_iter(source).filter_map(|token| token.get(1));
        texts.filter(is_unworded).map(|text| text.as_str()).collect()
    }
}

#[test]
fn advice_in_the_tools_names_has_a_wording_for_programs() {
    let (crates, scanner) =
        (Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates"), Scanner::new());
    let mut unworded = Vec::new();
    for path in rust_files(&crates) {
        let name = path.strip_prefix(&crates).unwrap().to_str().unwrap();
        if name.contains("/src/") && !EXEMPT_PATHS.iter().any(|exempt| name.starts_with(exempt)) {
            let source = std::fs::read_to_string(&path).unwrap();
            unworded.extend(scanner.unworded(&source).iter().map(|text| format!("{name}: {text}")));
        }
    }
    assert!(unworded.is_empty(), "add with_program_hint or its like to:\n{}", unworded.join("\n"));
}

#[test]
fn default_advice_for_programs_has_no_tool_only_words() {
    let words = Scanner::new().tool_words;
    for &code in a11y_core::Code::ALL {
        let error = a11y_core::Error::new(code, "it failed").for_programs();
        assert!(!words.is_match(error.recovery()), "{code}: {}", error.recovery());
    }
}

#[test]
fn the_scan_finds_a_hint_that_lacks_its_own_wording() {
    let source = r#"
        const LATER: &str = "give a longer timeout_ms";
        a.with_hint("give target");
        b.with_hint("name one with --window").with_program_hint("call window");
        c.with_hint("run `a11y doctor --prompt`");
        d.with_hint(LATER);"#;
    assert_eq!(Scanner::new().unworded(source), ["give a longer timeout_ms", "give target"]);
}
