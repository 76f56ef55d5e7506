//! Applies the settings to web addresses.
//!
//! A pattern is a host, which also covers its subdomains, optionally followed by a path prefix. The
//! address is parsed as a browser would parse it, so `good.com@evil.com` counts as `evil.com`.

use a11y_core::text::quote_short;
use a11y_core::{Error, Result};
use url::{Host, Url};

use crate::rules::glob_matches;
use crate::{Settings, defaults};

struct Pattern<'a> {
    scheme: Option<&'a str>,
    host: String,
    port: Option<u16>,
    path: &'a str,
}

impl<'a> Pattern<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let (scheme, rest) =
            text.split_once("://").map_or((None, text), |(scheme, rest)| (Some(scheme), rest));
        let (host, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        if host.contains([',', ';']) {
            return None;
        }
        let (host, port) = match host.rsplit_once(':').filter(|(_, port)| !port.contains(']')) {
            Some((host, port)) => (host, Some(port.parse().ok()?)),
            None => (host, None),
        };
        let host = match host.trim_start_matches("*.").trim_matches('.') {
            host if host.is_empty() || host.contains('*') => host.to_owned(),
            host => Host::parse(host).ok()?.to_string(),
        };
        // `http` and `https` are the same site, so neither restricts the scheme.
        Some(Self {
            scheme: scheme.filter(|scheme| !scheme.starts_with("http") && *scheme != "*"),
            host,
            port,
            path,
        })
    }

    fn covers(&self, url: &Url) -> bool {
        let host = url.host_str().unwrap_or_default().trim_end_matches('.').to_lowercase();
        let mut domains = std::iter::successors(Some(&*host), |host| Some(host.split_once('.')?.1));
        let rest = &url[url::Position::BeforePath..];
        let path = percent_decoded(rest).to_lowercase().replace("//", "/");
        self.scheme.map_or(!host.is_empty(), |scheme| scheme == url.scheme())
            && (self.host.is_empty() || domains.any(|host| glob_matches(&self.host, host)))
            && self.port.is_none_or(|port| url.port_or_known_default() == Some(port))
            && glob_matches(&format!("{}*", percent_decoded(self.path)), &path)
    }
}

fn percent_decoded(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()
}

pub(crate) fn validate_pattern(pattern: &str) -> Result<()> {
    Pattern::parse(pattern).map(drop).ok_or_else(|| {
        Error::invalid(format!("{} is no site", quote_short(pattern)))
            .with_hint("write it as in example.com, example.com/admin or file://")
    })
}

/// Whether any pattern covers `address`. Browsers accept an address without a scheme, so that
/// reading is tried too.
fn covers_any<'a>(patterns: impl Iterator<Item = &'a str>, address: &str) -> bool {
    let address = address.trim().trim_start_matches("view-source:").trim_start_matches("blob:");
    let absolute = Url::parse(address).ok();
    let may_lack_scheme =
        !address.contains("://") && !address.starts_with(['/', '.', '-', '~', '\\']);
    let with_http =
        may_lack_scheme.then(|| Url::parse(&format!("http://{address}")).ok()).flatten();
    patterns
        .filter_map(Pattern::parse)
        .any(|pattern| absolute.iter().chain(&with_http).any(|url| pattern.covers(url)))
}

/// The stricter match for an allow list, in which a pattern that starts with `https://` matches
/// only HTTPS.
pub(crate) fn allows_any<'a>(mut patterns: impl Iterator<Item = &'a str>, address: &str) -> bool {
    let Ok(url) = Url::parse(address) else { return false };
    patterns.any(|text| {
        Pattern::parse(text).is_some_and(|pattern| pattern.covers(&url))
            && (!text.starts_with("https://") || url.scheme() == "https")
    })
}

impl Settings {
    pub fn denies_url(&self, address: &str) -> bool {
        covers_any(self.deny_urls.with_defaults(&[]), address)
    }

    pub fn confirms_url(&self, address: &str) -> bool {
        covers_any(self.confirm_urls.with_defaults(defaults::CONFIRM_URLS), address)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_site_is_known_however_its_address_is_written() {
        let covered = |pattern, address| covers_any([pattern].into_iter(), address);
        for address in [
            "https://bank.com",
            "HTTP://www.Bank.com.:8080/a",
            "bank.com/a",
            "bank.com:81",
            "https://good.com@bank.com",
            r"https:\\b%61nk.com",
            "view-source:https://bank.com",
        ] {
            assert!(
                covered("bank.com", address) && covered("https://*.bank.com/", address),
                "{address}"
            );
        }
        for address in [
            "https://notbank.com",
            "https://bank.com.good.com",
            "https://good.com/bank.com",
            "https://bank.com@good.com",
        ] {
            assert!(!covered("bank.com", address), "{address}");
        }
        assert!(
            covered("a.com/admin", "https://a.com/x/..//%41dmin/users")
                && !covered("a.com/admin", "https://a.com/b")
        );
        assert!(
            covered("bücher.de", "https://xn--bcher-kva.de")
                && covered("file://", "file:///etc/passwd")
        );
        assert!(
            covered("localhost:8000", "http://localhost:8000/")
                && !covered("localhost:8000", "http://localhost/")
        );
    }

    #[test]
    fn payment_pages_are_confirmed_and_ordinary_ones_are_not() {
        let settings = Settings::default();
        assert!(defaults::CONFIRM_URLS.iter().all(|pattern| validate_pattern(pattern).is_ok()));
        for address in [
            "https://checkout.stripe.com/c/1",
            "https://www.paypal.com/",
            "https://shop.example/checkout?x",
            "http://localhost:1/payment.html",
        ] {
            assert!(settings.confirms_url(address), "{address}");
        }
        for address in [
            "https://example.com/order",
            "https://example.com/search?q=payment",
            "https://git.example/actions/checkout",
            "about:blank",
            "file:///home/me/checkout/a.html",
        ] {
            assert!(!settings.confirms_url(address), "{address}");
        }
    }
}
