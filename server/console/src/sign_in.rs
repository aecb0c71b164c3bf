//! The form for a token. The service takes what it posts.

use axum::extract::Query;
use maud::{Markup, html};
use serde::Deserialize;

use crate::parts::bare_page;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Attempt {
    next: String,
    failed: bool,
}

pub async fn form(Query(Attempt { next, failed }): Query<Attempt>) -> Markup {
    let body = html! {
        form.stack method="post" action="/sign-in" {
            @if failed { p.notice.bad role="alert" { "This server does not know that token. It may have been revoked." } }
            input type="hidden" name="next" value=(next);
            label { "Token" input type="password" name="token" required autofocus autocomplete="current-password" placeholder="lw_…"; }
            button.primary { "Sign in" }
            p.muted { "An admin makes a token with " code { "lenswork token create NAME" } "." }
        }
    };
    bare_page("Sign in", body)
}
