//! Signing in from a browser. Its cookie names a session, and the session a token, so revoking the token ends both.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use cookie::{Cookie, SameSite};
use http::{Method, Uri, header, request::Parts};
use lenswork_jobs::{Error, Reason, Result};
use parking_lot::Mutex;

use super::token;

const LIFETIME: Duration = Duration::from_hours(12);
/// For each token. One more ends the oldest.
const MOST_SESSIONS: usize = 100;

/// By the cookie's digest: the token's digest, and when it signed in.
#[derive(Default)]
pub struct Sessions(Mutex<HashMap<String, (String, Instant)>>);

impl Sessions {
    /// Returns the `Set-Cookie`.
    pub fn begin(&self, request: &Parts, token_digest: String, is_secure: bool) -> Result<String> {
        let secret = token::generate().map_err(|error| Error::new(Reason::Internal, error.to_string()))?;
        let mut sessions = self.0.lock();
        sessions.retain(|_, (_, began)| began.elapsed() < LIFETIME);
        let own = || sessions.iter().filter(|(_, (token, _))| *token == token_digest);
        let oldest = own().min_by_key(|(_, (_, began))| *began).filter(|_| own().count() >= MOST_SESSIONS);
        oldest.map(|(key, _)| key.clone()).into_iter().for_each(|key| _ = sessions.remove(&key));
        sessions.insert(token::sha256(&secret), (token_digest, Instant::now()));
        let cookie = Cookie::build((cookie_name(request), secret)).path("/").http_only(true).secure(is_secure);
        // Lax, so that a link in a mail opens its page. Nothing that a link can ask for changes anything.
        Ok(cookie.same_site(SameSite::Lax).to_string())
    }

    /// Returns the `Set-Cookie`.
    pub fn end(&self, request: &Parts) -> String {
        key_of(request).into_iter().for_each(|key| _ = self.0.lock().remove(&key));
        Cookie::build((cookie_name(request), "")).path("/").removal().to_string()
    }

    pub fn token_digest(&self, request: &Parts) -> Option<String> {
        self.0
            .lock()
            .get(&key_of(request)?)
            .filter(|(_, began)| began.elapsed() < LIFETIME)
            .map(|(token, _)| token.clone())
    }
}

fn authority(request: &Parts) -> Option<http::uri::Authority> {
    request.uri.authority().cloned().or_else(|| request.headers.get(header::HOST)?.as_bytes().try_into().ok())
}

/// A browser sends a host's cookies to all of its ports.
fn cookie_name(request: &Parts) -> String {
    format!(
        "lenswork{}",
        authority(request).and_then(|it| it.port_u16()).map_or(String::new(), |port| format!("-{port}"))
    )
}

fn key_of(request: &Parts) -> Option<String> {
    let (lines, name) = (request.headers.get_all(header::COOKIE), cookie_name(request));
    let mut cookies = lines.iter().flat_map(|line| line.to_str()).flat_map(Cookie::split_parse).flatten();
    cookies.find(|cookie| cookie.name() == name).map(|cookie| token::sha256(cookie.value()))
}

/// Whether it only opens a page, as a link does.
pub fn is_visit(request: &Parts) -> bool {
    matches!(request.method, Method::GET | Method::HEAD) && super::is_page(request.uri.path())
}

/// Refuses what another site has made a browser send. A browser says where each POST is from, so with a `cookie`
/// one that does not is refused too.
pub fn require_own_site(request: &Parts, has_cookie: bool) -> Result<()> {
    let is_own = match (request.headers.get("sec-fetch-site"), request.headers.get(header::ORIGIN)) {
        _ if is_visit(request) => true,
        (Some(site), _) => site == "same-origin" || site == "none",
        (None, Some(origin)) => Uri::try_from(origin.as_bytes())
            .is_ok_and(|it| it.scheme().is_some() && it.authority() == authority(request).as_ref()),
        (None, None) => !has_cookie || request.method == Method::GET,
    };
    let refusal =
        || Error::new(Reason::PermissionDenied, "this request does not come from one of the console's own pages");
    if is_own { Ok(()) } else { Err(refusal()) }
}
