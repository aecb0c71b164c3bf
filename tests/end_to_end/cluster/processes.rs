//! A real scheduler and two executors, on loopback.

use std::{
    fs::{self, File},
    path::PathBuf,
    process::{Child, Command},
};

use crate::support::{BINARY, Project, eventually};

pub struct Cluster {
    /// Holds the logs, the executors' scratch folders and `storage/`.
    pub home: Project,
    /// For `lenswork.yaml`.
    pub setting: String,
    /// The scheduler, and then the executors.
    pub processes: Vec<Child>,
}

impl Cluster {
    pub async fn start() -> Self {
        Self::start_on(None, &[]).await
    }

    pub async fn start_on(storage: Option<&str>, variables: &[(&str, String)]) -> Self {
        let home = Project::new(&[("storage/.keep", ""), ("1/.keep", ""), ("2/.keep", "")]);
        let storage = storage.map_or(home.path("storage").display().to_string(), str::to_owned);
        let mut cluster = Self { home, setting: String::new(), processes: Vec::new() };
        cluster.spawn(&["scheduler", "--listen", "127.0.0.1:0"], variables);
        eventually("the scheduler listens", async || cluster.log(0).contains("listens on")).await;
        let address = cluster.log(0).split_once("listens on ").unwrap().1.lines().next().unwrap().to_owned();
        for scratch in ["1", "2"] {
            let place = ["--scheduler", &address, "--storage", &storage, "--scratch", scratch];
            cluster.spawn(&[&["executor", "--cores", "1"], &place[..]].concat(), variables);
        }
        let registered = || cluster.log(0).matches("Received register executor request").count();
        eventually("the executors have joined", async || registered() == 2).await;
        cluster.setting = format!("cluster: {{scheduler: '{address}', storage: '{storage}', partitions: 8}}\n");
        cluster
    }

    fn spawn(&mut self, arguments: &[&str], variables: &[(&str, String)]) {
        let log = File::create(self.home.path(&format!("{}.log", self.processes.len()))).unwrap();
        let mut command = Command::new(BINARY);
        command.arg("cluster").args(arguments).current_dir(self.home.path("")).envs(variables.iter().cloned());
        self.processes.push(command.env("LENSWORK_LOG", "info").stderr(log).spawn().unwrap());
    }

    pub fn log(&self, process: usize) -> String {
        fs::read_to_string(self.home.path(&format!("{process}.log"))).unwrap()
    }

    /// The files below one of its folders.
    pub fn files_in(&self, folder: &str) -> Vec<PathBuf> {
        let files = walkdir::WalkDir::new(self.home.path(folder)).into_iter().flatten();
        files.filter(|it| it.file_type().is_file() && it.file_name() != ".keep").map(|it| it.into_path()).collect()
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        for process in &mut self.processes {
            let _ = process.kill().and_then(|()| process.wait());
        }
    }
}
