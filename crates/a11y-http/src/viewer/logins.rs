//! The viewer's one-time password, and the tokens of the pages that have used one.

use a11y_core::{Code, Error, Result};
use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use parking_lot::Mutex;

use crate::is_same_secret;

#[derive(Default)]
pub(super) struct Logins {
    password: Mutex<Option<String>>,
    tokens: Mutex<Vec<String>>,
}

/// It is too long to guess, so wrong tries need no limit.
fn random_secret() -> Result<String> {
    let mut bytes = [0; 18];
    getrandom::fill(&mut bytes)
        .map_err(|error| Error::new(Code::Internal, format!("no random numbers: {error}")))?;
    Ok(URL_SAFE_NO_PAD.encode(bytes))
}

impl Logins {
    pub(super) fn new_password(&self) -> Result<String> {
        Ok(self.password.lock().insert(random_secret()?).clone())
    }

    /// Gives a token for the password, which is then void.
    pub(super) fn redeem(&self, given: &str) -> Result<Option<String>> {
        if self.password.lock().take_if(|password| is_same_secret(given, password)).is_none() {
            return Ok(None);
        }
        let token = random_secret()?;
        self.tokens.lock().push(token.clone());
        Ok(Some(token))
    }

    pub(super) fn has_token(&self, given: &str) -> bool {
        self.tokens.lock().iter().any(|token| is_same_secret(given, token))
    }
}
