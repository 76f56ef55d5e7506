//! The `[secrets.NAME]` tables of the config file.

use std::fmt;

use a11y_core::text::quote_short;
use a11y_core::{Error, Result};
use serde::{Deserialize, Serialize};
use toml::de::DeValue;

use crate::rules::any_name_matches;
use crate::{Settings, urls};

/// A secret's value, which is left out of debug output.
#[derive(Clone, Serialize, Deserialize)]
pub struct SecretValue(String);

impl SecretValue {
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for SecretValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SecretValue")
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Source {
    /// An environment variable. It is read when the settings are loaded, because a daemon does not
    /// have the command's environment.
    Variable {
        name: String,
        value: Option<SecretValue>,
    },
    Keyring {
        service: String,
        account: String,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Secret {
    pub source: Source,
    apps: Vec<String>,
    urls: Vec<String>,
}

fn parse_strings(key: &str, value: &DeValue) -> Result<Vec<String>> {
    let items = match value {
        DeValue::Array(all) => all.iter().map(|item| item.get_ref().as_str()).collect(),
        one => one.as_str().map(|text| vec![text]),
    };
    let items = items.filter(|items: &Vec<_>| items.iter().all(|item| !item.trim().is_empty()));
    let items =
        items.ok_or_else(|| Error::invalid(format!("{key} must be text that is not empty")))?;
    Ok(items.into_iter().map(|item| item.trim().to_owned()).collect())
}

impl Secret {
    pub(crate) fn parse(table: &DeValue) -> Result<Self> {
        let table = table.as_table().ok_or_else(|| {
            Error::invalid("it must be a table")
                .with_hint("the value itself never goes into this file: give env or keyring")
        })?;
        let (mut sources, mut apps, mut urls) = (Vec::new(), Vec::new(), Vec::new());
        for (key, value) in table {
            let key = &**key.get_ref();
            if !["env", "keyring", "apps", "urls"].contains(&key) {
                return Err(Error::invalid(format!("a secret has no key {}", quote_short(key)))
                    .with_hint("give env or keyring, and apps or urls"));
            }
            for item in parse_strings(key, value.get_ref())? {
                match (key, item.rsplit_once('/')) {
                    ("env", _) => {
                        let value = std::env::var(&item).ok().map(SecretValue);
                        sources.push(Source::Variable { name: item, value });
                    }
                    ("keyring", Some((service, account))) => {
                        sources.push(Source::Keyring {
                            service: service.into(),
                            account: account.into(),
                        });
                    }
                    ("keyring", None) => {
                        return Err(Error::invalid("keyring must be written service/account"));
                    }
                    ("apps", _) => apps.push(item.to_lowercase()),
                    _ => {
                        let pattern = item.to_lowercase();
                        urls::validate_pattern(&pattern)?;
                        urls.push(pattern);
                    }
                }
            }
        }
        let Ok([source]) = <[Source; 1]>::try_from(sources) else {
            return Err(Error::invalid("it needs either env or keyring"));
        };
        if apps.is_empty() && urls.is_empty() {
            return Err(Error::invalid(
                "it needs apps or urls, which are the only places that it is written to",
            ));
        }
        Ok(Self { source, apps, urls })
    }

    /// Whether the secret may be written to an app. `names` lists all the names of that one app.
    pub fn is_for_app(&self, names: &[&str]) -> bool {
        any_name_matches(self.apps.iter().map(String::as_str), names)
    }

    pub fn is_for_site(&self, address: &str) -> bool {
        urls::allows_any(self.urls.iter().map(String::as_str), address)
    }

    /// Lists the apps and sites that the secret may be written to, for a message.
    pub fn describe_targets(&self) -> String {
        [&self.apps[..], &self.urls].concat().join(", ")
    }
}

impl Settings {
    pub fn secret(&self, name: &str) -> Result<&Secret> {
        self.secrets.get(name).ok_or_else(|| {
            let known: Vec<_> = self.secrets.keys().map(|name| quote_short(name)).collect();
            // The message omits `name`, because the caller may have passed a password by mistake.
            Error::invalid("there is no secret of that name").with_hint(match known.is_empty() {
                true => "the config file names none: the person can add one as [secrets.NAME]"
                    .to_owned(),
                false => format!("use one of: {}", known.join(", ")),
            })
        })
    }
}
