//! The toolkits that need workarounds, and the choice of one for an app. Each workaround is in the
//! module of its toolkit, with its reason and the versions that need it.

mod chromium;
mod gecko;
mod gtk3;
mod gtk4;
mod office;
mod qt;
mod thunar;
pub(crate) mod web;
mod web_items;

use crate::quirks::Quirks;

/// The behaviour that the AT-SPI specification describes. It is the base of the other toolkits, and
/// is used as it is for a toolkit that we do not know.
pub(crate) struct Standard;

impl Quirks for Standard {}

/// The major and minor version of a toolkit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Version(pub(crate) u32, pub(crate) u32);

impl Version {
    /// The version of an app that does not state one. It compares as the newest, so that no
    /// workaround for an old version applies.
    pub(crate) const UNKNOWN: Self = Self(u32::MAX, 0);

    pub(crate) fn parse(text: &str) -> Self {
        let mut numbers = text.trim().split('.').map(|number| number.parse().ok());
        match (numbers.next().flatten(), numbers.next().flatten()) {
            (Some(major), minor) => Self(major, minor.unwrap_or(0)),
            (None, _) => Self::UNKNOWN,
        }
    }
}

/// What the workarounds of one app's toolkit have learnt from earlier requests.
#[derive(Default)]
pub(crate) struct Caches {
    chromium: chromium::Cache,
    gecko: gecko::Cache,
    office: office::Cache,
    qt: qt::Cache,
    thunar: thunar::Cache,
}

pub(crate) fn quirks_for(app: &str, toolkit: &str, version: Version) -> &'static dyn Quirks {
    match (&*toolkit.to_lowercase(), version.0) {
        ("gtk", 4) => &gtk4::Gtk4,
        ("gtk", 2 | 3) | ("vcl", _) if app == "soffice" => &office::Office,
        ("gtk", 3) if app.eq_ignore_ascii_case("thunar") => &thunar::Thunar,
        ("gtk", 2 | 3) | ("gail" | "vcl", _) => &gtk3::Gtk3,
        ("qt", 5 | 6) => &qt::Qt,
        ("gecko", _) => &gecko::Gecko,
        ("chromium", _) => &chromium::Chromium,
        _ => &Standard,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_compare_by_number() {
        assert!(Version::parse("4.8.3") < Version::parse("4.12"));
        assert_eq!(Version::parse("6"), Version(6, 0));
        assert_eq!(Version::parse(""), Version::UNKNOWN);
    }

    #[test]
    fn an_unknown_toolkit_or_major_version_gets_no_workaround() {
        let differs = |toolkit, version| {
            let quirks = quirks_for("app", toolkit, Version::parse(version));
            quirks.coordinates() != Standard.coordinates() || quirks.counts_units()
        };
        assert!(differs("GTK", "4.18.6") && differs("Qt", "6.8.2"));
        assert!(!differs("GTK", "5.0.0") && !differs("Qt", "7.0") && !differs("Slint", "1.9"));
    }
}
