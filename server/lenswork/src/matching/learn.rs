//! `lenswork match learn`.

use std::{io::Write, path::PathBuf};

use clap::Args;
use lenswork_matching::{Learned, Scores};
use lenswork_tables::names;

use super::{input::TableArguments, watched};
use crate::destination;

#[derive(Args)]
pub struct Learn {
    /// A CSV, TSV, xlsx, JSON Lines or Parquet file with `id` and any fields
    a: PathBuf,
    /// The other table; or the same again, to learn the duplicates within it
    b: PathBuf,
    /// A file with `a_id`, `b_id` and `label`, which is 1 for a match and 0 for none
    pairs: PathBuf,
    /// The file to write. A `match` step finds it in the project's `matchers` folder
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// The same seed and files give the same model
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    tables: TableArguments,
}

impl Learn {
    pub fn execute(self) -> anyhow::Result<()> {
        let files = self.tables.read(&self.a, Some(&self.b), None)?;
        let tables = files.tables();
        let pairs = self.tables.pairs(&self.pairs, true, &files.ids(&tables)?)?;
        let Learned { model, held_out, without_model, pairs, matches } =
            watched(|control, _| lenswork_matching::learn(&tables, &pairs, self.seed, control))?;
        destination::write_model(&self.output, &model.to_text())?;

        let mut out = std::io::stdout();
        let (pairs, fields) = (names::count(pairs, "pair"), names::list(model.fields()));
        writeln!(out, "learned from {pairs}, of which {matches} match, by {fields}")?;
        let tested = names::count(held_out.pairs, "pair");
        writeln!(out, "on {tested} that a trial model had not seen, of which {} match:", held_out.matches)?;
        writeln!(out, "{:10}{:>10}{:>8}{:>8}", "", "precision", "recall", "F1")?;
        for (name, scores) in [("learned", held_out), ("no model", without_model)] {
            let [precision, recall, f1] = [Scores::precision, Scores::recall, Scores::f1].map(|it| 100.0 * it(&scores));
            writeln!(out, "{name:10}{precision:10.1}{recall:8.1}{f1:8.1}")?;
        }
        Ok(())
    }
}
