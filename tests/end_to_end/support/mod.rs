mod curl;
mod daemon;
mod database;
mod load;
mod postgres;
mod relay;
mod server;

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::Command,
    time::{Duration, Instant},
};

pub use curl::Answer;
pub use daemon::Daemon;
pub(crate) use database::on_each_database;
pub use database::{Database, Kind};
pub use lenswork_api as api;
pub use load::{Work, mixed_project, seeded};
pub use postgres::Postgres;
pub use relay::{Cut, Fault, Moment, Relay};
pub use server::*;

pub const BINARY: &str = env!("CARGO_BIN_EXE_lenswork");

pub const ECHO: &str = "input: {fields: [id, text]}\nsteps: {out: {output: all}}";

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// A path among the public data sets, which are not part of the repository. Without them the test is skipped.
pub fn shared_data(name: &str) -> Option<PathBuf> {
    let path = repository().join("../shared/data").join(name);
    if !path.exists() {
        say_skipped(&format!("../shared/data/{name} is not there"));
    }
    path.canonicalize().ok()
}

pub fn say_skipped(why: &str) {
    // Not `eprintln!`, whose text a passing test hides.
    let notice = format!("SKIPPED {}: {}\n", std::thread::current().name().unwrap(), why.trim_end());
    std::io::stderr().write_all(notice.as_bytes()).unwrap();
}

/// A project in a temporary folder.
pub struct Project(tempfile::TempDir);

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let project = Self(tempfile::Builder::new().prefix("lenswork-test").tempdir().unwrap());
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    pub fn of_example(name: &str) -> Self {
        let project = Self::new(&[]);
        let example = repository().join("examples").join(name);
        assert!(Command::new("cp").arg("-R").arg(example.join(".")).arg(project.path("")).status().unwrap().success());
        let _ = fs::remove_dir_all(project.path(".lenswork"));
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// The file appears whole, since a server may be watching.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(".draft"), content).unwrap();
        fs::rename(self.path(".draft"), self.path(name)).unwrap();
    }

    /// A shell in the project, with `lenswork` on its path.
    pub fn shell(&self, line: &str) -> Command {
        let path = format!("{}:{}", Path::new(BINARY).parent().unwrap().display(), std::env::var("PATH").unwrap());
        let mut command = Command::new("bash");
        command.args(["-o", "pipefail", "-c", line]).current_dir(self.path("")).env("PATH", path);
        // In another locale, `sed` and `cut` take a `µ` for two letters, and `sort` orders otherwise.
        command.env("LC_ALL", "C.UTF-8");
        command
    }

    pub fn payload_files(&self) -> usize {
        self.path(".lenswork/payloads").read_dir().unwrap().count()
    }

    /// What a file or folder takes on the disk.
    pub fn mib_in(&self, name: &str) -> u64 {
        // A file may go while it is being counted.
        let counted = self.run(&format!("du -sm {name} || true")).unwrap();
        counted.split_whitespace().next().unwrap().parse().unwrap()
    }

    /// What the command printed, or its errors if it failed.
    pub fn run(&self, line: &str) -> Result<String, String> {
        let output = self.shell(line).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
    }
}

/// Waits for something that must happen soon.
pub async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds().await {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in {text:?}");
}
