//! A side effect, done so that no crash can repeat it unnoticed.
//!
//! Before it begins, its rows and texts are stored. Before it commits, a receipt goes into its own transaction and its
//! outcome is stored. So whoever resumes the job can tell from the database whether to take that outcome or run again.

use std::{
    sync::{Arc, mpsc},
    time::{Duration, Instant},
};

use arrow::datatypes::SchemaRef;
use lenswork_connect::Receipt;
use lenswork_script::Text;

use super::{
    Checkpoint, Concatenation, Desk, Doubt, Error, Result, Run, Scope, Spool, StepContext, StepReport, StepState,
    VariableChange,
    board::Ending,
    checkpoint::{Fate, Flight, Landing},
};
use crate::{
    plan::{Outlet, Port, Stage},
    rows::Rows,
};

/// How long a database may be unreachable while a receipt is wanted from it.
const RECEIPT_PATIENCE: Duration = Duration::from_secs(30);
const CLEAN_UP_TIMEOUT: Duration = Duration::from_secs(60);

pub type RowStream = Box<dyn Iterator<Item = Result<Rows>>>;
pub type Pipe = mpsc::SyncSender<Piped>;

/// What the steps above send to a side effect that takes their rows as they come. Without an end, they have failed.
pub enum Piped {
    Start(SchemaRef),
    Rows(Rows),
    End,
}

pub struct Work<'a> {
    pub desk: Desk<'a>,
    /// The rows that it takes, if it takes any.
    pub input: Option<Concatenation>,
    stream: Option<(SchemaRef, RowStream)>,
    /// Whether its rows are read, and its rejected rows.
    pub is_read: [bool; 2],
    pub output: Option<Arc<Spool>>,
    /// Of its ports after the first.
    pub more_outputs: Vec<Arc<Spool>>,
    pub rejected: Option<Arc<Spool>>,
    /// Rows in, rows out and rows rejected.
    pub rows: [u64; 3],
}

impl<'a> Work<'a> {
    fn new(context: StepContext<'a>, is_read: [bool; 2]) -> Self {
        Self {
            desk: Desk::open(context, true),
            input: None,
            stream: None,
            is_read,
            output: None,
            more_outputs: Vec::new(),
            rejected: None,
            rows: [0; 3],
        }
    }

    /// For a step that reads its rows once. They have all come, without an error, when the stream ends.
    pub fn take_rows(&mut self) -> Result<(SchemaRef, RowStream)> {
        let spooled = self.input.take().map(|input| (input.schema.clone(), Box::new(input.into_rows()) as RowStream));
        self.stream.take().or(spooled).ok_or_else(|| "it has no rows".into())
    }

    fn commit(&mut self, members: &[usize], spools: &[(Port, Arc<Spool>)]) -> Result<()> {
        let (context, writers) = (self.desk.context(), self.desk.world.writers()?);
        let mut doubt = None;
        match &writers[..] {
            [] => {}
            [_] if !context.run.host.is_durable() => {}
            [only] if context.environment().database(only)?.keeps_receipts => {
                doubt = Some(self.write_receipt(only, members, spools)?)
            }
            [only] => context.lose_cover(format!("the connection `{only}` keeps no receipts"))?,
            _ => context.lose_cover("it writes to more than one database".to_owned())?,
        }
        context.check_stop()?;
        for (position, name) in writers.iter().enumerate() {
            let committed = self.desk.world.session(name)?.commit();
            match (committed, &doubt) {
                (Ok(()), _) => context.run.board.lock().has_leaked |= position + 1 < writers.len(),
                (Err(lenswork_connect::Error::Lost(cause)), None) if !context.plan_node().guards.is_idempotent => {
                    return Err(interrupted(&format!("the connection `{name}` was lost in its commit: {cause}")));
                }
                (Err(lenswork_connect::Error::Lost(_)), Some(doubt)) if has_committed(doubt, context)? => return Ok(()),
                (Err(error), _) => return Err(Error::of_connection(name, error)),
            }
        }
        if let Some(doubt) = doubt {
            self.desk.world.session(&doubt.connection)?.prune_receipts(&doubt.receipt);
        }
        Ok(())
    }

    /// The lasting variables and the marks that move with its commit.
    fn changes(&self) -> Result<Vec<VariableChange>> {
        let context = self.desk.context();
        Ok([self.desk.world.changes(), context.run.mark_changes(Some(context.node))?].concat())
    }

    fn write_receipt(&mut self, connection: &str, members: &[usize], spools: &[(Port, Arc<Spool>)]) -> Result<Doubt> {
        let (context, state) = (self.desk.context(), self.desk.state());
        let (run, node) = (context.run, context.plan_node());
        let receipt = Receipt::new(format!("job {}, {}, {}", run.identity.id, run.plan.name(), node.name));
        let (database, session) = (context.environment().database(connection)?, self.desk.world.session(connection)?);
        database
            .claim(session, &receipt, &context.for_database())
            .map_err(|error| Error::of_connection(connection, error))?;
        let doubt = Doubt { connection: connection.to_owned(), receipt, variables: self.changes()? };
        let (completed, end) = (StepState::Completed, Some(chrono::Utc::now()));
        let reports = members
            .iter()
            .map(|&step| (step, StepReport { state: completed, end, ..run.progress.report(step) }))
            .collect();
        let notes =
            members.iter().map(|&node| (node, StepContext { node, ..context }.note(|note| note.clone()))).collect();
        let mut board = run.board.lock();
        // Once a part of it has committed by itself, a missing receipt no longer means that nothing was done.
        if let Some(Flight { fate: Fate::Unknown(_), .. }) = board.flight {
            return Ok(doubt);
        }
        let landing = Landing { state, notes, reports, kept: Run::name_rows(&mut board, spools) };
        let made = board.flight.take().and_then(|flight| flight.made);
        board.flight = Some(Flight { step: context.node, made, fate: Fate::Receipted(doubt.clone(), landing.into()) });
        context.store(&mut board, spools).map(|()| doubt)
    }
}

impl Desk<'_> {
    /// Returns the step's texts as `make` made them, in this run or before a crash. From here on it may change things.
    /// `uncovered` says from them why no receipt will cover the step, if none will.
    pub fn begin(
        &mut self,
        make: impl FnOnce(&mut Self) -> Result<Vec<Text>>,
        uncovered: impl FnOnce(&[Text]) -> Option<String>,
    ) -> Result<Vec<Text>> {
        let context = self.context();
        let earlier = context.run.board.lock().flight.as_mut().and_then(|flight| flight.made.take());
        let texts = match earlier {
            Some((state, texts)) => {
                self.restore(state);
                texts
            }
            None => make(self)?,
        };
        // What a script has written by now is rolled back with the rest, so that script must run again too.
        let made = self.world.writers()?.is_empty().then(|| (self.state(), texts.clone()));
        let mut board = context.run.board.lock();
        let fate = match (board.flight.take().map(|flight| flight.fate), uncovered(&texts)) {
            (Some(Fate::Unknown(reason)), _) | (_, Some(reason)) => Fate::Unknown(reason),
            _ => Fate::Undone,
        };
        board.flight = Some(Flight { step: context.node, made, fate });
        board.kept.retain(|port, _| port.node != context.node);
        context.store(&mut board, &[]).map(|()| texts)
    }
}

impl StepContext<'_> {
    pub(super) fn store(&self, board: &mut super::Board, landing: &[(Port, Arc<Spool>)]) -> Result<()> {
        let stored = self.run.store(board, Checkpoint::default(), landing);
        stored.map_err(|error| self.check_stop().err().unwrap_or(error.within("a checkpoint cannot be stored")))
    }

    /// Stores that from now on no receipt can tell what the step has done.
    pub fn lose_cover(&self, reason: String) -> Result<()> {
        let mut board = self.run.board.lock();
        let flight = board.flight.get_or_insert(Flight { step: self.node, made: None, fate: Fate::Undone });
        if let Fate::Unknown(_) = flight.fate {
            return Ok(());
        }
        flight.fate = Fate::Unknown(reason);
        self.store(&mut board, &[])
    }

    /// The same, before a statement that commits for good.
    pub fn before_early_commit(&self) -> Result<()> {
        self.lose_cover("it has a statement that commits by itself".to_owned())?;
        self.run.board.lock().has_leaked = true;
        Ok(())
    }
}

pub(super) fn perform(context: StepContext<'_>, stage: &Stage, pipe: Option<mpsc::Receiver<Piped>>) -> Result<Ending> {
    let (node, ports) =
        (context.plan_node(), [Outlet::Rows(0), Outlet::Rejected].map(|outlet| Port { node: context.node, outlet }));
    let effect = node.effect().ok_or("it has no side effect")?;
    context.run.board.lock().has_leaked = false;
    // The steps above have made their substitutions when they start to send, so the desk opens only after that.
    let stream = pipe.map(receive).transpose()?;
    let input =
        (stream.is_none() && !node.from.is_empty()).then(|| context.run.spools(&node.from).map(Concatenation::new));
    let mut work = Work {
        input: input.transpose()?,
        stream,
        ..Work::new(context, ports.map(|port| stage.spooled.contains(&port)))
    };
    let mut finish = || {
        effect.perform(&mut work)?;
        let more = work
            .more_outputs
            .drain(..)
            .zip(1..)
            .map(|(it, at)| (Port { outlet: Outlet::Rows(at), ..ports[0] }, Some(it)));
        let given = ports.into_iter().zip([work.output.take(), work.rejected.take()]).chain(more);
        let given = given.filter(|(port, _)| stage.spooled.contains(port));
        let spools: Vec<_> = given.filter_map(|(port, spool)| Some((port, spool?))).collect();
        let is_taken = |port: &&Port| context.run.plan.nodes.iter().any(|node| node.reads().any(|read| read == **port));
        if ports.iter().filter(is_taken).any(|port| !spools.iter().any(|(given, _)| given == port)) {
            return Err("a later step reads its rows, but it has taken or selected none".into());
        }
        context.run.quote(&spools)?;
        context.run.progress.count(&[context.node], &[work.rows]);
        let variables = work.changes()?;
        let commit = || work.commit(&stage.members, &spools);
        context.run.progress.while_committing(context.node, commit).map(|()| (spools, variables))
    };
    match finish() {
        Ok((spools, variables)) => Ok(Ending { given_up: None, spools, variables, state: Some(work.desk.state()) }),
        Err(error) => {
            context.run.progress.set_changes(context.node, None);
            context.note(|note| note.counts = None);
            let mut board = context.run.board.lock();
            if let (Error::Failed(_) | Error::Limit(_), Some(flight)) = (&error, &mut board.flight) {
                // It is rolled back, and its next try makes its texts anew.
                flight.made = None;
                if let Fate::Receipted(..) = flight.fate {
                    flight.fate = Fate::Undone;
                }
            }
            // The clean-up may use what the step's scripts have defined.
            board.abandoned = Some((work.desk.state().scripts, std::mem::take(&mut work.desk.world.setting)));
            Err(error)
        }
    }
}

fn receive(pipe: mpsc::Receiver<Piped>) -> Result<(SchemaRef, RowStream)> {
    let Ok(Piped::Start(schema)) = pipe.recv() else { return Err(Error::Stopped) };
    let rows = std::iter::from_fn(move || match pipe.recv() {
        Ok(Piped::Rows(rows)) => Some(Ok(rows)),
        Ok(Piped::End) => None,
        _ => Some(Err(Error::Stopped)),
    });
    Ok((schema, Box::new(rows.fuse())))
}

/// Whether a step that has failed may be tried again: nothing of it has committed, or repeating does no harm.
pub(super) fn may_repeat(context: StepContext<'_>) -> bool {
    let node = context.plan_node();
    let may_repeat = node.effect().is_none() || node.guards.is_idempotent || !context.run.board.lock().has_leaked;
    if !may_repeat {
        context.warn("it is not tried again, since a part of it has committed and it is not `idempotent`".to_owned());
    }
    may_repeat
}

/// Runs the step's clean-up, whose own failure must not hide the step's.
pub(super) fn after_failure(context: StepContext<'_>) {
    let (run, Some(effect)) = (context.run, context.plan_node().effect()) else { return };
    let scope = Scope::new(run.stop.child_token());
    let (context, stop) = (StepContext { scope: &scope, ..context }, scope.stop.clone());
    let _timer = tokio_util::task::AbortOnDropHandle::new(run.runtime.spawn(async move {
        tokio::time::sleep(CLEAN_UP_TIMEOUT).await;
        stop.cancel();
    }));
    let (mut work, abandoned) = (Work::new(context, [false; 2]), run.board.lock().abandoned.take());
    abandoned.into_iter().for_each(|left| (work.desk.scripts, work.desk.world.setting) = left);
    let cleaned = effect.clean_up(&mut work).and_then(|has_run| {
        if has_run {
            context.lose_cover("it had failed, and its clean-up was committing".to_owned())?;
            work.commit(&[], &[])?;
        }
        Ok(())
    });
    drop(work);
    if let Err(error) = cleaned {
        context.warn(format!("its clean-up has failed: {error}"));
    }
    let mut board = run.board.lock();
    board.flight.iter_mut().for_each(|flight| flight.made = None);
    // Without it, a retry sends the texts that were made before.
    let _ = run.plan.has_effects.then(|| context.store(&mut board, &[]));
}

pub(super) fn interrupted(what: &str) -> Error {
    let ways_out = "look at its databases, and then go on with `lenswork job retry`, which runs it again";
    Error::Interrupted(format!("{what}, so nobody can tell how much of it was done; {ways_out}"))
}

/// Asks the database, whatever the step's timeout says.
pub(super) fn has_committed(doubt: &Doubt, context: StepContext<'_>) -> Result<bool> {
    let scope = Scope::new(context.run.stop.clone());
    let (context, began) = (StepContext { scope: &scope, ..context }, Instant::now());
    loop {
        let asked = context.environment().database(&doubt.connection).map_err(lenswork_connect::Error::Database);
        match asked.and_then(|database| database.has_receipt(&doubt.receipt, &context.for_database())) {
            Ok(has_committed) => return Ok(has_committed),
            Err(lenswork_connect::Error::Cancelled) => return Err(Error::Stopped),
            Err(lenswork_connect::Error::Lost(_)) if began.elapsed() < RECEIPT_PATIENCE => {
                context.waiter().wait(async { tokio::time::sleep(Duration::from_millis(500)).await })?
            }
            Err(cause) => {
                return Err(Error::Interrupted(format!(
                    "it was cut off in its commit, and `{}` cannot be asked for the receipt: {cause}; `lenswork job retry` asks again",
                    doubt.connection
                )));
            }
        }
    }
}
