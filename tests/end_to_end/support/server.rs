use std::{
    fs::{self, File},
    process::{Child, Command, ExitStatus},
    time::Duration,
};

use api::job_service_client::JobServiceClient;
use futures::{Stream, StreamExt};
use rustix::process::{Pid, Signal, kill_process};
use tonic::{Status, transport::Channel};
use tonic_types::StatusExt;

use super::{BINARY, Project, api, eventually};

pub type Client = JobServiceClient<Channel>;
pub type Table = Vec<Vec<String>>;

/// `lenswork serve` on a free port. Dropping it is `kill -9`.
pub struct Server {
    process: Child,
    log: std::path::PathBuf,
    cap_mib: Option<u64>,
    pub address: String,
    pub channel: Channel,
}

impl Server {
    pub async fn start(project: &Project) -> Self {
        Self::start_with(project, Self::command()).await
    }

    /// `LENSWORK_BIN` names another build, such as a release for the soak's figures. It has no locale, like a service.
    pub fn command() -> Command {
        let mut command = Command::new(std::env::var_os("LENSWORK_BIN").unwrap_or(BINARY.into()));
        command.env("LC_ALL", "C");
        command
    }

    /// It fails the test if it has ever had more than `mib` of memory. A hard limit must be far higher, since stacks
    /// count against that whether they are used or not.
    pub async fn start_capped(project: &Project, mib: u64) -> Self {
        let mut command = Command::new("prlimit");
        command.arg(format!("--data={}", 8_u64 << 30)).arg(Self::command().get_program());
        let mut server = Self::start_with(project, command).await;
        server.cap_mib = Some(mib);
        server
    }

    pub fn spawn(project: &Project, mut command: Command) -> Child {
        command.args(["serve", "--listen", "127.0.0.1:0", "--log-format", "json"]).current_dir(project.path(""));
        command.stderr(File::create(project.path("server.log")).unwrap()).spawn().unwrap()
    }

    pub async fn start_with(project: &Project, command: Command) -> Self {
        let (mut process, log) = (Self::spawn(project, command), project.path("server.log"));
        let mut address = None;
        eventually("the server listens", async || {
            let text = fs::read_to_string(&log).unwrap();
            assert!(process.try_wait().unwrap().is_none(), "the server ended: {text}");
            let mut lines = text.lines().filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok());
            address = lines
                .find(|line| line["message"] == "listening")
                .map(|line| line["address"].as_str().unwrap().to_owned());
            address.is_some()
        })
        .await;
        let address = address.unwrap();
        let channel = Channel::from_shared(format!("http://{address}")).unwrap().connect().await.unwrap();
        Self { process, log, cap_mib: None, address, channel }
    }

    /// With the default limits of a stock client.
    pub fn client(&self) -> Client {
        Client::new(self.channel.clone())
    }

    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    pub fn resident_mib(&self) -> u64 {
        let output = Command::new("ps").args(["-o", "rss=", "-p", &self.process.id().to_string()]).output().unwrap();
        String::from_utf8(output.stdout).unwrap().trim().parse::<u64>().unwrap() / 1024
    }

    /// A sample of `/metrics`, by its name with its labels. One that is not there yet is 0.
    pub fn metric(&self, name: &str) -> f64 {
        let output = Command::new("curl").args(["-sSf", &format!("{}/metrics", self.address)]).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        let text = String::from_utf8(output.stdout).unwrap();
        text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' ')?.parse().ok()).unwrap_or(0.0)
    }

    pub async fn delete(&self, job_id: i64) -> Result<(), Status> {
        self.client().delete_job(api::DeleteJobRequest { job_id }).await.map(drop)
    }

    pub async fn terminate(&mut self) -> ExitStatus {
        kill_process(Pid::from_child(&self.process), Signal::TERM).unwrap();
        eventually("the server ends", async || self.process.try_wait().unwrap().is_some()).await;
        self.process.wait().unwrap()
    }

    pub async fn start_lines(&self, options: api::JobOptions, lines: &[impl ToString]) -> Result<i64, Status> {
        let request =
            api::StartArrRequest { options: Some(options), lines: lines.iter().map(ToString::to_string).collect() };
        Ok(self.client().start_arr(request).await?.into_inner().job_id)
    }

    pub async fn start_query(&self, options: api::JobOptions, values: &[&str]) -> Result<i64, Status> {
        let request = api::StartDbRequest {
            options: Some(options),
            query_params: values.iter().map(ToString::to_string).collect(),
        };
        Ok(self.client().start_db(request).await?.into_inner().job_id)
    }

    pub async fn upload(
        &self,
        options: api::JobOptions,
        parts: impl IntoIterator<Item = api::UploadJobRequest, IntoIter: Send + 'static>,
    ) -> Result<i64, Status> {
        let first = api::UploadJobRequest { options: Some(options), ..Default::default() };
        Ok(self.client().upload_job(futures::stream::iter([first].into_iter().chain(parts))).await?.into_inner().job_id)
    }

    pub async fn job_after(&self, job_id: i64, wait: Duration) -> Result<api::Job, Status> {
        let request = api::GetJobRequest { job_id, wait: Some(wait.try_into().unwrap()) };
        Ok(self.client().get_job(request).await?.into_inner().job.unwrap())
    }

    pub async fn job(&self, job_id: i64) -> api::Job {
        self.job_after(job_id, Duration::ZERO).await.unwrap()
    }

    pub async fn ended(&self, job_id: i64) -> api::Job {
        self.job_after(job_id, Duration::from_secs(120)).await.unwrap()
    }

    pub async fn listed(&self, request: api::ListJobsRequest) -> api::ListJobsResponse {
        self.client().list_jobs(request).await.unwrap().into_inner()
    }

    pub async fn chunks(&self, request: api::GetResultStepDataRequest) -> Result<Vec<api::ResultChunk>, Status> {
        let replies = all(self.client().get_result_step_data(request).await?.into_inner()).await?;
        Ok(replies.into_iter().map(|reply| reply.chunk.unwrap()).collect())
    }

    /// Waits for an output, and retrieves it.
    pub async fn rows(&self, job_id: i64, step: &str) -> Result<Table, Status> {
        self.chunks(read(job_id, step)).await.map(table)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let status = fs::read_to_string(format!("/proc/{}/status", self.process.id())).unwrap_or_default();
        let _ = self.process.kill();
        let _ = self.process.wait();
        if let Some(cap) = self.cap_mib.filter(|_| !std::thread::panicking()) {
            let peak = status.split_once("VmHWM:").expect("it is alive").1.split_whitespace().next().unwrap();
            assert!(peak.parse::<u64>().unwrap() / 1024 <= cap, "the server has taken {peak} KiB");
        }
    }
}

pub fn options(dsa: &str) -> api::JobOptions {
    api::JobOptions { dsa: dsa.to_owned(), ..Default::default() }
}

pub fn read(job_id: i64, step: &str) -> api::GetResultStepDataRequest {
    api::GetResultStepDataRequest { job_id, step: step.to_owned(), wait: true, ..Default::default() }
}

pub fn record(fields: &[&str]) -> api::Record {
    api::Record { fields: fields.iter().map(ToString::to_string).collect(), nulls: Vec::new() }
}

pub fn table(chunks: impl IntoIterator<Item = api::ResultChunk>) -> Table {
    chunks.into_iter().flat_map(|chunk| chunk.records).map(|record| record.fields).collect()
}

pub async fn all<T>(stream: impl Stream<Item = Result<T, Status>>) -> Result<Vec<T>, Status> {
    stream.collect::<Vec<_>>().await.into_iter().collect()
}

/// Checks a failed call's reason, the number that goes with it, and a part of its message.
#[track_caller]
pub fn assert_refused<T: std::fmt::Debug>(outcome: Result<T, Status>, reason: &str, part: &str) {
    let status = outcome.unwrap_err();
    let info = status.get_details_error_info().unwrap_or_else(|| panic!("no ErrorInfo in {status:?}"));
    assert_eq!(info.reason, reason, "{}", status.message());
    let number = api::ErrorReason::from_str_name(&format!("ERROR_REASON_{reason}")).unwrap() as i32;
    assert_eq!(info.metadata["number"], number.to_string());
    super::assert_contains(status.message(), part);
}
