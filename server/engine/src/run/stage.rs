//! Runs one stage: each batch goes through all of its steps, and what leaves the stage is written in order.

use std::sync::Arc;

use arrow::datatypes::SchemaRef;
use lenswork_tables::write::{Encoder, Piece, Writer};

use super::{
    Concatenation, Error, Failure, Held, Result, Run, Scope, Spool, StepContext, ordered, relay,
    spool::{Packed, Packer},
    work::{Pipe, Piped},
};
use crate::{
    plan::{Outlet, Port},
    rows::{Assignment, Outcome, Rows},
    steps::{Body, Feed, Fields, Operator, Task},
};

type Tasks = Box<dyn Iterator<Item = Result<Task>> + Send>;

/// A step that is ready for batches.
struct Member<'a> {
    context: StepContext<'a>,
    /// `None` for a source, whose tasks give its outcome.
    operator: Option<Arc<dyn Operator>>,
    /// The member and outlet that it reads; `None` for the first.
    from: Option<(usize, Outlet)>,
    schema: SchemaRef,
    /// Of its ports after the first, if they differ.
    more_schemas: Vec<SchemaRef>,
    /// If its rejected rows are read, what adds their `error`.
    rejection: Option<Assignment>,
}

/// Where rows leave the stage.
struct Exit {
    member: usize,
    outlet: Outlet,
    encoder: ExitEncoder,
}

enum ExitEncoder {
    Output(Encoder),
    Spool(Packer),
    Pipe,
}

enum Sink<'p> {
    Output(Box<dyn Writer>),
    Spool(Port, Spool),
    Pipe(&'p Pipe),
}

enum Parcel {
    Output(Piece),
    Spool(Packed),
    Pipe(Rows),
}

/// What became of one batch: each member's counts, and a parcel for each exit that got rows.
struct Passage {
    counts: Vec<[u64; 3]>,
    parcels: Vec<Option<Parcel>>,
}

/// Returns the spools of a stage's `members`. With a `pipe`, the last of them only gets its rows through that.
pub(super) fn run(
    run: &Run<'_>,
    members: &[usize],
    spooled: &[Port],
    scope: &Scope,
    pipe: Option<&Pipe>,
) -> Result<Vec<(Port, Arc<Spool>)>, Failure> {
    #[cfg(feature = "ballista")]
    if run.plan.nodes[members[0]].is_remote {
        return super::cluster::run(StepContext { run, scope, node: members[0] }, members, spooled);
    }
    match members[..members.len() - usize::from(pipe.is_some())].iter().rposition(|&it| run.plan.nodes[it].is_relay()) {
        Some(at) => relay::run(run, (members, at), spooled, scope, pipe),
        None => run_from(run, (members, None), spooled, scope, pipe),
    }
}

/// The same for members of which only the first may be a `run` step. With `feed`, the first has started as that.
pub(super) fn run_from(
    run: &Run<'_>,
    (nodes, mut feed): (&[usize], Option<Feed>),
    spooled: &[Port],
    scope: &Scope,
    pipe: Option<&Pipe>,
) -> Result<Vec<(Port, Arc<Spool>)>, Failure> {
    let ((steps, effect), is_fed) = (nodes.split_at(nodes.len() - usize::from(pipe.is_some())), feed.is_some());
    let (mut members, mut tasks) = (Vec::with_capacity(steps.len()), Box::new(std::iter::empty()) as Tasks);
    for &node in steps {
        let context = StepContext { run, scope, node };
        members
            .push(Member::start(context, &members, feed.take(), &mut tasks).map_err(|error| context.failure(error))?);
    }
    let (mut exits, mut sinks) = open_exits(run, spooled, &members)?;
    let head = members[0].context;
    if let Some(pipe) = pipe {
        let (member, outlet) = (members.len() - 1, run.plan.nodes[effect[0]].from[0].outlet);
        pipe.send(Piped::Start(members[member].schema_of(outlet).clone())).map_err(|_| head.failure(Error::Stopped))?;
        exits.push(Exit { member, outlet, encoder: ExitEncoder::Pipe });
        sinks.push(Sink::Pipe(pipe));
    }

    let tasks = std::iter::from_fn(|| head.check_stop().map_or_else(|stopped| Some(Err(stopped)), |()| tasks.next()));
    let write = |passage: Passage| {
        for ((parcel, sink), exit) in passage.parcels.into_iter().zip(&mut sinks).zip(&exits) {
            let written = match (parcel, sink) {
                (Some(Parcel::Output(piece)), Sink::Output(writer)) => writer.write(piece).map_err(Into::into),
                (Some(Parcel::Spool(packed)), Sink::Spool(_, spool)) => spool.push(packed, run.scratch),
                (Some(Parcel::Pipe(rows)), Sink::Pipe(pipe)) => {
                    pipe.send(Piped::Rows(rows)).map_err(|_| Error::Stopped)
                }
                _ => Ok(()),
            };
            written.map_err(|error| members[exit.member].context.failure(error))?;
        }
        run.progress.count(steps, &passage.counts);
        Ok(())
    };
    let tasks = tasks.map(|task| task.map_err(|error| head.failure(error)));
    ordered::for_each(
        run.threads,
        tasks,
        |task| pass(task, &members, &exits),
        write,
        |failure| {
            let has_company = pipe.is_some() || is_fed;
            if head.plan_node().stands_alone() || has_company { scope.stop.cancel() } else { run.fail(failure) }
        },
    )?;

    let mut spools = Vec::new();
    for (sink, exit) in sinks.into_iter().zip(&exits) {
        match sink {
            Sink::Output(writer) => {
                writer.finish().map_err(|error| members[exit.member].context.failure(error.into()))?
            }
            Sink::Spool(port, spool) => spools.push((port, Arc::new(spool))),
            Sink::Pipe(_) => {}
        }
    }
    // Only an incremental query leaves marks, and one is always the first of its stage.
    scope.marks.lock().take().into_iter().for_each(|marks| _ = run.board.lock().marks.insert(head.node, marks));
    pipe.map_or(Ok(()), |pipe| pipe.send(Piped::End).map_err(|_| head.failure(Error::Stopped)))?;
    Ok(spools)
}

fn open_exits(
    run: &Run<'_>,
    spooled: &[Port],
    members: &[Member<'_>],
) -> Result<(Vec<Exit>, Vec<Sink<'static>>), Failure> {
    let (mut exits, mut sinks) = (Vec::new(), Vec::new());
    for (at, member) in members.iter().enumerate() {
        let node = member.context.node;
        if run.plan.nodes[node].kind == "output"
            && !run.progress.is_completed(node)
            && let Some((encoder, writer)) =
                run.host.open_output(node, &member.schema).map_err(|error| member.context.failure(error.into()))?
        {
            exits.push(Exit { member: at, outlet: Outlet::Rows(0), encoder: ExitEncoder::Output(encoder) });
            sinks.push(Sink::Output(writer));
        }
        for &port in spooled.iter().filter(|port| port.node == node && port.outlet != Outlet::Stats) {
            let schema = member.schema_of(port.outlet);
            // Other steps pass on, or store, what they do not read.
            let is_for_sql = run.plan.nodes.iter().all(|it| it.kind == "sql" || it.reads().all(|read| read != port));
            let packer = Packer::of_some(schema, if is_for_sql { member.context.wanted() } else { &Fields::All });
            exits.push(Exit { member: at, outlet: port.outlet, encoder: ExitEncoder::Spool(packer) });
            sinks.push(Sink::Spool(port, Spool::new(schema.clone())));
        }
    }
    Ok((exits, sinks))
}

/// Takes one batch through all members.
fn pass(task: Task, members: &[Member<'_>], exits: &[Exit]) -> Result<Passage, Failure> {
    let mut task = Some(task);
    let mut results: Vec<Outlets> = Vec::with_capacity(members.len());
    let host = members[0].context.run.host;
    for member in members {
        host.give_way();
        let outcome = match (member.from, task.take()) {
            (Some((above, outlet)), _) => results[above].rows(outlet).map(|rows| member.apply(rows)),
            (None, task) => task.map(|task| {
                task().and_then(|read| {
                    if member.operator.is_some() { member.apply(&read.ports[0]) } else { member.finish(read, None) }
                })
            }),
        };
        results.push(outcome.transpose().map_err(|error| member.context.failure(error))?.unwrap_or_default());
    }
    let parcels = exits.iter().map(|exit| {
        host.give_way();
        let parcel = results[exit.member].rows(exit.outlet).map(|rows| match &exit.encoder {
            ExitEncoder::Output(encoder) => Ok(Parcel::Output(encoder(&rows.batch)?)),
            ExitEncoder::Spool(packer) => packer.pack(rows, Some(&members[0].context.run.budget)).map(Parcel::Spool),
            ExitEncoder::Pipe => Ok(Parcel::Pipe(rows.clone())),
        });
        parcel.transpose().map_err(|error| members[exit.member].context.failure(error))
    });
    Ok(Passage {
        parcels: parcels.collect::<Result<_, _>>()?,
        counts: results.iter().map(|outlets| outlets.counts).collect(),
    })
}

/// What one member gave for one batch.
#[derive(Default)]
struct Outlets {
    ports: Vec<Rows>,
    rejected: Option<Rows>,
    counts: [u64; 3],
    _held: Option<Held>,
}

impl Outlets {
    /// An outlet's rows, if it has any.
    fn rows(&self, outlet: Outlet) -> Option<&Rows> {
        let rows = if let Outlet::Rows(port) = outlet { self.ports.get(port) } else { self.rejected.as_ref() };
        rows.filter(|rows| rows.len() > 0)
    }
}

impl<'a> Member<'a> {
    /// The first member also sets the stage's `tasks`.
    fn start(context: StepContext<'a>, above: &[Self], feed: Option<Feed>, tasks: &mut Tasks) -> Result<Self> {
        let (run, node) = (context.run, &context.run.plan.nodes[context.node]);
        context.check_stop()?;
        let spools = |ports: &[Port]| run.spools(ports);
        let rejection = |input: &SchemaRef| node.keeps_rejected.then(|| Assignment::of_error(input));
        let mut fed_by = |Feed { schema, more_schemas, rejected_schema, tasks: fed }| {
            *tasks = fed;
            let rejection = rejection(rejected_schema.as_ref().unwrap_or(&schema));
            Self { context, operator: None, from: None, schema, more_schemas, rejection }
        };
        match &node.built.as_ref().ok_or("the step was not built")?.body {
            Body::Source(source) => feed.map_or_else(|| source.open(&spools(&node.tables)?, &context), Ok).map(fed_by),
            Body::Review(review) => review.open(Concatenation::new(spools(&node.from)?), &context).map(fed_by),
            Body::Match(matching) => {
                matching.open(Concatenation::new(spools(&node.from)?), &spools(&node.tables)?, &context).map(fed_by)
            }
            Body::Effect(_) | Body::Executor(_) => {
                Ok(fed_by(feed.ok_or("a side effect cannot run among other steps")?))
            }
            Body::Rows(step) => {
                let from = above
                    .iter()
                    .position(|member| member.context.node == node.from[0].node)
                    .map(|at| (at, node.from[0].outlet));
                let input = match from {
                    Some((at, outlet)) => above[at].schema_of(outlet).clone(),
                    None => {
                        let concatenation = Concatenation::new(spools(&node.from)?);
                        let schema = concatenation.schema.clone();
                        *tasks = Box::new(concatenation.into_tasks());
                        schema
                    }
                };
                let operator = step.start(&input, &spools(&node.tables)?, &context)?;
                Ok(Self {
                    context,
                    from,
                    schema: operator.schema().clone(),
                    more_schemas: Vec::new(),
                    operator: Some(operator),
                    rejection: rejection(&input),
                })
            }
        }
    }

    fn schema_of(&self, outlet: Outlet) -> &SchemaRef {
        match (&self.rejection, outlet) {
            (Some(rejection), Outlet::Rejected) => &rejection.schema,
            (_, Outlet::Rows(port @ 1..)) => self.more_schemas.get(port - 1).unwrap_or(&self.schema),
            _ => &self.schema,
        }
    }

    fn apply(&self, rows: &Rows) -> Result<Outlets> {
        let operator = self.operator.as_ref().ok_or("a source takes no rows")?;
        self.finish(operator.apply(rows, &self.context)?, Some(rows.len()))
    }

    /// Counts an outcome, and either passes on its bad rows or fails with the first.
    fn finish(&self, outcome: Outcome, rows_in: Option<usize>) -> Result<Outlets> {
        let rejected =
            outcome.rejected.map(|(rows, causes)| self.context.reject(&rows, &causes, self.rejection.as_ref()));
        let rejected = rejected.transpose()?;
        let (rows_out, rows_rejected) =
            (outcome.ports.iter().map(Rows::len).sum(), rejected.as_ref().map_or(0, Rows::len));
        let counts = match self.more_schemas[..] {
            [] => [rows_in.unwrap_or(rows_out + rows_rejected), rows_out, rows_rejected],
            // A `run` step counts its own rows in, and its other ports only tell of its children.
            _ => [0, outcome.ports[0].len(), 0],
        };
        let counts = counts.map(|count| count as u64);
        Ok(Outlets { ports: outcome.ports, rejected, counts, _held: outcome.held })
    }
}
