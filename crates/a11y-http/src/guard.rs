//! Keeps web pages away from a server that only its user is meant to reach.

use std::net::IpAddr;

use hyper::http::uri::Authority;

/// The time that this takes tells nothing of where the two differ.
pub fn is_same_secret(given: &str, secret: &str) -> bool {
    constant_time_eq::constant_time_eq(given.as_bytes(), secret.as_bytes())
}

/// The names by which a request may address the server. A page whose own name has been made to lead here
/// still sends that name. Any port will do, as a tunnel may change it.
#[derive(Clone, Default)]
pub struct AllowedHosts {
    /// Besides `localhost`. One that starts with `*.` stands for all that end as it does.
    pub names: Vec<String>,
    /// Whether any IP address will do, and not only one of the loopback.
    pub any_address: bool,
}

impl AllowedHosts {
    pub fn allows(&self, header: &str) -> bool {
        let host_of = |text: &str| {
            let authority =
                text.trim().parse::<Authority>().ok().filter(|_| !text.contains('@'))?;
            Some(authority.host().trim_matches(['[', ']']).trim_end_matches('.').to_lowercase())
        };
        let Some(host) = host_of(header) else { return false };
        if let Ok(address) = host.parse::<IpAddr>()
            && (self.any_address || address.is_loopback())
        {
            return true;
        }
        let matches = |name: &String| match name.trim().strip_prefix("*.") {
            Some(end) => host_of(end).is_some_and(|end| host.ends_with(&format!(".{end}"))),
            None => host_of(name).as_ref() == Some(&host),
        };
        host == "localhost" || self.names.iter().any(matches)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn by_default_only_the_loopback_is_allowed() {
        let hosts = AllowedHosts::default();
        for host in ["localhost", "LOCALHOST:80", "127.0.0.1:9", "[::1]:8931"] {
            assert!(hosts.allows(host), "{host}");
        }
        for host in
            ["", "a.test", "localhost.a.test", "127.0.0.1.a.test", "a@localhost", "10.0.0.2"]
        {
            assert!(!hosts.allows(host), "{host}");
        }
    }

    #[test]
    fn a_wildcard_stands_for_whole_labels() {
        let names = vec!["*.desks".to_owned(), "Proxy.test:443".to_owned()];
        let hosts = AllowedHosts { names, any_address: true };
        assert!(["a-0.desks:8931", "proxy.test", "10.0.0.2"].iter().all(|host| hosts.allows(host)));
        assert!(!["mydesks", "a.desks.test", "a.proxy.test"].iter().any(|host| hosts.allows(host)));
    }
}
