//! `lenswork lens explain`.

use clap::Args;
use lenswork_lens::Reader;

use super::{LensArgument, print};
use crate::{arguments::LocaleArguments, job::display::table};

#[derive(Args)]
pub struct Explain {
    #[command(flatten)]
    lens: LensArgument,
    #[arg(allow_hyphen_values = true)]
    text: String,
    #[command(flatten)]
    locales: LocaleArguments,
}

impl Explain {
    pub fn execute(self) -> anyhow::Result<()> {
        let (lenses, locales) = ([self.lens.open()?.lens.clone()], self.locales.checked()?);
        let mut reader = Reader::new(&lenses, &locales);
        let reading = reader.read(&self.text, "");
        let explanation = reading.explain(&self.text);

        let spans = explanation.spans.into_iter().map(|span| {
            let rule = if span.rule.is_empty() { "unparsed".to_owned() } else { span.rule };
            [self.text[span.range].trim().to_owned(), rule, span.value]
        });
        let facts = [
            ("item", explanation.item),
            ("category", reading.category().map(str::to_owned)),
            ("description", Some(reading.description.clone())),
            ("quality", Some(reading.quality.to_string())),
        ];
        let facts = facts.into_iter().chain(explanation.doubts.into_iter().map(|doubt| ("doubt", Some(doubt))));
        print(table([["TEXT", "RULE", "VALUE"].map(String::from)].into_iter().chain(spans)))?;
        print(format_args!("\n{}", table(facts.filter_map(|(name, value)| Some([name.to_owned(), value?])))))
    }
}
