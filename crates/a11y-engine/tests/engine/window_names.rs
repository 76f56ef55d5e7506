//! Which window a name means.

use a11y_engine::TreeCommand;

use crate::{Harness, text, window};

fn tree(outline: &str, name: &str) -> String {
    text(Harness::unread(outline).call().tree(&window(name), &TreeCommand::default()))
}

/// cmd.exe appends the running command to its title (microsoft/terminal, issue 6450).
#[test]
fn a_terminal_is_not_named_by_the_command_that_it_shows() {
    for title in [
        r"Command Prompt - a11y  tree report.txt",
        r#"cmd - "C:\My tools\a11y.exe" key Enter -w report.txt"#,
        "a11y --json tree report.txt ~/work",
    ] {
        let terminal = format!("window {title:?} app=console pid=1");
        let both = format!("{terminal}\nwindow \"report.txt - Editor\" app=editor pid=2");
        for name in ["report.txt", "title*=report.txt"] {
            assert!(tree(&terminal, name).starts_with("error not_found"), "{title}");
            assert!(tree(&both, name).starts_with("window \"report.txt"), "{title}");
        }
        assert!(tree(&both, title).contains("app=console"), "{title}");
    }
}

#[test]
fn a_title_that_only_mentions_a11y_is_found_by_any_part() {
    for title in ["a11y checklist - report.txt", "a11y - report.txt", "report.txt - a11y tree"] {
        assert!(tree(&format!("window {title:?}"), "report.txt").starts_with("window"), "{title}");
    }
}

#[test]
fn a_title_may_be_in_single_quotes() {
    let outline = r#"window "Zoë's notes - Editor" app=editor"#;
    for name in ["title='Zoë's notes - Editor' app=editor", "app='editor' title*='s notes'"] {
        assert!(tree(outline, name).starts_with("window"), "{name}");
    }
}
