//! Whether a stage runs, how long it may take, and what follows if it fails: `when`, `timeout`, `retry`, `on_error`.

use std::sync::Arc;

use lenswork_connect::Database;
use lenswork_tables::types;
use tokio_util::task::AbortOnDropHandle;

use super::{
    Cause, Error, Failure, Note, Result, Run, Scope, StepContext, StepState, board::Ending, error::contain_panic,
    stage, work,
};
use crate::{
    STACK_BYTES,
    plan::{Port, Stage},
};

/// Only a stage's first step has these keys.
pub(super) fn run(run: &Run<'_>, stage: &Stage) -> Result<Ending, Failure> {
    let (head, whole) = (stage.members[0], Scope::new(run.stop.clone()));
    let context = StepContext { run, scope: &whole, node: head };
    let (node, failure) = (context.plan_node(), |error| context.failure(error));
    if !run.plan.has_state {
        return attempt(run, stage, &whole);
    }
    if let Some(reason) = reason_to_skip(context).map_err(failure)? {
        context.log(format!("skipped: {reason}"));
        stage.members.iter().try_for_each(|&node| write_no_rows(StepContext { node, ..context })).map_err(failure)?;
        return Ok(Ending {
            given_up: Some(StepState::Skipped),
            state: whole.state.lock().take(),
            ..Ending::default()
        });
    }
    let most_attempts = node.guards.retry.map_or(0, |retry| retry.times).saturating_add(1);
    let mut attempts = run.board.lock().waited_in_try.get(&head).map_or(0, |attempt| attempt - 1);
    let cause = |failed: &Failure| failed.message.trim_start_matches(&format!("step `{}`: ", node.name)).to_owned();
    let failed = loop {
        attempts += 1;
        for &node in &stage.members {
            StepContext { node, ..context }.note(|note| *note = Note { attempts, ..Note::default() });
        }
        let scope = Scope { state: whole.state.lock().clone().into(), ..Scope::new(run.stop.child_token()) };
        let failed = match timed(run, stage, &scope) {
            Err(failed) if failed.cause == Cause::Step || failed.cause == Cause::Limit && failed.step != Some(0) => {
                failed
            }
            Err(waiting) if waiting.cause == Cause::Waiting => {
                run.board.lock().waited_in_try.insert(head, attempts);
                return Err(waiting);
            }
            outcome => return outcome,
        };
        run.board.lock().waited_in_try.remove(&head);
        let wait =
            node.guards.retry.filter(|_| attempts < most_attempts && work::may_repeat(context)).map(|retry| retry.wait);
        let Some(wait) = wait else { break failed };
        context.warn(format!("try {attempts} of {most_attempts} failed: {}", cause(&failed)));
        context.waiter().wait(async { tokio::time::sleep(wait).await }).map_err(failure)?;
    };
    stage.members.last().into_iter().for_each(|&node| work::after_failure(StepContext { node, ..context }));
    if !node.guards.continues_on_error {
        return Err(failed);
    }
    context.warn(format!("the job goes on although this has failed: {}", cause(&failed)));
    context.note(|note| note.message = cause(&failed));
    Ok(Ending { given_up: Some(StepState::Failed), state: whole.state.lock().take(), ..Ending::default() })
}

fn reason_to_skip(context: StepContext<'_>) -> Result<Option<String>> {
    let (node, board) = (context.plan_node(), context.run.board.lock());
    // A `run` step that has run no child may not even know its fields.
    let lacks_fields = |port: &Port| board.spools.get(port).is_some_and(|spool| spool.schema().fields().is_empty());
    let gave_nothing = |port: &&Port| board.gave_nothing(port.node) || lacks_fields(port);
    let only_source = node.from.first().filter(|_| node.from.iter().all(|port| gave_nothing(&port)));
    if let Some(port) = node.tables.iter().find(gave_nothing).or(only_source) {
        return Ok(Some(format!("`{}` has given nothing", context.run.plan.nodes[port.node].name)));
    }
    let has_begun = board.flight.as_ref().is_some_and(|flight| flight.step == context.node && flight.made.is_some());
    drop(board);
    let Some(condition) = node.guards.when.filter(|_| !has_begun) else { return Ok(None) };
    Ok((!context.at_desk(|desk| desk.holds(condition, "when"))?).then(|| "its condition is false".to_owned()))
}

/// A caller who reads a skipped output gets no rows.
fn write_no_rows(context: StepContext<'_>) -> Result<()> {
    let (run, step) = (context.run, context.node);
    let Some(output) = run.plan.outputs.iter().find(|output| output.step == step && !run.progress.is_completed(step))
    else {
        return Ok(());
    };
    let named =
        || types::schema(output.fields.iter().map(|(name, _)| (name, lenswork_tables::FieldType::Text.arrow())));
    let schema = context.plan_node().known.of(crate::plan::Outlet::Rows(0)).unwrap_or_else(named);
    Ok(run.host.open_output(step, &schema)?.map_or(Ok(()), |(_, writer)| writer.finish())?)
}

fn timed(run: &Run<'_>, stage: &Stage, scope: &Scope) -> Result<Ending, Failure> {
    let context = StepContext { run, scope, node: stage.members[0] };
    let Some(timeout) = context.plan_node().guards.timeout else { return attempt(run, stage, scope) };
    let stop = scope.stop.clone();
    let _timer = AbortOnDropHandle::new(run.runtime.spawn(async move {
        tokio::time::sleep(timeout).await;
        stop.cancel();
    }));
    attempt(run, stage, scope).map_err(|failure| match failure.cause {
        Cause::Cancelled if !run.stop.is_cancelled() => context.failure(Error::Failed(format!(
            "it took longer than its timeout of {}",
            humantime::format_duration(timeout)
        ))),
        _ => failure,
    })
}

fn attempt(run: &Run<'_>, stage: &Stage, scope: &Scope) -> Result<Ending, Failure> {
    let context = StepContext { run, scope, node: stage.members[0] };
    let failure = |error| context.failure(error);
    run.progress.start(&stage.members);
    let mut databases: Vec<Arc<Database>> = Vec::new();
    for database in stage.members.iter().flat_map(|&member| run.plan.nodes[member].needs.databases.values()) {
        databases.extend((!databases.iter().any(|known| Arc::ptr_eq(known, database))).then(|| database.clone()));
    }
    let admission = (!databases.is_empty()).then(|| lenswork_connect::admit(&databases, &context.for_database()));
    let _admission = admission.transpose().map_err(|_| failure(Error::Stopped))?;
    run.board.lock().marks.remove(&context.node);
    let last = StepContext { node: stage.members[stage.members.len() - 1], ..context };
    let ending = match last.plan_node().effect() {
        Some(_) if last.node != context.node => piped(last, stage),
        Some(_) => work::perform(last, stage, None).map_err(failure),
        None => stage::run(run, &stage.members, &stage.spooled, scope, None).and_then(|spools| {
            run.quote(&spools).map_err(failure)?;
            Ok(Ending { spools, state: scope.state.lock().take(), ..Ending::default() })
        }),
    };
    scope.notices.lock().drain(..).for_each(|notice| context.warn(notice));
    ending
}

/// Runs a side effect beside the steps that feed it. Whichever fails first stops the other.
fn piped(effect: StepContext<'_>, stage: &Stage) -> Result<Ending, Failure> {
    let (pipe, rows) = std::sync::mpsc::sync_channel(8);
    std::thread::scope(|threads| {
        let feed =
            move || contain_panic(|| stage::run(effect.run, &stage.members, &stage.spooled, effect.scope, Some(&pipe)));
        let feeder =
            std::thread::Builder::new().name("stage".to_owned()).stack_size(STACK_BYTES).spawn_scoped(threads, feed);
        let feeder = feeder.map_err(|error| effect.failure(error.into()))?;
        let performed =
            contain_panic(|| work::perform(effect, stage, Some(rows)).map_err(|error| effect.failure(error)));
        let Err(failure) = performed else { return performed };
        effect.scope.stop.cancel();
        let fed = feeder.join().ok().and_then(Result::err).filter(|_| failure.cause == Cause::Cancelled);
        Err(fed.unwrap_or(failure))
    })
}
