//! Who is calling, and which DSAs and jobs are theirs.

use lenswork_engine::project::{Role, Token};

use crate::{Error, Job, JobId, Jobs, Reason, Result};

#[derive(Clone, Debug)]
pub struct Caller {
    /// The token's name, which owns the jobs that it starts.
    pub name: String,
    pub role: Role,
    dsas: Vec<String>,
    /// Whether it has come through the data folder, and so can read whatever the server can.
    pub(crate) is_owner: bool,
}

impl Caller {
    pub fn with_token(name: &str, token: &Token) -> Self {
        Self { name: name.to_owned(), role: token.role, dsas: token.dsas.clone(), is_owner: false }
    }

    /// Any program on the machine of a server without tokens.
    pub fn local() -> Self {
        Self { name: String::new(), role: Role::Admin, dsas: Token::every_dsa(), is_owner: false }
    }

    pub fn owner() -> Self {
        Self { is_owner: true, ..Self::local() }
    }

    /// For what all DSAs share.
    pub fn require_everything(&self, what: &str) -> Result<()> {
        let message = || format!("the token `{}` may use only some DSAs, and {what} belong to all", self.name);
        if self.may_see_everything() { Ok(()) } else { Err(Error::new(Reason::PermissionDenied, message())) }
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
}
