//! A key and its tokens: PASETO `v4.local`, with the key written as PASERK.

use std::{
    str::FromStr,
    time::{Duration, SystemTime},
};

use humantime::{format_rfc3339_seconds, parse_rfc3339};
use pasetors::{
    Local,
    keys::{Generate, SymmetricKey},
    paserk::FormatAsPaserk,
    token::UntrustedToken,
    version4::{LocalToken, V4},
};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{scope, secret::Kind};

/// Of the claims. A token of another version is refused, since it may hold a limit that we miss.
const VERSION: u32 = 1;
/// More than the longest token that can be minted.
const MAX_TOKEN: usize = 8192;
const MAX_SCOPES: usize = 64;
/// Only a new key revokes a token, so none may outlive everyone's memory of it.
const MAX_LIFE: Duration = Duration::from_secs(366 * 24 * 3600);

/// Mints tokens, and checks them.
pub struct Key(SymmetricKey<V4>);

/// What a token says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Claims {
    /// Tells it from every other token. It is no secret.
    pub id: String,
    /// Patterns, in which `*` stands for any characters.
    pub scopes: Vec<String>,
    /// From when it is worth nothing.
    pub expires: SystemTime,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Payload {
    agentgatt: u32,
    jti: String,
    exp: String,
    scope: String,
}

/// Why a token is worth nothing. The text never holds the token.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// The request bore none.
    #[error("there is no token")]
    Missing,
    /// It does not look like one of ours.
    #[error("the token is altered, or not one that `agentgatt token mint` made")]
    Malformed,
    /// Its authentication failed.
    #[error("the token is altered, or was minted with another key")]
    Altered,
    /// It is authentic, with claims that we do not know.
    #[error("the token was minted by a later version of agentgatt, or by another program")]
    Unknown,
    /// Its time has passed.
    #[error("the token expired at {}", format_rfc3339_seconds(*.0))]
    Expired(SystemTime),
}

impl Key {
    /// From the system's randomness.
    pub fn generate() -> Self {
        Self(SymmetricKey::generate().expect("the system has randomness"))
    }

    /// The key itself, as text.
    pub fn reveal(&self) -> String {
        let mut text = String::new();
        FormatAsPaserk::fmt(&self.0, &mut text).expect("a string takes any text");
        text
    }

    /// A token for `scopes`, until the last whole second at or before `expires`.
    pub fn mint(&self, scopes: &[String], expires: SystemTime) -> Result<String, String> {
        if !(1..=MAX_SCOPES).contains(&scopes.len()) {
            return Err(format!("a token holds from 1 to {MAX_SCOPES} scopes"));
        }
        scopes.iter().try_for_each(|scope| scope::check(scope))?;
        if expires > SystemTime::now() + MAX_LIFE {
            return Err("a token lasts at most 366 days".into());
        }
        let payload = Payload {
            agentgatt: VERSION,
            jti: Uuid::new_v4().simple().to_string(),
            exp: format_rfc3339_seconds(expires).to_string(),
            scope: scopes.join(" "),
        };
        let payload = serde_json::to_vec(&payload).expect("it holds only text and a number");
        LocalToken::encrypt(&self.0, &payload, None, None).map_err(|error| format!("{error:?}"))
    }

    /// The claims of a token that this key minted, whether or not it has expired.
    pub fn open(&self, token: &str) -> Result<Claims, Refusal> {
        if token.is_empty() {
            return Err(Refusal::Missing);
        }
        // We write no footer, and an empty one would not change the authentication.
        if token.len() > MAX_TOKEN || token.ends_with('.') {
            return Err(Refusal::Malformed);
        }
        let token = UntrustedToken::<Local, V4>::try_from(token).or(Err(Refusal::Malformed))?;
        let token = LocalToken::decrypt(&self.0, &token, None, None).or(Err(Refusal::Altered))?;
        let payload = serde_json::from_str::<Payload>(token.payload()).ok();
        let payload = payload.filter(|payload| payload.agentgatt == VERSION);
        let payload = payload.ok_or(Refusal::Unknown)?;
        Ok(Claims {
            expires: parse_rfc3339(&payload.exp).or(Err(Refusal::Unknown))?,
            scopes: payload.scope.split(' ').map(Into::into).collect(),
            id: payload.jti,
        })
    }

    /// The claims of a token that is good now.
    pub fn verify(&self, token: &str) -> Result<Claims, Refusal> {
        let claims = self.open(token)?;
        match SystemTime::now() < claims.expires {
            true => Ok(claims),
            false => Err(Refusal::Expired(claims.expires)),
        }
    }
}

impl FromStr for Key {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let key = SymmetricKey::try_from(text).map(Self);
        key.or(Err(match Kind::of(text) {
            Some(Kind::Key) => "the key is damaged, or more text follows it",
            Some(Kind::Token) => "it holds a token, not a key",
            None => "it holds something other than one key from `agentgatt token key`",
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn in_an_hour() -> SystemTime {
        SystemTime::now() + Duration::from_secs(3600)
    }

    #[test]
    fn a_key_and_a_token_of_version_1_stay_readable() {
        let key: Key = "k4.local._7fSPYdKZ01DngUKK4YjxwtQ_5288s5g-O-hc_RxRGI"
            .parse()
            .unwrap();
        let token = "v4.local.jMdc7Wvff91U5_t3m7ykz89NKWd9Oa7Qg9h2DV2VWw_b5QAY5zv8eYxm0J0o2HMTJfU8l_s3Plq6uTrgKhFB2Z3W6B80TyZF-d-kNzeAP3DClNsvMM_HB4OspDs_LL8ExXlejwbdJgTJJXJWm2VpNrGgvZn2dmG0uf6YaiMcThr8yFVA-qxZB4TCrFLr-hrOOp9wGImfaDulmOqEbmY42pcLaknd6YpdyZ85lwd9fMLEyQ";
        let claims = key.open(token).unwrap();
        assert_eq!(claims.scopes, ["led.write", "sensor.*"]);
        assert_eq!(
            claims.expires,
            parse_rfc3339("2027-01-05T17:58:43Z").unwrap()
        );
    }

    #[test]
    fn no_change_of_a_token_passes() {
        let key = Key::generate();
        let token = key.mint(&["a".into()], in_an_hour()).unwrap();
        key.verify(&token).unwrap();
        for at in 0..=token.len() {
            let (head, tail) = token.split_at(at);
            let mut changed = vec![format!("{head}.{tail}"), format!("{head}A{tail}")];
            if let Some(rest) = tail.get(1..) {
                changed.extend(["", "A", "B", "="].map(|other| format!("{head}{other}{rest}")));
                changed.push(head.into());
            }
            for changed in changed.iter().filter(|changed| **changed != token) {
                assert!(key.verify(changed).is_err(), "{changed}");
            }
        }
        assert_eq!(Key::generate().verify(&token), Err(Refusal::Altered));
    }

    #[test]
    fn a_claim_or_a_version_that_we_do_not_know_is_refused() {
        let key = Key::generate();
        let known = r#""jti":"1","exp":"2100-01-01T00:00:00Z","scope":"*""#;
        let verify = |more: &str| {
            let payload = format!("{{{known},{more}}}");
            key.verify(&LocalToken::encrypt(&key.0, payload.as_bytes(), None, None).unwrap())
        };
        verify(r#""agentgatt":1"#).unwrap();
        assert_eq!(verify(r#""agentgatt":2"#), Err(Refusal::Unknown));
        assert_eq!(verify(r#""agentgatt":1,"aud":"x""#), Err(Refusal::Unknown));
    }

    #[test]
    fn the_largest_token_that_can_be_minted_is_accepted() {
        let key = Key::generate();
        let mut scopes = vec!["x".repeat(scope::MAX_LENGTH); MAX_SCOPES];
        let token = key.mint(&scopes, in_an_hour()).unwrap();
        assert_eq!(key.verify(&token).unwrap().scopes, scopes);
        scopes.push("x".into());
        assert!(key.mint(&scopes, in_an_hour()).is_err());
    }
}
