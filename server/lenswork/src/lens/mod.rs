//! `lenswork lens`: tries a lens without a DSA.

mod explain;
mod labels;
mod learn;
mod score;
mod suggest;

use std::{
    io::Write,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, anyhow};
use arrow::{array::RecordBatch, datatypes::SchemaRef};
use clap::{Args, Subcommand};
use lenswork_engine::{
    Host, Options, Plan, Progress, SourceFile,
    project::{Compiled, Environment, Lenses, Sources},
};
use lenswork_tables::{
    names,
    read::{self, Table},
    write::{Encoder, Piece, Writer},
};
use serde_json::{Value, json};

use crate::{
    arguments::{FileArguments, LocaleArguments, open_input},
    check,
    destination::OutputArguments,
    local::{self, LocalRunner},
    run,
};

#[derive(Subcommand)]
pub enum LensCommand {
    /// Read each row's text, and write its id with the lens's fields
    Apply {
        #[command(flatten)]
        input: Input,
        /// The column that tells the rows apart
        #[arg(long, default_value = "id", value_name = "COLUMN")]
        id: String,
        #[command(flatten)]
        output: OutputArguments,
    },
    /// Show which words of a text gave which value, by which rule
    Explain(explain::Explain),
    /// Learn a lens from labelled rows: `id`, `text`, and `category`, `attribute` with `value`, or `normalized`
    Learn(learn::Learn),
    /// Compare a lens with labelled rows, as `learn` takes them
    Score(score::Score),
    /// List the words that a lens most often leaves unparsed
    Suggest(suggest::Suggest),
}

impl LensCommand {
    pub fn execute(self) -> anyhow::Result<()> {
        match self {
            Self::Apply { input, id, output } => apply(&input, &id, output),
            Self::Explain(command) => command.execute(),
            Self::Learn(command) => command.execute(),
            Self::Score(command) => command.execute(),
            Self::Suggest(command) => command.execute(),
        }
    }
}

fn open_lens(argument: &str) -> anyhow::Result<Arc<Compiled>> {
    Lenses::open(argument).map_err(|message| anyhow!(message))?.map_err(|problems| check::report(&problems))
}

#[derive(Args)]
pub struct LensArgument {
    /// A lens file, a learned lens's folder, or the name of one in this project or built in: electronics, fasteners
    lens: String,
}

impl LensArgument {
    fn open(&self) -> anyhow::Result<Arc<Compiled>> {
        open_lens(&self.lens)
    }
}

#[derive(Args)]
pub struct Input {
    #[command(flatten)]
    lens: LensArgument,
    #[command(flatten)]
    rows: Rows,
}

#[derive(Args)]
pub struct Rows {
    /// A CSV, TSV, xlsx, JSON Lines or Parquet file; `-` is standard input
    input: PathBuf,
    /// The column that holds the text
    #[arg(long, default_value = "text", value_name = "COLUMN")]
    text: String,
    #[command(flatten)]
    file: FileArguments,
    #[command(flatten)]
    locales: LocaleArguments,
}

/// The commands run as DSAs of their own making, so that they read and write files just as a job does.
pub struct Source {
    fields: Value,
    options: Options,
    table: Table,
}

impl Rows {
    /// Opens the file, which must have `columns` and the text.
    fn open(&self, columns: &[&str]) -> anyhow::Result<Source> {
        let mut columns = columns.to_vec();
        columns.retain(|column| *column != self.text);
        columns.push(&self.text);
        Source::open(&self.input, &columns, self.locales.options(), &self.file)
    }
}

impl Source {
    /// The file must have `columns`.
    pub fn open(path: &Path, columns: &[&str], options: Options, file: &FileArguments) -> anyhow::Result<Self> {
        let fields = json!({"fields": columns, "extra": "keep"});
        let plan = plan(&fields, json!({"rows": {"output": "all"}}), None)?;
        let layout = plan.layout(&plan.arguments(&options).map_err(|message| anyhow!(message))?);
        let table = read::file(open_input(path)?, &layout.context("the DSA takes rows")?, &file.options());
        Ok(Self { fields, options, table: table.with_context(|| path.display().to_string())? })
    }

    fn has(&self, column: &str) -> bool {
        names::position(self.table.schema.fields().iter().map(|field| field.name()), column).is_some()
    }

    /// Hands on the file's `columns`, batch by batch.
    fn read(self, columns: &[&str], mut take: impl FnMut(RecordBatch) -> anyhow::Result<()>) -> anyhow::Result<()> {
        self.run(json!(columns), |batch| if batch.num_rows() > 0 { take(batch) } else { Ok(()) })
    }

    /// Every column, with those that it must have in front. The first batch has no rows, and is always there.
    pub fn read_all(self) -> anyhow::Result<Vec<RecordBatch>> {
        let mut batches = Vec::new();
        self.run(json!("all"), |batch| {
            batches.push(batch);
            Ok(())
        })?;
        Ok(batches)
    }

    fn run(self, output: Value, mut take: impl FnMut(RecordBatch) -> anyhow::Result<()>) -> anyhow::Result<()> {
        let plan = plan(&self.fields, json!({"rows": {"output": output}}), None)?;
        let (runtime, (sender, batches)) = (crate::runtime()?, std::sync::mpsc::sync_channel(2));
        let runner = LocalRunner::new(runtime.handle());
        let job = runtime.spawn_blocking(move || {
            let progress = Progress::new(plan.pending_reports());
            runner.run(&plan, &self.options, Some(local::Input::Open(self.table)), &progress, &Batches(sender))
        });
        batches.into_iter().try_for_each(&mut take)?;
        runtime.block_on(job)?
    }
}

fn plan(input: &Value, steps: Value, lens: Option<&Compiled>) -> anyhow::Result<Plan> {
    let text = json!({"input": input, "steps": steps}).to_string();
    let dsa = Arc::new(SourceFile { path: "lens".to_owned(), text });
    let sources = Sources {
        children: Default::default(),
        name: "lens".to_owned(),
        dsa,
        lenses: lens.map(|lens| lens.sources.clone()).unwrap_or_default(),
        variables: Default::default(),
        templates: Default::default(),
        matchers: Default::default(),
    };
    sources.compile(&Environment::empty(Path::new(".")).into()).map_err(|problems| anyhow!("{}", problems[0].message))
}

fn apply(input: &Input, id: &str, output: OutputArguments) -> anyhow::Result<()> {
    let lens = input.lens.open()?;
    let source = input.rows.open(&[id]).map_err(|error| match format!("{error:#}") {
        cause if cause.contains("no column") => anyhow!("{cause} (--id and --text name the columns)"),
        _ => error,
    })?;
    let step =
        json!({"use": lens.name, "text": input.rows.text, "category": source.has("category").then_some("category")});
    let fields = [id, "description", "category", "quality", "attributes", "unparsed"];
    let plan = plan(&source.fields, json!({"read": {"lens": step}, "rows": {"output": fields}}), Some(&lens))?;
    run::to_files(plan, source.options, Some(local::Input::Open(source.table)), &output, None, false)
}

#[derive(Clone)]
struct Batches(std::sync::mpsc::SyncSender<RecordBatch>);

impl Host for Batches {
    fn open_output(&self, _: usize, schema: &SchemaRef) -> lenswork_tables::Result<Option<(Encoder, Box<dyn Writer>)>> {
        // So that even a file without rows tells its columns.
        self.clone().write(Piece::Batch(RecordBatch::new_empty(schema.clone())))?;
        Ok(Some((Arc::new(|batch| Ok(Piece::Batch(batch.clone()))), Box::new(self.clone()))))
    }
}

impl Writer for Batches {
    fn write(&mut self, piece: Piece) -> lenswork_tables::Result<()> {
        let Piece::Batch(batch) = piece else { unreachable!("this writer's encoder gives batches") };
        Ok(self.0.send(batch).map_err(|_| std::io::Error::from(std::io::ErrorKind::BrokenPipe))?)
    }

    fn finish(self: Box<Self>) -> lenswork_tables::Result<()> {
        Ok(())
    }
}

fn print(text: impl std::fmt::Display) -> anyhow::Result<()> {
    Ok(writeln!(std::io::stdout(), "{text}")?)
}
