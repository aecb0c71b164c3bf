//! The one check that every request passes, gRPC or HTTP: who is calling, and whether their role may make the call.
//! Which DSAs and jobs are theirs is [`Caller`]'s to say.

mod local_only;
pub mod token;

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use http::{header, request::Parts};
use lenswork_engine::project::Role;
use lenswork_jobs::{Caller, Error, Jobs, Reason, Result};

const OPEN_TO_ALL: &str = "/grpc.health.v1.Health/";

/// The roles that may call each group of paths, beside the admin. What is not listed is for the admin alone.
const ROLES: [(&str, &[Role]); 6] = [
    ("/lenswork.v1.ScheduleService/PublishEvent", &[Role::Caller]),
    ("/lenswork.v1.JobService/", &[Role::Caller]),
    ("/v1/dsas/", &[Role::Caller]),
    ("/v1/jobs/", &[Role::Caller]),
    ("/lenswork.v1.CatalogService/", &[Role::Caller, Role::Reviewer]),
    ("/grpc.reflection.", &[Role::Caller, Role::Reviewer]),
];

/// Time for the server to see a token that was made a moment ago.
const SECOND_LOOK: Duration = Duration::from_millis(500);

pub struct Gate {
    jobs: Arc<Jobs>,
    /// Never goes back, so that neither revoking the last token nor a half-saved file opens the server.
    needs_token: AtomicBool,
}

impl Gate {
    pub fn new(jobs: Arc<Jobs>, has_tokens: bool) -> Self {
        Self { jobs, needs_token: has_tokens.into() }
    }

    /// The caller, unless the path needs none.
    pub async fn admit(&self, request: &Parts) -> Result<Option<Caller>> {
        if !self.jobs.catalog.project().environment.settings.tokens.is_empty() {
            self.needs_token.store(true, Ordering::Relaxed);
        }
        if !self.needs_token.load(Ordering::Relaxed) {
            return local_only::check(request).map(|()| Some(Caller::local()));
        }
        let path = request.uri.path();
        if path.starts_with(OPEN_TO_ALL) {
            return Ok(None);
        }
        let caller = self.identify(request).await?;
        let is_listed = ROLES.iter().any(|(start, roles)| path.starts_with(start) && roles.contains(&caller.role));
        if is_listed || caller.role == Role::Admin {
            return Ok(Some(caller));
        }
        let message = format!("the token `{}` is a {}'s, and may not call {path}", caller.name, caller.role.name());
        Err(Error::new(Reason::PermissionDenied, message))
    }

    async fn identify(&self, request: &Parts) -> Result<Caller> {
        let refused = |message| Error::new(Reason::Unauthenticated, message);
        let given = request.headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let (_, given) = given
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .ok_or_else(|| refused("this server needs a token; send `Authorization: Bearer TOKEN`"))?;
        let sha256 = token::sha256(given.trim());
        if let Some(caller) = self.holder_of(&sha256) {
            return Ok(caller);
        }
        tokio::time::sleep(SECOND_LOOK).await;
        self.holder_of(&sha256).ok_or_else(|| refused("this server does not know the token; it may have been revoked"))
    }

    fn holder_of(&self, sha256: &str) -> Option<Caller> {
        let project = self.jobs.catalog.project();
        let mut tokens = project.environment.settings.tokens.iter();
        let (name, token) = tokens.find(|(_, token)| token.sha256.eq_ignore_ascii_case(sha256))?;
        Some(Caller::with_token(name, token))
    }
}
