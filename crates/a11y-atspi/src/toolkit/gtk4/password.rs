//! Detects password entries. An entry with invisible text has the role of a plain entry, and older
//! versions even return its text. Only the characters that it draws show that it is a password.

use a11y_core::{Result, Role, States, Traits};

use crate::protocol::call::{Arguments, Call};
use crate::protocol::constants::TEXT;
use crate::session::context::Walk;

const LINE: u32 = 3;
/// The characters that GTK draws in place of a password, depending on the font.
const MASKS: [char; 6] = ['●', '•', '∙', '✱', '✺', '*'];

pub(super) fn mark(walk: &mut Walk) -> Result<()> {
    let is_entry = |&index: &usize| {
        let element = &walk.nodes[index].element;
        element.role == Role::Textbox
            && !element.has(Traits::WEB)
            && !element.is(States::MULTILINE | States::PASSWORD)
    };
    let entries: Vec<_> = (0..walk.nodes.len()).filter(is_entry).collect();
    let first_line = |&index: &usize| {
        Call::on(walk.nodes[index].key(), TEXT, "GetStringAtOffset")
            .with(Arguments::Granular(0, LINE))
    };
    let lines = walk.session.query_each(&entries, first_line)?;
    for (index, line) in entries.into_iter().zip(lines) {
        let Some((drawn, ..)) = line.get::<(String, i32, i32)>() else { continue };
        // One or two asterisks are more likely to be a wildcard.
        if MASKS.iter().any(|&mask| drawn.chars().all(|character| character == mask))
            && drawn.len() > 2
        {
            let element = &mut walk.nodes[index].element;
            element.states |= States::PASSWORD;
            element.value = None;
        }
    }
    Ok(())
}
