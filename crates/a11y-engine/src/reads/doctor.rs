//! `doctor`.

use a11y_core::backend::Check;

use crate::report::desktop::DoctorReport;
use crate::runtime::call::Call;

pub(crate) fn diagnose(call: &Call) -> DoctorReport {
    let (backends, deadline) = (call.backends, &call.deadline);
    DoctorReport {
        required: [backends.accessibility.diagnose(deadline), backends.windows.diagnose(deadline)]
            .concat(),
        optional: [
            vec![
                Check::of("ocr", backends.ocr.describe(deadline)),
                Check::of("mp4 recording", a11y_vision::describe_mp4()),
            ],
            backends.launcher.diagnose(),
        ]
        .concat(),
    }
}
