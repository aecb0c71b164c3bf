//! `lenswork schema`.

use std::io::{Write, stdout};

use clap::{Args, ValueEnum};
use schemars::schema_for;

#[derive(Args)]
pub struct Schema {
    kind: Kind,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    Dsa,
    Lens,
    Settings,
    Template,
    Test,
}

impl Schema {
    pub fn execute(self) -> anyhow::Result<()> {
        let schema = match self.kind {
            Kind::Dsa => schema_for!(lenswork_engine::dsa::Dsa),
            Kind::Lens => schema_for!(lenswork_lens::Definition),
            Kind::Settings => schema_for!(lenswork_engine::project::Settings),
            Kind::Template => schema_for!(lenswork_engine::dsa::CodeTemplate),
            Kind::Test => schema_for!(crate::test::Case),
        };
        Ok(writeln!(stdout(), "{:#}", schema.as_value())?)
    }
}
