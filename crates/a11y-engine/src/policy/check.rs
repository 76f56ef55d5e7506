//! The one policy check. It decides, and neither asks nor sends anything.

use a11y_core::text::{one_line, truncate};
use a11y_core::{Role, States, Traits};

use crate::policy::destructive::{is_destructive, is_editing_text, may_be_text_command, quits};
use crate::policy::intent::{Decision, Intent, MenuKind, PolicyScope};
use crate::policy::launch::{check_file_name, check_launch};
use crate::policy::named_secret::NamedSecret;
use crate::policy::place::check_place;
use crate::policy::quit::check_quit;
use crate::policy::record::affected_record;
use crate::report::concern::{ChordName, Concern, Destruction, Trigger};
use crate::report::label::AppLabel;
use crate::snapshot::labels::label_of;
use crate::snapshot::model::Node;
use crate::snapshot::reader::Reader;

const MAX_QUOTED_KEYS_CHARS: usize = 100;

/// `keys` as a reply or a question quotes it.
pub(crate) fn quote_keys(keys: &str) -> String {
    one_line(truncate(keys.trim(), MAX_QUOTED_KEYS_CHARS))
}

/// `secret` is the named secret that the action writes.
pub(crate) fn check_intent(
    reader: &Reader,
    scope: PolicyScope,
    secret: Option<&NamedSecret>,
    intent: Intent,
) -> Decision {
    let settings = reader.settings();
    let app = |node: Node| AppLabel::of(node.snapshot().app());
    let destruction = |trigger, at: Node| {
        Decision::Confirm(Concern::Destruction(Destruction {
            trigger,
            app: app(at),
            record: affected_record(at),
        }))
    };
    let only_edits_text = |menu, entry, at: Node| {
        may_be_text_command(menu, entry) && is_editing_text(reader, at.snapshot().app())
    };
    match intent {
        Intent::ActAt(target) => check_place(settings, scope, secret, target),
        Intent::Activate(control) => {
            if scope != PolicyScope::Acting || !is_destructive(settings, control) {
                return Decision::Allow;
            }
            let name = &control.element().name;
            let opener = control.ancestors().skip(1).find(|outer| outer.role.is_menu_item());
            if control.role == Role::MenuItem
                && !quits(settings, control)
                && only_edits_text(opener.map(|opener| &*opener.element().name), name, control)
            {
                return Decision::Allow;
            }
            destruction(
                Trigger::Control { label: label_of(reader, control), name: name.clone() },
                control,
            )
        }
        Intent::ClickText { text, at } if settings.is_destructive(text) => {
            destruction(Trigger::Text(text.to_owned()), at)
        }
        Intent::ClickText { .. } => Decision::Allow,
        Intent::ChooseMenu { path, at, kind } => {
            let Some(entry) = path.last().filter(|entry| settings.is_destructive(entry)) else {
                return Decision::Allow;
            };
            if only_edits_text((kind == MenuKind::Bar).then(|| &*path[0]), entry, at) {
                return Decision::Allow;
            }
            let context_of = (kind == MenuKind::Context).then(|| label_of(reader, at));
            destruction(Trigger::Menu { path: path.to_vec(), context_of }, at)
        }
        Intent::ChooseEntry { path, entry, kind } => {
            let menu = path.first().filter(|_| kind == MenuKind::Bar).map(String::as_str);
            let was_confirmed_by_name =
                settings.is_destructive(&entry.name) && !may_be_text_command(menu, &entry.name);
            if !quits(settings, entry) || was_confirmed_by_name {
                return Decision::Allow;
            }
            destruction(Trigger::Menu { path: path.to_vec(), context_of: None }, entry)
        }
        // Naming a place for a secret in the config file approves of writing it there.
        Intent::WriteInto(field)
            if field.is(States::PASSWORD) && settings.confirm_passwords && secret.is_none() =>
        {
            Decision::Confirm(Concern::Password { field: label_of(reader, field), app: app(field) })
        }
        Intent::WriteInto(field)
            if field.has(Traits::MAY_BE_PASSWORD)
                && settings.confirm_passwords
                && secret.is_none() =>
        {
            let (field, app) = (label_of(reader, field), app(field));
            Decision::Confirm(Concern::PossiblePassword { field, app })
        }
        Intent::WriteInto(_) => Decision::Allow,
        Intent::WriteHiddenCells { sheet, first, count } => {
            Decision::Confirm(Concern::HiddenCells {
                first: first.to_owned(),
                count,
                app: app(sheet),
            })
        }
        Intent::DeleteSelection(holder) => destruction(Trigger::DeleteKey, holder),
        Intent::Purge(holder) => Decision::Confirm(Concern::Purge { app: app(holder) }),
        Intent::SendChords(chords) => match settings.denies_chord(chords) {
            None => Decision::Allow,
            Some(_) if chords.len() == 1 => {
                Decision::deny("the settings deny that key; none was sent")
            }
            Some(index) => Decision::deny(format!(
                "the settings deny key {} of these; none was sent",
                index + 1
            )),
        },
        Intent::PressShortcut { keys, chords, at } => {
            let Some(index) = settings.confirms_chord(chords) else { return Decision::Allow };
            let chord = if chords.len() == 1 {
                ChordName::Only(quote_keys(keys))
            } else {
                ChordName::Number(index + 1)
            };
            Decision::Confirm(Concern::Shortcut { chord, window: label_of(reader, at.root()) })
        }
        Intent::ChooseFile(path) => check_file_name(settings, path),
        Intent::Launch { what, arguments, programs } => {
            check_launch(settings, what, arguments, programs)
        }
        Intent::Quit { process, desktop, mode } => check_quit(&reader.call, process, desktop, mode),
    }
}
