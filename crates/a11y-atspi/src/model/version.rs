//! Toolkit versions.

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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_compare_by_number() {
        assert!(Version::parse("4.8.3") < Version::parse("4.12"));
        assert_eq!(Version::parse("6"), Version(6, 0));
        assert_eq!(Version::parse(""), Version::UNKNOWN);
    }
}
