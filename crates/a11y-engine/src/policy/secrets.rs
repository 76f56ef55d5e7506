//! Secrets that the config file names. A caller has one written without ever seeing it.

use a11y_core::text::quote_short;
use a11y_core::{Code, Error, NodeId, Result, States};
use a11y_policy::Source;

use crate::secrets::store::MIN_SECRET_CHARS;
use crate::snapshot::read::Snapshot;
use crate::snapshot::windows::app_label;
use crate::{Call, LONG_WAIT};

fn label(name: &str) -> String {
    format!("${{secret:{name}}}")
}

/// The secret that an action is to write.
#[derive(Clone)]
pub(crate) struct Named {
    name: String,
    is_maskable: bool,
}

impl Call<'_> {
    /// Those that come from variables are known from the start, and masked wherever they show.
    pub(crate) fn declare_configured_secrets(&self) {
        for (name, secret) in &self.settings().secrets {
            if let Source::Variable { value: Some(value), .. } = &secret.source {
                self.declare_secret(value.expose().trim_end_matches(['\r', '\n']), &label(name));
            }
        }
    }

    /// The value of the secret `name`, and this call, held to the places that it may be written to.
    pub fn with_secret(&self, name: &str) -> Result<(Self, String)> {
        self.require_writable("act")?;
        let lacks = |why: String| {
            Error::new(
                Code::Unsupported,
                format!("the secret {} has no value: {why}", quote_short(name)),
            )
            .with_hint("have the person give it one, and start a11y again")
        };
        let value = match &self.settings().secret(name)?.source {
            Source::Variable { value: Some(value), .. } => value.expose().to_owned(),
            Source::Variable { name, .. } => return Err(lacks(format!("{name} is not set"))),
            Source::Keyring { service, account } => {
                let keyring = self.engine.backends.keyring.as_ref();
                let keyring = keyring.ok_or_else(|| lacks("there is no keyring".into()))?;
                let read = keyring.password(service, account, &self.deadline.within(LONG_WAIT));
                read.map_err(|error| lacks(error.message().to_owned()))?
            }
        };
        let value = value.trim_end_matches(['\r', '\n']).to_owned();
        if value.is_empty() || value.contains(char::is_control) {
            return Err(lacks("it is empty, or is not one line of text".into()));
        }
        self.declare_secret(&value, &label(name));
        let is_maskable = value.chars().count() >= MIN_SECRET_CHARS;
        Ok((
            Self { secret: Some(Named { name: name.to_owned(), is_maskable }), ..self.clone() },
            value,
        ))
    }

    /// Fails unless this call's secret, if it has one, may be written at `id`.
    pub(crate) fn check_secret_place(&self, snapshot: &Snapshot, id: NodeId) -> Result<()> {
        let Some(Named { name, is_maskable }) = &self.secret else { return Ok(()) };
        let (secret, tree) = (self.settings().secret(name)?, &snapshot.view.tree);
        let field = tree.focused(tree.subtree(id)).unwrap_or(id);
        let is_page = |&outer: &NodeId| tree[outer].is_page();
        // A frame inside a listed site may belong to another.
        let address =
            tree.ancestors(field).find(is_page).and_then(|page| tree[page].value.as_deref());
        let name = quote_short(name);
        if !secret.is_for_app(&snapshot.app_names())
            && !address.is_some_and(|own| secret.is_for_site(own))
        {
            let (app, places) = (app_label(&snapshot.scope.app), secret.places());
            let message =
                format!("the secret {name} is only for {places}, and not for this place in {app}");
            return Err(Error::new(Code::Denied, message));
        }
        if !is_maskable && !tree[field].is(States::PASSWORD) {
            let message = format!(
                "the secret {name} is too short to be masked, so it goes only into a password field"
            );
            return Err(Error::new(Code::Denied, message).with_hint("give that field as target"));
        }
        Ok(())
    }
}
