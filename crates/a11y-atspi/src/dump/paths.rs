//! Renames the objects whose keys could hold text, as GTK 4's paths hold the app's id.

use foldhash::HashMap;

use crate::protocol::key::Key;

const STANDARD_PREFIX: &str = "/org/a11y/atspi/";

#[derive(Default)]
pub(super) struct Paths {
    /// The number of each bus name and of each path that was replaced.
    numbers: HashMap<String, usize>,
    originals: Vec<String>,
}

/// Such a path is kept, because quirks go by its number.
fn is_standard(path: &str) -> bool {
    let is_fixed = |part: &str| {
        matches!(part, "accessible" | "root" | "cache" | "hyperlink")
            || part.bytes().all(|byte| byte.is_ascii_digit())
    };
    path.strip_prefix(STANDARD_PREFIX).is_some_and(|rest| rest.split('/').all(is_fixed))
}

fn split(key: &str) -> (&str, &str) {
    key.split_at(key.find('/').unwrap_or(key.len()))
}

impl Paths {
    /// Numbers start from 1.
    fn number(&mut self, original: &str) -> usize {
        *self.numbers.entry(original.to_owned()).or_insert_with(|| {
            self.originals.push(original.to_owned());
            self.originals.len()
        })
    }

    /// The key that the dump has for the app's `key`.
    pub(super) fn rename(&mut self, key: &str) -> String {
        let (name, path) = split(key);
        let name =
            if name.is_empty() { String::new() } else { format!(":0.{}", self.number(name)) };
        if path.is_empty() || is_standard(path) {
            name + path
        } else {
            format!("{name}/object/{}", self.number(path))
        }
    }

    /// The app's key for the dump's `key`.
    pub(super) fn original(&self, key: &str) -> Key {
        let restore = |part: &str, prefix: &str| {
            let number: Option<usize> = part.strip_prefix(prefix).and_then(|end| end.parse().ok());
            let original = number.and_then(|number| self.originals.get(number.checked_sub(1)?));
            original.map_or(part, String::as_str).to_owned()
        };
        let (name, path) = split(key);
        (restore(name, ":0.") + &restore(path, "/object/")).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_standard_paths_are_kept() {
        let mut paths = Paths::default();
        for (key, renamed) in [
            ("/org/a11y/atspi/accessible/12", "/org/a11y/atspi/accessible/12"),
            ("/org/a11y/atspi/accessible/Payroll", "/object/1"),
            (
                "org.acme.Payroll/org/a11y/atspi/accessible/root",
                ":0.2/org/a11y/atspi/accessible/root",
            ),
            ("org.acme.Payroll/object/1", ":0.2/object/3"),
            ("", ""),
        ] {
            assert_eq!(paths.rename(key), renamed);
            assert_eq!(&*paths.original(renamed), key);
        }
    }
}
