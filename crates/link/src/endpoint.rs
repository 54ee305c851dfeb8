//! Where a world listens.

use std::{
    fmt, io,
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    str::FromStr,
};

const LOCALHOST: &str = "localhost";
const LOOPBACK: [IpAddr; 2] = [IpAddr::V4(Ipv4Addr::LOCALHOST), IpAddr::V6(Ipv6Addr::LOCALHOST)];

/// The address of a world's link. Parses from `ws://HOST:PORT`, `HOST:PORT` or a bare port.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Endpoint {
    host: String,
    port: u16,
    engine_port: Option<u16>,
}

/// Text that is not the address of a world.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{text:?} is not a ResoniteLink address: {cause}. Give ws://localhost:PORT, or just the port")]
pub struct EndpointError {
    text: String,
    cause: &'static str,
}

impl Endpoint {
    /// A world on this machine.
    pub fn local(port: u16) -> Self {
        Self { host: LOCALHOST.to_owned(), port, engine_port: None }
    }

    /// Names the port that the engine itself listens on, when this address is a tunnel to it.
    #[must_use]
    pub fn with_engine_port(self, engine_port: u16) -> Self {
        Self { engine_port: Some(engine_port), ..self }
    }

    /// The port to connect to.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// The port that the engine itself listens on.
    pub fn engine_port(&self) -> u16 {
        self.engine_port.unwrap_or(self.port)
    }

    /// Whether the address suggests an engine on another machine, which cannot open our files.
    ///
    /// `false` proves nothing: a tunnel that keeps the port number looks just like a local world.
    #[doc(hidden)]
    pub fn may_be_tunnelled(&self) -> bool {
        self.engine_port.is_some() || !self.is_loopback()
    }

    fn is_loopback(&self) -> bool {
        self.host == LOCALHOST || self.host.parse().is_ok_and(|ip| LOOPBACK.contains(&ip))
    }

    /// The engine binds just one of the two loopback addresses, so either stands for both.
    pub(crate) async fn addresses(&self) -> io::Result<Vec<SocketAddr>> {
        if !self.is_loopback() {
            return Ok(tokio::net::lookup_host((self.host.as_str(), self.port)).await?.collect());
        }
        let mut addresses = LOOPBACK.map(|ip| SocketAddr::new(ip, self.port));
        addresses.sort_by_key(|address| self.host.parse() != Ok(address.ip()));
        Ok(addresses.into())
    }
}

impl FromStr for Endpoint {
    type Err = EndpointError;

    fn from_str(text: &str) -> Result<Self, EndpointError> {
        let fail = |cause| EndpointError { text: text.to_owned(), cause };
        let lowercase = text.trim().to_ascii_lowercase();
        let address = match lowercase.split_once("://") {
            Some(("ws", address)) => address,
            Some(_) => return Err(fail("the link speaks only ws://")),
            None => &lowercase,
        };
        let address = address.trim_end_matches('/');
        if address.contains(['/', '?', '#']) {
            return Err(fail("nothing may follow the port"));
        }
        let (host, port) = address.rsplit_once(':').unwrap_or((LOCALHOST, address));
        let port = port.parse().ok().filter(|port| *port > 0).ok_or_else(|| fail("it needs a port from 1 to 65535"))?;
        let is_name = !host.is_empty() && host.chars().all(|c| c.is_ascii_alphanumeric() || ".-_".contains(c));
        let host = match host.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            Some(ip) if ip.parse::<Ipv6Addr>().is_ok() => ip,
            None if is_name => host,
            _ => return Err(fail("the host is not a name or an IP address")),
        };
        Ok(Self { host: host.to_owned(), port, engine_port: None })
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port, .. } = self;
        if host.contains(':') { write!(f, "ws://[{host}]:{port}") } else { write!(f, "ws://{host}:{port}") }
    }
}
