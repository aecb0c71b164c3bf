//! `lenswork lens score`. Each label of a text is a slot, with one answer that is right if it is any of the gold values.

use std::collections::{BTreeMap, HashMap};

use clap::Args;
use indexmap::IndexMap;
use lenswork_lens::{Reader, Reading, Score as Tally};

use super::{
    Input,
    labels::{self, Labels},
    print,
};
use crate::job::display::table;

#[derive(Args)]
pub struct Score {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    columns: labels::LabelColumns,
    /// The most misses to list of the categories, of the descriptions and of the attributes
    #[arg(long, default_value_t = 10)]
    limit: usize,
}

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Slot {
    Category,
    Description,
    Attribute(String),
}

/// For each id and text, the values that each slot may have. Where it has none, there should be no answer.
type Gold = IndexMap<(String, String), IndexMap<Slot, Vec<String>>>;

impl Score {
    pub fn execute(self) -> anyhow::Result<()> {
        let (lenses, locales) = ([self.input.lens.open()?.lens.clone()], self.input.rows.locales.checked()?);
        let (gold, mut reader) = (self.gold()?, Reader::new(&lenses, &locales));
        let (mut tallies, mut misses) = (BTreeMap::<&Slot, Tally>::new(), HashMap::<[String; 3], (u64, &str)>::new());
        // By tens of quality: the texts, and those without a miss.
        let mut bands = BTreeMap::<u8, (u64, u64)>::new();
        for ((_, text), slots) in &gold {
            let (reading, mut is_flawless) = (reader.read(text, ""), true);
            for (slot, values) in slots {
                let (answer, tally) = (slot.answer(reading), tallies.entry(slot).or_default());
                let is_right = values.iter().any(|value| slot.is(reading, value));
                tally.add(Tally {
                    gold: (!values.is_empty()).into(),
                    answered: answer.is_some().into(),
                    right: is_right.into(),
                });
                if !is_right && (answer.is_some() || !values.is_empty()) {
                    is_flawless = false;
                    let miss = [Some(slot.name()), values.first().map(String::as_str), answer];
                    misses.entry(miss.map(|part| part.unwrap_or("-").to_owned())).or_insert((0, text)).0 += 1;
                }
            }
            let band = bands.entry(reading.quality.min(99) / 10).or_default();
            *band = (band.0 + 1, band.1 + u64::from(is_flawless));
        }

        let mut all = Tally::default();
        tallies.values().for_each(|tally| all.add(*tally));
        print(scores(tallies.iter().map(|(slot, tally)| (slot.name(), *tally)).chain([("all", all)])))?;

        let lines = bands.into_iter().rev().map(|(tens, (texts, right))| {
            [
                format!("{}-{}", tens * 10, if tens == 9 { 100 } else { tens * 10 + 9 }),
                texts.to_string(),
                percent(right, texts),
            ]
        });
        print(format_args!(
            "\n{}",
            table([["QUALITY", "TEXTS", "ALL RIGHT"].map(String::from)].into_iter().chain(lines))
        ))?;

        let mut misses: Vec<_> = misses.into_iter().collect();
        misses.sort_unstable_by(|one, other| other.1.0.cmp(&one.1.0).then_with(|| one.0.cmp(&other.0)));
        let mut listed = [0; 3];
        misses.retain(|([slot, ..], _)| {
            let kind = [Slot::Category, Slot::Description].iter().position(|it| it.name() == slot).unwrap_or(2);
            listed[kind] += 1;
            listed[kind] <= self.limit
        });
        let lines = misses.into_iter().map(|([slot, gold, answer], (count, text))| {
            [&count.to_string(), &slot, &gold, &answer, text]
                .map(|cell: &str| cell.chars().take(80).collect::<String>())
        });
        if lines.len() > 0 {
            let header = ["MISSES", "OF", "GOLD", "ANSWER", "EXAMPLE"].map(String::from);
            print(format_args!("\n{}", table([header].into_iter().chain(lines))))?;
        }
        Ok(())
    }

    fn gold(&self) -> anyhow::Result<Gold> {
        let gold = labels::read(&self.input.rows, &self.columns)?.into_iter().map(|(text, rows)| {
            let mut slots = IndexMap::<Slot, Vec<String>>::new();
            for Labels { category, value, rewritten } in rows {
                let labels = [
                    category.map(|category| (Slot::Category, vec![category])),
                    value.map(|(name, value, forms)| (Slot::Attribute(name), [vec![value], forms].concat())),
                    rewritten.map(|description| (Slot::Description, vec![description])),
                ];
                for (slot, values) in labels.into_iter().flatten() {
                    slots.entry(slot).or_default().extend(values.into_iter().filter(|value| !value.is_empty()));
                }
            }
            (text, slots)
        });
        Ok(gold.collect())
    }
}

impl Slot {
    fn name(&self) -> &str {
        match self {
            Self::Category => "category",
            Self::Description => "description",
            Self::Attribute(name) => name,
        }
    }

    fn answer<'a>(&self, reading: &'a Reading<'_>) -> Option<&'a str> {
        match self {
            Self::Category => reading.category(),
            Self::Description => Some(&reading.description),
            Self::Attribute(name) => reading.text(name),
        }
    }

    fn is(&self, reading: &Reading<'_>, value: &str) -> bool {
        match self {
            Self::Attribute(name) => reading.has_value(name, value),
            _ => self.answer(reading) == Some(value),
        }
    }
}

pub fn scores<'a>(tallies: impl Iterator<Item = (&'a str, Tally)>) -> String {
    let lines = tallies.map(|(name, Tally { gold, answered, right })| {
        let (precision, recall, f1) =
            (percent(right, answered), percent(right, gold), percent(2 * right, gold + answered));
        [name.to_owned(), gold.to_string(), answered.to_string(), right.to_string(), precision, recall, f1]
    });
    table([["", "GOLD", "ANSWERED", "RIGHT", "PRECISION", "RECALL", "F1"].map(String::from)].into_iter().chain(lines))
}

fn percent(part: u64, whole: u64) -> String {
    if whole == 0 { "-".to_owned() } else { format!("{:.1}%", 100.0 * part as f64 / whole as f64) }
}
