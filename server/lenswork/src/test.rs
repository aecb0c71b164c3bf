//! `lenswork test`: runs each file under `tests/`, and compares the outputs with what it expects.

use std::{
    collections::BTreeMap,
    io::Cursor,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, bail, ensure};
use arrow::{
    array::{Array, RecordBatch},
    datatypes::SchemaRef,
};
use clap::Args;
use indexmap::IndexMap;
use lenswork_engine::{Host, Options, Plan, Progress, Project, dsa::VariableKey, project::read_folder, yaml::Document};
use lenswork_tables::{
    names::{self, count},
    parse::Spelling,
    read::{self, Content, FileOptions, Layout, RAW_EXTRA_COLUMNS},
    text::columns_as_text,
    write::{self, Encoder, Format, Piece, Writer},
};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    arguments::open_input,
    check::{self, ProjectArgument},
    local::LocalRunner,
};

#[derive(Args)]
pub struct Test {
    #[command(flatten)]
    project: ProjectArgument,
    /// Write each expected file anew from what its DSA gives; read the difference before you commit it
    #[arg(long)]
    update: bool,
}

/// A test: `tests/NAME.yaml`. It has `expect` or `error`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Test")]
pub struct Case {
    /// The DSA's name.
    dsa: String,
    /// A file, relative to the test, or a list of rows of which the first is the header.
    input: Option<Sample>,
    /// The DSA's parameters.
    #[serde(default)]
    params: BTreeMap<String, String>,
    /// The values for the input query's `?`s.
    #[serde(default)]
    query_params: Vec<String>,
    /// Values for lasting variables. The others have their defaults, and a test stores none.
    #[serde(default)]
    variables: BTreeMap<String, String>,
    /// What `Job.planTime` gives, as in `2027-01-31T06:00:00Z`.
    #[schemars(with = "Option<String>")]
    plan_time: Option<chrono::DateTime<chrono::Utc>>,
    /// What `Job.eventData` gives.
    event: Option<String>,
    /// The locale of the output.
    #[serde(default)]
    locale: String,
    /// How the input writes numbers and dates.
    #[serde(default)]
    input_locale: String,
    /// Outputs by name, each written as `input` is. They are compared as text and in order, with NULL as empty.
    #[serde(default)]
    expect: IndexMap<String, Sample>,
    /// The job must fail with a message that holds this text.
    error: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a file's name, or a list of rows such as [[id, qty], [1, 5]]")]
enum Sample {
    File(PathBuf),
    Rows(#[schemars(with = "Vec<Vec<serde_json::Value>>")] Vec<Vec<String>>),
}

impl Sample {
    fn open(&self, folder: &Path) -> anyhow::Result<Content> {
        match self {
            Self::File(path) => open_input(&folder.join(path)),
            Self::Rows(rows) => {
                let quoted = |cell: &String| format!("\"{}\"", cell.replace('"', "\"\""));
                let lines = rows.iter().map(|row| row.iter().map(quoted).collect::<Vec<_>>().join("\t") + "\n");
                Ok(Content::Stream(Box::new(Cursor::new(lines.collect::<String>()))))
            }
        }
    }

    /// The header, and then the rows.
    fn rows(&self, folder: &Path) -> anyhow::Result<Vec<Vec<String>>> {
        if let Self::Rows(rows) = self {
            return Ok(rows.clone());
        }
        let layout = Layout { fields: Vec::new(), keep_extra: true, spelling: Spelling::PEOPLE };
        let table = read::file(self.open(folder)?, &layout, &FileOptions::default())?;
        let width = table.schema.fields().len() - RAW_EXTRA_COLUMNS;
        let batches = table.chunks.map(|chunk| chunk?()).collect::<Result<Vec<_>, _>>()?;
        ensure!(
            batches.iter().all(|batch| batch.column(width).null_count() == batch.num_rows()),
            "a row has the wrong number of fields"
        );
        Ok(as_rows(&table.schema, &batches)?.into_iter().map(|row| row[..width].to_vec()).collect())
    }
}

fn as_rows(schema: &SchemaRef, batches: &[RecordBatch]) -> anyhow::Result<Vec<Vec<String>>> {
    let mut rows = vec![schema.fields().iter().map(|field| field.name().clone()).collect()];
    for batch in batches {
        let columns = columns_as_text(batch.columns())?;
        rows.extend((0..batch.num_rows()).map(|row| {
            columns.iter().map(|column| if column.is_null(row) { "" } else { column.value(row) }.to_owned()).collect()
        }));
    }
    Ok(rows)
}

pub struct LoadedCase {
    name: String,
    folder: PathBuf,
    plan: Arc<Plan>,
    case: Case,
}

/// The project's tests, if neither they nor its other files have mistakes. Those are printed.
pub fn load(project: &Project) -> anyhow::Result<Vec<LoadedCase>> {
    let (root, mut problems, mut cases) = (&project.environment.root, project.problems.clone(), Vec::new());
    for (name, file) in read_folder(root, "tests", &mut problems) {
        let (mut document, case) = Document::read::<Case>(&file);
        let plan = case.as_ref().and_then(|case| check_case(case, project, &mut document));
        problems.extend(document.into_problems());
        let folder = root.join(&file.path).parent().map(PathBuf::from).unwrap_or_default();
        cases.extend(plan.zip(case).map(|(plan, case)| LoadedCase { name, folder, plan, case }));
    }
    if problems.is_empty() { Ok(cases) } else { Err(check::report(&problems)) }
}

fn check_case(case: &Case, project: &Project, document: &mut Document) -> Option<Arc<Plan>> {
    if case.expect.is_empty() == case.error.is_none() && !document.has_cut::<&str>(&[]) {
        document.report(&["expect"], "a test has either `expect` or `error`");
    }
    let Some(plan) = project.dsas.get(&case.dsa) else {
        document.report(
            &["dsa"],
            format!("there is no DSA `{}`; {}", case.dsa, names::hint(&case.dsa, project.dsas.keys())),
        );
        return None;
    };
    for name in case.variables.keys().filter(|name| !project.variables.contains_key(*name)) {
        document.report(
            &["variables", name],
            format!("there is no variable `{name}`; {}", names::hint(name, project.variables.keys())),
        );
    }
    let plan = plan.clone().ok()?;
    for (name, error) in case.expect.keys().filter_map(|name| Some((name, plan.output(Some(name)).err()?))) {
        document.report(&["expect", name], error.to_string());
    }
    Some(plan)
}

impl Test {
    pub fn execute(self) -> anyhow::Result<()> {
        let cases = load(&Project::load(&self.project.root()?, None))?;
        ensure!(!cases.is_empty(), "the project has no tests; `lenswork init` makes one to start from");
        let runtime = crate::runtime()?;
        let mut failed = 0;
        for case in &cases {
            match case.run(&LocalRunner::new(runtime.handle()), self.update) {
                Ok(()) => println!("ok      {}", case.name),
                Err(error) => {
                    failed += 1;
                    println!("FAILED  {}: {error:#}", case.name);
                }
            }
        }
        println!("{} passed, {failed} failed", cases.len() - failed);
        ensure!(failed == 0, "{} failed", count(failed, "test"));
        Ok(())
    }
}

impl LoadedCase {
    fn run(&self, runner: &LocalRunner, update: bool) -> anyhow::Result<()> {
        let Self { plan, folder, case, .. } = self;
        let options = Options {
            params: case.params.clone(),
            query_params: case.query_params.clone(),
            locale: case.locale.clone(),
            input_locale: case.input_locale.clone(),
            plan_time: case.plan_time,
            event: case.event.clone(),
            ..Options::default()
        };
        let input = case
            .input
            .as_ref()
            .map(|input| input.open(folder))
            .transpose()?
            .map(|content| crate::local::Input::File(content, FileOptions::default()));
        let outputs = Outputs { variables: case.variables.clone().into(), ..Outputs::default() };
        match (runner.run(plan, &options, input, &Progress::new(plan.pending_reports()), &outputs), &case.error) {
            (Ok(()), Some(_)) => bail!("the job should have failed, but completed"),
            (Err(error), Some(expected)) if format!("{error:#}").contains(expected) => return Ok(()),
            (outcome, _) => outcome?,
        }
        for (name, expected) in &case.expect {
            let (schema, batches) = &outputs.collected.lock()[&plan.output(Some(name))?.step];
            match expected {
                Sample::File(path) if update => save(&folder.join(path), schema, batches),
                _ => expected.rows(folder).and_then(|expected| compare(&expected, &as_rows(schema, batches)?)),
            }
            .with_context(|| format!("output `{name}`"))?;
        }
        Ok(())
    }
}

fn compare(expected: &[Vec<String>], given: &[Vec<String>]) -> anyhow::Result<()> {
    let show = |row: Option<&Vec<String>>| row.map_or("no row".to_owned(), |row| format!("{row:?}"));
    let Some(at) = (0..expected.len().max(given.len())).find(|&at| expected.get(at) != given.get(at)) else {
        return Ok(());
    };
    let place = if at == 0 { "the header".to_owned() } else { format!("row {at}") };
    bail!("{place} differs\n          expected {}\n          but got  {}", show(expected.get(at)), show(given.get(at)))
}

fn save(path: &Path, schema: &SchemaRef, batches: &[RecordBatch]) -> anyhow::Result<()> {
    let format = Format::of_path(path).map_err(anyhow::Error::msg)?;
    let (encoder, mut writer) = write::open(format, true, schema, Box::new(std::fs::File::create(path)?))?;
    batches.iter().try_for_each(|batch| writer.write(encoder(batch)?))?;
    Ok(writer.finish()?)
}

/// Each output's schema and rows, by step. A test's are few enough to hold.
type Collected = Arc<Mutex<BTreeMap<usize, (SchemaRef, Vec<RecordBatch>)>>>;

#[derive(Default)]
struct Outputs {
    collected: Collected,
    variables: Mutex<BTreeMap<String, String>>,
}

impl Host for Outputs {
    /// For the job's children, and for the job after them.
    fn checkpoint(&self, checkpoint: lenswork_engine::Checkpoint<'_>) -> Result<(), String> {
        self.variables.lock().extend(checkpoint.variables.into_iter().map(|change| (change.key.name, change.value)));
        Ok(())
    }

    fn variable(&self, key: &VariableKey) -> Result<Option<String>, String> {
        Ok(self.variables.lock().get(&key.name).cloned())
    }

    fn open_output(
        &self,
        step: usize,
        schema: &SchemaRef,
    ) -> lenswork_tables::Result<Option<(Encoder, Box<dyn Writer>)>> {
        self.collected.lock().insert(step, (schema.clone(), Vec::new()));
        Ok(Some((Arc::new(|batch| Ok(Piece::Batch(batch.clone()))), Box::new(Collector(self.collected.clone(), step)))))
    }
}

struct Collector(Collected, usize);

impl Writer for Collector {
    fn write(&mut self, piece: Piece) -> lenswork_tables::Result<()> {
        let Self(outputs, step) = self;
        if let (Piece::Batch(batch), Some((_, batches))) = (piece, outputs.lock().get_mut(step)) {
            batches.push(batch);
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> lenswork_tables::Result<()> {
        Ok(())
    }
}
