//! A stage with a `run` step in it. The steps above, its children, and the steps below run side by side.

use std::sync::{Arc, mpsc};

use super::{
    Cause, Concatenation, Error, Failure, Run, Scope, Spool, StepContext,
    error::contain_panic,
    stage,
    work::{Pipe, Piped},
};
use crate::{
    STACK_BYTES,
    plan::Port,
    rows::{Outcome, Rows},
    steps::{Feed, Task},
};

/// Like [`stage::run`], for `members` of which the one at `at` is the last `run` step.
pub(super) fn run(
    run: &Run<'_>,
    (members, at): (&[usize], usize),
    spooled: &[Port],
    scope: &Scope,
    pipe: Option<&Pipe>,
) -> Result<Vec<(Port, Arc<Spool>)>, Failure> {
    let context = StepContext { run, scope, node: members[at] };
    let ((to_children, from_above), (to_below, given)) = (mpsc::sync_channel(8), mpsc::sync_channel(2));
    let (start, started) = mpsc::channel();
    let above = move || match at {
        0 => send_spools(context, &to_children).map_err(|error| context.failure(error)),
        _ => stage::run(run, &members[..=at], spooled, scope, Some(&to_children)).map(drop),
    };
    let children = move || {
        let Ok(Piped::Start(schema)) = from_above.recv() else { return Err(Error::Stopped) };
        let outlet = |port, rows| to_below.send(Some((port, rows))).map_err(|_| Error::Stopped);
        let executor = context.plan_node().executor().ok_or("it runs no DSA")?;
        executor.stream((schema, from_above), context, |schemas| drop(start.send(schemas)), Box::new(outlet))?;
        // Without this mark, the steps below take the end of the rows for a failure.
        to_below.send(None).map_err(|_| Error::Stopped)
    };
    let below = || {
        let mut schemas: Vec<_> = started.recv().map_err(|_| context.failure(Error::Stopped))?;
        let mut given = Some(given);
        let tasks = std::iter::from_fn(move || match given.as_ref()?.recv() {
            Ok(Some((port, rows))) => Some(Ok(Box::new(move || Ok(on_port(port, rows))) as Task)),
            ended => given.take().filter(|_| ended.is_err()).map(|_| Err(Error::Stopped)),
        });
        let feed =
            Feed { schema: schemas.remove(0), more_schemas: schemas, rejected_schema: None, tasks: Box::new(tasks) };
        stage::run_from(run, (&members[at..], Some(feed)), spooled, scope, pipe)
    };
    // Whichever fails stops the others.
    let guarded = |work: Box<dyn FnOnce() -> Result<(), Failure> + Send + '_>| {
        contain_panic(work).inspect_err(|_| scope.stop.cancel())
    };
    std::thread::scope(|threads| {
        let thread = || std::thread::Builder::new().name("stage".to_owned()).stack_size(STACK_BYTES);
        let others = [
            thread().spawn_scoped(threads, || guarded(Box::new(above))),
            thread().spawn_scoped(threads, || guarded(Box::new(|| children().map_err(|it| context.failure(it))))),
        ];
        let outcome = contain_panic(below).inspect_err(|_| scope.stop.cancel());
        let mut failures = others.into_iter().filter_map(|other| match other {
            Ok(other) => other.join().ok()?.err(),
            Err(error) => Some(context.failure(error.into())),
        });
        failures.find(|failure| failure.cause != Cause::Cancelled).map_or(outcome, Err)
    })
}

fn send_spools(context: StepContext<'_>, pipe: &Pipe) -> Result<(), Error> {
    let (rows, send) = (context.run.spools(&context.plan_node().from)?, |it| pipe.send(it).map_err(|_| Error::Stopped));
    let rows = Concatenation::new(rows);
    send(Piped::Start(rows.schema.clone()))?;
    rows.into_rows().try_for_each(|rows| send(Piped::Rows(rows?)))?;
    send(Piped::End)
}

fn on_port(port: usize, rows: Rows) -> Outcome {
    let mut ports = vec![rows.slice(0..0); port];
    ports.push(rows);
    Outcome::of_ports(ports)
}
