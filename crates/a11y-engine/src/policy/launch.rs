//! What may be opened.

use a11y_core::text::{quote_short, url_scheme};
use a11y_core::{Code, Error, Result};

use crate::Call;

fn last_part(word: &str) -> &str {
    word.trim_end_matches(['/', '\\']).rsplit(['/', '\\']).next().unwrap_or(word)
}

impl Call<'_> {
    /// A window takes the title of the file that it shows.
    pub(crate) fn check_file_name(&self, path: &str) -> Result<()> {
        if self.settings().denies_title(last_part(path)) {
            return Err(Error::new(
                Code::Denied,
                format!(
                    "the settings deny windows with a title like {}",
                    quote_short(last_part(path))
                ),
            ));
        }
        Ok(())
    }

    pub(crate) fn check_launch(&self, what: &str, arguments: &[String]) -> Result<()> {
        let (settings, known) = (self.settings(), self.launcher.names(what, arguments));
        let words = || std::iter::once(what).chain(arguments.iter().map(String::as_str));
        let own = last_part(what).trim_end_matches(".app");
        // A file or an address is no program, whatever it is called.
        let is_program = url_scheme(what).is_none()
            && (known.is_empty() || known.iter().any(|name| name == own));
        let names: Vec<_> =
            known.iter().map(String::as_str).chain(is_program.then_some(own)).collect();
        self.touched.lock().app = known.first().cloned();
        // A script is known by its ending, whatever opens it.
        let ending = own.rfind('.').filter(|_| url_scheme(what).is_none()).map(|at| &own[at..]);
        let runs_commands =
            names.iter().copied().chain(ending).any(|name| settings.confirms_program(name));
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
        words().try_for_each(|word| self.check_file_name(word))?;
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
