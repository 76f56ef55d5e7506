//! `doctor`.

use a11y_core::backend::Check;
use serde::Serialize;

use crate::Call;

/// What works on this machine, and the fix for what does not.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Diagnosis {
    /// Whether every check passed.
    pub ok: bool,
    checks: Vec<Check>,
    #[serde(skip)]
    pub(super) lines: Vec<String>,
}

impl Call<'_> {
    pub fn doctor(&self) -> Diagnosis {
        let mut checks = self.accessibility().diagnose(&self.deadline);
        checks.extend(self.engine.backends.windows.diagnose(&self.deadline));
        let mut lines =
            vec![format!("a11y {} on {}", env!("CARGO_PKG_VERSION"), std::env::consts::OS)];
        for Check { name, ok, detail, fix } in &checks {
            lines.push(format!("{} {name}: {detail}", if *ok { "ok  " } else { "FAIL" }));
            lines.extend(fix.iter().map(|fix| format!("     fix: {fix}")));
        }
        Diagnosis { ok: checks.iter().all(|check| check.ok), checks, lines }
    }
}
