//! Who is calling, and which DSAs and jobs are theirs.

use std::sync::Arc;

use lenswork_engine::project::{Role, Token};

use crate::{Action, Error, Job, JobId, Jobs, Reason, Result, observe::audit::Deed};

#[derive(Clone, Debug)]
pub struct Caller {
    /// The token's name, which owns the jobs that it starts.
    pub name: String,
    pub role: Role,
    dsas: Vec<String>,
    /// Whether it has come through the data folder, and so can read whatever the server can.
    pub(crate) is_owner: bool,
    pub origin: Origin,
}

/// Where a call has come from.
#[derive(Clone, Debug, Default)]
pub struct Origin {
    /// An IP address, or a user of this machine.
    pub address: String,
    pub traceparent: Option<String>,
}

impl Caller {
    pub fn with_token(name: &str, token: &Token) -> Self {
        Self { name: name.to_owned(), role: token.role, dsas: token.dsas.clone(), ..Self::local() }
    }

    /// Any program on the machine of a server without tokens.
    pub fn local() -> Self {
        Self {
            name: String::new(),
            role: Role::Admin,
            dsas: Token::every_dsa(),
            is_owner: false,
            origin: Origin::default(),
        }
    }

    pub fn owner() -> Self {
        Self { is_owner: true, ..Self::local() }
    }

    /// Someone whose token is missing or unknown. It may use nothing.
    pub fn stranger() -> Self {
        Self { name: "(unknown)".to_owned(), role: Role::Monitor, dsas: Vec::new(), ..Self::local() }
    }

    pub fn coming_from(self, origin: Origin) -> Self {
        Self { origin, ..self }
    }

    pub(crate) fn deed(&self, action: Action, job: Option<JobId>, what: String) -> Deed {
        let who = if !self.name.is_empty() {
            &self.name
        } else if self.is_owner {
            "(owner)"
        } else {
            "(local)"
        };
        Deed { who: who.to_owned(), from: self.origin.address.clone(), action, job, what }
    }

    /// For what all DSAs share.
    pub fn require_everything(&self, what: &str) -> Result<()> {
        self.require(self.may_see_everything(), what)
    }

    /// The same for what is not an admin's alone.
    pub fn require_every_dsa(&self, what: &str) -> Result<()> {
        self.require(self.may_use_all(), what)
    }

    fn require(&self, is_allowed: bool, what: &str) -> Result<()> {
        let message = || format!("the token `{}` may use only some DSAs, and {what} belong to all", self.name);
        if is_allowed { Ok(()) } else { Err(Error::new(Reason::PermissionDenied, message())) }
    }

    /// Under which its request id is stored, apart from those of other callers.
    pub(crate) fn request_digest(&self, request_id: &str) -> String {
        blake3::keyed_hash(blake3::hash(self.name.as_bytes()).as_bytes(), request_id.as_bytes()).to_hex()[..32]
            .to_owned()
    }

    pub fn may_use(&self, dsa: &str) -> bool {
        self.dsas.iter().any(|allowed| allowed.strip_suffix('*').map_or(allowed == dsa, |start| dsa.starts_with(start)))
    }

    pub fn may_see_everything(&self) -> bool {
        self.role == Role::Admin && self.may_use_all()
    }

    pub fn may_use_all(&self) -> bool {
        self.dsas.iter().any(|allowed| allowed == "*")
    }

    pub fn may_see(&self, job: &Job) -> bool {
        self.may_see_jobs_of(&job.dsa, &job.owner)
    }

    pub(crate) fn may_see_jobs_of(&self, dsa: &str, owner: &str) -> bool {
        (self.role == Role::Admin || self.name == owner) && self.may_use(dsa)
    }
}

impl Jobs {
    /// The way from an id that a caller sent to a job. Someone else's job is one that does not exist.
    pub fn job_of(&self, caller: &Caller, id: i64) -> Result<JobId> {
        let id = JobId(id as u64);
        if caller.may_see_everything() || caller.may_see(&self.ledger.get(id)?) {
            Ok(id)
        } else {
            Err(Error::no_job(id))
        }
    }

    /// The audit log says what was done even if the caller hangs up.
    async fn act_on<T: Send + 'static, F: Future<Output = Result<T>> + Send>(
        self: &Arc<Self>,
        caller: Caller,
        action: Action,
        id: i64,
        act: impl FnOnce(Arc<Self>, JobId) -> F + Send + 'static,
    ) -> Result<T> {
        let (jobs, job) = (self.clone(), self.ledger.get(self.job_of(&caller, id)?)?);
        self.detached(async move {
            act(jobs.clone(), job.id).await.inspect(|_| jobs.audit(&caller, action, Some(job.id), job.dsa))
        })
        .await
    }

    pub async fn cancel_for(self: &Arc<Self>, caller: Caller, id: i64) -> Result<Job> {
        self.act_on(caller, Action::Cancel, id, |jobs, id| async move { jobs.cancel(id).await }).await
    }

    pub async fn retry_for(self: &Arc<Self>, caller: Caller, id: i64) -> Result<Job> {
        self.act_on(caller, Action::Retry, id, |jobs, id| async move { jobs.retry(id).await }).await
    }

    pub async fn delete_for(self: &Arc<Self>, caller: Caller, id: i64) -> Result<()> {
        self.act_on(caller, Action::Delete, id, |jobs, id| async move { jobs.delete(id).await }).await
    }
}
