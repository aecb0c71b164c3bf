//! Uploads that arrive as unary calls. There is no job before the last part, so nothing here outlives the process.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
};

use lenswork_api as api;
use lenswork_jobs::{Caller, Error, Intake, Jobs, Reason, Result};
use parking_lot::Mutex;
use prost::Message;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::Instant,
};

use super::{convert, start::Part};

/// Each holds a file, and a megabyte or two.
const MOST_OPEN: usize = 1000;

pub struct Uploads {
    jobs: Arc<Jobs>,
    by_id: Mutex<HashMap<String, Arc<tokio::sync::Mutex<Upload>>>>,
    places: Arc<Semaphore>,
}

struct Upload {
    owner: String,
    touched: Instant,
    /// Until the last part, or one that is refused.
    open: Option<(Intake, OwnedSemaphorePermit)>,
    /// Of the latest part, which its sender may repeat.
    digest: Option<blake3::Hash>,
    answer: Result<api::AppendUploadResponse>,
}

impl Uploads {
    pub fn new(jobs: Arc<Jobs>) -> Arc<Self> {
        let uploads = Arc::new(Self { jobs, by_id: Mutex::default(), places: Arc::new(Semaphore::new(MOST_OPEN)) });
        tokio::spawn(expire_continually(Arc::downgrade(&uploads)));
        uploads
    }

    pub async fn create(&self, caller: Caller, request: api::CreateUploadRequest) -> Result<String> {
        let place = self
            .places
            .clone()
            .try_acquire_owned()
            .map_err(|_| Error::overloaded(format!("{MOST_OPEN} uploads are unfinished")))?;
        let owner = caller.name.clone();
        let intake = self.jobs.intake(convert::request(caller, request.options, Vec::new())?).await?;
        let intake = Part { file_options: request.file_options, ..Part::default() }.feed(&self.jobs, intake).await?;
        let open = Some((intake, place));
        let upload = Upload { owner, touched: Instant::now(), open, digest: None, answer: Ok(Default::default()) };
        let id = uuid::Uuid::new_v4().simple().to_string();
        self.by_id.lock().insert(id.clone(), Arc::new(upload.into()));
        Ok(id)
    }

    pub async fn append(&self, caller: Caller, part: api::AppendUploadRequest) -> Result<api::AppendUploadResponse> {
        let unknown = || {
            let message = "there is no such upload; it has expired or the server has restarted, so send it all again";
            Error::new(Reason::UploadNotFound, message)
        };
        let upload = self.by_id.lock().get(&part.upload_id).cloned().ok_or_else(unknown)?;
        let mut upload = upload.lock_owned().await;
        if upload.owner != caller.name {
            return Err(unknown());
        }
        // Apart from the call, so that a sender who hangs up finds the part taken whole when it repeats it.
        let jobs = self.jobs.clone();
        tokio::spawn(async move { upload.append(&jobs, part).await }).await?
    }
}

impl Upload {
    async fn append(&mut self, jobs: &Arc<Jobs>, part: api::AppendUploadRequest) -> Result<api::AppendUploadResponse> {
        self.touched = Instant::now();
        let (before, digest) = (self.answer.clone()?, Some(blake3::hash(&part.encode_to_vec())));
        if digest == self.digest {
            return Ok(before);
        }
        let api::AppendUploadRequest { offset, records, lines, arrow, file, last, .. } = part;
        let Some((intake, place)) = self.open.take_if(|_| offset == before.offset) else {
            return Err(Error::invalid(match before.job_id {
                0 => format!("the part has the offset {offset}, but the upload goes on at {}", before.offset),
                job => format!("the upload has had its last part, and is job {job}"),
            }));
        };
        let offset = offset + (records.len() + lines.len() + arrow.len() + file.len()) as i64;
        let take = async {
            let intake = Part { records, lines, arrow, file, file_options: None }.feed(jobs, intake).await?;
            if last {
                return Ok(jobs.start(jobs.seal(intake).await?, None).await?.id.0 as i64);
            }
            self.open = Some((intake, place));
            Ok(0)
        };
        (self.answer, self.digest) = (take.await.map(|job_id| api::AppendUploadResponse { offset, job_id }), digest);
        let answer = self.answer.clone();
        // The rows are gone, so a sender that would only repeat this part must learn to start again.
        if let Err(error @ Error { reason: Reason::Unavailable, .. }) = &mut self.answer {
            error.reason = Reason::UploadNotFound;
        }
        answer
    }
}

async fn expire_continually(uploads: Weak<Uploads>) {
    while let Some(uploads) = uploads.upgrade() {
        let patience = uploads.jobs.limits().client_timeout.0;
        uploads.by_id.lock().retain(|_, upload| !upload.try_lock().is_ok_and(|idle| idle.touched.elapsed() > patience));
        drop(uploads);
        tokio::time::sleep(patience / 20).await;
    }
}
