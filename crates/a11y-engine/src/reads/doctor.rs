//! `doctor`.

use a11y_core::backend::Check;
use serde::Serialize;

use crate::Call;

/// What works on this machine, and the fix for what does not.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Diagnosis {
    /// Whether every check passed, but for those of OCR and MP4, which all else works without.
    pub ok: bool,
    checks: Vec<Check>,
    #[serde(skip)]
    pub(crate) lines: Vec<String>,
}

impl Call<'_> {
    pub fn doctor(&self) -> Diagnosis {
        let mut checks = self.accessibility().diagnose(&self.deadline);
        checks.extend(self.engine.backends.windows.diagnose(&self.deadline));
        let (works, needed) = (checks.iter().all(|check| check.ok), checks.len());
        checks.push(Check::of("ocr", self.engine.backends.ocr.describe(&self.deadline)));
        checks.push(Check::of("mp4 recording", a11y_vision::describe_mp4()));
        let mut lines =
            vec![format!("a11y {} on {}", env!("CARGO_PKG_VERSION"), std::env::consts::OS)];
        for (at, Check { name, ok, detail, fix }) in checks.iter().enumerate() {
            let state = if *ok {
                "ok  "
            } else if at < needed {
                "FAIL"
            } else {
                "none"
            };
            lines.push(format!("{state} {name}: {detail}"));
            lines.extend(fix.iter().map(|fix| format!("     fix: {fix}")));
        }
        Diagnosis { ok: works, checks, lines }
    }
}
