//! The flags that only the server has.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use a11y_core::{Error, Result};
use a11y_engine::Settings;
use a11y_http::AllowedHosts;
use a11y_platform::desktops::Size;
use a11y_tools::settings;
use clap::{ArgMatches, Args, Command, FromArgMatches, value_parser};

const MAX_DESKTOPS: u16 = 8;
const MAX_CALLERS: u16 = 64;

#[derive(Args)]
struct Flags {
    /// Write an HTML page of every call to this file. It replaces an earlier trace
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Serve Streamable HTTP at /mcp on this port, or IP:PORT, with the token in A11Y_HTTP_TOKEN
    #[arg(long, value_name = "ADDRESS", value_parser = parse_address)]
    http: Option<SocketAddr>,
    /// Let --http listen beyond the loopback. There is no TLS
    #[arg(long, requires = "http")]
    allow_remote: bool,
    /// Accept these names in the Host header, besides localhost. *.NAME is a wildcard
    #[arg(long, value_name = "A,B", value_delimiter = ',', requires = "http")]
    allow_hosts: Vec<String>,
    /// Accept these values of the Origin header. By default, a request that has one is refused
    #[arg(long, value_name = "A,B", value_delimiter = ',', requires = "http")]
    allow_origins: Vec<String>,
    /// Callers at once. Default: 8 with --headless, and otherwise 64
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=256), requires = "http")]
    max_callers: Option<u16>,
    /// Forget a caller, and end its desktop, after so long without a request
    #[arg(long, value_name = "SECONDS", value_parser = value_parser!(u32).range(1..), default_value_t = 1800, requires = "http")]
    idle_timeout: u32,
    /// The size of each caller's desktop, with --headless
    #[arg(long, value_name = "WxH", default_value_t, requires = "http")]
    size: Size,
}

pub struct Options {
    pub(crate) settings: Settings,
    pub(crate) config: Option<PathBuf>,
    pub(crate) desktop_name: Option<String>,
    pub(crate) trace: Option<PathBuf>,
    pub(crate) http: Option<HttpOptions>,
}

#[derive(Clone)]
pub(crate) struct HttpOptions {
    pub(crate) address: SocketAddr,
    pub(crate) hosts: AllowedHosts,
    pub(crate) origins: Vec<String>,
    pub(crate) max_callers: usize,
    pub(crate) idle_timeout: Duration,
    pub(crate) size: Size,
}

fn parse_address(text: &str) -> Result<SocketAddr, &'static str> {
    let text = text.trim().trim_start_matches("http://");
    let text = text.trim_end_matches('/').trim_end_matches("/mcp");
    match text.trim_start_matches("localhost").trim_start_matches(':').parse() {
        Ok(port) => Ok((IpAddr::V4(Ipv4Addr::LOCALHOST), port).into()),
        Err(_) => text.parse().map_err(|_| "give a port, or IP:PORT, as in 127.0.0.1:8931"),
    }
}

impl Options {
    pub fn add_flags(command: Command) -> Command {
        Flags::augment_args(command)
    }

    /// `own` is the part of `all` that is for the command with these flags.
    pub fn parse(all: &ArgMatches, own: &ArgMatches) -> Result<Self> {
        let flags =
            Flags::from_arg_matches(own).map_err(|error| Error::invalid(error.to_string()))?;
        let settings = settings::load(all)?;
        let desktop_name = settings::named_desktop(all);
        if settings.headless && settings::desktop_in_flags(all).is_some() {
            return Err(Error::invalid(
                "--headless starts a new desktop, and --desktop names another",
            ));
        }
        if let Some(address) = flags.http.filter(|it| !it.ip().is_loopback() && !flags.allow_remote)
        {
            return Err(Error::invalid(format!("other machines could reach {address}")).with_hint(
                "give only a port; or add --allow-remote, behind a proxy that adds TLS",
            ));
        }
        let default_callers = if settings.headless { MAX_DESKTOPS } else { MAX_CALLERS };
        let http = flags.http.map(|address| HttpOptions {
            address,
            hosts: AllowedHosts { names: flags.allow_hosts, any_address: flags.allow_remote },
            origins: flags.allow_origins,
            max_callers: flags.max_callers.unwrap_or(default_callers).into(),
            idle_timeout: Duration::from_secs(flags.idle_timeout.into()),
            size: flags.size,
        });
        Ok(Self {
            settings,
            config: settings::config_file(all),
            desktop_name,
            trace: flags.trace,
            http,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_with_no_host_is_on_the_loopback() {
        let forms =
            ["8931", ":8931", "localhost:8931", "127.0.0.1:8931", "http://localhost:8931/mcp"];
        for text in forms {
            assert_eq!(parse_address(text).unwrap().to_string(), "127.0.0.1:8931");
        }
        assert!(parse_address("[::1]:80").unwrap().ip().is_loopback());
        assert!(
            ["", "a.test:80", "127.0.0.1", "70000"].iter().all(|it| parse_address(it).is_err())
        );
    }
}
