//! A `python` task: a child process that calls back for variables and for the step's own connections.

use std::{
    io::{Read, Seek},
    process::Stdio,
};

use lenswork_script::{Bridge, Cell, Kind, World};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    process::{Child, ChildStdin, ChildStdout, Command},
};

use crate::run::{Desk, Result};

const HOST: &str = include_str!("host.py");
const MOST_MESSAGE_BYTES: u64 = 64 << 20;
/// The only variables that it inherits, since any other may hold a secret.
const INHERITED: [&str; 3] = ["PATH", "HOME", "TMPDIR"];

/// Dropping it kills the process.
pub struct Python {
    child: Child,
    /// Whether a source is running, so that what it has started is killed with it.
    is_busy: bool,
    requests: ChildStdin,
    messages: BufReader<ChildStdout>,
    errors: std::fs::File,
    bridge: Bridge,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Message {
    Call {
        target: Value,
        method: String,
        arguments: Vec<Value>,
        released: Vec<u64>,
    },
    Printed(String),
    /// If it has failed, with its exception and the status with which Python would have exited.
    Ended(Option<(String, u8)>),
}

impl Python {
    pub fn start(desk: &Desk<'_>) -> Result<Self> {
        let context = desk.context();
        let (environment, errors) = (context.environment(), tempfile::tempfile_in(context.scratch())?);
        let program = &environment.settings.python;
        let mut command = Command::new(if program.components().count() > 1 {
            environment.root.join(program)
        } else {
            program.clone()
        });
        command
            .args(["-I", "-X", "utf8", "-c", HOST])
            .current_dir(&environment.root)
            .process_group(0)
            .kill_on_drop(true);
        command.env_clear().envs(INHERITED.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(errors.try_clone()?);
        let mut child = context.waiter().wait(async { command.spawn() })?.map_err(|error| {
            format!(
                "`{}` cannot be started: {error}; install Python, or set `python` in lenswork.yaml",
                program.display()
            )
        })?;
        let (requests, messages) = child.stdin.take().zip(child.stdout.take()).ok_or("Python has no pipes")?;
        Ok(Self {
            child,
            is_busy: false,
            requests,
            messages: BufReader::new(messages),
            errors,
            bridge: Bridge::default(),
        })
    }

    /// The inner error is an exception that the source has raised.
    pub fn run(
        &mut self,
        source: &str,
        row: Option<Vec<(&String, Cell<'_>)>>,
        desk: &mut Desk<'_>,
    ) -> Result<Result<(), String>> {
        let value = |(chars, kind): Cell<'_>| match kind {
            Kind::Null => Value::Null,
            Kind::Boolean => (chars == "true").into(),
            Kind::Number => chars.parse::<i64>().map_or_else(|_| json!({"decimal": chars}), Value::from),
            _ => chars.into(),
        };
        let row = row.map(|row| row.into_iter().map(|(name, cell)| json!([name, value(cell)])).collect::<Vec<_>>());
        let mut request = Some(json!({"source": source, "row": row}));
        loop {
            self.is_busy = true;
            let message = self.exchange(request, desk)?;
            self.is_busy = !matches!(message, Message::Ended(_));
            request = match message {
                Message::Ended(None) => return Ok(Ok(())),
                Message::Ended(Some((raised, status))) => {
                    desk.context().tally(|tally| tally.exit_status = status);
                    return Ok(Err(raised));
                }
                Message::Printed(line) => {
                    desk.world.log(&line);
                    None
                }
                Message::Call { target, method, arguments, released } => {
                    released.into_iter().for_each(|number| self.bridge.release(number));
                    Some(match self.bridge.call(&target, &method, &arguments, &mut desk.world) {
                        Ok(value) => json!({"value": value}),
                        Err(error) => {
                            json!({"error": error.to_string(), "is_sql": error.class() == Some("SQLException")})
                        }
                    })
                }
            };
        }
    }

    fn exchange(&mut self, request: Option<Value>, desk: &Desk<'_>) -> Result<Message> {
        let mut line = String::new();
        let exchanged = desk.context().waiter().wait(async {
            if let Some(request) = request {
                self.requests.write_all(format!("{request}\n").as_bytes()).await?;
            }
            (&mut self.messages).take(MOST_MESSAGE_BYTES).read_line(&mut line).await
        })?;
        exchanged.ok().and_then(|_| serde_json::from_str(&line).ok()).ok_or_else(|| {
            let mut said = Vec::new();
            let _ = self.errors.rewind().and_then(|()| (&self.errors).take(1000).read_to_end(&mut said));
            format!("Python has ended unexpectedly. {}", String::from_utf8_lossy(&said)).trim().into()
        })
    }
}

impl Drop for Python {
    fn drop(&mut self) {
        let group = self.child.id().filter(|_| self.is_busy).and_then(|id| rustix::process::Pid::from_raw(id as i32));
        let _ = group.map(|group| rustix::process::kill_process_group(group, rustix::process::Signal::KILL));
    }
}
