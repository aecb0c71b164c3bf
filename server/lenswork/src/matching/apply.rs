//! `lenswork match apply`.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::Context;
use arrow::{
    array::{ArrayRef, BooleanArray, Float64Array, RecordBatch, StringViewArray},
    datatypes::{DataType, SchemaRef},
};
use clap::Args;
use lenswork_matching::{Clusters, DOUBTFUL_SCORE, Link, MATCH_SCORE, Matcher, Model, Survivor, Tables};
use lenswork_tables::types;

use super::{input::TableArguments, watched};
use crate::destination::OutputArguments;

const BATCH_ROWS: usize = 8192;

#[derive(Args)]
#[command(mut_arg("step", |step| step.hide(true)))]
#[command(mut_arg("output", |output| output.help("Write to this file, not to standard output")))]
pub struct Apply {
    /// A CSV, TSV, xlsx, JSON Lines or Parquet file with `id` and any fields; `-` is standard input
    a: PathBuf,
    /// The table in which each row's ten best counterparts are sought. Without it, the duplicates within A are
    b: Option<PathBuf>,
    /// What `lenswork match learn` has made. Without one, fixed rules give the scores
    #[arg(long)]
    model: Option<PathBuf>,
    /// Score just the pairs of this file, which has `a_id` and `b_id`, in its order
    #[arg(long)]
    pairs: Option<PathBuf>,
    /// The score from which a pair is a match
    #[arg(long, default_value_t = MATCH_SCORE, value_name = "SCORE", value_parser = threshold)]
    threshold: f64,
    /// Leave out the pairs below this score [default: 0.3 within one table, 0 between two]
    #[arg(long, value_name = "SCORE", value_parser = score, conflicts_with = "pairs")]
    min_score: Option<f64>,
    /// Within one table, the row that gives its id to its cluster: the first, last or fullest
    #[arg(long, default_value = "first", conflicts_with_all = ["b", "pairs"])]
    survivor: Survivor,
    #[command(flatten)]
    tables: TableArguments,
    #[command(flatten)]
    output: OutputArguments,
}

fn score(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|score| (0.0..=1.0).contains(score)).ok_or("a score is from 0 to 1")
}

fn threshold(text: &str) -> Result<f64, &'static str> {
    score(text).ok().filter(|score| *score > 0.0).ok_or("a threshold is above 0 and at most 1")
}

fn read_model(path: &Path) -> anyhow::Result<Model> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    Model::from_text(&String::from_utf8_lossy(&bytes)).with_context(|| path.display().to_string())
}

impl Apply {
    pub fn execute(self) -> anyhow::Result<()> {
        let model = self.model.as_deref().map(read_model).transpose()?;
        let destination = self.output.destination("pairs")?;
        let files = self.tables.read(&self.a, self.b.as_deref(), model.as_ref())?;
        let tables = files.tables();
        let ids = files.ids(&tables)?;
        let asked = self.pairs.as_ref().map(|path| self.tables.pairs(path, false, &ids)).transpose()?;
        let asked: Vec<(usize, usize)> = asked.iter().flatten().map(|pair| (pair.row, pair.counterpart)).collect();
        drop(ids);

        watched(|control, line| {
            let matcher = Matcher::new(&tables, model.as_ref(), &asked, control)?;
            let (links, clusters) = self.find(&matcher, &tables, &asked)?;
            line.clear();
            let schema = schema(clusters.is_some());
            let (encode, mut writer) = destination.open(&schema)?;
            for links in links.chunks(BATCH_ROWS) {
                let reasons = matcher.reasons(links, clusters.as_ref())?;
                let columns = self.columns(&tables, links, reasons, clusters.as_ref());
                writer.write(encode(&RecordBatch::try_new(schema.clone(), columns)?)?)?;
            }
            anyhow::Ok(writer.finish()?)
        })?;
        destination.publish()
    }

    /// The pairs to write, and their clusters if they are the duplicates within one table.
    fn find(
        &self,
        matcher: &Matcher<'_>,
        tables: &Tables<'_>,
        asked: &[(usize, usize)],
    ) -> anyhow::Result<(Vec<Link>, Option<Clusters>)> {
        if self.pairs.is_some() {
            let links = asked.iter().map(|(row, counterpart)| matcher.score(*row, *counterpart)).collect();
            return Ok((links, None));
        }
        if tables.reference.is_some() {
            let links = matcher.links(usize::MAX)?.into_iter().flatten();
            let links = links.filter(|link| link.score >= self.min_score.unwrap_or(0.0)).collect();
            return Ok((links, None));
        }
        let listed = self.min_score.unwrap_or(DOUBTFUL_SCORE.min(self.threshold));
        let mut clusters = matcher.clusters(self.threshold, listed, self.survivor)?;
        Ok((std::mem::take(&mut clusters.links), Some(clusters)))
    }

    fn columns(
        &self,
        tables: &Tables<'_>,
        links: &[Link],
        reasons: Vec<String>,
        clusters: Option<&Clusters>,
    ) -> Vec<ArrayRef> {
        let ids = |ids: &[&str], row: &dyn Fn(&Link) -> usize| {
            Arc::new(StringViewArray::from_iter_values(links.iter().map(|link| ids[row(link)]))) as ArrayRef
        };
        let is_match = |link: &Link| link.score >= self.threshold && clusters.is_none_or(|it| it.are_together(link));
        let mut columns = vec![
            ids(&tables.rows.ids, &|link| link.row),
            ids(&tables.counterparts().ids, &|link| link.counterpart),
            Arc::new(Float64Array::from_iter_values(links.iter().map(|link| link.score))),
            Arc::new(BooleanArray::from_iter(links.iter().map(is_match))),
            Arc::new(StringViewArray::from_iter_values(reasons)),
        ];
        columns.extend(clusters.map(|it| ids(&tables.rows.ids, &|link| it.survivors[link.row])));
        columns
    }
}

fn schema(has_clusters: bool) -> SchemaRef {
    let text = |name| (name, DataType::Utf8View);
    let columns =
        [text("a_id"), text("b_id"), ("score", DataType::Float64), ("match", DataType::Boolean), text("reason")];
    types::schema(columns.into_iter().chain(has_clusters.then(|| text("cluster"))))
}
