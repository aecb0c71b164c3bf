//! `lenswork lens suggest`.

use std::collections::HashMap;

use clap::Args;
use lenswork_lens::Reader;
use lenswork_tables::text::as_text;

use super::{Input, print};
use crate::job::display::table;

#[derive(Args)]
pub struct Suggest {
    #[command(flatten)]
    input: Input,
    /// The most words to list
    #[arg(long, default_value_t = 30)]
    limit: usize,
}

struct Word {
    written: String,
    rows: u64,
    last_row: u64,
    example: String,
}

impl Suggest {
    pub fn execute(self) -> anyhow::Result<()> {
        let (lenses, locales) = ([self.input.lens.open()?.lens.clone()], self.input.rows.locales.checked()?);
        let (mut reader, mut words, mut row) = (Reader::new(&lenses, &locales), HashMap::<String, Word>::new(), 0);
        self.input.rows.open(&[])?.read(&[&self.input.rows.text], |batch| {
            for text in as_text(batch.column(0))?.iter().flatten() {
                row += 1;
                for written in reader.read(text, "").unparsed_words() {
                    let example = || text.chars().take(80).collect();
                    let new = || Word { written: written.to_owned(), rows: 0, last_row: 0, example: example() };
                    let word = words.entry(written.to_lowercase()).or_insert_with(new);
                    word.rows += u64::from(std::mem::replace(&mut word.last_row, row) != row);
                }
            }
            Ok(())
        })?;
        let mut words: Vec<Word> = words.into_values().collect();
        words.sort_unstable_by(|one, other| other.rows.cmp(&one.rows).then_with(|| one.written.cmp(&other.written)));
        let lines = words.into_iter().take(self.limit).map(|word| [word.written, word.rows.to_string(), word.example]);
        print(table([["WORD", "ROWS", "EXAMPLE"].map(String::from)].into_iter().chain(lines)))
    }
}
