//! The secrets that the config file names. A caller has one written without ever seeing it.

use a11y_core::text::quote_short;
use a11y_core::{Code, Error, Result, States};
use a11y_policy::{Settings, Source};

use crate::report::label::AppLabel;
use crate::secrets::store::{MIN_SECRET_CHARS, SecretStore};
use crate::snapshot::model::Node;
use crate::snapshot::reader::Reader;
use crate::timing::WAIT_TIMEOUT;

fn placeholder(name: &str) -> String {
    format!("${{secret:{name}}}")
}

fn without_line_end(value: &str) -> &str {
    value.trim_end_matches(['\r', '\n'])
}

/// Secrets that come from variables are known from the start, and are masked wherever they show.
pub(crate) fn declare_configured_secrets(settings: &Settings, store: &SecretStore) {
    for (name, secret) in &settings.secrets {
        if let Source::Variable { value: Some(value), .. } = &secret.source {
            store.add(without_line_end(value.expose()), &placeholder(name), None);
        }
    }
}

/// The secret that an action is to write.
pub(crate) struct NamedSecret {
    name: String,
    value: String,
}

impl NamedSecret {
    /// Gets its value, which is masked from then on.
    pub(crate) fn fetch(reader: &Reader, name: &str) -> Result<Self> {
        let call = &reader.call;
        call.require_writable("act")?;
        let no_value = |why: &str| {
            let message = format!("the secret {} has no value: {why}", quote_short(name));
            Error::new(Code::Unsupported, message)
                .with_hint("have the person give it one, and start a11y again")
        };
        let value = match &call.settings().secret(name)?.source {
            Source::Variable { value: Some(value), .. } => value.expose().to_owned(),
            Source::Variable { name, .. } => return Err(no_value(&format!("{name} is not set"))),
            Source::Keyring { service, account } => {
                let keyring = call
                    .backends
                    .keyring
                    .as_ref()
                    .ok_or_else(|| no_value("there is no keyring"))?;
                keyring
                    .password(service, account, &call.within(WAIT_TIMEOUT))
                    .map_err(|error| no_value(error.message()))?
            }
        };
        let value = without_line_end(&value);
        if value.is_empty() || value.contains(char::is_control) {
            return Err(no_value("it is empty, or is not one line of text"));
        }
        reader.cache.secrets.add(value, &placeholder(name), None);
        Ok(Self { name: name.to_owned(), value: value.to_owned() })
    }

    pub(crate) fn value(&self) -> &str {
        &self.value
    }

    /// Fails unless the config file lets it be written at `target`.
    pub(crate) fn require_allowed_at(&self, settings: &Settings, target: Node) -> Result<()> {
        let (rules, snapshot) = (settings.secret(&self.name)?, target.snapshot());
        let field = target.focused().unwrap_or(target);
        // Only the nearest page counts, as a frame inside a listed site may belong to another site.
        let address = field
            .ancestors()
            .find(|outer| outer.is_page())
            .and_then(|page| page.element().value.as_deref());
        let name = quote_short(&self.name);
        if !rules.is_for_app(&snapshot.app_names())
            && !address.is_some_and(|address| rules.is_for_site(address))
        {
            let (app, places) = (AppLabel::of(snapshot.app()), rules.describe_targets());
            let message =
                format!("the secret {name} is only for {places}, and not for this place in {app}");
            return Err(Error::new(Code::Denied, message));
        }
        if self.value.chars().count() < MIN_SECRET_CHARS && !field.is(States::PASSWORD) {
            let message = format!(
                "the secret {name} is too short to be masked, so it goes only into a password field"
            );
            return Err(Error::new(Code::Denied, message)
                .with_hint("give that field as target")
                .with_program_hint("use a locator for that field"));
        }
        Ok(())
    }
}
