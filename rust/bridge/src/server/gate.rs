//! Who may speak to the HTTP server.

use std::{io, net::SocketAddr};

use axum::http::{HeaderMap, header};
use subtle::ConstantTimeEq;

use super::peer;
use crate::access::{
    Claims, Key, Refusal,
    secret::{KEYLESS, Kind},
};

const MIN_TOKEN: usize = 16;
const REMEDY: &str = "pass --key-file or --token-file, or set AGENTGATT_TOKEN";

pub enum Gate {
    /// The programs of this user, who started us.
    User(u32),
    /// Whoever bears this secret.
    Shared(String),
    /// Whoever bears a token of this key, within its scopes.
    Key(Key),
}

impl Gate {
    /// For a bridge with no key, which is to listen on `address`. `None` calls for [`Self::own_user`].
    pub fn keyless(address: SocketAddr, token: Option<&str>) -> io::Result<Option<Self>> {
        let why = match token {
            None if address.ip().is_loopback() => return Ok(None),
            None => format!("beyond loopback a bearer token is needed; {REMEDY}"),
            Some(token) if Kind::of(token).is_some() => KEYLESS.into(),
            Some(token)
                if token.len() < MIN_TOKEN || !token.bytes().all(|b| b.is_ascii_graphic()) =>
            {
                format!(
                    "the bearer token must be at least {MIN_TOKEN} ASCII characters, with no spaces"
                )
            }
            Some(token) => return Ok(Some(Self::Shared(token.into()))),
        };
        Err(io::Error::new(io::ErrorKind::InvalidInput, why))
    }

    /// For our socket that listens on `address`.
    pub fn own_user(address: SocketAddr) -> io::Result<Self> {
        let why = "this system does not tell which user connects, so a bearer token is needed";
        let user = peer::listener(address).map(Self::User);
        user.ok_or_else(|| io::Error::other(format!("{why}; {REMEDY}")))
    }

    /// Whether a connection is known to be beyond hope, whatever it sends.
    pub fn bars(&self, client: SocketAddr, server: SocketAddr) -> bool {
        matches!(self, Self::User(ours) if peer::user(client, server) != Some(*ours))
    }

    /// The claims that limit a request, if any do.
    pub fn admit(&self, headers: &HeaderMap) -> Result<Option<Claims>, String> {
        let borne = || {
            (headers.get(header::AUTHORIZATION))
                .and_then(|value| value.to_str().ok()?.split_once(' '))
                .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
                .map_or("", |(_, token)| token.trim_start())
        };
        match self {
            Self::User(_) | Self::Shared(_) if Kind::of(borne()).is_some() => Err(KEYLESS.into()),
            Self::User(_) => Ok(None),
            Self::Shared(_) if borne().is_empty() => Err(Refusal::Missing.to_string()),
            Self::Shared(token) => match token.as_bytes().ct_eq(borne().as_bytes()).into() {
                true => Ok(None),
                false => Err("the token is not this bridge's".into()),
            },
            Self::Key(key) => (key.verify(borne()).map(Some)).map_err(|why| why.to_string()),
        }
    }
}
