use std::{
    io::{BufRead, BufReader},
    net::TcpListener,
    process::{Child, Command, Stdio},
    sync::atomic::{AtomicUsize, Ordering},
};

/// A server of another kind. It stops when this is dropped or the process ends, which closes its standard input.
pub struct Daemon {
    pub port: u16,
    /// The file with the certificate that has signed its own.
    pub authority: String,
    count: AtomicUsize,
    _process: Child,
}

impl Daemon {
    /// The script gets a free port, and then `arguments`.
    pub fn start(script: &str, arguments: &[String]) -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let mut command = Command::new(super::repository().join(script));
        let mut process =
            command.arg(port.to_string()).args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let authority = BufReader::new(process.stdout.take().unwrap()).lines().next();
        let authority = authority.unwrap_or_else(|| panic!("{script} did not start; are its programs installed?"));
        Self { port, authority: authority.unwrap(), count: AtomicUsize::new(0), _process: process }
    }

    pub fn new_name(&self) -> String {
        format!("test{}", self.count.fetch_add(1, Ordering::Relaxed))
    }
}
