//! The one check that every request passes, gRPC, HTTP or a page: who is calling, and whether their role may make the call.
//! Which DSAs and jobs are theirs is [`Caller`]'s to say.

mod browser;
mod local_only;
pub mod sign_in;
pub mod token;

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use chrono::Utc;
use http::{header, request::Parts};
use lenswork_engine::project::Role;
use lenswork_jobs::{Caller, Error, Jobs, Reason, Result};

pub const ALIVE: &str = "/healthz";
pub const READY: &str = "/readyz";

/// These are open to all.
pub fn is_health(path: &str) -> bool {
    path.starts_with("/grpc.health.v1.Health/") || [ALIVE, READY].contains(&path)
}

/// The roles that may call each group of paths, beside the admin. What is not listed is for the admin alone.
const ROLES: [(&str, &[Role]); 9] = [
    ("/metrics", &[Role::Monitor]),
    ("/lenswork.v1.ReviewService/", &[Role::Reviewer]),
    ("/v1/reviews/", &[Role::Reviewer]),
    ("/lenswork.v1.ScheduleService/PublishEvent", &[Role::Caller]),
    ("/lenswork.v1.JobService/", &[Role::Caller]),
    ("/v1/dsas/", &[Role::Caller]),
    ("/v1/jobs/", &[Role::Caller]),
    ("/lenswork.v1.CatalogService/", &[Role::Caller, Role::Reviewer]),
    ("/grpc.reflection.", &[Role::Caller, Role::Reviewer]),
];

pub const SIGN_IN: &str = "/sign-in";
pub const SIGN_OUT: &str = "/sign-out";

/// The same for the console's pages, by the first part of their paths. `None` is for those who have not signed in.
const PAGES: [(&str, Option<&[Role]>); 11] = [
    ("assets", None),
    ("sign-in", None),
    ("sign-out", None),
    ("", Some(&[Role::Caller, Role::Reviewer])),
    ("dsas", Some(&[Role::Caller, Role::Reviewer])),
    ("lenses", Some(&[Role::Caller, Role::Reviewer])),
    ("jobs", Some(&[Role::Caller])),
    ("reviews", Some(&[Role::Reviewer])),
    ("schedules", Some(&[])),
    ("variables", Some(&[])),
    ("server", Some(&[])),
];

fn roles_of_page(path: &str) -> Option<Option<&'static [Role]>> {
    let first = path.strip_prefix('/')?.split('/').next().filter(|first| !first.is_empty() || path == "/")?;
    PAGES.iter().find(|(page, _)| *page == first).map(|(_, roles)| *roles)
}

pub fn is_page(path: &str) -> bool {
    roles_of_page(path).is_some()
}

pub fn allow(caller: &Caller, path: &str) -> Result<()> {
    let is_listed = || {
        ROLES.iter().any(|(start, roles)| path.starts_with(start) && roles.contains(&caller.role))
            || roles_of_page(path).flatten().is_some_and(|roles| roles.contains(&caller.role))
    };
    let message = || format!("the token `{}` is a {}'s, and may not call {path}", caller.name, caller.role.name());
    if caller.role == Role::Admin || is_listed() {
        Ok(())
    } else {
        Err(Error::new(Reason::PermissionDenied, message()))
    }
}

/// Time for the server to see a token that was made a moment ago.
const SECOND_LOOK: Duration = Duration::from_millis(500);

pub struct Gate {
    jobs: Arc<Jobs>,
    /// Never goes back, so that neither revoking the last token nor a half-saved file opens the server.
    needs_token: AtomicBool,
    sessions: browser::Sessions,
}

impl Gate {
    pub fn new(jobs: Arc<Jobs>, has_tokens: bool) -> Self {
        Self { jobs, needs_token: has_tokens.into(), sessions: Default::default() }
    }

    /// The caller, unless the path needs none. It has yet to pass [`allow`].
    pub async fn admit(&self, request: &Parts) -> Result<Option<Caller>> {
        if !self.jobs.catalog.project().environment.settings.tokens.is_empty() {
            self.needs_token.store(true, Ordering::Relaxed);
        }
        let (path, page) = (request.uri.path(), roles_of_page(request.uri.path()));
        if page.is_some() {
            browser::require_own_site(request, false)?;
        }
        if !self.needs_token.load(Ordering::Relaxed) {
            return local_only::check(request).map(|()| Some(Caller::local()));
        }
        if is_health(path) || page == Some(None) {
            return Ok(None);
        }
        self.identify(request).await.map(Some)
    }

    async fn identify(&self, request: &Parts) -> Result<Caller> {
        let given = request.headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        if let Some((_, given)) = given.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) {
            return self.holder_of(&token::sha256(given.trim())).await;
        }
        let missing =
            || Error::new(Reason::Unauthenticated, "this server needs a token; send `Authorization: Bearer TOKEN`");
        let sha256 = self.sessions.token_digest(request).ok_or_else(missing)?;
        browser::require_own_site(request, true)?;
        self.holder_of(&sha256).await
    }

    async fn holder_of(&self, sha256: &str) -> Result<Caller> {
        let find = || {
            let project = self.jobs.catalog.project();
            let mut tokens = project.environment.settings.tokens.iter();
            let (name, token) = tokens.find(|(_, token)| token.sha256.eq_ignore_ascii_case(sha256))?;
            Some(match token.expires.filter(|expires| expires.0 <= Utc::now()) {
                Some(time) => Err(Error::new(Reason::Unauthenticated, format!("the token `{name}` expired at {time}"))),
                None => Ok(Caller::with_token(name, token)),
            })
        };
        if let Some(found) = find() {
            return found;
        }
        tokio::time::sleep(SECOND_LOOK).await;
        find().unwrap_or_else(|| {
            Err(Error::new(Reason::Unauthenticated, "this server does not know the token; it may have been revoked"))
        })
    }
}
