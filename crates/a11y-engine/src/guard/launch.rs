//! What may be opened.

use a11y_core::text::{quote_short, url_scheme};
use a11y_core::{Code, Error, Result};

use crate::Call;

fn last_part(word: &str) -> &str {
    word.trim_end_matches(['/', '\\']).rsplit(['/', '\\']).next().unwrap_or(word)
}

impl Call<'_> {
    pub(crate) fn check_launch(&self, what: &str, arguments: &[String]) -> Result<()> {
        let (settings, known) = (self.settings(), self.launcher.names(what, arguments));
        let words = || std::iter::once(what).chain(arguments.iter().map(String::as_str));
        let own = last_part(what).trim_end_matches(".app");
        // A file or an address is no program, whatever it is called.
        let is_program = url_scheme(what).is_none()
            && (known.is_empty() || own.contains('.') || known.iter().any(|name| name == own));
        let names: Vec<_> =
            known.iter().map(String::as_str).chain(is_program.then_some(own)).collect();
        self.touched.lock().app = names.first().map(|&name| name.to_owned());
        let runs_commands = names.iter().any(|name| settings.confirms_program(name));
        let denied =
            |why: String| Err(Error::new(Code::Denied, format!("the settings deny {why}")));
        // As in `env keepassxc`.
        let handed: Vec<_> = arguments
            .iter()
            .filter(|_| runs_commands)
            .flat_map(|word| word.split_whitespace())
            .map(last_part)
            .collect();
        if settings.denies_app(&names) || settings.lists_as_denied(&handed) {
            return denied(format!("what {} would start", quote_short(what)));
        }
        // As in `--app=https://example.com`.
        let addresses = || {
            words()
                .flat_map(|word| [Some(word), word.split_once('=').map(|(_, value)| value)])
                .flatten()
        };
        if let Some(address) = addresses().find(|word| settings.denies_url(word)) {
            return denied(format!("the site {}", quote_short(address)));
        }
        if let Some(file) = words().map(last_part).find(|name| settings.denies_title(name)) {
            return denied(format!("windows with a title like {}", quote_short(file)));
        }
        let why = if runs_commands {
            "it can run any command"
        } else if settings.confirms_app(&names) {
            "the settings list that app"
        } else if addresses().any(|word| url_scheme(word).is_some() && settings.confirms_url(word))
        {
            "it is a payment page, or a site that the settings list"
        } else {
            return Ok(());
        };
        self.require_consent(format!(
            "opening {} needs confirmation: {why}",
            words().map(a11y_core::text::quote).collect::<Vec<_>>().join(" ")
        ))
    }
}
