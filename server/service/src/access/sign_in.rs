//! The console's two forms that begin and end a session.

use axum::{
    Form,
    body::Body,
    extract::{FromRequest, Request},
    response::{IntoResponse, Redirect, Response},
};
use http::{header, request::Parts};
use lenswork_jobs::{Action, Caller, Error, Origin, Result};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;

use super::{Gate, SIGN_IN, is_page, token};

#[derive(Deserialize)]
struct SignIn {
    token: String,
    #[serde(default)]
    next: String,
}

/// To the form, which comes back to `next`.
pub fn ask(next: &str, has_failed: bool) -> Response {
    let (next, failed) = (utf8_percent_encode(next, NON_ALPHANUMERIC), if has_failed { "&failed=true" } else { "" });
    Redirect::to(&format!("{SIGN_IN}?next={next}{failed}")).into_response()
}

impl Gate {
    pub async fn sign_in(&self, head: Parts, body: Body, origin: Origin) -> Result<Response> {
        let form = Form::from_request(Request::from_parts(head.clone(), body), &()).await;
        let Form(SignIn { token, next }) = form.map_err(|error| Error::invalid(error.body_text()))?;
        let is_own = |next: &http::Uri| next.authority().is_none() && is_page(next.path());
        let (next, digest) =
            (next.parse().ok().filter(is_own).unwrap_or_default().to_string(), token::sha256(token.trim()));
        match self.holder_of(&digest).await {
            Ok(caller) => self.jobs.audit(&caller.coming_from(origin), Action::SignIn, None, ""),
            Err(error) => {
                self.jobs.audit(
                    &Caller::stranger().coming_from(origin),
                    Action::Refused,
                    None,
                    format!("{SIGN_IN}: {error}"),
                );
                return Ok(ask(&next, true));
            }
        }
        let is_secure = self.jobs.catalog.project().environment.settings.tls.is_some();
        Ok(([(header::SET_COOKIE, self.sessions.begin(&head, digest, is_secure)?)], Redirect::to(&next))
            .into_response())
    }

    pub async fn sign_out(&self, head: &Parts, origin: Origin) -> Response {
        if let Ok(caller) = self.identify(head).await {
            self.jobs.audit(&caller.coming_from(origin), Action::SignOut, None, "");
        }
        ([(header::SET_COOKIE, self.sessions.end(head))], Redirect::to(SIGN_IN)).into_response()
    }
}
