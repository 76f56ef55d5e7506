//! Chooses the languages that Tesseract reads with.

use std::env;

use a11y_core::text::quote_short;
use a11y_core::{Code, Deadline, Error, Result};

use super::program::{INSTALL_HINT, tesseract};

const LANGUAGES_VARIABLE: &str = "A11Y_OCR_LANGUAGES";
/// Pairs of a locale prefix and Tesseract's name for its language. The first match wins.
const LOCALE_LANGUAGES: &str = "ar:ara bg:bul ca:cat cs:ces da:dan de:deu el:ell es:spa et:est eu:eus \
    fa:fas fi:fin fr:fra gl:glg he:heb hi:hin hr:hrv hu:hun id:ind it:ita ja:jpn ko:kor lt:lit \
    lv:lav nb:nor nl:nld nn:nor pl:pol pt:por ro:ron ru:rus sk:slk sl:slv sr:srp sv:swe th:tha \
    tr:tur uk:ukr vi:vie zh_HK:chi_tra zh_TW:chi_tra zh:chi_sim";

/// Returns the languages in Tesseract's syntax, such as `deu+eng`.
pub(super) fn languages(deadline: &Deadline) -> Result<String> {
    let listing = tesseract(&["--list-langs"], Vec::new(), deadline)?;
    let installed: Vec<_> = listing.lines().skip(1).filter(|name| *name != "osd").collect();
    let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
    let locale = ["LC_ALL", "LC_MESSAGES", "LANG"].into_iter().find_map(variable);
    choose(&installed, variable(LANGUAGES_VARIABLE).as_deref(), &locale.unwrap_or_default())
}

fn choose(installed: &[&str], requested: Option<&str>, locale: &str) -> Result<String> {
    if let Some(requested) = requested {
        let Some(missing) = requested.split('+').find(|name| !installed.contains(name)) else {
            return Ok(requested.to_owned());
        };
        let message =
            format!("{LANGUAGES_VARIABLE} names {}, which Tesseract lacks", quote_short(missing));
        return Err(Error::new(Code::Unsupported, message)
            .with_details([format!("installed: {}", installed.join(", "))])
            .with_hint("install that language's package, such as tesseract-ocr-deu, or unset it"));
    }
    let wanted = locale_language(locale).into_iter().chain(["eng"]);
    let usable: Vec<_> = wanted.filter(|name| installed.contains(name)).collect();
    if usable.is_empty() {
        let message = "Tesseract has no data for English or for the locale's language";
        return Err(Error::new(Code::Unsupported, message).with_hint(INSTALL_HINT));
    }
    Ok(usable.join("+"))
}

fn locale_language(locale: &str) -> Option<&'static str> {
    LOCALE_LANGUAGES.split(' ').filter_map(|pair| pair.split_once(':')).find_map(
        |(prefix, name)| {
            (!locale.strip_prefix(prefix)?.starts_with(char::is_alphabetic)).then_some(name)
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_locale_adds_its_language_if_that_is_installed() {
        let chosen = |locale| choose(&["chi_tra", "deu", "eng", "fin"], None, locale).unwrap();
        assert_eq!(chosen("de_AT.UTF-8"), "deu+eng");
        assert_eq!(chosen("zh_TW.UTF-8"), "chi_tra+eng");
        assert_eq!(["fr_FR", "fil_PH", "C", ""].map(chosen), ["eng"; 4]);
    }

    #[test]
    fn missing_data_is_an_error() {
        assert_eq!(choose(&["deu", "eng"], Some("deu"), "C").unwrap(), "deu");
        assert!(choose(&["eng"], Some("deu+eng"), "C").unwrap_err().message().contains("deu"));
        assert_eq!(choose(&[], None, "C").unwrap_err().recovery(), INSTALL_HINT);
    }
}
