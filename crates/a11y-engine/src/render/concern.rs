//! The wording of the questions that a person is asked to confirm.

use std::fmt;

use a11y_core::text::{pluralize, quote, quote_short};

use crate::report::concern::{
    AffectedRecord, ChordName, Concern, Destruction, LaunchRisk, Trigger,
};

impl fmt::Display for Concern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const DESTROYS: &str = "needs confirmation: it may destroy something";
        const SITE: &str = "is a payment page, or a site that the settings list";
        const LISTED: &str = "the settings list that app";
        match self {
            Self::Destruction(Destruction { trigger, app, record })
                if *record == AffectedRecord::default() =>
            {
                write!(f, "{trigger} in {app} {DESTROYS}")
            }
            Self::Destruction(Destruction { trigger, app, record }) => {
                write!(f, "{trigger} in {app}, {record}, {DESTROYS}")
            }
            Self::Purge { app } => write!(f, "Shift+Delete in {app} {DESTROYS}"),
            Self::Password { field, app } => {
                write!(f, "writing into {field} in {app} needs confirmation: it is a password")
            }
            Self::PossiblePassword { field, app } => write!(
                f,
                "writing into {field} in {app} needs confirmation: the app does not say what it is, so it may be a password"
            ),
            Self::HiddenCells { first, count, app } => write!(
                f,
                "writing into {} from {first} on in {app} needs confirmation: the row or column is hidden or filtered out",
                pluralize(*count, "cell")
            ),
            Self::Site { site, app } => {
                write!(f, "acting in {app} needs confirmation: {} {SITE}", quote_short(site))
            }
            Self::ListedApp { app } => write!(f, "acting in {app} needs confirmation: {LISTED}"),
            Self::Shortcut { chord, window } => {
                let chord = match chord {
                    ChordName::Only(keys) => keys.clone(),
                    ChordName::Number(number) => format!("chord {number}"),
                };
                write!(
                    f,
                    "pressing {chord} in {window} needs confirmation: it may quit, lock or log out"
                )
            }
            Self::Kill { app, .. } => write!(
                f,
                "killing {app} needs confirmation: this caller did not open it, and its unsaved work would be lost"
            ),
            Self::Launch { words, risk } => {
                let words: Vec<_> = words.iter().map(|word| quote(word)).collect();
                write!(f, "opening {} needs confirmation: ", words.join(" "))?;
                match risk {
                    LaunchRisk::RunsCommands => f.write_str("it can run any command"),
                    LaunchRisk::ListedApp => f.write_str(LISTED),
                    LaunchRisk::Site => write!(f, "it {SITE}"),
                }
            }
        }
    }
}

fn quote_each(texts: &[String]) -> Vec<String> {
    texts.iter().map(|text| quote_short(text)).collect()
}

impl fmt::Display for Trigger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Control { label, .. } => f.write_str(label),
            Self::Text(text) => write!(f, "text {}", quote_short(text)),
            Self::Menu { path, context_of } => {
                f.write_str(&quote_each(path).join(" > "))?;
                context_of.iter().try_for_each(|label| write!(f, " for {label}"))
            }
            Self::DeleteKey => f.write_str("the Delete key"),
        }
    }
}

impl fmt::Display for AffectedRecord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts = Vec::new();
        if let Some(item) = &self.item {
            parts.push(format!("for {}", quote_short(item)));
        }
        if !self.selected.is_empty() {
            let mut names = quote_each(&self.selected);
            if self.more_selected > 0 {
                names.push(format!("{} more", self.more_selected));
            }
            parts.push(format!("with {} selected", names.join(", ")));
        }
        if !self.context.is_empty() {
            parts.push(format!("under {}", quote_each(&self.context).join(", ")));
        }
        f.write_str(&parts.join(", "))
    }
}
