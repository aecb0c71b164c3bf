//! A connection on a thread of its own. A driver's calls block, and not all can be cancelled, so a job must be able to
//! leave one behind.

use std::{
    sync::{Arc, mpsc},
    time::Duration,
};

use lenswork_script::sql::Dialect;
use odbc_api::{
    Connection, ConnectionOptions, Cursor,
    handles::{AsStatementRef, Statement},
    sys,
};
use parking_lot::Mutex;
use tokio::sync::oneshot;

use super::{
    failed,
    values::{self, Parameters},
};
use crate::{
    Context, Error, Reply, Result, Secret,
    watch::{BRIEF, Verdict, Watched, connecting},
};

pub struct Server {
    pub settings: String,
    pub password: Option<Secret>,
    pub dialect: Dialect,
    pub patience: Duration,
}

impl Server {
    fn connect(&self) -> Result<Connection<'static>> {
        let password = self.password.as_ref().map(Secret::read).transpose()?;
        let settings = password.map_or(self.settings.clone(), |it| {
            format!("{};PWD={}", self.settings.trim_end_matches(';'), odbc_api::escape_attribute_value(&it))
        });
        // Longer than anyone waits for it, so that silence is never taken for a refusal.
        let login_timeout_sec = Some(self.patience.as_secs() as u32 + 1);
        let options = ConnectionOptions { login_timeout_sec, ..Default::default() };
        let connection = odbc_api::environment().and_then(|it| it.connect_with_connection_string(&settings, options));
        connection.map_err(|error| Error::Lost(failed(error).to_string()))
    }
}

/// ODBC has no way to ask after a session, so all that counts is whether a login gets any answer.
impl Watched for Arc<Server> {
    fn patience(&self) -> Duration {
        self.patience
    }

    async fn ask(&self) -> Verdict {
        let (server, (answered, answer)) = (self.clone(), oneshot::channel());
        let _ = std::thread::Builder::new().spawn(move || answered.send(server.connect().is_ok()));
        let _ = answer.await;
        Verdict::Working
    }
}

type Task = Box<dyn FnOnce(&mut Worker) + Send>;
/// The handle of the statement that is running.
type Running = Arc<Mutex<Option<usize>>>;

/// Dropping it rolls back.
pub struct Thread {
    /// `None` once it has been left behind.
    tasks: Option<mpsc::Sender<Task>>,
    /// `None` where there is nothing to wait for: before the login, and after a commit has had its time.
    ended: Option<oneshot::Receiver<()>>,
    running: Running,
    server: Arc<Server>,
    /// Also cancelled when it is left behind.
    context: Context,
}

impl Thread {
    pub fn start(server: &Arc<Server>, context: &Context) -> Result<Self> {
        let ((tasks, queue), (end, ended), (opened, open)) =
            (mpsc::channel::<Task>(), oneshot::channel(), oneshot::channel());
        let context = Context { cancel: context.cancel.child_token(), ..context.clone() };
        let mut thread =
            Self { tasks: Some(tasks), ended: None, running: Running::default(), server: server.clone(), context };
        let (server, running, context) = (server.clone(), thread.running.clone(), thread.context.clone());
        std::thread::Builder::new().name("odbc".to_owned()).spawn(move || {
            let _end: oneshot::Sender<()> = end;
            match server.connect() {
                Ok(connection) => {
                    let mut worker = Worker { connection, at_end: Vec::new(), running, context };
                    let _ = opened.send(Ok(()));
                    queue.into_iter().for_each(|task| task(&mut worker));
                }
                Err(error) => drop(opened.send(Err(error))),
            }
        })?;
        thread.context.wait(connecting(thread.server.patience, 1, answer(open)))?;
        thread.ended = Some(ended);
        Ok(thread)
    }

    pub fn run<T: Send + 'static>(
        &mut self,
        work: impl FnOnce(&mut Worker) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let outcome = self.send(work).and_then(|reply| self.context.wait(self.server.watch(answer(reply))));
        self.leave_unless_sound(outcome)
    }

    pub fn commit(&mut self) -> Result<()> {
        let reply = self.send(|Worker { connection, .. }| {
            let committed = connection.commit().and_then(|()| connection.set_autocommit(true));
            committed.map_err(|error| Error::Lost(failed(error).to_string()))
        })?;
        let outcome = self.context.wait_for_commit(self.server.watch(answer(reply)));
        self.ended.take_if(|_| outcome.is_err());
        self.leave_unless_sound(outcome)
    }

    fn send<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Worker) -> Result<T> + Send + 'static,
    ) -> Result<oneshot::Receiver<Result<T>>> {
        let (done, reply) = oneshot::channel();
        let tasks = self.tasks.as_ref().ok_or_else(|| Error::Lost("the connection has been given up".to_owned()))?;
        let _ = tasks.send(Box::new(move |worker| drop(done.send(work(worker)))));
        Ok(reply)
    }

    fn leave_unless_sound<T>(&mut self, outcome: Result<T>) -> Result<T> {
        if matches!(outcome, Err(Error::Cancelled | Error::Lost(_))) && self.tasks.take().is_some() {
            self.context.cancel.cancel();
            let running = self.running.clone();
            // This call too may wait for the server.
            let _ = std::thread::Builder::new().spawn(move || {
                if let Some(statement) = *running.lock() {
                    // SAFETY: the statement lives for as long as the lock holds its handle, and ODBC allows this one
                    // call from another thread.
                    #[allow(unsafe_code)]
                    let _ = unsafe { sys::SQLCancel(sys::HStmt(statement as *mut _)) };
                }
            });
        }
        outcome
    }
}

/// The library panics where a driver fails to close a result or a connection.
async fn answer<T>(reply: oneshot::Receiver<Result<T>>) -> Result<T> {
    reply.await.map_err(|_| Error::Lost("the ODBC driver has failed".to_owned()))?
}

impl Drop for Thread {
    fn drop(&mut self) {
        self.tasks = None;
        let Some(ended) = self.ended.take() else { return };
        let _ = self.context.runtime.block_on(async { tokio::time::timeout(BRIEF, ended).await });
    }
}

pub struct Worker {
    pub connection: Connection<'static>,
    /// Statements that follow the last rollback.
    pub at_end: Vec<String>,
    running: Running,
    context: Context,
}

/// Lets a statement be cancelled. It must be dropped before the statement.
struct Cancellable<'a>(&'a Running);

impl Drop for Cancellable<'_> {
    fn drop(&mut self) {
        *self.0.lock() = None;
    }
}

impl Worker {
    fn cancellable(&self, statement: &mut impl AsStatementRef) -> Result<Cancellable<'_>> {
        *self.running.lock() = Some(statement.as_stmt_ref().as_sys().0 as usize);
        let guard = Cancellable(&self.running);
        if self.context.cancel.is_cancelled() { Err(Error::Cancelled) } else { Ok(guard) }
    }

    pub fn execute(&self, sql: &str, parameters: &Parameters) -> Result<Reply> {
        let mut statement = self.connection.preallocate().map_err(failed)?;
        let _cancellable = self.cancellable(&mut statement)?;
        if let Some(mut cursor) = statement.execute(sql, &parameters[..]).map_err(failed)? {
            return values::read(&mut cursor, &self.context).and_then(|reply| finish(cursor).map(|()| reply));
        }
        let count = statement.row_count().ok().flatten().unwrap_or(0) as u64;
        skip_results(&mut statement, parameters).map(|()| Reply { count, rows: None })
    }

    pub fn execute_each(&self, sql: &str, calls: &[Parameters]) -> Result<u64> {
        let (mut statement, mut count) = (self.connection.prepare(sql).map_err(failed)?, 0);
        for parameters in calls {
            let _cancellable = self.cancellable(&mut statement)?;
            if statement.execute(&parameters[..]).map_err(failed)?.map(finish).transpose()?.is_none() {
                count += statement.row_count().map_err(failed)?.unwrap_or(0) as u64;
                skip_results(&mut statement, parameters)?;
            }
        }
        Ok(count)
    }
}

/// A procedure or a trigger may give several results. Until all are taken it may not have ended, and its error is unseen.
fn finish(mut cursor: impl Cursor) -> Result<()> {
    while let Some(next) = cursor.more_results().map_err(failed)? {
        cursor = next;
    }
    Ok(())
}

/// The same, where the first result is a count.
fn skip_results(statement: &mut impl AsStatementRef, _bound: &Parameters) -> Result<()> {
    let mut statement = statement.as_stmt_ref();
    // SAFETY: the parameters that are bound to it still live, and no columns are bound.
    #[allow(unsafe_code)]
    while unsafe { statement.more_results() }.into_result_bool(&statement).map_err(failed)? {}
    Ok(())
}

impl Drop for Worker {
    fn drop(&mut self) {
        // Some drivers commit when they disconnect, and so does dropping a table.
        if self.connection.rollback().is_ok() {
            self.at_end.iter().for_each(|sql| drop(self.connection.execute(sql, (), None)));
        }
    }
}
