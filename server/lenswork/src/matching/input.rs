//! Reads the files of `lenswork match`: one or two tables, and pairs of their ids.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use anyhow::{Context, anyhow, bail};
use arrow::array::RecordBatch;
use clap::Args;
use lenswork_engine::{ATTRIBUTES, MatchedColumns, MatchedTexts, Options};
use lenswork_matching::{Labelled, Model, Tables};
use lenswork_tables::{names, text::columns_as_text};

use crate::{arguments::FileArguments, lens::Source};

#[derive(Args)]
pub struct TableArguments {
    /// The column that tells the rows apart
    #[arg(long, default_value = "id", value_name = "COLUMN")]
    id: String,
    /// The columns to compare [default: the model's, or else all]
    #[arg(long, value_name = "COLUMN,…", value_delimiter = ',')]
    fields: Vec<String>,
    /// How the tables write numbers, such as de-DE
    #[arg(long, value_name = "LOCALE")]
    input_locale: Option<String>,
    #[command(flatten)]
    file: FileArguments,
}

/// One or two tables, read whole.
pub struct Files {
    paths: Vec<PathBuf>,
    fields: Vec<String>,
    texts: Vec<MatchedTexts>,
}

/// A file's columns, of which the id is the first.
struct Content {
    names: Vec<String>,
    batches: Vec<RecordBatch>,
}

/// A field's name, and its column in each table.
type Field = (String, [Option<usize>; 2]);

fn read(path: &Path, columns: &[&str], file: &FileArguments) -> anyhow::Result<Vec<RecordBatch>> {
    let batches = Source::open(path, columns, Options::default(), file)?.read_all();
    batches.with_context(|| path.display().to_string())
}

impl TableArguments {
    /// The same file twice is one table.
    pub fn read(&self, a: &Path, b: Option<&Path>, model: Option<&Model>) -> anyhow::Result<Files> {
        let options = Options { input_locale: self.input_locale.clone().unwrap_or_default(), ..Options::default() };
        let decimal_mark = options.locales().map_err(anyhow::Error::msg)?.input_decimal_mark;
        let is_other = |b: &&Path| a != *b && a.canonicalize().ok().is_none_or(|a| Some(a) != b.canonicalize().ok());
        let paths: Vec<PathBuf> = std::iter::once(a).chain(b.filter(is_other)).map(Path::to_owned).collect();
        let content = |path: &PathBuf| {
            let batches = read(path, &[&self.id], &self.file)?;
            let names = batches[0].schema_ref().fields().iter().map(|field| field.name().clone()).collect();
            anyhow::Ok(Content { names, batches })
        };
        let contents = paths.iter().map(content).collect::<anyhow::Result<Vec<_>>>()?;
        let fields = self.choose(align(&contents), model)?;
        if let Some(side) = (0..paths.len()).find(|side| fields.iter().all(|(_, columns)| columns[*side].is_none())) {
            bail!("{} has no column to compare beside `{}`", paths[side].display(), self.id);
        }
        let attributes = |content: &Content| names::position(&content.names, ATTRIBUTES);
        let has_attributes = contents.iter().all(|content| attributes(content).is_some());
        let mut all = Vec::new();
        for (side, content) in contents.into_iter().enumerate() {
            let attributes = attributes(&content).filter(|_| has_attributes);
            let fields = fields.iter().map(|(_, columns)| columns[side]).collect();
            let texts = all.push_mut(MatchedTexts::new(MatchedColumns { id: 0, fields, attributes }, decimal_mark));
            content.batches.iter().try_for_each(|batch| texts.push(batch))?;
        }
        Ok(Files { paths, fields: fields.into_iter().map(|(name, _)| name).collect(), texts: all })
    }

    fn choose(&self, all: Vec<Field>, model: Option<&Model>) -> anyhow::Result<Vec<Field>> {
        let (wanted, asker): (Vec<&str>, _) = match model {
            _ if !self.fields.is_empty() => (self.fields.iter().map(String::as_str).collect(), "--fields names"),
            Some(model) => (model.fields().collect(), "the model compares"),
            None => return Ok(all),
        };
        let known = || all.iter().map(|(name, _)| name);
        let find = |name: &&str| match names::position(known(), name) {
            Some(at) => Ok(all[at].clone()),
            None => Err(anyhow!("{asker} `{name}`, but there is no such column; {}", names::hint(name, known()))),
        };
        let mut chosen = wanted.iter().map(find).collect::<anyhow::Result<Vec<_>>>()?;
        model.into_iter().for_each(|model| model.arrange(&mut chosen));
        Ok(chosen)
    }

    /// Without `are_labelled`, every pair counts as no match.
    pub fn pairs(&self, path: &Path, are_labelled: bool, ids: &Ids<'_>) -> anyhow::Result<Vec<Labelled>> {
        let columns = &["a_id", "b_id", "label"][..2 + usize::from(are_labelled)];
        let mut pairs = Vec::new();
        for batch in read(path, columns, &self.file)? {
            let cells = columns_as_text(&batch.columns()[..columns.len()])?;
            let mut cells: Vec<_> = cells.iter().map(|column| column.iter().map(Option::unwrap_or_default)).collect();
            for _ in 0..batch.num_rows() {
                let [a, b, label] = [0, 1, 2].map(|column| cells.get_mut(column).and_then(Iterator::next));
                let pair = ids.pair([a, b].map(Option::unwrap_or_default), label);
                pairs.push(pair.with_context(|| format!("{}: pair {}", path.display(), pairs.len() + 1))?);
            }
        }
        Ok(pairs)
    }
}

/// Columns of one name are one field. Those that are left pair up in their order.
fn align(contents: &[Content]) -> Vec<Field> {
    fn compared(content: &Content) -> impl Iterator<Item = (usize, &String)> {
        content.names.iter().enumerate().skip(1).filter(|(_, name)| names::fold(name) != ATTRIBUTES)
    }
    let mut fields: Vec<Field> = compared(&contents[0]).map(|(at, name)| (name.clone(), [Some(at), None])).collect();
    let mut left = Vec::new();
    for (at, name) in contents[1..].iter().flat_map(compared) {
        match names::position(fields.iter().map(|(name, _)| name), name) {
            Some(field) => fields[field].1[1] = Some(at),
            None => left.push((at, name)),
        }
    }
    for (at, name) in left {
        match fields.iter_mut().find(|(_, columns)| columns[1].is_none()) {
            Some((_, columns)) => columns[1] = Some(at),
            None => fields.push((name.clone(), [None, Some(at)])),
        }
    }
    fields
}

impl Files {
    /// Two files number their rows independently, so an id that both have means nothing.
    pub fn tables(&self) -> Tables<'_> {
        let (rows, reference) = (self.texts[0].table(), self.texts.get(1).map(MatchedTexts::table));
        Tables { fields: self.fields.clone(), rows, reference, share_ids: false }
    }

    /// Refuses an id that is empty or repeated.
    pub fn ids<'a>(&'a self, tables: &Tables<'a>) -> anyhow::Result<Ids<'a>> {
        let each = self.paths.iter().zip(tables.each());
        let each =
            each.map(|(path, table)| Ok((&**path, table.rows_by_id().with_context(|| path.display().to_string())?)));
        Ok(Ids(each.collect::<anyhow::Result<_>>()?))
    }
}

/// Each file's rows by their ids.
pub struct Ids<'a>(Vec<(&'a Path, HashMap<&'a str, usize>)>);

impl Ids<'_> {
    fn pair(&self, [a, b]: [&str; 2], label: Option<&str>) -> anyhow::Result<Labelled> {
        let row = |(path, rows): &(&Path, HashMap<&str, usize>), column: &str, id: &str| {
            rows.get(id)
                .copied()
                .with_context(|| format!("`{column}` is {}, but {} has no such id", names::quote(id), path.display()))
        };
        let is_match = match label.map(|label| label.trim().to_lowercase()).as_deref() {
            Some("1" | "1.0" | "true" | "yes") => true,
            Some("0" | "0.0" | "false" | "no") | None => false,
            Some(other) => bail!("`label` is {}; write 1 for a match and 0 for none", names::quote(other)),
        };
        Ok(Labelled {
            row: row(&self.0[0], "a_id", a)?,
            counterpart: row(&self.0[self.0.len() - 1], "b_id", b)?,
            is_match,
        })
    }
}
