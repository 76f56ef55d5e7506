//! Chooses the quirks for an app.

use crate::model::version::Version;
use crate::session::context::Quirks;
use crate::toolkit::chromium::quirks::Chromium;
use crate::toolkit::egui::quirks::Egui;
use crate::toolkit::gecko::Gecko;
use crate::toolkit::gtk2::Gtk2;
use crate::toolkit::gtk3::quirks::Gtk3;
use crate::toolkit::gtk4::quirks::Gtk4;
use crate::toolkit::java::quirks::Java;
use crate::toolkit::office::quirks::Office;
use crate::toolkit::qt::quirks::Qt;
use crate::toolkit::standard::Standard;
use crate::toolkit::thunar::Thunar;

const JAVA: &str = "j2se-access-bridge";

/// Whether a toolkit names an app after whichever window it has at the time. The class of its windows
/// is then the name that lasts.
pub(crate) fn has_no_app_name(toolkit: &str) -> bool {
    toolkit.to_lowercase().starts_with(JAVA)
}

/// Chooses the quirks for an app. An unknown toolkit or major version gets no workarounds.
pub(crate) fn quirks_for(app: &str, toolkit: &str, version: Version) -> &'static dyn Quirks {
    match (&*toolkit.to_lowercase(), version.0) {
        ("gtk", 4) => &Gtk4,
        ("gtk", 2 | 3) | ("vcl", _) if app == "soffice" => &Office,
        ("gtk", 3) if app.eq_ignore_ascii_case("thunar") => &Thunar,
        ("gtk", 2) | ("gail", _) => &Gtk2,
        ("gtk", 3) | ("vcl", _) => &Gtk3,
        ("qt", 5 | 6) => &Qt,
        (JAVA, _) => &Java,
        ("gecko", _) => &Gecko,
        ("chromium", _) => &Chromium,
        ("accesskit" | "egui", _) => &Egui,
        _ => &Standard,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_toolkit_or_major_version_gets_no_workaround() {
        let differs = |toolkit, version| {
            let quirks = quirks_for("app", toolkit, Version::parse(version));
            quirks.coordinate_type() != Standard.coordinate_type() || quirks.uses_utf16_offsets()
        };
        assert!(differs("GTK", "4.18.6") && differs("Qt", "6.8.2"));
        assert!(!differs("GTK", "5.0.0") && !differs("Qt", "7.0") && !differs("Slint", "1.9"));
    }
}
