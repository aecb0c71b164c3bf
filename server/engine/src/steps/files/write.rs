//! `write`: rows into a file, which gets its name only when it is whole.

use std::{fs::File, path::Path};

use arrow::datatypes::SchemaRef;
use lenswork_tables::{
    names::count,
    write::{self, Format},
};
use schemars::JsonSchema;
use serde::Deserialize;
use tempfile::TempPath;

use super::FileName;
use crate::{
    dsa::OrText,
    problem::Mistakes,
    run::{Desk, Error, Result, Spooler, Work},
    steps::{Body, Builder, Built, Effect},
};

/// The `write` step. Its file alone may stand in its place.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Write")]
pub struct WriteConfig {
    /// A path under the project's `files` folder, with substitutions. A file that is there is replaced.
    file: String,
    /// `tsv`, `csv`, `jsonl`, `xlsx` or `parquet`. By default, as its extension says.
    format: Option<String>,
    /// In `csv`, puts no apostrophe before text that a spreadsheet would run as a formula.
    #[serde(default)]
    raw: bool,
}

impl From<String> for WriteConfig {
    fn from(file: String) -> Self {
        Self { file, ..Self::default() }
    }
}

pub fn build(
    OrText(config): &OrText<WriteConfig>,
    builder: &mut Builder<'_>,
    mistakes: &mut Mistakes,
) -> Option<Built> {
    let name = FileName::new(&config.file, "write", builder, mistakes);
    let format = match &config.format {
        Some(format) => mistakes.check(&["format"], format.parse()),
        None => mistakes
            .check(&["file"], Format::of_path(Path::new(&config.file)).map_err(|cause| cause + "; or give `format`")),
    };
    Some(Built::slow(Body::Effect(Box::new(Write { name, format: format?, raw: config.raw }))))
}

struct Write {
    name: FileName,
    format: Format,
    raw: bool,
}

impl Write {
    /// Returns the number of rows.
    fn write_to(&self, path: &Path, work: &mut Work<'_>) -> Result<u64> {
        let (context, folder) = (work.desk.context(), path.parent().ok_or("it has no folder")?);
        std::fs::create_dir_all(folder)?;
        // The same name in every run of this step, so that one after a crash takes over what that has left.
        let draft = TempPath::try_from_path(folder.join(format!(".lenswork-{}", context.unique_suffix())))?;
        let file = File::create(&draft)?;
        path.metadata().into_iter().try_for_each(|replaced| file.set_permissions(replaced.permissions()))?;
        let count = self.fill(&file, work)?;
        file.sync_all()?;
        draft.persist(path).map_err(std::io::Error::from)?;
        File::open(folder)?.sync_all()?;
        Ok(count)
    }

    fn fill(&self, file: &File, work: &mut Work<'_>) -> Result<u64> {
        let context = work.desk.context();
        #[cfg(feature = "ballista")]
        if self.format == Format::Parquet
            && let Some(spool) = work.input.as_ref().and_then(|input| input.only_remote())
        {
            work.output = Some(spool.clone());
            return crate::run::cluster::join_files(&spool, file, context);
        }
        let (schema, rows) = work.take_rows()?;
        let (encoder, mut writer) = write::open(self.format, self.raw, &schema, Box::new(file.try_clone()?))?;
        let (mut passed, mut count) = (work.is_read[0].then(|| Spooler::new(&schema)), 0);
        for rows in rows {
            let rows = context.check_stop().and(rows)?;
            writer.write(encoder(&rows.batch)?)?;
            passed.iter_mut().try_for_each(|passed| passed.push(&rows, context.scratch()))?;
            count += rows.len() as u64;
        }
        writer.finish()?;
        work.output = passed.map(Spooler::finish);
        Ok(count)
    }
}

impl Effect for Write {
    fn check(&self, input: Option<&SchemaRef>, _: &mut Mistakes) -> Option<SchemaRef> {
        input.cloned()
    }

    fn takes_stream(&self) -> bool {
        true
    }

    /// Writing the file again does no harm, so nothing is stored before.
    fn perform<'a>(&'a self, work: &mut Work<'a>) -> Result<()> {
        let (context, (name, path)) = (work.desk.context(), self.name.make(&mut work.desk)?);
        let rows = self.write_to(&path, work).map_err(|error: Error| error.within(format!("the file `{name}`")))?;
        context.log(format!("wrote {} to the file `{name}`", count(rows, "row")));
        context.tally(|tally| tally.files = vec![name]);
        work.rows = [rows, rows, 0];
        Ok(())
    }

    fn preview<'a>(&'a self, desk: &mut Desk<'a>) -> Result<()> {
        let (name, _) = self.name.make(desk)?;
        desk.context().log(format!("-- step `{}` writes the file `{name}`", desk.step_name()));
        Ok(())
    }

    fn odi_type(&self) -> &'static str {
        "F"
    }
}
