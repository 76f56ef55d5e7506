//! Enforces the policy for one command.

use a11y_core::Result;

use crate::policy::check::check_intent;
use crate::policy::consent::Consent;
use crate::policy::intent::{Decision, Intent, PolicyScope};
use crate::policy::named_secret::NamedSecret;
use crate::snapshot::reader::Reader;

#[derive(Clone, Copy)]
pub(crate) struct Guard<'a> {
    pub(crate) consent: &'a Consent<'a>,
    pub(crate) scope: PolicyScope,
    /// The named secret that the command writes.
    pub(crate) secret: Option<&'a NamedSecret>,
}

impl<'a> Guard<'a> {
    pub(crate) fn new(consent: &'a Consent<'a>) -> Self {
        Self { consent, scope: PolicyScope::Acting, secret: None }
    }

    /// Fails unless the intent is allowed, or has been confirmed.
    pub(crate) fn enforce(&self, reader: &Reader, intent: Intent) -> Result<()> {
        match check_intent(reader, self.scope, self.secret, intent) {
            Decision::Allow => Ok(()),
            Decision::Deny(error) => {
                tracing::debug!("the policy denies {}", intent.log_name());
                Err(error)
            }
            Decision::Confirm(concern) => {
                tracing::debug!("the policy wants confirmation for {}", intent.log_name());
                self.consent.require(&reader.call, concern)
            }
        }
    }
}
